"""The path that every instruction's data takes: bounds, hazards, unwritten data, then values."""

from ascend_sim._base.operations import Op
from ascend_sim._compile.memory import least, most, move_bytes
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.data_cache import bypass_cache
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.checks.finite import check_finite_lanes, is_watching, note_finite_lanes
from ascend_sim._engine.checks.hazards import rivals_of, track, track_unrivalled
from ascend_sim._engine.checks.logs import holds_zeros
from ascend_sim._engine.checks.shadow import find
from ascend_sim._engine.checks.stale import follow_stale, forget_stale, holds_stale
from ascend_sim._engine.checks.taint import mark_rows, propagate, spoil
from ascend_sim._engine.checks.unknowns import can_compute, is_lost_among_unknowns, set_known
from ascend_sim._engine.datapath.bounds import confine
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.budget import spend
from ascend_sim._engine.machine.control import KEEPS_INFINITIES
from ascend_sim._engine.machine.flags import drain
from ascend_sim._engine.machine.state import Core, Operand
from ascend_sim._engine.machine.storage import NO_BUFFER, AccessKind, BufferState, PipeIndex
from ascend_sim._engine.values.copies import copy_apart
from ascend_sim._engine.values.loops import run_loop

_MISALIGNED = Fault(
    "misaligned",
    "{op} uses {buffer} at byte offset {0}, where a multiple of {1} is needed",
    "start at an aligned element; only addresses in global memory are free of this rule",
)
_SATURATING = Fault(
    "unsupported",
    "ascend-sim does not have the saturating mode, in which this would make {0:dtype} results",
    "set bit 48 of CTRL again before it, or compute in float32",
)
_NO_INSTRUCTION = Fault("unsupported", "{soc} has no {op} instruction")
_NO_DTYPE = Fault(
    "unsupported",
    "{op} does not take {0:dtype} on {soc}",
    "it takes {1:dtypes}; cast first",
)
_MIXED_DTYPES = Fault("unsupported", "{op} needs operands of one type, not {0:dtype} and {1:dtype}")


@inline
def begin(core: Core, op: int, pipe: int, arity: int) -> None:
    """Issue an instruction whose operands are set. All sweeps until the next are part of it."""
    spend(core)
    if core.block.modes.is_serial:
        drain(core)
    core.block.pipes[pipe].issued += 1.0
    job = core.job
    job.op = op
    job.pipe = pipe
    job.arity = arity
    job.mode = 0
    job.skew = 0
    job.counter = 0
    job.reads_dst = False
    if core.block.modes.control_changes & KEEPS_INFINITIES:
        _refuse_saturation(core)


@routine
def _refuse_saturation(core: Core) -> None:
    job = core.job
    is_atomic = job.pipe == PipeIndex.MTE3 and core.block.modes.atomic_op != 0
    dtype = job.operands[0].dtype
    if (job.pipe == PipeIndex.V or is_atomic) and (dtype == tags.FLOAT16 or dtype == tags.BFLOAT16):
        report(core, _SATURATING, dtype)


@inline
def require_support(core: Core, op: int, dtype: int) -> None:
    dtypes = core.chip[0].capabilities[op].dtypes
    if not dtypes >> tags.index_of(dtype) & 1:
        core.job.op = op
        report(core, _NO_DTYPE if dtypes else _NO_INSTRUCTION, dtype, dtypes)


@inline
def require_same_dtype(core: Core, first: Operand, second: Operand) -> None:
    if first.dtype != second.dtype and first.owner != NO_BUFFER and second.owner != NO_BUFFER:
        report(core, _MIXED_DTYPES, first.dtype, second.dtype)


@inline
def require_aligned(core: Core, operand: Operand, alignment: int) -> None:
    if operand.address & (alignment - 1):
        offset = operand.address - core.buffers[operand.owner].start
        address = operand.address
        report(
            core, _MISALIGNED, offset, alignment, owner=operand.owner, start=address, end=address
        )


@routine
def touch(core: Core, operand: Operand, rows: int, is_write: bool) -> bool:
    """Check an operand that no sweep covers. Only if this returns true may it be accessed."""
    return touch_inline(core, operand, rows, is_write)


