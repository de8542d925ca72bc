"""Gathers and scatters: moves within the UB that follow a list of offsets or a pattern of bits."""

from ascend_sim._base.features import Feature
from ascend_sim._base.operations import Op
from ascend_sim._base.soc import BLOCK_BYTES
from ascend_sim._compile.carriers import Mask
from ascend_sim._compile.memory import least, uint8s
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report, require_range
from ascend_sim._engine.checks.taint import require_written
from ascend_sim._engine.checks.unknowns import is_unknown
from ascend_sim._engine.datapath.moves import (
    SKIP,
    WITH_STATE,
    carry_state,
    move_element,
    move_indexed,
    open_move,
)
from ascend_sim._engine.datapath.sweep import require_same_dtype, require_support, touch
from ascend_sim._engine.datapath.vectors import begin_vector, lane_offset, repeats_for
from ascend_sim._engine.isa.arithmetic import MAX_BLOCK_STRIDE
from ascend_sim._engine.isa.enums import GatherMaskMode
from ascend_sim._engine.isa.forms import form, instruction
from ascend_sim._engine.isa.params import GatherMaskParams, GatherRepeatParams
from ascend_sim._engine.isa.tensors import LocalTensor, bind, bind_pair
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.chip import has
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.masks import (
    MAX_COUNT,
    MAX_REPEATS,
    active_lanes,
    counted_elements,
    first_lanes,
    lanes_of,
    leave_counter_mode,
    load_mask,
    next_run,
    put_mask,
    reset_mask,
)
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.timing.banks import time_vector

_NOT_OFFSETS = Fault("unsupported", "the offsets of {op} must be uint32, not {0:dtype}")
_ALL_LANES = 7


@routine
def _begin(op: int, dst: LocalTensor, src: LocalTensor, steering: LocalTensor) -> Core:
    core = bind_pair(dst, src)
    bind(core, 2, steering)
    begin_vector(core, op, 3)
    require_support(core, op, src._dtype)
    require_same_dtype(core, core.job.operands[0], core.job.operands[1])
    if op != Op.GATHER_MASK and steering._dtype != tags.UINT32 and steering._dtype != tags.INT32:
        report(core, _NOT_OFFSETS, steering._dtype)
    return core


@routine
def _move_elements(core: Core, base: int, count: int) -> None:
    size = tags.bytes_of(core.job.operands[1].dtype, 1)
    has_short_offsets = size <= 2 and has(core, Feature.SHORT_GATHER_OFFSETS)
    limit = size << 16 if has_short_offsets else MAX_COUNT + 1
    require_range(core, "the base offset", base, 0, MAX_COUNT)
    move_indexed(core, core.job.op == Op.GATHER, base, count, size, limit)


@routine
def _move_count(core: Core, base: int, count: int) -> None:
    require_range(core, "count", count, 0, MAX_COUNT)
    dtype = core.job.operands[1].dtype
    _move_elements(core, base, count)
    if count and has(core, Feature.COUNTS_THROUGH_MASK) and not core.block.modes.mask_is_count:
        # The call is made of masked repeats, and the last one's mask stays.
        low, high = first_lanes((count - 1) % lanes_of(dtype) + 1)
        put_mask(core, low, high)
    _time(core, repeats_for(count, dtype))


@routine
def _move_repeats(core: Core, base: int, mask: Mask, repeats: int, stride: int) -> None:
    near = core.job.operands[core.job.op == Op.SCATTER]
    offsets = core.job.operands[2]
    require_range(core, "repeat_times", repeats, 0, MAX_REPEATS)
    require_range(core, "the repeat stride", stride, 0, MAX_BLOCK_STRIDE)
    load_mask(core, mask, near.dtype)
    lanes = lanes_of(near.dtype)
    count = (
        least(counted_elements(core), core.chip[0].ub_bytes)
        if core.block.modes.mask_is_count
        else -1
    )
    repeats = repeats if count < 0 else (count + lanes - 1) // lanes
    near_start, offsets_start = near.address, offsets.address
    for repeat in range(repeats):
        if count < 0:
            low, high = active_lanes(core, near.dtype)
        else:
            low, high = first_lanes(least(count - repeat * lanes, lanes))
        lane, end = next_run(low, high, 0)
        while lane < end:
            near.address = (
                near_start + repeat * stride * BLOCK_BYTES + tags.bytes_of(near.dtype, lane)
            )
            offsets.address = offsets_start + 4 * (repeat * lanes + lane)
            _move_elements(core, base, end - lane)
            lane, end = next_run(low, high, end)
    _time(core, repeats)


