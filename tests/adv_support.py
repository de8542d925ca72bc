"""What the tests of the high-level API share."""

import numpy as np
from on_core import run

FLOATS = ["f2", "f4"]


def scratch(size):
    return np.zeros(size, "u1")


def uniform(shape, low, high, dtype):
    return np.random.default_rng(17).uniform(low, high, shape).astype(dtype)


def normal(shape, dtype, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(dtype)


def results(body, outputs, *inputs, **options):
    """Run `body(*outputs, *inputs)` with no added barriers, and return the outputs."""
    finals = run(body, *outputs, *inputs, auto_sync=False, **options)
    for final, given in zip(finals[len(outputs) :], inputs, strict=True):
        assert given.dtype == "u1" or final.tobytes() == given.tobytes()
    return [final.reshape(like.shape) for final, like in zip(finals, outputs, strict=False)]


def assert_near(actual, expected, units=4, scale=1.0):
    """Allow some roundings of the result's type, at the larger of its size and `scale`."""
    tolerance = float(np.finfo(actual.dtype).eps) * (units if actual.dtype == "f4" else 1)
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance * scale)
