"""Breaches of a rule that spoil some bytes, and do harm only if those bytes come to matter.

The bytes count as unwritten from then on. Their origin says that they were spoilt, so the
diagnosis can blame the breach if they reach an output.
"""

from ascend_sim._compile.memory import least, most
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.checks.hazards import track
from ascend_sim._engine.checks.taint import mark_rows, spoil
from ascend_sim._engine.machine.state import Core, Operand
from ascend_sim._engine.machine.storage import FIRST_UB_BUFFER, REGISTERS, AccessKind, PipeIndex

GM_SLACK_BYTES = 512
"""The vendor's allocators hand out global memory in multiples of this."""
_SCRATCH_BYTES = 8192

SCRATCH_OVERLAP = Fault(
    "scratch-overlap",
    "{op} uses the scratch area at the top of the UB, and buffers cover it: {0:,} bytes are "
    "allocated, where {1:,} are safe",
    "allocate less, or avoid this call",
    severity="warning",
    excuse="nothing needs the bytes that the call overwrites",
)


@routine
def may_be_harmless(core: Core, operand: Operand, end: int, is_write: bool) -> bool:
    """Say whether an overrun to `end` neither faults nor writes over another buffer."""
    buffer, chip = core.buffers[operand.owner], core.chip[0]
    if operand.address < buffer.start or operand.owner == REGISTERS:
        return False
    if buffer.is_global:
        return not is_write and end - buffer.end < GM_SLACK_BYTES
    if not is_write:
        return end <= chip.ub_bytes
    top = chip.ub_bytes if core.job.pipe == PipeIndex.V else chip.usable_ub_bytes
    return end <= buffer.end or (buffer.end >= core.block.ub_used and end <= top)


@routine
def overwrite(core: Core, owner: int, start: int, end: int) -> None:
    """Note that the current instruction overwrites a buffer's part of a range, unasked."""
    buffer, victim = core.buffers[owner], core.spare
    victim.address = most(start, buffer.start)
    victim.length = least(end, buffer.end) - victim.address
    victim.owner = owner
    victim.dtype = core.job.operands[0].dtype
    victim.pitch = 0
    if victim.length > 0 and core.settings.check:
        track(core, victim, 1, AccessKind.SPOIL)
        spoil(core, victim)
        mark_rows(core, victim, 1, False)


@inline
def use_scratch(core: Core, size: int) -> None:
    """Overwrite the first bytes of the scratch area, and warn if buffers cover it."""
    if core.block.ub_used > core.chip[0].usable_ub_bytes:
        _overwrite_scratch(core, size)


@routine
def _overwrite_scratch(core: Core, size: int) -> None:
    chip = core.chip[0]
    report(core, SCRATCH_OVERLAP, core.block.ub_used, chip.usable_ub_bytes)
    start = most(chip.ub_bytes - _SCRATCH_BYTES, chip.usable_ub_bytes)
    for owner in range(FIRST_UB_BUFFER, FIRST_UB_BUFFER + core.block.buffer_count):
        overwrite(core, owner, start, start + size)