@inline
def _time(core: Core, repeats: int) -> None:
    if core.settings.timing:
        core.job.arity = 2
        time_vector(core, repeats, core.job.operands[1].dtype)


@form
def gather(
    dst: LocalTensor, src: LocalTensor, src_offset: LocalTensor, src_base: int, count: int
) -> None:
    """`dst[i]` is the element at byte `src_base + src_offset[i]` of `src`, on pipe V.

    Offsets are uint32 and multiples of the element size. `dst` and `src` may not overlap.
    """
    _move_count(_begin(Op.GATHER, dst, src, src_offset), src_base, count)


@form
def gather(
    dst: LocalTensor,
    src: LocalTensor,
    src_offset: LocalTensor,
    src_base: int,
    mask: Mask,
    repeat_times: int,
    dst_rep_stride: int,
) -> None:
    core = _begin(Op.GATHER, dst, src, src_offset)
    _move_repeats(core, src_base, mask, repeat_times, dst_rep_stride)


@form
def scatter(
    dst: LocalTensor, src: LocalTensor, dst_offset: LocalTensor, dst_base: int, count: int
) -> None:
    """`src[i]` goes to byte `dst_base + dst_offset[i]` of `dst`, on pipe V. Not on A2 or 910."""
    _move_count(_begin(Op.SCATTER, dst, src, dst_offset), dst_base, count)


@form
def scatter(
    dst: LocalTensor,
    src: LocalTensor,
    dst_offset: LocalTensor,
    dst_base: int,
    mask: Mask,
    repeat_times: int,
    src_rep_stride: int,
) -> None:
    core = _begin(Op.SCATTER, dst, src, dst_offset)
    _move_repeats(core, dst_base, mask, repeat_times, src_rep_stride)


@instruction
def gatherb(
    dst: LocalTensor,
    src0: LocalTensor,
    offset: LocalTensor,
    repeat_times: int,
    repeat_params: GatherRepeatParams,
) -> None:
    """Gather 8 whole blocks a repeat, from byte offsets that are multiples of 32, on pipe V."""
    core = _begin(Op.GATHERB, dst, src0, offset)
    require_range(core, "repeat_times", repeat_times, 0, MAX_REPEATS)
    require_range(core, "dst_blk_stride", repeat_params.dst_blk_stride, 0, MAX_REPEATS)
    require_range(core, "dst_rep_stride", repeat_params.dst_rep_stride, 0, MAX_REPEATS)
    if has(core, Feature.COUNTS_THROUGH_MASK):
        reset_mask(core)
    block_stride = repeat_params.dst_blk_stride or 1
    run = 8 if block_stride == 1 else 1
    for item in range(0, 8 * repeat_times, run):
        block = item // 8 * repeat_params.dst_rep_stride + item % 8 * block_stride
        core.job.operands[0].address = dst._address + block * BLOCK_BYTES
        core.job.operands[2].address = offset._address + 4 * item
        move_indexed(core, 1, 0, run, BLOCK_BYTES, MAX_COUNT + 1)
    _time(core, repeat_times)


@inline
def _is_chosen(core: Core, pattern: int, repeat: int, lane: int) -> bool:
    if pattern == 0:
        bits = core.job.operands[2]
        return uint8s(bits.host)[repeat * bits.pitch + (lane >> 3)] >> (lane & 7) & 1 == 1
    if pattern <= 2:
        return lane & 1 == pattern - 1
    return pattern == _ALL_LANES or lane & 3 == pattern - 3


@routine
def _pack(core: Core, pattern: int, lanes: int, total: int, how: int) -> int:
    """Count the chosen lanes among the first `total`, and move them unless `how` is `SKIP`."""
    dst, source = core.job.operands[0], core.job.operands[1]
    size = tags.bytes_of(source.dtype, 1)
    room = total if how == SKIP else dst.length // size
    count = 0
    for position in range(total):
        repeat, lane = position // lanes, position % lanes
        if count < room and _is_chosen(core, pattern, repeat, lane):
            origin = source.address + repeat * source.pitch + lane_offset(source, lane)
            if how != SKIP:
                move_element(dst.host + count * size, core.ub + origin, size)
            if how == WITH_STATE:
                carry_state(core, dst.address + count * size, origin, size)
            count += 1
    return count


