"""The engine's functions. Each is compiled, or loaded from the cache, when it is first called."""

import ctypes
import inspect
import pickle
import threading
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any, ParamSpec, TypeVar, cast, get_type_hints

import llvmlite.binding as llvm
from llvmlite import ir as llir
from numba.core import cgutils, types

from ascend_sim._compile import objects
from ascend_sim._compile.callees import ArgTypes, Callee, Values, refuse
from ascend_sim._compile.carriers import Carrier, Word, carrier_of
from ascend_sim._compile.layouts import ADDRESS, WORD
from ascend_sim._compile.units import Emitter, Function, Unit, fold_to_integers, lower

P = ParamSpec("P")
R = TypeVar("R")

ENGINE_SOURCES = ("_base", "_compile", "_engine")
_RESULT_WORDS = 16


class Halt(Exception):
    """Unwinds a kernel. The reason is in the core's findings."""


class Raised(Exception):
    """Compiled code raised something other than `Halt`."""

    def __init__(self, error: str, file: str | None, line: int) -> None:
        super().__init__(error)
        self.file = file
        self.line = line


class _ExceptionInfo(ctypes.Structure):
    """The head of what a function in Numba's calling convention leaves when it raises."""

    _fields_ = (("pickled", ctypes.c_void_p), ("size", ctypes.c_int32))


_Result = ctypes.c_int64 * _RESULT_WORDS
_Failure = ctypes.POINTER(_ExceptionInfo)
_failures = threading.local()


def host_function(name: str, function: Callable[[int], int]) -> None:
    """Let compiled code call `function` by name, through `call_host`.

    It must return a value other than 0. If it raises, the compiled code unwinds and the
    exception goes on from the Python call that entered it.
    """

    def guarded(argument: int) -> int:
        try:
            return function(argument)
        except BaseException as error:
            _failures.pending = error
            return 0

    callback = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)(guarded)
    _host_functions.append(callback)
    export(name, ctypes.cast(callback, ctypes.c_void_p).value or 0)


_host_functions: list[object] = []


def export(name: str, address: int) -> None:
    """Publish an address under a name. Code that holds only names can be cached."""
    llvm.add_symbol(f"ascend_sim.{name}", address)


def exported(at: Emitter, name: str) -> llir.Value:
    """Return a pointer to the word at an exported address."""
    module = at.builder.module
    symbol = f"ascend_sim.{name}"
    return module.globals.get(symbol) or llir.GlobalVariable(module, WORD, symbol)


def call_host(at: Emitter, name: str, argument: llir.Value) -> llir.Value:
    signature = llir.FunctionType(WORD, [WORD])
    function = cgutils.get_or_insert_function(at.builder.module, signature, f"ascend_sim.{name}")
    answer = at.builder.call(function, [argument])
    with cgutils.if_unlikely(at.builder, at.builder.icmp_signed("==", answer, WORD(0))):
        at.context.call_conv.return_user_exc(at.builder, Halt, ())
    return answer


def bound_on_demand(at: Emitter, slot: llir.Value, binder: str) -> llir.Value:
    """Return the code address in `slot`, after asking the host to fill it if it is empty."""
    is_empty = at.builder.icmp_signed("==", at.builder.load(slot), WORD(0))
    with cgutils.if_unlikely(at.builder, is_empty):
        call_host(at, binder, at.builder.ptrtoint(slot, WORD))
    return at.builder.load(slot)


def call_address(at: Emitter, address: llir.Value, sig: Any, values: Values) -> llir.Value:
    """Call code in Numba's convention, and pass on whatever it raises."""
    convention = at.context.call_conv
    signature = convention.get_function_type(sig.return_type, sig.args)
    function = at.builder.inttoptr(address, signature.as_pointer())
    function.args = [llir.Constant(argument, None) for argument in signature.args]
    status, result = convention.call_function(
        at.builder, function, sig.return_type, sig.args, values
    )
    with cgutils.if_unlikely(at.builder, status.is_error):
        convention.return_status_propagate(at.builder, status)
    return result


@cache
def _callable(address: int, word_types: tuple[type, ...]) -> Any:
    words = [ctypes.c_double if kind is float else ctypes.c_int64 for kind in word_types]
    return ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, *words)(address)


