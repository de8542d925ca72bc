"""Lets a block wait for others, without a return to Python.

A few threads run at a time. A block that waits keeps its thread asleep, and passes its turn to a
block whose wait is over, or to a new thread for the blocks that have not started.
"""

import ctypes
from collections.abc import Callable

from numba.core import types

from ascend_sim._compile.callees import primitive
from ascend_sim._compile.layouts import Pointer, offset_of, pointer_to
from ascend_sim._compile.memory import address_of, atomic_add, words
from ascend_sim._compile.routines import Halt, call_c, call_host, export, inline, routine
from ascend_sim._engine.machine.state import Core, Shared, Sleep, python_api

_SLEEPERS_OFFSET = offset_of(Shared, "sleepers")
_NEXT_OFFSET = offset_of(Core, "sleep") + offset_of(Sleep, "next")
_cores: Callable[[int], Pointer[Core]] = pointer_to(Core)

# CPython's own locks work without the GIL, on every platform.
python_api.PyThread_allocate_lock.restype = ctypes.c_void_p
export("acquire", ctypes.cast(python_api.PyThread_acquire_lock, ctypes.c_void_p).value or 0)
export("release", ctypes.cast(python_api.PyThread_release_lock, ctypes.c_void_p).value or 0)


def new_lock(*, is_held: bool) -> int:
    lock: int = python_api.PyThread_allocate_lock()
    if is_held:
        python_api.PyThread_acquire_lock(ctypes.c_void_p(lock), 0)
    return lock


def free_lock(lock: int) -> None:
    python_api.PyThread_free_lock(ctypes.c_void_p(lock))


@primitive(lambda at, lock: call_c(at, "ascend_sim.acquire", lock, lock.type(1)), types.int64)
def acquire(lock: int) -> int: ...


@primitive(lambda at, lock: call_c(at, "ascend_sim.release", lock), types.int64)
def release(lock: int) -> int: ...


@primitive(lambda at, unused: call_host(at, "start_thread", unused), types.int64)
def _start_thread(unused: int) -> int: ...


@inline
def _wake(shared: Shared, link: int) -> None:
    """Take a core off the list, where the word at `link` points to it, and let it run."""
    sleep = _cores(words(link)[0])[0].sleep
    words(link)[0] = sleep.next
    shared.running += 1
    release(sleep.gate)


@inline
def _wake_ready(shared: Shared) -> None:
    link = address_of(shared) + _SLEEPERS_OFFSET
    while words(link)[0] and shared.running < shared.threads:
        sleep = _cores(words(link)[0])[0].sleep
        if atomic_add(sleep.address, 0) >= sleep.target:
            _wake(shared, link)
        else:
            link = words(link)[0] + _NEXT_OFFSET


@inline
def _break_deadlock(shared: Shared) -> None:
    """With no block left to run, end a wait of courtesy, or else abandon all the waits.

    Blocks that poll take turns, as one may be waiting for what another has yet to store.
    """
    first = link = address_of(shared) + _SLEEPERS_OFFSET
    chosen = 0
    while words(link)[0]:
        core = _cores(words(link)[0])[0]
        if core.sleep.is_courtesy and (
            chosen == 0 or core.block.polls < _cores(words(chosen)[0])[0].block.polls
        ):
            chosen = link
        link = words(link)[0] + _NEXT_OFFSET
    if chosen:
        _wake(shared, chosen)
        return
    while shared.sleepers:
        _cores(shared.sleepers)[0].sleep.is_abandoned = True
        _wake(shared, first)


@routine
def pass_turn(shared: Shared, sleeper: int) -> bool:
    """Give up this thread's turn, and say whether the launch is over.

    `sleeper` is the address of the thread's core if it is about to wait, and 0 if it has ended.
    """
    acquire(shared.mutex)
    may_start = True
    if sleeper:
        core = _cores(sleeper)[0]
        may_start = not core.sleep.is_courtesy
        link = address_of(shared) + _SLEEPERS_OFFSET
        while words(link)[0] and _cores(words(link)[0])[0].block.index < core.block.index:
            link = words(link)[0] + _NEXT_OFFSET
        core.sleep.next = words(link)[0]
        words(link)[0] = sleeper
    shared.running -= 1
    _wake_ready(shared)
    has_room = shared.running < (shared.threads if may_start else 1)
    starts_thread = has_room and shared.next_block <= shared.last_block
    shared.running += starts_thread
    if shared.running == 0:
        _break_deadlock(shared)
    is_over = shared.running == 0
    release(shared.mutex)
    if starts_thread:
        _start_thread(0)
    return is_over


@routine
def wake_others(core: Core) -> None:
    """Let the blocks run whose waits this one has just ended, if threads are to spare."""
    shared = core.shared[0]
    acquire(shared.mutex)
    _wake_ready(shared)
    release(shared.mutex)


@routine
def wait_until(core: Core, address: int, target: int, is_courtesy: bool) -> None:
    """Sleep until a shared word reaches a target. If it never can, stop the block."""
    if core.block.index > core.shared[0].last_block:
        raise Halt
    sleep = core.sleep
    sleep.address = address
    sleep.target = target
    sleep.is_courtesy = is_courtesy
    sleep.is_abandoned = False
    pass_turn(core.shared[0], address_of(core))
    acquire(sleep.gate)
    if sleep.is_abandoned:
        core.block.result.stuck_site = core.site
        core.block.result.stuck_op = core.job.op
        raise Halt
