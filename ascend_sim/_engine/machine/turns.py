"""Lets a block wait for others, without a return to Python.

A few threads run at a time. A block that waits keeps its thread asleep, and passes its turn to a
block whose wait is over, or to a new thread for the blocks that have not started.
"""

from ascend_sim._compile.layouts import offset_of
from ascend_sim._compile.memory import address_of, atomic_add, words
from ascend_sim._compile.routines import Halt, inline, routine
from ascend_sim._engine.machine.crews import cores, recruit
from ascend_sim._engine.machine.launch import Shared
from ascend_sim._engine.machine.locks import acquire, release
from ascend_sim._engine.machine.state import Core, Sleep

_SLEEPERS_OFFSET = offset_of(Shared, "sleepers")
_NEXT_OFFSET = offset_of(Core, "sleep") + offset_of(Sleep, "next")


@inline
def _wake(shared: Shared, link: int) -> None:
    """Take a core off the list, where the word at `link` points to it, and let it run."""
    sleep = cores(words(link)[0])[0].sleep
    words(link)[0] = sleep.next
    shared.running += 1
    release(sleep.gate)


@inline
def _wake_ready(shared: Shared) -> None:
    link = address_of(shared) + _SLEEPERS_OFFSET
    while words(link)[0] and shared.running < shared.threads:
        sleep = cores(words(link)[0])[0].sleep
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
        core = cores(words(link)[0])[0]
        if core.sleep.is_courtesy and (
            chosen == 0 or core.block.polls < cores(words(chosen)[0])[0].block.polls
        ):
            chosen = link
        link = words(link)[0] + _NEXT_OFFSET
    if chosen:
        _wake(shared, chosen)
        return
    while shared.sleepers:
        cores(shared.sleepers)[0].sleep.is_abandoned = True
        _wake(shared, first)


@routine
def pass_turn(shared: Shared, sleeper: int) -> None:
    """Give up this thread's turn.

    `sleeper` is the address of the thread's core if it is about to wait, and 0 if it has ended.
    """
    while _give_way(shared, sleeper) and not recruit(shared):
        sleeper = 0  # A thread that cannot start has ended.


@inline
def _give_way(shared: Shared, sleeper: int) -> bool:
    """Say whether the turn goes to a new thread."""
    acquire(shared.mutex)
    may_start = True
    if sleeper:
        core = cores(sleeper)[0]
        may_start = not core.sleep.is_courtesy
        link = address_of(shared) + _SLEEPERS_OFFSET
        while words(link)[0] and cores(words(link)[0])[0].block.index < core.block.index:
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
    if is_over:
        release(shared.end)
    return starts_thread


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
    core.shared[0].is_sampling = False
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
