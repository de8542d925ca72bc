"""Softmax along the rows of a matrix, and its gradient."""

import math

from ascend_sim._base.operations import Op
from ascend_sim._base.soc import BLOCK_BYTES
from ascend_sim._compile.carriers import Number
from ascend_sim._compile.memory import least, parts
from ascend_sim._compile.records import Record
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report, require_range
from ascend_sim._engine.datapath.scalars import read_element
from ascend_sim._engine.isa.adv import steps as v
from ascend_sim._engine.isa.adv.batches import (
    Batches,
    fold_into,
    into_batches,
    load,
    per_row,
    statistic,
    store,
    wide_at,
)
from ascend_sim._engine.isa.adv.calls import NO_TENSOR, OptionalTensor, library_call, library_form
from ascend_sim._engine.isa.adv.rows import reduce_rows, spread
from ascend_sim._engine.isa.adv.scratch import (
    FLOATS,
    LACKING,
    is_given,
    require_alike,
    require_type,
)
from ascend_sim._engine.isa.adv.tiles import Tile, at, columns_of, matrix, padded, rows_of
from ascend_sim._engine.isa.tensors import LocalTensor, bind
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.flags import finish_pipe
from ascend_sim._engine.machine.storage import PipeIndex


class SoftmaxExtents(Record):
    """The first fields of a softmax's tiling, which are all that it needs here."""

    src_m: int = 0
    src_k: int = 0


class SoftMaxShapeInfo(Record):
    """The rows and columns with their padding, and without. All zeros stand for the tiling's."""

    src_m: int = 0
    src_k: int = 0
    ori_src_m: int = 0
    ori_src_k: int = 0


class Job(Record):
    dst: Tile
    src: Tile
    columns: int
    """Those that are not padding."""
    batches: Batches
    is_compact: bool
    """Whether a statistic has one element for each row, and not a block."""


FROM_TILING = SoftMaxShapeInfo()
_SHAPELESS = Fault(
    "bad-parameter",
    "this softmax has no shape",
    "give it a SoftMaxShapeInfo or a filled tiling, or set its tensors' shape info",
)


@routine
def _shaped(tensor: LocalTensor, tiling: SoftmaxExtents, shape: SoftMaxShapeInfo) -> Tile:
    if shape.src_m and shape.src_k:
        return matrix(tensor, shape.src_m, shape.src_k, shape.src_k)
    if tiling.src_m and tiling.src_k:
        return matrix(tensor, tiling.src_m, tiling.src_k, tiling.src_k)
    core = current_core()
    buffer = core.buffers[tensor._owner]
    if buffer.columns == 0:
        report(core, _SHAPELESS)
    return matrix(tensor, buffer.rows, buffer.columns, buffer.columns)


@routine
def open_job(
    dst: LocalTensor,
    src: LocalTensor,
    temp: LocalTensor,
    tiling: SoftmaxExtents,
    shape: SoftMaxShapeInfo,
    statistics: int,
    is_compact: bool = False,
) -> Job:
    require_alike(dst, src, FLOATS)
    target, source = _shaped(dst, tiling, shape), _shaped(src, tiling, shape)
    columns = shape.ori_src_k or source.columns
    require_range(current_core(), "ori_src_k", columns, 0, source.columns)
    batches = into_batches(temp, target, source, src._dtype != tags.FLOAT32, statistics)
    return Job(target, source, columns, batches, is_compact)


@inline
def _blocks(tensor: LocalTensor, row: int, rows: int) -> Tile:
    first = at(tensor, row * BLOCK_BYTES, tensor._dtype)
    return Tile(first, rows, padded(tensor._dtype, 1), BLOCK_BYTES)


@routine
def write_statistic(job: Job, dst: LocalTensor, row: int, values: Tile) -> None:
    require_type(dst, FLOATS)
    if job.is_compact:
        store(job.batches, dst, row, values)
    elif is_given(dst):
        blocks = _blocks(dst, row, values.columns)
        v.convert(blocks, spread(values, blocks.columns, job.batches.spare))


@routine
def read_statistic(job: Job, values: Tile, src: LocalTensor, row: int) -> None:
    require_type(src, FLOATS)
    if job.is_compact:
        load(job.batches, values, src, row)
    else:
        firsts = v.widened(columns_of(_blocks(src, row, values.columns), 0, 1), job.batches.spare)
        reduce_rows(Op.ADD, values.first, firsts, NO_TENSOR, False)


@routine
def operands_at(job: Job, row: int) -> tuple[Tile, Tile]:
    """Return where a batch's result is worked out, and its source, both in float32."""
    source = v.widened(rows_of(job.src, row, job.batches.step), job.batches.tiles)
    is_wide = job.src.first._dtype == tags.FLOAT32
    return rows_of(job.dst, row, source.rows) if is_wide else source, source


@routine
def shifted_exp(job: Job, out: Tile, x: Tile, largest: Tile) -> None:
    per_row(job.batches, Op.SUB, out, x, largest)
    v.exp(out, out)


@routine
def _softmax(job: Job, sums: LocalTensor, maxima: LocalTensor, is_logarithm: bool) -> None:
    batches = job.batches
    for row in range(0, job.src.rows, batches.step):
        out, x = operands_at(job, row)
        values = statistic(batches, 0, x.rows)
        fold_into(batches, Op.MAX, values, x, job.columns)
        write_statistic(job, maxima, row, values)
        shifted_exp(job, out, x, values)
        fold_into(batches, Op.ADD, values, out, job.columns)
        write_statistic(job, sums, row, values)
        per_row(batches, Op.DIV, out, out, values)
        if is_logarithm:
            v.ln(out, out)
            v.muls(out, out, 1 / math.log(10.0))
        v.convert(rows_of(job.dst, row, x.rows), out)


