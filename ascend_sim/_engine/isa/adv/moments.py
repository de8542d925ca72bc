"""Means and variances over groups of rows, over columns, and piece by piece."""

from ascend_sim._base.operations import Op
from ascend_sim._base.soc import BLOCK_BYTES
from ascend_sim._compile.memory import least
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
from ascend_sim._engine.isa.adv.calls import NO_TENSOR, OptionalTensor, library_call
from ascend_sim._engine.isa.adv.norms import to_scale
from ascend_sim._engine.isa.adv.pieces import counted
from ascend_sim._engine.isa.adv.rows import SPREAD_BYTES, reduce_columns, spread
from ascend_sim._engine.isa.adv.scratch import (
    ALL_FLOATS,
    FLOATS,
    STRIP,
    is_given,
    open_scratch,
    require_alike,
    require_type,
    type_set,
)
from ascend_sim._engine.isa.adv.tiles import (
    Tile,
    after,
    at,
    behind,
    bytes_in,
    columns_of,
    dense,
    matrix,
    padded,
    repeated,
    rows_of,
    vector,
)
from ascend_sim._engine.isa.tensors import LocalTensor
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.allocator import whole_blocks
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.masks import MAX_COUNT

_FLOAT32 = type_set("f32")


class GroupNormShape(Record):
    """`n` images of `c` channels in `g` groups. A channel's `hw` elements are padded to a block."""

    n: int = 0
    c: int = 0
    hw: int = 0
    g: int = 1


class BatchNormShape(Record):
    original_b_length: int = 0
    mean_var_size: int = 0


class WelfordUpdateParam(Record):
    rn_length: int
    ab_length: int
    ab_compute_length: int
    n_rec: float
    """1 over the number of updates, with this one."""


class WelfordFinalizePara(Record):
    """The first `head_count_length` lanes had `head_count` updates, and the rest `tail_count`."""

    rn_length: int
    ab_length: int
    head_count: int
    head_count_length: int
    tail_count: int
    tail_count_length: int
    ab_rec: float
    r_rec: float


@routine
def _mean_of_all(batches: Batches, tile: Tile) -> Tile:
    sums, mean = statistic(batches, 0, tile.rows), statistic(batches, 1, 1)
    fold_into(batches, Op.ADD, sums, tile, tile.columns)
    fold_into(batches, Op.ADD, mean, sums, tile.rows)
    v.muls(mean, mean, 1.0 / (tile.rows * tile.columns))
    return mean


@inline
def _throughout(batches: Batches, value: Tile, like: Tile) -> Tile:
    return repeated(spread(value, like.columns, batches.spare), like.rows)


@library_call
def group_norm(
    output: LocalTensor,
    output_mean: LocalTensor,
    output_variance: LocalTensor,
    input_x: LocalTensor,
    gamma: LocalTensor,
    beta: LocalTensor,
    temp_buffer: OptionalTensor,
    epsilon: float,
    tiling: GroupNormShape,
) -> None:
    """Standardise each group of channels of each image. `gamma` and `beta` are for each channel."""
    require_alike(output, input_x, FLOATS)
    require_range(current_core(), "the number of groups", tiling.g, 1, tiling.c)
    depth, pitch = tiling.c // tiling.g, padded(input_x._dtype, tiling.hw)
    target = matrix(output, tiling.n * tiling.c, pitch, pitch)
    source = matrix(input_x, tiling.n * tiling.c, pitch, pitch)
    tile_bytes, vector_bytes = 4 * depth * pitch, whole_blocks(4 * depth)
    spare_bytes = (depth + 7) // 8 * SPREAD_BYTES
    scratch = open_scratch(
        temp_buffer, 2 * (tile_bytes + vector_bytes) + spare_bytes, target, source
    )
    vectors = at(scratch, 2 * tile_bytes, tags.FLOAT32)
    batches = Batches(depth, pitch, scratch, vectors, at(vectors, 2 * vector_bytes, tags.UINT8))
    work, squares = wide_at(batches, 0, depth), wide_at(batches, 1, depth)
    for group in range(tiling.n * tiling.g):
        x = v.widened(rows_of(source, group * depth, depth), work.first)
        mean = _mean_of_all(batches, columns_of(x, 0, tiling.hw))
        store(batches, output_mean, group, mean)
        v.sub(work, x, _throughout(batches, mean, x))
        v.mul(squares, work, work)
        variance = _mean_of_all(batches, columns_of(squares, 0, tiling.hw))
        store(batches, output_variance, group, variance)
        to_scale(variance, variance, epsilon, batches.spare)
        v.mul(work, work, _throughout(batches, variance, x))
        values = statistic(batches, 0, depth)
        for op, factors in ((Op.MUL, gamma), (Op.ADD, beta)):
            load(batches, values, factors, group % tiling.g * depth)
            per_row(batches, op, work, work, values)
        v.convert(rows_of(target, group * depth, depth), work)


