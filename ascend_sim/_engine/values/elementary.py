"""Elementary functions on float32 vectors, in plain multiplies and adds so that hosts agree."""

import math
from collections.abc import Callable

from ascend_sim._engine.values.lanes import SINGLE, Lanes

# ln 2 in two parts. The first has so few bits that its product with an exponent is exact.
_LN2_HIGH = 355 / 512
_LN2_LOW = math.log(2) - _LN2_HIGH
_ROUNDER = 1.5 * 2**23
"""Adding this to a small float rounds it to an integer, which the low bits then hold."""
_ESTIMATE_STEP = 1 << 23 - 8


def _polynomial(x: Lanes, coefficients: list[float]) -> Lanes:
    total = x.of(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = total * x + coefficient
    return total


def exp(x: Lanes) -> Lanes:
    """Return e**x as 2**n * e**r, with |r| at most ln(2)/2, where seven Taylor terms suffice."""
    x = x.clamp(-105.0, 89.0)
    shifted = x * math.log2(math.e) + _ROUNDER
    n = shifted - _ROUNDER
    r = (x - n * _LN2_HIGH) - n * _LN2_LOW
    series = r * r * _polynomial(r, [1 / math.factorial(k) for k in range(2, 8)]) + r + 1.0
    # Two factors, because 2**n itself may be outside float32's normal range.
    exponent = shifted.bits(is_signed=True) - x.of(_ROUNDER).bits(is_signed=True)
    half = exponent >> 1
    first, second = (((part + 127) << 23).view(SINGLE) for part in (half, exponent - half))
    return series * first * second


def ln(x: Lanes) -> Lanes:
    """Return ln x as n ln 2 + 2 atanh(f / (2 + f)), where x = 2**n (1 + f) and f is near 0."""
    is_subnormal = x < 2.0**-126
    bits = is_subnormal.choose(x * 2.0**23, x).bits(is_signed=True)
    exponent = (bits - x.of(math.sqrt(0.5)).bits(is_signed=True)) >> 23
    f = (bits - (exponent << 23)).view(SINGLE) - 1.0
    n = is_subnormal.choose(exponent - 23, exponent).to(SINGLE)
    s = f / (f + 2.0)
    rest = s * s * _polynomial(s * s, [2 / k for k in range(3, 13, 2)])
    half_square = f * f * 0.5
    value = (f - (half_square - (s * (half_square + rest) + n * _LN2_LOW))) + n * _LN2_HIGH
    special = x.equals(0).choose(-math.inf, (x < 0).choose(math.nan, x))
    return ((x > 0) & (x < math.inf)).choose(value, special)


def estimate(function: Callable[[Lanes], Lanes], x: Lanes, table_bits: int) -> Lanes:
    """Return a function's value as a table gives it: 8 bits of it, for an interval's middle.

    The first `table_bits` bits of the fraction of `x` choose the interval.
    """
    step = 1 << 23 - table_bits
    middle = (x.bits() & -step | step >> 1).view(SINGLE)
    is_normal = (abs(x) >= 2.0**-126) & (abs(x) < math.inf)
    value = function(is_normal.choose(middle, x))
    coarse = (value.bits() + (_ESTIMATE_STEP >> 1) & -_ESTIMATE_STEP).view(SINGLE)
    return value.is_nan().choose(value, coarse)
