"""LeakyReluGrad, and the gradients of the element-wise losses."""

from dataclasses import replace
from typing import Any

import numpy as np

from ascend_sim._base.dtypes import FLOAT32, FLOAT64, as_dtype
from ascend_sim._base.reduction import Reduction, as_reduction
from ascend_sim._base.tensors import Array
from ascend_sim._reference.expected import (
    SMALLEST_NORMAL,
    Expected,
    epsilon,
    overflowed,
    single,
    widened,
)

_EPSILON = epsilon(FLOAT32)


def _promoted(*tensors: Array) -> tuple[list[Array], np.dtype[Any]]:
    """Return the values in the type that the chip starts from, and that type."""
    floats = {tensor.dtype for tensor in tensors if as_dtype(tensor.dtype).category == "float"}
    if len(floats) == 1:
        (dtype,) = floats
    else:
        dtype = FLOAT64.numpy if FLOAT64.numpy in floats else FLOAT32.numpy
    return [widened(tensor.astype(dtype)) for tensor in tensors], dtype


def _mean_factor(reduction: object, terms: int) -> float:
    return 1 / max(terms, 1) if as_reduction(reduction) is Reduction.MEAN else 1.0


def _within(exact: Array, roundings: Array | float, floor: Array | float = 0.0) -> Expected:
    """Allow for some float32 roundings, and for what underflow may lose."""
    slack = roundings * _EPSILON * np.abs(exact) + floor + SMALLEST_NORMAL * _EPSILON
    return Expected(np.asarray(exact), np.nan_to_num(slack, posinf=0))


@np.errstate(all="ignore")
def leaky_relu_backward(
    grad_output: Array, self: Array, negative_slope: Any, self_is_result: bool = False
) -> Expected:
    (gradient, x), dtype = _promoted(grad_output, self)
    product = gradient * single(negative_slope)
    if dtype != np.float64:
        product = widened(product.astype(np.float32))
    return Expected(np.where(x > 0, gradient, product))


@np.errstate(all="ignore")
def l1_loss_backward(grad_output: Array, self: Array, target: Array, reduction: object) -> Expected:
    gradient, x, y = np.broadcast_arrays(*_promoted(grad_output, self, target)[0])
    sign = (x > y).astype(np.float64) - (x < y)
    return _within(sign * (gradient * _mean_factor(reduction, x.size)), x.ndim + 1)


@np.errstate(all="ignore")
def smooth_l1_loss_backward(
    grad_output: Array, self: Array, target: Array, reduction: object, beta: float
) -> Expected:
    gradient, x, y = _promoted(grad_output, self, target)[0]
    difference, limit = overflowed(x - y), single(beta)
    inside = difference / limit if limit else difference * 0
    slope = np.where(np.abs(difference) > limit, np.sign(difference), inside)
    underflow = SMALLEST_NORMAL * _EPSILON * (np.abs(gradient) + 2)
    return _within(slope * gradient * _mean_factor(reduction, x.size), x.ndim + 3, underflow)


@np.errstate(all="ignore")
def soft_margin_loss_backward(
    grad_output: Array, self: Array, target: Array, reduction: object
) -> Expected:
    gradient, x, y = np.broadcast_arrays(*_promoted(grad_output, self, target)[0])
    z = overflowed(np.exp(-x * y))
    scaled = gradient * _mean_factor(reduction, x.size)
    # exp magnifies the rounding of its argument.
    roundings = np.nan_to_num(np.abs(x * y) / (1 + z)) + 6
    underflow = SMALLEST_NORMAL * (np.abs(y) + 1) * (np.abs(scaled) + 1)
    expected = _within(overflowed(-y * z) / (1 + z) * scaled, roundings, underflow)
    # A subnormal may become 0, as it always does on 950, and then an infinite factor gives NaN.
    flushed = _flushed(_flushed(overflowed(-y * _flushed(z))) / (1 + z)) * scaled
    return replace(expected, alternative=np.where(np.isnan(flushed), flushed, expected.exact))


def _flushed(values: Array) -> Array:
    return np.where(np.abs(values) < SMALLEST_NORMAL, 0, values)
