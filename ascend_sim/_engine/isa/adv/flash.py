"""The steps of flash attention: a softmax that takes its columns in several calls."""

from ascend_sim._base.operations import Op
from ascend_sim._compile.records import Record
from ascend_sim._compile.routines import routine
from ascend_sim._engine.checks.faults import Fault, report, require_range
from ascend_sim._engine.isa import reductions
from ascend_sim._engine.isa.adv import steps as v
from ascend_sim._engine.isa.adv.batches import (
    Batches,
    fold_into,
    into_batches,
    per_row,
    statistic,
    wide_at,
)
from ascend_sim._engine.isa.adv.calls import NO_TENSOR, OptionalTensor, library_call
from ascend_sim._engine.isa.adv.rows import spread
from ascend_sim._engine.isa.adv.scratch import (
    require_alike,
    type_set,
)
from ascend_sim._engine.isa.adv.softmax import (
    FROM_TILING,
    Job,
    SoftmaxExtents,
    SoftMaxShapeInfo,
    open_job,
    operands_at,
    read_statistic,
    shifted_exp,
    write_statistic,
)
from ascend_sim._engine.isa.adv.tiles import (
    Tile,
    behind,
    columns_of,
    dense,
    matrix,
    rows_of,
    vector,
)
from ascend_sim._engine.isa.tensors import LocalTensor
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.current import current_core

_FLOAT16 = type_set("f16")
_PARTS, _LANES = 8, 64
_UNEVEN_ROW = Fault("bad-parameter", "src_k is {0}, and must be a multiple of 64 from 512 on")


class SoftMaxParams(Record):
    """`loop_cnt` counts the steps, with this one."""

    src_m: int = 0
    src_k: int = 0
    ori_src_m: int = 0
    ori_src_k: int = 0
    loop_cnt: int = 1
    split_mean_cnt: int = 8
    alpha: float = 0.9375


class _Running(Record):
    sums: LocalTensor
    maxima: LocalTensor
    factors: LocalTensor
    earlier_sums: LocalTensor
    earlier_maxima: LocalTensor
    own_maxima: LocalTensor


@routine
def _flash(job: Job, running: _Running, is_update: bool, is_divided: bool) -> None:
    batches = job.batches
    for row in range(0, job.src.rows, batches.step):
        out, x = operands_at(job, row)
        values, factor = statistic(batches, 0, x.rows), statistic(batches, 1, x.rows)
        earlier = statistic(batches, 2, x.rows)
        fold_into(batches, Op.MAX, values, x, job.columns)
        if is_update:
            write_statistic(job, running.own_maxima, row, values)
            read_statistic(job, factor, running.earlier_maxima, row)
            read_statistic(job, earlier, running.earlier_sums, row)
            v.larger(values, values, factor)
            v.sub(factor, factor, values)
            v.exp(factor, factor)
            v.mul(earlier, earlier, factor)
        write_statistic(job, running.maxima, row, values)
        shifted_exp(job, out, x, values)
        fold_into(batches, Op.ADD, values, out, job.columns)
        if is_update:
            v.add(values, values, earlier)
            if is_divided:
                v.div(factor, earlier, values)
            write_statistic(job, running.factors, row, factor)
        write_statistic(job, running.sums, row, values)
        if is_divided:
            per_row(batches, Op.DIV, out, out, values)
        v.convert(rows_of(job.dst, row, x.rows), out)


@library_call
def softmax_flash(
    dst: LocalTensor,
    sum: LocalTensor,
    max: LocalTensor,
    src: LocalTensor,
    exp_max: LocalTensor,
    in_sum: LocalTensor,
    in_max: LocalTensor,
    temp_buffer: OptionalTensor,
    tiling: SoftmaxExtents,
    is_update: bool = False,
    shape_info: SoftMaxShapeInfo = FROM_TILING,
) -> None:
    """`softmax` of further columns. `exp_max` gets the share of those that came before."""
    job = open_job(dst, src, temp_buffer, tiling, shape_info, 3)
    _flash(job, _Running(sum, max, exp_max, in_sum, in_max, NO_TENSOR), is_update, True)


@library_call
def softmax_flash_v2(
    dst: LocalTensor,
    exp_sum: LocalTensor,
    max: LocalTensor,
    src: LocalTensor,
    exp_max: LocalTensor,
    in_exp_sum: LocalTensor,
    in_max: LocalTensor,
    temp_buffer: OptionalTensor,
    tiling: SoftmaxExtents,
    shape_info: SoftMaxShapeInfo = FROM_TILING,
    is_update: bool = False,
    is_compact: bool = False,
    out_reduce_max: OptionalTensor = None,
) -> None:
    """FlashAttention-2's step, which does not divide. `is_compact` statistics have no blocks."""
    job = open_job(dst, src, temp_buffer, tiling, shape_info, 3, is_compact)
    running = _Running(exp_sum, max, exp_max, in_exp_sum, in_max, out_reduce_max)
    _flash(job, running, is_update, False)


