"""The element-wise calls of the high-level API agree with NumPy and PyTorch."""

import numpy as np
import pytest
import torch
from adv_support import FLOATS, assert_near, normal, results, scratch, uniform

from ascend_sim.asc import adv


def of_torch(function):
    return lambda x: function(torch.from_numpy(x)).numpy()


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def gelu(x):
    return x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))) / 2


def faster_gelu_v2(x):
    share = 0.5 - 0.1444 * (np.minimum(np.abs(0.7071 * x), 1.769) - 1.769) ** 2
    return x * (np.sign(x) * share + 0.5)


# The reference, the range, and the size below which the error is absolute.
UNARY = {
    "acos": (np.arccos, -1, 1, 0),
    "acosh": (np.arccosh, 1, 100, 1),
    "asin": (np.arcsin, -1, 1, 0),
    "asinh": (np.arcsinh, -100, 100, 1),
    "atan": (np.arctan, -50, 50, 0),
    "atanh": (np.arctanh, -0.99, 0.99, 1),
    "ceil": (np.ceil, -300, 300, 0),
    "cos": (np.cos, -60000, 60000, 1),
    "cosh": (np.cosh, -11, 11, 0),
    "digamma": (of_torch(torch.digamma), 0.01, 50, 1),
    "erf": (of_torch(torch.erf), -5, 5, 0),
    "erfc": (of_torch(torch.erfc), -3, 2, 0),
    "faster_gelu": (lambda x: x * sigmoid(1.702 * x), -6, 6, 1),
    "faster_gelu_v2": (faster_gelu_v2, -6, 6, 1),
    "floor": (np.floor, -300, 300, 0),
    "frac": (lambda x: x - np.trunc(x), -30, 30, 0),
    "gelu": (gelu, -6, 6, 1),
    "lgamma": (of_torch(torch.lgamma), 0.01, 50, 4),
    "log": (np.log, 0.01, 1000, 0),
    "log10": (np.log10, 0.01, 1000, 1),
    "log2": (np.log2, 0.01, 1000, 0),
    "round": (np.rint, -300, 300, 0),
    "sigmoid": (sigmoid, -9, 9, 0),
    "sign": (np.sign, -1, 1, 0),
    "silu": (lambda x: x * sigmoid(x), -6, 6, 4),
    "sin": (np.sin, -60000, 60000, 1),
    "sinh": (np.sinh, -11, 11, 1),
    "tan": (np.tan, -1.5, 1.5, 1),
    "tanh": (np.tanh, -12, 12, 1),
    "trunc": (np.trunc, -300, 300, 0),
}


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", UNARY)
def test_a_function_of_one_operand(name, dtype):
    reference, low, high, scale = UNARY[name]
    x, call = uniform(1008, low, high, dtype), getattr(adv, name)
    untouched = np.full(1024, 7, dtype)
    (whole,) = results(call, [x], x)
    (pieces,) = results(lambda y, x, t: call(y, x, t, 1001), [untouched], x, scratch(512))
    assert_near(whole, reference(x.astype("f8")), scale=scale)
    assert pieces[:1001].tobytes() == whole[:1001].tobytes()
    assert (pieces[1001:] == 7).all()


@pytest.mark.parametrize(
    ("name", "x"),
    [
        ("tanh", [np.inf, -np.inf, 1e30, -100, 0, np.nan]),
        ("sigmoid", [np.inf, -np.inf, 200, -200, 0, np.nan]),
        ("erf", [np.inf, -np.inf, 1e30, 1e-20, 0, np.nan]),
        ("erfc", [np.inf, -np.inf, 20, -20, 0, np.nan]),
        ("atan", [np.inf, -np.inf, 1e30, 1e-20, 0, np.nan]),
        ("acos", [1, -1, 0, 2, np.nan]),
        ("asin", [1, -1, 0, 2, np.nan]),
        ("floor", [np.inf, -np.inf, 3e9, -1e20, -0.5, np.nan]),
        ("round", [0.5, 1.5, 2.5, -0.5, -3.5]),
        ("sign", [np.inf, -np.inf, 1e-44, -1e-44, 0]),
        ("lgamma", [1, 2, 0, -1, -0.5, -2.5, np.inf, np.nan]),
        ("digamma", [1, -0.5, -2.25, -1, 0, np.nan]),
        ("cosh", [89, -89, 90, np.nan]),
    ],
)
def test_the_edges_of_a_function(name, x):
    x = np.array(x, "f4")
    (y,) = results(lambda y, x: getattr(adv, name)(y, x), [x], x)
    with np.errstate(all="ignore"):
        assert_near(y, UNARY[name][0](x.astype("f8")).astype("f4"), scale=4)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    ("call", "reference"),
    [
        (adv.geglu, lambda x, y: x * gelu(y)),
        (adv.reglu, lambda x, y: x * np.maximum(y, 0)),
        (lambda z, x, y, t: adv.swiglu(z, x, y, 1.5, t), lambda x, y: x * y * sigmoid(1.5 * y)),
        (adv.fmod, np.fmod),
    ],
)
def test_a_function_of_two_operands(call, reference, dtype):
    x, y = normal(500, dtype), normal(500, dtype, 1)
    (z,) = results(call, [x], x, y, scratch(256))
    assert_near(z, reference(x.astype("f8"), y.astype("f8")))


