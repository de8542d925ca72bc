"""Makes up the calls at the edges of a rule's leaves."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from ascend_sim._base.errors import SimError
from ascend_sim._base.spec import Spec
from ascend_sim._tools.tune.families import like, main_input
from ascend_sim._tools.tune.timers import Subject

_MAX_EXTENT = 1 << 31


def edges_from(start: Subject, is_inside: Callable[[Subject], bool]) -> Iterator[Subject]:
    """Move a call's first or last extent each way, to the last value that is still inside."""
    main = main_input(start.op, dict(start.arguments))
    if main is None or main.ndim == 0:
        return
    steering = start.op._traits.value_inputs
    kept = {
        name: value
        for name, value in start.arguments.items()
        if name in steering or value is None or not start.op._is_tensor(name)
    }

    def resized(axis: int, extent: int) -> Subject | None:
        shape = (*main.shape[:axis], extent, *main.shape[axis + 1 :])
        try:
            subject = replace(start, arguments=like(start.op, Spec(shape, main.dtype), kept))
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
