"""Flags that one core stores to global memory, and another polls with scalar reads.

A read that goes past the data cache first gets the value from before any unordered store, as if
that had not arrived yet. A kernel that goes on with it has a race. One that reads again, with no
work in between, is polling: it waits for the other cores, and the store then orders the two.
"""

import ctypes
from collections.abc import Callable
from typing import Annotated

from ascend_sim._compile.layouts import Layout, Pointer, layout, offset_of, pointer_to
from ascend_sim._compile.memory import address_of, atomic_add, least
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.data_cache import LINE_BYTES, slot_of
from ascend_sim._engine.checks.logs import log_of
from ascend_sim._engine.machine.budget import spend_on_wait
from ascend_sim._engine.machine.flags import resume_after_wait
from ascend_sim._engine.machine.growing import reserve
from ascend_sim._engine.machine.launch import Shared
from ascend_sim._engine.machine.locks import acquire, release
from ascend_sim._engine.machine.patterns import accesses
from ascend_sim._engine.machine.signals import pass_epoch
from ascend_sim._engine.machine.state import CACHE_LINES, Core, Operand
from ascend_sim._engine.machine.storage import PipeIndex, Time
from ascend_sim._engine.machine.turns import wait_until

_KEPT_POSTS = 64
_NEVER = 1 << 62


@layout
class Post(Layout):
    """A scalar store, which may turn out to be a flag."""

    address: int
    old_bits: int
    epoch: int
    follows_copies: bool
    """Whether the core's earlier copies to global memory were complete."""
    is_in_memory: bool
    time: Time


@layout
class Board(Layout):
    """A block's latest posts, in a ring."""

    count: int
    posts: Annotated[Pointer[Post], _KEPT_POSTS]


_BOARD_BYTES = ctypes.sizeof(Board)
_ARRIVALS_OFFSET = offset_of(Shared, "arrivals")
_boards: Callable[[int], Pointer[Board]] = pointer_to(Board)
posts: Callable[[int], Pointer[Post]] = pointer_to(Post)


@inline
def can_poll(core: Core) -> bool:
    """Blocks that do not run at once cannot wait for one another."""
    return 1 < core.settings.block_dim <= core.chip[0].cores and not core.settings.shape_only


@routine
def _board(core: Core, block: int) -> Board:
    """Few launches store scalars, so the first that does makes the boards."""
    shared = core.shared[0]
    if not core.block.has_boards:
        acquire(shared.mutex)
        if shared.boards.count == 0:
            shared.boards.count = core.settings.block_dim
            reserve(shared.boards, shared.boards.count, _BOARD_BYTES)
            for index in range(shared.boards.count):
                _boards(shared.boards.data)[index].count = 0
        release(shared.mutex)
        core.block.has_boards = True
    return _boards(shared.boards.data)[block]


@routine
def post(core: Core, operand: Operand, old_bits: int, is_cached: bool) -> None:
    """Note a scalar store, before it is made."""
    board, scalar = _board(core, core.block.index), core.block.pipes[PipeIndex.S]
    entry = board.posts[board.count % _KEPT_POSTS]
    entry.address = operand.address
    entry.old_bits = old_bits
    entry.epoch = core.block.epoch
    copies = log_of(core, True, PipeIndex.MTE3, True)
    entry.follows_copies = copies.latest <= scalar.seen[PipeIndex.MTE3]
    entry.is_in_memory = not is_cached
    entry.time = scalar.free
    atomic_add(board, 1)


@routine
def note_flush(core: Core, address: int, is_entire: bool) -> None:
    core.block.has_flushed = True
    if core.block.has_boards:
        board = _board(core, core.block.index)
        for index in range(least(board.count, _KEPT_POSTS)):
            entry = board.posts[index]
            entry.is_in_memory |= is_entire or entry.address // LINE_BYTES == address // LINE_BYTES


@routine
def unordered_post(core: Core, address: int, is_latest: bool) -> int:
    """Return where another block's first or latest unordered post to an address is, or 0."""
    found = 0
    for block in range(core.settings.block_dim):
        board = _board(core, block)
        count = atomic_add(board, 0) if block != core.block.index else 0
        for turn in range(count - least(count, _KEPT_POSTS), count):
            entry = board.posts[turn % _KEPT_POSTS]
            if entry.address == address and entry.epoch >= core.block.epoch:
                found = address_of(entry) if is_latest or not found else found
    return found


@routine
def poll(core: Core, address: int) -> bool:
    """Start a read that goes to memory, and say whether it repeats one and so has waited."""
    block, slot = core.block, slot_of(core, address)
    work = float(_board(core, block.index).count)
    for pipe in (PipeIndex.V, PipeIndex.MTE2, PipeIndex.MTE3):
        work += block.pipes[pipe].issued
    if not block.has_read_memory:
        _forget_reads(core)
    is_repeat = slot.polled == address and slot.polled_at == core.site and slot.work == work
    slot.polled, slot.polled_at, slot.work = address, core.site, work
    if not (is_repeat or block.has_received):
        return False
    spend_on_wait(core)
    block.polls += 1
    wait_until(core, address_of(core.shared) + _ARRIVALS_OFFSET, _NEVER, True)
    found = unordered_post(core, address, True) if is_repeat else 0
    if found and posts(found)[0].is_in_memory and posts(found)[0].follows_copies:
        _receive(core, posts(found)[0])
    return is_repeat


@inline
def _forget_reads(core: Core) -> None:
    core.block.has_read_memory = True
    for index in range(CACHE_LINES):
        core.cache[index].polled = 0


@inline
def _receive(core: Core, flag: Post) -> None:
    """Go on after a flag. The line's reads so far were the wait, and race with nothing."""
    log = log_of(core, True, PipeIndex.S, False)
    entries, kept = accesses(log.entries.data), 0
    for index in range(log.entries.count):
        if entries[index].site != core.site:
            entries[kept] = entries[index]
            kept += 1
    log.entries.count = kept
    core.block.has_received = True
    resume_after_wait(core, flag.time)
    pass_epoch(core, flag.epoch)
