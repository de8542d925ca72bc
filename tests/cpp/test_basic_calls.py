import numpy as np
import pytest
from cpp_support import kernels_of

import ascend_sim as sim
from ascend_sim.testing import assert_clean

calls = kernels_of("basic_calls.cpp")


def output_of(kernel, *args, blocks=1):
    with sim.Device() as device:
        kernel[blocks](*args)
    assert_clean(device)
    return device.launches[0].output


def test_sorting_in_a_pool():
    x = np.random.default_rng(0).permutation(96).astype("f4")
    order, taken = np.zeros(96, "u4"), np.zeros(4, "u4")
    output_of(calls.top, x, order, taken)
    assert order.tolist() == np.argsort(-x).tolist()
    lists = x.reshape(3, 32)
    assert taken.tolist() == [*(lists >= lists.min(axis=1).max()).sum(axis=1), 0]


def test_flags_and_turns_between_cores():
    x = np.zeros(8, "f4")
    assert output_of(calls.together, x, np.zeros(24, "i4"), blocks=3) == "1"
    assert x.tolist() == [((3 * 2 + 0) * 2 + 1) * 2 + 2] * 8


def test_special_registers():
    assert output_of(calls.registers, np.arange(64, dtype="f4")) == "2016 63 63 7 2 6 1"


def test_a_slice_of_several_dimensions():
    x, y = np.arange(3 * 87, dtype="f4").reshape(3, 87), np.zeros((2, 48), "f4")
    output_of(calls.slice, x, y, 70)
    assert y.tolist() == np.hstack([x[::2, 16:40], x[::2, 47:71]]).tolist()
    with pytest.raises(sim.KernelError, match="whole pieces"):
        calls.slice[1](x, y, 69)


def test_a_pool_of_ones_own_and_a_group_barrier():
    y = np.zeros(48, "i2")
    assert output_of(calls.rearrange, y, np.zeros(512, "u1"), blocks=2) == "33"
    assert y.tolist() == [*np.arange(32).reshape(2, 16).T.ravel(), *[5] * 16]


def test_the_inner_names_that_shipped_kernels_use():
    x, y = np.arange(256, dtype="f2").reshape(16, 16), np.zeros((16, 16), "f2")
    assert output_of(calls.inner_names, x, y) == f"{np.float32(32).view('u4'):x} 16"
    assert y.tolist() == x.T.tolist()
