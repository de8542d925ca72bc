"""A kernel-level operator: one launch, with its tiling function and its kernels."""

import importlib
import inspect
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from ascend_sim._base.errors import TilingError, UsageError
from ascend_sim._base.forks import held_across_forks
from ascend_sim._base.memos import Memo
from ascend_sim._base.plan import Plan
from ascend_sim._base.soc import DEFAULT_SOC, Soc
from ascend_sim._base.soc import soc as look_up_soc
from ascend_sim._base.tensors import Array, spec_of
from ascend_sim.opdef._records import is_record_class, tiling_data
from ascend_sim.opdef._request import Knobs, Request

if TYPE_CHECKING:
    from ascend_sim._runtime.launcher import Launchable

T = TypeVar("T")

_importing = held_across_forks(threading.RLock())


class Dispatch(NamedTuple):
    """A kernel that is chosen for a plan, with its own arguments."""

    kernel: "Launchable"
    arguments: tuple[object, ...]
    """What the kernel takes after the workspace: the tiling record, above all."""
    is_extrapolated: bool = True
    """False only for the kinds of kernel that the timing model was measured against."""


Kernels: TypeAlias = (
    "Launchable | Mapping[str, Launchable] | Callable[[Plan], Launchable | Dispatch] | str"
)


def is_kernel(value: object) -> bool:
    return hasattr(type(value), "launch_planned")


def for_template(plan: Plan, choices: Mapping[str, T]) -> T:
    if plan.template not in choices:
        known = ", ".join(choices)
        raise TilingError(f"{plan.op} has no kernel for {plan.template!r}; it has {known}")
    return choices[plan.template]


def specs_of(tensors: Sequence[Any]) -> list[Any]:
    return [
        None if each is None else specs_of(each) if isinstance(each, list) else spec_of(each)
        for each in tensors
    ]


def exact_text(value: object) -> str:
    """Return text in which 1 differs from True, 0.0 from -0.0, and arrays in any element."""
    text = repr(value)
    if "array(" not in text:
        return text
    with np.printoptions(threshold=sys.maxsize, floatmode="unique"):
        return repr(value)


def _outline(specs: Sequence[Any]) -> tuple[object, ...]:
    return tuple(
        [
            _outline(each) if isinstance(each, list) else each and (each.shape, each.dtype.name)
            for each in specs
        ]
    )


_plans: Memo[Plan] = Memo()
_dispatches: Memo[Dispatch] = Memo()


@dataclass(frozen=True)
class KernelOp:
    """What one launch needs. An `Operator` is a program of these."""

    name: str
    tile: Callable[[Request], Plan]
    kernel: "Kernels | None" = None
    """A kernel, a dict of them by template, or a function from the plan to a kernel or a
    `Dispatch`. The text "module:name" stands for any of them, and is imported at the first launch,
    so that planning does not wait for the compiler."""
    is_pure: bool = False
    """Promises that a request always gets the same plan, and a plan the same kernel and arguments.
    A repeated call then skips both functions."""

    def plan(
        self,
        inputs: Sequence[Any],
        outputs: Sequence[Any] = (),
        attrs: Mapping[str, Any] | None = None,
        soc: str | Soc = DEFAULT_SOC,
        *,
        knobs: Mapping[str, Any] | None = None,
        input_values: Mapping[int, Array] | None = None,
    ) -> Plan:
        """Tile a launch, or raise `TilingError`. `knobs` replace the tiling's own choices."""
        ins, outs, chip = specs_of(inputs), specs_of(outputs), look_up_soc(soc)

        def tiled() -> Plan:
            request = Request(
                op=self.name,
                inputs=ins,
                outputs=outs,
                attrs=attrs or {},
                soc=chip,
                knobs=Knobs(knobs or {}),
                input_values=input_values or {},
            )
            return self._tiled(request)

        if input_values or not self.is_pure:
            return tiled()
        key = id(self), id(chip), _outline(ins), _outline(outs), exact_text((attrs, knobs))
        return _plans.get(key) or _plans.keep(key, tiled(), holding=(self, chip))

    def _tiled(self, request: Request) -> Plan:
        if request.cores > request.soc.cores:
            raise request.refusal(f"{request.cores} cores were asked for, of {request.soc.cores}")
        plan = self.tile(request)
        if not isinstance(plan, Plan):
            raise UsageError(f"{self.name}: tile must return request.plan(...), not {plan!r}")
        chosen = request.knobs.chosen
        if not chosen:
            return plan
        if chosen.get("template", plan.template) != plan.template:
            raise request.refusal(f"the template is {plan.template}, not {chosen['template']}")
        if absent := [name for name in chosen if name not in (*plan.knobs, "template")]:
            raise request.refusal(
                f"the {plan.template} template has no knob {absent[0]}; "
                f"it has {', '.join(plan.knobs) or 'none'}"
            )
        settings = ", ".join(f"{name}={value}" for name, value in chosen.items())
        why = ": ".join(filter(None, [f"With the knobs {settings}", plan.why]))
        return replace(plan, origin="custom", why=why)

    def _dispatch(self, plan: Plan) -> Dispatch:
        if not self.is_pure:
            return self._dispatched(plan)
        key = id(self), id(plan)
        known = _dispatches.get(key)
        return known or _dispatches.keep(key, self._dispatched(plan), holding=(self, plan))

    def _dispatched(self, plan: Plan) -> Dispatch:
        chosen: Any = _imported(self.kernel) if isinstance(self.kernel, str) else self.kernel
        if isinstance(chosen, Mapping):
            chosen = for_template(plan, chosen)
        elif callable(chosen) and not is_kernel(chosen):
            chosen = chosen(plan)
        if isinstance(chosen, Dispatch):
            return chosen
        if not is_kernel(chosen):
            raise UsageError(f"{self.name}: {chosen!r} is not a kernel; does it lack @asc.jit?")
        return Dispatch(chosen, (tiling_data(plan, _declared_record(chosen)),))


def _imported(name: str) -> object:
    module, _, attribute = name.partition(":")
    try:
        with _importing:
            return getattr(importlib.import_module(module), attribute)
    except (ImportError, AttributeError) as error:
        raise UsageError(f"cannot import the kernel {name!r}: {error}") from error


@lru_cache(maxsize=256)
def _declared_record(kernel: object) -> type | None:
    """Return the struct that a Python kernel's last parameter is annotated with, if any."""
    function = getattr(kernel, "__wrapped__", None)
    if function is None:
        return None
    *_, last = [None, *inspect.signature(function).parameters.values()]
    annotation = last.annotation if last else None
    declared = function.__globals__.get(annotation) if isinstance(annotation, str) else annotation
    return declared if is_record_class(declared) else None
