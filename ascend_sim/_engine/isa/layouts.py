"""Moves within the UB in a fixed pattern: masked copies, broadcasts and transposes."""

from collections.abc import Sequence
from typing import Annotated, TypeAlias

from ascend_sim._base.features import Feature
from ascend_sim._base.operations import Op
from ascend_sim._base.soc import BLOCK_BYTES
from ascend_sim._compile.carriers import Items, Mask
from ascend_sim._compile.memory import parts, words
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report, require_range
from ascend_sim._engine.checks.overlaps import require_disjoint
from ascend_sim._engine.checks.shadow import find, mark
from ascend_sim._engine.checks.spoils import use_scratch
from ascend_sim._engine.checks.taint import jobs, mark_rows
from ascend_sim._engine.datapath.moves import (
    SKIP,
    WITH_STATE,
    carry_state,
    move_element,
    open_move,
)
from ascend_sim._engine.datapath.scalars import read_element
from ascend_sim._engine.datapath.sweep import require_aligned, require_same_dtype, touch
from ascend_sim._engine.datapath.transposes import (
    STARTS_OFFSET,
    listed_blocks,
    open_blocks,
    transpose_blocks,
)
from ascend_sim._engine.datapath.vectors import (
    ZERO_BLOCK_STRIDE,
    begin_arithmetic,
    repeats_for,
    run_counted_repeats,
    run_first,
    run_repeats,
)
from ascend_sim._engine.isa.arithmetic import MAX_BLOCK_STRIDE
from ascend_sim._engine.isa.dtypes import DataType, float16, uint64
from ascend_sim._engine.isa.enums import TransposeType
from ascend_sim._engine.isa.forms import form, instruction
from ascend_sim._engine.isa.params import (
    BrcbRepeatParams,
    CopyRepeatParams,
    TransDataTo5HDParams,
    TransposeParamsExt,
)
from ascend_sim._engine.isa.tensors import LocalTensor, bind, bind_pair, tensor_at
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.chip import has
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.masks import MAX_REPEATS, counted_elements, load_mask, reset_mask
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.timing.banks import time_vector
from ascend_sim._engine.values.loops import run_loop
from ascend_sim._engine.values.tiles import SIDE

_MAX_COPY_REPEAT_STRIDE = 4095
_UB_ADDRESS_BITS = 0xFFFF_FFFF
Sixteen: TypeAlias = Annotated[
    Sequence[LocalTensor], Items([LocalTensor.carrier()] * SIDE, "a list of 16 local tensors")
]

_MAX_PLANE = 4095

_PARTIAL_PLANE = Fault("bad-parameter", "a plane has {0} bytes, where a multiple of 32 is needed")
_NO_COUNT_FORM = Fault("unsupported", "{soc} has {op} only in the repeat form")


@inline
def _begin(op: int, dst: LocalTensor, src: LocalTensor) -> Core:
    core = bind_pair(dst, src)
    begin_arithmetic(core, op, 2)
    return core


@inline
def _set_pitches(core: Core, slot: int, block_stride: int, repeat_stride: int) -> None:
    require_range(core, "a block stride", block_stride, 0, MAX_BLOCK_STRIDE)
    require_range(core, "a repeat stride", repeat_stride, 0, _MAX_COPY_REPEAT_STRIDE)
    core.job.operands[slot].block_pitch = block_stride * BLOCK_BYTES
    core.job.operands[slot].pitch = repeat_stride * BLOCK_BYTES


@form
def copy(
    dst: LocalTensor,
    src: LocalTensor,
    mask: Mask,
    repeat_time: int,
    repeat_params: CopyRepeatParams,
    is_set_mask: bool = True,
) -> None:
    """Copy the active lanes within the UB, on pipe V. Repeat strides go up to 4095.

    In counter mode the mask counts the elements of each repeat. The count form is 950's.
    """
    core = _begin(Op.COPY, dst, src)
    _set_pitches(core, 0, repeat_params.dst_stride, repeat_params.dst_repeat_size)
    _set_pitches(core, 1, repeat_params.src_stride, repeat_params.src_repeat_size)
    if not core.block.modes.mask_is_count:
        run_repeats(core, mask, repeat_time, is_set_mask)
        return
    if is_set_mask:
        load_mask(core, mask, src._dtype)
    require_range(core, "repeat_time", repeat_time, 0, MAX_REPEATS)
    count = counted_elements(core)
    target, source = core.job.operands[0], core.job.operands[1]
    target.pitch, source.pitch = 8 * target.block_pitch, 8 * source.block_pitch
    for repeat in range(repeat_time):
        target.address = dst._address + repeat * repeat_params.dst_repeat_size * BLOCK_BYTES
        source.address = src._address + repeat * repeat_params.src_repeat_size * BLOCK_BYTES
        run_counted_repeats(core, count)


@form
def copy(dst: LocalTensor, src: LocalTensor, count: int) -> None:
    core = _begin(Op.COPY, dst, src)
    if not has(core, Feature.REGISTER_VECTOR_UNIT):
        report(core, _NO_COUNT_FORM)
    run_first(core, count)


