"""The calls on whole tensors that only 950 has. Each is a vector function over `count` elements."""

import math
from collections.abc import Sequence
from enum import IntEnum, auto
from typing import Annotated, Any, TypeAlias

from llvmlite import ir as llir
from numba.core import cgutils, types

from ascend_sim._base.operations import Op, RoundMode
from ascend_sim._compile.carriers import NUMBER, Carrier, Number, Word
from ascend_sim._compile.layouts import WORD
from ascend_sim._compile.memory import most
from ascend_sim._compile.records import Record, Value
from ascend_sim._compile.routines import inline, routine
from ascend_sim._compile.units import Emitter
from ascend_sim._engine.checks.faults import require_range
from ascend_sim._engine.datapath.scalars import bits_of_number
from ascend_sim._engine.isa.dtypes import DataType
from ascend_sim._engine.isa.enums import CMPMODE
from ascend_sim._engine.isa.forms import instruction
from ascend_sim._engine.isa.reg.arithmetic import apply, mul_add_dst
from ascend_sim._engine.isa.reg.choices import compare, compares, duplicate, move, select
from ascend_sim._engine.isa.reg.enums import MaskMergeMode, RegTrait
from ascend_sim._engine.isa.reg.handles import MaskReg, RegTensor
from ascend_sim._engine.isa.reg.loads import load_spaced
from ascend_sim._engine.isa.reg.masks import combine_masks, set_count
from ascend_sim._engine.isa.reg.stores import store_packed
from ascend_sim._engine.isa.tensors import LocalTensor
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.masks import MAX_COUNT
from ascend_sim._engine.registers.functions import enter_function, issue, leave_function
from ascend_sim._engine.registers.lanes import unsigned_of
from ascend_sim._engine.registers.state import VECTOR_BYTES, unit_of
from ascend_sim._engine.values.formulas import PRECISE_FUNCTIONS

KEEPS_SUBNORMALS = -1
"""The variant of an operation that does not flush them."""


class LaneSource(Value):
    """A tensor, or if that has no type, a number for every lane."""

    tensor: LocalTensor
    scalar: Number


class _TensorOrNumber(Carrier):
    description = "a LocalTensor or a number"

    def __init__(self) -> None:
        self.plain = LaneSource.carrier()
        self.type = self.plain.type

    def accepts(self, given: types.Type) -> bool:
        return any(each.accepts(given) for each in (self.plain, LocalTensor.carrier(), NUMBER))

    def convert(self, at: Emitter, given: types.Type, value: llir.Value) -> llir.Value:
        if self.plain.accepts(given):
            return value
        if NUMBER.accepts(given):
            nothing = cgutils.make_anonymous_struct(at.builder, [WORD(0)] * 4)
            fields = nothing, NUMBER.convert(at, given, value)
        else:
            fields = value, NUMBER.convert(at, types.int64, WORD(0))
        return cgutils.make_anonymous_struct(at.builder, fields)

    def flatten(self, value: Any) -> Sequence[Word]:
        fields = (
            (value, 0) if isinstance(value, LocalTensor) else (LocalTensor._of(0, 0, 0, 0), value)
        )
        return self.plain.flatten(LaneSource._of(*fields))


Source: TypeAlias = Annotated[Any, _TensorOrNumber()]


class _Step(IntEnum):
    APPLY = 0
    WHERE = auto()
    FMA = auto()
    TEST = auto()
    LOGIC = auto()


@inline
def _type_of(source: Source, otherwise: int) -> int:
    return source.tensor._dtype or otherwise


@routine
def _fill(register: RegTensor, source: Source, first: int, step: int) -> None:
    if source.tensor._dtype:
        load_spaced(register, source.tensor[first], tags.bytes_of(source.tensor._dtype), step)
    elif first == 0:
        duplicate(register, source.scalar)


@inline
def _as_number(dtype: int) -> DataType:
    return DataType._of(
        dtype if tags.is_float(dtype) or tags.is_signed(dtype) else tags.as_unsigned(dtype)
    )


