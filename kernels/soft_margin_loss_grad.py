"""SoftMarginLossGrad: -label * z / (1 + z) times the gradient, z = exp(-prediction * label)."""

from ascend_sim import asc
from ascend_sim.asc import LocalTensor
from ascend_sim.kernels.common.elementwise import Selector
from ascend_sim.kernels.common.loss_gradients import Loss, dispatch_loss
from ascend_sim.opdef import Dispatch, Plan, record_of
from ascend_sim.tiling.common.elementwise import split_along, split_of
from ascend_sim.tiling.soft_margin_loss_grad import Tiling


@asc.jit
def _derivative(
    result: LocalTensor,
    prediction: LocalTensor,
    label: LocalTensor,
    beta: float,
    selector: Selector,
    count: int,
) -> None:
    z = prediction
    asc.muls(label, label, -1.0, count)
    asc.mul(z, prediction, label, count)
    asc.exp(z, z, count)
    asc.mul(result, label, z, count)
    asc.adds(z, z, 1.0, count)
    asc.div(result, result, z, count)


def dispatch(plan: Plan) -> Dispatch:
    loss = Loss(_derivative, 1 / plan.fields["total_num"] if plan.fields["cof_is_mean"] else 1.0)
    if plan.template != "by_axis":
        return dispatch_loss(split_of(plan), plan.fields["inputShapes"], loss)
    t = record_of(plan, Tiling)
    split = split_along(t.max_bro_shape, t.axis, t.a_i, t.buffer_num, t.tiles_main, t.cores_tail)
    return dispatch_loss(split, t.input_shapes, loss)
