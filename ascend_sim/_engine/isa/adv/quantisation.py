"""Conversions between floats and scaled integers."""

from ascend_sim._base.operations import Op
from ascend_sim._base.soc import BLOCK_BYTES
from ascend_sim._compile.memory import least, most
from ascend_sim._compile.records import Record
from ascend_sim._compile.routines import routine
from ascend_sim._engine.checks.faults import require_range
from ascend_sim._engine.isa import gathers
from ascend_sim._engine.isa.adv import steps as v
from ascend_sim._engine.isa.adv.calls import NO_TENSOR, Count, OptionalTensor, library_form
from ascend_sim._engine.isa.adv.pieces import counted
from ascend_sim._engine.isa.adv.rows import SPREAD_BYTES, load_vector, spread
from ascend_sim._engine.isa.adv.scratch import (
    ALL_FLOATS,
    FLOATS,
    is_given,
    open_scratch,
    require_type,
    type_set,
)
from ascend_sim._engine.isa.adv.tiles import (
    Tile,
    after,
    at,
    behind,
    bytes_in,
    dense,
    matrix,
    padded,
    part,
    repeated,
    rows_of,
    vector,
)
from ascend_sim._engine.isa.params import GatherMaskParams
from ascend_sim._engine.isa.tensors import LocalTensor
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.allocator import whole_blocks
from ascend_sim._engine.machine.current import current_core

_INT8, _INT32 = type_set("i8"), type_set("i32")
_NARROW = type_set("i8 i4")
_HALVES = type_set("f16 bf16")
_SCALES = type_set("f32 bf16 u64")
_UNIT = 64
"""So many elements of any type end on a block boundary."""
_EVEN_LANES = 1


class DequantParams(Record):
    """`m` rows of `n` elements, of which the first `cal_count` count."""

    m: int = 0
    n: int = 0
    cal_count: int = 0


class AntiQuantShapeInfo(Record):
    offset_height: int = 0
    offset_width: int = 0
    scale_height: int = 0
    scale_width: int = 0


class QuantConfig(Record):
    """A `calc_count` that is not 0 stands in for the call's count."""

    calc_count: int = 0
    offset_count: int = 0
    scale_count: int = 0
    work_local_size: int = 0


_NO_CONFIG = QuantConfig()


class _Factor(Record):
    """One value for each column, or else a scalar."""

    values: LocalTensor
    scalar: float = 0.0


