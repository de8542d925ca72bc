"""LeakyReluGrad: the gradient where the feature is positive, and else its product with a slope."""

from ascend_sim import asc
from ascend_sim.asc import CMPMODE, GlobalAddress
from ascend_sim.kernels.common.elementwise import (
    Selector,
    Tiles,
    choose,
    for_each_tile,
    narrow,
    slot,
    wide_slot,
    widened,
)
from ascend_sim.opdef import Dispatch, Plan
from ascend_sim.tiling.common.elementwise import Layout, Split, layouts_of, split_of


@asc.jit
def _compute(inputs: Tiles, outputs: Tiles, selector: Selector, slope: float, count: int) -> None:
    gradients, backprops = widened(inputs, 0, count), wide_slot(outputs, 0)
    asc.muls(backprops, gradients, slope, count)
    if inputs.tensors[0].dtype == asc.float16:
        # Every chip can compare and select in float16, with twice as many lanes.
        narrow(outputs, 0, count)
        choose(slot(outputs, 0), slot(inputs, 0), slot(inputs, 1), CMPMODE.GT, 0.0, selector, count)
    else:
        choose(backprops, gradients, widened(inputs, 1, count), CMPMODE.GT, 0.0, selector, count)
        narrow(outputs, 0, count)


@asc.jit(check_scalars=False, inline=True)
def leaky_relu_grad(
    gradients: GlobalAddress,
    features: GlobalAddress,
    backprops: GlobalAddress,
    workspace: GlobalAddress,
    split: Split,
    layouts: tuple[Layout, ...],
    slope: float,
) -> None:
    for_each_tile(split, (gradients, features), layouts, (backprops,), _compute, slope)


def dispatch(plan: Plan) -> Dispatch:
    layouts = layouts_of(plan.fields["inputShapes"])
    arguments = split_of(plan), layouts, float(plan.fields["negativeSlope"])
    return Dispatch(leaky_relu_grad, arguments)
