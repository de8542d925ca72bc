"""Flags, barriers, atomic modes and the data cache."""

from ascend_sim._base.features import Feature
from ascend_sim._base.operations import Op
from ascend_sim._base.remedies import Remedy
from ascend_sim._base.soc import BLOCK_BYTES
from ascend_sim._compile.memory import uint32s
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.data_cache import flush_cache, flush_line
from ascend_sim._engine.checks.faults import Fault, report, require_range
from ascend_sim._engine.checks.logs import excuse_clearing
from ascend_sim._engine.checks.taint import require_written
from ascend_sim._engine.checks.unknowns import is_unknown
from ascend_sim._engine.datapath.bounds import confine
from ascend_sim._engine.datapath.sweep import require_support
from ascend_sim._engine.isa.dtypes import DataType
from ascend_sim._engine.isa.enums import CacheLine, DcciDst, HardEvent, MemDsbT, PipeID
from ascend_sim._engine.isa.forms import form, instruction
from ascend_sim._engine.isa.tensors import GlobalTensor, LocalTensor, View, bind
from ascend_sim._engine.machine import flags
from ascend_sim._engine.machine.blocks import barrier
from ascend_sim._engine.machine.budget import spend
from ascend_sim._engine.machine.chip import has
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.polling import note_flush
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import PIPES, PipeIndex

_NO_SUCH_EVENT = Fault("bad-parameter", "{0} is not a HardEvent between a vector core's pipes")
_NO_SUCH_BARRIER = Fault(
    "bad-parameter", "pipe_barrier takes PIPE_V, PIPE_MTE2, PIPE_MTE3 or PIPE_ALL, not pipe {0}"
)
_NO_HARDWARE_BARRIER = Fault(
    "unsupported",
    "{soc} has no hardware barrier",
    "on 310P and 910, use sync_all(gm_workspace, ub_workspace)",
)
_WAITS_FOR_CUBES = Fault(
    "deadlock",
    "sync_all never ends: with is_aiv_only=False it waits for cube cores, and none was launched",
    "leave is_aiv_only true in a kernel that uses only vector cores",
)
_NO_SOFTWARE_BARRIER = Fault("unsupported", "{soc} has no barrier between cores")
_SOME_CORES_ONLY = Fault(
    "unsupported", "used_cores is {0} of {1} blocks; only a barrier of all blocks is modelled"
)
_WORKSPACE_NOT_ZEROED = Fault(
    "bad-parameter",
    "{buffer} must start as zeros, or a core may pass the barrier too early",
    "zero it on the host, or all of it on every core",
)
_NO_DATA_CACHE_CONTROL = Fault("unsupported", "{soc} cannot flush its data cache")


def _event_table() -> tuple[int, ...]:
    table = [-1] * (max(HardEvent) + 1)
    for event in HardEvent:
        source, target = (PipeIndex[name] for name in event.name.split("_"))
        table[event] = source * PIPES + target
    return tuple(table)


_EVENTS = _event_table()


@routine
def engine_event(core: Core, event: int) -> int:
    index = _EVENTS[event] if 0 <= event < len(_EVENTS) else -1
    if index < 0:
        report(core, _NO_SUCH_EVENT, event)
    return index


@inline
def checked_event_id(core: Core, event_id: int) -> int:
    require_range(core, "event_id", event_id, 0, core.chip[0].event_ids - 1)
    return event_id


@instruction
def set_flag(event: HardEvent, event_id: int = 0) -> None:
    """Set flag X_Y once pipe X's earlier work is complete. Ids are 0 to 7; on 910, 0 to 3."""
    core = current_core()
    spend(core)
    flags.set_flag(core, engine_event(core, event), checked_event_id(core, event_id))


@instruction
def wait_flag(event: HardEvent, event_id: int = 0) -> None:
    """Hold pipe Y until flag X_Y is set, and clear it. The set must come first in the program."""
    core = current_core()
    spend(core)
    flags.wait_flag(core, engine_event(core, event), checked_event_id(core, event_id))


@instruction
def pipe_barrier(pipe: PipeID) -> None:
    """Finish a pipe's earlier instructions before its later ones. `PIPE_ALL` drains every pipe."""
    core = current_core()
    spend(core)
    if pipe == PipeID.PIPE_ALL:
        if core.settings.remedy != Remedy.NO_BARRIERS:
            flags.drain(core)
    elif pipe == PipeID.PIPE_V:
        flags.finish_pipe(core, PipeIndex.V, PipeIndex.V)
    elif pipe == PipeID.PIPE_MTE2:
        flags.finish_pipe(core, PipeIndex.MTE2, PipeIndex.MTE2)
    elif pipe == PipeID.PIPE_MTE3:
        flags.finish_pipe(core, PipeIndex.MTE3, PipeIndex.MTE3)
    else:
        report(core, _NO_SUCH_BARRIER, pipe)


