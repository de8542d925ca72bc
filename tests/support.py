"""What the tests share."""

import json

import numpy as np

import ascend_sim as sim
from ascend_sim._base.dtypes import as_dtype
from ascend_sim.testing import assert_clean as assert_clean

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


def tiling_mismatches(folder, pattern, ops):
    """Return the vendor's tiling cases for some operators that we do not match."""
    files = sorted(folder.glob(f"tiling/{pattern}"))
    cases = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    names = [case["id"] for case in cases if case["op"] in ops]
    assert names
    results = sim.verify(files, only=names).cases
    return {result.name: result.reason for result in results if result.status != "passed"}
