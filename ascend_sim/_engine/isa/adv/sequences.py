"""Calls that make a sequence: a progression, running sums, or one value throughout."""

from ascend_sim._base.soc import BLOCK_BYTES
from ascend_sim._compile.carriers import Number
from ascend_sim._compile.memory import least, most, parts
from ascend_sim._compile.records import Record
from ascend_sim._compile.routines import routine
from ascend_sim._engine.checks.faults import require_range
from ascend_sim._engine.isa import arithmetic, copies
from ascend_sim._engine.isa.adv import steps as v
from ascend_sim._engine.isa.adv.calls import NO_TENSOR, OptionalTensor, library_call
from ascend_sim._engine.isa.adv.pieces import counted
from ascend_sim._engine.isa.adv.rows import gather_rows
from ascend_sim._engine.isa.adv.scratch import (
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
    at,
    behind,
    bytes_in,
    dense,
    matrix,
    padded,
    part,
    rows_of,
    size_of,
    vector,
)
from ascend_sim._engine.isa.params import DataCopyExtParams
from ascend_sim._engine.isa.tensors import GlobalTensor, LocalTensor
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.allocator import whole_blocks
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.flags import finish_pipe
from ascend_sim._engine.machine.storage import PipeIndex

_STEPPING = type_set("i16 f16 i32 f32 i64")


class CumSumInfo(Record):
    outter: int = 0
    inner: int = 0


@library_call
def arange(dst: LocalTensor, first_value: Number, diff_value: Number, count: int) -> None:
    """`dst[i] = first_value + i * diff_value`, in the tensor's own type."""
    require_type(dst, _STEPPING)
    values = vector(dst, counted(count, dst))
    arithmetic.create_vec_index(dst, 0, values.columns)
    v.settle()
    if parts(diff_value)[1] != 1:
        v.muls(values, values, diff_value)
    if parts(first_value)[1] != 0:
        v.adds(values, values, first_value)


@library_call
def fill(dst: GlobalTensor, size: int, value: Number) -> None:
    """Fill global memory, from the free UB. A later use of that UB must wait for MTE3."""
    core = current_core()
    require_range(core, "size", size, 0, 1 << 41)
    nothing = vector(NO_TENSOR, 0)
    free = at(open_scratch(NO_TENSOR, BLOCK_BYTES, nothing, nothing), 0, dst._dtype)
    step = size_of(free)
    v.fill(vector(free, least(step, padded(dst._dtype, size))), value)
    finish_pipe(core, PipeIndex.V, PipeIndex.MTE3)
    for first in range(0, size, step):
        count = least(step, size - first)
        if count == padded(dst._dtype, count):
            copies.data_copy(dst[first:], free, count)
        else:
            extent = DataCopyExtParams(1, tags.bytes_of(dst._dtype, count))
            copies.data_copy_pad(dst[first:], free, extent)
    finish_pipe(core, PipeIndex.MTE3, PipeIndex.MTE3)


@routine
def _down_columns(dst: Tile, src: Tile, scratch: LocalTensor) -> None:
    if dst.first._dtype == tags.FLOAT32:
        v.convert(rows_of(dst, 0, 1), src)
        for row in range(1, dst.rows):
            v.add(rows_of(dst, row, 1), rows_of(dst, row - 1, 1), rows_of(src, row, 1))
        return
    step = bytes_in(scratch) // 8 & -STRIP
    for column in range(0, dst.columns, step):
        total = dense(scratch, tags.FLOAT32, 1, least(step, dst.columns - column))
        v.fill(total, 0.0)
        for row in range(dst.rows):
            v.add(total, total, v.widened(part(src, row, 1, column, step), behind(scratch, total)))
            v.convert(part(dst, row, 1, column, step), total)


@routine
def _along_rows(dst: Tile, src: Tile, temp: LocalTensor) -> None:
    """Transpose some rows at a time, sum down the columns, and transpose back."""
    dtype = dst.first._dtype
    size, unit = tags.bytes_of(dtype), padded(dtype, 1)
    spare = most(whole_blocks(4 * dst.columns), 8 * STRIP)
    scratch = open_scratch(temp, BLOCK_BYTES * dst.columns + spare, dst, src)
    step = most((bytes_in(scratch) - spare) // (size * dst.columns + 8) & -unit, unit)
    for row in range(0, dst.rows, step):
        batch = rows_of(src, row, step)
        turned = dense(scratch, dtype, batch.columns, batch.rows)
        rest = behind(scratch, turned)
        gather_rows(turned, batch.first, 1, batch.pitch // size, 0, rest)
        _down_columns(turned, turned, rest)
        gather_rows(rows_of(dst, row, step), turned.first, 1, turned.pitch // size, 0, rest)


@library_call
def cum_sum(
    dst: LocalTensor,
    last_row: OptionalTensor,
    src: LocalTensor,
    temp_buffer: OptionalTensor,
    cum_sum_info: CumSumInfo,
    is_last_axis: bool = True,
) -> None:
    """Running sums in float32, along each row or down each column. `last_row` may be None."""
    require_alike(dst, src, FLOATS)
    rows, columns = cum_sum_info.outter, cum_sum_info.inner
    target, source = matrix(dst, rows, columns, columns), matrix(src, rows, columns, columns)
    if rows * columns == 0:
        return
    if is_last_axis:
        _along_rows(target, source, temp_buffer)
    else:
        need = 0 if dst._dtype == tags.FLOAT32 else 8 * STRIP
        _down_columns(target, source, open_scratch(temp_buffer, need, target, source))
    if is_given(last_row):
        v.convert(vector(last_row, columns), rows_of(target, rows - 1, 1))
