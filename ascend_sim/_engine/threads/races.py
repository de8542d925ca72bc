"""Finds races between the threads of a core, and gathers the ranges that they have touched."""

import ctypes

from ascend_sim._base.soc import WARP_SIZE
from ascend_sim._compile.memory import (
    HASH_MULTIPLIER,
    address_of,
    fill_bytes,
    leading_zeros,
    shift_down,
    trailing_zeros,
    words,
)
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.checks.hazards import track
from ascend_sim._engine.checks.stale import forget_stale
from ascend_sim._engine.datapath.bounds import confine
from ascend_sim._engine.machine.growing import append, reserve
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import AccessKind
from ascend_sim._engine.registers.bits import first_bits
from ascend_sim._engine.threads.state import (
    LINE_BYTES,
    MAX_THREADS,
    Line,
    Touches,
    lines,
    unit_of,
)

_RECORD_BYTES = ctypes.sizeof(Line)
_FIRST_BUCKETS = 256
_SEVERAL = 0xFFFF
"""The stamp of a byte that more than one thread has read, or updated atomically."""
_EVER, _LATELY = range(2)

_RACE = Fault(
    "thread-race",
    "thread {0} {1:access} {buffer}, {range}, and another {2:access} it, with no barrier between",
    "give each thread elements of its own, use an atomic, or put syncthreads between the two lines",
)
_SAME_VALUE = Fault(
    _RACE.kind, _RACE.message, _RACE.hint, "warning", excuse="both threads write the same value"
)


@routine
def forget_lines(core: Core, buckets: int = _FIRST_BUCKETS) -> None:
    reserve(core.thread_buckets, 8 * buckets, 1)
    fill_bytes(core.thread_buckets.data, 0xFF, 8 * buckets)
    unit = unit_of(core)
    unit.bucket_mask = buckets - 1


@inline
def _bucket(core: Core, address: int) -> int:
    slot = shift_down(address * HASH_MULTIPLIER, 32) & unit_of(core).bucket_mask
    return core.thread_buckets.data + 8 * slot


@inline
def _find(core: Core, address: int, owner: int) -> int:
    index = words(_bucket(core, address))[0]
    while index >= 0:
        line = lines(core.thread_lines.data)[index]
        if line.address == address and line.owner == owner:
            break
        index = line.link
    return index


@inline
def _link(core: Core, index: int) -> None:
    line = lines(core.thread_lines.data)[index]
    head = words(_bucket(core, line.address))
    line.link, head[0] = head[0], index


@routine
def _add_line(core: Core, address: int, owner: int) -> int:
    index = core.thread_lines.count
    if index > unit_of(core).bucket_mask:
        forget_lines(core, 4 * index)
        for known in range(index):
            _link(core, known)
    line = lines(append(core.thread_lines, _RECORD_BYTES))[0]
    line.address, line.owner, line.barriers = address, owner, -1
    line.reads.ever, line.writes.ever, line.atomics[_EVER] = 0, 0, 0
    _link(core, index)
    return index


@inline
def _is_rival(stamp: int, own: int) -> bool:
    """Lanes of one warp are in step from one of its meetings on."""
    differing = stamp ^ own
    is_same_warp = differing & (MAX_THREADS - WARP_SIZE) == 0
    return stamp == _SEVERAL or not (is_same_warp and (differing == 0 or differing >= MAX_THREADS))


@routine
def _search(
    core: Core, line: Line, earlier: Touches, bits: int, kind: int, is_same_value: bool
) -> None:
    unit = unit_of(core)
    while bits and not unit.has_fence:
        byte = trailing_zeros(bits)
        if _is_rival(earlier.stamps[byte], unit.stamp):
            was = AccessKind.ATOMIC if line.atomics[_LATELY] >> byte & 1 else AccessKind.WRITE
            was = was if address_of(earlier) == address_of(line.writes) else AccessKind.READ
            is_harmless = is_same_value and was == AccessKind.WRITE
            start, end = line.address + byte, line.address + LINE_BYTES - leading_zeros(bits)
            fault, dtype = _SAME_VALUE if is_harmless else _RACE, core.buffers[line.owner].dtype
            owner, site = line.owner, earlier.site
            report(core, fault, unit.current, kind, was, 0, owner, start, end, dtype, site)
            return
        bits &= bits - 1


