"""Tiling data that host code declares with macros: its layout, and a kernel's structs."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from ascend_sim._base.arith import round_up
from ascend_sim._frontends.cpp.headers import INCLUDE
from ascend_sim._frontends.cpp.structs import layout_of

Definition: TypeAlias = Mapping[str, Any]
"""A name, and fields: each a name, a C type or a definition, and an array's length or 0."""

_ALIGNMENT = 8


class TilingClasses:
    def __init__(self, registered: Mapping[str, Definition]) -> None:
        self._registered = registered
        self._by_name = {each["name"]: each for top in registered.values() for each in _nested(top)}

    def registered_for(self, op: str, key: int) -> str | None:
        chosen = self._registered.get(f"{op}_{key}") or self._registered.get(op)
        return chosen["name"] if chosen else None

    def layout(self, name: str | None) -> np.dtype[Any] | None:
        if name not in self._by_name:
            return None
        members: list[tuple[str, int, str, list[int]]] = []
        return layout_of(_lay_out(self._by_name[name], "", 0, members), members)

    def declarations(self) -> str:
        own = (each for name, each in self._by_name.items() if name not in _library_tilings())
        return "".join(['#include "kernel_tiling/kernel_tiling.h"\n', *map(_declaration, own)])


@cache
def _library_tilings() -> list[str]:
    """Return the structs of the high-level API, which our headers declare."""
    text = (INCLUDE / "ascend_sim" / "adv" / "tiling_fields.h").read_text(encoding="utf-8")
    return re.findall(r"X\((\w+Tiling),", text)


def _nested(definition: Definition) -> Iterator[Definition]:
    for _, kind, _ in definition["fields"]:
        if not isinstance(kind, str):
            yield from _nested(kind)
    yield definition


def _lay_out(
    definition: Definition, prefix: str, offset: int, members: list[tuple[str, int, str, list[int]]]
) -> int:
    for name, kind, count in definition["fields"]:
        if not isinstance(kind, str):
            offset = _lay_out(kind, f"{prefix}{name}.", round_up(offset, _ALIGNMENT), members)
            continue
        element = np.dtype({"float": "float32"}.get(kind, kind.removesuffix("_t")))
        offset = round_up(offset, element.itemsize)
        members.append((prefix + name, offset, element.name, [count] if count else []))
        offset += element.itemsize * max(count, 1)
    return round_up(offset, _ALIGNMENT)


def _declaration(definition: Definition) -> str:
    fields = "".join(_member(*field) for field in definition["fields"])
    return f"struct alignas({_ALIGNMENT}) {definition['name']} {{\n{fields}}};\n"


def _member(name: str, kind: str | Definition, count: int) -> str:
    element = kind if isinstance(kind, str) else kind["name"]
    return f"    {element} {name}{f'[{count}]' if count else ''}{{}};\n"
