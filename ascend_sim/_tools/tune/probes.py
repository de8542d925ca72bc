"""Makes up calls: at the edges of a rule's leaves, and among those that it is fitted to."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ascend_sim._base.errors import SimError
from ascend_sim._base.spec import Shape, Spec
from ascend_sim._tools.tune.families import like, main_input
from ascend_sim._tools.tune.timers import Subject

_MAX_EXTENT = 1 << 31
_JITTER_OCTAVES = 0.5
REACH = 1.25
"""How far made-up calls go beyond a family's largest, which is seldom the largest there is."""


def _main_of(subject: Subject) -> Spec | None:
    return main_input(subject.op, dict(subject.arguments))


def _reshaped(subject: Subject, main: Spec, shape: Shape) -> Subject:
    op = subject.op
    kept = {
        name: value
        for name, value in subject.arguments.items()
        if name in op._traits.value_inputs or value is None or not op._is_tensor(name)
    }
    return replace(subject, arguments=like(op, Spec(shape, main.dtype), kept))


def edges_from(start: Subject, is_inside: Callable[[Subject], bool]) -> Iterator[Subject]:
    """Move a call's first or last extent each way, to the last value that is still inside."""
    main = _main_of(start)
    if main is None or main.ndim == 0:
        return

    def resized(axis: int, extent: int) -> Subject | None:
        try:
            subject = _reshaped(start, main, (*main.shape[:axis], extent, *main.shape[axis + 1 :]))
            return subject if is_inside(subject) else None
        except SimError:
            return None

    for axis in {0, main.ndim - 1}:
        for is_rising in (False, True):
            inside, edge = main.shape[axis], None
            outside = 2 * inside if is_rising else 0
            while is_rising and outside < _MAX_EXTENT and (found := resized(axis, outside)):
                inside, outside, edge = outside, 2 * outside, found
            while abs(outside - inside) > 1:
                middle = (inside + outside) // 2
                if found := resized(axis, middle):
                    inside, edge = middle, found
                else:
                    outside = middle
            if edge:
                yield edge


class Breeder:
    """Makes calls like those of a family."""

    def __init__(self, family: Sequence[Subject], seed: int) -> None:
        self._rng = random.Random(seed)
        self._shapes = [main.shape for main in map(_main_of, family) if main is not None]

    def child_of(self, parent: Subject) -> Subject | None:
        """Each extent is near the parent's, or that of a mate from the family."""
        main = _main_of(parent)
        kin = [shape for shape in self._shapes if main and len(shape) == main.ndim]
        if main is None or not kin:
            return None
        pairs = zip(main.shape, self._rng.choice(kin), strict=True)
        return _reshaped(parent, main, tuple(map(self._extent, pairs, zip(*kin, strict=True))))

    def _extent(self, parents: tuple[int, int], seen: Sequence[int]) -> int:
        """Keep an axis that never varies, and any factor that all its extents share."""
        step = math.gcd(*seen) or 1
        limit = int(max(seen) * REACH) // step * step
        moved = self._rng.choice(parents) * 2 ** self._rng.uniform(
            -_JITTER_OCTAVES, _JITTER_OCTAVES
        )
        return min(max(round(moved / step) * step, min(seen)), limit)
