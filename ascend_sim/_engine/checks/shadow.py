"""One bit for each byte of a buffer, set where that byte holds written data."""

from ascend_sim._compile.memory import (
    SCAN_WORDS,
    all_equal,
    atomic_xor,
    fill_bytes,
    least,
    most,
    shift_down,
    trailing_zeros,
    words,
)
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.machine.storage import Buffer

RUN_BYTES = 56
"""So many bits lie within the word at their first byte, and make whole elements."""
_CHEAP_GAP_BYTES = 512
"""Scanning a gap this long costs less than starting a scan for the row after it."""


@inline
def is_known_written(buffer: Buffer, start: int, end: int) -> bool:
    """Say whether a range is all written, if that takes no look at the shadow."""
    return (buffer.written_start <= start) & (end <= buffer.written_end) | (buffer.shadow == 0)


@inline
def _learn_written(buffer: Buffer, start: int, end: int) -> None:
    if buffer.is_shared | buffer.is_global:
        return
    if start <= buffer.written_end and buffer.written_start <= end:
        buffer.written_start = least(buffer.written_start, start)
        buffer.written_end = most(buffer.written_end, end)
    elif end - start > buffer.written_end - buffer.written_start:
        buffer.written_start, buffer.written_end = start, end


@inline
def forget_written(buffer: Buffer, start: int, end: int) -> None:
    """Take some bytes out of the range that is known to be written, and keep its longer part."""
    if start < buffer.written_end and buffer.written_start < end:
        if start - buffer.written_start >= buffer.written_end - end:
            buffer.written_end = most(start, buffer.written_start)
        else:
            buffer.written_start = least(end, buffer.written_end)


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
        if address == end:
            _learn_written(buffer, start, end)
            return -1
        if pitch <= length:
            return address
    for row in range(rows):
        first = start + row * pitch
        address = _find(buffer, first, first + length, False)
        if address < first + length:
            return address
    return -1


@inline
def _put(buffer: Buffer, word: int, mask: int, value: int) -> None:
    changed = (words(buffer.shadow)[word] ^ value) & mask
    if not buffer.is_global:
        words(buffer.shadow)[word] ^= changed
    elif changed:
        # Another thread may own the rest of the word.
        atomic_xor(buffer.shadow + 8 * word, changed)


@inline
def bits_at(buffer: Buffer, address: int) -> int:
    """Return the bits of the `RUN_BYTES` bytes from an address on, under some others."""
    position = address - buffer.shadow_base
    return words(buffer.shadow + (position >> 3))[0] >> (position & 7) if buffer.shadow else -1


@inline
def put_bits(buffer: Buffer, address: int, length: int, bits: int) -> None:
    """Set the bits of up to `RUN_BYTES` bytes."""
    position = address - buffer.shadow_base
    mask, shift = (1 << length) - 1, position & 63
    _put(buffer, position >> 6, mask << shift, bits << shift)
    if shift + length > 64:
        _put(buffer, (position >> 6) + 1, mask >> 64 - shift, bits >> 64 - shift)


@inline
def _mark_words(buffer: Buffer, first: int, last: int, value: int) -> None:
    head, tail = -1 << (first & 63), shift_down(-1, -last & 63)
    word, last_word = first >> 6, (last - 1) >> 6
    if word < last_word:
        _put(buffer, word, head, value)
        head = -1
        if word + 1 < last_word:
            fill_bytes(buffer.shadow + 8 * (word + 1), value, 8 * (last_word - word - 1))
    _put(buffer, last_word, head & tail, value)


@routine
def mark(buffer: Buffer, start: int, length: int, rows: int, pitch: int, written: bool) -> None:
    if buffer.shadow == 0 or length <= 0:
        return
    if pitch <= length:
        length += (rows - 1) * pitch
        rows = 1
    if not written:
        forget_written(buffer, start, start + (rows - 1) * pitch + length)
    elif rows == 1:
        _learn_written(buffer, start, start + length)
    for row in range(rows):
        first = start + row * pitch - buffer.shadow_base
        if buffer.is_global and (first | length) & 7 == 0:
            fill_bytes(buffer.shadow + (first >> 3), -written, length >> 3)  # This needs no lock.
        else:
            _mark_words(buffer, first, first + length, -written)
