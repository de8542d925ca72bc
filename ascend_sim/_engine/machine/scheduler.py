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
from dataclasses import dataclass, field
from functools import cache
from typing import Any, cast

import numpy as np

from ascend_sim._base.tensors import Array, address_of
from ascend_sim._compile.routines import Halt, Raised, Routine, host_function
from ascend_sim._engine.machine import blocks, crews, shifts, signals, turns
from ascend_sim._engine.machine.current import attach
from ascend_sim._engine.machine.growing import Vector
from ascend_sim._engine.machine.launch import Crew, Shared
from ascend_sim._engine.machine.locks import free_lock, new_lock
from ascend_sim._engine.machine.state import Core, free_vectors
from ascend_sim._engine.machine.storage import REGISTER_BYTES, Declaration

_SLACK_BYTES = 4096
_SCRATCH_BYTES = 256 * 1024
_LEAST_UB_BYTES = 256 * 1024
_KEPT_CORES = 96
_POLLS_AFTER_AN_INTERRUPT = 300


class _Workbench:
    """A `Core` with the host memory that it needs."""

    def __init__(self, ub_bytes: int) -> None:
        size = (ub_bytes + REGISTER_BYTES + _SLACK_BYTES) & -64
        sizes = [ctypes.sizeof(Core) + 64 & -64, size, size, size, 2 * size + _SCRATCH_BYTES]
        self._memory = np.zeros(sum(sizes) + 64, np.uint8)
        skip = -address_of(self._memory) % 64
        offsets = np.cumsum([skip, *sizes[:-1]]).tolist()
        self.core = core = Core.from_buffer(self._memory.data, offsets[0])
        core.ub, core.ub_shadow, core.junk_lanes, core.scratch = (
            address_of(self._memory) + offset for offset in offsets[1:]
        )
        core.sleep.gate = new_lock(is_held=True)
        weakref.finalize(self, free_vectors, core).atexit = False
        weakref.finalize(self, free_lock, core.sleep.gate).atexit = False


class _Host:
    """The threads and cores that launches reuse, for chips with up to so much UB."""

    def __init__(self, ub_bytes: int) -> None:
        self._ub_bytes = ub_bytes
        self.crew = ctypes.pointer(Crew(mutex=new_lock(is_held=False)))
        self.benches: deque[_Workbench] = deque(maxlen=_KEPT_CORES)
        """Those with no thread of their own."""

    def borrow(self) -> _Workbench:
        try:
            return self.benches.pop()
        except IndexError:
            return _Workbench(self._ub_bytes)

    def start_thread(self) -> Core:
        # What fails here can be reported; in a thread that has no launch yet, it could not.
        cast(Routine, shifts.serve).address()
        bench = _Workbench(self._ub_bytes)
        bench.core.has_thread = True
        threading.Thread(target=_serve, args=(bench,), name="ascend-sim", daemon=True).start()
        return bench.core


_host_for = cache(_Host)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_host_for.cache_clear)
_running: dict[int, "Scheduler"] = {}
"""By the address of what the launch's cores share."""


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

    shared: Shared
    stopped: dict[int, Array] = field(default_factory=dict)
    """The blocks that a finding stopped, each with its list of buffers."""
    raised: dict[int, tuple[Raised, int]] = field(default_factory=dict)
    """The blocks that raised an exception, each with the site of its last instruction."""
    stuck: Stuck | None = None

    @property
    def cores(self) -> list[Core]:
        found, address = [], self.shared.cores
        while address:
            found.append(Core.from_address(address))
            address = found[-1].next_core
        return found


