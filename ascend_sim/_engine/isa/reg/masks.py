"""Makes and combines masks."""

from ascend_sim._base.operations import Op
from ascend_sim._compile.memory import most, shift_down, trailing_zeros
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import require_range
from ascend_sim._engine.isa.dtypes import DataType
from ascend_sim._engine.isa.forms import brief, instruction
from ascend_sim._engine.isa.reg.enums import HighLowPart, MaskPattern, RegTrait
from ascend_sim._engine.isa.reg.handles import MaskReg, RegTensor, size_of, stored
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.masks import first_lanes
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.registers.bits import (
    WORD_BYTES,
    doubled,
    first_bits,
    halved,
    lane_starts,
    lanes_started,
    set_words,
    word_at,
)
from ascend_sim._engine.registers.functions import inside_function
from ascend_sim._engine.registers.lanes import cleared, inherit, is_clean, is_written, set_clean
from ascend_sim._engine.registers.state import MASK_WORDS, VECTOR_BYTES, Register, bytes_at, unit_of

_HALF_WORD = 32


@inline
def _bits_per_lane(dtype: DataType, trait: int) -> int:
    return most(tags.bytes_of(dtype._tag) >> (trait == RegTrait.NUM_TWO), 1)


@inline
def _set_first(mask: Register, lanes: int, size: int) -> None:
    set_words(mask.data, lane_starts(size))
    for word in range(lanes * size >> 6, MASK_WORDS):
        mask.data[word] &= first_bits(lanes * size - word * WORD_BYTES)
    set_clean(mask)


