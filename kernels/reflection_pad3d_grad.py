"""ReflectionPad3dGrad on A2: reflect padding of volumes."""

from ascend_sim.kernels.common.pad_folds import dispatch_folds
from ascend_sim.opdef import Dispatch, Plan
from ascend_sim.tiling.reflection_pad3d_grad import folds_of


def dispatch(plan: Plan) -> Dispatch:
    return dispatch_folds(plan, folds_of(plan))
