"""A host thread's part in a launch, from start to end without Python if nothing goes wrong."""

from ascend_sim._compile.memory import address_of
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.machine.blocks import prepare, run_blocks
from ascend_sim._engine.machine.crews import enlist, recruit
from ascend_sim._engine.machine.launch import Shared
from ascend_sim._engine.machine.locks import acquire, acquire_within
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.turns import pass_turn

_INTERRUPT_POLL_MICROSECONDS = 200_000


@inline
def _work(core: Core) -> bool:
    """Run blocks until none is left. Return false at once if the kernel is to run as Python."""
    prepare(core)
    if core.settings.kernel == 0:
        return False
    run_blocks(core)
    pass_turn(core.shared[0], 0)
    return True


@routine
def serve(core: Core) -> None:
    """Work on one launch after another, until one needs Python or the thread is let go."""
    acquire(core.sleep.gate)
    while address_of(core.shared) and _work(core):
        acquire(core.sleep.gate)


@inline
def _recruit_all(shared: Shared, count: int) -> None:
    for _ in range(count):
        if not recruit(shared):
            pass_turn(shared, 0)


@routine
def wait_for_end(shared: Shared) -> bool:
    """Say whether the launch is over. It waits only so long that Ctrl-C is heard."""
    if not shared.is_over:
        shared.is_over = acquire_within(shared.end, _INTERRUPT_POLL_MICROSECONDS)
    return shared.is_over


@routine
def delegate(shared: Shared) -> bool:
    """Start a launch on other threads, and do as `wait_for_end` does."""
    shared.running = shared.threads
    _recruit_all(shared, shared.threads)
    return wait_for_end(shared)


@routine
def take_part(shared: Shared, core: Core) -> bool:
    """Start a launch, with this thread among its own. Return false if that needs Python."""
    shared.running = shared.threads
    enlist(shared, core)
    _recruit_all(shared, shared.threads - 1)
    if not _work(core):
        return False
    wait_for_end(shared)
    return True
