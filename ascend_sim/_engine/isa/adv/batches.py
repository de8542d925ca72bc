"""Divides a matrix into batches of rows, whose float32 copies and statistics fit the scratch."""

from ascend_sim._base.soc import BLOCK_BYTES
from ascend_sim._compile.memory import most
from ascend_sim._compile.records import Record
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.isa.adv import steps as v
from ascend_sim._engine.isa.adv.rows import (
    SPREAD_BYTES,
    load_vector,
    reduce_rows,
    spread,
    store_vector,
)
from ascend_sim._engine.isa.adv.scratch import is_given, open_scratch
from ascend_sim._engine.isa.adv.tiles import Tile, after, at, bytes_in, columns_of, dense, vector
from ascend_sim._engine.isa.tensors import LocalTensor
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.allocator import whole_blocks

_ALIGNING_ROWS = 16


class Batches(Record):
    step: int
    """The rows in each batch but the last."""
    columns: int
    tiles: LocalTensor
    statistics: LocalTensor
    spare: LocalTensor


@routine
def into_batches(temp: LocalTensor, dst: Tile, src: Tile, tiles: int, statistics: int) -> Batches:
    """Make room for some float32 tiles as wide as `src`, and vectors with a value for each row."""
    row_bytes = tiles * whole_blocks(4 * src.columns)
    fixed = statistics * BLOCK_BYTES
    scratch = open_scratch(temp, row_bytes + fixed + SPREAD_BYTES, dst, src)
    step = most((bytes_in(scratch) - fixed) // (row_bytes + 4 * statistics + SPREAD_BYTES), 1)
    if step >= src.rows:
        step = most(src.rows, 1)
    elif step > _ALIGNING_ROWS:
        step &= -_ALIGNING_ROWS
    vectors = at(scratch, step * row_bytes, tags.FLOAT32)
    spare = at(vectors, statistics * whole_blocks(4 * step), tags.UINT8)
    return Batches(step, src.columns, scratch, vectors, spare)


@routine
def wide_at(batches: Batches, index: int, rows: int) -> Tile:
    offset = index * batches.step * whole_blocks(4 * batches.columns)
    return dense(at(batches.tiles, offset, tags.UINT8), tags.FLOAT32, rows, batches.columns)


@routine
def statistic(batches: Batches, index: int, rows: int) -> Tile:
    return vector(
        at(batches.statistics, index * whole_blocks(4 * batches.step), tags.FLOAT32), rows
    )


@routine
def fold_into(batches: Batches, op: int, values: Tile, tile: Tile, columns: int) -> None:
    """Reduce the first columns of each row."""
    reduce_rows(op, values.first, columns_of(tile, 0, columns), batches.spare, False)


@routine
def per_row(batches: Batches, op: int, dst: Tile, src: Tile, values: Tile) -> None:
    """Combine each row with its own value."""
    v.combine(op, dst, src, spread(values, dst.columns, batches.spare))


@inline
def store(batches: Batches, dst: LocalTensor, row: int, values: Tile) -> None:
    if is_given(dst):
        store_vector(after(dst, row), values, batches.spare)


@inline
def load(batches: Batches, values: Tile, src: LocalTensor, row: int) -> None:
    load_vector(values, after(src, row), batches.spare)