@routine
def _gather_mask(
    core: Core, pattern: int, reduce_mode: bool, mask: int, params: GatherMaskParams
) -> int:
    dst, source, bits = core.job.operands[0], core.job.operands[1], core.job.operands[2]
    require_range(core, "src0_block_stride", params.src0_block_stride, 0, MAX_REPEATS)
    require_range(core, "repeat_times", params.repeat_times, 0, MAX_BLOCK_STRIDE)
    require_range(core, "src0_repeat_stride", params.src0_repeat_stride, 0, MAX_BLOCK_STRIDE)
    require_range(core, "src1_repeat_stride", params.src1_repeat_stride, 0, MAX_REPEATS)
    lanes = lanes_of(source.dtype)
    total = lanes * params.repeat_times
    if reduce_mode:
        require_range(
            core, "mask", mask, 0, core.chip[0].ub_bytes // (params.repeat_times or 1) * 8
        )
        lanes = mask if has(core, Feature.FULL_GATHER_MASK) else lanes
        total = mask * params.repeat_times if has(core, Feature.FULL_GATHER_MASK) else mask
    core.block.modes.gathered = 0
    leave_counter_mode(core)
    if has(core, Feature.COUNTS_THROUGH_MASK):
        put_mask(core, mask, 0)
    if total == 0:
        return 0
    repeats = (total + lanes - 1) // lanes
    source.block_pitch = params.src0_block_stride * BLOCK_BYTES
    source.pitch = params.src0_repeat_stride * BLOCK_BYTES
    bits.pitch = params.src1_repeat_stride * BLOCK_BYTES
    bits.length = (least(lanes, total) + 7) // 8
    if pattern == 0 and not _can_read_pattern(core, repeats):
        return 0
    count = _pack(core, pattern, lanes, total, SKIP)
    last_row = (repeats - 1) * source.pitch
    source.length = (
        last_row + (lane_offset(source, least(lanes, total) - 1) | (BLOCK_BYTES - 1)) + 1
    )
    dst.length = tags.bytes_of(source.dtype, count)
    if count:
        _pack(core, pattern, lanes, total, open_move(core, 1, True))
    _time(core, repeats_for(total, source.dtype))
    core.block.modes.gathered = count
    return count


@inline
def _can_read_pattern(core: Core, repeats: int) -> bool:
    bits = core.job.operands[2]
    if not touch(core, bits, repeats, False):
        return False
    if core.settings.shape_only and is_unknown(core, bits, repeats):
        core.is_data_dependent = True
        return False
    if core.settings.check:
        require_written(core, bits, repeats)
    return True


@form
def gather_mask(
    dst: LocalTensor,
    src0: LocalTensor,
    src1_pattern: LocalTensor,
    reduce_mode: bool,
    mask: int,
    params: GatherMaskParams,
    gather_mask_mode: GatherMaskMode = GatherMaskMode.DEFAULT,
) -> int:
    """Pack the chosen lanes, on pipe V, and return how many there were. Not on 910.

    The pattern is a tensor of bits; or 1 and 2 for even and odd lanes, 3 to 6 for lane 0 to 3 of
    every four, and 7 for all. With `reduce_mode`, a repeat has `mask` elements. The call ends
    counter mode, and on A2 and 310P leaves the bits of `mask` in the mask register.
    """
    return _gather_mask(
        _begin(Op.GATHER_MASK, dst, src0, src1_pattern), 0, reduce_mode, mask, params
    )


@form
def gather_mask(
    dst: LocalTensor,
    src0: LocalTensor,
    src1_pattern: int,
    reduce_mode: bool,
    mask: int,
    params: GatherMaskParams,
    gather_mask_mode: GatherMaskMode = GatherMaskMode.DEFAULT,
) -> int:
    core = _begin(Op.GATHER_MASK, dst, src0, src0)
    last_pattern = _ALL_LANES if has(core, Feature.FULL_GATHER_MASK) else _ALL_LANES - 1
    require_range(core, "src1_pattern", src1_pattern, 1, last_pattern)
    return _gather_mask(core, src1_pattern, reduce_mode, mask, params)


@instruction
def get_gather_mask_remain_count() -> int:
    """Return how many lanes the last `gather_mask` kept."""
    return current_core().block.modes.gathered
