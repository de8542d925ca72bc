"""PadV3Grad on 950."""

from ascend_sim.kernels._dispatch import Dispatch, for_template
from ascend_sim.kernels._pad_huge_width import huge_width
from ascend_sim.kernels._pad_simt import simt
from ascend_sim.tiling import Plan
from ascend_sim.tiling._plan import record_of
from ascend_sim.tiling.pad_v3_grad import Tiling

TEMPLATES = {"huge_width": huge_width, "simt": simt}


def dispatch(plan: Plan) -> Dispatch:
    return Dispatch(for_template(plan, TEMPLATES), (record_of(plan, Tiling),))
