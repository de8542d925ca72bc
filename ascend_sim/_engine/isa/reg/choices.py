"""Comparing registers, choosing between them, and filling them."""

from ascend_sim._base.operations import Op
from ascend_sim._compile.carriers import Number
from ascend_sim._compile.memory import move_bytes
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import require_range
from ascend_sim._engine.datapath.sweep import require_support
from ascend_sim._engine.isa.enums import CMPMODE
from ascend_sim._engine.isa.forms import form, instruction
from ascend_sim._engine.isa.reg.arithmetic import set_scalar
from ascend_sim._engine.isa.reg.enums import IndexOrder, MaskMergeMode
from ascend_sim._engine.isa.reg.handles import (
    MaskReg,
    RegTensor,
    opened,
    require_alike,
    size_of,
    stored,
)
from ascend_sim._engine.isa.reg.masks import assign_mask, combine_masks, spread_bits
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.registers.bits import WORD_BYTES, halved, lane_starts
from ascend_sim._engine.registers.functions import inside_function, issue
from ascend_sim._engine.registers.lanes import (
    assign,
    cleared,
    commit,
    compute,
    depend_on,
    fill_inactive,
    inherit,
    is_clean,
    restride,
    select_lanes,
)
from ascend_sim._engine.registers.state import (
    MASK_WORDS,
    VECTOR_BYTES,
    Register,
    bytes_at,
    unit_of,
)


