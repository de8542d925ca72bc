"""A C++ kernel gives the bits and the time of its Python twin, and works with the same tools."""

import json
import pickle

import cpp_twins
import numpy as np
import pytest
from cpp_support import kernels_of
from support import assert_clean, assert_same_bits, random

import ascend_sim as sim

twins = kernels_of("twins.cpp")


def timed(kernel, blocks, *args, soc="A2"):
    with sim.Device(soc, timing=True) as device:
        kernel[blocks](*args)
    assert_clean(device)
    return device


@pytest.mark.parametrize(
    ("soc", "element", "dtype"),
    [
        *((soc, "float", "float32") for soc in ("A2", "A3", "950", "310B", "310P", "910")),
        ("A2", "half", "float16"),
        ("950", "bfloat16_t", "bfloat16"),
    ],
)
def test_a_class_of_queues(soc, element, dtype):
    x, y = random(20000, dtype), random(20000, dtype, seed=1)
    results = [sim.empty(20000, dtype) for _ in range(2)]
    kernels = twins[f"axpy<{element}>"], cpp_twins.axpy
    cpp, python = (
        timed(kernel, 2, x, y, z, 0.3, 10000, 1024, soc=soc).time_us
        for kernel, z in zip(kernels, results, strict=True)
    )
    assert_same_bits(*results)
    np.testing.assert_allclose(results[0].astype("f8"), 0.3 * x.astype("f8") + y, atol=0.05)
    assert cpp == pytest.approx(python, rel=0.01)


def test_a_workspace_and_a_barrier():
    x, results = random((8, 1024)), [sim.empty((8, 1024), "float32") for _ in range(2)]
    cpp, python = (
        timed(kernel, 8, x, y, sim.empty(64, "float32"), 1024).time_us
        for kernel, y in zip((twins.normalise, cpp_twins.normalise), results, strict=True)
    )
    assert_same_bits(*results)
    np.testing.assert_allclose(results[0], np.exp(x) / np.exp(x).sum(), rtol=1e-5)
    assert cpp == pytest.approx(python, rel=0.01)


def test_a_shape_only_launch_has_the_same_time():
    x, spec, axpy = random(8192), sim.Spec(8192, "float32"), twins["axpy<float>"]
    with_values = timed(axpy, 4, x, x, np.empty_like(x), 2.0, 2048, 512)
    assert timed(axpy, 4, spec, spec, spec, 2.0, 2048, 512).time_us == with_values.time_us


def test_exploring_rejects_a_tile_that_overflows():
    spec, axpy = sim.Spec(1 << 20, "float32"), twins["axpy<float>"]
    found = sim.explore(
        lambda tile: axpy[32](spec, spec, spec, 2.0, 1 << 15, tile), {"tile": [64, 4096, 16384]}
    )
    assert found.best.params == {"tile": 4096}
    assert "too many" in found.candidates[-1].rejected


def test_the_trace_and_the_report_show_the_users_lines(tmp_path):
    spec = sim.Spec(4096, "float32")
    device = timed(twins["axpy<float>"], 1, spec, spec, spec, 2.0, 4096, 1024)
    device.save_trace(tmp_path / "trace.json")
    device.save_report(tmp_path / "report.html")
    trace = json.dumps(json.loads((tmp_path / "trace.json").read_bytes()))
    assert "twins.cpp" in trace
    assert "kernel/copies.h" not in trace
    assert "axpy&lt;float&gt;" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_kernel_can_be_sent_to_a_worker():
    x, z = random(64), sim.empty(64, "float32")
    pickle.loads(pickle.dumps(twins["axpy<float>"]))[1](x, x, z, 1.0, 64, 64)
    assert_same_bits(z, x + x)
