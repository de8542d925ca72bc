"""TQue: buffers that pass from one pipe to another and back, with the flags that this implies."""

from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.checks.stale import make_stale
from ascend_sim._engine.machine.allocator import allocate, require_fit
from ascend_sim._engine.machine.flags import event_of, receive, signal
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import FIRST_UB_BUFFER, MAX_QUEUES, BufferState, Queue

_NO_EVENT = -1

_TOO_MANY = Fault(
    "queue-misuse", "a kernel may make {0} queues and TBufs", "make them once, outside the loop"
)
_NOT_INITIALISED = Fault(
    "queue-misuse", "this queue or TBuf has no buffer", "call pipe.init_buffer on it first"
)
_INITIALISED_TWICE = Fault("queue-misuse", "{buffer} already has its buffers")
_NONE_FREE = Fault(
    "queue-misuse",
    "all {0} buffers of {buffer} are in use, so this alloc_tensor would spin for ever",
    "free a tensor first, or give the queue more buffers",
)
_FULL = Fault(
    "queue-misuse",
    "{buffer} already holds {0} tensors, which is its depth",
    "deque one first, or make the queue deeper",
)
_EMPTY = Fault("queue-misuse", "{buffer} is empty, so there is nothing to deque", "enque first")
_FOREIGN = Fault(
    "queue-misuse",
    "this tensor belongs to {buffer}, not to the queue that it is given to",
    "a tensor goes back to the queue that it came from",
)
_WRONG_STATE = Fault("queue-misuse", "this tensor of {buffer} is already {0:state}")
_OTHER_POSITIONS = Fault(
    "queue-misuse",
    "this tensor of {buffer} was enqueued with {0:event} and is dequeued with {1:event}",
    "name the same pair of positions in both calls",
)
_LEFT_ENQUEUED = Fault(
    "queue-misuse",
    "a tensor of {buffer} is enqueued and never dequeued",
    "deque and free every tensor before the kernel ends",
)
_LEAKED = Fault(
    "queue-misuse",
    "a tensor of {buffer} is never freed",
    "call free_tensor after its last use",
    severity="warning",
    excuse="nothing waits for the buffer, and the end of the kernel releases it",
)


@routine
def new_queue(core: Core, source: int, target: int, position: int, depth: int) -> int:
    index = core.block.queue_count
    if index >= MAX_QUEUES:
        report(core, _TOO_MANY, MAX_QUEUES)
    core.block.queue_count += 1
    queue = core.queues[index]
    queue.source = source
    queue.target = target
    queue.position = position
    queue.depth = depth
    queue.count = 0
    return index


@routine
def give_buffers(core: Core, index: int, copies: int, size: int, state: int) -> None:
    queue = core.queues[index]
    require_unfilled(core, queue)
    fill_queue(core, queue, allocate(core, copies, size), copies, state)


@inline
def require_unfilled(core: Core, queue: Queue) -> None:
    if queue.count:
        report(core, _INITIALISED_TWICE, owner=queue.first)


@routine
def fill_queue(core: Core, queue: Queue, first: int, copies: int, state: int) -> None:
    queue.first = first
    queue.count = copies
    queue.cursor = 0
    queue.enqueued = 0
    queue.dequeued = 0
    for owner in range(queue.first, queue.first + copies):
        core.buffers[owner].state = state
        core.buffers[owner].event = _NO_EVENT
        core.buffers[owner].position = queue.position


@inline
def ready_queue(core: Core, index: int) -> Queue:
    queue = core.queues[index]
    if queue.count == 0:
        report(core, _NOT_INITIALISED)
    require_fit(core)
    return queue


@inline
def _hand_over(core: Core, owner: int, source: int, target: int) -> None:
    buffer = core.buffers[owner]
    buffer.event = _NO_EVENT if source == target else event_of(source, target)
    if buffer.event != _NO_EVENT:
        buffer.event_id = signal(core, buffer.event)


@inline
def _take_over(core: Core, owner: int) -> None:
    buffer = core.buffers[owner]
    if buffer.event != _NO_EVENT:
        receive(core, buffer.event, buffer.event_id)
        buffer.event = _NO_EVENT


