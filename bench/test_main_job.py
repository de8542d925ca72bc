"""Circular pad backward in float32, with the sanitizer on, on 2 threads"""

import pytest
from peers import THREADS, plain_copy, pytorch

import ascend_sim as sim
from ascend_sim import ops
from ascend_sim._tools.calls import example_call, with_data

CASES = {
    "950 huge width": ("950", (4, 8, 64, 40004), (2, 2, 1, 1)),
    "A2 big": ("A2", (4, 8, 64, 16000), (1, 1, 1, 1)),
    "A2 small": ("A2", (64, 64, 34, 34), (1, 1, 1, 1)),
    "950 SIMT": ("950", (64, 64, 34, 34), (1, 1, 1, 1)),
}


@pytest.mark.parametrize("case", CASES)
def test_circular(beside, case):
    soc, shape, padding = CASES[case]
    op = ops.circular_pad2d_backward
    arguments = with_data(example_call(op, shape, given={"padding": padding}))
    with sim.Device(soc, threads=THREADS):
        out = op(**arguments)
        beside(
            lambda: op(**arguments),
            reusing=lambda: op(**arguments, out=out),
            autograd=pytorch(op.name, arguments)[0],
            copy=plain_copy(arguments["grad_output"].nbytes + out.nbytes),
        )
