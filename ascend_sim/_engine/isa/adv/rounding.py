"""Whole numbers, remainders, signs and limits."""

from ascend_sim._base.operations import RoundMode
from ascend_sim._compile.carriers import Number
from ascend_sim._compile.memory import parts
from ascend_sim._compile.routines import routine
from ascend_sim._engine.datapath.scalars import nearest_float16
from ascend_sim._engine.isa.adv import steps as v
from ascend_sim._engine.isa.adv.calls import Count, OptionalTensor, library_call
from ascend_sim._engine.isa.adv.pieces import IN_PLACE, Needs, begin, binary, counted, slot, unary
from ascend_sim._engine.isa.adv.scratch import (
    FLOATS,
    HARMFUL_OVERLAP,
    open_scratch,
    require_type,
    type_set,
)
from ascend_sim._engine.isa.adv.tiles import Tile, behind, bytes_in, columns_of, dense, vector
from ascend_sim._engine.isa.enums import CMPMODE
from ascend_sim._engine.isa.tensors import LocalTensor
from ascend_sim._engine.machine import tags

_ONE_CAST = Needs(0, overlap=IN_PLACE)
_CLAMP = Needs(0, overlap=IN_PLACE, widens=False)
_TO_SATURATION = 2.0**100


@unary(_ONE_CAST)
def floor(out: Tile, x: Tile, _: Tile) -> None:
    """Round down."""
    v.to_whole(out, x, RoundMode.CAST_FLOOR)


@unary(_ONE_CAST)
def ceil(out: Tile, x: Tile, _: Tile) -> None:
    """Round up."""
    v.to_whole(out, x, RoundMode.CAST_CEIL)


@unary(_ONE_CAST)
def round(out: Tile, x: Tile, _: Tile) -> None:
    """Round to the nearest whole number, and a tie to the even one."""
    v.to_whole(out, x, RoundMode.CAST_RINT)


@unary(_ONE_CAST)
def trunc(out: Tile, x: Tile, _: Tile) -> None:
    """Round towards zero."""
    v.to_whole(out, x, RoundMode.CAST_TRUNC)


@unary(Needs(0, overlap=HARMFUL_OVERLAP))
def frac(out: Tile, x: Tile, _: Tile) -> None:
    """x - trunc(x)"""
    v.to_whole(out, x, RoundMode.CAST_TRUNC)
    v.sub(out, x, out)


@binary(Needs(0, sources=2, overlap=HARMFUL_OVERLAP))
def fmod(out: Tile, x: Tile, y: Tile, _: Tile) -> None:
    """x - trunc(x / y) * y, with each step rounded."""
    v.div(out, x, y)
    v.to_whole(out, out, RoundMode.CAST_TRUNC)
    v.mul(out, out, y)
    v.sub(out, x, out)


@unary(Needs(2))
def sign(out: Tile, x: Tile, scratch: Tile) -> None:
    """-1, 0 or 1. NaN gives 0."""
    unit, is_number = slot(scratch, 0), slot(scratch, 1)
    v.muls(unit, x, _TO_SATURATION)
    v.affine(unit, unit, _TO_SATURATION, 0.0)
    v.clip(unit, unit, 1.0)
    v.test(is_number, unit, CMPMODE.LE, 1.0)
    v.keep(out, is_number, unit, 0.0)


@library_call
def clamp_min(
    dst: LocalTensor,
    src: LocalTensor,
    temp_buffer: OptionalTensor,
    scalar: Number,
    count: Count = None,
) -> None:
    """max(src, scalar)"""
    pieces = begin(dst, src, src, temp_buffer, count, _CLAMP)
    v.maxs(vector(dst, pieces.count), vector(src, pieces.count), scalar)


@library_call
def clamp_max(
    dst: LocalTensor,
    src: LocalTensor,
    temp_buffer: OptionalTensor,
    scalar: Number,
    count: Count = None,
) -> None:
    """min(src, scalar)"""
    pieces = begin(dst, src, src, temp_buffer, count, _CLAMP)
    v.mins(vector(dst, pieces.count), vector(src, pieces.count), scalar)


@binary(Needs(2, sources=2, dtypes=type_set("i16 u16")))
def bitwise_xor(out: Tile, x: Tile, y: Tile, scratch: Tile) -> None:
    """x ^ y, of 16-bit integers."""
    exclusive_or(out, x, y, scratch)


@routine
def exclusive_or(out: Tile, x: Tile, y: Tile, scratch: Tile) -> None:
    in_one, not_in_both = slot(scratch, 0), slot(scratch, 1)
    v.either(in_one, x, y)
    v.both(not_in_both, x, y)
    v.invert(not_in_both, not_in_both)
    v.both(out, in_one, not_in_both)


@library_call
def axpy(
    dst: LocalTensor,
    src: LocalTensor,
    scalar: Number,
    temp_buffer: OptionalTensor,
    count: Count = None,
    is_reuse_source: bool = False,
) -> None:
    """dst + src * scalar in float32. A float16 source may have a float32 destination."""
    require_type(src, FLOATS)
    require_type(dst, FLOATS)
    count = counted(count, src)
    need = 2 * 4 * 16
    scratch = open_scratch(temp_buffer, need, vector(dst, count), vector(src, count))
    step = bytes_in(scratch) // need * 16
    factor = nearest_float16(parts(scalar)[1]) if src._dtype == tags.FLOAT16 else parts(scalar)[1]
    for first in range(0, count, step):
        target = columns_of(vector(dst, count), first, step)
        product = dense(scratch, tags.FLOAT32, 1, target.columns)
        v.muls(product, v.widened(columns_of(vector(src, count), first, step), scratch), factor)
        total = v.widened(target, behind(scratch, product))
        v.add(total, total, product)
        v.convert(target, total)
