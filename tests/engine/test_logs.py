"""The sanitizer's record of accesses stays short."""

import gc

import numpy as np
from on_core import findings_of

from ascend_sim import asc
from ascend_sim._engine.machine.state import Core


def room_in_logs():
    cores = [each for each in gc.get_objects() if type(each) is Core]
    return sum(log.entries.capacity for core in cores for log in core.logs)


def test_a_line_that_cycles_through_many_ranges_takes_no_more_room_as_it_goes_on():
    @asc.jit
    def kernel(out, turns):
        tile = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 8192)
        for turn in range(turns):
            step = turn % 24
            asc.duplicate(tile[8 * step * (step + 3) :], 0, 1 + step % 7)

    out = np.zeros(8, np.float32)
    assert findings_of(kernel, out, 5_000) == ()
    before = room_in_logs()
    findings_of(kernel, out, 500_000)
    assert room_in_logs() < before + 10_000
