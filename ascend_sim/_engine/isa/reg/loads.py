"""Loads of registers from the UB."""

from ascend_sim._base.operations import Op
from ascend_sim._base.soc import BLOCK_BYTES
from ascend_sim._compile.memory import (
    address_of,
    least,
    most,
    trailing_zeros,
    uint8s,
    uint32s,
    words,
)
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report, require_range
from ascend_sim._engine.datapath.scalars import peek_bits, poke_bits
from ascend_sim._engine.datapath.sweep import require_aligned
from ascend_sim._engine.isa.forms import brief, form, instruction
from ascend_sim._engine.isa.reg.enums import LoadDist, MaskDist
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
from ascend_sim._engine.isa.reg.masks import assign_mask, pack_bits, unpack_bits
from ascend_sim._engine.isa.reg.permutes import gather_lanes
from ascend_sim._engine.isa.tensors import LocalTensor, bounded
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.state import Core, Operand
from ascend_sim._engine.registers import transfers
from ascend_sim._engine.registers.bits import (
    WORD_BYTES,
    extremes,
    first_bits,
    lane_starts,
    set_words,
    word_at,
)
from ascend_sim._engine.registers.functions import inside_function, issue
from ascend_sim._engine.registers.lanes import (
    assign,
    cleared,
    commit,
    deinterleave,
    is_active,
    is_written,
    is_written_under,
    keep_selected,
    lane_at,
    restride,
    select_lanes,
    set_clean,
    spoil_lane,
)
from ascend_sim._engine.registers.state import (
    MASK_BYTES,
    MASK_WORDS,
    VECTOR_BYTES,
    Register,
    bytes_at,
    unit_of,
)

BLOCKS = VECTOR_BYTES // BLOCK_BYTES
_COMPACT_BYTES = 8192
"""Up to this, it is quicker to check all the span of a gather than each of its lanes."""

WRONG_DIST = Fault("unsupported", "this form of {op} does not take the distribution {0}")
_NOT_PRIMED = Fault(
    "misaligned",
    "the unaligned load at address {0:,} needs the bytes before it in its register",
    "call load_un_align_pre at this address first, and again after each jump",
)


@inline
def _begin(loads: int = 1) -> Core:
    core = inside_function(Op.REG_LOAD)
    unit_of(core).loads += loads
    return core


@inline
def _fetch(core: Core, src: LocalTensor, size: int, alignment: int, register: int) -> Register:
    """Return a spare register that holds the first bytes of a tensor."""
    fetched = unit_of(core).spare[0]
    transfers.load(core, fetched, place_in_ub(core, src, 0, size), alignment, register)
    return fetched


@inline
def _load_plain(core: Core, dst: RegTensor, src: LocalTensor, alignment: int) -> None:
    is_loaded = dst._width == VECTOR_BYTES and transfers.load_quickly(
        core, stored(core, dst), src._address, src._end, src._owner, alignment
    )
    if not is_loaded:
        _load_with_care(core, dst, src, alignment)


@routine
def _load_with_care(core: Core, dst: RegTensor, src: LocalTensor, alignment: int) -> None:
    target = stored(core, dst)
    if dst._width > VECTOR_BYTES:
        fetched = _fetch(core, src, dst._width, alignment, dst._address)
        assign(core, target, fetched, size_of(dst), dst._width)
    else:
        place = place_in_ub(core, src, 0, VECTOR_BYTES)
        transfers.load(core, target, place, alignment, dst._address)


