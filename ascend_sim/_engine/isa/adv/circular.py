"""The circular functions and their inverses."""

import math

from ascend_sim._base.operations import RoundMode
from ascend_sim._compile.routines import routine
from ascend_sim._engine.isa.adv import steps as v
from ascend_sim._engine.isa.adv.pieces import Needs, slot, unary
from ascend_sim._engine.isa.adv.tiles import Tile


def _pieces_of_pi() -> tuple[float, ...]:
    """Split pi so that a 16-bit multiple of each piece but the last is exact in float32."""
    pieces: list[float] = []
    for _ in range(3):
        fraction, exponent = math.frexp(math.pi - sum(pieces))
        pieces.append(math.ldexp(round(fraction * 256), exponent - 8))
    return (*pieces, math.pi - sum(pieces))


_PI_PIECES = _pieces_of_pi()
_SINE_SERIES = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(6, 0, -1))
_ARCTANGENT_SERIES = tuple((-1) ** n / (2 * n + 1) for n in range(8, 0, -1))
_SQUARE_LIMIT = 1e18


@routine
def small_sine(out: Tile, x: Tile, scratch: Tile) -> None:
    """The sine up to a right angle, with two temporaries."""
    square, series = slot(scratch, 0), slot(scratch, 1)
    v.mul(square, x, x)
    v.muls(series, square, _SINE_SERIES[0])
    for coefficient in _SINE_SERIES[1:]:
        v.horner(series, square, coefficient)
    v.mul(series, series, x)
    v.add(out, x, series)


@routine
def _sine(out: Tile, x: Tile, half_turns: float, scratch: Tile) -> None:
    """sin(x + half_turns * pi), with three temporaries."""
    rest, turns, parity = slot(scratch, 0), slot(scratch, 1), slot(scratch, 2)
    v.affine(turns, x, 1 / math.pi, half_turns)
    v.to_whole(turns, turns, RoundMode.CAST_RINT)
    v.adds(parity, turns, -half_turns)
    v.convert(rest, x)
    for piece in _PI_PIECES:
        v.axpy(rest, parity, -piece)
    v.muls(turns, turns, 0.5)
    v.to_whole(parity, turns, RoundMode.CAST_FLOOR)
    v.sub(parity, turns, parity)
    v.affine(parity, parity, -4.0, 1.0)
    v.mul(rest, rest, parity)
    small_sine(out, rest, slot(scratch, 1))


@unary(Needs(3))
def sin(out: Tile, x: Tile, scratch: Tile) -> None:
    """The sine, for |x| up to 65,504."""
    _sine(out, x, 0.0, scratch)


@unary(Needs(3))
def cos(out: Tile, x: Tile, scratch: Tile) -> None:
    """The cosine, for |x| up to 65,504."""
    _sine(out, x, 0.5, scratch)


@unary(Needs(4))
def tan(out: Tile, x: Tile, scratch: Tile) -> None:
    """The tangent, for |x| up to 65,504."""
    _sine(scratch, x, 0.5, slot(scratch, 1))
    _sine(out, x, 0.0, slot(scratch, 1))
    v.div(out, out, scratch)


@routine
def _halve_angle(tangent: Tile, scratch: Tile) -> None:
    v.mul(scratch, tangent, tangent)
    v.adds(scratch, scratch, 1.0)
    v.sqrt(scratch, scratch)
    v.adds(scratch, scratch, 1.0)
    v.div(tangent, tangent, scratch)


@routine
def _angle_of(tangent: Tile, halvings: int, factor: float, scratch: Tile) -> None:
    """Replace a tangent by a multiple of its angle, which the halvings bring under pi / 8."""
    square, series = slot(scratch, 0), slot(scratch, 1)
    for _ in range(halvings):
        _halve_angle(tangent, scratch)
    v.mul(square, tangent, tangent)
    v.muls(series, square, _ARCTANGENT_SERIES[0])
    for coefficient in _ARCTANGENT_SERIES[1:]:
        v.horner(series, square, coefficient)
    v.mul(series, series, tangent)
    v.add(tangent, tangent, series)
    v.muls(tangent, tangent, factor * (1 << halvings))


@unary(Needs(2))
def atan(out: Tile, x: Tile, scratch: Tile) -> None:
    """The inverse tangent."""
    v.clip(out, x, _SQUARE_LIMIT)
    _angle_of(out, 2, 1.0, scratch)


@unary(Needs(2))
def asin(out: Tile, x: Tile, scratch: Tile) -> None:
    """The inverse sine."""
    cosine, other = slot(scratch, 0), slot(scratch, 1)
    v.affine(cosine, x, -1.0, 1.0)
    v.adds(other, x, 1.0)
    v.mul(cosine, cosine, other)
    v.sqrt(cosine, cosine)
    v.adds(cosine, cosine, 1.0)
    v.div(out, x, cosine)
    _angle_of(out, 1, 2.0, scratch)


@unary(Needs(2))
def acos(out: Tile, x: Tile, scratch: Tile) -> None:
    """The inverse cosine."""
    v.adds(scratch, x, 1.0)
    v.affine(out, x, -1.0, 1.0)
    v.div(out, out, scratch)
    v.sqrt(out, out)
    v.mins(out, out, _SQUARE_LIMIT)
    _angle_of(out, 2, 2.0, scratch)
