"""Element-wise arithmetic on registers, by the formulas that tensors use."""

from ascend_sim._base.operations import Op
from ascend_sim._compile.carriers import Number
from ascend_sim._compile.memory import move_bytes, parts, trailing_zeros, uint32s
from ascend_sim._compile.records import Record
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report, text
from ascend_sim._engine.checks.finite import FINITE, NAN, class_of, is_watching
from ascend_sim._engine.datapath.sweep import require_support
from ascend_sim._engine.isa.dtypes import DataType
from ascend_sim._engine.isa.forms import brief, form, instruction
from ascend_sim._engine.isa.reg.enums import MaskMergeMode
from ascend_sim._engine.isa.reg.handles import (
    MaskReg,
    RegTensor,
    opened,
    require_alike,
    size_of,
    spare_like,
    stored,
)
from ascend_sim._engine.isa.reg.masks import assign_mask, combine_masks
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.chip import FLUSHES_SUBNORMALS, SATURATES_FLOAT16
from ascend_sim._engine.machine.control import KEEPS_INFINITIES
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.registers.functions import issue
from ascend_sim._engine.registers.lanes import (
    assign,
    cleared,
    commit,
    compute,
    compute_inline,
    depend_on,
    inherit,
    is_active,
    is_clean,
    is_written,
    is_written_under,
    keep_selected,
    select_lanes,
    selects_all,
    set_clean,
    spoil_lane,
    unsigned_of,
)
from ascend_sim._engine.registers.state import VECTOR_BYTES, Register, bytes_at, unit_of

_WORD_MASK = 0xFFFF_FFFF
_NOT_FINITE = Fault(
    "not-finite",
    "{op} makes {0:text} from finite operands, in lane {1} of a register",
    "look for a division by zero, a root or logarithm of a negative number, or an overflow",
)


@inline
def set_scalar(core: Core, scalar: Number) -> None:
    job = unit_of(core).job
    job.whole, job.real = parts(scalar)


@inline
def _takes_wide_integers(op: int) -> bool:
    """In registers, these take every integer of 16 bits or more, which tensors do not."""
    is_of_two = op == Op.ADD or op == Op.SUB or op == Op.MUL or op == Op.DIV
    is_extreme = op == Op.MAX or op == Op.MIN or op == Op.MAXS or op == Op.MINS
    return is_of_two or is_extreme or op == Op.ADDS or op == Op.MULS


@inline
def _is_bitwise(op: int) -> bool:
    return op in (Op.BITWISE_AND, Op.BITWISE_OR, Op.BITWISE_XOR, Op.BITWISE_NOT)


@inline
def _reads_dst(op: int) -> bool:
    return op in (Op.REG_MUL_ADD_DST, Op.MUL_DST_ADD, Op.REG_AXPY)


@inline
def apply(
    core: Core,
    op: int,
    dst: RegTensor,
    src0: RegTensor,
    src1: RegTensor,
    mask: MaskReg,
    mode: int,
    keeps_subnormals: bool = False,
    variant: int = 0,
) -> None:
    """Compute a register from two of its own type. An operation with one source repeats it."""
    size = size_of(dst)
    dtype = unsigned_of(size) if _is_bitwise(op) else dst._dtype
    if not (_takes_wide_integers(op) and size > 1 and not tags.is_float(dtype)):
        require_support(core, op, dtype)
    require_alike(core, dst, src0)
    require_alike(core, dst, src1)
    quirks = core.chip[0].capabilities[op].quirks
    quirks |= SATURATES_FLOAT16 if core.block.modes.control_changes & KEEPS_INFINITIES else 0
    flags = variant | (quirks & ~FLUSHES_SUBNORMALS if keeps_subnormals else quirks)
    target, first, second = stored(core, dst), stored(core, src0), stored(core, src1)
    is_plain = dst._width == VECTOR_BYTES and not core.settings.nan_check
    are_written = is_clean(first) & is_clean(second) & (is_clean(target) or not _reads_dst(op))
    if is_plain and are_written and selects_all(stored(core, mask), size):
        places = bytes_at(target), bytes_at(first), bytes_at(second)
        compute_inline(core, op, flags, places, VECTOR_BYTES >> trailing_zeros(size), dtype, dtype)
        set_clean(target)
    else:
        _apply_masked(core, op, flags, dst, src0, src1, mask, dtype, mode)


