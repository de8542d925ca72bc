"""What each vector operation computes: one line per operation, for every type and mode."""

import math
from collections.abc import Callable

from ascend_sim._base.dtypes import (
    BFLOAT16,
    FLOAT8_E4M3FN,
    FLOAT8_E5M2,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    HIFLOAT8,
    INT32,
    INT64,
)
from ascend_sim._base.operations import Op, RoundMode
from ascend_sim._engine.values.conversions import TINY_FLOATS, converted, converted_in_mode
from ascend_sim._engine.values.elementary import estimate, exp, ln
from ascend_sim._engine.values.lanes import DOUBLE, SINGLE, Lanes
from ascend_sim._engine.values.rounding import FLOAT16_MAX, convert, round_to_integral, rounded
from ascend_sim._engine.values.steps import Step

Formula = Callable[[Step], Lanes]

_COMPARISONS = (
    Lanes.__lt__,
    Lanes.__gt__,
    Lanes.equals,
    Lanes.__le__,
    Lanes.__ge__,
    Lanes.differs,
)
_LARGEST = {
    FLOAT16: FLOAT16_MAX,
    BFLOAT16: (2 - 2.0**-7) * 2.0**127,
    FLOAT8_E5M2: 57344.0,
    FLOAT8_E4M3FN: 448.0,
    HIFLOAT8: 32768.0,
}
PRECISE_FUNCTIONS = ("sin", "cos", "tanh", "erf", "atan", "fmod", "hypot", "pow")
"""The C library's, by mode. The last three take two sources."""
SELECT_SCALAR = 1
ROUND_SHIFT = 1


def _maximum(a: Lanes, b: Lanes) -> Lanes:
    """Return the larger; NaN wins, and -0 is below +0."""
    if not a.is_float:
        return (a > b).choose(a, b)
    larger = ((a > b) | a.is_nan()).choose(a, b)
    return a.equals(b).choose((a.bits() & b.bits()).view(a.value.type.element), larger)


def _minimum(a: Lanes, b: Lanes) -> Lanes:
    if not a.is_float:
        return (a < b).choose(a, b)
    smaller = ((a < b) | a.is_nan()).choose(a, b)
    return a.equals(b).choose((a.bits() | b.bits()).view(a.value.type.element), smaller)


def _relu(a: Lanes) -> Lanes:
    return (a <= 0).choose(0, a)


def _divide(a: Lanes, b: Lanes) -> Lanes:
    if a.is_float:
        return a / b
    # The host would trap on these two. A zero divisor gives all ones.
    negates = b.equals(-1) if a.is_signed else b.differs(b)
    quotient = a / (b.equals(0) | negates).choose(1, b)
    return b.equals(0).choose(-1, negates.choose(-a, quotient))


def _shift_left(a: Lanes, distance: Lanes) -> Lanes:
    return (distance >= a.width).choose(0, a << (distance & a.width - 1))


def _shift_right(a: Lanes, distance: Lanes) -> Lanes:
    emptied = a >> a.width - 1 if a.is_signed else a.of(0)
    return (distance >= a.width).choose(emptied, a >> (distance & a.width - 1))


def _shift_right_in_mode(x: Step) -> Lanes:
    shifted = _shift_right(x.a, x.scalar)
    if x.mode != ROUND_SHIFT or not x.a.is_signed:
        return shifted
    return shifted + (x.scalar > 0).choose(_shift_right(x.a, x.scalar - 1) & 1, 0)


def _product(x: Step, a: Lanes, b: Lanes) -> Lanes:
    """Multiply as the first step of a compound instruction, which rounds like any other."""
    return rounded(a * b, x.target)


def _cast(x: Step) -> Lanes:
    if (x.source, x.target) == (INT32, FLOAT16):
        return (x.a.to(DOUBLE) * x.real).to(SINGLE)
    mode = RoundMode(x.mode)
    if x.source in TINY_FLOATS or x.target in TINY_FLOATS:
        return converted_in_mode(x.a, x.source, x.target, mode)
    if (x.source, x.target) == (FLOAT64, BFLOAT16):
        # Rounding to odd first makes the two roundings act as one.
        return convert(convert(x.a, FLOAT64, FLOAT32, RoundMode.CAST_ODD), FLOAT32, BFLOAT16, mode)
    return convert(x.a, x.source, x.target, mode)