@inline
def _enter(core: Core, owner: int, state: int) -> None:
    core.buffers[owner].state = state
    core.buffers[owner].state_site = core.site


@inline
def _require_own(core: Core, queue: Queue, owner: int) -> None:
    if not queue.first <= owner < queue.first + queue.count:
        report(core, _FOREIGN, owner=owner)


@inline
def take_free(core: Core, index: int) -> int:
    """Return the next free buffer, round robin, once its last use is over."""
    queue = ready_queue(core, index)
    for _ in range(queue.count):
        owner = queue.first + queue.cursor
        queue.cursor = queue.cursor + 1 if queue.cursor + 1 < queue.count else 0
        if core.buffers[owner].state == BufferState.FREE:
            _take_over(core, owner)
            _enter(core, owner, BufferState.ALLOCATED)
            if core.settings.check:
                make_stale(core, owner)
            return owner
    report(core, _NONE_FREE, queue.count, owner=queue.first)
    return 0


@inline
def enqueue(core: Core, index: int, owner: int, source: int, target: int) -> None:
    queue = ready_queue(core, index)
    _require_own(core, queue, owner)
    buffer = core.buffers[owner]
    if buffer.state == BufferState.FREE or buffer.state == BufferState.ENQUEUED:
        report(core, _WRONG_STATE, buffer.state, owner=owner)
    if 0 < queue.depth <= queue.enqueued - queue.dequeued:
        report(core, _FULL, queue.depth, owner=owner)
    _hand_over(core, owner, source, target)
    _enter(core, owner, BufferState.ENQUEUED)
    buffer.ticket = queue.enqueued
    queue.enqueued += 1


@inline
def dequeue(core: Core, index: int, source: int, target: int) -> int:
    queue = ready_queue(core, index)
    oldest = 0
    for owner in range(queue.first, queue.first + queue.count):
        buffer = core.buffers[owner]
        is_older = oldest == 0 or buffer.ticket < core.buffers[oldest].ticket
        if buffer.state == BufferState.ENQUEUED and is_older:
            oldest = owner
    if oldest == 0:
        report(core, _EMPTY, owner=queue.first)
    event = core.buffers[oldest].event
    if event != _NO_EVENT and event != event_of(source, target):
        report(core, _OTHER_POSITIONS, event, event_of(source, target), owner=oldest)
    _take_over(core, oldest)
    _enter(core, oldest, BufferState.DEQUEUED)
    queue.dequeued += 1
    return oldest


@inline
def release(core: Core, index: int, owner: int) -> None:
    queue = ready_queue(core, index)
    _require_own(core, queue, owner)
    state = core.buffers[owner].state
    if state == BufferState.FREE:
        report(core, _WRONG_STATE, state, owner=owner)
    if state == BufferState.ENQUEUED:
        # Its flag stays set with no one to wait for it, which the end of the kernel reports.
        queue.dequeued += 1
    _hand_over(core, owner, queue.target, queue.source)
    _enter(core, owner, BufferState.FREE)


@routine
def settle(core: Core, first: int, count: int) -> None:
    """Wait for the flags of the freed buffers among these. None may be enqueued."""
    for owner in range(first, first + count):
        buffer = core.buffers[owner]
        if buffer.state == BufferState.ENQUEUED:
            core.site = buffer.state_site
            report(core, _LEFT_ENQUEUED, owner=owner)
        if buffer.state == BufferState.FREE:
            _take_over(core, owner)


@routine
def close_queues(core: Core) -> None:
    """End the life of every queue, as destroying or resetting the TPipe does."""
    require_fit(core)
    settle(core, FIRST_UB_BUFFER, core.block.buffer_count)
    site = core.site
    for owner in range(FIRST_UB_BUFFER, FIRST_UB_BUFFER + core.block.buffer_count):
        buffer = core.buffers[owner]
        if buffer.state == BufferState.ALLOCATED or buffer.state == BufferState.DEQUEUED:
            core.site = buffer.state_site
            report(core, _LEAKED, owner=owner)
        if buffer.state != BufferState.PLAIN:
            buffer.state = BufferState.FREE
    core.site = site
    for index in range(core.block.queue_count):
        core.queues[index].count = 0
    for index in range(1, core.block.pool_count + 1):
        core.pools[index].start = -1
