"""Reductions along either axis of a matrix."""

from enum import IntEnum
from typing import Any

from ascend_sim._base.operations import Op
from ascend_sim._base.soc import BLOCK_BYTES, REPEAT_BYTES
from ascend_sim._compile.memory import least, most
from ascend_sim._compile.records import Record
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import require_range
from ascend_sim._engine.isa.adv import steps as v
from ascend_sim._engine.isa.adv.calls import NO_TENSOR, Count, OptionalTensor, library_call
from ascend_sim._engine.isa.adv.pieces import counted
from ascend_sim._engine.isa.adv.rounding import exclusive_or
from ascend_sim._engine.isa.adv.rows import (
    bytes_to_reduce,
    reduce_columns,
    reduce_rows,
    store_vector,
)
from ascend_sim._engine.isa.adv.scratch import (
    FLOATS,
    STRIP,
    clear_of,
    open_scratch,
    require_alike,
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
    retyped,
    rows_of,
    vector,
)
from ascend_sim._engine.isa.tensors import LocalTensor
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.allocator import whole_blocks
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.masks import lanes_of

_NUMBERS = type_set("f16 f32 i32 u32")
_TRUTHS = type_set("u8 bool f32")
_INT16 = type_set("i16")
_FLOAT32 = type_set("f32")


class ReducePattern(IntEnum):
    """A letter for each axis: R is reduced, and A is kept."""

    AR = 0
    RA = 1


class SumParams(Record):
    """`outter` rows of `n` elements, each padded to `inner`."""

    outter: int = 1
    inner: int = 0
    n: int = 0


class MeanParams(Record):
    """`outter` rows of `n` elements, each padded to `inner`."""

    outter: int = 1
    inner: int = 0
    n: int = 0


@routine
def _reduce(
    op: int, dst: LocalTensor, src: Tile, temp: LocalTensor, pattern: int, is_reusable: bool
) -> Tile:
    """Return the results."""
    require_range(current_core(), "pattern", pattern, ReducePattern.AR, ReducePattern.RA)
    results = vector(dst, src.rows if pattern == ReducePattern.AR else src.columns)
    is_bytes = tags.bits_of(dst._dtype) == 8
    if pattern == ReducePattern.RA:
        scratch = open_scratch(temp, 0, results, src)
        if is_bytes:
            logic = Op.BITWISE_OR if op == Op.MAX else Op.BITWISE_AND
            pairs = retyped(src, tags.UINT16)
            reduce_columns(logic, retyped(results, tags.UINT16), pairs, scratch, is_reusable)
        else:
            reduce_columns(op, results, src, scratch, is_reusable)
    elif is_bytes:
        _reduce_bytes(op, results, retyped(src, tags.UINT8), temp)
    else:
        need = 0 if is_reusable else bytes_to_reduce(op, src)
        reduce_rows(op, dst, src, open_scratch(temp, need, results, src), is_reusable)
    return results


@routine
def _reduce_bytes(op: int, results: Tile, src: Tile, temp: LocalTensor) -> None:
    kept, row_bytes = whole_blocks(2 * src.rows), whole_blocks(2 * src.columns)
    scratch = open_scratch(temp, kept + row_bytes, results, src)
    totals = dense(scratch, tags.FLOAT16, 1, src.rows)
    step = (bytes_in(scratch) - kept) // most(row_bytes, 1)
    for row in range(0, src.rows, step):
        batch = rows_of(src, row, step)
        wide = dense(behind(scratch, totals), tags.FLOAT16, batch.rows, batch.columns)
        v.convert(wide, batch)
        reduce_rows(op, after(totals.first, row), wide, NO_TENSOR, True)
    v.convert(retyped(results, tags.UINT8), totals)


def _along_an_axis(name: str, doc: str, op: Op, dtypes: int, *, is_mean: bool = False) -> Any:
    combining = int(op)

    def call(
        dst: LocalTensor,
        src: LocalTensor,
        temp_buffer: OptionalTensor,
        src_shape: tuple[int, int],
        src_inner_pad: bool,
        pattern: ReducePattern = ReducePattern.AR,
        is_reuse_source: bool = False,
    ) -> None:
        require_alike(dst, src, dtypes)
        rows, columns = src_shape
        tile = matrix(src, rows, columns, padded(src._dtype, columns) if src_inner_pad else columns)
        results = _reduce(combining, dst, tile, temp_buffer, pattern, is_reuse_source)
        if is_mean:
            v.muls(results, results, 1.0 / (columns if pattern == ReducePattern.AR else rows))

    call.__name__ = call.__qualname__ = name
    call.__doc__ = f"{doc} along the axis that `pattern` marks R. Rows start on block boundaries."
    return library_call(call)


