"""Calls that keep or replace elements, as a mask says."""

from ascend_sim._base.dtypes import INT16
from ascend_sim._base.soc import BLOCK_BYTES
from ascend_sim._compile.carriers import Number
from ascend_sim._compile.memory import least, most
from ascend_sim._compile.records import Record
from ascend_sim._compile.routines import routine
from ascend_sim._engine.checks.faults import require_range
from ascend_sim._engine.isa.adv import steps as v
from ascend_sim._engine.isa.adv.calls import OptionalTensor, library_call, library_form
from ascend_sim._engine.isa.adv.scratch import (
    ALL_FLOATS,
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
    dense,
    matrix,
    part,
    rows_of,
    vector,
)
from ascend_sim._engine.isa.enums import CMPMODE
from ascend_sim._engine.isa.tensors import LocalTensor
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.masks import MAX_COUNT

_MASKS = type_set("bool i8 u8 i16 u16 i32 u32")
_BYTES = type_set("u8")
_INT16 = tags.tag_of(INT16)
_UNIT = 32
_BYTE_MODES = (1, 2)


class MaskShape(Record):
    """The rows of a source and of its mask, whose rows may be longer."""

    first_axis: int = 0
    src_last_axis: int = 0
    mask_last_axis: int = 0


@routine
def _rows(tensor: LocalTensor, info: MaskShape, pitch: int, is_flat: bool) -> Tile:
    if is_flat:
        count = info.first_axis * info.src_last_axis
        return matrix(tensor, 1, count, count)
    return matrix(tensor, info.first_axis, least(info.src_last_axis, pitch), pitch)


@routine
def _select(
    dst: LocalTensor,
    src: LocalTensor,
    mask: LocalTensor,
    temp: LocalTensor,
    info: MaskShape,
    mode: int,
    otherwise: Number,
) -> None:
    """Keep the source where the mask compares with 0 by `mode`."""
    require_alike(dst, src, ALL_FLOATS)
    require_type(mask, _MASKS)
    width, is_flat = info.src_last_axis, info.src_last_axis == info.mask_last_axis
    require_range(current_core(), "mask_last_axis", info.mask_last_axis, width, MAX_COUNT)
    target, source = _rows(dst, info, width, is_flat), _rows(src, info, width, is_flat)
    is_wide = tags.bits_of(mask._dtype) == 32
    integer = tags.INT32 if is_wide else _INT16 if tags.bits_of(mask._dtype) == 16 else tags.UINT8
    flags = _rows(at(mask, 0, integer), info, info.mask_last_axis, is_flat)
    scratch = open_scratch(temp, BLOCK_BYTES + 4 * _UNIT, target, source)
    step = most((bytes_in(scratch) - BLOCK_BYTES) // 5 & -_UNIT, _UNIT)
    for row in range(target.rows):
        for column in range(0, target.columns, step):
            out = part(target, row, 1, column, step)
            reals = dense(scratch, tags.FLOAT32 if is_wide else tags.FLOAT16, 1, out.columns)
            bits = vector(behind(scratch, reals), 0)
            v.convert(reals, part(flags, row, 1, column, step))
            v.test(bits, reals, mode, 0.0)
            v.keep(out, bits, part(source, row, 1, column, step), otherwise)


@library_form
def select(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: Number,
    mask: LocalTensor,
    temp_buffer: OptionalTensor,
    info: MaskShape,
) -> None:
    """Take `src0` where an element of the mask is 0, and `src1` elsewhere. One is a scalar."""
    _select(dst, src0, mask, temp_buffer, info, CMPMODE.EQ, src1)


@library_form
def select(
    dst: LocalTensor,
    src0: Number,
    src1: LocalTensor,
    mask: LocalTensor,
    temp_buffer: OptionalTensor,
    info: MaskShape,
) -> None:
    _select(dst, src1, mask, temp_buffer, info, CMPMODE.NE, src0)


@library_call
def drop_out(
    dst: LocalTensor,
    src: LocalTensor,
    mask: LocalTensor,
    temp_buffer: OptionalTensor,
    keep_prob: float,
    info: MaskShape,
    drop_out_mode: int = 0,
) -> None:
    """src / keep_prob where the mask is set, and 0 elsewhere.

    The mask has a byte for each element in modes 1 and 2, and a bit in modes 3 and 4. In mode 0
    it has bits if its rows are shorter than those of the source.
    """
    require_range(current_core(), "drop_out_mode", drop_out_mode, 0, 4)
    require_alike(dst, src, ALL_FLOATS)
    require_type(mask, _BYTES)
    width = info.src_last_axis
    is_flat = 8 * info.mask_last_axis == width
    target, source = _rows(dst, info, width, is_flat), _rows(src, info, width, is_flat)
    if drop_out_mode in _BYTE_MODES or (drop_out_mode == 0 and info.mask_last_axis >= width):
        _select(dst, src, mask, temp_buffer, info, CMPMODE.NE, 0.0)
    else:
        for row in range(target.rows):
            bits = vector(after(mask, row * info.mask_last_axis), 0)
            v.keep(rows_of(target, row, 1), bits, rows_of(source, row, 1), 0.0)
    v.muls(target, target, 1.0 / keep_prob)
