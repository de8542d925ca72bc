"""How a high-level call is declared: once, in the vendor's order, with its temporary buffer."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, TypeVar

from llvmlite import ir as llir
from numba.core import errors, types
from numba.core.typing.typeof import typeof

from ascend_sim._compile.callees import ArgTypes, Call, Callee, FieldSignature, Values
from ascend_sim._compile.carriers import INTEGER, Carrier, Word
from ascend_sim._compile.units import Emitter, Function
from ascend_sim._engine.isa.forms import Form, Instruction, declare
from ascend_sim._engine.isa.tensors import LocalTensor
from ascend_sim._engine.machine import tags

T = TypeVar("T")

ABSENT = -1
"""The owner of a tensor that is left out."""
ALL = -(1 << 62)
"""A count that is left out. No slip of a kernel's arithmetic gives it."""
_TEMPORARY = "temp_buffer"


class OrNone(Carrier):
    """An operand that may be None, for which the engine gets `absent`."""

    def __init__(self, plain: Carrier, absent: object) -> None:
        self.plain = plain
        self.absent = absent
        self.type = plain.type
        self.description = f"{plain.description} or None"

    def accepts(self, given: types.Type) -> bool:
        return given == types.none or self.plain.accepts(given)

    def convert(self, at: Emitter, given: types.Type, value: llir.Value) -> llir.Value:
        if given == types.none:
            given = typeof(self.absent)
            value = at.context.get_constant_generic(at.builder, given, self.absent)
        return self.plain.convert(at, given, value)

    def flatten(self, value: object) -> Sequence[Word]:
        return self.plain.flatten(self.absent if value is None else value)


NO_TENSOR = LocalTensor._of(0, 0, tags.UINT8, ABSENT)
Count: TypeAlias = Annotated[Any, OrNone(INTEGER, ALL)]
"""A number of elements. None stands for all of the source."""
OptionalTensor: TypeAlias = Annotated[Any, OrNone(LocalTensor.carrier(), NO_TENSOR)]


class _Rearranged(Callee):
    """A form whose temporary buffer comes later among its parameters, and may be left out."""

    is_pure = False

    def __init__(self, form: Form, position: int) -> None:
        self.name = form.name
        self.returns = form.returns
        self._form = form
        others = dict(form.parameters.parameters)
        temporary = others.pop(_TEMPORARY).replace(default=None)
        parameters = list(others.values())
        parameters.insert(position, temporary)
        self.parameters = FieldSignature(parameters)

    def _in_order(self, items: Sequence[T]) -> tuple[T, ...]:
        named = dict(zip(self.parameters.parameters, items, strict=True))
        return tuple(named[name] for name in self._form.parameters.parameters)

    def result_of(self, args: ArgTypes) -> types.Type:
        return self._form.result_of(self._in_order(args))

    def emit(self, at: Emitter, args: ArgTypes, values: Values) -> llir.Value:
        return self._form.emit(at, self._in_order(args), self._in_order(values))

    def __call__(self, *args: object) -> Any:
        return self._form(*self._in_order(args))


class LibraryCall(Instruction):
    """Its `temp_buffer` may be left out, or follow the required parameters as pyasc has it."""

    def resolve(self, args: ArgTypes, keywords: Mapping[str, types.Type]) -> Call:
        try:
            return super().resolve(args, keywords)
        except errors.TypingError:
            for form in self._rearranged():
                with suppress(errors.TypingError):
                    return form.resolve(args, keywords)
            raise

    def _rearranged(self) -> Iterator[_Rearranged]:
        for form in self.forms:
            parameters = form.parameters.parameters.values()
            required = sum(each.default is inspect.Parameter.empty for each in parameters)
            if _TEMPORARY in form.parameters.parameters:
                yield from (_Rearranged(form, n) for n in range(required - 1, len(parameters)))


def library_call(function: Function) -> Any:
    """Declare a high-level call, or one more form of it."""
    return declare(function, kind=LibraryCall)


if TYPE_CHECKING:
    from typing import overload as library_form
else:
    library_form = library_call

__all__ = ["library_form"]
