"""Makes up calls of an operator, and compares their results with its reference."""

import copy
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ascend_sim._base.dtypes import BFLOAT16, COMPLEX64, FLOAT16, FLOAT32, FLOAT64, DType
from ascend_sim._base.errors import UsageError
from ascend_sim._base.packed import Packed
from ascend_sim._base.spec import Shape, Spec
from ascend_sim._base.tensors import Array, Tensor, lacks_data, spec_of
from ascend_sim._reference.expected import Expected, widened
from ascend_sim.opdef import Operator, Sample
from ascend_sim.opdef._define import exact_arrays

_LIST_LENGTH = 2
_TOLERANCES = {
    FLOAT64: 2.0**-40,
    COMPLEX64: 2.0**-13,
    FLOAT32: 2.0**-13,
    FLOAT16: 2.0**-8,
    BFLOAT16: 2.0**-6,
}


def example_call(
    op: Operator,
    shape: Shape | None = None,
    dtype: DType | None = None,
    given: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Return a call's arguments: those that are `given`, and `Sample`s or defaults for the rest."""
    given = given or {}
    parameters = op._parameters.parameters
    if unknown := given.keys() - parameters.keys():
        raise UsageError(
            f"{op.name} has no argument {min(unknown)!r}; it has {', '.join(parameters)}"
        )
    example = op._traits.example
    attrs = {
        name: op._accept(name, value)
        for name, value in (_defaults(op) | {**example.attrs, **given}).items()
        if not op._is_tensor(name)
    }
    if missing := [n for n in parameters if not op._is_tensor(n) and n not in attrs]:
        raise UsageError(f"{op.name} needs a value for {missing[0]}")
    main = _main_spec(op, attrs, given)
    main = Spec(main.shape if shape is None else shape, dtype or main.dtype)
    try:
        samples = _samples(op, main, attrs)
    except (IndexError, ValueError):
        raise UsageError(
            f"{op.name} needs a shape like {example.shape}, not {main.shape}"
        ) from None
    arguments = {**attrs, **samples, **given}
    return {name: arguments[name] for name in parameters}


def _samples(op: Operator, main: Spec, attrs: Mapping[str, Any]) -> dict[str, Any]:
    samples = dict(op._traits.example.tensors(main, attrs))
    for name in filter(op._is_tensor, op._parameters.parameters):
        like_main = [Sample(main)] * _LIST_LENGTH if op._is_list(name) else Sample(main)
        samples.setdefault(name, None if op._is_optional(name) else like_main)
    return samples


def samples_for(op: Operator, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return a call with a `Sample` for each `Spec`, in the range of the operator's example."""
    tensors = {name: value for name, value in arguments.items() if op._is_tensor(name)}
    given = {name: _sampled(value) for name, value in tensors.items()}
    try:
        attrs = {
            name: op._accept(name, arguments[name]) for name in arguments.keys() - given.keys()
        }
        examples = _samples(op, _main_spec(op, attrs, given), attrs)
    except (IndexError, ValueError):
        examples = {}
    for name, sample in given.items():
        if isinstance(sample, Sample) and isinstance(example := examples.get(name), Sample):
            given[name] = replace(example, spec=sample.spec)
    return {**arguments, **given}


def _sampled(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_sampled, value))
    return Sample(spec_of(value)) if lacks_data(value) else value


def _main_spec(op: Operator, attrs: Mapping[str, Any], given: Mapping[str, Any]) -> Spec:
    """Return the example's main input, or the tensor that is given in its place."""
    example = op._traits.example
    main = Spec(example.shape, example.dtype)
    for name, sample in _samples(op, main, {**attrs} | _defaults(op) | dict(example.attrs)).items():
        if _first_spec(sample) == main and (actual := _first_spec(given.get(name))):
            return actual
    return main


def _defaults(op: Operator) -> dict[str, Any]:
    parameters = op._parameters.parameters.items()
    return {name: each.default for name, each in parameters if each.default is not each.empty}


def _first_spec(value: Any) -> Spec | None:
    if isinstance(value, list):
        return _first_spec(value[0]) if value else None
    return value.spec if isinstance(value, Sample) else None if value is None else spec_of(value)


def each_of(kind: type, convert: Callable[[Any], Any], value: Any) -> Any:
    """Convert an argument, or the items of a list, where they are of some class."""
    if isinstance(value, list):
        return [each_of(kind, convert, item) for item in value]
    return convert(value) if isinstance(value, kind) else value


def as_specs(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: each_of(Sample, lambda sample: sample.spec, value)
        for name, value in arguments.items()
    }


def with_data(arguments: Mapping[str, Any], seed: int = 0) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    return {
        name: each_of(Sample, lambda sample: _draw(sample, rng), value)
        for name, value in arguments.items()
    }


def for_planning(op: Operator, arguments: Mapping[str, Any], seed: int = 0) -> dict[str, Any]:
    """Return a shape-only call, with data only where the plan depends on it."""
    needed = {name: arguments[name] for name in op._traits.value_inputs}
    return as_specs(arguments) | with_data(needed, seed)


def with_labels(op: Operator, arguments: Mapping[str, Any], seed: int = 0) -> dict[str, Any]:
    """Return a shape-only call with real indices too, which a kernel's time can depend on."""
    labels = {name: arguments[name] for name in op._traits.index_inputs}
    return for_planning(op, arguments, seed) | with_data(labels, seed)


def _draw(sample: Sample, rng: np.random.Generator) -> Array | Packed:
    shape, dtype = sample.spec.shape, sample.spec.dtype
    if dtype.category in ("float", "complex"):
        values = rng.random(shape, np.float32) * (sample.high - sample.low) + sample.low
    else:
        low = max(sample.low, 0) if dtype.category != "int" else sample.low
        values = rng.integers(int(low), int(sample.high), shape, endpoint=True)
    return as_tensor(np.asarray(values), dtype)


def as_tensor(values: Array, dtype: DType) -> Array | Packed:
    with np.errstate(all="ignore"):
        return values.astype(dtype.numpy) if dtype.library else Packed.from_numpy(values, dtype)


@dataclass(frozen=True)
class Output:
    """One output of a call, beside what the reference expects."""

    name: str
    actual: Tensor
    expected: Expected | None
    """None if the operator has no reference."""

    @property
    def misses(self) -> int:
        """How many elements are outside the accuracy bound."""
        if self.expected is None:
            return 0
        return int(np.count_nonzero(self.expected.misses(self.actual)))

    @property
    def largest_error(self) -> float | None:
        if self.expected is None:
            return None
        with np.errstate(invalid="ignore"):
            errors = np.abs(widened(self.actual) - widened(self.expected.exact))
        return float(errors.max(initial=0, where=np.isfinite(errors)))


def run_beside_reference(
    op: Operator, arguments: Mapping[str, Any], out: Any = None
) -> list[Output]:
    """Run a call on the current device, and its reference on the arguments as they were."""
    before = op._bind((), arguments)
    before |= {name: copy.deepcopy(before[name]) for name in op._updated}
    actual = op(**arguments, out=out)
    names = op._traits.outputs
    results = actual if isinstance(actual, tuple) else (actual,)
    if op._traits.reference is None:
        answers: Any = [None] * len(results)
    else:
        accepted = (v if op._is_tensor(name) else op._accept(name, v) for name, v in before.items())
        with np.errstate(all="ignore"):
            answers = op._traits.reference(*accepted)
        if len(names) == 1 or not isinstance(answers, tuple | list):
            is_wrapped = isinstance(answers, tuple) and len(answers) == 1
            answers = answers if is_wrapped and not op._traits.output_lists else [answers]
        if len(answers) < len(results):
            raise UsageError(f"{op.name}: the reference must return {', '.join(names)}")
    triples = zip(names, results, answers, strict=False)
    return [output for triple in triples for output in _outputs(op, *triple)]


def _outputs(op: Operator, name: str, actual: Any, answer: Any) -> Iterator[Output]:
    if actual is None:
        return
    if op._traits.reference is not None and answer is None:
        raise UsageError(f"{op.name}: the reference returns None for {name}")
    if isinstance(actual, list):
        answers = [None] * len(actual) if answer is None else answer
        if len(answers) != len(actual):
            raise UsageError(
                f"{op.name}: the reference returns {len(answers)} arrays for {name}, "
                f"which has {len(actual)}"
            )
        for index, pair in enumerate(zip(actual, answers, strict=True)):
            yield from _outputs(op, f"{name}[{index}]", *pair)
    elif answer is None or isinstance(answer, Expected):
        yield Output(name, actual, answer)
    else:
        exact, spec = np.asarray(answer), spec_of(actual)
        if exact.size != spec.size or (exact.shape != spec.shape and spec.size > 1):
            raise UsageError(
                f"{op.name}: the reference gives {name} the shape {exact.shape}, "
                f"and the operator gives it {spec.shape}"
            )
        yield Output(name, actual, _within(op, exact.reshape(spec.shape), spec.dtype))


def near(op: Operator, tensor: Tensor) -> Expected:
    """Return what another run may give for an output, if it rounds differently."""
    return _within(op, exact_arrays(tensor), spec_of(tensor).dtype)


def _within(op: Operator, exact: Array, dtype: DType) -> Expected:
    """Allow a share of each value and of the typical one, as a small value may be a difference."""
    tolerance = op._traits.tolerance
    tolerance = _TOLERANCES.get(dtype, 0.0) if tolerance is None else tolerance
    if not tolerance:
        return Expected(exact)
    sizes = np.abs(widened(exact))
    sizes = np.where(np.isfinite(sizes), sizes, 0.0)
    typical = np.median(sizes[sizes > 0]) if sizes.any() else 0.0
    return Expected(exact, tolerance * (sizes + typical))
