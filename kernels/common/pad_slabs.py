"""950's mirror templates for rows that fit the UB: normal, and gather for the narrowest.

A tile is a slab: some indices of the split axis, with the inner axes whole, pads included. Its
images on the split and outer axes are loaded and added; the inner axes then fold within the UB.
Normal pads each row to whole blocks. Gather keeps rows dense, and packs them into registers.
"""

from typing import NamedTuple

from ascend_sim import asc
from ascend_sim.asc import GlobalAddress, GlobalTensor, LocalTensor, TPosition, TQue
from ascend_sim.asc.ext import Rows, accumulate, move
from ascend_sim.kernels.common.moves import (
    BLOCK_BYTES,
    global_tensor,
    load,
    load_rows,
    round_up,
    store,
    store_rows,
)
from ascend_sim.kernels.common.pad_runs import LEADING, TRAILING, into_y, run_of, targets
from ascend_sim.kernels.common.pad_sources import axis_of, outer_source
from ascend_sim.tiling.pad_v3_grad import Tiling


class _Work(NamedTuple):
    x: GlobalTensor
    in_que: TQue
    sums: LocalTensor
    images: LocalTensor
    """Gather only: where the images on the split axis are summed before they are reversed."""
    pitch: int
    """Of a row of x in the UB."""
    slice_rows: int
    """The rows of x in one index of the split axis."""
    is_gather: bool


@asc.jit
def _add_slices(
    sums: LocalTensor, work: _Work, t: Tiling, position: int, first: int, count: int
) -> None:
    """Add some slices of the split axis, from every source of a position on the outer axes."""
    width = t.inShape[t.dimNum - 1]
    rows = count * work.slice_rows
    for which in range(outer_source(t, t.ubAxis, position, 0)[1]):
        offset = outer_source(t, t.ubAxis, position, which)[0] + first * t.inStride[t.ubAxis]
        slab = work.in_que.alloc_tensor(work.x.dtype)
        if work.is_gather:
            load(slab, work.x[offset:], rows * width)
            layout = Rows(rows * width)
        else:
            load_rows(slab, work.pitch, work.x[offset:], width, rows, width)
            layout = Rows(width, rows, work.pitch, work.pitch)
        work.in_que.enque(slab)
        slab = work.in_que.deque(work.x.dtype)
        accumulate(sums, slab, layout)
        work.in_que.free_tensor(slab)


@asc.jit
def _fold_split_axis(work: _Work, t: Tiling, position: int, start: int, stop: int) -> None:
    size = work.slice_rows * work.pitch
    for part in (LEADING, TRAILING):
        run = into_y(run_of(axis_of(t, t.ubAxis), t.mode, part), start, stop)
        if work.is_gather and run.length > 0:
            asc.duplicate(work.images, 0, run.length * size)
            _add_slices(work.images, work, t, position, run.source, run.length)
        for index in range(run.length):
            sums = work.sums[(run.target - index - start) * size :]
            if work.is_gather:
                accumulate(sums, work.images[index * size :], Rows(size))
            else:
                _add_slices(sums, work, t, position, run.source + index, 1)


