"""Small structures that compiled code passes by value, without reference counts."""

import inspect
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, Self, dataclass_transform, get_type_hints

from llvmlite import ir as llir
from numba.core import cgutils, types
from numba.core.datamodel import models
from numba.core.extending import register_model, typeof_impl
from numba.core.imputils import lower_builtin, lower_cast, lower_constant, lower_getattr_generic
from numba.core.typing import signature
from numba.core.typing.templates import (
    AbstractTemplate,
    AttributeTemplate,
    Signature,
    infer_getattr,
    infer_global,
)

from ascend_sim._compile.callees import (
    ArgTypes,
    CallableType,
    Callee,
    CalleeType,
    FieldSignature,
    Values,
    refuse,
)
from ascend_sim._compile.carriers import Carrier, Word, carrier_of
from ascend_sim._compile.units import Emitter


class _ValueMeta(type):
    """Lets Numba recognise the classes themselves."""


@cache
def _annotated_fields(cls: type) -> dict[str, Carrier]:
    hints = get_type_hints(cls, include_extras=True)
    return {name: carrier_of(hint) for name, hint in hints.items()}


class Value(metaclass=_ValueMeta):
    """Fields, named by annotations. In Python an instance is an ordinary mutable object."""

    @classmethod
    def _fields(cls) -> dict[str, Carrier]:
        return _annotated_fields(cls)

    @classmethod
    def carrier(cls) -> Carrier:
        return _ValueCarrier(cls)

    @classmethod
    def _of(cls, *fields: object) -> Self:
        """Make an instance from its fields, whatever the public constructor takes."""
        value = object.__new__(cls)
        vars(value).update(zip(cls._fields(), fields, strict=True))
        return value

    def __reduce__(self) -> tuple[object, tuple[object, ...]]:
        return self._of, tuple(getattr(self, name) for name in self._fields())

    def _elements(self) -> types.Type | None:
        """Return the type that a scalar read gives, for a value that has a dtype."""
        return None


@dataclass_transform()
class Record(Value):
    """A value whose constructor takes its fields."""

    if not TYPE_CHECKING:

        def __init__(self, *args: object, **keywords: object) -> None:
            bound = _constructor(type(self)).parameters.bind(*args, **keywords)
            bound.apply_defaults()
            vars(self).update(bound.arguments)

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in self._fields())
        return f"{type(self).__name__}({fields})"


class ValueType(CallableType):
    """The type of a `Value`. `elements` is int64 or float64 for one whose dtype is known."""

    def __init__(self, cls: type[Value], elements: types.Type | None = None) -> None:
        self.cls = cls
        self.elements = elements
        suffix = {None: "", types.int64: " of integers", types.float64: " of floats"}
        super().__init__(cls.__name__ + suffix.get(elements, " of integers or floats"))

    @property
    def key(self) -> object:
        return self.cls, self.elements

    def unify(self, _: object, other: types.Type) -> "ValueType | None":
        if not isinstance(other, ValueType) or other.cls is not self.cls:
            return None
        known = {self.elements, other.elements} - {None}
        return ValueType(self.cls, known.pop() if len(known) == 1 else types.Any)

    def method(self, name: str) -> Callee | None:
        member = inspect.getattr_static(self.cls, name, None)
        return member if isinstance(member, Callee) else None

    def get_call_type(
        self, context: object, args: ArgTypes, keywords: Mapping[str, types.Type]
    ) -> Signature:
        method = self.method("__call__")
        if method is None:
            raise refuse(f"a {self} cannot be called")
        return CalleeType(method, self).get_call_type(context, args, keywords)


@register_model(ValueType)
class _ValueModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: object, value: ValueType) -> None:
        fields = value.cls._fields().values()
        super().__init__(manager, value, [(f"f{n}", field.type) for n, field in enumerate(fields)])


class _ValueCarrier(Carrier):
    def __init__(self, cls: type[Value]) -> None:
        self.cls = cls
        self.type = ValueType(cls)
        self.description = f"a {cls.__name__}"

    def accepts(self, given: types.Type) -> bool:
        return isinstance(given, ValueType) and issubclass(given.cls, self.cls)

    def convert(self, at: Emitter, given: types.Type, value: llir.Value) -> llir.Value:
        # A subclass adds its fields after those that it inherits.
        fields = [at.builder.extract_value(value, n) for n in range(len(self.cls._fields()))]
        return cgutils.make_anonymous_struct(at.builder, fields)

    def flatten(self, value: Value) -> Sequence[Word]:
        fields = self.cls._fields().items()
        return [word for name, field in fields for word in field.flatten(getattr(value, name))]

    def restore(self, words: Iterator[int]) -> Value:
        return self.cls._of(*[field.restore(words) for field in self.cls._fields().values()])


