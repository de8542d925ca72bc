"""CircularPadGrad on A2: the small and big templates.

A core folds its planes in a float32 workspace: rows, then columns, then depth. Every addition is
an atomic add by a copy from the UB; the vector unit only casts and fills.
"""

from typing import NamedTuple

from ascend_sim import asc
from ascend_sim.asc import (
    DataType,
    GlobalAddress,
    GlobalTensor,
    HardEvent,
    LocalTensor,
    PipeID,
    RoundMode,
    TPosition,
    TQueBind,
)
from ascend_sim.kernels import pad_v3_grad
from ascend_sim.kernels.common.circular_huge_width import huge_width
from ascend_sim.kernels.common.moves import (
    BLOCK_BYTES,
    global_tensor,
    load,
    load_rows,
    order,
    round_up,
    store,
    store_rows,
)
from ascend_sim.opdef import Dispatch, Plan, for_template, record_of
from ascend_sim.tiling.circular_pad_grad import GUARD_ELEMS, Tiling
from ascend_sim.tiling.common import circular_huge_width


class _Work(NamedTuple):
    """A core's share. The tensors start at its first plane; `sums` at that plane's first cell."""

    x: GlobalTensor
    y: GlobalTensor
    sums: GlobalTensor
    planes: int
    raw_que: TQueBind
    """Slots in the tensors' type. For float32 it is `wide_que`."""
    wide_que: TQueBind
    row_elems: int
    """A row of x, rounded up to whole blocks."""
    sums_pitch: int
    kept_rows: int


@asc.jit
def _stage(
    src: GlobalTensor,
    src_pitch: int,
    rows: int,
    columns: int,
    ub_pitch: int,
    src_que: TQueBind,
    dst_que: TQueBind,
    dtype: DataType,
) -> LocalTensor:
    """Load rows, and return them as `dtype` in a slot of `dst_que`, ready to be stored."""
    staged = dst_que.alloc_tensor(dtype)
    if src.dtype == dtype:
        load_rows(staged, ub_pitch, src, src_pitch, rows, columns)
        dst_que.enque(staged)
        return dst_que.deque(dtype)
    loaded = src_que.alloc_tensor(src.dtype)
    load_rows(loaded, ub_pitch, src, src_pitch, rows, columns)
    src_que.enque(loaded, TPosition.GM, TPosition.VECIN)
    loaded = src_que.deque(src.dtype, TPosition.GM, TPosition.VECIN)
    mode = RoundMode.CAST_NONE if dtype == asc.float32 else RoundMode.CAST_ROUND
    asc.cast(staged, loaded, mode, rows * ub_pitch)
    dst_que.enque(staged, TPosition.VECOUT, TPosition.GM)
    staged = dst_que.deque(dtype, TPosition.VECOUT, TPosition.GM)
    src_que.free_tensor(loaded)
    return staged


@asc.jit
def _add_rows(
    dst: GlobalTensor, dst_pitch: int, src: LocalTensor, src_pitch: int, rows: int, columns: int
) -> None:
    if rows > 0 and columns > 0:
        asc.pipe_barrier(PipeID.PIPE_MTE3)
        asc.set_atomic_add(asc.float32)
        store_rows(dst, dst_pitch, src, src_pitch, rows, columns)
        asc.set_atomic_none()


@asc.jit
def _zero_output(work: _Work, t: Tiling, elems: int) -> None:
    zeros = work.raw_que.alloc_tensor(work.y.dtype)
    asc.duplicate(zeros, 0, min(elems, t.slotElems))
    work.raw_que.enque(zeros, TPosition.VECOUT, TPosition.GM)
    zeros = work.raw_que.deque(work.y.dtype, TPosition.VECOUT, TPosition.GM)
    for start in range(0, elems, t.slotElems):
        store(work.y[start:], zeros, min(elems - start, t.slotElems))
    work.raw_que.free_tensor(zeros)


@asc.jit
def _stage_x(work: _Work, t: Tiling, plane: int, row: int, rows: int) -> LocalTensor:
    src = work.x[(plane * t.inputH + row) * t.inputW :]
    return _stage(
        src, t.inputW, rows, t.inputW, work.row_elems, work.raw_que, work.wide_que, asc.float32
    )


