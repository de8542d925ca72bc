"""Reads the calls that a folder's own tiling tests make, where they are spelt out.

The vendor's repositories write them with `TilingContextPara` or `TilingContextFaker`. A test that
computes its shapes is passed over.
"""

import contextlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ascend_sim._base.errors import UsageError
from ascend_sim._base.spec import Spec
from ascend_sim._folders.folder import text_of, without_comments
from ascend_sim._folders.prototype import Port, Prototype, dtype_of_id, type_ids
from ascend_sim._tools.check.calls import Call
from ascend_sim.opdef._names import plain

_TEST = re.compile(r"\bTEST(?:_[FP])?\s*\(")
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[\w.:]+(?:(?<=[\d.][eE])[-+]\d+\w?)?|[{}(),;*+-]')
_NUMBER = re.compile(r"(-?[\d.]+(?:[eE][-+]?\d+)?)[uUlLfF]*")
_CASTS = re.compile(r"<[\w:<>, ]*>|\.data\(\)")
_TRUTHS = {"true": True, "false": False, "nullptr": None}
_MAX_DEPTH = 20


class _Reader:
    """Reads C++ initialisers as nested lists, with the variables before them filled in."""

    def __init__(self, text: str) -> None:
        self.text = text

    def arguments(self, pattern: str, start: int) -> Iterator[list[Any]]:
        for found in re.compile(rf"{pattern}\s*[({{]").finditer(self.text, start):
            yield self._items(_TOKEN.finditer(self.text, found.end()), found.start(), 0)

    def _items(self, tokens: Iterator[re.Match[str]], before: int, depth: int) -> list[Any]:
        """Read up to the closing bracket."""
        items, parts = [], []
        for token in (found[0] for found in tokens):
            if token not in ",)};":
                parts.append(self._items(tokens, before, depth) if token in "({" else token)
                continue
            if parts:
                items.append(self._value(parts, before, depth))
            if token != ",":
                break
            parts = []
        return items

    def _value(self, parts: list[Any], before: int, depth: int) -> Any:
        if isinstance(last := parts[-1], list):
            # A call with one argument is a conversion.
            return last[0] if len(parts) > 1 and len(last) == 1 else last
        if parts[0] == "-" and isinstance(
            value := self._value(parts[1:], before, depth), int | float
        ):
            return -value
        if "*" in parts[1:]:
            at = parts.index("*", 1)
            sides = [self._value(side, before, depth) for side in (parts[:at], parts[at + 1 :])]
            return sides[0] * sides[1] if all(type(side) is int for side in sides) else ...
        if len(parts) > 1:
            return ...
        if number := _NUMBER.fullmatch(last):
            return int(number[1]) if number[1].isdigit() else float(number[1])
        if last.startswith('"'):
            return last[1:-1]
        if last in _TRUTHS:
            return _TRUTHS[last]
        return (
            type_ids().get(last.rpartition(":")[2], None)
            if "DT_" in last
            else self._variable(last, before, depth)
        )

    def _variable(self, name: str, before: int, depth: int) -> Any:
        declared = re.compile(rf"\w\s+{re.escape(name)}\s*(?:\[\w*\]\s*)?(?:=|(?=[({{]))")
        *_, found = [None, *declared.finditer(self.text, 0, before)]
        if found is None or depth > _MAX_DEPTH:
            return ...
        return self._items(_TOKEN.finditer(self.text, found.end()), found.start(), depth + 1)[0]


def calls_in(file: Path, prototype: Prototype) -> Iterator[Call]:
    text = _CASTS.sub("", without_comments(text_of(file)))
    starts = [found.start() for found in _TEST.finditer(text)]
    for start, end in zip(starts, [*starts[1:], len(text)], strict=False):
        if "GRAPH_FAILED" not in text[start:end]:
            read = _parameters if "TilingContextPara" in text[start:end] else _faker
            # Whatever is not spelt out shows as a value of the wrong form.
            with contextlib.suppress(TypeError, ValueError, LookupError, OverflowError, UsageError):
                yield read(_Reader(text[:end]), start, prototype)


def _parameters(reader: _Reader, start: int, prototype: Prototype) -> Call:
    name, inputs, outputs, *rest = _first(reader.arguments(r"TilingContextPara\s+\w+", start))
    if plain(str(name)) != plain(prototype.name):
        raise LookupError(name)
    lists = [each for each in rest if isinstance(each, list)]
    counts = [each for each in lists if each and all(type(count) is int for count in each)]
    attrs = [each for group in lists for each in group if isinstance(each, list)]
    sides = [
        [
            _tensor(shapes, dtype, more[2] if more[1:2] == [True] else None)
            for shapes, dtype, *more in side
        ]
        for side in (inputs, outputs)
    ]
    return _call(prototype, sides, [*counts, [], []], attrs)


def _faker(reader: _Reader, start: int, prototype: Prototype) -> Call:
    values = {each[0]: each[2] for each in reader.arguments(r"SetConstInput", start)}
    sides = []
    for side, known in (("Input", values), ("Output", {})):
        types = {each[0]: each[1] for each in reader.arguments(rf"\.Node{side}Td", start)}
        (listed,) = _first(reader.arguments(rf"\.{side}Shapes", start))
        sides.append(
            [
                _tensor(each, types.get(index, types.get(0)), known.get(index))
                for index, each in enumerate(listed)
            ]
        )
    counts = next(reader.arguments(r"\.IrInstanceNum", start), [])
    (attrs,) = next(reader.arguments(r"\.NodeAttrs", start), [[]])
    return _call(prototype, sides, [*counts, [], []], attrs)


def _first(found: Iterator[list[Any]]) -> list[Any]:
    return next(found, [])


def _tensor(shapes: Any, type_id: Any, values: Any) -> Any:
    if shapes is None:
        return None
    spec = Spec(shapes[-1] if shapes else (), dtype_of_id(type_id))
    if not isinstance(values, list | int | float):
        return spec
    return np.resize(np.array(values, spec.dtype.numpy), spec.shape)


def _call(
    prototype: Prototype, sides: list[list[Any]], counts: list[Any], attrs: list[Any]
) -> Call:
    known = {
        attribute.name: value
        for attribute, (_, value) in zip(prototype.attributes, attrs, strict=False)
        if ... not in np.array(value, object)
    }
    return Call(
        _named(prototype.inputs, sides[0], counts[0]),
        known,
        _named(prototype.outputs, sides[1], counts[1]),
    )


def _named(ports: Sequence[Port], tensors: list[Any], counts: Sequence[int]) -> dict[str, Any]:
    """Share tensors among ports. Lists take equal shares unless the counts are given."""
    if len(counts) != len(ports) or sum(counts) != len(tensors):
        lists = sum(port.is_list for port in ports)
        share = (len(tensors) - len(ports)) // max(lists, 1) + 1
        counts = [share if port.is_list else 1 for port in ports]
    named, rest = {}, iter(tensors)
    for port, count in zip(ports, counts, strict=True):
        taken = [next(rest, None) for _ in range(count)]
        named[port.name] = taken if port.is_list else next(iter(taken), None)
    return named