@instruction
def set_pattern(dst: MaskReg, dtype: DataType, pattern: MaskPattern, trait: RegTrait) -> None:
    core = inside_function(Op.REG_MASK)
    mask, size = stored(core, dst), _bits_per_lane(dtype, trait)
    lanes = VECTOR_BYTES // size
    if pattern == MaskPattern.M3 or pattern == MaskPattern.M4:
        _set_first(mask, 0, size)
        for bit in range(0, VECTOR_BYTES, size * (3 if pattern == MaskPattern.M3 else 4)):
            mask.data[bit >> 6] |= 1 << (bit & 63)
    elif pattern == MaskPattern.H or pattern == MaskPattern.Q:
        _set_first(mask, lanes // (2 if pattern == MaskPattern.H else 4), size)
    elif MaskPattern.VL1 <= pattern <= MaskPattern.VL128:
        is_short = pattern <= MaskPattern.VL4
        _set_first(mask, pattern if is_short else 8 << pattern - MaskPattern.VL8, size)
    else:
        _set_first(mask, lanes if pattern == MaskPattern.ALL else 0, size)


@brief
@instruction
def set_count(dst: MaskReg, dtype: DataType, count: int, trait: RegTrait) -> None:
    core = inside_function(Op.REG_MASK)
    lanes = VECTOR_BYTES if count > VECTOR_BYTES else most(count, 0)
    _set_first(stored(core, dst), lanes, _bits_per_lane(dtype, trait))


@instruction
def create_mask(
    dtype: DataType, pattern: MaskPattern = MaskPattern.ALL, trait: RegTrait = RegTrait.NUM_ONE
) -> MaskReg:
    """Return a mask of all lanes, the first few, every third or fourth, a half or a quarter."""
    mask = MaskReg()
    set_pattern(mask, dtype, pattern, trait)
    return mask


@brief
@instruction
def update_mask(dtype: DataType, count: int, trait: RegTrait = RegTrait.NUM_ONE) -> MaskReg:
    """Return a mask of the first `count` lanes, or of all. Only C++ lowers the count for you."""
    mask = MaskReg()
    set_count(mask, dtype, count, trait)
    return mask


@routine
def spread_bits(mask: Register, bits: int, size: int) -> None:
    """Give each lane of a mask one of the dense bits at a host address, in all its places."""
    per_word = WORD_BYTES // size
    for word in range(MASK_WORDS):
        lanes = word_at(bits, word * per_word)
        for _ in range(trailing_zeros(size)):
            lanes = doubled(lanes)
        mask.data[word] = lanes_started(lanes, size)
    set_clean(mask)


@instruction
def set_from_vector_mask(dst: MaskReg, dtype: DataType) -> None:
    core = inside_function(Op.REG_MASK)
    modes, dense = core.block.modes, unit_of(core).spare[0]
    low, high = modes.mask_low, modes.mask_high
    if modes.mask_is_count:
        low, high = first_lanes(low if low < 2 * WORD_BYTES else 2 * WORD_BYTES)
    dense.data[0], dense.data[1] = low, high
    spread_bits(stored(core, dst), bytes_at(dense), most(tags.bytes_of(dtype._tag), 2))


@instruction
def move_mask(dtype: DataType) -> MaskReg:
    """Return the mask that `set_vector_mask` has set."""
    mask = MaskReg()
    set_from_vector_mask(mask, dtype)
    return mask


@instruction
def mask_gen_with_reg_tensor(dst: MaskReg, src: RegTensor, offset: int) -> None:
    """Make a mask from one of a register's groups of bits, each with a bit for every lane."""
    core = inside_function(Op.REG_MASK)
    size = size_of(src)
    group_bytes = VECTOR_BYTES // size // 8
    require_range(core, "offset", offset, 0, VECTOR_BYTES // group_bytes - 1)
    mask, source = stored(core, dst), stored(core, src)
    spread_bits(mask, bytes_at(source, offset * group_bytes), size)
    for byte in range(group_bytes):
        if not is_written(source, offset * group_bytes + byte, 1):
            mask.written[byte * size >> 3] &= ~(first_bits(8 * size) << (8 * byte * size & 63))
            inherit(core, mask, source)


@inline
def _inherit_any(core: Core, dst: Register, first: Register, second: Register) -> None:
    if not is_clean(dst):
        inherit(core, dst, second if is_clean(first) else first)


@routine
def assign_mask(core: Core, dst: Register, source: Register) -> None:
    for word in range(MASK_WORDS):
        dst.data[word], dst.written[word] = source.data[word], source.written[word]
    _inherit_any(core, dst, source, source)


@routine
def combine_masks(op: int, dst: MaskReg, src0: MaskReg, src1: MaskReg, mask: MaskReg) -> None:
    """Apply a bitwise operation, or `SELECT`. A written bit that settles the answer hides junk."""
    core = inside_function(Op.REG_MASK)
    first, second, chooser = stored(core, src0), stored(core, src1), stored(core, mask)
    result = unit_of(core).result
    for word in range(MASK_WORDS):
        a, b, active = first.data[word], second.data[word], chooser.data[word]
        has_a, has_b = first.written[word], second.written[word]
        if op == Op.SELECT:
            bits, written = a & active | b & ~active, has_a & active | has_b & ~active
        elif op == Op.BITWISE_AND:
            bits, written = a & b, has_a & has_b | has_a & ~a | has_b & ~b
        elif op == Op.BITWISE_OR:
            bits, written = a | b, has_a & has_b | has_a & a | has_b & b
        else:
            bits, written = ~a if op == Op.BITWISE_NOT else a ^ b, has_a & has_b
        if op != Op.SELECT:
            bits, written = bits & active, written | ~active
        result.data[word], result.written[word] = bits, written & chooser.written[word]
    _inherit_any(core, result, first, chooser if is_clean(second) else second)
    assign_mask(core, stored(core, dst), result)


@routine
def pack_bits(core: Core, target: Register, word: int, source: Register, words: int) -> None:
    """Put the even bits of a source's words side by side in a cleared mask, from a word on."""
    for pair in range(words // 2):
        low, high = 2 * pair, 2 * pair + 1
        target.data[word + pair] = halved(source.data[low]) | halved(source.data[high]) << 32
        written = halved(source.written[low]) | halved(source.written[high]) << 32
        target.written[word + pair] = written
    _inherit_any(core, target, source, source)


@routine
def unpack_bits(core: Core, target: Register, source: Register, word: int, copies: bool) -> None:
    """Put a zero, or a copy, after each bit of two words of a source."""
    for half in range(MASK_WORDS):
        bits = shift_down(source.data[word + half // 2], _HALF_WORD * (half & 1))
        junk = shift_down(~source.written[word + half // 2], _HALF_WORD * (half & 1))
        factor = 3 if copies else 1
        target.data[half], target.written[half] = doubled(bits) * factor, ~(doubled(junk) * factor)
    _inherit_any(core, target, source, source)


@routine
def pack_mask(dst: MaskReg, src: MaskReg, part: int) -> None:
    core = inside_function(Op.REG_MASK)
    result = cleared(unit_of(core).result)
    pack_bits(core, result, 2 * (part == HighLowPart.HIGHEST), stored(core, src), MASK_WORDS)
    assign_mask(core, stored(core, dst), result)


@routine
def unpack_mask(dst: MaskReg, src: MaskReg, part: int) -> None:
    core = inside_function(Op.REG_MASK)
    result = unit_of(core).result
    unpack_bits(core, result, stored(core, src), 2 * (part == HighLowPart.HIGHEST), False)
    assign_mask(core, stored(core, dst), result)


@routine
def weave_masks(
    dst0: MaskReg, dst1: MaskReg, src0: MaskReg, src1: MaskReg, size: int, interleaves: bool
) -> None:
    """Interleave two masks in groups of `size` bits, or undo that."""
    core = inside_function(Op.REG_MASK)
    unit = unit_of(core)
    first, second = stored(core, src0), stored(core, src1)
    results = cleared(unit.spare[0]), cleared(unit.spare[1])
    group = first_bits(size)
    for lane in range(2 * VECTOR_BYTES // size):
        woven_side, woven = divmod(lane * size, VECTOR_BYTES)
        plain_side, plain = lane & 1, lane // 2 * size
        source = second if (plain_side if interleaves else woven_side) else first
        target = results[woven_side if interleaves else plain_side]
        start, bit = (plain, woven) if interleaves else (woven, plain)
        target.data[bit >> 6] |= (source.data[start >> 6] >> (start & 63) & group) << (bit & 63)
        junk = ~source.written[start >> 6] >> (start & 63) & group
        target.written[bit >> 6] &= ~(junk << (bit & 63))
    for side in range(2):
        _inherit_any(core, results[side], first, second)
    assign_mask(core, stored(core, dst0), results[0])
    assign_mask(core, stored(core, dst1), results[1])