@routine
def _distribute(core: Core, dst: RegTensor, src: LocalTensor, dist: int) -> None:
    result, own = cleared(unit_of(core).result), dst._address
    if dist <= LoadDist.DIST_BRC_B32:
        size = 1 << dist - LoadDist.DIST_BRC_B8
        source = _fetch(core, src, size, size, own)
        restride(core, result, 0, size, source, 0, 0, size, VECTOR_BYTES // size)
    elif dist <= LoadDist.DIST_US_B16:
        size = 1 << dist - LoadDist.DIST_US_B8
        source = _fetch(core, src, VECTOR_BYTES // 2, BLOCK_BYTES, own)
        for copy in range(2):
            count = VECTOR_BYTES // 2 // size
            restride(core, result, copy * size, 2 * size, source, 0, size, size, count)
    elif dist <= LoadDist.DIST_DS_B16:
        size = 1 << dist - LoadDist.DIST_DS_B8
        source = _fetch(core, src, 2 * VECTOR_BYTES, BLOCK_BYTES, own)
        restride(core, result, 0, size, source, 0, 2 * size, size, VECTOR_BYTES // size)
    elif dist == LoadDist.DIST_BLK:
        source = _fetch(core, src, BLOCK_BYTES, BLOCK_BYTES, own)
        for block in range(BLOCKS):
            restride(core, result, block * BLOCK_BYTES, 1, source, 0, 1, 1, BLOCK_BYTES)
    else:
        size = 2 << dist - LoadDist.DIST_E2B_B16
        source = _fetch(core, src, BLOCKS * size, BLOCKS * size, own)
        for block in range(BLOCKS):
            count = BLOCK_BYTES // size
            restride(core, result, block * BLOCK_BYTES, size, source, block * size, 0, size, count)
    assign(core, stored(core, dst), result, size_of(dst), dst._width)


@routine
def load_spaced(dst: RegTensor, src: LocalTensor, size: int, step: int) -> None:
    """Load elements of `size` bytes into lanes of `step`, with zeros above them."""
    core = _begin()
    if size == step:
        _load_plain(core, dst, src, BLOCK_BYTES)
        return
    source = _fetch(core, src, VECTOR_BYTES // step * size, BLOCK_BYTES, dst._address)
    target = stored(core, dst)
    set_clean(target)
    restride(core, target, 0, step, source, 0, size, size, VECTOR_BYTES // step)


@routine
def _load_block(core: Core, block: int, src: LocalTensor, offset: int, register: int) -> None:
    """Load one block of the unit's result."""
    unit = unit_of(core)
    place = place_in_ub(core, src, offset, BLOCK_BYTES)
    transfers.load(core, unit.spare[0], place, BLOCK_BYTES, register)
    restride(core, unit.result, block * BLOCK_BYTES, 1, unit.spare[0], 0, 1, 1, BLOCK_BYTES)


@inline
def selects_in_block(mask: Register, block: int) -> bool:
    return mask.data[block >> 1] >> BLOCK_BYTES * (block & 1) & first_bits(BLOCK_BYTES) != 0


@brief
@form
def load_align(dst: RegTensor, src: LocalTensor, dist: LoadDist = LoadDist.DIST_NORM) -> None:
    """Load one register or two, a mask, or the blocks at a stride, from an aligned address."""
    if dist == LoadDist.DIST_NORM:
        _load_plain(_begin(dst._width // VECTOR_BYTES), dst, src, BLOCK_BYTES)
    elif dist == LoadDist.DIST_UNPACK4_B8:
        load_spaced(dst, src, 1, 4)
    elif LoadDist.DIST_UNPACK_B8 <= dist <= LoadDist.DIST_UNPACK_B32:
        size = 1 << dist - LoadDist.DIST_UNPACK_B8
        load_spaced(dst, src, size, 2 * size)
    elif LoadDist.DIST_NORM < dist <= LoadDist.DIST_E2B_B32:
        _distribute(_begin(), dst, src, dist)
    else:
        report(_begin(), WRONG_DIST, dist)


@form
def load_align(dst0: RegTensor, dst1: RegTensor, src: LocalTensor, dist: LoadDist) -> None:
    core = _begin(2)
    if not LoadDist.DIST_DINTLV_B8 <= dist <= LoadDist.DIST_DINTLV_B32:
        report(core, WRONG_DIST, dist)
    source = _fetch(core, src, 2 * VECTOR_BYTES, BLOCK_BYTES, dst0._address)
    size = 1 << dist - LoadDist.DIST_DINTLV_B8
    deinterleave(core, stored(core, dst0), stored(core, dst1), source, size)


@form
def load_align(dst: RegTensor, src: LocalTensor, data_block_stride: int, mask: MaskReg) -> None:
    core = _begin()
    result = cleared(unit_of(core).result)
    for block in range(BLOCKS):
        if selects_in_block(stored(core, mask), block):
            offset = block * bounded(data_block_stride) * BLOCK_BYTES
            _load_block(core, block, src, offset, dst._address)
    assign(core, stored(core, dst), result, 1, VECTOR_BYTES)


@form
def load_align(dst: MaskReg, src: LocalTensor, dist: MaskDist = MaskDist.DIST_NORM) -> None:
    core = _begin()
    if not MaskDist.DIST_NORM <= dist <= MaskDist.DIST_DS:
        report(core, WRONG_DIST, dist)
    size = MASK_BYTES // 2 if dist == MaskDist.DIST_US else MASK_BYTES
    size *= 2 if dist == MaskDist.DIST_DS else 1
    bits = _fetch(core, src, size, least(size, BLOCK_BYTES), dst._address)
    # A byte's state becomes that of each of its bits.
    written = bits.written[0]
    for byte in range(2 * MASK_BYTES):
        uint8s(address_of(bits.written))[byte] = -(written >> byte & 1)
    result = cleared(unit_of(core).result)
    if dist == MaskDist.DIST_US:
        unpack_bits(core, result, bits, 0, True)
    elif dist == MaskDist.DIST_DS:
        pack_bits(core, result, 0, bits, 2 * MASK_WORDS)
    assign_mask(core, stored(core, dst), bits if dist == MaskDist.DIST_NORM else result)


@instruction
def load(dst: RegTensor, src: LocalTensor) -> None:
    """Load a register from any address."""
    _load_plain(_begin(2 * dst._width // VECTOR_BYTES), dst, src, 1)


@inline
def _hold(register: Register, start: int, end: int) -> None:
    """Note the addresses whose blocks an unaligned register can serve."""
    register.written[0] = 1
    register.data[0], register.data[1] = start & -BLOCK_BYTES, end | BLOCK_BYTES - 1


@instruction
def load_un_align_pre(ureg: UnalignReg, src: LocalTensor) -> None:
    """Prepare for unaligned loads that start at `src`."""
    _hold(stored(_begin(), ureg), src._address, src._address)


@instruction
def load_un_align(dst: RegTensor, ureg: UnalignReg, src: LocalTensor) -> None:
    """Load a register from where `ureg` was prepared, or from within its last load."""
    core = _begin(dst._width // VECTOR_BYTES)
    held, address = stored(core, ureg), src._address
    is_primed = held.written[0] == 1 and held.data[0] <= address <= held.data[1]
    if address & (BLOCK_BYTES - 1) and not is_primed:
        report(core, _NOT_PRIMED, address)
    _hold(held, address, address + dst._width)
    _load_plain(core, dst, src, 1)


@inline
def index_at(indices: Register, offset: int, size: int) -> int:
    return bounded(lane_at(indices, offset, size))


@routine
def span_of_words(core: Core, place: Operand, indices: Register, mask: Register) -> tuple[int, int]:
    """Return the range that the selected indices name, if it is short and in bounds, or else none.

    The unit's first spare register gets the indices, with a selected one in each other lane.
    """
    tidied, first = unit_of(core).spare[0], VECTOR_BYTES
    for word in range(MASK_WORDS - 1, -1, -1):
        if selected := mask.data[word] & lane_starts(4):
            first = word * WORD_BYTES + trailing_zeros(selected)
    if first == VECTOR_BYTES or not is_written_under(indices, mask, 4):
        return 0, 0
    filler = uint32s(bytes_at(indices, first))[0]
    for offset in range(0, VECTOR_BYTES, 8 * MASK_WORDS):
        set_words(words(bytes_at(tidied, offset)), filler << 32 | filler)
    keep_selected(tidied, bytes_at(indices), bytes_at(tidied), mask, 4)
    lowest, highest = extremes(bytes_at(tidied))
    start, end = place.address + 4 * lowest, place.address + 4 * highest + 4
    buffer = core.buffers[place.owner]
    limit = least(least(buffer.end, place.end), start + _COMPACT_BYTES)
    return (start, end) if buffer.start <= start and end <= limit else (0, 0)


@inline
def _gather_words(core: Core, target: Register, base: int, mask: Register) -> None:
    """Gather by the indices that `span_of_words` has left."""
    unit = unit_of(core)
    lanes, elements = uint32s(bytes_at(unit.spare[0])), uint32s(core.ub + base)
    for lane in range(VECTOR_BYTES // 4):
        lanes[lane] = elements[lanes[lane]]
    keep_selected(target, address_of(lanes), bytes_at(unit.zeros), mask, 4)


@routine
def _gather(dst: RegTensor, base: LocalTensor, index: RegTensor, mask: MaskReg) -> None:
    """Bytes go with indices of 16 bits, and so into every other lane."""
    core = issue(Op.REG_GATHER, dst._dtype, dst._width)
    unit, size, index_size = unit_of(core), tags.bytes_of(base._dtype), size_of(index)
    lanes = least(lanes_in(dst), lanes_in(index))
    step = dst._width >> trailing_zeros(lanes)
    require_range(core, "the bytes of an element", size, 1, step)
    place = place_in_ub(core, base, 0, size)
    stream = transfers.stream_of(core, place, False)
    require_aligned(core, place, size)
    buffer, indices = core.buffers[place.owner], opened(core, 1, index)
    limit = least(buffer.end, place.end)
    if dst._width == VECTOR_BYTES and size == step == index_size == 4:
        start, end = span_of_words(core, place, indices, stored(core, mask))
        if start < end and transfers.is_sound(core, buffer, start, end):
            _gather_words(core, stored(core, dst), base._address, stored(core, mask))
            transfers.note_loaded(core, stream, start, end)
            return
    result = cleared(unit.result)
    select_lanes(core, stored(core, mask), step, dst._width)
    lowest, highest = limit, buffer.start
    for lane in range(lanes):
        offset = lane * step
        if not is_active(core, offset):
            continue
        address = base._address + index_at(indices, lane * index_size, index_size) * size
        if not is_written(indices, lane * index_size, index_size):
            spoil_lane(core, result, offset, step, indices)
        elif 0 <= address <= core.chip[0].ub_bytes - size:
            poke_bits(bytes_at(result, offset), size, peek_bits(core.ub + address, size))
            lowest, highest = least(lowest, address), most(highest, address + size)
            if core.settings.check and not unit.has_unknowns:
                is_inside = buffer.start <= address <= limit - size
                _follow(core, offset, place, address, is_inside, dst._address)
        elif not unit.has_unknowns:
            transfers.report_outside_ub(core, address)
    transfers.note_loaded(core, stream, lowest, highest)
    commit(core, stored(core, dst), stored(core, mask), size_of(dst), dst._width, False)


@inline
def _follow(
    core: Core, offset: int, place: Operand, address: int, is_inside: bool, register: int
) -> None:
    """Make a gathered lane of the result junk if its element is."""
    result, own = unit_of(core).result, first_bits(place.length)
    junk = ~word_at(core.ub_shadow, address) | transfers.unordered_bits(core, address, register)
    if junk & own or not is_inside:
        result.written[offset >> 6] &= ~(own << (offset & 63))
        place.address = address
        transfers.blame(core, result, place, address, register)


@form
def gather(dst: RegTensor, base: LocalTensor, index: RegTensor, mask: MaskReg) -> None:
    """Take each lane from the element of a tensor, or of a register, that its index names."""
    _gather(dst, base, index, mask)


@form
def gather(dst: RegTensor, src: RegTensor, index: RegTensor) -> None:
    gather_lanes(dst, src, index)


@instruction
def gather_b(dst: RegTensor, base: LocalTensor, index: RegTensor, mask: MaskReg) -> None:
    """Load 8 blocks, at the byte offsets in the first lanes of `index`."""
    core = _begin(BLOCKS)
    result, indices = cleared(unit_of(core).result), stored(core, index)
    select_lanes(core, stored(core, mask), 4, VECTOR_BYTES)
    for block in range(BLOCKS):
        if not is_active(core, 4 * block):
            continue
        if is_written(indices, 4 * block, 4):
            _load_block(core, block, base, index_at(indices, 4 * block, 4), dst._address)
        else:
            spoil_lane(core, result, block * BLOCK_BYTES, BLOCK_BYTES, indices)
    assign(core, stored(core, dst), result, 1, VECTOR_BYTES)
