"""Steps that cross a tile's lanes: reducing, spreading, packing and gathering its rows."""

from ascend_sim._base.features import Feature
from ascend_sim._base.operations import Op
from ascend_sim._base.soc import BLOCK_BYTES, REPEAT_BYTES
from ascend_sim._compile.memory import leading_zeros, least, most, parts
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.datapath.scalars import read_element, write_element
from ascend_sim._engine.isa import arithmetic, gathers, layouts, reductions
from ascend_sim._engine.isa.adv import steps as v
from ascend_sim._engine.isa.adv.tiles import (
    Tile,
    after,
    at,
    bytes_in,
    columns_of,
    dense,
    part,
    retyped,
    rows_of,
    size_of,
    span_of,
    vector,
)
from ascend_sim._engine.isa.enums import ReduceOrder
from ascend_sim._engine.isa.params import BrcbRepeatParams, GatherMaskParams
from ascend_sim._engine.isa.tensors import LocalTensor, bind
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.allocator import whole_blocks
from ascend_sim._engine.machine.chip import has
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.flags import finish_pipe
from ascend_sim._engine.machine.masks import MAX_REPEATS, leave_counter_mode
from ascend_sim._engine.machine.storage import PipeIndex

_BRCB_ROWS = 8
_ALL_LANES = 7
SPREAD_BYTES = _BRCB_ROWS * BLOCK_BYTES
"""The least scratch space that `spread` takes, and that a row of any length is reduced in."""


@routine
def _reduce_repeats(op: int, dst: LocalTensor, src: Tile) -> None:
    """Reduce rows of at most one repeat."""
    core = current_core()
    leave_counter_mode(core)
    stride = src.pitch // BLOCK_BYTES
    order = ReduceOrder.ORDER_ONLY_VALUE
    for row in range(0, src.rows, MAX_REPEATS):
        batch, results = rows_of(src, row, MAX_REPEATS), after(dst, row)
        first, lanes, rows = batch.first, batch.columns, batch.rows
        if op == Op.ADD:
            reductions.whole_reduce_sum(results, first, lanes, rows, 1, 1, stride)
        elif op == Op.MAX:
            reductions.whole_reduce_max(results, first, lanes, rows, 1, 1, stride, order)
        else:
            reductions.whole_reduce_min(results, first, lanes, rows, 1, 1, stride, order)
    v.settle()


@routine
def _reduce_by_scalars(op: int, dst: LocalTensor, src: Tile) -> None:
    """Reduce rows of at most one block, which no instruction multiplies or, on 310P, compares."""
    core = current_core()
    was_data_dependent = core.is_data_dependent
    finish_pipe(core, PipeIndex.V, PipeIndex.S)
    for row in range(src.rows):
        total = 0.0
        for column in range(src.columns):
            bind(core, 0, rows_of(src, row, 1).first)
            value = parts(read_element(core, column))[1]
            if column and op == Op.MUL:
                total *= value
            elif (
                column == 0 or value != value or (value > total if op == Op.MAX else value < total)
            ):
                total = value
        bind(core, 0, dst)
        write_element(core, row, total)
    finish_pipe(core, PipeIndex.S, PipeIndex.V)
    core.is_data_dependent = was_data_dependent


