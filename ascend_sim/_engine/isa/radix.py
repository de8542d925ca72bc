"""950's sort of any type, and its random numbers. The vendor builds both from registers."""

from ascend_sim._base.operations import Op
from ascend_sim._base.soc import BLOCK_BYTES
from ascend_sim._compile.memory import float32s, least, move_bytes, uint32s, words
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import require_range
from ascend_sim._engine.checks.taint import junk_in, mark_rows, spread
from ascend_sim._engine.checks.unknowns import is_unknown
from ascend_sim._engine.datapath.scalars import peek_bits, poke_bits
from ascend_sim._engine.datapath.sweep import (
    begin,
    note_written,
    require_aligned,
    require_same_dtype,
    require_support,
    touch,
)
from ascend_sim._engine.datapath.vectors import repeats_for
from ascend_sim._engine.isa.adv.calls import ABSENT, OptionalTensor
from ascend_sim._engine.isa.forms import instruction
from ascend_sim._engine.isa.tensors import LocalTensor, bind, bind_pair
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.growing import reserve
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import PipeIndex
from ascend_sim._engine.registers.bits import first_bits
from ascend_sim._engine.timing.banks import time_vector

_DIGITS = 256
_WORD = 0xFFFF_FFFF
_PHILOX_FACTORS = 0xD251_1F53, 0xCD9E_8D57
_PHILOX_KEY_STEPS = 0x9E37_79B9, 0xBB67_AE85


@inline
def _key(bits: int, dtype: int, is_descending: bool) -> int:
    """Return bits whose order, without a sign, is that of the element. Both zeros are equal."""
    sign = 1 << tags.bits_of(dtype) - 1
    if tags.is_float(dtype):
        bits = ~bits if bits & sign and bits != sign else bits | sign
    elif tags.is_signed(dtype):
        bits ^= sign
    return ~bits if is_descending else bits


@routine
def _sorted_order(core: Core, count: int, is_descending: bool) -> int:
    """Return the address of the source's indices in order, as words."""
    source = core.job.operands[1]
    size = tags.bytes_of(source.dtype)
    reserve(core.finite_lanes, 8 * (2 * count + _DIGITS), 1)
    starts = words(core.finite_lanes.data)
    order, spare = (
        core.finite_lanes.data + 8 * _DIGITS,
        core.finite_lanes.data + 8 * (_DIGITS + count),
    )
    for index in range(count):
        words(order)[index] = index
    for shift in range(0, 8 * size, 8):
        for digit in range(_DIGITS):
            starts[digit] = 0
        for is_placing in range(2):
            for position in range(count):
                index = words(order)[position]
                key = _key(peek_bits(source.host + index * size, size), source.dtype, is_descending)
                digit = key >> shift & _DIGITS - 1
                if is_placing:
                    words(spare)[starts[digit]] = index
                starts[digit] += 1
            total = 0
            for digit in range(_DIGITS):
                starts[digit], total = total, total + starts[digit]
        order, spare = spare, order
    return order


@inline
def _permute(core: Core, slot: int, source_slot: int, order: int, count: int) -> None:
    """Write an operand in order: from another, or with none, the order itself."""
    target, size = core.job.operands[slot], tags.bytes_of(core.job.operands[slot].dtype)
    for position in range(count):
        bits = index = words(order)[position]
        if source_slot:
            bits = peek_bits(core.job.operands[source_slot].host + index * size, size)
        poke_bits(core.scratch + position * size, size, bits)
    move_bytes(target.host, core.scratch, count * size)


@instruction
def radix_sort(
    dst: LocalTensor,
    dst_index: OptionalTensor,
    src: LocalTensor,
    src_index: OptionalTensor,
    count: int,
    is_descending: bool = False,
) -> None:
    """Sort stably, with the indices of `src_index` or else from 0: 950's `Sort` with a config."""
    core = bind_pair(dst, src)
    bind(core, 2, dst_index)
    bind(core, 3, src_index)
    arity = 2 if dst_index._owner == ABSENT else 3 if src_index._owner == ABSENT else 4
    begin(core, Op.RADIX_SORT, PipeIndex.V, arity)
    operands = core.job.operands
    require_support(core, Op.RADIX_SORT, src._dtype)
    require_same_dtype(core, operands[0], operands[1])
    require_range(core, "count", count, 0, core.chip[0].ub_bytes)
    is_inside = count > 0
    for slot in range(arity):
        require_aligned(core, operands[slot], BLOCK_BYTES)
        operands[slot].length = tags.bytes_of(operands[slot].dtype, count)
        is_inside = is_inside and touch(core, operands[slot], 1, slot % 2 == 0)
    if arity == 4:
        require_same_dtype(core, operands[2], operands[3])
    if not is_inside:
        return
    junk = junk_in(core, operands[1], 1) if core.settings.check else -1
    is_known = not is_unknown(core, operands[1], 1)
    order = _sorted_order(core, count, is_descending)
    for slot in range(0, arity, 2):
        if junk >= 0:
            spread(core, operands[slot], 1, operands[1], junk)
        _permute(core, slot, slot + 1 if slot + 1 < arity else 0, order, count)
        note_written(core, operands[slot], 1, is_known)
        if junk >= 0:
            mark_rows(core, operands[slot], 1, False)
    if core.settings.timing:
        time_vector(core, repeats_for(count, tags.UINT32) * src.dtype.sizeof(), tags.UINT32)


@inline
def _philox(low: int, high: int, key: int, rounds: int) -> tuple[int, int, int, int]:
    a, b, c, d = low & _WORD, low >> 32 & _WORD, high & _WORD, high >> 32 & _WORD
    first_key, second_key = key & _WORD, key >> 32 & _WORD
    for _ in range(rounds):
        first, second = a * _PHILOX_FACTORS[0], c * _PHILOX_FACTORS[1]
        a, c = (second >> 32 ^ b ^ first_key) & _WORD, (first >> 32 ^ d ^ second_key) & _WORD
        b, d = second & _WORD, first & _WORD
        first_key += _PHILOX_KEY_STEPS[0]
        second_key += _PHILOX_KEY_STEPS[1]
    return a, b, c, d


@instruction
def philox_random(
    dst: LocalTensor, key: int, counter_low: int, counter_high: int, count: int, rounds: int = 7
) -> None:
    """Write the words of Philox 4x32, four for each value of the counter. Floats are in [0, 1)."""
    core = current_core()
    bind(core, 0, dst)
    begin(core, Op.PHILOX_RANDOM, PipeIndex.V, 1)
    require_support(core, Op.PHILOX_RANDOM, dst._dtype)
    require_range(core, "count", count, 0, core.chip[0].ub_bytes)
    require_range(core, "rounds", rounds, 1, 10)
    target = core.job.operands[0]
    target.length = 4 * count
    if count == 0 or not touch(core, target, 1, True):
        return
    for first in range(0, count, 4):
        low = counter_low + first // 4
        has_carry = counter_low < 0 <= low
        numbers = _philox(low, counter_high + has_carry, key, rounds)
        for index in range(least(4, count - first)):
            if dst._dtype == tags.FLOAT32:
                float32s(target.host)[first + index] = (numbers[index] & first_bits(23)) * 2.0**-23
            else:
                uint32s(target.host)[first + index] = numbers[index]
    note_written(core, target, 1, True)
    if core.settings.timing:
        time_vector(core, repeats_for(count, tags.UINT32) * rounds, tags.UINT32)
