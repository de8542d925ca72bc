"""Spreads a launch's blocks over host threads.

A few threads take the blocks in order. A block that waits for others keeps its thread (see
`turns`), so only kernels with barriers pay for a thread per block.
"""

import ctypes
import os
import threading
import weakref
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from ascend_sim._base.soc import MAX_CORES
from ascend_sim._base.tensors import Array, address_of
from ascend_sim._compile.routines import Halt, Raised, host_function
from ascend_sim._engine.machine import blocks, signals, turns
from ascend_sim._engine.machine.state import (
    REGISTER_BYTES,
    Chip,
    Core,
    Declaration,
    Shared,
    Vector,
    attach,
    free_vectors,
)

_SLACK_BYTES = 4096
_SCRATCH_BYTES = 256 * 1024
_KEPT_CORES = 96
_INTERRUPT_POLL_SECONDS = 0.2


class _Workbench:
    """A `Core` with the host memory that it needs."""

    def __init__(self, ub_bytes: int) -> None:
        self.ub_bytes = ub_bytes
        size = (ub_bytes + REGISTER_BYTES + _SLACK_BYTES) & -64
        sizes = [ctypes.sizeof(Core) + 64 & -64, size, size, size, 2 * size + _SCRATCH_BYTES]
        self._memory = np.zeros(sum(sizes) + 64, np.uint8)
        skip = -address_of(self._memory) % 64
        offsets = np.cumsum([skip, *sizes[:-1]]).tolist()
        self.core = core = Core.from_buffer(self._memory.data, offsets[0])
        core.ub, core.ub_shadow, core.junk_lanes, core.scratch = (
            address_of(self._memory) + offset for offset in offsets[1:]
        )
        core.sleep.gate = turns.new_lock(is_held=True)
        weakref.finalize(self, free_vectors, core)
        weakref.finalize(self, turns.free_lock, core.sleep.gate).atexit = False


class _Host:
    """The threads and cores that launches reuse. A forked child starts with none."""

    def __init__(self) -> None:
        self.threads = ThreadPoolExecutor(4 * MAX_CORES, thread_name_prefix="ascend-sim")
        self.benches: deque[_Workbench] = deque(maxlen=_KEPT_CORES)

    def borrow(self, ub_bytes: int) -> _Workbench:
        try:
            bench = self.benches.pop()
        except IndexError:
            return _Workbench(ub_bytes)
        return bench if bench.ub_bytes >= ub_bytes else _Workbench(ub_bytes)


_host = _Host()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _Host.__init__(_host))
_this_thread = threading.local()


def rows_of(vector: Vector, row: type[ctypes.Structure]) -> Array:
    """Return a copy of a vector's items, as a structured array."""
    size = vector.count * ctypes.sizeof(row)
    return np.frombuffer(ctypes.string_at(vector.data, size) if size else b"", numpy_layout(row))


@cache
def numpy_layout(row: type[ctypes.Structure]) -> np.dtype[Any]:
    return np.dtype(row)


@dataclass
class Stuck:
    """A wait for something that no other block will ever do."""

    site: int
    op: int
    waiting: list[int]


@dataclass
class Outcome:
    """What the threads leave for the launch to read."""

    cores: list[Core] = field(default_factory=list)
    stopped: dict[int, Array] = field(default_factory=dict)
    """The blocks that a finding stopped, each with its list of buffers."""
    raised: dict[int, tuple[Raised, int]] = field(default_factory=dict)
    """The blocks that raised an exception, each with the site of its last instruction."""
    stuck: Stuck | None = None


class Scheduler:
    """Runs the blocks of one launch. As a context manager, it lends the cores until the exit."""

    def __init__(
        self, chip: Chip, shared: Shared, threads: int, run_blocks: Callable[[Core], None]
    ) -> None:
        self.outcome = Outcome()
        self._chip = chip
        self._shared = shared
        self._threads = min(threads, shared.settings.block_dim)
        self._run_blocks = run_blocks
        self._benches: list[_Workbench] = []
        self._done = threading.Event()
        self._failure: BaseException | None = None
        shared.threads = shared.running = self._threads
        shared.mutex = turns.new_lock(is_held=False)

    def __enter__(self) -> "Scheduler":
        return self

    def __exit__(self, *_: object) -> None:
        if not self._done.is_set():
            return
        turns.free_lock(self._shared.mutex)
        signals.free_channels(self._shared)
        # A core that was left in the middle of a block is not fit for reuse.
        if self._failure is None:
            _host.benches.extend(self._benches)

    def run(self, *, on_this_thread: bool) -> Outcome:
        """Run every block. Compiled code goes to other threads, so that Ctrl-C is heard."""
        try:
            for _ in range(self._threads - on_this_thread):
                self.start_thread()
            if on_this_thread:
                self._work()
            while not self._done.wait(_INTERRUPT_POLL_SECONDS):
                pass
        except KeyboardInterrupt:
            # The threads write through raw addresses, so the tensors must outlive them.
            self._shared.last_block = -1
            self._done.wait(timeout=60)
            raise
        if self._failure is not None:
            raise self._failure
        self._find_stuck()
        return self.outcome

    def start_thread(self) -> int:
        _host.threads.submit(self._work)
        return 1

    def _find_stuck(self) -> None:
        """Blame the waits that were abandoned, unless they waited for a block that was stopped."""
        waiting, results = sorted(self.outcome.stopped), self._shared.results
        if waiting and not self.outcome.raised and all(results[n].stuck_site for n in waiting):
            first = results[waiting[0]]
            self.outcome.stuck = Stuck(first.stuck_site, first.stuck_op, waiting)

    def _work(self) -> None:
        try:
            bench = _host.borrow(self._chip.ub_bytes)
            self._benches.append(bench)
            core = bench.core
            core.chip = ctypes.pointer(self._chip)
            core.shared = ctypes.pointer(self._shared)
            self.outcome.cores.append(core)
            _this_thread.scheduler = self
            attach(core)
            blocks.prepare(core)
            while not self._run_until_stopped(core):
                blocks.retire_block(core)
        except BaseException as failure:
            self._failure = self._failure or failure
            self._shared.last_block = -1
        finally:
            attach(None)
            is_over = turns.pass_turn(self._shared, 0)
            vars(_this_thread).clear()
            if is_over:
                self._done.set()

    def _run_until_stopped(self, core: Core) -> bool:
        """Run blocks, and say whether there are none left."""
        try:
            self._run_blocks(core)
        except Halt:
            self.outcome.stopped[core.block.index] = rows_of(core.declarations, Declaration)
        except Raised as error:
            self.outcome.raised[core.block.index] = error, core.site
        else:
            return True
        return False


host_function("start_thread", lambda _: _this_thread.scheduler.start_thread())
