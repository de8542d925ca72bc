"""CrossEntropyLoss one row at a time: A2's template, and 950's for a large class count.

A row is read three times, in chunks: for its maximum, for the sum of its exponentials, and to
write its log-probabilities. A2 adds the chunks' sums in turn. 950 adds them pairwise.
"""

import math
from typing import NamedTuple

from ascend_sim import asc
from ascend_sim.asc import (
    GlobalAddress,
    GlobalTensor,
    LocalTensor,
    RoundMode,
    TPosition,
    TQue,
    TQueBind,
)
from ascend_sim.asc.ext import convert
from ascend_sim.kernels.common.cross_entropy_sums import (
    Terms,
    add_row,
    reduce_over_cores,
    rows_of_core,
)
from ascend_sim.kernels.common.inlets import Inlet, fetch, floats
from ascend_sim.kernels.common.moves import global_tensor, load, store
from ascend_sim.kernels.common.sums import BLOCK_FLOATS, REPEAT_FLOATS, single, store_floats
from ascend_sim.opdef import Reduction
from ascend_sim.tiling.cross_entropy_loss import REDUCE_ELEMS, Objective

_SCRATCH_FLOATS = 2 * REDUCE_ELEMS // REPEAT_FLOATS


class Chunks(NamedTuple):
    elems: int
    leaders: int
    """Chunk i below this is first added, element by element, to chunk i + leaders, if any."""
    tree_levels: int
    """0 to add the leaders' sums in turn."""
    group_rows: int
    """The rows whose losses are stored together."""


class _Work(NamedTuple):
    que: TQueBind
    """A slot takes a chunk in, and its log-probabilities out."""
    wide: LocalTensor
    weight_que: TQue
    weight: GlobalTensor
    spare: LocalTensor
    """The sum of a pair of chunks, or else a reduction's scratch."""
    cell: LocalTensor
    tree: LocalTensor
    chunks: Chunks


class _Row(NamedTuple):
    x: GlobalTensor
    log_prob: GlobalTensor
    target: int
    largest: float
    log_sum: float


@asc.jit
def _copy_in(work: _Work, x: GlobalTensor, count: int) -> tuple[LocalTensor, LocalTensor]:
    """Return a slot, and its values in float32."""
    slot = work.que.alloc_tensor(x.dtype)
    load(slot, x, count)
    work.que.enque(slot, TPosition.GM, TPosition.VECIN)
    slot = work.que.deque(x.dtype, TPosition.GM, TPosition.VECIN)
    if x.dtype == asc.float32:
        return slot, slot
    asc.cast(work.wide, slot, RoundMode.CAST_NONE, count)
    return slot, work.wide


@asc.jit
def _copy_out(work: _Work, dst: GlobalTensor, slot: LocalTensor, count: int) -> None:
    """Free a slot, after storing `count` of its elements; 0 in the first two passes."""
    work.que.enque(slot, TPosition.VECOUT, TPosition.GM)
    slot = work.que.deque(slot.dtype, TPosition.VECOUT, TPosition.GM)
    if count > 0:
        store(dst, slot, count)
    work.que.free_tensor(slot)


@asc.jit
def _largest(work: _Work, x: GlobalTensor, classes: int) -> float:
    largest = -math.inf
    for start in range(0, classes, work.chunks.elems):
        count = min(classes - start, work.chunks.elems)
        slot, values = _copy_in(work, x[start:], count)
        for first in range(0, count, REDUCE_ELEMS):
            asc.reduce_max(work.cell, values[first:], work.spare, min(count - first, REDUCE_ELEMS))
            # A NaN that this drops still spoils the sum of exponentials.
            largest = max(largest, work.cell.get_value(0))
        _copy_out(work, x, slot, 0)
    return largest


@asc.jit
def _sum(work: _Work, values: LocalTensor, count: int) -> float:
    total = 0.0
    for first in range(0, count, REDUCE_ELEMS):
        asc.reduce_sum(work.cell, values[first:], work.spare, min(count - first, REDUCE_ELEMS))
        total = single(total + work.cell.get_value(0))
    return total


@asc.jit
def _add_chunk(work: _Work, classes: int, chunk: int, terms: LocalTensor, count: int) -> float:
    """Return the sum of a chunk's terms, with its leader's; 0 if it waits for a partner."""
    if chunk >= work.chunks.leaders:
        asc.add(work.spare, work.spare, terms, count)
        return _sum(work, work.spare, work.chunks.elems)
    if (chunk + work.chunks.leaders) * work.chunks.elems < classes:
        asc.adds(work.spare, terms, 0, count)
        return 0.0
    return _sum(work, terms, count)


@asc.jit
def _add_leader(work: _Work, leader: int, total: float, term: float) -> float:
    """Add a leader's sum. In a tree, the last leader's result is the sum of them all."""
    if work.chunks.tree_levels == 0:
        return single(total + term)
    level = 0
    while leader >> level & 1:
        term = single(work.tree.get_value(level) + term)
        level += 1
    work.tree.set_value(level, term)
    return term


