"""Which buffers have bytes in common. The checks take shortcuts for all the others."""

from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import FIRST_UB_BUFFER, Buffer


@inline
def _share(buffer: Buffer) -> None:
    buffer.is_shared = True
    buffer.written_start = buffer.written_end = 0


@routine
def share_all(core: Core) -> None:
    """Give up on telling, for the rest of the block: some bytes change hands."""
    if not core.block.shares_ub:
        core.block.shares_ub = True
        for owner in range(FIRST_UB_BUFFER, FIRST_UB_BUFFER + core.block.buffer_count):
            _share(core.buffers[owner])


@inline
def note_overlaps(core: Core, buffer: Buffer) -> None:
    """Compare a new buffer with those in the table."""
    if core.block.shares_ub:
        _share(buffer)
        return
    for owner in range(FIRST_UB_BUFFER, FIRST_UB_BUFFER + core.block.buffer_count):
        other = core.buffers[owner]
        if other.start < buffer.end and buffer.start < other.end:
            _share(other)
            _share(buffer)
