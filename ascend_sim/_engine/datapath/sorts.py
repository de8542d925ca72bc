"""Sorts and merges pairs of a score and an index, largest score first.

A pair has 8 bytes: the score at its start, and a 32-bit index in its second half.
"""

from ascend_sim._compile.memory import fill_bytes, move_bytes, uint16s, uint32s, words
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.overlaps import require_disjoint
from ascend_sim._engine.checks.shadow import find, mark
from ascend_sim._engine.checks.taint import junk_in, spread
from ascend_sim._engine.checks.unknowns import is_unknown
from ascend_sim._engine.datapath.moves import carry_state
from ascend_sim._engine.datapath.sweep import note_written, touch
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.state import Core, Operand
from ascend_sim._engine.machine.storage import WHOLE_UB

GROUP = 32
PAIR_BYTES = 8
MAX_LISTS = 4

_KEYS_OFFSET = 4096
_NO_KEY = -1 << 62


@inline
def _key(host: int, size: int) -> int:
    """Return an integer that orders as the float does, with both zeros equal."""
    bits = uint16s(host)[0] if size == 2 else uint32s(host)[0]
    sign = 1 << 8 * size - 1
    return sign - bits if bits & sign else bits


@inline
def _is_written(core: Core, address: int, size: int) -> bool:
    return find(core.buffers[WHOLE_UB], address, address + size, False) == address + size


@routine
def _open_source(core: Core, source: Operand) -> int:
    """Check a source of the pairs that operand 0 spans, and return its first junk or -1."""
    dst = core.job.operands[0]
    require_disjoint(core, dst, dst.length, source, source.length)
    return junk_in(core, source, 1) if core.settings.check else -1


@routine
def sort_groups(core: Core, repeats: int) -> None:
    """Sort each 32 scores of operand 1, with their indices in operand 2."""
    dst, scores, indices = core.job.operands[0], core.job.operands[1], core.job.operands[2]
    size = tags.bytes_of(scores.dtype, 1)
    dst.length = repeats * GROUP * PAIR_BYTES
    scores.length, indices.length = repeats * GROUP * size, repeats * GROUP * 4
    can_read = touch(core, scores, 1, False) & touch(core, indices, 1, False)
    if not (touch(core, dst, 1, True) and can_read):
        return
    has_junk = False
    for slot in (2, 1):
        junk = _open_source(core, core.job.operands[slot])
        if junk >= 0:
            spread(core, dst, 1, core.job.operands[slot], junk)
            has_junk = True
    known = not (is_unknown(core, scores, 1) or is_unknown(core, indices, 1))
    note_written(core, dst, 1, known)
    for repeat in range(repeats if known or has_junk else 0):
        _sort_group(core, repeat, size, has_junk)


@inline
def _sort_group(core: Core, repeat: int, size: int, has_junk: bool) -> None:
    dst, scores, indices = core.job.operands[0], core.job.operands[1], core.job.operands[2]
    first, start = repeat * GROUP, dst.address + repeat * GROUP * PAIR_BYTES
    keys = words(core.scratch + _KEYS_OFFSET)
    for lane in range(GROUP):
        # The lane breaks ties, so that equal scores keep their order.
        keys[lane] = _key(scores.host + (first + lane) * size, size) * GROUP - lane
    fill_bytes(core.ub + start, 0, GROUP * PAIR_BYTES)
    for lane in range(GROUP):
        rank = 0
        for other in range(GROUP):
            rank += keys[other] > keys[lane]
        pair = start + rank * PAIR_BYTES
        move_bytes(core.ub + pair, scores.host + (first + lane) * size, size)
        uint32s(core.ub + pair)[1] = uint32s(indices.host)[first + lane]
        if has_junk:
            carry_state(core, pair + 4, indices.address + 4 * (first + lane), 4)
    if has_junk and not _is_written(core, scores.address + first * size, GROUP * size):
        mark(core.buffers[dst.owner], start, GROUP * PAIR_BYTES, 1, 0, False)


@routine
def merge_lists(core: Core, lists: int, stops_early: bool) -> None:
    """Merge the first `lists` of `core.lists` into operand 0, and note how far each got."""
    dst, taken = core.job.operands[0], core.block.modes.merged
    size = tags.bytes_of(dst.dtype, 1)
    known, can_read = True, True
    for index in range(MAX_LISTS):
        taken[index] = 0
    for index in range(lists):
        if core.lists[index].length:
            can_read &= touch(core, core.lists[index], 1, False)
            known &= not is_unknown(core, core.lists[index], 1)
    if not can_read:
        return
    core.is_data_dependent |= stops_early and not known
    # Only the merge itself can tell how long a result that stops early is.
    order = core.scratch + _KEYS_OFFSET
    count = _choose(core, lists, size if known else 0, stops_early, order)
    dst.length = count * PAIR_BYTES
    if count == 0 or not touch(core, dst, 1, True):
        return
    has_junk = False
    for index in range(lists):
        junk = _open_source(core, core.lists[index]) if core.lists[index].length else -1
        if junk >= 0:
            spread(core, dst, 1, core.lists[index], junk)
            has_junk = True
    note_written(core, dst, 1, known)
    is_in_order = True
    for place in range(count if known or has_junk else 0):
        pair, origin = dst.address + place * PAIR_BYTES, uint32s(order)[place]
        words(core.ub + pair)[0] = words(core.ub + origin)[0]
        if has_junk:
            is_in_order &= _is_written(core, origin, size)
            mark(core.buffers[dst.owner], pair + 4, 4, 1, 0, _is_written(core, origin + 4, 4))
    if not is_in_order:
        mark(core.buffers[dst.owner], dst.address, dst.length, 1, 0, False)


@routine
def _choose(core: Core, lists: int, size: int, stops_early: bool, order: int) -> int:
    """List the pairs' addresses as merged, and count them. With `size` 0, all scores are equal."""
    taken = core.block.modes.merged
    count = 0
    while True:
        best, best_key = -1, _NO_KEY
        for index in range(lists):
            source = core.lists[index]
            if taken[index] * PAIR_BYTES < source.length:
                key = _key(source.host + taken[index] * PAIR_BYTES, size) if size else 0
                if key > best_key:
                    best, best_key = index, key
        if best < 0:
            return count
        uint32s(order)[count] = core.lists[best].address + taken[best] * PAIR_BYTES
        taken[best] += 1
        count += 1
        if stops_early and taken[best] * PAIR_BYTES == core.lists[best].length:
            return count