reduce_sum = _along_an_axis("reduce_sum", "The sum", Op.ADD, _NUMBERS)
reduce_mean = _along_an_axis("reduce_mean", "The mean", Op.ADD, _FLOAT32, is_mean=True)
reduce_prod = _along_an_axis("reduce_prod", "The product", Op.MUL, _FLOAT32)
reduce_max = _along_an_axis("reduce_max", "The largest", Op.MAX, _NUMBERS)
reduce_min = _along_an_axis("reduce_min", "The smallest", Op.MIN, _NUMBERS)
reduce_any = _along_an_axis("reduce_any", "The or of zeros and ones", Op.MAX, _TRUTHS)
reduce_all = _along_an_axis("reduce_all", "The and of zeros and ones", Op.MIN, _TRUTHS)


@inline
def _bytes_for_tree(dtype: int, columns: int) -> int:
    repeats = (columns + lanes_of(dtype) - 1) // lanes_of(dtype)
    return whole_blocks(tags.bytes_of(dtype, repeats)) if repeats > 1 else 0


@routine
def _sum_as_tree(dst: LocalTensor, src: Tile, scratch: LocalTensor) -> None:
    """Sum each repeat of a row, and then those sums, as the vendor documents."""
    dtype = src.first._dtype
    lanes = lanes_of(dtype)
    full, rest = divmod(src.columns, lanes)
    if src.columns <= lanes:
        reduce_rows(Op.ADD, dst, src, NO_TENSOR, False)
        return
    sums = dense(scratch, dtype, 1, full + (rest > 0))
    for index in range(src.rows):
        row = rows_of(src, index, 1)
        reduce_rows(
            Op.ADD, sums.first, Tile(row.first, full, lanes, REPEAT_BYTES), NO_TENSOR, False
        )
        tail = columns_of(row, full * lanes, rest)
        reduce_rows(Op.ADD, after(sums.first, full), tail, NO_TENSOR, False)
        reduce_rows(Op.ADD, after(dst, index), sums, NO_TENSOR, True)


@library_call
def sum(
    dst: LocalTensor, src: LocalTensor, temp_buffer: OptionalTensor, sum_params: SumParams
) -> None:
    """The sum of each row, as a tree in the tensors' own type."""
    require_alike(dst, src, FLOATS)
    tile = matrix(src, sum_params.outter, sum_params.n, sum_params.inner)
    need = _bytes_for_tree(src._dtype, tile.columns)
    _sum_as_tree(dst, tile, open_scratch(temp_buffer, need, vector(dst, tile.rows), tile))


@library_call
def mean(
    dst: LocalTensor,
    src: LocalTensor,
    temp_buffer: OptionalTensor,
    mean_params: MeanParams,
    is_widened: bool = False,
) -> None:
    """The mean of each row. With `is_widened`, float16 is summed in float32."""
    require_alike(dst, src, FLOATS)
    tile = matrix(src, mean_params.outter, mean_params.n, mean_params.inner)
    results, share = vector(dst, tile.rows), 1.0 / tile.columns
    if src._dtype == tags.FLOAT32 or not is_widened:
        need = _bytes_for_tree(src._dtype, tile.columns)
        _sum_as_tree(dst, tile, open_scratch(temp_buffer, need, results, tile))
        v.muls(results, results, share)
        return
    scratch = open_scratch(temp_buffer, whole_blocks(4 * tile.columns) + BLOCK_BYTES, results, tile)
    total = dense(scratch, tags.FLOAT32, 1, 1)
    for row in range(tile.rows):
        wide = v.widened(rows_of(tile, row, 1), behind(scratch, total))
        reduce_rows(Op.ADD, total.first, wide, NO_TENSOR, True)
        v.muls(total, total, share)
        store_vector(after(dst, row), total, wide.first)


@library_call
def reduce_xor_sum(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    temp_buffer: OptionalTensor,
    count: Count = None,
    is_reuse_source: bool = False,
) -> None:
    """The sum of src0 ^ src1 over int16 elements, which saturates."""
    require_alike(dst, src0, _INT16)
    require_alike(dst, src1, _INT16)
    count = counted(count, src0)
    x, y = vector(src0, count), vector(src1, count)
    need = 2 * BLOCK_BYTES + 8 * STRIP
    scratch = clear_of(open_scratch(temp_buffer, need, x, y), need, vector(dst, 1))
    total = dense(scratch, tags.FLOAT32, 1, 1)
    subtotal = dense(behind(scratch, total), tags.FLOAT32, 1, 1)
    rest = behind(scratch, subtotal)
    step = bytes_in(rest) // 8 & -STRIP
    v.fill(total, 0.0)
    for first in range(0, count, step):
        bits = Tile(at(rest, 0, dst._dtype), 1, least(step, count - first), 2 * step)
        exclusive_or(bits, columns_of(x, first, step), columns_of(y, first, step), bits)
        reduce_rows(
            Op.ADD, subtotal.first, v.widened(bits, at(rest, 4 * step, tags.UINT8)), NO_TENSOR, True
        )
        v.add(total, total, subtotal)
    v.convert(vector(dst, 1), total)
