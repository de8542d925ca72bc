import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascend_sim._base.dtypes import as_dtype
from ascend_sim.ops.common.promotion import can_cast, promote
from ascend_sim.tiling.common.broadcast import broadcast_shape, merged_axes

NAMES = (
    *("bool", "uint8", "int8", "int16", "int32", "int64"),
    *("float16", "bfloat16", "float32", "float64", "complex32", "complex64", "complex128"),
)


def test_promotion_and_output_casts_are_pytorchs():
    torch = pytest.importorskip("torch")
    for names in itertools.product(NAMES, repeat=2):
        ours, theirs = map(as_dtype, names), [getattr(torch, name) for name in names]
        first, second = ours
        assert promote(first, second) is as_dtype(torch.promote_types(*theirs)), names
        assert can_cast(first, second) == torch.can_cast(*theirs), names


@pytest.mark.parametrize("name", ["uint16", "uint64", "qint8", "uint1", "hifloat8", "e2m1"])
def test_some_types_promote_only_with_themselves(name):
    dtype = as_dtype(name)
    assert (promote(dtype, dtype), promote(dtype, as_dtype("float32"))) == (dtype, None)


@given(st.lists(st.lists(st.integers(0, 2), max_size=3).map(tuple), min_size=1, max_size=3))
def test_broadcasting_is_numpys(shapes):
    try:
        expected = np.broadcast_shapes(*shapes)
    except ValueError:
        expected = None
    assert broadcast_shape(shapes) == expected


def test_axes_that_broadcast_alike_are_merged():
    full = (5,) * 6
    assert merged_axes([(5, 1, 5, 5, 1, 1), full], full) == (
        (5, 5, 25, 25),
        ((5, 1, 25, 1), (5, 5, 25, 25)),
    )
    assert merged_axes([(), (1, 1)], (1, 1)) == ((1,), ((1,), (1,)))
