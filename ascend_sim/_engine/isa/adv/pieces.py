"""Runs an element-wise formula in float32, on as many elements at a time as the scratch holds."""

from collections.abc import Callable
from typing import Any, TypeAlias

from ascend_sim._base.soc import BLOCK_BYTES
from ascend_sim._compile.memory import least, most
from ascend_sim._compile.records import Record
from ascend_sim._compile.routines import inline, routine
from ascend_sim._compile.units import Function
from ascend_sim._engine.checks.faults import require_range
from ascend_sim._engine.isa.adv import steps
from ascend_sim._engine.isa.adv.calls import ALL, Count, OptionalTensor, library_call
from ascend_sim._engine.isa.adv.scratch import (
    FLOATS,
    HARMFUL_OVERLAP,
    UNDOCUMENTED_OVERLAP,
    clear_of,
    open_scratch,
    require_alike,
    require_apart,
)
from ascend_sim._engine.isa.adv.tiles import Tile, after, at, bytes_in, size_of, vector
from ascend_sim._engine.isa.tensors import LocalTensor
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.current import current_core

Declarer: TypeAlias = Callable[[Function], Any]

IN_PLACE = 0
"""In place of a fault, for a call whose destination may be its source."""


class Needs(Record):
    """What a formula asks of a call."""

    slots: int
    """The temporaries, each of the size of a piece."""
    sources: int = 1
    overlap: int = int(UNDOCUMENTED_OVERLAP)
    dtypes: int = FLOATS
    widens: bool = True
    """Whether 16-bit floats are computed in float32."""


class Pieces(Record):
    dst: LocalTensor
    count: int
    step: int
    """The elements in each piece but the last."""
    scratch: LocalTensor
    """It has the type that the formula computes in."""
    slots: int


@routine
def counted(count: int, src: LocalTensor) -> int:
    core = current_core()
    count = size_of(src) if count == ALL else count
    require_range(core, "count", count, 0, 2 * core.chip[0].ub_bytes)
    return count


@routine
def begin(
    dst: LocalTensor, a: LocalTensor, b: LocalTensor, temp: LocalTensor, count: int, needs: Needs
) -> Pieces:
    """Check a call's operands, and divide its scratch space."""
    count = counted(count, a)
    is_staged = needs.widens and tags.is_float(dst._dtype) and dst._dtype != tags.FLOAT32
    overlap = (
        UNDOCUMENTED_OVERLAP if is_staged and needs.overlap == HARMFUL_OVERLAP else needs.overlap
    )
    require_alike(dst, a, needs.dtypes)
    require_alike(dst, b, needs.dtypes)
    if overlap:
        require_apart(vector(dst, count), vector(a, count), overlap)
    if overlap and b._address != a._address:
        require_apart(vector(dst, count), vector(b, count), overlap)
    dtype = tags.FLOAT32 if is_staged else dst._dtype
    slots = needs.slots + (needs.sources + 1 if is_staged else 0)
    unit = BLOCK_BYTES // tags.bytes_of(dst._dtype)
    need = slots * tags.bytes_of(dtype, unit)
    scratch = open_scratch(temp, need, vector(dst, count), vector(a, count))
    scratch = clear_of(scratch, need, vector(b, count))
    step = (count + unit - 1) // unit * unit
    step = least(step, bytes_in(scratch) // need * unit) if need else step
    return Pieces(dst, count, most(step, unit), at(scratch, 0, dtype), needs.slots)


@routine
def scratch_at(pieces: Pieces, first: int) -> Tile:
    """Return the first temporary of the piece that starts at an element."""
    pitch = tags.bytes_of(pieces.scratch._dtype, pieces.step)
    return Tile(pieces.scratch, 1, least(pieces.step, pieces.count - first), pitch)


@inline
def slot(scratch: Tile, index: int) -> Tile:
    """Return a temporary, which is also the first of those after it."""
    place = at(scratch.first, index * scratch.pitch, scratch.first._dtype)
    return Tile(place, 1, scratch.columns, scratch.pitch)


@routine
def source_at(pieces: Pieces, first: int, src: LocalTensor, index: int) -> Tile:
    scratch = scratch_at(pieces, first)
    piece = vector(after(src, first), scratch.columns)
    if src._dtype == scratch.first._dtype:
        return piece
    wide = slot(scratch, pieces.slots + 1 + index)
    steps.convert(wide, piece)
    return wide


@routine
def result_at(pieces: Pieces, first: int) -> Tile:
    scratch = scratch_at(pieces, first)
    if pieces.dst._dtype == scratch.first._dtype:
        return vector(after(pieces.dst, first), scratch.columns)
    return slot(scratch, pieces.slots)


@routine
def finish(pieces: Pieces, first: int) -> None:
    result = result_at(pieces, first)
    if pieces.dst._dtype != result.first._dtype:
        steps.convert(vector(after(pieces.dst, first), result.columns), result)


def _named_after(formula: Function, call: Function) -> Any:
    call.__name__ = call.__qualname__ = formula.__name__
    call.__doc__ = formula.__doc__
    return library_call(call)


def unary(needs: Needs) -> Declarer:
    """Make a call of `formula(out, x, scratch)`."""

    def declare(formula: Function) -> Any:
        compute = inline(formula)

        def call(
            dst: LocalTensor,
            src: LocalTensor,
            temp_buffer: OptionalTensor,
            count: Count = None,
            is_reuse_source: bool = False,
        ) -> None:
            pieces = begin(dst, src, src, temp_buffer, count, needs)
            for first in range(0, pieces.count, pieces.step):
                x = source_at(pieces, first, src, 0)
                compute(result_at(pieces, first), x, scratch_at(pieces, first))
                finish(pieces, first)

        return _named_after(formula, call)

    return declare


def binary(needs: Needs) -> Declarer:
    """Make a call of `formula(out, x, y, scratch)`."""

    def declare(formula: Function) -> Any:
        compute = inline(formula)

        def call(
            dst: LocalTensor,
            src0: LocalTensor,
            src1: LocalTensor,
            temp_buffer: OptionalTensor,
            count: Count = None,
            is_reuse_source: bool = False,
        ) -> None:
            pieces = begin(dst, src0, src1, temp_buffer, count, needs)
            for first in range(0, pieces.count, pieces.step):
                x, y = source_at(pieces, first, src0, 0), source_at(pieces, first, src1, 1)
                compute(result_at(pieces, first), x, y, scratch_at(pieces, first))
                finish(pieces, first)

        return _named_after(formula, call)

    return declare
