"""Builds a whole program, and runs it with the ACL runtime's calls answered by the simulator."""

import contextlib
import ctypes
import os
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from ascend_sim._base.errors import KernelError, UsageError
from ascend_sim._base.findings import Finding, Site
from ascend_sim._base.soc import Soc
from ascend_sim._frontends.cpp import builds
from ascend_sim._frontends.cpp.allocations import Allocation, Allocations
from ascend_sim._frontends.cpp.builds import Options
from ascend_sim._frontends.cpp.headers import INCLUDE
from ascend_sim._frontends.cpp.lines import Library
from ascend_sim._frontends.cpp.runtime import Registers, load_runtime, machine_code
from ascend_sim._runtime.device import Device
from ascend_sim._runtime.kernels import Invocation
from ascend_sim._runtime.launcher import Launchable, launch
from ascend_sim._runtime.memory import GlobalMemory
from ascend_sim._runtime.records import Launch

_WORD = ctypes.c_uint64
# `main` is hidden, like all of a library's functions, and may have either signature.
_START = """
extern "C" int ascend_sim_main(int, char**) __asm__("main");
extern "C" __attribute__((visibility("default")))
int (*const ascend_sim_start)(int, char**) = ascend_sim_main;
"""


class _Request(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("file", ctypes.c_char_p),
        ("line", ctypes.c_int64),
        ("blocks", ctypes.c_int64),
        ("run", _WORD),
        ("closure", _WORD),
        ("closure_bytes", ctypes.c_int64),
        ("pointers", ctypes.POINTER(_WORD)),
        ("argument_count", ctypes.c_int64),
    )


class _Services(ctypes.Structure):
    _fields_ = (
        ("allocate", ctypes.CFUNCTYPE(_WORD, _WORD, ctypes.c_bool)),
        ("fill", ctypes.CFUNCTYPE(None, _WORD, _WORD, _WORD)),
        ("release", ctypes.CFUNCTYPE(ctypes.c_bool, _WORD)),
        ("holds", ctypes.CFUNCTYPE(ctypes.c_bool, _WORD, _WORD)),
        ("is_device", ctypes.CFUNCTYPE(ctypes.c_bool, _WORD)),
        ("recent_error", ctypes.CFUNCTYPE(_WORD)),
        ("launch", ctypes.CFUNCTYPE(None, ctypes.POINTER(_Request))),
        ("elapsed_us", ctypes.CFUNCTYPE(ctypes.c_double)),
        ("tiling_key", _WORD),
        ("host_site", _WORD),
    )


@dataclass(frozen=True)
class Program:
    library: Path
    runtime: Path
    parameters: Mapping[str, Sequence[str]]
    """The names of each kernel's parameters."""


def build_program(
    files: Sequence[Path], soc: Soc, options: Options, *, debug: bool = False
) -> Program:
    if absent := [file for file in files if not file.is_file()]:
        raise UsageError(f"there is no file {absent[0]}")
    units = [
        builds.preprocess(file.resolve(), soc, options, preludes=_preludes(file), is_program=True)
        for file in files
    ]
    parameters = {
        kernel.name.rpartition(":")[2]: kernel.parameters
        for unit in units
        for kernel in unit.contents.kernels
    }
    library = builds.library(units, ending=_START, is_program=True, debug=debug)
    return Program(library, builds.runtime_library(), parameters)


def _preludes(file: Path) -> tuple[Path, ...]:
    kernels = (INCLUDE / "kernel_operator.h",) if file.suffix == ".asc" else ()
    return (INCLUDE / "ascend_sim/program.h", INCLUDE / "ascend_sim/kernel/qualifiers.h", *kernels)


class _BoundKernel(Launchable):
    """A kernel whose arguments the program has already bound."""

    def __init__(self, name: str, invocation: Invocation) -> None:
        self.name = name
        self._invocation = invocation

    def invoke(
        self, args: Sequence[object], keywords: Mapping[str, object], device: Device
    ) -> Invocation:
        return self._invocation


