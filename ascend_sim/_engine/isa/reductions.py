"""Reductions. Sums are a pairwise tree over neighbouring lanes, rounded at every node."""

from ascend_sim._base.features import Feature
from ascend_sim._base.operations import Op
from ascend_sim._base.soc import BLOCK_BYTES, REPEAT_BYTES
from ascend_sim._compile.carriers import Mask
from ascend_sim._compile.memory import least
from ascend_sim._compile.records import Record
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report, require_range
from ascend_sim._engine.datapath.reductions import reduce_tensor, reduce_within_repeats
from ascend_sim._engine.datapath.sweep import (
    advance,
    begin,
    require_aligned,
    require_same_dtype,
    require_support,
)
from ascend_sim._engine.isa.arithmetic import MAX_BLOCK_STRIDE
from ascend_sim._engine.isa.enums import ReduceOrder
from ascend_sim._engine.isa.forms import form, instruction
from ascend_sim._engine.isa.tensors import LocalTensor, bind, bind_pair
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.chip import has
from ascend_sim._engine.machine.masks import (
    MAX_COUNT,
    MAX_REPEATS,
    active_lanes,
    counted_elements,
    end_count_form,
    first_lanes,
    lanes_of,
    load_mask,
)
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import PipeIndex

_PAIR_UNIT_BYTES = REPEAT_BYTES // 2
_NO_SUCH_ORDER = Fault("unsupported", "{soc} does not have ReduceOrder {0}")
_NARROW_SUM = Fault("unsupported", "{op} sums {0:dtype} into {1:dtype}, not {2:dtype}")


@routine
def _begin(
    op: int, dst: LocalTensor, src: LocalTensor, block_stride: int, repeat_stride: int
) -> Core:
    core = bind_pair(dst, src)
    job = core.job
    begin(core, op, PipeIndex.V, 2)
    require_support(core, op, src._dtype)
    if (
        op == Op.WHOLE_REDUCE_SUM
        and tags.bits_of(src._dtype) == 16
        and not tags.is_float(src._dtype)
    ):
        wanted = tags.INT32 if tags.is_signed(src._dtype) else tags.UINT32
        if dst._dtype != wanted:
            report(core, _NARROW_SUM, src._dtype, wanted, dst._dtype)
    else:
        require_same_dtype(core, job.operands[0], job.operands[1])
    require_aligned(core, job.operands[1], BLOCK_BYTES)
    require_range(core, "src_blk_stride", block_stride, 0, MAX_BLOCK_STRIDE)
    require_range(core, "src_rep_stride", repeat_stride, 0, MAX_BLOCK_STRIDE)
    job.operands[1].block_pitch = block_stride * BLOCK_BYTES
    job.operands[1].pitch = repeat_stride * BLOCK_BYTES
    return core


