"""Tiling structs whose fields declare their width."""

import copy
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any, ClassVar

import numpy as np
from llvmlite import ir as llir
from numba.core import types

from ascend_sim._base.errors import UsageError
from ascend_sim._base.findings import Finding, overflow
from ascend_sim._compile.callees import Callee
from ascend_sim._compile.carriers import Carrier, Word, carrier_of, emit_text
from ascend_sim._compile.layouts import WORD
from ascend_sim._compile.records import Record
from ascend_sim._compile.units import Emitter
from ascend_sim._engine.isa.dtypes import DataType
from ascend_sim._engine.isa.forms import emit_site, leave_site
from ascend_sim._engine.isa.system import narrowed
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.current import attached

_REQUIRED: Any = object()


class Field(Carrier):
    """A field of a `Struct`. A value that does not fit `dtype` is an `integer-overflow`."""

    def __init__(
        self, dtype: DataType, default: float = _REQUIRED, name: str = "", enum: str = ""
    ) -> None:
        self.dtype = dtype
        self.default = default
        self._plain = carrier_of(float if dtype.is_float() else int)
        self.type = self._plain.type
        self.description = self._plain.description

    def __set_name__(self, owner: type, name: str) -> None:
        self.label = f"{owner.__name__}.{name}"

    def accepts(self, given: types.Type) -> bool:
        return self._plain.accepts(given)

    def convert(self, at: Emitter, given: types.Type, value: llir.Value) -> llir.Value:
        plain = self._plain.convert(at, given, value)
        if self.dtype.is_float():
            return plain
        assert isinstance(narrowed, Callee)
        emit_site(at)
        values = [emit_text(at, self.label), plain, WORD(self.dtype._tag)]
        return narrowed.emit(at, (types.int64,) * 3, values)

    def kept(self, value: Any) -> Any:
        """Return what the chip would hold of a value."""
        if self.dtype.is_float():
            return float(np.array(value, tags.dtype_of(self.dtype._tag).numpy))
        half = 1 << tags.bits_of(self.dtype._tag) - 1
        low = -half if self.dtype.is_signed() else 0
        return (int(value) - low) % (2 * half) + low

    def flatten(self, value: float) -> tuple[Word, ...]:
        return tuple(self._plain.flatten(self.kept(value)))


class StructField:
    """A field that is another `Struct`."""

    def __init__(self, struct_cls: type["Struct"], default: object = None, name: str = "") -> None:
        self.struct_cls = struct_cls
        has_defaults = all(hasattr(struct_cls, field) for field in struct_cls._fields())
        self.default = default or (struct_cls() if has_defaults else _REQUIRED)


class Struct(Record):
    """A tiling struct, as pyasc has them: `length = asc.Field(asc.uint32, default=0)`."""

    _declared: ClassVar[dict[str, Carrier]]

    def __init_subclass__(cls, pack: int = 8) -> None:
        declared = {
            name: field
            for name, field in vars(cls).items()
            if isinstance(field, Field | StructField)
        }
        for name, field in declared.items():
            if field.default is _REQUIRED:
                delattr(cls, name)
            else:
                setattr(cls, name, field.default)
        if not declared:
            raise UsageError(f"struct {cls.__name__} needs at least one Field")
        cls._declared = {
            name: field if isinstance(field, Field) else field.struct_cls.carrier()
            for name, field in declared.items()
        }

    @classmethod
    def _fields(cls) -> dict[str, Carrier]:
        return cls._declared

    def __init__(self, *args: object, **keywords: object) -> None:
        super().__init__(*args, **keywords)
        for name, value in vars(self).items():
            is_default = isinstance(value, Struct) and value is getattr(type(self), name, None)
            self._assign(name, copy.deepcopy(value) if is_default else value, sys._getframe(1))

    def __setattr__(self, name: str, value: object) -> None:
        self._assign(name, value, sys._getframe(1))

    def _assign(self, name: str, value: Any, caller: FrameType) -> None:
        """Check a width at once in a kernel that runs as Python. The host's waits for a launch."""
        field = self._fields().get(name)
        if isinstance(field, Field) and field.dtype.is_int() and (core := attached()):
            leave_site(core, caller)
            value = narrowed(field.label, value, field.dtype._tag)
        elif isinstance(field, Field) and field.dtype.is_float() and attached():
            value = float(value)
        vars(self)[name] = value

    def _leaves(self) -> Iterator[tuple[Field, Any]]:
        for name, field in self._fields().items():
            value = getattr(self, name)
            yield from [(field, value)] if isinstance(field, Field) else value._leaves()


def overflows(struct: Struct) -> Iterator[Finding]:
    for field, value in struct._leaves():
        if field.dtype.is_int() and field.kept(value) != value:
            yield overflow(field.label, value, field.dtype, field.kept(value))


def has_wide_field(struct: Struct) -> bool:
    return any(field.dtype.sizeof() == 8 for field, _ in struct._leaves())
