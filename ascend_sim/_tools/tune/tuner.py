"""Searches a few calls, tries their winners on all, fits a tree, probes it and judges it."""

import contextlib
import itertools
import random
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from ascend_sim._base.errors import SimError, UsageError
from ascend_sim._base.plan import TilingCall
from ascend_sim._base.soc import DEFAULT_SOC
from ascend_sim._base.tables import FilePath
from ascend_sim._base.tensors import Array
from ascend_sim._tools.executors import AnyExecutor, executor_for
from ascend_sim._tools.explore.operators import shape_only, tensors_of
from ascend_sim._tools.explore.search import Progress, Socs, labelled
from ascend_sim._tools.explore.spaces import Grid, Point, Space
from ascend_sim._tools.tune import timers
from ascend_sim._tools.tune.choices import DEFAULT, Choice, described, generalised, knobs_of
from ascend_sim._tools.tune.facts import Domain, Facts, facts_of, spec_at
from ascend_sim._tools.tune.families import Calls, calls_in
from ascend_sim._tools.tune.probes import REACH, Breeder, edges_from
from ascend_sim._tools.tune.rule import Rule
from ascend_sim._tools.tune.timers import Subject
from ascend_sim._tools.tune.trees import WORST_ALLOWED, fit, gains_as_costs
from ascend_sim._tools.tune.workers import Workers, fingerprint
from ascend_sim.opdef import Operator

BUDGET = 512
_MIN_CALLS = 8
_LEFT_OUT_SHARE = 0.25
_LEADERS, _MOST_LEADERS, _SEARCHED_LEFT_OUT = 24, 72, 8
_ENOUGH_PROPOSALS = 48
_MAX_CHOICES = 24
_MAX_ROUNDS = 6
_MOST_MADE_UP = 180
_TRIALS_PER_CALL, _MOST_TRIALS = 8, 800
_MOST_SLOW = 24
_MADE_UP_WEIGHT = 0.5
_PROBE_WEIGHT = 0.1


@dataclass(eq=False)
class _Call:
    subject: Subject
    facts: Facts
    count: float = 1
    times: dict[Choice, float | None] = field(default_factory=dict)
    best_us: float | None = None

    def ratio(self, choice: Choice) -> float:
        return (self.times[choice] or np.nan) / (self.times[DEFAULT] or np.nan)


_Search: TypeAlias = Callable[[Sequence[_Call]], dict[_Call, Point]]


def tune(
    op: Operator,
    calls: Calls,
    soc: Socs = DEFAULT_SOC,
    space: Space | None = None,
    executor: AnyExecutor | None = None,
    *,
    budget: int = BUDGET,
    seed: int = 0,
    journal: FilePath | None = None,
    progress: Progress | None = None,
    partial_outputs: Collection[str] = (),
    **keywords: Any,
) -> Rule:
    """Fit a short rule that chooses the knobs of an operator's tiling for a family of calls.

    Args:
        calls: Tuples of arguments, or files: cases, or a profiler's `op_summary`. A call counts as
            often as it occurs.
        soc: A chip, or several of one family.
        space: Values for the knobs. By default each template's own choices are tried.
        budget: The most tilings to try for one call. A larger space is searched with Optuna.
        journal: A file that keeps each result, so that an interrupted run can resume.
        keywords: Arguments that all the calls share.
    """
    if not isinstance(op, Operator):
        raise UsageError(f"{op!r} is not an operator; sim.define_op makes one of a kernel")
    if budget < 1:
        raise UsageError(f"the budget must be at least 1, not {budget}")
    chips = list(labelled(soc).values())
    if len({chip.arch for chip in chips}) > 1:
        raise UsageError("a rule is for one family of chips; tune each family by itself")
    subjects = [
        Subject(op, shape_only(op, (), arguments), chip, partial_outputs)
        for arguments in calls_in(op, chips[0], calls, keywords)
        for chip in chips
    ]
    with executor_for(executor) as running:
        tuner = _Tuner(op, Workers(running, journal, progress), subjects)
        return tuner.run(Grid(space).axes if space else None, budget, seed)


