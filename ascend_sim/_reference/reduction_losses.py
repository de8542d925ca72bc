"""The losses that reduce over a large axis: squared error, cross entropy and multilabel margin."""

import numpy as np

from ascend_sim._base.dtypes import FLOAT32, as_dtype
from ascend_sim._base.reduction import Reduction, as_reduction
from ascend_sim._base.tensors import Array
from ascend_sim._reference.expected import (
    SMALLEST_NORMAL,
    Expected,
    epsilon,
    overflowed,
    single,
    spacing,
    summation_depth,
    widened,
)

_EPSILON = epsilon(FLOAT32)
_LEAST = SMALLEST_NORMAL * _EPSILON
"""The least subnormal, which is what a product may lose to underflow."""


def _sum(terms: Expected, axis: int | None = None) -> Expected:
    """Add terms in float32, each of which has an error of its own."""
    exact = np.asarray(terms.exact)
    count = exact.size if axis is None else exact.shape[axis]
    size = count if axis == 1 else exact.size
    errors = terms.slack + summation_depth(count, size) * _EPSILON * np.abs(exact)
    return Expected(np.asarray(exact.sum(axis)), errors.sum(axis))


def _sum_of_rows(terms: Expected) -> Expected:
    """Add a term for each row. A core adds them one after another, so the depth is their number."""
    exact = np.asarray(terms.exact)
    errors = terms.slack + exact.size * _EPSILON * np.abs(exact)
    return Expected(np.asarray(exact.sum()), errors.sum())


def _divided(total: Expected, count: int) -> Expected:
    """A chip may divide the terms or their sum, so the sum may or may not overflow."""
    exact = np.asarray(total.exact / np.float64(count))
    slack = total.slack / np.float64(count) + 2 * _EPSILON * np.abs(exact) + SMALLEST_NORMAL
    return Expected(exact, slack, overflowed(total.exact) / np.float64(count))


def _reduced(terms: Expected, reduction: object, axis: int | None = None) -> Expected:
    kind = as_reduction(reduction)
    if kind is Reduction.NONE:
        return terms
    count = terms.exact.size if axis is None else terms.exact.shape[axis]
    return _sum(terms, axis) if kind is Reduction.SUM else _divided(_sum(terms, axis), count)


def _squares(self: Array, target: Array) -> Expected:
    exact = overflowed(np.square(widened(self) - widened(target)))
    return Expected(exact, 2 * _EPSILON * exact + _LEAST)


@np.errstate(all="ignore")
def mse_loss(self: Array, target: Array, reduction: object) -> Expected:
    return _reduced(_squares(self, target), reduction)


@np.errstate(all="ignore")
def mse_loss_out(self: Array, target: Array, reduction: object) -> Expected:
    squares = _squares(self, target)
    if as_reduction(reduction) is Reduction.NONE:
        return squares
    # The squares are rounded to their own type before they are reduced.
    dtype = as_dtype(self.dtype) if self.dtype == target.dtype else FLOAT32
    exact = np.where(np.isinf(widened(squares.rounded(dtype))), np.inf, squares.exact)
    slack = squares.slack + spacing(exact + squares.slack, dtype) / 2
    return _reduced(Expected(np.atleast_1d(exact), np.atleast_1d(slack)), reduction, 0)


def _log_softmax(x: Array) -> Expected:
    shifted = overflowed(x - x.max(axis=1, keepdims=True, initial=-np.inf))
    exact = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    # The sum is at least 1, so its relative error is the logarithm's absolute one.
    depth = summation_depth(x.shape[1], x.shape[1])
    return Expected(exact, _EPSILON * (3 * np.abs(exact) + depth + 2))


def _weighted(log_prob: Expected, weights: Array | float) -> Expected:
    exact = overflowed(-weights * log_prob.exact)
    return Expected(exact, np.abs(weights) * log_prob.slack + _EPSILON * np.abs(exact) + _LEAST)


@np.errstate(all="ignore")
def cross_entropy_loss(
    input: Array,
    target: Array,
    weight: Array | None = None,
    reduction: object = "mean",
    ignore_index: int = -100,
    label_smoothing: float = 0.0,
) -> tuple[Expected, Expected]:
    rows, classes = input.shape
    log_prob = _log_softmax(widened(input))
    weights = np.ones(classes) if weight is None else widened(weight)
    is_kept = target != ignore_index
    at_target = np.arange(rows), np.where(is_kept, target, 0)
    row_weights = np.where(is_kept, weights[at_target[1]], 0)
    picked = Expected(log_prob.exact[at_target], np.asarray(log_prob.slack)[at_target])
    own = _weighted(picked, row_weights)
    exact, slack = own.exact, own.slack
    if (smoothing := single(label_smoothing)) > 0 and rows:
        spread, share = _sum(_weighted(log_prob, weights), 1), smoothing / classes
        parts = (1 - smoothing) * exact, share * overflowed(spread.exact)
        exact = parts[0] + parts[1]
        # The chip sums the two parts over the rows apart, so neither cancels the other's error.
        roundings = (rows + 3) * _EPSILON * (np.abs(parts[0]) + np.abs(parts[1])) + 2 * _LEAST
        slack = (1 - smoothing) * slack + share * spread.slack + roundings
    losses = Expected(np.where(is_kept, exact, 0), np.where(is_kept, slack, 0))
    kind = as_reduction("mean" if reduction is None else reduction)
    if kind is Reduction.NONE:
        return losses, log_prob
    total = _sum_of_rows(losses)
    if kind is Reduction.SUM:
        return Expected(total.exact.reshape(1), total.slack), log_prob
    divisor = _sum_of_rows(Expected(row_weights))
    mean = (total.exact / divisor.exact).reshape(1)
    mean_slack = (total.slack + np.abs(mean) * divisor.slack) / np.abs(divisor.exact)
    overflowing = (overflowed(total.exact) / overflowed(divisor.exact)).reshape(1)
    return Expected(mean, mean_slack, overflowing), log_prob


@np.errstate(all="ignore")
def multilabel_margin_loss(
    self: Array, target: Array, reduction: object
) -> tuple[Expected, Expected]:
    x = np.atleast_2d(widened(self))
    rows, classes = x.shape
    labels = target.reshape(x.shape)
    is_listed = np.logical_and.accumulate(labels != -1, axis=1)
    is_label = is_listed & (labels >= 0) & (labels < classes)
    is_target = np.zeros(x.shape, bool)
    is_target[np.nonzero(is_label)[0], labels[is_label]] = True

    sums, errors = np.zeros(rows), np.zeros(rows)
    for position in np.flatnonzero(is_label.any(axis=0)):
        (active,) = np.nonzero(is_label[:, position])
        scores = x[active, labels[active, position], np.newaxis]
        margins = np.where(is_target[active], -np.inf, 1 - scores + x[active])
        error = _EPSILON * (1 + np.abs(scores) + np.abs(margins))
        sums[active] += np.where(margins > 0, margins, 0).sum(axis=1)
        errors[active] += np.where(margins > -error, error, 0).sum(axis=1)
    depths = summation_depth(classes, classes) + is_label.sum(axis=1)
    totals = Expected(sums, errors + depths * _EPSILON * sums)

    kind = as_reduction(reduction)
    if kind is Reduction.NONE:
        shape = self.shape[:-1]
        out = _divided(Expected(sums.reshape(shape), np.reshape(totals.slack, shape)), classes)
    else:
        out = _divided(_sum_of_rows(totals), classes * (rows if kind is Reduction.MEAN else 1))
    return out, Expected(widened(is_target).reshape(target.shape))
