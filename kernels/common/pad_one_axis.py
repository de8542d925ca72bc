"""Models of the templates for planes that have pads on one axis: h_only and w_only.

The scalar unit folds the ends of a row. Reflection streams the rest through both queues, and
replication drains every pipe before each piece.
"""

from ascend_sim import asc
from ascend_sim.asc import GlobalAddress, GlobalTensor, HardEvent, LocalTensor, PipeID
from ascend_sim.kernels.common.moves import global_tensor, load, order, round_up, store
from ascend_sim.kernels.common.pad_lines import (
    Work,
    arrived,
    as_result,
    handed_out,
    jobs_of,
    open_work,
    relay,
    widened,
)
from ascend_sim.kernels.common.pad_runs import source_on_axis, unpadded
from ascend_sim.tiling.common.pad_folds import Folds
from ascend_sim.tiling.common.pad_models import Layout, Template
from ascend_sim.tiling.common.pads import Axis, Mode

_FLOATS_PER_BLOCK = 8


@asc.jit
def _stream(work: Work, dst: GlobalTensor, src: GlobalTensor, total: int, room: int) -> None:
    for first in range(0, total, room):
        count = min(room, total - first)
        relay(work, dst[first:], src[first:], count, count)


@asc.jit
def _bounce(work: Work, dst: GlobalTensor, src: GlobalTensor, count: int) -> None:
    """Copy elements through one slot, once earlier stores are complete."""
    order(HardEvent.MTE3_MTE2)
    slot = work.outputs.alloc_tensor(src.dtype)
    load(slot, src, count)
    order(HardEvent.MTE2_MTE3)
    store(dst, slot, count)
    work.outputs.free_tensor(slot)


@asc.jit
def _add_pair(
    work: Work, f: Folds, x: GlobalTensor, y: GlobalTensor, row: int, count: int, pitch: int
) -> None:
    """Sum `count` columns of a row of y that has two sources."""
    width = f.width.extent
    slot = work.inputs.alloc_tensor(x.dtype)
    for which in range(2):
        source = source_on_axis(f.height, f.mode, row, which)[0]
        load(slot[which * pitch :], x[source * width :], count)
    slot = arrived(work, slot)
    values = widened(work, slot, 2 * pitch)
    if y.dtype == asc.float32:
        result = work.outputs.alloc_tensor(y.dtype)
        asc.add(result, values, values[pitch:], count)
        result = handed_out(work, result)
    else:
        asc.add(values, values, values[pitch:], count)
        result = as_result(work, values, y.dtype, count)
    work.inputs.free_tensor(slot)
    store(y[row * width :], result, count)
    work.outputs.free_tensor(result)


@asc.jit
def _reflect_rows(work: Work, f: Folds, x: GlobalTensor, y: GlobalTensor, pitch: int) -> None:
    width, height = f.width.extent, unpadded(f.height)
    top, bottom = f.height.leading, f.height.trailing
    for left in range(0, width, pitch):
        for index in range(top + bottom):
            row = 1 + index if index < top else height - 1 - top - bottom + index
            _add_pair(work, f, x[left:], y[left:], row, min(pitch, width - left), pitch)
    middle = (height - top - bottom - 2) * width
    _stream(work, y[(top + 1) * width :], x[(2 * top + 1) * width :], middle, 2 * pitch)
    for row in (0, height - 1):
        _stream(work, y[row * width :], x[(row + top) * width :], width, 2 * pitch)


@asc.jit
def _sum_rows(
    work: Work, f: Folds, x: GlobalTensor, y: GlobalTensor, row: int, count: int, pitch: int
) -> None:
    """Sum `count` columns of a row of y, from one source after another."""
    result = work.outputs.alloc_tensor(y.dtype)
    sums = result if y.dtype == asc.float32 else work.turned
    asc.duplicate(sums, 0, count)
    for which in range(source_on_axis(f.height, f.mode, row, 0)[1]):
        slot = work.inputs.alloc_tensor(x.dtype)
        load(slot, x[source_on_axis(f.height, f.mode, row, which)[0] * f.width.extent :], count)
        asc.pipe_barrier(PipeID.PIPE_MTE2)
        slot = arrived(work, slot)
        asc.add(sums, sums, widened(work, slot, pitch), count)
        work.inputs.free_tensor(slot)
    if y.dtype != asc.float32:
        asc.cast(result, sums, asc.RoundMode.CAST_RINT, count)
    result = handed_out(work, result)
    store(y[row * f.width.extent :], result, count)
    work.outputs.free_tensor(result)


@asc.jit
def _replicate_rows(work: Work, f: Folds, x: GlobalTensor, y: GlobalTensor, pitch: int) -> None:
    width, last = f.width.extent, unpadded(f.height) - 1
    for left in range(0, width, pitch):
        count = min(pitch, width - left)
        for row in range(0, last + 1, max(last, 1)):
            _sum_rows(work, f, x[left:], y[left:], row, count, pitch)
        for row in range(1, last):
            asc.pipe_barrier(PipeID.PIPE_ALL)
            _bounce(
                work, y[row * width + left :], x[(row + f.height.leading) * width + left :], count
            )