@routine
def _reduce_groups(
    core: Core,
    combine: int,
    mask: Mask,
    repeats: int,
    is_set_mask: bool,
    group: int,
    stride: int,
    unit_bytes: int,
    order: int = ReduceOrder.ORDER_ONLY_VALUE,
) -> None:
    dst, source = core.job.operands[0], core.job.operands[1]
    least_stride = 0 if has(core, Feature.ZERO_REDUCTION_STRIDE) else 1
    require_range(core, "dst_rep_stride", stride, least_stride, MAX_BLOCK_STRIDE)
    require_aligned(core, dst, least(unit_bytes, BLOCK_BYTES))
    dst.pitch = stride * unit_bytes
    if is_set_mask:
        load_mask(core, mask, source.dtype)
    if not core.block.modes.mask_is_count:
        require_range(core, "the repeat count", repeats, 0, MAX_REPEATS)
        low, high = active_lanes(core, source.dtype)
        reduce_within_repeats(core, combine, low, high, repeats, group, order)
        return
    lanes = lanes_of(source.dtype)
    left = counted_elements(core)
    require_range(core, "the mask count", left, 0, core.chip[0].ub_bytes * lanes)
    while left > 0:
        repeats = least(left // lanes, MAX_REPEATS) or 1
        low, high = first_lanes(least(left, lanes))
        start = dst.address
        reduce_within_repeats(core, combine, low, high, repeats, group, order)
        dst.address = start
        advance(core, repeats)
        left -= repeats * lanes


@instruction
def pair_reduce_sum(
    dst: LocalTensor,
    src: LocalTensor,
    repeat_time: int,
    mask: Mask,
    dst_rep_stride: int,
    src_blk_stride: int,
    src_rep_stride: int,
    is_set_mask: bool = True,
) -> None:
    """Add each pair of neighbouring lanes, on pipe V. `dst_rep_stride` is in units of 128 bytes."""
    core = _begin(Op.PAIR_REDUCE_SUM, dst, src, src_blk_stride, src_rep_stride)
    _reduce_groups(
        core, Op.REDUCE_SUM, mask, repeat_time, is_set_mask, 2, dst_rep_stride, _PAIR_UNIT_BYTES
    )


class BlockReduction(Record):
    """One result for each 32-byte block, on pipe V. `dst_rep_stride` is in units of 8 elements.

    A block with no active lane leaves `dst` as it is on A2, and gives the identity elsewhere.
    """

    _op: int
    _combine: int

    @instruction
    def __call__(
        self,
        dst: LocalTensor,
        src: LocalTensor,
        repeat: int,
        mask: Mask,
        dst_rep_stride: int,
        src_blk_stride: int,
        src_rep_stride: int,
        is_set_mask: bool = True,
    ) -> None:
        core = _begin(self._op, dst, src, src_blk_stride, src_rep_stride)
        group, unit = lanes_of(src._dtype) // 8, tags.bytes_of(src._dtype, 8)
        _reduce_groups(core, self._combine, mask, repeat, is_set_mask, group, dst_rep_stride, unit)


block_reduce_sum = BlockReduction(Op.BLOCK_REDUCE_SUM, Op.REDUCE_SUM)
"""The sum"""
block_reduce_max = BlockReduction(Op.BLOCK_REDUCE_MAX, Op.REDUCE_MAX)
"""The largest"""
block_reduce_min = BlockReduction(Op.BLOCK_REDUCE_MIN, Op.REDUCE_MIN)
"""The smallest"""


@instruction
def whole_reduce_sum(
    dst: LocalTensor,
    src: LocalTensor,
    mask: Mask,
    repeat_time: int,
    dst_rep_stride: int,
    src_blk_stride: int,
    src_rep_stride: int,
    is_set_mask: bool = True,
) -> None:
    """One sum for each repeat, on pipe V. `dst_rep_stride` is in elements.

    950 sums 16-bit integers into 32-bit ones.
    """
    core = _begin(Op.WHOLE_REDUCE_SUM, dst, src, src_blk_stride, src_rep_stride)
    group, unit = lanes_of(src._dtype), tags.bytes_of(dst._dtype, 1)
    _reduce_groups(core, Op.REDUCE_SUM, mask, repeat_time, is_set_mask, group, dst_rep_stride, unit)


@instruction
def repeat_reduce_sum(
    dst: LocalTensor,
    src: LocalTensor,
    repeat_time: int,
    mask: int,
    dst_blk_stride: int,
    src_blk_stride: int,
    dst_rep_stride: int,
    src_rep_stride: int,
    is_set_mask: bool = True,
) -> None:
    """`whole_reduce_sum`, with its arguments in another order. `dst_blk_stride` has no use."""
    whole_reduce_sum(
        dst, src, mask, repeat_time, dst_rep_stride, src_blk_stride, src_rep_stride, is_set_mask
    )


@inline
def _has_order(core: Core, order: int) -> bool:
    if order == ReduceOrder.ORDER_INDEX_VALUE:
        return has(core, Feature.INDEX_VALUE_ORDER)
    if order == ReduceOrder.ORDER_ONLY_VALUE:
        return has(core, Feature.ONLY_VALUE_ORDER)
    if order == ReduceOrder.ORDER_ONLY_INDEX:
        return has(core, Feature.ONLY_INDEX_ORDER)
    return order == ReduceOrder.ORDER_VALUE_INDEX


class RepeatExtreme(Record):
    """A value and its lane for each repeat, on pipe V; ties give the lowest lane.

    The lane is an unsigned integer in an element's bits. `dst_rep_stride` counts results: two
    elements, or one with `ORDER_ONLY_VALUE`, or 4 bytes with `ORDER_ONLY_INDEX`.
    """

    _op: int
    _combine: int

    @instruction
    def __call__(
        self,
        dst: LocalTensor,
        src: LocalTensor,
        mask: Mask,
        repeat_time: int,
        dst_rep_stride: int,
        src_blk_stride: int,
        src_rep_stride: int,
        order: ReduceOrder = ReduceOrder.ORDER_VALUE_INDEX,
        is_set_mask: bool = True,
    ) -> None:
        core = _begin(self._op, dst, src, src_blk_stride, src_rep_stride)
        if not _has_order(core, order):
            report(core, _NO_SUCH_ORDER, order)
        unit = tags.bytes_of(src._dtype, 1 if order == ReduceOrder.ORDER_ONLY_VALUE else 2)
        unit = 4 if order == ReduceOrder.ORDER_ONLY_INDEX else unit
        group = lanes_of(src._dtype)
        _reduce_groups(
            core, self._combine, mask, repeat_time, is_set_mask, group, dst_rep_stride, unit, order
        )


whole_reduce_max = RepeatExtreme(Op.WHOLE_REDUCE_MAX, Op.REDUCE_MAX)
"""The largest"""
whole_reduce_min = RepeatExtreme(Op.WHOLE_REDUCE_MIN, Op.REDUCE_MIN)
"""The smallest"""


@inline
def _begin_tensor(
    op: int, dst: LocalTensor, src: LocalTensor, scratch: LocalTensor, stride: int
) -> Core:
    core = _begin(op, dst, src, 1, stride)
    bind(core, 2, scratch)
    require_aligned(core, core.job.operands[2], BLOCK_BYTES)
    require_aligned(
        core, core.job.operands[0], tags.bytes_of(src._dtype, 1 if op == Op.REDUCE_SUM else 2)
    )
    return core


@routine
def _reduce_count(core: Core, count: int, with_index: bool) -> None:
    end_count_form(core)
    _reduce_first(core, count, with_index)


@routine
def _reduce_first(core: Core, count: int, with_index: bool) -> None:
    require_range(core, "count", count, 0, MAX_COUNT)
    lanes = lanes_of(core.job.operands[1].dtype)
    low, high = first_lanes(lanes)
    reduce_tensor(core, low, high, count // lanes, count % lanes, True, with_index)


@routine
def _reduce_masked(core: Core, mask: Mask, repeats: int, with_index: bool) -> None:
    dtype = core.job.operands[1].dtype
    require_range(core, "repeat_time", repeats, 0, core.chip[0].ub_bytes // 16)
    if has(core, Feature.COUNTS_THROUGH_MASK):
        core.block.modes.mask_is_count = False
    load_mask(core, mask, dtype)
    if core.block.modes.mask_is_count:
        _reduce_first(core, counted_elements(core), with_index)
        return
    low, high = active_lanes(core, dtype)
    reduce_tensor(core, low, high, repeats, 0, False, with_index)


@form
def reduce_sum(
    dst: LocalTensor,
    src: LocalTensor,
    shared_tmp_buffer: LocalTensor,
    count: int,
    is_set_mask: bool = True,
) -> None:
    """Sum a tensor into `dst[0]`, on pipe V. The scratch needs an element for each repeat.

    The repeats' sums are added as a tree, except that A2's count form adds them in sequence,
    needs no scratch and stalls pipe S. The scratch may be `dst` or `src`.
    """
    core = _begin_tensor(Op.REDUCE_SUM, dst, src, shared_tmp_buffer, 8)
    if is_set_mask or not has(core, Feature.SEQUENTIAL_SUM):
        _reduce_count(core, count, False)
    elif core.block.modes.mask_is_count:
        _reduce_first(core, counted_elements(core), False)
    else:
        low, high = active_lanes(core, src._dtype)
        reduce_tensor(core, low, high, 1, 0, True, False)


@form
def reduce_sum(
    dst: LocalTensor,
    src: LocalTensor,
    shared_tmp_buffer: LocalTensor,
    mask: Mask,
    repeat_time: int,
    src_rep_stride: int,
) -> None:
    core = _begin_tensor(Op.REDUCE_SUM, dst, src, shared_tmp_buffer, src_rep_stride)
    _reduce_masked(core, mask, repeat_time, False)


class TensorExtreme(Record):
    """One value of a tensor in `dst[0]`, on pipe V; with `cal_index`, its index in `dst[1]`.

    The scratch needs two elements for each repeat, and as much again for each further round
    with `cal_index`. 950 needs none.
    """

    _op: int

    @form
    def __call__(
        self,
        dst: LocalTensor,
        src: LocalTensor,
        shared_tmp_buffer: LocalTensor,
        count: int,
        cal_index: bool = False,
    ) -> None:
        _reduce_count(_begin_tensor(self._op, dst, src, shared_tmp_buffer, 8), count, cal_index)

    @form
    def __call__(
        self,
        dst: LocalTensor,
        src: LocalTensor,
        shared_tmp_buffer: LocalTensor,
        mask: Mask,
        repeat_time: int,
        src_rep_stride: int,
        cal_index: bool = False,
    ) -> None:
        core = _begin_tensor(self._op, dst, src, shared_tmp_buffer, src_rep_stride)
        _reduce_masked(core, mask, repeat_time, cal_index)


reduce_max = TensorExtreme(Op.REDUCE_MAX)
"""The largest; NaN wins"""
reduce_min = TensorExtreme(Op.REDUCE_MIN)
"""The smallest; NaN wins"""
