"""Varies an accepted call towards the sizes that hurt.

Planning is cheap and running is not. So many sizes are planned, and those whose plans differ in
kind come first.
"""

import itertools
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import replace

from ascend_sim._folders.host import HostCrash
from ascend_sim._tools.check.calls import Call
from ascend_sim._tools.check.subject import Planned, Subject

MAX_CALL_ELEMS = 1 << 22
_SMALL = (1, 2, 7, 9, 31, 33, 65, 257)
_GRID = (1, 8, 61, 1024, 4099, 40000)
_MAX_FREE_EXTENTS = 3
_MAX_UNITS = 6
_LEAST_UNIT = 8


def kind_of(planned: Planned) -> Hashable:
    """Tell plans apart by what steers a kernel: its key, and the counts that are none or one."""
    plan = planned.plan
    counts = (min(each, 2) for each in (plan.block_dim, *plan.fields.values()) if type(each) is int)
    return plan.column, plan.tiling_key, *counts


class Edges:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self.tails: list[Planned] = []
        """The variations that are one element past a boundary."""
        self.crashes: list[tuple[Call, HostCrash]] = []
        """The variations on which the host code crashed."""

    def _planned(self, calls: Iterable[Call]) -> Iterator[Planned]:
        for call in calls:
            if self.crashes and self.crashes[-1][1].is_endless:
                return  # Each further one could take as long.
            planned = self._subject.plan(call) if call.size <= MAX_CALL_ELEMS else None
            if planned and planned.call.size <= MAX_CALL_ELEMS:
                yield planned
            elif call.size <= MAX_CALL_ELEMS and isinstance(self._subject.refusal, HostCrash):
                self.crashes.append((call, self._subject.refusal))

    def small_enough(self, seed: Planned) -> Planned | None:
        """Return a call as it is, or with its free extents cut until it is quick to run."""
        call = seed.call
        for extent in call.free_extents:
            if call.size > MAX_CALL_ELEMS:
                cut = max(extent * MAX_CALL_ELEMS // call.size // 2, 1)
                call = call.resized({extent: cut})
        return (
            seed
            if call is seed.call and call.size <= MAX_CALL_ELEMS
            else next(self._planned([call]), None)
        )

    def in_each_type(self, seed: Planned) -> Iterator[Planned]:
        columns = self._subject.prototype.matching(())
        typed = {column.dtypes: column for column in reversed(columns)}
        return self._planned(
            self._subject.retyped(seed.call, each) for each in reversed(typed.values())
        )

    def in_each_mode(self, seed: Planned) -> Iterator[Planned]:
        """Flip each switch, and try a coarse grid of shapes, for the sake of other keys."""
        call = seed.call
        flips = [
            replace(
                call,
                attrs={**call.attrs, each.name: not call.attrs.get(each.name, each.default)},
                outputs={},
            )
            for each in self._subject.prototype.attributes
            if each.kind == "Bool" and self._subject.prototype.infers_shapes
        ]
        ends = list(dict.fromkeys(call.free_extents[:1] + call.free_extents[-1:]))
        sizes = itertools.product(_GRID, repeat=len(ends))
        return self._planned(
            [*flips, *(call.resized(dict(zip(ends, each, strict=True))) for each in sizes)]
        )

    def at_each_edge(self, seed: Planned) -> Iterator[Planned]:
        """Vary each free extent, with the others at 1 and then as they are."""
        free = seed.call.free_extents[::-1]
        for extent in free[:_MAX_FREE_EXTENTS]:
            for others in (dict.fromkeys(free, 1), {})[: len(free)]:
                yield from self._along(seed.call, extent, others)

    def _along(self, call: Call, extent: int, others: Mapping[int, int]) -> Iterator[Planned]:
        def at(sizes: Iterable[int]) -> list[Planned]:
            return list(self._planned(call.resized({**others, extent: size}) for size in sizes))

        cores = self._subject.soc.cores
        # An empty batch means something to any operator, and an empty row to few. An aclnn that
        # is written by hand answers for both itself.
        is_batch = extent == call.free_extents[0]
        empty = (0,) if is_batch and not self._subject.build.folder.has_own_aclnn else ()
        yield from at((*_SMALL, *empty, cores - 1, cores + 1))
        largest = MAX_CALL_ELEMS // max(call.resized({**others, extent: 1}).size, 1)
        ladder = [largest >> shift for shift in range(0, largest.bit_length(), 2)][::-1]
        rungs = [(size, found[0]) for size in ladder if (found := at([size]))]
        for (low, below), (high, above) in itertools.pairwise(rungs):
            if _regime(below, cores) != _regime(above, cores):
                while high - low > 1:
                    middle = at([(low + high) // 2])
                    is_below = middle and _regime(middle[0], cores) == _regime(below, cores)
                    low, high = ((low + high) // 2, high) if is_below else (low, (low + high) // 2)
                yield from at((low, high))
        for size, planned in rungs[-1:]:
            blocks = max(planned.plan.block_dim, 1)
            units = _units(planned, _LEAST_UNIT, size)[:_MAX_UNITS]
            bounds = [unit * times for unit in units for times in (1, 2, blocks, 2 * blocks)]
            for tile in units:
                # With just over a tile for each core, the last core has a boundary of its own.
                for over in at([tile * blocks + 1]):
                    before = max(over.plan.block_dim - 1, 0)
                    bounds += [before * share + tile for share in _units(over, tile + 1, 2 * tile)]
            tails = at(sorted({bound + 1 for bound in bounds}))
            self.tails += tails
            yield from (*tails, *at(sorted({each - less for each in bounds for less in (0, 1)})))
            yield planned


def _units(planned: Planned, least: int, limit: int) -> list[int]:
    """Return the fields in a range. Any of them may be a tile, or a core's share."""
    fields = planned.plan.fields.values()
    return sorted({each for each in fields if type(each) is int and least <= each < limit})


def _regime(planned: Planned, cores: int) -> tuple[int, bool, bool]:
    blocks = planned.plan.block_dim
    return planned.plan.tiling_key, blocks > 1, blocks >= cores
