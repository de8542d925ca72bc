"""Places one core's instructions on its four pipes.

How hard the other cores press on memory is known only when all have run. So every moment is
kept four times over, with copies slowed by each of `STRETCHES`, and `_timing` interpolates.
"""

from ascend_sim._base.soc import BLOCK_BYTES
from ascend_sim._compile.layouts import Pointer
from ascend_sim._compile.memory import (
    HASH_MULTIPLIER,
    add_scaled,
    least,
    most,
    raise_to,
    shift_down,
)
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.machine.state import REUSE_SAMPLES, Core, Operand
from ascend_sim._engine.machine.storage import PipeIndex
from ascend_sim._engine.timing.profile import charge_job, charge_scalar, current_line, hold

STRETCHES = (1.0, 2.0, 4.0, 16.0)

_SECTOR_BYTES = 128


@inline
def trace(
    core: Core, op: int, pipe: int, detail: int, start: Pointer[float], end: Pointer[float]
) -> None:
    result = core.block.result
    if result.events < core.settings.trace_events:
        event = core.shared[0].trace[core.block.index * core.settings.trace_events + result.events]
        event.site = core.site
        event.op = op
        event.pipe = pipe
        event.detail = detail
        event.start = start
        event.end = end
    result.events += 1


@inline
def spend_scalar(core: Core, nanoseconds: float) -> None:
    _advance_scalar(core, nanoseconds)
    if core.settings.profiles:
        charge_scalar(core, current_line(core), nanoseconds)


@inline
def _advance_scalar(core: Core, nanoseconds: float) -> None:
    scalar = core.block.pipes[PipeIndex.S]
    core.block.lone_read = 0
    add_scaled(scalar.free, scalar.free, nanoseconds, core.chip[0].ones)
    add_scaled(scalar.busy, scalar.busy, nanoseconds, core.chip[0].ones)


@routine
def occupy(
    core: Core, nanoseconds: float, latency: float, moved_bytes: int, moving: float = 0.0
) -> None:
    """Hold the job's pipe for a time, or for `moving` as memory slows it, whichever is longer.

    The job completes `latency` after that.
    """
    chip = core.chip[0]
    job = core.job
    pipe = core.block.pipes[job.pipe]
    core.block.result.is_unmeasured |= not chip.capabilities[job.op].is_measured
    _advance_scalar(core, chip.issue_ns)
    raise_to(pipe.free, core.block.pipes[PipeIndex.S].free)
    # The pipe is busy from issue to completion, but time that two jobs share counts once.
    core.moment = pipe.free
    raise_to(core.moment, pipe.done)
    add_scaled(pipe.done, pipe.free, moving, chip.stretches)
    add_scaled(pipe.free, pipe.free, nanoseconds, chip.ones)
    raise_to(pipe.free, pipe.done)
    add_scaled(pipe.done, pipe.free, latency, chip.stretches)
    raise_to(pipe.done, core.moment)
    add_scaled(pipe.busy, pipe.busy, 1.0, pipe.done)
    add_scaled(pipe.busy, pipe.busy, -1.0, core.moment)
    if core.settings.profiles:
        charge_job(core, core.moment, pipe.done)
    trace(core, job.op, job.pipe, moved_bytes, core.moment, pipe.done)
    raise_to(core.buffers[job.operands[0].owner].written_at, pipe.done)
    for index in range(job.arity):
        raise_to(core.buffers[job.operands[index].owner].touched_at, pipe.done)


@routine
def time_scalar_access(core: Core, operand: Operand, is_write: bool) -> None:
    buffer = core.buffers[operand.owner]
    scalar = core.block.pipes[PipeIndex.S]
    core.block.result.is_unmeasured = True
    if core.settings.auto_sync:
        ready = buffer.touched_at if is_write else buffer.written_at
        hold(core, PipeIndex.S, ready, buffer.toucher_site if is_write else buffer.writer_site)
    core.moment = scalar.free
    scalar.site = core.site
    nanoseconds = core.chip[0].scalar_access_ns
    # The unit waits for what it reads. The measured cost is that of two reads that wait together.
    read = core.site * HASH_MULTIPLIER + operand.owner
    is_second_read = core.block.lone_read != 0 and core.block.lone_read != read
    if not is_write:
        issuing = core.chip[0].issue_ns
        nanoseconds = issuing if is_second_read else max(2 * nanoseconds - issuing, issuing)
    if buffer.is_global and operand.address >> 6 != buffer.last_line:
        buffer.last_line = operand.address >> 6
        count_traffic(core, operand, 1, is_write, False)
        nanoseconds += core.settings.load_latency_ns
    spend_scalar(core, nanoseconds)
    core.block.lone_read = 0 if is_write or is_second_read else read
    trace(core, core.job.op, PipeIndex.S, 0, core.moment, scalar.free)