@asc.jit
def _fold_rows_small(work: _Work, t: Tiling) -> None:
    top, bottom = max(t.top, 0), max(t.bottom, 0)
    width, pitch = work.row_elems, work.sums_pitch
    for plane in range(work.planes):
        rows = _stage_x(work, t, plane, 0, t.inputH)
        sums = work.sums[plane * t.workspaceLen :]
        store_rows(sums, pitch, rows[top * width :], width, work.kept_rows, width)
        _add_rows(sums[(work.kept_rows - top) * pitch :], pitch, rows, width, top, width)
        _add_rows(sums, pitch, rows[(t.inputH - bottom) * width :], width, bottom, width)
        work.wide_que.free_tensor(rows)


@asc.jit
def _sweep_rows(work: _Work, t: Tiling, source: int, target: int, count: int, add: bool) -> None:
    """Move `count` rows of every plane from row `source` of x to row `target` of the sums."""
    width, pitch = work.row_elems, work.sums_pitch
    chunk = t.slotElems // width
    if add:
        asc.pipe_barrier(PipeID.PIPE_MTE3)
        asc.set_atomic_add(asc.float32)
    for plane in range(work.planes):
        for first in range(0, count, chunk):
            height = min(count - first, chunk)
            rows = _stage_x(work, t, plane, source + first, height)
            sums = work.sums[plane * t.workspaceLen + (target + first) * pitch :]
            store_rows(sums, pitch, rows, width, height, width)
            work.wide_que.free_tensor(rows)
    asc.set_atomic_none()


@asc.jit
def _fold_rows_big(work: _Work, t: Tiling) -> None:
    top, bottom = max(t.top, 0), max(t.bottom, 0)
    _sweep_rows(work, t, top, 0, work.kept_rows, False)
    _sweep_rows(work, t, 0, work.kept_rows - top, top, True)
    _sweep_rows(work, t, t.inputH - bottom, 0, bottom, True)


@asc.jit
def _fold_columns(work: _Work, t: Tiling) -> None:
    """Add both strips, rounded up to 8 columns; the surplus lands in pads and guard cells."""
    left, right = max(t.left, 0), max(t.right, 0)
    left_width, right_width = round_up(left, GUARD_ELEMS), round_up(right, GUARD_ELEMS)
    chunk = t.slotElems // (left_width + right_width)
    pitch = work.sums_pitch
    for plane in range(work.planes):
        for first in range(0, work.kept_rows, chunk):
            rows = min(work.kept_rows - first, chunk)
            sums = work.sums[plane * t.workspaceLen + first * pitch :]
            strips = work.wide_que.alloc_tensor(asc.float32)
            right_strip, left_strip = strips, strips[rows * right_width :]
            load_rows(
                right_strip, right_width, sums[t.inputW - right_width :], pitch, rows, right_width
            )
            load_rows(left_strip, left_width, sums, pitch, rows, left_width)
            work.wide_que.enque(strips)
            strips = work.wide_que.deque(asc.float32)
            _add_rows(
                sums[t.inputW - left - right :], pitch, left_strip, left_width, rows, left_width
            )
            _add_rows(
                sums[left + right - right_width :],
                pitch,
                right_strip,
                right_width,
                rows,
                right_width,
            )
            work.wide_que.free_tensor(strips)


@asc.jit
def _add_planes(work: _Work, t: Tiling, source: int, target: int, count: int) -> None:
    """Add whole plane slots of every volume onto others, as flat data."""
    elems = count * t.workspaceLen
    asc.pipe_barrier(PipeID.PIPE_MTE3)
    asc.set_atomic_add(asc.float32)
    for first_plane in range(0, work.planes, t.inputL):
        volume = work.sums[first_plane * t.workspaceLen - GUARD_ELEMS :]
        for start in range(0, elems, t.slotElems):
            length = min(elems - start, t.slotElems)
            cells = work.wide_que.alloc_tensor(asc.float32)
            load(cells, volume[source * t.workspaceLen + start :], length)
            work.wide_que.enque(cells)
            cells = work.wide_que.deque(asc.float32)
            store(volume[target * t.workspaceLen + start :], cells, length)
            work.wide_que.free_tensor(cells)
    asc.set_atomic_none()