@library_call
def batch_norm(
    output: LocalTensor,
    output_mean: LocalTensor,
    output_variance: LocalTensor,
    input_x: LocalTensor,
    gamma: LocalTensor,
    beta: LocalTensor,
    temp_buffer: OptionalTensor,
    epsilon: float,
    tiling: BatchNormShape,
) -> None:
    """Standardise each column. `gamma` and `beta` are for each row, as the vendor has them."""
    require_alike(output, input_x, FLOATS)
    rows, columns = tiling.original_b_length, tiling.mean_var_size
    require_range(current_core(), "the number of rows", rows, 1, MAX_COUNT)
    target, source = matrix(output, rows, columns, columns), matrix(input_x, rows, columns, columns)
    fixed, column_bytes = (rows + 7) // 8 * (SPREAD_BYTES + BLOCK_BYTES), 4 * (2 * rows + 1)
    scratch = open_scratch(temp_buffer, fixed + STRIP * column_bytes, target, source)
    step = (bytes_in(scratch) - fixed) // column_bytes & -STRIP
    factors = dense(scratch, tags.FLOAT32, 1, rows)
    for column in range(0, columns, step):
        work = dense(
            at(scratch, fixed, tags.UINT8), tags.FLOAT32, rows, least(step, columns - column)
        )
        squares = dense(behind(scratch, work), tags.FLOAT32, rows, work.columns)
        values = dense(behind(scratch, squares), tags.FLOAT32, 1, work.columns)
        x = v.widened(columns_of(source, column, step), work.first)
        reduce_columns(Op.ADD, values, x, at(squares.first, 0, tags.UINT8), False)
        v.muls(values, values, 1.0 / rows)
        v.convert(vector(after(output_mean, column), values.columns), values)
        v.sub(work, x, repeated(values, rows))
        v.mul(squares, work, work)
        reduce_columns(Op.ADD, values, squares, NO_TENSOR, True)
        v.muls(values, values, 1.0 / rows)
        v.convert(vector(after(output_variance, column), values.columns), values)
        to_scale(values, values, epsilon, squares.first)
        v.mul(work, work, repeated(values, rows))
        for op, given in ((Op.MUL, gamma), (Op.ADD, beta)):
            v.convert(factors, vector(given, rows))
            v.combine(op, work, work, spread(factors, work.columns, behind(scratch, factors)))
        v.convert(columns_of(target, column, step), work)


@library_call
def welford_update(
    output_mean: LocalTensor,
    output_variance: LocalTensor,
    input_mean: LocalTensor,
    input_variance: LocalTensor,
    input_x: LocalTensor,
    temp_buffer: OptionalTensor,
    para: WelfordUpdateParam,
    is_inplace: bool = False,
) -> None:
    """Take one more value into each lane's running mean and sum of squared deviations."""
    require_type(input_x, ALL_FLOATS)
    require_alike(output_mean, input_mean, _FLOAT32)
    require_alike(output_variance, input_variance, _FLOAT32)
    require_range(current_core(), "rn_length", para.rn_length, 1, 1)
    source = matrix(input_x, 1, para.ab_compute_length, para.ab_length)
    if is_inplace and source.columns < para.ab_length:
        start = source.columns & -8
        for dst, src in ((output_mean, input_mean), (output_variance, input_variance)):
            v.convert(
                vector(after(dst, start), para.ab_length - start), vector(after(src, start), 0)
            )
    scratch = open_scratch(temp_buffer, 2 * 4 * STRIP, vector(output_mean, source.columns), source)
    step = bytes_in(scratch) // (2 * 4) & -STRIP
    for first in range(0, source.columns, step):
        count = least(step, source.columns - first)
        change = dense(scratch, tags.FLOAT32, 1, count)
        share = dense(behind(scratch, change), tags.FLOAT32, 1, count)
        mean = vector(after(input_mean, first), count)
        v.sub(change, v.widened(columns_of(source, first, step), change.first), mean)
        v.muls(share, change, para.n_rec)
        later = vector(after(output_mean, first), count)
        v.add(later, mean, share)
        v.sub(share, v.widened(columns_of(source, first, step), share.first), later)
        v.mul(share, share, change)
        earlier = vector(after(input_variance, first), count)
        v.add(vector(after(output_variance, first), count), earlier, share)


@routine
def _load_counts(weights: Tile, counts: LocalTensor, para: WelfordFinalizePara) -> None:
    if is_given(counts):
        v.convert(weights, vector(counts, weights.columns))
    elif para.tail_count and para.tail_count_length:
        v.fill(weights, para.tail_count)
        v.fill(columns_of(weights, 0, para.head_count_length), para.head_count)
    else:
        v.fill(weights, para.rn_length)


@library_call
def welford_finalize(
    output_mean: LocalTensor,
    output_variance: LocalTensor,
    input_mean: LocalTensor,
    input_variance: LocalTensor,
    temp_buffer: OptionalTensor,
    para: WelfordFinalizePara,
    counts: OptionalTensor = None,
) -> None:
    """Merge the lanes of `welford_update` into one mean and one variance."""
    require_alike(output_mean, input_mean, _FLOAT32)
    require_alike(output_variance, input_variance, _FLOAT32)
    means = vector(input_mean, counted(para.ab_length, input_mean))
    variances = vector(input_variance, means.columns)
    batches = into_batches(temp_buffer, means, variances, 2, 2)
    weights, work = wide_at(batches, 0, 1), wide_at(batches, 1, 1)
    total, count = statistic(batches, 0, 1), statistic(batches, 1, 1)
    _load_counts(weights, counts, para)
    v.mul(work, means, weights)
    fold_into(batches, Op.ADD, total, work, work.columns)
    fold_into(batches, Op.ADD, count, weights, work.columns)
    v.div(total, total, count)
    store(batches, output_mean, 0, total)
    per_row(batches, Op.SUB, work, means, total)
    v.mul(work, work, work)
    v.mul(work, work, weights)
    v.add(work, work, variances)
    fold_into(batches, Op.ADD, total, work, work.columns)
    v.muls(total, total, para.r_rec)
    store(batches, output_variance, 0, total)
