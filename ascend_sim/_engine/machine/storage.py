"""What the engine knows of each tensor and buffer, and of the pipes' accesses to them."""

from enum import IntEnum
from typing import Annotated, TypeAlias

from ascend_sim._compile.layouts import Layout, Pointer, layout
from ascend_sim._engine.machine.growing import Vector

PIPES = 4
MAX_TENSORS = 64
MAX_QUEUES = 128
MAX_BUFFERS = 256
MAX_POOLS = 64
REGISTER_BYTES = 128 * 1024

# Indices into `Core.buffers`. The first is where a tensor that was never set points.
NO_BUFFER = 0
WHOLE_UB = 1
REGISTERS = 2
FIRST_TENSOR = 3
FIRST_UB_BUFFER = FIRST_TENSOR + MAX_TENSORS
CONSTANTS = FIRST_UB_BUFFER + MAX_BUFFERS
"""The read-only data of a C++ kernel."""

Clock: TypeAlias = Annotated[Pointer[float], PIPES]
"""For each pipe, the number of its instructions that are known to be complete."""
Time: TypeAlias = Annotated[Pointer[float], 4]
"""A moment in nanoseconds, under each of the timeline's four memory loads."""


class PipeIndex(IntEnum):
    S = 0
    V = 1
    MTE2 = 2
    MTE3 = 3


class BufferState(IntEnum):
    PLAIN = 0
    FREE = 1
    ALLOCATED = 2
    ENQUEUED = 3
    DEQUEUED = 4


class AccessKind(IntEnum):
    READ = 0
    WRITE = 1
    ATOMIC = 2
    ZEROS = 3
    """A store of zeros that `duplicate` made, which no input can change."""
    CLEAR = 4
    """Zeros over the whole workspace of a software barrier, which every core may write."""
    DIRTY_LINE = 5
    """A cache line that a scalar store changed, and that will be written back whole."""
    UNFLUSHED_LINE = 6
    """A dirty line that was still in the cache at a barrier."""
    STALE_READ = 7
    """A scalar read from a line that was cached before a barrier."""
    SPOIL = 8
    """A write to the UB that the kernel did not ask for: an overrun, or a call's scratch."""


@layout
class Origin(Layout):
    """Where the unwritten data in a range of a buffer was first read."""

    site: int
    owner: int
    dtype: int
    start: int
    end: int
    spread_start: int
    spread_end: int
    is_spoilt: bool
    """Whether a breach of a rule may have left the data unwritten."""


@layout
class Traffic(Layout):
    """Bytes moved to and from one tensor."""

    loaded: int
    stored: int
    fetched: int
    """What the loads take from memory, in whole transactions."""
    lines: int
    bypassed: int
    near_rereads: int
    far_rereads: int


@layout
class Total(Layout):
    """What some blocks have done to one tensor."""

    traffic: Traffic
    stored_bytes: int
    is_stored: bool
    was_read_back: bool
    is_extrapolated: bool


@layout
class Buffer(Layout):
    """A UB buffer, or a tensor in global memory. Addresses are the simulator's own."""

    start: int
    end: int
    host: int
    """Added to an address, gives the host's."""
    shadow: int
    """The host address of one bit per byte, set where it is written; 0 if all of it is."""
    shadow_base: int
    signature: int
    """Buffers whose signatures share no bit share no byte."""
    is_shared: bool
    """Whether another buffer has held some of its bytes. If not, the next four fields say all."""
    read_by: Clock
    written_by: Clock
    """For each pipe, the last of its instructions to read the buffer, and to write it."""
    written_start: int
    written_end: int
    """A range of the UB in which the shadow is known to be all set."""
    is_global: bool
    is_read_only: bool
    is_workspace: bool
    dtype: int
    rows: int
    columns: int
    """The shape that a Python kernel has given its tensor, if any."""
    user_tag: int
    position: int
    resized_end: int
    former_end: int
    """Where the view ends that `set_size` last changed, and where it ended before."""
    resized_slack: int
    """The bytes that this view may reach beyond its length."""
    site: int
    state_site: int
    state: int
    pool: int
    """Its pool, negative once that is reset; `MAX_POOLS` if the kernel placed it in none."""
    ticket: int
    event: int
    event_id: int
    unknown_start: int
    unknown_end: int
    """In a shape-only launch, the range whose values were not computed."""
    store_site: int
    stored_bytes: int
    stored_start: int
    stored_end: int
    was_read_back: bool
    """Whether the kernel has loaded what it had stored, as it would from a workspace."""
    has_spoilt_bytes: bool
    is_zero_fill: bool
    """Whether its last write was a `duplicate` of 0."""
    origin: Origin
    stale: Origin
    """Its `spread` range holds what a queue's buffer held before it was handed out again."""
    traffic: Traffic
    written_at: Time
    touched_at: Time
    writer_site: int
    toucher_site: int
    last_line: int
    """The line of the data cache that the scalar unit last used in it."""


@layout
class Queue(Layout):
    source: int
    target: int
    position: int
    depth: int
    first: int
    count: int
    cursor: int
    enqueued: int
    dequeued: int


@layout
class Pool(Layout):
    start: int
    next: int
    end: int
    buffers: int
    most_buffers: int


@layout
class Access(Layout):
    """`rows` runs of `length` bytes, `pitch` apart."""

    start: int
    length: int
    rows: int
    pitch: int
    kind: int
    site: int
    owner: int
    sequence: float
    link: int
    block: int
    epoch: int
    """In a core's own log, whether a signal has ordered it before other cores' later accesses."""


@layout
class Log(Layout):
    entries: Vector
    signature: int
    latest: float


@layout
class CacheLine(Layout):
    address: int
    owner: int
    site: int
    epoch: int
    is_dirty: bool
    overwritten_at: int
    polled: int
    polled_at: int
    work: float
    """The address and the site of the last read from memory, and the core's work until then."""


@layout
class Declaration(Layout):
    site: int
    start: int
    size: int
    copies: int
    block: int
