"""Follows what a queue's buffer held before it was handed out again, as far as an output.

A buffer keeps one range of such bytes, which errs towards fresh: a warning is never false.
"""

from ascend_sim._base.operations import Op
from ascend_sim._compile.memory import least, most
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.checks.shadow import find
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.state import Core, Operand

STALE_OUTPUT = Fault(
    "stale-data",
    "{buffer} was not written at {range} after alloc_tensor, so what it held before reaches the "
    "output {0:tensor}",
    "write those bytes after each alloc_tensor, or narrow the count; keep constants in a TBuf",
    severity="warning",
)


@inline
def make_stale(core: Core, owner: int) -> None:
    buffer = core.buffers[owner]
    stale = buffer.stale
    stale.site = core.site
    stale.owner = owner
    stale.end = 0
    stale.spread_start = buffer.start
    stale.spread_end = buffer.end


@inline
def holds_stale(core: Core, operand: Operand, rows: int) -> bool:
    stale = core.buffers[operand.owner].stale
    end = operand.address + (rows - 1) * operand.pitch + operand.length
    return operand.address < stale.spread_end and end > stale.spread_start


@inline
def forget_stale(core: Core, dst: Operand, rows: int) -> None:
    """Take a write out of the range. Of two parts that remain, the first is kept."""
    stale = core.buffers[dst.owner].stale
    if not holds_stale(core, dst, rows):
        return
    if dst.address > stale.spread_start:
        stale.spread_end = least(stale.spread_end, dst.address)
    else:
        stale.spread_start = dst.address + (rows - 1) * dst.pitch + dst.length
    if stale.spread_start >= stale.spread_end:
        stale.spread_end = 0


@routine
def first_stale_run(core: Core, source: Operand, rows: int) -> tuple[int, int, int]:
    """Return the first row of a source that has stale bytes, and their range within that row.

    Bytes that were never written are not stale: they are followed on their own.
    """
    buffer = core.buffers[source.owner]
    behind = buffer.stale.spread_start - source.address - source.length
    row = behind // source.pitch + 1 if behind >= 0 and source.pitch else 0
    base = source.address + row * source.pitch
    end = least(base + source.length, buffer.stale.spread_end)
    start = find(buffer, most(base, buffer.stale.spread_start), end, True)
    if row >= rows or start >= end:
        return 0, 0, 0
    return row, start - base, find(buffer, start, end, False) - base


@routine
def pass_stale(core: Core, source: Operand, first: int, last: int, start: int, end: int) -> None:
    """Note that a source's stale bytes from `first` to `last` go to a range of the destination."""
    dst = core.job.operands[0]
    buffer, stale = core.buffers[dst.owner], core.buffers[source.owner].stale
    if stale.end:
        first, last = stale.start, stale.end
    if not buffer.is_global:
        buffer.stale = stale
        buffer.stale.start, buffer.stale.end = first, last
        buffer.stale.spread_start, buffer.stale.spread_end = start, end
    elif not buffer.is_workspace:
        report(core, STALE_OUTPUT, dst.owner, 0, 0, 0, stale.owner, first, last, 0, stale.site)


@routine
def follow_stale(core: Core) -> bool:
    """Carry stale bytes through the job, and say whether it did. A select may drop them."""
    job = core.job
    dst = job.operands[0]
    is_followed = job.op != Op.SELECT and tags.bits_of(dst.dtype) >= 8
    for index in range(1, job.arity if is_followed else 1):
        source = job.operands[index]
        row, first, last = first_stale_run(core, source, job.rows)
        if first < last:
            bits = tags.bits_of(source.dtype)
            base, origin = dst.address + row * dst.pitch, source.address + row * source.pitch
            start = base + tags.bytes_of(dst.dtype, first * 8 // bits)
            end = base + tags.bytes_of(dst.dtype, (last * 8 + bits - 1) // bits)
            pass_stale(core, source, origin + first, origin + last, start, end)
            return True
    return False
