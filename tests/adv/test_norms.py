"""The normalisations agree with NumPy, and their gradients with PyTorch."""

import numpy as np
import pytest
import torch
from adv_support import FLOATS, assert_near, normal, results, scratch

from ascend_sim.asc import adv

EPSILON = 1e-3
ROWS, COLUMNS, REAL = 22, 80, 75
TILING = adv.LayerNormTiling(2, 11, COLUMNS, REAL)
PARA = adv.NormalizePara(ROWS, REAL, COLUMNS)
pytestmark = pytest.mark.parametrize("dtype", FLOATS)


def standardised(x, axis=-1):
    x = x.astype("f8")
    mean, variance = x.mean(axis, keepdims=True), x.var(axis, keepdims=True)
    return (x - mean) / np.sqrt(variance + EPSILON), mean.squeeze(), variance.squeeze()


def operands(dtype):
    return 2 + normal((ROWS, COLUMNS), dtype), *normal((2, COLUMNS), dtype, 1)


def assert_real_part(actual, expected):
    assert_near(actual[..., :REAL], expected, scale=4)


@pytest.mark.parametrize("size", [928, 4096, 32768])
def test_layer_norm(size, dtype):
    x, gamma, beta = operands(dtype)

    def body(y, means, variances, x, gamma, beta, temporary):
        adv.layer_norm(y, means, variances, x, gamma, beta, temporary, EPSILON, TILING)

    y, means, variances = results(body, [x, x[:, 0], x[:, 0]], x, gamma, beta, scratch(size))
    standard, mean, variance = standardised(x[:, :REAL])
    assert_real_part(y, standard * gamma[:REAL] + beta[:REAL])
    assert_near(means, mean)
    assert_near(variances, variance)


def test_layer_norm_with_reciprocal_deviations_and_from_given_moments(dtype):
    x, gamma, beta = operands(dtype)
    standard, mean, variance = standardised(x[:, :REAL])

    def body(y, again, means, scales, scales_again, x, gamma, beta, variances):
        adv.layer_norm(y, means, scales, x, gamma, None, EPSILON, None, PARA)
        adv.normalize(again, scales_again, means, variances, x, None, beta, None, EPSILON, PARA)

    outputs = [x, x, *np.zeros((3, ROWS), "f4")]
    y, again, means, *scales = results(body, outputs, x, gamma, beta, variance.astype("f4"))
    assert_real_part(y, standard * gamma[:REAL])
    assert_real_part(again, standard + beta[:REAL])
    assert_near(means, mean)
    for each in scales:
        assert_near(each, 1 / np.sqrt(variance + EPSILON))


def test_rmsnorm(dtype):
    x, gamma, _ = operands(dtype)
    tiling = adv.RmsNormTiling(b_length=2, s_length=11, h_length=COLUMNS, original_h_length=REAL)
    (y,) = results(lambda y, x, g: adv.rmsnorm(y, x, g, None, EPSILON, tiling), [x], x, gamma)
    x = x[:, :REAL].astype("f8")
    assert_real_part(y, x / np.sqrt((x * x).mean(1, keepdims=True) + EPSILON) * gamma[:REAL])


def test_deep_norm(dtype):
    x, gamma, beta = operands(dtype)
    residual = normal(x.shape, dtype, 2)

    def body(y, means, variances, x, residual, beta, gamma):
        adv.deep_norm(y, means, variances, x, residual, beta, gamma, None, 0.5, EPSILON, TILING)

    y, means, variances = results(body, [x, x[:, 0], x[:, 0]], x, residual, beta, gamma)
    standard, mean, variance = standardised((0.5 * x.astype("f8") + residual)[:, :REAL])
    assert_real_part(y, standard * gamma[:REAL] + beta[:REAL])
    assert_near(means, mean)
    assert_near(variances, variance)


def test_the_gradients_of_layer_norm(dtype):
    x, gamma, beta = operands(dtype)
    slope = normal(x.shape, dtype, 2)
    leaves = [torch.tensor(each.astype("f8"), requires_grad=True) for each in (x, gamma, beta)]
    y = torch.nn.functional.layer_norm(leaves[0], (COLUMNS,), *leaves[1:], EPSILON)
    y.backward(torch.tensor(slope.astype("f8")))
    _, mean, variance = standardised(x)
    tiling = adv.LayerNormTiling(2, 11, COLUMNS, COLUMNS)

    def body(of_x, of_gamma, of_beta, standard, slope, x, variance, mean, gamma):
        adv.layer_norm_grad(of_x, standard, slope, x, variance, mean, gamma, None, EPSILON, tiling)
        adv.layer_norm_grad_beta(of_gamma, of_beta, standard, slope, None, tiling)

    moments = variance.astype(dtype), mean.astype(dtype)
    gradients = results(body, [x, gamma, beta, x], slope, x, *moments, gamma)
    for gradient, leaf in zip(gradients, leaves, strict=False):
        assert_near(gradient, leaf.grad.numpy(), scale=8)


def test_group_norm(dtype):
    x, (gamma, beta) = normal((2, 6, 32), dtype), normal((2, 6), dtype, 1)

    def body(y, means, variances, x, gamma, beta):
        tiling = adv.GroupNormTiling(2, 6, 27, 2)
        adv.group_norm(y, means, variances, x, gamma, beta, None, EPSILON, tiling)

    y, means, variances = results(body, [x, *np.zeros((2, 4), dtype)], x, gamma, beta)
    standard, mean, variance = standardised(x[..., :27].reshape(4, -1))
    assert_near(y[..., :27], standard.reshape(2, 6, 27) * gamma[:, None] + beta[:, None], scale=4)
    assert_near(means, mean)
    assert_near(variances, variance)


@pytest.mark.parametrize("size", [2048, 32768])
def test_batch_norm(size, dtype):
    x, (gamma, beta) = normal((9, 48), dtype), normal((2, 9), dtype, 1)

    def body(y, means, variances, x, gamma, beta, temporary):
        tiling = adv.BatchNormTiling(9, 48)
        adv.batch_norm(y, means, variances, x, gamma, beta, temporary, EPSILON, tiling)

    y, means, variances = results(body, [x, x[0], x[0]], x, gamma, beta, scratch(size))
    standard, mean, variance = standardised(x, 0)
    assert_near(y, standard * gamma[:, None] + beta[:, None], scale=4)
    assert_near(means, mean)
    assert_near(variances, variance)


def test_welfords_updates_give_the_moments_of_all_the_values(dtype):
    x = 3 + normal(3 * 64 + 24, dtype)

    def body(mean, variance, means, squares, x):
        for step, count in enumerate((64, 64, 64, 24)):
            para = adv.WelfordUpdateParam(1, 64, count, 1 / (step + 1))
            adv.welford_update(means, squares, means, squares, x[64 * step :], None, para)
        para = adv.WelfordFinalizePara(4, 64, 4, 24, 3, 40, 1 / 64, 1 / 216)
        adv.welford_finalize(mean, variance, means, squares, None, para)

    mean, variance, _, _ = results(body, [*np.zeros((2, 1), "f4"), *np.zeros((2, 64), "f4")], x)
    assert_near(mean, x.mean(dtype="f8"))
    assert_near(variance, x.var(dtype="f8"))
