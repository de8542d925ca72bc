"""LeakyReluGrad: gradients and features give backprops."""

from ascend_sim.dtypes import FLOAT32
from ascend_sim.opdef import Plan, Request
from ascend_sim.tiling.common.elementwise import Graph, plan_elementwise


def tile(request: Request) -> Plan:
    gradients, features = request.input(0), request.input(1)
    graph = Graph(8, 10) if gradients.dtype is FLOAT32 else Graph(10, 12)
    fields = {"negativeSlope": request.float_attr("negative_slope", 0.0)}
    return plan_elementwise(request, [gradients, features], graph, fields)
