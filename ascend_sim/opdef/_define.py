"""`define_op`: an operator of one launch, from its shape rule, its tiling and its kernel."""

import inspect
import keyword
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np

from ascend_sim._base.dtypes import DType, as_dtype
from ascend_sim._base.errors import UsageError
from ascend_sim._base.plan import Plan
from ascend_sim._base.soc import Arch, soc
from ascend_sim._base.spec import Spec
from ascend_sim._base.tensors import in_device_layout, is_tensor, spec_of
from ascend_sim._reference.expected import widened
from ascend_sim.opdef._kernel_ops import KernelOp, Kernels, is_kernel
from ascend_sim.opdef._operator import Definition, LooseSignature, Operator
from ascend_sim.opdef._program import Operand, Program, Value, map_values, values_in
from ascend_sim.opdef._request import Request
from ascend_sim.opdef._traits import Example, Traits

_ANY = inspect.Parameter.empty
_ORDINARY = inspect.Parameter.POSITIONAL_OR_KEYWORD


class _Port(NamedTuple):
    """An input or an output, written "x", "weight?" or "xs[]"."""

    name: str
    is_list: bool
    is_optional: bool

    @classmethod
    def parse(cls, text: str) -> "_Port":
        required = str(text).removesuffix("?")
        return cls(required.removesuffix("[]"), required.endswith("[]"), required != text)


def tensor_parameter(name: str, is_list: bool, is_optional: bool) -> inspect.Parameter:
    hint: Any = list[Value] if is_list else Value
    if is_optional:
        return inspect.Parameter(name, _ORDINARY, default=None, annotation=hint | None)
    return inspect.Parameter(name, _ORDINARY, annotation=hint)


def definition_of(
    name: str,
    parameters: Sequence[inspect.Parameter],
    build: Callable[[Program, Mapping[str, Any]], tuple[Operand, ...]],
) -> Definition:
    """Return a definition that has these parameters, and hands them to `build` by name."""

    def definition(program: Program, /, **arguments: Any) -> tuple[Operand, ...]:
        return build(program, arguments)

    first = inspect.Parameter("_program", inspect.Parameter.POSITIONAL_ONLY)
    vars(definition)["__signature__"] = LooseSignature([first, *parameters])
    definition.__name__ = definition.__qualname__ = name
    return definition


def by_position(reference: Callable[..., Any], attrs: Sequence[str]) -> Callable[..., Any]:
    """Adapt a reference that takes exact arrays and named attributes to what `Traits` holds."""

    def expect(*arguments: Any) -> Any:
        inputs = len(arguments) - len(attrs)
        named = dict(zip(attrs, arguments[inputs:], strict=True))
        return reference(*map(exact_arrays, arguments[:inputs]), **named)

    return expect


def _attribute(name: str, default: object) -> inspect.Parameter:
    """A type in place of a default declares an attribute that must be given."""
    if isinstance(default, type) and not issubclass(default, np.generic):
        return inspect.Parameter(name, _ORDINARY, annotation=default)
    hint = type(default) if isinstance(default, bool | int | float | DType) else _ANY
    return inspect.Parameter(name, _ORDINARY, default=default, annotation=hint)


