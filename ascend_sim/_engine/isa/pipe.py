"""TPipe, TQue and TBuf: how a kernel divides its UB and passes buffers between pipes."""

from ascend_sim._base.soc import BLOCK_BYTES
from ascend_sim._compile.records import Value
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report, require_range
from ascend_sim._engine.isa.dtypes import DataType
from ascend_sim._engine.isa.enums import HardEvent, TPosition
from ascend_sim._engine.isa.forms import form, instruction
from ascend_sim._engine.isa.sync import checked_event_id, engine_event
from ascend_sim._engine.isa.tensors import NOT_VECTOR_MEMORY, LocalTensor, bounded
from ascend_sim._engine.machine import pools, queues, tags
from ascend_sim._engine.machine.allocator import MAX_ALLOCATED_BUFFERS, release_all, whole_blocks
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.flags import drain, free_event_id
from ascend_sim._engine.machine.masks import MAX_COUNT, reset_mask
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import BufferState, PipeIndex
from ascend_sim._engine.timing.timeline import spend_scalar

_SECOND_PIPE = Fault(
    "queue-misuse",
    "a kernel may have one live TPipe",
    "pass the first one on, or destroy it before making another",
)
_IDLE_PIPE = Fault(
    _SECOND_PIPE.kind,
    _SECOND_PIPE.message,
    _SECOND_PIPE.hint,
    excuse="the first has no buffers, so the two hand out no byte or event id twice",
)
_PAST_BUFFER = Fault(
    "out-of-bounds",
    "this asks for {range} of {buffer}, which has {size} bytes",
    "ask for less, or give the TBuf more in init_buffer",
)
_EMPTY_BUFFER = Fault(
    "bad-parameter",
    "init_buffer is given 0 bytes, where at least 1 is needed",
    "skip the call for a buffer that this tiling does not use",
    excuse="the buffer takes no room, and any use of its bytes is a finding of its own",
)
_ODD_ADDRESS = Fault("bad-parameter", "a buffer's address is {0}, where a multiple of 32 is needed")
_ODD_OFFSET = Fault("misaligned", "buf_offset is {0}, where a multiple of 32 bytes is needed")


@inline
def _route(core: Core, src: int, dst: int) -> tuple[int, int]:
    """Return the pipes that hand over and take over a tensor between two positions."""
    for position in (src, dst):
        if position != TPosition.GM and not TPosition.VECIN <= position <= TPosition.VECCALC:
            report(core, NOT_VECTOR_MEMORY, position)
    if src == TPosition.VECIN and dst == TPosition.VECOUT:
        return PipeIndex.MTE2, PipeIndex.MTE3
    if src == TPosition.VECOUT and dst == TPosition.VECIN:
        return PipeIndex.MTE3, PipeIndex.MTE2
    if src == TPosition.GM or dst == TPosition.VECIN:
        return PipeIndex.MTE2, PipeIndex.V
    if src == TPosition.VECOUT or dst == TPosition.GM:
        return PipeIndex.V, PipeIndex.MTE3
    return PipeIndex.V, PipeIndex.V


@routine
def _new_queue(src: int, dst: int, depth: int) -> int:
    core = current_core()
    require_range(core, "depth", depth, 0, MAX_ALLOCATED_BUFFERS)
    source, target = _route(core, src, dst)
    return queues.new_queue(core, source, target, dst if src == TPosition.GM else src, depth)


@inline
def _whole(core: Core, owner: int, dtype: DataType) -> LocalTensor:
    buffer = core.buffers[owner]
    return LocalTensor._of(buffer.start, buffer.end, dtype._tag, owner)


