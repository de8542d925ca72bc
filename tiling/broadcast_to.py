"""BroadcastTo, with which MseLoss expands an input before its own launch."""

from ascend_sim.opdef import Plan, Request
from ascend_sim.tiling.common.elementwise import plan_elementwise


def tile(request: Request) -> Plan:
    y = request.output(0)
    if y is None:
        raise request.refusal("the output is missing, and only it gives the shape")
    return plan_elementwise(request, [request.input(0), y], None, {})
