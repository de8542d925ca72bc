"""The contract that aclnn's pad gradients share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ascend_sim.dtypes import DType
from ascend_sim.opdef import Example, Program, Sample, Shape, Spec, Value


@dataclass(frozen=True, kw_only=True)
class PadContract:
    padded_axes: int
    """The tensors have one more axis than this, or two with a batch."""
    limits_pads: bool
    """Whether each pad must be smaller than its axis."""
    unbatched_may_be_empty: bool


def outermost_first(padding: Sequence[int], rank: int) -> list[tuple[int, int]]:
    """Return aclnn's padding, which starts at the last axis, as a pair for every axis."""
    pairs = list(zip(padding[0::2], padding[1::2], strict=False))
    return [(0, 0)] * (rank - len(pairs)) + pairs[::-1]


def checked_output(
    program: Program,
    contract: PadContract,
    dtypes: tuple[DType, ...],
    grad_output: Value,
    self: Value,
    padding: Sequence[int],
) -> Value:
    """Make aclnn's checks in its order, and return the output."""
    program.require_dtype(grad_output, dtypes)
    if self.dtype is not grad_output.dtype:
        raise program.refusal(f"self is {self.dtype}, but grad_output is {grad_output.dtype}")
    grad_input = program.output("grad_input", self.spec)
    low = contract.padded_axes + 1
    if self.ndim not in (low, low + 1):
        raise program.refusal(f"self has shape {self.shape}; its rank must be {low} or {low + 1}")
    if grad_output.ndim != self.ndim:
        raise program.refusal(
            f"grad_output {grad_output.shape} and self {self.shape} differ in rank"
        )
    if len(padding) != 2 * contract.padded_axes:
        raise program.refusal(f"padding {padding} must have {2 * contract.padded_axes} values")
    pads = outermost_first(padding, self.ndim)
    for axis in range(self.ndim - contract.padded_axes, self.ndim):
        if contract.limits_pads and max(pads[axis]) >= self.shape[axis]:
            raise program.refusal(
                f"pads {pads[axis]} must each be smaller than the extent {self.shape[axis]} "
                f"of axis {axis} of self"
            )
    padded = tuple(extent + sum(pad) for extent, pad in zip(self.shape, pads, strict=True))
    if grad_output.shape != padded:
        raise program.refusal(
            f"grad_output has shape {grad_output.shape}, but self {self.shape} with padding "
            f"{padding} gives {padded}"
        )
    may_be_empty = 0 not in self.shape[1:] and (self.ndim > low or contract.unbatched_may_be_empty)
    if 0 in (self.size, grad_output.size) and not may_be_empty:
        raise program.refusal(
            f"self {self.shape} or grad_output {grad_output.shape} is empty, which only an empty "
            "batch may be"
        )
    return grad_input


def require_single_wrap(program: Program, shape: Shape, pads: Sequence[tuple[int, int]]) -> None:
    """Refuse a circular pad that is larger than what the opposite, negative pad leaves."""
    for axis, (extent, pair) in enumerate(zip(shape, pads, strict=True)):
        kept = extent + min(*pair, 0)
        if max(pair) > max(kept, 0):
            raise program.refusal(
                f"pads {pair} crop axis {axis} to {kept} elements, too few to wrap around once"
            )


def pad_example(shape: Shape, padded_axes: int) -> Example:
    def tensors(gradient: Spec, attrs: Mapping[str, Any]) -> dict[str, Sample]:
        pads = outermost_first(attrs["padding"], gradient.ndim)
        extents = (
            max(extent - sum(pad), 0) for extent, pad in zip(gradient.shape, pads, strict=False)
        )
        return {"grad_output": Sample(gradient), "self": Sample(Spec(extents, gradient.dtype))}

    return Example(shape=shape, attrs={"padding": (1, 1) * padded_axes}, tensors=tensors)
