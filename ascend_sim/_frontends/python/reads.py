"""Everything that compiling a kernel reads: its code, and the values that it names.

The digest names the machine code, in memory and on disk. The places that were read are kept, so
that a launch can tell in microseconds whether the digest still holds.
"""

import dis
import hashlib
import inspect
import operator
from collections.abc import Iterable, Iterator, Mapping
from enum import Enum
from functools import lru_cache
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core import types
from numba.core.typing.typeof import typeof

from ascend_sim._compile.callees import Callee, CalleeType
from ascend_sim._compile.records import Value, ValueType
from ascend_sim._compile.routines import Routine
from ascend_sim._engine.isa.forms import Instruction
from ascend_sim._frontends.python.instances import is_kernel_class, unwrapped
from ascend_sim._frontends.python.printing import dump_tensor, printf
from ascend_sim._frontends.python.structs import Field

_PLAIN = (type(None), type(...), bool, int, float, complex, str, bytes, range, slice)
_LIBRARIES = ("builtins", "math", "_operator", "numpy")
"""Those whose functions Numba implements, so that a name says all."""
_MAX_EMBEDDED_BYTES = 10**6
"""Numba compiles in the address of a larger array, and not its values."""
_ABSENT = object()


@lru_cache(maxsize=1024)
def _dotted_names(code: CodeType) -> tuple[tuple[str, ...], ...]:
    """Return each global or captured name that some code loads, with the attributes after it."""
    chains: list[list[str]] = []
    is_open = False
    for step in dis.get_instructions(code):
        is_captured = step.opname in ("LOAD_DEREF", "LOAD_CLOSURE")
        if step.opname == "LOAD_GLOBAL" or (is_captured and step.argval in code.co_freevars):
            chains.append([step.argval])
            is_open = True
        elif step.opname in ("LOAD_ATTR", "LOAD_METHOD") and is_open and not step.is_jump_target:
            chains[-1].append(step.argval)
        elif step.opname != "EXTENDED_ARG":
            is_open = False
    inner = (_dotted_names(each) for each in code.co_consts if isinstance(each, CodeType))
    return tuple(dict.fromkeys([*map(tuple, chains), *(chain for each in inner for chain in each)]))


