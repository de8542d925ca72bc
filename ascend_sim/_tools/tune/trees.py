"""Fits a small tree whose leaves are choices, for the least time and no loss."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ascend_sim._base.tensors import Array
from ascend_sim._tools.tune.choices import Choice
from ascend_sim._tools.tune.facts import Facts, scaled, testable

_MAX_DEPTH = 5
_MIN_LEAF_CALLS = 4
_MIN_GAIN = 0.003
"""What a split has to gain over all the calls, to be worth its line."""
_COST_OF_A_SETTING = 0.002
"""Makes the plainer of two like choices win, and the default beat a tie."""
_TOLERATED_LOSS = 0.005
WORST_ALLOWED = 1.015
"""No gain on other calls makes up for one that takes longer than this, against its default."""
_LOSS_WEIGHT = 10
_GRAVE_LOSS = 0.05
_MARGIN = 1.1
_COST_OF_FAILING = 10.0
_DIGITS = 9
"""Costs that differ only by rounding are a tie, which the plainer fact wins."""


class Split(NamedTuple):
    fact: str
    limit: Any
    """A number that the fact may not exceed, or a text that it must equal."""
    if_true: "Tree"
    if_false: "Tree"


Tree: TypeAlias = Split | Choice


def _holds(value: Any, limit: Any) -> bool:
    return bool(value == limit if isinstance(limit, str) else value <= limit)


def path_of(tree: Tree, facts: Facts) -> tuple[tuple[bool, ...], Choice]:
    """Return a call's answers on the way to its leaf, and that leaf."""
    answers: list[bool] = []
    while isinstance(tree, Split):
        answers.append(_holds(facts[tree.fact], tree.limit))
        tree = tree.if_true if answers[-1] else tree.if_false
    return tuple(answers), tree


def leaves_of(tree: Tree) -> Iterator[Choice]:
    if isinstance(tree, Split):
        yield from leaves_of(tree.if_true)
        yield from leaves_of(tree.if_false)
    else:
        yield tree


def gains_as_costs(ratios: Array, choices: Sequence[Choice]) -> Array:
    """`ratios` has a call's times over its default's in each row, with NaN for a failure."""
    settings = np.array(
        [len(choice) + any(each.formula for each in choice) / 2 for choice in choices]
    )
    costs: Array = np.nan_to_num(np.log(ratios), nan=_COST_OF_FAILING)
    costs += _COST_OF_A_SETTING * settings
    return costs


def fit(calls: Sequence[Facts], weights: Array, ratios: Array, choices: Sequence[Choice]) -> Tree:
    # A loss counts as much on a rare call as on a common one.
    losses = np.maximum(np.nan_to_num(ratios, nan=_COST_OF_FAILING) - 1 - _TOLERATED_LOSS, 0)
    hopes = gains_as_costs(ratios, choices) * (weights / weights.sum())[:, None]
    is_barred = losses > WORST_ALLOWED - 1 - _TOLERATED_LOSS
    costs = hopes + _LOSS_WEIGHT * losses / len(calls) + is_barred
    # A leaf must stay clear of a call on which its choice is badly slow, and of its neighbours.
    is_grave = losses > _GRAVE_LOSS
    grave = np.flatnonzero(is_grave.any(axis=1)).tolist()
    every = [*calls, *(scaled(calls[row], by) for by in (_MARGIN, 1 / _MARGIN) for row in grave)]
    barriers = np.tile(is_grave[grave], (2, 1))
    costs, hopes = np.vstack([costs, barriers]), np.vstack([hopes, np.zeros(barriers.shape)])
    columns = {name: np.array([facts[name] for facts in every]) for name in testable(calls)}
    return _Grower(columns, costs, hopes, choices).grown(np.arange(len(every)), _MAX_DEPTH)[1]


