"""Order between the pipes of one core: flags and barriers, as vector clocks and as times."""

from ascend_sim._base.remedies import Remedy
from ascend_sim._compile.layouts import Pointer
from ascend_sim._compile.memory import add_scaled, raise_to, set_lane, trailing_zeros
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.machine.state import EVENT_IDS, EVENTS, Core, Flag
from ascend_sim._engine.machine.storage import PIPES, PipeIndex
from ascend_sim._engine.timing.profile import hold, put_wait_back
from ascend_sim._engine.timing.timeline import spend_scalar, trace
from ascend_sim._timing.trace import SET_FLAG, WAIT_FLAG

_SET_TWICE = Fault(
    "unpaired-flag",
    "flag {0:event} with id {1} is set again before anything waited for it",
    "a flag is one bit: wait in between, or take another id from pipe.alloc_event_id",
)
_NEVER_SET = Fault(
    "deadlock",
    "this wait for flag {0:event} with id {1} never ends: no earlier set is pending",
    "set the flag first; a wait at the top of a loop needs one set before the loop",
)
_LEFT_SET = Fault(
    "unpaired-flag",
    "flag {0:event} with id {1} is set and never waited for, which corrupts the next kernel",
    "wait for it before the kernel ends",
)
_NO_IDS = Fault(
    "queue-misuse",
    "all {1} ids of event {0:event} are in use",
    "queues take one id for each buffer in flight; use fewer buffers, or release an id",
)


@inline
def event_of(source: int, target: int) -> int:
    return source * PIPES + target


@inline
def learn(core: Core, pipe: int, clock: Pointer[float]) -> None:
    if pipe == PipeIndex.S:
        # S issues every instruction, so what it has waited for holds back all later ones.
        for other in range(PIPES):
            raise_to(core.block.pipes[other].seen, clock)
    else:
        raise_to(core.block.pipes[pipe].seen, clock)


@routine
def set_flag(core: Core, event: int, event_id: int) -> None:
    block = core.block
    flag = core.flags[event * EVENT_IDS + event_id]
    if block.flags_set[event] >> event_id & 1:
        report(core, _SET_TWICE, event, event_id, earlier_site=flag.site)
        block.flags_doubled[event] |= 1 << event_id
    block.flags_set[event] |= 1 << event_id
    index = event // PIPES
    post_flag(core, flag, index)
    if core.settings.timing:
        trace(core, SET_FLAG, index, event * EVENT_IDS + event_id, flag.time, flag.time)


@inline
def post_flag(core: Core, flag: Flag, index: int) -> None:
    """Make a flag stand for all of a pipe's work so far."""
    flag.site = core.site
    source = core.block.pipes[index]
    if core.settings.check:
        set_lane(flag.clock, source.seen, index, source.issued)
    if core.settings.timing:
        spend_scalar(core, core.chip[0].issue_ns)
        flag.work_site = source.site or core.site
        flag.time = source.free
        raise_to(flag.time, source.done)
        raise_to(flag.time, core.block.pipes[PipeIndex.S].free)


@inline
def _frees_a_buffer(source: int, target: int) -> bool:
    """Say whether a flag runs against the flow of data, which is from MTE2 through V to MTE3."""
    if source == PipeIndex.S or target == PipeIndex.S:
        return False
    return source == PipeIndex.MTE3 or target == PipeIndex.MTE2


@routine
def wait_flag(core: Core, event: int, event_id: int) -> None:
    block = core.block
    bit = 1 << event_id
    if not block.flags_set[event] & bit:
        report(core, _NEVER_SET, event, event_id)
    # A flag that was set twice has been reported; its second wait is no new fault.
    block.flags_set[event] &= ~bit | block.flags_doubled[event]
    block.flags_doubled[event] &= ~bit
    flag = core.flags[event * EVENT_IDS + event_id]
    index = event & (PIPES - 1)
    if core.settings.remedy == Remedy.SPARE_BUFFER and _frees_a_buffer(event // PIPES, index):
        put_wait_back(core, flag.time)
    await_flag(core, flag, index)
    if core.settings.timing:
        detail = event * EVENT_IDS + event_id
        trace(core, WAIT_FLAG, index, detail, core.moment, block.pipes[index].free)


@inline
def await_flag(core: Core, flag: Flag, index: int) -> None:
    """Hold a pipe for the work that a flag stands for. The wait starts at the core's `moment`."""
    if core.settings.check:
        learn(core, index, flag.clock)
    if core.settings.timing:
        spend_scalar(core, core.chip[0].issue_ns)
        core.moment = core.block.pipes[index].free
        hold(core, index, flag.time, flag.work_site)


@inline
def free_event_id(core: Core, event: int) -> int:
    event_id = trailing_zeros(~core.block.ids_taken[event])
    if event_id >= core.chip[0].event_ids:
        report(core, _NO_IDS, event, core.chip[0].event_ids)
    return event_id


@inline
def signal(core: Core, event: int) -> int:
    """Set a flag under the lowest free id, as a queue does, and return the id."""
    event_id = free_event_id(core, event)
    core.block.ids_taken[event] |= 1 << event_id
    set_flag(core, event, event_id)
    return event_id


@inline
def receive(core: Core, event: int, event_id: int) -> None:
    """Wait for a flag that `signal` set, and release its id."""
    wait_flag(core, event, event_id)
    core.block.ids_taken[event] &= ~(1 << event_id)


@routine
def order_after(core: Core, source: int, target: int) -> None:
    """Order all of `source`'s work so far before `target`'s next, for the sanitizer only."""
    set_lane(core.moment, core.block.pipes[source].seen, source, core.block.pipes[source].issued)
    learn(core, target, core.moment)


@routine
def finish_pipe(core: Core, source: int, target: int) -> None:
    """Hold `target` until all of `source`'s work so far is complete."""
    order_after(core, source, target)
    if core.settings.timing:
        finishing = core.block.pipes[source]
        core.moment = finishing.free
        raise_to(core.moment, finishing.done)
        hold(core, target, core.moment, finishing.site)


@routine
def drain(core: Core) -> None:
    for pipe in range(PIPES):
        finish_pipe(core, pipe, PipeIndex.S)


@routine
def resume_after_wait(core: Core, signalled_at: Pointer[float]) -> None:
    """Go on once a signal from other cores has arrived."""
    if core.settings.timing:
        add_scaled(core.moment, signalled_at, core.chip[0].barrier_ns, core.chip[0].ones)
        hold(core, PipeIndex.S, core.moment, 0)
    core.block.result.is_unmeasured = True


@routine
def report_flags_left(core: Core) -> None:
    for event in range(EVENTS):
        pending = core.block.flags_set[event]
        while pending:
            event_id = trailing_zeros(pending)
            core.site = core.flags[event * EVENT_IDS + event_id].site
            report(core, _LEFT_SET, event, event_id)
            pending &= pending - 1
