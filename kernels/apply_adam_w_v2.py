"""ApplyAdamWV2, on the element-wise template. Each updated tensor is both read and written."""

import math
from typing import NamedTuple

from ascend_sim import asc
from ascend_sim.asc import GlobalAddress, RoundMode
from ascend_sim.kernels.common.elementwise import (
    Selector,
    Tiles,
    for_each_tile,
    narrow,
    slot,
    wide_slot,
    widened,
)
from ascend_sim.kernels.common.moves import global_tensor
from ascend_sim.opdef import Dispatch, Plan, ceil_div, for_template, record_of
from ascend_sim.tiling.apply_adam_w_v2 import Hyperparameters
from ascend_sim.tiling.common.elementwise import Layout, Split, layouts_of


class _Factors(NamedTuple):
    settings: Hyperparameters
    decay: float
    step_size: float
    root_of_correction: float
    is_a2: bool
    """A2 and 950 order the arithmetic differently, and A2 rounds bfloat16 ties away from zero."""


@asc.jit
def _single(value: float) -> float:
    return float(asc.number(value, asc.float32))


@asc.jit
def _factors(step: GlobalAddress, h: Hyperparameters, is_a2: bool) -> _Factors:
    t = _single(_single(float(global_tensor(step).get_value(0))) + 1)
    first_correction = _single(1 - _single(h.beta1**t))
    second_correction = _single(1 - _single(h.beta2**t))
    decay = 1 - _single(h.lr * h.weightDecay)
    root = _single(math.sqrt(second_correction))
    return _Factors(h, decay, h.lr / first_correction, root, is_a2)


@asc.jit
def _compute(inputs: Tiles, outputs: Tiles, selector: Selector, f: _Factors, count: int) -> None:
    h = f.settings
    var, m, v = widened(inputs, 0, count), widened(inputs, 1, count), widened(inputs, 2, count)
    grad = widened(inputs, 3, count)
    new_var, new_m, new_v = wide_slot(outputs, 0), wide_slot(outputs, 1), wide_slot(outputs, 2)
    if h.maximize:
        asc.muls(grad, grad, -1.0, count)
    if f.is_a2:
        asc.sub(new_m, grad, m, count)
        asc.muls(new_m, new_m, 1 - h.beta1, count)
        asc.add(new_m, m, new_m, count)
    else:
        asc.muls(new_m, m, h.beta1, count)
        asc.axpy(new_m, grad, 1 - h.beta1, count)
    asc.mul(grad, grad, grad, count)
    asc.muls(new_v, v, h.beta2, count)
    asc.axpy(new_v, grad, 1 - h.beta2, count)

    update = v
    if h.amsgrad:
        new_maximum = wide_slot(outputs, 3)
        asc.max(new_maximum, widened(inputs, 4, count), new_v, count)
        asc.sqrt(update, new_maximum, count)
    else:
        asc.sqrt(update, new_v, count)
    if f.is_a2:
        asc.muls(update, update, 1 / f.root_of_correction, count)
    else:
        asc.duplicate(grad, f.root_of_correction, count)
        asc.div(update, update, grad, count)
    asc.adds(update, update, h.eps, count)
    asc.div(update, new_m, update, count)
    asc.muls(new_var, var, f.decay, count)
    asc.axpy(new_var, update, -f.step_size, count)

    for index in range(len(outputs.tensors)):
        if f.is_a2 and outputs.tensors[index].dtype == asc.bfloat16:
            asc.cast(slot(outputs, index), wide_slot(outputs, index), RoundMode.CAST_ROUND, count)
        else:
            narrow(outputs, index, count)


@asc.jit(check_scalars=False, inline=True)
def adam_w(
    var: GlobalAddress,
    m: GlobalAddress,
    v: GlobalAddress,
    grad: GlobalAddress,
    step: GlobalAddress,
    workspace: GlobalAddress,
    split: Split,
    layouts: tuple[Layout, ...],
    settings: Hyperparameters,
) -> None:
    f = _factors(step, settings, split.is_round_robin)
    for_each_tile(split, (var, m, v, grad), layouts, (var, m, v), _compute, f)


@asc.jit(check_scalars=False, inline=True)
def adam_w_amsgrad(
    var: GlobalAddress,
    m: GlobalAddress,
    v: GlobalAddress,
    grad: GlobalAddress,
    step: GlobalAddress,
    max_grad_norm: GlobalAddress,
    workspace: GlobalAddress,
    split: Split,
    layouts: tuple[Layout, ...],
    settings: Hyperparameters,
) -> None:
    f = _factors(step, settings, split.is_round_robin)
    inputs, outputs = (var, m, v, grad, max_grad_norm), (var, m, v, max_grad_norm)
    for_each_tile(split, inputs, layouts, outputs, _compute, f)


def _round_robin(plan: Plan, elems: int, buffers: int) -> Split:
    t = plan.fields
    if piece := t.get("numPerPiece"):
        turns, longer_cores = divmod(ceil_div(elems, piece), plan.block_dim)
        return Split(elems, elems, piece, buffers, turns, longer_cores, True)
    longer_cores = t["handleExtraLoopCoreNum"]
    return Split(elems, elems, t["numPerLoop"], buffers, t["loopNumPerCore"], longer_cores, True)


def _ranges(plan: Plan, elems: int, buffers: int) -> Split:
    per_core = plan.fields["blockFormer"]
    tile_elems = min(plan.fields["ubFormer"], per_core)
    return Split(elems, per_core, tile_elems, buffers, ceil_div(per_core, tile_elems))


def dispatch(plan: Plan) -> Dispatch:
    settings = record_of(plan, Hyperparameters)
    split_for = for_template(plan, {"round_robin": _round_robin, "ranges": _ranges})
    split = split_for(plan, plan.fields["totalNum"], plan.fields["bufferNum"])
    kernel, inputs = (adam_w_amsgrad, 5) if settings.amsgrad else (adam_w, 4)
    return Dispatch(kernel, (split, layouts_of(((split.total_elems,),) * inputs), settings))
