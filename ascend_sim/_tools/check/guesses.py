"""Searches for calls that an operator accepts, from its `OpDef` alone.

It starts with every input alike. After a refusal it changes one argument at a time, and goes on
from any change that earns a refusal which it has not seen.
"""

import itertools
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ascend_sim._base.dtypes import DType
from ascend_sim._base.spec import Shape, Spec
from ascend_sim._folders.folder import text_of
from ascend_sim._folders.prototype import Attribute, Column, Port
from ascend_sim._tools.check.calls import Call, specs_in
from ascend_sim._tools.check.subject import Planned, Subject

# The extents differ, so that each can be changed alone, and are whole blocks of every type.
_SHAPES = ((96, 256), (6, 96, 256), (4, 6, 32, 64), (2, 4, 6, 32, 64), (24576,))
_MAX_PLANS = 1500
_MAX_WORDS = 24
_SCALARS: dict[str, list[Any]] = {
    "Int": [1, 0, -1, 2, 3],
    "Float": [1.0, 0.5],
    "Bool": [False, True],
}


def guessed_calls(subject: Subject, column: Column, starts: list[Call]) -> Iterator[Planned]:
    """Yield accepted calls, the plainest first. `starts` are calls that may be nearly right."""
    guesser = _Guesser(subject, column)
    waiting = deque([*map(guesser.completed, starts), *map(guesser.alike, _SHAPES)])
    tried: set[tuple[str, ...]] = set()
    refusals = set()
    while waiting and len(tried) < _MAX_PLANS:
        call = waiting.popleft()
        if call.words in tried:
            continue
        tried.add(call.words)
        if planned := subject.plan(call):
            yield planned
        # The place of a log line is part of its text, and its other numbers are the call's own.
        refusal = re.sub(r"(?<![:\d])-?\d+[, ]*", "", str(subject.refusal))
        if (state := (refusal, len(_main_shape(call)))) not in refusals:
            refusals.add(state)
            waiting.extend(guesser.neighbours(call))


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

    def neighbours(self, call: Call) -> Iterator[Call]:
        shape = _main_shape(call)
        inputs, outputs = self._prototype.inputs, self._prototype.outputs
        for attribute in self._prototype.attributes:
            for value in self._values(attribute, shape):
                yield replace(call, attrs={**call.attrs, attribute.name: value})
        for position, port in enumerate(inputs):
            for choice, operand in enumerate(self._operands(port, shape)):
                yield replace(call, inputs={**call.inputs, port.name: operand})
                # Parameters of a kind, such as a scale and a bias, follow one another.
                alike = [each for each in inputs[position:] if each.name not in self._needed]
                if position and len(alike) > 1 and port.name not in self._needed:
                    rest = {each.name: self._operands(each, shape)[choice] for each in alike}
                    yield replace(call, inputs={**call.inputs, **rest})
        for port in outputs:
            if self._prototype.updated_input(port) is None:
                for operand in self._tensors(port, shape):
                    yield replace(call, outputs={**call.outputs, port.name: operand})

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
