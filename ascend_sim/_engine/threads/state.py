"""What the engine knows while the threads of a core run."""

import ctypes
from collections.abc import Callable
from enum import IntEnum
from typing import Annotated

from ascend_sim._base.soc import WARP_SIZE
from ascend_sim._compile.layouts import Layout, Pointer, UInt16, layout, pointer_to
from ascend_sim._compile.routines import inline
from ascend_sim._compile.stacks import JUMP_WORDS
from ascend_sim._engine.machine.state import Core, Operand
from ascend_sim._engine.machine.storage import CONSTANTS, Buffer
from ascend_sim._engine.registers.lanes import unsigned_of

MAX_THREADS = 2048
LINE_BYTES = 64
BUFFERS = CONSTANTS + 1
GRIDS = 4
WRITTEN = -(1 << 62)


class Progress(IntEnum):
    DONE = 0
    READY = 1
    AT_BARRIER = 2
    IN_WARP = 3
    """It waits for the other lanes of its warp to bring their values."""


class Use(IntEnum):
    """What the threads have done with a buffer."""

    NONE = 0
    GRID = 1
    WATCHED = 2
    INPUT = 3
    """Reading it needs no check but that of its bounds."""


@layout
class Thread(Layout):
    progress: int
    site: int
    line: int
    stack_low: int
    saved_offset: int
    saved_capacity: int
    """The room in `Core.thread_stacks` for its frames, while it waits."""
    place: int
    """The address, within those frames, of the point at which it goes on."""


@layout
class Warp(Layout):
    meetings: int
    lanes: int
    """A bit for each lane that took part in the last meeting."""
    has_total: bool
    total: int
    """The result of that meeting's reduction, once its first lane has computed it."""
    brought: Annotated[Pointer[int], WARP_SIZE]
    values: Annotated[Pointer[int], WARP_SIZE]


@layout
class Touches(Layout):
    """One kind of access to a line."""

    ever: int
    lately: int
    """A bit for each byte: since the threads started, and since their last barrier."""
    site: int
    stamps: Annotated[Pointer[UInt16], LINE_BYTES]
    """Which thread it was, for each byte of `lately`."""


@layout
class Line(Layout):
    address: int
    owner: int
    link: int
    barriers: int
    atomics: Annotated[Pointer[int], 2]
    """The `ever` and the `lately` of atomic updates, which the stamps of `writes` cover."""
    reads: Touches
    writes: Touches


@layout
class Grid(Layout):
    """Thread t's store number k went to `start + t * size + k * pitch`."""

    owner: int
    site: int
    start: int
    size: int
    pitch: int
    rows: Annotated[Pointer[int], MAX_THREADS]


@layout
class ThreadUnit(Layout):
    extents: Annotated[Pointer[int], 3]
    count: int
    started: int
    current: int
    stamp: int
    """The current thread, with how often its warp has met."""
    site: int
    code: int
    arguments: int
    stack_base: int
    """Where the threads' frames start. It is 0 if they run as Python, and so cannot wait."""
    home: Annotated[Pointer[int], JUMP_WORDS]
    barriers: int
    has_fence: bool
    follows_floats: bool
    """Whether the threads' code will say if an unknown float may have steered it."""
    open_grids: int
    own_sectors: int
    """Those that the current thread was the first to use."""
    accesses: int
    atomics: int
    meetings: int
    fetched_bytes: Annotated[Pointer[int], 2]
    """By loads, and by stores."""
    bucket_mask: int
    last_host: int
    last_size: int
    last_bits: int
    """The latest load from global memory, which may be the index of the next."""
    unwatched_reads: Annotated[Pointer[int], BUFFERS]
    """From `WRITTEN` on, once the threads have written to the buffer."""
    uses: Annotated[Pointer[int], BUFFERS]
    threads: Annotated[Pointer[Thread], MAX_THREADS]
    warps: Annotated[Pointer[Warp], MAX_THREADS // WARP_SIZE]
    grids: Annotated[Pointer[Grid], GRIDS]


UNIT_BYTES = ctypes.sizeof(ThreadUnit)
lines: Callable[[int], Pointer[Line]] = pointer_to(Line)
_units: Callable[[int], Pointer[ThreadUnit]] = pointer_to(ThreadUnit)


@inline
def unit_of(core: Core) -> ThreadUnit:
    return _units(core.thread_unit.data)[0]


@inline
def is_element_of(buffer: Buffer, address: int, size: int) -> bool:
    return (buffer.start <= address) & (address <= buffer.end - size) & (address & (size - 1) == 0)


@inline
def described(core: Core, owner: int, address: int, size: int) -> Operand:
    operand, buffer = core.job.operands[0], core.buffers[owner]
    operand.address, operand.end, operand.length, operand.pitch = address, buffer.end, size, 0
    operand.owner, operand.dtype = owner, buffer.dtype or unsigned_of(size)
    return operand
