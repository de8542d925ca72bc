"""Runs the threads of a core, which the pipes and their checks take as one instruction.

Each thread runs until it ends or has to wait for others, and then the next one does. So results
are the same on every run, and threads that never wait cost one call each.
"""

from ascend_sim._base.operations import Op
from ascend_sim._base.soc import WARP_SIZE
from ascend_sim._compile.memory import address_of, fill_bytes, least, most, move_bytes
from ascend_sim._compile.routines import inline, routine
from ascend_sim._compile.stacks import (
    CAN_JUMP,
    JUMP_WORDS,
    jump_to,
    mark_return,
    stack_pointer,
    stack_room,
)
from ascend_sim._engine.checks.faults import Fault, report, require_range
from ascend_sim._engine.datapath.sweep import begin, require_support
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.blocks import call_kernel
from ascend_sim._engine.machine.budget import spend
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.growing import reserve
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import NO_BUFFER, PipeIndex
from ascend_sim._engine.registers.functions import note_use
from ascend_sim._engine.threads.grids import dissolve_grids, hand_over_grids
from ascend_sim._engine.threads.races import forget_lines, hand_over_ranges
from ascend_sim._engine.threads.sectors import forget_sectors
from ascend_sim._engine.threads.state import (
    BUFFERS,
    MAX_THREADS,
    UNIT_BYTES,
    Progress,
    unit_of,
)
from ascend_sim._engine.timing.timeline import occupy

_MEETINGS_IN_STAMP = 31
_STACK_MARGIN_BYTES = 512

_OUTSIDE_THREADS = Fault(
    "unsupported", "only a SIMT thread can make this call", "run this code through vf_call"
)
_NESTED = Fault("unsupported", "threads cannot start inside a thread or a vector function")
_CANNOT_WAIT = Fault(
    "unsupported",
    "threads cannot wait for each other with debug=True, or on Windows",
    "run this kernel compiled, on Linux or macOS",
)


@inline
def inside_thread() -> Core:
    core = current_core()
    if not core.block.is_in_threads:
        report(core, _OUTSIDE_THREADS)
    return core


