"""Finds two accesses of one core that touch the same bytes with no order between them."""

from ascend_sim._base.features import Feature
from ascend_sim._compile.memory import least
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report, text
from ascend_sim._engine.checks.logs import keep, log_of, next_entry
from ascend_sim._engine.machine.chip import has
from ascend_sim._engine.machine.flags import event_of, order_after
from ascend_sim._engine.machine.patterns import accesses, end_of, overlap, set_pattern
from ascend_sim._engine.machine.state import PIPES, AccessKind, Core, Log, Operand, PipeIndex

_MESSAGE = "{2:text} hazard on {buffer}, {range}: nothing orders {0:pipe} before {1:pipe}"
_BETWEEN_PIPES = Fault(
    "pipe-hazard",
    _MESSAGE,
    "set and wait for HardEvent.{3:event} between the two lines, by hand or through a queue",
)
_WITHIN_PIPE = Fault(
    "pipe-hazard",
    _MESSAGE,
    "a pipe may start an instruction before its last has finished; "
    "put pipe_barrier(PipeID.PIPE_{0:pipe}) between the two lines",
)
SPOILS_UNORDERED = Fault(
    "pipe-hazard", "nothing orders {0:pipe} before {1:pipe}, and both use {buffer}, {range}"
)


@routine
def track(core: Core, operand: Operand, rows: int, kind: int) -> None:
    """Check an operand of the current instruction against those in flight, and record it."""
    buffer = core.buffers[operand.owner]
    if buffer.is_read_only:
        return
    pipe = core.job.pipe
    is_write = kind != AccessKind.READ
    own = log_of(core, buffer.is_global, pipe, is_write)
    core.probe = next_entry(core, own, pipe)
    probe = core.probe[0]
    set_pattern(probe, operand.address, operand.length, rows, operand.pitch)
    probe.kind = kind
    probe.epoch = 0
    probe.site = core.site
    probe.owner = operand.owner
    probe.sequence = core.block.pipes[pipe].issued
    seen = core.block.pipes[pipe].seen
    for other in range(PIPES):
        if other == pipe and _orders_itself(core, pipe):
            continue
        for was_write in range(2):
            log = log_of(core, buffer.is_global, other, was_write == 1)
            is_in_flight = (log.signature & buffer.signature != 0) & (log.latest > seen[other])
            if is_in_flight & (is_write | was_write):
                _scan(core, log, other, operand)
    if pipe != PipeIndex.S or buffer.is_global or not core.settings.auto_sync:
        keep(own, probe.sequence, buffer.signature)


@inline
def _orders_itself(core: Core, pipe: int) -> bool:
    if pipe == PipeIndex.V:
        return core.settings.auto_sync or has(core, Feature.REGISTER_VECTOR_UNIT)
    return pipe == PipeIndex.S


@routine
def _scan(core: Core, log: Log, other: int, operand: Operand) -> None:
    probe = core.probe[0]
    pipe = core.job.pipe
    end = end_of(probe)
    for index in range(log.entries.count - 1, -1, -1):
        earlier = accesses(log.entries.data)[index]
        if earlier.sequence <= core.block.pipes[pipe].seen[other]:
            return
        if earlier.start >= end or end_of(earlier) <= probe.start:
            continue
        is_this_instruction = other == pipe and earlier.sequence == probe.sequence
        if is_this_instruction or earlier.kind == probe.kind == AccessKind.ATOMIC:
            continue
        start, stop = overlap(earlier, probe)
        if start == stop:
            continue
        if earlier.kind == AccessKind.SPOIL or probe.kind == AccessKind.SPOIL:
            if other != pipe:
                owner, dtype, site = operand.owner, operand.dtype, earlier.site
                report(core, SPOILS_UNORDERED, other, pipe, 0, 0, owner, start, stop, dtype, site)
            continue
        scalar_kind = probe.kind if pipe == PipeIndex.S else earlier.kind
        if least(pipe, other) == PipeIndex.S and _compiler_orders(core, operand, scalar_kind):
            order_after(core, other, pipe)
        else:
            _report(core, operand, other, earlier.kind, earlier.site, start, stop)
        return


@inline
def _compiler_orders(core: Core, operand: Operand, scalar_kind: int) -> bool:
    """Say whether the vendor's compiler adds the flag: for all but scalar stores to GM."""
    is_global_store = core.buffers[operand.owner].is_global and scalar_kind != AccessKind.READ
    return core.settings.auto_sync and not is_global_store


@routine
def _report(
    core: Core, operand: Operand, other: int, kind: int, site: int, start: int, end: int
) -> None:
    pipe = core.job.pipe
    if kind == AccessKind.READ:
        name = text("write-after-read")
    elif core.probe[0].kind == AccessKind.READ:
        name = text("read-after-write")
    else:
        name = text("write-after-write")
    fault = _WITHIN_PIPE if other == pipe else _BETWEEN_PIPES
    event = event_of(other, pipe)
    report(core, fault, other, pipe, name, event, operand.owner, start, end, operand.dtype, site)
