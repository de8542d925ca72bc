"""Structures in memory that both compiled code and Python can read and write."""

import ctypes
import operator
from collections.abc import Callable
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Protocol,
    TypeAlias,
    TypeVar,
    get_args,
    get_origin,
    get_type_hints,
)

from llvmlite import ir as llir
from numba.core import cgutils, types
from numba.core.datamodel import models
from numba.core.extending import register_model
from numba.core.imputils import lower_builtin, lower_getattr_generic, lower_setattr_generic
from numba.core.typing import signature
from numba.core.typing.templates import (
    AbstractTemplate,
    AttributeTemplate,
    Signature,
    infer_getattr,
    infer_global,
)

from ascend_sim._compile.callees import Values, primitive
from ascend_sim._compile.units import Emitter

T = TypeVar("T")
WORD = llir.IntType(64)
ADDRESS = llir.IntType(8).as_pointer()

_VECTOR = ctypes.c_double * 4
_VECTOR_BYTES = ctypes.sizeof(_VECTOR)
_SCALARS = {int: ctypes.c_int64, bool: ctypes.c_int64, float: ctypes.c_double}
_STORED_AS = {
    ctypes.c_int64: types.int64,
    ctypes.c_double: types.float64,
    ctypes.c_float: types.float32,
    ctypes.c_uint8: types.uint8,
    ctypes.c_uint16: types.uint16,
    ctypes.c_uint32: types.uint32,
}

if TYPE_CHECKING:
    UInt8: TypeAlias = int
    UInt16: TypeAlias = int
else:
    UInt8, UInt16 = ctypes.c_uint8, ctypes.c_uint16


class Pointer(Protocol[T]):
    """The address of some `T`s. `Annotated[Pointer[T], n]` puts n of them in a layout itself."""

    def __getitem__(self, index: int, /) -> T: ...

    def __setitem__(self, index: int, value: T, /) -> None: ...


class Layout(ctypes.Structure):
    """A structure whose fields are its annotations. Compiled code holds it by reference."""


L = TypeVar("L", bound=Layout)


