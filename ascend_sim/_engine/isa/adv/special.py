"""The error function and the gamma function."""

import math

from ascend_sim._base.operations import RoundMode
from ascend_sim._compile.routines import routine
from ascend_sim._engine.isa.adv import steps as v
from ascend_sim._engine.isa.adv.circular import small_sine
from ascend_sim._engine.isa.adv.pieces import Needs, slot, unary
from ascend_sim._engine.isa.adv.tiles import Tile
from ascend_sim._engine.isa.enums import CMPMODE

# Fitted for the least relative error, in falling order.
_ERF_LIMIT = 3.92
_ERF_NUMERATOR = (
    2.05008413e-6,
    2.84883812e-4,
    3.76565396e-3,
    0.0527488375,
    0.190407295,
    1.12837915,
)
_ERF_DENOMINATOR = (3.80917395e-5, 1.16254497e-3, 0.0149692902, 0.114109459, 0.502076812, 1.0)
"""erf(x) / x is their ratio, as polynomials in x * x, to 2e-8."""
_ERFC_LIMIT = 10.1
_ERFC_SERIES = (
    *(0.0414346527, -0.141210067, 0.0858449441, 0.0858190471, 0.0812529165),
    *(0.192749453, 0.202053919, 0.226419573, 0.225635625),
)
"""erfc(x) * e ** (x * x) / t is this polynomial in t = 1 / (1 + 0.4 * x), to 7e-8."""

_SHIFT = 5
"""From here on, three terms of Stirling's series are enough."""
_LARGEST = 3e38


@unary(Needs(3))
def erf(out: Tile, x: Tile, scratch: Tile) -> None:
    """The error function."""
    square, numerator, denominator = slot(scratch, 0), slot(scratch, 1), slot(scratch, 2)
    v.clip(out, x, _ERF_LIMIT)
    v.mul(square, out, out)
    for total, series in ((numerator, _ERF_NUMERATOR), (denominator, _ERF_DENOMINATOR)):
        v.muls(total, square, series[0])
        for coefficient in series[1:-1]:
            v.horner(total, square, coefficient)
        v.adds(total, total, series[-1])
    v.mul(out, out, numerator)
    v.div(out, out, denominator)
    v.clip(out, out, 1.0)


@unary(Needs(4))
def erfc(out: Tile, x: Tile, scratch: Tile) -> None:
    """1 - erf(x), without the loss of a subtraction."""
    size, t, series = slot(scratch, 0), slot(scratch, 1), slot(scratch, 2)
    is_negative = slot(scratch, 3)
    v.test(is_negative, x, CMPMODE.LT, 0.0)
    v.abs(size, x)
    v.mins(size, size, 2 * _ERFC_LIMIT)
    v.affine(series, size, 0.4, 1.0)
    v.fill(t, 1.0)
    v.div(t, t, series)
    v.muls(series, t, _ERFC_SERIES[0])
    for coefficient in _ERFC_SERIES[1:]:
        v.horner(series, t, coefficient)
    v.muls(t, size, -1.0)
    v.mul(size, size, t)
    v.exp(size, size)
    v.mul(series, series, size)
    v.affine(size, series, -1.0, 2.0)
    v.choose(out, is_negative, size, series)


@routine
def _reciprocal(out: Tile, x: Tile) -> None:
    v.fill(out, 1.0)
    v.div(out, out, x)


@routine
def _off_whole(out: Tile, x: Tile) -> None:
    """The distance from the nearest whole number, with its sign."""
    v.to_whole(out, x, RoundMode.CAST_RINT)
    v.sub(out, x, out)


@routine
def _log_gamma(out: Tile, x: Tile, scratch: Tile) -> None:
    """For a positive x, with three temporaries."""
    z, inverse, term = slot(scratch, 0), slot(scratch, 1), slot(scratch, 2)
    v.adds(z, x, _SHIFT)
    _reciprocal(inverse, z)
    v.mul(term, inverse, inverse)
    v.muls(out, term, 1 / 1260)
    v.horner(out, term, -1 / 360)
    v.horner(out, inverse, 1 / 12)
    v.adds(out, out, 0.5 * math.log(2 * math.pi))
    # Each factor that the shift adds is taken over z, which keeps their product near 1.
    v.mul(term, x, inverse)
    for offset in range(1, _SHIFT):
        v.adds(z, x, offset)
        v.mul(z, z, inverse)
        v.mul(term, term, z)
    v.ln(term, term)
    v.sub(out, out, term)
    v.adds(z, x, _SHIFT)
    v.ln(term, z)
    v.axpy(out, term, -0.5)
    v.adds(term, term, -1.0)
    v.mul(term, term, x)
    v.adds(out, out, -_SHIFT)
    v.add(out, out, term)


@unary(Needs(5))
def lgamma(out: Tile, x: Tile, scratch: Tile) -> None:
    """The logarithm of the gamma function's magnitude."""
    size, direct, reflected = slot(scratch, 0), slot(scratch, 1), slot(scratch, 2)
    v.abs(size, x)
    v.mins(size, size, _LARGEST)
    _log_gamma(direct, size, slot(scratch, 2))
    _off_whole(reflected, size)
    v.muls(reflected, reflected, math.pi)
    small_sine(reflected, reflected, slot(scratch, 3))
    v.abs(reflected, reflected)
    v.ln(reflected, reflected)
    v.ln(size, size)
    v.add(reflected, reflected, size)
    v.add(reflected, reflected, direct)
    v.affine(reflected, reflected, -1.0, math.log(math.pi))
    v.test(size, x, CMPMODE.LT, 0.0)
    v.choose(out, size, reflected, direct)


@routine
def _digamma_past_one(out: Tile, x: Tile, scratch: Tile) -> None:
    """digamma(1 + x) for a positive x, with three temporaries."""
    z, inverse, square = slot(scratch, 0), slot(scratch, 1), slot(scratch, 2)
    v.adds(z, x, _SHIFT)
    _reciprocal(inverse, z)
    v.mul(square, inverse, inverse)
    v.muls(out, square, -1 / 252)
    v.horner(out, square, 1 / 120)
    v.horner(out, square, -1 / 12)
    v.axpy(out, inverse, -0.5)
    v.ln(z, z)
    v.add(out, out, z)
    for offset in range(1, _SHIFT):
        v.adds(z, x, offset)
        _reciprocal(inverse, z)
        v.sub(out, out, inverse)


@unary(Needs(5))
def digamma(out: Tile, x: Tile, scratch: Tile) -> None:
    """The derivative of `lgamma`."""
    base, sine, cosine = slot(scratch, 0), slot(scratch, 1), slot(scratch, 2)
    bits, inverse = slot(scratch, 3), slot(scratch, 4)
    v.abs(sine, x)
    _digamma_past_one(base, sine, slot(scratch, 2))
    _off_whole(sine, x)
    v.abs(cosine, sine)
    v.affine(cosine, cosine, -1.0, 0.5)
    for angle in (sine, cosine):
        v.muls(angle, angle, math.pi)
        small_sine(angle, angle, slot(scratch, 3))
    v.div(cosine, cosine, sine)
    v.muls(cosine, cosine, math.pi)
    v.test(bits, sine, CMPMODE.NE, 0.0)
    v.keep(cosine, bits, cosine, math.nan)
    _reciprocal(inverse, x)
    v.test(bits, x, CMPMODE.LT, 0.0)
    v.choose(cosine, bits, cosine, inverse)
    v.sub(out, base, cosine)
