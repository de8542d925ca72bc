"""What each vector operation computes: one line per operation, for every type and mode."""

from collections.abc import Callable

from ascend_sim._base.dtypes import BFLOAT16, FLOAT16, FLOAT32, FLOAT64, INT32
from ascend_sim._base.operations import Op, RoundMode
from ascend_sim._engine.values.conversions import TINY_FLOATS, converted, converted_in_mode
from ascend_sim._engine.values.elementary import estimate, exp, ln
from ascend_sim._engine.values.lanes import DOUBLE, SINGLE, Lanes
from ascend_sim._engine.values.rounding import convert, rounded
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
    Op.ACCUMULATE: lambda x: x.dst + x.a,
    Op.ACCUMULATE_REVERSED: lambda x: x.dst + x.reversed,
    Op.REGISTER_MOVE: lambda x: x.a,
    Op.SIMT_LOAD: lambda x: x.a,
    Op.SIMT_STORE: lambda x: x.a,
}
