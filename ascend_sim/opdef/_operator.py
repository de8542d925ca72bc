"""One definition of an operator, from which its calls, `aclnn`, the CLI and `verify` all follow."""

import importlib
import inspect
import operator as builtin_operators
import pickle
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import update_wrapper
from typing import Any, TypeAlias

from ascend_sim._base.binding import Binder
from ascend_sim._base.dtypes import QUANTISED, DType, as_dtype
from ascend_sim._base.errors import AclnnError, Status, TilingError, UsageError
from ascend_sim._base.packed import Packed
from ascend_sim._base.plan import Plan
from ascend_sim._base.reduction import Reduction, as_reduction
from ascend_sim._base.soc import DEFAULT_SOC, Soc
from ascend_sim._base.spec import Spec
from ascend_sim._base.tensors import (
    Tensor,
    array_of,
    is_lazy_view,
    is_tensor,
    is_torch,
    lacks_data,
    spec_of,
    to_torch,
)
from ascend_sim._runtime.device import Device, Tiling, current_device
from ascend_sim.opdef._execution import Execution
from ascend_sim.opdef._program import Operand, Program, Value, map_values, values_in
from ascend_sim.opdef._traits import Traits

Definition: TypeAlias = Callable[..., Operand | tuple[Operand, ...]]

_LISTS = (list[Value], list[Value] | None)
_OPTIONAL = (Value | None, list[Value] | None, inspect.Parameter.empty)


class LooseSignature(inspect.Signature):
    """Allows a required parameter after an optional one, as operators have."""

    def __init__(self, parameters: Sequence[inspect.Parameter] = (), **options: Any) -> None:
        super().__init__(parameters, **options | {"__validate_parameters__": False})


@dataclass(frozen=True)
class PlannedCall:
    """A call that has passed every check and has a plan for each of its launches."""

    program: Program
    inputs: Sequence[Value]
    results: Sequence[Operand]

    def run(self) -> list[Any]:
        results = list(values_in(self.results))
        tensors = [value.given for value in (*self.inputs, *results)]
        shape_only = any(isinstance(tensor, Spec) for tensor in tensors)
        execution = Execution(self.program, self.inputs, shape_only=shape_only)
        made: dict[Value, Any] = dict(zip(results, execution.run(results), strict=True))
        if shape_only:
            return map_values(made.__getitem__, self.results)
        wrap = to_torch if any(map(is_torch, tensors)) else lambda array: array
        return map_values(
            lambda value: wrap(made[value]) if value.given is None else value.given, self.results
        )