class _Tuner:
    _domain: Domain
    _breeder: Breeder

    def __init__(self, op: Operator, workers: Workers, subjects: Sequence[Subject]) -> None:
        self._op = op
        self._workers = workers
        self._skipped: list[str] = []
        keys = list(map(fingerprint, subjects))
        counts, distinct = Counter(keys), dict(zip(keys, subjects, strict=True))
        seen = {key: call for key in distinct if (call := self._seen_by_tiling(distinct[key]))}
        self._main = _commonest(map(_largest_input, seen.values()), 0)
        launch = _commonest((call.default.op for call in seen.values()), "")
        self._calls = []
        for key, call in seen.items():
            facts = facts_of(call, self._main)
            if facts["launch"] == launch and facts.get("elements"):
                self._calls.append(_Call(distinct[key], facts, counts[key]))
            else:
                self._skip(distinct[key], f"it is empty, or its main launch is not {launch}")

    def _seen_by_tiling(self, subject: Subject) -> TilingCall | None:
        try:
            return subject.tiling_call()
        except SimError as error:
            self._skip(subject, str(error))
            return None

    def _skip(self, subject: Subject, reason: str) -> None:
        self._skipped.append(f"{tensors_of(subject.arguments)}: {reason}")

    def run(self, space: Space | None, budget: int, seed: int) -> Rule:
        searches = min(len(self._calls), _LEADERS)
        self._workers.expected = 2 * (len(self._calls) + searches) + _SEARCHED_LEFT_OUT
        self._time(self._calls, [DEFAULT])
        for call in (each for each in self._calls if not each.times[DEFAULT]):
            self._skip(call.subject, "it fails under its default tiling")
        calls = [call for call in self._calls if call.times[DEFAULT]]
        if len(calls) < _MIN_CALLS:
            cause = (
                f". {len(self._skipped)} took no part; {self._skipped[0]}" if self._skipped else ""
            )
            raise UsageError(
                f"tuning needs {_MIN_CALLS} distinct calls, and has {len(calls)}; "
                f"for one call, use explore_op{cause}"
            )
        shuffled = random.Random(seed).sample(calls, len(calls))
        boundary = round(len(calls) * _LEFT_OUT_SHARE)
        left_out, fitted = shuffled[:boundary], shuffled[boundary:]
        self._domain = Domain.of([call.facts for call in fitted]).grown(REACH)
        self._breeder = Breeder([call.subject for call in fitted], seed)
        pool = [*fitted, *self._children(fitted, min(2 * len(fitted), _MOST_MADE_UP))]
        self._time(pool, [DEFAULT])
        pool = [call for call in pool if call.times[DEFAULT]]
        self._domain = Domain.of([call.facts for call in pool])
        choices = self._choices(pool, partial(self._search, space, budget, seed, False))
        self._time(pool, choices)
        rule = self._fit_and_probe(pool, fitted, left_out, choices)
        self._judge(rule, left_out, choices, partial(self._search, space, budget, seed, True))
        rows = [_row(rule, call, is_left_out=call in left_out) for call in calls]
        return replace(rule, _calls=rows, skipped=self._skipped)

    def _judge(
        self, rule: Rule, left_out: Sequence[_Call], choices: Sequence[Choice], search: _Search
    ) -> None:
        """Find the best time of some calls, and time them all in full under the rule."""
        searched = _spread(left_out, _SEARCHED_LEFT_OUT)
        search(searched)
        self._time(searched, choices)
        for call in left_out:
            call.best_us = call.best_us and min(filter(None, [call.best_us, *call.times.values()]))
            call.subject, call.times = replace(call.subject, shortcuts=False), {}
        self._time_own_choice(rule, left_out)

    def _search(
        self, space: Space | None, budget: int, seed: int, is_thorough: bool, calls: Sequence[_Call]
    ) -> dict[_Call, Point]:
        tasks = [(call.subject, space, budget, seed, is_thorough) for call in calls]
        winners = {}
        for call, found in zip(calls, self._workers.map(timers.best_knobs, tasks), strict=True):
            winners[call], call.best_us = found
        return winners

    def _choices(self, pool: Sequence[_Call], search: _Search) -> list[Choice]:
        """Search more calls for as long as few of them have suggested anything."""
        leaders: list[_Call] = []
        proposed = {DEFAULT: None}
        while len(proposed) < _ENOUGH_PROPOSALS and len(leaders) < min(len(pool), _MOST_LEADERS):
            batch = _spread([call for call in pool if call not in leaders], _LEADERS)
            proposed |= dict.fromkeys(self._proposals(search(batch)))
            leaders += batch
        return self._shortlist(leaders, list(proposed))

    def _children(self, parents: Sequence[_Call], count: int) -> list[_Call]:
        """Make up so many calls, and return those that the rule would cover."""
        calls = {}
        for parent in itertools.islice(itertools.cycle(parents), count):
            with contextlib.suppress(SimError):
                subject = self._breeder.child_of(parent.subject)
                if subject and (facts := self._facts(subject)) in self._domain:
                    child = _Call(subject, facts, _MADE_UP_WEIGHT * parent.count)
                    calls[fingerprint(subject)] = child
        known = {fingerprint(parent.subject) for parent in parents}
        return [call for key, call in calls.items() if key not in known]

    def _proposals(self, winners: Mapping[_Call, Point]) -> list[Choice]:
        """Of the ways to state each call's winner, keep those that hold on to most of its gain."""
        ways = {call: list(generalised(knobs, call.facts)) for call, knobs in winners.items()}
        self._time_each(ways)
        proposed = []
        for call, choices in ways.items():
            costs = gains_as_costs(_ratios([call], choices), choices)[0]
            proposed += [
                each for each, cost in zip(choices, costs, strict=True) if cost < costs.min() / 2
            ]
        return proposed

    def _time(self, calls: Sequence[_Call], choices: Sequence[Choice]) -> None:
        self._time_each(dict.fromkeys(calls, choices))

    def _time_each(self, wanted: Mapping[_Call, Sequence[Choice]]) -> None:
        missing = {call: [c for c in wanted[call] if c not in call.times] for call in wanted}
        calls = [call for call in missing if missing[call]]
        tasks = [(call.subject, [knobs_of(c, call.facts) for c in missing[call]]) for call in calls]
        for call, times in zip(calls, self._workers.map(timers.times, tasks), strict=True):
            call.times.update(zip(missing[call], times, strict=True))

    def _shortlist(self, calls: Sequence[_Call], proposed: Sequence[Choice]) -> list[Choice]:
        """Return choices that are each fast on many calls, and between them on all."""
        self._time(calls, proposed)
        costs = gains_as_costs(_ratios(calls, proposed), proposed)
        by_size = np.argsort([call.facts["bytes"] for call in calls])
        groups = [part for parts in (1, 2, 4) for part in np.array_split(by_size, parts)]
        chosen = dict.fromkeys([0, *(int(costs[group].sum(axis=0).argmin()) for group in groups)])
        while len(chosen) < _MAX_CHOICES:
            so_far = costs[:, list(chosen)].min(axis=1, keepdims=True)
            savings = np.maximum(so_far - costs, 0).sum(axis=0)
            if not savings.any():
                break
            chosen[int(savings.argmax())] = None
        return [proposed[index] for index in chosen]

    def _fit_and_probe(
        self,
        pool: Sequence[_Call],
        fitted: Sequence[_Call],
        left_out: Sequence[_Call],
        choices: list[Choice],
    ) -> Rule:
        """Fit again with the new calls that turn out slow, and without a faulty choice."""
        calls, rounds = list(pool), 0
        trials = self._children(fitted, min(_TRIALS_PER_CALL * len(fitted), _MOST_TRIALS))
        while True:
            weights = np.array([call.count for call in calls], float)
            tree = fit([call.facts for call in calls], weights, _ratios(calls, choices), choices)
            rule = Rule(self._op.name, self._main, self._domain, tree)
            rounds += 1
            slow = self._slow(rule, [call for call in trials if call not in calls])
            probes = [] if slow and rounds < _MAX_ROUNDS else self._probes(rule, fitted)
            slow = _spread([*slow, *self._slow(rule, probes)], _MOST_SLOW)
            if slow and rounds < _MAX_ROUNDS:
                self._time(slow, choices)
                calls += slow
                continue
            # The calls set aside do not steer the fit, but a fault on one rules a choice out.
            self._time_own_choice(rule, left_out)
            faulty = self._faulty(rule, [*probes, *fitted, *left_out], probes)
            if not faulty:
                return rule
            choices = [choice for choice in choices if choice not in faulty]

    def _slow(self, rule: Rule, calls: Sequence[_Call]) -> list[_Call]:
        calls = [call for call in calls if rule._leaf(call.facts)[1]]
        self._time_own_choice(rule, calls)
        timed = (call for call in calls if call.times[DEFAULT])
        return [
            call for call in timed if not call.ratio(rule._leaf(call.facts)[1]) <= WORST_ALLOWED
        ]

    def _time_own_choice(self, rule: Rule, calls: Sequence[_Call]) -> None:
        self._time_each({call: [DEFAULT, rule._leaf(call.facts)[1]] for call in calls})

    def _probes(self, rule: Rule, fitted: Sequence[_Call]) -> list[_Call]:
        found: dict[object, _Call] = {}
        for path, calls in _by_leaf(rule, fitted).items():

            def is_inside(subject: Subject, path: object = path) -> bool:
                return rule._leaf(self._facts(subject))[0] == path

            for start in _spread(calls, 3):
                for edge in edges_from(start.subject, is_inside):
                    found[fingerprint(edge)] = _Call(edge, self._facts(edge), _PROBE_WEIGHT)
        return list(found.values())

    def _facts(self, subject: Subject) -> Facts:
        return facts_of(subject.tiling_call(), self._main)

    def _faulty(self, rule: Rule, calls: Sequence[_Call], probes: Sequence[_Call]) -> set[Choice]:
        """Run the edges under the sanitizer, and each leaf's smallest calls with values too."""
        suspects: dict[_Call, bool] = dict.fromkeys(probes, False)
        for members in _by_leaf(rule, calls).values():
            failing = (call for call in members if not call.times[rule._leaf(call.facts)[1]])
            suspects |= dict.fromkeys(failing, False)
            suspects |= dict.fromkeys(_spread(members, 3)[:2], True)
        tasks = [(call.subject, rule._knobs(call.facts), v) for call, v in suspects.items()]
        faults = zip(suspects, self._workers.map(timers.fault_of, tasks), strict=True)
        return {rule._leaf(call.facts)[1] for call, fault in faults if fault}


