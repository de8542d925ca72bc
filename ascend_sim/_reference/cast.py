"""Cast. The result is exact, so each rounding is spelled out."""

import numpy as np

from ascend_sim._base import formats
from ascend_sim._base.dtypes import (
    BFLOAT16,
    BOOL,
    COMPLEX32,
    COMPLEX64,
    COMPLEX128,
    FLOAT4_E1M2,
    FLOAT4_E2M1,
    FLOAT8_E4M3FN,
    FLOAT8_E5M2,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    HIFLOAT8,
    INT4,
    INT32,
    INT64,
    UINT1,
    UINT8,
    UINT64,
    DType,
    as_dtype,
    stored_as,
)
from ascend_sim._base.packed import Packed
from ascend_sim._base.tensors import Array
from ascend_sim._reference.expected import Expected, spacing

_PARTS = {COMPLEX32: FLOAT16, COMPLEX64: FLOAT32, COMPLEX128: FLOAT64}
_LARGEST = {
    FLOAT8_E4M3FN: 448.0,
    FLOAT8_E5M2: 57344.0,
    FLOAT16: 65504.0,
    BFLOAT16: (2 - 2**-7) * 2.0**127,
    FLOAT32: (2 - 2**-23) * 2.0**127,
}


def cast(self: Array | Packed, dtype: object) -> Expected:
    source, target = stored_as(as_dtype(self.dtype)), stored_as(as_dtype(dtype))
    values = np.asarray(self)
    if source is target:
        return Expected(values)
    if source is BOOL:
        values = values.view(np.int8)
    with np.errstate(over="ignore", invalid="ignore"):
        if target in (BOOL, UINT1):
            return Expected(np.asarray(values != 0))
        if target.is_integer:
            return _to_integer(values.real, source, target)
        if target in _PARTS:
            result = np.zeros(values.shape, np.complex64 if target.bits < 128 else np.complex128)
            result.real = _to_float(values.real, _PARTS[target])
            if source in _PARTS:
                result.imag = _to_float(values.imag, _PARTS[target])
            return Expected(result)
        result = _to_float(values.real, target)
        return Expected(result.astype(target.numpy if target.library else np.float32))


def _to_integer(values: Array, source: DType, target: DType) -> Expected:
    if values.dtype.kind in "iu":
        return Expected(_wrapped(values, target))
    values = values.astype(np.float64)
    on_aicpu = _saturated(values, INT64)
    if target is UINT64:
        return Expected(
            np.where(values > 0, _saturated(values, UINT64), _wrapped(on_aicpu, target))
        )
    # Out of range, the vector cores differ from the AI CPU, and the chip decides which one runs.
    is_wide = target is INT64 or (target is UINT8 and source is not FLOAT16)
    on_vector_cores = on_aicpu if is_wide else _saturated(values, INT32)
    return Expected(_wrapped(on_vector_cores, target), alternative=_wrapped(on_aicpu, target))


def _wrapped(values: Array, target: DType) -> Array:
    if target is INT4:
        return np.asarray((values.astype(np.int8) & 15 ^ 8) - 8)
    return values.astype(target.numpy)


def _saturated(values: Array, dtype: DType) -> Array:
    limits = np.iinfo(dtype.numpy)
    is_inside = (values > limits.min) & (values < float(limits.max + 1))
    result = np.where(is_inside, values, 0).astype(dtype.numpy)
    result[values <= limits.min] = limits.min
    result[values >= float(limits.max + 1)] = limits.max
    return result


def _to_float(values: Array, target: DType) -> Array:
    """Return the result's values in float64."""
    if values.dtype.kind in "iu" and target is not FLOAT64:
        values = values.astype(np.float32)
    values = values.astype(np.float64)
    if target in (FLOAT4_E2M1, FLOAT4_E1M2):
        values = _nearest(values, BFLOAT16)
    if target in (FLOAT4_E2M1, FLOAT4_E1M2, HIFLOAT8):
        return formats.decode(formats.encode(values, target), target).astype(np.float64)
    return values if target is FLOAT64 else _nearest(values, target)


def _nearest(values: Array, target: DType) -> Array:
    step = spacing(values, target)
    nearest = np.rint(values / step) * step
    overflow = np.nan if target is FLOAT8_E4M3FN else np.copysign(np.inf, values)
    return np.where(np.abs(nearest) > _LARGEST[target], overflow, nearest)
