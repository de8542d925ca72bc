"""All that the engine knows during a launch, and how it finds the core that it is running."""

import ctypes
from enum import IntEnum
from typing import Annotated, TypeAlias

from llvmlite import ir as llir
from numba.core import cgutils

from ascend_sim._base.dtypes import DTYPES
from ascend_sim._base.operations import Op
from ascend_sim._compile.callees import primitive
from ascend_sim._compile.layouts import ADDRESS, Layout, Pointer, RefType, UInt8, layout
from ascend_sim._compile.memory import most, reallocate
from ascend_sim._compile.routines import export, exported, routine
from ascend_sim._compile.units import Emitter

PIPES = 4
EVENTS = PIPES * PIPES
EVENT_IDS = 8
MUTEXES = 32
MAX_TENSORS = 64
MAX_QUEUES = 128
MAX_BUFFERS = 256
MAX_POOLS = 64
MAX_GROUPS = 16
CACHE_LINES = 512
REUSE_SAMPLES = 256
LINE_CHAINS = 2048
REGISTER_BYTES = 128 * 1024
DTYPE_COUNT = len(DTYPES)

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


class KeptState(IntEnum):
    NOTHING = 0
    KNOWN = 1
    JUNK = 2
    UNKNOWN = 3


@layout
class Vector(Layout):
    """A growing array on the C heap."""

    data: int
    count: int
    capacity: int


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
class Pipe(Layout):
    issued: float
    seen: Clock
    free: Time
    """When the pipe can start its next instruction."""
    done: Time
    busy: Time
    site: int
    """The line of its latest instruction."""


@layout
class Flag(Layout):
    site: int
    clock: Clock
    time: Time
    work_site: int
    """The line of the last instruction that the flag waits for."""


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
class Operand(Layout):
    address: int
    end: int
    dtype: int
    owner: int
    pitch: int
    block_pitch: int
    length: int
    host: int


@layout
class Job(Layout):
    """The instruction in hand. Operand 0 is its destination."""

    op: int
    mode: int
    pipe: int
    arity: int
    reads_dst: bool
    count: int
    rows: int
    whole: int
    real: float
    counter: int
    """The count that the mask register gives the job in counter mode, or else 0."""
    skew: int
    """The bit of a select mask's first byte at which the lanes start."""
    operands: Annotated[Pointer[Operand], 4]


@layout
class Report(Layout):
    fault: int
    site: int
    earlier_site: int
    op: int
    block: int
    count: int
    owner: int
    buffer_site: int
    buffer_bytes: int
    dtype: int
    start: int
    end: int
    values: Annotated[Pointer[int], 4]


@layout
class Declaration(Layout):
    site: int
    start: int
    size: int
    copies: int
    block: int


@layout
class TraceEvent(Layout):
    site: int
    op: int
    pipe: int
    detail: int
    start: Time
    end: Time


@layout
class LineCost(Layout):
    count: int
    busy: Time
    stall: Time
    longest_stall: float
    waits_for: int


@layout
class Line(Layout):
    """What a site costs the pipes of the core with one seat."""

    site: int
    seat: int
    link: int
    waiter: int
    last_wait: Time
    """For `Remedy.SPARE_BUFFER`: the block, from 1, and the end of its last wait at this site."""
    costs: Annotated[Pointer[LineCost], PIPES]


@layout
class BlockResult(Layout):
    progress: int
    """The number of rounds that the block has ended, or `FINISHED`."""
    is_taken: bool
    turn: int
    """The last round, counted from 1, in which the block waited for all earlier ones."""
    stuck_site: int
    """The line of a wait that could never end."""
    stuck_op: int
    is_unmeasured: bool
    """Whether the block did anything of which no time was ever measured."""
    instructions: int
    events: int
    bursts: int
    address_hash: int
    share_start: int
    share_end: int
    share_bytes: int
    """The span of the largest tensor that the block touches, and how much of it."""
    end: Time
    busy: Annotated[Pointer[Time], PIPES]


@layout
class Capability(Layout):
    dtypes: int
    quirks: int
    is_measured: bool
    cycles: float
    cycles_16bit: float