@dataclass(frozen=True)
class _OneLaunch:
    """The parts of a definition, and what is done with them in a call."""

    op: KernelOp
    inputs: Sequence[_Port]
    outputs: Sequence[_Port]
    attrs: Sequence[str]
    infer: Callable[..., Any]
    dtypes: Mapping[Arch, tuple[DType, ...]] | None
    value_inputs: Sequence[str]

    def build(self, program: Program, arguments: Mapping[str, Any]) -> tuple[Operand, ...]:
        inputs = [arguments[port.name] for port in self.inputs]
        attrs = {name: arguments[name] for name in self.attrs}
        if self.dtypes is not None:
            for value in values_in(inputs[:1]):
                program.require_dtype(value, self.dtypes[program.soc.arch])
        specs = map_values(lambda value: value.spec, inputs)
        known = {
            index: map_values(Value.values, [inputs[index]])[0]
            for index, port in enumerate(self.inputs)
            if port.name in self.value_inputs
        }
        inferred = self.infer(*(known.get(*each) for each in enumerate(specs)), **attrs)
        outputs = [
            self._output(program, port, spec, arguments)
            for port, spec in zip(self.outputs, self._one_for_each(inferred), strict=True)
        ]
        sizes = [value.size for value in values_in(outputs)]
        if any(sizes) or not sizes:
            results = map_values(lambda value: value.spec, outputs)
            plan = program.plan(self.op, specs, results, attrs, input_values=known)
            program.launch(plan, inputs, outputs)
        return tuple(outputs)

    def _one_for_each(self, inferred: Any) -> Sequence[Any]:
        is_several = isinstance(inferred, tuple | list)
        is_one_list = is_several and len(self.outputs) == 1 and self.outputs[0].is_list
        if not is_several or (is_one_list and all(map(is_tensor, inferred))):
            inferred = [inferred]
        if len(inferred) != len(self.outputs):
            names = ", ".join(port.name for port in self.outputs)
            raise UsageError(
                f"{self.op.name}: infer must return a Spec for each output ({names}), "
                f"not {_shown(inferred)}"
            )
        return list(inferred)

    def _output(
        self, program: Program, port: _Port, inferred: Any, arguments: Mapping[str, Any]
    ) -> Operand:
        if inferred is None and port.is_optional:
            if program.given_output(port.name) is not None:
                raise program.refusal(f"this call has no {port.name}, so out must have None for it")
            return None
        items = inferred if port.is_list else [inferred]
        if not (isinstance(items, list | tuple) and all(map(is_tensor, items))):
            wanted = "a list of Specs" if port.is_list else "a Spec"
            raise UsageError(
                f"{self.op.name}: infer must return {wanted} for {port.name}, not {inferred!r}"
            )
        specs = list(map(spec_of, items))
        if port.name not in arguments:
            if port.is_list:
                return program.output_list(port.name, specs)
            return program.output(port.name, specs[0])
        updated: Operand = arguments[port.name]
        if specs != (actual := [value.spec for value in values_in([updated])]):
            raise UsageError(
                f"{self.op.name}: {port.name} is updated in place, so infer must return "
                f"{_shown(actual)} for it, not {_shown(specs)}"
            )
        return updated


def _shown(items: Iterable[object]) -> str:
    return ", ".join(map(str, items)) or "nothing"


def exact_arrays(tensor: Any) -> Any:
    if tensor is None or isinstance(tensor, list | tuple):
        return tensor and list(map(exact_arrays, tensor))
    array = np.asarray(in_device_layout(tensor))
    return widened(array) if spec_of(tensor).dtype.category in ("float", "complex") else array


def define_op(
    name: str,
    *,
    inputs: Sequence[str],
    outputs: Sequence[str],
    attrs: Mapping[str, Any] | None = None,
    infer: Callable[..., Spec | Sequence[Any] | None],
    tile: Callable[[Request], Plan],
    kernel: Kernels,
    reference: Callable[..., Any] | None = None,
    tolerance: float | None = None,
    dtypes: Iterable[object] | Mapping[Any, Iterable[object]] | None = None,
    example: Example | None = None,
    value_inputs: Sequence[str] = (),
    index_inputs: Sequence[str] = (),
    rebuild: Callable[[], Operator] | None = None,
) -> Operator:
    """Define an operator of one launch. It takes its inputs, then its attributes, and `out=`.

    Args:
        inputs: Names. "weight?" is optional, and "xs[]" is a list of tensors.
        outputs: Names, written likewise. One with an input's name is that input, updated in place.
        attrs: Each attribute's default, or its type if it must be given.
        infer: From the inputs' `Spec`s and the attributes to the output's `Spec`, or a tuple.
        tile: From a `Request` to `request.plan(...)`.
        kernel: A kernel, a dict of them by template, or a function from the `Plan` to one. It
            takes the inputs, the outputs, a workspace and the tiling.
        reference: From NumPy arrays, with floats in float64, and the attributes to the outputs.
        tolerance: The relative error allowed against the reference.
        dtypes: The types that the first input may have, perhaps by family, as in {"A2": [...]}.
        example: How the command line makes up a call.
        value_inputs: The inputs whose values `infer` gets as arrays, and `request.values` gives.
        index_inputs: The inputs whose values steer the kernel, which exploring must keep.
        rebuild: Makes the operator again in another process, in place of a pickle of its parts.
    """
    attrs = attrs or {}
    ins, outs = _ports(name, "inputs", inputs), _ports(name, "outputs", outputs)
    _check_names(name, ins, outs, attrs, [*value_inputs, *index_inputs])
    _check_functions(name, ins, outs, attrs, infer, tile, kernel, reference)
    types = _by_arch(dtypes)
    parts = _OneLaunch(
        KernelOp(name, tile, kernel), ins, outs, list(attrs), infer, types, value_inputs
    )
    parameters = [*starmap(tensor_parameter, ins), *starmap(_attribute, attrs.items())]
    definition = definition_of(name, parameters, parts.build)
    definition.__module__ = sys._getframe(1).f_globals.get("__name__", "__main__")
    usual = next((each[0] for each in (types or {}).values() if each), Example.dtype)
    traits = Traits(
        outputs=tuple(port.name for port in outs),
        output_lists=tuple(port.name for port in outs if port.is_list),
        dtypes=types,
        reference=by_position(reference, list(attrs)) if reference else None,
        tolerance=tolerance,
        example=example or Example(dtype=usual),
        value_inputs=tuple(value_inputs),
        index_inputs=tuple(index_inputs),
        rebuild=rebuild,
    )
    return Operator(definition, traits)


