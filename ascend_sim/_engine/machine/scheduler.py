"""Spreads a launch's blocks over host threads.

A few threads take the blocks in order. A block that waits at a barrier keeps its thread and
passes its turn to another, so only kernels with barriers pay for a thread per block.
"""

import ctypes
import os
import threading
import time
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
from ascend_sim._engine.machine import blocks
from ascend_sim._engine.machine.state import (
    REGISTER_BYTES,
    Chip,
    Core,
    Declaration,
    PipeIndex,
    Shared,
    Vector,
    attach,
    free_vectors,
)

_SLACK_BYTES = 4096
_SCRATCH_BYTES = 256 * 1024
_KEPT_CORES = 96
_TURN_POLL_SECONDS = 50e-6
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
        weakref.finalize(self, free_vectors, core)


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
    """A barrier that some blocks will never reach."""

    site: int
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
    barriers: int = 0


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
        self._lock = threading.Lock()
        self._done = threading.Event()
        self._running = self._threads
        self._waiting: dict[int, tuple[Core, threading.Lock]] = {}
        self._ready: deque[threading.Lock] = deque()
        self._answer = blocks.RELEASED
        self._had_turn: dict[int, int] = {}
        self._failure: BaseException | None = None

    def __enter__(self) -> "Scheduler":
        return self

    def __exit__(self, *_: object) -> None:
        # A core that was left in the middle of a block is not fit for reuse.
        if self._done.is_set() and self._failure is None:
            _host.benches.extend(self._benches)

    def run(self, *, on_this_thread: bool) -> Outcome:
        """Run every block. Compiled code goes to other threads, so that Ctrl-C is heard."""
        try:
            for _ in range(self._threads - on_this_thread):
                _host.threads.submit(self._work)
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
        return self.outcome

    def _work(self) -> None:
        try:
            bench = _host.borrow(self._chip.ub_bytes)
            self._benches.append(bench)
            core = bench.core
            core.chip = ctypes.pointer(self._chip)
            core.shared = ctypes.pointer(self._shared)
            self.outcome.cores.append(core)
            _this_thread.scheduler, _this_thread.core = self, core
            attach(core)
            blocks.prepare(core)
            while not self._run_until_stopped(core):
                blocks.retire_block(core)
        except BaseException as failure:
            self._failure = self._failure or failure
            self._shared.last_block = -1
        finally:
            attach(None)
            vars(_this_thread).clear()
            self._pass_turn()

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

    def _pass_turn(self) -> None:
        """Let another block run, as this thread's has ended or is about to wait."""
        with self._lock:
            if self._ready:
                self._ready.popleft().release()
            elif self._shared.next_block <= self._shared.last_block:
                _host.threads.submit(self._work)
            elif self._running > 1:
                self._running -= 1
            elif self._waiting:
                self._open_barrier()
            else:
                self._done.set()

    def _open_barrier(self) -> None:
        self.outcome.barriers += 1
        waiting = sorted(self._waiting)
        cores = [self._waiting[block][0] for block in waiting]
        if len(waiting) < self._shared.settings.block_dim:
            self._answer = blocks.ABANDONED
            if not (self.outcome.stopped or self.outcome.raised):
                self.outcome.stuck = Stuck(cores[0].site, waiting)
        if self._shared.settings.timing:
            arrivals = [core.block.pipes[PipeIndex.S].free for core in cores]
            for lane in range(4):
                self._shared.barrier_time[lane] = max(arrival[lane] for arrival in arrivals)
        self._ready.extend(self._waiting.pop(block)[1] for block in waiting)
        self._running = min(self._threads, len(waiting))
        for _ in range(self._running):
            self._ready.popleft().release()

    def meet_at_barrier(self, block: int) -> int:
        gate = threading.Lock()
        gate.acquire()
        self._shared.results[block].progress += 1
        with self._lock:
            self._waiting[block] = _this_thread.core, gate
        self._pass_turn()
        gate.acquire()
        return self._answer

    def wait_for_turn(self, block: int) -> int:
        """Wait until every earlier block has ended or reached the next barrier."""
        results = self._shared.results
        epoch = results[block].progress
        for earlier in range(block - 1, -1, -1):
            while results[earlier].progress <= epoch and self._shared.last_block >= block:
                time.sleep(_TURN_POLL_SECONDS)
            if self._had_turn.get(earlier) == epoch:
                break  # It has waited for those before it.
        self._had_turn[block] = epoch
        return 1


host_function("meet_at_barrier", lambda block: _this_thread.scheduler.meet_at_barrier(block))
host_function("wait_for_turn", lambda block: _this_thread.scheduler.wait_for_turn(block))