@routine
def start_threads(core: Core, x: int, y: int, z: int) -> None:
    require_support(core, Op.THREADS, tags.UINT8)
    if core.block.is_in_threads or core.block.vector_depth:
        report(core, _NESTED)
    for extent in (x, y, z):
        require_range(core, "an extent of the threads", extent, 0, MAX_THREADS)
    require_range(core, "the number of threads", x * y * z, 0, MAX_THREADS)
    core.job.operands[0].dtype = tags.UINT8
    begin(core, Op.THREADS, PipeIndex.V, 0)
    reserve(core.thread_unit, UNIT_BYTES, 1)
    unit = unit_of(core)
    fill_bytes(address_of(unit), 0, address_of(unit.threads) - address_of(unit))
    unit.extents[0], unit.extents[1], unit.extents[2] = x, y, z
    unit.count, unit.site = x * y * z, core.site
    for warp in range(MAX_THREADS // WARP_SIZE):
        unit.warps[warp].meetings = 0
    if core.settings.timing:
        forget_sectors(core)
    core.thread_lines.count, core.thread_stacks.count = 0, 0
    forget_lines(core)
    core.block.is_in_threads = True


@inline
def _switch_to(core: Core, index: int) -> None:
    unit = unit_of(core)
    unit.current, unit.own_sectors = index, 0
    unit.stamp = unit.warps[index // WARP_SIZE].meetings % _MEETINGS_IN_STAMP * MAX_THREADS + index
    unit.threads[index].progress = Progress.DONE
    spend(core)


@inline
def start_next(core: Core) -> bool:
    """Make the next thread that has not run yet the current one, if there is one."""
    unit = unit_of(core)
    if unit.started == unit.count:
        return False
    unit.threads[unit.started].saved_capacity = 0
    _switch_to(core, unit.started)
    unit.started += 1
    return True


@routine
def finish_threads(core: Core) -> None:
    unit = unit_of(core)
    core.block.is_in_threads = False
    core.job.op, core.job.pipe, core.job.arity = Op.THREADS, PipeIndex.V, 0
    hand_over_grids(core)
    hand_over_ranges(core)
    core.site = unit.site
    if core.settings.timing:
        _time(core)


@inline
def _time(core: Core) -> None:
    """Other warps hide the latency, so the time is that of the traffic or else of the issue."""
    unit, chip = unit_of(core), core.chip[0]
    loaded, stored = unit.fetched_bytes[0], unit.fetched_bytes[1]
    moving = loaded * chip.load_ns_per_byte + stored * chip.store_ns_per_byte
    steps = (unit.count + unit.accesses + unit.meetings) / WARP_SIZE
    cycles = steps * chip.capabilities[Op.THREADS].cycles
    issuing = (cycles + unit.atomics * chip.capabilities[Op.THREAD_ATOMIC].cycles) * chip.cycle_ns
    core.job.operands[0].owner = NO_BUFFER
    occupy(core, chip.vector_fixed_ns + issuing, 0.0, loaded + stored, moving)
    for owner in range(BUFFERS):
        if unit.unwatched_reads[owner]:
            note_use(core, owner, unit.unwatched_reads[owner] < 0)


@routine
def _run_new_threads(core: Core, context: int) -> None:
    unit = unit_of(core)
    while start_next(core):
        core.context = context
        call_kernel(unit.code, unit.arguments)


@routine
def run_threads(core: Core, code: int, arguments: int) -> None:
    """Call `code(arguments)` as each thread."""
    unit, context = unit_of(core), core.context
    unit.code, unit.arguments = code, arguments
    if CAN_JUMP:
        unit.stack_base = stack_pointer()
        mark_return(address_of(unit.home))
    # A thread that has waited returns from here again, when it ends.
    _run_new_threads(core, context)
    if _has_ready_thread(core):
        _descend(core)
    core.context = context


@routine
def wait(core: Core, progress: int, line: int) -> None:
    """Set the current thread aside until the others have come."""
    unit, context = unit_of(core), core.context
    if unit.stack_base == 0:
        report(core, _CANNOT_WAIT)
    dissolve_grids(core)
    thread = unit.threads[unit.current]
    thread.progress, thread.site, thread.line = progress, core.site, line
    thread.place = stack_room(8 * JUMP_WORDS)
    unit.meetings += 1
    if not mark_return(thread.place):
        _set_aside(core)
    core.site, core.context = thread.site, context


@routine
def _set_aside(core: Core) -> None:
    unit, stacks = unit_of(core), core.thread_stacks
    thread = unit.threads[unit.current]
    thread.stack_low = stack_pointer()
    size = unit.stack_base - thread.stack_low
    if size > thread.saved_capacity:
        thread.saved_offset, thread.saved_capacity = stacks.count, size
        reserve(stacks, stacks.count + size, 1)
        stacks.count += size
    move_bytes(stacks.data + thread.saved_offset, thread.stack_low, size)
    jump_to(address_of(unit.home))


@routine
def _descend(core: Core) -> None:
    """Move the stack pointer below the frames that are about to come back."""
    unit = unit_of(core)
    depth = stack_pointer() - unit.threads[unit.current].stack_low
    _bring_back(core, stack_room(most(depth, 0) + _STACK_MARGIN_BYTES))


@routine
def _bring_back(core: Core, room: int) -> None:
    unit = unit_of(core)
    thread = unit.threads[unit.current]
    size = unit.stack_base - thread.stack_low
    move_bytes(thread.stack_low, core.thread_stacks.data + thread.saved_offset, size)
    jump_to(thread.place)


@routine
def _has_ready_thread(core: Core) -> bool:
    """Make the next thread that can go on the current one. A warp goes as far as it can."""
    unit = unit_of(core)
    warps = (unit.count + WARP_SIZE - 1) // WARP_SIZE
    if unit.meetings == 0:
        return False
    for turn in range(2 * warps):
        if turn == warps and not _lift_barrier(core):
            return False
        first = (unit.current // WARP_SIZE + turn if turn < warps else turn - warps) % warps
        index = _ready_lane(core, first)
        if index >= 0:
            _switch_to(core, index)
            return True
    return False


@inline
def _lift_barrier(core: Core) -> bool:
    """All threads have ended or are at the barrier."""
    unit = unit_of(core)
    is_any_waiting = False
    for index in range(unit.count):
        if unit.threads[index].progress == Progress.AT_BARRIER:
            unit.threads[index].progress = Progress.READY
            is_any_waiting = True
    unit.barriers += 1
    return is_any_waiting


@routine
def _ready_lane(core: Core, number: int) -> int:
    """Return a thread of a warp that can go on, or -1.

    If its lanes wait at different calls, those at the first line meet first, as they are behind.
    """
    unit, warp = unit_of(core), unit_of(core).warps[number]
    first = number * WARP_SIZE
    end = least(first + WARP_SIZE, unit.count)
    leader = -1
    for index in range(first, end):
        thread = unit.threads[index]
        if thread.progress == Progress.READY:
            return index
        is_behind = leader < 0 or thread.line < unit.threads[leader].line
        leader = index if thread.progress == Progress.IN_WARP and is_behind else leader
    if leader < 0:
        return -1
    warp.meetings += 1
    warp.lanes, warp.has_total, warp.values = 0, False, warp.brought
    for index in range(leader, end):
        thread = unit.threads[index]
        if thread.progress == Progress.IN_WARP and thread.site == unit.threads[leader].site:
            thread.progress = Progress.READY
            warp.lanes |= 1 << index - first
    return leader
