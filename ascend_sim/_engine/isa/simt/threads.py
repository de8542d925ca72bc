"""Starting threads, asking which one is running, and their barrier."""

from ascend_sim._base.soc import WARP_SIZE
from ascend_sim._compile.memory import least, most
from ascend_sim._compile.records import Record
from ascend_sim._compile.routines import inline
from ascend_sim._engine.checks.faults import require_range
from ascend_sim._engine.isa.forms import instruction
from ascend_sim._engine.isa.tensors import bounded
from ascend_sim._engine.machine.allocator import buffer_at, claim, whole_blocks
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.masks import MAX_COUNT
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import FIRST_TENSOR, NO_BUFFER
from ascend_sim._engine.threads import scheduler
from ascend_sim._engine.threads.accesses import load_bits, store_bits
from ascend_sim._engine.threads.grids import dissolve_grids
from ascend_sim._engine.threads.scheduler import inside_thread
from ascend_sim._engine.threads.state import Progress, unit_of

IN_UB = -2
"""Stands for a tensor's number, where a C++ pointer leads into the UB."""


class Dim3(Record):
    """The threads along each of three axes. There are at most 2,048 in all."""

    x: int
    y: int = 1
    z: int = 1


@instruction
def run_threads(extents: Dim3, code: int, arguments: int, follows_floats: bool = False) -> None:
    core = current_core()
    scheduler.start_threads(core, extents.x, extents.y, extents.z)
    unit_of(core).follows_floats = follows_floats
    scheduler.run_threads(core, code, arguments)
    scheduler.finish_threads(core)


@instruction
def start_threads(extents: Dim3) -> None:
    scheduler.start_threads(current_core(), extents.x, extents.y, extents.z)


@instruction
def start_next_thread() -> bool:
    """Let Python run the next thread. After the last one, finish the call and return False."""
    core = current_core()
    if scheduler.start_next(core):
        return True
    scheduler.finish_threads(core)
    return False


@instruction
def get_thread_idx(dim: int = 0) -> int:
    """Return the thread's index along an axis."""
    core = inside_thread()
    require_range(core, "dim", dim, 0, 2)
    unit = unit_of(core)
    if unit.count == unit.extents[0]:
        return 0 if dim else unit.current
    index = unit.current
    for axis in range(dim):
        index //= unit.extents[axis]
    return index % unit.extents[dim]


@instruction
def get_thread_num(dim: int = 0) -> int:
    """Return the number of threads along an axis."""
    core = inside_thread()
    require_range(core, "dim", dim, 0, 2)
    return unit_of(core).extents[dim]


@instruction
def laneid() -> int:
    """Return the thread's place in its warp of 32."""
    return unit_of(inside_thread()).current % WARP_SIZE


@instruction
def syncthreads() -> None:
    """Wait until every thread of the core has come here or has ended."""
    scheduler.wait(inside_thread(), Progress.AT_BARRIER, 0)


@instruction
def threadfence() -> None:
    """Order this thread's accesses. The checks cannot follow that, so they allow its races."""
    core = inside_thread()
    dissolve_grids(core)
    unit_of(core).has_fence = True


@inline
def locate(core: Core, tensor: int, offset: int) -> tuple[int, int]:
    """Return the buffer and the address that a C++ pointer stands for."""
    if tensor == IN_UB:
        # An address above all the buffers has run out of the highest.
        return buffer_at(core, least(offset, core.block.ub_used - 1)), offset
    owner = FIRST_TENSOR + tensor if tensor >= 0 else NO_BUFFER
    return owner, core.buffers[owner].start + bounded(offset)


@instruction
def load_through_pointer(tensor: int, offset: int, size: int) -> int:
    core = current_core()
    owner, address = locate(core, tensor, offset)
    return load_bits(core, owner, address, size)


@instruction
def store_through_pointer(tensor: int, offset: int, size: int, bits: int) -> None:
    core = current_core()
    owner, address = locate(core, tensor, offset)
    store_bits(core, owner, address, size, bits)


@instruction
def place_shared_array(size: int) -> int:
    """Return the address of new room in the UB, above all that is in use."""
    core = current_core()
    require_range(core, "the size of the array", size, 0, MAX_COUNT)
    start = most(core.block.ub_next, core.block.ub_used)
    claim(core, start, whole_blocks(size))
    core.block.ub_next = start + whole_blocks(size)
    return start