@inline
def _stamp(core: Core, touches: Touches, offset: int, size: int, shared_bits: int) -> None:
    stamp = unit_of(core).stamp
    for byte in range(offset, offset + size):
        is_shared = shared_bits >> byte & 1 and _is_rival(touches.stamps[byte], stamp)
        touches.stamps[byte] = _SEVERAL if is_shared else stamp
    touches.site = core.site


@routine
def note_access(
    core: Core, owner: int, address: int, size: int, kind: int, is_same_value: bool
) -> None:
    """Check an access, which lies within one line, against those since the last barrier."""
    unit = unit_of(core)
    start, offset = address & -LINE_BYTES, address & (LINE_BYTES - 1)
    index = _find(core, start, owner)
    line = lines(core.thread_lines.data)[index] if index >= 0 else _new(core, start, owner)
    reads, writes = line.reads, line.writes
    if line.barriers != unit.barriers:
        line.barriers = unit.barriers
        reads.lately, writes.lately, line.atomics[_LATELY] = 0, 0, 0
    bits = first_bits(size) << offset
    updated = line.atomics[_LATELY] & bits
    if rivals := writes.lately & bits | (0 if kind == AccessKind.ATOMIC else updated):
        _search(core, line, writes, rivals, kind, is_same_value)
    if kind == AccessKind.READ:
        _stamp(core, reads, offset, size, reads.lately)
        reads.ever |= bits
        reads.lately |= bits
        return
    if rivals := reads.lately & bits:
        _search(core, line, reads, rivals, kind, False)
    _stamp(core, writes, offset, size, updated)
    if kind == AccessKind.ATOMIC:
        line.atomics[_EVER] |= bits
        line.atomics[_LATELY] |= bits
    else:
        writes.ever |= bits
        writes.lately |= bits


@inline
def _new(core: Core, address: int, owner: int) -> Line:
    index = _add_line(core, address, owner)
    return lines(core.thread_lines.data)[index]


@inline
def _touched(core: Core, index: int, kind: int) -> int:
    if index < 0:
        return 0
    line = lines(core.thread_lines.data)[index]
    if kind == AccessKind.ATOMIC:
        return line.atomics[_EVER]
    return line.reads.ever if kind == AccessKind.READ else line.writes.ever


@routine
def _end_of_run(core: Core, address: int, owner: int, kind: int) -> int:
    """Return where the touched bytes end that go on from the start of a line."""
    length = LINE_BYTES
    while length == LINE_BYTES:
        length = trailing_zeros(~_touched(core, _find(core, address, owner), kind))
        address += length
    return address


@routine
def _hand_over(core: Core, line: Line, start: int, end: int, kind: int) -> None:
    """Check a range against the other pipes and cores, as an operand of the threads' call."""
    operand, buffer = core.job.operands[0], core.buffers[line.owner]
    operand.address, operand.end, operand.length, operand.pitch = start, end, end - start, 0
    operand.owner, operand.dtype = line.owner, buffer.dtype
    core.site = line.reads.site if kind == AccessKind.READ else line.writes.site
    # Threads that use fences order their accesses in ways that are not followed.
    if confine(core, operand, 1, False) and not (buffer.is_global and unit_of(core).has_fence):
        track(core, operand, 1, kind)
    if kind != AccessKind.READ:
        forget_stale(core, operand, 1)


@routine
def hand_over_ranges(core: Core) -> None:
    for index in range(core.thread_lines.count):
        line = lines(core.thread_lines.data)[index]
        before = _find(core, line.address - LINE_BYTES, line.owner)
        for kind in range(AccessKind.ATOMIC + 1):
            bits = _touched(core, index, kind)
            while bits:
                first = trailing_zeros(bits)
                last = first + trailing_zeros(~shift_down(bits, first))
                bits &= ~first_bits(last)
                # A run that began in the line before belongs to that one.
                if first > 0 or _touched(core, before, kind) >= 0:
                    end = line.address + last
                    if last == LINE_BYTES:
                        end = _end_of_run(core, end, line.owner, kind)
                    _hand_over(core, line, line.address + first, end, kind)
