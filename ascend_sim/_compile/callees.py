"""Python objects that compiled code can call, with keywords, defaults and the caller's line."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ParamSpec, TypeAlias, TypeVar, cast

from llvmlite import ir as llir
from numba.core import errors, types
from numba.core.datamodel import models
from numba.core.extending import register_model, typeof_impl
from numba.core.imputils import lower_builtin, lower_cast, lower_constant
from numba.core.typing import signature
from numba.core.typing.templates import Signature
from numba.core.typing.typeof import typeof

from ascend_sim._compile.units import Emitter

P = ParamSpec("P")
R = TypeVar("R")
ArgTypes: TypeAlias = tuple[types.Type, ...]
Values: TypeAlias = Sequence[llir.Value]

REFUSAL_MARK = "\x1f"
"""Brackets our own messages, because Numba re-raises typing errors as part of a longer text."""


class FieldSignature(inspect.Signature):
    """Allows a parameter without a default after one with a default, as tiling structs do."""

    def __init__(self, parameters: Sequence[inspect.Parameter], **options: Any) -> None:
        super().__init__(parameters, __validate_parameters__=False, **options)


def refuse(reason: str) -> errors.TypingError:
    return errors.TypingError(f"{REFUSAL_MARK}{reason}{REFUSAL_MARK}")


@dataclass(frozen=True)
class Call:
    """A call that has been typed."""

    callee: "Callee"
    """What to emit: the callee itself, or the form of it that fits."""
    args: ArgTypes
    result: types.Type


class Callee:
    """Something callable from compiled code."""

    name: str
    parameters: inspect.Signature

    def resolve(self, args: ArgTypes, keywords: Mapping[str, types.Type]) -> Call:
        """Type a call, or raise `refuse(...)`."""
        bound = self.bind(args, keywords)
        return Call(self, bound, self.result_of(bound))

    def bind(self, args: ArgTypes, keywords: Mapping[str, types.Type]) -> ArgTypes:
        try:
            given = self.parameters.bind(*args, **keywords).arguments
        except TypeError as error:
            raise refuse(f"{self.name}(): {error}") from None
        return tuple(
            given[name] if name in given else typeof(parameter.default)
            for name, parameter in self.parameters.parameters.items()
        )

    def result_of(self, args: ArgTypes) -> types.Type:
        raise NotImplementedError

    def emit(self, at: Emitter, args: ArgTypes, values: Values) -> llir.Value:
        raise NotImplementedError

    def member(self, name: str) -> "Callee | None":
        """Return what `callee.name` means in compiled code."""
        return None

    @cached_property
    def type(self) -> "CalleeType":
        return CalleeType(self)


class CallableType(types.Callable):  # type: ignore[misc]
    """The part of Numba's protocol that all of our callable types share."""

    def get_call_signatures(self) -> tuple[tuple[()], bool]:
        return (), True

    def get_impl_key(self, _: Signature) -> object:
        return _call


class CalleeType(CallableType):
    """The type of one callee, perhaps bound to a receiver, which is then its run-time value."""

    def __init__(self, callee: Callee, receiver: types.Type | None = None) -> None:
        self.callee = callee
        self.receiver = receiver
        super().__init__(callee.name if receiver is None else f"{receiver}.{callee.name}")

    @property
    def key(self) -> object:
        return self.callee, self.receiver

    def unify(self, context: Any, other: types.Type) -> "CalleeType | None":
        if not isinstance(other, CalleeType) or other.callee is not self.callee:
            return None
        receiver = context.unify_pairs(self.receiver, other.receiver)
        return None if receiver is None else CalleeType(self.callee, receiver)

    def get_call_type(
        self, _: object, args: ArgTypes, keywords: Mapping[str, types.Type]
    ) -> Signature:
        own = () if self.receiver is None else (self.receiver,)
        call = self.callee.resolve((*own, *args), dict(keywords))
        # The call is bound already, and Numba would misplace a keyword-only argument.
        remaining = [
            each.replace(kind=each.POSITIONAL_OR_KEYWORD)
            for each in list(call.callee.parameters.parameters.values())[len(own) :]
        ]
        chosen = CalleeType(call.callee, self.receiver)
        typed = signature(call.result, *call.args[len(own) :], recvr=chosen)
        return typed.replace(pysig=FieldSignature(remaining))


def _call() -> None:
    """Stand for every callee in Numba's table of implementations."""


@lower_builtin(_call, types.VarArg(types.Any))
def _lower_call(context: Any, builder: Any, sig: Signature, values: Values, loc: Any = None) -> Any:
    # Numba passes the call's location to any lowering function with a parameter named `loc`.
    chosen, *args = sig.args
    at = Emitter(context, builder, loc)
    if chosen.receiver is None:
        result = chosen.callee.emit(at, tuple(args), values[1:])
    else:
        result = chosen.callee.emit(at, (chosen.receiver, *args), values)
    return context.get_dummy_value() if result is None else result


@register_model(CalleeType)
def _callee_model(manager: Any, callee: CalleeType) -> models.DataModel:
    if callee.receiver is None:
        return models.OpaqueModel(manager, callee)
    return manager.lookup(callee.receiver)


typeof_impl.register(Callee)(lambda callee, _: callee.type)
lower_constant(CalleeType)(lambda context, *_: context.get_dummy_value())
lower_cast(CalleeType, CalleeType)(lambda _context, _builder, _source, _target, value: value)


class Primitive(Callee):
    """A callee whose code is written directly in LLVM IR."""

    def __init__(
        self,
        declaration: Callable[..., object],
        result: types.Type,
        generate: Callable[..., llir.Value],
    ) -> None:
        self.name = declaration.__name__
        self.parameters = inspect.signature(declaration)
        self._result = result
        self._generate = generate

    def result_of(self, args: ArgTypes) -> types.Type:
        return self._result

    def emit(self, at: Emitter, args: ArgTypes, values: Values) -> llir.Value:
        return self._generate(at, *values)


def primitive(
    generate: Callable[..., llir.Value], result: types.Type = types.none
) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Give a declaration the code that `generate(at, *values)` emits."""
    return lambda declaration: cast(Any, Primitive(declaration, result, generate))
