"""Flags and turns between vector cores."""

from ascend_sim._base.features import Feature
from ascend_sim._base.operations import Op
from ascend_sim._base.soc import BLOCK_BYTES
from ascend_sim._compile.layouts import offset_of
from ascend_sim._compile.memory import address_of, atomic_add, least, most
from ascend_sim._compile.records import Value
from ascend_sim._compile.routines import routine
from ascend_sim._engine.checks.faults import Fault, report, require_range
from ascend_sim._engine.checks.logs import close_logs
from ascend_sim._engine.isa.enums import PipeID
from ascend_sim._engine.isa.forms import instruction
from ascend_sim._engine.isa.sync import fits_workspace, require_software_barrier, require_zeroed
from ascend_sim._engine.isa.tensors import GlobalAddress, GlobalTensor, LocalTensor
from ascend_sim._engine.machine import signals
from ascend_sim._engine.machine.blocks import end_round
from ascend_sim._engine.machine.chip import has
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.flags import drain, learn
from ascend_sim._engine.machine.signals import Channel, begin_meeting, channel_of
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import PipeIndex

_ALL_CORES, _PAIR = 0, 1
_GROUP_MEMBER_BYTES = 512
_WAITS_OFFSET = offset_of(Channel, "waits")

_NO_FLAGS = Fault("unsupported", "{soc} has no flags between cores")
_CUBE_MODE = Fault(
    "unsupported",
    "mode {0} of {op} meets a cube core, which is not modelled",
    "mode 0 is among all vector cores, and mode 1 between the two of a pair",
)
_NO_TURNS = Fault(
    "bad-parameter",
    "wait_pre_block polls a workspace that nothing has readied",
    "call init_determine_compute_workspace first",
)
_NO_SUCH_PIPE = Fault("bad-parameter", "{op} takes PIPE_V, PIPE_MTE2 or PIPE_MTE3, not pipe {0}")


@routine
def _begin_flag(op: int, flag_id: int, mode_id: int) -> Core:
    core = current_core()
    if not has(core, Feature.HARDWARE_BARRIER):
        report(core, _NO_FLAGS)
    begin_meeting(core, op)
    require_range(core, "flag_id", flag_id, 0, signals.FLAG_IDS - 1)
    if mode_id != _ALL_CORES and mode_id != _PAIR:
        report(core, _CUBE_MODE, mode_id)
    return core


@instruction
def cross_core_set_flag(flag_id: int, mode_id: int, pipe: PipeID) -> None:
    """Tell other cores once a pipe's earlier work is complete. Ids are 0 to 15. 950 and A2 only.

    Mode 0 is among all blocks, and mode 1 between blocks 2k and 2k + 1.
    """
    core = _begin_flag(Op.CROSS_CORE_SET_FLAG, flag_id, mode_id)
    if pipe != PipeID.PIPE_V and pipe != PipeID.PIPE_MTE2 and pipe != PipeID.PIPE_MTE3:
        report(core, _NO_SUCH_PIPE, pipe)
    source = PipeIndex.MTE2 if pipe == PipeID.PIPE_MTE2 else PipeIndex.MTE3
    source = PipeIndex.V if pipe == PipeID.PIPE_V else source
    modes = core.block.modes
    modes.pair_flags = modes.pair_flags & ~(1 << flag_id) | mode_id << flag_id
    core.flag_clocks[flag_id] = core.block.pipes[source].seen
    core.flag_clocks[flag_id][source] = core.block.pipes[source].issued
    first = signals.PAIR_FLAGS if mode_id == _PAIR else signals.ALL_FLAGS
    signals.send(core, channel_of(core, core.block.index, first + flag_id), source)


@instruction
def cross_core_wait_flag(flag_id: int, mode_id: int = 0, pipe: PipeID = PipeID.PIPE_S) -> None:
    """Hold all later instructions until every block of the flag's last mode has set it."""
    core = _begin_flag(Op.CROSS_CORE_WAIT_FLAG, flag_id, mode_id)
    block, blocks = core.block, core.settings.block_dim
    is_pair = block.modes.pair_flags >> flag_id & 1
    index = flag_id + (signals.PAIR_FLAGS if is_pair else signals.ALL_FLAGS)
    own = channel_of(core, block.index, index)
    own.waits += 1
    first = block.index & -2 if is_pair else 0
    end_round(core)
    epoch = 0
    for other in range(first, least(first + 2, blocks) if is_pair else blocks):
        epoch = most(epoch, signals.receive(core, channel_of(core, other, index), own.waits))
    # A later set of the same flag has replaced the clock of the one that this wait is for.
    if own.waits == own.signals.count:
        learn(core, PipeIndex.S, core.flag_clocks[flag_id])
    signals.pass_epoch(core, epoch)


@routine
def _begin_in_memory(
    op: int, gm_workspace: GlobalTensor, gm_blocks: int, ub_workspace: LocalTensor, ub_blocks: int
) -> Core:
    """Start a call that polls global memory, and so drains the core's pipes."""
    core = current_core()
    require_software_barrier(core)
    begin_meeting(core, op)
    fits_workspace(core, ub_workspace, ub_blocks * BLOCK_BYTES)
    fits_workspace(core, gm_workspace, gm_blocks * BLOCK_BYTES)
    drain(core)
    return core


