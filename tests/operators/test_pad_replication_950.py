"""950's own PadV3GradReplication, through the graph node that reaches it."""

import numpy as np
import pytest
from support import A950, assert_clean

import ascend_sim as sim
from ascend_sim import ge


def edge_gradient(x, pads):
    for axis, (leading, trailing) in enumerate(pads):
        size = x.shape[axis] - leading - trailing
        starts = [0, *range(leading + 1, leading + size)]
        x = np.add.reduceat(x, starts, axis, dtype=x.dtype)
    return x


def run(x, pads):
    graph = ge.Graph("replication")
    data = graph.data("x", x.shape, x.dtype)
    graph.set_outputs(graph.op("PadV3GradReplication", data, graph.const(np.ravel(pads))))
    with sim.Device(A950, timing=True) as device:
        (y,) = graph.run(x)
    (launch,) = device.launches
    return y, launch, device


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16", "int8", "uint16", "int64"])
@pytest.mark.parametrize(
    ("shape", "pads", "template"),
    [
        ((300,), [(2, 5)], "simt"),
        ((5, 70), [(2, 2), (0, 3)], "simd"),
        ((3, 7, 9, 300), [(0, 0), (1, 2), (3, 0), (4, 1)], "simd"),
        ((4, 3, 50, 700), [(1, 1), (1, 0), (2, 3), (1, 1)], "simd"),
        ((2, 2, 3, 4, 5, 3), [(0, 0), (1, 0), (0, 1), (1, 1), (2, 2), (1, 1)], "simd"),
    ],
)
def test_each_element_is_the_sum_of_its_box(shape, pads, template, dtype):
    whole = np.random.default_rng(0).integers(0, 4, shape)
    x = whole.astype(sim.empty(0, dtype).dtype)
    y, launch, device = run(x, pads)
    assert (launch.name, launch.plan.template) == ("pad_v3_grad_replication", template)
    np.testing.assert_array_equal(y, edge_gradient(whole, pads).astype(x.dtype))
    assert_clean(device)


def test_threads_take_rows_that_no_tile_holds():
    x, pads = np.arange(3 * 30000, dtype=np.int32).reshape(3, -1), [(1, 1), (2, 3)]
    y, launch, _ = run(x, pads)
    assert launch.plan.template == "simt"
    np.testing.assert_array_equal(y, edge_gradient(x, pads))


def test_a_negative_pad_goes_to_the_general_operator():
    assert run(np.ones((4, 9), np.float32), [(0, 0), (-1, 2)])[1].name == "pad_v3_grad"
