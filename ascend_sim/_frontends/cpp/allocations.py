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


class Allocations:
    """Each allocation has a window. Its bytes really lie there, where host code can use them."""

    def __init__(self, *, are_zeroed: bool) -> None:
        self._are_zeroed = are_zeroed
        self.windows = Windows(MAX_ALLOCATIONS)
        self._live: dict[int, Allocation] = {}
        self._made = 0

    def allocate(self, size: int) -> int:
        """Return a pointer to unwritten memory, or to zeros."""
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
        data = poison.fill(words, size)
        if self._are_zeroed:
            words[:] = 0
        self._live[window] = Allocation(window, self._made, data)
        return pointer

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