@routine
def _run(
    step: int,
    op: int,
    variant: int,
    dst: LocalTensor,
    src0: Source,
    src1: Source,
    src2: Source,
    count: int,
) -> None:
    core = current_core()
    require_range(core, "count", count, 0, MAX_COUNT)
    enter_function(core)
    dtype = _as_number(_type_of(src0, _type_of(src1, dst._dtype)))
    size = most(dtype.sizeof(), tags.bytes_of(dst._dtype))
    is_widened = size > dtype.sizeof()
    dtype = DataType._of(unsigned_of(size)) if is_widened and not dtype.is_float() else dtype
    wide = DataType._of(unsigned_of(size))
    a, b, result = RegTensor(dtype), RegTensor(dtype), RegTensor(dtype)
    c = RegTensor(wide if step == _Step.WHERE else dtype)
    mask, chosen, other = MaskReg(), MaskReg(), MaskReg()
    for first in range(0, count, VECTOR_BYTES // size):
        set_count(mask, wide, count - first, RegTrait.NUM_ONE)
        _fill(a, src0, first, size)
        _fill(b, src1, first, size)
        if step == _Step.APPLY:
            issue(op, dtype._tag)
            unit_of(core).job.real = 0.0
            keeps = variant == KEEPS_SUBNORMALS
            apply(core, op, result, a, b, mask, MaskMergeMode.ZEROING, keeps, most(variant, 0))
        elif step == _Step.WHERE:
            _fill(c, src2, first, size)
            compares(chosen, c, 0, mask, CMPMODE.NE)
            select(result, a, b, chosen)
        elif step == _Step.FMA:
            _fill(c, src2, first, size)
            move(result, c)
            mul_add_dst(result, a, b, mask)
        else:
            _decide(step, op, variant, chosen, other, a, b, mask)
            result = result.reinterpret_cast(wide)
            duplicate(result, bits_of_number(1, dst._dtype), chosen)
        store_packed(dst[first], result, mask, tags.bytes_of(dst._dtype), size)
    leave_function(core)


@inline
def _decide(
    step: int,
    op: int,
    mode: int,
    chosen: MaskReg,
    other: MaskReg,
    a: RegTensor,
    b: RegTensor,
    mask: MaskReg,
) -> None:
    """Combine the truths of `a` and `b`, or else test `a` for NaN or against the infinities."""
    if step == _Step.LOGIC:
        compares(chosen, a, 0, mask, CMPMODE.NE)
        compares(other, b, 0, mask, CMPMODE.NE)
        combine_masks(op, chosen, chosen, other, mask)
    elif mode == CMPMODE.NE:
        compare(chosen, a, a, mask, CMPMODE.EQ)
        combine_masks(Op.BITWISE_NOT, chosen, chosen, chosen, mask)
    else:
        is_between = mode == CMPMODE.LT
        compares(chosen, a, math.inf, mask, CMPMODE.LT if is_between else CMPMODE.EQ)
        compares(other, a, -math.inf, mask, CMPMODE.GT if is_between else CMPMODE.EQ)
        combine_masks(Op.BITWISE_AND if is_between else Op.BITWISE_OR, chosen, chosen, other, mask)


class OfOneTensor(Record):
    """`dst = f(src)` for the first `count` elements."""

    _step: int
    _op: int
    _variant: int = 0

    @instruction
    def __call__(self, dst: LocalTensor, src: LocalTensor, count: int) -> None:
        _run(self._step, self._op, self._variant, dst, src, 0, 0, count)


class OfTwoSources(Record):
    """`dst = f(src0, src1)` for the first `count` elements. Either source may be a number."""

    _step: int
    _op: int
    _variant: int = 0

    @instruction
    def __call__(self, dst: LocalTensor, src0: Source, src1: Source, count: int) -> None:
        _run(self._step, self._op, self._variant, dst, src0, src1, 0, count)


def _precise(name: str) -> tuple[int, int, int]:
    return _Step.APPLY, Op.PRECISE, PRECISE_FUNCTIONS.index(name)


neg = OfOneTensor(_Step.APPLY, Op.NEG)
rint = OfOneTensor(_Step.APPLY, Op.TRUNCATE, RoundMode.CAST_RINT)
is_nan = OfOneTensor(_Step.TEST, Op.COMPARE, CMPMODE.NE)
is_inf = OfOneTensor(_Step.TEST, Op.COMPARE, CMPMODE.EQ)
is_finite = OfOneTensor(_Step.TEST, Op.COMPARE, CMPMODE.LT)
logical_not = OfOneTensor(_Step.LOGIC, Op.BITWISE_NOT)
precise_sin = OfOneTensor(*_precise("sin"))
precise_cos = OfOneTensor(*_precise("cos"))
precise_tanh = OfOneTensor(*_precise("tanh"))
precise_erf = OfOneTensor(*_precise("erf"))
precise_atan = OfOneTensor(*_precise("atan"))
unflushed_exp = OfOneTensor(_Step.APPLY, Op.EXP, KEEPS_SUBNORMALS)
unflushed_ln = OfOneTensor(_Step.APPLY, Op.LN, KEEPS_SUBNORMALS)
unflushed_sqrt = OfOneTensor(_Step.APPLY, Op.SQRT, KEEPS_SUBNORMALS)
unflushed_rsqrt = OfOneTensor(_Step.APPLY, Op.RSQRT, KEEPS_SUBNORMALS)
unflushed_reciprocal = OfOneTensor(_Step.APPLY, Op.RECIPROCAL, KEEPS_SUBNORMALS)

subs = OfTwoSources(_Step.APPLY, Op.SUB)
divs = OfTwoSources(_Step.APPLY, Op.DIV)
ands = OfTwoSources(_Step.APPLY, Op.BITWISE_AND)
ors = OfTwoSources(_Step.APPLY, Op.BITWISE_OR)
xors = OfTwoSources(_Step.APPLY, Op.BITWISE_XOR)
prelu = OfTwoSources(_Step.APPLY, Op.PRELU)
abs_sub = OfTwoSources(_Step.APPLY, Op.ABS_SUB)
exp_sub = OfTwoSources(_Step.APPLY, Op.EXP_SUB)
mul_high = OfTwoSources(_Step.APPLY, Op.MUL_HIGH)
shift_left = OfTwoSources(_Step.APPLY, Op.SHIFT_LEFT_BY)
shift_right = OfTwoSources(_Step.APPLY, Op.SHIFT_RIGHT_BY)
unflushed_div = OfTwoSources(_Step.APPLY, Op.DIV, KEEPS_SUBNORMALS)
logical_and = OfTwoSources(_Step.LOGIC, Op.BITWISE_AND)
logical_or = OfTwoSources(_Step.LOGIC, Op.BITWISE_OR)
logical_xor = OfTwoSources(_Step.LOGIC, Op.BITWISE_XOR)
hypot = OfTwoSources(*_precise("hypot"))
precise_fmod = OfTwoSources(*_precise("fmod"))
precise_power = OfTwoSources(*_precise("pow"))


@instruction
def where(dst: LocalTensor, src0: Source, src1: Source, condition: LocalTensor, count: int) -> None:
    """Take `src0` where the condition is not 0, and `src1` elsewhere. Either may be a number."""
    _run(_Step.WHERE, Op.SELECT, 0, dst, src0, src1, condition, count)


@instruction
def fma(dst: LocalTensor, src0: Source, src1: Source, src2: Source, count: int) -> None:
    """Compute `src0 * src1 + src2`, with one rounding."""
    _run(_Step.FMA, Op.REG_MUL_ADD_DST, 0, dst, src0, src1, src2, count)


@instruction
def truncate(dst: LocalTensor, src: LocalTensor, round_mode: RoundMode, count: int) -> None:
    """Round floats to whole numbers of the same type."""
    require_range(current_core(), "round_mode", round_mode, 0, RoundMode.CAST_TRUNC)
    _run(_Step.APPLY, Op.TRUNCATE, round_mode, dst, src, 0, 0, count)
