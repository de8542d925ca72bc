"""Normalisations of each row of a matrix."""

from ascend_sim._base.operations import Op
from ascend_sim._compile.records import Record
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import require_range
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
from ascend_sim._engine.isa.adv.scratch import (
    ALL_FLOATS,
    FLOATS,
    is_given,
    require_alike,
    require_type,
    type_set,
)
from ascend_sim._engine.isa.adv.tiles import Tile, dense, matrix, repeated, rows_of, vector
from ascend_sim._engine.isa.tensors import LocalTensor
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.current import current_core

_FLOAT32 = type_set("f32")


class NormShape(Record):
    """The start of a normalisation's tiling: `b_length * s_length` rows, padded to `h_length`."""

    b_length: int = 0
    s_length: int = 0
    h_length: int = 0
    original_h_length: int = 0


class NormalizePara(Record):
    """`a_length` rows of `r_length` elements."""

    a_length: int = 0
    r_length: int = 0
    r_length_with_padding: int = 0


class _Affine(Record):
    """A factor and an offset for each column. Either may be absent."""

    gamma: LocalTensor
    beta: LocalTensor


class _Moments(Record):
    """Where the rows' statistics go. Any may be absent."""

    means: LocalTensor
    variances: LocalTensor
    scales: LocalTensor


@inline
def shaped(tensor: LocalTensor, shape: NormShape) -> Tile:
    return matrix(tensor, shape.b_length * shape.s_length, shape.h_length, shape.h_length)


@routine
def real_columns(shape: NormShape) -> int:
    columns = shape.original_h_length or shape.h_length
    require_range(current_core(), "the length of a row", columns, 1, shape.h_length)
    return columns


@routine
def to_scale(scales: Tile, variances: Tile, epsilon: float, scratch: LocalTensor) -> None:
    """1 / sqrt(variance + epsilon), by a division, since `rsqrt` is coarse."""
    ones = dense(scratch, tags.FLOAT32, 1, scales.columns)
    v.adds(scales, variances, epsilon)
    v.sqrt(scales, scales)
    v.fill(ones, 1.0)
    v.div(scales, ones, scales)


@routine
def per_column(op: int, tile: Tile, values: LocalTensor, scratch: LocalTensor) -> None:
    if is_given(values):
        require_type(values, ALL_FLOATS)
        row = v.widened(vector(values, tile.columns), scratch)
        v.combine(op, tile, tile, repeated(row, tile.rows))


@routine
def row_means(batches: Batches, means: Tile, tile: Tile, columns: int) -> None:
    fold_into(batches, Op.ADD, means, tile, columns)
    v.muls(means, means, 1.0 / columns)


@routine
def _finish(batches: Batches, dst: Tile, centred: Tile, scales: Tile, affine: _Affine) -> None:
    work, other = wide_at(batches, 0, dst.rows), wide_at(batches, 1, 1).first
    per_row(batches, Op.MUL, work, centred, scales)
    per_column(Op.MUL, work, affine.gamma, other)
    per_column(Op.ADD, work, affine.beta, other)
    v.convert(dst, work)


@routine
def _scale_by_moments(
    batches: Batches, row: int, x: Tile, columns: int, epsilon: float, moments: _Moments
) -> Tile:
    """Return the reciprocal of each row's root mean square."""
    squares, values = wide_at(batches, 1, x.rows), statistic(batches, 0, x.rows)
    v.mul(squares, x, x)
    row_means(batches, values, squares, columns)
    store(batches, moments.variances, row, values)
    to_scale(values, values, epsilon, batches.spare)
    store(batches, moments.scales, row, values)
    return values


@routine
def _standardise(
    batches: Batches,
    dst: Tile,
    row: int,
    x: Tile,
    columns: int,
    epsilon: float,
    moments: _Moments,
    affine: _Affine,
) -> None:
    centred, means = wide_at(batches, 0, x.rows), statistic(batches, 0, x.rows)
    row_means(batches, means, x, columns)
    store(batches, moments.means, row, means)
    per_row(batches, Op.SUB, centred, x, means)
    scales = _scale_by_moments(batches, row, centred, columns, epsilon, moments)
    _finish(batches, rows_of(dst, row, x.rows), centred, scales, affine)


@routine
def _layer_norm(
    dst: LocalTensor,
    src: LocalTensor,
    temp: LocalTensor,
    shape: NormShape,
    epsilon: float,
    moments: _Moments,
    affine: _Affine,
) -> None:
    require_alike(dst, src, ALL_FLOATS)
    target, source = shaped(dst, shape), shaped(src, shape)
    batches = into_batches(temp, target, source, 2, 1)
    for row in range(0, source.rows, batches.step):
        x = v.widened(rows_of(source, row, batches.step), batches.tiles)
        _standardise(batches, target, row, x, real_columns(shape), epsilon, moments, affine)