@asc.jit
def _write_out(work: _Work, t: Tiling, depth: int, output_depth: int) -> None:
    dtype = work.y.dtype
    left = max(t.left, 0)
    columns = t.inputW - left - max(t.right, 0)
    ub_pitch = round_up(columns, BLOCK_BYTES // dtype.sizeof())
    chunk = t.slotElems // ub_pitch
    for plane in range(work.planes):
        layer = plane % depth
        if not t.front <= layer < depth - t.back:
            continue
        output_plane = plane // depth * output_depth + layer - t.front
        for first in range(0, work.kept_rows, chunk):
            rows = min(work.kept_rows - first, chunk)
            sums = work.sums[plane * t.workspaceLen + first * work.sums_pitch + left :]
            staged = _stage(
                sums, work.sums_pitch, rows, columns, ub_pitch, work.wide_que, work.raw_que, dtype
            )
            row = output_plane * t.outputH + max(-t.top, 0) + first
            y = work.y[row * t.outputW + max(-t.left, 0) :]
            store_rows(y, t.outputW, staged, ub_pitch, rows, columns)
            work.raw_que.free_tensor(staged)


@asc.jit(private_atomics=True, check_scalars=False, inline=True)
def circular_pad_grad(
    x: GlobalAddress, y: GlobalAddress, workspace: GlobalAddress, t: Tiling, is_small: bool
) -> None:
    is_3d = t.front != 0 or t.back != 0
    depth, output_depth = (t.inputL, t.outputL) if is_3d else (1, 1)
    block = asc.get_block_idx()
    first = block * t.perCoreTaskNum + min(block * depth, t.tailTaskNum)
    planes = t.perCoreTaskNum + (depth if block * depth < t.tailTaskNum else 0)
    output_elems = output_depth * t.outputH * t.outputW

    pipe = asc.TPipe()
    wide_que = asc.TQueBind(TPosition.VECIN, TPosition.VECOUT, 1)
    pipe.init_buffer(wide_que, t.bufferNum, t.slotElems * asc.float32.sizeof())
    raw_que = wide_que
    if x.dtype != asc.float32:
        raw_que = asc.TQueBind(TPosition.VECIN, TPosition.VECOUT, 1)
        pipe.init_buffer(raw_que, t.bufferNum, t.slotElems * x.dtype.sizeof())
    row_elems = round_up(t.inputW, BLOCK_BYTES // x.dtype.sizeof())
    sums = global_tensor(workspace.reinterpret_cast(asc.float32))
    work = _Work(
        global_tensor(x + first * t.inputH * t.inputW),
        global_tensor(y + first // depth * output_elems),
        sums[first * t.workspaceLen + GUARD_ELEMS :],
        planes,
        raw_que,
        wide_que,
        row_elems,
        row_elems + 2 * GUARD_ELEMS,
        t.inputH - max(t.top, 0) - max(t.bottom, 0),
    )

    if min(t.left, t.right, t.top, t.bottom, t.front, t.back) < 0:
        _zero_output(work, t, planes // depth * output_elems)
        order(HardEvent.MTE3_MTE2)
    if is_small:
        _fold_rows_small(work, t)
    else:
        _fold_rows_big(work, t)
    order(HardEvent.MTE3_MTE2)
    if t.left > 0 or t.right > 0:
        _fold_columns(work, t)
        order(HardEvent.MTE3_MTE2)
    if is_3d:
        front, back = max(t.front, 0), max(t.back, 0)
        _add_planes(work, t, 0, depth - back - front, front)
        _add_planes(work, t, depth - back, front, back)
        order(HardEvent.MTE3_MTE2)
    _write_out(work, t, depth, output_depth)


def dispatch(plan: Plan) -> Dispatch:
    # 950 has a template of the same name, with other fields.
    if tuple(plan.fields) == circular_huge_width.Tiling._fields:
        return Dispatch(huge_width, (record_of(plan, circular_huge_width.Tiling),))
    if plan.template in pad_v3_grad.TEMPLATES:
        return pad_v3_grad.dispatch(plan)
    is_small = for_template(plan, {"small": True, "big": False})
    return Dispatch(circular_pad_grad, (record_of(plan, Tiling), is_small))
