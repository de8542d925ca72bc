"""One bit for each byte of a buffer, set where that byte holds written data."""

from ascend_sim._compile.memory import (
    SCAN_WORDS,
    all_equal,
    atomic_xor,
    fill_bytes,
    least,
    trailing_zeros,
    uint8s,
    words,
)
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.machine.state import Buffer

_CHEAP_GAP_BYTES = 512
"""Scanning a gap this long costs less than starting a scan for the row after it."""


@inline
def _find(buffer: Buffer, start: int, end: int, written: bool) -> int:
    if buffer.shadow == 0 or start >= end:
        return start if written else end
    bits = words(buffer.shadow)
    skipped = written - 1
    position = start - buffer.shadow_base
    index = position >> 6
    last = (end - buffer.shadow_base - 1) >> 6
    found = (bits[index] ^ skipped) & (-1 << (position & 63))
    if found == 0:
        while index + SCAN_WORDS <= last and all_equal(buffer.shadow + 8 * (index + 1), skipped):
            index += SCAN_WORDS
    while found == 0 and index < last:
        index += 1
        found = bits[index] ^ skipped
    return least(buffer.shadow_base + (index << 6) + trailing_zeros(found), end)


@routine
def find(buffer: Buffer, start: int, end: int, written: bool) -> int:
    """Return the first address in a range whose state is `written`; `end` if there is none."""
    return _find(buffer, start, end, written)


@routine
def first_unwritten(buffer: Buffer, start: int, length: int, rows: int, pitch: int) -> int:
    """Return the first unwritten address in some rows, or -1."""
    end = start + (rows - 1) * pitch + length
    if pitch <= 4 * length + _CHEAP_GAP_BYTES:
        # One scan of the whole span usually shows that there is none.
        address = _find(buffer, start, end, False)
        if address == end or pitch <= length:
            return -1 if address == end else address
    for row in range(rows):
        first = start + row * pitch
        address = _find(buffer, first, first + length, False)
        if address < first + length:
            return address
    return -1


@inline
def _put(buffer: Buffer, byte: int, mask: int, value: int) -> None:
    changed = (uint8s(buffer.shadow)[byte] ^ value) & mask
    if changed and buffer.is_global:
        # Another thread may own the rest of the byte.
        atomic_xor(buffer.shadow + (byte & -8), changed << 8 * (byte & 7))
    elif changed:
        uint8s(buffer.shadow)[byte] ^= changed


@routine
def mark(buffer: Buffer, start: int, length: int, rows: int, pitch: int, written: bool) -> None:
    if buffer.shadow == 0 or length <= 0:
        return
    if pitch <= length:
        length += (rows - 1) * pitch
        rows = 1
    value = 0xFF * written
    for row in range(rows):
        first = start + row * pitch - buffer.shadow_base
        last = first + length
        head = 0xFF << (first & 7) & 0xFF
        tail = (1 << (last & 7)) - 1
        if first >> 3 == last >> 3:
            _put(buffer, first >> 3, head & tail, value)
            continue
        if first & 7:
            _put(buffer, first >> 3, head, value)
        whole = (first + 7) >> 3
        fill_bytes(buffer.shadow + whole, value, (last >> 3) - whole)
        if tail:
            _put(buffer, last >> 3, tail, value)
