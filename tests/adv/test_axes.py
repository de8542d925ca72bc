"""Reductions, broadcasts and sequences of the high-level API agree with NumPy."""

import numpy as np
import pytest
from adv_support import FLOATS, assert_near, normal, results, scratch, uniform
from on_core import check, gm

from ascend_sim.asc import adv

AR, RA = adv.ReducePattern.AR, adv.ReducePattern.RA
SHAPES = [(1, 1), (3, 5), (7, 64), (5, 200), (300, 24), (2, 3001)]


def with_padding(matrix, fill):
    missing = -matrix.shape[1] % (32 // matrix.itemsize)
    return np.pad(matrix, ((0, 0), (0, missing)), constant_values=fill)


def reduced(name, x, pattern, fill, size=256, **options):
    def body(y, source, temporary):
        getattr(adv, f"reduce_{name}")(y, source, temporary, x.shape, True, pattern)

    y = np.zeros(x.shape[pattern], x.dtype)
    return results(body, [y], with_padding(x, fill), scratch(size), **options)[0]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("pattern", [AR, RA])
@pytest.mark.parametrize("name", ["sum", "mean", "prod", "max", "min"])
def test_a_reduction_leaves_out_the_padding(name, pattern, shape):
    x = uniform(shape, 0.98, 1.02, "f4")
    expected = getattr(np, name)(x.astype("f8"), axis=1 - pattern)
    for size in (256, 32768):
        assert_near(reduced(name, x, pattern, np.nan, size), expected, units=64)


@pytest.mark.parametrize("soc", ["Ascend310P3", "Ascend950PR_9599"])
@pytest.mark.parametrize("pattern", [AR, RA])
def test_reductions_on_other_chips(soc, pattern):
    x = normal((9, 150), "f2")
    assert (reduced("max", x, pattern, 99, soc=soc) == x.max(axis=1 - pattern)).all()


@pytest.mark.parametrize("pattern", [AR, RA])
def test_a_source_that_may_be_reused_needs_no_temporary_buffer(pattern):
    x = normal((37, 264), "f4")

    def body(y, source, temporary):
        adv.reduce_sum(y, source, temporary[32:], x.shape, True, pattern, True)

    y, _ = results(body, [np.zeros(x.shape[pattern], "f4"), x], scratch(32))
    assert_near(y, x.astype("f8").sum(axis=1 - pattern), scale=16)


@pytest.mark.parametrize("dtype", ["u1", "f4"])
@pytest.mark.parametrize("pattern", [AR, RA])
def test_any_and_all(pattern, dtype):
    x = (uniform((20, 70), 0, 1, "f4") < 0.02).astype(dtype)
    assert (reduced("any", x, pattern, 1, 512) == x.any(axis=1 - pattern)).all()
    assert (reduced("all", 1 - x, pattern, 0, 512) == (1 - x).all(axis=1 - pattern)).all()


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", SHAPES)
def test_sum_and_mean(shape, dtype):
    x = np.rint(normal(shape, dtype))
    source = with_padding(x, np.nan)
    extents = *source.shape, shape[1]

    def body(total, mean, widened, source):
        adv.sum(total, source, None, adv.SumParams(*extents))
        adv.mean(mean, source, None, adv.MeanParams(*extents))
        adv.mean(widened, source, None, adv.MeanParams(*extents), True)

    total, mean, widened = results(body, [np.zeros(shape[0], dtype)] * 3, source)
    assert (total == x.sum(axis=1, dtype="f8")).all()
    assert_near(mean, x.mean(axis=1, dtype="f8"))
    assert_near(widened, x.mean(axis=1, dtype="f8"), scale=1e-3)


def test_the_sum_of_exclusive_ors():
    x, y = uniform((2, 300), 0, 64, "i2")
    (z,) = results(adv.reduce_xor_sum, [x[:1]], x, y, scratch(256))
    assert z[0] == (x ^ y).sum()


@pytest.mark.parametrize("dtype", ["i1", "f2", "f4", "i4"])
@pytest.mark.parametrize(
    ("source", "target"),
    [
        ((1,), (100,)),
        ((1, 64), (9, 64)),
        ((9, 1), (9, 64)),
        ((45, 1), (45, 7)),
        ((300, 1), (300, 33)),
        ((3, 1), (3, 1000)),
        ((1, 1), (5, 3)),
        ((4, 5), (4, 5)),
    ],
)
def test_broadcast(source, target, dtype):
    x, count = uniform(source, -100, 100, dtype), np.prod(target)
    untouched = np.full(count + 40, 7, dtype)
    (y,) = results(lambda y, x: adv.broadcast(y, x, target, source), [untouched], x)
    assert (y[:count].reshape(target) == x).all()
    assert (y[count:] == 7).all()


@pytest.mark.parametrize("soc", ["Ascend310P3", "Ascend910B1"])
def test_broadcast_in_the_least_buffer(soc):
    x = normal((50, 1), "f4")

    def body(y, source, temporary):
        adv.broadcast(y, source, (50, 13), (50, 1), temporary)

    (y,) = results(body, [np.zeros((50, 13), "f4")], x, scratch(256), soc=soc)
    assert (y == x).all()


@pytest.mark.parametrize("dtype", ["i2", "i4", "f2", "f4"])
def test_arange(dtype):
    (y,) = results(lambda y: adv.arange(y, -5, 3, 300), [np.zeros(301, dtype)])
    assert y.tolist() == [*range(-5, 895, 3), 0]


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("size", [2048, 32768])
def test_running_sums(axis, dtype, size):
    x = normal((21, 48), dtype)

    def body(y, last, source, temporary):
        adv.cum_sum(y, last, source, temporary, adv.CumSumInfo(21, 48), axis == 1)

    y, last = results(body, [x, x[0]], x, scratch(size))
    assert (y == np.cumsum(x, axis, "f4").astype(dtype)).all()
    assert (last == y[-1]).all()


@pytest.mark.parametrize("count", [5, 64, 100_003])
def test_global_memory_is_filled(count):
    y = np.zeros(count + 9, "f4")
    assert check(lambda y: adv.fill(gm(y), count, 2.5), y, auto_sync=False) == ()
    assert y.tolist() == [2.5] * count + [0] * 9


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("is_largest", [True, False])
@pytest.mark.parametrize(
    ("rows", "inner", "n", "k", "is_small"),
    [(3, 32, 32, 32, False), (2, 1056, 1050, 35, False), (41, 32, 29, 5, True)],
)
def test_top_k_takes_the_earlier_of_equals(rows, inner, n, k, is_small, is_largest, dtype):
    x = np.rint(9 * normal((rows, inner), dtype)) + 0.5
    x[:, n:] = np.nan

    def body(values, indices, x, temporary):
        info = adv.TopKInfo(rows, inner, n)
        adv.top_k(values, indices, x, None, None, temporary, k, info, is_largest, is_small)

    outputs = [np.zeros((rows, k), each) for each in (dtype, "i4")]
    outputs = outputs if is_small else [with_padding(each, 0) for each in outputs]
    values, indices = results(body, outputs, x, scratch(16 * inner * (16 if is_small else 1)))
    order = np.argsort(-x if is_largest else x, kind="stable")[:, :k]
    assert (indices[:, :k] == order).all()
    assert (values[:, :k] == np.take_along_axis(x, order, 1)).all()


def test_top_k_with_given_indices_and_finished_rows():
    x, labels = normal((2, 64), "f4"), np.arange(100, 164, dtype="i4")

    def body(values, indices, x, labels, finish):
        adv.top_k(values, indices, x, labels, finish, None, 8, adv.TopKInfo(2, 64, 64))

    outputs = [np.zeros((2, 8), each) for each in ("f4", "i4")]
    _, indices = results(body, outputs, x, labels, np.array([False, True]))
    assert indices.tolist() == [(100 + np.argsort(-x[0])[:8]).tolist(), [64] * 8]
