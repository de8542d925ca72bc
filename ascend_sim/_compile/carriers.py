"""How a value of each annotation crosses from Python, or from a caller, into compiled code."""

import ctypes
import struct
from collections.abc import Iterator, Sequence
from enum import EnumType
from functools import cache
from typing import Annotated, Any, TypeAlias, get_args, get_origin

from llvmlite import ir as llir
from numba.core import types

from ascend_sim._compile.layouts import WORD, Layout, Pointer, ctype_of, type_of
from ascend_sim._compile.units import Emitter

NO_STOP = (1 << 63) - 1
"""What Numba puts in a slice that has no stop."""

Word: TypeAlias = int | float
_INTEGERS = (types.Integer, types.Boolean, types.IntEnumMember)
_NUMBERS = (*_INTEGERS, types.Float)


def as_int64(value: int) -> int:
    return ctypes.c_int64(int(value)).value


def as_float(word: int) -> float:
    value: float = struct.unpack("d", struct.pack("q", word))[0]
    return value


def _cast(at: Emitter, value: llir.Value, given: types.Type, wanted: types.Type) -> llir.Value:
    given = given.dtype if isinstance(given, types.IntEnumMember) else types.unliteral(given)
    return at.context.cast(at.builder, value, given, wanted)


class Carrier:
    """An integer. Subclasses carry the other annotations."""

    type: types.Type = types.int64
    description = "an integer"

    def accepts(self, given: types.Type) -> bool:
        return isinstance(given, _INTEGERS)

    def convert(self, at: Emitter, given: types.Type, value: llir.Value) -> llir.Value:
        return _cast(at, value, given, self.type)

    def flatten(self, value: Any) -> Sequence[Word]:
        """Return the machine words that a Python value is passed in."""
        return (as_int64(value),)

    def restore(self, words: Iterator[int]) -> Any:
        """Return the Python value of the next words of a result."""
        return next(words)


class _Nothing(Carrier):
    type = types.none

    def accepts(self, given: types.Type) -> bool:
        return True

    def convert(self, at: Emitter, given: types.Type, value: llir.Value) -> llir.Value:
        return at.context.get_dummy_value()

    def flatten(self, value: object) -> Sequence[Word]:
        return (0,)

    def restore(self, words: Iterator[int]) -> None:
        return None


class _Truth(Carrier):
    """A bool, as a word, so that every field and argument is one word wide."""

    description = "True or False"

    def restore(self, words: Iterator[int]) -> bool:
        return bool(next(words))


class _Real(Carrier):
    type = types.float64
    description = "a number"

    def accepts(self, given: types.Type) -> bool:
        return isinstance(given, _NUMBERS)

    def flatten(self, value: float) -> Sequence[Word]:
        return (float(value),)

    def restore(self, words: Iterator[int]) -> float:
        return as_float(next(words))


class _Member(Carrier):
    def __init__(self, enum: Any) -> None:
        self.enum = enum
        self.description = f"a {enum.__name__}"

    def accepts(self, given: types.Type) -> bool:
        if isinstance(given, types.IntEnumMember):
            return given.instance_class is self.enum
        return isinstance(given, types.Integer)


class _Text(Carrier):
    """A string constant, as the address of its characters; or any other integer."""

    description = "a string constant"

    def accepts(self, given: types.Type) -> bool:
        return isinstance(given, (types.StringLiteral, *_INTEGERS))

    def convert(self, at: Emitter, given: types.Type, value: llir.Value) -> llir.Value:
        if isinstance(given, types.StringLiteral):
            return emit_text(at, given.literal_value)
        return super().convert(at, given, value)

    def flatten(self, value: str) -> Sequence[Word]:
        return (text_address(value),)


class _Slice(Carrier):
    type = types.slice3_type
    description = "a slice"

    def accepts(self, given: types.Type) -> bool:
        return isinstance(given, types.SliceType)

    def convert(self, at: Emitter, given: types.Type, value: llir.Value) -> llir.Value:
        return value

    def flatten(self, value: slice) -> Sequence[Word]:
        stop = NO_STOP if value.stop is None else value.stop
        return as_int64(value.start or 0), as_int64(stop), as_int64(value.step or 1)


class _Reference(Carrier):
    def __init__(self, hint: object) -> None:
        self.type = type_of(ctype_of(hint))

    def accepts(self, given: types.Type) -> bool:
        return bool(given == self.type)

    def flatten(self, value: Layout) -> Sequence[Word]:
        return (ctypes.addressof(value),)