@routine
def _level_parts(batches: Batches, x: Tile, means: Tile, gain: float) -> None:
    """Move each eighth of a row by its mean's distance from the row's, in the vendor's order."""
    sums = dense(wide_at(batches, 1, 1).first, tags.FLOAT32, x.rows, _LANES)
    of_parts = dense(behind(batches.tiles, sums), tags.FLOAT32, x.rows, _PARTS)
    for row in range(x.rows):
        target, source = rows_of(sums, row, 1).first, rows_of(x, row, 1).first
        reductions.block_reduce_sum(target, source, _PARTS, _LANES, 1, 1, _PARTS)
    v.settle()
    for column in range(_PARTS * _LANES, x.columns, _LANES):
        v.add(sums, sums, columns_of(x, column, _LANES))
    reductions.block_reduce_sum(of_parts.first, sums.first, x.rows, _LANES, 1, 1, _PARTS)
    v.settle()
    width = x.columns // _PARTS
    v.muls(of_parts, of_parts, 1.0 / width)
    fold_into(batches, Op.ADD, means, of_parts, _PARTS)
    v.muls(means, means, 1.0 / _PARTS)
    per_row(batches, Op.SUB, of_parts, of_parts, means)
    v.muls(of_parts, of_parts, gain)
    eighths = dense(x.first, tags.FLOAT32, _PARTS * x.rows, width)
    shifts = spread(vector(of_parts.first, eighths.rows), width, behind(batches.tiles, of_parts))
    v.add(eighths, eighths, shifts)


@library_call
def softmax_flash_v3(
    dst: LocalTensor,
    mean: LocalTensor,
    exp_sum: LocalTensor,
    max: LocalTensor,
    src: LocalTensor,
    exp_max: LocalTensor,
    in_mean: LocalTensor,
    in_exp_sum: LocalTensor,
    in_max: LocalTensor,
    temp_buffer: OptionalTensor,
    params: SoftMaxParams,
    is_update: bool = False,
) -> None:
    """The step of PASA, for float16 scores from which `alpha` of their mean has been taken."""
    core = current_core()
    require_alike(dst, src, _FLOAT16)
    require_range(core, "split_mean_cnt", params.split_mean_cnt, _PARTS, _PARTS)
    rows, columns = params.src_m, params.src_k
    if columns < _PARTS * _LANES or columns % _LANES:
        report(core, _UNEVEN_ROW, columns)
    target, source = matrix(dst, rows, columns, columns), matrix(src, rows, columns, columns)
    batches = into_batches(temp_buffer, target, source, 2, 5)
    job, gain = Job(target, source, columns, batches, False), params.alpha / (1 - params.alpha)
    for row in range(0, rows, batches.step):
        out, x = operands_at(job, row)
        means, shift = statistic(batches, 0, x.rows), statistic(batches, 1, x.rows)
        values, factor = statistic(batches, 2, x.rows), statistic(batches, 3, x.rows)
        earlier = statistic(batches, 4, x.rows)
        _level_parts(batches, x, shift, gain)
        fold_into(batches, Op.MAX, values, x, columns)
        v.convert(means, shift)
        if is_update:
            read_statistic(job, earlier, in_mean, row)
            v.axpy(means, earlier, params.loop_cnt - 1)
            v.muls(means, means, 1.0 / params.loop_cnt)
            v.sub(earlier, earlier, means)
            read_statistic(job, factor, in_max, row)
            v.axpy(factor, earlier, gain)
        v.sub(shift, shift, means)
        v.axpy(values, shift, gain)
        if is_update:
            v.larger(values, values, factor)
            v.sub(factor, factor, values)
            v.exp(factor, factor)
            read_statistic(job, earlier, in_exp_sum, row)
            v.mul(earlier, earlier, factor)
            write_statistic(job, exp_max, row, factor)
        write_statistic(job, mean, row, means)
        write_statistic(job, max, row, values)
        v.axpy(values, shift, -gain)
        shifted_exp(job, out, x, values)
        fold_into(batches, Op.ADD, values, out, columns)
        if is_update:
            v.add(values, values, earlier)
        write_statistic(job, exp_sum, row, values)
        v.convert(rows_of(target, row, x.rows), out)
