"""The life of a block on a core: its start, its barriers and its end."""

import ctypes

from llvmlite import ir as llir
from numba.core import types

from ascend_sim._base.operations import Op
from ascend_sim._compile.callees import primitive
from ascend_sim._compile.layouts import offset_of
from ascend_sim._compile.memory import address_of, atomic_add, fill_bytes, most, raise_to
from ascend_sim._compile.routines import call_address, inline, routine
from ascend_sim._compile.units import Emitter
from ascend_sim._engine.checks.data_cache import flush_cache, publish_unflushed
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.checks.logs import close_logs
from ascend_sim._engine.machine.allocator import describe_ub, forget_declarations
from ascend_sim._engine.machine.flags import drain, report_flags_left, resume_after_wait
from ascend_sim._engine.machine.launch import Shared
from ascend_sim._engine.machine.locks import acquire, release
from ascend_sim._engine.machine.masks import reset_mask
from ascend_sim._engine.machine.queues import close_queues
from ascend_sim._engine.machine.sampling import NO_SAMPLE, next_sample
from ascend_sim._engine.machine.signals import begin_meeting
from ascend_sim._engine.machine.state import REUSE_SAMPLES, Block, Core
from ascend_sim._engine.machine.storage import (
    FIRST_TENSOR,
    NO_BUFFER,
    PIPES,
    REGISTER_BYTES,
    REGISTERS,
    WHOLE_UB,
    PipeIndex,
)
from ascend_sim._engine.machine.strides import LEAST_TURNS, NO_TURNS
from ascend_sim._engine.machine.totals import hand_in
from ascend_sim._engine.machine.turns import wait_until, wake_others
from ascend_sim._engine.timing.profile import clear_profile

FINISHED = 1 << 62
REGISTER_ALIGNMENT = 512

_BLOCK_BYTES = ctypes.sizeof(Block)
_NEXT_BLOCK_OFFSET = offset_of(Shared, "next_block")
_ARRIVALS_OFFSET = offset_of(Shared, "arrivals")

_ATOMIC_LEFT = Fault(
    "state-left",
    "atomic mode is still on when the kernel ends, so the next kernel's stores would combine too",
    "call set_atomic_none() after the last atomic store",
)
_COUNTER_LEFT = Fault(
    "state-left",
    "the mask is still in counter mode when the kernel ends",
    "call set_mask_norm() and reset_mask() after the last use",
)
_LOOPS_LEFT = Fault(
    "state-left",
    "the loops that are set here are still in force when the kernel ends",
    "call reset_loop_mode_para after the last copy that needs them",
)
_MASK_LEFT = Fault(
    "state-left",
    "the mask that is set here is still in force when the kernel ends",
    "call reset_mask() after the last use",
    severity="warning",
)


@routine
def prepare(core: Core) -> None:
    """Ready a core, whose `shared` is set, for the blocks of a launch."""
    core.chip = core.shared[0].chip
    core.settings = core.shared[0].settings
    core.site = 0
    core.is_data_dependent = core.has_unknown_floats = False
    core.least_turns = LEAST_TURNS if core.settings.skips_turns else NO_TURNS
    core.reports.count = 0
    core.declarations.count = 0
    core.published.count = 0
    core.output.count = 0
    core.lines.count = 0
    if core.settings.profiles:
        clear_profile(core)
    for index in range(core.settings.tensor_count):
        core.buffers[FIRST_TENSOR + index] = core.shared[0].tensors[index]


@inline
def _claim_block(shared: Shared) -> int:
    index = next_sample(shared) if shared.is_sampling else NO_SAMPLE
    while index == NO_SAMPLE or (index <= shared.last_block and shared.results[index].is_taken):
        index = atomic_add(address_of(shared) + _NEXT_BLOCK_OFFSET, 1)
    return index


@routine
def start_block(core: Core) -> bool:
    """Claim the next block of the launch, if there is one."""
    index = _claim_block(core.shared[0])
    if index > core.shared[0].last_block:
        return False
    fill_bytes(address_of(core.block), 0, _BLOCK_BYTES)
    core.block.index = index
    core.block.result.is_taken = True
    core.shared[0].results[index].is_taken = True
    core.block.seat = index % core.chip[0].cores
    core.block.first_report = core.reports.count
    core.site = 0
    core.context = 0
    core.fuel = 0
    reset_mask(core)
    forget_declarations(core)
    ub_bytes = core.chip[0].ub_bytes
    registers = (ub_bytes + REGISTER_ALIGNMENT) & -REGISTER_ALIGNMENT
    describe_ub(core, NO_BUFFER, 0, 0, 0)
    describe_ub(core, WHOLE_UB, 0, ub_bytes, -1)
    core.buffers[WHOLE_UB].is_shared = True
    describe_ub(core, REGISTERS, registers, registers + REGISTER_BYTES, 1 << REGISTERS)
    for tensor in range(core.settings.tensor_count):
        buffer, fresh = core.buffers[FIRST_TENSOR + tensor], core.shared[0].tensors[tensor]
        buffer.unknown_start = fresh.unknown_start
        buffer.unknown_end = fresh.unknown_end
        buffer.stored_end = 0
        buffer.origin = fresh.origin
        buffer.read_by = fresh.read_by
        buffer.written_by = fresh.written_by
        buffer.has_spoilt_bytes = False
        buffer.written_at = fresh.written_at
        buffer.touched_at = fresh.touched_at
        buffer.last_line = 0
    if core.settings.timing:
        fill_bytes(address_of(core.reuse), 0, 16 * REUSE_SAMPLES)
    return True


