"""Hands out a core's Unified Buffer, as fresh memory that holds poison."""

import ctypes
from collections.abc import Callable

from ascend_sim._base.operations import Op
from ascend_sim._base.poison import POISON
from ascend_sim._base.soc import BLOCK_BYTES
from ascend_sim._compile.layouts import Pointer, pointer_to
from ascend_sim._compile.memory import address_of, fill_bytes, most
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.checks.taint import jobs
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.growing import append
from ascend_sim._engine.machine.sharing import note_overlaps, share_all
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import (
    FIRST_UB_BUFFER,
    MAX_BUFFERS,
    PIPES,
    WHOLE_UB,
    Buffer,
    Declaration,
)
from ascend_sim._engine.values.loops import run_loop

MAX_ALLOCATED_BUFFERS = 64

_BUFFER_BYTES = ctypes.sizeof(Buffer)
_DECLARATION_BYTES = ctypes.sizeof(Declaration)
_declarations: Callable[[int], Pointer[Declaration]] = pointer_to(Declaration)

UB_OVERFLOW = Fault(
    "ub-overflow",
    "the buffers need {0:,} bytes of UB, and {soc} has {1:,}: {2:,} too many{layout}",
    "shrink the tile, or use fewer buffers",
)
_PLACED_PAST_END = Fault(
    "ub-overflow",
    "this tensor ends at byte {0:,} of the UB, and {soc} has {1:,}",
    "give its size in elements, not in bytes",
    excuse="placing a tensor reserves nothing, and a use of the bytes past the end is a finding",
)
_TOO_MANY = Fault(
    "queue-misuse", "this makes {0} buffers, and a kernel may have {1}, queues and TBufs together"
)


@routine
def describe_ub(core: Core, owner: int, start: int, end: int, signature: int) -> None:
    """Set up an entry of the core's buffer table."""
    buffer = core.buffers[owner]
    fill_bytes(address_of(buffer), 0, _BUFFER_BYTES)
    buffer.host = core.ub
    buffer.shadow = core.ub_shadow
    buffer.signature = signature
    buffer.site = core.site
    set_range(core, owner, start, end)
    if owner >= FIRST_UB_BUFFER:
        note_overlaps(core, buffer)


@inline
def set_range(core: Core, owner: int, start: int, end: int) -> None:
    buffer = core.buffers[owner]
    buffer.start = start
    buffer.end = end
    if not core.settings.has_values:
        buffer.unknown_start = start
        buffer.unknown_end = end


@routine
def _refresh(core: Core, start: int, end: int) -> None:
    if core.settings.check:
        fill_bytes(core.ub_shadow + start // 8, 0, (end - start) // 8)
    if core.settings.has_values:
        job = jobs(core.scratch)[0]
        job.operands[0].host = core.ub + start
        job.count = (end - start) // 8
        job.rows = 1
        job.whole = POISON
        run_loop(job, Op.DUPLICATE, 0, tags.UINT64, tags.UINT64)


@inline
def whole_blocks(size: int) -> int:
    return (size + BLOCK_BYTES - 1) & -BLOCK_BYTES


@routine
def declare(core: Core, start: int, size: int, copies: int) -> None:
    block = core.block
    if core.declarations.count < 2 * MAX_BUFFERS:
        declaration = _declarations(append(core.declarations, _DECLARATION_BYTES))[0]
        declaration.site = core.site
        declaration.start = start
        declaration.size = size * copies
        declaration.copies = copies
        declaration.block = block.index
    end = whole_blocks(start + size * copies)
    if end > core.chip[0].ub_bytes:
        # The stop waits for the first use, so that the finding can list the later buffers too.
        block.overflow_site = block.overflow_site or core.site
    elif end > block.ub_used:
        _refresh(core, block.ub_used, end)
    block.ub_used = most(block.ub_used, end)


@inline
def require_fit(core: Core) -> None:
    if core.block.overflow_site:
        core.site = core.block.overflow_site
        limit = core.chip[0].ub_bytes
        report(core, UB_OVERFLOW, core.block.ub_used, limit, core.block.ub_used - limit)


@inline
def take_room(core: Core, copies: int, size: int) -> int:
    """Move the bump pointer past some stretches of whole blocks, and return where it was."""
    start = core.block.ub_next
    declare(core, start, size, copies)
    core.block.ub_next += copies * size
    return start


@routine
def allocate(core: Core, copies: int, size: int) -> int:
    """Take some buffers of one size from the bump pointer, and return the first one's index."""
    block = core.block
    block.allocated_buffers += copies
    if block.allocated_buffers > MAX_ALLOCATED_BUFFERS:
        report(core, _TOO_MANY, block.allocated_buffers, MAX_ALLOCATED_BUFFERS)
    first = FIRST_UB_BUFFER + block.buffer_count
    padded = whole_blocks(size)
    start = take_room(core, copies, padded)
    for owner in range(first, first + copies):
        describe_ub(core, owner, start, start + padded, 1 << (owner & 63))
        start += padded
    block.buffer_count += copies
    return first


@routine
def claim(core: Core, start: int, size: int) -> int:
    """Return a buffer at an address that the kernel chose, which may overlap any other."""
    block = core.block
    owner = FIRST_UB_BUFFER + block.buffer_count
    for known in range(FIRST_UB_BUFFER, owner):
        buffer = core.buffers[known]
        is_placed = buffer.signature == -1 and buffer.pool == 0
        if is_placed and buffer.start == start and buffer.end == start + size:
            return known
    declare(core, start, size, 1)
    require_fit(core)
    if block.buffer_count - block.allocated_buffers >= MAX_BUFFERS - MAX_ALLOCATED_BUFFERS:
        return WHOLE_UB
    describe_ub(core, owner, start, start + size, -1)
    block.buffer_count += 1
    return owner


@inline
def place(core: Core, start: int, size: int) -> int:
    """Claim the part of a tensor that lies within the UB, if some does."""
    limit = core.chip[0].ub_bytes
    if start < limit < start + size:
        report(core, _PLACED_PAST_END, start + size, limit)
        size = limit - start
    return claim(core, start, size)


@routine
def buffer_at(core: Core, address: int) -> int:
    """Return the latest buffer that holds an address of the UB."""
    for owner in range(FIRST_UB_BUFFER + core.block.buffer_count - 1, FIRST_UB_BUFFER - 1, -1):
        if core.buffers[owner].start <= address < core.buffers[owner].end:
            return owner
    return WHOLE_UB


@routine
def release_all(core: Core) -> None:
    require_fit(core)
    share_all(core)
    core.block.buffer_count = 0
    core.block.allocated_buffers = 0
    core.block.ub_next = 0
    # The next buffers take the same bytes under other signatures.
    for index in range(2 * PIPES):
        core.logs[index].signature = -1


@routine
def forget_declarations(core: Core) -> None:
    """Drop the last block's list of buffers, unless it is block 0's, which the launch shows."""
    entries = core.declarations
    while entries.count and _declarations(entries.data)[entries.count - 1].block:
        entries.count -= 1
