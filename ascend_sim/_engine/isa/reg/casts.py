"""Conversions between the types of registers. The narrower type has gaps between its lanes."""

from ascend_sim._base.operations import Op, RoundMode
from ascend_sim._compile.carriers import Number
from ascend_sim._compile.memory import least, most
from ascend_sim._compile.records import Record
from ascend_sim._compile.routines import routine
from ascend_sim._engine.checks.faults import Fault, report, require_range
from ascend_sim._engine.isa.forms import instruction
from ascend_sim._engine.isa.reg.arithmetic import apply, set_scalar
from ascend_sim._engine.isa.reg.enums import MaskMergeMode, RegLayout, SatMode
from ascend_sim._engine.isa.reg.handles import (
    MaskReg,
    RegTensor,
    opened,
    require_alike,
    size_of,
    spare_like,
    stored,
)
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.control import cast_operation
from ascend_sim._engine.machine.launch import DTYPE_COUNT
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.registers.bits import WORD_BYTES, first_bits, lane_starts
from ascend_sim._engine.registers.functions import issue
from ascend_sim._engine.registers.lanes import (
    assign,
    cleared,
    commit,
    compute,
    inherit,
    is_clean,
    is_written,
    restride,
    select_lanes,
    selects_all,
)
from ascend_sim._engine.registers.state import VECTOR_BYTES, bytes_at, unit_of

_NO_CAST = Fault(
    "unsupported",
    "{soc} has no cast of a register from {0:dtype} to {1:dtype}",
    "go through float32, or for integers use pack and un_pack",
)


class CastTrait(Record):
    """How to convert. `sat_mode` counts only once bit 60 of the control register is cleared."""

    layout_mode: RegLayout = RegLayout.UNKNOWN
    sat_mode: SatMode = SatMode.UNKNOWN
    mrg_mode: MaskMergeMode = MaskMergeMode.UNKNOWN
    round_mode: RoundMode = RoundMode.CAST_NONE