def _cast_saturated(x: Step) -> Lanes:
    """Convert to a float, with NaN as 0 and with the largest finite value for what is beyond."""
    if (
        x.source in TINY_FLOATS
        or not x.a.is_float
        or x.target not in _LARGEST
        or x.source is FLOAT64
    ):
        return _cast(x)
    largest = _LARGEST[x.target]
    value = x.a.is_nan().choose(0, x.a.clamp(-largest, largest))
    conversion = converted_in_mode if x.target in TINY_FLOATS else convert
    return conversion(value, x.source, x.target, RoundMode(x.mode))


def _cast_wrapped(x: Step) -> Lanes:
    """Convert to an integer by keeping the low bits. An infinity still gives the limit."""
    if not x.a.is_float:
        return x.a
    mode = RoundMode(x.mode)
    limit = convert(x.a, x.source, x.target, mode)
    wide = convert(x.a, x.source, INT64, mode).to_int(limit.width)
    return abs(x.a).equals(math.inf).choose(limit, (abs(x.a) >= 2.0**63).choose(0, wide))


def _fused(a: Lanes, b: Lanes, addend: Lanes) -> Lanes:
    """Multiply and add with the product kept exact, as 950's registers do."""
    if not a.is_float:
        return a * b + addend
    return (a.to(DOUBLE) * b.to(DOUBLE) + addend.to(DOUBLE)).to(SINGLE)


def _high_product(a: Lanes, b: Lanes) -> Lanes:
    return (a.to_int(64) * b.to_int(64)) >> 32


def _logarithm(x: Step, base: float) -> Lanes:
    return (ln(x.a).to(DOUBLE) * (1 / math.log(base))).to(SINGLE)


def _precise(x: Step) -> Lanes:
    """Compute in float64, so that the result is the nearest one on every host."""
    name = PRECISE_FUNCTIONS[x.mode]
    others = [x.b.to(DOUBLE)] if name in PRECISE_FUNCTIONS[-3:] else []
    return x.a.to(DOUBLE).each(name, *others).to(SINGLE)


def _narrowed(x: Step, value: Lanes) -> Lanes:
    return convert(value, x.source, x.target, RoundMode.CAST_RINT)


def _fill(x: Step) -> Lanes:
    return converted(x.real, FLOAT64, x.target) if x.target in TINY_FLOATS else x.scalar


def _ramp(x: Step) -> Lanes:
    return x.scalar + x.index.to(x.scalar.value.type.element, is_signed=x.scalar.is_signed)


def _inverse(a: Lanes) -> Lanes:
    return _divide(a.of(1), a)


def _inverse_root(a: Lanes) -> Lanes:
    return _inverse(a.intrinsic("sqrt"))


