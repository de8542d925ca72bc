"""The casts that the vendor sends to the AI CPU, which converts as C++ does."""

import numpy as np

from ascend_sim.dtypes import BFLOAT16, BOOL, FLOAT32, UINT1, UINT64, DType, as_dtype, stored_as
from ascend_sim.opdef import Array, Packed, array_of


def cast_on_aicpu(x: Array | Packed, y: Array | Packed) -> None:
    values = np.asarray(x).reshape(-1)
    if values.dtype == np.bool_:
        values = values.view(np.int8)
    target = stored_as(as_dtype(y.dtype))
    with np.errstate(over="ignore", invalid="ignore"):
        if target is UINT1:
            result = np.packbits(values != 0, bitorder="little")
        else:
            result = _converted(values, target)
        array_of(y).reshape(-1)[...] = result


def _converted(values: Array, target: DType) -> Array:
    """Return values that an assignment then rounds, or wraps, to the result."""
    if target is BOOL:
        return np.asarray(values != 0)
    if target.category == "complex":
        return values.astype(np.float32) if as_dtype(values.dtype) is BFLOAT16 else values
    values = values.real
    is_integer = as_dtype(values.dtype).is_integer
    if target.is_integer:
        return values if is_integer else _truncated(values.astype(np.float64), target)
    if target is BFLOAT16 and values.dtype == np.float64:
        return _rounded_to_odd(values)
    return values.astype(np.float32) if target.bits < 32 and values.dtype != np.float64 else values


def _truncated(values: Array, target: DType) -> Array:
    """Return the bits of the nearest int64 towards zero; for uint64, the range goes further."""
    limit = 2.0**64 if target is UINT64 else 2.0**63
    inside = np.nan_to_num(values).clip(-(2.0**63), np.nextafter(limit, 0))
    whole = np.where(inside >= 2.0**63, inside - 2.0**64, inside).astype(np.int64)
    return np.where(values >= limit, -1 if target is UINT64 else (1 << 63) - 1, whole)


def _rounded_to_odd(values: Array) -> Array:
    """Return float32 values that round to a narrower type as the float64 ones would."""
    nearest = values.astype(FLOAT32.numpy)
    inward = nearest.view(np.uint32) - (np.abs(nearest) > np.abs(values))
    result: Array = (inward | (nearest != values)).view(np.float32)
    return result
