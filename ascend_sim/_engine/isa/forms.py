"""An instruction is declared once: its signature, its documentation and the engine's code.

The same declaration serves compiled kernels and, through ctypes, kernels that run as Python.
"""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import FrameType, MethodType
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np
from llvmlite import ir as llir
from numba.core import errors, types
from numba.core.typing.typeof import typeof

from ascend_sim._base.errors import CompileError, UsageError
from ascend_sim._base.findings import Finding, Site
from ascend_sim._compile.callees import REFUSAL_MARK, ArgTypes, Call, Callee, Values, refuse
from ascend_sim._compile.carriers import NUMBER, emit_text, text_address, text_at
from ascend_sim._compile.layouts import field_place
from ascend_sim._compile.records import Value, ValueType
from ascend_sim._compile.routines import Routine
from ascend_sim._compile.units import Emitter, Function
from ascend_sim._engine.machine.calls import context_within, enter_call, text_of
from ascend_sim._engine.machine.current import attached, emit_current_core
from ascend_sim._engine.machine.state import Core

F = TypeVar("F", bound=Function)

_OWN_FOLDER = str(Path(__file__).parent)
_VIEW_METHODS = ("__getitem__", "__add__", "reinterpret_cast", "set_global_buffer")
MUTATORS: set[str] = set()
"""The methods that change their handle. Compiled code assigns their result to its variable."""


def site_at(address: int) -> Site | None:
    """Return the line that an instruction left in the core."""
    line, _, file = text_at(text_of(address)).partition(":")
    return Site(file, int(line)) if line else None


def emit_site(at: Emitter) -> None:
    """Tell the core which line of the kernel is running. An instruction's steps keep its line."""
    if at.loc is not None and not at.loc.filename.startswith(_OWN_FOLDER):
        site = emit_text(at, f"{at.loc.line}:{at.loc.filename}")
        core = emit_current_core(at)
        context = at.builder.load(field_place(at, core, Core, "context"))
        at.builder.store(at.builder.or_(site, context), field_place(at, core, Core, "site"))


def leave_site(core: Core, frame: FrameType) -> None:
    """Do as `emit_site` does, for a kernel that runs as Python."""
    core.site = _text_of_line(frame) | core.context


def emit_call_start(at: Emitter) -> llir.Value:
    """Make the current line the caller of the sites that follow, and return the outer caller."""
    assert at.loc is not None
    text = emit_text(at, f"{at.loc.line}:{at.loc.filename}")
    return cast(Routine, enter_call).emit(at, (types.int64,), [text])


def emit_call_end(at: Emitter, outer: llir.Value) -> None:
    at.builder.store(outer, field_place(at, emit_current_core(at), Core, "context"))


@contextmanager
def interpreted_call(frame: FrameType) -> Iterator[None]:
    core = cast(Core, attached())
    outer = core.context
    core.context = context_within(_text_of_line(frame) | outer)
    try:
        yield
    finally:
        core.context = outer


def _text_of_line(frame: FrameType) -> int:
    return text_address(f"{frame.f_lineno}:{frame.f_code.co_filename}")


def compile_error(message: str, site: Site | None, hint: str = "") -> CompileError:
    sites = () if site is None else (site,)
    return CompileError([Finding(kind="unsupported", message=message, sites=sites, hint=hint)])


def _elements(args: ArgTypes) -> types.Type | None:
    """Return the scalar type of the last argument that has one, which a result inherits."""
    known = [arg.elements for arg in args if isinstance(arg, ValueType) and arg.elements]
    return known[-1] if known else None


class Form(Routine):
    """One way to call an instruction."""

    is_pure = False

    def result_of(self, args: ArgTypes) -> types.Type:
        result = super().result_of(args)
        elements = _elements(args)
        if self.returns is NUMBER:
            if elements not in (types.int64, types.float64):
                raise refuse(
                    f"{self.name}() needs a tensor that holds either integers or floats on every "
                    "path to this line"
                )
            return elements
        if isinstance(result, ValueType) and result.cls._elements is not Value._elements:
            return ValueType(result.cls, elements)
        return result

    def emit(self, at: Emitter, args: ArgTypes, values: Values) -> llir.Value:
        if not self.is_pure:
            emit_site(at)
        result = super().emit(at, args, values)
        if self.returns is NUMBER:
            return at.builder.extract_value(result, int(_elements(args) == types.float64))
        return result

    def _is_inlined_at(self, at: Emitter) -> bool:
        is_address_arithmetic = self.is_pure or self.name in _VIEW_METHODS
        return (is_address_arithmetic or self.is_brief) and at.inlines

    def describe(self) -> str:
        names = [name for name in self.parameters.parameters if name not in ("self", "cls")]
        return f"({', '.join(names)})"


