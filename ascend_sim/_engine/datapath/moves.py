"""Moves of elements to places that are computed one by one: gathers, scatters and transposes.

Operand 0 is the destination and operand 1 the source.
"""

from ascend_sim._compile.memory import fill_bytes, least, most, move_bytes, uint8s, uint32s
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.checks.overlaps import require_disjoint
from ascend_sim._engine.checks.shadow import find, mark
from ascend_sim._engine.checks.taint import junk_in, mark_rows, require_written, spread
from ascend_sim._engine.checks.unknowns import is_unknown, set_known
from ascend_sim._engine.datapath.scalars import peek_bits, poke_bits
from ascend_sim._engine.datapath.sweep import note_written, touch
from ascend_sim._engine.machine.state import Core, Operand

SKIP, PLAIN, WITH_STATE = range(3)
_STAMPS_OFFSET = 4096

_ODD_OFFSET = Fault("misaligned", "{op} has a byte offset that is not a multiple of {0}")
_FAR_OFFSET = Fault(
    "bad-parameter", "{op} has the byte offset {0}; for {1:dtype}, {soc} needs them below {2}"
)
_SAME_OFFSET = Fault(
    "operand-overlap",
    "{op} sends two elements to the byte offset {0}, and either may end up there",
    "give each element an offset of its own",
    severity="warning",
)


@inline
def move_element(target: int, origin: int, size: int) -> None:
    if size <= 8:
        poke_bits(target, size, peek_bits(origin, size))
    else:
        move_bytes(target, origin, size)


@routine
def carry_state(core: Core, target: int, origin: int, size: int) -> None:
    """Mark bytes of the UB as written if those that they were moved from are."""
    is_written = find(core.buffers[core.job.operands[1].owner], origin, origin + size, False)
    buffer = core.buffers[core.job.operands[0].owner]
    mark(buffer, target, size, 1, 0, is_written == origin + size)


@routine
def open_move(core: Core, dst_rows: int, is_dense: bool) -> int:
    """Check a move between the operands as they stand, and return how to do it.

    The answer is `SKIP`, `PLAIN`, or `WITH_STATE` if each element's state has to be carried.
    A destination that `is_dense` has all of its bytes written.
    """
    dst, source = core.job.operands[0], core.job.operands[1]
    if not (touch(core, source, 1, False) and touch(core, dst, dst_rows, True)):
        return SKIP
    if core.settings.shape_only:
        known = not is_unknown(core, source, 1)
        if is_dense or not known:
            set_known(core, dst, dst_rows, known)
    if not core.settings.check:
        return PLAIN
    junk = junk_in(core, source, 1)
    if junk >= 0:
        spread(core, dst, dst_rows, source, junk)
    elif is_dense:
        mark_rows(core, dst, dst_rows, True)
        return PLAIN
    return WITH_STATE


@routine
def open_bulk_move(core: Core, dst_rows: int, is_dense: bool) -> bool:
    """Check a move whose elements are not followed one by one, and say whether it is in bounds.

    One unwritten element of the source taints all of the destination, and a shape-only launch
    knows none of its values.
    """
    dst, source = core.job.operands[0], core.job.operands[1]
    how = open_move(core, dst_rows, is_dense)
    if how == WITH_STATE and junk_in(core, source, 1) >= 0:
        mark_rows(core, dst, dst_rows, False)
    if how != SKIP and core.settings.shape_only:
        set_known(core, dst, dst_rows, False)
    return how != SKIP


@routine
def _skip_unknown(core: Core) -> None:
    """Stand in for a move whose offsets were not computed: only its dense side is known."""
    dst = core.job.operands[0]
    if touch(core, dst, 1, True):
        note_written(core, dst, 1, False)


@routine
def move_indexed(core: Core, far_slot: int, base: int, count: int, size: int, limit: int) -> None:
    """Move `count` items of `size` bytes. One side is dense; operand 2 has the other's offsets."""
    job = core.job
    far, near, offsets = job.operands[far_slot], job.operands[1 - far_slot], job.operands[2]
    offsets.length = 4 * count
    near.length = size * count
    if count == 0 or not touch(core, offsets, 1, False):
        return
    if core.settings.check:
        require_written(core, offsets, 1)
    start = far.address
    if core.settings.shape_only and is_unknown(core, offsets, 1):
        far.length = most(least(far.end, core.buffers[far.owner].end) - start, 0)
        _skip_unknown(core)
        return
    lowest, highest = _checked_range(core, offsets, far, base, size, limit)
    far.address = start + base + lowest
    far.length = highest - lowest + size
    require_disjoint(
        core, job.operands[0], job.operands[0].length, job.operands[1], job.operands[1].length
    )
    how = open_move(core, 1, far_slot == 1)
    far.address = start
    if how != SKIP and far_slot == 0 and core.settings.check:
        _require_distinct(core, count, lowest, size)
    if how != SKIP:
        _move_all(core, far_slot, start + base, count, size, how == WITH_STATE)


@routine
def _require_distinct(core: Core, count: int, lowest: int, size: int) -> None:
    offsets, stamps = uint32s(core.job.operands[2].host), core.scratch + _STAMPS_OFFSET
    fill_bytes(stamps, 0, core.job.operands[0].length // size + 1)
    for index in range(count):
        place = (offsets[index] - lowest) // size
        if uint8s(stamps)[place]:
            report(core, _SAME_OFFSET, offsets[index])
        uint8s(stamps)[place] = 1


@routine
def _checked_range(
    core: Core, offsets: Operand, far: Operand, base: int, size: int, limit: int
) -> tuple[int, int]:
    values = uint32s(offsets.host)
    lowest, highest, bits = values[0], values[0], base
    for index in range(offsets.length // 4):
        lowest = least(lowest, values[index])
        highest = most(highest, values[index])
        bits |= values[index]
    if bits & (size - 1):
        report(core, _ODD_OFFSET, size, owner=offsets.owner)
    if highest >= limit:
        report(core, _FAR_OFFSET, highest, far.dtype, limit)
    return lowest, highest


@routine
def _move_all(
    core: Core, far_slot: int, origin: int, count: int, size: int, with_state: bool
) -> None:
    offsets = uint32s(core.job.operands[2].host)
    near, ub = core.job.operands[1 - far_slot].address, core.ub
    # The offsets may be overwritten as the move goes on, so each is kept within what was checked.
    far = core.job.operands[far_slot]
    first, last = far.host - ub, far.host - ub + far.length - size
    for index in range(count):
        here, there = near + index * size, most(first, least(origin + offsets[index], last))
        target, source = (here, there) if far_slot == 1 else (there, here)
        move_element(ub + target, ub + source, size)
        if with_state:
            carry_state(core, target, source, size)
