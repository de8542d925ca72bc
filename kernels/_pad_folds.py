"""The kernel that every reflect and edge template of A2, A3, 310P and 910 runs on.

A core takes the jobs that its plan gives it, and sums y tile by tile in float32. The rows of x
that a tile needs are loaded without their pad columns, which are then added one at a time: a
vector instruction here can neither reverse lanes nor start within a block.
"""

from typing import NamedTuple

from ascend_sim import asc
from ascend_sim.asc import GlobalAddress, GlobalTensor, LocalTensor, RoundMode, TPosition, TQue
from ascend_sim.asc._system import has_data_copy_pad
from ascend_sim.kernels._dispatch import Dispatch
from ascend_sim.kernels._moves import (
    BLOCK_BYTES,
    MAX_COPY_ROWS,
    global_tensor,
    load_rows,
    round_up,
    store_rows,
)
from ascend_sim.kernels._pad_runs import (
    LEADING,
    OWN,
    PARTS,
    TRAILING,
    Run,
    from_x,
    into_y,
    run_of,
    source_on_axis,
    unpadded,
)
from ascend_sim.tiling import Plan
from ascend_sim.tiling._pad_folds import Buffers, Folds
from ascend_sim.tiling._pads import Axis
from ascend_sim.tiling._plan import record_of

_FLOATS_PER_BLOCK = 8
_MAX_REPEAT_STRIDE = 255
_MIN_VECTOR_ROWS = 4
"""With fewer rows than this, scalar adds are quicker than a copy for each pad column."""


class _Inlet(NamedTuple):
    """A queue of slots in x's type, and the buffer that a 16-bit slot is widened into."""

    que: TQue
    wide: LocalTensor


class _Work(NamedTuple):
    body: _Inlet
    strip: _Inlet
    out_que: TQue
    sums: LocalTensor
    """For a 16-bit y only; float32 is summed in the slot that it is stored from."""
    buffers: Buffers


class _Tile(NamedTuple):
    """Rows `top` to `bottom` and columns `left` to `right` of a plane of y."""

    top: int
    bottom: int
    left: int
    right: int
    pitch: int


@asc.jit
def _floats(pipe: asc.TPipe, elems: int, is_needed: bool) -> LocalTensor:
    if not is_needed:
        return asc.LocalTensor(asc.float32)
    buffer = asc.TBuf()
    pipe.init_buffer(buffer, elems * asc.float32.sizeof())
    return buffer.get(asc.float32)


