"""Exponentials, logarithms and the hyperbolic functions."""

import math

from ascend_sim._base.operations import RoundMode
from ascend_sim._compile.routines import routine
from ascend_sim._engine.checks.faults import require_range
from ascend_sim._engine.isa.adv import steps as v
from ascend_sim._engine.isa.adv.calls import Count, OptionalTensor, library_call
from ascend_sim._engine.isa.adv.pieces import (
    IN_PLACE,
    Needs,
    begin,
    finish,
    result_at,
    scratch_at,
    slot,
    source_at,
    unary,
)
from ascend_sim._engine.isa.adv.tiles import Tile
from ascend_sim._engine.isa.enums import CMPMODE
from ascend_sim._engine.isa.tensors import LocalTensor
from ascend_sim._engine.machine.current import current_core

_IN_ITS_OWN_TYPE = Needs(0, overlap=IN_PLACE, widens=False)
_EXP = Needs(3)
_TANH_LIMIT = 9.1
"""From here on, tanh rounds to 1."""
_EXP_LIMIT = 128.0


@library_call
def exp(
    dst: LocalTensor,
    src: LocalTensor,
    temp_buffer: OptionalTensor,
    count: Count,
    taylor_expand_level: int = 0,
    is_reuse_source: bool = False,
) -> None:
    """e ** src. With a level, the fraction's share is a Taylor series of that degree."""
    require_range(current_core(), "taylor_expand_level", taylor_expand_level, 0, 255)
    needs = _EXP if taylor_expand_level else _IN_ITS_OWN_TYPE
    pieces = begin(dst, src, src, temp_buffer, count, needs)
    for first in range(0, pieces.count, pieces.step):
        out, x = result_at(pieces, first), source_at(pieces, first, src, 0)
        if taylor_expand_level:
            _exp_by_series(out, x, taylor_expand_level, scratch_at(pieces, first))
        else:
            v.exp(out, x)
        finish(pieces, first)


@routine
def _exp_by_series(out: Tile, x: Tile, degree: int, scratch: Tile) -> None:
    whole, fraction, series = slot(scratch, 0), slot(scratch, 1), slot(scratch, 2)
    v.clip(fraction, x, _EXP_LIMIT)
    v.to_whole(whole, fraction, RoundMode.CAST_FLOOR)
    v.sub(fraction, fraction, whole)
    v.fill(series, 1.0)
    for term in range(degree, 0, -1):
        v.mul(series, series, fraction)
        v.affine(series, series, 1.0 / term, 1.0)
    v.exp(whole, whole)
    v.mul(out, whole, series)


@unary(_IN_ITS_OWN_TYPE)
def log(out: Tile, x: Tile, _: Tile) -> None:
    """The natural logarithm."""
    v.ln(out, x)


@unary(Needs(0, overlap=IN_PLACE))
def log2(out: Tile, x: Tile, _: Tile) -> None:
    """The logarithm to base 2."""
    v.ln(out, x)
    v.muls(out, out, 1 / math.log(2.0))


@unary(_IN_ITS_OWN_TYPE)
def log10(out: Tile, x: Tile, _: Tile) -> None:
    """The logarithm to base 10."""
    v.ln(out, x)
    v.muls(out, out, 1 / math.log(10.0))


@unary(Needs(1))
def tanh(out: Tile, x: Tile, scratch: Tile) -> None:
    """(e ** 2x - 1) / (e ** 2x + 1), so near 0 its error is absolute."""
    v.clip(out, x, _TANH_LIMIT)
    v.muls(out, out, 2.0)
    v.exp(out, out)
    v.adds(scratch, out, 1.0)
    v.adds(out, out, -1.0)
    v.div(out, out, scratch)


@routine
def _halves(rising: Tile, x: Tile, scratch: Tile) -> Tile:
    """Compute e ** x / 2, and return e ** -x / 2. Neither overflows before it has to."""
    root, falling = slot(scratch, 0), slot(scratch, 1)
    v.muls(root, x, 0.5)
    v.exp(root, root)
    v.muls(rising, root, 0.5)
    v.mul(rising, rising, root)
    v.fill(falling, 0.5)
    v.div(falling, falling, root)
    v.div(falling, falling, root)
    return falling


@unary(Needs(2))
def sinh(out: Tile, x: Tile, scratch: Tile) -> None:
    """The hyperbolic sine."""
    v.sub(out, out, _halves(out, x, scratch))


@unary(Needs(2))
def cosh(out: Tile, x: Tile, scratch: Tile) -> None:
    """The hyperbolic cosine."""
    v.add(out, out, _halves(out, x, scratch))


@unary(Needs(3))
def asinh(out: Tile, x: Tile, scratch: Tile) -> None:
    """The inverse hyperbolic sine, for |x| up to 1e18."""
    size, result, is_negative = slot(scratch, 0), slot(scratch, 1), slot(scratch, 2)
    v.test(is_negative, x, CMPMODE.LT, 0.0)
    v.abs(size, x)
    v.mul(result, size, size)
    v.adds(result, result, 1.0)
    v.sqrt(result, result)
    v.add(result, result, size)
    v.ln(result, result)
    v.muls(size, result, -1.0)
    v.choose(out, is_negative, size, result)


@unary(Needs(2))
def acosh(out: Tile, x: Tile, scratch: Tile) -> None:
    """The inverse hyperbolic cosine, for x up to 1e18."""
    below, above = slot(scratch, 0), slot(scratch, 1)
    v.adds(below, x, -1.0)
    v.adds(above, x, 1.0)
    v.mul(below, below, above)
    v.sqrt(below, below)
    v.add(out, below, x)
    v.ln(out, out)


@unary(Needs(1))
def atanh(out: Tile, x: Tile, scratch: Tile) -> None:
    """The inverse hyperbolic tangent."""
    v.affine(scratch, x, -1.0, 1.0)
    v.adds(out, x, 1.0)
    v.div(out, out, scratch)
    v.ln(out, out)
    v.muls(out, out, 0.5)
