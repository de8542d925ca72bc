"""Element-wise arithmetic. Each family is a table over one implementation.

An instruction is a run-time value, so a kernel that takes one as an argument compiles once.
"""

from ascend_sim._base.features import Feature
from ascend_sim._base.operations import Op
from ascend_sim._compile.carriers import Mask, Number
from ascend_sim._compile.memory import least
from ascend_sim._compile.records import Record
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report, require_range
from ascend_sim._engine.datapath.vectors import (
    begin_arithmetic,
    run_count,
    run_count_or_mask,
    run_repeats,
    set_scalar,
    set_strides,
)
from ascend_sim._engine.isa.dtypes import DataType
from ascend_sim._engine.isa.enums import MaskMode
from ascend_sim._engine.isa.forms import form, instruction
from ascend_sim._engine.isa.params import BinaryRepeatParams, UnaryRepeatParams
from ascend_sim._engine.isa.tensors import LocalTensor, bind, bind_pair
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.chip import has
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.masks import MAX_COUNT, MAX_REPEATS, first_lanes
from ascend_sim._engine.machine.masks import reset_mask as reset_mask_register
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.values.formulas import ROUND_SHIFT

MAX_BLOCK_STRIDE = 65535

_NO_ROUNDING = Fault("unsupported", "{op} does not take round_en on {soc}")
_NO_COUNTER_MODE = Fault("unsupported", "{soc} has no counter mode")


@routine
def set_unary_strides(core: Core, params: UnaryRepeatParams) -> None:
    set_strides(core, 0, params.dst_blk_stride, params.dst_rep_stride, MAX_BLOCK_STRIDE)
    set_strides(core, 1, params.src_blk_stride, params.src_rep_stride, MAX_BLOCK_STRIDE)


@routine
def set_binary_strides(core: Core, params: BinaryRepeatParams, src1_slot: int) -> None:
    set_strides(core, 0, params.dst_blk_stride, params.dst_rep_stride, MAX_REPEATS)
    set_strides(core, 1, params.src0_blk_stride, params.src0_rep_stride, MAX_REPEATS)
    set_strides(core, src1_slot, params.src1_blk_stride, params.src1_rep_stride, MAX_REPEATS)


@inline
def _see_as(core: Core, dtype: int, arity: int) -> None:
    for index in range(arity):
        core.job.operands[index].dtype = dtype


@inline
def _begin_unary(op: int, dst: LocalTensor, src: LocalTensor) -> Core:
    core = bind_pair(dst, src)
    begin_arithmetic(core, op, 2)
    if op == Op.BITWISE_NOT:
        _see_as(core, tags.as_unsigned(src._dtype), 2)
    return core


@inline
def _begin_binary(
    op: int, dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, is_counted: bool
) -> Core:
    core = bind_pair(dst, src0)
    bind(core, 2, src1)
    if is_counted and (op == Op.BITWISE_AND or op == Op.BITWISE_OR):
        is_wide = dst._dtype == tags.INT32 or dst._dtype == tags.UINT32
        if (
            is_wide
            and dst._dtype == src0._dtype == src1._dtype
            and has(core, Feature.HALFWORD_LOGIC)
        ):
            _see_as(core, tags.UINT16, 3)
    begin_arithmetic(core, op, 3)
    return core


@inline
def _begin_with_scalar(op: int, dst: LocalTensor, src: LocalTensor, scalar: Number) -> Core:
    core = _begin_unary(op, dst, src)
    set_scalar(core, scalar)
    if op == Op.SHIFT_LEFT or op == Op.SHIFT_RIGHT:
        width = tags.bits_of(dst._dtype)
        longest = MAX_COUNT if has(core, Feature.LONG_SHIFTS) else width
        require_range(core, "the shift", core.job.whole, 0, longest)
        core.job.whole = least(core.job.whole, width)
    return core


