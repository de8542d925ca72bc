"""Models of the templates that fold both axes of a plane: mini, narrow, short and general.

Each moves a row at a time, and transposes whole buffers however little is in them. Borders are
bands of 16 lines, which hold a pad and all that it folds onto.
"""

from ascend_sim import asc
from ascend_sim.asc import GlobalAddress, GlobalTensor, HardEvent, LocalTensor, RoundMode
from ascend_sim.kernels.common.moves import global_tensor, order, round_up
from ascend_sim.kernels.common.pad_lines import (
    Span,
    Work,
    arrived,
    as_result,
    drop_leading,
    fold_lines,
    jobs_of,
    kept,
    load_each,
    open_work,
    relay,
    store_each,
    transpose,
    widened,
)
from ascend_sim.kernels.common.pad_runs import unpadded
from ascend_sim.tiling.common.pad_folds import Folds
from ascend_sim.tiling.common.pad_models import BAND_LINES, Layout, Template
from ascend_sim.tiling.common.pads import Mode


@asc.jit
def _fold_columns(
    work: Work, f: Folds, values: LocalTensor, lines: int, pitch: int, columns: Span, turned: int
) -> None:
    """Fold the first `turned` columns of a buffer, and leave the first that is kept at column 0."""
    transpose(work.turned, lines, values, pitch, lines, turned)
    fold_lines(work.turned, lines, lines, f.width, f.mode, columns)
    drop_leading(work.turned, lines, f.width, columns)
    transpose(values, pitch, work.turned, lines, pitch, lines)


@asc.jit
def _mini(work: Work, f: Folds, x: GlobalTensor, y: GlobalTensor, lines: int, pitch: int) -> None:
    height, width = Span(0, f.height.extent), Span(0, f.width.extent)
    slot = work.inputs.alloc_tensor(x.dtype)
    load_each(slot, pitch, x, width.end, height.end, width.end)
    slot = arrived(work, slot)
    values = widened(work, slot, lines * pitch)
    fold_lines(values, pitch, pitch, f.height, f.mode, height)
    drop_leading(values, pitch, f.height, height)
    _fold_columns(work, f, values, lines, pitch, width, round_up(width.end, BAND_LINES))
    result = as_result(work, values, y.dtype, lines * pitch)
    work.inputs.free_tensor(slot)
    store_each(y, unpadded(f.width), result, pitch, unpadded(f.height), unpadded(f.width))
    work.outputs.free_tensor(result)


@asc.jit
def _fold_rows(
    work: Work, f: Folds, x: GlobalTensor, sums: GlobalTensor, rows: Span, count: int, pitch: int
) -> None:
    """Fold `count` columns of some rows, and store those that are kept from `sums` on."""
    own, width = kept(f.height, rows), f.width.extent
    slot = work.inputs.alloc_tensor(x.dtype)
    load_each(slot, pitch, x[rows.first * width :], width, rows.end - rows.first, count)
    slot = arrived(work, slot)
    values = widened(work, slot, (rows.end - rows.first) * pitch)
    fold_lines(values, pitch, count, f.height, f.mode, rows)
    first = values[(own.first - rows.first) * pitch :]
    result = as_result(work, first, sums.dtype, (own.end - own.first) * pitch)
    work.inputs.free_tensor(slot)
    store_each(sums, width, result, pitch, own.end - own.first, count)
    work.outputs.free_tensor(result)


@asc.jit
def _fold_bands(
    work: Work, f: Folds, x: GlobalTensor, sums: GlobalTensor, count: int, pitch: int
) -> None:
    """Leave the kept rows of the top band in `sums`, and those of the bottom one after them."""
    height = f.height.extent
    _fold_rows(work, f, x, sums, Span(0, BAND_LINES), count, pitch)
    lower = sums[(BAND_LINES - f.height.leading) * f.width.extent :]
    _fold_rows(work, f, x, lower, Span(height - BAND_LINES, height), count, pitch)


@asc.jit
def _band_row(f: Folds, row: int) -> int:
    """Return where `_fold_bands` leaves a row of x."""
    skipped = 0 if row < BAND_LINES else f.height.extent - 2 * BAND_LINES
    return row - f.height.leading - skipped


@asc.jit
def _narrow(
    work: Work, f: Folds, x: GlobalTensor, y: GlobalTensor, sums: GlobalTensor, layout: Layout
) -> None:
    lines, pitch, width = layout.lines, layout.pitch, f.width.extent
    _fold_bands(work, f, x, sums, width, pitch)
    order(HardEvent.MTE3_MTE2)
    own = kept(f.height, Span(0, f.height.extent))
    for first in range(own.first, own.end, lines):
        end = min(first + lines, own.end)
        low, high = max(first, BAND_LINES), min(end, f.height.extent - BAND_LINES)
        slot = work.inputs.alloc_tensor(x.dtype)
        values = slot if x.dtype == asc.float32 else work.wide
        middle = (low - first) * pitch
        if own.end - own.first <= lines:
            load_each(slot[middle:], pitch, x[low * width :], width, high - low, width)
        else:
            # A plane of several tiles takes every row from x, and then the bands over them.
            load_each(slot, pitch, x[first * width :], width, end - first, width)
            if first < low or high < end:
                asc.pipe_barrier(asc.PipeID.PIPE_MTE2)
        for band in (Span(first, min(low, end)), Span(max(high, first), end)):
            source = sums[_band_row(f, band.first) * width :]
            target = values[(band.first - first) * pitch :]
            load_each(target, pitch, source, width, band.end - band.first, width)
        slot = arrived(work, slot)
        if x.dtype != asc.float32 and low < high:
            asc.cast(values[middle:], slot[middle:], RoundMode.CAST_NONE, (high - low) * pitch)
        _fold_columns(work, f, values, lines, pitch, Span(0, width), pitch)
        result = as_result(work, values, y.dtype, lines * pitch)
        work.inputs.free_tensor(slot)
        columns = unpadded(f.width)
        store_each(y[(first - own.first) * columns :], columns, result, pitch, end - first, columns)
        work.outputs.free_tensor(result)