class _Number(Carrier):
    """An integer or a float, as both, so that one compiled body serves every dtype exactly."""

    type = types.Tuple((types.int64, types.float64))
    description = "a number"

    def accepts(self, given: types.Type) -> bool:
        return isinstance(given, _NUMBERS) or given == self.type

    def convert(self, at: Emitter, given: types.Type, value: llir.Value) -> llir.Value:
        if given == self.type:
            return value
        real = _cast(at, value, given, types.float64)
        if isinstance(given, types.Float):
            saturate = llir.FunctionType(WORD, [real.type])
            name = "llvm.fptosi.sat.i64.f64"
            whole = at.builder.call(at.builder.module.declare_intrinsic(name, (), saturate), [real])
        else:
            whole = _cast(at, value, given, types.int64)
        return at.context.make_tuple(at.builder, self.type, [whole, real])

    def flatten(self, value: float) -> Sequence[Word]:
        if hasattr(value, "__index__"):
            return as_int64(value.__index__()), float(value)
        real = float(value)
        return (int(max(-NO_STOP - 1, min(real, NO_STOP))) if real == real else 0), real

    def restore(self, words: Iterator[int]) -> tuple[int, float]:
        return next(words), as_float(next(words))


class _Mask(Carrier):
    """A number of lanes, or one or two words of bits, as (is_bits, low, high)."""

    type = types.UniTuple(types.int64, 3)
    description = "an integer or a list of two integers"

    def accepts(self, given: types.Type) -> bool:
        items = tuple(given) if isinstance(given, types.BaseTuple) else (given,)
        fits = len(items) in (1, 2) and all(isinstance(item, _INTEGERS) for item in items)
        return fits or given == self.type

    def convert(self, at: Emitter, given: types.Type, value: llir.Value) -> llir.Value:
        if given == self.type:
            return value
        if isinstance(given, types.BaseTuple):
            items = [(item, at.builder.extract_value(value, n)) for n, item in enumerate(given)]
            words = [WORD(1), *(INTEGER.convert(at, *item) for item in items)]
        else:
            words = [WORD(0), INTEGER.convert(at, given, value)]
        return at.context.make_tuple(at.builder, self.type, [*words, WORD(0)][:3])

    def flatten(self, value: int | Sequence[int]) -> Sequence[Word]:
        words = (1, *value) if isinstance(value, Sequence) else (0, value)
        return [as_int64(word) for word in (*words, 0)[:3]]


class Items(Carrier):
    """A tuple of a fixed length."""

    def __init__(self, items: Sequence[Carrier], description: str = "a tuple") -> None:
        self.items = items
        self.type = types.Tuple([item.type for item in items])
        self.description = description

    def accepts(self, given: types.Type) -> bool:
        if not isinstance(given, types.BaseTuple) or len(given) != len(self.items):
            return False
        return all(item.accepts(part) for item, part in zip(self.items, given, strict=True))

    def convert(self, at: Emitter, given: types.Type, value: llir.Value) -> llir.Value:
        parts = [
            item.convert(at, given[index], at.builder.extract_value(value, index))
            for index, item in enumerate(self.items)
        ]
        return at.context.make_tuple(at.builder, self.type, parts)

    def flatten(self, value: Sequence[object]) -> Sequence[Word]:
        pairs = zip(self.items, value, strict=True)
        return [word for item, part in pairs for word in item.flatten(part)]

    def restore(self, words: Iterator[int]) -> tuple[object, ...]:
        return tuple(item.restore(words) for item in self.items)


INTEGER = Carrier()
NUMBER = _Number()
Number: TypeAlias = Annotated[float, NUMBER]
"""A scalar operand. `parts(number)` gives its integer and its float value."""
Element: TypeAlias = Annotated[Any, NUMBER]
"""A scalar result: an int or a float, as the tensor's dtype has it."""
MASK = _Mask()
Mask: TypeAlias = Annotated[int | Sequence[int], MASK]
"""The first so many lanes of a repeat, or `[lanes 0-63, lanes 64-127]` as bits."""
Detail: TypeAlias = Annotated[Any, _Text()]
"""An integer or a string constant, for a message."""

_PLAIN: dict[object, Carrier] = {
    int: INTEGER,
    bool: _Truth(),
    float: _Real(),
    str: _Text(),
    slice: _Slice(),
    type(None): _Nothing(),
}


@cache
def carrier_of(hint: Any) -> Carrier:
    if get_origin(hint) is Annotated:
        carrier: Carrier = get_args(hint)[1]
        return carrier
    if get_origin(hint) is tuple:
        return Items([carrier_of(item) for item in get_args(hint)])
    if hint in _PLAIN:
        return _PLAIN[hint]
    if get_origin(hint) is Pointer or issubclass(hint, Layout):
        return _Reference(hint)
    if isinstance(hint, EnumType):
        return _Member(hint)
    own: Carrier = hint.carrier()
    return own


def emit_text(at: Emitter, text: str) -> llir.Value:
    characters = at.context.insert_const_bytes(at.builder.module, _encode(text))
    return at.builder.ptrtoint(characters, WORD)


@cache
def _kept(text: str) -> ctypes.Array[ctypes.c_char]:
    return ctypes.create_string_buffer(_encode(text))


def _encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape") + b"\0"


def text_address(text: str) -> int:
    return ctypes.addressof(_kept(text))


def text_at(address: int) -> str:
    return ctypes.string_at(address).decode(errors="surrogateescape") if address else ""
