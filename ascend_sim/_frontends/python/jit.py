"""`@asc.jit`: a function that runs on a core, as a kernel or as a subroutine of one."""

import ctypes
import importlib
import inspect
import linecache
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property, partial, update_wrapper
from types import FrameType, MethodType
from typing import Any, Generic, ParamSpec, TypeVar, cast, overload

import llvmlite.binding as llvm
from llvmlite import ir as llir
from numba.core import errors, ir, types
from numba.core.compiler_lock import global_compiler_lock

from ascend_sim._base.binding import Binder
from ascend_sim._base.errors import UsageError
from ascend_sim._base.findings import Site
from ascend_sim._compile import objects
from ascend_sim._compile.callees import ArgTypes, Callee, Values, refuse
from ascend_sim._compile.records import Value
from ascend_sim._compile.routines import ENGINE_SOURCES
from ascend_sim._compile.units import Emitter, Function, Unit, lower, parse
from ascend_sim._engine.isa.forms import (
    compile_error,
    emit_call_end,
    emit_call_start,
    interpreted_call,
)
from ascend_sim._engine.machine.current import attached
from ascend_sim._frontends.python.aliases import Aliases, Returns
from ascend_sim._frontends.python.arguments import Arguments
from ascend_sim._frontends.python.debugging import running, with_chip_floats, with_plain_asserts
from ascend_sim._frontends.python.entry import entry_module
from ascend_sim._frontends.python.instances import is_kernel_class
from ascend_sim._frontends.python.messages import explain, site_of
from ascend_sim._frontends.python.names import PythonSources
from ascend_sim._frontends.python.reads import Reads
from ascend_sim._frontends.python.rewrite import aliases_of, rewrite_kernel
from ascend_sim._frontends.python.steering import emit_steering, is_steered_by_floats
from ascend_sim._runtime.device import Device
from ascend_sim._runtime.kernels import Invocation, MachineCode
from ascend_sim._runtime.launcher import Launchable

P = ParamSpec("P")
R = TypeVar("R")

_KERNEL_SOURCES = (*ENGINE_SOURCES, "_frontends.python", "asc")
_IGNORED_OPTIONS = frozenset(
    [
        "always_compile",
        "auto_sync_log",
        "bisheng_options",
        "debug",
        "insert_sync",
        "kernel_type",
        "matmul_cube_only",
        "opt_level",
        "print_ir_before_all",
        "run_passes",
        "strip_loc",
        "verify_sync",
        "capture_exceptions",
        "ir_multithreading",
    ]
)


@dataclass(frozen=True)
class Options:
    """Those of `jit`."""

    auto_sync: bool = True
    private_atomics: bool = False
    check_scalars: bool = True
    inline: bool = False


@dataclass(frozen=True)
class _Build:
    """The compiling of one launched kernel, with all that it calls."""

    options: Options
    reads: Reads


@dataclass(frozen=True)
class _Lowered:
    reads: Reads
    unit: Unit
    is_steered_by_floats: bool


class _ChangedMeanwhile(BaseException):
    """Another thread changed a value that the build reads. Numba lets a `BaseException` pass."""


_build: ContextVar[_Build] = ContextVar("build")


