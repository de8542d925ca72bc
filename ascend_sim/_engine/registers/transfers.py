"""Loads and stores between registers and the UB.

A load has no mask, so a tail always reads lanes that it does not need. What is wrong with such
lanes is reported only if they come to matter.
"""

from ascend_sim._compile.memory import (
    HASH_MULTIPLIER,
    address_of,
    fill_bytes,
    leading_zeros,
    least,
    most,
    move_bytes,
    trailing_zeros,
    uint8s,
    words,
)
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.checks.shadow import first_unwritten, forget_written, is_known_written
from ascend_sim._engine.checks.taint import note_junk_read, pass_on
from ascend_sim._engine.datapath.bounds import confine
from ascend_sim._engine.datapath.sweep import require_aligned
from ascend_sim._engine.machine.allocator import buffer_at
from ascend_sim._engine.machine.state import Core, Operand
from ascend_sim._engine.machine.storage import Buffer
from ascend_sim._engine.registers.bits import (
    WORD_BYTES,
    bits_between,
    blend,
    first_bits,
    has_bits,
    put_word,
    word_at,
)
from ascend_sim._engine.registers.functions import MERGED_GAP_BYTES, close_range, extend_range
from ascend_sim._engine.registers.lanes import first_junk, inherit, set_clean
from ascend_sim._engine.registers.state import (
    MASK_BYTES,
    STREAMS,
    VECTOR_BYTES,
    Register,
    Stream,
    bytes_at,
    unit_of,
)

ANY_BUFFER = -1
"""The owner of a C++ pointer, whose address alone says which buffer it is in."""

_DROPPED = "the lanes that hold those bytes are dropped"
OVERREAD = Fault(
    "out-of-bounds",
    "this loads a register from {range} of {buffer}, which has {size} bytes, and uses those lanes",
    "check the count and the mask, above all on the last turn of the loop",
    excuse=_DROPPED,
)
UNORDERED_LOAD = Fault(
    "pipe-hazard",
    "read-after-write hazard on {buffer}, {range}: nothing orders a register store before a load",
    "put local_mem_bar(MemType.VEC_STORE, MemType.VEC_LOAD) between the two lines",
    excuse=_DROPPED,
)
_OUTSIDE_UB = Fault(
    "out-of-bounds",
    "{op} reads at address {0:,}, outside the {1:,} bytes of the UB",
    "check the pointer, its offset and the indices",
)


@inline
def _slot_of(core: Core, is_write: bool) -> int:
    return ((core.site + is_write) * HASH_MULTIPLIER >> 40) & (STREAMS - 1)


@inline
def stream_of(core: Core, place: Operand, is_write: bool) -> Stream:
    """Return the current line's stream, and give a pointer its buffer."""
    unit, slot = unit_of(core), _slot_of(core, is_write)
    stream = unit.streams[slot]
    is_open = unit.open_streams >> slot & 1 == 1
    is_own = is_open and stream.site == core.site and stream.is_write == is_write
    if is_own and place.owner == ANY_BUFFER:
        buffer = core.buffers[stream.owner]
        # A loop that runs off its buffer has not moved on to the next one.
        is_overrun = stream.end == buffer.end and 0 <= place.address - buffer.end < VECTOR_BYTES
        if buffer.start <= place.address < buffer.end or is_overrun:
            place.owner = stream.owner
    if not (is_own and place.owner == stream.owner):
        _open_stream(core, slot, place, is_write)
    return stream


@routine
def _open_stream(core: Core, slot: int, place: Operand, is_write: bool) -> None:
    unit = unit_of(core)
    stream = unit.streams[slot]
    if unit.open_streams >> slot & 1 == 0:
        stream.end = stream.start
    close_range(core, stream)
    if place.owner == ANY_BUFFER:
        place.owner = buffer_at(core, place.address)
    unit.open_streams |= 1 << slot
    stream.site, stream.is_write = core.site, is_write
    stream.owner, stream.dtype = place.owner, place.dtype


@inline
def unordered_bits(core: Core, address: int, register: int) -> int:
    """Return which of 64 bytes have a store in flight. A register's own stores keep their order."""
    unit = unit_of(core)
    if address >= unit.unordered_end or address + WORD_BYTES <= unit.unordered_start:
        return 0
    bits = word_at(unit.unordered, address)
    is_own = bits and unit.storers[(address + trailing_zeros(bits)) >> 8].register == register
    return 0 if is_own else bits


@routine
def blame(core: Core, target: Register, place: Operand, address: int, register: int) -> None:
    """Note in a register why the byte that it has loaded from an address is junk."""
    buffer, origin = core.buffers[place.owner], target.origin
    end = most(place.address + place.length, address + 1)
    is_inside = buffer.start <= address < least(buffer.end, place.end)
    if is_inside and unordered_bits(core, address, register) & 1 == 0:
        note_junk_read(core, origin, place, address)
        return
    if is_inside:
        site = unit_of(core).storers[address >> 8].site
        report(core, UNORDERED_LOAD, 0, 0, 0, 0, place.owner, address, end, place.dtype, site)
    else:
        report(core, OVERREAD, 0, 0, 0, 0, place.owner, address, end, place.dtype)
    origin.site, origin.owner, origin.dtype = core.site, place.owner, place.dtype
    origin.start, origin.end, origin.is_spoilt = address, end, True


