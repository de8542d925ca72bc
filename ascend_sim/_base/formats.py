"""The float formats of 8 and 4 bits that NumPy lacks, as tables of their values."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from ascend_sim._base.dtypes import FLOAT4_E1M2, FLOAT4_E2M1, HIFLOAT8, DType

HIFLOAT8_INFINITY = 0x6F
"""The code that 49152 would have."""
HIFLOAT8_NAN = 0x80
HIFLOAT8_FIELDS = ((0x10, 1, 3), (0x20, 2, 3), (0x40, 4, 2), (0x60, 8, 1))
"""For each prefix of a nonzero exponent e: its first code, its least |e|, and its mantissa bits.

After the prefix come the sign of e, then |e| less the least, then the mantissa.
"""

_FLOAT4_MAGNITUDES = {
    FLOAT4_E2M1: (0, 0.5, 1, 1.5, 2, 3, 4, 6),
    FLOAT4_E1M2: (0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75),
}


@cache
def _magnitudes(dtype: DType) -> NDArray[np.float64]:
    """Return the value of each code without its sign bit, with infinity as a number."""
    if dtype is not HIFLOAT8:
        return np.array(_FLOAT4_MAGNITUDES[dtype])
    values = [0.0, *(2.0 ** (code - 23) for code in range(1, 8)), *(1 + m / 8 for m in range(8))]
    for _, least, mantissa_bits in HIFLOAT8_FIELDS:
        steps = 1 << mantissa_bits
        exponents = [sign * size for sign in (1, -1) for size in range(least, 2 * least)]
        values += [2.0**exponent * (1 + m / steps) for exponent in exponents for m in range(steps)]
    return np.array(values)


def decode(codes: NDArray[np.uint8], dtype: DType) -> NDArray[np.float32]:
    table = np.concatenate([_magnitudes(dtype), -_magnitudes(dtype)]).astype(np.float32)
    if dtype is HIFLOAT8:
        specials = [HIFLOAT8_INFINITY, HIFLOAT8_INFINITY | 0x80, HIFLOAT8_NAN]
        table[specials] = np.inf, -np.inf, np.nan
    return np.asarray(table[codes])


def encode(values: NDArray[np.float64], dtype: DType) -> NDArray[np.uint8]:
    """Return the nearest codes. HiFloat8 breaks ties away from zero, and float4 to even."""
    order = np.argsort(_magnitudes(dtype))
    ascending = _magnitudes(dtype)[order]
    midpoints = (ascending[:-1] + ascending[1:]) / 2
    above = order[np.searchsorted(midpoints, np.abs(values), "right")]
    sign = np.signbit(values) << np.int64(dtype.bits - 1)
    if dtype is HIFLOAT8:
        codes = np.where(np.isnan(values), HIFLOAT8_NAN, np.where(above == 0, 0, above | sign))
    else:
        below = order[np.searchsorted(midpoints, np.abs(values), "left")]
        codes = np.where(np.isnan(values), 0, np.where(below % 2 == 0, below, above) | sign)
    return codes.astype(np.uint8)
