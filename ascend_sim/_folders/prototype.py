"""An operator's `OpDef` on one chip: its parameters, and the types that go together."""

import itertools
import keyword
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from ascend_sim._base.dtypes import DTYPES, DType
from ascend_sim._frontends.cpp.headers import INCLUDE

_OPTIONAL, _REQUIRED, _DYNAMIC = 1, 2, 3
_FORMAT_ND = 2
_BY_ID = {dtype.acl_id: dtype for dtype in DTYPES}
_MAX_COMBINATIONS = 4096


def dtype_of_id(type_id: int) -> DType | None:
    return _BY_ID.get(type_id)


@cache
def type_ids() -> dict[str, int]:
    """Return the vendor's constants for types and formats, such as DT_FLOAT and FORMAT_ND."""
    table = (INCLUDE / "ascend_sim/type_ids.h").read_text(encoding="utf-8")
    rows = re.findall(r"X\((\w+), (\d+)(, \d+)?\)", table)
    return {f"{'DT' if bits else 'FORMAT'}_{name}": int(number) for name, number, bits in rows}


def _parameter_name(name: str) -> str:
    return f"{name}_" if keyword.iskeyword(name) or name == "out" else name


@dataclass(frozen=True)
class Port:
    """An input or an output."""

    said: Mapping[str, Any]

    @property
    def vendor_name(self) -> str:
        return str(self.said["name"])

    @property
    def name(self) -> str:
        return _parameter_name(self.vendor_name)

    @property
    def is_optional(self) -> bool:
        return self.said.get("option") == _OPTIONAL

    @property
    def is_list(self) -> bool:
        return self.said.get("option") == _DYNAMIC

    @property
    def is_scalar(self) -> bool:
        return "Scalar" in self.said

    @property
    def is_sized_by_kernel(self) -> bool:
        return "is_sized_by_kernel" in self.said


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: str
    default: Any
    is_required: bool


@dataclass(frozen=True)
class Column:
    """One combination that the operator supports, with an entry for each input and output."""

    dtypes: tuple[DType, ...]
    formats: tuple[int, ...]


class Prototype:
    def __init__(self, name: str, said: Mapping[str, Any], unit: str | None) -> None:
        self.name = name
        configs = {each["name"]: each for each in said.get("configs", ())}
        self.units: list[str] = list(configs)
        self.config: Mapping[str, Any] = configs.get(unit, {})
        self.inputs = self._ports(said, "inputs")
        self.outputs = self._ports(said, "outputs")
        self.attributes = [
            Attribute(
                _parameter_name(each["name"]),
                each.get("kind", "Int"),
                each.get("default"),
                "default" not in each and each.get("option", _REQUIRED) == _REQUIRED,
            )
            for each in said.get("attrs", ())
        ]
        self.value_inputs = {
            index
            for index, port in enumerate(self.inputs)
            if said["value_inputs"] >> index & 1 or "is_value" in port.said
        }
        self.infers_shapes: bool = said["infers_shapes"]
        self.infers_types: bool = said["infers_types"]
        self.tiles: bool = said["tiles"]
        self.launches_empty: bool = said.get("launches_empty", False)

    def _ports(self, common: Mapping[str, Any], side: str) -> list[Port]:
        own = {each["name"]: each for each in self.config.get(side, ())}
        ports = [{**each, **own.pop(each["name"], {})} for each in common.get(side, ())]
        return [Port(each) for each in ports or own.values()]

    @property
    def ports(self) -> list[Port]:
        return [*self.inputs, *self.outputs]

    def updated_input(self, output: Port) -> int | None:
        """Return the input that an output is, if it has the same name."""
        names = [port.name for port in self.inputs]
        return names.index(output.name) if output.name in names else None

    @cached_property
    def columns(self) -> list[Column]:
        """The combinations whose types all exist here."""
        return list(dict.fromkeys(itertools.islice(self._columns(), _MAX_COMBINATIONS)))

    def _columns(self) -> Iterator[Column]:
        said = [port.said for port in self.ports]
        width = max((len(each.get("types", ())) for each in said), default=0) or 1
        positions = {
            port.vendor_name: index for index, port in reversed(list(enumerate(self.ports)))
        }
        for index in range(width):
            formats = tuple(_entry(each, "formats", index, _FORMAT_ND)[0] for each in said)
            choices = [
                [None] if "type_follows" in each else _entry(each, "types", index, 0)
                for each in said
            ]
            for chosen in itertools.product(*choices):
                ids: list[Any] = [
                    chosen[positions[each["type_follows"]]] if type_id is None else type_id
                    for each, type_id in zip(said, chosen, strict=True)
                ]
                if all(type_id in _BY_ID for type_id in ids):
                    yield Column(tuple(_BY_ID[type_id] for type_id in ids), formats)

    def matching(self, dtypes: Sequence[DType | None]) -> list[Column]:
        """Return the columns that have these types, where None is any. Plain formats come first."""
        found = [
            column
            for column in self.columns
            if all(
                given in (None, listed)
                for given, listed in zip(dtypes, column.dtypes, strict=False)
            )
        ]
        return sorted(found, key=lambda column: sum(each != _FORMAT_ND for each in column.formats))


def _entry(said: Mapping[str, Any], key: str, index: int, default: int) -> Sequence[Any]:
    """Return what a port may have in one column. A list not by column goes with every one."""
    listed = said.get(key)
    if listed:
        return [listed[min(index, len(listed) - 1)]]
    return said.get(f"any_{key}") or [default]