class Kernel(Callee, Launchable, Generic[P, R]):
    """What `@asc.jit` makes. `kernel[block_dim](...)` launches it; another kernel may call it."""

    def __init__(self, function: Callable[P, R], **options: bool) -> None:
        if not inspect.isfunction(function):
            raise UsageError(f"asc.jit takes a plain function, not {function!r}")
        update_wrapper(self, function)
        self.name = function.__name__
        self.parameters = inspect.signature(function)
        self.options = Options(**options)
        self._bind_call = Binder(self.parameters)
        self._function: Function = with_plain_asserts(function)
        self.__wrapped__ = self._function
        self._units: dict[tuple[object, ...], _Lowered] = {}
        self._entries: dict[tuple[int, ...], tuple[Reads, int]] = {}
        self.returns = Returns()
        self._is_compiling = False
        self._vetted: set[bool] = set()

    def invoke(
        self, args: Sequence[object], keywords: Mapping[str, object], device: Device
    ) -> Invocation:
        arguments = Arguments(self._bind_call(args, keywords))
        return Invocation(
            memory=arguments.memory,
            sources=PythonSources(),
            load=partial(self._interpreter if device.debug else self._machine_code, arguments),
            findings=arguments.findings if self.options.check_scalars else (),
            auto_sync=self.options.auto_sync,
            private_atomics=self.options.private_atomics,
            narrow_integers=arguments.are_narrow,
        )

    @contextmanager
    def _machine_code(self, arguments: Arguments) -> Iterator[MachineCode]:
        packed = ctypes.create_string_buffer(arguments.packed)
        yield MachineCode(self._entry(arguments.types), ctypes.addressof(packed))

    @contextmanager
    def _interpreter(self, arguments: Arguments) -> Iterator[Callable[[], None]]:
        function = self._as_python

        def run_block() -> None:
            running.options = self.options
            values = dict(zip(self.parameters.parameters, map(_own, arguments.values), strict=True))
            bound = inspect.BoundArguments(self.parameters, values)
            function(*bound.args, **bound.kwargs)

        self._vet(is_subroutine=False)
        yield run_block

    def __call__(self, *args: P.args, **keywords: P.kwargs) -> R:
        return self._call_from(sys._getframe(1), *args, **keywords)

    def _call_from(self, frame: FrameType, /, *args: P.args, **keywords: P.kwargs) -> R:
        if attached() is None:
            raise UsageError(f"launch a kernel with {self.name}[block_dim](...)")
        # What takes an instance is vetted as part of the function that makes it.
        if not any(is_kernel_class(type(each)) for each in (*args, *keywords.values())):
            self._vet(is_subroutine=True)
        if reason := self._misfit(running.options):
            raise compile_error(reason, Site(frame.f_code.co_filename, frame.f_lineno))
        with interpreted_call(frame):
            return cast(R, self._as_python(*args, **keywords))

    def __get__(self, instance: object, _: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle by name or else as the plain function, which a worker compiles for itself."""
        module = self._function.__module__
        if module != "__main__" and getattr(sys.modules.get(module), self.name, None) is self:
            return _imported, (module, self.name)
        lines = linecache.getlines(self._function.__code__.co_filename)
        return _revived, (self._function, self.options, lines)

    def result_of(self, args: ArgTypes) -> types.Type:
        return self._lowered(args, is_subroutine=True).unit.result

    def bind(self, args: ArgTypes, keywords: Mapping[str, types.Type]) -> ArgTypes:
        self._require_fit()
        if self._function.__code__.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS):
            raise refuse(
                f"the subroutine {self.name} cannot take *args or **keywords; pass a tuple"
            )
        # Otherwise each constant argument would compile the function again.
        return tuple(map(types.unliteral, super().bind(args, keywords)))

    def emit(self, at: Emitter, args: ArgTypes, values: Values) -> llir.Value:
        outer = emit_call_start(at)
        lowered = self._lowered(args, is_subroutine=True)
        result = lowered.unit.call(at, values)
        if lowered.is_steered_by_floats:
            emit_steering(at)
        emit_call_end(at, outer)
        return result

    @cached_property
    def _as_python(self) -> Function:
        return with_chip_floats(self._function)

    def _misfit(self, launched: Options) -> str | None:
        """Say why this cannot be a subroutine of a kernel with these options."""
        if launched.auto_sync and not self.options.auto_sync:
            return (
                f"{self.name} has auto_sync=False, which holds for a whole launch; "
                "put it on the launched kernel"
            )
        return None

    def _require_fit(self) -> None:
        if reason := self._misfit(_build.get().options):
            raise refuse(reason)

    def _lowered(self, args: ArgTypes, *, is_subroutine: bool) -> _Lowered:
        build = _build.get()
        key = args, is_subroutine, build.options
        if key in self._units and self._units[key].reads.is_current():
            return self._units[key]
        if self._is_compiling:
            reason = f"{self.name} calls itself, which a kernel cannot"
            raise compile_error(reason, site_of(self._function))
        self._is_compiling = True
        try:
            self._units[key] = self._lower(args, is_subroutine, build)
        finally:
            self._is_compiling = False
        return self._units[key]

    def _lower(self, args: ArgTypes, is_subroutine: bool, build: _Build) -> _Lowered:
        guarded, inlines = build.options.check_scalars, build.options.inline
        reads = Reads(self, *args)
        aliases: list[Aliases] = []
        bodies: list[ir.FunctionIR] = []

        def rewrite(body: ir.FunctionIR) -> None:
            bodies.append(body)
            aliases.append(
                rewrite_kernel(
                    body, Kernel._require_fit, is_subroutine=is_subroutine, guarded=guarded
                )
            )

        try:
            unit = lower(self._function, args, None, rewrite, guarded=guarded, inlines=inlines)
            returns = aliases[0].check(unit.variables)
        except Exception as error:
            raise explain(error, self._function, args) from None
        if not build.reads.is_current():
            raise _ChangedMeanwhile
        self.returns = self.returns.joined(returns)
        return _Lowered(reads, unit, is_steered_by_floats(bodies[0], unit.variables))

    def _vet(self, *, is_subroutine: bool) -> None:
        """Refuse, in debug mode too, the changes to handles that compiled code would not see."""
        if is_subroutine in self._vetted:
            return
        try:
            with global_compiler_lock:
                aliases_of(parse(self._function), is_subroutine=is_subroutine).check({})
        except errors.TypingError as error:
            raise explain(error, self._function) from None
        except (errors.NumbaError, errors.UnsupportedBytecodeError):
            pass  # Python can run what Numba cannot read.
        self._vetted.add(is_subroutine)

    def _entry(self, args: ArgTypes) -> int:
        """Return the address of code that runs one block on arguments packed in words."""
        # Numba interns its types, and is slow to hash them. `Reads` keeps them alive.
        key = tuple(map(id, args))
        known = self._entries.get(key)
        if known and known[0].is_current():
            return known[1]
        with global_compiler_lock:
            while True:
                reads = Reads(self, *args)
                known = self._entries.get(key)
                if known and known[0].digest == reads.digest:
                    self._entries[key] = reads, known[1]
                    return known[1]
                sources = _KERNEL_SOURCES if reads.is_portable else None
                build = partial(self._module, args, reads)
                with suppress(_ChangedMeanwhile):
                    address = objects.load(reads.digest, build, sources)
                    self._entries[key] = reads, address
                    return address

    def _module(self, args: ArgTypes, reads: Reads) -> llvm.ModuleRef:
        token = _build.set(_Build(self.options, reads))
        try:
            return entry_module(self._lowered(args, is_subroutine=False).unit)
        finally:
            _build.reset(token)


def _own(value: Any) -> Any:
    """Return a block's own copy of an argument, as it has when compiled."""
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(_own, value))
    if isinstance(value, Value):
        return value._of(*(_own(getattr(value, name)) for name in value._fields()))
    return value