@routine
def _apply_masked(
    core: Core,
    op: int,
    flags: int,
    dst: RegTensor,
    src0: RegTensor,
    src1: RegTensor,
    mask: MaskReg,
    dtype: int,
    mode: int,
) -> None:
    unit, size, width = unit_of(core), size_of(dst), dst._width
    first, second = opened(core, 1, src0), opened(core, 2, src1)
    chooser = stored(core, mask)
    is_plain = width == VECTOR_BYTES and mode != MaskMergeMode.MERGING
    are_written = is_written_under(first, chooser, size) & is_written_under(second, chooser, size)
    if is_plain and are_written and not (_reads_dst(op) or core.settings.nan_check):
        places = bytes_at(unit.result), bytes_at(first), bytes_at(second)
        compute_inline(core, op, flags, places, VECTOR_BYTES >> trailing_zeros(size), dtype, dtype)
        keep_selected(stored(core, dst), places[0], bytes_at(unit.zeros), chooser, size)
        return
    result, third = cleared(unit.result), first
    select_lanes(core, chooser, size, width)
    if _reads_dst(op):
        third = opened(core, 0, dst)
        move_bytes(bytes_at(result), bytes_at(third), width)
    places = bytes_at(result), bytes_at(first), bytes_at(second)
    compute(core, op, flags, *places, width // size, dtype, dtype)
    for source in (first, second, third):
        depend_on(core, source, size, width)
    if is_watching(core):
        _require_finite(core, dst, first, second, third)
    commit(core, stored(core, dst), chooser, size, width, mode == MaskMergeMode.MERGING)


@routine
def _require_finite(
    core: Core, dst: RegTensor, first: Register, second: Register, third: Register
) -> None:
    unit, size = unit_of(core), size_of(dst)
    for offset in range(0, dst._width, size):
        found = class_of(bytes_at(unit.result, offset), dst._dtype)
        is_made = found != FINITE and unit.job.real - unit.job.real == 0
        for source in (first, second, third):
            is_made = is_made and class_of(bytes_at(source, offset), dst._dtype) == FINITE
        if is_made and is_active(core, offset) and is_written(unit.result, offset, size):
            core.block.has_made_nan = True
            name = text("a NaN") if found == NAN else text("an infinity")
            report(core, _NOT_FINITE, name, offset // size)
            return


@inline
def _issue_without_scalar(op: int, dst: RegTensor) -> Core:
    core = issue(op, dst._dtype, dst._width)
    unit_of(core).job.real = 0.0
    return core


class RegUnary(Record):
    """`dst = f(src)` in the lanes of `mask`. The others become zeros, or stay if `mode` merges."""

    _op: int

    @brief
    @instruction
    def __call__(
        self,
        dst: RegTensor,
        src: RegTensor,
        mask: MaskReg,
        mode: MaskMergeMode = MaskMergeMode.ZEROING,
        keeps_subnormals: bool = False,
    ) -> None:
        core = _issue_without_scalar(self._op, dst)
        apply(core, self._op, dst, src, src, mask, mode, keeps_subnormals)


class RegBinary(Record):
    """`dst = f(src0, src1)` in the lanes of `mask`."""

    _op: int

    @brief
    @instruction
    def __call__(
        self,
        dst: RegTensor,
        src0: RegTensor,
        src1: RegTensor,
        mask: MaskReg,
        mode: MaskMergeMode = MaskMergeMode.ZEROING,
        keeps_subnormals: bool = False,
    ) -> None:
        core = _issue_without_scalar(self._op, dst)
        apply(core, self._op, dst, src0, src1, mask, mode, keeps_subnormals)


class RegWithScalar(Record):
    """`dst = f(src, scalar)` in the lanes of `mask`."""

    _op: int

    @brief
    @instruction
    def __call__(
        self,
        dst: RegTensor,
        src: RegTensor,
        scalar: Number,
        mask: MaskReg,
        mode: MaskMergeMode = MaskMergeMode.ZEROING,
    ) -> None:
        core = issue(self._op, dst._dtype, dst._width)
        set_scalar(core, scalar)
        apply(core, self._op, dst, src, src, mask, mode)


class RegBitwise(Record):
    """Combines the bits of two vectors, or of two masks. The second source may be a shift."""

    _op: int

    @form
    def __call__(
        self,
        dst: RegTensor,
        src0: RegTensor,
        src1: RegTensor,
        mask: MaskReg,
        mode: MaskMergeMode = MaskMergeMode.ZEROING,
    ) -> None:
        is_as_wide = size_of(src1) == size_of(dst)
        second = src1.reinterpret_cast(DataType._of(dst._dtype)) if is_as_wide else src1
        apply(_issue_without_scalar(self._op, dst), self._op, dst, src0, second, mask, mode)

    @form
    def __call__(self, dst: MaskReg, src0: MaskReg, src1: MaskReg, mask: MaskReg) -> None:
        combine_masks(self._op, dst, src0, src1, mask)


abs = RegUnary(Op.ABS)
neg = RegUnary(Op.NEG)
relu = RegUnary(Op.RELU)
exp = RegUnary(Op.EXP)
ln = RegUnary(Op.LN)
log = RegUnary(Op.LN)
log2 = RegUnary(Op.LOG2)
log10 = RegUnary(Op.LOG10)
sqrt = RegUnary(Op.SQRT)

add = RegBinary(Op.ADD)
sub = RegBinary(Op.SUB)
mul = RegBinary(Op.MUL)
div = RegBinary(Op.DIV)
max = RegBinary(Op.MAX)
min = RegBinary(Op.MIN)
prelu = RegBinary(Op.PRELU)
abs_sub = RegBinary(Op.ABS_SUB)
mul_add_dst = RegBinary(Op.REG_MUL_ADD_DST)
mul_dst_add = RegBinary(Op.MUL_DST_ADD)

adds = RegWithScalar(Op.ADDS)
muls = RegWithScalar(Op.MULS)
maxs = RegWithScalar(Op.MAXS)
mins = RegWithScalar(Op.MINS)
leaky_relu = RegWithScalar(Op.LEAKY_RELU)
axpy = RegWithScalar(Op.REG_AXPY)
shift_lefts = RegWithScalar(Op.SHIFT_LEFT)
shift_rights = RegWithScalar(Op.SHIFT_RIGHT)

bitwise_and = RegBitwise(Op.BITWISE_AND)
bitwise_or = RegBitwise(Op.BITWISE_OR)
bitwise_xor = RegBitwise(Op.BITWISE_XOR)
shift_left = RegBitwise(Op.SHIFT_LEFT_BY)
shift_right = RegBitwise(Op.SHIFT_RIGHT_BY)


@form
def bitwise_not(
    dst: RegTensor, src: RegTensor, mask: MaskReg, mode: MaskMergeMode = MaskMergeMode.ZEROING
) -> None:
    """Invert the bits of a vector, or of a mask."""
    apply(_issue_without_scalar(Op.BITWISE_NOT, dst), Op.BITWISE_NOT, dst, src, src, mask, mode)


@form
def bitwise_not(dst: MaskReg, src: MaskReg, mask: MaskReg) -> None:
    combine_masks(Op.BITWISE_NOT, dst, src, src, mask)


@instruction
def mull(dst0: RegTensor, dst1: RegTensor, src0: RegTensor, src1: RegTensor, mask: MaskReg) -> None:
    """Multiply 32-bit integers in full: `dst0` gets the low halves, and `dst1` the high ones."""
    core = _issue_without_scalar(Op.MUL_HIGH, dst0)
    high = spare_like(core, 0, dst1._dtype)
    apply(core, Op.MUL_HIGH, high, src0, src1, mask, MaskMergeMode.ZEROING)
    apply(core, Op.MUL, dst0, src0, src1, mask, MaskMergeMode.ZEROING)
    assign(core, stored(core, dst1), stored(core, high), size_of(high), VECTOR_BYTES)


@routine
def _add_words(
    carry: MaskReg,
    dst: RegTensor,
    src0: RegTensor,
    src1: RegTensor,
    carry_src: MaskReg,
    mask: MaskReg,
    subtracts: bool,
) -> None:
    """Add 32-bit words and a carry. With no `carry_src`, that is the one of a subtraction."""
    core = issue(Op.ADD_CARRY, dst._dtype)
    require_support(core, Op.ADD_CARRY, dst._dtype)
    require_alike(core, dst, src0)
    require_alike(core, dst, src1)
    unit = unit_of(core)
    result, carries = cleared(unit.result), cleared(unit.spare[0])
    first, second = stored(core, src0), stored(core, src1)
    select_lanes(core, stored(core, mask), 4, VECTOR_BYTES)
    for offset in range(0, VECTOR_BYTES, 4):
        total = uint32s(bytes_at(first, offset))[0]
        total += uint32s(bytes_at(second, offset))[0] ^ _WORD_MASK * subtracts
        if carry_src._address:
            incoming = stored(core, carry_src)
            total += incoming.data[offset >> 6] >> (offset & 63) & 1
            if not is_written(incoming, offset, 1):
                spoil_lane(core, result, offset, 4, incoming)
        else:
            total += subtracts
        uint32s(bytes_at(result, offset))[0] = total
        carries.data[offset >> 6] |= (total >> 32 & is_active(core, offset)) << (offset & 63)
    depend_on(core, first, 4, VECTOR_BYTES)
    depend_on(core, second, 4, VECTOR_BYTES)
    commit(core, stored(core, dst), stored(core, mask), 4, VECTOR_BYTES, False)
    carries.written = result.written
    inherit(core, carries, result)
    assign_mask(core, stored(core, carry), carries)


@form
def add_c(
    carry: MaskReg,
    dst: RegTensor,
    src0: RegTensor,
    src1: RegTensor,
    carry_src: MaskReg,
    mask: MaskReg,
) -> None:
    """Add 32-bit integers, and the carries of `carry_src` if it is given. Keep the new ones."""
    _add_words(carry, dst, src0, src1, carry_src, mask, False)


@form
def add_c(carry: MaskReg, dst: RegTensor, src0: RegTensor, src1: RegTensor, mask: MaskReg) -> None:
    _add_words(carry, dst, src0, src1, MaskReg._of(0, 0), mask, False)


@form
def sub_c(
    carry: MaskReg,
    dst: RegTensor,
    src0: RegTensor,
    src1: RegTensor,
    carry_src: MaskReg,
    mask: MaskReg,
) -> None:
    """Subtract 32-bit integers. A carry of 1 means that nothing was borrowed."""
    _add_words(carry, dst, src0, src1, carry_src, mask, True)


@form
def sub_c(carry: MaskReg, dst: RegTensor, src0: RegTensor, src1: RegTensor, mask: MaskReg) -> None:
    _add_words(carry, dst, src0, src1, MaskReg._of(0, 0), mask, True)