@library_form
def layer_norm(
    output: LocalTensor,
    output_mean: LocalTensor,
    output_variance: LocalTensor,
    input_x: LocalTensor,
    gamma: LocalTensor,
    beta: LocalTensor,
    temp_buffer: OptionalTensor,
    epsilon: float,
    tiling: NormShape,
) -> None:
    """Standardise each row. With a `LayerNormPara`, the third output is 1 / deviation."""
    moments = _Moments(output_mean, output_variance, NO_TENSOR)
    _layer_norm(output, input_x, temp_buffer, tiling, epsilon, moments, _Affine(gamma, beta))


@library_form
def layer_norm(
    output: LocalTensor,
    output_mean: LocalTensor,
    output_rstd: LocalTensor,
    input_x: LocalTensor,
    gamma: OptionalTensor,
    beta: OptionalTensor,
    epsilon: float,
    temp_buffer: OptionalTensor,
    para: NormalizePara,
) -> None:
    shape = NormShape(1, para.a_length, para.r_length_with_padding, para.r_length)
    moments = _Moments(output_mean, NO_TENSOR, output_rstd)
    _layer_norm(output, input_x, temp_buffer, shape, epsilon, moments, _Affine(gamma, beta))


@library_call
def deep_norm(
    dst: LocalTensor,
    mean: LocalTensor,
    variance: LocalTensor,
    src: LocalTensor,
    gx: LocalTensor,
    beta: LocalTensor,
    gamma: LocalTensor,
    temp_buffer: OptionalTensor,
    alpha: float,
    epsilon: float,
    tiling: NormShape,
) -> None:
    """`layer_norm` of alpha * src + gx. The vendor's name for the variance is rstd."""
    require_alike(dst, src, FLOATS)
    require_alike(dst, gx, FLOATS)
    target, source, residual = shaped(dst, tiling), shaped(src, tiling), shaped(gx, tiling)
    batches = into_batches(temp_buffer, target, source, 2, 1)
    moments, affine = _Moments(mean, variance, NO_TENSOR), _Affine(gamma, beta)
    for row in range(0, source.rows, batches.step):
        batch = rows_of(source, row, batches.step)
        x, other = wide_at(batches, 0, batch.rows), wide_at(batches, 1, 1).first
        v.muls(x, v.widened(batch, x.first), alpha)
        v.add(x, x, v.widened(rows_of(residual, row, x.rows), other))
        _standardise(batches, target, row, x, real_columns(tiling), epsilon, moments, affine)


@library_call
def rmsnorm(
    dst: LocalTensor,
    src: LocalTensor,
    gamma: LocalTensor,
    temp_buffer: OptionalTensor,
    epsilon: float,
    tiling: NormShape,
    basic_block: bool = False,
) -> None:
    """src / sqrt(mean(src ** 2) + epsilon) * gamma, for each row."""
    require_alike(dst, src, FLOATS)
    target, source = shaped(dst, tiling), shaped(src, tiling)
    batches = into_batches(temp_buffer, target, source, 2, 1)
    moments = _Moments(NO_TENSOR, NO_TENSOR, NO_TENSOR)
    for row in range(0, source.rows, batches.step):
        x = v.widened(rows_of(source, row, batches.step), batches.tiles)
        scales = _scale_by_moments(batches, row, x, real_columns(tiling), epsilon, moments)
        _finish(batches, rows_of(target, row, x.rows), x, scales, _Affine(gamma, NO_TENSOR))


@library_call
def normalize(
    output: LocalTensor,
    output_rstd: LocalTensor,
    input_mean: LocalTensor,
    input_variance: LocalTensor,
    input_x: LocalTensor,
    gamma: OptionalTensor,
    beta: OptionalTensor,
    temp_buffer: OptionalTensor,
    epsilon: float,
    para: NormalizePara,
) -> None:
    """The rest of `layer_norm`, from each row's mean and variance."""
    require_alike(output, input_x, ALL_FLOATS)
    require_alike(input_mean, input_variance, _FLOAT32)
    shape = NormShape(1, para.a_length, para.r_length_with_padding, para.r_length)
    target, source = shaped(output, shape), shaped(input_x, shape)
    batches = into_batches(temp_buffer, target, source, 2, 1)
    for row in range(0, source.rows, batches.step):
        x = v.widened(rows_of(source, row, batches.step), batches.tiles)
        centred, values = wide_at(batches, 0, x.rows), statistic(batches, 0, x.rows)
        load(batches, values, input_mean, row)
        per_row(batches, Op.SUB, centred, x, values)
        load(batches, values, input_variance, row)
        to_scale(values, values, epsilon, batches.spare)
        store(batches, output_rstd, row, values)
        _finish(batches, rows_of(target, row, x.rows), centred, values, _Affine(gamma, beta))
