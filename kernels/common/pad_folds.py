"""Our own kernel for reflect and edge pads on A2, A3, 310P and 910.

A core takes the jobs that its plan gives it, and sums y tile by tile in float32. The rows of x
that a tile needs are loaded without their pad columns, which are then added one at a time: a
vector instruction here can neither reverse lanes nor start within a block.
"""

from typing import NamedTuple

from ascend_sim import asc
from ascend_sim.asc import GlobalAddress, GlobalTensor, LocalTensor, TPosition, TQue
from ascend_sim.asc.ext import convert, has_data_copy_pad
from ascend_sim.kernels.common.inlets import Inlet, fetch, fetch_rows, floats
from ascend_sim.kernels.common.moves import (
    BLOCK_BYTES,
    global_tensor,
    round_up,
    store,
    store_rows,
)
from ascend_sim.kernels.common.pad_runs import (
    LEADING,
    OWN,
    PARTS,
    TRAILING,
    Run,
    from_x,
    indices_alike,
    into_y,
    run_of,
    source_on_axis,
    unpadded,
)
from ascend_sim.opdef import Dispatch, Plan, record_of
from ascend_sim.tiling.common.pad_folds import Buffers, Folds
from ascend_sim.tiling.common.pads import Axis

_FLOATS_PER_BLOCK = 8
_MAX_REPEAT_STRIDE = 255
_MIN_VECTOR_ROWS = 4
"""With fewer rows than this, scalar adds are quicker than a copy for each pad column."""


class _Work(NamedTuple):
    body: Inlet
    strip: Inlet
    out_que: TQue
    sums: LocalTensor
    """For a 16-bit y only; float32 is summed in the slot that it is stored from."""
    buffers: Buffers


class _Tile(NamedTuple):
    """Rows `top` to `bottom` and columns `left` to `right` of some planes of y."""

    planes: int
    """More than one only if they are whole."""
    top: int
    bottom: int
    left: int
    right: int
    pitch: int


