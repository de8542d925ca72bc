"""The gradients of a layer normalisation."""

from ascend_sim._base.operations import Op
from ascend_sim._compile.memory import least
from ascend_sim._engine.isa.adv import steps as v
from ascend_sim._engine.isa.adv.batches import into_batches, load, per_row, statistic, wide_at
from ascend_sim._engine.isa.adv.calls import OptionalTensor, library_call
from ascend_sim._engine.isa.adv.norms import (
    NormShape,
    per_column,
    real_columns,
    row_means,
    shaped,
    to_scale,
)
from ascend_sim._engine.isa.adv.pieces import slot
from ascend_sim._engine.isa.adv.scratch import FLOATS, STRIP, open_scratch, require_alike
from ascend_sim._engine.isa.adv.tiles import Tile, after, at, bytes_in, part, rows_of, vector
from ascend_sim._engine.isa.tensors import LocalTensor
from ascend_sim._engine.machine import tags


@library_call
def layer_norm_grad(
    output_pd_x: LocalTensor,
    res_for_gamma: LocalTensor,
    input_dy: LocalTensor,
    input_x: LocalTensor,
    input_variance: LocalTensor,
    input_mean: LocalTensor,
    input_gamma: LocalTensor,
    temp_buffer: OptionalTensor,
    epsilon: float,
    tiling: NormShape,
) -> None:
    """The gradient of `layer_norm`'s input, and the standardised input for the other two."""
    require_alike(output_pd_x, input_x, FLOATS)
    require_alike(res_for_gamma, input_dy, FLOATS)
    target, source, columns = (
        shaped(output_pd_x, tiling),
        shaped(input_x, tiling),
        real_columns(tiling),
    )
    batches = into_batches(temp_buffer, target, source, 3, 2)
    for row in range(0, source.rows, batches.step):
        x = v.widened(rows_of(source, row, batches.step), batches.tiles)
        standard, slope = wide_at(batches, 0, x.rows), wide_at(batches, 1, x.rows)
        work = wide_at(batches, 2, x.rows)
        values, scales = statistic(batches, 0, x.rows), statistic(batches, 1, x.rows)
        load(batches, values, input_mean, row)
        load(batches, scales, input_variance, row)
        to_scale(scales, scales, epsilon, batches.spare)
        per_row(batches, Op.SUB, standard, x, values)
        per_row(batches, Op.MUL, standard, standard, scales)
        v.convert(slope, rows_of(shaped(input_dy, tiling), row, x.rows))
        per_column(Op.MUL, slope, input_gamma, work.first)
        v.mul(work, slope, standard)
        row_means(batches, values, work, columns)
        per_row(batches, Op.MUL, work, standard, values)
        v.sub(slope, slope, work)
        row_means(batches, values, slope, columns)
        per_row(batches, Op.SUB, slope, slope, values)
        per_row(batches, Op.MUL, slope, slope, scales)
        v.convert(rows_of(target, row, x.rows), slope)
        v.convert(rows_of(shaped(res_for_gamma, tiling), row, x.rows), standard)


@library_call
def layer_norm_grad_beta(
    output_pd_gamma: LocalTensor,
    output_pd_beta: LocalTensor,
    res_for_gamma: LocalTensor,
    input_dy: LocalTensor,
    temp_buffer: OptionalTensor,
    tiling: NormShape,
) -> None:
    """The gradients of `layer_norm`'s gamma and beta."""
    require_alike(output_pd_gamma, res_for_gamma, FLOATS)
    require_alike(output_pd_beta, input_dy, FLOATS)
    standard, slopes = shaped(res_for_gamma, tiling), shaped(input_dy, tiling)
    scratch = open_scratch(temp_buffer, 4 * 4 * STRIP, standard, slopes)
    step = bytes_in(scratch) // (4 * 4) & -STRIP
    for column in range(0, slopes.columns, step):
        slots = Tile(
            at(scratch, 0, tags.FLOAT32), 1, least(step, slopes.columns - column), 4 * step
        )
        of_gamma, of_beta, product = slot(slots, 0), slot(slots, 1), slot(slots, 2)
        v.fill(of_gamma, 0.0)
        v.fill(of_beta, 0.0)
        for row in range(slopes.rows):
            slope = v.widened(part(slopes, row, 1, column, step), slot(slots, 3).first)
            v.mul(product, v.widened(part(standard, row, 1, column, step), product.first), slope)
            v.add(of_gamma, of_gamma, product)
            v.add(of_beta, of_beta, slope)
        v.convert(vector(after(output_pd_gamma, column), slots.columns), of_gamma)
        v.convert(vector(after(output_pd_beta, column), slots.columns), of_beta)
