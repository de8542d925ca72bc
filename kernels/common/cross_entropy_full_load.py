"""CrossEntropyLoss on 950 for a small class count: many whole rows at a time, read once."""

from typing import NamedTuple

from ascend_sim import asc
from ascend_sim.asc import GlobalAddress, HardEvent, LocalTensor, ReduceOrder, TPosition, reg
from ascend_sim.asc.ext import convert
from ascend_sim.kernels.common.cross_entropy_sums import (
    Terms,
    add_row,
    reduce_over_cores,
    rows_of_core,
)
from ascend_sim.kernels.common.inlets import Inlet, fetch_rows, floats
from ascend_sim.kernels.common.moves import global_tensor, load, order, round_up, store_rows
from ascend_sim.kernels.common.sums import BLOCK_FLOATS, REPEAT_FLOATS, single, store_floats
from ascend_sim.opdef import Reduction
from ascend_sim.tiling.cross_entropy_loss import Objective

_MAX_REPEATS = 255


class Steps(NamedTuple):
    onceNSize: int
    cOnceNum: int
    """A row's pitch in the UB."""


class _Work(NamedTuple):
    terms: LocalTensor
    """A second tile: exponentials, or products."""
    scratch: LocalTensor
    per_row: LocalTensor
    weights: LocalTensor
    classes: int
    pitch: int


@asc.jit
def _reduce_repeats(
    dst: LocalTensor, stride: int, src: LocalTensor, pitch: int, rows: int, lanes: int, is_max: bool
) -> None:
    blocks = pitch // BLOCK_FLOATS
    for first in range(0, rows, _MAX_REPEATS):
        results, source = dst[first * stride :], src[first * pitch :]
        count = min(rows - first, _MAX_REPEATS)
        if is_max:
            only_value = ReduceOrder.ORDER_ONLY_VALUE
            asc.whole_reduce_max(results, source, lanes, count, stride, 1, blocks, only_value)
        else:
            asc.whole_reduce_sum(results, source, lanes, count, stride, 1, blocks)


@asc.jit
def _reduce_rows(work: _Work, values: LocalTensor, rows: int, is_max: bool) -> None:
    """Leave each row's maximum or sum in `per_row`. Every round shortens the rows 64-fold."""
    width, pitch, scratch = work.classes, work.pitch, work.scratch
    while width > REPEAT_FLOATS:
        pieces = asc.ceildiv(width, REPEAT_FLOATS)
        stride = round_up(pieces, BLOCK_FLOATS)
        for piece in range(pieces):
            start = piece * REPEAT_FLOATS
            lanes = min(width - start, REPEAT_FLOATS)
            _reduce_repeats(scratch[piece:], stride, values[start:], pitch, rows, lanes, is_max)
        values, width, pitch, scratch = scratch, pieces, stride, scratch[rows * stride :]
    _reduce_repeats(work.per_row, 1, values, pitch, rows, width, is_max)


@asc.jit
def _subtract_per_row(work: _Work, values: LocalTensor, rows: int) -> None:
    value, amount = reg.RegTensor(asc.float32), reg.RegTensor(asc.float32)
    whole = work.pitch - work.pitch % REPEAT_FLOATS
    every, tail = reg.create_mask(asc.float32), reg.update_mask(asc.float32, work.pitch - whole)
    for row in range(rows):
        reg.load_align(amount, work.per_row[row:], reg.LoadDist.DIST_BRC_B32)
        for first in range(0, work.pitch, REPEAT_FLOATS):
            piece = values[row * work.pitch + first :]
            reg.load_align(value, piece)
            reg.sub(value, value, amount, every)
            reg.store_align(piece, value, every if first < whole else tail)


@asc.jit
def _log_softmax(work: _Work, values: LocalTensor, rows: int) -> None:
    _reduce_rows(work, values, rows, True)
    reg.vf_call(_subtract_per_row, work, values, rows)
    asc.exp(work.terms, values, rows * work.pitch)
    _reduce_rows(work, work.terms, rows, False)
    asc.ln(work.per_row, work.per_row, rows)
    reg.vf_call(_subtract_per_row, work, values, rows)


