"""The matrices in the UB that high-level calls work on."""

from ascend_sim._base.soc import BLOCK_BYTES
from ascend_sim._compile.records import Record
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report, require_range
from ascend_sim._engine.isa.tensors import LocalTensor
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.allocator import whole_blocks
from ascend_sim._engine.machine.current import current_core

_RAGGED = Fault(
    "bad-parameter",
    "a row of {0} {1:dtype} elements is not a multiple of 32 bytes, as this call needs",
    "pad each row, and give the padded length",
)


class Tile(Record):
    """Rows that start `pitch` bytes apart. With a pitch of 0, one row stands for all."""

    first: LocalTensor
    rows: int
    columns: int
    pitch: int
    is_spread: bool = False
    """Whether each row is one block, which stands for all of its columns."""


@inline
def at(tensor: LocalTensor, offset: int, dtype: int) -> LocalTensor:
    """Return the view from a byte on, in another type."""
    return LocalTensor._of(tensor._address + offset, tensor._end, dtype, tensor._owner)


@inline
def after(tensor: LocalTensor, elems: int) -> LocalTensor:
    return at(tensor, tags.bytes_of(tensor._dtype, elems), tensor._dtype)


@inline
def bytes_in(tensor: LocalTensor) -> int:
    return tensor._end - tensor._address


@inline
def size_of(tensor: LocalTensor) -> int:
    return 8 * bytes_in(tensor) // tags.bits_of(tensor._dtype)


@inline
def padded(dtype: int, columns: int) -> int:
    """Return the elements in a row that is filled up to a whole block."""
    return 8 * whole_blocks(tags.bytes_of(dtype, columns)) // tags.bits_of(dtype)


@inline
def vector(first: LocalTensor, count: int) -> Tile:
    return Tile(first, 1, count, 0)


@routine
def matrix(first: LocalTensor, rows: int, columns: int, pitch_elems: int) -> Tile:
    """Check the extents that a caller gives. Larger ones than the UB would only take long."""
    core = current_core()
    limit = 2 * core.chip[0].ub_bytes
    require_range(core, "the number of rows", rows, 0, limit)
    require_range(core, "the padded length of a row", pitch_elems, 0, limit)
    require_range(core, "the length of a row", columns, 0, pitch_elems)
    require_range(core, "the number of elements", rows * columns, 0, limit)
    pitch = tags.bytes_of(first._dtype, pitch_elems)
    if rows > 1 and pitch & (BLOCK_BYTES - 1):
        report(core, _RAGGED, pitch_elems, first._dtype)
    return Tile(first, rows, columns, pitch)


@inline
def dense(first: LocalTensor, dtype: int, rows: int, columns: int) -> Tile:
    """Lay out a tile in scratch space, with each row on a block boundary."""
    pitch = whole_blocks(tags.bytes_of(dtype, columns))
    return Tile(at(first, 0, dtype), rows, columns, pitch)


@routine
def part(tile: Tile, row: int, rows: int, column: int, columns: int) -> Tile:
    """Return some rows and columns, cut off at the tile's edges."""
    dtype = tile.first._dtype
    offset = row * tile.pitch + (0 if tile.is_spread else tags.bytes_of(dtype, column))
    rows = rows if row + rows <= tile.rows else tile.rows - row
    columns = columns if column + columns <= tile.columns else tile.columns - column
    return Tile(at(tile.first, offset, dtype), rows, columns, tile.pitch, tile.is_spread)


@inline
def rows_of(tile: Tile, row: int, rows: int) -> Tile:
    return part(tile, row, rows, 0, tile.columns)


@inline
def columns_of(tile: Tile, column: int, columns: int) -> Tile:
    return part(tile, 0, tile.rows, column, columns)


@inline
def retyped(tile: Tile, dtype: int) -> Tile:
    """Return the same bytes as elements of another type."""
    bits = tile.columns * tags.bits_of(tile.first._dtype)
    columns = (bits + tags.bits_of(dtype) - 1) // tags.bits_of(dtype)
    return Tile(at(tile.first, 0, dtype), tile.rows, columns, tile.pitch, tile.is_spread)


@inline
def repeated(row: Tile, rows: int) -> Tile:
    return Tile(row.first, rows, row.columns, 0, row.is_spread)


@inline
def span_of(tile: Tile) -> int:
    """Return the bytes from the first element to the end of the last."""
    if tile.rows <= 0:
        return 0
    return (tile.rows - 1) * tile.pitch + tags.bytes_of(tile.first._dtype, tile.columns)


@inline
def behind(scratch: LocalTensor, tile: Tile) -> LocalTensor:
    """Return the scratch space that follows a tile in it."""
    end = whole_blocks(tile.first._address + span_of(tile))
    return LocalTensor._of(end, scratch._end, tags.UINT8, scratch._owner)
