"""Cast."""

from ascend_sim._base.features import Feature
from ascend_sim._base.operations import Op
from ascend_sim._compile.carriers import Mask
from ascend_sim._compile.memory import float32s, uint32s
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report, require_range
from ascend_sim._engine.datapath.scalars import nearest_float16
from ascend_sim._engine.datapath.vectors import begin_vector, run_count, run_repeats
from ascend_sim._engine.isa.arithmetic import set_unary_strides
from ascend_sim._engine.isa.enums import RoundMode
from ascend_sim._engine.isa.forms import form, instruction
from ascend_sim._engine.isa.params import UnaryRepeatParams
from ascend_sim._engine.isa.tensors import LocalTensor, bind_pair
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.chip import has
from ascend_sim._engine.machine.control import cast_operation
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.launch import DTYPE_COUNT
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import NO_BUFFER

_NO_PAIR = Fault(
    "unsupported",
    "{soc} has no cast from {0:dtype} to {1:dtype}",
    "go through float32 or float16",
)
_NO_MODE = Fault(
    "unsupported",
    "a cast from {0:dtype} to {1:dtype} does not take {2:mode} on {soc}",
    "it takes {3:modes}",
)
_NO_SCALE = Fault(
    "uninitialized-read",
    "a cast from int32 to float16 multiplies by a scale that was never set",
    "call set_deq_scale(1.0) first",
)
_ODD_COUNT = Fault("bad-parameter", "a cast of {0:dtype} needs an even count, not {1}")
_SPLIT_BYTE = Fault("bad-parameter", "the mask of a cast of {0:dtype} takes only half of a byte")
DEQ_OFFSET_SHIFT, DEQ_SIGN_SHIFT = 37, 46
_EVEN_LANES = 0x5555_5555_5555_5555


@inline
def _narrowest(dst: LocalTensor, src: LocalTensor) -> int:
    return dst._dtype if tags.bits_of(dst._dtype) < 8 else src._dtype


@inline
def _splits_a_byte(core: Core) -> bool:
    low, high = core.block.modes.mask_low, core.block.modes.mask_high
    if core.block.modes.mask_is_count:
        return low & 1 == 1
    return (low ^ low >> 1 | high ^ high >> 1) & _EVEN_LANES != 0


@routine
def _begin_cast(dst: LocalTensor, src: LocalTensor, mode: int) -> Core:
    core = bind_pair(dst, src)
    begin_vector(core, Op.CAST, 2)
    require_range(core, "round_mode", mode, RoundMode.CAST_NONE, RoundMode.CAST_ODD)
    chip = core.chip[0]
    modes = chip.cast_modes[tags.index_of(src._dtype) * DTYPE_COUNT + tags.index_of(dst._dtype)]
    if not modes >> mode & 1 and src._owner != NO_BUFFER and dst._owner != NO_BUFFER:
        report(core, _NO_MODE if modes else _NO_PAIR, src._dtype, dst._dtype, mode, modes)
    core.job.mode = mode
    if core.block.modes.control_changes and has(core, Feature.REGISTER_VECTOR_UNIT):
        core.job.op = cast_operation(core, dst._dtype, True)
    if src._dtype == tags.INT32 and dst._dtype == tags.FLOAT16:
        core.job.real = 1.0
        if has(core, Feature.SCALED_INT32_CAST):
            use_deq_scale(core)
    return core


@inline
def use_deq_scale(core: Core) -> None:
    if not core.block.modes.has_deq_scale:
        report(core, _NO_SCALE)
    core.job.real = core.block.modes.deq_scale


@form
def cast(dst: LocalTensor, src: LocalTensor, round_mode: RoundMode, count: int) -> None:
    """Convert on pipe V. A conversion to an integer saturates, and NaN gives 0.

    The wider type sets the lanes of a repeat, so contiguous data of half its width needs a
    repeat stride of 4. A narrowing cast may run in place.
    """
    core = _begin_cast(dst, src, round_mode)
    narrowest = _narrowest(dst, src)
    if tags.bits_of(narrowest) < 8 and count & 1:
        report(core, _ODD_COUNT, narrowest, count)
    run_count(core, count)


@form
def cast(
    dst: LocalTensor,
    src: LocalTensor,
    round_mode: RoundMode,
    mask: Mask,
    repeat_times: int,
    repeat_params: UnaryRepeatParams,
    is_set_mask: bool = True,
) -> None:
    core = _begin_cast(dst, src, round_mode)
    set_unary_strides(core, repeat_params)
    run_repeats(core, mask, repeat_times, is_set_mask)
    narrowest = _narrowest(dst, src)
    if tags.bits_of(narrowest) < 8 and _splits_a_byte(core):
        report(core, _SPLIT_BYTE, narrowest)


@form
def set_deq_scale(scale: float) -> None:
    """Set the factor of later casts from int32 to float16. It is itself a float16.

    The other forms are for `cast_dequant`: one set of factors, or a tensor of 16 `deq_factors`.
    """
    modes = current_core().block.modes
    modes.has_deq_scale = True
    modes.deq_scale = nearest_float16(scale)


@form
def set_deq_scale(scale: float, offset: int, sign_mode: bool) -> None:
    modes = current_core().block.modes
    modes.deq_factors = 1
    modes.deq_word = deq_factors(scale, offset, sign_mode)


@form
def set_deq_scale(vdeq: LocalTensor) -> None:
    modes = current_core().block.modes
    modes.deq_factors = 2
    modes.deq_word = vdeq._address


@instruction
def deq_factors(scale: float, offset: int, sign_mode: bool) -> int:
    """Return the uint64 that holds a scale, an offset of 9 bits, and the result's sign mode."""
    core = current_core()
    require_range(core, "offset", offset, -256, 255)
    float32s(core.scratch)[0] = scale
    return (
        uint32s(core.scratch)[0]
        | (offset & 0x1FF) << DEQ_OFFSET_SHIFT
        | sign_mode << DEQ_SIGN_SHIFT
    )
