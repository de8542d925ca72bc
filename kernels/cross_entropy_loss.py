"""CrossEntropyLoss on A2 and 950."""

import math

from ascend_sim import asc
from ascend_sim.asc import GlobalAddress
from ascend_sim.kernels.common.cross_entropy_full_load import Steps, full_load
from ascend_sim.kernels.common.cross_entropy_passes import Chunks, three_passes
from ascend_sim.kernels.common.inlets import floats
from ascend_sim.kernels.common.sums import BLOCK_FLOATS, store_scalar
from ascend_sim.opdef import Dispatch, Plan, Reduction, ceil_div, for_template, record_of
from ascend_sim.tiling.cross_entropy_loss import Objective


@asc.jit(check_scalars=False, inline=True)
def empty(
    x: GlobalAddress,
    target: GlobalAddress,
    weight: GlobalAddress,
    loss: GlobalAddress,
    log_prob: GlobalAddress,
    workspace: GlobalAddress,
    o: Objective,
) -> None:
    if o.reduction != Reduction.NONE:
        cells = floats(asc.TPipe(), BLOCK_FLOATS)
        store_scalar(loss, cells, math.nan if o.reduction == Reduction.MEAN else 0.0)


def _three_pass(plan: Plan, objective: Objective) -> Dispatch:
    elems = plan.fields["inputUbSize"]
    chunks = Chunks(elems, ceil_div(objective.classes, elems), 0, plan.fields["frontBatchNum"])
    return Dispatch(three_passes, (objective, chunks))


def _big_c(plan: Plan, objective: Objective) -> Dispatch:
    fields = plan.fields
    levels = fields["cacheStart"] + 1
    chunks = Chunks(fields["cOnceNum"], fields["kTimes"], levels, fields["onceNSize"])
    return Dispatch(three_passes, (objective, chunks))


def _full_load(plan: Plan, objective: Objective) -> Dispatch:
    return Dispatch(full_load, (objective, record_of(plan, Steps)))


def _empty(plan: Plan, objective: Objective) -> Dispatch:
    return Dispatch(empty, (objective,))


_TEMPLATES = {"three_pass": _three_pass, "big_c": _big_c, "full_load": _full_load, "empty": _empty}


def dispatch(plan: Plan) -> Dispatch:
    return for_template(plan, _TEMPLATES)(plan, record_of(plan, Objective))
