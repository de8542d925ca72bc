"""The kernel of the element-wise loss gradients: a loss's derivative times the incoming gradient.

Each loss supplies `derivative(result, prediction, label, beta, selector, count)`, which may
overwrite its inputs.
"""

from collections.abc import Callable
from typing import NamedTuple

from ascend_sim import asc
from ascend_sim.asc import CMPMODE, GlobalAddress, LocalTensor
from ascend_sim.kernels.common.elementwise import (
    Selector,
    Tiles,
    choose,
    for_each_tile,
    narrow,
    wide_slot,
    widened,
)
from ascend_sim.kernels.common.moves import global_tensor
from ascend_sim.opdef import Dispatch, Shape
from ascend_sim.tiling.common.elementwise import Layout, Split, layouts_of


class Loss(NamedTuple):
    derivative: Callable[..., None]
    mean_factor: float
    beta: float = 0.0
    gradient_index: int = 2
    """The gradient is the first input or the last. The prediction comes before the label."""


@asc.jit
def put_signs(
    dst: LocalTensor,
    x: LocalTensor,
    limit: float,
    spare: LocalTensor,
    selector: Selector,
    count: int,
) -> None:
    """Put the sign of `x` in `dst` wherever its magnitude is above the limit."""
    asc.duplicate(spare, 1.0, count)
    choose(dst, spare, x, CMPMODE.GT, limit, selector, count)
    asc.duplicate(spare, -1.0, count)
    choose(dst, spare, x, CMPMODE.LT, -limit, selector, count)


@asc.jit
def _compute(
    inputs: Tiles, outputs: Tiles, selector: Selector, constants: tuple[Loss, float], count: int
) -> None:
    loss, factor = constants
    result = wide_slot(outputs, 0)
    prediction, label = widened(inputs, 0, count), widened(inputs, 1, count)
    loss.derivative(result, prediction, label, loss.beta, selector, count)
    if len(inputs.tensors) == 2:
        asc.muls(result, result, factor, count)
    else:
        gradient = widened(inputs, 2, count)
        if factor != 1:
            asc.muls(gradient, gradient, factor, count)
        asc.mul(result, result, gradient, count)
    narrow(outputs, 0, count)


@asc.jit(check_scalars=False, inline=True)
def loss_gradient(
    x0: GlobalAddress,
    x1: GlobalAddress,
    x2: GlobalAddress,
    y: GlobalAddress,
    workspace: GlobalAddress,
    split: Split,
    layouts: tuple[Layout, ...],
    loss: Loss,
    is_gradient_scalar: bool,
) -> None:
    prediction, label, gradient = (x1, x2, x0) if loss.gradient_index == 0 else (x0, x1, x2)
    if is_gradient_scalar:
        factor = global_tensor(gradient).get_value(0) * loss.mean_factor
        for_each_tile(split, (prediction, label), layouts, (y,), _compute, (loss, factor))
    else:
        inputs = prediction, label, gradient
        for_each_tile(split, inputs, layouts, (y,), _compute, (loss, loss.mean_factor))


def dispatch_loss(split: Split, input_shapes: tuple[Shape, ...], loss: Loss) -> Dispatch:
    shapes = list(input_shapes)
    gradient = shapes.pop(loss.gradient_index)
    is_scalar = all(extent == 1 for extent in gradient)
    return Dispatch(loss_gradient, (split, layouts_of((*shapes, gradient)), loss, is_scalar))