@routine
def end_block(core: Core) -> None:
    """Do what the end of a kernel implies, and report what it leaves behind."""
    close_queues(core)
    report_flags_left(core)
    modes = core.block.modes
    if modes.atomic_op:
        core.site = modes.atomic_site
        report(core, _ATOMIC_LEFT)
    if modes.mask_site:
        core.site = modes.mask_site
        report(core, _COUNTER_LEFT if modes.mask_is_count else _MASK_LEFT)
    if site := modes.copy_loops[0].site or modes.copy_loops[1].site:
        core.site = site
        report(core, _LOOPS_LEFT)
    retire_block(core)


@routine
def retire_block(core: Core) -> None:
    """Publish the block's accesses and times, whether it ended or was stopped."""
    block = core.block
    for pipe in range(PIPES):
        block.result.busy[pipe] = block.pipes[pipe].busy
    site = core.site
    core.site = 0  # No line is to blame for this wait.
    drain(core)
    core.site = site
    close_logs(core)
    flush_cache(core)
    block.result.end = block.pipes[PipeIndex.S].free
    block.result.instructions = block.spent - core.fuel
    acquire(core.shared[0].mutex)
    hand_in(core)
    release(core.shared[0].mutex)
    results = core.shared[0].results
    block.result.progress = results[block.index].progress
    results[block.index] = block.result
    atomic_add(results[block.index], FINISHED)
    wake_others(core)


def _emit_kernel_call(at: Emitter, kernel: llir.Value, arguments: llir.Value) -> None:
    call_address(at, kernel, types.none(types.int64), [arguments])


@primitive(_emit_kernel_call)
def call_kernel(kernel: int, arguments: int) -> None: ...


@routine
def run_blocks(core: Core) -> None:
    while start_block(core):
        call_kernel(core.settings.kernel, core.settings.arguments)
        end_block(core)


@routine
def barrier(core: Core) -> None:
    """Drain the core's pipes, and wait for every other block."""
    begin_meeting(core, Op.SYNC_ALL)
    drain(core)
    close_logs(core)
    block, shared = core.block, core.shared[0]
    parity = block.barriers & 1
    last_arrival = shared.barrier_times[parity]
    acquire(shared.mutex)
    raise_to(last_arrival, block.pipes[PipeIndex.S].free)
    shared.barrier_epochs[parity] = most(shared.barrier_epochs[parity], block.epoch)
    shared.arrivals += 1
    release(shared.mutex)
    end_round(core)
    block.barriers += 1
    everyone = block.barriers * core.settings.block_dim
    wait_until(core, address_of(shared) + _ARRIVALS_OFFSET, everyone, False)
    block.epoch = shared.barrier_epochs[parity] + 1
    publish_unflushed(core)
    resume_after_wait(core, last_arrival)


@inline
def end_round(core: Core) -> None:
    """Let later blocks make their atomic stores, as this one is about to wait for them."""
    core.block.rounds += 1
    atomic_add(core.shared[0].results[core.block.index], 1)


@inline
def take_turn(core: Core) -> None:
    """Let all earlier blocks go first, so that atomic sums do not depend on host threads."""
    is_needed = not (core.settings.private_atomics or core.settings.shape_only)
    if is_needed and core.block.result.turn <= core.block.rounds:
        _wait_for_earlier_blocks(core)


@routine
def _wait_for_earlier_blocks(core: Core) -> None:
    """Wait until each has ended or reached the next barrier."""
    results = core.shared[0].results
    turn = core.block.rounds + 1
    for earlier in range(core.block.index - 1, -1, -1):
        if atomic_add(results[earlier], 0) < turn:
            wait_until(core, address_of(results[earlier]), turn, True)
        if results[earlier].turn == turn:
            break  # It has waited for those before it.
    core.block.result.turn = turn
    results[core.block.index].turn = turn
