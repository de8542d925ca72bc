"""An operator call in two phases: checking and planning it, and then running its launches."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from ascend_sim import tiling
from ascend_sim._base.arith import round_up
from ascend_sim._base.dtypes import UINT8, DType, listed
from ascend_sim._base.errors import AclnnError, Status, TilingError
from ascend_sim._base.packed import Packed
from ascend_sim._base.spec import Shape, Spec
from ascend_sim._base.tensors import Array, Tensor, Unwritten, array_of, in_device_layout, laid_over
from ascend_sim._runtime.device import Device
from ascend_sim._runtime.records import Launch
from ascend_sim.tiling import Plan

Held: TypeAlias = Array | Packed | Spec


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor while a call is planned: one of the caller's, or one that a step will make."""

    name: str
    spec: Spec
    given: Tensor = None

    @property
    def shape(self) -> Shape:
        return self.spec.shape

    @property
    def dtype(self) -> DType:
        return self.spec.dtype

    @property
    def ndim(self) -> int:
        return self.spec.ndim

    @property
    def size(self) -> int:
        return self.spec.size

    @property
    def has_data(self) -> bool:
        return not (self.given is None or isinstance(self.given, Spec))

    @property
    def is_contiguous(self) -> bool:
        return not self.has_data or array_of(self.given).flags.c_contiguous

    def values(self) -> Array | None:
        """Return the caller's numbers, for a check on them; None if there are none yet."""
        return np.asarray(in_device_layout(self.given)) if self.has_data else None


@dataclass(frozen=True)
class Step:
    """One launch. It has a plan if it runs on the vector cores, and `compute` on the AI CPU."""

    name: str
    inputs: Sequence[Value | None]
    outputs: Sequence[Value]
    plan: Plan | None = None
    compute: Callable[..., None] | None = None


class Program:
    """What an operator's definition builds. Building it reads and writes no output."""

    def __init__(self, name: str, device: Device, given_outputs: Mapping[str, Value]) -> None:
        self.name = name
        self.device = device
        self.soc = device.soc
        self.steps: list[Step] = []
        self.zeroed_outputs: list[Value] = []
        self._given_outputs = given_outputs

    @property
    def workspace_bytes(self) -> int:
        """What aclnn asks its caller for: the temporaries, and the largest kernel's scratch."""
        used = {value for step in self.steps for value in (*step.inputs, *step.outputs) if value}
        temporaries = (value for value in used if value.given is None or not value.is_contiguous)
        scratch = max((step.plan.workspace_bytes for step in self.steps if step.plan), default=0)
        return scratch + sum(round_up(value.spec.nbytes + 32, 512) for value in temporaries)

    def refusal(self, reason: str, status: Status = Status.ERR_PARAM_INVALID) -> AclnnError:
        return AclnnError(f"{self.name}: {reason}", status)

    def require_dtype(self, value: Value, allowed: tuple[DType, ...]) -> None:
        if value.dtype not in allowed:
            reason = f"{value.name} is {value.dtype}; {self.soc.name} takes {listed(allowed)}"
            raise self.refusal(reason)

    def given_output(self, name: str) -> Value | None:
        """Return the caller's output of this name, unchecked, where several shapes would do."""
        return self._given_outputs.get(name)

    def output(self, name: str, spec: Spec, *, any_dtype: bool = False) -> Value:
        """Return the output of this name: the caller's, if it fits `spec`, or else a new one.

        With `any_dtype`, only the shape of the caller's has to fit.
        """
        given = self._given_outputs.get(name)
        if given is None:
            return Value(name, spec)
        if any_dtype and given.shape != spec.shape:
            raise self.refusal(f"{name} must have shape {spec.shape}, not {given.shape}")
        if not any_dtype and given.spec != spec:
            raise self.refusal(f"{name} must be {spec}, not {given.spec}")
        return given

    def zeroed(self, output: Value) -> Value:
        """Let an output that no element contributes to hold zeros, with no launch."""
        self.zeroed_outputs.append(output)
        return output

    def redirect(self, temporary: Value, output: Value) -> Value:
        """Let the steps so far use `output` in place of a temporary of the same type."""

        def swapped(values: Sequence[Any]) -> list[Any]:
            return [output if value is temporary else value for value in values]

        self.zeroed_outputs = swapped(self.zeroed_outputs)
        self.steps = [
            replace(step, inputs=swapped(step.inputs), outputs=swapped(step.outputs))
            for step in self.steps
        ]
        return output

    def plan(
        self,
        op: str,
        inputs: Sequence[Spec | None],
        outputs: Sequence[Spec],
        attrs: Mapping[str, Any],
        *,
        is_main: bool = True,
    ) -> Plan:
        """Tile a launch. The device's own tiling applies to an operator's main launch only."""
        custom = self.device.tiling if is_main else None
        knobs = custom if isinstance(custom, Mapping) else None
        plan = tiling.plan(op, inputs, outputs, attrs, self.soc, knobs=knobs)
        if not callable(custom):
            return plan
        chosen = custom(plan, self.soc)
        if not isinstance(chosen, Plan) or chosen.op != plan.op:
            raise TilingError(f"the tiling function must return a Plan for {op}, not {chosen!r}")
        return plan if chosen == plan else replace(chosen, origin="custom")

    def launch(self, plan: Plan, inputs: Sequence[Value | None], outputs: Sequence[Value]) -> None:
        """Add a launch. Its kernel takes the inputs, the outputs, a workspace and the tiling.

        A value that is in both lists is updated in place, and is passed once, as an input.
        """
        self.steps.append(Step(plan.op, inputs, outputs, plan=plan))

    def on_aicpu(
        self,
        name: str,
        compute: Callable[..., None],
        inputs: Sequence[Value],
        outputs: Sequence[Value],
    ) -> None:
        """Add work that the vendor sends to the AI CPU: `compute(*inputs, *outputs)` on arrays."""
        self.steps.append(Step(name, inputs, outputs, compute=compute))


