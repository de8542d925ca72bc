"""All that one core knows during a launch."""

import ctypes
from enum import IntEnum
from typing import Annotated

from ascend_sim._compile.layouts import Layout, Pointer, UInt8, layout
from ascend_sim._engine.machine.growing import Vector, python_api
from ascend_sim._engine.machine.launch import (
    BlockResult,
    Chip,
    Settings,
    Shared,
)
from ascend_sim._engine.machine.storage import (
    CONSTANTS,
    MAX_POOLS,
    MAX_QUEUES,
    MAX_TENSORS,
    PIPES,
    Access,
    Buffer,
    CacheLine,
    Clock,
    Log,
    Pool,
    Queue,
    Time,
    Total,
)

EVENTS = PIPES * PIPES
EVENT_IDS = 8
MUTEXES = 32
CACHE_LINES = 512
REUSE_SAMPLES = 256
LINE_CHAINS = 2048


class KeptState(IntEnum):
    NOTHING = 0
    KNOWN = 1
    JUNK = 2
    UNKNOWN = 3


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
    """The address of that register above the UB; 0 until it is used."""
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
    has_unknown_floats: bool
    """Whether threads have read floats that a shape-only launch has not computed."""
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
    thread_sectors: Vector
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


def free_vectors(core: Core) -> None:
    logs = [core.logs[index].entries for index in range(4 * PIPES)]
    lists = core.output, core.finite_lanes, core.reports, core.declarations, core.published
    threads = core.thread_unit, core.thread_lines, core.thread_buckets, core.thread_stacks
    others = core.contested, core.loop.turns, core.lines, core.register_unit, core.thread_sectors
    for vector in (*lists, *others, *logs, *threads):
        python_api.PyMem_RawFree(ctypes.c_void_p(vector.data))
