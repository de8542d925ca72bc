"""Refits the timing model's free constants to the ladders: `python bench/timing/fit.py`."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from ladders import predict, read_rows

FITTED_IMPLEMENTATIONS = ("ascendc", "c_api")
PROBE = 1.05
PRIOR_WEIGHT = 0.02
"""Just enough to leave a constant at its prior where no ladder says anything about it."""
ROBUST_SCALE = 0.05
FULL_LADDER = 4
"""A ladder of fewer rows weighs less, so that one row cannot outweigh two."""


@dataclass(frozen=True)
class Free:
    name: str
    families: tuple[str, ...]
    prior: float
    """A guess that owes nothing to the ladders."""

    def __str__(self):
        return f"{self.name} ({', '.join(self.families)})"


FREE = (
    Free("write_back_cost", ("A2", "950"), 1.0),
    Free("dma_issue_ns", ("A2",), 15.0),
    Free("dma_issue_ns", ("950",), 15.0),
    Free("burst_ns", ("A2", "950"), 2.0),
    Free("same_line_ns", ("A2", "950"), 0.05),
    Free("hbm_latency_ns", ("950",), 300.0),
    Free("core_efficiency", ("A2", "950"), 1.0),
)
PRIORS = np.log([free.prior for free in FREE])


def fitted_rows():
    return [row for row in read_rows("ladders.csv") if row.impl in FITTED_IMPLEMENTATIONS]


def committed():
    """Return the logarithms of the constants that the package has."""
    by_family = {row.soc_with().family: row.soc_with().costs for row in fitted_rows()}
    return np.log([getattr(by_family[free.families[0]], free.name) for free in FREE])


def residuals(rows, logs):
    def residual(row):
        family = row.soc_with().family
        pairs = zip(FREE, np.exp(logs).tolist(), strict=True)
        costs = {free.name: value for free, value in pairs if family in free.families}
        return np.log(predict(row, row.soc_with(**costs)) / row.time_us)

    return np.array([residual(row) for row in rows])


def fit(rows, start, steps):
    """Gauss-Newton on the log errors. Each ladder weighs the same, and outliers weigh less."""
    sizes = Counter(row.ladder for row in rows)
    shares = np.array([1 / max(sizes[row.ladder], FULL_LADDER) for row in rows])
    logs = start
    for _ in range(steps):
        errors = residuals(rows, logs)
        probes = [residuals(rows, logs + np.log(PROBE) * unit) for unit in np.eye(len(FREE))]
        slopes = (np.array(probes) - errors).T / np.log(PROBE)
        step = np.zeros(len(FREE))
        for _ in range(20):
            weights = np.sqrt(shares / np.hypot(1, (errors + slopes @ step) / ROBUST_SCALE))
            system = np.vstack([slopes * weights[:, None], PRIOR_WEIGHT * np.eye(len(FREE))])
            target = np.concatenate([-errors * weights, PRIOR_WEIGHT * (PRIORS - logs)])
            step = np.linalg.lstsq(system, target)[0]
        logs = logs + step
    return logs


if __name__ == "__main__":
    now = committed()
    print("Constants for ascend_sim/_base/costs.py:")
    for free, old, new in zip(FREE, now, fit(fitted_rows(), now, steps=3), strict=True):
        print(f"  {free!s:32} {np.exp(new):8.3f}   (committed: {np.exp(old):.3f})")