@layout
class Chip(Layout):
    features: int
    """A bit for each `Feature`."""
    cores: int
    ub_bytes: int
    usable_ub_bytes: int
    event_ids: int
    cycle_ns: float
    issue_ns: float
    scalar_access_ns: float
    vector_fixed_ns: float
    dma_issue_ns: float
    burst_ns: float
    ragged_row_ns: float
    load_ns_per_byte: float
    store_ns_per_byte: float
    store_latency_ns: float
    barrier_ns: float
    setup_ns: float
    line_bytes: int
    ones: Time
    stretches: Time
    capabilities: Annotated[Pointer[Capability], len(Op)]
    cast_modes: Annotated[Pointer[int], DTYPE_COUNT * DTYPE_COUNT]


@layout
class Settings(Layout):
    """What is fixed for a launch. Each core has a copy."""

    block_dim: int
    check: bool
    timing: bool
    profiles: bool
    remedy: int
    shape_only: bool
    has_values: bool
    auto_sync: bool
    private_atomics: bool
    narrow_integers: bool
    nan_check: bool
    skips_turns: bool
    budget: int
    trace_events: int
    load_latency_ns: float
    l2_share_bytes: int
    largest_tensor: int
    tensor_count: int
    kernel: int
    arguments: int


@layout
class Crew(Layout):
    """The host threads that wait for a launch."""

    mutex: int
    idle: int
    """The address of the first one's core."""
    idle_count: int


@layout
class Shared(Layout):
    """What the cores of a launch have in common."""

    settings: Settings
    next_block: int
    last_block: int
    """Lowered to stop the blocks after it."""
    is_sampling: bool
    """Whether `sampling` picks the blocks to run."""
    end: int
    """A host lock that is held until the launch is over."""
    is_over: bool
    is_misled: bool
    """Whether a loop that had seemed steady was not."""
    mutex: int
    """Guards the fields from here to `totals`."""
    cores: int
    """The address of the last core to join."""
    first_core: int
    """That of the one which ran block 0."""
    is_data_dependent: bool
    has_reports: bool
    has_output: bool
    has_published: bool
    threads: int
    running: int
    sleepers: int
    """The address of the first core that waits, in the order of their blocks."""
    arrivals: int
    barrier_times: Annotated[Pointer[Time], 2]
    """When the last block came to the latest barrier of each parity."""
    barrier_epochs: Annotated[Pointer[int], 2]
    groups: Annotated[Pointer[int], MAX_GROUPS]
    """The workspace of each group barrier, plus 1."""
    channels: Vector
    boards: Vector
    totals: Pointer[Total]
    """One for each tensor. In a launch that samples, as many for each block follow."""
    chip: Pointer[Chip]
    crew: Pointer[Crew]
    tensors: Pointer[Buffer]
    results: Pointer[BlockResult]
    trace: Pointer[TraceEvent]


@layout
class Kept(Layout):
    """A reduction's result, in a register."""

    bits: int
    index: int
    dtype: int
    state: int
    site: int


@layout
class CopyLoops(Layout):
    """The two loops that repeat each copy in one direction. Strides are in bytes."""

    site: int
    sizes: Annotated[Pointer[int], 2]
    source_strides: Annotated[Pointer[int], 2]
    target_strides: Annotated[Pointer[int], 2]


@layout
class Modes(Layout):
    """The registers that outlive an instruction."""

    atomic_op: int
    atomic_dtype: int
    atomic_site: int
    mask_is_count: bool
    mask_site: int
    mask_low: int
    mask_high: int
    has_pad_value: bool
    pad_whole: int
    pad_real: float
    has_deq_scale: bool
    deq_scale: float
    deq_factors: int
    """1 if `deq_word` holds a scale and an offset, and 2 if it is the address of 16 such words."""
    deq_word: int
    gathered: int
    compare_mask: int
    """The address of that register among the SIMT registers; 0 until it is used."""
    merged: Annotated[Pointer[int], 4]
    sum: Kept
    extreme: Kept
    control_changes: int
    is_serial: bool
    """Whether each instruction waits for all before it, as pyasc's `insert_sync` arranges."""
    pair_flags: int
    has_turns: bool
    copy_loops: Annotated[Pointer[CopyLoops], 2]
    """Of stores, and of loads. A site of 0 means that there are none."""
    appended_bytes: int
    """The register AR: what the stores after `squeeze` have written."""


