"""PadV4Grad on A2: reflect padding of planes."""

from ascend_sim.kernels.common.pad_planes import dispatch_planes
from ascend_sim.opdef import Dispatch, Plan
from ascend_sim.tiling.common.pads import Mode


def dispatch(plan: Plan) -> Dispatch:
    return dispatch_planes(plan, Mode.REFLECT)
