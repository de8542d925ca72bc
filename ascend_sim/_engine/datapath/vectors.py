"""Runs an element-wise instruction in the count form or in the repeat form."""

from ascend_sim._base.features import Feature
from ascend_sim._base.operations import Op
from ascend_sim._base.soc import BLOCK_BYTES, REPEAT_BYTES
from ascend_sim._compile.carriers import Mask, Number
from ascend_sim._compile.memory import least, parts, trailing_zeros
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report, require_range
from ascend_sim._engine.checks.overlaps import check_contiguous, check_strided
from ascend_sim._engine.datapath.sweep import (
    advance,
    begin,
    require_aligned,
    require_same_dtype,
    require_support,
    sweep,
)
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.chip import has
from ascend_sim._engine.machine.masks import (
    MAX_COUNT,
    MAX_REPEATS,
    active_lanes,
    counted_elements,
    end_count_form,
    end_of_lanes,
    first_lanes,
    lanes_of,
    load_mask,
    next_run,
)
from ascend_sim._engine.machine.state import Core, Operand
from ascend_sim._engine.machine.storage import NO_BUFFER, PipeIndex
from ascend_sim._engine.timing.banks import time_vector

_COUNT_FORM_ONLY = Fault("unsupported", "{op} takes {0:dtype} only in the count form")
ZERO_BLOCK_STRIDE = Fault(
    "bad-parameter",
    "{op} has a block stride of 0 for its destination, which is undefined",
    "pass 1 for consecutive blocks",
    severity="warning",
)


@inline
def begin_vector(core: Core, op: int, arity: int) -> None:
    """Issue an instruction on V whose operands start on block boundaries."""
    begin(core, op, PipeIndex.V, arity)
    for index in range(arity):
        require_aligned(core, core.job.operands[index], BLOCK_BYTES)


@routine
def begin_arithmetic(core: Core, op: int, arity: int) -> None:
    """Issue an instruction whose operands share one type."""
    job = core.job
    begin_vector(core, op, arity)
    dst = job.operands[0]
    typed = job.operands[least(1, arity - 1)]
    if typed.owner != NO_BUFFER:
        require_support(core, op, typed.dtype)
    accumulates = op == Op.AXPY or op == Op.MUL_ADD_DST
    job.reads_dst = accumulates or op == Op.FUSED_MUL_ADD or op == Op.FUSED_MUL_ADD_RELU
    if not (accumulates and typed.dtype == tags.FLOAT16 and dst.dtype == tags.FLOAT32):
        require_same_dtype(core, dst, typed)
    if arity > 2:
        require_same_dtype(core, typed, job.operands[2])


@inline
def set_scalar(core: Core, scalar: Number) -> None:
    core.job.whole, core.job.real = parts(scalar)


@inline
def widest_dtype(core: Core) -> int:
    """Return the type that sets the number of lanes in a repeat."""
    dst, source = core.job.operands[0], core.job.operands[least(1, core.job.arity - 1)]
    return source.dtype if tags.bits_of(source.dtype) > tags.bits_of(dst.dtype) else dst.dtype


@inline
def repeats_for(count: int, dtype: int) -> int:
    return (tags.bytes_of(dtype, count) + REPEAT_BYTES - 1) >> 8


@inline
def run_count(core: Core, count: int) -> None:
    """Run a call in the count form."""
    end_count_form(core)
    run_first(core, count)


@routine
def run_count_or_mask(core: Core, count: int, is_set_mask: bool) -> None:
    """Run a call in the count form that may leave it to the mask register to say how much."""
    if is_set_mask or not has(core, Feature.COUNTS_THROUGH_MASK):
        run_count(core, count)
    else:
        run_repeats(core, 0, 1, False)


@routine
def run_first(core: Core, count: int) -> None:
    """Run the job on the first `count` elements."""
    job = core.job
    require_range(core, "count", count, 0, MAX_COUNT)
    if core.settings.check:
        for index in range(1, job.arity):
            check_contiguous(core, job.operands[index], count)
    job.count = count
    job.rows = 1
    sweep(core)
    if core.settings.timing:
        dtype = widest_dtype(core)
        time_vector(core, repeats_for(count, dtype), dtype)


