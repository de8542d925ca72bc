"""PadV3GradReplicate on A2: edge padding of planes."""

from ascend_sim.kernels._dispatch import Dispatch
from ascend_sim.kernels._pad_folds import dispatch_folds
from ascend_sim.tiling import Plan
from ascend_sim.tiling._pad_planes import folds_of
from ascend_sim.tiling._pads import Mode


def dispatch(plan: Plan) -> Dispatch:
    return dispatch_folds(plan, folds_of(plan, Mode.EDGE))
