"""Searches for calls that an operator accepts, from its `OpDef` alone.

It starts with every input alike. After a refusal it changes one argument at a time, and goes on
from any change that earns a refusal which it has not seen.
"""

import heapq
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ascend_sim._base.dtypes import DType
from ascend_sim._base.spec import Shape, Spec
from ascend_sim._folders.folder import text_of
from ascend_sim._folders.prototype import Attribute, Column, Port
from ascend_sim._tools.check.calls import Call, specs_in
from ascend_sim._tools.check.subject import Planned, Subject
from ascend_sim.opdef._names import plain

# The extents differ, so that each can be changed alone, and are whole blocks of every type.
_SHAPES = ((96, 256), (6, 96, 256), (4, 6, 32, 64), (2, 4, 6, 32, 64), (24576,))
_MAX_PLANS = 600
"""From each start."""
_MAX_WORDS = 24
_SCALARS: dict[str, list[Any]] = {
    "Int": [1, 0, -1, 2, 3],
    "Float": [1.0, 0.5],
    "Bool": [False, True],
}


def guessed_calls(subject: Subject, near_misses: Sequence[Call]) -> Iterator[Planned]:
    """Yield accepted calls, the plainest first. `near_misses` may be nearly right."""
    columns = subject.prototype.matching(())
    if not columns:
        return
    guesser = _Guesser(subject, columns[0])
    starts = [guesser.completed(subject.retyped(each, columns[0])) for each in near_misses]
    searches = [_search(subject, guesser, each) for each in (*starts, *map(guesser.alike, _SHAPES))]
    for turn in itertools.zip_longest(*searches):
        yield from filter(None, turn)


def _search(subject: Subject, guesser: "_Guesser", start: Call) -> Iterator[Planned | None]:
    order = itertools.count()
    waiting = [(0, next(order), "", start)]
    tried: set[tuple[str, ...]] = set()
    refusals = set()
    while waiting and len(tried) < _MAX_PLANS:
        rank, _, changed, call = heapq.heappop(waiting)
        if call.words in tried:
            continue
        tried.add(call.words)
        planned = subject.plan(call)
        # The place of a log line is part of its text, and its other numbers are the call's own.
        refusal = re.sub(r"(?<![:\d])-?\d+[, ]*", "", str(subject.refusal)).partition(": ")[2]
        yield planned
        if refusal not in refusals:
            refusals.add(refusal)
            # A complaint about what has just been changed is no progress. One about another
            # argument is, and says what to change next.
            rank += 2 if changed and _mentions(refusal, changed) else -1
            for other in _with_named_extents(call, str(subject.refusal)):
                heapq.heappush(waiting, (rank - 1, next(order), "", other))
            for name, other in guesser.neighbours(call):
                heapq.heappush(waiting, (rank - _mentions(refusal, name), next(order), name, other))


def _with_named_extents(call: Call, refusal: str) -> Iterator[Call]:
    """A refusal that names one of the call's extents often names the one that it wants, too."""
    numbers = set(map(int, re.findall(r"(?<![:\w])\d{1,5}\b", refusal)))
    extents = {each for spec in specs_in(call.inputs.values()) for each in spec.shape}
    for extent, wanted in itertools.product(sorted(numbers & extents), sorted(numbers - extents)):
        if extent > 1 and wanted:
            yield call.resized({extent: wanted})


def _mentions(refusal: str, name: str) -> bool:
    if len(name) > 2:
        return plain(name) in plain(refusal)
    return re.search(rf"\b{name}\b", refusal) is not None


def _main_shape(call: Call) -> Shape:
    return max(
        specs_in(call.inputs.values()), key=lambda spec: spec.size, default=Spec(_SHAPES[0], "int8")
    ).shape


