"""Memory for workspaces and temporaries. The next call reuses it, as fresh pages are slow."""

import numpy as np

from ascend_sim._base.tensors import Array

_LEAST_BYTES = 1 << 20
"""The allocator itself reuses smaller blocks."""
_MOST_KEPT_BYTES = 256 << 20

_kept: list[list[Array]] = []
"""The blocks of the last call that had any. Taking them is atomic, so threads need no lock."""


class Scratch:
    """What one call borrows."""

    def __init__(self) -> None:
        self._idle: list[Array] | None = None
        self._lent: list[Array] = []

    def borrow(self, size: int) -> Array:
        if size < _LEAST_BYTES:
            return np.empty(size, np.uint8)
        if self._idle is None:
            self._idle = _take_kept()
        fitting = [index for index, block in enumerate(self._idle) if block.size >= size]
        if fitting:
            self._lent.append(self._idle.pop(fitting[0]))
        else:
            self._idle.clear()  # What does not fit must not add to this call's peak.
            self._lent.append(np.empty(size, np.uint8))
        return self._lent[-1][:size]

    def give_back(self) -> None:
        if 0 < sum(block.size for block in self._lent) <= _MOST_KEPT_BYTES:
            _kept[:] = [sorted(self._lent, key=len)]


def _take_kept() -> list[Array]:
    try:
        return _kept.pop()
    except IndexError:
        return []