FORMULAS: dict[Op, Formula] = {
    Op.DATA_COPY_PAD: lambda x: x.first,
    Op.ATOMIC_ADD: lambda x: x.dst + x.a,
    Op.ATOMIC_MAX: lambda x: _maximum(x.dst, x.a),
    Op.ATOMIC_MIN: lambda x: _minimum(x.dst, x.a),
    Op.ADD: lambda x: x.a + x.b,
    Op.SUB: lambda x: x.a - x.b,
    Op.MUL: lambda x: x.a * x.b,
    Op.DIV: lambda x: _divide(x.a, x.b),
    Op.MAX: lambda x: _maximum(x.a, x.b),
    Op.MIN: lambda x: _minimum(x.a, x.b),
    Op.BITWISE_AND: lambda x: x.a & x.b,
    Op.BITWISE_OR: lambda x: x.a | x.b,
    Op.ADD_RELU: lambda x: _relu(x.a + x.b),
    Op.SUB_RELU: lambda x: _relu(x.a - x.b),
    Op.MUL_ADD_DST: lambda x: x.dst + _product(x, x.a, x.b),
    Op.FUSED_MUL_ADD: lambda x: _product(x, x.dst, x.a) + x.b,
    Op.FUSED_MUL_ADD_RELU: lambda x: _relu(_product(x, x.dst, x.a) + x.b),
    Op.ADDS: lambda x: x.a + x.scalar,
    Op.MULS: lambda x: x.a * x.scalar,
    Op.MAXS: lambda x: _maximum(x.a, x.scalar),
    Op.MINS: lambda x: _minimum(x.a, x.scalar),
    Op.LEAKY_RELU: lambda x: (x.a < 0).choose(x.a * x.scalar, x.a),
    Op.SHIFT_LEFT: lambda x: _shift_left(x.a, x.scalar),
    Op.SHIFT_RIGHT: _shift_right_in_mode,
    Op.AXPY: lambda x: x.dst + _product(x, x.a, x.scalar),
    Op.EXP: lambda x: exp(x.a),
    Op.LN: lambda x: ln(x.a),
    Op.SQRT: lambda x: x.a.intrinsic("sqrt"),
    Op.RSQRT: lambda x: estimate(_inverse_root, x.a, 7) if x.estimates else _inverse_root(x.a),
    Op.RECIPROCAL: lambda x: estimate(_inverse, x.a, 8) if x.estimates else _inverse(x.a),
    Op.ABS: lambda x: abs(x.a),
    Op.RELU: lambda x: _relu(x.a),
    Op.BITWISE_NOT: lambda x: ~x.a,
    Op.ADD_RELU_CAST: lambda x: _narrowed(x, _relu(x.a + x.b)),
    Op.SUB_RELU_CAST: lambda x: _narrowed(x, _relu(x.a - x.b)),
    Op.MUL_CAST: lambda x: _narrowed(x, x.a * x.b),
    Op.ADD_DEQ_RELU: lambda x: _relu(((x.a + x.b).to(DOUBLE) * x.real).to(SINGLE)),
    Op.DUPLICATE: _fill,
    Op.CREATE_VEC_INDEX: _ramp,
    Op.COMPARE: lambda x: _COMPARISONS[x.mode](x.a, x.b),
    Op.COMPARE_SCALAR: lambda x: _COMPARISONS[x.mode](x.a, x.scalar),
    Op.SELECT: lambda x: x.mask.choose(x.a, x.scalar if x.mode == SELECT_SCALAR else x.other),
    Op.CAST: _cast,
    Op.CONVERT: lambda x: converted(x.a, x.source, x.target),
    Op.LOAD_BOX: lambda x: x.a if x.mode else x.first,
    Op.REDUCE_SUM: lambda x: x.even + x.odd,
    Op.REDUCE_MAX: lambda x: _maximum(x.even, x.odd),
    Op.REDUCE_MIN: lambda x: _minimum(x.even, x.odd),
    Op.NEG: lambda x: -x.a,
    Op.BITWISE_XOR: lambda x: x.a ^ x.b,
    Op.PRELU: lambda x: (x.a > 0).choose(x.a, x.a * x.b),
    Op.ABS_SUB: lambda x: abs(x.a - x.b),
    Op.EXP_SUB: lambda x: exp(x.a - x.b),
    Op.LOG2: lambda x: _logarithm(x, 2),
    Op.LOG10: lambda x: _logarithm(x, 10),
    Op.SHIFT_LEFT_BY: lambda x: _shift_left(x.a, x.b.bits()),
    Op.SHIFT_RIGHT_BY: lambda x: _shift_right(x.a, x.b.bits()),
    Op.MUL_HIGH: lambda x: _high_product(x.a, x.b),
    Op.REG_MUL_ADD_DST: lambda x: _fused(x.a, x.b, x.dst),
    Op.MUL_DST_ADD: lambda x: _fused(x.dst, x.a, x.b),
    Op.REG_AXPY: lambda x: _fused(x.a, x.scalar, x.dst),
    Op.TRUNCATE: lambda x: round_to_integral(x.a, RoundMode(x.mode)),
    Op.PRECISE: _precise,
    Op.CAST_SATURATED: _cast_saturated,
    Op.CAST_WRAPPED: _cast_wrapped,
}