def _by_arch(dtypes: Any) -> dict[Arch, tuple[DType, ...]] | None:
    if dtypes is None:
        return None
    listed = dtypes if isinstance(dtypes, Mapping) else dict.fromkeys(Arch, dtypes)
    return {
        (arch if isinstance(arch, Arch) else soc(arch).arch): tuple(
            map(as_dtype, [types] if isinstance(types, str) else types)
        )
        for arch, types in listed.items()
    }


def _ports(op: str, side: str, names: Sequence[str]) -> list[_Port]:
    if isinstance(names, str):
        raise UsageError(f"{op}: {side} must be a list of names, such as [{names!r}]")
    return list(map(_Port.parse, names))


def _check_names(
    op: str,
    inputs: Sequence[_Port],
    outputs: Sequence[_Port],
    attrs: Iterable[str],
    mentioned: Iterable[str],
) -> None:
    tensors, results = [port.name for port in inputs], [port.name for port in outputs]
    if not results:
        raise UsageError(f"{op}: an operator needs at least one output")
    if not (isinstance(op, str) and op):
        raise UsageError(f"an operator's name must be text, not {op!r}")
    for name in (*tensors, *results, *attrs):
        if not str(name).isidentifier() or keyword.iskeyword(name):
            raise UsageError(f"{op}: {name!r} cannot be the name of a parameter in Python")
    if "out" in (*tensors, *attrs):
        raise UsageError(f"{op}: the name out is taken by the keyword that supplies the outputs")
    for names in ([*tensors, *attrs], [*results, *attrs]):
        if twice := [name for name, count in Counter(names).items() if count > 1]:
            raise UsageError(f"{op}: the name {twice[0]} is used twice")
    if unknown := [name for name in mentioned if name not in tensors]:
        raise UsageError(f"{op}: there is no input {unknown[0]!r}; there are {_shown(tensors)}")


def _check_functions(
    op: str,
    inputs: Sequence[_Port],
    outputs: Sequence[_Port],
    attrs: Iterable[str],
    infer: object,
    tile: object,
    kernel: object,
    reference: object,
) -> None:
    tensors = [port.name for port in inputs]
    _check_call(op, "infer", infer, tensors, attrs)
    _check_call(op, "tile", tile, ["request"])
    if reference is not None:
        _check_call(op, "reference", reference, tensors, attrs)
    launched_with = [*tensors, *(port.name for port in outputs), "workspace", "tiling"]
    for each in kernel.values() if isinstance(kernel, Mapping) else [kernel]:
        if is_kernel(each):
            if hasattr(each, "__wrapped__"):
                _check_call(op, "the kernel", each.__wrapped__, launched_with)
        elif each is not kernel or not (isinstance(each, str) or _takes(each, ["plan"])):
            shown = getattr(each, "__name__", repr(each))
            raise UsageError(f"{op}: {shown} is not a kernel; does it lack @asc.jit?")


def _takes(function: Any, args: Sequence[str], keywords: Iterable[str] = ()) -> bool:
    try:
        inspect.signature(function).bind(*args, **dict.fromkeys(keywords))
    except TypeError:
        return False
    except ValueError:
        return True  # A function written in C may not say what it takes.
    return True


def _check_call(
    op: str, role: str, function: Any, args: Sequence[str], keywords: Iterable[str] = ()
) -> None:
    if not callable(function):
        raise UsageError(f"{op}: {role} must be a function, not {function!r}")
    if not _takes(function, args, keywords):
        given = ", ".join([*args, *(f"{name}=..." for name in keywords)])
        taken = ", ".join(inspect.signature(function).parameters)
        raise UsageError(f"{op}: {role} is called with ({given}), but it takes ({taken})")
