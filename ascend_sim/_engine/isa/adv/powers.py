"""Power, of floats and of integers."""

import math

from ascend_sim._base.operations import Op, RoundMode
from ascend_sim._compile.carriers import Number
from ascend_sim._compile.memory import float32s, leading_zeros, least, parts
from ascend_sim._compile.routines import routine
from ascend_sim._engine.datapath.scalars import nearest_float16
from ascend_sim._engine.isa.adv import steps as v
from ascend_sim._engine.isa.adv.calls import NO_TENSOR, Count, OptionalTensor, library_form
from ascend_sim._engine.isa.adv.pieces import (
    Needs,
    Pieces,
    begin,
    finish,
    result_at,
    scratch_at,
    slot,
    source_at,
)
from ascend_sim._engine.isa.adv.rows import reduce_rows
from ascend_sim._engine.isa.adv.scratch import type_set
from ascend_sim._engine.isa.adv.tiles import Tile, at, retyped
from ascend_sim._engine.isa.enums import CMPMODE
from ascend_sim._engine.isa.tensors import LocalTensor
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.flags import finish_pipe
from ascend_sim._engine.machine.storage import PipeIndex

_DTYPES = type_set("f16 bf16 f32 i32")
_SLOTS = 5
_OF_TENSORS = Needs(_SLOTS, sources=2, dtypes=_DTYPES)
_WITH_SCALAR = Needs(_SLOTS + 1, dtypes=_DTYPES)
_ALL_EVEN = 2.0**25
_INT32_BITS = 31
_UNKNOWN = -1


@routine
def _of_floats(out: Tile, x: Tile, y: Tile, scratch: Tile) -> None:
    """e ** (y ln |x|), with the signs and the special cases of C's pow."""
    size, factor, first, second = (
        slot(scratch, 0),
        slot(scratch, 1),
        slot(scratch, 2),
        slot(scratch, 3),
    )
    bits = slot(scratch, 4)
    v.abs(first, x)
    v.ln(size, first)
    v.mul(size, size, y)
    v.fill(second, 0.0)
    v.test(bits, first, CMPMODE.EQ, 1.0)
    v.choose(size, bits, second, size)
    v.test(bits, y, CMPMODE.EQ, 0.0)
    v.choose(size, bits, second, size)
    v.exp(size, size)
    _sign_of_a_negative_base(factor, x, y, slot(scratch, 2))
    v.test(bits, x, CMPMODE.LT, 0.0)
    v.keep(factor, bits, factor, 1.0)
    v.mul(out, size, factor)


@routine
def _sign_of_a_negative_base(factor: Tile, x: Tile, y: Tile, scratch: Tile) -> None:
    """1 for an even exponent, -1 for an odd one, and otherwise NaN unless the base is infinite."""
    exponent, whole, bits = slot(scratch, 0), slot(scratch, 1), slot(scratch, 2)
    v.clip(exponent, y, _ALL_EVEN)
    v.muls(factor, exponent, 0.5)
    v.to_whole(whole, factor, RoundMode.CAST_FLOOR)
    v.sub(factor, factor, whole)
    v.affine(factor, factor, -4.0, 1.0)
    v.to_whole(whole, exponent, RoundMode.CAST_FLOOR)
    v.sub(exponent, exponent, whole)
    v.fill(whole, math.nan)
    v.test(bits, x, CMPMODE.GT, -math.inf)
    v.keep(whole, bits, whole, 1.0)
    v.test(bits, exponent, CMPMODE.EQ, 0.0)
    v.choose(factor, bits, factor, whole)


