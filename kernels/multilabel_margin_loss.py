"""MultilabelMarginLoss, one row at a time.

The scalar unit scans a row's labels twice: to mark them, and to make one vector of margins for
each. As many of those vectors as fit are summed together. A row that does not fit the UB is cut
into segments, each of which scans the labels anew.
"""

import math
from typing import NamedTuple

from ascend_sim import asc
from ascend_sim.asc import (
    CMPMODE,
    GlobalAddress,
    GlobalTensor,
    LocalTensor,
    RoundMode,
    SelMode,
    TPosition,
    TQue,
)
from ascend_sim.kernels.common.inlets import floats
from ascend_sim.kernels.common.moves import global_tensor, load, round_up, store
from ascend_sim.kernels.common.sums import (
    BLOCK_FLOATS,
    REPEAT_FLOATS,
    begin_exchange,
    collect,
    compensated,
    fold_rows,
    publish,
    quotient,
    single,
    store_floats,
    store_scalar,
    sum_of_block,
    wait_for_cores,
)
from ascend_sim.opdef import Dispatch, Plan, Reduction, record_of
from ascend_sim.tiling.multilabel_margin_loss import UNIT, Tiling

_SELECT_ELEMS = 8192
_MAX_EXACT_COUNT = 1 << 24


class _Work(NamedTuple):
    x_que: TQue
    label_que: TQue
    mark_que: TQue
    rivals: LocalTensor
    """A segment's scores, with minus infinity at its labels and past its end."""
    margins: LocalTensor
    """The vectors of several labels."""
    zeros: LocalTensor
    """One repeat."""
    bits: LocalTensor


class _Row(NamedTuple):
    x: GlobalTensor
    target: GlobalTensor
    is_target: GlobalTensor


@asc.jit
def _copy_in(que: TQue, src: GlobalTensor, count: int) -> LocalTensor:
    slot = que.alloc_tensor(src.dtype)
    load(slot, src, count)
    que.enque(slot)
    return que.deque(src.dtype)


@asc.jit
def _load_labels(work: _Work, t: Tiling, row: _Row, first: int) -> LocalTensor:
    """Load labels complemented, so that a list ends at 0, which is also what a `Spec` reads as."""
    count = min(t.C - first, t.cFactor)
    labels = _copy_in(work.label_que, row.target[first:], count)
    halves = labels.reinterpret_cast(asc.int16)
    asc.bitwise_not(halves, halves, 2 * count)
    return labels


