"""The gradient of a pad: each padded element goes back to the element that it was a copy of."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ascend_sim._base.dtypes import FLOAT32, FLOAT64, as_dtype
from ascend_sim._base.tensors import Array
from ascend_sim._reference.expected import Expected, epsilon, widened

_NUMPY_MODES = {"edge": "edge", "reflect": "reflect", "symmetric": "symmetric", "circular": "wrap"}


def _origins(size: int, leading: int, trailing: int, mode: str) -> Array:
    """Pad the indices of an axis. A constant pad has the index `size`."""
    indices = np.arange(size)
    front, back = max(-leading, 0), max(-trailing, 0)
    added = max(leading, 0), max(trailing, 0)
    if mode == "constant" or size == 0:
        padded = np.pad(indices, added, constant_values=size)
    elif mode == "circular":
        # PyTorch crops first and wraps what is left.
        return np.pad(indices[front : size - back], added, "wrap")
    else:
        padded = np.pad(indices, added, _NUMPY_MODES[mode])  # type: ignore[call-overload]
    return padded[front : len(padded) - back]


def _fold(values: Array, pads: Sequence[tuple[int, int]], mode: str) -> Array:
    for axis, (leading, trailing) in enumerate(pads):
        if leading == trailing == 0:
            continue
        size = values.shape[axis] - leading - trailing
        origins = _origins(size, leading, trailing, mode)
        padded = np.moveaxis(values, axis, 0)
        folded = np.zeros_like(padded, shape=(size + 1, *padded.shape[1:]))
        # The elements between the pads go back in one piece, which is much faster.
        own = slice(max(leading, 0), max(len(padded) - max(trailing, 0), 0))
        folded[max(-leading, 0) :][: len(padded[own])] = padded[own]
        for index in (*range(min(own.start, len(padded))), *range(own.stop, len(padded))):
            folded[origins[index]] += padded[index]
        values = np.moveaxis(folded[:size], 0, axis)
    return values


def pad_backward(gradient: Array, pads: Sequence[tuple[int, int]], mode: str) -> Expected:
    """Fold a gradient whose `pads` are (leading, trailing) for every axis, outermost first."""
    if as_dtype(gradient.dtype).is_integer:
        return Expected(_fold(gradient, pads, mode))
    accumulator = FLOAT64 if gradient.dtype in (np.float64, np.complex128) else FLOAT32
    values = widened(gradient)
    with np.errstate(invalid="ignore", over="ignore"):
        is_padded = [pad != (0, 0) for pad in pads]
        ones = np.ones(
            [size if padded else 1 for size, padded in zip(values.shape, is_padded, strict=True)]
        )
        slack = _fold(ones, pads, mode) * epsilon(accumulator) * _fold(np.abs(values), pads, mode)
        return Expected(_fold(values, pads, mode), slack)


def innermost_first(padding: Sequence[int], rank: int) -> list[tuple[int, int]]:
    """Return PyTorch's and aclnn's padding as a pair for every axis, outermost first."""
    pairs = list(zip(padding[0::2], padding[1::2], strict=True))
    return [(0, 0)] * (rank - len(pairs)) + pairs[::-1]


def circular_pad_backward(grad_output: Array, self: Array, padding: Sequence[int]) -> Expected:
    return pad_backward(grad_output, innermost_first(padding, grad_output.ndim), "circular")


def reflection_pad_backward(grad_output: Array, self: Array, padding: Sequence[int]) -> Expected:
    return pad_backward(grad_output, innermost_first(padding, grad_output.ndim), "reflect")


def replication_pad_backward(grad_output: Array, self: Array, padding: Sequence[int]) -> Expected:
    return pad_backward(grad_output, innermost_first(padding, grad_output.ndim), "edge")


def pad_v3_grad(
    x: Array, paddings: ArrayLike, mode: str = "reflect", paddings_contiguous: bool = True
) -> Expected:
    values = np.asarray(paddings)
    pairs = values.reshape(-1, 2) if paddings_contiguous else values.reshape(2, -1).T
    return pad_backward(x, list(map(tuple, pairs.tolist())), mode.lower())