class TQueBind(Value):
    """A queue of UB buffers between two positions.

    `TQueBind(VECIN, VECOUT, depth)` lets one buffer serve a copy in and a copy out: it orders
    MTE2 before MTE3 from `enque` to `deque`, and MTE3 before MTE2 from `free_tensor` to the next
    `alloc_tensor` of that buffer.
    """

    _index: int

    @instruction
    def __new__(
        cls,
        src: TPosition = TPosition.VECIN,
        dst: TPosition = TPosition.VECIN,
        depth: int = 0,
        mask: int = 0,
    ) -> "TQueBind":
        """Make a queue that holds at most `depth` enqueued tensors; with 0, all its buffers."""
        return TQueBind._of(_new_queue(src, dst, depth))

    @instruction
    def alloc_tensor(self, dtype: DataType) -> LocalTensor:
        """Return the next free buffer, whole and with stale contents."""
        core = current_core()
        return _whole(core, queues.take_free(core, self._index), dtype)

    @form
    def enque(self, tensor: LocalTensor) -> None:
        """Hand a tensor to the consuming pipe. With positions, the pair picks the flag."""
        core = current_core()
        queue = core.queues[self._index]
        queues.enqueue(core, self._index, tensor._owner, queue.source, queue.target)

    @form
    def enque(self, tensor: LocalTensor, src_user_pos: TPosition, dst_user_pos: TPosition) -> None:
        core = current_core()
        source, target = _route(core, src_user_pos, dst_user_pos)
        queues.enqueue(core, self._index, tensor._owner, source, target)

    @form
    def deque(self, dtype: DataType) -> LocalTensor:
        """Return the oldest enqueued tensor. The consuming pipe waits for its producer."""
        core = current_core()
        queue = core.queues[self._index]
        return _whole(core, queues.dequeue(core, self._index, queue.source, queue.target), dtype)

    @form
    def deque(
        self, dtype: DataType, src_user_pos: TPosition, dst_user_pos: TPosition
    ) -> LocalTensor:
        core = current_core()
        source, target = _route(core, src_user_pos, dst_user_pos)
        return _whole(core, queues.dequeue(core, self._index, source, target), dtype)

    @instruction
    def free_tensor(self, tensor: LocalTensor) -> None:
        """Give a buffer back. Its next producer waits for the consumer's work so far."""
        queues.release(current_core(), self._index, tensor._owner)

    @instruction
    def free_all_event(self) -> None:
        """Wait for the flags of the freed buffers, and release their event ids."""
        core = current_core()
        queue = queues.ready_queue(core, self._index)
        queues.settle(core, queue.first, queue.count)

    @instruction
    def has_idle_buffer(self) -> bool:
        core = current_core()
        queue = queues.ready_queue(core, self._index)
        idle = 0
        for owner in range(queue.first, queue.first + queue.count):
            idle += core.buffers[owner].state == BufferState.FREE
        return idle > 0

    @instruction
    def has_tensor_in_que(self) -> bool:
        return _held(self._index) > 0

    @instruction
    def vacant_in_que(self) -> bool:
        queue = current_core().queues[self._index]
        return _held(self._index) < (queue.depth or queue.count)

    @instruction
    def get_tensor_count_in_que(self) -> int:
        return _held(self._index)


@inline
def _held(index: int) -> int:
    queue = queues.ready_queue(current_core(), index)
    return queue.enqueued - queue.dequeued


class TQue(TQueBind):
    """A queue of UB buffers. VECIN passes them from MTE2 to V, and VECOUT from V to MTE3."""

    @instruction
    def __new__(cls, pos: TPosition = TPosition.VECIN, depth: int = 1) -> "TQue":
        """Make a queue that holds at most `depth` enqueued tensors, however many buffers it has."""
        return TQue._of(_new_queue(pos, pos, depth))


class TBuf(Value):
    """Scratch space in the UB. It orders nothing."""

    _index: int

    @instruction
    def __new__(cls, pos: TPosition = TPosition.VECCALC) -> "TBuf":
        return TBuf._of(_new_queue(pos, pos, 0))

    @form
    def get(self, dtype: DataType) -> LocalTensor:
        """Return the whole buffer, or its first `len` elements."""
        core = current_core()
        return _whole(core, queues.ready_queue(core, self._index).first, dtype)

    @form
    def get(self, dtype: DataType, len: int) -> LocalTensor:
        return _part(self._index, len, 0, dtype)

    @instruction
    def alloc_tensor(self, dtype: DataType) -> LocalTensor:
        """The same as `get`."""
        return self.get(dtype)

    @instruction
    def enque(self, tensor: LocalTensor) -> None:
        """Unlike a queue's, it sets no flag, so it only checks that the `TBuf` is set up."""
        queues.ready_queue(current_core(), self._index)

    @instruction
    def deque(self, dtype: DataType) -> LocalTensor:
        """The same as `get`."""
        return self.get(dtype)

    @instruction
    def free_tensor(self, tensor: LocalTensor) -> None:
        """A `TBuf` has one buffer and no flags, so this only checks that it is set up."""
        queues.ready_queue(current_core(), self._index)

    @instruction
    def get_with_offset(self, size: int, buf_offset: int, dtype: DataType) -> LocalTensor:
        """Return `size` elements from byte `buf_offset`, which is a multiple of 32."""
        return _part(self._index, size, buf_offset, dtype)