@layout
class Block(Layout):
    """What starts afresh with each block."""

    index: int
    seat: int
    """Which of the chip's cores runs it."""
    epoch: int
    barriers: int
    rounds: int
    """Its barriers and its waits for a cross-core flag."""
    waits: int
    spent: int
    printed_bytes: int
    has_made_nan: bool
    first_report: int
    buffer_count: int
    allocated_buffers: int
    queue_count: int
    pool_count: int
    has_pipe: bool
    pipes_made: int
    allocating_pipe: int
    polls: int
    has_boards: bool
    has_flushed: bool
    """Whether it has cleaned its data cache since its last scalar read of global memory."""
    has_read_memory: bool
    has_received: bool
    watched_line: int
    shares_ub: bool
    """Whether every buffer in the UB counts as shared."""
    ub_next: int
    ub_used: int
    overflow_site: int
    register_bytes: int
    warm_owner: int
    warm_start: int
    warm_end: int
    """The sectors that threads in step have last read."""
    cached_lines: int
    lone_read: int
    """The site and the buffer of a scalar read that the next instruction may overlap."""
    mask_start: int
    mask_end: int
    """The compare result whose unwritten bits `Core.junk_lanes` holds."""
    traffic: int
    vector_depth: int
    """The vector functions that are running, one within another."""
    is_in_threads: bool
    modes: Modes
    pipes: Annotated[Pointer[Pipe], PIPES]
    flags_set: Annotated[Pointer[int], EVENTS]
    flags_doubled: Annotated[Pointer[int], EVENTS]
    ids_taken: Annotated[Pointer[int], EVENTS]
    mutex_holders: Annotated[Pointer[UInt8], MUTEXES]
    """One more than the pipe that has locked each, or 0."""
    mutexes_used: int
    mutexes_taken: int
    result: BlockResult


@layout
class Tally(Layout):
    """How far a block has come."""

    pipes: Annotated[Pointer[Pipe], PIPES]
    end: Time
    spent: int
    traffic: int
    bursts: int
    share_bytes: int
    others: int
    """The sum of the counts that a steady loop leaves alone."""
    tensors: Annotated[Pointer[Total], MAX_TENSORS]


@layout
class Loop(Layout):
    """The loop that `strides` is watching."""

    remaining: int
    work: int
    turns: Vector
    """A hash of the work of each turn so far."""
    watch: int
    """The turns in which to find a period."""
    period: int
    window: int
    stride: int
    """0 until the loop has proved steady."""
    tallies: Annotated[Pointer[Tally], 3]


@layout
class Sleep(Layout):
    """What a core's thread waits for: a word that other blocks raise to a target."""

    gate: int
    """A host lock that is held, except to wake the thread."""
    address: int
    target: int
    is_courtesy: bool
    """Whether the wait only makes a result repeatable, so that it may be cut short."""
    is_abandoned: bool
    next: int


