"""CastDequant: scales integers into a narrower type."""

from ascend_sim._base.dtypes import INT8, INT16
from ascend_sim._base.operations import Op
from ascend_sim._compile.carriers import Mask
from ascend_sim._compile.memory import float32s, least, most, uint8s, uint16s, uint32s, words
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report, require_range
from ascend_sim._engine.checks.taint import junk_in, mark_rows, require_written, spread
from ascend_sim._engine.checks.unknowns import is_unknown
from ascend_sim._engine.datapath.scalars import wrap
from ascend_sim._engine.datapath.sweep import note_written, require_support, touch
from ascend_sim._engine.datapath.vectors import begin_vector, lane_offset
from ascend_sim._engine.isa.arithmetic import set_unary_strides
from ascend_sim._engine.isa.casts import DEQ_OFFSET_SHIFT, DEQ_SIGN_SHIFT, cast
from ascend_sim._engine.isa.enums import RoundMode
from ascend_sim._engine.isa.forms import form
from ascend_sim._engine.isa.params import UnaryRepeatParams
from ascend_sim._engine.isa.tensors import LocalTensor, bind, bind_pair, tensor_at
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.masks import (
    MAX_REPEATS,
    active_lanes,
    counted_elements,
    end_count_form,
    first_lanes,
    load_mask,
    next_run,
)
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.timing.banks import time_vector

_INT8, _INT16 = tags.tag_of(INT8), tags.tag_of(INT16)
_LANES, _BLOCK_LANES = 128, 16
_SCALE_BITS = 0xFFFF_E000
"""The chip reads 10 bits of the scale's fraction."""

_NOT_BYTES = Fault("unsupported", "{op} of int16 gives int8 or uint8, not {0:dtype}")
_NO_FACTORS = Fault(
    "bad-parameter",
    "{op} has is_vec_deq={0}, and set_deq_scale has not given it such factors",
    "pass a tensor of 16 factors for is_vec_deq=True, or else a scale, an offset and a sign mode",
)
_OTHER_SIGN = Fault("bad-parameter", "the sign mode of set_deq_scale does not fit {0:dtype}")


@routine
def _begin(dst: LocalTensor, src: LocalTensor, is_vec_deq: bool, half_block: bool) -> Core:
    """Issue the call, with the factors' place in operand 2."""
    core = bind_pair(dst, src)
    begin_vector(core, Op.CAST_DEQUANT, 2)
    require_support(core, Op.CAST_DEQUANT, src._dtype)
    if dst._dtype != _INT8 and dst._dtype != tags.UINT8:
        report(core, _NOT_BYTES, dst._dtype)
    modes, factors = core.block.modes, core.job.operands[2]
    if modes.deq_factors != 1 + is_vec_deq:
        report(core, _NO_FACTORS, is_vec_deq)
    core.job.mode = is_vec_deq
    core.job.operands[0].address += _BLOCK_LANES * half_block
    if is_vec_deq:
        bind(core, 2, tensor_at(modes.deq_word, tags.UINT64))
        factors.length = 8 * _BLOCK_LANES
        if not touch(core, factors, 1, False):
            report(core, _NO_FACTORS, is_vec_deq)
        if core.settings.check:
            require_written(core, factors, 1)
    return core


@inline
def _scaled(core: Core, value: int, lane: int) -> int:
    dst, factors = core.job.operands[0], core.job.operands[2]
    word = words(factors.host)[lane % _BLOCK_LANES] if core.job.mode else core.block.modes.deq_word
    is_signed = dst.dtype == _INT8
    if word >> DEQ_SIGN_SHIFT & 1 != is_signed:
        report(core, _OTHER_SIGN, dst.dtype)
    uint32s(core.scratch)[0] = word & _SCALE_BITS
    offset = word << 64 - DEQ_SIGN_SHIFT >> 64 - DEQ_SIGN_SHIFT + DEQ_OFFSET_SHIFT
    exact = value * float32s(core.scratch)[0] + offset
    bounded = -256.0 if exact < -256 else 256.0 if exact > 256 else exact
    whole: int = round(bounded) if exact == exact else 0
    return most(-128, least(whole, 127)) if is_signed else most(0, least(whole, 255))