@asc.jit
def _sum_margins(work: _Work, t: Tiling, count: int) -> float:
    """Return the sum of the margins that are positive, which a NaN is not."""
    step = REPEAT_FLOATS if t.isBasic else _SELECT_ELEMS
    for first in range(0, count, step):
        margins, lanes = work.margins[first:], min(count - first, step)
        if t.isBasic:
            asc.compare(work.bits, margins, work.zeros, CMPMODE.GT, lanes)
            asc.select(margins, work.bits, margins, work.zeros, SelMode.VSEL_CMPMASK_SPR, lanes)
        else:
            asc.compare_scalar(work.bits, margins, 0.0, CMPMODE.GT, lanes)
            asc.select(margins, work.bits, margins, 0.0, SelMode.VSEL_TENSOR_SCALAR_MODE, lanes)
    if t.isBasic:
        fold_rows(work.margins, count // BLOCK_FLOATS, BLOCK_FLOATS)
        return sum_of_block(work.margins)
    asc.reduce_sum(work.margins, work.margins, work.margins, count)
    return float(work.margins.get_value(0))


@asc.jit
def _sum_segment(work: _Work, t: Tiling, row: _Row, start: int, count: int) -> float:
    """Store the marks of a segment of a row, and return the sum of its margins."""
    length = round_up(count, REPEAT_FLOATS)
    scores = _copy_in(work.x_que, row.x[start:], count)
    asc.duplicate(work.rivals[length - REPEAT_FLOATS :], -math.inf, REPEAT_FLOATS)
    if scores.dtype == asc.float32:
        asc.adds(work.rivals, scores, 0, count)
    else:
        asc.cast(work.rivals, scores, RoundMode.CAST_NONE, count)
    marks = work.mark_que.alloc_tensor(row.is_target.dtype)
    asc.duplicate(marks, 0, count)

    total, filled = 0.0, 0
    labels, loaded = _load_labels(work, t, row, 0), 0
    for is_marking in (True, False):
        for position in range(t.C):
            if not loaded <= position < loaded + t.cFactor:
                work.label_que.free_tensor(labels)
                labels, loaded = _load_labels(work, t, row, position), position
            label = ~labels.get_value(position - loaded)
            if label == -1:
                break
            is_here = start <= label < start + count
            if is_marking and is_here:
                marks.set_value(label - start, 1)
                work.rivals.set_value(label - start, -math.inf)
            elif not is_marking and 0 <= label < t.C:
                score = scores.get_value(label - start) if is_here else row.x.get_value(label)
                if filled + length > t.marginElems:
                    total, filled = single(total + _sum_margins(work, t, filled)), 0
                asc.adds(work.margins[filled:], work.rivals, 1 - score, length)
                filled += length
    work.label_que.free_tensor(labels)
    work.x_que.free_tensor(scores)

    work.mark_que.enque(marks)
    marks = work.mark_que.deque(row.is_target.dtype)
    store(row.is_target[start:], marks, count)
    work.mark_que.free_tensor(marks)
    return single(total + _sum_margins(work, t, filled)) if filled else total


@asc.jit
def _sum_row(work: _Work, t: Tiling, row: _Row) -> float:
    total, start = 0.0, 0
    while start < t.C:
        count = min(t.C - start, t.cFactor)
        if 0 < t.C - start - count < UNIT < count:
            # 910 cannot copy less than a block.
            count -= UNIT
        total = single(total + _sum_segment(work, t, row, start, count))
        start += count
    return total


@asc.jit
def _rows_before(t: Tiling, core: int) -> int:
    return min((core * t.basePerCore + min(core, t.pivot)) * t.rowUnit, t.N)


@asc.jit(check_scalars=False, inline=True)
def multilabel_margin_loss(
    x: GlobalAddress,
    target: GlobalAddress,
    flags: GlobalAddress,
    out: GlobalAddress,
    is_target: GlobalAddress,
    workspace: GlobalAddress,
    t: Tiling,
) -> None:
    pipe = asc.TPipe()
    x_que, label_que = asc.TQue(TPosition.VECIN, 1), asc.TQue(TPosition.VECIN, 1)
    mark_que = asc.TQue(TPosition.VECOUT, 1)
    pipe.init_buffer(x_que, 1, t.cFactor * x.dtype.sizeof())
    pipe.init_buffer(label_que, 1, t.cFactor * target.dtype.sizeof())
    pipe.init_buffer(mark_que, 1, t.cFactor * is_target.dtype.sizeof())
    rivals = floats(pipe, round_up(t.cFactor, REPEAT_FLOATS))
    margins = floats(pipe, t.marginElems)
    zeros = floats(pipe, REPEAT_FLOATS)
    bits = floats(pipe, _SELECT_ELEMS // 32).reinterpret_cast(asc.uint8)
    losses = floats(pipe, t.ubFactor)
    asc.duplicate(zeros, 0, REPEAT_FLOATS)
    work = _Work(x_que, label_que, mark_que, rivals, margins, zeros, bits)

    x_gm, target_gm, marks_gm = global_tensor(x), global_tensor(target), global_tensor(is_target)
    block = asc.get_block_idx()
    end = _rows_before(t, block + 1)
    partial = error = 0.0
    for first in range(_rows_before(t, block), end, t.ubFactor):
        count = min(end - first, t.ubFactor)
        for index in range(count):
            start = (first + index) * t.C
            total = _sum_row(work, t, _Row(x_gm[start:], target_gm[start:], marks_gm[start:]))
            if t.reduction == Reduction.NONE:
                losses.set_value(index, total / t.C)
            else:
                partial, error = compensated(partial, error, total)
        if t.reduction == Reduction.NONE:
            store_floats(global_tensor(out + first), losses, count)
    if t.reduction == Reduction.NONE:
        return

    cells = begin_exchange(pipe)
    slots = global_tensor(workspace.reinterpret_cast(asc.float32))
    publish(slots, t.wsCoreStride, cells, 0, partial)
    wait_for_cores(flags, cells)
    if block == 0:
        total = collect(slots, t.wsCoreStride, cells, True)
        rows = t.N if t.reduction == Reduction.MEAN else 1
        if rows * t.C > _MAX_EXACT_COUNT:
            total = quotient(cells, quotient(cells, total, t.C), rows)
        else:
            total = quotient(cells, total, rows * t.C)
        store_scalar(out, cells, total)


def dispatch(plan: Plan) -> Dispatch:
    return Dispatch(multilabel_margin_loss, (record_of(plan, Tiling),))
