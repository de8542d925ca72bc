"""TensorMove: a plain copy, which is what a cast to the same type is."""

from ascend_sim.opdef import Plan, Request
from ascend_sim.tiling.common.ranges import Footprint, plan_ranges


def tile(request: Request) -> Plan:
    x, y = request.input(0), request.output(0)
    if y is not None and y.nbytes != x.nbytes:
        raise request.refusal(f"x has {x.nbytes} bytes, but y has {y.nbytes}")
    return plan_ranges(
        request,
        x.nbytes,
        Footprint(source_bits=8, queue_bits=8, scratch_bits=0, reserved_bytes=0),
        template="copy",
        origin="generic",
        fields={},
        why="each byte is moved as one element",
    )