@asc.jit
def _write_chunk(
    work: _Work, o: Objective, row: _Row, chunk: int, values: LocalTensor, count: int
) -> float:
    """Turn shifted logits into log-probabilities, and return their share of the smoothing term."""
    asc.adds(values, values, -row.log_sum, count)
    if o.labelSmoothing == 0:
        return 0.0
    if o.defaultWeight:
        return _add_chunk(work, o.classes, chunk, values, count)
    source = work.weight[chunk * work.chunks.elems :]
    slot, weights = fetch(Inlet(work.weight_que, work.wide), source, count)
    asc.mul(weights, weights, values, count)
    total = _add_chunk(work, o.classes, chunk, weights, count)
    work.weight_que.free_tensor(slot)
    return total


@asc.jit
def _sum_row(work: _Work, o: Objective, row: _Row, is_writing: bool) -> tuple[float, float]:
    """Make the second or third pass. Return its sum, and the target's log-probability."""
    total = picked = 0.0
    for leader in range(work.chunks.leaders):
        term = 0.0
        for chunk in range(leader, asc.ceildiv(o.classes, work.chunks.elems), work.chunks.leaders):
            start = chunk * work.chunks.elems
            count = min(o.classes - start, work.chunks.elems)
            slot, values = _copy_in(work, row.x[start:], count)
            asc.adds(values, values, -row.largest, count)
            if is_writing:
                term = _write_chunk(work, o, row, chunk, values, count)
                if start <= row.target < start + count:
                    picked = values.get_value(row.target - start)
                if slot.dtype != asc.float32:
                    convert(slot, values, count)
            else:
                asc.exp(values, values, count)
                term = _add_chunk(work, o.classes, chunk, values, count)
            _copy_out(work, row.log_prob[start:], slot, count if is_writing else 0)
        total = _add_leader(work, leader, total, term)
    return total, picked


@asc.jit
def _row_terms(
    work: _Work, o: Objective, x: GlobalTensor, log_prob: GlobalTensor, target: int
) -> Terms:
    largest = _largest(work, x, o.classes)
    asc.duplicate(
        work.cell, _sum_row(work, o, _Row(x, log_prob, target, largest, 0.0), False)[0], 1
    )
    asc.ln(work.cell, work.cell, 1)
    row = _Row(x, log_prob, target, largest, work.cell.get_value(0))
    smoothed, picked = _sum_row(work, o, row, True)
    if target == o.ignoreIndex:
        return Terms(0.0, 0.0, 0.0)
    weight = 1.0 if o.defaultWeight else work.weight.get_value(target)
    return Terms(single(-weight * picked), weight, -smoothed)


@asc.jit(check_scalars=False, inline=True)
def three_passes(
    x: GlobalAddress,
    target: GlobalAddress,
    weight: GlobalAddress,
    loss: GlobalAddress,
    log_prob: GlobalAddress,
    workspace: GlobalAddress,
    o: Objective,
    chunks: Chunks,
) -> None:
    pipe = asc.TPipe()
    que = asc.TQueBind(TPosition.VECIN, TPosition.VECOUT, 1)
    weight_que = asc.TQue(TPosition.VECIN, 1)
    pipe.init_buffer(que, o.bufferNum, chunks.elems * x.dtype.sizeof())
    if o.labelSmoothing > 0 and not o.defaultWeight:
        pipe.init_buffer(weight_que, 1, chunks.elems * asc.float32.sizeof())
    wide = floats(pipe, 0 if x.dtype == asc.float32 else chunks.elems)
    spare = floats(pipe, chunks.elems if chunks.tree_levels else _SCRATCH_FLOATS)
    cell = floats(pipe, BLOCK_FLOATS)
    tree = floats(pipe, chunks.tree_levels)
    losses = floats(pipe, chunks.group_rows)
    weight_gm = global_tensor(weight)
    work = _Work(que, wide, weight_que, weight_gm, spare, cell, tree, chunks)

    x_gm, target_gm, log_prob_gm = global_tensor(x), global_tensor(target), global_tensor(log_prob)
    first, end = rows_of_core(o)
    sums = Terms(0.0, 0.0, 0.0)
    for group in range(first, end, chunks.group_rows):
        count = min(end - group, chunks.group_rows)
        for index in range(count):
            start = (group + index) * o.classes
            label = target_gm.get_value(group + index)
            terms = _row_terms(work, o, x_gm[start:], log_prob_gm[start:], label)
            sums = add_row(o, sums, losses, index, terms)
        if o.reduction == Reduction.NONE:
            store_floats(global_tensor(loss + group), losses, count)
    if o.reduction != Reduction.NONE:
        reduce_over_cores(pipe, loss, workspace, o, sums)
