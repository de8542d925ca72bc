"""A kernel's arguments, as the types to compile for and the words to pass."""

import dataclasses
import struct
from collections import namedtuple
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import cache
from typing import Any, cast

import numpy as np
from numba.core import types

from ascend_sim._base.dtypes import DType
from ascend_sim._base.errors import UsageError
from ascend_sim._base.findings import Finding
from ascend_sim._base.memos import Memo
from ascend_sim._base.tensors import is_memory
from ascend_sim._compile.callees import Callee
from ascend_sim._compile.carriers import Word, as_int64
from ascend_sim._compile.records import Value, ValueType
from ascend_sim._engine.isa.dtypes import DataType
from ascend_sim._frontends.python.guards import INT32_LIMIT
from ascend_sim._frontends.python.structs import Struct, has_wide_field, overflows
from ascend_sim._runtime.memory import GlobalMemory


@cache
def _tuple_class(name: str, fields: tuple[str, ...]) -> Any:
    return namedtuple(name, fields, module=__name__.partition(".")[2])


@cache
def _tuple_type(items: tuple[types.Type, ...], cls: type) -> types.Type:
    return types.BaseTuple.from_types(items, cls)


@cache
def _integers_type(count: int, cls: type) -> types.Type:
    """Most of a tiling is small integers, which need not be looked at one by one."""
    return _tuple_type((types.int64,) * count, cls)


_value_type = cache(ValueType)
_parts: "Memo[_Part]" = Memo()


class Arguments:
    """The values that the kernel's parameters get, in the forms that compiled code takes."""

    def __init__(self, given: dict[str, object]) -> None:
        self.memory = GlobalMemory(dict(_tensors_in(given)))
        parts = [self._part(name, value) for name, value in given.items()]
        self.values = tuple([part.value for part in parts])
        self.types = tuple([part.type for part in parts])
        self.packed = b"".join([part.packed for part in parts])
        self.findings = [finding for part in parts for finding in part.findings]
        self.are_narrow = all(part.is_narrow for part in parts)
        """Whether every integer is one that pyasc would hold in 32 bits."""

    def _part(self, name: str, value: Any) -> "_Part":
        pointers = self.memory.pointers
        if name in pointers:
            value = pointers[name]
        elif f"{name}[0]" in pointers:
            value = [pointers[f"{name}[{index}]"] for index in range(len(value))]
        if known := _parts.get(id(value)):
            return known
        part = _Part(name, value)
        if name in pointers or (part.is_constant and not part.findings):
            _parts.keep(id(value), part, holding=value)
        return part


class _Part:
    """One argument."""

    def __init__(self, name: str, value: object) -> None:
        self.findings: list[Finding] = []
        self.is_narrow = True
        self.is_constant = True
        """Whether nothing within the argument can be changed."""
        self._words: list[Word] = []
        self.value, self.type = self._take(name, value)
        layout = "".join(["d" if type(word) is float else "q" for word in self._words])
        self.packed = struct.pack(layout, *self._words)

    def _take(self, name: str, value: Any) -> tuple[object, types.Type]:
        if type(value) is int:
            return self._take_integer(name, value)
        if isinstance(value, (tuple, list)):
            self.is_constant &= isinstance(value, tuple)
            return self._take_items(
                name, value, type(value) if hasattr(value, "_fields") else tuple
            )
        if type(value) is bool:
            self._words.append(value)
            return value, types.boolean
        if isinstance(value, Value):
            self.is_constant = False
            return self._take_value(value)
        if isinstance(value, np.bool_):
            self._words.append(int(value))
            return bool(value), types.boolean
        if isinstance(value, IntEnum):
            self._words.append(int(value))
            return value, types.IntEnumMember(type(value), types.int64)
        if isinstance(value, int | np.integer):
            self.is_narrow &= np.asarray(value).itemsize < 8
            self._words.append(as_int64(int(value)))
            return int(value), types.int64
        if isinstance(value, float | np.floating):
            self._words.append(float(value))
            return float(value), types.float64
        if value is None or isinstance(value, Callee):
            self._words.append(0)
            return value, types.none if value is None else value.type
        self.is_constant = False
        return self._take(name, _plain(name, value))

    def _take_integer(self, name: str, value: int) -> tuple[object, types.Type]:
        if not -INT32_LIMIT <= value < INT32_LIMIT:
            if not -(1 << 63) <= value < 1 << 64:
                raise UsageError(f"{name} is {value}, which does not fit in 64 bits")
            self.is_narrow = False
            self.findings.append(
                Finding(
                    kind="integer-overflow",
                    severity="warning",
                    message=f"{name} is {value:,}, and pyasc passes an int in 32 bits",
                    hint="pass it as numpy.int64, or in a 64-bit Field",
                )
            )
        self._words.append(value if value < 1 << 63 else as_int64(value))
        return value, types.int64

    def _take_items(self, name: str, items: Any, cls: Any) -> tuple[object, types.Type]:
        if (
            set(map(type, items)) == {int}
            and -INT32_LIMIT <= min(items) <= max(items) < INT32_LIMIT
        ):
            self._words.extend(items)
            return (tuple(items) if cls is tuple else items), _integers_type(len(items), cls)
        labels = getattr(cls, "_fields", None) or range(len(items))
        pairs = [
            self._take(f"{name}.{label}", item) for label, item in zip(labels, items, strict=True)
        ]
        values = [value for value, _ in pairs]
        kind = _tuple_type(tuple(kind for _, kind in pairs), cls)
        return (tuple(values) if cls is tuple else cls._make(values)), kind

    def _take_value(self, value: Value) -> tuple[object, types.Type]:
        if isinstance(value, Struct):
            self.findings.extend(overflows(value))
            self.is_narrow &= not has_wide_field(value)
        for name, field in value._fields().items():
            self._words.extend(field.flatten(getattr(value, name)))
        return value, _value_type(type(value), value._elements())


def _tensors_in(given: dict[str, object]) -> Iterator[tuple[str, object]]:
    """Yield the arguments that are tensors, and the items of those that are tensor lists."""
    for name, value in given.items():
        if is_memory(value):
            yield name, value
        elif type(value) in (list, tuple):
            items = list(cast(Iterable[object], value))
            if all(map(is_memory, items)):
                yield from ((f"{name}[{index}]", item) for index, item in enumerate(items))
            elif any(map(is_memory, items)):
                raise UsageError(f"{name} holds both tensors and other values; pass them apart")


def _plain(name: str, value: Any) -> object:
    """Return the value that stands for a host object in a kernel."""
    if isinstance(value, DType | np.dtype) or (
        isinstance(value, type) and issubclass(value, np.generic)
    ):
        return DataType(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type) and not is_memory(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif isinstance(value, np.void) and value.dtype.names:
        fields = {field: value[field] for field in value.dtype.names}
    elif isinstance(value, np.ndarray) and value.ndim == 1 and "." in name:
        return tuple(value)
    else:
        raise UsageError(
            f"{name} is a {type(value).__name__}; a kernel takes tensors, numbers, dtypes, enums, "
            "tuples, tiling structs and other kernels"
        )
    return _tuple_class(type(value).__name__, tuple(fields))(**fields)
