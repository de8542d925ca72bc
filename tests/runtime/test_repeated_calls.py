"""What a repeated call reuses never changes its result."""

import inspect
import threading
from typing import NamedTuple

import numpy as np
import pytest
from support import A2, A950, assert_same_bits, random

import ascend_sim as sim
from ascend_sim import asc, opdef, ops
from ascend_sim._base.binding import Binder
from ascend_sim.tiling import cast


@pytest.mark.parametrize(("is_pure", "plannings"), [(False, 6), (True, 4)])
def test_only_a_pure_tiling_is_skipped_and_only_for_the_same_request(is_pure, plannings):
    requests = []
    op = opdef.KernelOp("cast", lambda r: requests.append(r) or cast.tile(r), is_pure=is_pure)
    calls = [(64, A2, None), (64, A2, None), (65, A2, None), (64, A950, None)]
    for size, soc, knobs in [*calls, (64, A2, {"cores": 1}), (65, A2, None)]:
        x, y = sim.Spec(size, "float32"), sim.Spec(size, "float16")
        op.plan([x], [y], {"dst_type": y.dtype}, soc, knobs=knobs)
    assert len(requests) == plannings


def test_attributes_that_compare_equal_get_plans_of_their_own():
    gradient, x = np.ones(8, np.float32), -np.ones(8, np.float32)
    for slope in (0.0, -0.0):
        assert_same_bits(ops.leaky_relu_backward(gradient, x, slope), np.full(8, slope, "f"))


@pytest.mark.parametrize(("size", "change"), [(2000, 1.0), (4, 1e-12)])
def test_arrays_that_print_alike_get_plans_of_their_own(size, change):
    def tile(request):
        return request.plan(block_dim=1, fields={"middle": request.attrs["table"][size // 2]})

    op, table = opdef.KernelOp("look_up", tile, is_pure=True), np.ones(size)
    for _ in range(2):
        table[size // 2] += change
        assert op.plan([], attrs={"table": table}).fields["middle"] == table[size // 2]


class Settings(NamedTuple):
    values: list


@asc.jit
def store_first(y, settings):
    y_gm = asc.GlobalTensor()
    y_gm.set_global_buffer(y)
    y_gm.set_value(0, settings.values[0])


def test_a_list_within_a_tuple_is_read_again_at_each_launch():
    y, settings = np.zeros(1, np.int32), Settings([1])
    for value in (1, 2):
        settings.values[0] = value
        store_first[1](y, settings)
        assert y[0] == value


def test_results_share_no_memory_with_the_temporaries_of_later_calls():
    def call(seed):
        gradient = random((8, 64, 34, 34), "float16", seed)
        return ops.reflection_pad2d_backward(gradient, gradient[..., 2:, 2:], (1, 1, 1, 1))

    first = call(0)
    kept = first.copy()
    call(1)
    assert_same_bits(first, kept)
    assert_same_bits(call(0), kept)


@asc.jit
def meet():
    asc.sync_all()


def test_a_barrier_that_gets_no_thread_raises_and_the_next_launch_works(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    # No other test has so large a UB, so no thread waits for this chip.
    with sim.Device(sim.soc(A2, ub_bytes=600_000), threads=1) as device:
        meet[2]()
        with monkeypatch.context() as patch:
            patch.setattr(threading.Thread, "start", refuse)
            with pytest.raises(RuntimeError, match="new thread"):
                meet[8]()
        meet[8]()
    assert not device.launches[-1].findings


@pytest.mark.parametrize(
    ("args", "keywords"),
    [((1, 2, 3, 4), {}), ((1,), {}), ((1, 2), {"a": 1}), ((1, 2), {"d": 1}), ((), {"c": 1})],
)
def test_a_call_that_does_not_fit_is_refused(args, keywords):
    bind = Binder(inspect.signature(lambda a, b, c=3: None))
    assert list(bind((1,), {"c": 5, "b": 2}).items()) == [("a", 1), ("b", 2), ("c", 5)]
    with pytest.raises(TypeError):
        bind(args, keywords)
