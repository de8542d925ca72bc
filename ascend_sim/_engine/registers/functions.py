"""The life of a vector function, which the pipes and their checks take as one instruction."""

import ctypes

from ascend_sim._base.operations import Op
from ascend_sim._compile.memory import (
    address_of,
    fill_bytes,
    least,
    most,
    raise_to,
    trailing_zeros,
)
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.checks.unknowns import set_known
from ascend_sim._engine.datapath.sweep import begin, require_support, touch
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.growing import reserve
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import NO_BUFFER, PipeIndex
from ascend_sim._engine.registers.state import (
    ALIGNMENT,
    GENERATIONS,
    MAKERS,
    MASK_BYTES,
    REGISTER_PITCH,
    UNIT_BYTES,
    VECTOR_BYTES,
    Storer,
    Stream,
    aligned,
    storers,
    unit_of,
)
from ascend_sim._engine.timing.timeline import occupy

_OPS = len(Op)
_STORER_BYTES = ctypes.sizeof(Storer)
_POOL_BYTES = MAKERS * GENERATIONS * 2 * REGISTER_PITCH
_ISSUE_WIDTH = 2
"""The loads, and the arithmetic instructions, that start in one cycle."""
MERGED_GAP_BYTES = 31
"""Rows that are padded to whole blocks count as one range."""

_OUTSIDE_FUNCTION = Fault(
    "unsupported",
    "registers exist only inside a vector function",
    "call this code through vf_call or asc_vf_call, or put it in a __VEC_SCOPE__",
)
_TAIL_HELD = Fault(
    "state-left",
    "the last bytes of this unaligned store are still in its register when the function ends",
    "call store_un_align_post after the last store of each run",
)


@routine
def _equip(core: Core) -> None:
    """Give the core its register unit. Only the pages that a kernel uses are ever touched."""
    span = core.chip[0].ub_bytes + 4 * VECTOR_BYTES
    records = ALIGNMENT + UNIT_BYTES + span // 8 + span // VECTOR_BYTES * _STORER_BYTES
    reserve(core.register_unit, records + ALIGNMENT + _POOL_BYTES, 1)
    core.register_unit.count = core.chip[0].ub_bytes
    fill_bytes(core.register_unit.data, 0, records)
    unit = unit_of(core)
    unit.unordered = address_of(unit) + UNIT_BYTES
    unit.storers = storers(unit.unordered + span // 8)
    unit.pool = aligned(core.register_unit.data + records)
    unit.job.rows = 1
    fill_bytes(address_of(unit.zeros.written), 0xFF, 2 * MASK_BYTES)


@routine
def enter_function(core: Core) -> None:
    """Start a vector function, unless one is running."""
    core.block.vector_depth += 1
    if core.block.vector_depth > 1:
        return
    require_support(core, Op.VECTOR_FUNCTION, tags.UINT8)
    core.job.operands[0].dtype = tags.UINT8
    begin(core, Op.VECTOR_FUNCTION, PipeIndex.V, 0)
    if core.register_unit.count != core.chip[0].ub_bytes:
        _equip(core)
    order_stores(core)
    unit = unit_of(core)
    unit.function += 1
    unit.site = core.site
    unit.open_streams = 0
    unit.held_tails = 0
    unit.has_unknowns = False
    unit.loads, unit.stores = 0, 0
    if core.settings.timing:
        fill_bytes(address_of(unit.cycles), 0, 8 * _OPS)


@routine
def leave_function(core: Core) -> None:
    core.block.vector_depth -= 1
    if core.block.vector_depth > 0:
        return
    unit = unit_of(core)
    if unit.held_tails > 0:
        core.site = unit.held_site
        report(core, _TAIL_HELD)
    core.site = unit.site
    core.job.op, core.job.arity = Op.VECTOR_FUNCTION, 0
    core.job.operands[0].owner = NO_BUFFER
    if core.settings.timing:
        occupy(core, core.chip[0].vector_fixed_ns + _cycles(core) * core.chip[0].cycle_ns, 0.0, 0)
    while unit.open_streams:
        stream = unit.streams[trailing_zeros(unit.open_streams)]
        unit.open_streams &= unit.open_streams - 1
        close_range(core, stream)
        note_use(core, stream.owner, stream.is_write)


@routine
def note_use(core: Core, owner: int, is_write: bool) -> None:
    """Make the scalar unit's later uses of a buffer wait for pipe V's last instruction."""
    buffer, done = core.buffers[owner], core.block.pipes[PipeIndex.V].done
    raise_to(buffer.touched_at, done)
    buffer.toucher_site = core.site
    if is_write:
        raise_to(buffer.written_at, done)
        buffer.writer_site = core.site


@routine
def _cycles(core: Core) -> float:
    """Return the time of the busiest resource. A slow operation has one unit of its own."""
    unit = unit_of(core)
    total = 0.0
    longest = float(most(unit.stores, unit.loads // _ISSUE_WIDTH))
    for op in range(_OPS):
        cycles = unit.cycles[op]
        if cycles > 0:
            capability = core.chip[0].capabilities[op]
            core.block.result.is_unmeasured |= not capability.is_measured
            total += cycles
            longest = cycles if capability.cycles > 1 and cycles > longest else longest
    return total / _ISSUE_WIDTH if total / _ISSUE_WIDTH > longest else longest


@inline
def inside_function(op: int) -> Core:
    core = current_core()
    core.job.op = op
    if core.block.vector_depth == 0:
        report(core, _OUTSIDE_FUNCTION)
    return core


@inline
def issue(op: int, dtype: int, width: int = VECTOR_BYTES) -> Core:
    """Count an operation on `width` bytes of registers."""
    core = inside_function(op)
    if core.settings.timing:
        capability = core.chip[0].capabilities[op]
        cycles = capability.cycles_16bit if tags.bits_of(dtype) <= 16 else capability.cycles
        unit_of(core).cycles[op] += cycles * (width // VECTOR_BYTES)
    return core


@routine
def order_stores(core: Core) -> None:
    """Let later loads see all the stores so far."""
    unit = unit_of(core)
    first = unit.unordered_start >> 3
    fill_bytes(unit.unordered + first, 0, (unit.unordered_end + 7 >> 3) - first)
    unit.unordered_start, unit.unordered_end = 0, 0


@inline
def extend_range(core: Core, stream: Stream, start: int, end: int) -> None:
    """Add an access, within the stream's buffer, to what the function has touched."""
    if start <= stream.end + MERGED_GAP_BYTES and end + MERGED_GAP_BYTES >= stream.start:
        stream.start, stream.end = least(start, stream.start), most(end, stream.end)
    else:
        close_range(core, stream)
        stream.start, stream.end = start, end


@routine
def close_range(core: Core, stream: Stream) -> None:
    """Check a stream's range against the other pipes, as an operand of the function."""
    if stream.start < stream.end:
        operand = core.job.operands[0]
        operand.address, operand.end = stream.start, stream.end
        operand.length, operand.pitch = stream.end - stream.start, 0
        operand.owner, operand.dtype = stream.owner, stream.dtype
        site, core.site = core.site, stream.site
        touch(core, operand, 1, stream.is_write)
        core.site = site
        if stream.is_write and core.settings.shape_only:
            set_known(core, operand, 1, not unit_of(core).has_unknowns)
    stream.start, stream.end = -VECTOR_BYTES, -VECTOR_BYTES
