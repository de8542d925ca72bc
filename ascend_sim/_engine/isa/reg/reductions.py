"""Reductions over the lanes of a register."""

import math

from ascend_sim._base.operations import Op
from ascend_sim._compile.memory import move_bytes, number, uint8s, uint16s
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report, require_range
from ascend_sim._engine.checks.finite import NAN, class_of
from ascend_sim._engine.datapath.scalars import peek_bits, poke_bits
from ascend_sim._engine.datapath.sweep import require_support
from ascend_sim._engine.isa.forms import instruction
from ascend_sim._engine.isa.reg.arithmetic import set_scalar
from ascend_sim._engine.isa.reg.enums import HistogramsBinType, HistogramsType, ReduceType
from ascend_sim._engine.isa.reg.handles import MaskReg, RegTensor, opened, size_of, stored
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.registers.bits import WORD_BYTES, first_bits
from ascend_sim._engine.registers.functions import issue
from ascend_sim._engine.registers.lanes import (
    assign,
    cleared,
    compute,
    depend_on,
    fill_inactive,
    first_junk,
    inherit,
    is_active,
    is_written,
    select_lanes,
    spoil_lane,
)
from ascend_sim._engine.registers.state import VECTOR_BYTES, Register, bytes_at, unit_of

_BLOCK_BYTES = 32
_BINS = 128
_OTHER_RESULT = Fault("unsupported", "{op} cannot make {0:dtype} from {1:dtype}")


@inline
def _identity(core: Core, op: int, dtype: int, width: int) -> Register:
    """Return a register of what an inactive lane stands for."""
    unit = unit_of(core)
    if op == Op.REDUCE_SUM:
        return unit.zeros
    highest = first_bits(tags.bits_of(dtype) - tags.is_signed(dtype))
    if op == Op.REDUCE_MIN:
        set_scalar(core, number(highest, math.inf))
    else:
        set_scalar(core, number(~highest if tags.is_signed(dtype) else 0, -math.inf))
    filled = cleared(unit.spare[2])
    count = width // tags.bytes_of(dtype)
    compute(core, Op.DUPLICATE, 0, bytes_at(filled), 0, 0, count, dtype, dtype)
    return filled


