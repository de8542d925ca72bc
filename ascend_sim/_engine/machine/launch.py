"""What the cores of a launch have in common: the chip, the settings and the results."""

from typing import Annotated

from ascend_sim._base.dtypes import DTYPES
from ascend_sim._base.operations import Op
from ascend_sim._compile.layouts import Layout, Pointer, layout
from ascend_sim._engine.machine.growing import Vector
from ascend_sim._engine.machine.storage import PIPES, Buffer, Time, Total

MAX_GROUPS = 16
DTYPE_COUNT = len(DTYPES)


@layout
class TraceEvent(Layout):
    site: int
    op: int
    pipe: int
    detail: int
    start: Time
    end: Time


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
