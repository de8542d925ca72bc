"""The support table of the manual, which is generated from the operators' traits."""

import pytest

import ascend_sim as sim
from ascend_sim._tools.calls import example_call, for_planning
from ascend_sim._tools.catalogue import BUILT_IN


@pytest.mark.parametrize("name", sorted(BUILT_IN))
def test_every_listed_type_is_accepted_on_its_chip(name):
    op = BUILT_IN[name]
    shape = tuple(min(extent, 12) for extent in op._traits.example.shape)
    for arch, dtypes in op._traits.dtypes.items():
        for dtype in dtypes:
            given = {"dtype": dtype} if name == "cast" else {}
            with sim.Device(arch.value, check=False) as device:
                op(**for_planning(op, example_call(op, shape, dtype, given)))
            assert device.launches
