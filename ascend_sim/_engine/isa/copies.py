"""DataCopy and DataCopyPad."""

from ascend_sim._base.features import Feature
from ascend_sim._base.operations import Op
from ascend_sim._base.soc import BLOCK_BYTES
from ascend_sim._compile.carriers import Number
from ascend_sim._compile.memory import number, parts
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report, require_range
from ascend_sim._engine.datapath.sweep import require_aligned, require_support
from ascend_sim._engine.datapath.transfers import begin_copy, copy_rows, load_compact, load_padded
from ascend_sim._engine.datapath.vectors import set_scalar
from ascend_sim._engine.isa.enums import DataCopyMVType, PaddingMode, TPosition
from ascend_sim._engine.isa.forms import form, instruction
from ascend_sim._engine.isa.params import (
    DataCopyExtParams,
    DataCopyPadExtParams,
    DataCopyPadParams,
    DataCopyParams,
    LoopModeParams,
)
from ascend_sim._engine.isa.tensors import GlobalTensor, LocalTensor, View, bind_pair
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.allocator import whole_blocks
from ascend_sim._engine.machine.budget import spend
from ascend_sim._engine.machine.chip import has
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.masks import MAX_COUNT
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import PipeIndex

MAX_ROWS = 4095
_MAX_16_BITS = (1 << 16) - 1
_MAX_ROW_BYTES = (1 << 21) - 1
_MAX_WIDE_GAP = (1 << 40) - 1

_PARTIAL_BLOCK = Fault(
    "misaligned",
    "{op} of {0} elements is {1} bytes, not a multiple of 32; the chip moves only {2} of them",
    "use data_copy_pad, which takes any length",
)
_PARTIAL_ELEMENT = Fault(
    "bad-parameter",
    "block_len is {0} bytes, which is not a whole number of {1:dtype} elements",
    "data_copy_pad counts bytes: multiply the count by dtype.sizeof()",
)
_WIDE_PAD_VALUE = Fault("bad-parameter", "padding_value must be 0 for {0:dtype}")


@inline
def _begin(op: int, pipe: int, dst: View, src: View) -> Core:
    core = bind_pair(dst, src)
    begin_copy(core, op, pipe)
    return core


@inline
def _copy_count(core: Core, count: int, bypass: bool) -> None:
    require_range(core, "count", count, 0, MAX_COUNT)
    size = tags.bytes_of(core.job.operands[1].dtype, count)
    moved = size & -BLOCK_BYTES
    if moved != size:
        report(core, _PARTIAL_BLOCK, count, size, moved)
    copy_rows(core, 1, moved, bypass)


@inline
def _move_once(core: Core, rows: int, length: int, left: int, right: int, bypass: bool) -> None:
    job = core.job
    if job.op != Op.DATA_COPY_PAD or job.pipe != PipeIndex.MTE2:
        copy_rows(core, rows, length, bypass)
    elif job.operands[0].pitch & (BLOCK_BYTES - 1) and rows > 1:
        load_compact(core, rows, length, bypass)
    else:
        load_padded(core, rows, length, left, right, bypass)


@routine
def _move_rows(core: Core, rows: int, length: int, left: int, right: int, bypass: bool) -> None:
    job = core.job
    loops = core.block.modes.copy_loops[job.pipe == PipeIndex.MTE2]
    if loops.site == 0 or job.pipe == PipeIndex.V:
        _move_once(core, rows, length, left, right, bypass)
        return
    dst, source = job.operands[0], job.operands[1]
    target, origin, dtype = dst.address, source.address, dst.dtype
    for turn in range(loops.sizes[0] * loops.sizes[1]):
        spend(core)
        outer, inner = divmod(turn, loops.sizes[0])
        dst.address = target + inner * loops.target_strides[0] + outer * loops.target_strides[1]
        source.address = origin + inner * loops.source_strides[0] + outer * loops.source_strides[1]
        dst.dtype = dtype
        require_aligned(core, dst if job.pipe == PipeIndex.MTE2 else source, BLOCK_BYTES)
        _move_once(core, rows, length, left, right, bypass)


@routine
def _copy_blocks(core: Core, params: DataCopyParams, bypass: bool) -> None:
    _require_short_fields(core, params)
    core.job.operands[0].pitch = (params.block_len + params.dst_stride) * BLOCK_BYTES
    core.job.operands[1].pitch = (params.block_len + params.src_stride) * BLOCK_BYTES
    _move_rows(core, params.block_count, params.block_len * BLOCK_BYTES, 0, 0, bypass)


