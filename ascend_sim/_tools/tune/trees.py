"""Fits a small tree whose leaves are choices, for the least time and no loss."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ascend_sim._base.tensors import Array
from ascend_sim._tools.tune.choices import Choice
from ascend_sim._tools.tune.facts import Facts, testable

_MAX_DEPTH = 4
_MIN_LEAF_CALLS = 4
_MIN_GAIN = 0.002
"""What a split has to gain over all the calls, to be worth its line."""
_COST_OF_A_SETTING = 0.002
"""Makes the plainer of two like choices win, and the default beat a tie."""
_TOLERATED_LOSS = 0.005
_LOSS_WEIGHT = 100
_COST_OF_FAILING = 1e6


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
    costs = gains_as_costs(ratios, choices) * (weights / weights.sum())[:, None]
    costs += _LOSS_WEIGHT * losses / len(calls)
    columns = {name: np.array([facts[name] for facts in calls]) for name in testable(calls)}

    def grown(rows: Array, depth: int) -> tuple[float, Tree]:
        totals = costs[rows].sum(axis=0)
        best: tuple[float, Tree] = totals.min(), choices[totals.argmin()]
        splits = (_best_split(name, values[rows], costs[rows]) for name, values in columns.items())
        # A split may pay only with another beneath it, so the first few are all tried out.
        for _, name, limit in sorted(filter(None, splits), key=lambda each: each[0])[
            : min(depth, 2)
        ]:
            is_true = np.array([_holds(value, limit) for value in columns[name][rows]])
            sides = grown(rows[is_true], depth - 1), grown(rows[~is_true], depth - 1)
            cost = sides[0][0] + sides[1][0] + _MIN_GAIN
            if cost < best[0]:
                best = cost, Split(name, limit, sides[0][1], sides[1][1])
        return best

    return grown(np.arange(len(calls)), _MAX_DEPTH)[1]


def _best_split(name: str, values: Array, costs: Array) -> tuple[float, str, Any] | None:
    kinds, numbers, counts = np.unique(values, return_inverse=True, return_counts=True)
    inside = np.zeros((len(kinds), costs.shape[1]))
    np.add.at(inside, numbers, costs)
    is_text = values.dtype.kind == "U"
    if not is_text:
        inside, counts = inside.cumsum(axis=0), counts.cumsum()
    totals = inside.min(axis=1) + (costs.sum(axis=0) - inside).min(axis=1)
    totals[np.minimum(counts, len(values) - counts) < _MIN_LEAF_CALLS] = math.inf
    best = int(totals.argmin())
    if totals[best] == math.inf:
        return None
    limit = str(kinds[best]) if is_text else _round_between(int(kinds[best]), int(kinds[best + 1]))
    return totals[best], name, limit


def _round_between(low: int, high: int) -> int:
    """Return the number from `low` up to `high` that ends in the most zero bits."""
    shift = (low ^ (high - 1)).bit_length() - 1
    return low if shift < 0 or low <= 0 else (high - 1) >> shift << shift
