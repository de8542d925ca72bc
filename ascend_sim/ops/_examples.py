"""Makes up calls of an operator, and compares their results with its reference."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ascend_sim._base.dtypes import FLOAT32, DType
from ascend_sim._base.errors import UsageError
from ascend_sim._base.packed import Packed
from ascend_sim._base.spec import Shape, Spec
from ascend_sim._base.tensors import Array, Tensor, spec_of
from ascend_sim._reference.expected import Expected, widened
from ascend_sim.ops._operator import OPERATORS, Operator, Sample


def operator_named(name: str) -> Operator:
    if name not in OPERATORS:
        raise UsageError(f"there is no operator {name!r}; there are {', '.join(sorted(OPERATORS))}")
    return OPERATORS[name]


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
    defaults = {
        name: each.default for name, each in parameters.items() if each.default is not each.empty
    }
    attrs = {
        name: op._accept(name, value)
        for name, value in (defaults | {**example.attrs, **given}).items()
        if not op._is_tensor(name)
    }
    main = Spec(example.shape, FLOAT32)
    samples = example.tensors(main, defaults | dict(example.attrs))
    for name, sample in samples.items():
        if sample and sample.spec == main and given.get(name) is not None:
            main = given[name].spec if isinstance(given[name], Sample) else spec_of(given[name])
            break
    main = Spec(main.shape if shape is None else shape, dtype or main.dtype)
    try:
        samples = example.tensors(main, attrs)
    except (IndexError, ValueError):
        raise UsageError(
            f"{op.name} needs a shape like {example.shape}, not {main.shape}"
        ) from None
    arguments = {**attrs, **samples, **given}
    return {name: arguments[name] for name in parameters if name in arguments}


def as_specs(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: value.spec if isinstance(value, Sample) else value
        for name, value in arguments.items()
    }


def with_data(arguments: Mapping[str, Any], seed: int = 0) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    return {
        name: _draw(value, rng) if isinstance(value, Sample) else value
        for name, value in arguments.items()
    }


def with_labels(arguments: Mapping[str, Any], seed: int = 0) -> dict[str, Any]:
    """Return a shape-only call with real class indices, which a kernel's time can depend on."""
    labels = {
        name: value
        for name, value in arguments.items()
        if name == "target" and isinstance(value, Sample) and value.spec.dtype.is_integer
    }
    return as_specs(arguments) | with_data(labels, seed)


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
    expected: Expected

    @property
    def misses(self) -> int:
        """How many elements are outside the accuracy bound."""
        return int(np.count_nonzero(self.expected.misses(self.actual)))

    @property
    def largest_error(self) -> float:
        with np.errstate(invalid="ignore"):
            errors = np.abs(widened(self.actual) - widened(self.expected.exact))
        return float(errors.max(initial=0, where=np.isfinite(errors)))


def run_beside_reference(op: Operator, arguments: Mapping[str, Any]) -> list[Output]:
    """Run a call on the current device, and its reference on the arguments as they were."""
    updated = op._traits.outputs if op._traits.is_in_place else ()
    before = {
        name: value.copy() if name in updated and value is not None else value
        for name, value in arguments.items()
    }
    actual = op(**arguments)
    bound = op._parameters.bind(**before)
    bound.apply_defaults()
    accepted = [
        value if op._is_tensor(name) else op._accept(name, value)
        for name, value in bound.arguments.items()
    ]
    with np.errstate(all="ignore"):
        expected = op._traits.reference(*accepted)
    columns = (values if isinstance(values, tuple) else (values,) for values in (actual, expected))
    return [Output(*output) for output in zip(op._traits.outputs, *columns, strict=False)]