@asc.jit
def _reflect_end(sums: LocalTensor, values: LocalTensor, pad: int, is_leading: bool) -> None:
    """Fold the `2 * pad + 1` elements at an end of a row into `pad + 1`."""
    sums.set_value(0 if is_leading else pad, values.get_value(pad))
    for index in range(pad):
        total = values.get_value(index)
        total += values.get_value(2 * pad - index)
        sums.set_value(pad - index if is_leading else index, total)


@asc.jit
def _reflect_ends(work: Work, axis: Axis, x: GlobalTensor, y: GlobalTensor) -> None:
    left, right = axis.leading, axis.trailing
    second = round_up(2 * left + 1, _FLOATS_PER_BLOCK)
    slot = work.inputs.alloc_tensor(asc.float32)
    load(slot, x, 2 * left + 1)
    load(slot[second:], x[axis.extent - 2 * right - 1 :], 2 * right + 1)
    slot, result = arrived(work, slot), work.outputs.alloc_tensor(asc.float32)
    order(HardEvent.MTE2_S)
    _reflect_end(result, slot, left, True)
    _reflect_end(result[second:], slot[second:], right, False)
    order(HardEvent.S_MTE3)
    result = handed_out(work, result)
    work.inputs.free_tensor(slot)
    store(y, result, left + 1)
    asc.pipe_barrier(PipeID.PIPE_MTE3)
    store(y[unpadded(axis) - right - 1 :], result[second:], right + 1)
    work.outputs.free_tensor(result)


@asc.jit
def _add_to(values: LocalTensor, target: int, first: int, count: int) -> None:
    for index in range(first, first + count):
        total = values.get_value(index)
        total += values.get_value(target)
        values.set_value(target, total)


@asc.jit
def _replicate_row(
    work: Work, axis: Axis, x: GlobalTensor, y: GlobalTensor, ends: GlobalTensor, layout: Layout
) -> None:
    """Fold the two ends, and take them through the workspace to shed the pads."""
    width, end = axis.extent, layout.lines
    held = min(width, 2 * end)
    slot = work.inputs.alloc_tensor(x.dtype)
    load(slot, x, width if width == held else end)
    if width > held:
        asc.pipe_barrier(PipeID.PIPE_MTE2)
        load(slot[end:], x[width - end :], end)
    slot = arrived(work, slot)
    values = widened(work, slot, 2 * end)
    _add_to(values, axis.leading, 0, axis.leading)
    _add_to(values, held - 1 - axis.trailing, held - axis.trailing, axis.trailing)
    result = as_result(work, values, y.dtype, 2 * end)
    work.inputs.free_tensor(slot)
    store(ends, result, held)
    work.outputs.free_tensor(result)
    if width == held:
        _bounce(work, y, ends[axis.leading :], unpadded(axis))
        order(HardEvent.MTE3_MTE2)
        return
    _bounce(work, y, ends[axis.leading :], end - axis.leading)
    _bounce(work, y[width - end - axis.leading :], ends[end:], end - axis.trailing)
    for first in range(end, width - end, layout.pitch):
        asc.pipe_barrier(PipeID.PIPE_ALL)
        _bounce(work, y[first - axis.leading :], x[first:], min(layout.pitch, width - end - first))


@asc.jit(check_scalars=False, inline=True)
def fold_one_axis(
    x: GlobalAddress, y: GlobalAddress, workspace: GlobalAddress, f: Folds, layout: Layout
) -> None:
    work, jobs = open_work(x.dtype, layout.slots), jobs_of(f)
    x_size, y_size = f.height.extent * f.width.extent, unpadded(f.height) * unpadded(f.width)
    own_space = workspace + asc.get_block_idx() * layout.workspace_bytes
    ends = global_tensor(own_space.reinterpret_cast(x.dtype))
    has_rows, is_edge = layout.template == Template.H_ONLY, f.mode == Mode.EDGE
    for job in range(jobs.first, jobs.end):
        source, target = global_tensor(x + job * x_size), global_tensor(y + job * y_size)
        if has_rows and is_edge:
            _replicate_rows(work, f, source, target, layout.pitch)
        elif has_rows:
            _reflect_rows(work, f, source, target, layout.pitch)
        elif is_edge:
            _replicate_row(work, f.width, source, target, ends, layout)
        else:
            _reflect_ends(work, f.width, source, target)
    if has_rows or is_edge:
        return
    left = f.width.leading
    for job in range(jobs.first, jobs.end):
        source = global_tensor(x + job * x_size + 2 * left + 1)
        middle = y_size - left - f.width.trailing - 2
        _stream(work, global_tensor(y + job * y_size + left + 1), source, middle, layout.pitch)
