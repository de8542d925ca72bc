"""Softmax and its relatives agree with NumPy."""

import numpy as np
import pytest
from adv_support import FLOATS, assert_near, normal, results, scratch

from ascend_sim.asc import adv

NO_TILING = adv.SoftmaxTiling()


def softmax(x):
    powers = np.exp(x.astype("f8") - x.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def blocks(rows, dtype):
    return np.zeros((rows, 32 // np.dtype(dtype).itemsize), dtype)


def throughout(column, like):
    return np.broadcast_to(column[:, None], like.shape)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("rows", "columns", "real"), [(1, 16, 3), (37, 80, 77), (3, 1024, 1024)])
@pytest.mark.parametrize("spare", [0, 20480])
def test_softmax_and_its_statistics(rows, columns, real, dtype, spare):
    x = 3 * normal((rows, columns), dtype)
    x[:, real:] = 50
    shape = adv.SoftMaxShapeInfo(rows, columns, rows, real)

    def body(y, again, logarithm, sums, maxima, source, temporary):
        adv.log_softmax(logarithm, sums, maxima, source, temporary, NO_TILING, shape)
        adv.softmax(y, sums, maxima, source, temporary, NO_TILING, shape)
        adv.simple_softmax(again, sums, maxima, source, temporary, NO_TILING, shape)

    statistic, temporary = blocks(rows, "f4"), scratch(4 * columns + 288 + spare)
    y, again, logarithm, sums, maxima = results(body, [x, x, x, statistic, statistic], x, temporary)
    x = x[:, :real]
    assert_near(y[:, :real], softmax(x), scale=0.1)
    assert_near(logarithm[:, :real], np.log10(softmax(x)))
    assert again[:, :real].tobytes() == y[:, :real].tobytes()
    assert (maxima == x.max(axis=1, keepdims=True)).all()
    assert_near(sums, throughout(1 / softmax(x).max(axis=1), sums))


def test_the_shape_may_come_from_the_tiling_and_the_result_replace_the_source():
    x = normal((8, 64), "f4")
    (y,) = results(lambda y: adv.softmax(y, y, None, adv.SoftmaxTiling(src_m=8, src_k=64)), [x])
    assert_near(y, softmax(x), scale=0.1)


@pytest.mark.parametrize("is_compact", [False, True])
def test_two_steps_of_flash_attention_make_one_softmax(is_compact):
    first, second = normal((2, 19, 64), "f4")
    shape = adv.SoftMaxShapeInfo(19, 64, 19, 64)

    def body(a, b, sums, maxima, factors):
        for x, is_update in ((a, False), (b, True)):
            statistics = factors, sums, maxima, None
            adv.softmax_flash_v2(
                x, sums, maxima, x, *statistics, NO_TILING, shape, is_update, is_compact
            )

    statistic = np.zeros((19, 1 if is_compact else 8), "f4")
    a, b, sums, _, factors = results(body, [first, second, *[statistic] * 3])
    whole = np.hstack([a * factors[:, :1], b]) / sums[:, :1]
    assert_near(whole, softmax(np.hstack([first, second])), scale=0.1)


def test_the_first_flash_softmax_divides_at_each_step():
    first, second = normal((2, 5, 32), "f4")
    shape = adv.SoftMaxShapeInfo(5, 32, 5, 32)

    def body(a, b, sums, maxima, factors):
        for x, is_update in ((a, False), (b, True)):
            statistics = factors, sums, maxima, None
            adv.softmax_flash(x, sums, maxima, x, *statistics, NO_TILING, is_update, shape)

    a, b, _, _, factors = results(body, [first, second, *[blocks(5, "f4")] * 3])
    assert_near(np.hstack([a * factors[:, :1], b]), softmax(np.hstack([first, second])), scale=0.1)


def test_two_steps_of_pasa_undo_the_shift_of_each_eighth():
    alpha, scores = 0.75, normal((2, 8, 8, 64), "f4") + np.arange(8)[:, None] / 4
    shifted = (scores - alpha * scores.mean(axis=-1, keepdims=True)).astype("f2").reshape(2, 8, 512)

    def body(a, b, means, sums, maxima, factors):
        for step, x in enumerate((a, b)):
            state, params = (means, sums, maxima), adv.SoftMaxParams(8, 512, 8, 512, 2, 8, alpha)
            adv.softmax_flash_v3(x, *state, x, factors, *state, None, params, step == 1)

    a, b, _, sums, _, factors = results(body, [*shifted, *[blocks(8, "f4")] * 3, blocks(8, "f2")])
    whole = np.hstack([a * factors[:, :1].astype("f4"), b]) / sums[:, :1]
    np.testing.assert_allclose(whole, softmax(np.hstack(scores.reshape(2, 8, 512))), rtol=4e-3)


@pytest.mark.parametrize("dtype", FLOATS)
def test_the_gradient(dtype):
    y, slope = softmax(normal((11, 96), dtype)).astype(dtype), normal((11, 96), dtype, 1)
    shape = adv.SoftMaxShapeInfo(11, 96, 11, 96)

    def body(gradient, front, slope, y, temporary):
        adv.softmax_grad(gradient, slope, y, temporary, NO_TILING, False, shape)
        adv.softmax_grad_front(front, slope, y, temporary, NO_TILING, shape)

    gradient, front = results(body, [y, blocks(11, dtype)], slope, y, scratch(4096))
    total = (slope.astype("f8") * y).sum(axis=1)
    assert_near(front, throughout(total, front))
    assert_near(gradient, (slope - total[:, None]) * y, scale=0.1)


def test_rows_with_a_given_maximum_are_replaced():
    y, maxima = np.ones((4, 16), "f4"), blocks(4, "f4")
    maxima[2] = -np.inf
    shape, answers = adv.SoftMaxShapeInfo(4, 16, 4, 16), []

    def body(y, maxima):
        answers.append(adv.adjust_softmax_res(y, maxima, 0x7F800000, 5.0, shape))
        answers.append(adv.adjust_softmax_res(y, maxima, 0xFF800000, 0.0, shape))

    (y,) = results(body, [y], maxima)
    assert answers == [False, True]
    assert (y.T == [1, 1, 0, 1]).all()
