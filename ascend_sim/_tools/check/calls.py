"""A call of an operator before it has data, and how it is written on a command line."""

import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ascend_sim._base.spec import Spec
from ascend_sim._base.tensors import spec_of

MAX_CALLS = 150
"""How many are run for each operator, by default."""
_FEW = 4
"""So small an extent is likely to be part of what the operator means, as the 3 of a point is."""
OUTPUT_PREFIX = "out."


@dataclass(frozen=True, eq=False)
class Call:
    inputs: Mapping[str, Any]
    """A `Spec`, a list of them, None, or an array where the values matter."""
    attrs: Mapping[str, Any] = field(default_factory=dict)
    outputs: Mapping[str, Any] = field(default_factory=dict)
    """They stand where the operator's inference is silent."""

    @property
    def size(self) -> int:
        """The elements of all its tensors."""
        return sum(spec.size for spec in specs_in([*self.inputs.values(), *self.outputs.values()]))

    @cached_property
    def words(self) -> tuple[str, ...]:
        """What `--call` takes."""
        outputs = {OUTPUT_PREFIX + name: each for name, each in self.outputs.items()}
        tensors = {name: _text(each) for name, each in {**self.inputs, **outputs}.items()}
        attrs = {name: _attribute_text(value) for name, value in self.attrs.items()}
        return tuple(f"{name}={text}" for name, text in (tensors | attrs).items())

    @cached_property
    def free_extents(self) -> list[int]:
        """The extents that can change, wherever they stand, and leave the call meaningful.

        A tiling function seldom checks that shapes agree. So if some extent may follow from the
        largest input's, only the first axis is free, and an extent that an attribute names is not.
        """
        specs = list(specs_in(self.inputs.values()))
        main = max(specs, key=lambda spec: spec.size).shape if specs else ()
        others = [spec.shape for spec in specs_in([*self.inputs.values(), *self.outputs.values()])]
        foreign = {extent for shape in others for extent in shape} - {*main, 1}
        free = [each for each in main[:1] if each > 1] + [each for each in main if each > _FEW]
        free = list(dict.fromkeys(free))
        if foreign:
            leads = all(main[:1] == shape[:1] for shape in others if foreign & set(shape))
            free = [each for each in free if leads and each == main[0] and main.count(each) == 1]
        arrays = [each for each in self.inputs.values() if isinstance(each, np.ndarray)]
        named = set(_numbers([*self.attrs.values(), *(each.ravel().tolist() for each in arrays)]))
        named.update(extent for array in arrays for extent in array.shape)
        return [extent for extent in free if extent not in named]

    def resized(self, extents: Mapping[int, int]) -> "Call":
        def resize(_: str, spec: Spec) -> Spec:
            return Spec([extents.get(each, each) for each in spec.shape], spec.dtype)

        return replace(
            self, inputs=map_specs(resize, self.inputs), outputs=map_specs(resize, self.outputs)
        )

    def __str__(self) -> str:
        return " ".join(self.words)


def specs_in(operands: Iterable[Any]) -> Iterator[Spec]:
    for operand in operands:
        if isinstance(operand, list):
            yield from specs_in(operand)
        elif operand is not None:
            yield spec_of(operand)


def map_specs(convert: Callable[[str, Spec], Any], operands: Mapping[str, Any]) -> dict[str, Any]:
    """Convert each `Spec`, given with its operand's name, and keep the rest."""

    def converted(name: str, operand: Any) -> Any:
        if isinstance(operand, list):
            return [converted(name, item) for item in operand]
        return convert(name, operand) if isinstance(operand, Spec) else operand

    return {name: converted(name, operand) for name, operand in operands.items()}


def _numbers(values: Iterable[Any]) -> Iterator[int]:
    for value in values:
        if isinstance(value, list | tuple):
            yield from _numbers(value)
        elif isinstance(value, int):
            yield value


def _attribute_text(value: Any) -> str:
    if isinstance(value, str):
        return value if value.isidentifier() else shlex.quote(repr(value))
    return repr(value).replace(" ", "")


def _text(operand: Any) -> str:
    if operand is None:
        return "none"
    if isinstance(operand, list):
        return "+".join(map(_text, operand))
    spec = spec_of(operand)
    text = f"{spec.dtype}[{','.join(map(str, spec.shape))}]"
    if isinstance(operand, np.ndarray):
        return f"{text}:{','.join(map(str, operand.ravel().tolist()))}"
    return text