@layout
class Core(Layout):
    """One simulated core, which a host thread uses for one block after another."""

    site: int
    context: int
    """The high bits of a Python kernel's sites, which stand for the calls that are running."""
    fuel: int
    least_turns: int
    """A Python kernel offers `strides` the loops that have so many turns to go."""
    is_data_dependent: bool
    chip: Pointer[Chip]
    shared: Pointer[Shared]
    next_core: int
    """The address of the next one in the launch, or among the idle."""
    has_thread: bool
    """False for a core that the launching thread borrows."""
    ub: int
    ub_shadow: int
    junk_lanes: int
    scratch: int
    settings: Settings
    job: Job
    block: Block
    sleep: Sleep
    lists: Annotated[Pointer[Operand], 4]
    """The sources of a merge."""
    probe: Pointer[Access]
    """The access that is being checked, in the place that its log has ready for it."""
    spare: Operand
    """For a range that is no operand of the job."""
    moment: Time
    span: Time
    idle_from: Time
    idle_until: Time
    lines: Vector
    output: Vector
    finite_lanes: Vector
    reports: Vector
    declarations: Vector
    published: Vector
    contested: Vector
    """After a launch, the accesses of all its cores that may race."""
    register_unit: Vector
    thread_unit: Vector
    thread_lines: Vector
    thread_buckets: Vector
    thread_stacks: Vector
    logs: Annotated[Pointer[Log], 2 * 2 * PIPES]
    chains: Annotated[Pointer[int], 64]
    line_chains: Annotated[Pointer[int], LINE_CHAINS]
    flags: Annotated[Pointer[Flag], EVENTS * EVENT_IDS]
    mutexes: Annotated[Pointer[Flag], MUTEXES]
    queues: Annotated[Pointer[Queue], MAX_QUEUES]
    pools: Annotated[Pointer[Pool], MAX_POOLS]
    flag_clocks: Annotated[Pointer[Clock], 16]
    """What was complete at the last set of each cross-core flag."""
    buffers: Annotated[Pointer[Buffer], CONSTANTS + 1]
    cache: Annotated[Pointer[CacheLine], CACHE_LINES]
    reuse: Annotated[Pointer[int], 2 * REUSE_SAMPLES]
    loop: Loop


@routine
def reserve(vector: Vector, count: int, item_bytes: int) -> None:
    """Make room for `count` items in all."""
    if count > vector.capacity:
        capacity = most(count, 2 * vector.capacity)
        data = reallocate(vector.data, capacity * item_bytes)
        if data == 0:
            raise MemoryError
        vector.data = data
        vector.capacity = capacity


@routine
def append(vector: Vector, item_bytes: int) -> int:
    """Return the address of a new last item."""
    reserve(vector, vector.count + 1, item_bytes)
    vector.count += 1
    return vector.data + (vector.count - 1) * item_bytes


# CPython's thread-specific storage works without the GIL, on every platform.
python_api = ctypes.PyDLL(None, handle=ctypes.pythonapi._handle)
python_api.PyThread_tss_alloc.restype = ctypes.c_void_p
python_api.PyThread_tss_get.restype = ctypes.c_void_p
_KEY = ctypes.c_void_p(python_api.PyThread_tss_alloc())
python_api.PyThread_tss_create(_KEY)
export("realloc", ctypes.cast(python_api.PyMem_RawRealloc, ctypes.c_void_p).value or 0)
export("core_key", _KEY.value or 0)
export("get_core", ctypes.cast(python_api.PyThread_tss_get, ctypes.c_void_p).value or 0)


def free_vectors(core: Core) -> None:
    logs = [core.logs[index].entries for index in range(4 * PIPES)]
    lists = core.output, core.finite_lanes, core.reports, core.declarations, core.published
    threads = core.thread_unit, core.thread_lines, core.thread_buckets, core.thread_stacks
    others = core.contested, core.loop.turns, core.lines, core.register_unit
    for vector in (*lists, *others, *logs, *threads):
        python_api.PyMem_RawFree(ctypes.c_void_p(vector.data))


def attach(core: Core | None) -> None:
    """Make `core` the one that this thread's instructions run on."""
    python_api.PyThread_tss_set(_KEY, None if core is None else ctypes.byref(core))


def attached() -> Core | None:
    address = python_api.PyThread_tss_get(_KEY)
    return Core.from_address(address) if address else None


def emit_current_core(at: Emitter) -> llir.Value:
    key = exported(at, "core_key")
    signature = llir.FunctionType(ADDRESS, [key.type])
    lookup = cgutils.get_or_insert_function(at.builder.module, signature, "ascend_sim.get_core")
    # The answer never changes within a call, so LLVM may hoist and merge the look-ups.
    lookup.attributes.add("readnone")
    lookup.attributes.add("nounwind")
    return at.builder.call(lookup, [key])


@primitive(emit_current_core, RefType(Core))
def current_core() -> Core: ...