@inline
def _width_after_folding(columns: int, unit: int, most_columns: int) -> int:
    """Return the widest power of two that is at most half of the columns, or else `unit`."""
    limit = most(least(columns // 2, most_columns), unit)
    return 1 << (63 - leading_zeros(limit))


@routine
def _fold(op: int, src: Tile, unit: int, scratch: LocalTensor, is_reusable: bool) -> Tile:
    """Combine the columns pairwise, until at most `unit` are left."""
    dtype = src.first._dtype
    while src.columns > unit:
        room = src.columns if is_reusable else size_of(at(scratch, 0, dtype)) // src.rows
        width = _width_after_folding(src.columns, unit, room)
        total = columns_of(src, 0, width) if is_reusable else dense(scratch, dtype, src.rows, width)
        if not is_reusable and src.columns < 2 * width:
            v.convert(total, src)
        for column in range(width, src.columns, width):
            strip = columns_of(src, column, width)
            earlier = src if column == width else total
            v.combine(op, columns_of(total, 0, strip.columns), earlier, strip)
        src, is_reusable = total, True
    return src


@inline
def _has_instruction(op: int) -> bool:
    return op == Op.ADD or (op != Op.MUL and has(current_core(), Feature.ONLY_VALUE_ORDER))


@routine
def bytes_to_reduce(op: int, src: Tile) -> int:
    """Return the least scratch space in which `reduce_rows` leaves a tile as it is."""
    size = REPEAT_BYTES if _has_instruction(op) else BLOCK_BYTES
    return size if tags.bytes_of(src.first._dtype, src.columns) > size else 0


@routine
def reduce_rows(
    op: int, dst: LocalTensor, src: Tile, scratch: LocalTensor, is_reusable: bool
) -> None:
    """Write one element for each row, by ADD, MUL, MAX or MIN. `dst` needs no alignment."""
    if src.columns == 0:
        return
    size = REPEAT_BYTES if _has_instruction(op) else BLOCK_BYTES
    unit = size // tags.bytes_of(src.first._dtype)
    needs_scratch = src.columns > unit and not is_reusable
    step = bytes_in(scratch) // size if needs_scratch else src.rows
    for row in range(0, src.rows, most(step, 1)):
        folded = _fold(op, rows_of(src, row, step), unit, scratch, is_reusable)
        if _has_instruction(op):
            _reduce_repeats(op, after(dst, row), folded)
        else:
            _reduce_by_scalars(op, after(dst, row), folded)


@routine
def reduce_columns(op: int, dst: Tile, src: Tile, scratch: LocalTensor, is_reusable: bool) -> None:
    """Combine the rows into one: pairwise as far as there is room, and then one by one."""
    while src.rows > 3:
        room = bytes_in(scratch) // most(whole_blocks(span_of(dst)), 1)
        height = src.rows // 2 if is_reusable else least(src.rows // 2, room)
        if height < 2:
            break
        total = rows_of(src, 0, height)
        if not is_reusable:
            total = dense(scratch, src.first._dtype, height, src.columns)
        _fold_rows(op, total, src)
        src, is_reusable = total, True
    if src.rows == 1:
        v.convert(dst, src)
    else:
        _fold_rows(op, dst, src)


@routine
def _fold_rows(op: int, total: Tile, src: Tile) -> None:
    for row in range(total.rows, src.rows, total.rows):
        band = rows_of(src, row, total.rows)
        v.combine(op, rows_of(total, 0, band.rows), src if row == total.rows else total, band)


@routine
def spread(values: Tile, columns: int, scratch: LocalTensor) -> Tile:
    """Return a tile in which each element of a vector fills a row. It takes whole eights."""
    dtype = values.first._dtype
    blocks = Tile(at(scratch, 0, dtype), values.columns, columns, BLOCK_BYTES, True)
    most_rows = (MAX_REPEATS & -4) * _BRCB_ROWS
    for row in range(0, values.columns, most_rows):
        repeats = (least(most_rows, values.columns - row) + _BRCB_ROWS - 1) // _BRCB_ROWS
        target = rows_of(blocks, row, 1).first
        layouts.brcb(target, _to_block_end(after(values.first, row)), repeats, BrcbRepeatParams())
    v.settle()
    return blocks


@inline
def _to_block_end(tensor: LocalTensor) -> LocalTensor:
    return LocalTensor._of(tensor._address, whole_blocks(tensor._end), tensor._dtype, tensor._owner)


@routine
def pack_rows(dst: LocalTensor, src: Tile) -> None:
    """Write the rows of a type of 16 bits or more one after another, with no gaps."""
    halves, target = retyped(src, tags.UINT16), at(dst, 0, tags.UINT16)
    if has(current_core(), Feature.FULL_GATHER_MASK):
        params = GatherMaskParams(1 - src.is_spread, src.rows, src.pitch // BLOCK_BYTES)
        source = _to_block_end(halves.first)
        gathers.gather_mask(target, source, _ALL_LANES, True, halves.columns, params)
        v.settle()
        return
    run = BLOCK_BYTES // 2 if src.is_spread else halves.columns
    for row in range(src.rows):
        for column in range(0, halves.columns, run):
            piece = part(halves, row, 1, column, run)
            v.scalar_moves(after(target, row * halves.columns + column), piece.first, piece.columns)


@routine
def gather_rows(
    dst: Tile, src: LocalTensor, row_step: int, column_step: int, lead: int, scratch: LocalTensor
) -> None:
    """`dst[i][lead + j] = src[i * row_step + j * column_step]`, with 4 bytes for each column."""
    size = tags.bytes_of(src._dtype)
    offsets = dense(scratch, tags.INT32, 1, dst.columns)
    arithmetic.create_vec_index(offsets.first, -lead, dst.columns)
    v.settle()
    if lead:
        v.maxs(offsets, offsets, 0)
    v.muls(offsets, offsets, column_step * size)
    for row in range(dst.rows):
        target = rows_of(dst, row, 1).first
        gathers.gather(target, src, offsets.first, row * row_step * size, dst.columns)
    v.settle()


@routine
def store_vector(dst: LocalTensor, values: Tile, scratch: LocalTensor) -> None:
    """Convert a vector to a place that need not be aligned."""
    if dst._address & (BLOCK_BYTES - 1) == 0:
        v.convert(vector(dst, values.columns), values)
    else:
        narrow = dense(scratch, dst._dtype, 1, values.columns)
        v.convert(narrow, values)
        v.scalar_moves(dst, narrow.first, values.columns)


@routine
def load_vector(values: Tile, src: LocalTensor, scratch: LocalTensor) -> None:
    """Convert a vector from a place that need not be aligned."""
    if src._address & (BLOCK_BYTES - 1):
        v.scalar_moves(at(scratch, 0, src._dtype), src, values.columns)
        src = at(scratch, 0, src._dtype)
    v.convert(values, vector(src, values.columns))