class Unary(Record):
    """`dst = f(src)` on pipe V. Operands start on a 32-byte boundary."""

    _op: int

    @form
    def __call__(self, dst: LocalTensor, src: LocalTensor, count: int) -> None:
        run_count(_begin_unary(self._op, dst, src), count)

    @form
    def __call__(
        self,
        dst: LocalTensor,
        src: LocalTensor,
        mask: Mask,
        repeat_times: int,
        repeat_params: UnaryRepeatParams,
        is_set_mask: bool = True,
    ) -> None:
        core = _begin_unary(self._op, dst, src)
        set_unary_strides(core, repeat_params)
        run_repeats(core, mask, repeat_times, is_set_mask)


class Binary(Record):
    """`dst = f(src0, src1)` on pipe V. Operands start on a 32-byte boundary."""

    _op: int

    @form
    def __call__(
        self,
        dst: LocalTensor,
        src0: LocalTensor,
        src1: LocalTensor,
        count: int,
        is_set_mask: bool = True,
    ) -> None:
        run_count(_begin_binary(self._op, dst, src0, src1, True), count)

    @form
    def __call__(
        self,
        dst: LocalTensor,
        src0: LocalTensor,
        src1: LocalTensor,
        mask: Mask,
        repeat_times: int,
        repeat_params: BinaryRepeatParams,
        is_set_mask: bool = True,
    ) -> None:
        core = _begin_binary(self._op, dst, src0, src1, False)
        set_binary_strides(core, repeat_params, 2)
        run_repeats(core, mask, repeat_times, is_set_mask)


class WithScalar(Record):
    """`dst = f(src, scalar)` on pipe V. The scalar is first rounded to the type of `src`.

    With `is_set_mask=False` the mask register overrides `count`, except on 950 and 310B.
    """

    _op: int

    @form
    def __call__(
        self,
        dst: LocalTensor,
        src: LocalTensor,
        scalar: Number,
        count: int,
        is_set_mask: bool = True,
    ) -> None:
        run_count_or_mask(_begin_with_scalar(self._op, dst, src, scalar), count, is_set_mask)

    @form
    def __call__(
        self,
        dst: LocalTensor,
        src: LocalTensor,
        scalar: Number,
        mask: Mask,
        repeat_times: int,
        repeat_params: UnaryRepeatParams,
        is_set_mask: bool = True,
        round_en: bool = False,
    ) -> None:
        core = _begin_with_scalar(self._op, dst, src, scalar)
        if round_en:
            if not (self._op == Op.SHIFT_RIGHT and has(core, Feature.ROUNDING_SHIFT)):
                report(core, _NO_ROUNDING)
            core.job.mode = ROUND_SHIFT
        set_unary_strides(core, repeat_params)
        run_repeats(core, mask, repeat_times, is_set_mask)


exp = Unary(Op.EXP)
"""e ** src"""
ln = Unary(Op.LN)
"""The natural logarithm"""
sqrt = Unary(Op.SQRT)
"""The square root"""
rsqrt = Unary(Op.RSQRT)
"""1 / sqrt(src). Before 950 it is an estimate, off by up to 0.33%"""
reciprocal = Unary(Op.RECIPROCAL)
"""1 / src. Before 950 it is an estimate, off by up to 0.3%"""
abs = Unary(Op.ABS)
"""The magnitude"""
relu = Unary(Op.RELU)
"""max(src, 0)"""
bitwise_not = Unary(Op.BITWISE_NOT)
"""~src"""

add = Binary(Op.ADD)
"""src0 + src1"""
sub = Binary(Op.SUB)
"""src0 - src1"""
mul = Binary(Op.MUL)
"""src0 * src1"""
div = Binary(Op.DIV)
"""src0 / src1; integers truncate"""
max = Binary(Op.MAX)
"""The larger; NaN wins"""
min = Binary(Op.MIN)
"""The smaller; NaN wins"""
bitwise_and = Binary(Op.BITWISE_AND)
"""src0 & src1; on A2, `count` counts the halves of 32-bit elements"""
bitwise_or = Binary(Op.BITWISE_OR)
"""src0 | src1; likewise"""
add_relu = Binary(Op.ADD_RELU)
"""max(src0 + src1, 0)"""
sub_relu = Binary(Op.SUB_RELU)
"""max(src0 - src1, 0)"""
mul_add_dst = Binary(Op.MUL_ADD_DST)
"""dst + src0 * src1; float16 sources may have a float32 dst"""
fused_mul_add = Binary(Op.FUSED_MUL_ADD)
"""dst * src0 + src1"""
fused_mul_add_relu = Binary(Op.FUSED_MUL_ADD_RELU)
"""max(dst * src0 + src1, 0)"""

