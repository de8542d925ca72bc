"""Finds two accesses of one core that touch the same bytes with no order between them."""

from ascend_sim._base.features import Feature
from ascend_sim._compile.memory import lanes_above, least, set_lane, trailing_zeros
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report, text
from ascend_sim._engine.checks.logs import keep, log_of, next_entry
from ascend_sim._engine.machine.chip import has
from ascend_sim._engine.machine.flags import event_of, order_after
from ascend_sim._engine.machine.patterns import accesses, end_of, overlap, set_pattern
from ascend_sim._engine.machine.sharing import share_all
from ascend_sim._engine.machine.state import Core, Operand
from ascend_sim._engine.machine.storage import PIPES, WHOLE_UB, AccessKind, Buffer, Log, PipeIndex

_ALL_PIPES = (1 << PIPES) - 1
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


@inline
def track(core: Core, operand: Operand, rows: int, kind: int) -> None:
    """Check an operand of the current instruction against those in flight, and record it."""
    buffer, pipe = core.buffers[operand.owner], core.job.pipe
    if buffer.is_read_only:
        return
    rivals = rivals_of(core, buffer, pipe, kind != AccessKind.READ)
    is_kept = pipe != PipeIndex.S or buffer.is_global or not core.settings.auto_sync
    if rivals or is_kept:
        log = log_of(core, buffer.is_global, pipe, kind != AccessKind.READ)
        _make_probe(core, log, operand, rows, pipe, kind)
        if rivals:
            _check_against(core, operand, rivals)
        if is_kept:
            _keep_probe(core, log, buffer, pipe, kind)


@inline
def track_unrivalled(core: Core, operand: Operand, rows: int, pipe: int, kind: int) -> None:
    """Do as `track` does, for a range of the UB that is known to have no rivals."""
    log = log_of(core, False, pipe, kind != AccessKind.READ)
    buffer = core.buffers[operand.owner]
    _make_probe(core, log, operand, rows, pipe, kind)
    _keep_probe(core, log, buffer, pipe, kind)


@inline
def rivals_of(core: Core, buffer: Buffer, pipe: int, is_write: bool) -> int:
    """Return a bit for each pipe that may have an access in flight that conflicts with one now."""
    seen = core.block.pipes[pipe].seen
    rivals = lanes_above(buffer.written_by, seen) | lanes_above(buffer.read_by, seen) & -is_write
    return (rivals | -buffer.is_shared) & _ALL_PIPES & ~(_orders_itself(core, pipe) << pipe)


@inline
def _make_probe(core: Core, log: Log, operand: Operand, rows: int, pipe: int, kind: int) -> None:
    entry = next_entry(core, log, pipe)
    probe = entry[0]
    set_pattern(probe, operand.address, operand.length, rows, operand.pitch)
    probe.kind = kind
    probe.epoch = 0
    probe.site = core.site
    probe.owner = operand.owner
    probe.sequence = core.block.pipes[pipe].issued
    core.probe = entry


@inline
def _keep_probe(core: Core, log: Log, buffer: Buffer, pipe: int, kind: int) -> None:
    sequence = core.block.pipes[pipe].issued
    latest = buffer.read_by if kind == AccessKind.READ else buffer.written_by
    set_lane(latest, latest, pipe, sequence)
    keep(log, sequence, buffer.signature)


@inline
def _orders_itself(core: Core, pipe: int) -> bool:
    if pipe == PipeIndex.V:
        return core.settings.auto_sync or has(core, Feature.REGISTER_VECTOR_UNIT)
    return pipe == PipeIndex.S


@routine
def _check_against(core: Core, operand: Operand, rivals: int) -> None:
    """Scan the logs of the pipes that have a bit in `rivals`."""
    if operand.owner == WHOLE_UB:
        share_all(core)
    buffer, seen = core.buffers[operand.owner], core.block.pipes[core.job.pipe].seen
    while rivals:
        other = trailing_zeros(rivals)
        rivals &= rivals - 1
        for was_write in range(core.probe[0].kind == AccessKind.READ, 2):
            log = log_of(core, buffer.is_global, other, was_write == 1)
            if (log.signature & buffer.signature != 0) & (log.latest > seen[other]):
                _scan(core, log, other, operand)


@inline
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
