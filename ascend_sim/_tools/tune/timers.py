"""Times the knobs of one call, and searches for its best. This is what workers run."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ascend_sim._base.errors import SimError, UsageError
from ascend_sim._base.plan import Plan, Policy, TilingCall
from ascend_sim._base.soc import Soc
from ascend_sim._tools.explore.coverage import Coverage, Requirement, coverage_of
from ascend_sim._tools.explore.operators import default_grids, trial_of_knobs
from ascend_sim._tools.explore.results import Candidate
from ascend_sim._tools.explore.search import Trial, largest_tensor
from ascend_sim._tools.explore.spaces import Grid, Point, Space
from ascend_sim._tools.explore.values import ValueCheck
from ascend_sim.opdef import Operator

_MAX_ELEMENTS_WITH_VALUES = 1 << 20
_HOPELESS = 3
"""What such knobs count as, against the default's time."""
_COST_OF_REJECTION = 10.0


class _Witness(Policy):
    """Keeps the default plans, and notes what they were made for."""

    def __init__(self) -> None:
        self.calls: list[TilingCall] = []

    def plan_for(self, call: TilingCall, tiled: Callable[[Mapping[str, Any]], Plan]) -> Plan:
        self.calls.append(call)
        return call.default


@dataclass(frozen=True)
class Subject:
    """A shape-only call on a chip."""

    op: Operator
    arguments: Mapping[str, Any]
    soc: Soc
    partial_outputs: Collection[str] = ()
    shortcuts: bool = True

    def plan(self, tiling: Any) -> Plan:
        return self.op.plan((), (), self.arguments, self.soc, knobs=tiling)

    def tiling_call(self) -> TilingCall:
        """Raise a `SimError` if the default tiling refuses the call."""
        witness = _Witness()
        self.plan(witness)
        return witness.calls[0]

    @property
    def trial(self) -> Trial:
        return trial_of_knobs(self.op, self.arguments, self.soc, shortcuts=self.shortcuts)


def _is_cut_short(candidate: Candidate) -> bool:
    return (candidate.rejected or "").startswith("runaway")


class _Timer:
    """Hopeless knobs take longest to simulate, so they are cut short."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._trial = subject.trial

    @cached_property
    def _default(self) -> tuple[float | None, Coverage]:
        candidate, coverage = self._trial.time(0, {})
        return candidate.time_us, coverage

    @cached_property
    def _limit(self) -> int | None:
        """Merely issuing so many instructions would make knobs hopeless."""
        soc, default_us = self._subject.soc, self._default[0]
        if not (default_us and self._subject.shortcuts and soc.costs.issue_cycles):
            return None
        return math.ceil(_HOPELESS * default_us * soc.clock_mhz / soc.costs.issue_cycles)

    @cached_property
    def _limited(self) -> Trial:
        return replace(self._trial, max_instructions=self._limit)

    @cached_property
    def _generous(self) -> Trial:
        """Turns of loops count against the limit too, so it grows until the default has room."""
        limit = (self._limit or 0) // _HOPELESS + 1
        while _is_cut_short(replace(self._trial, max_instructions=limit).time(0, {})[0]):
            limit *= 2
        return replace(self._trial, max_instructions=_HOPELESS * limit)

    def __call__(self, knobs: Point) -> float | None:
        if not knobs:
            return self._default[0]
        candidate, coverage = self._limited.time(0, knobs)
        if _is_cut_short(candidate) and self._limit and self._default[0]:
            candidate, coverage = self._generous.time(0, knobs)
            if _is_cut_short(candidate):
                return _HOPELESS * self._default[0]
        required = Requirement([self._default[1], coverage], self._subject.partial_outputs)
        return None if required.shortfall(coverage) else candidate.time_us


def times(subject: Subject, points: Sequence[Point]) -> list[float | None]:
    """Return None for knobs that are refused, that fail, or that skip some of the work."""
    return list(map(_Timer(subject), points))


def best_knobs(
    subject: Subject, space: Space | None, budget: int, seed: int, is_thorough: bool
) -> tuple[Point, float | None]:
    """Return the fastest knobs and their time. They are empty if none beat the default."""
    timer = _Timer(subject)
    grids = [Grid(space)] if space else default_grids(subject.op, subject.arguments, subject.soc)
    if sum(grid.size for grid in grids) > budget:
        points = _guided(timer, grids, budget, seed)
    elif is_thorough:
        points = [grid[index] for grid in grids for index in range(grid.size)]
    else:
        points = [_descended(timer, grid) for grid in grids]
    best = min([{}, *points], key=lambda point: timer(point) or math.inf)
    return best, timer(best)


def _descended(timer: _Timer, grid: Grid) -> Point:
    """Improve one knob at a time, from the tiling's own choices, until none helps."""
    point = {name: values[0] for name, values in grid.axes.items() if len(values) == 1}
    while True:
        start = point
        for name, values in grid.axes.items():
            rivals = [point, *({**point, name: value} for value in values)]
            point = min(rivals, key=lambda each: timer(each) or math.inf)
        if point == start:
            return point


def _guided(timer: _Timer, grids: Sequence[Grid], budget: int, seed: int) -> list[Point]:
    """Return the points that Optuna tries. It sees each value by its place in its list."""
    try:
        import optuna
    except ImportError:
        raise UsageError(
            f"a call has {sum(grid.size for grid in grids):,} tilings, and the budget is "
            f"{budget:,}; to search so many, install ascend-sim's tune extra"
        ) from None
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    default_us, points = timer({}) or 1.0, []
    for _ in range(budget):
        trial = study.ask()
        which = trial.suggest_categorical("grid", range(len(grids)))
        axes = grids[which].axes.items()
        points.append({n: v[trial.suggest_int(f"{which} {n}", 0, len(v) - 1)] for n, v in axes})
        study.tell(trial, (timer(points[-1]) or _COST_OF_REJECTION * default_us) / default_us)
    return points


def fault_of(subject: Subject, knobs: Point, with_values: bool) -> str | None:
    """Run a call under the sanitizer. Say what goes wrong, unless it does by default too."""
    try:
        subject.plan(knobs)
    except SimError:
        return None  # A rule then keeps the default.
    device, fault = subject.trial.attempt(knobs, trace_events=0, threads=1)
    default, default_fault = subject.trial.attempt({}, check=bool(fault), trace_events=0, threads=1)
    if default_fault:
        return None
    coverages = coverage_of(default.launches), coverage_of(device.launches)
    fault = fault or Requirement(coverages, subject.partial_outputs).shortfall(coverages[1])
    if fault or not with_values:
        return fault
    check = ValueCheck(subject.op, subject.arguments, subject.soc, _MAX_ELEMENTS_WITH_VALUES)
    return check(knobs, largest_tensor(device)).rejected
