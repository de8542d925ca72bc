"""Pools: stretches of the UB that several stages of a kernel divide, each in its own way."""

from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.machine.allocator import (
    MAX_ALLOCATED_BUFFERS,
    declare,
    describe_ub,
    require_fit,
    set_range,
    take_room,
    whole_blocks,
)
from ascend_sim._engine.machine.queues import fill_queue, require_unfilled, settle
from ascend_sim._engine.machine.sharing import share_all
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import FIRST_UB_BUFFER, MAX_BUFFERS, MAX_POOLS, Pool, Queue

NO_POOL = 0
MAX_POOL_BUFFERS = 16

_TOO_MANY_POOLS = Fault(
    "queue-misuse", "a kernel may make {0} pools", "make them once, outside the loop"
)
_NO_ROOM_YET = Fault("queue-misuse", "this pool has no memory", "call init_buf_pool on it first")
_FULL = Fault(
    "ub-overflow",
    "this needs {0:,} bytes of a pool that has {1:,}",
    "give the pool more in init_buf_pool, or reset it first",
)
_TOO_MANY_BUFFERS = Fault(
    "queue-misuse",
    "this makes {0} buffers in a pool that may have {1}",
    "raise the pool's buf_id_size, up to 16",
)
_OUT_OF_TURN = Fault(
    "queue-misuse", "this queue has no buffer {0} to place", "place its buffers in order, from 0"
)
_TABLE_FULL = Fault("queue-misuse", "the pools of a kernel may have {0} buffers in all")


@routine
def new_pool(core: Core, most_buffers: int) -> int:
    """Return the index of a pool, from 1."""
    core.block.pool_count += 1
    if core.block.pool_count >= MAX_POOLS:
        report(core, _TOO_MANY_POOLS, MAX_POOLS - 1)
    pool = core.pools[core.block.pool_count]
    pool.most_buffers = most_buffers
    pool.start = pool.next = pool.end = -1
    return core.block.pool_count


@inline
def _ready_pool(core: Core, index: int) -> Pool:
    if core.pools[index].start < 0:
        report(core, _NO_ROOM_YET)
    return core.pools[index]


@routine
def _take(core: Core, index: int, size: int) -> int:
    pool = _ready_pool(core, index)
    pool.next += size
    if pool.next > pool.end:
        report(core, _FULL, pool.next - pool.start, pool.end - pool.start)
    return pool.next - size


@routine
def place_pool(core: Core, index: int, size: int, parent: int, shared: int) -> None:
    """Give a pool the memory of a `shared` one, or else some of its parent's or of the UB."""
    size = whole_blocks(size)
    if shared != NO_POOL:
        other = _ready_pool(core, shared)
        start = other.start
        if size > other.end - start:
            report(core, _FULL, size, other.end - start)
    else:
        start = take_room(core, 1, size) if parent == NO_POOL else _take(core, parent, size)
    pool = core.pools[index]
    pool.start = pool.next = start
    pool.end = start + size
    pool.buffers = 0


@routine
def _give_entries(core: Core, index: int, queue: Queue, copies: int, state: int) -> None:
    """Give a queue buffers of no size yet. One that gets some at every stage keeps its entries."""
    block, first = core.block, queue.first
    share_all(core)
    if index != NO_POOL:
        pool = _ready_pool(core, index)
        pool.buffers += copies
        if pool.buffers > pool.most_buffers:
            report(core, _TOO_MANY_BUFFERS, pool.buffers, pool.most_buffers)
    if queue.count and core.buffers[first].pool >= 0:
        require_unfilled(core, queue)
    if queue.count < copies:
        room = MAX_BUFFERS - MAX_ALLOCATED_BUFFERS
        if block.buffer_count + copies - block.allocated_buffers > room:
            report(core, _TABLE_FULL, room)
        first = FIRST_UB_BUFFER + block.buffer_count
        block.buffer_count += copies
    else:
        settle(core, first, queue.count)
    for owner in range(first, first + copies):
        describe_ub(core, owner, 0, 0, -1)
        core.buffers[owner].pool = index or MAX_POOLS
    fill_queue(core, queue, first, copies, state)


@routine
def place_buffer(
    core: Core, index: int, queue: Queue, copies: int, copy: int, start: int, size: int, state: int
) -> None:
    """Put one of a queue's buffers at an address, in a pool or in none. The first comes first."""
    if copy == 0:
        _give_entries(core, index, queue, copies, state)
    if not 0 <= copy < queue.count or core.buffers[queue.first].pool != (index or MAX_POOLS):
        report(core, _OUT_OF_TURN, copy)
    end, pool = start + whole_blocks(size), core.pools[index]
    if index == NO_POOL:
        declare(core, start, end - start, 1)
    elif start < pool.start or end > pool.end:
        report(core, _FULL, end - pool.start, pool.end - pool.start)
    require_fit(core)
    set_range(core, queue.first + copy, start, end)


@routine
def give_pool_buffers(
    core: Core, index: int, queue: Queue, copies: int, size: int, state: int
) -> None:
    for copy in range(copies):
        start = _take(core, index, whole_blocks(size))
        place_buffer(core, index, queue, copies, copy, start, size, state)


@routine
def reset_pool(core: Core, index: int) -> None:
    """Wait for the freed buffers' flags. They may be used again, or be given anew."""
    pool = _ready_pool(core, index)
    for owner in range(FIRST_UB_BUFFER, FIRST_UB_BUFFER + core.block.buffer_count):
        buffer = core.buffers[owner]
        if buffer.pool == index or buffer.pool == -index:
            settle(core, owner, 1)
            buffer.pool = -index
    pool.next = pool.start
    pool.buffers = 0
