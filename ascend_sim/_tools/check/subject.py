"""The operator under check, and what its tiling function makes of a call."""

from dataclasses import dataclass, replace
from typing import Any

from ascend_sim._base.errors import SimError
from ascend_sim._base.soc import Soc
from ascend_sim._base.spec import Spec
from ascend_sim._folders.chip_build import FolderPlan
from ascend_sim._folders.host import HostCrash
from ascend_sim._folders.loader import FolderOperator
from ascend_sim._folders.prototype import Column
from ascend_sim._runtime.device import Device
from ascend_sim._tools.check.calls import Call, map_specs
from ascend_sim.opdef import Operator
from ascend_sim.opdef._program import map_values


@dataclass(frozen=True)
class Planned:
    """A call that the operator accepts, with all its outputs."""

    call: Call
    plan: FolderPlan


class Subject:
    def __init__(self, source: FolderOperator, op: Operator, soc: Soc) -> None:
        self.source = source
        self.op = op
        self.soc = soc
        self.build = source.build(soc)
        self.prototype = self.build.prototype
        self.refusal: SimError | None = None
        """Why the last call that was planned was refused."""
        self.first_refusal: SimError | None = None

    def out_of(self, outputs: dict[str, Any]) -> tuple[Any, ...] | None:
        """Return some outputs as the operator's `out=` takes them."""
        return tuple(outputs.get(name) for name in self.op._new_outputs) if outputs else None

    def plan(self, call: Call) -> Planned | None:
        """Plan a call with its own outputs, or else with those that inference gives."""
        planned = self._plan(call)
        is_inferable = call.outputs and self.prototype.infers_shapes
        if planned is None and is_inferable and not isinstance(self.refusal, HostCrash):
            return self._plan(replace(call, outputs={}))
        return planned

    def _plan(self, call: Call) -> Planned | None:
        self.refusal = None
        required = (each.name for each in self.prototype.attributes if each.is_required)
        if not call.attrs.keys() >= set(required):
            return None
        try:
            with Device(self.soc):
                out = self.out_of(dict(call.outputs))
                checked = self.op._plan((), {**call.inputs, **call.attrs}, out)
        except SimError as error:
            self.refusal = error
            self.first_refusal = self.first_refusal or error
            return None
        if not checked.program._main_plans:
            return None
        (plan,) = checked.program._main_plans
        assert isinstance(plan, FolderPlan)
        specs = map_values(lambda value: value.spec, checked.results)
        named = dict(zip(self.op._traits.outputs, specs, strict=True))
        outputs = {name: named[name] for name in self.op._new_outputs}
        return Planned(replace(call, outputs=outputs), plan)

    def retyped(self, call: Call, column: Column) -> Call:
        names = (port.name for port in self.prototype.ports)
        dtypes = dict(zip(names, column.dtypes, strict=True))
        inputs = {
            name: each.astype(dtypes[name].numpy) if hasattr(each, "astype") else each
            for name, each in call.inputs.items()
        }

        def retype(name: str, spec: Spec) -> Spec:
            return Spec(spec.shape, dtypes[name])

        return Call(map_specs(retype, inputs), call.attrs, map_specs(retype, call.outputs))