@inline
def touch_inline(core: Core, operand: Operand, rows: int, is_write: bool) -> bool:
    if not confine(core, operand, rows, is_write):
        return False
    if core.settings.check:
        track(core, operand, rows, AccessKind.WRITE if is_write else AccessKind.READ)
        if is_write:
            forget_stale(core, operand, rows)
    return True


@inline
def note_written(core: Core, dst: Operand, rows: int, known: bool) -> None:
    """Record a write that no sweep made, and whether its values were computed."""
    if core.settings.check:
        mark_rows(core, dst, rows, True)
    if core.settings.shape_only:
        set_known(core, dst, rows, known)


@routine
def sweep(core: Core) -> None:
    """Run the job over `rows` rows of `count` elements, each operand at its own pitch."""
    job = core.job
    if job.count <= 0 or job.rows <= 0:
        return
    if not _is_plain(core):
        sweep_with_care(core)
        return
    for index in range(job.arity - 1, 0, -1):
        track_unrivalled(core, job.operands[index], job.rows, PipeIndex.V, AccessKind.READ)
    track_unrivalled(core, job.operands[0], job.rows, PipeIndex.V, AccessKind.WRITE)
    _note_zero_fill(core)
    if not job.reads_dst:
        forget_stale(core, job.operands[0], job.rows)
    _compute(core)


@inline
def _is_plain(core: Core) -> bool:
    """Say whether the job is checked vector work in which a glance shows nothing to follow up."""
    job = core.job
    if (job.pipe ^ PipeIndex.V) | core.settings.shape_only | core.block.mask_end:
        return False
    for index in range(1, job.arity):
        operand = job.operands[index]
        if not _is_settled(core, operand, False) or holds_stale(core, operand, job.rows):
            return False
    return _is_settled(core, job.operands[0], True)


@inline
def _is_settled(core: Core, operand: Operand, is_write: bool) -> bool:
    """A buffer's written range is within it, and only in the UB, under the sanitizer."""
    buffer = core.buffers[operand.owner]
    _measure(core, operand)
    operand.host = operand.address + core.ub
    end = operand.address + (core.job.rows - 1) * operand.pitch + operand.length
    return (
        buffer.written_start <= operand.address
        and end <= least(buffer.written_end, operand.end)
        and operand.address < end
        and buffer.state != BufferState.FREE
        and rivals_of(core, buffer, PipeIndex.V, is_write) == 0
    )


@routine
def sweep_with_care(core: Core) -> None:
    """Do as `sweep` does, for a job that is not empty and is unlikely to be plain."""
    job = core.job
    is_inside = True
    for index in range(job.arity):
        operand = job.operands[index]
        _measure(core, operand)
        is_inside &= confine(core, operand, job.rows, index == 0, True)
    if not is_inside:
        _perform_clipped(core)
    elif core.settings.check or not is_lost_among_unknowns(core):
        _perform(core)


@inline
def _measure(core: Core, operand: Operand) -> None:
    skew = core.job.skew if operand.dtype == tags.UINT1 else 0
    operand.length = tags.bytes_of(operand.dtype, core.job.count + skew)


@inline
def _perform(core: Core) -> None:
    if core.settings.check:
        _check(core)
    if not core.settings.shape_only or can_compute(core):
        _compute(core)


@inline
def _compute(core: Core) -> None:
    job = core.job
    dst = job.operands[0]
    source = job.operands[least(1, job.arity - 1)]
    if job.op == Op.DATA_COPY or job.op == Op.DATA_COPY_PAD or job.op == Op.COPY:
        if job.pipe == PipeIndex.V:
            for row in range(job.rows):
                move_bytes(dst.host + row * dst.pitch, source.host + row * source.pitch, dst.length)
        else:
            copy_apart(dst.host, dst.pitch, source.host, source.pitch, dst.length, job.rows)
    else:
        flags = job.mode | core.chip[0].capabilities[job.op].quirks
        is_watched = is_watching(core) and note_finite_lanes(core)
        run_loop(job, job.op, flags, dst.dtype, source.dtype)
        if is_watched:
            check_finite_lanes(core)


