"""The value rules of the Cast operator, on vectors.

Complex types and floats of 8 bits or fewer come in, and go out, as their bits.
"""

import math
from typing import NamedTuple

from ascend_sim._base.dtypes import (
    BFLOAT16,
    BOOL,
    COMPLEX32,
    COMPLEX64,
    FLOAT4_E1M2,
    FLOAT4_E2M1,
    FLOAT8_E4M3FN,
    FLOAT8_E5M2,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    HIFLOAT8,
    INT32,
    INT64,
    UINT8,
    DType,
)
from ascend_sim._base.formats import HIFLOAT8_FIELDS, HIFLOAT8_INFINITY, HIFLOAT8_NAN
from ascend_sim._base.operations import RoundMode
from ascend_sim._engine.values.lanes import DOUBLE, SINGLE, Lanes
from ascend_sim._engine.values.rounding import convert, decode, encode, round_to_integral, rounded

_FRACTION_BITS = 23
_BIAS = 127
_PARTS = {COMPLEX32: FLOAT16, COMPLEX64: FLOAT32}


class _Minifloat(NamedTuple):
    mantissa_bits: int
    least_exponent: int
    """That of the smallest normal number."""
    overflow_code: int
    nan_code: int | None

    @property
    def dropped_bits(self) -> int:
        return _FRACTION_BITS - self.mantissa_bits

    @property
    def bias_shift(self) -> int:
        """The difference from float32's exponent field, in that field's place."""
        return _BIAS + self.least_exponent - 1 << _FRACTION_BITS

    @property
    def smallest(self) -> float:
        return 2.0 ** (self.least_exponent - self.mantissa_bits)


_MINIFLOATS = {
    FLOAT8_E5M2: _Minifloat(2, -14, 0x7C, 0x7E),
    FLOAT8_E4M3FN: _Minifloat(3, -6, 0x7F, 0x7F),
    FLOAT4_E2M1: _Minifloat(1, 0, 7, None),
    FLOAT4_E1M2: _Minifloat(2, 0, 7, None),
}
TINY_FLOATS = (*_MINIFLOATS, HIFLOAT8)


def _with_sign(magnitude: Lanes, codes: Lanes, dtype: DType) -> Lanes:
    return (magnitude.bits() | (codes >> dtype.bits - 1) << 31).view(SINGLE)


def _sign_of(value: Lanes, dtype: DType) -> Lanes:
    return (value.bits() >> 31) << dtype.bits - 1


def _decode_minifloat(bits: Lanes, dtype: DType) -> Lanes:
    form = _MINIFLOATS[dtype]
    codes = bits.to_int(32, is_signed=True)
    code = codes & (1 << dtype.bits - 1) - 1
    normal = ((code << form.dropped_bits) + form.bias_shift).view(SINGLE)
    value = (code < 1 << form.mantissa_bits).choose(code.to(SINGLE) * form.smallest, normal)
    if form.nan_code is not None:
        value = (code >= form.overflow_code).choose(math.nan, value)
        if form.nan_code != form.overflow_code:
            value = code.equals(form.overflow_code).choose(math.inf, value)
    return _with_sign(value, codes, dtype)


def _encode_minifloat(value: Lanes, dtype: DType) -> Lanes:
    form = _MINIFLOATS[dtype]
    if dtype.bits == 4:
        value = rounded(value, BFLOAT16)
    size = abs(value)
    bits = size.bits(is_signed=True)
    to_even = ((bits >> form.dropped_bits) & 1) + ((1 << form.dropped_bits - 1) - 1)
    normal = (bits - form.bias_shift + to_even) >> form.dropped_bits
    # A sum with this has the subnormals' spacing, so the float unit does the rounding.
    rounder = size.of(form.smallest * 2**_FRACTION_BITS)
    subnormal = (size + rounder).bits(is_signed=True) - rounder.bits()
    code = (size < 2.0**form.least_exponent).choose(subnormal, normal)
    code = (code > form.overflow_code).choose(form.overflow_code, code) | _sign_of(value, dtype)
    return value.is_nan().choose(form.nan_code or 0, code)


