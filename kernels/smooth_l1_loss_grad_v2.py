"""SmoothL1LossGradV2: the gradient times the difference over beta, which stops at 1 and -1."""

from ascend_sim import asc
from ascend_sim.asc import LocalTensor
from ascend_sim.asc.ext import has_mins_and_maxs
from ascend_sim.kernels.common.elementwise import Selector
from ascend_sim.kernels.common.loss_gradients import Loss, dispatch_loss, put_signs
from ascend_sim.opdef import Dispatch, Plan
from ascend_sim.tiling.common.elementwise import split_of

_TINY = 2.0**-64


@asc.jit
def _derivative(
    result: LocalTensor,
    prediction: LocalTensor,
    label: LocalTensor,
    beta: float,
    selector: Selector,
    count: int,
) -> None:
    difference = prediction
    asc.sub(difference, prediction, label, count)
    if 0 < beta < _TINY:
        # The reciprocal of such a beta may not be a float32.
        asc.muls(result, difference, 1 / _TINY, count)
        asc.muls(result, result, _TINY / beta, count)
    else:
        asc.muls(result, difference, 1 / beta if beta != 0 else 0.0, count)
    if beta > 0 and has_mins_and_maxs():
        asc.mins(result, result, 1.0, count)
        asc.maxs(result, result, -1.0, count)
    else:
        put_signs(result, difference, beta, label, selector, count)


def dispatch(plan: Plan) -> Dispatch:
    loss = Loss(_derivative, plan.fields["reduceElts"], plan.fields["sigma"])
    return dispatch_loss(split_of(plan), plan.fields["inputShapes"], loss)
