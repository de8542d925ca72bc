"""What the tests share."""

import json

import numpy as np

import ascend_sim as sim
from ascend_sim import tiling
from ascend_sim._base.dtypes import as_dtype

A2 = "Ascend910B1"
A950 = "Ascend950PR_9589"
FLOATS = ("float32", "float16", "bfloat16")


def numpy_dtype(name):
    return as_dtype(name).numpy


def random(shape, dtype="float32", seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(numpy_dtype(dtype))


def assert_same_bits(actual, expected):
    """Compare exactly, with signed zeros told apart and any NaN equal to any other."""
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    if as_dtype(actual.dtype).category == "float":
        actual, expected = actual.astype(np.float64), expected.astype(np.float64)
        signs = [np.signbit(values) & ~np.isnan(values) for values in (actual, expected)]
        np.testing.assert_array_equal(actual, expected)
        np.testing.assert_array_equal(*signs)
    else:
        np.testing.assert_array_equal(actual, expected)


def assert_matches_reference(op, actual, *args, **keywords):
    """Check every output of a call against the operator's float64 reference."""
    expected = op._traits.reference(*args, **keywords)
    actual, expected = (
        value if isinstance(value, tuple) else (value,) for value in (actual, expected)
    )
    for got, wanted in zip(actual, expected, strict=True):
        assert got.shape == np.shape(wanted.exact)
        misses = wanted.misses(got)
        assert not misses.any(), (
            f"{got[misses][:5]} should be {np.asarray(wanted.exact)[misses][:5]}"
        )


def assert_clean(device):
    assert [finding for launch in device.launches for finding in launch.findings] == []


def tiling_mismatches(folder, pattern, ops):
    """Return the vendor's tiling cases for some operators that we do not match."""
    lines = [
        line for file in folder.glob(f"tiling/{pattern}") for line in file.read_text().splitlines()
    ]
    selected = [case for case in map(json.loads, lines) if case["op"] in ops]
    assert selected
    return {case["id"]: wrong for case in selected if (wrong := _differences(case))}


def _differences(case):
    expect = case["expect"]
    inputs, outputs = (
        [spec and sim.Spec(spec["shape"], spec["dtype"]) for spec in case[side]]
        for side in ("inputs", "outputs")
    )
    try:
        soc = sim.soc(A950 if case["arch"] == "arch35" else A2, **case["platform"])
        plan = tiling.plan(case["op"], inputs, outputs, case["attrs"], soc)
    except (sim.TilingError, sim.UsageError) as error:
        return str(error) if expect["ok"] else None
    got = {"ok": True, "tiling_key": plan.tiling_key, "block_dim": plan.block_dim}
    got |= {"workspace": plan.workspace_bytes, **plan.fields}
    wanted = {name: value for name, value in expect.items() if name != "fields"} | expect.get(
        "fields", {}
    )
    return {
        name: (got.get(name), value)
        for name, value in wanted.items()
        if not np.array_equal(
            np.float32(got.get(name)) if isinstance(value, float) else got.get(name),
            np.float32(value) if isinstance(value, float) else value,
        )
    }
