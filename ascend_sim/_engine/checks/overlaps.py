"""The rules on how the operands of one vector instruction may overlap."""

from ascend_sim._base.operations import Op
from ascend_sim._base.soc import BLOCK_BYTES, REPEAT_BYTES
from ascend_sim._compile.memory import fill_bytes, least, most, words
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.masks import end_of_lanes, next_run
from ascend_sim._engine.machine.patterns import accesses, end_of, overlap, set_pattern
from ascend_sim._engine.machine.state import Core, Operand
from ascend_sim._engine.machine.storage import REGISTERS

_STAMPS_OFFSET = 4096

_ILLEGAL = Fault(
    "operand-overlap",
    "{op} writes {buffer}, {range}, which a source of the same call overlaps",
    "a source must be exactly the destination or clear of it, and no repeat may read what an "
    "earlier one wrote; go through another buffer",
)
_ANY_OVERLAP = Fault(
    "operand-overlap",
    "{op} writes {buffer}, {range}, which its source overlaps",
    "this instruction cannot run in place; use another buffer",
)


@inline
def _report(core: Core, fault: int, dst: Operand, start: int, end: int) -> None:
    report(core, fault, owner=dst.owner, start=start, end=end, dtype=dst.dtype)


@routine
def require_disjoint(core: Core, dst: Operand, dst_bytes: int, source: Operand, size: int) -> None:
    start = most(dst.address, source.address)
    end = least(dst.address + dst_bytes, source.address + size)
    if start < end:
        _report(core, _ANY_OVERLAP, dst, start, end)


@inline
def check_contiguous(core: Core, source: Operand, count: int) -> None:
    """Check a source of a call in the count form."""
    dst = core.job.operands[0]
    dst_end = dst.address + tags.bytes_of(dst.dtype, count)
    source_end = source.address + tags.bytes_of(source.dtype, count)
    start, end = most(dst.address, source.address), least(dst_end, source_end)
    if start >= end:
        return
    growth = tags.bits_of(dst.dtype) - tags.bits_of(source.dtype)
    lead = source.address - dst.address
    if growth > 0:
        is_legal = source_end >= dst_end and lead > 0
    else:
        is_legal = lead == 0 or lead >= (BLOCK_BYTES if growth else REPEAT_BYTES)
    if not is_legal:
        _report(core, _ILLEGAL, dst, start, end)


@inline
def _reach(operand: Operand, lanes: int) -> int:
    """Return the bytes from a repeat's start to the end of the last block that it uses."""
    last_block = (lanes - 1) * tags.bits_of(operand.dtype) >> 8
    return last_block * operand.block_pitch + BLOCK_BYTES


@inline
def _may_accumulate(core: Core, index: int) -> bool:
    job = core.job
    dst, source = job.operands[0], job.operands[index]
    is_listed = Op.ADD <= job.op <= Op.MIN and job.op != Op.DIV
    is_listed = is_listed or job.op == Op.ADD_RELU or job.op == Op.SUB_RELU
    is_typed = dst.dtype == tags.FLOAT16 or dst.dtype == tags.FLOAT32 or dst.dtype == tags.INT32
    stands_still = source.pitch == 0 or dst.pitch == 0
    return index == 2 and is_listed and is_typed and source.address == dst.address and stands_still


@routine
def check_strided(core: Core, index: int, repeats: int, low: int, high: int) -> bool:
    """Check a source of a call in the repeat form. Say whether the order of lanes matters."""
    dst, source = core.job.operands[0], core.job.operands[index]
    lanes = end_of_lanes(low, high)
    dst_reach, source_reach = _reach(dst, lanes), _reach(source, lanes)
    dst_end = dst.address + (repeats - 1) * dst.pitch + dst_reach
    source_end = source.address + (repeats - 1) * source.pitch + source_reach
    if source.address >= dst_end or dst.address >= source_end:
        return False
    is_in_step = dst.pitch == source.pitch and dst.block_pitch == source.block_pitch
    is_same = is_in_step and dst.address == source.address and dst.dtype == source.dtype
    if is_same and (repeats == 1 or dst.pitch >= dst_reach):
        return False
    if is_in_step and dst.pitch > 0:
        # Columns of one matrix that do not meet.
        column = (source.address - dst.address) % dst.pitch
        if dst_reach <= column <= dst.pitch - source_reach:
            return False
    limit = core.buffers[REGISTERS].end
    is_checkable = dst.address >= 0 and dst.dtype != tags.UINT1 and source.dtype != tags.UINT1
    if core.settings.check and is_checkable and dst.address < limit:
        _replay(core, index, repeats, low, high, least(dst_end, limit))
    return not is_same


@routine
def _blocks_in_use(operand: Operand, low: int, high: int) -> int:
    blocks = 0
    lane = 0
    while True:
        lane, end = next_run(low, high, lane)
        if lane == end:
            return blocks
        first = lane * tags.bits_of(operand.dtype) >> 8
        last = (end - 1) * tags.bits_of(operand.dtype) >> 8
        blocks |= (2 << last) - (1 << first)
        lane = end


@routine
def _replay(core: Core, index: int, repeats: int, low: int, high: int, end: int) -> None:
    """Go through the repeats, stamping each block with the first repeat and slot to write it."""
    dst, source = core.job.operands[0], core.job.operands[index]
    stamps = words(core.scratch + _STAMPS_OFFSET)
    fill_bytes(core.scratch + _STAMPS_OFFSET, 0, 8 * ((end - dst.address) // BLOCK_BYTES + 1))
    written, read = _blocks_in_use(dst, low, high), _blocks_in_use(source, low, high)
    growth = tags.bits_of(dst.dtype) - tags.bits_of(source.dtype)
    for repeat in range(repeats):
        for slot in range(8):
            offset = repeat * dst.pitch + slot * dst.block_pitch
            if written >> slot & 1 and dst.address + offset < end and not stamps[offset >> 5]:
                stamps[offset >> 5] = (repeat + 1) * 8 + slot
        for slot in range(8):
            address = source.address + repeat * source.pitch + slot * source.block_pitch
            is_inside = read >> slot & 1 and dst.address <= address < end
            stamp = stamps[(address - dst.address) >> 5] if is_inside else 0
            if stamp == 0:
                continue
            if stamp // 8 <= repeat:
                is_legal = _may_accumulate(core, index)
            elif growth == 0:
                is_legal = stamp % 8 == slot
            else:
                is_legal = source.address > dst.address or (growth < 0 and stamp % 8 <= slot)
            if not is_legal:
                _report(core, _ILLEGAL, dst, address, address + BLOCK_BYTES)
                return


@routine
def check_reduction(core: Core, repeats: int, low: int, high: int, size: int) -> None:
    """Check that no repeat reads a result, of `size` bytes, that an earlier one wrote."""
    dst, source = core.job.operands[0], core.job.operands[1]
    results, block = accesses(core.scratch)[0], accesses(core.scratch)[1]
    reach, read = _reach(source, end_of_lanes(low, high)), _blocks_in_use(source, low, high)
    for repeat in range(1, repeats):
        set_pattern(results, dst.address, size, repeat, dst.pitch)
        base = source.address + repeat * source.pitch
        for slot in range(8 if dst.address < base + reach and base < end_of(results) else 0):
            set_pattern(block, base + slot * source.block_pitch, BLOCK_BYTES, 1, 0)
            start, end = overlap(results, block)
            if start < end and read >> slot & 1:
                _report(core, _ILLEGAL, dst, start, end)
                return
