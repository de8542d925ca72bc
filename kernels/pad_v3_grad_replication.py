"""PadV3GradReplication: edge padding of volumes on A2, and of any rank on 950."""

from ascend_sim.kernels.common.pad_folds import dispatch_folds
from ascend_sim.kernels.common.pad_replication_950 import by_threads, by_tiles
from ascend_sim.opdef import Dispatch, Plan, for_template, record_of
from ascend_sim.tiling.common.pad_replication_950 import Tiling
from ascend_sim.tiling.pad_v3_grad_replication import folds_of

TEMPLATES_950 = {"simd": by_tiles, "simt": by_threads}


def dispatch(plan: Plan) -> Dispatch:
    if plan.template == "cubes":
        return dispatch_folds(plan, folds_of(plan))
    return Dispatch(for_template(plan, TEMPLATES_950), (record_of(plan, Tiling),))
