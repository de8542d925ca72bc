"""ReflectionPad3dGrad on A2: reflect padding of volumes.

The cores clear y. Each plane of x is then cut into windows, which are folded and added to y by
atomic copies. A 16-bit plane that has several sources is summed in the workspace first.
"""

from typing import NamedTuple

from ascend_sim import asc
from ascend_sim.asc import GlobalAddress, GlobalTensor, HardEvent, LocalTensor, PipeID, RoundMode
from ascend_sim.kernels.common.moves import (
    global_tensor,
    load_rows,
    order,
    round_up,
    store,
    store_rows,
)
from ascend_sim.kernels.common.pad_folds import dispatch_folds
from ascend_sim.kernels.common.pad_lines import (
    Span,
    Work,
    arrived,
    as_result,
    fold_lines,
    handed_out,
    jobs_of,
    kept,
    open_work,
    transpose,
    widened,
)
from ascend_sim.kernels.common.pad_runs import source_on_axis, unpadded
from ascend_sim.opdef import Dispatch, Plan
from ascend_sim.tiling.common.pad_folds import Folds
from ascend_sim.tiling.common.pad_models import BAND_LINES, Layout, Template
from ascend_sim.tiling.reflection_pad3d_grad import folds_of, layout_of

_FLAT_LINES = 2 * BAND_LINES


class _Plane(NamedTuple):
    source: GlobalTensor
    target: GlobalTensor
    adds: bool


@asc.jit
def _fold_columns(
    work: Work, f: Folds, dst: LocalTensor, values: LocalTensor, lines: int, columns: Span
) -> None:
    pitch = round_up(columns.end - columns.first, BAND_LINES)
    transpose(work.turned, lines, values, pitch, lines, pitch)
    fold_lines(work.turned, lines, lines, f.width, f.mode, columns)
    if columns.first < f.width.leading:
        shift = f.width.leading * lines
        for start in range(0, columns.end * lines - shift, lines):
            asc.muls(work.turned[start:], work.turned[start + shift :], 1.0, lines)
    transpose(dst, pitch, work.turned, lines, pitch, lines)


@asc.jit
def _store(plane: _Plane, f: Folds, result: LocalTensor, rows: Span, columns: Span) -> None:
    down, across = kept(f.height, rows), kept(f.width, columns)
    pitch, width = round_up(columns.end - columns.first, BAND_LINES), unpadded(f.width)
    corner = plane.target[
        (down.first - f.height.leading) * width + across.first - f.width.leading :
    ]
    if plane.adds:
        asc.set_atomic_add(result.dtype)
    first = result[(down.first - rows.first) * pitch :]
    store_rows(corner, width, first, pitch, down.end - down.first, across.end - across.first)
    asc.set_atomic_none()


@asc.jit
def _window(work: Work, f: Folds, plane: _Plane, rows: Span, columns: Span, turns: bool) -> None:
    """Fold a rectangle of a plane. One that `turns` is transposed, whether it has pads or not."""
    x, height, count = plane.source, rows.end - rows.first, columns.end - columns.first
    lines, pitch = round_up(height, BAND_LINES) if turns else height, round_up(count, BAND_LINES)
    slot = work.inputs.alloc_tensor(x.dtype)
    corner = x[rows.first * f.width.extent + columns.first :]
    load_rows(slot, pitch, corner, f.width.extent, height, count)
    slot = arrived(work, slot)
    if plane.target.dtype != x.dtype:
        order(HardEvent.MTE3_V)
    values = widened(work, slot, lines * pitch)
    fold_lines(values, pitch, pitch, f.height, f.mode, rows)
    if turns and x.dtype == asc.float32:
        result = work.outputs.alloc_tensor(x.dtype)
        _fold_columns(work, f, result, values, lines, columns)
        result = handed_out(work, result)
    else:
        if turns:
            _fold_columns(work, f, values, values, lines, columns)
        if plane.target.dtype != x.dtype:
            work.inputs.free_tensor(slot)
            order(HardEvent.V_MTE3)
            _store(plane, f, values, rows, columns)
            return
        result = as_result(work, values, x.dtype, lines * pitch)
    work.inputs.free_tensor(slot)
    _store(plane, f, result, rows, columns)
    work.outputs.free_tensor(result)


@asc.jit
def _windows(
    work: Work, f: Folds, plane: _Plane, rows: Span, columns: Span, room: int, turns: bool
) -> None:
    """Cut a long rectangle across its length, and finish each window before the next."""
    height, width = rows.end - rows.first, columns.end - columns.first
    if height > _FLAT_LINES:
        height = room // round_up(width, BAND_LINES)
        height -= height % BAND_LINES * turns
    else:
        width = room // round_up(height, BAND_LINES) // BAND_LINES * BAND_LINES
    for top in range(rows.first, rows.end, height):
        for left in range(columns.first, columns.end, width):
            down = Span(top, min(top + height, rows.end))
            _window(work, f, plane, down, Span(left, min(left + width, columns.end)), turns)
            order(HardEvent.MTE3_MTE2)


