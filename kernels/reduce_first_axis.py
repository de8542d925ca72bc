"""The sum or mean over axis 0. A core adds tiles of its columns, then folds the tile's rows."""

from ascend_sim import asc
from ascend_sim.asc import GlobalAddress, GlobalTensor, LocalTensor, TPosition
from ascend_sim.kernels.common.inlets import Inlet, fetch, fetch_rows, floats
from ascend_sim.kernels.common.moves import BLOCK_BYTES, global_tensor, round_up
from ascend_sim.kernels.common.sums import fold_rows, single, store_floats
from ascend_sim.opdef import Dispatch, Plan, record_of
from ascend_sim.tiling.reduce_first_axis import Tiling


@asc.jit
def _sum_columns(sums: LocalTensor, inlet: Inlet, x: GlobalTensor, t: Tiling, width: int) -> None:
    """Leave the sums of `width` columns, of rows taken in groups, at the start of `sums`."""
    pitch = round_up(width, BLOCK_BYTES // x.dtype.sizeof())
    x_pitch = t.group * t.columns
    rows, spare_rows = divmod(t.rows, t.group)
    chunk = max(min(t.tileElems // pitch, rows), 1)
    asc.duplicate(sums, 0, chunk * pitch)
    for first in range(0, rows, chunk):
        count = min(rows - first, chunk)
        slot, values = fetch_rows(inlet, x[first * x_pitch :], x_pitch, count, width, 0)
        asc.add(sums, sums, values, count * pitch)
        inlet.que.free_tensor(slot)
    if spare_rows > 0:
        slot, values = fetch(inlet, x[rows * x_pitch :], spare_rows * t.columns)
        asc.add(sums, sums, values, spare_rows * t.columns)
        inlet.que.free_tensor(slot)
    fold_rows(sums, chunk, pitch)


@asc.jit(check_scalars=False, inline=True)
def reduce_first_axis(
    x: GlobalAddress, y: GlobalAddress, workspace: GlobalAddress, t: Tiling
) -> None:
    pipe = asc.TPipe()
    in_que = asc.TQue(TPosition.VECIN, 1)
    pipe.init_buffer(in_que, t.bufferNum, t.tileElems * x.dtype.sizeof())
    wide = floats(pipe, 0 if x.dtype == asc.float32 else t.tileElems)
    sums = floats(pipe, t.tileElems)

    first = asc.get_block_idx() * t.coreColumns
    end = min(first + t.coreColumns, t.columns)
    for start in range(first, end, t.tileElems):
        count = min(end - start, t.tileElems)
        _sum_columns(sums, Inlet(in_que, wide), global_tensor(x + start), t, t.group * count)
        for index in range(count, t.group * count):
            column = index % count
            sums.set_value(column, single(sums.get_value(column) + sums.get_value(index)))
        if t.divisor > 1:
            asc.muls(sums, sums, 1 / t.divisor, count)
        store_floats(global_tensor(y + start), sums, count)


def dispatch(plan: Plan) -> Dispatch:
    return Dispatch(reduce_first_axis, (record_of(plan, Tiling),))