@asc.jit
def _add_rows(
    work: _Work, o: Objective, sums: Terms, log_probs: LocalTensor, targets: LocalTensor, rows: int
) -> Terms:
    """Return `sums` with these rows added; with no reduction, leave their losses in `per_row`."""
    if o.labelSmoothing > 0 and o.defaultWeight:
        _reduce_rows(work, log_probs, rows, False)
    elif o.labelSmoothing > 0:
        for start in range(0, rows * work.pitch, work.pitch):
            asc.mul(work.terms[start:], work.weights, log_probs[start:], work.classes)
        _reduce_rows(work, work.terms, rows, False)
    for row in range(rows):
        target = targets.get_value(row)
        terms = Terms(0.0, 0.0, 0.0)
        if target != o.ignoreIndex:
            weight = 1.0 if o.defaultWeight else work.weights.get_value(target)
            picked = log_probs.get_value(row * work.pitch + target)
            smoothed = work.per_row.get_value(row) if o.labelSmoothing > 0 else 0.0
            terms = Terms(single(-weight * picked), weight, -smoothed)
        sums = add_row(o, sums, work.per_row, row, terms)
    return sums


@asc.jit(check_scalars=False, inline=True)
def full_load(
    x: GlobalAddress,
    target: GlobalAddress,
    weight: GlobalAddress,
    loss: GlobalAddress,
    log_prob: GlobalAddress,
    workspace: GlobalAddress,
    o: Objective,
    steps: Steps,
) -> None:
    pitch, tile_elems = steps.cOnceNum, steps.onceNSize * steps.cOnceNum
    pipe = asc.TPipe()
    in_que, target_que = asc.TQue(TPosition.VECIN, 1), asc.TQue(TPosition.VECIN, 1)
    out_que = asc.TQue(TPosition.VECOUT, 1)
    pipe.init_buffer(in_que, o.bufferNum, tile_elems * x.dtype.sizeof())
    pipe.init_buffer(target_que, 1, steps.onceNSize * target.dtype.sizeof())
    pipe.init_buffer(out_que, 1, tile_elems * x.dtype.sizeof())
    wide = floats(pipe, 0 if x.dtype == asc.float32 else tile_elems)
    terms = floats(pipe, tile_elems)
    # Each round of a reduction takes a 64th of the one before, rounded up to a block.
    scratch_pitch = pitch // 32 + 3 * BLOCK_FLOATS if pitch > REPEAT_FLOATS else 0
    scratch = floats(pipe, steps.onceNSize * scratch_pitch)
    per_row = floats(pipe, steps.onceNSize)
    weights = floats(pipe, 0 if o.defaultWeight else pitch)
    if not o.defaultWeight:
        load(weights, global_tensor(weight), o.classes)
        order(HardEvent.MTE2_V)
    work = _Work(terms, scratch, per_row, weights, o.classes, pitch)

    first, end = rows_of_core(o)
    sums = Terms(0.0, 0.0, 0.0)
    for row in range(first, end, steps.onceNSize):
        rows = min(end - row, steps.onceNSize)
        source = global_tensor(x + row * o.classes)
        slot, values = fetch_rows(Inlet(in_que, wide), source, o.classes, rows, o.classes, 0)
        targets = target_que.alloc_tensor(target.dtype)
        load(targets, global_tensor(target + row), rows)
        target_que.enque(targets)
        targets = target_que.deque(target.dtype)

        _log_softmax(work, values, rows)
        result = out_que.alloc_tensor(x.dtype)
        if x.dtype == asc.float32:
            asc.data_copy(result, values, rows * pitch)
        else:
            convert(result, values, rows * pitch)
        out_que.enque(result)
        result = out_que.deque(x.dtype)
        destination = global_tensor(log_prob + row * o.classes)
        store_rows(destination, o.classes, result, pitch, rows, o.classes)
        out_que.free_tensor(result)

        sums = _add_rows(work, o, sums, values, targets, rows)
        target_que.free_tensor(targets)
        in_que.free_tensor(slot)
        if o.reduction == Reduction.NONE:
            store_floats(global_tensor(loss + row), per_row, rows)
    if o.reduction != Reduction.NONE:
        reduce_over_cores(pipe, loss, workspace, o, sums)
