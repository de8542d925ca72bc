"""L1LossGrad. Its inputs are the gradient, the prediction and the label."""

from ascend_sim.opdef import Plan, Request
from ascend_sim.tiling.common.elementwise import plan_elementwise
from ascend_sim.tiling.common.loss_gradients import graph_for, mean_factor


def tile(request: Request) -> Plan:
    gradient, _, label = inputs = [request.input(index) for index in range(3)]
    # The vendor's aclnn call expands the label first. Ours names the shape that it would have.
    averaged = request.attrs.get("mean_shape", label.shape)
    fields = {"reduceElts": mean_factor(request, tuple(averaged))}
    return plan_elementwise(request, inputs, graph_for(gradient), fields)