@form
def sync_all(is_aiv_only: bool = True) -> None:
    """Drain this core's pipes and wait for every block. It does not flush the data cache.

    The hardware form is on 950 and A2. The software form is on all but 310B; each workspace
    needs 32 bytes a block, and the one in global memory must start as zeros: from the host,
    or because every core clears all of it.
    """
    core = current_core()
    if not has(core, Feature.HARDWARE_BARRIER):
        report(core, _NO_HARDWARE_BARRIER)
    if not is_aiv_only:
        report(core, _WAITS_FOR_CUBES)
    barrier(core)


@form
def sync_all(
    gm_workspace: GlobalTensor,
    ub_workspace: LocalTensor,
    used_cores: int = 0,
    is_aiv_only: bool = True,
) -> None:
    core = current_core()
    blocks = core.settings.block_dim
    require_software_barrier(core)
    if used_cores != 0 and used_cores != blocks:
        report(core, _SOME_CORES_ONLY, used_cores, blocks)
    core.job.op = Op.SYNC_ALL
    fits_workspace(core, ub_workspace, blocks * BLOCK_BYTES)
    if fits_workspace(core, gm_workspace, blocks * BLOCK_BYTES):
        excuse_clearing(core, gm_workspace._address, gm_workspace._address + blocks * BLOCK_BYTES)
        require_zeroed(core, gm_workspace, core.block.index * BLOCK_BYTES, blocks * BLOCK_BYTES)
    barrier(core)


@inline
def require_software_barrier(core: Core) -> None:
    if not has(core, Feature.SOFTWARE_BARRIER):
        report(core, _NO_SOFTWARE_BARRIER)


@routine
def fits_workspace(core: Core, workspace: View, size: int) -> bool:
    bind(core, 0, workspace)
    core.job.counter = 0
    core.job.operands[0].length = size
    return confine(core, core.job.operands[0], 1, True)


@routine
def require_zeroed(core: Core, workspace: View, offset: int, size: int) -> None:
    """Check that a workspace's `size` bytes are written, and that the flag at `offset` is 0."""
    operand = core.job.operands[0]
    if not fits_workspace(core, workspace, size) or is_unknown(core, operand, 1):
        return
    if core.settings.check:
        require_written(core, operand, 1)
    if uint32s(operand.host + offset)[0] != 0:
        report(core, _WORKSPACE_NOT_ZEROED, owner=operand.owner)


@routine
def _set_atomic(op: int, dtype: DataType) -> None:
    core = current_core()
    require_support(core, op, dtype._tag)
    core.block.modes.atomic_op = op
    core.block.modes.atomic_dtype = dtype._tag
    core.block.modes.atomic_site = core.site


@instruction
def set_atomic_add(dtype: DataType) -> None:
    """Make every later copy to global memory add to it, as `dtype`, until `set_atomic_none`."""
    _set_atomic(Op.ATOMIC_ADD, dtype)


@instruction
def set_atomic_max(dtype: DataType) -> None:
    """Make every later copy to global memory keep the larger value. 950 and A2 only."""
    _set_atomic(Op.ATOMIC_MAX, dtype)


@instruction
def set_atomic_min(dtype: DataType) -> None:
    """Make every later copy to global memory keep the smaller value. 950 and A2 only."""
    _set_atomic(Op.ATOMIC_MIN, dtype)


@instruction
def set_atomic_type(dtype: DataType) -> None:
    """Change the type of the atomic mode that is on, if one is."""
    if op := current_core().block.modes.atomic_op:
        _set_atomic(op, dtype)


@instruction
def set_atomic_none() -> None:
    """Go back to overwriting. Call it before the kernel ends."""
    current_core().block.modes.atomic_op = 0


@routine
def _clean(entire_type: int, dst: GlobalTensor) -> None:
    core = current_core()
    if not has(core, Feature.DATA_CACHE_CONTROL):
        report(core, _NO_DATA_CACHE_CONTROL)
    note_flush(core, dst._address, entire_type == CacheLine.ENTIRE_DATA_CACHE)
    if entire_type == CacheLine.ENTIRE_DATA_CACHE:
        flush_cache(core)
    else:
        flush_line(core, dst._address)


@form
def data_cache_clean_and_invalid(
    entire_type: CacheLine, dst: GlobalTensor, dcci_dst: DcciDst = DcciDst.CACHELINE_ALL
) -> None:
    """Write back and drop the data cache's line at `dst`, or all of its lines. Not on 910."""
    _clean(entire_type, dst)


@form
def data_cache_clean_and_invalid(
    entire_type: CacheLine, dcci_dst: DcciDst, dst: GlobalTensor
) -> None:
    _clean(entire_type, dst)


@instruction
def data_sync_barrier(arg0: MemDsbT) -> None:
    """Hold all later instructions until the scalar unit's accesses are complete."""
    flags.finish_pipe(current_core(), PipeIndex.S, PipeIndex.S)