@routine
def _part(index: int, size: int, offset: int, dtype: DataType) -> LocalTensor:
    core = current_core()
    owner = queues.ready_queue(core, index).first
    require_range(core, "the size", size, 0, MAX_COUNT)
    start = core.buffers[owner].start + bounded(offset)
    end = start + whole_blocks(tags.bytes_of(dtype._tag, size))
    if offset & (BLOCK_BYTES - 1):
        report(core, _ODD_OFFSET, offset)
    if offset < 0 or end > core.buffers[owner].end:
        report(core, _PAST_BUFFER, owner=owner, start=start, end=end)
    return LocalTensor._of(start, end, dtype._tag, owner)


@routine
def _require_size(core: Core, size: int) -> None:
    if size == 0:
        report(core, _EMPTY_BUFFER)
    else:
        require_range(core, "the size", size, 1, MAX_COUNT)


class TBufPool(Value):
    """A stretch of the UB that a stage of a kernel divides. Pools may share their memory."""

    _index: int

    @instruction
    def __new__(cls, pos: TPosition = TPosition.VECCALC, buf_id_size: int = 4) -> "TBufPool":
        """Make a pool that may have `buf_id_size` buffers at a time, up to 16."""
        core = current_core()
        _route(core, pos, pos)
        require_range(core, "buf_id_size", buf_id_size, 0, pools.MAX_POOL_BUFFERS)
        return TBufPool._of(pools.new_pool(core, buf_id_size))

    @form
    def init_buf_pool(self, buf_pool: "TBufPool", len: int) -> None:
        """Give another pool `len` bytes of this one, or the memory of `share_buf`."""
        _place_pool(buf_pool._index, len, self._index, pools.NO_POOL)

    @form
    def init_buf_pool(self, buf_pool: "TBufPool", len: int, share_buf: "TBufPool") -> None:
        _place_pool(buf_pool._index, len, self._index, share_buf._index)

    @form
    def init_buffer(self, que: TQueBind, num: int, len: int) -> None:
        """Do as `TPipe.init_buffer` does, within this pool."""
        core = current_core()
        require_range(core, "num", num, 1, pools.MAX_POOL_BUFFERS)
        _require_size(core, len)
        pools.give_pool_buffers(
            core, self._index, core.queues[que._index], num, len, BufferState.FREE
        )

    @form
    def init_buffer(self, buf: TBuf, num: int) -> None:
        core = current_core()
        _require_size(core, num)
        pools.give_pool_buffers(
            core, self._index, core.queues[buf._index], 1, num, BufferState.PLAIN
        )

    @form
    def place_buffer(self, que: TQueBind, num: int, index: int, addr: int, len: int) -> None:
        """Do as `TPipe.place_buffer` does, within this pool."""
        _place_buffer(self._index, que._index, num, index, addr, len, BufferState.FREE)

    @form
    def place_buffer(self, buf: TBuf, addr: int, len: int) -> None:
        _place_buffer(self._index, buf._index, 1, 0, addr, len, BufferState.PLAIN)

    @instruction
    def get_cur_addr(self) -> int:
        """Return where the pool's next buffer would start."""
        return current_core().pools[self._index].next

    @instruction
    def set_cur_addr(self, cur_addr: int) -> None:
        current_core().pools[self._index].next = whole_blocks(bounded(cur_addr))

    @instruction
    def reset(self) -> None:
        """End the stage: wait for its freed buffers' flags, and start dividing afresh."""
        pools.reset_pool(current_core(), self._index)


@routine
def _place_buffer(
    pool: int, queue: int, copies: int, copy: int, address: int, size: int, state: int
) -> None:
    core = current_core()
    require_range(core, "num", copies, 1, MAX_ALLOCATED_BUFFERS)
    require_range(core, "addr", address, 0, MAX_COUNT)
    _require_size(core, size)
    if address & (BLOCK_BYTES - 1):
        report(core, _ODD_ADDRESS, address)
    pools.place_buffer(core, pool, core.queues[queue], copies, copy, address, size, state)