@routine
def _require_short_fields(core: Core, params: DataCopyParams) -> None:
    require_range(core, "block_count", params.block_count, 0, MAX_ROWS)
    require_range(core, "block_len", params.block_len, 0, _MAX_16_BITS)
    require_range(core, "src_stride", params.src_stride, 0, _MAX_16_BITS)
    require_range(core, "dst_stride", params.dst_stride, 0, _MAX_16_BITS)


@form
def data_copy(dst: LocalTensor, src: GlobalTensor, count: int) -> None:
    """Copy whole 32-byte blocks: in on MTE2, out on MTE3, and within the UB on V.

    UB addresses are 32-byte aligned. A `count` that is not whole blocks is rounded down.
    `DataCopyParams` gives up to 4095 rows of `block_len` blocks, with gaps in blocks.
    """
    _copy_count(_begin(Op.DATA_COPY, PipeIndex.MTE2, dst, src), count, src._bypasses_l2)


@form
def data_copy(dst: GlobalTensor, src: LocalTensor, count: int) -> None:
    _copy_count(_begin(Op.DATA_COPY, PipeIndex.MTE3, dst, src), count, False)


@form
def data_copy(dst: LocalTensor, src: LocalTensor, count: int) -> None:
    _copy_count(_begin(Op.DATA_COPY, PipeIndex.V, dst, src), count, False)


@form
def data_copy(dst: LocalTensor, src: GlobalTensor, repeat_params: DataCopyParams) -> None:
    _copy_blocks(_begin(Op.DATA_COPY, PipeIndex.MTE2, dst, src), repeat_params, src._bypasses_l2)


@form
def data_copy(dst: GlobalTensor, src: LocalTensor, repeat_params: DataCopyParams) -> None:
    _copy_blocks(_begin(Op.DATA_COPY, PipeIndex.MTE3, dst, src), repeat_params, False)


@form
def data_copy(dst: LocalTensor, src: LocalTensor, repeat_params: DataCopyParams) -> None:
    _copy_blocks(_begin(Op.DATA_COPY, PipeIndex.V, dst, src), repeat_params, False)


@inline
def _set_pitches(core: Core, params: DataCopyExtParams, padding_bytes: int, mode: int) -> None:
    job = core.job
    length = params.block_len
    is_load = job.pipe == PipeIndex.MTE2
    is_wide = has(core, Feature.WIDE_COPY_GAPS)
    gm_gap = params.src_stride if is_load else params.dst_stride
    ub_gap = params.dst_stride if is_load else params.src_stride
    require_range(core, "block_count", params.block_count, 0, MAX_ROWS)
    require_range(core, "block_len", length, 0, _MAX_ROW_BYTES)
    least_gap = -length if is_wide else 0
    require_range(core, "the gap in GM", gm_gap, least_gap, _MAX_WIDE_GAP if is_wide else MAX_COUNT)
    require_range(core, "the gap in UB", ub_gap, 0, _MAX_16_BITS if is_wide else MAX_COUNT)
    if length & (tags.bytes_of(job.operands[1].dtype, 1) - 1):
        report(core, _PARTIAL_ELEMENT, length, job.operands[1].dtype)
    job.operands[is_load].pitch = length + gm_gap
    job.operands[1 - is_load].pitch = whole_blocks(length + padding_bytes) + ub_gap * BLOCK_BYTES
    if mode == PaddingMode.Compact:
        require_support(core, Op.ND_COPY, tags.UINT8)
        job.op, job.operands[1 - is_load].pitch = Op.DATA_COPY_PAD, length


