"""Broadcast, of a row, a column or one element."""

from ascend_sim._base.features import Feature
from ascend_sim._base.soc import BLOCK_BYTES
from ascend_sim._compile.memory import least
from ascend_sim._compile.routines import routine
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.isa.adv import steps as v
from ascend_sim._engine.isa.adv.calls import OptionalTensor, library_form
from ascend_sim._engine.isa.adv.pieces import counted
from ascend_sim._engine.isa.adv.rows import SPREAD_BYTES, pack_rows, spread
from ascend_sim._engine.isa.adv.scratch import open_scratch, require_alike
from ascend_sim._engine.isa.adv.tiles import (
    Tile,
    after,
    at,
    behind,
    bytes_in,
    columns_of,
    dense,
    padded,
    repeated,
    vector,
)
from ascend_sim._engine.isa.tensors import LocalTensor
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.allocator import whole_blocks
from ascend_sim._engine.machine.chip import has
from ascend_sim._engine.machine.current import current_core

_SHAPES_DIFFER = Fault(
    "bad-parameter",
    "a shape of ({0}, {1}) cannot be broadcast to ({2}, {3})",
    "each extent of the source is 1, or that of the destination",
)
_RAGGED_ROW = Fault(
    "misaligned",
    "a row of {0} {1:dtype} elements is broadcast, and {soc} needs a multiple of 32 bytes",
    "pad the row",
    severity="warning",
)


@routine
def _write_rows(dst: LocalTensor, rows: Tile) -> None:
    size = tags.bytes_of(dst._dtype, rows.columns)
    if rows.rows == 1 or size & (BLOCK_BYTES - 1) == 0:
        v.convert(Tile(dst, rows.rows, rows.columns, size if rows.rows > 1 else 0), rows)
    else:
        pack_rows(dst, rows)


@routine
def _of_a_column(dst: LocalTensor, column: Tile, columns: int, temp: LocalTensor) -> None:
    need = 2 * SPREAD_BYTES if tags.bits_of(dst._dtype) == 16 else SPREAD_BYTES
    scratch = open_scratch(temp, need, vector(dst, column.columns * columns), column)
    step = bytes_in(scratch) // need * need // BLOCK_BYTES
    for row in range(0, column.columns, step):
        batch = columns_of(column, row, step)
        _write_rows(after(dst, row * columns), spread(batch, columns, scratch))


@routine
def _of_an_element(dst: Tile, src: LocalTensor) -> None:
    """Fill the destination's first block, and the rest from that."""
    per_block = padded(src._dtype, 1)
    for index in range(least(per_block, dst.columns)):
        v.scalar_moves(after(dst.first, index), src, 1)
    if dst.columns > per_block:
        rest = columns_of(dst, per_block, dst.columns)
        v.convert(rest, Tile(dst.first, 1, rest.columns, 0, True))


@routine
def _broadcast(dst: LocalTensor, src: Tile, rows: int, columns: int, temp: LocalTensor) -> None:
    count = src.rows * src.columns
    if count == rows * columns:
        v.convert(vector(dst, count), vector(src.first, count))
    elif count == 1:
        _of_an_element(vector(dst, rows * columns), src.first)
    elif src.rows > 1:
        _of_a_column(dst, vector(src.first, rows), columns, temp)
    elif dst._address == src.first._address and padded(dst._dtype, columns) == columns:
        _write_rows(after(dst, columns), repeated(src, rows - 1))
    else:
        _write_rows(dst, repeated(src, rows))


@routine
def _of_bytes(dst: LocalTensor, src: Tile, rows: int, columns: int, temp: LocalTensor) -> None:
    """Few instructions take 8-bit types, so these go through float16."""
    source = vector(at(src.first, 0, tags.UINT8), src.rows * src.columns)
    target = vector(at(dst, 0, tags.UINT8), rows * columns)
    need = whole_blocks(2 * source.columns) + whole_blocks(2 * target.columns)
    is_column = 1 < src.rows < target.columns
    scratch = open_scratch(temp, need + 2 * SPREAD_BYTES * is_column, target, source)
    narrow = dense(scratch, tags.FLOAT16, 1, source.columns)
    wide = dense(behind(scratch, narrow), tags.FLOAT16, 1, target.columns)
    v.convert(narrow, source)
    shaped = Tile(narrow.first, src.rows, src.columns, 0)
    _broadcast(wide.first, shaped, rows, columns, behind(scratch, wide))
    v.convert(target, wide)


@library_form
def broadcast(
    dst: LocalTensor,
    src: LocalTensor,
    dst_shape: tuple[int, int],
    src_shape: tuple[int, int],
    temp_buffer: OptionalTensor,
) -> None:
    """Repeat the source along each axis where its extent is 1. Neither tensor has padding."""
    core = current_core()
    rows, columns = dst_shape
    counted(rows * columns, dst)
    require_alike(dst, src, -1)
    fits = (src_shape[0] == 1 or src_shape[0] == rows) and (
        src_shape[1] == 1 or src_shape[1] == columns
    )
    if not fits or least(rows, columns) < 0:
        report(core, _SHAPES_DIFFER, src_shape[0], src_shape[1], rows, columns)
    is_of_a_row = src_shape[0] < rows and src_shape[1] > 1
    is_ragged = is_of_a_row and padded(src._dtype, columns) != columns
    if is_ragged and not has(core, Feature.REGISTER_VECTOR_UNIT):
        report(core, _RAGGED_ROW, columns, src._dtype)
    if rows * columns == 0:
        return
    shaped = Tile(src, src_shape[0], src_shape[1], 0)
    if tags.bits_of(dst._dtype) == 8 and (is_ragged or not is_of_a_row):
        _of_bytes(dst, shaped, rows, columns, temp_buffer)
    else:
        _broadcast(dst, shaped, rows, columns, temp_buffer)


@library_form
def broadcast(
    dst: LocalTensor,
    src: LocalTensor,
    dst_shape: tuple[int],
    src_shape: tuple[int],
    temp_buffer: OptionalTensor,
) -> None:
    broadcast(dst, src, (1, dst_shape[0]), (1, src_shape[0]), temp_buffer)
