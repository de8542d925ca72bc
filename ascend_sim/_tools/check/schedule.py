"""Chooses which calls to run, and in what order."""

import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from ascend_sim._tools.check.edges import Edges, kind_of
from ascend_sim._tools.check.subject import Planned

_MAX_VARIED_SEEDS = 4
_MAX_TYPES_AT_EDGES = 3
_MAX_TYPES_IN_MODES = 8


def scheduled(edges: Edges, seeds: Sequence[Planned]) -> Iterator[Planned]:
    """Yield each key and type, then each kind of plan and tail of 1, then the other edges."""
    tried: set[tuple[str, ...]] = set()
    for planned in _candidates(edges, seeds):
        if planned.call.words not in tried:
            tried.add(planned.call.words)
            yield planned


def _candidates(edges: Edges, seeds: Sequence[Planned]) -> Iterator[Planned]:
    varied = _distinct(sorted(seeds, key=lambda each: -len(each.call.free_extents)), _key)
    varied = varied[:_MAX_VARIED_SEEDS]
    typed = _distinct(itertools.chain(*map(edges.in_each_type, varied)), _build)
    found = [*seeds, *typed]
    for each in [*varied, *typed[:_MAX_TYPES_IN_MODES]]:
        found += edges.in_each_mode(each)
    yield from _distinct(found, _build)
    widths = _distinct([*varied[:1], *typed], _width)[:_MAX_TYPES_AT_EDGES]
    for each in _distinct([*varied, *widths], _build):
        found += edges.at_each_edge(each)
    found.sort(key=_size)
    yield from _distinct(found, _build)
    turns = itertools.zip_longest(_distinct(found, kind_of), sorted(edges.tails, key=_size))
    yield from filter(None, itertools.chain(*turns))
    # Spread what is left over all sizes, in case the budget ends first.
    yield from (each for start in range(7) for each in found[start::7])


def _distinct(found: Iterable[Planned], key: Callable[[Planned], Hashable]) -> list[Planned]:
    first: dict[Hashable, Planned] = {}
    for planned in found:
        first.setdefault(key(planned), planned)
    return list(first.values())


def _size(planned: Planned) -> int:
    return planned.call.size


def _key(planned: Planned) -> Hashable:
    return planned.plan.tiling_key, planned.plan.block_dim > 1


def _build(planned: Planned) -> Hashable:
    return planned.plan.column, _key(planned)


def _width(planned: Planned) -> Hashable:
    return planned.plan.column and tuple(each.bits for each in planned.plan.column.dtypes[:1])
