"""How much of a tensor a launch has stored to."""

from dataclasses import dataclass

import numpy as np

from ascend_sim._base.tensors import Array

_MAX_RUNS = 1 << 22


@dataclass(frozen=True, eq=False)
class Stores:
    """The stores of all blocks to one tensor."""

    total: int
    """In bytes, where one that is stored twice counts twice."""
    places: Array | None = None
    """The start, length, rows and pitch of each, where the sanitizer has recorded them."""

    @property
    def covered(self) -> int:
        """The distinct bytes. Without the places, or with millions of them, it is the total."""
        if self.places is None or self.places[:, 2].sum() > _MAX_RUNS:
            return self.total
        counts = self.places[:, 2]
        starts, lengths, _, pitches = np.repeat(self.places, counts, axis=0).T
        starts += (np.arange(len(starts)) - np.repeat(np.cumsum(counts) - counts, counts)) * pitches
        # Where the sorted starts and ends pair up otherwise than the runs, the union is the same.
        starts, ends = np.sort(starts), np.sort(starts + lengths)
        starts[1:] = np.maximum(starts[1:], ends[:-1])
        return int((ends - starts).sum())