@routine
def _place_pool(index: int, size: int, parent: int, shared: int) -> None:
    core = current_core()
    _require_size(core, size)
    pools.place_pool(core, index, size, parent, shared)


@routine
def _start_pipe() -> None:
    core = current_core()
    if core.block.has_pipe:
        report(core, _SECOND_PIPE if core.block.ub_next else _IDLE_PIPE)
    core.block.has_pipe = True
    core.block.modes.atomic_op = 0
    core.block.modes.mask_is_count = False
    reset_mask(core)
    spend_scalar(core, core.chip[0].setup_ns)


@inline
def _allocating(index: int) -> Core:
    """Each TPipe would hand out the UB from its start."""
    core = current_core()
    other = core.block.allocating_pipe
    if core.block.ub_next and other and other != index:
        report(core, _SECOND_PIPE)
    core.block.allocating_pipe = index
    return core


class TPipe(Value):
    """The owner of a kernel's UB and event ids."""

    _index: int

    @instruction
    def __new__(cls) -> "TPipe":
        """Start the kernel's one TPipe, which also resets the mask and atomic modes."""
        block = current_core().block
        block.pipes_made += 1
        _start_pipe()
        return TPipe._of(block.pipes_made)

    @instruction
    def init(self) -> None:
        """Start again after `destroy`."""
        if not current_core().block.has_pipe:
            _start_pipe()

    @form
    def init_buffer(self, que: TQueBind, num: int, len: int) -> None:
        """Give a queue `num` buffers of `len` bytes, or a TBuf one buffer of `num` bytes.

        Sizes are rounded up to 32 bytes. A kernel may have 64 buffers in all.
        """
        core = _allocating(self._index)
        require_range(core, "num", num, 1, MAX_ALLOCATED_BUFFERS)
        _require_size(core, len)
        queues.give_buffers(core, que._index, num, len, BufferState.FREE)

    @form
    def init_buffer(self, buf: TBuf, num: int) -> None:
        core = _allocating(self._index)
        _require_size(core, num)
        queues.give_buffers(core, buf._index, 1, num, BufferState.PLAIN)

    @instruction
    def place_buffer(self, que: TQueBind, num: int, index: int, addr: int, len: int) -> None:
        """Put buffer `index` of a queue's `num` at a byte address. Place them in order."""
        _place_buffer(pools.NO_POOL, que._index, num, index, addr, len, BufferState.FREE)

    @form
    def init_buf_pool(self, buf_pool: TBufPool, len: int) -> None:
        """Give a pool `len` bytes of the UB, or the memory of `share_buf`."""
        _place_pool(buf_pool._index, len, pools.NO_POOL, pools.NO_POOL)

    @form
    def init_buf_pool(self, buf_pool: TBufPool, len: int, share_buf: TBufPool) -> None:
        _place_pool(buf_pool._index, len, pools.NO_POOL, share_buf._index)

    @instruction
    def reset(self) -> None:
        """Wait for the freed buffers' flags, and drop every allocation."""
        core = current_core()
        queues.close_queues(core)
        release_all(core)

    @instruction
    def destroy(self) -> None:
        """Reset, and drain every pipe. The end of the kernel implies it."""
        core = current_core()
        queues.close_queues(core)
        release_all(core)
        drain(core)
        core.block.has_pipe = False
        core.block.allocating_pipe = 0

    @instruction
    def fetch_event_id(self, event: HardEvent = HardEvent.V_S) -> int:
        """Return the lowest free id of an event, without reserving it."""
        core = current_core()
        return free_event_id(core, engine_event(core, event))

    @instruction
    def alloc_event_id(self, event: HardEvent = HardEvent.V_S) -> int:
        """Reserve an id from the pool that the queues use too."""
        core = current_core()
        index = engine_event(core, event)
        event_id = free_event_id(core, index)
        core.block.ids_taken[index] |= 1 << event_id
        return event_id

    @instruction
    def release_event_id(self, id: int, event: HardEvent = HardEvent.V_S) -> None:
        core = current_core()
        core.block.ids_taken[engine_event(core, event)] &= ~(1 << checked_event_id(core, id))


@instruction
def get_tpipe_ptr() -> TPipe:
    """Return the kernel's TPipe."""
    return TPipe._of(current_core().block.pipes_made)