@asc.jit
def _side(
    work: Work, f: Folds, x: GlobalTensor, y: GlobalTensor, rows: Span, left: int, lines: int
) -> None:
    """Fold 16 columns of some rows. They come from x, so that a corner is rounded only once."""
    width, columns = f.width.extent, Span(left, left + BAND_LINES)
    slot = work.inputs.alloc_tensor(x.dtype)
    source = x[rows.first * width + left :]
    load_each(slot, BAND_LINES, source, width, rows.end - rows.first, BAND_LINES)
    slot = arrived(work, slot)
    values = widened(work, slot, lines * BAND_LINES)
    fold_lines(values, BAND_LINES, BAND_LINES, f.height, f.mode, rows)
    _fold_columns(work, f, values, lines, BAND_LINES, columns, BAND_LINES)
    result = as_result(work, values, y.dtype, lines * BAND_LINES)
    work.inputs.free_tensor(slot)
    down, across = kept(f.height, rows), kept(f.width, columns)
    corner = (down.first - f.height.leading) * unpadded(f.width) + across.first - f.width.leading
    first = result[(down.first - rows.first) * BAND_LINES :]
    count = across.end - across.first
    store_each(y[corner:], unpadded(f.width), first, BAND_LINES, down.end - down.first, count)
    work.outputs.free_tensor(result)


@asc.jit
def _sides(work: Work, f: Folds, x: GlobalTensor, y: GlobalTensor, lines: int) -> None:
    first, height = 0, f.height.extent
    while first < height:
        end = height if height - first <= lines else min(first + lines, height - BAND_LINES)
        for left in (0, f.width.extent - BAND_LINES):
            _side(work, f, x, y, Span(first, end), left, lines)
        first = end


@asc.jit
def _between_sides(
    work: Work,
    f: Folds,
    y: GlobalTensor,
    row: int,
    source: GlobalTensor,
    room: int,
    moves_all: bool,
) -> None:
    """Copy the part of a row of x that neither side has."""
    target = y[(row - f.height.leading) * unpadded(f.width) - f.width.leading :]
    end = f.width.extent - BAND_LINES
    for first in range(BAND_LINES, end, room):
        count = min(room, end - first)
        relay(work, target[first:], source[first:], count, room if moves_all else count)


@asc.jit
def _short(
    work: Work, f: Folds, x: GlobalTensor, y: GlobalTensor, sums: GlobalTensor, layout: Layout
) -> None:
    rows, width, pitch = Span(0, f.height.extent), f.width.extent, layout.pitch
    for left in range(0, width, pitch):
        _fold_rows(work, f, x[left:], sums[left:], rows, min(pitch, width - left), pitch)
    order(HardEvent.MTE3_MTE2)
    for row in range(unpadded(f.height)):
        source = sums[row * width :]
        _between_sides(work, f, y, row + f.height.leading, source, layout.lines * pitch, True)
    _sides(work, f, x, y, pitch)


@asc.jit
def _general(
    work: Work, f: Folds, x: GlobalTensor, y: GlobalTensor, sums: GlobalTensor, pitch: int
) -> None:
    height, width, room = f.height.extent, f.width.extent, BAND_LINES * pitch
    for left in range(0, width, pitch):
        _fold_bands(work, f, x[left:], sums[left:], min(pitch, width - left), pitch)
    order(HardEvent.MTE3_MTE2)
    for row in range(f.height.leading, BAND_LINES):
        _between_sides(work, f, y, row, sums[_band_row(f, row) * width :], room, True)
    for row in range(height - BAND_LINES, height - f.height.trailing):
        source = sums[_band_row(f, row) * width :]
        _between_sides(work, f, y, row, source, room, f.mode == Mode.EDGE)
    _sides(work, f, x, y, pitch)
    for row in range(BAND_LINES, height - BAND_LINES):
        _between_sides(work, f, y, row, x[row * width :], room, False)


@asc.jit(check_scalars=False, inline=True)
def fold_planes(
    x: GlobalAddress, y: GlobalAddress, workspace: GlobalAddress, f: Folds, layout: Layout
) -> None:
    work, jobs = open_work(x.dtype, layout.slots), jobs_of(f)
    own_space = workspace + asc.get_block_idx() * layout.workspace_bytes
    for job in range(jobs.first, jobs.end):
        plane = global_tensor(x + job * f.height.extent * f.width.extent)
        folded = global_tensor(y + job * unpadded(f.height) * unpadded(f.width))
        if layout.template == Template.MINI:
            _mini(work, f, plane, folded, layout.lines, layout.pitch)
            continue
        is_narrow = layout.template == Template.NARROW
        sums = global_tensor(own_space.reinterpret_cast(asc.float32 if is_narrow else x.dtype))
        if is_narrow:
            _narrow(work, f, plane, folded, sums, layout)
        elif layout.template == Template.SHORT:
            _short(work, f, plane, folded, sums, layout)
        else:
            _general(work, f, plane, folded, sums, layout.pitch)