def _commonest(values: Iterable[Any], otherwise: Any) -> Any:
    return next((value for value, _ in Counter(values).most_common(1)), otherwise)


def _largest_input(call: TilingCall) -> int:
    specs = [spec_at(call, index) for index in range(len(call.inputs))]
    return int(np.argmax([0, *(spec.size + 1 if spec else 0 for spec in specs)])) - 1


def _spread(calls: Sequence[_Call], count: int) -> list[_Call]:
    """Return some calls, evenly from the smallest to the largest."""
    ordered = sorted(calls, key=lambda call: call.facts["bytes"])
    places = np.linspace(0, len(ordered) - 1, min(count, len(ordered))).round().astype(int)
    return [ordered[place] for place in places]


def _ratios(calls: Sequence[_Call], choices: Sequence[Choice]) -> Array:
    return np.array([[call.ratio(choice) for choice in choices] for call in calls])


def _by_leaf(rule: Rule, calls: Sequence[_Call]) -> dict[object, list[_Call]]:
    """Leave out the calls that keep their default."""
    groups: dict[object, list[_Call]] = {}
    for call in calls:
        path, choice = rule._leaf(call.facts)
        if choice:
            groups.setdefault(path, []).append(call)
    return groups


def _row(rule: Rule, call: _Call, *, is_left_out: bool) -> dict[str, Any]:
    choice = rule._leaf(call.facts)[1]
    choice = choice if call.times[choice] else DEFAULT
    best_us = call.best_us and min(filter(None, [call.best_us, *call.times.values()]))
    default_us = call.times[DEFAULT] or np.nan
    return {
        "tensors": tensors_of(call.subject.arguments),
        "soc": call.subject.soc.name,
        "rows": call.facts["rows"],
        "width": call.facts["width"],
        "count": call.count,
        "left_out": is_left_out,
        "choice": described(choice),
        "default_us": default_us,
        "gain": 1 / call.ratio(choice),
        "best_gain": best_us and default_us / best_us,
    }
