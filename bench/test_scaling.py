"""Ten times the size, and ten times the rows"""

import tracemalloc

import numpy as np
import pytest
from cases import CASES, CHIPS, call_of
from test_overheads import on

import ascend_sim as sim

GROWN = (
    "leaky_relu_backward",
    "cast",
    "cross_entropy_loss:1,000 classes",
    "reflection_pad2d_backward:34",
)


def ten_times(tensor, rows):
    is_by_row = isinstance(tensor, np.ndarray) and tensor.shape[:1] == (rows,)
    return np.concatenate([tensor] * 10) if is_by_row else tensor


@pytest.mark.parametrize("soc", CHIPS)
@pytest.mark.parametrize("case", GROWN)
def test_ten_times(beside, case, soc):
    op, small = call_of(case)
    large = {name: ten_times(value, CASES[case][1][0]) for name, value in small.items()}

    def peak_memory(_):
        """Give the peak, with the inputs, over the tensors and the workspace."""
        tracemalloc.start()
        with sim.Device(soc) as device:
            result = op(**large)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        (launch,) = device.launches
        workspace = launch.plan.workspace_bytes - device.soc.sys_workspace_bytes
        inputs = sum(each.nbytes for each in large.values() if isinstance(each, np.ndarray))
        outputs = sum(each.nbytes for each in (result if isinstance(result, tuple) else [result]))
        return {"peak": (inputs + peak) / (inputs + outputs + workspace)}

    def in_tenths():
        for _ in range(10):
            op(**small)

    beside(on(lambda: op(**large), soc), 2, peak_memory, warms_up=False, tenths=on(in_tenths, soc))
