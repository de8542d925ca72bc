"""Exact conversions between element types, on vectors.

A 16-bit float is computed as a float32: it is decoded when loaded and encoded when stored.
"""

import math
from collections.abc import Callable

import numpy as np

from ascend_sim._base.dtypes import BFLOAT16, FLOAT16, FLOAT32, FLOAT64, DType
from ascend_sim._base.operations import RoundMode
from ascend_sim._compile.objects import has_cpu_feature
from ascend_sim._engine.values.lanes import DOUBLE, HALF, SINGLE, Lanes

FLOAT16_MAX = 65504.0
_INFINITY_BITS = 0x7F80_0000
_HALF_BIAS_SHIFT = (127 - 15) << 23


def _decode_float16(bits: Lanes) -> Lanes:
    # Without F16C, LLVM calls a helper function that the process may not have.
    if has_cpu_feature("f16c"):
        return bits.view(HALF).to(SINGLE)
    wide = bits.to_int(32)
    magnitude = wide & 0x7FFF
    normal = (magnitude << 13) + _HALF_BIAS_SHIFT
    subnormal = (magnitude.bits(is_signed=True).to(SINGLE) * 2.0**-24).bits()
    finite = (magnitude < 0x0400).choose(subnormal, normal)
    value = (magnitude >= 0x7C00).choose(normal | _INFINITY_BITS, finite)
    return (value | ((wide & 0x8000) << 16)).view(SINGLE)


def _encode_float16(value: Lanes) -> Lanes:
    if has_cpu_feature("f16c"):
        return value.to(HALF).bits()
    bits = abs(value).bits()
    normal = (bits - _HALF_BIAS_SHIFT + 0x0FFF + ((bits >> 13) & 1)) >> 13
    # Adding 0.5 leaves the value in units of 2**-24, rounded by the float unit.
    subnormal = (abs(value) + 0.5).bits() - 0x3F00_0000
    finite = (abs(value) < 2.0**-14).choose(subnormal, normal)
    special = value.is_nan().choose(((bits >> 13) & 0x03FF) | 0x7E00, 0x7C00)
    magnitude = (abs(value) < 65520.0).choose(finite, special)
    return (magnitude | ((value.bits() >> 16) & 0x8000)).to_int(16)


def _encode_bfloat16(value: Lanes) -> Lanes:
    bits = value.bits()
    rounded = bits + 0x7FFF + ((bits >> 16) & 1)
    return (value.is_nan().choose(bits | 0x0040_0000, rounded) >> 16).to_int(16)


_DECODERS: dict[DType, Callable[[Lanes], Lanes]] = {
    FLOAT16: _decode_float16,
    BFLOAT16: lambda bits: (bits.to_int(32) << 16).view(SINGLE),
    FLOAT32: lambda bits: bits.view(SINGLE),
    FLOAT64: lambda bits: bits.view(DOUBLE),
}
_ENCODERS: dict[DType, Callable[[Lanes], Lanes]] = {
    FLOAT16: _encode_float16,
    BFLOAT16: _encode_bfloat16,
    FLOAT32: lambda value: value.to(SINGLE).bits(),
    FLOAT64: lambda value: value.to(DOUBLE).bits(),
}


def decode(bits: Lanes, dtype: DType) -> Lanes:
    """Return the numbers that stored bits stand for."""
    if dtype in _DECODERS:
        return _DECODERS[dtype](bits)
    return bits.bits(is_signed=dtype.category == "int")


def encode(value: Lanes, dtype: DType) -> Lanes:
    """Return the bits to store. Floats round to nearest, ties to even; integers wrap."""
    if dtype in _ENCODERS:
        is_narrow = dtype.bits < 32
        return _ENCODERS[dtype](value.to(SINGLE) if is_narrow else value)
    return value.to_int(dtype.bits)


def rounded(value: Lanes, dtype: DType) -> Lanes:
    return decode(encode(value, dtype), dtype)


def round_to_integral(value: Lanes, mode: RoundMode) -> Lanes:
    if mode is RoundMode.CAST_ROUND:
        whole = value.intrinsic("trunc")
        step = value.of(1).intrinsic("copysign", value)
        return (abs(value - whole) >= 0.5).choose(whole + step, whole)
    names = {
        RoundMode.CAST_FLOOR: "floor",
        RoundMode.CAST_CEIL: "ceil",
        RoundMode.CAST_TRUNC: "trunc",
    }
    return value.intrinsic(names.get(mode, "rint"))


def saturate(value: Lanes, dtype: DType) -> Lanes:
    """Limit integers, or integral floats, to an integer type's range. NaN gives 0."""
    is_signed = dtype.category == "int"
    low = -(1 << dtype.bits - 1) if is_signed else 0
    high = low + (1 << dtype.bits) - 1
    if not value.is_float:
        return value.to_int(64, is_signed=True).clamp(low, high)
    # The limit itself may not be a float, but the power of two above it is.
    largest = np.nextafter(np.array(high + 1, f"f{value.width // 8}"), 0).item()
    inside = value.is_nan().choose(0, value.clamp(low, largest))
    whole = inside.to_int(max(dtype.bits, 32), is_signed=is_signed or dtype.bits < 32)
    return (value >= high + 1).choose(high, whole)


def _narrow(value: Lanes, dtype: DType, mode: RoundMode) -> Lanes:
    """Round a wider float to `dtype`, by correcting the nearest value."""
    if mode is RoundMode.CAST_ROUND:
        # One more unit in the wide type's last place breaks each tie away from zero.
        nudged = (value.bits() | 1).view(value.value.type.element)
        return rounded((abs(value) < math.inf).choose(nudged, value), dtype)
    if mode in (RoundMode.CAST_NONE, RoundMode.CAST_RINT):
        return rounded(value, dtype)
    nearest = encode(value, dtype)
    back = decode(nearest, dtype).to(value.value.type.element)
    inward = (abs(back) > abs(value)).choose(nearest - 1, nearest)
    is_inexact = back.differs(value)
    choices = {
        RoundMode.CAST_TRUNC: inward,
        RoundMode.CAST_ODD: is_inexact.choose(inward | 1, inward),
        RoundMode.CAST_FLOOR: (is_inexact & (value < 0)).choose(inward + 1, inward),
        RoundMode.CAST_CEIL: (is_inexact & (value > 0)).choose(inward + 1, inward),
    }
    return decode(choices[mode], dtype)


def _as_float(value: Lanes) -> Lanes:
    """Return integers as floats that round, in any mode, as the integers would."""
    if value.width <= 16:
        return value.to_int(32, is_signed=True).to(SINGLE)
    if value.width == 32:
        return value.to(DOUBLE)
    # Past 2**53, fold the low bits into one sticky bit so that float64 holds the rest exactly.
    sticky = (value & 0xFFF).differs(0).choose((value & ~0xFFF) | 0x800, value)
    return (abs(value.to(DOUBLE)) >= 2.0**53).choose(sticky, value).to(DOUBLE)


def convert(value: Lanes, source: DType, target: DType, mode: RoundMode) -> Lanes:
    """Return what the Cast instruction makes of decoded values."""
    if target.is_integer:
        return saturate(round_to_integral(value, mode) if value.is_float else value, target)
    if source is target:
        return round_to_integral(value, mode) + 0.0
    if not value.is_float:
        return _narrow(_as_float(value), target, mode)
    return value if target.bits > source.bits else _narrow(value, target, mode)