@inline
def _covered_per_row(operand: Operand, rows: int, unit: int) -> int:
    """Return the mean size of the aligned units that one row of a copy touches."""
    # Rows start at every multiple of `step` within a unit, equally often.
    steps = operand.pitch | unit if rows > 1 else unit
    step = steps & -steps
    return ((operand.address & (step - 1)) + operand.length + step - 1 & -step) + unit - step


@inline
def count_traffic(core: Core, operand: Operand, rows: int, is_write: bool, bypass: bool) -> int:
    """Count a transfer against its tensor, and return the bytes that it takes on the bus."""
    traffic = core.buffers[operand.owner].traffic
    line = core.chip[0].line_bytes
    unit = line if operand.length >= line else least(line, _SECTOR_BYTES)
    fetched = rows * _covered_per_row(operand, rows, unit)
    traffic.lines += rows * _covered_per_row(operand, rows, line)
    if is_write:
        traffic.stored += rows * operand.length
    else:
        traffic.loaded += rows * operand.length
        traffic.fetched += fetched
        traffic.bypassed += rows * operand.length * bypass
        result = core.block.result
        result.bursts += rows
        result.address_hash = result.address_hash * HASH_MULTIPLIER + operand.address
    if operand.owner == core.settings.largest_tensor:
        _widen_share(core, operand, rows)
    _sample_reuse(core, operand, rows, is_write)
    core.block.traffic += rows * operand.length
    return fetched


@inline
def _widen_share(core: Core, operand: Operand, rows: int) -> None:
    result = core.block.result
    start = operand.address - core.buffers[operand.owner].start
    result.share_start = least(result.share_start, start) if result.share_bytes else start
    result.share_end = most(result.share_end, start + (rows - 1) * operand.pitch + operand.length)
    result.share_bytes += rows * operand.length


@inline
def _sample_reuse(core: Core, operand: Operand, rows: int, is_write: bool) -> None:
    """Measure how far apart a core reads the same place, on a sample of places of fixed size."""
    key = shift_down(operand.address * HASH_MULTIPLIER, 1) | 1
    slot = 2 * (key >> 32 & (REUSE_SAMPLES - 1))
    if key == core.reuse[slot] and not is_write:
        traffic = core.buffers[operand.owner].traffic
        if core.block.traffic - core.reuse[slot + 1] <= core.settings.l2_share_bytes:
            traffic.near_rereads += rows * operand.length
        else:
            traffic.far_rereads += rows * operand.length
    if key >= core.reuse[slot]:
        core.reuse[slot] = key
        core.reuse[slot + 1] = core.block.traffic


@inline
def time_transfer(core: Core, operand: Operand, rows: int, is_write: bool, bypass: bool) -> None:
    """Time a copy whose side in global memory is `operand`."""
    chip = core.chip[0]
    length = operand.length
    is_ragged = length & (BLOCK_BYTES - 1) != 0
    least_ns = chip.ragged_row_ns * is_ragged
    # Rows that follow one another in both memories are one burst.
    further_rows = rows - 1 if is_ragged or operand.pitch != length else 0
    issuing = max(chip.dma_issue_ns, least_ns) + further_rows * max(chip.burst_ns, least_ns)
    if operand.pitch == length:
        operand.length *= rows
        rows = 1
    fetched = count_traffic(core, operand, rows, is_write, bypass)
    moving = fetched * (chip.store_ns_per_byte if is_write else chip.load_ns_per_byte)
    latency = chip.store_latency_ns if is_write else core.settings.load_latency_ns
    occupy(core, issuing, latency, most(rows * operand.length, 1), moving)
    operand.length = length
