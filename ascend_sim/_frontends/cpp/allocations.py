"""The device memory of a whole program."""

import mmap
from dataclasses import dataclass

import numpy as np

from ascend_sim._base import poison
from ascend_sim._base.errors import UsageError
from ascend_sim._base.tensors import Array
from ascend_sim._frontends.cpp.runtime import Windows

MAX_ALLOCATIONS = 512
MAX_ALLOCATION_BYTES = 1 << 35
_MAX_TABLE_BYTES = 1 << 16
"""A larger allocation is taken to hold data, and no pointers to others."""


@dataclass(frozen=True)
class Allocation:
    window: int
    serial: int
    data: Array
    written: Array | None
    """A bit for each byte, unless poison tells which are unwritten or all count as written."""


class Allocations:
    """Each allocation has a window. Its bytes really lie there, where host code can use them."""

    def __init__(self, *, are_zeroed: bool) -> None:
        self._are_zeroed = are_zeroed
        self.windows = Windows(MAX_ALLOCATIONS)
        self._live: dict[int, Allocation] = {}
        self._made = 0

    def allocate(self, size: int, is_for_host: bool) -> int:
        """Return a pointer to new memory.

        It holds zeros, as a device's often does. Nothing promises that, so they count as
        unwritten. The host's direct writes are not seen, so memory for those holds poison.
        """
        if len(self._live) == MAX_ALLOCATIONS or size > MAX_ALLOCATION_BYTES:
            raise UsageError(
                f"cannot allocate {size:,} bytes beside {len(self._live)} allocations; the limits "
                f"are {MAX_ALLOCATION_BYTES:,} bytes and {MAX_ALLOCATIONS} allocations"
            )
        # The windows are taken in turn, so that a freed one stays empty for as long as it can.
        turns = (
            index % MAX_ALLOCATIONS for index in range(self._made, self._made + MAX_ALLOCATIONS)
        )
        window = next(turn for turn in turns if turn not in self._live)
        self._made += 1
        pointer = self.windows.pointer(window)
        words = np.frombuffer(
            self.windows.memory, np.uint64, size // 8 + 1, pointer - self.windows.start
        )
        data, written = words.view(np.uint8)[:size], None
        if is_for_host and not self._are_zeroed:
            data = poison.fill(words, size)
        elif not self._are_zeroed:
            written = np.zeros(size // 64 + 2, np.uint64).view(np.uint8)
        self._live[window] = Allocation(window, self._made, data, written)
        return pointer

    def fill(self, pointer: int, source: int, size: int) -> None:
        """Note a copy by the runtime. One within the device keeps unwritten bytes unwritten."""
        if (target := self._bits(pointer, size)) is None:
            return
        packed, skip = target
        origin = self._bits(source, size)
        bits = np.unpackbits(packed, bitorder="little")
        if origin is None:
            bits[skip:][:size] = 1
        else:
            bits[skip:][:size] = np.unpackbits(origin[0], bitorder="little")[origin[1] :][:size]
        packed[:] = np.packbits(bits, bitorder="little")

    def _bits(self, pointer: int, size: int) -> tuple[Array, int] | None:
        """Return the bytes that hold a range's bits, and how many bits precede its first."""
        allocation = self.at(pointer)
        if allocation is None or allocation.written is None:
            return None
        start = pointer - self.windows.pointer(allocation.window)
        if start < 0 or start + size > allocation.data.size:
            return None
        return allocation.written[start // 8 : (start + size + 7) // 8], start % 8

    def release(self, pointer: int) -> None:
        allocation = self.at(pointer)
        if allocation is None or pointer != self.windows.pointer(allocation.window):
            raise UsageError(
                "this frees a pointer that is not the start of a live device allocation"
            )
        del self._live[allocation.window]
        length = allocation.data.size + 8
        self.windows.memory.madvise(mmap.MADV_DONTNEED, pointer - self.windows.start, length)

    def require_room(self, pointer: int, size: int) -> None:
        allocation = self.at(pointer)
        if allocation is None:
            raise UsageError("this copy's device pointer is in no live device allocation")
        start = pointer - self.windows.pointer(allocation.window)
        if start < 0 or start + size > allocation.data.size:
            raise UsageError(
                f"this copy touches bytes {start}..{start + size - 1} of a device allocation "
                f"of {allocation.data.size:,}"
            )

    def is_device(self, pointer: int) -> bool:
        return 0 <= self._window_of(pointer) < MAX_ALLOCATIONS

    def at(self, pointer: int) -> Allocation | None:
        return self._live.get(self._window_of(pointer))

    def reached_from(self, data: bytes) -> list[Allocation]:
        """Return the allocations that some bytes point to, directly or through tables."""
        found: dict[int, Allocation] = {}
        pending = [data]
        while pending:
            table = pending.pop()
            words = np.frombuffer(table, np.uint64, len(table) // 8)
            windows = (words - np.uint64(self.windows.start)) >> np.uint64(self.windows.shift)
            for window in dict.fromkeys(windows[windows < MAX_ALLOCATIONS].tolist()):
                if window in self._live and window not in found:
                    found[window] = self._live[window]
                    if found[window].data.size <= _MAX_TABLE_BYTES:
                        pending.append(found[window].data.tobytes())
        return sorted(found.values(), key=lambda allocation: allocation.serial)

    def _window_of(self, pointer: int) -> int:
        return (pointer - self.windows.start) >> self.windows.shift
