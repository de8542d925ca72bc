"""A2's `huge_width` template lifts the width caps, and so does its twin in Ascend C."""

import runpy
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from ml_dtypes import bfloat16

import ascend_sim as sim
from ascend_sim import ops

FOLDER = Path(__file__).parents[2] / "examples" / "circular_pad_grad_wide"
HUGE = {"template": "huge_width"}
DTYPES = ["float32", "float16", bfloat16]
reference = runpy.run_path(str(FOLDER / "reference.py"))["reference"]

# The shape of y, and the pads from the last axis on.
CALLS = [
    ((1, 2, 3, 70001), (2, 1, 1, 1)),
    ((1, 1, 2, 30000), (30000, 30000, 2, 2)),
    ((1, 1, 1, 300007), (5, 20011, 0, 0)),
    ((2, 3, 9, 25000), (-7, 300, 2, -3)),
    ((1, 2, 5, 40), (-3, -4, -1, -1)),
    ((1, 1, 5000, 3), (1, 2, 7, 9)),
    ((2, 1, 3, 4, 26001), (3, 9, 1, 2, 2, 1)),
    ((1, 2, 4, 3, 33), (33, 0, 3, 3, -1, 2)),
]


def gradient(shape, padding, dtype):
    """Small whole numbers, whose sums are exact in any order."""
    added = np.zeros(len(shape), int)
    added[: len(padding) // 2] = np.add(padding[::2], padding[1::2])
    return np.random.default_rng(0).integers(-4, 5, shape + added[::-1]).astype(dtype)


def built_in(x, padding, soc="Ascend910B1", **knobs):
    pairs = [(0, 0)] * x.ndim + list(zip(padding[::2], padding[1::2], strict=True))[::-1]
    with sim.Device(soc, tiling=HUGE | knobs, timing=True) as device:
        y = ops.pad_v3_grad(x, np.ravel(pairs[-x.ndim :]), "circular")
    return y, *device.launches


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("shape", "padding"), CALLS)
def test_any_width_and_any_pads(shape, padding, dtype):
    x = gradient(shape, padding, dtype)
    y, launch = built_in(x, padding)
    assert (y == reference(x.astype("f8"), padding)).all()
    assert (launch.plan.template, launch.findings) == ("huge_width", ())


def test_random_calls_under_random_knobs():
    rng = np.random.default_rng(21)
    for _ in range(60):
        shape = (1, 2, *rng.integers(1, (5, 9, 90)))
        padding = [pad for n in shape[:1:-1] for pad in rng.integers(-(n // 3), n // 2 + 1, 2)]
        x = gradient(shape, padding, DTYPES[rng.integers(3)])
        knobs = {"cores": rng.integers(1, 41), "tile_elems": rng.integers(16, 200), "buffers": 1}
        y, launch = built_in(x, padding, "A3", **knobs)
        assert (y == reference(x.astype("f8"), padding)).all()
        assert launch.findings == ()


def test_the_cap_holds_by_default_and_its_refusal_names_the_knob():
    call = sim.Spec((2, 3, 4, 5, 30002), "float16"), sim.Spec((2, 3, 4, 5, 30000), "float16")
    with pytest.raises(sim.SimError, match='template="huge_width"'):
        ops.circular_pad3d_backward(*call, (1, 1, 0, 0, 0, 0))
    with sim.Device(tiling=HUGE):
        assert ops.circular_pad3d_backward(*call, (1, 1, 0, 0, 0, 0)) == call[1]


@cache
def folder_operator():
    return sim.load_op(FOLDER)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("shape", "padding"), CALLS)
def test_the_folder_is_the_twin_of_the_template(shape, padding, dtype):
    x = (gradient(shape, padding, "f4") / 7).astype(dtype)
    expected, twin = built_in(x, padding)
    with sim.Device(timing=True, auto_sync=False) as device:
        y = folder_operator()(x, padding)
    (launch,) = device.launches
    assert y.tobytes() == expected.tobytes()
    assert (launch.findings, launch.block_dim) == ((), twin.block_dim)
    assert launch.time_us == pytest.approx(twin.time_us, rel=0.1)


@pytest.mark.slow
def test_the_folder_passes_its_check():
    (checked,) = sim.check([FOLDER], max_calls=40).operators
    assert (checked.status, checked.findings) == ("clean", [])