class Operator:
    """A callable operator. Its definition's first parameter is the `Program` that it builds."""

    def __init__(self, definition: Definition, traits: Traits) -> None:
        update_wrapper(self, definition)
        self.name = definition.__name__
        self._definition = definition
        self._traits = traits
        parameters = list(inspect.signature(definition, eval_str=True).parameters.values())[1:]
        self._hints = {each.name: each.annotation for each in parameters}
        self._tensor_names = frozenset(
            name for name, hint in self._hints.items() if hint in (Value, Value | None, *_LISTS)
        )
        self._list_names = frozenset(name for name, hint in self._hints.items() if hint in _LISTS)
        self._updated = tuple(name for name in traits.outputs if name in self._tensor_names)
        self._new_outputs = tuple(name for name in traits.outputs if name not in self._updated)
        out = inspect.Parameter("out", inspect.Parameter.KEYWORD_ONLY, default=None)
        plain = [each.replace(annotation=inspect.Parameter.empty) for each in parameters]
        self._parameters = LooseSignature(plain)
        self._binder = Binder(self._parameters)
        self.__signature__ = LooseSignature([*plain, out])

    def __call__(self, /, *args: Any, out: Any = None, **keywords: Any) -> Any:
        results = self._plan(args, keywords, out).run()
        return results[0] if len(results) == 1 else tuple(results)

    def plan(
        self,
        inputs: Sequence[Any],
        outputs: Sequence[Any] = (),
        attrs: Mapping[str, Any] | None = None,
        soc: str | Soc = DEFAULT_SOC,
        *,
        knobs: Tiling = None,
    ) -> Plan:
        """Return the plan of a call's main launch, and run nothing."""
        new = [
            tensor
            for name, tensor in zip(self._traits.outputs, outputs, strict=False)
            if name in self._new_outputs
        ]
        with Device(soc, tiling=knobs) as device:
            plans = self._plan(inputs, attrs or {}, tuple(new) or None).program._main_plans
        if not plans:
            raise TilingError(
                f"this call of {self.name} launches no tiled kernel on {device.soc.name}"
            )
        return plans[0]

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle as the definition says, or by name, or else with the code that defines it."""
        if self._traits.rebuild is not None:
            return self._traits.rebuild, ()
        if self.__module__ != "__main__" and (name := self._name_in_module()):
            return _imported, (self.__module__, name)
        import cloudpickle

        return _revived, (cloudpickle.dumps((self._definition, self._traits)),)

    def __repr__(self) -> str:
        return f"<operator {self.name}{self.__signature__}>"

    def _name_in_module(self) -> str | None:
        members = getattr(sys.modules.get(self.__module__), "__dict__", {})
        return next((name for name, value in members.items() if value is self), None)

    def _is_tensor(self, name: str) -> bool:
        return name in self._tensor_names

    def _is_list(self, name: str) -> bool:
        return name in self._list_names

    def _is_optional(self, name: str) -> bool:
        return self._hints[name] in _OPTIONAL

    def _bind(self, args: Sequence[Any], keywords: Mapping[str, Any]) -> dict[str, Any]:
        try:
            return self._binder(args, keywords)
        except TypeError as error:
            raise TypeError(f"{self.name}{self._parameters}: {error}") from None

    def _plan(self, args: Sequence[Any], keywords: Mapping[str, Any], out: Any) -> PlannedCall:
        """Check and plan a call on the current device, as aclnn's first phase does."""
        given = self._bind(args, keywords)
        for name, value in given.items():
            if value is None and not self._is_optional(name):
                raise self._refusal(f"{name} is None", self._traits.null_status)
        arguments = {name: self._accept(name, value) for name, value in given.items()}
        program = Program(self.name, current_device(), self._given_outputs(out))
        archs = self._traits.dtypes
        if archs is not None and program.soc.arch not in archs:
            families = ", ".join(arch.value for arch in archs).replace("A2", "A2, A3")
            raise self._refusal(f"{program.soc.name} does not have it; {families} do")
        for updated in values_in(map(arguments.get, self._updated)):
            self._require_writable(updated)
        for value in values_in(map(arguments.get, self._traits.value_inputs)):
            if not value.has_data:
                raise self._refusal(f"the plan needs the values of {value.name}, not just a Spec")
        results = self._definition(program, **arguments)
        inputs = list(values_in(arguments.values()))
        return PlannedCall(program, inputs, results if isinstance(results, tuple) else (results,))

    def _refusal(self, reason: str, status: Status = Status.ERR_PARAM_INVALID) -> AclnnError:
        return AclnnError(f"{self.name}: {reason}", status)

    def _accept(self, name: str, value: Any) -> Any:
        """Convert an argument to what the definition's annotation says."""
        if self._is_tensor(name):
            accept = self._tensor_list if self._is_list(name) else self._tensor
            return None if value is None else accept(name, value)
        convert, description = _ATTRIBUTES.get(self._hints[name], (lambda given: given, ""))
        try:
            return convert(value)
        except (TypeError, ValueError, OverflowError):
            raise self._refusal(f"{name} must be {description}, not {value!r}") from None

    def _tensor(self, name: str, tensor: Tensor) -> Value:
        if not is_tensor(tensor):
            kind = type(tensor).__name__
            raise self._refusal(f"{name} must be an array, a torch tensor or a Spec, not a {kind}")
        try:
            if lacks_data(tensor):
                tensor = spec_of(tensor)
            elif is_torch(tensor):
                array_of(tensor)  # This refuses a tensor that is not on the CPU.
            return Value(name, spec_of(tensor), tensor)
        except UsageError as error:
            raise self._refusal(f"{name}: {error}") from None

    def _tensor_list(self, name: str, tensors: Any) -> list[Value]:
        if not isinstance(tensors, list | tuple):
            raise self._refusal(f"{name} must be a list of tensors, not a {type(tensors).__name__}")
        return [self._tensor(f"{name}[{index}]", each) for index, each in enumerate(tensors)]

    def _given_outputs(self, out: Any) -> dict[str, Operand]:
        names = self._new_outputs
        if out is None:
            return {}
        if not names:
            raise self._refusal("it works in place, and takes no out")
        is_one_list = len(names) == 1 and names[0] in self._traits.output_lists
        is_several = isinstance(out, tuple | list) and not (
            is_one_list and out and is_tensor(out[0])
        )
        tensors = out if is_several else (out,)
        if len(tensors) != len(names):
            raise self._refusal(f"out must hold {len(names)} tensors: {', '.join(names)}")
        given: dict[str, Operand] = {}
        for name, tensor in zip(names, tensors, strict=True):
            if tensor is not None:
                accept = self._tensor_list if name in self._traits.output_lists else self._tensor
                given[name] = accept(name, tensor)
        for value in values_in(given.values()):
            self._require_writable(value)
        return given

    def _require_writable(self, value: Value) -> None:
        if isinstance(value.given, Spec):
            return
        array = array_of(value.given)
        if is_lazy_view(value.given):
            raise self._refusal(
                f"{value.name} is a lazily conjugated or negated view, which cannot be written"
            )
        if not array.flags.writeable:
            raise self._refusal(f"{value.name} is read-only")
        steps = zip(array.strides, array.shape, strict=True)
        if array.size and any(stride == 0 and extent > 1 for stride, extent in steps):
            raise self._refusal(f"{value.name} is expanded, so several elements share one place")
        needs_wrapper = value.dtype.bits < 8 or value.dtype in QUANTISED
        if needs_wrapper and not isinstance(value.given, Packed):
            raise self._refusal(f"{value.name} is {value.dtype}, so it must be a Packed tensor")


def _imported(module: str, name: str) -> object:
    return getattr(importlib.import_module(module), name)


def _revived(pickled: bytes) -> Operator:
    return Operator(*pickle.loads(pickled))


def _integers(values: Iterable[Any]) -> tuple[int, ...]:
    return tuple(map(builtin_operators.index, values))


_ATTRIBUTES: dict[object, tuple[Callable[[Any], object], str]] = {
    int: (builtin_operators.index, "an integer"),
    float: (float, "a number"),
    bool: (bool, "True or False"),
    DType: (as_dtype, "a dtype, its name or its id"),
    Reduction: (as_reduction, '0, 1, 2, "none", "mean" or "sum"'),
    Sequence[int]: (_integers, "a sequence of integers"),
}


def operator(traits: Traits) -> Callable[[Definition], Operator]:
    """Make an operator of a function that takes a `Program` and then the operator's parameters.

    Tensors are annotated `Value`, `Value | None` or `list[Value]`. It returns its outputs.
    """
    return lambda definition: Operator(definition, traits)
