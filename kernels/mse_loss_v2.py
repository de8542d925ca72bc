"""MseLossV2: squared differences, stored as they are or summed over all cores."""

from ascend_sim import asc
from ascend_sim.asc import GlobalAddress, GlobalTensor, LocalTensor, TPosition, TQue
from ascend_sim.asc.ext import convert
from ascend_sim.kernels.common.inlets import Inlet, fetch, floats
from ascend_sim.kernels.common.moves import global_tensor, round_up, store
from ascend_sim.kernels.common.sums import (
    BLOCK_FLOATS,
    begin_exchange,
    collect,
    fold_rows,
    publish,
    quotient,
    single,
    store_scalar,
    sum_of_block,
    wait_for_cores,
)
from ascend_sim.opdef import Dispatch, Plan
from ascend_sim.tiling.mse_loss_v2 import MEAN, NONE, Split, split_of


@asc.jit
def _copy_out(out: GlobalTensor, out_que: TQue, differences: LocalTensor, count: int) -> None:
    result = out_que.alloc_tensor(out.dtype)
    if out.dtype == asc.float32:
        asc.mul(result, differences, differences, count)
    else:
        asc.mul(differences, differences, differences, count)
        convert(result, differences, count)
    out_que.enque(result)
    result = out_que.deque(out.dtype)
    store(out, result, count)
    out_que.free_tensor(result)


@asc.jit
def _add_by_halves(lanes: LocalTensor, squares: LocalTensor, count: int, scale: float) -> None:
    padded = round_up(count, BLOCK_FLOATS)
    for index in range(count, padded):
        squares.set_value(index, 0)
    fold_rows(squares, padded // BLOCK_FLOATS, BLOCK_FLOATS)
    asc.axpy(lanes, squares, scale, BLOCK_FLOATS)


@asc.jit(check_scalars=False, inline=True)
def mse_loss(
    x: GlobalAddress,
    target: GlobalAddress,
    flags: GlobalAddress,
    out: GlobalAddress,
    workspace: GlobalAddress,
    t: Split,
) -> None:
    pipe = asc.TPipe()
    x_que, target_que = asc.TQue(TPosition.VECIN, 1), asc.TQue(TPosition.VECIN, 1)
    out_que = asc.TQue(TPosition.VECOUT, 1)
    tile_bytes = t.tile_elems * x.dtype.sizeof()
    pipe.init_buffer(x_que, t.buffers, tile_bytes)
    pipe.init_buffer(target_que, t.buffers, tile_bytes)
    if t.reduction == NONE:
        pipe.init_buffer(out_que, t.buffers, tile_bytes)
    wide_elems = 0 if x.dtype == asc.float32 else t.tile_elems
    wide_x = floats(pipe, wide_elems)
    wide_target = floats(pipe, wide_elems)
    lanes = floats(pipe, 0 if t.reduction == NONE else BLOCK_FLOATS)
    if t.reduction != NONE:
        asc.duplicate(lanes, 0, BLOCK_FLOATS)

    block = asc.get_block_idx()
    first = block * t.core_elems
    end = t.elems if block == asc.get_block_num() - 1 else first + t.core_elems
    partial = 0.0
    for start in range(first, end, t.tile_elems):
        count = min(end - start, t.tile_elems)
        x_slot, values = fetch(Inlet(x_que, wide_x), global_tensor(x + start), count)
        target_slot, targets = fetch(
            Inlet(target_que, wide_target), global_tensor(target + start), count
        )
        asc.sub(values, values, targets, count)
        target_que.free_tensor(target_slot)
        if t.reduction == NONE:
            _copy_out(global_tensor(out + start), out_que, values, count)
        else:
            asc.mul(values, values, values, count)
            if t.is_by_halves:
                _add_by_halves(lanes, values, count, t.scale)
            else:
                asc.reduce_sum(lanes, values, values, count)
                partial = single(partial + lanes.get_value(0))
        x_que.free_tensor(x_slot)
    if t.reduction == NONE:
        return

    partial = sum_of_block(lanes) if t.is_by_halves else partial
    cells = begin_exchange(pipe)
    slots = global_tensor(workspace.reinterpret_cast(asc.float32))
    publish(slots, BLOCK_FLOATS, cells, 0, partial)
    wait_for_cores(flags, cells)
    if block == 0:
        total = collect(slots, BLOCK_FLOATS, cells, not t.is_by_halves)
        if t.reduction == MEAN and not t.is_by_halves:
            total = quotient(cells, total, t.elems)
        store_scalar(out, cells, total)


def dispatch(plan: Plan) -> Dispatch:
    return Dispatch(mse_loss, (split_of(plan),))