@routine
def _fold(kind: int, dst: RegTensor, src: RegTensor, mask: MaskReg, group_bytes: int) -> Core:
    """Reduce each group of lanes as a binary tree, into the unit's first spare register.

    The unit's result is left holding the source, with its inactive lanes replaced.
    """
    core = issue(Op.REG_REDUCE, src._dtype, src._width)
    require_support(core, Op.REG_REDUCE, src._dtype)
    require_range(core, "the kind of reduction", kind, ReduceType.SUM, ReduceType.MIN)
    op = Op.REDUCE_SUM + kind
    size, width = size_of(src), src._width
    widens = op == Op.REDUCE_SUM and size == 2 and size_of(dst) == 4
    if dst._dtype != src._dtype and not (widens and not tags.is_float(src._dtype | dst._dtype)):
        report(core, _OTHER_RESULT, dst._dtype, src._dtype)
    unit = unit_of(core)
    lanes, source = cleared(unit.result), opened(core, 1, src)
    move_bytes(bytes_at(lanes), bytes_at(source), width)
    select_lanes(core, stored(core, mask), size, width)
    depend_on(core, source, size, width)
    fill_inactive(core, _identity(core, op, src._dtype, width), stored(core, mask), width)

    count, groups = width // size, width // group_bytes
    level, partial = bytes_at(lanes), bytes_at(unit.spare[1])
    if widens:
        compute(core, Op.CONVERT, 0, partial, level, 0, count, dst._dtype, src._dtype)
        level = partial
    while count > groups:
        count //= 2
        compute(core, op, 0, partial, level, 0, count, dst._dtype, dst._dtype)
        level = partial
    folded = cleared(unit.spare[0])
    move_bytes(bytes_at(folded), partial, groups * size_of(dst))
    if first_junk(lanes, width) >= 0:
        for offset in range(0, width, size):
            if not is_written(lanes, offset, size):
                spoil_lane(core, folded, offset // group_bytes * size_of(dst), size_of(dst), lanes)
    return core


@inline
def _first_match(core: Core, src: RegTensor) -> int:
    """Return the first active lane that holds the extreme, or a NaN if that is one."""
    unit, size = unit_of(core), size_of(src)
    extreme = bytes_at(unit.spare[0])
    is_nan = class_of(extreme, src._dtype) == NAN
    for offset in range(0, src._width, size):
        lane = bytes_at(unit.result, offset)
        is_same = peek_bits(lane, size) == peek_bits(extreme, size)
        if is_active(core, offset) and (is_same or (is_nan and class_of(lane, src._dtype) == NAN)):
            return offset // size
    return 0


@instruction
def reduce(
    dst: RegTensor, src: RegTensor, mask: MaskReg, kind: ReduceType = ReduceType.SUM
) -> None:
    """Reduce the lanes of `mask` into lane 0. The bits of lane 1 are an extreme's first index."""
    core = _fold(kind, dst, src, mask, src._width)
    folded, size = unit_of(core).spare[0], size_of(dst)
    if kind != ReduceType.SUM:
        poke_bits(bytes_at(folded, size), size, _first_match(core, src))
        if not is_written(folded, 0, size):
            spoil_lane(core, folded, size, size, folded)
    assign(core, stored(core, dst), folded, size, dst._width)


@instruction
def reduce_data_block(
    dst: RegTensor, src: RegTensor, mask: MaskReg, kind: ReduceType = ReduceType.SUM
) -> None:
    """Reduce each block of 32 bytes, into the first 8 lanes."""
    core = _fold(kind, dst, src, mask, _BLOCK_BYTES)
    assign(core, stored(core, dst), unit_of(core).spare[0], size_of(dst), dst._width)


@instruction
def pair_reduce_elem(dst: RegTensor, src: RegTensor, mask: MaskReg) -> None:
    """Add each two neighbours, into the first half of the lanes."""
    core = _fold(ReduceType.SUM, dst, src, mask, 2 * size_of(src))
    assign(core, stored(core, dst), unit_of(core).spare[0], size_of(dst), dst._width)


@instruction
def histograms(
    dst: RegTensor, src: RegTensor, mask: MaskReg, mode: HistogramsBinType, kind: HistogramsType
) -> None:
    """Add to 128 bins how many bytes equal each value of one half, or are at most that."""
    core = issue(Op.REG_REDUCE, src._dtype)
    if dst._dtype != tags.UINT16 or src._dtype != tags.UINT8:
        report(core, _OTHER_RESULT, dst._dtype, src._dtype)
    unit = unit_of(core)
    bins, source, chooser = stored(core, dst), stored(core, src), stored(core, mask)
    counts = uint16s(bytes_at(cleared(unit.spare[0])))
    select_lanes(core, chooser, 1, VECTOR_BYTES)
    for lane in range(VECTOR_BYTES):
        counts[uint8s(bytes_at(source))[lane]] += is_active(core, lane)
    if kind == HistogramsType.ACCUMULATE:
        for value in range(1, 2 * _BINS):
            counts[value] += counts[value - 1]
    first = _BINS if mode == HistogramsBinType.BIN1 else 0
    for index in range(_BINS):
        uint16s(bytes_at(bins))[index] += counts[first + index]
    cleared(unit.result)
    depend_on(core, source, 1, VECTOR_BYTES)
    fill_inactive(core, unit.zeros, chooser, VECTOR_BYTES)
    if first_junk(unit.result, VECTOR_BYTES) >= 0:
        for word in range(VECTOR_BYTES // WORD_BYTES):
            bins.written[word] = 0
        inherit(core, bins, unit.result)
