"""Moves and computes the lanes of registers, and follows the unwritten ones.

An instruction builds its answer in the unit's `result`, and then commits that under its mask.
"""

from ascend_sim._base.operations import Op
from ascend_sim._compile.memory import address_of, fill_bytes, move_bytes, trailing_zeros, uint32s
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.datapath.scalars import peek_bits, poke_bits
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import REGISTERS
from ascend_sim._engine.registers.bits import (
    WORD_BYTES,
    blend,
    doubled,
    first_bits,
    has_bits,
    lane_starts,
    lanes_filled,
    lanes_started,
)
from ascend_sim._engine.registers.state import (
    MASK_BYTES,
    MASK_WORDS,
    REGISTER_PITCH,
    VECTOR_BYTES,
    Register,
    bytes_at,
    registers,
    unit_of,
)
from ascend_sim._engine.values.loops import run_loop


@inline
def unsigned_of(size: int) -> int:
    return tags.as_unsigned(8 * size)


@inline
def is_clean(register: Register) -> bool:
    """Say whether all of a mask, or of one vector, is written."""
    return has_bits(register.written, -1)


@inline
def selects_all(mask: Register, size: int) -> bool:
    return has_bits(mask.data, lane_starts(size)) & is_clean(mask)


@inline
def is_written_under(register: Register, mask: Register, size: int) -> bool:
    """Say whether a mask is written, and so are the lanes of one vector that it selects."""
    junk = 0
    for word in range(MASK_WORDS):
        junk |= ~register.written[word] & lanes_started(mask.data[word], size)
    return (junk == 0) & is_clean(mask)


@inline
def keep_selected(target: Register, source: int, others: int, mask: Register, size: int) -> None:
    """Fill a vector from one host address in the lanes of a mask, and elsewhere from another."""
    for word in range(MASK_WORDS):
        offset, selected = word * WORD_BYTES, lanes_started(mask.data[word], size)
        blend(bytes_at(target, offset), source + offset, others + offset, selected)
    set_clean(target)


@inline
def set_clean(register: Register) -> None:
    fill_bytes(address_of(register.written), 0xFF, MASK_BYTES)


@inline
def cleared(register: Register) -> Register:
    """Fill one of the unit's own registers with zeros."""
    fill_bytes(address_of(register.written), 0xFF, 2 * MASK_BYTES)
    fill_bytes(bytes_at(register), 0, 2 * VECTOR_BYTES)
    return register


@inline
def is_written(register: Register, offset: int, size: int) -> bool:
    return ~register.written[offset >> 6] >> (offset & 63) & first_bits(size) == 0


@inline
def lane_at(register: Register, offset: int, size: int) -> int:
    return peek_bits(bytes_at(register, offset), size)


@inline
def is_active(core: Core, offset: int) -> bool:
    return unit_of(core).active[offset >> 6] >> (offset & 63) & 1 == 1


@routine
def inherit(core: Core, target: Register, source: Register) -> None:
    """Note that the unwritten bytes of `target` come from `source`."""
    if source.origin.site:
        target.origin = source.origin
        return
    origin = target.origin
    origin.site, origin.owner, origin.dtype = core.site, REGISTERS, 0
    origin.start = core.buffers[REGISTERS].start
    origin.end = origin.start + VECTOR_BYTES
    origin.is_spoilt = False


@inline
def spoil_lane(core: Core, target: Register, offset: int, size: int, source: Register) -> None:
    target.written[offset >> 6] &= ~(first_bits(size) << (offset & 63))
    inherit(core, target, source)


@inline
def compute_inline(
    core: Core,
    op: int,
    flags: int,
    places: tuple[int, int, int],
    count: int,
    dtype: int,
    source_dtype: int,
) -> None:
    job = unit_of(core).job
    job.operands[0].host, job.operands[1].host, job.operands[2].host = places
    job.count = count
    run_loop(job, op, flags, dtype, source_dtype)


@routine
def compute(
    core: Core,
    op: int,
    flags: int,
    target: int,
    first: int,
    second: int,
    count: int,
    dtype: int,
    source_dtype: int,
) -> None:
    """Run an operation's loop on host addresses. Its scalar is the unit's job's."""
    compute_inline(core, op, flags, (target, first, second), count, dtype, source_dtype)


@routine
def restride(
    core: Core,
    target: Register,
    target_offset: int,
    target_step: int,
    source: Register,
    source_offset: int,
    source_step: int,
    size: int,
    count: int,
) -> None:
    """Copy elements of `size` bytes into a cleared register. Offsets and steps are in bytes."""
    to, start = bytes_at(target, target_offset), bytes_at(source, source_offset)
    element = unsigned_of(size)
    if target_step == size and source_step == 0:
        compute(core, Op.LOAD_BOX, 0, to, start, 0, count, element, element)
    elif target_step == size and source_step <= 8:
        compute(core, Op.CONVERT, 0, to, start, 0, count, element, unsigned_of(source_step))
    elif source_step == size and 0 < target_step <= 8 and target_offset % target_step == 0:
        # This also writes zeros into the gaps, so of two interleaved copies it has to be the first.
        compute(core, Op.CONVERT, 0, to, start, 0, count, unsigned_of(target_step), element)
    elif size == 4:
        for lane in range(count):
            uint32s(to + lane * target_step)[0] = uint32s(start + lane * source_step)[0]
    else:
        for lane in range(count):
            poke_bits(to + lane * target_step, size, peek_bits(start + lane * source_step, size))
    last = source_offset + (count - 1) * source_step
    written = -1
    for word in range(source_offset >> 6, (last >> 6) + 1):
        written &= source.written[word]
    if written == -1:
        return
    has_junk = False
    for lane in range(count):
        if not is_written(source, source_offset + lane * source_step, size):
            offset = target_offset + lane * target_step
            target.written[offset >> 6] &= ~(first_bits(size) << (offset & 63))
            has_junk = True
    if has_junk:
        inherit(core, target, source)


