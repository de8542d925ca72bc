"""L1LossGrad: sign(prediction - label) times the gradient. Equal values and NaN have sign 0."""

from ascend_sim import asc
from ascend_sim.kernels._dispatch import Dispatch
from ascend_sim.kernels._elementwise import Selector, Tiles, operand
from ascend_sim.kernels._loss_gradients import Constants, loss_gradient, put_signs
from ascend_sim.tiling import Plan
from ascend_sim.tiling._elementwise import layouts_of, split_of


@asc.jit
def _compute(
    inputs: Tiles, outputs: Tiles, selector: Selector, constants: Constants, count: int
) -> None:
    gradient, prediction, label = operand(inputs, 0), operand(inputs, 1), operand(inputs, 2)
    result = operand(outputs, 0)
    asc.sub(prediction, prediction, label, count)
    asc.duplicate(result, 0.0, count)
    put_signs(result, prediction, 0.0, label, selector, count)
    asc.muls(gradient, gradient, constants.mean_factor, count)
    asc.mul(result, result, gradient, count)


def dispatch(plan: Plan) -> Dispatch:
    layouts = layouts_of(plan.fields["inputShapes"])
    constants = Constants(plan.fields["reduceElts"])
    return Dispatch(loss_gradient, (split_of(plan), layouts, _compute, constants))
