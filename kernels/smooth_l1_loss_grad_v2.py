"""SmoothL1LossGradV2: the gradient times the difference over beta, which stops at 1 and -1."""

from ascend_sim import asc
from ascend_sim.kernels._dispatch import Dispatch
from ascend_sim.kernels._elementwise import Selector, Tiles, operand
from ascend_sim.kernels._loss_gradients import Constants, loss_gradient, put_signs
from ascend_sim.tiling import Plan
from ascend_sim.tiling._elementwise import layouts_of, split_of

_TINY = 2.0**-64


@asc.jit
def _compute(
    inputs: Tiles, outputs: Tiles, selector: Selector, constants: Constants, count: int
) -> None:
    prediction, label, gradient = operand(inputs, 0), operand(inputs, 1), operand(inputs, 2)
    result = operand(outputs, 0)
    beta = constants.beta
    asc.sub(prediction, prediction, label, count)
    if 0 < beta < _TINY:
        # The reciprocal of such a beta may not be a float32.
        asc.muls(result, prediction, 1 / _TINY, count)
        asc.muls(result, result, _TINY / beta, count)
    else:
        asc.muls(result, prediction, 1 / beta if beta != 0 else 0.0, count)
    put_signs(result, prediction, beta, label, selector, count)
    asc.mul(result, result, gradient, count)
    if constants.mean_factor != 1:
        asc.muls(result, result, constants.mean_factor, count)


def dispatch(plan: Plan) -> Dispatch:
    layouts = layouts_of(plan.fields["inputShapes"])
    constants = Constants(plan.fields["reduceElts"], plan.fields["sigma"])
    return Dispatch(loss_gradient, (split_of(plan), layouts, _compute, constants))
