"""Stores of registers to the UB."""

from ascend_sim._base.operations import Op
from ascend_sim._base.soc import BLOCK_BYTES
from ascend_sim._compile.memory import address_of, least, most, trailing_zeros, uint8s, uint32s
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report, require_range
from ascend_sim._engine.checks.taint import mark_rows, report_junk_index
from ascend_sim._engine.datapath.bounds import confine
from ascend_sim._engine.datapath.scalars import poke_bits
from ascend_sim._engine.datapath.sweep import require_aligned
from ascend_sim._engine.isa.forms import brief, form, instruction
from ascend_sim._engine.isa.reg.enums import MaskDist, StoreDist
from ascend_sim._engine.isa.reg.handles import (
    MaskReg,
    RegTensor,
    UnalignReg,
    lanes_in,
    opened,
    place_in_ub,
    size_of,
    stored,
)
from ascend_sim._engine.isa.reg.loads import (
    BLOCKS,
    WRONG_DIST,
    index_at,
    selects_in_block,
    span_of_words,
)
from ascend_sim._engine.isa.reg.masks import pack_bits
from ascend_sim._engine.isa.tensors import LocalTensor, bounded
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import BufferState
from ascend_sim._engine.registers import transfers
from ascend_sim._engine.registers.bits import WORD_BYTES, first_bits, halved, lane_starts
from ascend_sim._engine.registers.functions import inside_function, issue
from ascend_sim._engine.registers.lanes import (
    cleared,
    inherit,
    interleave,
    is_active,
    is_clean,
    is_written,
    is_written_under,
    lane_at,
    restride,
    select_first,
    select_lanes,
    selects_all,
)
from ascend_sim._engine.registers.state import (
    MASK_BYTES,
    MASK_WORDS,
    VECTOR_BYTES,
    Register,
    bytes_at,
    unit_of,
)

_TAIL_LOST = Fault(
    "misaligned",
    "this unaligned store starts at address {0:,}, while its register still holds the bytes "
    "before {1:,}",
    "call store_un_align_post before each jump, or give each run a register of its own",
)


@inline
def _begin(stores: int = 1) -> Core:
    core = inside_function(Op.REG_STORE)
    unit_of(core).stores += stores
    return core


@inline
def _store_first(
    core: Core, dst: LocalTensor, source: Register, size: int, alignment: int, register: int
) -> None:
    is_whole = size == VECTOR_BYTES and address_of(source) == register and is_clean(source)
    if is_whole and transfers.store_quickly(
        core, source, dst._address, dst._end, dst._owner, alignment
    ):
        return
    select_first(core, size)
    transfers.store(core, place_in_ub(core, dst, 0, size), source, alignment, register)