def _contents(cell: CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return _ABSENT


class Reads:
    """What the machine code of a kernel, for some argument types, is made from."""

    def __init__(self, *roots: object) -> None:
        self.is_portable = True
        """Whether the digest means the same in another process."""
        self._numbers: dict[int, int] = {}
        self._kept: list[object] = []
        self._names: dict[int, tuple[Mapping[str, Any], dict[str, object]]] = {}
        self._cells: list[tuple[CellType, object]] = []
        self._arrays: list[tuple[Any, bytes]] = []
        description = repr(self._all(roots))
        self.digest = hashlib.sha256(description.encode(errors="backslashreplace")).hexdigest()
        places = self._names.values()
        self._places = (
            [namespace.get for namespace, seen in places for _ in seen],
            [name for _, seen in places for name in seen],
            [value for _, seen in places for value in seen.values()],
        )

    def is_current(self) -> bool:
        getters, names, values = self._places
        if not all(map(operator.is_, map(operator.call, getters, names), values)):
            return False
        return all(_contents(cell) is value for cell, value in self._cells) and all(
            array.tobytes() == content for array, content in self._arrays
        )

    def _read(self, namespace: Mapping[str, Any], name: str) -> Any:
        _, seen = self._names.setdefault(id(namespace), (namespace, {}))
        seen[name] = namespace.get(name)
        return namespace.get(name, _ABSENT)

    def _all(self, values: Iterable[object]) -> list[object]:
        return list(map(self._describe, values))

    def _describe(self, value: Any) -> object:
        """Return plain data that differs for any two values that could compile differently."""
        if type(value) in _PLAIN or isinstance(value, np.dtype):
            return repr(value)
        if value is _ABSENT or value is inspect.Parameter.empty:
            return None
        if id(value) not in self._numbers:
            self._numbers[id(value)] = len(self._numbers)
            self._kept.append(value)
            return self._describe_new(value)
        return self._numbers[id(value)]

    def _describe_new(self, value: Any) -> object:
        match value:
            case Enum():
                return self._describe(type(value)), value.name
            case tuple():
                return self._describe(type(value)), self._all(value)
            case frozenset():
                return sorted(map(repr, value))
            case np.ndarray() | np.generic():
                return self._array(value)
            case CodeType():
                return self._code(value)
            case types.Type():
                return self._type(value)
            case type():
                return self._class(value)
            case Value():
                fields = [self._read(vars(value), name) for name in value._fields()]
                return self._describe(type(value)), self._all(fields)
            case Instruction():
                return self._describe(value.forms[0])
            case Routine():
                return value.function.__module__, value.function.__qualname__
            case Callee() if hasattr(value, "__wrapped__"):
                return self._kernel(value)
            case Callee() if value is printf or value is dump_tensor:
                return value.name
            case ModuleType():
                return self._whole_module(value)
            case BuiltinFunctionType() | np.ufunc() if _library_of(value) in _LIBRARIES:
                return _library_of(value), value.__name__
        self.is_portable = False
        return f"the object at {id(value)}"

    def _kernel(self, kernel: Any) -> object:
        function: FunctionType = kernel.__wrapped__
        defaults = [each.default for each in kernel.parameters.parameters.values()]
        named = list(self._named(function))
        return repr(kernel.options), self._describe(function.__code__), self._all(defaults), named

    def _named(self, function: FunctionType) -> Iterator[object]:
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        self._cells += [(cell, _contents(cell)) for cell in cells.values()]
        for name, *attributes in _dotted_names(function.__code__):
            if name in cells:
                value = _contents(cells[name])
            else:
                value = self._read(function.__globals__, name)
            for attribute in attributes:
                if not isinstance(value, ModuleType):
                    break
                module, value = value, getattr(value, attribute, _ABSENT)
                self._read(vars(module), attribute)
            yield self._describe(value)

    def _code(self, code: CodeType) -> object:
        place = code.co_filename, code.co_qualname, code.co_firstlineno, code.co_linetable
        counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags
        names = code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars
        body = code.co_code, code.co_exceptiontable, self._all(code.co_consts)
        return place, counts, names, body

    def _array(self, array: Any) -> object:
        content = array.tobytes()
        self._arrays.append((array, content))
        if array.nbytes > _MAX_EMBEDDED_BYTES or not array.flags.c_contiguous:
            self.is_portable = False
            return f"the array at {id(array)}"
        return type(array).__name__, repr(array.dtype), array.shape, content

    def _type(self, kind: Any) -> object:
        if isinstance(kind, CalleeType):
            return self._describe(kind.callee), self._describe(kind.receiver)
        cls = kind.cls if isinstance(kind, ValueType) else getattr(kind, "instance_class", None)
        if isinstance(kind, types.Module):
            return self._describe(kind.pymod)
        items = self._all(kind) if isinstance(kind, types.BaseTuple) else ()
        return str(kind), self._describe(cls), items

    def _class(self, cls: Any) -> object:
        name = cls.__module__, cls.__qualname__
        if issubclass(cls, Enum):
            return name, [(each, repr(member.value)) for each, member in cls.__members__.items()]
        if issubclass(cls, tuple) and hasattr(cls, "_fields"):
            return name, cls._fields, self._all(getattr(cls, "_field_defaults", {}).values())
        if is_kernel_class(cls):
            return name, [list(self._members(base)) for base in cls.__mro__[:-1]]
        if not issubclass(cls, Value):
            return name
        fields = [
            (each, self._all([field.dtype if isinstance(field, Field) else None, field.type]))
            for each, field in cls._fields().items()
        ]
        constructor = getattr(typeof(cls).callee, "parameters", inspect.Signature())
        defaults = [each.default for each in constructor.parameters.values()]
        members = inspect.getmembers_static(cls, lambda each: isinstance(each, Callee | property))
        methods = [(each, getattr(member, "fget", member)) for each, member in members]
        jitted = [(each, self._describe(f)) for each, f in methods if isinstance(f, Callee)]
        return (
            name,
            [base.__qualname__ for base in cls.__mro__],
            fields,
            self._all(defaults),
            jitted,
        )

    def _members(self, cls: type) -> Iterator[object]:
        for name in list(vars(cls)):
            member = self._read(vars(cls), name)
            is_private = name.startswith("__") and name != "__init__"
            if not (is_private or inspect.isfunction(unwrapped(member))):
                yield name, type(member).__name__, self._describe(unwrapped(member))

    def _whole_module(self, module: ModuleType) -> object:
        """A module that is passed around could have any of its members read."""
        self.is_portable = False
        members = [self._read(vars(module), name) for name in list(vars(module))]
        self._kept += members
        return [
            self._describe(each) if isinstance(each, Callee | Value | np.ndarray) else id(each)
            for each in members
        ]


def _library_of(function: object) -> str:
    return "numpy" if isinstance(function, np.ufunc) else str(function.__module__)
