"""CircularPadGrad on A2 for rows of any width. `examples/` has its twin in Ascend C.

A core takes a rectangle of y, and cuts it wherever the pads that fold onto it change. Each source
of a tile is then a rectangle of x that loads to the start of a buffer, so no operand is
misaligned, every element of y is written once, and no workspace is needed.
"""

from typing import NamedTuple

from ascend_sim import asc
from ascend_sim.asc import GlobalAddress, GlobalTensor, LocalTensor, RoundMode, TPosition, TQue
from ascend_sim.kernels.common.moves import (
    BLOCK_BYTES,
    MAX_COPY_ROWS,
    global_tensor,
    load_rows,
    round_up,
    store_rows,
)
from ascend_sim.tiling.common.circular_huge_width import Tiling

_NONE = -1


class _Axis(NamedTuple):
    extent: int
    leading: int
    trailing: int


class _Work(NamedTuple):
    x: GlobalTensor
    y: GlobalTensor
    depth: _Axis
    height: _Axis
    width: _Axis
    loaded: TQue
    stored: TQue
    wide: LocalTensor
    """For a 16-bit type, room for a tile's sums and for one addend in float32."""
    tile_elems: int


@asc.jit
def _unpadded(axis: _Axis) -> int:
    return axis.extent - axis.leading - axis.trailing


@asc.jit
def _source(axis: _Axis, place: int, wraps: int) -> int:
    """Return the place in x that lands on a place in y after -1, 0 or 1 wraps, if there is one."""
    kept = axis.extent - max(axis.leading, 0) - max(axis.trailing, 0)
    offset = place - max(-axis.leading, 0)
    source = max(axis.leading, 0) + offset + wraps * kept
    return source if 0 <= offset < kept and 0 <= source < axis.extent else _NONE


@asc.jit
def _run_length(axis: _Axis, place: int) -> int:
    """Return for how many places of y, from this one on, the same pads fold onto it."""
    start, end = max(-axis.leading, 0), _unpadded(axis)
    stop = end - max(-axis.trailing, 0)
    for edge in (start, start + max(axis.trailing, 0), stop - max(axis.leading, 0), stop):
        if place < edge < end:
            end = edge
    return end - place


@asc.jit
def _add(work: _Work, result: LocalTensor, addend: LocalTensor, count: int, is_first: bool) -> None:
    if result.dtype == asc.float32:
        if is_first:
            asc.data_copy(result, addend, count)
        else:
            asc.add(result, result, addend, count)
    elif is_first:
        asc.cast(work.wide, addend, RoundMode.CAST_NONE, count)
    else:
        widened = work.wide[work.tile_elems :]
        asc.cast(widened, addend, RoundMode.CAST_NONE, count)
        asc.add(work.wide, work.wide, widened, count)


@asc.jit
def _fold_tile(work: _Work, row: int, rows: int, column: int, columns: int) -> None:
    """`row` counts the rows of all the planes of y."""
    dtype = work.y.dtype
    pitch = round_up(columns, BLOCK_BYTES // dtype.sizeof())
    plane, line = divmod(row, _unpadded(work.height))
    volume, layer = divmod(plane, _unpadded(work.depth))
    result = work.stored.alloc_tensor(dtype)
    sources = 0
    for wraps_of_depth in range(-1, 2):
        x_layer = _source(work.depth, layer, wraps_of_depth)
        for wraps in range(0 if x_layer == _NONE else 9):
            x_line = _source(work.height, line, wraps // 3 - 1)
            x_column = _source(work.width, column, wraps % 3 - 1)
            if x_line == _NONE or x_column == _NONE:
                continue
            x_row = (volume * work.depth.extent + x_layer) * work.height.extent + x_line
            addend = work.loaded.alloc_tensor(dtype)
            corner = work.x[x_row * work.width.extent + x_column :]
            load_rows(addend, pitch, corner, work.width.extent, rows, columns)
            work.loaded.enque(addend)
            addend = work.loaded.deque(dtype)
            _add(work, result, addend, rows * pitch, sources == 0)
            work.loaded.free_tensor(addend)
            sources += 1
    if sources == 0:
        asc.duplicate(result, 0, rows * pitch)
    elif dtype != asc.float32:
        asc.cast(result, work.wide, RoundMode.CAST_ROUND, rows * pitch)
    work.stored.enque(result)
    result = work.stored.deque(dtype)
    y_width = _unpadded(work.width)
    store_rows(work.y[row * y_width + column :], y_width, result, pitch, rows, columns)
    work.stored.free_tensor(result)


@asc.jit
def _fold_strip(work: _Work, row: int, rows: int, column: int, columns: int) -> None:
    """Cut rows and columns that have the same sources into tiles of like width."""
    per_block = BLOCK_BYTES // work.y.dtype.sizeof()
    width = round_up(asc.ceildiv(columns, asc.ceildiv(columns, work.tile_elems)), per_block)
    height = min(work.tile_elems // width, MAX_COPY_ROWS)
    for down in range(0, rows, height):
        for across in range(0, columns, width):
            extents = min(height, rows - down), min(width, columns - across)
            _fold_tile(work, row + down, extents[0], column + across, extents[1])


@asc.jit(check_scalars=False, inline=True)
def huge_width(x: GlobalAddress, y: GlobalAddress, workspace: GlobalAddress, t: Tiling) -> None:
    pipe = asc.TPipe()
    loaded, stored = asc.TQue(TPosition.VECIN, 1), asc.TQue(TPosition.VECOUT, 1)
    pipe.init_buffer(loaded, t.bufferNum, t.tileElems * x.dtype.sizeof())
    pipe.init_buffer(stored, t.bufferNum, t.tileElems * x.dtype.sizeof())
    wide = asc.LocalTensor(asc.float32)
    if x.dtype != asc.float32:
        wide_buf = asc.TBuf()
        pipe.init_buffer(wide_buf, 2 * t.tileElems * asc.float32.sizeof())
        wide = wide_buf.get(asc.float32)
    height, width = _Axis(t.height, t.top, t.bottom), _Axis(t.width, t.left, t.right)
    depth = _Axis(t.depth, t.front, t.back)
    x_gm, y_gm = global_tensor(x), global_tensor(y)
    work = _Work(x_gm, y_gm, depth, height, width, loaded, stored, wide, t.tileElems)

    band, strip = divmod(asc.get_block_idx(), asc.ceildiv(_unpadded(width), t.columnsPerCore))
    row, first_column = band * t.rowsPerCore, strip * t.columnsPerCore
    end_row = min(row + t.rowsPerCore, t.rows)
    end_column = min(first_column + t.columnsPerCore, _unpadded(width))
    while row < end_row:
        rows = min(_run_length(height, row % _unpadded(height)), end_row - row)
        column = first_column
        while column < end_column:
            columns = min(_run_length(width, column), end_column - column)
            _fold_strip(work, row, rows, column, columns)
            column += columns
        row += rows
