"""The core's special registers, and calls that only hint."""

from ascend_sim._base.features import Feature
from ascend_sim._base.operations import Op
from ascend_sim._compile.carriers import Element, Number
from ascend_sim._compile.memory import address_of, number
from ascend_sim._compile.routines import routine
from ascend_sim._engine.checks.faults import Fault, report, require_range
from ascend_sim._engine.datapath.scalars import peek, read_element, write_element
from ascend_sim._engine.datapath.sweep import require_support
from ascend_sim._engine.isa.casts import set_deq_scale
from ascend_sim._engine.isa.dtypes import DataType
from ascend_sim._engine.isa.forms import instruction
from ascend_sim._engine.isa.tensors import GlobalAddress, GlobalTensor, bind
from ascend_sim._engine.machine.budget import spend
from ascend_sim._engine.machine.chip import has
from ascend_sim._engine.machine.control import KEEPS_INFINITIES, STEERS_ALL_CASTS, WRAPS_INTEGERS
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.flags import finish_pipe
from ascend_sim._engine.machine.masks import reset_mask
from ascend_sim._engine.machine.state import Core, Kept, KeptState
from ascend_sim._engine.machine.storage import PipeIndex
from ascend_sim._engine.timing.timeline import spend_scalar

_CONTROL_AT_START = STEERS_ALL_CASTS | KEEPS_INFINITIES
_IDLE_CONTROL_BITS = 1 << 50 | 1 << 45
"""These steer only the cube unit, or a mode that stays off."""

_NOTHING_KEPT = Fault(
    "uninitialized-read",
    "no earlier reduction of {0:dtype} has left its result in this register",
    "call it right after the reduction, with the same type",
)
_JUNK_KEPT = Fault(
    "uninitialized-read",
    "this reads the result of a reduction over data that nothing wrote",
    "write those bytes first, or narrow the count or mask to the valid elements",
)
_OTHER_MODE = Fault(
    "unsupported",
    "ascend-sim does not have the mode that {2} in bits {0} to {1} of CTRL selects",
    "for atomic stores, use set_atomic_add and its like",
)


@routine
def kept_value(core: Core, kept: Kept, dtype: int) -> Number:
    finish_pipe(core, PipeIndex.V, PipeIndex.S)
    if kept.state == KeptState.NOTHING or kept.dtype != dtype:
        report(core, _NOTHING_KEPT, dtype)
        return number(0, 0.0)
    if kept.state == KeptState.JUNK:
        report(core, _JUNK_KEPT, earlier_site=kept.site)
    core.is_data_dependent |= kept.state == KeptState.UNKNOWN
    return peek(address_of(kept), dtype)


@instruction
def get_reduce_repeat_sum_spr(dtype: DataType) -> Element:
    """Wait for pipe V, and return the last `reduce_sum` in the count form. 950 and A2 only."""
    core = current_core()
    require_support(core, Op.GET_REDUCE_REPEAT_SUM_SPR, dtype._tag)
    return kept_value(core, core.block.modes.sum, dtype._tag)


@instruction
def get_reduce_repeat_max_min_spr(dtype: DataType) -> Element:
    """Wait for pipe V, and return the last reduction's extreme over all its repeats.

    The reduction is a `whole_reduce_max`, a `reduce_max` or their like. A2 and 310P only.
    """
    core = current_core()
    require_support(core, Op.GET_REDUCE_REPEAT_MAX_MIN_SPR, dtype._tag)
    return kept_value(core, core.block.modes.extreme, dtype._tag)


@instruction
def get_reduce_repeat_max_min_index() -> int:
    """Return the index of that extreme, after a `whole_reduce_max` or `whole_reduce_min`."""
    return current_core().block.modes.extreme.index


@instruction
def get_system_cycle() -> int:
    """Return pipe S's time in ticks of 20 ns, or on 950 of 1 ns.

    It is the time with memory to itself. Without `Device(timing=True)` it counts instructions.
    """
    core = current_core()
    spend(core)
    if not core.settings.timing:
        return core.block.spent - core.fuel
    tick_ns = 1.0 if has(core, Feature.REGISTER_VECTOR_UNIT) else 20.0
    return int(core.block.pipes[PipeIndex.S].free[0] / tick_ns)


@routine
def _control_field(core: Core, start_bit: int, end_bit: int) -> int:
    require_range(core, "start_bit", start_bit, 0, 63)
    require_range(core, "end_bit", end_bit, start_bit, 63)
    return -1 << start_bit & ~(-2 << end_bit)


@instruction
def get_ctrl_spr(start_bit: int, end_bit: int) -> int:
    """Return some bits of the control register."""
    core = current_core()
    field = _control_field(core, start_bit, end_bit)
    return ((_CONTROL_AT_START ^ core.block.modes.control_changes) & field) >> start_bit


@instruction
def set_ctrl_spr(start_bit: int, end_bit: int, value: int) -> None:
    """Set some bits of the control register. A mode that would change results is refused.

    Bit 48 may be cleared, but no 16-bit float may be computed until it is set again.
    """
    core = current_core()
    field, modes = _control_field(core, start_bit, end_bit), core.block.modes
    changes = (value << start_bit ^ _CONTROL_AT_START) & field
    wraps = WRAPS_INTEGERS if has(core, Feature.REGISTER_VECTOR_UNIT) else 0
    if changes & ~(_IDLE_CONTROL_BITS | STEERS_ALL_CASTS | KEEPS_INFINITIES | wraps):
        report(core, _OTHER_MODE, start_bit, end_bit, value)
    modes.control_changes = modes.control_changes & ~field | changes


@instruction
def read_gm_by_pass_dcache(addr: GlobalAddress) -> Element:
    """Read one element on pipe S, straight from memory."""
    core = current_core()
    bind(core, 0, addr)
    return read_element(core, 0, False)


@instruction
def write_gm_by_pass_dcache(addr: GlobalAddress, value: Number) -> None:
    """Write one element on pipe S, straight to memory, so that cores may share its line."""
    core = current_core()
    bind(core, 0, addr)
    write_element(core, 0, value, False)


@instruction
def init_soc_state() -> None:
    """Reset the atomic mode and the mask, as a kernel that makes no TPipe must."""
    core = current_core()
    core.block.modes.atomic_op = 0
    core.block.modes.mask_is_count = False
    reset_mask(core)
    if has(core, Feature.REGISTER_VECTOR_UNIT):
        set_deq_scale(1.0)


@routine
def _issue_hint() -> None:
    core = current_core()
    spend(core)
    spend_scalar(core, core.chip[0].issue_ns)


@instruction
def data_cache_preload(src: GlobalTensor, cache_offset: int) -> None:
    """Hint at a scalar read. It takes an issue slot; the model has no cache misses to save."""
    _issue_hint()


@instruction
def icache_preload(pre_fetch_len: int) -> None:
    """Hint at the next instructions; likewise."""
    _issue_hint()


@instruction
def set_next_task_start() -> None:
    """Let the next kernel start early. Here a launch always starts after the last has ended."""
    _issue_hint()


@instruction
def wait_pre_task_end() -> None:
    """Wait for the previous kernel, which here has always ended."""
    _issue_hint()