class Scheduler:
    """Runs the blocks of one launch. As a context manager, it lends the cores until the exit."""

    def __init__(self, shared: Shared, ub_bytes: int, run_blocks: Callable[[Core], None]) -> None:
        self.outcome = Outcome(shared)
        self._shared = shared
        self._run_blocks = run_blocks
        self._host = _host_for(max(1 << (ub_bytes - 1).bit_length(), _LEAST_UB_BYTES))
        self._bench: _Workbench | None = None
        self._failure: BaseException | None = None
        shared.crew = self._host.crew
        shared.mutex, shared.end = new_lock(is_held=False), new_lock(is_held=True)

    def __enter__(self) -> "Scheduler":
        _running[ctypes.addressof(self._shared)] = self
        return self

    def __exit__(self, *_: object) -> None:
        shared, bench = self._shared, self._bench
        if shared.running:
            return
        # A core that was left in the middle of a block is not fit for reuse.
        are_fit = self._failure is None
        if shared.cores and not (bench and shared.cores == ctypes.addressof(bench.core)):
            crews.dismiss(shared, are_fit)
        if bench and are_fit:
            self._host.benches.append(bench)
        del _running[ctypes.addressof(shared)]
        free_lock(shared.mutex)
        free_lock(shared.end)
        signals.free_channels(shared)

    def run(self) -> Outcome:
        """Run every block. The main thread stays out of compiled code, so that it hears Ctrl-C."""
        shared = self._shared
        try:
            if shared.settings.kernel and threading.current_thread() is threading.main_thread():
                shifts.delegate(shared)
            else:
                self._take_part()
            while not (shared.is_over or shifts.wait_for_end(shared)):
                pass
        except BaseException:
            # The threads write through raw addresses, so the tensors must outlive them.
            shared.last_block = -1
            for _ in range(_POLLS_AFTER_AN_INTERRUPT if shared.cores else 0):
                if shifts.wait_for_end(shared):
                    break
            raise
        if self._failure is not None:
            raise self._failure
        self._find_stuck()
        return self.outcome

    def start_thread(self) -> int:
        try:
            return ctypes.addressof(self._host.start_thread())
        except BaseException as failure:
            self._fail(failure)
            return crews.NO_THREAD

    def take_over(self, core: Core, error: BaseException | None) -> None:
        """Do the rest of a thread's work, once compiled code has raised or has declined it."""
        try:
            error = error or _error_of(self._run_blocks, core)
            while error:
                self._note_stop(core, error)
                blocks.retire_block(core)
                error = _error_of(self._run_blocks, core)
        except BaseException as failure:
            self._fail(failure)
        finally:
            turns.pass_turn(self._shared, 0)

    def _take_part(self) -> None:
        self._bench = self._host.borrow()
        core, error, is_done = self._bench.core, None, False
        attach(core)
        try:
            try:
                is_done = shifts.take_part(self._shared, core)
            except Exception as raised:
                error = raised
            if not is_done:
                self.take_over(core, error)
        finally:
            attach(None)

    def _note_stop(self, core: Core, error: BaseException) -> None:
        self._shared.is_sampling = False
        if isinstance(error, Halt):
            self.outcome.stopped[core.block.index] = rows_of(core.declarations, Declaration)
        elif isinstance(error, Raised):
            self.outcome.raised[core.block.index] = error, core.site
        else:
            raise error

    def _fail(self, failure: BaseException) -> None:
        self._failure = self._failure or failure
        self._shared.last_block = -1

    def _find_stuck(self) -> None:
        """Blame the waits that were abandoned, unless they waited for a block that was stopped."""
        waiting, results = sorted(self.outcome.stopped), self._shared.results
        if waiting and not self.outcome.raised and all(results[n].stuck_site for n in waiting):
            first = results[waiting[0]]
            self.outcome.stuck = Stuck(first.stuck_site, first.stuck_op, waiting)


def _error_of(work: Callable[[Core], None], core: Core) -> BaseException | None:
    try:
        work(core)
    except BaseException as error:
        return error
    return None


def _serve(bench: _Workbench) -> None:
    core = bench.core
    attach(core)
    while (error := _error_of(shifts.serve, core)) or core.shared:
        _running[ctypes.addressof(core.shared[0])].take_over(core, error)
        del error


host_function("start_thread", lambda launch: _running[launch].start_thread())