@routine
def _piece_of(tile: Tile, scratch: LocalTensor, size: int) -> tuple[int, int]:
    """Return the rows and columns of which a copy fits the scratch, with one more row beside it."""
    room = bytes_in(scratch) // size
    columns = least((tile.columns + _UNIT - 1) & -_UNIT, room // 2 & -_UNIT)
    return most(room // most(columns, 1) - 1, 1), most(columns, _UNIT)


@routine
def _apply(op: int, work: Tile, factor: _Factor, column: int, scratch: LocalTensor) -> None:
    if not is_given(factor.values):
        if op == Op.MUL:
            v.muls(work, work, factor.scalar)
        else:
            v.adds(work, work, factor.scalar)
        return
    row = vector(after(factor.values, column), work.columns)
    if row.first._dtype != work.first._dtype:
        converted = dense(behind(scratch, work), work.first._dtype, 1, work.columns)
        _convert_scales(converted, row)
        row = converted
    v.combine(op, work, work, repeated(row, work.rows))


@routine
def _convert_scales(dst: Tile, src: Tile) -> None:
    """A uint64 scale has a float32 in its lower half."""
    if src.first._dtype != tags.UINT64:
        v.convert(dst, src)
        return
    pairs = at(src.first, 0, tags.FLOAT32)
    gathers.gather_mask(dst.first, pairs, _EVEN_LANES, True, 2 * src.columns, GatherMaskParams())
    v.settle()


@routine
def _rescale(
    dst: Tile,
    src: Tile,
    temp: LocalTensor,
    dtype: int,
    before: _Factor,
    scale: _Factor,
    then: _Factor,
) -> None:
    """(src + before) * scale + then, computed in a float type."""
    size = tags.bytes_of(dtype)
    scratch = open_scratch(temp, 2 * _UNIT * size, dst, src)
    height, width = _piece_of(src, scratch, size)
    for row in range(0, src.rows, height):
        for column in range(0, src.columns, width):
            piece = part(src, row, height, column, width)
            work = dense(scratch, dtype, piece.rows, piece.columns)
            _widen(work, piece, scratch)
            for op, factor in ((Op.ADD, before), (Op.MUL, scale), (Op.ADD, then)):
                if is_given(factor.values) or factor.scalar != (op == Op.MUL):
                    _apply(op, work, factor, column, scratch)
            v.convert(part(dst, row, height, column, width), work)


@routine
def _widen(work: Tile, src: Tile, scratch: LocalTensor) -> None:
    """A narrow integer reaches float32 only by way of float16."""
    if tags.bits_of(src.first._dtype) > 8 or work.first._dtype == tags.FLOAT16:
        v.convert(work, src)
        return
    halves = dense(behind(scratch, work), tags.FLOAT16, 1, work.columns)
    for row in range(work.rows):
        v.convert(halves, rows_of(src, row, 1))
        v.convert(rows_of(work, row, 1), halves)


@routine
def _quantise(
    dst: LocalTensor,
    src: LocalTensor,
    temp: LocalTensor,
    scale: _Factor,
    offset: _Factor,
    columns: int,
    count: int,
) -> None:
    require_type(dst, _INT8)
    require_type(src, FLOATS)
    rows = count // columns if columns else 0
    target, source = matrix(dst, rows, columns, columns), matrix(src, rows, columns, columns)
    _rescale(target, source, temp, tags.FLOAT16, _Factor(NO_TENSOR), scale, offset)


@library_form
def quant(
    dst: LocalTensor,
    src: LocalTensor,
    temp_buffer: OptionalTensor,
    scale: float,
    offset: float,
    count: Count = None,
    reuse_source: bool = False,
    config: QuantConfig = _NO_CONFIG,
) -> None:
    """src * scale + offset in float16, rounded to int8. Tensors have a value for each column."""
    count = counted(config.calc_count or count, src)
    _quantise(
        dst, src, temp_buffer, _Factor(NO_TENSOR, scale), _Factor(NO_TENSOR, offset), count, count
    )


@library_form
def quant(
    dst: LocalTensor,
    src: LocalTensor,
    temp_buffer: OptionalTensor,
    scale: LocalTensor,
    offset: float,
    scale_count: Count = None,
    count: Count = None,
) -> None:
    columns, count = counted(scale_count, scale), counted(count, src)
    _quantise(dst, src, temp_buffer, _Factor(scale), _Factor(NO_TENSOR, offset), columns, count)


@library_form
def quant(
    dst: LocalTensor,
    src: LocalTensor,
    temp_buffer: OptionalTensor,
    scale: LocalTensor,
    offset: LocalTensor,
    scale_count: Count = None,
    offset_count: Count = None,
    count: Count = None,
) -> None:
    columns, count = counted(scale_count, scale), counted(count, src)
    require_range(current_core(), "offset_count", counted(offset_count, offset), columns, columns)
    _quantise(dst, src, temp_buffer, _Factor(scale), _Factor(offset), columns, count)


@routine
def _dequantise(
    dst: LocalTensor,
    src: LocalTensor,
    temp: LocalTensor,
    scale: _Factor,
    params: DequantParams,
    is_multi_row: bool,
) -> None:
    require_type(dst, ALL_FLOATS)
    require_type(src, _INT32)
    require_type(scale.values, _SCALES)
    rows, pitch, columns = params.m, params.n, params.cal_count
    require_range(current_core(), "cal_count", columns, 1, pitch)
    is_folded = rows == 1 and columns == padded(dst._dtype, columns) and pitch % columns == 0
    if is_folded and not is_multi_row:
        rows, pitch = pitch // columns, columns
    target = matrix(dst, rows, columns, padded(dst._dtype, pitch))
    nothing = _Factor(NO_TENSOR)
    _rescale(target, matrix(src, rows, columns, pitch), temp, tags.FLOAT32, nothing, scale, nothing)


@library_form
def dequant(
    dst: LocalTensor,
    src: LocalTensor,
    deq_scale: LocalTensor,
    temp_buffer: OptionalTensor,
    params: DequantParams,
    is_multi_row: bool = False,
) -> None:
    """int32 times a scale, in float32. Without `is_multi_row`, one long row is cut into several."""
    _dequantise(dst, src, temp_buffer, _Factor(deq_scale), params, is_multi_row)


@library_form
def dequant(
    dst: LocalTensor,
    src: LocalTensor,
    deq_scale: float,
    temp_buffer: OptionalTensor,
    params: DequantParams,
    is_multi_row: bool = False,
) -> None:
    _dequantise(dst, src, temp_buffer, _Factor(NO_TENSOR, deq_scale), params, is_multi_row)


@routine
def _working_type(dst: LocalTensor, src: LocalTensor) -> int:
    require_type(dst, _HALVES)
    require_type(src, _NARROW)
    return tags.FLOAT16 if dst._dtype == tags.FLOAT16 else tags.FLOAT32


@routine
def _by_rows(
    dst: Tile, src: Tile, temp: LocalTensor, offset: LocalTensor, scale: LocalTensor, groups: int
) -> None:
    """Each row has scales of its own: one for each group of columns."""
    dtype, width = _working_type(dst.first, src.first), src.columns // groups
    scratch = open_scratch(temp, BLOCK_BYTES + SPREAD_BYTES + whole_blocks(6 * width), dst, src)
    values = dense(scratch, dtype, 1, 1)
    spare = behind(scratch, values)
    work = dense(at(spare, SPREAD_BYTES, tags.UINT8), dtype, 1, width)
    for row in range(src.rows):
        for group in range(groups):
            _widen(work, part(src, row, 1, group * width, width), scratch)
            for op, factors in ((Op.ADD, offset), (Op.MUL, scale)):
                if is_given(factors):
                    load_vector(values, after(factors, row * groups + group), spare)
                    v.combine(op, work, work, spread(values, width, spare))
            v.convert(part(dst, row, 1, group * width, width), work)


@library_form
def anti_quant(
    dst: LocalTensor,
    src: LocalTensor,
    offset: OptionalTensor,
    scale: LocalTensor,
    temp_buffer: OptionalTensor,
    k: int,
    shape_info: AntiQuantShapeInfo,
    is_transpose: bool = False,
) -> None:
    """(src + offset) * scale, for `k` rows, or `k` columns if transposed, in groups along `k`."""
    core = current_core()
    groups = shape_info.scale_width if is_transpose else shape_info.scale_height
    others = shape_info.scale_height if is_transpose else shape_info.scale_width
    require_range(core, "the number of groups", groups, 1, k)
    if is_transpose:
        target, source = matrix(dst, others, k, k), matrix(src, others, k, k)
        _by_rows(target, source, temp_buffer, offset, scale, groups)
        return
    target, source = matrix(dst, k, others, others), matrix(src, k, others, others)
    dtype, height = _working_type(dst, src), k // groups
    for group in range(groups):
        row, first = group * height, group * others
        before, factor = _Factor(after(offset, first)), _Factor(after(scale, first))
        batch = rows_of(source, row, height)
        _rescale(
            rows_of(target, row, height),
            batch,
            temp_buffer,
            dtype,
            before,
            factor,
            _Factor(NO_TENSOR),
        )


@library_form
def anti_quant(
    dst: LocalTensor,
    src: LocalTensor,
    offset: float,
    scale: float,
    temp_buffer: OptionalTensor,
    count: Count = None,
) -> None:
    count = counted(count, src)
    before, factor = _Factor(NO_TENSOR, offset), _Factor(NO_TENSOR, scale)
    dtype = _working_type(dst, src)
    _rescale(
        vector(dst, count),
        vector(src, count),
        temp_buffer,
        dtype,
        before,
        factor,
        _Factor(NO_TENSOR),
    )
