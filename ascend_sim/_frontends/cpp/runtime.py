"""Python's side of the native runtime: loading it, and lending it a launch."""

import ctypes
import mmap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import llvmlite.binding as llvm

from ascend_sim._base.errors import UsageError
from ascend_sim._compile.carriers import text_at
from ascend_sim._compile.routines import host_function
from ascend_sim._frontends.cpp.declarations import routine_address
from ascend_sim._runtime.kernels import MachineCode

_MAP_NORESERVE = 0x4000
_LEAST_WINDOW_SHIFT = 36
"""A window is so wide that no 32-bit index of any element type leaves it."""

host_function("bind_symbol", lambda symbol: routine_address(text_at(symbol)))


class Windows:
    """Address space in which each tensor has a stretch of its own, for a kernel's pointers."""

    def __init__(self, count: int, largest_bytes: int = 0) -> None:
        self.count = max(count, 1)
        self.shift = max(largest_bytes.bit_length() + 1, _LEAST_WINDOW_SHIFT)
        self.lead = 1 << self.shift - 2
        """Where a tensor starts in its window, so that a negative index stays in it too."""
        try:
            self.memory = mmap.mmap(-1, self.count << self.shift, mmap.MAP_PRIVATE | _MAP_NORESERVE)
        except OSError as error:
            raise UsageError(
                f"cannot reserve {self.count << self.shift - 30:,} GiB of address space for a C++ "
                f"kernel's pointers ({error}); lift ulimit -v, or allow overcommit"
            ) from None
        self.start = ctypes.addressof(ctypes.c_char.from_buffer(self.memory))

    def pointer(self, window: int) -> int:
        return self.start + (window << self.shift) + self.lead


class Registers(ctypes.Structure):
    _fields_ = (
        ("tiling_key", ctypes.c_uint64),
        ("system_workspace", ctypes.c_uint64),
        ("user_workspace", ctypes.c_uint64),
        ("pipe", ctypes.c_uint64),
    )


class Threads(ctypes.Structure):
    """Those of a kernel that is the code of one thread. Any other has extents of 0."""

    _fields_ = (("extents", ctypes.c_uint32 * 3), ("dynamic_ub_bytes", ctypes.c_uint64))


class _Launch(ctypes.Structure):
    _fields_ = (
        ("run", ctypes.c_uint64),
        ("arguments", ctypes.c_uint64),
        ("windows", ctypes.c_uint64),
        ("window_count", ctypes.c_int64),
        ("window_shift", ctypes.c_int64),
        ("tensor_of_window", ctypes.POINTER(ctypes.c_int64)),
        ("pointer_of_tensor", ctypes.POINTER(ctypes.c_uint64)),
        ("registers", Registers),
        ("threads", Threads),
    )


@cache
def load_runtime(path: Path) -> ctypes.CDLL:
    runtime = ctypes.CDLL(str(path))
    binder = llvm.address_of_symbol("ascend_sim.bind_symbol")
    ctypes.c_void_p.in_dll(runtime, "ascend_sim_bind").value = binder
    return runtime


@contextmanager
def machine_code(
    runtime: ctypes.CDLL,
    run: int,
    arguments: int,
    windows: Windows,
    window_of_tensor: Sequence[int],
    registers: Registers,
    threads: Threads | None = None,
) -> Iterator[MachineCode]:
    """Lend the code that calls `run(arguments)` for each block."""
    tensors = (ctypes.c_int64 * windows.count)(*[-1] * windows.count)
    for tensor, window in enumerate(window_of_tensor):
        tensors[window] = tensor
    pointers = (ctypes.c_uint64 * len(window_of_tensor))(*map(windows.pointer, window_of_tensor))
    launch = _Launch(
        run,
        arguments,
        windows.start,
        windows.count,
        windows.shift,
        tensors,
        pointers,
        registers,
        threads or Threads(),
    )
    runtime.ascend_sim_catch_signals()
    entry = ctypes.cast(runtime.ascend_sim_run_block, ctypes.c_void_p).value or 0
    yield MachineCode(entry, ctypes.addressof(launch))
