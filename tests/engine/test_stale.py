"""A buffer that comes back from a queue holds what it held before."""

import numpy as np
import pytest
from on_core import check, drain, gm, kinds, queue, ub

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim.asc import float32
from ascend_sim.testing import assert_clean


def loaded(que, x, count):
    tensor = que.alloc_tensor(float32)
    asc.data_copy(tensor, gm(x), count)
    drain()
    return tensor


def reuse(x, y, count=32, step=None, stored=64):
    que = queue(buffers=1)
    que.free_tensor(loaded(que, x, 64))
    result = tensor = loaded(que, x, count)
    if step:
        result = ub(1)
        step(result, tensor)
        drain()
    asc.data_copy(gm(y), result, stored)
    que.free_tensor(tensor)


def findings(**options):
    return check(lambda x, y: reuse(x, y, **options), np.ones(64, "f4"), np.zeros(64, "f4"))


def test_stale_data_that_reaches_an_output_is_a_warning():
    (finding,) = findings()
    assert (finding.kind, finding.severity) == ("stale-data", "warning")
    assert finding.byte_range == (128, 256)
    assert "alloc_tensor" in finding.sites[0].source


@pytest.mark.parametrize(
    "step",
    [
        lambda dst, src: asc.exp(dst, src, 64),
        lambda dst, src: asc.add(dst, dst, src, 64),
        lambda dst, src: asc.reduce_sum(dst, src, ub(2), 64),
    ],
)
def test_it_is_followed_through_arithmetic(step):
    assert kinds(findings(step=step)) == ["stale-data"]


@pytest.mark.parametrize(
    "options",
    [
        {"count": 64},
        {"stored": 32},
        {"step": lambda dst, src: asc.exp(dst, src, 64), "stored": 32},
        {"step": lambda dst, src: asc.reduce_sum(dst, src, ub(2), 32)},
    ],
)
def test_stale_data_that_goes_nowhere_is_no_finding(options):
    assert findings(**options) == ()


def test_it_fails_a_test_only_on_request():
    kernel = asc.jit(lambda x, y: reuse(x, y))
    with sim.Device(debug=True) as device:
        kernel[1](np.ones(64, "f4"), np.zeros(64, "f4"))
    assert_clean(device)
    with pytest.raises(AssertionError, match="stale-data"):
        assert_clean(device, stale=True)