@asc.jit
def _fetch(
    work: _Work, inlet: _Inlet, x: GlobalTensor, x_pitch: int, rows: int, columns: int, lead: int
) -> tuple[LocalTensor, LocalTensor]:
    """Load rows, each after `lead` zeros. Return the slot to free, and its values in float32."""
    size = x.dtype.sizeof()
    pitch = round_up(lead + columns, BLOCK_BYTES // size)
    slot = inlet.que.alloc_tensor(x.dtype)
    if has_data_copy_pad():
        params = asc.DataCopyExtParams(rows, columns * size, (x_pitch - columns) * size)
        zeros = asc.DataCopyPadExtParams(x.dtype, True, lead, pitch - lead - columns, 0)
        asc.data_copy_pad(slot, x, params, zeros)
    else:
        load_rows(slot, pitch, x, x_pitch, rows, columns)
    inlet.que.enque(slot)
    slot = inlet.que.deque(x.dtype)
    if x.dtype == asc.float32:
        return slot, slot
    asc.cast(inlet.wide, slot, RoundMode.CAST_NONE, rows * pitch)
    return slot, inlet.wide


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
            slot, column = _fetch(work, work.strip, source, width, count, 1, lane)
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
            slot, strip = _fetch(work, work.strip, source, width, 1, count, 0)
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
        slot, values = _fetch(work, work.body, x[own.source :], width, rows, own.length, 0)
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
def _add_plane(
    work: _Work, f: Folds, height: Axis, sums: LocalTensor, x: GlobalTensor, tile: _Tile
) -> None:
    """Add one plane of x to a tile."""
    low, high = height.extent, 0
    for part in range(PARTS):
        run = into_y(run_of(height, f.mode, part), tile.top, tile.bottom)
        if run.length > 0:
            low, high = min(low, run.source), max(high, run.source + run.length)
    chunk = min(work.buffers.tileElems // tile.pitch, MAX_COPY_ROWS)
    for first in range(low, high, chunk):
        rows = min(high - first, chunk)
        slot, values = _fold_columns(work, f, x[first * f.width.extent :], rows, tile)
        for part in range(PARTS):
            run = into_y(run_of(height, f.mode, part), tile.top, tile.bottom)
            run = from_x(run, first, first + rows)
            together = max(run.length, 1) if run.step > 0 else 1
            for index in range(0, run.length, together):
                cells = sums[(run.target + run.step * index - tile.top) * tile.pitch :]
                addend = values[(run.source + index - first) * tile.pitch :]
                asc.add(cells, cells, addend, together * tile.pitch)
        work.body.que.free_tensor(slot)


@asc.jit
def _sum_tile(
    work: _Work, f: Folds, height: Axis, x: GlobalTensor, y: GlobalTensor, layer: int, tile: _Tile
) -> None:
    """Sum and store a tile. `x` starts at a volume, and `y` at that volume's plane `layer`."""
    rows, columns = tile.bottom - tile.top, tile.right - tile.left
    result = work.out_que.alloc_tensor(y.dtype)
    sums = result if y.dtype == asc.float32 else work.sums
    asc.duplicate(sums, 0, rows * tile.pitch)
    for which in range(source_on_axis(f.depth, f.mode, layer, 0)[1]):
        plane = source_on_axis(f.depth, f.mode, layer, which)[0]
        _add_plane(work, f, height, sums, x[plane * height.extent * f.width.extent :], tile)
    if y.dtype != asc.float32:
        # Both round to even, but each type takes only one of them on every chip.
        mode = RoundMode.CAST_NONE if y.dtype == asc.float16 else RoundMode.CAST_RINT
        asc.cast(result, sums, mode, rows * tile.pitch)
    work.out_que.enque(result)
    result = work.out_que.deque(y.dtype)
    width = unpadded(f.width)
    store_rows(y[tile.top * width + tile.left :], width, result, tile.pitch, rows, columns)
    work.out_que.free_tensor(result)


@asc.jit
def _sum_plane(
    work: _Work, f: Folds, height: Axis, x: GlobalTensor, y: GlobalTensor, layer: int
) -> None:
    own = run_of(f.width, f.mode, OWN)
    width, lanes = unpadded(f.width), BLOCK_BYTES // y.dtype.sizeof()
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
        for top in range(0, unpadded(height), rows):
            tile = _Tile(top, min(top + rows, unpadded(height)), left, right, pitch)
            _sum_tile(work, f, height, x, y, layer, tile)
        left = right


@asc.jit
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
    body_wide = _floats(pipe, buffers.tileElems, is_narrow)
    strip_wide = _floats(pipe, buffers.stripElems, is_narrow)
    sums = _floats(pipe, buffers.tileElems, is_narrow)
    work = _Work(_Inlet(body_que, body_wide), _Inlet(strip_que, strip_wide), out_que, sums, buffers)

    block = asc.get_block_idx()
    first = block * f.jobs_per_core + min(block, f.busier_cores)
    jobs = min(f.jobs_per_core + (block < f.busier_cores), f.jobs - first)
    depth, height = f.depth, f.height
    x_volume = depth.extent * height.extent * f.width.extent
    y_plane = unpadded(height) * unpadded(f.width)
    x_gm = global_tensor(x + first * x_volume)
    y_gm = global_tensor(y + first * unpadded(depth) * y_plane)
    if depth.leading == depth.trailing == height.leading == height.trailing == 0:
        # The rows are independent, so all of them are one tall plane.
        _sum_plane(work, f, Axis(jobs * depth.extent * height.extent, 0, 0), x_gm, y_gm, 0)
        return
    for job in range(jobs):
        for layer in range(unpadded(depth)):
            plane = job * unpadded(depth) + layer
            _sum_plane(work, f, height, x_gm[job * x_volume :], y_gm[plane * y_plane :], layer)


def dispatch_folds(plan: Plan, folds: Folds) -> Dispatch:
    return Dispatch(fold, (folds, record_of(plan, Buffers)))