def enter(address: int, words: Sequence[Word]) -> Sequence[int]:
    """Call compiled code from Python, without the GIL, and return the words of its result."""
    result, raised = _Result(), _Failure()
    status = _callable(address, tuple(map(type, words)))(result, ctypes.byref(raised), *words)
    if status <= 0:
        return result[:]
    if pending := vars(_failures).pop("pending", None):
        raise pending
    kind, args, where = pickle.loads(ctypes.string_at(raised[0].pickled, raised[0].size))
    if kind is Halt:
        raise Halt
    _, file, line = where or (None, None, 0)
    raise Raised(f"{kind.__name__}: {' '.join(map(str, args or ()))}".rstrip(": "), file, line)


class Routine(Callee):
    """A function whose annotations fix its types, so that it is compiled only once."""

    is_brief = False
    """Whether some callers take a copy of it, although it is compiled on its own too."""

    def __init__(self, function: Function, *, inline: bool = False, form: int = 0) -> None:
        self.function = function
        self.name = function.__name__
        self.parameters = inspect.signature(function)
        self.__doc__ = function.__doc__
        self._inline = inline
        self._symbol = f"{function.__module__}.{function.__qualname__}.{form}"
        self._slot = ctypes.c_int64()
        _by_slot[ctypes.addressof(self._slot)] = self
        export(self._symbol, ctypes.addressof(self._slot))

    @cached_property
    def hints(self) -> dict[str, Any]:
        hints = get_type_hints(self.function, include_extras=True)
        first = next(iter(self.parameters.parameters), None)
        if first == "self":
            hints[first] = self.function.__globals__[self.function.__qualname__.split(".")[0]]
        if first == "cls":
            hints[first] = type(None)
        return hints

    @cached_property
    def carriers(self) -> dict[str, Carrier]:
        return {name: carrier_of(self.hints[name]) for name in self.parameters.parameters}

    @cached_property
    def returns(self) -> Carrier:
        return carrier_of(self.hints["return"])

    @cached_property
    def _signature(self) -> Any:
        return self.returns.type(*(carrier.type for carrier in self.carriers.values()))

    @cached_property
    def _unit(self) -> Unit:
        args, result = self._signature.args, self._signature.return_type
        inline = self._inline or self.is_brief
        return lower(self.function, args, result, fold_to_integers, inline=inline)

    def result_of(self, args: ArgTypes) -> types.Type:
        for (name, carrier), given in zip(self.carriers.items(), args, strict=True):
            if not carrier.accepts(given):
                shown = types.unliteral(given)
                raise refuse(f"{self.name}(): {name} must be {carrier.description}, not {shown}")
        return self.returns.type

    def emit(self, at: Emitter, args: ArgTypes, values: Values) -> llir.Value:
        converted = [
            carrier.convert(at, given, value)
            for carrier, given, value in zip(self.carriers.values(), args, values, strict=True)
        ]
        if self._is_inlined_at(at):
            return self._unit.call(at, converted)
        address = bound_on_demand(at, exported(at, self._symbol), "bind_routine")
        return call_address(at, address, self._signature, converted)

    def _is_inlined_at(self, at: Emitter) -> bool:
        return self._inline

    def address(self) -> int:
        if not self._slot.value:
            self._slot.value = objects.load(self._symbol, self._module, ENGINE_SOURCES)
        return self._slot.value

    def _module(self) -> llvm.ModuleRef:
        module = self._unit.link()
        module.get_function(self._unit.descriptor.mangled_name).name = objects.ENTRY
        return module

    def __call__(self, *args: object) -> Any:
        if self._inline:
            return self.function(*args)
        pairs = zip(self.carriers.values(), args, strict=True)
        words = [word for carrier, value in pairs for word in carrier.flatten(value)]
        return self.returns.restore(iter(enter(self.address(), words)))


_by_slot: dict[int, Routine] = {}
host_function("bind_routine", lambda slot: _by_slot[slot].address())


def routine(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function on its own. Callers reach it through a pointer."""
    return cast(Callable[P, R], Routine(function))


def inline(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a small function into each of its callers. From Python it runs as Python."""
    return cast(Callable[P, R], Routine(function, inline=True))


def call_c(at: Emitter, name: str, *words: llir.Value) -> llir.Value:
    """Call a C library function that takes and returns addresses and sizes."""
    signature = llir.FunctionType(ADDRESS, [ADDRESS, *[WORD] * (len(words) - 1)])
    function = cgutils.get_or_insert_function(at.builder.module, signature, name)
    first = at.builder.inttoptr(words[0], ADDRESS)
    return at.builder.ptrtoint(at.builder.call(function, [first, *words[1:]]), WORD)
