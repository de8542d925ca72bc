"""Copies between global memory and the UB."""

from ascend_sim._base.features import Feature
from ascend_sim._base.operations import Op
from ascend_sim._base.soc import BLOCK_BYTES
from ascend_sim._compile.memory import trailing_zeros
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.checks.overlaps import check_contiguous
from ascend_sim._engine.checks.taint import jobs, mark_rows
from ascend_sim._engine.checks.unknowns import is_unknown
from ascend_sim._engine.datapath.sweep import (
    begin,
    require_aligned,
    require_same_dtype,
    require_support,
    sweep_with_care,
    touch,
)
from ascend_sim._engine.datapath.vectors import repeats_for
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.allocator import whole_blocks
from ascend_sim._engine.machine.blocks import take_turn
from ascend_sim._engine.machine.chip import has
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import NO_BUFFER, PipeIndex
from ascend_sim._engine.timing.banks import time_vector
from ascend_sim._engine.timing.timeline import time_transfer
from ascend_sim._engine.values.loops import run_loop

_EMPTY_COPY = Fault("bad-parameter", "a copy of nothing is undefined on {soc}", "skip the call")
_NO_LOCAL_COPY = Fault("unsupported", "{soc} cannot copy from UB to UB with data_copy")


@routine
def begin_copy(core: Core, op: int, pipe: int) -> None:
    """Issue a copy from operand 1 to operand 0."""
    begin(core, op, pipe, 2)
    dst, source = core.job.operands[0], core.job.operands[1]
    if source.owner == NO_BUFFER:
        source.dtype = dst.dtype
    require_support(core, op, source.dtype)
    require_same_dtype(core, dst, source)
    if pipe != PipeIndex.MTE3:
        require_aligned(core, dst, BLOCK_BYTES)
    if pipe != PipeIndex.MTE2:
        require_aligned(core, source, BLOCK_BYTES)
    if pipe == PipeIndex.V and not has(core, Feature.UB_TO_UB_COPY):
        report(core, _NO_LOCAL_COPY)


@routine
def copy_rows(core: Core, rows: int, length: int, bypass: bool) -> None:
    """Move `rows` rows of `length` bytes, at the operands' pitches, and time it."""
    job = core.job
    dst, source = job.operands[0], job.operands[1]
    modes = core.block.modes
    if job.pipe == PipeIndex.MTE3:
        core.buffers[dst.owner].store_site = core.site
        core.buffers[dst.owner].stored_bytes += rows * length
    if rows == 0 or length == 0:
        if not has(core, Feature.EMPTY_COPIES):
            report(core, _EMPTY_COPY)
        return
    dtype = dst.dtype if tags.bits_of(dst.dtype) >= 8 else tags.UINT8
    if job.pipe == PipeIndex.MTE3 and modes.atomic_op:
        take_turn(core)
        dtype = modes.atomic_dtype
        job.op = modes.atomic_op
        job.reads_dst = True
    dst.dtype = dtype
    source.dtype = dtype
    job.count = length >> trailing_zeros(tags.bytes_of(dtype))
    job.rows = rows
    if rows == 1 or dst.pitch == length == source.pitch:
        job.count *= rows
        job.rows = 1
    if job.pipe == PipeIndex.V and job.rows == 1:
        check_contiguous(core, source, job.count)
    if job.count > 0:
        sweep_with_care(core)
    if core.settings.timing:
        _time(core, rows, length, bypass)


@inline
def _time(core: Core, rows: int, length: int, bypass: bool) -> None:
    job = core.job
    if job.pipe == PipeIndex.V:
        time_vector(core, rows * repeats_for(length, tags.UINT8), tags.UINT32)
        return
    is_store = job.pipe == PipeIndex.MTE3
    far_side = job.operands[0 if is_store else 1]
    far_side.length = length
    time_transfer(core, far_side, rows, is_store, bypass)


@inline
def load_padded(core: Core, rows: int, length: int, left: int, right: int, bypass: bool) -> None:
    """Load rows with `left` and `right` bytes of padding, each up to a block boundary.

    `job.mode` is 1 if the padding has a value, which is then the job's scalar.
    """
    job = core.job
    dst = job.operands[0]
    padded = whole_blocks(left + length + right)
    start = dst.address
    if padded > length and rows > 0 and length > 0:
        dst.length = padded
        if touch(core, dst, rows, True):
            _fill_padding(core, rows, length, left)
    dst.address = start + left
    copy_rows(core, rows, length, bypass)


@routine
def load_compact(core: Core, rows: int, length: int, bypass: bool) -> None:
    """Load rows with no gaps between them. Filler follows the last, up to a block boundary."""
    dst = core.job.operands[0]
    start, filled = dst.address, rows * length
    dst.address, dst.length = start + filled, whole_blocks(filled) - filled
    if dst.length and touch(core, dst, 1, True):
        _fill_padding(core, 1, 0, 0)
    dst.address = start
    copy_rows(core, rows, length, bypass)


@routine
def _fill_padding(core: Core, rows: int, length: int, left: int) -> None:
    """Write all of each row but its data. Only padding that was given a value counts as written."""
    job = core.job
    dst, source = job.operands[0], job.operands[1]
    has_value = job.mode == 1
    padded = dst.length
    if core.settings.check:
        mark_rows(core, dst, rows, has_value)
        core.buffers[dst.owner].origin.spread_end = 0
    source.length = length
    source_buffer = core.buffers[source.owner]
    last = source.address + (rows - 1) * source.pitch + length
    is_inside = source_buffer.start <= source.address and last <= source_buffer.end
    lacks_source = not (is_inside or has_value)
    if lacks_source or is_unknown(core, source, rows) or tags.bits_of(dst.dtype) > 64:
        return
    fill = jobs(core.scratch)[0]
    fill.rows = rows
    fill.whole = job.whole
    fill.real = job.real
    fill.operands[0].pitch = dst.pitch
    fill.operands[1].pitch = source.pitch
    fill.operands[1].host = source.address + source_buffer.host
    op = Op.DUPLICATE if has_value else Op.DATA_COPY_PAD
    dtype = dst.dtype if has_value else tags.as_unsigned(dst.dtype)
    for side in range(2):
        first, end = (left + length, padded) if side else (0, left)
        fill.operands[0].host = dst.host + first
        fill.count = (end - first) // tags.bytes_of(dtype)
        if fill.count > 0:
            run_loop(fill, op, 0, dtype, dtype)
