"""The first phase of an operator call: checking it, and planning its launches."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from ascend_sim._base.arith import round_up
from ascend_sim._base.dtypes import DType, listed
from ascend_sim._base.errors import AclnnError, Status, TilingError
from ascend_sim._base.plan import Plan, Policy, TilingCall
from ascend_sim._base.spec import Shape, Spec
from ascend_sim._base.tensors import Array, Tensor, array_of, in_device_layout
from ascend_sim._runtime.device import Device
from ascend_sim.opdef._kernel_ops import KernelOp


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


Operand: TypeAlias = Value | list[Value] | None
"""An input or an output: a tensor, a list of tensors, or an optional one that is absent."""


def values_in(operands: Iterable[object]) -> Iterator[Value]:
    for operand in operands:
        if isinstance(operand, Value):
            yield operand
        elif isinstance(operand, list):
            yield from values_in(operand)


def map_values(function: Callable[[Value], Any], operands: Iterable[Operand]) -> list[Any]:
    """Apply a function to each tensor, and keep the lists and the gaps."""
    return [
        map_values(function, each) if isinstance(each, list) else each and function(each)
        for each in operands
    ]


@dataclass(frozen=True)
class Step:
    """One launch. It has a plan if it runs on the vector cores, and `compute` on the AI CPU."""

    name: str
    inputs: Sequence[Operand]
    outputs: Sequence[Operand]
    updates: Sequence[Value] = ()
    plan: Plan | None = None
    op: KernelOp | None = None
    compute: Callable[..., None] | None = None

    @property
    def values(self) -> Iterator[Value]:
        return values_in((*self.inputs, *self.outputs))


class Program:
    """What an operator's definition builds. Building it reads and writes no output."""

    def __init__(self, name: str, device: Device, given_outputs: Mapping[str, Any]) -> None:
        self.name = name
        self.device = device
        self.soc = device.soc
        self._steps: list[Step] = []
        self._zeroed_outputs: list[Value] = []
        self._main_plans: list[Plan] = []
        self._given_outputs = given_outputs
        self._ops: dict[str, KernelOp] = {}

    @property
    def _workspace_bytes(self) -> int:
        """What aclnn asks its caller for: the temporaries, and the largest kernel's scratch."""
        used = {value for step in self._steps for value in step.values}
        temporaries = (value for value in used if value.given is None or not value.is_contiguous)
        scratch = max((step.plan.workspace_bytes for step in self._steps if step.plan), default=0)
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
        return self._fitting(name, self._given_outputs.get(name), spec, any_dtype=any_dtype)

    def output_list(self, name: str, specs: Sequence[Spec]) -> list[Value]:
        """Do as `output` does, for an output that is a list of tensors."""
        given = self._given_outputs.get(name, [None] * len(specs))
        if len(given) != len(specs):
            raise self.refusal(f"{name} must hold {len(specs)} tensors, not {len(given)}")
        return [self._fitting(f"{name}[{n}]", given[n], spec) for n, spec in enumerate(specs)]

    def _fitting(
        self, name: str, given: Value | None, spec: Spec, *, any_dtype: bool = False
    ) -> Value:
        if given is None:
            return Value(name, spec)
        if any_dtype and given.shape != spec.shape:
            raise self.refusal(f"{name} must have shape {spec.shape}, not {given.shape}")
        if not any_dtype and given.spec != spec:
            raise self.refusal(f"{name} must be {spec}, not {given.spec}")
        return given

    def zeroed(self, output: Value) -> Value:
        """Let an output that no element contributes to hold zeros, with no launch."""
        self._zeroed_outputs.append(output)
        return output

    def redirect(self, temporary: Value, output: Value) -> Value:
        """Let the steps so far use `output` in place of a temporary of the same type."""

        def swapped(operands: Sequence[Operand]) -> list[Any]:
            return map_values(lambda value: output if value is temporary else value, operands)

        self._zeroed_outputs = swapped(self._zeroed_outputs)
        self._steps = [
            replace(
                step,
                inputs=swapped(step.inputs),
                outputs=swapped(step.outputs),
                updates=swapped(step.updates),
            )
            for step in self._steps
        ]
        return output

    def plan(
        self,
        op: KernelOp,
        inputs: Sequence[Spec | list[Spec] | None],
        outputs: Sequence[Spec | list[Spec] | None],
        attrs: Mapping[str, Any],
        *,
        is_main: bool = True,
        input_values: Mapping[int, Array] | None = None,
    ) -> Plan:
        """Tile a launch. The device's own tiling applies to an operator's main launch only."""

        def tiled(knobs: Mapping[str, Any] | None) -> Plan:
            return op.plan(inputs, outputs, attrs, self.soc, knobs=knobs, input_values=input_values)

        self._ops[op.name] = op
        custom = self.device.tiling if is_main else None
        plan = tiled(custom if isinstance(custom, Mapping) else None)
        if isinstance(custom, Policy):
            plan = custom.plan_for(TilingCall(self.name, inputs, attrs, self.soc, plan), tiled)
        elif callable(custom):
            chosen = custom(plan, self.soc)
            if isinstance(chosen, Mapping):
                plan = tiled(chosen)
            elif not isinstance(chosen, Plan) or chosen.op != plan.op:
                raise TilingError(
                    f"the tiling function must return a Plan for {op.name} or a dict of knobs, "
                    f"not {chosen!r}"
                )
            elif chosen != plan:
                plan = replace(chosen, origin="custom")
        if is_main:
            self._main_plans.append(plan)
        return plan

    def launch(
        self,
        plan: Plan,
        inputs: Sequence[Operand],
        outputs: Sequence[Operand],
        *,
        updates: Sequence[Value] = (),
    ) -> None:
        """Add a launch. Its kernel takes the inputs, the outputs, a workspace and the tiling.

        It may write to the inputs that are outputs too, and to those in `updates`.
        """
        if plan.op not in self._ops:
            raise TilingError(f"{self.name}: the plan of {plan.op} must come from program.plan")
        self._steps.append(Step(plan.op, inputs, outputs, updates, plan, self._ops[plan.op]))

    def on_aicpu(
        self,
        name: str,
        compute: Callable[..., None],
        inputs: Sequence[Value],
        outputs: Sequence[Value],
    ) -> None:
        """Add work that the vendor sends to the AI CPU: `compute(*inputs, *outputs)` on arrays."""
        self._steps.append(Step(name, inputs, outputs, compute=compute))