def layout(cls: type[L]) -> type[L]:
    hints = get_type_hints(cls, include_extras=True)
    fields: list[tuple[str, Any]] = []

    def align() -> None:
        if gap := -sum(ctypes.sizeof(ctype) for _, ctype in fields) % _VECTOR_BYTES:
            fields.append((f"_gap{len(fields)}", ctypes.c_int64 * (gap // 8)))

    for name, hint in hints.items():
        if _has_vectors(ctype_of(hint)):
            align()
        fields.append((name, ctype_of(hint)))
    if any(_has_vectors(ctype) for _, ctype in fields):
        align()
    cls._fields_ = fields
    return cls


def _has_vectors(ctype: Any) -> bool:
    """Four floats are loaded as one, which is slow if they lie across two cache lines."""
    if issubclass(ctype, ctypes.Array):
        return ctype is _VECTOR or _has_vectors(ctype._type_)
    return any(_has_vectors(field) for _, field in getattr(ctype, "_fields_", ()))


def ctype_of(hint: Any) -> Any:
    if get_origin(hint) is Annotated:
        pointer, length = get_args(hint)
        return ctype_of(get_args(pointer)[0]) * length
    if get_origin(hint) is Pointer:
        return ctypes.POINTER(ctype_of(get_args(hint)[0]))
    return _SCALARS.get(hint, hint)


class RefType(types.Type):  # type: ignore[misc]
    """The address of a layout, or of the first of several values."""

    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"ref({target.__name__})")

    @property
    def key(self) -> object:
        return self.target


register_model(RefType)(models.OpaqueModel)


def type_of(ctype: Any) -> types.Type:
    """Return the type that compiled code gets when it reads a place of this C type."""
    if issubclass(ctype, ctypes.Structure):
        return RefType(ctype)
    if issubclass(ctype, ctypes.Array | ctypes._Pointer):
        return RefType(ctype._type_)
    return types.float64 if isinstance(_STORED_AS[ctype], types.Float) else types.int64


def _read(at: Emitter, ctype: Any, place: llir.Value) -> llir.Value:
    if issubclass(ctype, ctypes.Structure | ctypes.Array):
        return place
    stored = _STORED_AS.get(ctype, type_of(ctype))
    typed = at.builder.bitcast(place, at.context.get_value_type(stored).as_pointer())
    return at.context.cast(at.builder, at.builder.load(typed, align=1), stored, type_of(ctype))


def _write(at: Emitter, ctype: Any, place: llir.Value, given: types.Type, value: llir.Value) -> Any:
    if issubclass(ctype, ctypes.Structure | ctypes.Array):
        cgutils.raw_memcpy(at.builder, place, value, WORD(ctypes.sizeof(ctype)), 1)
    else:
        stored = at.context.cast(at.builder, value, given, _STORED_AS.get(ctype, type_of(ctype)))
        at.builder.store(stored, at.builder.bitcast(place, stored.type.as_pointer()), align=1)
    return at.context.get_dummy_value()


def _field(at: Emitter, ref: RefType, base: llir.Value, name: str) -> tuple[Any, llir.Value]:
    offset = offset_of(ref.target, name)
    return dict(ref.target._fields_)[name], at.builder.gep(base, [WORD(offset)])


def _element(at: Emitter, sig: Signature, values: Values) -> tuple[Any, llir.Value]:
    target = sig.args[0].target
    offset = at.builder.mul(values[1], WORD(ctypes.sizeof(target)))
    return target, at.builder.gep(values[0], [offset])


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = RefType

    def generic_resolve(self, ref: RefType, name: str) -> types.Type | None:
        ctype = dict(ref.target._fields_).get(name)
        return None if ctype is None else type_of(ctype)


@lower_getattr_generic(RefType)
def _get_field(context: Any, builder: Any, ref: RefType, base: Any, name: str) -> Any:
    at = Emitter(context, builder)
    return _read(at, *_field(at, ref, base, name))


@lower_setattr_generic(RefType)
def _set_field(context: Any, builder: Any, sig: Signature, values: Values, name: str) -> Any:
    at = Emitter(context, builder)
    return _write(at, *_field(at, sig.args[0], values[0], name), sig.args[1], values[1])


@infer_global(operator.getitem)
@infer_global(operator.setitem)
class _Elements(AbstractTemplate):  # type: ignore[misc]
    def generic(self, args: tuple[types.Type, ...], _: object) -> Signature | None:
        ref, _index, *stored = args
        if not isinstance(ref, RefType):
            return None
        element = type_of(ref.target)
        if stored:
            return signature(types.none, ref, types.int64, element)
        return signature(element, ref, types.int64)


@lower_builtin(operator.getitem, RefType, types.Integer)
def _get_element(context: Any, builder: Any, sig: Signature, values: Values) -> Any:
    at = Emitter(context, builder)
    return _read(at, *_element(at, sig, values))


@lower_builtin(operator.setitem, RefType, types.Integer, types.Any)
def _set_element(context: Any, builder: Any, sig: Signature, values: Values) -> Any:
    at = Emitter(context, builder)
    return _write(at, *_element(at, sig, values), sig.args[2], values[2])


def pointer_to(ctype: Any) -> Callable[[int], Any]:
    """Return a compiled function that sees an integer address as a pointer to `ctype`."""

    @primitive(lambda at, address: at.builder.inttoptr(address, ADDRESS), RefType(ctype))
    def pointer(address: int) -> Any: ...

    return pointer


def offset_of(cls: type[Layout], name: str) -> int:
    offset: int = getattr(cls, name).offset
    return offset


def field_place(at: Emitter, base: llir.Value, cls: type[Layout], name: str) -> llir.Value:
    """Return a pointer to an integer field, for code that is written in LLVM IR."""
    return at.builder.bitcast(_field(at, RefType(cls), base, name)[1], WORD.as_pointer())