class Execution:
    """Runs a program's steps, on arrays or shape-only."""

    def __init__(self, program: Program, inputs: Sequence[Value], *, shape_only: bool) -> None:
        self._program = program
        self._shape_only = shape_only
        self._callers_arrays = {value: array_of(value.given) for value in inputs if value.has_data}
        self._made: dict[Value, Held] = {}

    def run(self, results: Sequence[Value]) -> list[Held]:
        for value in self._program.zeroed_outputs:
            if not isinstance(place := self._place_for(value), Spec):
                array_of(place)[...] = 0
        for step in self._program.steps:
            inputs = [self._operand(value, step) for value in step.inputs]
            outputs = [self._place_for(value) for value in step.outputs if value not in step.inputs]
            if step.plan is None:
                self._run_on_aicpu(step, inputs, outputs)
            else:
                self._run_kernel(step.plan, inputs, outputs)
        return [self._deliver(value) for value in results]

    def _operand(self, value: Value | None, step: Step) -> Held | None:
        if value is None:
            return None
        return self._updatable(value) if value in step.outputs else self._read(value)

    def _read(self, value: Value) -> Held:
        source = self._made.get(value, value.given)
        if isinstance(source, Spec):
            return value.spec
        # A read-only view tells the sanitizer that it need not record the reads.
        view = np.asarray(array_of(in_device_layout(source)), order="C").view()
        view.flags.writeable = False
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
            others = (other for key, other in self._callers_arrays.items() if key is not value)
            if not any(np.may_share_memory(array, other) for other in others):
                return in_device_layout(value.given)
        if value.dtype.library is None:
            return laid_over(np.empty(value.spec.nbytes, np.uint8), value.spec)
        return np.empty(value.shape, value.dtype.numpy)

    def _deliver(self, value: Value) -> Held:
        is_written = value in self._made
        result = self._place_for(value)
        if is_written and value.has_data and not isinstance(result, Spec):
            _copy_if_apart(value.given, result)
        return result

    def _run_kernel(
        self, plan: Plan, inputs: Sequence[Held | None], outputs: Sequence[Held]
    ) -> None:
        # Imported here, so that planning a call does not wait for Numba.
        from ascend_sim._runtime.launcher import launch

        dispatch = importlib.import_module(f"ascend_sim.kernels.{plan.op}").dispatch(plan)
        size = max(plan.workspace_bytes - self._program.soc.sys_workspace_bytes, 0)
        workspace = Spec(size, UINT8) if self._shape_only else np.empty(size, np.uint8)
        tensors = [*inputs, *map(Unwritten, outputs), Unwritten(workspace, is_workspace=True)]
        launch(
            dispatch.kernel,
            plan.block_dim,
            (*tensors, *dispatch.arguments),
            {},
            device=self._program.device,
            plan=plan,
            is_extrapolated=dispatch.is_extrapolated,
        )

    def _run_on_aicpu(
        self, step: Step, inputs: Sequence[Held | None], outputs: Sequence[Held]
    ) -> None:
        if step.compute is not None and not self._shape_only:
            step.compute(*inputs, *outputs)
        tensors = {value.name: value.spec for value in (*step.inputs, *step.outputs) if value}
        record = Launch(
            name=step.name, soc=self._program.soc, unit="aicpu", block_dim=1, tensors=tensors
        )
        self._program.device._record(record)


def _copy_if_apart(target: Tensor, source: Tensor) -> None:
    if not np.may_share_memory(array_of(target), array_of(source)):
        array_of(target)[...] = array_of(source)