@routine
def set_strides(core: Core, index: int, block_stride: int, repeat_stride: int, limit: int) -> None:
    """Give an operand its strides, in blocks. Unary calls allow larger block strides."""
    require_range(core, "a block stride", block_stride, 0, limit)
    require_range(core, "a repeat stride", repeat_stride, 0, MAX_REPEATS)
    core.job.operands[index].block_pitch = block_stride * BLOCK_BYTES
    core.job.operands[index].pitch = repeat_stride * BLOCK_BYTES


@routine
def run_repeats(core: Core, mask: Mask, repeats: int, is_set_mask: bool) -> None:
    """Run the job, whose operands have their strides, under a mask."""
    dtype = widest_dtype(core)
    bits = tags.bits_of(dtype)
    if bits == 8 or (bits == 64 and core.job.op != Op.CAST and core.job.op != Op.COPY):
        report(core, _COUNT_FORM_ONLY, dtype)
    if is_set_mask:
        load_mask(core, mask, dtype)
    if core.block.modes.mask_is_count:
        run_counted_repeats(core, counted_elements(core))
        return
    require_range(core, "repeat_times", repeats, 0, MAX_REPEATS)
    low, high = active_lanes(core, dtype)
    run_lanes(core, low, high, repeats)
    if core.settings.timing:
        time_vector(core, repeats, dtype)


@routine
def run_counted_repeats(core: Core, count: int) -> None:
    """Run `count` elements in all, as full repeats and then a partial one."""
    require_range(core, "count", count, 0, MAX_COUNT)
    dtype = widest_dtype(core)
    lanes = least(lanes_of(dtype), 128)
    # More repeats than the UB has bytes cannot differ from that many.
    full = least(count // lanes, core.chip[0].ub_bytes)
    low, high = first_lanes(lanes)
    run_lanes(core, low, high, full)
    advance(core, full)
    low, high = first_lanes(count % lanes)
    run_lanes(core, low, high, 1)
    advance(core, -full)
    if core.settings.timing:
        time_vector(core, repeats_for(count, dtype), dtype)


@routine
def run_lanes(core: Core, low: int, high: int, repeats: int) -> None:
    job = core.job
    if repeats == 0 or low | high == 0:
        return
    dst = job.operands[0]
    if dst.block_pitch == 0 and tags.bytes_of(dst.dtype, end_of_lanes(low, high)) > BLOCK_BYTES:
        report(core, ZERO_BLOCK_STRIDE)
    is_order_visible = False
    for index in range(1, job.arity):
        is_order_visible |= check_strided(core, index, repeats, low, high)
    if not is_order_visible:
        _run_columns(core, low, high, repeats)
        return
    for _ in range(repeats):
        _run_columns(core, low, high, 1)
        advance(core, 1)
    advance(core, -repeats)


@inline
def lane_offset(operand: Operand, lane: int) -> int:
    """Return how far into a repeat one of an operand's lanes is."""
    byte = lane * tags.bits_of(operand.dtype) >> 3
    return (byte >> 5) * operand.block_pitch + (byte & (BLOCK_BYTES - 1))


@inline
def end_of_stretch(operand: Operand, lane: int, end: int) -> int:
    """Cut a run of lanes where it stops being contiguous in this operand."""
    if operand.block_pitch == BLOCK_BYTES:
        return end
    per_block = 8 * BLOCK_BYTES >> trailing_zeros(tags.bits_of(operand.dtype))
    return least(end, (lane | (per_block - 1)) + 1)


@routine
def _run_columns(core: Core, low: int, high: int, repeats: int) -> None:
    """Sweep each stretch of lanes that is contiguous in every operand, down all the repeats."""
    job = core.job
    lane, end = next_run(low, high, 0)
    while lane < end:
        for index in range(job.arity):
            end = end_of_stretch(job.operands[index], lane, end)
        for index in range(job.arity):
            job.operands[index].address += lane_offset(job.operands[index], lane)
        job.count = end - lane
        job.rows = repeats
        job.skew = lane & 7
        sweep(core)
        for index in range(job.arity):
            job.operands[index].address -= lane_offset(job.operands[index], lane)
        lane, end = next_run(low, high, end)
