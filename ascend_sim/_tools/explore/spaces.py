"""The points of a search: a grid, or a sample of one that is too large."""

import math
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from ascend_sim._base.errors import UsageError

Point: TypeAlias = dict[str, Any]
Space: TypeAlias = Mapping[str, Iterable[Any]]

MAX_CANDIDATES = 200_000


class Grid:
    """Every combination of some values. A `range` is never expanded."""

    def __init__(self, space: Space) -> None:
        self.axes: dict[str, Sequence[Any]] = {}
        for name, values in space.items():
            if isinstance(values, str) or not isinstance(values, Iterable):
                raise UsageError(f"the values of {name} must be a list or a range, not {values!r}")
            listed = values.tolist() if hasattr(values, "tolist") else values
            self.axes[name] = listed if isinstance(listed, range) else list(listed)
            if not self.axes[name]:
                raise UsageError(f"{name} has no values to try")
        self.size = math.prod(map(len, self.axes.values()))

    def __getitem__(self, index: int) -> Point:
        point = {}
        for name, values in reversed(self.axes.items()):
            index, position = divmod(index, len(values))
            point[name] = values[position]
        return dict(reversed(point.items()))


def choose(grids: Sequence[Grid], samples: int | None, seed: int) -> tuple[int, Iterator[Point]]:
    """Return how many points to try, and the points."""
    size = sum(grid.size for grid in grids)
    count = size if samples is None else min(samples, size)
    if count < 1:
        raise UsageError(f"samples must be at least 1, not {samples}")
    if count > MAX_CANDIDATES:
        raise UsageError(
            f"the space has {size:,} points, and at most {MAX_CANDIDATES:,} can be tried; "
            "narrow it, or draw some with samples="
        )
    indices = range(size) if count == size else sorted(_draw(size, count, random.Random(seed)))
    return count, (_point_at(grids, index) for index in indices)


def _draw(size: int, count: int, rng: random.Random) -> set[int]:
    """Floyd's algorithm, which unlike `random.sample` takes a range of any length."""
    chosen: set[int] = set()
    for bound in range(size - count, size):
        index = rng.randrange(bound + 1)
        chosen.add(bound if index in chosen else index)
    return chosen


def _point_at(grids: Sequence[Grid], index: int) -> Point:
    for grid in grids[:-1]:
        if index < grid.size:
            return grid[index]
        index -= grid.size
    return grids[-1][index]