def _decode_hifloat8(bits: Lanes) -> Lanes:
    codes = bits.to_int(32, is_signed=True)
    code = codes & 0x7F
    exponent = (code < 8).choose(code - 23, 0)
    fraction = (code < 8).choose(0, code << _FRACTION_BITS - 3)
    for first, least, mantissa_bits in HIFLOAT8_FIELDS:
        size = ((code >> mantissa_bits) & least - 1) + least
        signed = (code & least << mantissa_bits).equals(0).choose(size, -size)
        exponent = (code >= first).choose(signed, exponent)
        fraction = (code >= first).choose(code << _FRACTION_BITS - mantissa_bits, fraction)
    value = (exponent + _BIAS << _FRACTION_BITS | fraction & (1 << _FRACTION_BITS) - 1).view(SINGLE)
    value = code.equals(HIFLOAT8_INFINITY).choose(math.inf, code.equals(0).choose(0, value))
    return codes.equals(HIFLOAT8_NAN).choose(math.nan, _with_sign(value, codes, HIFLOAT8))


def _hifloat8_dropped_bits(bits: Lanes) -> Lanes:
    """Return how many bits of a float32's fraction HiFloat8 lacks at its magnitude."""
    size = abs((bits >> _FRACTION_BITS) - _BIAS)
    dropped = size.of(_FRACTION_BITS - 3)
    for least, mantissa_bits in ((4, 2), (8, 1), (16, 0)):
        dropped = (size >= least).choose(_FRACTION_BITS - mantissa_bits, dropped)
    return dropped


def _encode_hifloat8(value: Lanes) -> Lanes:
    bits = abs(value).clamp(2.0**-22, 49152.0).bits(is_signed=True)
    dropped = _hifloat8_dropped_bits(bits)
    # A carry out of the mantissa leaves it zero, so its old width will still do.
    nearest = (bits + (bits.of(1) << dropped - 1)) >> dropped << dropped
    exponent = (nearest >> _FRACTION_BITS) - _BIAS
    mantissa = (nearest & (1 << _FRACTION_BITS) - 1) >> dropped
    code = mantissa + 8
    for first, least, mantissa_bits in HIFLOAT8_FIELDS:
        field = (exponent < 0).choose(-exponent, exponent - least) << mantissa_bits
        code = (abs(exponent) >= least).choose(field + mantissa + first, code)
    code = (exponent < -15).choose(exponent + 23, code) | _sign_of(value, HIFLOAT8)
    return value.is_nan().choose(HIFLOAT8_NAN, (abs(value) < 2.0**-23).choose(0, code))


def _as_number(value: Lanes, source: DType) -> Lanes:
    """Return a real number for each element; of a complex one, the real part."""
    if source in _PARTS:
        return decode(value.to_int(source.bits // 2), _PARTS[source])
    if source in _MINIFLOATS:
        return _decode_minifloat(value, source)
    if source is HIFLOAT8:
        return _decode_hifloat8(value)
    return value.bits(is_signed=True) if source is BOOL else value


def _as_integer(number: Lanes, source: DType, target: DType) -> Lanes:
    """Return an integer whose low bits are the result."""
    if not number.is_float:
        return number
    is_wide = target is INT64 or (target is UINT8 and source is not FLOAT16)
    return convert(number, source, INT64 if is_wide else INT32, RoundMode.CAST_TRUNC)


def converted(value: Lanes, source: DType, target: DType) -> Lanes:
    number = _as_number(value, source)
    if target is BOOL:
        return ~number.equals(0)
    if target.is_integer:
        return _as_integer(number, source, target)
    if not number.is_float:
        number = number.to(DOUBLE if target is FLOAT64 else SINGLE)
    elif source is FLOAT64 and target.bits < 32:
        # Rounding to odd first makes the two roundings act as one.
        number = convert(number, FLOAT64, FLOAT32, RoundMode.CAST_ODD)
    if target in _PARTS:
        bits = encode(number, _PARTS[target]).to_int(target.bits)
        if source not in _PARTS:
            return bits
        imaginary = encode(_as_number(value >> source.bits // 2, source), _PARTS[target])
        return bits | imaginary.to_int(target.bits) << target.bits // 2
    if target in _MINIFLOATS:
        return _encode_minifloat(number, target)
    return _encode_hifloat8(number) if target is HIFLOAT8 else number


def converted_in_mode(value: Lanes, source: DType, target: DType, mode: RoundMode) -> Lanes:
    """Convert to or from a float of 8 bits or fewer. Only the 4-bit ones have a choice of modes."""
    if target.bits == 4:
        form = _MINIFLOATS[target]
        power = (value.bits() & 0x7F80_0000).view(SINGLE).clamp(2.0**form.least_exponent, 8.0)
        step = power * 2.0**-form.mantissa_bits
        value = round_to_integral(value / step, mode) * step
    return converted(value, source, target)