def _revived(function: Function, options: Options, lines: list[str]) -> "Kernel[..., Any]":
    """A worker may lack the kernel's file, which has the names of its buffers."""
    file = function.__code__.co_filename
    if lines and linecache.getlines(file) != lines:
        linecache.cache[file] = (len(lines), None, lines, file)
    return Kernel(function, **vars(options))


def _imported(module: str, name: str) -> object:
    return getattr(importlib.import_module(module), name)


@overload
def jit(function: Callable[P, R], /) -> Kernel[P, R]: ...
@overload
def jit(
    *,
    auto_sync: bool = True,
    private_atomics: bool = False,
    check_scalars: bool = True,
    inline: bool = False,
    **options: object,
) -> Callable[[Callable[P, R]], Kernel[P, R]]: ...
def jit(function: Callable[P, R] | None = None, /, **options: object) -> Any:
    """Make a function a kernel, or a subroutine of kernels.

    pyasc's options for its own compiler are accepted and ignored. A launched kernel's options
    hold for all that it calls.

    Args:
        auto_sync: With False, the ordering that the vendor's compiler adds between vector
            instructions and around scalar accesses is off.
        private_atomics: Promises that no two cores add to the same bytes, which is checked, and
            lets their blocks run side by side.
        check_scalars: With False, integers have 64 bits, floats divide as in IEEE 754, and
            neither the scalar arithmetic nor the widths of the arguments are checked.
        inline: Compiles address arithmetic, and the common cases of calls on registers and by
            threads, into the kernel. It then takes longer to compile and less time to simulate.
    """
    own = {name: bool(options.pop(name)) for name in vars(Options()) if name in options}
    if unknown := [
        name for name, value in options.items() if value and name not in _IGNORED_OPTIONS
    ]:
        raise UsageError(f"asc.jit does not support the option {unknown[0]}")
    make: Callable[..., object] = partial(cast(Any, Kernel), **own)
    return make if function is None else make(function)