@inline
def _check(core: Core) -> None:
    job = core.job
    has_stale = False
    for index in range(job.arity - 1, -1, -1):
        operand = job.operands[index]
        has_stale |= index > 0 and holds_stale(core, operand, job.rows)
        track(core, operand, job.rows, AccessKind.READ if index else _kind_of_write(core))
        buffer = core.buffers[operand.owner]
        if buffer.is_global and not buffer.is_read_only:
            if core.block.cached_lines:
                bypass_cache(core, core.probe[0])
            if buffer.shadow:
                _watch_for_read_back(core, operand, index == 0)
    _note_zero_fill(core)
    is_passed_on = has_stale and follow_stale(core)
    if not (is_passed_on or job.reads_dst):
        forget_stale(core, job.operands[0], job.rows)
    propagate(core)


@inline
def _note_zero_fill(core: Core) -> None:
    job = core.job
    core.buffers[job.operands[0].owner].is_zero_fill = job.op == Op.DUPLICATE and job.real == 0


@inline
def _kind_of_write(core: Core) -> int:
    source = core.job.operands[1]
    if core.job.pipe != PipeIndex.MTE3:
        return AccessKind.WRITE
    if core.job.reads_dst:
        return AccessKind.ATOMIC
    size = (core.job.rows - 1) * source.pitch + source.length
    is_fill = core.buffers[source.owner].is_zero_fill and holds_zeros(core, source.host, size)
    return AccessKind.ZEROS if is_fill else AccessKind.WRITE


@inline
def _watch_for_read_back(core: Core, operand: Operand, is_write: bool) -> None:
    buffer = core.buffers[operand.owner]
    start, end = operand.address, operand.address + operand.length
    if is_write:
        buffer.stored_start = least(buffer.stored_start, start) if buffer.stored_end else start
        buffer.stored_end = most(buffer.stored_end, end)
    elif start < buffer.stored_end and end > buffer.stored_start:
        buffer.was_read_back = True
    elif core.block.epoch and not buffer.was_read_back:
        buffer.was_read_back = find(buffer, start, end, True) < end


@routine
def _perform_clipped(core: Core) -> None:
    """Do as much of each row as is inside every operand's tensor."""
    job = core.job
    count, rows = job.count, job.rows
    if core.buffers[job.operands[0].owner].is_read_only:
        return
    job.rows = 1
    for _ in range(rows):
        job.count = count
        for index in range(job.arity):
            job.count = least(job.count, _room_elems(core, job.operands[index]))
        if job.count > 0:
            for index in range(job.arity):
                _measure(core, job.operands[index])
            _perform(core)
        if core.settings.check:
            _spoil_lanes(core, most(job.count, 0), count)
        advance(core, 1)
    advance(core, -rows)
    job.count, job.rows = count, rows


@routine
def _spoil_lanes(core: Core, first: int, end: int) -> None:
    """The lanes of a row whose sources are outside get junk, as far as they are inside."""
    dst, lanes = core.job.operands[0], core.spare
    end = least(end, _room_elems(core, dst))
    if first < end:
        lanes.address = dst.address + (first * tags.bits_of(dst.dtype) >> 3)
        lanes.length = dst.address + tags.bytes_of(dst.dtype, end) - lanes.address
        lanes.end = dst.end
        lanes.dtype = dst.dtype
        lanes.owner = dst.owner
        lanes.pitch = 0
        if not core.job.reads_dst:
            touch(core, lanes, 1, True)
        spoil(core, lanes)
        mark_rows(core, lanes, 1, False)


@inline
def _room_elems(core: Core, operand: Operand) -> int:
    buffer = core.buffers[operand.owner]
    if operand.owner == NO_BUFFER or not buffer.start <= operand.address <= buffer.end:
        return 0
    room_bits = (least(operand.end, buffer.end) - operand.address) * 8
    skew = core.job.skew if operand.dtype == tags.UINT1 else 0
    return room_bits // tags.bits_of(operand.dtype) - skew


@routine
def advance(core: Core, rows: int) -> None:
    """Move every operand of the job on by a number of rows."""
    for index in range(core.job.arity):
        operand = core.job.operands[index]
        operand.address += rows * operand.pitch
        operand.host += rows * operand.pitch
