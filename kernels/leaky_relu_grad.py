"""LeakyReluGrad: the gradient where the feature is positive, and else its product with a slope."""

from ascend_sim import asc
from ascend_sim.asc import CMPMODE, GlobalAddress
from ascend_sim.kernels._dispatch import Dispatch
from ascend_sim.kernels._elementwise import Selector, Tiles, choose, for_each_tile, operand
from ascend_sim.tiling import Plan
from ascend_sim.tiling._elementwise import Layout, Split, layouts_of, split_of


@asc.jit
def _compute(inputs: Tiles, outputs: Tiles, selector: Selector, slope: float, count: int) -> None:
    gradients, features, backprops = operand(inputs, 0), operand(inputs, 1), operand(outputs, 0)
    asc.muls(backprops, gradients, slope, count)
    choose(backprops, gradients, features, CMPMODE.GT, 0.0, selector, count)


@asc.jit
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
    is_broadcast = any(layout.is_broadcast for layout in layouts)
    return Dispatch(leaky_relu_grad, arguments, is_extrapolated=is_broadcast)
