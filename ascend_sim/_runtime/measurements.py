"""Collects what the cores' timelines recorded, for the timing model."""

from ascend_sim._engine.machine.scheduler import Outcome
from ascend_sim._engine.machine.state import FIRST_TENSOR, Traffic
from ascend_sim._runtime.memory import GlobalMemory
from ascend_sim._timing.memory import TensorTraffic


def traffic_of(memory: GlobalMemory, outcome: Outcome) -> list[TensorTraffic]:
    totals = []
    for owner, tensor in enumerate(memory.tensors, FIRST_TENSOR):
        counters = [core.buffers[owner].traffic for core in outcome.cores]
        sums = {
            name: sum(getattr(each, name) for each in counters) for name, *_ in Traffic._fields_
        }
        totals.append(TensorTraffic(tensor.spec.nbytes, tensor.is_workspace, **sums))
    return totals