@pytest.mark.parametrize("dtype", FLOATS)
def test_calls_with_a_scalar(dtype):
    x, y = normal(300, dtype), normal(300, dtype, 1)

    def body(low, high, total, gated, x):
        adv.clamp_min(low, x, None, -0.5, 300)
        adv.clamp_max(high, x, None, 0.25, 300)
        adv.axpy(total, x, 3.0, None, 300)
        adv.swish(gated, x, 300, 2.0)

    low, high, total, gated = results(body, [y] * 4, x)
    assert (low == np.maximum(x, -0.5)).all()
    assert (high == np.minimum(x, 0.25)).all()
    x = x.astype("f8")
    assert_near(total, y + 3 * x)
    assert_near(gated, x * sigmoid(2 * x), scale=4)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("level", [0, 10])
def test_exp(level, dtype):
    x = uniform(300, -9, 9, dtype)
    (y,) = results(lambda y, x, t: adv.exp(y, x, t, 300, level), [x], x, scratch(768))
    assert_near(y, np.exp(x.astype("f8")), scale=0)


def test_a_short_series_for_exp_is_as_coarse_as_it_should_be():
    x = np.array([0.5], "f4")
    (y,) = results(lambda y, x: adv.exp(y, x, None, 1, 2), [x], x)
    assert y[0] == 1 + 0.5 + 0.125


def test_xor():
    x, y = uniform((2, 300), -32768, 32767, "i2")
    (z,) = results(adv.xor, [x], x, y, scratch(256))
    assert (z == x ^ y).all()


@pytest.mark.parametrize("dtype", FLOATS)
def test_powers_of_floats(dtype):
    x, y = uniform(400, 0.1, 4, dtype), normal(400, dtype)

    def body(both, of_tensor, of_scalar, x, y, temporary):
        adv.power(both, x, y, temporary, 400)
        adv.power(of_tensor, y, 3.0, temporary)
        adv.power(of_scalar, 2.5, y)

    both, of_tensor, of_scalar = results(body, [x] * 3, x, y, scratch(1280))
    x, y = x.astype("f8"), y.astype("f8")
    assert_near(both, x**y, units=8, scale=0)
    assert_near(of_tensor, y**3, units=8, scale=1e-3)
    assert_near(of_scalar, 2.5**y, scale=0)


def test_the_special_cases_of_a_power_are_those_of_c():
    special = np.array([0, 1, -1, 2, -2, 0.5, -0.5, 3, -3, np.inf, -np.inf, np.nan], "f4")
    x, y = (each.ravel() for each in np.meshgrid(special, special))
    (z,) = results(adv.power, [x], x, y)
    with np.errstate(all="ignore"):
        assert_near(z, x**y, scale=0)


def test_powers_of_integers_are_exact():
    x, y = (each.ravel().astype("i4") for each in np.meshgrid(range(-5, 6), range(-3, 14)))

    def body(both, cubes, x, y):
        adv.power(both, x, y)
        adv.power(cubes, x, 3)

    both, cubes = results(body, [x, x], x, y)
    inverse = np.where(np.abs(x) == 1, x ** np.abs(y), 0)
    assert (both == np.where(y < 0, inverse, x ** np.abs(y))).all()
    assert (cubes == x**3).all()
