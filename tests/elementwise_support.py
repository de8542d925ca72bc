"""What the tests of the element-wise operators share."""

import numpy as np
import pytest
from hypothesis import strategies as st
from support import FLOATS, assert_clean, assert_matches_reference, numpy_dtype, random

import ascend_sim as sim

SPECIALS = (0.0, -0.0, np.inf, -np.inf, np.nan, 1.0, -1.0, 1e-40, 6e-8, 65504.0, -3e38)


def dtypes_on(family):
    return FLOATS if family in ("950", "A3", "A2") else FLOATS[:2]


def with_specials(shape, dtype, seed=0):
    """Return random values, of which about a third are zeros, infinities and other extremes."""
    rng = np.random.default_rng(seed)
    values = np.where(
        rng.random(shape) < 0.3, rng.choice(SPECIALS, shape), random(shape, seed=seed)
    )
    with np.errstate(over="ignore"):
        return values.astype(numpy_dtype(dtype))


@st.composite
def broadcast_shapes(draw, count):
    """Draw shapes of rank 1 or more that broadcast, often with one long axis."""
    full = draw(st.lists(st.integers(1, 5), min_size=1, max_size=5))
    full[draw(st.integers(0, len(full) - 1))] = draw(st.sampled_from([1, 7, 16, 129, 1024, 2051]))
    if np.prod(full) > 200_000:
        full = [min(extent, 2) if extent < 7 else extent for extent in full]
    shapes = []
    for _ in range(count):
        shape = [extent if draw(st.integers(0, 2)) else 1 for extent in full]
        shapes.append(tuple(shape[draw(st.integers(0, len(full) - 1)) // 2 :]))
    return shapes


def run(op, soc, *args, out=None, **options):
    """Call an operator, which must have no finding."""
    with sim.Device(soc, **options) as device:
        result = op(*args, out=out)
    assert_clean(device)
    return result


def check(op, soc, *args, **options):
    before = [np.copy(arg) if isinstance(arg, np.ndarray) else arg for arg in args]
    result = run(op, soc, *args, **options)
    assert_matches_reference(op, result, *before)
    return result


def plan_of(op, soc, *args, **options):
    """Return the plan of a shape-only call's only launch."""
    specs = [sim.Spec(arg.shape, arg.dtype) if hasattr(arg, "shape") else arg for arg in args]
    with sim.Device(soc, timing=True, **options) as device:
        op(*specs)
    assert_clean(device)
    (launch,) = device.launches
    assert launch.time_us > 0
    return launch.plan


def draw_knobs(data, op, soc, *args):
    choices = plan_of(op, soc, *args).knobs
    knobs = {}
    if "template" in choices:
        knobs["template"] = data.draw(st.sampled_from(choices["template"]))
        choices = plan_of(op, soc, *args, tiling=knobs).knobs
    for name, values in choices.items():
        if name != "template":
            knobs[name] = data.draw(st.sampled_from([*values, None]), label=name)
    return knobs


def refusal(op, soc, *args, out=None, **options):
    with sim.Device(soc, **options) as device, pytest.raises(sim.AclnnError) as caught:
        op(*args, out=out)
    assert device.launches == []
    return caught.value


def as_torch(array):
    torch = pytest.importorskip("torch")
    return torch.from_numpy(array.astype(np.float32)).to(getattr(torch, array.dtype.name))
