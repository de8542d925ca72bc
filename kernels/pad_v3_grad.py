"""PadV3Grad: 950's templates for every mode, and the plane kernel for 310P and 910."""

from ascend_sim.kernels.common.pad_folds import dispatch_folds
from ascend_sim.kernels.common.pad_huge_width import huge_width
from ascend_sim.kernels.common.pad_simt import by_threads
from ascend_sim.kernels.common.pad_slabs import slabs
from ascend_sim.opdef import Dispatch, Plan, for_template, record_of
from ascend_sim.tiling.common.pad_folds import Folds
from ascend_sim.tiling.pad_v3_grad import Tiling

TEMPLATES = {
    "huge_width": Dispatch(huge_width, ()),
    "normal": Dispatch(slabs, (False,)),
    "gather": Dispatch(slabs, (True,)),
    "simt": Dispatch(by_threads, ()),
}


def dispatch(plan: Plan) -> Dispatch:
    if plan.template == "planes":
        return dispatch_folds(plan, record_of(plan, Folds))
    chosen = for_template(plan, TEMPLATES)
    return Dispatch(chosen.kernel, (record_of(plan, Tiling), *chosen.arguments))
