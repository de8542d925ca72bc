"""Picks the kernel for a plan of PadV4Grad or PadV3GradReplicate."""

from ascend_sim.kernels.common.pad_bands import fold_planes
from ascend_sim.kernels.common.pad_folds import dispatch_folds
from ascend_sim.kernels.common.pad_one_axis import fold_one_axis
from ascend_sim.opdef import Dispatch, Plan
from ascend_sim.tiling.common.pad_models import Template, plane_layout
from ascend_sim.tiling.common.pad_planes import folds_of
from ascend_sim.tiling.common.pads import Mode


def dispatch_planes(plan: Plan, mode: Mode) -> Dispatch:
    folds = folds_of(plan, mode)
    layout = plane_layout(plan, folds)
    if layout is None:
        return dispatch_folds(plan, folds)
    has_one_axis = layout.template in (Template.H_ONLY, Template.W_ONLY)
    return Dispatch(fold_one_axis if has_one_axis else fold_planes, (folds, layout))