@routine
def store_packed(dst: LocalTensor, src: RegTensor, mask: MaskReg, size: int, step: int) -> None:
    """Store the low `size` bytes of each active lane of `step`."""
    core = _begin(src._width // VECTOR_BYTES)
    unit, source = unit_of(core), opened(core, 1, src)
    select_lanes(core, stored(core, mask), step, src._width)
    if size < step:
        packed = cleared(unit.result)
        restride(core, packed, 0, size, source, 0, step, size, src._width // step)
        source = packed
    for _ in range(trailing_zeros(step) - trailing_zeros(size)):
        for bits in (unit.active, unit.decided):
            for word in range(MASK_WORDS):
                bits[word] = halved(bits[2 * word]) | halved(bits[2 * word + 1]) << 32
    length = src._width * size >> trailing_zeros(step)
    unit.active[0] &= first_bits(length)
    transfers.store(core, place_in_ub(core, dst, 0, length), source, BLOCK_BYTES, src._address)


@inline
def _store_whole(dst: LocalTensor, src: RegTensor, mask: MaskReg, size: int) -> bool:
    core = inside_function(Op.REG_STORE)
    source = stored(core, src)
    is_whole = (
        src._width == VECTOR_BYTES and is_clean(source) and selects_all(stored(core, mask), size)
    )
    is_stored = is_whole and transfers.store_quickly(
        core, source, dst._address, dst._end, dst._owner, BLOCK_BYTES
    )
    unit_of(core).stores += is_stored
    return is_stored


@routine
def _mask_as_bytes(core: Core, mask: MaskReg, halvings: int) -> Register:
    """Return a mask's bits as a vector's bytes, with every other bit dropped so many times."""
    unit = unit_of(core)
    bits = stored(core, mask)
    for turn in range(halvings):
        packed = cleared(unit.spare[turn & 1])
        pack_bits(core, packed, 0, bits, MASK_WORDS)
        bits = packed
    result = cleared(unit.result)
    for byte in range(MASK_BYTES):
        uint8s(bytes_at(result))[byte] = uint8s(bytes_at(bits))[byte]
        if uint8s(address_of(bits.written))[byte] != 0xFF:
            result.written[0] &= ~(1 << byte)
            inherit(core, result, bits)
    return result


@routine
def _store_distributed(dst: LocalTensor, src: RegTensor, mask: MaskReg, dist: int) -> None:
    if StoreDist.DIST_FIRST_ELEMENT_B8 <= dist <= StoreDist.DIST_FIRST_ELEMENT_B32:
        core, size = _begin(), 1 << dist - StoreDist.DIST_FIRST_ELEMENT_B8
        _store_first(core, dst, stored(core, src), size, size, src._address)
    elif StoreDist.DIST_PACK_B16 <= dist <= StoreDist.DIST_PACK_B64:
        size = 1 << dist - StoreDist.DIST_PACK_B16
        store_packed(dst, src, mask, size, 2 * size)
    elif dist == StoreDist.DIST_PACK4_B32:
        store_packed(dst, src, mask, 1, 4)
    else:
        report(_begin(), WRONG_DIST, dist)


@brief
@form
def store_align(
    dst: LocalTensor, src: RegTensor, mask: MaskReg, dist: StoreDist = StoreDist.DIST_NORM
) -> None:
    """Store one register's lanes, two registers, a mask, or blocks at a stride, when aligned."""
    if StoreDist.DIST_NORM <= dist <= StoreDist.DIST_NORM_B32:
        size = size_of(src) if dist == StoreDist.DIST_NORM else 1 << dist - StoreDist.DIST_NORM_B8
        if not _store_whole(dst, src, mask, size):
            store_packed(dst, src, mask, size, size)
    else:
        _store_distributed(dst, src, mask, dist)


@form
def store_align(
    dst: LocalTensor, src0: RegTensor, src1: RegTensor, mask: MaskReg, dist: StoreDist
) -> None:
    core = _begin(2)
    if not StoreDist.DIST_INTLV_B8 <= dist <= StoreDist.DIST_INTLV_B32:
        report(core, WRONG_DIST, dist)
    woven, size = unit_of(core).result, 1 << dist - StoreDist.DIST_INTLV_B8
    interleave(core, woven, stored(core, src0), stored(core, src1), size)
    _store_first(core, dst, woven, 2 * VECTOR_BYTES, BLOCK_BYTES, src0._address)


@form
def store_align(dst: LocalTensor, src: RegTensor, data_block_stride: int, mask: MaskReg) -> None:
    core = _begin()
    unit, chooser = unit_of(core), stored(core, mask)
    for block in range(BLOCKS):
        if not selects_in_block(chooser, block):
            continue
        start, piece = block * BLOCK_BYTES, cleared(unit.result)
        restride(core, piece, 0, 1, stored(core, src), start, 1, 1, BLOCK_BYTES)
        select_lanes(core, chooser, size_of(src), VECTOR_BYTES)
        for bits in (unit.active, unit.decided):
            bits[0] = bits[start >> 6] >> (start & 63) & first_bits(BLOCK_BYTES)
        place = place_in_ub(core, dst, start * bounded(data_block_stride), BLOCK_BYTES)
        transfers.store(core, place, piece, BLOCK_BYTES, src._address)


@form
def store_align(dst: LocalTensor, mask: MaskReg, dist: MaskDist = MaskDist.DIST_NORM) -> None:
    core = _begin()
    if dist != MaskDist.DIST_NORM and dist != MaskDist.DIST_PACK:
        report(core, WRONG_DIST, dist)
    halvings = 1 if dist == MaskDist.DIST_PACK else 0
    size = MASK_BYTES >> halvings
    _store_first(core, dst, _mask_as_bytes(core, mask, halvings), size, size, mask._address)


@inline
def _bytes_to_store(core: Core, src: RegTensor, count: int) -> int:
    require_range(core, "count", count, 0, src._width // size_of(src))
    return count * size_of(src)


@form
def store(dst: LocalTensor, src: RegTensor, count: int) -> None:
    """Store a register, or its first elements, at any address."""
    core = _begin(2 * src._width // VECTOR_BYTES)
    size = _bytes_to_store(core, src, count)
    _store_first(core, dst, opened(core, 1, src), size, 1, src._address)


@form
def store(dst: LocalTensor, src: RegTensor) -> None:
    store(dst, src, src._width // size_of(src))


@routine
def _store_through(
    core: Core, ureg: UnalignReg, dst: LocalTensor, source: Register, size: int, register: int
) -> None:
    """Store at once what the chip would finish later, and note that it has to be finished."""
    unit, held = unit_of(core), stored(core, ureg)
    is_holding, end = held.written[1], dst._address + size
    if is_holding and held.data[2] != dst._address:
        report(core, _TAIL_LOST, dst._address, held.data[2])
    _store_first(core, dst, source, size, 1, register)
    held.written[1] = end & (BLOCK_BYTES - 1) != 0 and (size > 0 or is_holding)
    held.data[2] = end
    unit.held_tails += held.written[1] - is_holding
    unit.held_site = core.site if held.written[1] else unit.held_site


@form
def store_un_align(dst: LocalTensor, src: RegTensor, ureg: UnalignReg, count: int) -> None:
    """Continue a run of unaligned stores, with the first elements of a register or with a mask.

    With no `count`, it appends what `squeeze` has kept, at the offset in the register AR.
    """
    core = _begin(src._width // VECTOR_BYTES)
    size = _bytes_to_store(core, src, count)
    _store_through(core, ureg, dst, opened(core, 1, src), size, src._address)


@form
def store_un_align(dst: LocalTensor, src: RegTensor, ureg: UnalignReg) -> None:
    core = _begin()
    modes, size = core.block.modes, least(unit_of(core).squeezed_bytes, src._width)
    moved = LocalTensor._of(dst._address + modes.appended_bytes, dst._end, dst._dtype, dst._owner)
    _store_through(core, ureg, moved, opened(core, 1, src), size, src._address)
    modes.appended_bytes += size


@form
def store_un_align(dst: LocalTensor, mask: MaskReg, ureg: UnalignReg) -> None:
    core = _begin()
    size = tags.bytes_of(dst._dtype)
    require_range(core, "the bytes of an element", size, 2, 4)
    bits = _mask_as_bytes(core, mask, size // 2)
    _store_through(core, ureg, dst, bits, MASK_BYTES // size, mask._address)


@instruction
def store_un_align_post(ureg: UnalignReg) -> None:
    """End a run of unaligned stores."""
    core = _begin()
    held = stored(core, ureg)
    unit_of(core).held_tails -= held.written[1]
    held.written[1] = 0


@inline
def _scatter_words(core: Core, base: int, source: Register, mask: Register) -> None:
    """Scatter by the indices that `span_of_words` has left, into a range that is all written."""
    unit = unit_of(core)
    for word in range(MASK_WORDS):
        selected = mask.data[word] & lane_starts(4)
        while selected:
            offset = word * WORD_BYTES + trailing_zeros(selected)
            selected &= selected - 1
            address = base + 4 * uint32s(bytes_at(unit.spare[0], offset))[0]
            uint32s(core.ub + address)[0] = uint32s(bytes_at(source, offset))[0]
            uint8s(unit.unordered)[address >> 3] |= 0xF << (address & 7)
            storer = unit.storers[address >> 8]
            storer.site, storer.register = core.site, address_of(source)


@instruction
def scatter(base: LocalTensor, src: RegTensor, index: RegTensor, mask: MaskReg) -> None:
    """Store each lane of `mask` to the element that its index names. Of bytes, every other."""
    core = issue(Op.REG_SCATTER, src._dtype, src._width)
    unit, size, index_size = unit_of(core), size_of(src), size_of(index)
    lanes = least(lanes_in(src), lanes_in(index))
    step = src._width >> trailing_zeros(lanes)
    place = place_in_ub(core, base, 0, size)
    stream = transfers.stream_of(core, place, True)
    require_aligned(core, place, size)
    buffer = core.buffers[place.owner]
    lowest, highest = least(buffer.end, place.end), buffer.start
    if unit.has_unknowns:
        # The indices were not computed, so any element may be meant.
        place.address, place.length = highest, most(lowest - highest, 0)
        mark_rows(core, place, 1, True)
        transfers.note_stored(core, stream, highest, highest + place.length)
        return
    source, indices = opened(core, 1, src), opened(core, 2, index)
    chooser = stored(core, mask)
    is_plain = src._width == VECTOR_BYTES and size == step == index_size == 4
    if is_plain and core.settings.check and is_written_under(source, chooser, 4):
        start, end = span_of_words(core, place, indices, chooser)
        is_held = buffer.state != BufferState.FREE and not place.address & 3
        if start < end and is_held and transfers.is_sound(core, buffer, start, end):
            _scatter_words(core, base._address, source, chooser)
            transfers.note_stored(core, stream, start, end)
            return
    select_lanes(core, chooser, step, src._width)
    for lane in range(lanes):
        if not is_active(core, lane * step):
            continue
        if not is_written(indices, lane * index_size, index_size):
            inherit(core, indices, indices)
            report_junk_index(core, indices.origin)
            continue
        place.address = base._address + index_at(indices, lane * index_size, index_size) * size
        if not confine(core, place, 1, True):
            continue
        poke_bits(place.host, size, lane_at(source, lane * step, size))
        lowest, highest = least(lowest, place.address), most(highest, place.address + size)
        if core.settings.check:
            written = is_written(source, lane * step, size)
            transfers.mark_stored(core, place.address, first_bits(size), -written, src._address)
            if not written:
                transfers.spread_junk(core, source, place)
    if lowest < highest:
        transfers.note_stored(core, stream, lowest, highest)