class _Grower:
    """`costs` and `hopes` have a row for each call. The second ignores the penalties on losses."""

    def __init__(
        self, columns: Mapping[str, Array], costs: Array, hopes: Array, choices: Sequence[Choice]
    ) -> None:
        self._columns = columns
        self._costs = costs
        self._hopes = hopes
        self._choices = list(choices)

    def grown(self, rows: Array, depth: int) -> tuple[float, Tree]:
        totals = self._costs[rows].sum(axis=0)
        best: tuple[float, Tree] = totals.min(), self._choices[totals.argmin()]
        if depth == 0 or self._costs[rows].min(axis=1).sum() > best[0] - _MIN_GAIN:
            return best
        # A split may pay only with another beneath it, which sets a choice's losses apart.
        guides = (self._costs, self._hopes)[:depth]
        tests = [self._best_test(rows, guide[rows], guide[rows]) for guide in guides]
        for test in dict.fromkeys(filter(None, tests)):
            is_true = self._answers(rows, *test)
            sides = (self.grown(rows[side], depth - 1)[1] for side in (is_true, ~is_true))
            tree = self._refined(rows, Split(*test, *sides))
            splits = sum(1 for _ in leaves_of(tree)) - 1
            cost = self._costs_under(tree, rows).sum() + _MIN_GAIN * splits
            if cost < best[0]:
                best = cost, tree
        return best

    def _refined(self, rows: Array, split: Split) -> Tree:
        """Choose the test again, now that the two sides are known."""
        sides = split.if_true, split.if_false
        test = self._best_test(rows, *(self._costs_under(side, rows)[:, None] for side in sides))
        return self._pruned(rows, Split(*test, *sides) if test else split)

    def _pruned(self, rows: Array, tree: Tree) -> Tree:
        """Drop the tests that all the calls which come to them answer alike."""
        if not isinstance(tree, Split):
            return tree
        is_true = self._answers(rows, tree.fact, tree.limit)
        if is_true.all() or not is_true.any():
            return self._pruned(rows, tree.if_true if is_true.all() else tree.if_false)
        sides = (
            self._pruned(rows[is_true], tree.if_true),
            self._pruned(rows[~is_true], tree.if_false),
        )
        return sides[0] if sides[0] == sides[1] else Split(tree.fact, tree.limit, *sides)

    def _answers(self, rows: Array, fact: str, limit: Any) -> Array:
        values = self._columns[fact][rows]
        answers: Array = values == limit if isinstance(limit, str) else values <= limit
        return answers

    def _costs_under(self, tree: Tree, rows: Array) -> Array:
        if not isinstance(tree, Split):
            costs: Array = self._costs[rows, self._choices.index(tree)]
            return costs
        sides = (self._costs_under(side, rows) for side in (tree.if_true, tree.if_false))
        return np.where(self._answers(rows, tree.fact, tree.limit), *sides)

    def _best_test(self, rows: Array, if_true: Array, if_false: Array) -> tuple[str, Any] | None:
        """Return the test with the least cost, when each side takes the best of its columns."""
        columns = self._columns.items()
        splits = [_best_split(name, values[rows], if_true, if_false) for name, values in columns]
        best = min(filter(None, splits), key=lambda each: each[0], default=None)
        return best[1:] if best else None


def _best_split(
    name: str, values: Array, if_true: Array, if_false: Array
) -> tuple[float, str, Any] | None:
    order = values.argsort()
    ordered = values[order]
    starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
    counts = np.diff(starts, append=len(values))
    inside, not_outside = (np.add.reduceat(each[order], starts) for each in (if_true, if_false))
    is_text = values.dtype.kind == "U"
    if not is_text:
        inside, not_outside, counts = (each.cumsum(0) for each in (inside, not_outside, counts))
    totals = inside.min(axis=1) + (if_false.sum(axis=0) - not_outside).min(axis=1)
    totals[np.minimum(counts, len(values) - counts) < _MIN_LEAF_CALLS] = math.inf
    best, kinds = int(totals.round(_DIGITS).argmin()), ordered[starts]
    if totals[best] == math.inf:
        return None
    limit = str(kinds[best]) if is_text else _round_between(int(kinds[best]), int(kinds[best + 1]))
    return round(totals[best], _DIGITS), name, limit


def _round_between(low: int, high: int) -> int:
    """Return the number from `low` up to `high` that ends in the most zero bits."""
    shift = (low ^ (high - 1)).bit_length() - 1
    return low if shift < 0 or low <= 0 else (high - 1) >> shift << shift