@library_form
def softmax(
    dst: LocalTensor,
    sum: OptionalTensor,
    max: OptionalTensor,
    src: LocalTensor,
    temp_buffer: OptionalTensor,
    tiling: SoftmaxExtents,
    shape_info: SoftMaxShapeInfo = FROM_TILING,
    reuse_source: bool = False,
    basic_block: bool = False,
    data_format_nz: bool = False,
) -> None:
    """The softmax of each row, in float32. Its sum and its maximum each fill a block."""
    if data_format_nz:
        report(current_core(), LACKING, "softmax in the NZ format")
    _softmax(open_job(dst, src, temp_buffer, tiling, shape_info, 1), sum, max, False)


@library_form
def softmax(
    dst: LocalTensor,
    src: LocalTensor,
    temp_buffer: OptionalTensor,
    tiling: SoftmaxExtents,
    shape_info: SoftMaxShapeInfo = FROM_TILING,
) -> None:
    _softmax(open_job(dst, src, temp_buffer, tiling, shape_info, 1), NO_TENSOR, NO_TENSOR, False)


@library_call
def log_softmax(
    dst: LocalTensor,
    sum: LocalTensor,
    max: LocalTensor,
    src: LocalTensor,
    temp_buffer: OptionalTensor,
    tiling: SoftmaxExtents,
    shape_info: SoftMaxShapeInfo = FROM_TILING,
) -> None:
    """The logarithm of `softmax`. As the vendor documents it, that is to base 10."""
    _softmax(open_job(dst, src, temp_buffer, tiling, shape_info, 1), sum, max, True)


@library_call
def simple_softmax(
    dst: LocalTensor,
    in_sum: LocalTensor,
    in_max: LocalTensor,
    src: LocalTensor,
    temp_buffer: OptionalTensor,
    tiling: SoftmaxExtents,
    shape_info: SoftMaxShapeInfo = FROM_TILING,
) -> None:
    """e ** (src - in_max) / in_sum, from the statistics that `softmax` wrote."""
    job = open_job(dst, src, temp_buffer, tiling, shape_info, 1)
    for row in range(0, job.src.rows, job.batches.step):
        out, x = operands_at(job, row)
        values = statistic(job.batches, 0, x.rows)
        read_statistic(job, values, in_max, row)
        shifted_exp(job, out, x, values)
        read_statistic(job, values, in_sum, row)
        per_row(job.batches, Op.DIV, out, out, values)
        v.convert(rows_of(job.dst, row, x.rows), out)


@library_call
def softmax_grad(
    dst: LocalTensor,
    grad: LocalTensor,
    src: LocalTensor,
    temp_buffer: OptionalTensor,
    tiling: SoftmaxExtents,
    is_front: bool = False,
    shape_info: SoftMaxShapeInfo = FROM_TILING,
) -> None:
    """(grad - sum(grad * src)) * src. With `is_front`, only that sum, filling a block."""
    require_alike(dst, src, FLOATS)
    require_alike(dst, grad, FLOATS)
    source, gradient = _shaped(src, tiling, shape_info), _shaped(grad, tiling, shape_info)
    target = _blocks(dst, 0, source.rows) if is_front else _shaped(dst, tiling, shape_info)
    batches = into_batches(temp_buffer, target, source, 1 + (src._dtype != tags.FLOAT32), 1)
    job = Job(target, source, shape_info.ori_src_k or source.columns, batches, False)
    for row in range(0, source.rows, batches.step):
        y = v.widened(rows_of(source, row, batches.step), wide_at(batches, 1, 0).first)
        work, total = wide_at(batches, 0, y.rows), statistic(batches, 0, y.rows)
        v.mul(work, v.widened(rows_of(gradient, row, y.rows), work.first), y)
        fold_into(batches, Op.ADD, total, work, job.columns)
        if is_front:
            write_statistic(job, dst, row, total)
        else:
            per_row(
                batches, Op.SUB, work, v.widened(rows_of(gradient, row, y.rows), work.first), total
            )
            v.mul(work, work, y)
            v.convert(rows_of(target, row, y.rows), work)


@library_call
def softmax_grad_front(
    dst: LocalTensor,
    grad: LocalTensor,
    src: LocalTensor,
    temp_buffer: OptionalTensor,
    tiling: SoftmaxExtents,
    shape_info: SoftMaxShapeInfo = FROM_TILING,
) -> None:
    """The sum of each row of grad * src, filling a block."""
    softmax_grad(dst, grad, src, temp_buffer, tiling, True, shape_info)


@library_call
def adjust_softmax_res(
    softmax_res: LocalTensor,
    max: LocalTensor,
    from_bits: int,
    to: Number,
    shape_info: SoftMaxShapeInfo,
    is_compact: bool = False,
) -> bool:
    """Fill each row whose maximum has these bits, and say whether there was one."""
    core = current_core()
    require_type(softmax_res, FLOATS)
    require_type(max, FLOATS)
    results = matrix(softmax_res, shape_info.src_m, shape_info.src_k, shape_info.src_k)
    bits = at(max, 0, tags.as_unsigned(max._dtype))
    wanted = from_bits & (1 << tags.bits_of(max._dtype)) - 1
    is_found = False
    finish_pipe(core, PipeIndex.V, PipeIndex.S)
    for row in range(least(results.rows, shape_info.ori_src_m or results.rows)):
        bind(core, 0, bits)
        if (
            parts(read_element(core, row if is_compact else row * padded(max._dtype, 1)))[0]
            == wanted
        ):
            finish_pipe(core, PipeIndex.S, PipeIndex.V)
            v.fill(rows_of(results, row, 1), to)
            is_found = True
    finish_pipe(core, PipeIndex.S, PipeIndex.V)
    return is_found