@asc.jit
def _add_columns_by_vector(
    work: _Work, values: LocalTensor, pitch: int, x: GlobalTensor, width: int, rows: int, run: Run
) -> None:
    """Load each column so that it lands in its target's lane of a block, and add the blocks."""
    lanes = BLOCK_BYTES // x.dtype.sizeof()
    stride = pitch // _FLOATS_PER_BLOCK
    params = asc.BinaryRepeatParams(1, 1, 1, stride, stride, lanes // _FLOATS_PER_BLOCK)
    chunk = work.buffers.stripElems // lanes
    for first in range(0, rows, chunk):
        count = min(rows - first, chunk)
        for index in range(run.length):
            block, lane = divmod(run.target + run.step * index, lanes)
            source = x[first * width + run.source + index :]
            slot, column = fetch_rows(work.strip, source, width, count, 1, lane)
            cells = values[first * pitch + block * lanes :]
            asc.add(cells, cells, column, lanes, count, params)
            work.strip.que.free_tensor(slot)


@asc.jit
def _add_columns_by_scalar(
    work: _Work, values: LocalTensor, pitch: int, x: GlobalTensor, width: int, rows: int, run: Run
) -> None:
    for row in range(rows):
        for first in range(0, run.length, work.buffers.stripElems):
            count = min(run.length - first, work.buffers.stripElems)
            source = x[row * width + run.source + first :]
            slot, strip = fetch(work.strip, source, count)
            for index in range(count):
                cell = row * pitch + run.target + run.step * (first + index)
                values.set_value(cell, values.get_value(cell) + strip.get_value(index))
            work.strip.que.free_tensor(slot)


@asc.jit
def _fold_columns(
    work: _Work, f: Folds, x: GlobalTensor, rows: int, tile: _Tile
) -> tuple[LocalTensor, LocalTensor]:
    """Return a slot to free, and the tile's columns of some rows of x with their pads added."""
    width = f.width.extent
    own = into_y(run_of(f.width, f.mode, OWN), tile.left, tile.right)
    if own.length > 0:
        slot, values = fetch_rows(work.body, x[own.source :], width, rows, own.length, 0)
    else:
        slot = work.body.que.alloc_tensor(x.dtype)
        values = slot if x.dtype == asc.float32 else work.body.wide
        asc.duplicate(values, 0, rows * tile.pitch)
    is_reachable = tile.pitch <= _MAX_REPEAT_STRIDE * _FLOATS_PER_BLOCK
    for part in (LEADING, TRAILING):
        pad = into_y(run_of(f.width, f.mode, part), tile.left, tile.right)
        pad = Run(pad.source, pad.length, pad.target - tile.left, pad.step)
        if has_data_copy_pad() and is_reachable and rows >= _MIN_VECTOR_ROWS:
            _add_columns_by_vector(work, values, tile.pitch, x, width, rows, pad)
        else:
            _add_columns_by_scalar(work, values, tile.pitch, x, width, rows, pad)
    return slot, values


@asc.jit
def _add_rows(
    sums: LocalTensor, values: LocalTensor, height: Axis, tile: _Tile, first: int, run: Run
) -> None:
    """Add a run of rows in each plane. `values` starts at row `first` of x."""
    together = max(run.length, 1) if run.step > 0 else 1
    for plane in range(tile.planes):
        for index in range(0, run.length, together):
            target = plane * unpadded(height) + run.target + run.step * index - tile.top
            source = plane * height.extent + run.source + index - first
            cells = sums[target * tile.pitch :]
            asc.add(cells, cells, values[source * tile.pitch :], together * tile.pitch)


@asc.jit
def _add_planes(work: _Work, f: Folds, sums: LocalTensor, x: GlobalTensor, tile: _Tile) -> None:
    """Add as many consecutive planes of x as the tile has."""
    low, high = f.height.extent, 0
    for part in range(PARTS):
        run = into_y(run_of(f.height, f.mode, part), tile.top, tile.bottom)
        if run.length > 0:
            low, high = min(low, run.source), max(high, run.source + run.length)
    chunk = work.buffers.tileElems // tile.pitch
    for first in range(low, high, chunk):
        end = min(first + chunk, high)
        rows = (tile.planes - 1) * f.height.extent + end - first
        slot, values = _fold_columns(work, f, x[first * f.width.extent :], rows, tile)
        for part in range(PARTS):
            run = into_y(run_of(f.height, f.mode, part), tile.top, tile.bottom)
            _add_rows(sums, values, f.height, tile, first, from_x(run, first, end))
        work.body.que.free_tensor(slot)


@asc.jit
def _sum_tile(
    work: _Work, f: Folds, x: GlobalTensor, y: GlobalTensor, layer: int, tile: _Tile
) -> None:
    """Sum and store a tile whose first plane is `layer`. The tensors start at its volume."""
    rows = tile.planes * (tile.bottom - tile.top)
    result = work.out_que.alloc_tensor(y.dtype)
    sums = result if y.dtype == asc.float32 else work.sums
    asc.duplicate(sums, 0, rows * tile.pitch)
    for which in range(source_on_axis(f.depth, f.mode, layer, 0)[1]):
        plane = source_on_axis(f.depth, f.mode, layer, which)[0]
        _add_planes(work, f, sums, x[plane * f.height.extent * f.width.extent :], tile)
    if y.dtype != asc.float32:
        convert(result, sums, rows * tile.pitch)
    work.out_que.enque(result)
    result = work.out_que.deque(y.dtype)
    width = unpadded(f.width)
    corner = y[(layer * unpadded(f.height) + tile.top) * width + tile.left :]
    if tile.pitch == tile.right - tile.left == width:
        store(corner, result, rows * width)
    else:
        store_rows(corner, width, result, tile.pitch, rows, tile.right - tile.left)
    work.out_que.free_tensor(result)


@asc.jit
def _sum_planes(
    work: _Work, f: Folds, x: GlobalTensor, y: GlobalTensor, layer: int, planes: int
) -> None:
    own = run_of(f.width, f.mode, OWN)
    height, width = unpadded(f.height), unpadded(f.width)
    lanes = BLOCK_BYTES // y.dtype.sizeof()
    left = 0
    while left < width:
        right = min(left + work.buffers.tileElems, width)
        if 0 < width - right < lanes:
            # 310P and 910 cannot copy less than a block.
            right -= lanes
        # Columns that a negative pad has cropped get tiles of their own.
        for border in (own.target, own.target + own.length):
            if left < border < right:
                right = border
        pitch = round_up(right - left, lanes)
        rows = work.buffers.tileElems // pitch
        for top in range(0, height, rows):
            tile = _Tile(planes, top, min(top + rows, height), left, right, pitch)
            _sum_tile(work, f, x, y, layer, tile)
        left = right


@asc.jit
def _sum_volume(work: _Work, f: Folds, x: GlobalTensor, y: GlobalTensor) -> None:
    pitch = round_up(unpadded(f.width), BLOCK_BYTES // y.dtype.sizeof())
    capacity = work.buffers.tileElems // (max(f.height.extent, unpadded(f.height)) * pitch)
    layer = 0
    while layer < unpadded(f.depth):
        planes = max(min(indices_alike(f.depth, f.mode, layer), capacity), 1)
        _sum_planes(work, f, x, y, layer, planes)
        layer += planes


@asc.jit
def _joined(f: Folds, jobs: int) -> Folds:
    """Return some jobs with no depth pads as one; as one tall plane, if the height has none."""
    depth, height = Axis(jobs * f.depth.extent, 0, 0), f.height
    if height.leading == height.trailing == 0:
        depth, height = Axis(1, 0, 0), Axis(depth.extent * height.extent, 0, 0)
    return Folds(depth, height, f.width, f.mode, 1, 1, 0)


@asc.jit(check_scalars=False, inline=True)
def fold(
    x: GlobalAddress, y: GlobalAddress, workspace: GlobalAddress, f: Folds, buffers: Buffers
) -> None:
    pipe = asc.TPipe()
    body_que, strip_que = asc.TQue(TPosition.VECIN, 1), asc.TQue(TPosition.VECIN, 1)
    out_que = asc.TQue(TPosition.VECOUT, 1)
    size = x.dtype.sizeof()
    pipe.init_buffer(body_que, buffers.bufferNum, buffers.tileElems * size)
    pipe.init_buffer(strip_que, 2, buffers.stripElems * size)
    pipe.init_buffer(out_que, buffers.bufferNum, buffers.tileElems * size)
    is_narrow = x.dtype != asc.float32
    body_wide = floats(pipe, buffers.tileElems if is_narrow else 0)
    strip_wide = floats(pipe, buffers.stripElems if is_narrow else 0)
    sums = floats(pipe, buffers.tileElems if is_narrow else 0)
    work = _Work(Inlet(body_que, body_wide), Inlet(strip_que, strip_wide), out_que, sums, buffers)

    block = asc.get_block_idx()
    first = block * f.jobs_per_core + min(block, f.busier_cores)
    jobs = min(f.jobs_per_core + (block < f.busier_cores), f.jobs - first)
    x_volume = f.depth.extent * f.height.extent * f.width.extent
    y_volume = unpadded(f.depth) * unpadded(f.height) * unpadded(f.width)
    if f.depth.leading == f.depth.trailing == 0:
        f, jobs = _joined(f, jobs), min(jobs, 1)
    for job in range(first, first + jobs):
        _sum_volume(work, f, global_tensor(x + job * x_volume), global_tensor(y + job * y_volume))


def dispatch_folds(plan: Plan, folds: Folds) -> Dispatch:
    return Dispatch(fold, (folds, record_of(plan, Buffers)))