@routine
def _event_channel(
    op: int, gm_workspace: GlobalTensor, ub_workspace: LocalTensor, block_idx: int, event_id: int
) -> Channel:
    core = current_core()
    require_range(core, "block_idx", block_idx, 0, core.settings.block_dim - 1)
    require_range(core, "event_id", event_id, 0, signals.EVENT_IDS - 1)
    place = event_id * core.settings.block_dim + block_idx
    _begin_in_memory(op, gm_workspace, place + 1, ub_workspace, 1)
    require_zeroed(core, gm_workspace, place * BLOCK_BYTES, (place + 1) * BLOCK_BYTES)
    close_logs(core)
    return channel_of(core, block_idx, signals.EVENTS + event_id)


@routine
def _send_and_move_on(core: Core, channel: Channel, pipe: int = PipeIndex.S) -> None:
    """What the sender does from now on is no longer ordered before the receiver's accesses."""
    signals.send(core, channel, pipe)
    signals.pass_epoch(core, core.block.epoch)


@instruction
def ib_set(
    gm_workspace: GlobalTensor,
    ub_workspace: LocalTensor,
    block_idx: int,
    event_id: int,
    is_aiv_only: bool = True,
) -> None:
    """Drain this core's pipes, and release one `ib_wait` that has the same two numbers.

    The workspace has 32 bytes for each block and event, and starts as zeros.
    """
    channel = _event_channel(Op.IB_SET, gm_workspace, ub_workspace, block_idx, event_id)
    _send_and_move_on(current_core(), channel)


@instruction
def ib_wait(
    gm_workspace: GlobalTensor,
    ub_workspace: LocalTensor,
    block_idx: int,
    event_id: int,
    is_aiv_only: bool = True,
) -> None:
    """Drain this core's pipes, and wait for an `ib_set`."""
    channel = _event_channel(Op.IB_WAIT, gm_workspace, ub_workspace, block_idx, event_id)
    core = current_core()
    number = atomic_add(address_of(channel) + _WAITS_OFFSET, 1) + 1
    signals.pass_epoch(core, signals.receive(core, channel, number))


@routine
def _begin_turn(op: int, gm_workspace: GlobalTensor, ub_workspace: LocalTensor) -> Core:
    blocks = current_core().settings.block_dim
    core = _begin_in_memory(op, gm_workspace, blocks, ub_workspace, blocks + 1)
    close_logs(core)
    return core


@instruction
def init_determine_compute_workspace(gm_workspace: GlobalTensor, ub_workspace: LocalTensor) -> None:
    """Ready the workspaces of the next two calls: 32 bytes a block, and in the UB 32 more."""
    core = _begin_turn(Op.WAIT_PRE_BLOCK, gm_workspace, ub_workspace)
    core.block.modes.has_turns = True


@instruction
def wait_pre_block(gm_workspace: GlobalTensor, ub_workspace: LocalTensor) -> None:
    """Wait for this block's turn. Turns go round the blocks in order, from block 0."""
    core = _begin_turn(Op.WAIT_PRE_BLOCK, gm_workspace, ub_workspace)
    if not core.block.modes.has_turns:
        report(core, _NO_TURNS)
    index, blocks = core.block.index, core.settings.block_dim
    own = channel_of(core, index, signals.CHAIN)
    own.waits += 1
    number = own.waits - (index == 0)
    if number:
        previous = channel_of(core, (index + blocks - 1) % blocks, signals.CHAIN)
        signals.pass_epoch(core, signals.receive(core, previous, number))


@instruction
def notify_next_block(gm_workspace: GlobalTensor, ub_workspace: LocalTensor) -> None:
    """Drain this core's pipes, and end its turn."""
    core = _begin_turn(Op.NOTIFY_NEXT_BLOCK, gm_workspace, ub_workspace)
    _send_and_move_on(core, channel_of(core, core.block.index, signals.CHAIN))


class GroupBarrier(Value):
    """Some blocks wait until some others have all arrived. 950 and A2 only."""

    _channel: int
    _arrive_size: int
    _wait_size: int

    @instruction
    def __new__(
        cls, group_workspace: GlobalAddress, arrive_size: int, wait_size: int
    ) -> "GroupBarrier":
        """The workspace names the barrier, starts as zeros and has `get_workspace_len()` bytes."""
        core = _begin_flag(Op.GROUP_BARRIER, 0, _ALL_CORES)
        require_range(core, "arrive_size", arrive_size, 1, core.settings.block_dim)
        require_range(core, "wait_size", wait_size, 1, core.settings.block_dim)
        require_zeroed(core, group_workspace, 0, most(arrive_size, wait_size) * _GROUP_MEMBER_BYTES)
        channel = signals.group_of(core, group_workspace._address)
        return GroupBarrier._of(channel, arrive_size, wait_size)

    @instruction
    def arrive(self, arrive_index: int) -> None:
        """Arrive, once this core's stores so far are complete."""
        core = _begin_flag(Op.GROUP_BARRIER, 0, _ALL_CORES)
        require_range(core, "arrive_index", arrive_index, 0, self._arrive_size - 1)
        _send_and_move_on(core, channel_of(core, arrive_index, self._channel), PipeIndex.MTE3)

    @instruction
    def wait(self, wait_index: int) -> None:
        """Hold all later instructions until every arrival of this round."""
        core = _begin_flag(Op.GROUP_BARRIER, 0, _ALL_CORES)
        require_range(core, "wait_index", wait_index, 0, self._wait_size - 1)
        own = channel_of(core, wait_index, self._channel)
        number = atomic_add(address_of(own) + _WAITS_OFFSET, 1) + 1
        epoch = 0
        for other in range(self._arrive_size):
            arrivals = channel_of(core, other, self._channel)
            epoch = most(epoch, signals.receive(core, arrivals, number))
        signals.pass_epoch(core, epoch)

    @instruction
    def get_workspace_len(self) -> int:
        return most(self._arrive_size, self._wait_size) * _GROUP_MEMBER_BYTES