class _Guesser:
    def __init__(self, subject: Subject, column: Column) -> None:
        self._prototype = prototype = subject.prototype
        self._dtypes = dict(
            zip((port.name for port in prototype.ports), column.dtypes, strict=True)
        )
        self._needed = {prototype.inputs[index].name for index in prototype.value_inputs}
        sources = subject.build.folder.host_sources(subject.build.family)
        quoted = (re.findall(r'"(\w{2,16})"', text_of(file)) for file in sources)
        names = {port.vendor_name for port in prototype.ports} | {
            each.name for each in prototype.attributes
        }
        self._words = [
            word for word in dict.fromkeys(itertools.chain(*quoted)) if word not in names
        ]

    def alike(self, shape: Shape) -> Call:
        return self.completed(
            Call(
                {
                    port.name: None if port.is_optional else self._operands(port, shape)[0]
                    for port in self._prototype.inputs
                }
            )
        )

    def completed(self, call: Call) -> Call:
        """Give values to the required attributes, and to the inputs that the plan depends on."""
        shape = _main_shape(call)
        attrs = {
            each.name: self._values(each, shape)[0]
            for each in self._prototype.attributes
            if each.default is None
        }
        known = {
            name: np.ones(each.shape, each.dtype.numpy)
            for name, each in call.inputs.items()
            if name in self._needed and isinstance(each, Spec)
        }
        return replace(call, inputs={**call.inputs, **known}, attrs={**attrs, **call.attrs})

    def neighbours(self, call: Call) -> Iterator[tuple[str, Call]]:
        """Yield the calls that differ in one argument, each with that argument's name."""
        shape = _main_shape(call)
        inputs, outputs = self._prototype.inputs, self._prototype.outputs
        for position, port in enumerate(inputs[1:], 1):
            # Parameters of a kind, such as a scale and a bias, follow one another.
            alike = [each for each in inputs[position:] if each.name not in self._needed]
            for choice, operand in enumerate(self._operands(port, shape)):
                yield port.name, replace(call, inputs={**call.inputs, port.name: operand})
                if port in alike:
                    rest = {each.name: self._operands(each, shape)[choice] for each in alike}
                    yield port.name, replace(call, inputs={**call.inputs, **rest})
        for attribute in self._prototype.attributes:
            for value in self._values(attribute, shape):
                yield attribute.name, replace(call, attrs={**call.attrs, attribute.name: value})
        for port in inputs[:1]:
            for operand in self._operands(port, shape):
                yield port.name, replace(call, inputs={**call.inputs, port.name: operand})
        for port in outputs:
            if self._prototype.updated_input(port) is None:
                for operand in self._tensors(port, shape):
                    yield port.name, replace(call, outputs={**call.outputs, port.name: operand})

    def _operands(self, port: Port, shape: Shape) -> list[Any]:
        if port.name in self._needed and not port.is_list:
            return _arrays(self._dtypes[port.name], shape)
        return self._tensors(port, shape)

    def _tensors(self, port: Port, shape: Shape) -> list[Any]:
        shapes = [
            shape,
            (1,),
            shape[-1:],
            shape[:1],
            shape[1:2],
            shape[:-1],
            (*shape[:-1], 1),
            shape[:2],
            (),
        ]
        specs = [Spec((1,) if port.is_scalar else each, self._dtypes[port.name]) for each in shapes]
        return [[spec, spec] for spec in specs] if port.is_list else specs

    def _values(self, attribute: Attribute, shape: Shape) -> list[Any]:
        if attribute.kind == "String":
            return self._words[:_MAX_WORDS] or [""]
        if attribute.kind == "ListInt":
            return _integer_lists(shape)
        inner = attribute.kind.removeprefix("List")
        if inner == attribute.kind:
            return [*_SCALARS[inner], *(shape[-1:] if inner == "Int" else ())]
        return (
            [[[1, 1]] * len(shape)]
            if inner == "ListInt"
            else [_SCALARS[inner][:1] * length for length in (1, 2, 3)]
        )


def _integer_lists(shape: Shape) -> list[list[int]]:
    lengths = dict.fromkeys((1, 2, 3, len(shape), 2 * len(shape)))
    level = [[value] * length for value in (1, 2, 0) for length in lengths]
    return [*level, [-1], list(shape), list(shape[-1:]), list(shape[-2:]), list(range(len(shape)))]


def _arrays(dtype: DType, shape: Shape) -> list[Any]:
    return [np.array(values).astype(dtype.numpy) for values in _integer_lists(shape)]
