"""Chooses the cost constants that some measurements determine, and fits those alone."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from ascend_sim._base.tensors import Array

Errors: TypeAlias = Callable[[Mapping[str, float]], Array]
"""From a factor on each of some constants to each measurement's relative error."""

_DOUBTS = {
    "hbm_gbps": 0.6,
    "launch_us": 1.5,
    "block_us": 0.7,
    "cold_core_us": 3.0,
    "core_efficiency": 0.3,
    "l2_gbps": 0.4,
    "write_back_cost": 0.3,
    "hbm_latency_ns": 0.4,
    "dma_issue_ns": 0.5,
    "burst_ns": 0.5,
    "vector_fixed_cycles": 0.5,
    "scalar_access_cycles": 0.7,
    "barrier_us": 1.0,
}
"""How far each constant's logarithm is likely to be off. This decides between two constants that
explain the data alike."""

_MAX_FREE = 4
_ROWS_FOR_EACH = 2
_STEPS = 5
_REWEIGHTINGS = 8
_PROBE = 0.05
_SETTLED = 0.02
_RATES = ("_gbps", "_efficiency")
_WILD = 0.3
"""A larger error counts as this one when fits are compared."""
_NOISE = 0.005
"""No measurement is taken to be more exact than this."""
_MAX_UNCERTAINTY = 0.15
"""A constant is determined if its standard error is at most this share of it."""
_LEAST_COST, _SMALL_COST = 0.01, 0.5
"""A cost may all but vanish. The error of a small one is then judged against a larger."""
_PRICE = 6.0
"""What freeing a constant must gain, in twice the log-likelihood."""


def fit(errors: Errors) -> dict[str, float]:
    """Return factors for the constants that are worth freeing, by Gauss-Newton.

    The unknowns are factors on what each constant costs, since time is nearly linear in those.
    """
    names: Sequence[str] = list(_DOUBTS)
    costs = np.ones(len(names))
    for step in range(_STEPS):
        now = errors(_factors(names, costs))
        probes = [
            errors(_factors(names, costs * (1 + _PROBE * unit))) for unit in np.eye(len(names))
        ]
        slopes = (np.array(probes) - now).T / (_PROBE * costs)
        if step == 0:
            matters = (np.abs(slopes) > _NOISE * (1 + now[:, None])).any(axis=0)
            names = list(itertools.compress(names, matters))
            costs, slopes = costs[matters], slopes[:, matters]
        doubts = np.array([_DOUBTS[name] for name in names])
        before, costs = costs, 1 + _best_subset(slopes, slopes @ (costs - 1) - now, doubts)
        if np.allclose(costs, before, rtol=_SETTLED):
            break
    return _factors(names, costs)


def _factors(names: Sequence[str], costs: Array) -> dict[str, float]:
    pairs = zip(names, costs.tolist(), strict=True)
    return {name: 1 / cost if name.endswith(_RATES) else cost for name, cost in pairs if cost != 1}


def _best_subset(slopes: Array, targets: Array, doubts: Array) -> Array:
    """Solve `slopes @ x = targets` with as few entries of x as pay for themselves."""
    rows, columns = slopes.shape
    best, best_score = np.zeros(columns), 2 * rows * np.log(_spread(targets))
    for size in range(1, min(_MAX_FREE, rows // _ROWS_FOR_EACH) + 1):
        for chosen in map(list, itertools.combinations(range(columns), size)):
            system = slopes[:, chosen]
            solution = _least_deviations(system, targets).clip(_LEAST_COST - 1)
            spread = _spread(system @ solution - targets)
            if not _is_determined(system, 1 + solution, spread):
                continue
            surprise = np.sum((np.log1p(solution) / doubts[chosen]) ** 2)
            score = 2 * rows * np.log(spread) + _PRICE * size + surprise
            if score < best_score:
                best, best_score = np.zeros(columns), score
                best[chosen] = solution
    return best


def _is_determined(system: Array, costs: Array, spread: float) -> bool:
    weakest = np.linalg.svd(system * costs.clip(_SMALL_COST), compute_uv=False)[-1]
    return bool(spread <= _MAX_UNCERTAINTY * weakest)


def _spread(residuals: Array) -> float:
    return float(np.minimum(np.hypot(residuals, _NOISE), _WILD).mean())


def _least_deviations(system: Array, targets: Array) -> Array:
    """Minimise absolute errors, so that one wild measurement moves nothing."""
    weights = np.ones(len(targets))
    for _ in range(_REWEIGHTINGS):
        solution = np.linalg.lstsq(system * weights[:, None], targets * weights)[0]
        weights = np.hypot(system @ solution - targets, _NOISE) ** -0.5
    return solution
