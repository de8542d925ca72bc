"""SmoothL1LossGradV2. Its inputs are the prediction, the label and the gradient."""

from ascend_sim.opdef import Plan, Request
from ascend_sim.tiling.common.elementwise import plan_elementwise
from ascend_sim.tiling.common.loss_gradients import graph_for, mean_factor


def tile(request: Request) -> Plan:
    prediction, _, gradient = inputs = [request.input(index) for index in range(3)]
    sigma = request.float_attr("sigma", 1.0)
    if sigma < 0:
        raise request.refusal(f"sigma is {sigma}, and must not be negative")
    fields = {"sigma": sigma, "reduceElts": mean_factor(request, prediction.shape)}
    return plan_elementwise(request, inputs, graph_for(gradient), fields)