@routine
def _run_repeat(core: Core, repeat: int, low: int, high: int) -> None:
    """Each block of the source fills half of a block of the destination."""
    dst, source = core.job.operands[0], core.job.operands[1]
    dst_start, source_start = dst.address, source.address
    lane, end = next_run(low, high, 0)
    while lane < end:
        end = least(end, (lane | _BLOCK_LANES - 1) + 1)
        block_offset = lane // _BLOCK_LANES * dst.block_pitch + lane % _BLOCK_LANES
        dst.address = dst_start + repeat * dst.pitch + block_offset
        source.address = source_start + repeat * source.pitch + lane_offset(source, lane)
        dst.length, source.length = end - lane, 2 * (end - lane)
        if touch(core, source, 1, False) and touch(core, dst, 1, True):
            _run_lanes(core, lane)
        lane, end = next_run(low, high, end)
    dst.address, source.address = dst_start, source_start


@inline
def _run_lanes(core: Core, first: int) -> None:
    dst, source = core.job.operands[0], core.job.operands[1]
    known = not is_unknown(core, source, 1)
    known &= not (core.job.mode and is_unknown(core, core.job.operands[2], 1))
    junk = junk_in(core, source, 1) if core.settings.check else -1
    for index in range(dst.length if known else 0):
        value = wrap(uint16s(source.host)[index], _INT16)
        uint8s(dst.host)[index] = _scaled(core, value, first + index)
    note_written(core, dst, 1, known)
    if junk >= 0:
        spread(core, dst, 1, source, junk)
        start, length = dst.address, dst.length
        dst.address += (junk - source.address) // 2
        dst.length = start + length - dst.address
        mark_rows(core, dst, 1, False)


@routine
def _run_count(core: Core, count: int) -> None:
    require_range(core, "count", count, 0, core.chip[0].ub_bytes)
    repeats = (count + _LANES - 1) // _LANES
    for repeat in range(repeats):
        low, high = first_lanes(least(count - repeat * _LANES, _LANES))
        _run_repeat(core, repeat, low, high)
    if core.settings.timing:
        time_vector(core, repeats, _INT16)


@form
def cast_dequant(
    dst: LocalTensor, src: LocalTensor, count: int, is_vec_deq: bool = True, half_block: bool = True
) -> None:
    """`dst = src * scale + offset`, saturated, on pipe V, with the factors of `set_deq_scale`.

    Each block of int16 gives half a block of bytes: the second half with `half_block`. With
    `is_vec_deq`, each of a block's 16 lanes has factors of its own. int32 gives float16, as `cast`.
    """
    if src._dtype == tags.INT32:
        cast(dst, src, RoundMode.CAST_NONE, count)
        return
    core = _begin(dst, src, is_vec_deq, half_block)
    end_count_form(core)
    _run_count(core, count)


@form
def cast_dequant(
    dst: LocalTensor,
    src: LocalTensor,
    mask: Mask,
    repeat_times: int,
    repeat_params: UnaryRepeatParams,
    is_set_mask: bool = True,
    is_vec_deq: bool = True,
    half_block: bool = True,
) -> None:
    if src._dtype == tags.INT32:
        cast(dst, src, RoundMode.CAST_NONE, mask, repeat_times, repeat_params, is_set_mask)
        return
    core = _begin(dst, src, is_vec_deq, half_block)
    set_unary_strides(core, repeat_params)
    if is_set_mask:
        load_mask(core, mask, _INT16)
    if core.block.modes.mask_is_count:
        _run_count(core, counted_elements(core))
        return
    require_range(core, "repeat_times", repeat_times, 0, MAX_REPEATS)
    low, high = active_lanes(core, _INT16)
    for repeat in range(repeat_times):
        _run_repeat(core, repeat, low, high)
    if core.settings.timing:
        time_vector(core, repeat_times, _INT16)
