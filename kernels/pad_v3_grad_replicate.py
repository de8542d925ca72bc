"""PadV3GradReplicate on A2: edge padding of planes."""

from ascend_sim.kernels.common.pad_folds import dispatch_folds
from ascend_sim.opdef import Dispatch, Plan
from ascend_sim.tiling.common.pad_planes import folds_of
from ascend_sim.tiling.common.pads import Mode


def dispatch(plan: Plan) -> Dispatch:
    return dispatch_folds(plan, folds_of(plan, Mode.EDGE))
