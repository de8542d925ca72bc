"""The second phase of an operator call: running its launches."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from ascend_sim._base.dtypes import UINT8
from ascend_sim._base.packed import Packed
from ascend_sim._base.plan import Plan
from ascend_sim._base.spec import Spec
from ascend_sim._base.tensors import (
    Array,
    Tensor,
    Unwritten,
    array_of,
    in_device_layout,
    laid_over,
    note_written,
)
from ascend_sim._runtime.records import Launch
from ascend_sim.opdef._kernel_ops import KernelOp
from ascend_sim.opdef._program import Program, Step, Value, map_values, values_in
from ascend_sim.opdef._scratch import Scratch

Held: TypeAlias = Array | Packed | Spec


class Execution:
    """Runs a program's steps, on arrays or shape-only."""

    def __init__(self, program: Program, inputs: Sequence[Value], *, shape_only: bool) -> None:
        self._program = program
        self._shape_only = shape_only
        self._inputs = inputs
        self._results: Sequence[Value] = ()
        self._scratch = Scratch()
        self._made: dict[Value, Held] = {}

    def run(self, results: Sequence[Value]) -> list[Held]:
        self._results = results
        for value in self._program._zeroed_outputs:
            if not isinstance(place := self._place_for(value), Spec):
                array_of(place)[...] = 0
        for step in self._program._steps:
            self._run_step(step)
        delivered = [self._deliver(value) for value in results]
        self._scratch.give_back()
        return delivered

    def _run_step(self, step: Step) -> None:
        written = {*step.updates, *values_in(step.outputs)}
        updated = written.intersection(values_in(step.inputs))

        def operand(value: Value) -> Held:
            return self._updatable(value) if value in updated else self._read(value)

        def result(value: Value) -> Held | Unwritten:
            place = self._place_for(value)
            return place if value in updated or step.plan is None else Unwritten(place)

        tensors = [*map_values(operand, step.inputs), *map_values(result, step.outputs)]
        if step.op and step.plan:
            self._run_kernel(step.op, step.plan, tensors)
        else:
            self._run_on_aicpu(step, tensors)

    def _read(self, value: Value) -> Held:
        source = self._made.get(value, value.given)
        if isinstance(source, Spec):
            return value.spec
        # A read-only view tells the sanitizer that it need not record the reads.
        view = np.asarray(array_of(in_device_layout(source)), order="C").view()
        view.setflags(write=False)
        return view if value.dtype.library else laid_over(view, value.spec)

    def _updatable(self, value: Value) -> Held:
        is_new = value not in self._made
        place = self._place_for(value)
        if is_new and not isinstance(place, Spec):
            _copy_if_apart(place, value.given)
        return place

    def _place_for(self, value: Value) -> Held:
        if value not in self._made:
            self._made[value] = value.spec if self._shape_only else self._allocate(value)
        return self._made[value]

    def _allocate(self, value: Value) -> Array | Packed:
        if value.has_data and value.is_contiguous:
            array = array_of(value.given)
            others = (each.given for each in self._inputs if each.has_data and each is not value)
            if not any(np.may_share_memory(array, array_of(other)) for other in others):
                return in_device_layout(value.given)
        if value not in self._results:
            return laid_over(self._scratch.borrow(value.spec.nbytes), value.spec)
        if value.dtype.library is None:
            return laid_over(np.empty(value.spec.nbytes, np.uint8), value.spec)
        return np.empty(value.shape, value.dtype.numpy)

    def _deliver(self, value: Value) -> Held:
        is_written = value in self._made
        result = self._place_for(value)
        if is_written and value.has_data and not isinstance(result, Spec):
            _copy_if_apart(value.given, result)
            note_written(value.given)
        return result

    def _run_kernel(self, op: KernelOp, plan: Plan, tensors: Sequence[Any]) -> None:
        dispatch = op._dispatch(plan)
        reserved = self._program.soc.sys_workspace_bytes if plan.has_system_workspace else 0
        size = max(plan.workspace_bytes - reserved, 0)
        workspace = Spec(size, UINT8) if self._shape_only else self._scratch.borrow(size)
        dispatch.kernel.launch_planned(
            plan,
            (*tensors, Unwritten(workspace, is_workspace=True), *dispatch.arguments),
            self._program.device,
            is_extrapolated=dispatch.is_extrapolated,
        )

    def _run_on_aicpu(self, step: Step, arrays: Sequence[Any]) -> None:
        if step.compute is not None and not self._shape_only:
            step.compute(*arrays)
        tensors = {value.name: value.spec for value in step.values}
        record = Launch(
            name=step.name,
            soc=self._program.soc,
            unit="aicpu",
            block_dim=1,
            tensors=tensors,
            written=frozenset(value.name for value in values_in(step.outputs)),
        )
        self._program.device._record(record)


def _copy_if_apart(target: Tensor, source: Tensor) -> None:
    if not np.may_share_memory(array_of(target), array_of(source)):
        array_of(target)[...] = array_of(source)