@asc.jit
def _thirds(extent: int) -> tuple[Span, Span, Span]:
    last = extent - BAND_LINES
    return Span(0, BAND_LINES), Span(BAND_LINES, last), Span(last, extent)


@asc.jit
def _big(work: Work, f: Folds, plane: _Plane, room: int) -> None:
    top, rows, bottom = _thirds(f.height.extent)
    left, columns, right = _thirds(f.width.extent)
    for band in (top, bottom):
        for part in (left, columns, right):
            _windows(work, f, plane, band, part, room, True)
    for side in (left, right):
        _windows(work, f, plane, rows, side, room, True)
    step = room // BAND_LINES // BAND_LINES * BAND_LINES
    for first in range(rows.first, rows.end, BAND_LINES):
        for start in range(columns.first, columns.end, step):
            down = Span(first, min(first + BAND_LINES, rows.end))
            _window(work, f, plane, down, Span(start, min(start + step, columns.end)), False)


@asc.jit
def _fold_plane(work: Work, f: Folds, plane: _Plane, layout: Layout) -> None:
    rows, columns, room = Span(0, f.height.extent), Span(0, f.width.extent), layout.pitch
    if layout.template == Template.SMALL:
        _window(work, f, plane, rows, columns, True)
    elif layout.template == Template.BIG:
        _big(work, f, plane, room)
    elif layout.template == Template.MID:
        left, middle, right = _thirds(columns.end)
        for side in (left, right):
            _windows(work, f, plane, rows, side, room, True)
        for part in _thirds(rows.end):
            _windows(work, f, plane, part, middle, room, False)
    elif columns.end <= _FLAT_LINES:
        for part in _thirds(rows.end):
            _windows(work, f, plane, part, columns, room, True)
    else:
        for part in _thirds(columns.end):
            _windows(work, f, plane, rows, part, room, True)
    asc.pipe_barrier(PipeID.PIPE_MTE3)


@asc.jit
def _round_plane(work: Work, f: Folds, sums: GlobalTensor, y: GlobalTensor, room: int) -> None:
    """Take a plane's sums from the workspace to y."""
    height, width = unpadded(f.height), unpadded(f.width)
    step = min(round_up(width, BAND_LINES), room // min(height, _FLAT_LINES) & -BAND_LINES)
    for top in range(0, height, room // step):
        for left in range(0, width, step):
            rows, columns = min(room // step, height - top), min(step, width - left)
            order(HardEvent.MTE3_MTE2)
            load_rows(work.wide, step, sums[top * width + left :], width, rows, columns)
            order(HardEvent.MTE2_V)
            result = work.outputs.alloc_tensor(y.dtype)
            asc.cast(result, work.wide, RoundMode.CAST_RINT, rows * step)
            result = handed_out(work, result)
            store_rows(y[top * width + left :], width, result, step, rows, columns)
            work.outputs.free_tensor(result)


@asc.jit
def _clear(work: Work, y: GlobalTensor, total: int, room: int) -> None:
    """Clear this core's share of a tensor."""
    share = asc.ceildiv(total, asc.get_block_num())
    first = asc.get_block_idx() * share
    zeros = work.outputs.alloc_tensor(y.dtype)
    asc.duplicate(zeros, 0, min(room, share))
    zeros = handed_out(work, zeros)
    for start in range(first, min(first + share, total), room):
        store(y[start:], zeros, min(room, first + share - start, total - start))
    work.outputs.free_tensor(zeros)


@asc.jit(private_atomics=True, check_scalars=False, inline=True)
def fold_volumes(
    x: GlobalAddress, y: GlobalAddress, workspace: GlobalAddress, f: Folds, layout: Layout
) -> None:
    work, jobs = open_work(x.dtype, layout.slots), jobs_of(f)
    x_size, y_size = f.height.extent * f.width.extent, unpadded(f.height) * unpadded(f.width)
    layers = unpadded(f.depth)
    own_space = workspace + asc.get_block_idx() * layout.workspace_bytes
    sums = global_tensor(own_space.reinterpret_cast(asc.float32))
    _clear(work, global_tensor(y), f.jobs * layers * y_size, layout.pitch)
    asc.sync_all()
    for job in range(jobs.first, jobs.end):
        for layer in range(layers):
            target = global_tensor(y + (job * layers + layer) * y_size)
            sources = source_on_axis(f.depth, f.mode, layer, 0)[1]
            is_staged = sources > 1 and x.dtype != asc.float32
            for which in range(sources):
                index = job * f.depth.extent + source_on_axis(f.depth, f.mode, layer, which)[0]
                source = global_tensor(x + index * x_size)
                plane = _Plane(source, sums if is_staged else target, which > 0 or not is_staged)
                _fold_plane(work, f, plane, layout)
            if is_staged:
                _round_plane(work, f, sums, target, layout.pitch)


def dispatch(plan: Plan) -> Dispatch:
    folds = folds_of(plan)
    layout = layout_of(plan)
    return (
        dispatch_folds(plan, folds) if layout is None else Dispatch(fold_volumes, (folds, layout))
    )
