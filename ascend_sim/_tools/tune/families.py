"""The calls to tune for: given as tuples, in case files, or in a profiler's `op_summary`."""

import contextlib
import csv
import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from ascend_sim._base.errors import SimError, UsageError
from ascend_sim._base.soc import Soc
from ascend_sim._base.spec import Spec
from ascend_sim._base.tables import FilePath
from ascend_sim._base.tensors import is_tensor, spec_of
from ascend_sim._tools.calibrate.summaries import NO_SHAPES, tensors_in
from ascend_sim._tools.calls import each_of, example_call, with_labels
from ascend_sim._tools.verify.cases import OperatorCase, Operators, Recipe, Skip
from ascend_sim._tools.verify.files import read_entries, text_of
from ascend_sim.opdef import Operator
from ascend_sim.opdef._names import plain

Calls: TypeAlias = FilePath | Iterable[Sequence[Any] | Mapping[str, Any] | FilePath]
Arguments: TypeAlias = dict[str, Any]

_SUMMARY_COLUMNS = ("OP Type", "Input Shapes", "Input Data Types")


def calls_in(
    op: Operator, soc: Soc, calls: Calls, keywords: Mapping[str, Any]
) -> Iterator[Arguments]:
    """`keywords` are arguments of every call that does not come from a case file."""
    for call in [calls] if isinstance(calls, str | os.PathLike) else calls:
        if isinstance(call, list | tuple):
            yield op._bind(call, keywords)
        elif isinstance(call, Mapping):
            yield op._bind((), {**keywords, **call})
        elif isinstance(call, str | os.PathLike):
            yield from _in_file(op, soc, Path(call), keywords)
        else:
            raise UsageError(f"a call is a tuple of arguments, or a file of calls, not {call!r}")


def _in_file(op: Operator, soc: Soc, path: Path, keywords: Mapping[str, Any]) -> list[Arguments]:
    text = text_of(path) if path.suffix.lower() == ".csv" else ""
    is_summary = _SUMMARY_COLUMNS[0] in text.partition("\n")[0]
    found = list(_profiled(op, soc, path, text, keywords) if is_summary else _cases(op, path))
    if not found:
        raise UsageError(f"{path} has no call of {op.name}")
    return found


def like(op: Operator, main: Spec, given: Mapping[str, Any]) -> Arguments:
    """Return the operator's example with another main input."""
    return with_labels(op, example_call(op, main.shape, main.dtype, given))


def main_input(op: Operator, arguments: Arguments) -> Spec | None:
    """Return the input that `like` replaces."""
    example = op._traits.example
    plain = {name: value for name, value in arguments.items() if not op._is_tensor(name)}
    with contextlib.suppress(SimError):
        for name, value in like(op, Spec(example.shape, example.dtype), plain).items():
            is_main = is_tensor(value) and spec_of(value).shape == tuple(example.shape)
            if is_main and is_tensor(arguments[name]):
                return spec_of(arguments[name])
    return None


def _cases(op: Operator, path: Path) -> Iterator[Arguments]:
    steering = (*op._traits.value_inputs, *op._traits.index_inputs)
    for entry in read_entries(path):
        try:
            case = entry.read(Operators([op]))
        except Skip:
            continue
        except (ValueError, TypeError, LookupError) as error:
            raise UsageError(f"{entry.file}, {entry.place}: {error}") from None
        if isinstance(case, OperatorCase) and case.op is op and not case.expects_error:
            arguments = op._bind((), case.arguments).items()
            yield {
                n: each_of(Recipe, Recipe.tensor if n in steering else _spec, v)
                for n, v in arguments
            }


def _spec(recipe: Recipe) -> Spec:
    return recipe.spec


def _profiled(
    op: Operator, soc: Soc, path: Path, text: str, keywords: Mapping[str, Any]
) -> Iterator[Arguments]:
    """A profiler lists the inputs of each launch, and no attributes."""
    reader = csv.DictReader(io.StringIO(text), restval="")
    if missing := [name for name in _SUMMARY_COLUMNS if name not in (reader.fieldnames or ())]:
        raise UsageError(f"{path} has no column {missing[0]!r}; profile with shapes recorded")
    tensors = list(filter(op._is_tensor, op._parameters.parameters))
    names = {plain(op.name), *map(plain, _example_launches(op, soc, keywords))}
    for row in reader:
        kind, shapes, dtypes = (row[name].strip('" ') for name in _SUMMARY_COLUMNS)
        if plain(kind) not in names:
            continue
        try:
            specs = tensors_in(shapes, dtypes)
            if not any(specs):
                raise UsageError(NO_SHAPES)
            if plain(kind) == plain(op.name) and len(specs) == len(tensors):
                yield op._bind((), {**dict(zip(tensors, specs, strict=True)), **keywords})
            else:
                yield like(op, max(filter(None, specs), key=lambda spec: spec.size), keywords)
        except (ValueError, TypeError) as error:
            raise UsageError(f"{path}, row {reader.line_num}: {error}") from None


def _example_launches(op: Operator, soc: Soc, keywords: Mapping[str, Any]) -> Iterator[str]:
    """Yield the name that the operator's main launch has in a profile."""
    example = op._traits.example
    with contextlib.suppress(SimError):
        arguments = like(op, Spec(example.shape, example.dtype), keywords)
        yield op.plan((), (), arguments, soc).op