@inline
def note_loaded(core: Core, stream: Stream, start: int, end: int) -> None:
    buffer = core.buffers[stream.owner]
    start, end = most(start, buffer.start), least(end, buffer.end)
    if start < end:
        extend_range(core, stream, start, end)
        if core.settings.shape_only and start < buffer.unknown_end and end > buffer.unknown_start:
            unit_of(core).has_unknowns = True


@routine
def report_outside_ub(core: Core, address: int) -> None:
    report(core, _OUTSIDE_UB, address, core.chip[0].ub_bytes)


@routine
def load(core: Core, target: Register, place: Operand, alignment: int, register: int) -> None:
    """Fill a register with the bytes at a place, for the kernel's register at `register`."""
    address, size = place.address, place.length
    # An unaligned pointer may start in the buffer before the one that it is after.
    is_owner_sure = place.owner != ANY_BUFFER or alignment > 1
    stream = stream_of(core, place, False)
    require_aligned(core, place, alignment)
    ub_bytes = core.chip[0].ub_bytes
    if not 0 <= address < ub_bytes:
        _load_at_edge(core, target, place, alignment, register)
        return
    move_bytes(bytes_at(target), core.ub + address, size)
    note_loaded(core, stream, address, address + size)
    buffer = core.buffers[place.owner]
    start = buffer.start - address if is_owner_sure else 0
    end = (least(buffer.end, place.end) if is_owner_sure else ub_bytes) - address
    all_written = -1
    for word in range((most(size, VECTOR_BYTES) + WORD_BYTES - 1) // WORD_BYTES):
        offset = word * WORD_BYTES
        written = -1
        if core.settings.check and offset < size:
            written = word_at(core.ub_shadow, address + offset)
            written &= ~unordered_bits(core, address + offset, register)
            if start > 0 or end < size:
                written &= bits_between(start - offset, end - offset)
            written |= ~first_bits(size - offset)
        target.written[word] = written
        all_written &= written
    if all_written != -1:
        blame(core, target, place, address + first_junk(target, size), register)


@inline
def _continues(
    core: Core, address: int, end: int, owner: int, alignment: int, is_write: bool
) -> bool:
    """Add a whole vector's access to its line's stream if it goes on from there, as most do."""
    unit, slot = unit_of(core), _slot_of(core, is_write)
    stream = unit.streams[slot]
    is_own = (unit.open_streams >> slot & 1) & (stream.site == core.site)
    is_own &= (stream.is_write == is_write) & ((owner == stream.owner) | (owner == ANY_BUFFER))
    # A stream with no range yet lies below the UB.
    goes_on = (most(stream.start, 0) <= address) & (address <= stream.end + MERGED_GAP_BYTES)
    if not (is_own & goes_on & (address & (alignment - 1) == 0)):
        return False
    if address + VECTOR_BYTES > least(end, core.buffers[stream.owner].end):
        return False
    stream.end = most(stream.end, address + VECTOR_BYTES)
    return True


@inline
def is_sound(core: Core, buffer: Buffer, start: int, end: int) -> bool:
    """Say whether a range of the UB is written, with no store in flight. It may err towards no."""
    unit = unit_of(core)
    is_ordered = start >= unit.unordered_end or end <= unit.unordered_start
    if not core.settings.check or is_known_written(buffer, start, end):
        return is_ordered
    return is_ordered and first_unwritten(buffer, start, end - start, 1, 0) < 0


@inline
def load_quickly(
    core: Core, target: Register, address: int, end: int, owner: int, alignment: int
) -> bool:
    """Do as `load` does for a vector about which nothing is to be said, or else return False."""
    unit = unit_of(core)
    is_ordered = (address >= unit.unordered_end) | (address + VECTOR_BYTES <= unit.unordered_start)
    if not (is_ordered & (address >= 0) & (address < core.chip[0].ub_bytes)):
        return False
    written = words(core.ub_shadow + (address >> 3))
    is_written = has_bits(written, -1)
    if alignment < 8 and address & 7:
        is_written &= written[4] | -1 << (address & 7) == -1
    if core.settings.check and not is_written:
        return False
    if core.settings.shape_only and not unit.has_unknowns:
        return False
    if not _continues(core, address, end, owner, alignment, False):
        return False
    move_bytes(bytes_at(target), core.ub + address, VECTOR_BYTES)
    set_clean(target)
    return True


@inline
def store_quickly(
    core: Core, source: Register, address: int, end: int, owner: int, alignment: int
) -> bool:
    """Likewise for `store`, of all the lanes of a written vector."""
    if not _continues(core, address, end, owner, alignment, True):
        return False
    unit = unit_of(core)
    move_bytes(core.ub + address, bytes_at(source), VECTOR_BYTES)
    for bitmap in (core.ub_shadow, unit.unordered):
        first, skew = bitmap + (address >> 3), address & 7 if alignment < 8 else 0
        fill_bytes(first + 1, 0xFF, MASK_BYTES - 1)
        uint8s(first)[0] |= 0xFF << skew
        uint8s(first)[MASK_BYTES] |= (1 << skew) - 1
    _note_unordered(core, address, address + VECTOR_BYTES)
    for byte in (address, address + VECTOR_BYTES - 1):
        storer = unit.storers[byte >> 8]
        storer.site, storer.register = core.site, address_of(source)
    return True


@routine
def _load_at_edge(
    core: Core, target: Register, place: Operand, alignment: int, register: int
) -> None:
    """Load from an address outside the UB. One that is a little below it has lanes inside."""
    address, size = place.address, place.length
    fill_bytes(bytes_at(target), 0, size)
    fill_bytes(address_of(target.written), 0xFF, most(size, VECTOR_BYTES) // 8)
    if not -size < address < 0:
        report_outside_ub(core, address)
        return
    move_bytes(bytes_at(target, -address), core.ub, size + address)
    if core.settings.check:
        for offset in range(size):
            is_written = offset + address >= 0 and word_at(core.ub_shadow, offset + address) & 1
            target.written[offset >> 6] ^= (not is_written) << (offset & 63)
        blame(core, target, place, address, register)


@inline
def note_stored(core: Core, stream: Stream, start: int, end: int) -> None:
    extend_range(core, stream, start, end)
    core.buffers[stream.owner].is_zero_fill = False
    _note_unordered(core, start, end)


@inline
def _note_unordered(core: Core, start: int, end: int) -> None:
    unit = unit_of(core)
    unit.unordered_start = least(unit.unordered_start, start) if unit.unordered_end else start
    unit.unordered_end = most(unit.unordered_end, end)
    if start < core.block.mask_end and end > core.block.mask_start:
        core.block.mask_end = 0


@inline
def mark_stored(core: Core, address: int, which: int, written: int, register: int) -> None:
    """Record a store to some of the 64 bytes at an address."""
    unit = unit_of(core)
    put_word(core.ub_shadow, address, written, which)
    put_word(unit.unordered, address, -1, which)
    for end in (trailing_zeros(which), WORD_BYTES - 1 - leading_zeros(which)):
        storer = unit.storers[(address + end) >> 8]
        storer.site, storer.register = core.site, register


@routine
def spread_junk(core: Core, source: Register, place: Operand) -> None:
    """Note that a register's unwritten bytes have gone to a place."""
    inherit(core, source, source)
    forget_written(core.buffers[place.owner], place.address, place.address + place.length)
    kept = core.buffers[place.owner].origin
    start, end = kept.spread_start, kept.spread_end
    # An unrolled loop has several lines with one fault, and a buffer remembers only one.
    is_same = kept.site == source.origin.site or (kept.is_spoilt and source.origin.is_spoilt)
    pass_on(core, place, 1, source.origin)
    if is_same and start < end:
        kept.spread_start = least(kept.spread_start, start)
        kept.spread_end = most(kept.spread_end, end)


@routine
def store(core: Core, place: Operand, source: Register, alignment: int, register: int) -> None:
    """Write a register's active bytes to a place, for the kernel's register at `register`."""
    unit = unit_of(core)
    stream = stream_of(core, place, True)
    address, word_count = place.address, (place.length + WORD_BYTES - 1) // WORD_BYTES
    first, last = place.length, 0
    for word in range(word_count):
        if active := unit.active[word]:
            first = least(first, word * WORD_BYTES + trailing_zeros(active))
            last = (word + 1) * WORD_BYTES - leading_zeros(active)
    if first >= last:
        return
    require_aligned(core, place, alignment)
    place.address, place.length = address + first, last - first
    if not confine(core, place, 1, True, True):
        buffer = core.buffers[place.owner]
        first = most(first, buffer.start - address)
        last = least(last, least(buffer.end, place.end) - address)
        if first >= last or address < 0:
            return
    note_stored(core, stream, address + first, address + last)
    junk = 0
    for word in range(word_count):
        offset = word * WORD_BYTES
        active = unit.active[word] & bits_between(first - offset, last - offset)
        if active == 0:
            continue
        host = core.ub + address + offset
        if active == -1:
            move_bytes(host, bytes_at(source, offset), WORD_BYTES)
        else:
            blend(host, bytes_at(source, offset), host, active)
        if core.settings.check:
            written = source.written[word] & unit.decided[word]
            mark_stored(core, address + offset, active, written, register)
            junk |= active & ~written
    if junk:
        spread_junk(core, source, place)
