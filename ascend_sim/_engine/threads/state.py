"""What the engine knows while the threads of a core run."""

import ctypes
from collections.abc import Callable
from enum import IntEnum
from typing import Annotated

from ascend_sim._base.soc import WARP_SIZE
from ascend_sim._compile.layouts import Layout, Pointer, UInt16, layout, pointer_to
from ascend_sim._compile.routines import inline
from ascend_sim._compile.stacks import JUMP_WORDS
from ascend_sim._engine.machine.state import FIRST_UB_BUFFER, MAX_BUFFERS, Core

MAX_THREADS = 2048
LINE_BYTES = 64
SECTORS = 1 << 14
BUFFERS = FIRST_UB_BUFFER + MAX_BUFFERS


class Progress(IntEnum):
    DONE = 0
    READY = 1
    AT_BARRIER = 2
    IN_WARP = 3
    """It waits for the other lanes of its warp to bring their values."""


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
    """Negative once the threads have written to the buffer."""
    threads: Annotated[Pointer[Thread], MAX_THREADS]
    warps: Annotated[Pointer[Warp], MAX_THREADS // WARP_SIZE]
    sectors: Annotated[Pointer[int], SECTORS]


UNIT_BYTES = ctypes.sizeof(ThreadUnit)
lines: Callable[[int], Pointer[Line]] = pointer_to(Line)
_units: Callable[[int], Pointer[ThreadUnit]] = pointer_to(ThreadUnit)


@inline
def unit_of(core: Core) -> ThreadUnit:
    return _units(core.thread_unit.data)[0]
