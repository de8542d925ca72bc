"""Compare and Select, which pass one bit per element between them."""

from ascend_sim._base.features import Feature
from ascend_sim._base.operations import Op
from ascend_sim._base.soc import BLOCK_BYTES
from ascend_sim._compile.carriers import Mask, Number
from ascend_sim._compile.memory import fill_bytes, parts, uint8s
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report, require_range
from ascend_sim._engine.checks.shadow import mark
from ascend_sim._engine.checks.spoils import use_scratch
from ascend_sim._engine.checks.taint import require_written
from ascend_sim._engine.datapath.scalars import peek
from ascend_sim._engine.datapath.sweep import (
    begin,
    require_aligned,
    require_same_dtype,
    require_support,
    touch,
)
from ascend_sim._engine.datapath.vectors import (
    begin_vector,
    run_count,
    run_counted_repeats,
    run_first,
    run_lanes,
    run_repeats,
    set_scalar,
)
from ascend_sim._engine.isa.arithmetic import set_binary_strides, set_unary_strides
from ascend_sim._engine.isa.enums import CMPMODE, SelMode
from ascend_sim._engine.isa.forms import form, instruction
from ascend_sim._engine.isa.params import BinaryRepeatParams, UnaryRepeatParams
from ascend_sim._engine.isa.tensors import LocalTensor, bind, bind_pair, tensor_at
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.chip import has
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.masks import (
    MAX_REPEATS,
    active_lanes,
    counted_elements,
    end_count_form,
    end_of_lanes,
    first_lanes,
    lanes_of,
    load_mask,
)
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import REGISTERS, PipeIndex
from ascend_sim._engine.timing.banks import time_vector

_PARTIAL_REPEAT = Fault(
    "misaligned",
    "{op} of {0} elements is {1} bytes, not a multiple of 256; the chip computes only {2} of them",
    "round the count up; the surplus bits may be left unused",
)
_REGISTER_BYTES = 16

_NOT_A_MASK = Fault("unsupported", "the mask of {op} must be an unsigned tensor, not {0:dtype}")
_EQUALITY_ONLY = Fault("unsupported", "{op} takes {0:dtype} only with CMPMODE.EQ on {soc}")
_FIRST_MODE_ONLY = Fault("unsupported", "{soc} selects only with SelMode.VSEL_CMPMASK_SPR")
_WRONG_MODE = Fault(
    "bad-parameter",
    "sel_mode {0} does not fit src1",
    "a scalar takes VSEL_TENSOR_SCALAR_MODE, and a tensor one of the other two",
)


@routine
def _as_bits(core: Core, slot: int, dtype: int) -> None:
    """See an operand as one bit for each lane, with repeats back to back."""
    operand = core.job.operands[slot]
    if tags.is_float(operand.dtype):
        report(core, _NOT_A_MASK, operand.dtype)
    operand.dtype = tags.UINT1
    operand.pitch = lanes_of(dtype) // 8
    operand.block_pitch = BLOCK_BYTES


@routine
def _begin_compare(core: Core, op: int, arity: int, mode: int) -> None:
    source = core.job.operands[1]
    begin_vector(core, op, arity)
    require_support(core, op, source.dtype)
    require_range(core, "cmp_mode", mode, CMPMODE.LT, CMPMODE.NE)
    if arity > 2:
        require_same_dtype(core, source, core.job.operands[2])
    is_unordered = source.dtype == tags.INT32 and not has(core, Feature.ORDERED_INT32_COMPARE)
    is_unordered |= source.dtype == tags.FLOAT64 and op == Op.COMPARE_SCALAR
    if is_unordered and mode != CMPMODE.EQ:
        report(core, _EQUALITY_ONLY, source.dtype)
    core.job.mode = mode


@routine
def _compare_count(core: Core, count: int) -> None:
    dtype = core.job.operands[1].dtype
    _as_bits(core, 0, dtype)
    size = tags.bytes_of(dtype, count)
    computed = count if has(core, Feature.REGISTER_VECTOR_UNIT) else count & -lanes_of(dtype)
    if computed != count and count > 0:
        report(core, _PARTIAL_REPEAT, count, size, computed)
    run_first(core, computed)


@routine
def _compare_repeats(core: Core, mask: Mask, repeats: int, is_set_mask: bool) -> None:
    dtype = core.job.operands[1].dtype
    _as_bits(core, 0, dtype)
    require_range(core, "repeat_times", repeats, 0, MAX_REPEATS)
    require_range(core, "the element size in bits", tags.bits_of(dtype), 16, 32)
    low, high = first_lanes(lanes_of(dtype))
    if has(core, Feature.MASKED_COMPARE):
        if is_set_mask:
            load_mask(core, mask, dtype)
        if core.block.modes.mask_is_count:
            run_counted_repeats(core, counted_elements(core))
            return
        low, high = active_lanes(core, dtype)
    reach_low, reach_high = first_lanes(end_of_lanes(low, high))
    run_lanes(core, reach_low, reach_high, repeats)
    if repeats and (low, high) != first_lanes(lanes_of(dtype)):
        _clear_idle_lanes(core, low, high, repeats)
    if core.settings.timing:
        time_vector(core, repeats, dtype)