@asc.jit
def _fold_inner_axes(work: _Work, t: Tiling, rows: int) -> None:
    last = t.dimNum - 1
    for axis in range(t.ubAxis + 1, last):
        size = t.inStride[axis] // t.inShape[last] * work.pitch
        pitch = t.inShape[axis] * size
        layout = Rows(size, rows * work.pitch // pitch, pitch, pitch, work.is_gather)
        for part in (LEADING, TRAILING):
            run = run_of(axis_of(t, axis), t.mode, part)
            for index in range(run.length):
                target, source = t.leftPad[axis] + run.target - index, run.source + index
                accumulate(work.sums[target * size :], work.sums[source * size :], layout)
    for part in (LEADING, TRAILING):
        run = run_of(axis_of(t, last), t.mode, part)
        layout = Rows(run.length, rows, work.pitch, work.pitch, work.is_gather)
        if run.length > 0:
            target = t.leftPad[last] + targets(run)[0]
            accumulate(work.sums[target:], work.sums[run.source :], layout, True)


@asc.jit
def _strip_pads(result: LocalTensor, pitch: int, work: _Work, t: Tiling, rows: int) -> None:
    """Copy out the middle of the slab, which is `rows` rows of y."""
    last = t.dimNum - 1
    plane_rows = rows if t.ubAxis == last - 1 else t.outShape[last - 1]
    layout = Rows(t.outShape[last], plane_rows, pitch, work.pitch, work.is_gather)
    for row in range(0, rows, plane_rows):
        position, offset = row, 0
        for axis in range(last - 1, t.ubAxis, -1):
            position, index = divmod(position, t.outShape[axis])
            offset += (index + t.leftPad[axis]) * t.inStride[axis]
        x_row = position * work.slice_rows + offset // t.inShape[last]
        move(result[row * pitch :], work.sums[x_row * work.pitch + t.leftPad[last] :], layout)


@asc.jit(check_scalars=False, inline=True)
def slabs(
    x: GlobalAddress, y: GlobalAddress, workspace: GlobalAddress, t: Tiling, is_gather: bool
) -> None:
    y_gm = global_tensor(y)
    pipe = asc.TPipe()
    in_que, out_que = asc.TQue(TPosition.VECIN, 1), asc.TQue(TPosition.VECOUT, 1)
    sums_buf, images_buf = asc.TBuf(), asc.TBuf()
    narrow_bytes, wide_bytes = t.outTileSize * x.dtype.sizeof(), t.outTileSize * 4
    pipe.init_buffer(in_que, t.bufferNum, narrow_bytes)
    pipe.init_buffer(out_que, t.bufferNum, wide_bytes if is_gather else narrow_bytes)
    pipe.init_buffer(sums_buf, wide_bytes)
    images = asc.LocalTensor(asc.float32)
    if is_gather:
        pipe.init_buffer(images_buf, wide_bytes)
        images = images_buf.get(asc.float32)

    axis = t.ubAxis
    x_width, y_width = t.inShape[t.dimNum - 1], t.outShape[t.dimNum - 1]
    unit = 1 if is_gather else BLOCK_BYTES // x.dtype.sizeof()
    x_pitch, y_pitch = round_up(x_width, unit), round_up(y_width, unit)
    slice_rows = t.inStride[axis] // x_width
    sums = sums_buf.get(asc.float32)
    work = _Work(global_tensor(x), in_que, sums, images, x_pitch, slice_rows, is_gather)

    tiles_per_axis = asc.ceildiv(t.outShape[axis], t.ubFactor)
    first_tile = asc.get_block_idx() * t.ubPerCount
    for tile in range(first_tile, min(first_tile + t.ubPerCount, t.ubTotalCount)):
        position, piece = divmod(tile, tiles_per_axis)
        start = piece * t.ubFactor
        count = min(t.ubFactor, t.outShape[axis] - start)
        asc.duplicate(sums, 0, count * slice_rows * x_pitch)
        _add_slices(sums, work, t, position, start + t.leftPad[axis], count)
        _fold_split_axis(work, t, position, start, start + count)
        _fold_inner_axes(work, t, count * slice_rows)

        rows = count * t.outStride[axis] // y_width
        result = out_que.alloc_tensor(y.dtype)
        _strip_pads(result, y_pitch, work, t, rows)
        out_que.enque(result)
        result = out_que.deque(y.dtype)
        y_slab = y_gm[(position * t.outShape[axis] + start) * t.outStride[axis] :]
        if is_gather:
            store(y_slab, result, rows * y_width)
        else:
            store_rows(y_slab, y_width, result, y_pitch, rows, y_width)
        out_que.free_tensor(result)
