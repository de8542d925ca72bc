"""A C++ kernel's arguments, as the bytes of each parameter and the tensors behind its pointers."""

import ctypes
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from ascend_sim._base.dtypes import DType
from ascend_sim._base.errors import UsageError
from ascend_sim._base.findings import Finding, overflow
from ascend_sim._base.tensors import Array, Unwritten, address_of, is_memory, spec_of
from ascend_sim._engine.machine import tags
from ascend_sim._frontends.cpp.runtime import Windows
from ascend_sim._frontends.cpp.structs import packed_fields
from ascend_sim._frontends.python.structs import Field, Struct, overflows
from ascend_sim._runtime.memory import GlobalMemory

_STRUCT_ALIGNMENT = 8
_SCALAR_EXTENT = 0xFFFF_FFFF
"""What stands for the shape of a tensor of rank 0 in a list."""


class Passing(IntEnum):
    POINTER = 0
    NUMBER = 1
    STRUCT = 2


@dataclass(frozen=True)
class Parameter:
    name: str
    passing: Passing
    size: int
    dtype: DType | None


class Arguments:
    """`layout` gives a parameter's struct, for tiling data that is given by its fields' names."""

    def __init__(
        self, given: Mapping[Parameter, Any], layout: Callable[[Parameter], np.dtype[Any]]
    ) -> None:
        self.findings: list[Finding] = []
        self._layout = layout
        self._tensors: dict[str, Any] = {}
        self._lists: list[tuple[Array, list[str]]] = []
        values = [self._take(parameter, value) for parameter, value in given.items()]
        self.memory = GlobalMemory(self._tensors)
        sizes = [tensor.spec.nbytes for tensor in self.memory.tensors]
        self.windows = Windows(len(sizes), max(sizes, default=0))
        self.pointers = {
            name: self.windows.pointer(index) for index, name in enumerate(self._tensors)
        }
        for addresses, names in self._lists:
            addresses[:] = [self.pointers[name] for name in names]
        self._values = [
            np.array(self.pointers[value], np.uint64) if isinstance(value, str) else value
            for value in values
        ]
        self._addresses = (ctypes.c_uint64 * len(values))(*map(address_of, self._values))
        self.address = ctypes.addressof(self._addresses)

    def _take(self, parameter: Parameter, value: Any) -> Array | str:
        """Return a parameter's bytes, or the name of the tensor that it points to."""
        name = parameter.name
        if parameter.passing is Passing.NUMBER:
            return self._number(parameter, value)
        if parameter.passing is Passing.STRUCT:
            return self._by_value(parameter, self._struct(parameter, value))
        if value is None:
            return np.zeros(1, np.uint64)
        if (
            isinstance(value, list | tuple)
            and all(map(is_memory, value))
            and not hasattr(value, "_fields")
        ):
            self._tensors[name] = self._list(name, value)
        elif is_memory(value) and not _is_record(value):
            self._require_elements(parameter, value)
            self._tensors[name] = value
        else:
            self._tensors[name] = np.frombuffer(self._struct(parameter, value), np.uint8)
        return name

    def _number(self, parameter: Parameter, value: Any) -> Array:
        name, dtype = parameter.name, parameter.dtype
        assert dtype is not None
        try:
            if not dtype.is_integer:
                with np.errstate(over="ignore"):
                    return np.array(float(value)).astype(dtype.numpy)
            whole = operator.index(value)
        except (TypeError, ValueError):
            raise UsageError(
                f"{name} is a {type(value).__name__}, and the kernel takes {dtype}"
            ) from None
        kept = np.array(whole % (1 << 64), np.uint64).astype(dtype.numpy)
        if int(kept) != whole:
            self.findings.append(overflow(name, whole, dtype.name, int(kept)))
        return kept

    def _require_elements(self, parameter: Parameter, tensor: Any) -> None:
        """Refuse floats behind a pointer to other floats. Kernels often reinterpret the rest."""
        wanted, given = parameter.dtype, _spec(tensor).dtype
        if wanted and wanted.category == given.category == "float" and wanted is not given:
            raise UsageError(
                f"{parameter.name} is {given}, and the kernel takes a pointer to {wanted}"
            )

    def _struct(self, parameter: Parameter, value: Any) -> bytes:
        if isinstance(value, bytes | bytearray | memoryview | ctypes.Structure):
            return bytes(value)
        if _is_record(value):
            return bytes(value.tobytes())
        if isinstance(value, Struct):
            self.findings += overflows(value)
            return np.array(_record_of(value), _layout_of(type(value))).tobytes()
        fields = value._asdict() if hasattr(value, "_asdict") else value
        if isinstance(fields, Mapping):
            data, findings = packed_fields(self._layout(parameter), fields)
            self.findings += findings
            return data
        tensors = (
            "a tensor, a list of tensors, None, " if parameter.passing is Passing.POINTER else ""
        )
        raise UsageError(
            f"{parameter.name} is a {type(value).__name__}; it takes {tensors}bytes, a dict, "
            "an asc.Struct or a NumPy record"
        )

    def _by_value(self, parameter: Parameter, data: bytes) -> Array:
        if -len(data) // _STRUCT_ALIGNMENT != -parameter.size // _STRUCT_ALIGNMENT:
            raise UsageError(
                f"{parameter.name} has {len(data)} bytes, and the kernel's struct {parameter.size}"
            )
        return np.frombuffer(data.ljust(parameter.size, b"\0"), np.uint8).copy()

    def _list(self, name: str, tensors: Sequence[Any]) -> Array:
        """Return the descriptor that `ListTensorDesc` reads. Its entries are equally long."""
        shapes = [_spec(tensor).shape for tensor in tensors]
        rank = max(map(len, shapes), default=0)
        words = [0]
        for index, shape in enumerate(shapes):
            padded = (1,) * (rank - len(shape)) + shape
            words += [index << 32 | rank, *(padded or [_SCALAR_EXTENT])]
        words[0] = 8 * len(words)
        descriptor = np.array(words + [0] * max(len(tensors), 1), np.uint64)
        names = [f"{name}[{index}]" for index in range(len(tensors))]
        self._tensors.update(zip(names, tensors, strict=True))
        self._lists.append((descriptor[len(words) :][: len(names)], names))
        view = descriptor.view()
        view.flags.writeable = False
        return view


def parameter_of(name: str, passing: int, size: int, tag: int) -> Parameter:
    return Parameter(name, Passing(passing), size, tags.dtype_of(tag) if tag else None)


def _is_record(value: object) -> bool:
    return isinstance(value, np.void | np.ndarray) and value.dtype.names is not None


def _spec(tensor: Any) -> Any:
    return spec_of(tensor.tensor if isinstance(tensor, Unwritten) else tensor)


def _layout_of(struct: type[Struct]) -> np.dtype[Any]:
    members = [(name, _member_type(field)) for name, field in struct._fields().items()]
    return np.dtype(members, align=True)


def _member_type(field: Any) -> np.dtype[Any]:
    if isinstance(field, Field):
        return tags.dtype_of(field.dtype._tag).numpy
    return _layout_of(field.cls)


def _record_of(struct: Struct) -> tuple[object, ...]:
    return tuple(
        field.kept(getattr(struct, name))
        if isinstance(field, Field)
        else _record_of(getattr(struct, name))
        for name, field in struct._fields().items()
    )