@inline
def _load_padded(
    core: Core, params: DataCopyExtParams, pad: DataCopyPadParams, mode: int, bypass: bool
) -> None:
    dtype = core.job.operands[0].dtype
    size = tags.bytes_of(dtype, 1)
    is_compact = mode == PaddingMode.Compact
    left, right = (0, 0) if is_compact else (pad.left_padding, pad.right_padding)
    modes = core.block.modes
    if left | right:
        require_range(core, "left_padding", left, 0, BLOCK_BYTES // size)
        require_range(core, "right_padding", right, 0, BLOCK_BYTES // size)
        if pad.is_pad and size == 8 and parts(pad.padding_value)[1] != 0:
            report(core, _WIDE_PAD_VALUE, dtype)
    core.job.mode = is_compact or left | right != 0 if pad.is_pad else modes.has_pad_value
    set_scalar(core, pad.padding_value if pad.is_pad else number(modes.pad_whole, modes.pad_real))
    _set_pitches(core, params, (left + right) * size, mode)
    _move_rows(core, params.block_count, params.block_len, left * size, right * size, bypass)


@inline
def _store_padded(core: Core, params: DataCopyExtParams, mode: int) -> None:
    _set_pitches(core, params, 0, mode)
    _move_rows(core, params.block_count, params.block_len, 0, 0, False)


@inline
def _widened(core: Core, params: DataCopyParams) -> DataCopyExtParams:
    _require_short_fields(core, params)
    return DataCopyExtParams(
        params.block_count, params.block_len, params.src_stride, params.dst_stride
    )


@form
def data_copy_pad(
    dst: LocalTensor,
    src: GlobalTensor,
    data_copy_params: DataCopyExtParams,
    pad_params: DataCopyPadExtParams,
    mode: PaddingMode = PaddingMode.Normal,
) -> None:
    """Copy up to 4095 rows of `block_len` bytes: in on MTE2, out on MTE3. 950, A2 and 310B.

    Gaps are in bytes in global memory and in blocks in the UB, where each row starts on a block.
    Copying in overwrites the row up to its block boundary; that filler counts as unwritten
    unless padding with a value was asked for. Each pad is at most 32 bytes. On 950, the mode
    `Compact` leaves no gaps between the rows in the UB.
    """
    core = _begin(Op.DATA_COPY_PAD, PipeIndex.MTE2, dst, src)
    pad = DataCopyPadParams(
        pad_params.is_pad,
        pad_params.left_padding,
        pad_params.right_padding,
        pad_params.padding_value,
    )
    _load_padded(core, data_copy_params, pad, mode, src._bypasses_l2)


@form
def data_copy_pad(
    dst: GlobalTensor,
    src: LocalTensor,
    data_copy_params: DataCopyExtParams,
    mode: PaddingMode = PaddingMode.Normal,
) -> None:
    _store_padded(_begin(Op.DATA_COPY_PAD, PipeIndex.MTE3, dst, src), data_copy_params, mode)


@form
def data_copy_pad(
    dst: LocalTensor,
    src: GlobalTensor,
    data_copy_params: DataCopyParams,
    pad_params: DataCopyPadParams,
    mode: PaddingMode = PaddingMode.Normal,
) -> None:
    core = _begin(Op.DATA_COPY_PAD, PipeIndex.MTE2, dst, src)
    _load_padded(core, _widened(core, data_copy_params), pad_params, mode, src._bypasses_l2)


@form
def data_copy_pad(
    dst: GlobalTensor,
    src: LocalTensor,
    data_copy_params: DataCopyParams,
    mode: PaddingMode = PaddingMode.Normal,
) -> None:
    core = _begin(Op.DATA_COPY_PAD, PipeIndex.MTE3, dst, src)
    _store_padded(core, _widened(core, data_copy_params), mode)


@instruction
def set_pad_value(padding_value: Number, pos: TPosition = TPosition.MAX) -> None:
    """Set the filler of later `data_copy_pad` calls whose `is_pad` is false."""
    modes = current_core().block.modes
    modes.has_pad_value = True
    modes.pad_whole, modes.pad_real = parts(padding_value)


@instruction
def set_loop_mode_para(loop_params: LoopModeParams, direction: DataCopyMVType) -> None:
    """Repeat each later copy of rows in one direction, in two loops. 950 only."""
    core = current_core()
    require_support(core, Op.ND_COPY, tags.UINT8)
    loops = core.block.modes.copy_loops[direction == DataCopyMVType.OUT_TO_UB]
    loops.site = core.site
    loops.sizes[0], loops.sizes[1] = loop_params.loop1_size, loop_params.loop2_size
    loops.source_strides[0] = loop_params.loop1_src_stride
    loops.source_strides[1] = loop_params.loop2_src_stride
    loops.target_strides[0] = loop_params.loop1_dst_stride
    loops.target_strides[1] = loop_params.loop2_dst_stride
    for loop in range(2):
        require_range(core, "the size of a loop", loops.sizes[loop], 0, _MAX_ROW_BYTES)
        for stride in (loops.source_strides[loop], loops.target_strides[loop]):
            require_range(core, "the stride of a loop", stride, -_MAX_WIDE_GAP, _MAX_WIDE_GAP)


@instruction
def reset_loop_mode_para(direction: DataCopyMVType) -> None:
    """Make the copies in one direction single again."""
    current_core().block.modes.copy_loops[direction == DataCopyMVType.OUT_TO_UB].site = 0