@routine
def _convert(core: Core, dst: RegTensor, src: RegTensor, mask: MaskReg, trait: CastTrait) -> None:
    """Convert lane by lane. A byte of two 4-bit elements goes with two 16-bit ones."""
    unit = unit_of(core)
    per_lane = 2 if least(tags.bits_of(dst._dtype), tags.bits_of(src._dtype)) == 4 else 1
    source_size = tags.bytes_of(src._dtype, per_lane)
    target_size = tags.bytes_of(dst._dtype, per_lane)
    lanes = least(src._width // source_size, dst._width // target_size)
    source_step, target_step = src._width // lanes, dst._width // lanes
    gaps = most(source_step // source_size, target_step // target_size)
    layout = most(trait.layout_mode, 0) if gaps > 1 else 0
    require_range(core, "layout_mode", layout, 0, gaps - 1)
    source_offset = layout * source_size if source_step > source_size else 0
    target_offset = layout * target_size if target_step > target_size else 0

    source = opened(core, 1, src)
    if source_step > source_size:
        dense = cleared(unit.joined[2])
        restride(
            core, dense, 0, source_size, source, source_offset, source_step, source_size, lanes
        )
        source = dense
    has_gaps = target_step > target_size
    converted = cleared(unit.joined[0] if has_gaps else unit.result)
    op = cast_operation(core, dst._dtype, trait.sat_mode != SatMode.NO_SAT)
    unit.job.real = 1.0  # The scale from int32 to float16.
    places = bytes_at(converted), bytes_at(source), 0
    compute(core, op, most(trait.round_mode, 0), *places, lanes * per_lane, dst._dtype, src._dtype)
    if src._width > VECTOR_BYTES or not is_clean(source):
        inherit(core, converted, source)
        for lane in range(lanes):
            if not is_written(source, lane * source_size, source_size):
                offset = lane * target_size
                converted.written[offset >> 6] &= ~(first_bits(target_size) << (offset & 63))
    if has_gaps:
        result = cleared(unit.result)
        restride(
            core, result, target_offset, target_step, converted, 0, target_size, target_size, lanes
        )

    target, chooser = stored(core, dst), stored(core, mask)
    merges = trait.mrg_mode == MaskMergeMode.MERGING
    if not merges and selects_all(chooser, least(source_size, VECTOR_BYTES // lanes)):
        assign(core, target, unit.result, size_of(dst), dst._width)
        return
    select_lanes(core, chooser, target_step, dst._width, source_offset)
    own_bytes = lane_starts(target_step) * first_bits(target_size) << target_offset
    for word in range(dst._width // WORD_BYTES):
        unit.active[word] &= own_bytes
    commit(core, target, chooser, size_of(dst), dst._width, merges)


@instruction
def cast(dst: RegTensor, src: RegTensor, mask: MaskReg, trait: CastTrait) -> None:
    """Convert the lanes of `src` that `mask` selects. The layout places the narrower type's."""
    core = issue(Op.CAST, src._dtype, most(src._width, dst._width))
    pair = tags.index_of(src._dtype) * DTYPE_COUNT + tags.index_of(dst._dtype)
    if core.chip[0].cast_modes[pair] == 0:
        report(core, _NO_CAST, src._dtype, dst._dtype)
    require_range(core, "round_mode", trait.round_mode, -1, RoundMode.CAST_ODD)
    _convert(core, dst, src, mask, trait)


@instruction
def truncate(
    dst: RegTensor,
    src: RegTensor,
    mask: MaskReg,
    round_mode: RoundMode = RoundMode.CAST_NONE,
    mode: MaskMergeMode = MaskMergeMode.ZEROING,
) -> None:
    """Round floats to whole numbers of the same type."""
    core = issue(Op.TRUNCATE, src._dtype)
    require_range(core, "round_mode", round_mode, RoundMode.CAST_NONE, RoundMode.CAST_TRUNC)
    apply(core, Op.TRUNCATE, dst, src, src, mask, mode, False, round_mode)


@instruction
def exp_sub(
    dst: RegTensor,
    src0: RegTensor,
    src1: RegTensor,
    mask: MaskReg,
    layout: RegLayout = RegLayout.ZERO,
    mode: MaskMergeMode = MaskMergeMode.ZEROING,
) -> None:
    """Compute `exp(src0 - src1)` in float32. Of float16 sources, the layout picks every other."""
    core = issue(Op.EXP_SUB, dst._dtype)
    unit_of(core).job.real = 0.0
    if src0._dtype == tags.FLOAT16 and dst._dtype == tags.FLOAT32:
        trait = CastTrait(layout, SatMode.UNKNOWN, MaskMergeMode.ZEROING, RoundMode.CAST_NONE)
        wide0, wide1 = spare_like(core, 0, tags.FLOAT32), spare_like(core, 1, tags.FLOAT32)
        require_alike(core, src0, src1)
        _convert(core, wide0, src0, mask, trait)
        _convert(core, wide1, src1, mask, trait)
        src0, src1 = wide0, wide1
    apply(core, Op.EXP_SUB, dst, src0, src1, mask, mode)


@instruction
def muls_cast(
    dst: RegTensor,
    src: RegTensor,
    scalar: Number,
    mask: MaskReg,
    layout: RegLayout = RegLayout.ZERO,
) -> None:
    """Multiply float32 by a scalar, and round to float16 with ties away from zero."""
    core = issue(Op.MULS, src._dtype)
    if src._dtype != tags.FLOAT32 or dst._dtype != tags.FLOAT16:
        report(core, _NO_CAST, src._dtype, dst._dtype)
    product = spare_like(core, 0, tags.FLOAT32)
    set_scalar(core, scalar)
    apply(core, Op.MULS, product, src, src, mask, MaskMergeMode.ZEROING)
    trait = CastTrait(layout, SatMode.UNKNOWN, MaskMergeMode.ZEROING, RoundMode.CAST_ROUND)
    _convert(core, dst, product, mask, trait)
