"""Activations, and the gated units that are made of them."""

import math

from ascend_sim._compile.routines import routine
from ascend_sim._engine.isa.adv import steps as v
from ascend_sim._engine.isa.adv.calls import NO_TENSOR, Count, OptionalTensor, library_call
from ascend_sim._engine.isa.adv.pieces import (
    IN_PLACE,
    Needs,
    begin,
    binary,
    finish,
    result_at,
    slot,
    source_at,
    unary,
)
from ascend_sim._engine.isa.adv.scratch import ALL_FLOATS, HARMFUL_OVERLAP
from ascend_sim._engine.isa.adv.tiles import Tile, vector
from ascend_sim._engine.isa.tensors import LocalTensor

_OF_NO_SCRATCH = Needs(0, overlap=HARMFUL_OVERLAP, widens=False)
_GATED = Needs(0, sources=2, overlap=HARMFUL_OVERLAP)
_GELU_SCALE = 2 * math.sqrt(2 / math.pi)
_GELU_CUBIC = 0.044715
_FASTER_GELU_SCALE = 1.702


@routine
def _over_one_plus_exp(out: Tile, x: Tile, exponent: Tile) -> None:
    v.exp(exponent, exponent)
    v.adds(exponent, exponent, 1.0)
    v.div(out, x, exponent)


@routine
def _swish(out: Tile, x: Tile, beta: float, scratch: Tile) -> None:
    v.muls(scratch, x, -beta)
    _over_one_plus_exp(out, x, scratch)


@routine
def _gelu(out: Tile, x: Tile, scratch: Tile) -> None:
    v.mul(scratch, x, x)
    v.affine(scratch, scratch, -_GELU_SCALE * _GELU_CUBIC, -_GELU_SCALE)
    v.mul(scratch, scratch, x)
    _over_one_plus_exp(out, x, scratch)


@unary(Needs(1))
def sigmoid(out: Tile, x: Tile, scratch: Tile) -> None:
    """1 / (1 + e ** -x)"""
    v.muls(scratch, x, -1.0)
    v.fill(out, 1.0)
    _over_one_plus_exp(out, out, scratch)


@unary(_OF_NO_SCRATCH)
def silu(out: Tile, x: Tile, _: Tile) -> None:
    """x * sigmoid(x), in the tensors' own type."""
    _swish(out, x, 1.0, out)


@library_call
def swish(dst: LocalTensor, src: LocalTensor, count: int, scalar: float) -> None:
    """x * sigmoid(scalar * x), in the tensors' own type."""
    pieces = begin(dst, src, src, NO_TENSOR, count, _OF_NO_SCRATCH)
    out = vector(dst, pieces.count)
    _swish(out, vector(src, pieces.count), scalar, out)


@unary(Needs(1, overlap=IN_PLACE))
def gelu(out: Tile, x: Tile, scratch: Tile) -> None:
    """GELU, by its approximation with tanh."""
    _gelu(out, x, scratch)


@unary(Needs(1, overlap=IN_PLACE))
def faster_gelu(out: Tile, x: Tile, scratch: Tile) -> None:
    """x * sigmoid(1.702 * x)"""
    _swish(out, x, _FASTER_GELU_SCALE, scratch)


@unary(Needs(2, overlap=IN_PLACE))
def faster_gelu_v2(out: Tile, x: Tile, scratch: Tile) -> None:
    """x / 2 + |x| * (0.5 - 0.1444 * (min(0.7071 * |x|, 1.769) - 1.769) ** 2)"""
    size, share = slot(scratch, 0), slot(scratch, 1)
    v.abs(size, x)
    v.affine(share, size, 0.7071, -1.769)
    v.mins(share, share, 0.0)
    v.mul(share, share, share)
    v.affine(share, share, -0.1444, 0.5)
    v.mul(share, share, size)
    v.muls(out, x, 0.5)
    v.add(out, out, share)


@binary(_GATED)
def geglu(out: Tile, x: Tile, y: Tile, _: Tile) -> None:
    """src0 * gelu(src1)"""
    _gelu(out, y, out)
    v.mul(out, x, out)


@binary(Needs(0, sources=2, overlap=HARMFUL_OVERLAP, dtypes=ALL_FLOATS))
def reglu(out: Tile, x: Tile, y: Tile, _: Tile) -> None:
    """src0 * max(src1, 0)"""
    v.relu(out, y)
    v.mul(out, x, out)


@library_call
def swiglu(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    scalar: float,
    temp_buffer: OptionalTensor,
    count: Count = None,
    is_reuse_source: bool = False,
) -> None:
    """src0 * swish(src1, scalar)"""
    pieces = begin(dst, src0, src1, temp_buffer, count, _GATED)
    for first in range(0, pieces.count, pieces.step):
        out = result_at(pieces, first)
        _swish(out, source_at(pieces, first, src1, 1), scalar, out)
        v.mul(out, source_at(pieces, first, src0, 0), out)
        finish(pieces, first)
