"""PadV3GradReplication on A2: edge padding of volumes."""

from ascend_sim.kernels.common.pad_folds import dispatch_folds
from ascend_sim.opdef import Dispatch, Plan
from ascend_sim.tiling.pad_v3_grad_replication import folds_of


def dispatch(plan: Plan) -> Dispatch:
    return dispatch_folds(plan, folds_of(plan))
