"""SoftMarginLossGrad: -label * z / (1 + z) times the gradient, z = exp(-prediction * label)."""

from ascend_sim import asc
from ascend_sim.kernels._dispatch import Dispatch
from ascend_sim.kernels._elementwise import Selector, Tiles, operand
from ascend_sim.kernels._loss_gradients import Constants, loss_gradient
from ascend_sim.tiling import Plan
from ascend_sim.tiling._elementwise import layouts_of, split_along, split_of
from ascend_sim.tiling._plan import record_of
from ascend_sim.tiling.soft_margin_loss_grad import Tiling


@asc.jit
def _compute(
    inputs: Tiles, outputs: Tiles, selector: Selector, constants: Constants, count: int
) -> None:
    prediction, label, gradient = operand(inputs, 0), operand(inputs, 1), operand(inputs, 2)
    result = operand(outputs, 0)
    z = prediction
    asc.muls(label, label, -1.0, count)
    asc.mul(z, prediction, label, count)
    asc.exp(z, z, count)
    asc.mul(result, label, z, count)
    asc.adds(z, z, 1.0, count)
    asc.div(result, result, z, count)
    if constants.mean_factor != 1:
        asc.muls(gradient, gradient, constants.mean_factor, count)
    asc.mul(result, result, gradient, count)


def dispatch(plan: Plan) -> Dispatch:
    if plan.template == "by_axis":
        t = record_of(plan, Tiling)
        shapes = t.input_shapes
        split = split_along(
            t.max_bro_shape, t.axis, t.a_i, t.buffer_num, t.tiles_main, t.cores_tail
        )
    else:
        shapes, split = plan.fields["inputShapes"], split_of(plan)
    constants = Constants(1 / plan.fields["total_num"] if plan.fields["cof_is_mean"] else 1.0)
    return Dispatch(loss_gradient, (split, layouts_of(shapes), _compute, constants))