@inline
def second_of(pair: Register) -> Register:
    return registers(address_of(pair) + REGISTER_PITCH)[0]


@routine
def interleave(core: Core, target: Register, even: Register, odd: Register, size: int) -> None:
    count = VECTOR_BYTES // size
    restride(core, cleared(target), 0, 2 * size, even, 0, size, size, count)
    restride(core, target, size, 2 * size, odd, 0, size, size, count)


@routine
def deinterleave(core: Core, even: Register, odd: Register, source: Register, size: int) -> None:
    for side in range(2):
        target = odd if side else even
        set_clean(target)
        count = VECTOR_BYTES // size
        restride(core, target, 0, size, source, side * size, 2 * size, size, count)


@inline
def whole(core: Core, slot: int, register: Register, size: int, width: int) -> Register:
    """Return an operand with its elements in one piece. A pair keeps their halves apart."""
    if width == VECTOR_BYTES:
        return register
    joined = unit_of(core).joined[slot]
    interleave(core, joined, register, second_of(register), size // 2)
    return joined


@routine
def assign(core: Core, target: Register, source: Register, size: int, width: int) -> None:
    """Give a register, or a pair, the elements of one that has them in one piece."""
    if width > VECTOR_BYTES:
        deinterleave(core, target, second_of(target), source, size // 2)
        return
    move_bytes(bytes_at(target), bytes_at(source), VECTOR_BYTES)
    move_bytes(address_of(target.written), address_of(source.written), MASK_BYTES)
    if not is_clean(source):
        inherit(core, target, source)


@routine
def select_lanes(core: Core, mask: Register, size: int, width: int, skew: int = 0) -> None:
    """Set the unit's `active` and `decided` from the mask bit that is `skew` into each lane."""
    unit = unit_of(core)
    for word in range(width // WORD_BYTES):
        if width == VECTOR_BYTES:
            bits, written = mask.data[word] >> skew, mask.written[word] >> skew
        else:
            half = 32 * (word & 1)
            bits = doubled(mask.data[word >> 1] >> half)
            written = doubled(mask.written[word >> 1] >> half)
        unit.active[word] = lanes_started(bits, size)
        unit.decided[word] = lanes_started(written, size)


@routine
def select_first(core: Core, size: int) -> None:
    """Make the first bytes active, as for an instruction that has no mask."""
    unit = unit_of(core)
    for word in range(2 * MASK_WORDS):
        unit.active[word] = first_bits(size - word * WORD_BYTES)
        unit.decided[word] = -1


@routine
def depend_on(core: Core, source: Register, size: int, width: int) -> None:
    """Make each active lane of the result unwritten if that of a source is."""
    unit = unit_of(core)
    lost = 0
    for word in range(width // WORD_BYTES):
        junk = ~lanes_filled(source.written[word], size) & unit.active[word]
        lost |= junk & unit.result.written[word]
        unit.result.written[word] &= ~junk
    if lost:
        inherit(core, unit.result, source)


@routine
def fill_inactive(core: Core, others: Register, mask: Register, width: int) -> None:
    """Give the result's inactive lanes those of `others`."""
    unit = unit_of(core)
    result = unit.result
    own_junk, other_junk = 0, 0
    for word in range(width // WORD_BYTES):
        active, offset = unit.active[word], word * WORD_BYTES
        if active != -1:
            place = bytes_at(result, offset)
            blend(place, place, bytes_at(others, offset), active)
        own_junk |= ~result.written[word] & active
        other_junk |= ~others.written[word] & ~active
        written = result.written[word] & active | others.written[word] & ~active
        result.written[word] = written & unit.decided[word]
    if other_junk and not own_junk:
        inherit(core, result, others)
    elif not (own_junk or is_clean(mask)):
        inherit(core, result, mask)


@routine
def commit(
    core: Core, target: Register, mask: Register, size: int, width: int, merges: bool
) -> None:
    """Write the result's active lanes. The others become zeros, or with `merges` stay."""
    unit = unit_of(core)
    fill_inactive(core, whole(core, 0, target, size, width) if merges else unit.zeros, mask, width)
    assign(core, target, unit.result, size, width)


@inline
def first_junk(register: Register, size: int) -> int:
    """Return the offset of the first unwritten byte among the first `size`, or -1."""
    for word in range((size + WORD_BYTES - 1) // WORD_BYTES):
        junk = ~register.written[word] & first_bits(size - word * WORD_BYTES)
        if junk:
            return word * WORD_BYTES + trailing_zeros(junk)
    return -1