class _Constructor(Callee):
    def __init__(self, cls: type[Value]) -> None:
        self.cls = cls
        self.name = cls.__name__
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        empty = inspect.Parameter.empty
        defaults = {name: getattr(cls, name, empty) for name in cls._fields()}
        fields = [inspect.Parameter(name, kind, default=value) for name, value in defaults.items()]
        self.parameters = FieldSignature(fields)

    def result_of(self, args: ArgTypes) -> types.Type:
        for (name, field), given in zip(self.cls._fields().items(), args, strict=True):
            if not field.accepts(given):
                shown = types.unliteral(given)
                raise refuse(f"{self.name}: {name} must be {field.description}, not {shown}")
        return ValueType(self.cls)

    def emit(self, at: Emitter, args: ArgTypes, values: Values) -> llir.Value:
        triples = zip(self.cls._fields().values(), args, values, strict=True)
        fields = [field.convert(at, given, value) for field, given, value in triples]
        return cgutils.make_anonymous_struct(at.builder, fields)

    def member(self, name: str) -> Callee | None:
        return self if name == "_of" else None


_constructor = cache(_Constructor)


class _ClassType(CalleeType):
    """A class whose `__new__` is an instruction, which takes the class as its receiver."""

    def __init__(self, cls: type[Value], new: Callee) -> None:
        super().__init__(new, _constructor(cls).type)


register_model(_ClassType)(models.OpaqueModel)


@typeof_impl.register(_ValueMeta)
def _type_of_class(cls: type[Value], _: object) -> CalleeType:
    new = inspect.getattr_static(cls, "__new__")
    return _ClassType(cls, new) if isinstance(new, Callee) else _constructor(cls).type


typeof_impl.register(Value)(lambda value, _: ValueType(type(value), value._elements()))
lower_cast(ValueType, ValueType)(lambda _context, _builder, _source, _target, value: value)


@lower_constant(ValueType)
def _constant(context: Any, builder: Any, kind: ValueType, value: Value) -> llir.Value:
    fields = []
    for name, field in kind.cls._fields().items():
        item = getattr(value, name)
        # A flag travels as a whole word.
        word = int(item) if isinstance(item, bool) else item
        fields.append(context.get_constant_generic(builder, field.type, word))
    return cgutils.make_anonymous_struct(builder, fields)


def _getter(kind: ValueType, name: str) -> Callee | None:
    member = inspect.getattr_static(kind.cls, name, None)
    getter = member.fget if isinstance(member, property) else None
    return getter if isinstance(getter, Callee) else None


@infer_getattr
class _Attributes(AttributeTemplate):  # type: ignore[misc]
    key = ValueType

    def generic_resolve(self, kind: ValueType, name: str) -> types.Type:
        if name in kind.cls._fields():
            return kind.cls._fields()[name].type
        if method := kind.method(name):
            return CalleeType(method, kind)
        if getter := _getter(kind, name):
            return getter.resolve((kind,), {}).result
        raise refuse(f"a {kind.cls.__name__} has no attribute {name!r} in a kernel")


@lower_getattr_generic(ValueType)
def _get_attribute(context: Any, builder: Any, kind: ValueType, value: Any, name: str) -> Any:
    if name in kind.cls._fields():
        return builder.extract_value(value, list(kind.cls._fields()).index(name))
    if getter := _getter(kind, name):
        return getter.resolve((kind,), {}).callee.emit(Emitter(context, builder), (kind,), [value])
    return value


@infer_getattr
class _Members(AttributeTemplate):  # type: ignore[misc]
    key = CalleeType

    def generic_resolve(self, kind: CalleeType, name: str) -> types.Type | None:
        owner = kind.receiver.callee if isinstance(kind.receiver, CalleeType) else kind.callee
        member = owner.member(name)
        return None if member is None else member.type


lower_getattr_generic(CalleeType)(lambda context, *_: context.get_dummy_value())


def _forward(function: Callable[..., object], method_name: str) -> None:
    """Make an operator call a value's method of this name."""

    class Template(AbstractTemplate):  # type: ignore[misc]
        def generic(self, args: ArgTypes, _: object) -> Signature | None:
            method = args[0].method(method_name) if isinstance(args[0], ValueType) else None
            return None if method is None else signature(method.resolve(args, {}).result, *args)

    def emit(context: Any, builder: Any, sig: Signature, values: Values, loc: Any = None) -> Any:
        call = sig.args[0].method(method_name).resolve(sig.args, {})
        return call.callee.emit(Emitter(context, builder, loc), sig.args, values)

    infer_global(function)(Template)
    lower_builtin(function, ValueType, types.Any)(emit)


_forward(operator.getitem, "__getitem__")
_forward(operator.add, "__add__")
_forward(operator.iadd, "__add__")
_forward(operator.eq, "_equals")
_forward(operator.ne, "_differs")
