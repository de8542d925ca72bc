"""L1LossGrad: sign(prediction - label) times the gradient. Equal values and NaN have sign 0."""

from ascend_sim import asc
from ascend_sim.asc import LocalTensor
from ascend_sim.kernels.common.elementwise import Selector
from ascend_sim.kernels.common.loss_gradients import Loss, dispatch_loss, put_signs
from ascend_sim.opdef import Dispatch, Plan
from ascend_sim.tiling.common.elementwise import split_of


@asc.jit
def _derivative(
    result: LocalTensor,
    prediction: LocalTensor,
    label: LocalTensor,
    beta: float,
    selector: Selector,
    count: int,
) -> None:
    asc.sub(prediction, prediction, label, count)
    asc.duplicate(result, 0.0, count)
    put_signs(result, prediction, 0.0, label, selector, count)


def dispatch(plan: Plan) -> Dispatch:
    loss = Loss(_derivative, plan.fields["reduceElts"], gradient_index=0)
    return dispatch_loss(split_of(plan), plan.fields["inputShapes"], loss)
