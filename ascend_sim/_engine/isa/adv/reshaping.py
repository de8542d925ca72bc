"""Padding rows, removing their padding, and transposing."""

from ascend_sim._base.soc import BLOCK_BYTES
from ascend_sim._compile.carriers import Number
from ascend_sim._compile.memory import least
from ascend_sim._compile.records import Record
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report, require_range
from ascend_sim._engine.isa import arithmetic, layouts
from ascend_sim._engine.isa.adv import steps as v
from ascend_sim._engine.isa.adv.calls import OptionalTensor, library_call, library_form
from ascend_sim._engine.isa.adv.pieces import counted
from ascend_sim._engine.isa.adv.rows import gather_rows, pack_rows
from ascend_sim._engine.isa.adv.scratch import LACKING, open_scratch, require_alike, type_set
from ascend_sim._engine.isa.adv.tiles import (
    Tile,
    after,
    at,
    columns_of,
    matrix,
    padded,
    part,
    vector,
)
from ascend_sim._engine.isa.enums import TransposeType
from ascend_sim._engine.isa.params import TransDataTo5HDParams
from ascend_sim._engine.isa.tensors import LocalTensor
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.masks import MAX_REPEATS, leave_counter_mode

_MOVABLE = type_set("i16 u16 f16 bf16 i32 u32 f32")
_SIDE = 16
Four = tuple[LocalTensor, LocalTensor, LocalTensor, LocalTensor]
_NOT_IN_SIXTEENS = Fault("bad-parameter", "{0:text} is {1}, and must be a multiple of 16")


class PadParams(Record):
    left_pad: int = 0
    right_pad: int = 0
    pad_value: int = 0


class UnPadParams(Record):
    left_pad: int = 0
    right_pad: int = 0


class PadShape(Record):
    """The first fields of the tilings of `pad` and `un_pad`."""

    src_height: int = 0
    src_width: int = 0
    src_ori_width: int = 0


@routine
def _fill_columns(tile: Tile, first: int, end: int, value: Number) -> None:
    """Fill some columns within a repeat's reach, wherever they start."""
    if first >= end:
        return
    start = first & -padded(tile.first._dtype, 1)
    lanes = ((1 << (end - first)) - 1) << (first - start)
    stride = tile.pitch // BLOCK_BYTES
    step = MAX_REPEATS if stride <= MAX_REPEATS else 1
    leave_counter_mode(current_core())
    for row in range(0, tile.rows, step):
        batch = part(tile, row, step, start, end - start)
        arithmetic.duplicate(
            batch.first, value, (lanes, 0), batch.rows, 1, least(stride, MAX_REPEATS)
        )
    v.settle()


@library_call
def pad(
    dst: LocalTensor,
    src: LocalTensor,
    pad_params: PadParams,
    temp_buffer: OptionalTensor,
    tiling: PadShape,
) -> None:
    """Pad each row to the next block boundary. Rows that are aligned have their ends replaced."""
    core = current_core()
    require_alike(dst, src, _MOVABLE)
    width, left = tiling.src_width, pad_params.left_pad
    pitch = padded(src._dtype, width)
    target = matrix(dst, tiling.src_height, pitch, pitch)
    if width == pitch:
        require_range(core, "left_pad", left, 0, 0)
        require_range(
            core, "right_pad", pad_params.right_pad, 0, least(padded(src._dtype, 1), width)
        )
        v.convert(target, matrix(src, target.rows, width, width))
        _fill_columns(target, width - pad_params.right_pad, width, pad_params.pad_value)
        return
    require_range(core, "left_pad", left, 0, pitch - width)
    require_range(core, "right_pad", pad_params.right_pad, 0, pitch - width - left)
    scratch = open_scratch(temp_buffer, 4 * pitch, target, vector(src, target.rows * width))
    gather_rows(columns_of(target, 0, left + width), src, width, 1, left, scratch)
    _fill_columns(target, 0, left, pad_params.pad_value)
    _fill_columns(target, left + width, left + width + pad_params.right_pad, pad_params.pad_value)


@library_call
def un_pad(
    dst: LocalTensor,
    src: LocalTensor,
    un_pad_params: UnPadParams,
    temp_buffer: OptionalTensor,
    tiling: PadShape,
) -> None:
    """Drop the last `right_pad` elements of each row, and pack the rest."""
    require_alike(dst, src, _MOVABLE)
    width = tiling.src_width
    require_range(current_core(), "right_pad", un_pad_params.right_pad, 0, width)
    pack_rows(dst, matrix(src, tiling.src_height, width - un_pad_params.right_pad, width))


@routine
def _in_sixteens(name: str, extent: int) -> int:
    if extent & (_SIDE - 1):
        report(current_core(), _NOT_IN_SIXTEENS, name, extent)
    return extent // _SIDE