@routine
def _compare(
    core: Core, op: int, dst: MaskReg, src0: RegTensor, src1: RegTensor, mask: MaskReg, mode: int
) -> None:
    unit = unit_of(core)
    require_support(core, op, src0._dtype)
    require_alike(core, src0, src1)
    require_range(core, "the comparison", mode, CMPMODE.LT, CMPMODE.NE)
    size, width = size_of(src0), src0._width
    first, second, chooser = opened(core, 1, src0), opened(core, 2, src1), stored(core, mask)
    result, answer = unit.result, unit.spare[0]
    places = bytes_at(result), bytes_at(first), bytes_at(second)
    compute(core, op, mode, *places, width // size, tags.UINT1, src0._dtype)
    bits_per_lane = size * VECTOR_BYTES // width
    spread_bits(answer, bytes_at(result), bits_per_lane)
    for word in range(MASK_WORDS):
        answer.data[word] &= chooser.data[word] & lane_starts(bits_per_lane)
    if width > VECTOR_BYTES or not (is_clean(first) and is_clean(second) and is_clean(chooser)):
        select_lanes(core, chooser, size, width)
        cleared(result)
        depend_on(core, first, size, width)
        depend_on(core, second, size, width)
        fill_inactive(core, unit.zeros, chooser, width)
        _take_junk(core, answer, result, width)
    assign_mask(core, stored(core, dst), answer)


@inline
def _take_junk(core: Core, mask: Register, lanes: Register, width: int) -> None:
    written = lanes.written
    for word in range(MASK_WORDS):
        if width == VECTOR_BYTES:
            mask.written[word] = written[word]
        else:
            mask.written[word] = halved(written[2 * word]) | halved(written[2 * word + 1]) << 32
    inherit(core, mask, lanes)


@instruction
def compare(
    dst: MaskReg, src0: RegTensor, src1: RegTensor, mask: MaskReg, mode: CMPMODE = CMPMODE.EQ
) -> None:
    """Select the lanes of `mask` in which a comparison holds."""
    _compare(issue(Op.COMPARE, src0._dtype, src0._width), Op.COMPARE, dst, src0, src1, mask, mode)


@instruction
def compares(
    dst: MaskReg, src: RegTensor, scalar: Number, mask: MaskReg, mode: CMPMODE = CMPMODE.EQ
) -> None:
    """Select the lanes of `mask` in which a comparison with a scalar holds."""
    core = issue(Op.COMPARE_SCALAR, src._dtype, src._width)
    set_scalar(core, scalar)
    _compare(core, Op.COMPARE_SCALAR, dst, src, src, mask, mode)


@routine
def _start_from(core: Core, source: Register, width: int) -> None:
    result = unit_of(core).result
    move_bytes(bytes_at(result), bytes_at(source), width)
    for word in range(width // WORD_BYTES):
        result.written[word] = source.written[word]
    if width > VECTOR_BYTES or not is_clean(source):
        inherit(core, result, source)


@form
def select(dst: RegTensor, src0: RegTensor, src1: RegTensor, mask: MaskReg) -> None:
    """Take the lanes of `mask` from `src0`, and the others from `src1`."""
    core = issue(Op.SELECT, dst._dtype, dst._width)
    require_alike(core, dst, src0)
    require_alike(core, dst, src1)
    size, width = size_of(dst), dst._width
    select_lanes(core, stored(core, mask), size, width)
    _start_from(core, opened(core, 1, src0), width)
    fill_inactive(core, opened(core, 2, src1), stored(core, mask), width)
    assign(core, stored(core, dst), unit_of(core).result, size, width)


@form
def select(dst: MaskReg, src0: MaskReg, src1: MaskReg, mask: MaskReg) -> None:
    combine_masks(Op.SELECT, dst, src0, src1, mask)


@form
def move(dst: RegTensor, src: RegTensor, mask: MaskReg) -> None:
    """Copy a register. Outside `mask`, a vector keeps its lanes and a mask gets zeros."""
    select(dst, src, dst, mask)


@form
def move(dst: RegTensor, src: RegTensor) -> None:
    core = issue(Op.SELECT, dst._dtype, dst._width)
    require_alike(core, dst, src)
    assign(core, stored(core, dst), opened(core, 1, src), size_of(dst), dst._width)


@form
def move(dst: MaskReg, src: MaskReg, mask: MaskReg) -> None:
    combine_masks(Op.BITWISE_AND, dst, src, src, mask)


@form
def move(dst: MaskReg, src: MaskReg) -> None:
    core = inside_function(Op.REG_MASK)
    assign_mask(core, stored(core, dst), stored(core, src))


@routine
def _generate(op: int, dst: RegTensor, scalar: Number) -> Core:
    """Make the unit's result from a scalar alone."""
    core = issue(op, dst._dtype, dst._width)
    require_support(core, op, dst._dtype)
    set_scalar(core, scalar)
    result = cleared(unit_of(core).result)
    count = dst._width // size_of(dst)
    compute(core, op, 0, bytes_at(result), 0, 0, count, dst._dtype, dst._dtype)
    return core


@inline
def _commit_masked(core: Core, dst: RegTensor, mask: MaskReg, mode: int) -> None:
    size, width = size_of(dst), dst._width
    select_lanes(core, stored(core, mask), size, width)
    commit(core, stored(core, dst), stored(core, mask), size, width, mode == MaskMergeMode.MERGING)


@form
def duplicate(dst: RegTensor, scalar: Number) -> None:
    """Fill a register, or the lanes of `mask`, with a scalar or with a register's first element."""
    core = _generate(Op.DUPLICATE, dst, scalar)
    assign(core, stored(core, dst), unit_of(core).result, size_of(dst), dst._width)


@form
def duplicate(
    dst: RegTensor, scalar: Number, mask: MaskReg, mode: MaskMergeMode = MaskMergeMode.ZEROING
) -> None:
    _commit_masked(_generate(Op.DUPLICATE, dst, scalar), dst, mask, mode)


@form
def duplicate(
    dst: RegTensor, src: RegTensor, mask: MaskReg, mode: MaskMergeMode = MaskMergeMode.ZEROING
) -> None:
    core = issue(Op.DUPLICATE, dst._dtype, dst._width)
    require_alike(core, dst, src)
    size, source = size_of(dst), opened(core, 1, src)
    restride(core, cleared(unit_of(core).result), 0, size, source, 0, 0, size, dst._width // size)
    _commit_masked(core, dst, mask, mode)


@instruction
def arange(dst: RegTensor, scalar: Number, order: IndexOrder = IndexOrder.INCREASE_ORDER) -> None:
    """Count up from `scalar`, or down to it."""
    core = _generate(Op.CREATE_VEC_INDEX, dst, scalar)
    unit, size = unit_of(core), size_of(dst)
    result = unit.result
    if order == IndexOrder.DECREASE_ORDER:
        result = cleared(unit.spare[0])
        last = dst._width - size
        restride(core, result, last, -size, unit.result, 0, size, size, dst._width // size)
    assign(core, stored(core, dst), result, size, dst._width)