@routine
def _of_integers(out: Tile, x: Tile, y: Tile, bits: int, scratch: Tile) -> None:
    """Square and multiply. A negative exponent gives 0, unless the base is 1 or -1."""
    base, exponent, first, second = (
        slot(scratch, 0),
        slot(scratch, 1),
        slot(scratch, 2),
        slot(scratch, 3),
    )
    v.clip(first, x, 2)
    v.muls(second, first, -1)
    v.larger(second, second, first)
    v.affine(second, second, -1.0, 2.0)
    v.mul(first, first, second)
    v.sub(first, x, first)
    v.shift_right(second, y, _INT32_BITS)
    v.mul(first, first, second)
    v.add(base, x, first)
    v.muls(exponent, y, -1)
    v.larger(exponent, exponent, y)
    v.fill(out, 1)
    for _ in range(bits if bits != _UNKNOWN else _bits_in(exponent, slot(scratch, 2))):
        v.shift_right(first, exponent, 1)
        v.muls(second, first, -2)
        v.add(second, second, exponent)
        v.convert(exponent, first)
        v.adds(first, base, -1)
        v.mul(first, first, second)
        v.adds(first, first, 1)
        v.mul(out, out, first)
        v.mul(base, base, base)


@routine
def _bits_in(exponents: Tile, scratch: Tile) -> int:
    """Return the bits of the largest exponent. All of them, if the launch has no values."""
    core = current_core()
    if core.settings.shape_only:
        return _INT32_BITS
    reals, largest = (
        retyped(slot(scratch, 0), tags.FLOAT32),
        at(slot(scratch, 1).first, 0, tags.FLOAT32),
    )
    v.convert(reals, exponents)
    reduce_rows(Op.MAX, largest, reals, NO_TENSOR, True)
    finish_pipe(core, PipeIndex.V, PipeIndex.S)
    # Lanes that nothing wrote may be among them, and change no other lane's result.
    value = float32s(core.ub + largest._address)[0]
    return 64 - leading_zeros(int(value)) if 0 <= value < 2.0**_INT32_BITS else _INT32_BITS


@routine
def _power(pieces: Pieces, first: int, x: Tile, y: Tile, bits: int) -> None:
    if pieces.dst._dtype == tags.INT32:
        _of_integers(result_at(pieces, first), x, y, bits, scratch_at(pieces, first))
    else:
        _of_floats(result_at(pieces, first), x, y, scratch_at(pieces, first))
    finish(pieces, first)


@routine
def _constant(pieces: Pieces, first: int, scalar: Number) -> Tile:
    tile = slot(scratch_at(pieces, first), _SLOTS)
    if pieces.dst._dtype == tags.FLOAT16:
        v.fill(tile, nearest_float16(parts(scalar)[1]))
    else:
        v.fill(tile, scalar)
    return tile


@library_form
def power(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    temp_buffer: OptionalTensor,
    count: Count = None,
    is_reuse_source: bool = False,
) -> None:
    """src0 ** src1, of floats or int32. Either may be a scalar."""
    pieces = begin(dst, src0, src1, temp_buffer, count, _OF_TENSORS)
    for first in range(0, pieces.count, pieces.step):
        x, y = source_at(pieces, first, src0, 0), source_at(pieces, first, src1, 1)
        _power(pieces, first, x, y, _UNKNOWN)


@library_form
def power(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: Number,
    temp_buffer: OptionalTensor,
    count: Count = None,
    is_reuse_source: bool = False,
) -> None:
    pieces = begin(dst, src0, src0, temp_buffer, count, _WITH_SCALAR)
    bits = least(64 - leading_zeros(abs(parts(src1)[0])), _INT32_BITS)
    for first in range(0, pieces.count, pieces.step):
        _power(
            pieces, first, source_at(pieces, first, src0, 0), _constant(pieces, first, src1), bits
        )


@library_form
def power(
    dst: LocalTensor,
    src0: Number,
    src1: LocalTensor,
    temp_buffer: OptionalTensor,
    count: Count = None,
    is_reuse_source: bool = False,
) -> None:
    pieces = begin(dst, src1, src1, temp_buffer, count, _WITH_SCALAR)
    for first in range(0, pieces.count, pieces.step):
        x, y = _constant(pieces, first, src0), source_at(pieces, first, src1, 0)
        _power(pieces, first, x, y, _UNKNOWN)