@routine
def _clear_idle_lanes(core: Core, low: int, high: int, repeats: int) -> None:
    dst = core.job.operands[0]
    dst.length = dst.pitch
    if not touch(core, dst, repeats, True):
        return
    for index in range(repeats * dst.pitch):
        lane = 8 * (index % dst.pitch)
        uint8s(dst.host)[index] &= (low if lane < 64 else high) >> (lane & 63)
    used = (end_of_lanes(low, high) + 7) // 8
    if core.settings.check:
        mark(
            core.buffers[dst.owner], dst.address + used, dst.pitch - used, repeats, dst.pitch, True
        )


@inline
def _begin_with_tensor(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, mode: int) -> Core:
    core = bind_pair(dst, src0)
    bind(core, 2, src1)
    _begin_compare(core, Op.COMPARE, 3, mode)
    return core


@inline
def _begin_with_scalar(dst: LocalTensor, src0: LocalTensor, scalar: Number, mode: int) -> Core:
    core = bind_pair(dst, src0)
    _begin_compare(core, Op.COMPARE_SCALAR, 2, mode)
    set_scalar(core, scalar)
    return core


@form
def compare(
    dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, cmp_mode: CMPMODE, count: int
) -> None:
    """Compare on pipe V. Element i gives bit i % 8 of byte i // 8; any NaN gives 0, even for NE.

    `count` elements must fill whole repeats of 256 bytes. A2, 310P and 910 ignore `mask`; on
    the others a lane that is masked off gives 0.
    """
    _compare_count(_begin_with_tensor(dst, src0, src1, cmp_mode), count)


@form
def compare(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    cmp_mode: CMPMODE,
    mask: Mask,
    repeat_times: int,
    repeat_params: BinaryRepeatParams,
    is_set_mask: bool = True,
) -> None:
    core = _begin_with_tensor(dst, src0, src1, cmp_mode)
    set_binary_strides(core, repeat_params, 2)
    _compare_repeats(core, mask, repeat_times, is_set_mask)


@form
def compare(
    src0: LocalTensor,
    src1: LocalTensor,
    cmp_mode: CMPMODE,
    mask: Mask,
    repeat_params: BinaryRepeatParams,
    is_set_mask: bool = True,
) -> None:
    core = _begin_with_tensor(_compare_register(), src0, src1, cmp_mode)
    set_binary_strides(core, repeat_params, 2)
    _compare_repeats(core, mask, 1, is_set_mask)


@routine
def _compare_register() -> LocalTensor:
    """The engine keeps it above the UB, so that it is checked as a tensor is."""
    core = current_core()
    modes = core.block.modes
    if modes.compare_mask == 0:
        modes.compare_mask = core.buffers[REGISTERS].start
        fill_bytes(core.ub + modes.compare_mask, 0, BLOCK_BYTES)
        mark(core.buffers[REGISTERS], modes.compare_mask, BLOCK_BYTES, 1, 0, True)
    start = modes.compare_mask
    return LocalTensor._of(start, start + _REGISTER_BYTES, tags.UINT8, REGISTERS)


@routine
def _move_register(dst: LocalTensor, src: LocalTensor) -> None:
    core = bind_pair(dst, src)
    begin(core, Op.COPY, PipeIndex.V, 2)
    for slot in range(2):
        require_aligned(core, core.job.operands[slot], _REGISTER_BYTES)
        core.job.operands[slot].dtype = tags.UINT8
    run_first(core, _REGISTER_BYTES)


@instruction
def get_cmp_mask(dst: LocalTensor) -> None:
    """Store the 16 bytes of the register that a `compare` without a `dst` writes."""
    _move_register(dst, _compare_register())


@instruction
def set_cmp_mask(src: LocalTensor) -> None:
    """Load that register, for a `select` without a mask of lanes.

    By the select's mode, it holds the bits themselves, the scalar, or the bits' address in the UB.
    """
    _move_register(_compare_register(), src)


@routine
def _register_value(dtype: int) -> Number:
    """Return the register's first element. It steers the select, so it must be written."""
    core = current_core()
    bind(core, 0, _compare_register())
    register = core.job.operands[0]
    register.length = tags.bytes_of(dtype, 1)
    if core.settings.check:
        require_written(core, register, 1)
    return peek(core.ub + register.address, dtype)


@form
def compare_scalar(
    dst: LocalTensor, src0: LocalTensor, src1_scalar: Number, cmp_mode: CMPMODE, count: int
) -> None:
    """Compare with a scalar, as `compare` does with a tensor. Not on 910."""
    _compare_count(_begin_with_scalar(dst, src0, src1_scalar, cmp_mode), count)