@inline
def _block(first: LocalTensor, pitch: int, index: int, per_row: int) -> LocalTensor:
    return at(first, index // per_row * pitch + index % per_row * BLOCK_BYTES, first._dtype)


@inline
def _four_blocks(first: LocalTensor, pitch: int, index: int, per_row: int) -> Four:
    return (
        _block(first, pitch, index, per_row),
        _block(first, pitch, index + 1, per_row),
        _block(first, pitch, index + 2, per_row),
        _block(first, pitch, index + 3, per_row),
    )


@routine
def _blocks_of(tile: Tile, per_row: int) -> layouts.Sixteen:
    """List the first blocks of a tile's first rows."""
    first, pitch = tile.first, tile.pitch
    return (
        _four_blocks(first, pitch, 0, per_row)
        + _four_blocks(first, pitch, 4, per_row)
        + _four_blocks(first, pitch, 8, per_row)
        + _four_blocks(first, pitch, 12, per_row)
    )


@routine
def _transpose_matrix(dst: LocalTensor, src: LocalTensor, rows: int, columns: int) -> None:
    """Each instruction turns a strip of the source that is one block wide."""
    bands = _in_sixteens("the height", rows)
    _in_sixteens("the width", columns)
    size = tags.bytes_of(src._dtype)
    bits = tags.as_unsigned(src._dtype)
    source = matrix(at(src, 0, bits), rows, columns, columns)
    target = matrix(at(dst, 0, bits), columns, rows, rows)
    per_row = size // 2
    for column in range(0, columns, BLOCK_BYTES // size):
        for band in range(0, bands, MAX_REPEATS):
            repeats = least(MAX_REPEATS, bands - band)
            is_repeated = repeats > 1
            strides = per_row * is_repeated, _SIDE * source.pitch // BLOCK_BYTES * is_repeated
            layouts.trans_data_to_5hd(
                _blocks_of(part(target, column, _SIDE, band * _SIDE, _SIDE), per_row),
                _blocks_of(part(source, band * _SIDE, _SIDE, column, _SIDE), 1),
                TransDataTo5HDParams(False, False, repeats, strides[0], strides[1]),
            )
    v.settle()


@routine
def _strides_of(kind: int, heads: int, length: int, depth: int) -> tuple[int, int, int, int]:
    """Return the result's strides for an image, a head, 16 of a head's columns, and a row."""
    if (
        kind == TransposeType.TRANSPOSE_NZ2ND_0213
        or kind == TransposeType.TRANSPOSE_NZ2ND_012_WITHOUT_N
    ):
        return length * heads * depth, depth, _SIDE, heads * depth
    if kind == TransposeType.TRANSPOSE_NZ2ND_012_WITH_N:
        return heads * length * depth, length * depth, _SIDE, depth
    if kind == TransposeType.TRANSPOSE_NZ2NZ_0213:
        all_heads = (heads + _SIDE - 1) & -_SIDE
        return length * depth * all_heads, _SIDE, all_heads * _SIDE, depth * all_heads
    all_rows = (length + _SIDE - 1) & -_SIDE
    return heads * depth * all_rows, depth * all_rows, all_rows * _SIDE, _SIDE


@library_form
def transpose(
    dst: LocalTensor,
    src: LocalTensor,
    temp_buffer: OptionalTensor,
    transpose_type: TransposeType,
    shape: tuple[int, int, int, int],
) -> None:
    """Rearrange NZ data of the shape (B, N, S, H / N), or transpose an (H, W) matrix."""
    core = current_core()
    require_alike(dst, src, _MOVABLE)
    require_range(core, "transpose_type", transpose_type, 1, TransposeType.TRANSPOSE_ND2ND_ONLY)
    if transpose_type == TransposeType.TRANSPOSE_ND2ND_ONLY:
        _transpose_matrix(dst, src, shape[0], shape[1])
        return
    images, heads, length, depth = shape
    if depth & (_SIDE - 1):
        report(core, LACKING, "a transpose of NZ data whose H / N is not a multiple of 16")
    counted(images * heads * length * depth, src)
    image_step, head_step, strip_step, pitch = _strides_of(transpose_type, heads, length, depth)
    strips = depth // _SIDE
    for index in range(images * heads * strips):
        image, head = divmod(index // strips, heads)
        place = after(dst, image * image_step + head * head_step + index % strips * strip_step)
        strip = after(src, index * ((length + _SIDE - 1) & -_SIDE) * _SIDE)
        v.convert(matrix(place, length, _SIDE, pitch), matrix(strip, length, _SIDE, _SIDE))


@library_form
def transpose(
    dst: LocalTensor,
    src: LocalTensor,
    temp_buffer: OptionalTensor,
    transpose_type: TransposeType,
    shape: tuple[int, int],
) -> None:
    transpose(dst, src, temp_buffer, transpose_type, (shape[0], shape[1], 0, 0))