class Instruction(Callee):
    """A call of the kernel language, with each of its forms."""

    def __init__(self, function: Function) -> None:
        owner, _, name = function.__qualname__.rpartition(".")
        self.name = owner if name.startswith("__") else name
        self.forms: list[Form] = []
        self.__doc__ = function.__doc__
        self._chosen: dict[object, tuple[Form, types.Type]] = {}

    def resolve(self, args: ArgTypes, keywords: Mapping[str, types.Type]) -> Call:
        reasons = []
        for form in self.forms:
            try:
                return form.resolve(args, keywords)
            except errors.TypingError as error:
                reason = str(error).split(REFUSAL_MARK)[1].removeprefix(f"{form.name}(): ")
                reasons.append(f"\n  {form.describe()}: {reason}")
        raise refuse(f"this call fits no form of {self.name}{''.join(dict.fromkeys(reasons))}")

    def __get__(self, instance: object, _: type | None = None) -> object:
        return self if instance is None else MethodType(self, instance)

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        return self.call_from(sys._getframe(1), *args, **keywords)

    def call_from(self, frame: FrameType, /, *args: Any, **keywords: Any) -> Any:
        site = Site(frame.f_code.co_filename, frame.f_lineno)
        form, result_type = self._choose(args, keywords, site)
        bound = form.parameters.bind(*args, **keywords)
        bound.apply_defaults()
        if form.is_pure:
            result = form.function(*bound.args)
        elif core := attached():
            leave_site(core, frame)
            result = form(*bound.args)
        else:
            raise UsageError(f"{site}: {self.name} works only inside a kernel")
        if form.returns is NUMBER:
            return result[result_type == types.float64]
        if self.name in MUTATORS:
            vars(args[0]).update(vars(result))
        return result

    def _choose(
        self, args: Sequence[object], keywords: Mapping[str, object], site: Site
    ) -> tuple[Form, types.Type]:
        given = tuple(map(type_of_value, args))
        named = {name: type_of_value(value) for name, value in keywords.items()}
        key = given, *named.items()
        if key not in self._chosen:
            try:
                call = self.resolve(given, named)
            except errors.TypingError as error:
                raise compile_error(str(error).split(REFUSAL_MARK)[1], site) from None
            self._chosen[key] = cast(Form, call.callee), call.result
        return self._chosen[key]


def type_of_value(value: object) -> types.Type:
    if isinstance(value, str):
        return types.StringLiteral(value)
    if isinstance(value, list):
        return types.Tuple([type_of_value(item) for item in value])
    try:
        return typeof(value.item() if isinstance(value, np.generic) else value)
    except ValueError:
        return types.pyobject


_instructions: dict[tuple[str, str], Instruction] = {}


def declare(
    function: Function, *, is_pure: bool = False, kind: type[Instruction] = Instruction
) -> Instruction:
    key = function.__module__, function.__qualname__
    instruction = _instructions.setdefault(key, kind(function))
    instruction.forms.append(Form(function, form=len(instruction.forms)))
    instruction.forms[-1].is_pure = is_pure
    return instruction


def instruction(function: F) -> F:
    """Declare an instruction that has one form."""
    return cast(F, declare(function))


def pure(function: F) -> F:
    """Declare a call that needs no core, so that host code can make it too."""
    return cast(F, declare(function, is_pure=True))


def brief(declared: F) -> F:
    """Mark a form whose common case is short, so that `jit(inline=True)` compiles it in."""
    cast(Instruction, declared).forms[-1].is_brief = True
    return declared


def mutator(declared: F) -> F:
    """Mark a method that returns its handle, changed."""
    MUTATORS.add(cast(Instruction, declared).name)
    return declared


if TYPE_CHECKING:
    from typing import overload as form
else:
    form = declare
    """Declare one of an instruction's forms. The first that fits a call is taken."""

__all__ = ["form"]