@form
def compare_scalar(
    dst: LocalTensor,
    src0: LocalTensor,
    src1_scalar: Number,
    cmp_mode: CMPMODE,
    mask: Mask,
    repeat_times: int,
    repeat_params: UnaryRepeatParams,
    is_set_mask: bool = True,
) -> None:
    core = _begin_with_scalar(dst, src0, src1_scalar, cmp_mode)
    set_unary_strides(core, repeat_params)
    _compare_repeats(core, mask, repeat_times, is_set_mask)


@routine
def _begin_select(
    dst: LocalTensor,
    sel_mask: LocalTensor,
    src0: LocalTensor,
    arity: int,
    mode: int,
    needs_scratch: bool = True,
) -> Core:
    core = bind_pair(dst, src0)
    job = core.job
    bind(core, 2, sel_mask)
    begin_vector(core, Op.SELECT, arity)
    require_support(core, Op.SELECT, dst._dtype)
    require_same_dtype(core, job.operands[0], job.operands[1])
    require_range(core, "sel_mode", mode, 0, SelMode.VSEL_TENSOR_TENSOR_MODE)
    if (mode == SelMode.VSEL_TENSOR_SCALAR_MODE) != (arity == 3):
        report(core, _WRONG_MODE, mode)
    if arity == 4:
        require_same_dtype(core, job.operands[0], job.operands[3])
    _as_bits(core, 2, dst._dtype)
    job.mode = mode
    if mode == SelMode.VSEL_CMPMASK_SPR:
        job.operands[2].pitch = 0
    elif not has(core, Feature.LONG_SELECT):
        report(core, _FIRST_MODE_ONLY)
    elif needs_scratch and has(core, Feature.SMALL_SELECT_SCRATCH):
        # It holds the scalar, or else the mask's address as uint32.
        use_scratch(core, tags.bytes_of(dst._dtype if arity == 3 else tags.UINT32, 32))
    elif needs_scratch:
        use_scratch(core, core.chip[0].ub_bytes)
    return core


@form
def select(
    dst: LocalTensor,
    sel_mask: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    sel_mode: SelMode,
    count: int,
) -> None:
    """Take `src0` where a bit of `sel_mask` is 1 and `src1` where it is 0, on pipe V.

    `VSEL_CMPMASK_SPR` reads the first repeat's bits again for every repeat. The other two modes
    read on, and on A2 and 310P use the scratch area at the top of the UB.
    """
    bind(current_core(), 3, src1)
    core = _begin_select(dst, sel_mask, src0, 4, sel_mode)
    if sel_mode == SelMode.VSEL_CMPMASK_SPR:
        end_count_form(core)
        run_counted_repeats(core, count)
    else:
        run_count(core, count)


@form
def select(
    dst: LocalTensor,
    sel_mask: LocalTensor,
    src0: LocalTensor,
    src1: Number,
    sel_mode: SelMode,
    count: int,
) -> None:
    core = _begin_select(dst, sel_mask, src0, 3, sel_mode)
    set_scalar(core, src1)
    run_count(core, count)


@form
def select(
    dst: LocalTensor,
    sel_mask: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    sel_mode: SelMode,
    mask: Mask,
    repeat_times: int,
    repeat_params: BinaryRepeatParams,
    is_set_mask: bool = True,
) -> None:
    bind(current_core(), 3, src1)
    core = _begin_select(dst, sel_mask, src0, 4, sel_mode)
    set_binary_strides(core, repeat_params, 3)
    run_repeats(core, mask, repeat_times, is_set_mask)


@form
def select(
    dst: LocalTensor,
    sel_mask: LocalTensor,
    src0: LocalTensor,
    src1: Number,
    sel_mode: SelMode,
    mask: Mask,
    repeat_times: int,
    repeat_params: BinaryRepeatParams,
    is_set_mask: bool = True,
) -> None:
    core = _begin_select(dst, sel_mask, src0, 3, sel_mode)
    set_scalar(core, src1)
    set_binary_strides(core, repeat_params, 3)
    run_repeats(core, mask, repeat_times, is_set_mask)


@form
def select(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor,
    repeat_times: int,
    repeat_params: BinaryRepeatParams,
    sel_mode: SelMode,
) -> None:
    bits = _compare_register()
    if sel_mode == SelMode.VSEL_TENSOR_TENSOR_MODE:
        bits = tensor_at(parts(_register_value(tags.UINT32))[0], tags.UINT8)
    bind(current_core(), 3, src1)
    core = _begin_select(dst, bits, src0, 4, sel_mode, False)
    set_binary_strides(core, repeat_params, 3)
    run_repeats(core, 0, repeat_times, False)


@form
def select(
    dst: LocalTensor,
    sel_mask: LocalTensor,
    src0: LocalTensor,
    repeat_times: int,
    repeat_params: BinaryRepeatParams,
) -> None:
    require_support(current_core(), Op.SELECT, dst._dtype)
    scalar = _register_value(dst._dtype)
    core = _begin_select(dst, sel_mask, src0, 3, SelMode.VSEL_TENSOR_SCALAR_MODE, False)
    set_scalar(core, scalar)
    set_binary_strides(core, repeat_params, 3)
    run_repeats(core, 0, repeat_times, False)
