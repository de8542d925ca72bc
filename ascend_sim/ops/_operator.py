"""One definition of an operator, from which `ops`, `aclnn`, the CLI and `verify` all follow."""

import inspect
import operator as builtin_operators
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, update_wrapper
from typing import Any, TypeAlias, get_type_hints

from ascend_sim._base.dtypes import QUANTISED, DType, as_dtype
from ascend_sim._base.errors import AclnnError, Status, UsageError
from ascend_sim._base.packed import Packed
from ascend_sim._base.reduction import Reduction, as_reduction
from ascend_sim._base.soc import Arch
from ascend_sim._base.spec import Shape, Spec
from ascend_sim._base.tensors import Tensor, array_of, is_tensor, is_torch, spec_of, to_torch
from ascend_sim._reference.expected import Expected
from ascend_sim._runtime.device import current_device
from ascend_sim.ops._program import Execution, Program, Value

Definition: TypeAlias = Callable[..., Value | tuple[Value, ...]]

OPERATORS: dict[str, "Operator"] = {}


@dataclass(frozen=True)
class Sample:
    """A tensor of an example, and the range to draw its values from."""

    spec: Spec
    low: float = -1.0
    high: float = 1.0


@dataclass(frozen=True, kw_only=True)
class Example:
    """How tools make up a call from the shape and dtype of its main input."""

    shape: Shape
    attrs: Mapping[str, Any]
    tensors: Callable[[Spec, Mapping[str, Any]], Mapping[str, Sample | None]]
    """From the main input and the attributes to every tensor argument."""


@dataclass(frozen=True, kw_only=True)
class Traits:
    """What there is to say about an operator, besides how it is planned."""

    aclnn_name: str | None
    """Without its prefix. None for an operator that aclnn does not offer."""
    outputs: tuple[str, ...]
    dtypes: Mapping[Arch, tuple[DType, ...]]
    """The types of the main input on each architecture that has the operator."""
    reference: Callable[..., Expected | tuple[Expected, ...]]
    """Takes the operator's arguments, with NumPy arrays for tensors."""
    example: Example
    null_status: Status = Status.ERR_PARAM_NULLPTR
    is_in_place: bool = False
    """Whether `outputs` names inputs, which the operator updates."""
    unused_attributes: tuple[str, ...] = ()
    """What aclnn takes after the operator's own parameters, and ignores."""
    unused_outputs: tuple[str, ...] = ()
    """What aclnn takes after the outputs: tensors that must be given, but are never written."""


@dataclass(frozen=True)
class PlannedCall:
    """A call that has passed every check and has a plan for each of its launches."""

    program: Program
    inputs: Sequence[Value]
    results: Sequence[Value]

    def run(self) -> list[Tensor]:
        tensors = [value.given for value in (*self.inputs, *self.results)]
        shape_only = any(isinstance(tensor, Spec) for tensor in tensors)
        execution = Execution(self.program, self.inputs, shape_only=shape_only)
        made: list[Tensor] = execution.run(self.results)
        if shape_only:
            return made
        wrap = to_torch if any(map(is_torch, tensors)) else lambda array: array
        pairs = zip(self.results, made, strict=True)
        return [wrap(result) if value.given is None else value.given for value, result in pairs]


class Operator:
    """A callable operator. Its definition's first parameter is the `Program` that it builds."""

    def __init__(self, definition: Definition, traits: Traits) -> None:
        update_wrapper(self, definition)
        self.name = definition.__name__
        self._definition = definition
        self._traits = traits
        parameters = list(inspect.signature(definition).parameters.values())[1:]
        self._parameters = inspect.Signature(parameters)
        out = inspect.Parameter("out", inspect.Parameter.KEYWORD_ONLY, default=None)
        plain = [each.replace(annotation=inspect.Parameter.empty) for each in parameters]
        self.__signature__ = inspect.Signature([*plain, out])
        OPERATORS[self.name] = self

    def __call__(self, /, *args: Any, out: Any = None, **keywords: Any) -> Any:
        results = self._plan(args, keywords, out).run()
        return results[0] if len(results) == 1 else tuple(results)

    def __reduce__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<operator {self.name}{self.__signature__}>"

    @cached_property
    def _hints(self) -> dict[str, Any]:
        return get_type_hints(self._definition)

    def _is_tensor(self, name: str) -> bool:
        return self._hints[name] in (Value, Value | None)

    def _plan(self, args: Sequence[Any], keywords: Mapping[str, Any], out: Any) -> PlannedCall:
        """Check and plan a call on the current device, as aclnn's first phase does."""
        bound = self._parameters.bind(*args, **keywords)
        bound.apply_defaults()
        for name, value in bound.arguments.items():
            if value is None and self._hints[name] != Value | None:
                raise self._refusal(f"{name} is None", self._traits.null_status)
        arguments = {name: self._accept(name, value) for name, value in bound.arguments.items()}
        program = Program(self.name, current_device(), self._given_outputs(out))
        if program.soc.arch not in self._traits.dtypes:
            families = ", ".join(arch.value for arch in self._traits.dtypes).replace("A2", "A2, A3")
            raise self._refusal(f"{program.soc.name} does not have it; {families} do")
        if self._traits.is_in_place:
            for updated in filter(None, map(arguments.get, self._traits.outputs)):
                self._require_writable(updated)
        results = self._definition(program, **arguments)
        inputs = [value for value in arguments.values() if isinstance(value, Value)]
        return PlannedCall(program, inputs, results if isinstance(results, tuple) else (results,))

    def _refusal(self, reason: str, status: Status = Status.ERR_PARAM_INVALID) -> AclnnError:
        return AclnnError(f"{self.name}: {reason}", status)

    def _accept(self, name: str, value: Any) -> Any:
        """Convert an argument to what the definition's annotation says."""
        if self._is_tensor(name):
            return None if value is None else self._tensor(name, value)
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
            if is_torch(tensor):
                array_of(tensor)  # This refuses a tensor that is not on the CPU.
            return Value(name, spec_of(tensor), tensor)
        except UsageError as error:
            raise self._refusal(f"{name}: {error}") from None

    def _given_outputs(self, out: Any) -> dict[str, Value]:
        names = self._traits.outputs
        if out is None:
            return {}
        if self._traits.is_in_place:
            raise self._refusal("it works in place, and takes no out")
        tensors = out if isinstance(out, tuple | list) else (out,)
        if len(tensors) != len(names):
            raise self._refusal(f"out must hold {len(names)} tensors: {', '.join(names)}")
        pairs = zip(names, tensors, strict=True)
        given = {name: self._tensor(name, tensor) for name, tensor in pairs if tensor is not None}
        for value in given.values():
            self._require_writable(value)
        return given

    def _require_writable(self, value: Value) -> None:
        if isinstance(value.given, Spec):
            return
        if not array_of(value.given).flags.writeable:
            raise self._refusal(f"{value.name} is read-only")
        needs_wrapper = value.dtype.bits < 8 or value.dtype in QUANTISED
        if needs_wrapper and not isinstance(value.given, Packed):
            raise self._refusal(f"{value.name} is {value.dtype}, so it must be a Packed tensor")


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
    return lambda definition: Operator(definition, traits)