adds = WithScalar(Op.ADDS)
"""src + scalar"""
muls = WithScalar(Op.MULS)
"""src * scalar"""
maxs = WithScalar(Op.MAXS)
"""max(src, scalar)"""
mins = WithScalar(Op.MINS)
"""min(src, scalar)"""
leaky_relu = WithScalar(Op.LEAKY_RELU)
"""src, or src * scalar where src < 0"""
shift_left = WithScalar(Op.SHIFT_LEFT)
"""src << scalar"""
shift_right = WithScalar(Op.SHIFT_RIGHT)
"""src >> scalar; on A2, `round_en` rounds a signed type to nearest"""
axpy = WithScalar(Op.AXPY)
"""dst + src * scalar; a float16 source may have a float32 dst"""


@inline
def _begin_fill(op: int, dst: LocalTensor, scalar: Number) -> Core:
    core = current_core()
    bind(core, 0, dst)
    begin_arithmetic(core, op, 1)
    set_scalar(core, scalar)
    return core


@form
def duplicate(dst: LocalTensor, scalar: Number, count: int) -> None:
    """Fill with a scalar, on pipe V."""
    run_count(_begin_fill(Op.DUPLICATE, dst, scalar), count)


@form
def duplicate(
    dst: LocalTensor,
    scalar: Number,
    mask: Mask,
    repeat_times: int,
    dst_block_stride: int,
    dst_repeat_stride: int,
    is_set_mask: bool = True,
) -> None:
    core = _begin_fill(Op.DUPLICATE, dst, scalar)
    set_strides(core, 0, dst_block_stride, dst_repeat_stride, MAX_BLOCK_STRIDE)
    run_repeats(core, mask, repeat_times, is_set_mask)


@instruction
def create_vec_index(dst: LocalTensor, first: Number, count: int) -> None:
    """Fill with `first`, `first + 1` and so on, on pipe V. pyasc lacks this call."""
    run_count(_begin_fill(Op.CREATE_VEC_INDEX, dst, first), count)


@inline
def _set_mask(low: int, high: int) -> None:
    core = current_core()
    modes = core.block.modes
    modes.mask_low = low
    modes.mask_high = high
    if not modes.mask_is_count:
        modes.mask_site = 0 if low == -1 and high == -1 else core.site


@form
def set_vector_mask(length: int, dtype: DataType, mode: MaskMode = MaskMode.NORMAL) -> None:
    """Set the mask for calls with `is_set_mask=False`: lanes, bits, or in counter mode a count."""
    require_range(current_core(), "length", length, 0, MAX_COUNT)
    low, high = (length, 0) if mode == MaskMode.COUNTER else first_lanes(length)
    _set_mask(low, high)


@form
def set_vector_mask(
    mask_high: int, mask_low: int, dtype: DataType, mode: MaskMode = MaskMode.NORMAL
) -> None:
    _set_mask(mask_low, mask_high)


@instruction
def reset_mask() -> None:
    """Enable every lane."""
    reset_mask_register(current_core())


@instruction
def set_mask_count() -> None:
    """Make the mask a count of elements in all, so that `repeat_times` is ignored."""
    core = current_core()
    if not has(core, Feature.COUNTER_MODE):
        report(core, _NO_COUNTER_MODE)
    core.block.modes.mask_is_count = True
    core.block.modes.mask_site = core.site


@instruction
def set_mask_norm() -> None:
    """Leave counter mode."""
    modes = current_core().block.modes
    modes.mask_is_count = False
    modes.mask_site = 0