@instruction
def brcb(
    dst: LocalTensor, src0: LocalTensor, repeat_times: int, repeat_params: BrcbRepeatParams
) -> None:
    """Fill one block with each source element, 8 elements a repeat, on pipe V. Not in place."""
    core = _begin(Op.BRCB, dst, src0)
    target, source = core.job.operands[0], core.job.operands[1]
    require_range(core, "repeat_times", repeat_times, 0, MAX_REPEATS)
    _set_pitches(core, 0, repeat_params.dst_blk_stride or 1, repeat_params.dst_rep_stride)
    if repeat_params.dst_blk_stride == 0:
        report(core, ZERO_BLOCK_STRIDE)
    if has(core, Feature.COUNTS_THROUGH_MASK):
        reset_mask(core)
    if has(core, Feature.BRCB_USES_SCRATCH):
        use_scratch(core, core.chip[0].ub_bytes)
    source.length = tags.bytes_of(source.dtype, 8 * repeat_times)
    target.length = BLOCK_BYTES
    repeat_pitch = target.pitch
    # Evenly spaced blocks are one run; otherwise each of a repeat's 8 slots is.
    runs = 1 if repeat_pitch == 8 * target.block_pitch else 8
    target.pitch = target.block_pitch if runs == 1 else repeat_pitch
    for slot in range(runs if repeat_times else 0):
        target.address = dst._address + slot * target.block_pitch
        _broadcast(core, slot, runs, 8 * repeat_times // runs)
    target.address, target.pitch = dst._address, repeat_pitch
    if core.settings.timing:
        time_vector(core, repeat_times, source.dtype)


@routine
def _broadcast(core: Core, first: int, step: int, rows: int) -> None:
    target, source = core.job.operands[0], core.job.operands[1]
    size = tags.bytes_of(source.dtype, 1)
    require_disjoint(core, target, (rows - 1) * target.pitch + BLOCK_BYTES, source, source.length)
    how = open_move(core, rows, True)
    if how == SKIP:
        return
    fill = jobs(core.scratch)[0]
    fill.operands[0] = target
    fill.operands[1].host = source.host + first * size
    fill.operands[1].pitch = step * size
    fill.count = BLOCK_BYTES // size
    fill.rows = rows
    run_loop(
        fill, Op.DATA_COPY_PAD, 0, tags.as_unsigned(source.dtype), tags.as_unsigned(source.dtype)
    )
    for row in range(rows if how == WITH_STATE else 0):
        origin = source.address + (first + row * step) * size
        is_written = find(core.buffers[source.owner], origin, origin + size, False) == origin + size
        mark(
            core.buffers[target.owner],
            target.address + row * target.pitch,
            BLOCK_BYTES,
            1,
            0,
            is_written,
        )


@form
def transpose(dst: LocalTensor, src: LocalTensor) -> None:
    """Transpose one contiguous 16 x 16 tile of a 16-bit type, on pipe V. It may run in place.

    With parameters it goes between NCHW and NHWC, where a plane is a whole number of blocks. The
    scratch needs `c + 2` times 512 bytes to NHWC and `2c + 1` times back; for bytes, twice that.
    """
    _transpose_tile(dst, src)


@form
def transpose(
    dst: LocalTensor, src: LocalTensor, shared_tmp_buffer: LocalTensor, params: TransposeParamsExt
) -> None:
    kind, channels = params.transpose_type, params.c_size
    if kind == TransposeType.TRANSPOSE_ND2ND_B16:
        _transpose_tile(dst, src)
    elif kind != TransposeType.TRANSPOSE_TYPE_NONE:
        core = _begin(Op.TRANSPOSE_PLANES, dst, src)
        bind(core, 2, shared_tmp_buffer)
        first, last = TransposeType.TRANSPOSE_NCHW2NHWC, TransposeType.TRANSPOSE_NHWC2NCHW
        require_range(core, "transpose_type", kind, first, last)
        require_range(core, "n_size", params.n_size, 0, MAX_BLOCK_STRIDE)
        require_range(core, "c_size", channels, 0, _MAX_PLANE)
        for extent in (params.h_size, params.w_size, params.h_size * params.w_size):
            require_range(core, "h_size * w_size", extent, 0, _MAX_PLANE)
        plane = params.h_size * params.w_size
        if tags.bytes_of(src._dtype, plane) & (BLOCK_BYTES - 1):
            report(core, _PARTIAL_PLANE, tags.bytes_of(src._dtype, plane))
        if kind == first:
            _transpose_planes(core, params.n_size, channels, plane, channels + 2)
        else:
            _transpose_planes(core, params.n_size, plane, channels, 2 * channels + 1)


@routine
def _transpose_planes(core: Core, count: int, rows: int, columns: int, scratch_tiles: int) -> None:
    target, source, scratch = core.job.operands[0], core.job.operands[1], core.job.operands[2]
    size = tags.bytes_of(source.dtype, 1)
    target.length = source.length = count * rows * columns * size
    if source.length == 0:
        return
    scratch.length = scratch_tiles * SIDE * BLOCK_BYTES * (1 + (size == 1))
    if has(core, Feature.TRANSPOSE_USES_SCRATCH) and touch(core, scratch, 1, True):
        mark_rows(core, scratch, 1, False)
    require_disjoint(core, target, target.length, source, source.length)
    how = open_move(core, 1, True)
    for index in range(0 if how == SKIP else count * rows * columns):
        plane, row, column = index // (rows * columns), index // columns % rows, index % columns
        place = ((plane * columns + column) * rows + row) * size
        move_element(target.host + place, source.host + index * size, size)
        if how == WITH_STATE:
            carry_state(core, target.address + place, source.address + index * size, size)
    if core.settings.timing:
        time_vector(core, repeats_for(source.length, tags.UINT8), source.dtype)


@routine
def _transpose_tile(dst: LocalTensor, src: LocalTensor) -> None:
    core = _begin(Op.TRANSPOSE, dst, src)
    target, source = core.job.operands[0], core.job.operands[1]
    target.length = source.length = SIDE * BLOCK_BYTES
    if target.address != source.address:
        require_disjoint(core, target, target.length, source, source.length)
    how = open_move(core, 1, True)
    if how != SKIP:
        blocks = listed_blocks(core)
        for index in range(2 * SIDE):
            blocks[index] = core.job.operands[index // SIDE]
            blocks[index].address += index % SIDE * BLOCK_BYTES
        transpose_blocks(core, 1, 2, how == WITH_STATE)
    if core.settings.timing:
        time_vector(core, 2, source.dtype)


@form
def trans_data_to_5hd(dst_list: Sixteen, src_list: Sixteen, params: TransDataTo5HDParams) -> None:
    """Transpose 16 blocks that are the rows of a matrix, on pipe V. Strides are in blocks.

    Column c goes to destination block c; for a 32-bit type to blocks 2c and 2c + 1, and for an
    8-bit one to half of block c. With exactly one repeat the strides are added once, so pass 0.
    In place of the lists, two uint64 tensors may each hold 16 addresses in the UB. The elements
    are then of `dtype`.
    """
    core = _begin_lists(dst_list[0], src_list[0], params)
    for index in range(SIDE):
        _list_pair(core, index, dst_list[index], src_list[index], params)
    _transpose_lists(core, params.repeat_times, src_list[0]._dtype)


@form
def trans_data_to_5hd(
    dst: LocalTensor, src: LocalTensor, params: TransDataTo5HDParams, dtype: DataType = float16
) -> None:
    core = current_core()
    addresses = words(core.scratch + STARTS_OFFSET)
    for index in range(2 * SIDE):
        bind(core, 0, (dst if index < SIDE else src).reinterpret_cast(uint64))
        addresses[index] = parts(read_element(core, index % SIDE))[0] & _UB_ADDRESS_BITS
    tag = dtype._tag
    _begin_lists(tensor_at(addresses[0], tag), tensor_at(addresses[SIDE], tag), params)
    for index in range(SIDE):
        target, source = tensor_at(addresses[index], tag), tensor_at(addresses[SIDE + index], tag)
        _list_pair(core, index, target, source, params)
    _transpose_lists(core, params.repeat_times, tag)


@routine
def _begin_lists(dst: LocalTensor, src: LocalTensor, params: TransDataTo5HDParams) -> Core:
    core = _begin(Op.TRANS_DATA_TO_5HD, dst, src)
    require_range(core, "repeat_times", params.repeat_times, 0, MAX_REPEATS)
    require_range(core, "dst_rep_stride", params.dst_rep_stride, 0, MAX_BLOCK_STRIDE)
    require_range(core, "src_rep_stride", params.src_rep_stride, 0, MAX_BLOCK_STRIDE)
    return core


@inline
def _list_pair(
    core: Core, index: int, dst: LocalTensor, src: LocalTensor, params: TransDataTo5HDParams
) -> None:
    repeats = params.repeat_times
    _list_block(core, index, dst, params.dst_rep_stride, repeats, params.dst_high_half)
    _list_block(core, SIDE + index, src, params.src_rep_stride, repeats, params.src_high_half)


@routine
def _transpose_lists(core: Core, repeats: int, dtype: int) -> None:
    how = open_blocks(core, repeats) if repeats else SKIP
    if how != SKIP:
        transpose_blocks(core, repeats, tags.bytes_of(dtype, 1), how == WITH_STATE)
    if core.settings.timing:
        time_vector(core, 2 * repeats, dtype)


@inline
def _list_block(
    core: Core, index: int, tensor: LocalTensor, stride: int, repeats: int, is_high: bool
) -> None:
    block = listed_blocks(core)[index]
    block.address, block.end = tensor._address, tensor._end
    block.dtype, block.owner = tensor._dtype, tensor._owner
    require_aligned(core, block, BLOCK_BYTES)
    require_same_dtype(core, core.job.operands[1], block)
    is_half = tags.bits_of(block.dtype) == 8
    block.pitch = stride * BLOCK_BYTES
    block.length = SIDE if is_half else BLOCK_BYTES
    block.address += (block.pitch if repeats == 1 else 0) + (SIDE if is_half and is_high else 0)
