import numpy as np
import pytest
from support import numpy_dtype, random

from ascend_sim import ops
from ascend_sim._reference.expected import Expected
from ascend_sim._reference.reduction_losses import mse_loss
from ascend_sim.testing import assert_close

pytestmark = pytest.mark.numeric


@pytest.mark.parametrize("reduction", ["sum", "mean"])
def test_the_bound_on_a_long_sum_holds_the_kernel_and_not_one_that_is_1_percent_off(reduction):
    x, target = random(1 << 23), random(1 << 23, seed=1)
    expected = mse_loss(x, target, reduction)
    loss = np.asarray(ops.mse_loss(x, target, reduction))
    assert not expected.is_inconclusive
    assert not expected.misses(loss).any()
    assert expected.misses(loss * np.float32(0)).all()
    assert expected.misses(loss * np.float32(1.01)).all()


@pytest.mark.parametrize(
    ("expected", "is_inconclusive"),
    [
        (Expected(np.array([100.0, 0.0]), 0.9), False),
        (Expected(np.array([100.0, 0.0]), 1.1), True),
        (Expected(np.array([np.inf, 1.0]), np.array([np.inf, 1e-3])), False),
        (Expected(np.zeros(2), 1e-38), False),
        (Expected(np.ones(2), is_unbounded=True), True),
        (Expected(np.ones(2, int)), False),
    ],
)
def test_a_bound_over_1_percent_of_the_scale_is_inconclusive(expected, is_inconclusive):
    assert expected.is_inconclusive == is_inconclusive


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
def test_zeros_are_not_close_to_a_wide_softmax(dtype):
    powers = np.exp(random((5, 40001), "float64"))
    softmax = powers / powers.sum(axis=1, keepdims=True)
    rounded = softmax.astype(numpy_dtype(dtype))
    assert_close(rounded, softmax)
    with pytest.raises(AssertionError, match="outside the mixed standard"):
        assert_close(np.zeros_like(rounded), softmax)


@pytest.mark.parametrize("standard", ["mixed", "relative", "close"])
def test_no_standard_passes_zeros_for_tiny_values(standard):
    tiny = random(1000, "float64") * 1e-15
    assert_close(tiny.astype("f4"), tiny, standard)
    with pytest.raises(AssertionError):
        assert_close(np.zeros(1000, "f4"), tiny, standard)