class Session:
    """One run of a program. It takes over the process, as the program may call `exit`."""

    def __init__(
        self,
        program: Program,
        device: Device,
        on_event: Callable[[Launch | Finding], None],
        *,
        auto_sync: bool,
        zero_memory: bool = False,
    ) -> None:
        self._program = program
        self._device = device
        self._on_event = on_event
        self._auto_sync = auto_sync
        self._allocations = Allocations(are_zeroed=zero_memory)
        self._elapsed_us = 0.0
        self._recent_error = ctypes.create_string_buffer(b"")
        self._libc = ctypes.CDLL(None)
        self._runtime = load_runtime(program.runtime)
        self._services = _Services.in_dll(self._runtime, "ascend_sim_services")
        functions: dict[str, Callable[..., object]] = {
            "allocate": self._allocations.allocate,
            "fill": self._allocations.fill,
            "release": self._allocations.release,
            "holds": self._allocations.require_room,
            "is_device": self._allocations.is_device,
            "recent_error": lambda: ctypes.addressof(self._recent_error),
            "launch": lambda request: self._launch(request[0]),
            "elapsed_us": lambda: self._elapsed_us,
        }
        prototypes: dict[str, Any] = dict(_Services._fields_)
        for name, function in functions.items():
            setattr(self._services, name, prototypes[name](self._reporting(function)))

    def run(self, arguments: Sequence[str]) -> NoReturn:
        self._library = Library(self._program.library)
        prototype = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_void_p)
        main = prototype(_WORD.in_dll(self._library.code, "ascend_sim_start").value)
        words = (ctypes.c_char_p * (len(arguments) + 1))(*map(os.fsencode, arguments))
        self._libc.exit(main(len(arguments), words))
        raise AssertionError("exit returned")

    def _reporting(self, service: Callable[..., object]) -> Callable[..., object]:
        """Make a service answer true if it has no answer of its own, and 0 after a misuse."""

        def reporting(*arguments: Any) -> object:
            try:
                answer = service(*arguments)
            except UsageError as error:
                self._recent_error = ctypes.create_string_buffer(str(error).encode())
                self._tell(
                    Finding(kind="out-of-bounds", message=str(error), sites=self._host_site())
                )
                return 0
            except BaseException:
                # An exception cannot pass through the program's frames.
                traceback.print_exc()
                self._libc.exit(1)
            return True if answer is None else answer

        return reporting

    def _host_site(self) -> tuple[Site, ...]:
        site = self._library.site(self._services.host_site)
        return () if site is None else (site,)

    def _tell(self, event: Launch | Finding) -> None:
        self._libc.fflush(None)
        self._on_event(event)

    def _launch(self, request: _Request) -> None:
        name = request.name.decode().rpartition(":")[2].partition("<")[0].strip("() ")
        tensors = self._tensors(request, self._program.parameters.get(name, ()))
        windows = [allocation.window for allocation in tensors.values()]
        registers = Registers(self._services.tiling_key)
        memory = GlobalMemory({label: allocation.data for label, allocation in tensors.items()})
        for tensor, allocation in zip(memory.tensors, tensors.values(), strict=True):
            if allocation.written is not None and self._device.check:
                tensor.adopt_shadow(allocation.written)
        invocation = Invocation(
            memory=memory,
            sources=self._library,
            load=lambda: machine_code(
                self._runtime,
                request.run,
                request.closure,
                self._allocations.windows,
                windows,
                registers,
            ),
            auto_sync=self._auto_sync,
            pedantic=False,
        )
        site = Site(os.fsdecode(request.file), request.line)
        self._libc.fflush(None)
        with contextlib.suppress(KernelError):
            launch(
                _BoundKernel(name, invocation),
                request.blocks,
                (),
                {},
                device=self._device,
                site=site,
            )
        record = self._device.launches.pop()
        self._elapsed_us += record.time_us or 0.0
        self._tell(record)

    def _tensors(self, request: _Request, parameters: Sequence[str]) -> dict[str, Allocation]:
        """Return the allocations that a launch can reach, under its parameters' names."""
        names: dict[int, str] = {}
        for parameter, pointer in zip(
            parameters, request.pointers[: request.argument_count], strict=False
        ):
            if allocation := self._allocations.at(pointer):
                names.setdefault(allocation.serial, parameter)
        closure = ctypes.string_at(request.closure, request.closure_bytes)
        return {
            names.get(allocation.serial, f"allocation {allocation.serial}"): allocation
            for allocation in self._allocations.reached_from(closure)
        }
