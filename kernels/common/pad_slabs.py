"""950's mirror templates for rows that fit the UB: normal, and gather for the narrowest.

A tile is a slab: some indices of the split axis, with the inner axes whole, pads included. Its
images on the split and outer axes are loaded and added; the inner axes then fold within the UB.
Normal pads each row to whole blocks. Gather keeps rows dense, and packs them into registers.
"""

from typing import NamedTuple

from ascend_sim import asc
from ascend_sim.asc import GlobalAddress, GlobalTensor, LocalTensor, TPosition, TQue, reg
from ascend_sim.kernels.common.moves import (
    BLOCK_BYTES,
    global_tensor,
    load,
    load_filled_rows,
    round_up,
    store,
    store_rows,
)
from ascend_sim.kernels.common.pad_gathers import Lines, Planes, add_lines, fold_planes
from ascend_sim.kernels.common.pad_runs import LEADING, TRAILING, into_y, run_of, targets
from ascend_sim.kernels.common.pad_sources import axis_of, outer_source
from ascend_sim.kernels.common.registers import LANES, add_run, copy_run, start_sums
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
    sums: LocalTensor, work: _Work, t: Tiling, position: int, first: int, count: int, is_new: bool
) -> None:
    """Add some slices of the split axis, from every source of a position on the outer axes."""
    width = t.inShape[t.dimNum - 1]
    rows = count * work.slice_rows
    for which in range(outer_source(t, t.ubAxis, position, 0)[1]):
        offset = outer_source(t, t.ubAxis, position, which)[0] + first * t.inStride[t.ubAxis]
        slab = work.in_que.alloc_tensor(work.x.dtype)
        if work.is_gather:
            load(slab, work.x[offset:], rows * width)
        else:
            load_filled_rows(slab, work.x[offset:], width, rows, width, 0)
        work.in_que.enque(slab)
        slab = work.in_que.deque(work.x.dtype)
        if is_new and which == 0:
            start_sums(sums, slab, rows * work.pitch)
        elif slab.dtype == asc.float32:
            asc.add(sums, sums, slab, rows * work.pitch)
        else:
            reg.vf_call(add_run, sums, slab, 0, rows * work.pitch, False)
        work.in_que.free_tensor(slab)


@asc.jit
def _add_within(work: _Work, terms: LocalTensor, lines: Lines) -> None:
    """Add lines of some terms to lines of the sums. Each is one or more whole rows."""
    if not work.is_gather:
        for start in range(0, lines.number * lines.pitch, lines.pitch):
            sums = work.sums[lines.target + start :]
            asc.add(sums, sums, terms[lines.source + start :], lines.length)
        return
    length = min(lines.length, LANES // work.pitch * work.pitch)
    count = LANES // length
    for line in range(0, lines.number, count):
        for column in range(0, lines.length, length):
            start = line * lines.pitch + column
            piece = Lines(
                lines.target + start,
                lines.source + start,
                min(length, lines.length - column),
                min(count, lines.number - line),
                lines.pitch,
            )
            reg.vf_call(add_lines, work.sums, terms, piece)


@asc.jit
def _fold_split_axis(work: _Work, t: Tiling, position: int, start: int, stop: int) -> None:
    size = work.slice_rows * work.pitch
    for part in (LEADING, TRAILING):
        run = into_y(run_of(axis_of(t, t.ubAxis), t.mode, part), start, stop)
        if work.is_gather and run.length > 0:
            _add_slices(work.images, work, t, position, run.source, run.length, True)
        for index in range(run.length):
            target = (run.target - index - start) * size
            if work.is_gather:
                _add_within(work, work.images, Lines(target, index * size, size, 1, size))
            else:
                _add_slices(work.sums[target:], work, t, position, run.source + index, 1, False)


@asc.jit
def _fold_middle_axes(work: _Work, t: Tiling, rows: int) -> None:
    last = t.dimNum - 1
    for axis in range(t.ubAxis + 1, last):
        size = t.inStride[axis] // t.inShape[last] * work.pitch
        pitch = t.inShape[axis] * size
        count = rows * work.pitch // pitch
        for part in (LEADING, TRAILING):
            run = run_of(axis_of(t, axis), t.mode, part)
            for index in range(run.length):
                target, source = t.leftPad[axis] + run.target - index, run.source + index
                _add_within(
                    work, work.sums, Lines(target * size, source * size, size, count, pitch)
                )


@asc.jit
def _start_of_row(work: _Work, t: Tiling, row: int) -> int:
    """Return where the sums have one of the slab's rows of y, with its leading pad."""
    last, offset = t.dimNum - 1, 0
    for axis in range(last - 1, t.ubAxis, -1):
        row, index = divmod(row, t.outShape[axis])
        offset += (index + t.leftPad[axis]) * t.inStride[axis]
    return (row * work.slice_rows + offset // t.inShape[last]) * work.pitch


@asc.jit
def _fold_each_row(result: LocalTensor, pitch: int, work: _Work, t: Tiling, rows: int) -> None:
    axis = axis_of(t, t.dimNum - 1)
    for row in range(rows):
        line = work.sums[_start_of_row(work, t, row) :]
        for part in (LEADING, TRAILING):
            run = run_of(axis, t.mode, part)
            if run.length > 0:
                sums = line[axis.leading + targets(run)[0] :]
                reg.vf_call(add_run, sums, line, run.source, run.length, True)
        reg.vf_call(copy_run, result[row * pitch :], line[axis.leading :], t.outShape[t.dimNum - 1])


@asc.jit
def _fold_packed_rows(result: LocalTensor, work: _Work, t: Tiling, rows: int) -> None:
    last = t.dimNum - 1
    height = rows if t.ubAxis == last - 1 else t.outShape[last - 1]
    count = t.outShape[last - 2] if t.ubAxis < last - 2 else rows // height
    for row in range(0, rows, count * height):
        planes = Planes(_start_of_row(work, t, row), count, height, t.inShape[last - 1])
        target = result[row * t.outShape[last] :]
        reg.vf_call(fold_planes, target, work.sums, planes, axis_of(t, last), t.mode)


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
        _add_slices(sums, work, t, position, start + t.leftPad[axis], count, True)
        _fold_split_axis(work, t, position, start, start + count)
        _fold_middle_axes(work, t, count * slice_rows)

        rows = count * t.outStride[axis] // y_width
        result = out_que.alloc_tensor(y.dtype)
        if is_gather:
            _fold_packed_rows(result, work, t, rows)
        else:
            _fold_each_row(result, y_pitch, work, t, rows)
        out_que.enque(result)
        result = out_que.deque(y.dtype)
        y_slab = y_gm[(position * t.outShape[axis] + start) * t.outStride[axis] :]
        if is_gather:
            store(y_slab, result, rows * y_width)
        else:
            store_rows(y_slab, y_width, result, y_pitch, rows, y_width)
        out_que.free_tensor(result)
