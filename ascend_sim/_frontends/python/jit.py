"""`@asc.jit`: a function that runs on a core, as a kernel or as a subroutine of one."""

import copy
import ctypes
import importlib
import inspect
import re
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial, update_wrapper
from typing import Any, Generic, ParamSpec, TypeVar, overload

from llvmlite import ir as llir
from numba.core import compiler, errors, types
from numba.core.compiler_lock import global_compiler_lock

from ascend_sim._base.errors import CompileError, UsageError
from ascend_sim._base.findings import Site
from ascend_sim._compile import objects
from ascend_sim._compile.callees import REFUSAL_MARK, ArgTypes, Callee, CalleeType, Values
from ascend_sim._compile.records import ValueType
from ascend_sim._compile.routines import ENGINE_SOURCES
from ascend_sim._compile.units import Emitter, Function, Unit, lower
from ascend_sim._engine.isa.forms import compile_error
from ascend_sim._engine.machine.state import attached
from ascend_sim._frontends.python.arguments import Arguments
from ascend_sim._frontends.python.entry import entry_module
from ascend_sim._frontends.python.names import PythonSources
from ascend_sim._frontends.python.rewrite import assign_mutations, rewrite_kernel
from ascend_sim._runtime.device import Device
from ascend_sim._runtime.kernels import Invocation, MachineCode
from ascend_sim._runtime.launcher import Launchable

P = ParamSpec("P")
R = TypeVar("R")

_KERNEL_SOURCES = (*ENGINE_SOURCES, "_frontends.python", "asc", "kernels", "tiling")
_IGNORED_OPTIONS = frozenset(
    [
        "always_compile",
        "auto_sync_log",
        "bisheng_options",
        "debug",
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
_COMPILE_HINT = (
    "a kernel may use numbers, tuples, if, for, while, asc calls and other @asc.jit functions"
)


class Kernel(Callee, Launchable, Generic[P, R]):
    """What `@asc.jit` makes. `kernel[block_dim](...)` launches it; another kernel may call it."""

    def __init__(
        self, function: Callable[P, R], *, auto_sync: bool = True, private_atomics: bool = False
    ) -> None:
        update_wrapper(self, function)
        self.name = function.__name__
        self.parameters = inspect.signature(function)
        self._function = function
        self._auto_sync = auto_sync
        self._private_atomics = private_atomics
        self._units: dict[tuple[ArgTypes, bool], Unit] = {}
        self._is_compiling = False
        self._entries: dict[ArgTypes, int] = {}
        self._vetted: set[bool] = set()
        self._token = uuid.uuid4()

    def invoke(
        self, args: Sequence[object], keywords: Mapping[str, object], device: Device
    ) -> Invocation:
        bound = self.parameters.bind(*args, **keywords)
        bound.apply_defaults()
        arguments = Arguments(bound.arguments)
        return Invocation(
            memory=arguments.memory,
            sources=PythonSources(),
            load=partial(self._interpreter if device.debug else self._machine_code, arguments),
            findings=() if self._is_built_in else arguments.findings,
            auto_sync=self._auto_sync,
            private_atomics=self._private_atomics,
            narrow_integers=arguments.are_narrow,
        )

    @contextmanager
    def _machine_code(self, arguments: Arguments) -> Iterator[MachineCode]:
        packed = ctypes.create_string_buffer(arguments.packed())
        yield MachineCode(self._entry(arguments.types), ctypes.addressof(packed))

    @contextmanager
    def _interpreter(self, arguments: Arguments) -> Iterator[Callable[[], None]]:
        function: Function = self._function

        def run_block() -> None:
            # Each block gets its own structs, as it does when compiled.
            values = arguments.values
            function(
                *(value if isinstance(value, Kernel) else copy.copy(value) for value in values)
            )

        self._vet(is_subroutine=False)
        yield run_block

    def __call__(self, *args: P.args, **keywords: P.kwargs) -> R:
        if attached() is None and not self._is_built_in:
            raise UsageError(f"launch a kernel with {self.name}[block_dim](...)")
        self._vet(is_subroutine=True)
        return self._function(*args, **keywords)

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle by name or else as the plain function, which a worker compiles for itself."""
        module = self._function.__module__
        if module != "__main__" and getattr(sys.modules.get(module), self.name, None) is self:
            return _imported, (module, self.name)
        return _revived, (self._token, self._function, self._auto_sync, self._private_atomics)

    def result_of(self, args: ArgTypes) -> types.Type:
        return self._unit(args, is_subroutine=True).result

    def bind(self, args: ArgTypes, keywords: Mapping[str, types.Type]) -> ArgTypes:
        # Otherwise each constant argument would compile the function again.
        return tuple(map(types.unliteral, super().bind(args, keywords)))

    def emit(self, at: Emitter, args: ArgTypes, values: Values) -> llir.Value:
        return self._unit(args, is_subroutine=True).call(at, values)

    @property
    def _site(self) -> Site:
        code = self._function.__code__
        return Site(code.co_filename, code.co_firstlineno)

    @cached_property
    def _is_built_in(self) -> bool:
        return str(self._function.__module__).startswith("ascend_sim.")

    def _unit(self, args: ArgTypes, *, is_subroutine: bool) -> Unit:
        key = args, is_subroutine
        if key in self._units:
            return self._units[key]
        if self._is_compiling:
            raise compile_error(f"{self.name} calls itself, which a kernel cannot", self._site)
        guarded = not self._is_built_in
        rewrite = partial(rewrite_kernel, is_subroutine=is_subroutine, guarded=guarded)
        self._is_compiling = True
        try:
            self._units[key] = lower(self._function, args, None, rewrite, guarded=guarded)
        except Exception as error:
            raise self._explain(error, args) from None
        finally:
            self._is_compiling = False
        return self._units[key]

    def _vet(self, *, is_subroutine: bool) -> None:
        """Refuse, in debug mode too, the changes to handles that compiled code would not see."""
        if is_subroutine in self._vetted or self._is_built_in:
            return
        try:
            with global_compiler_lock:
                body = compiler.run_frontend(self._function)
                assign_mutations(body, is_subroutine=is_subroutine)
        except errors.TypingError as error:
            raise self._explain(error) from None
        except (errors.NumbaError, errors.UnsupportedBytecodeError):
            pass  # Python can run what Numba cannot read.
        self._vetted.add(is_subroutine)

    def _explain(self, error: Exception, args: ArgTypes = ()) -> CompileError:
        if isinstance(error, CompileError):
            return error
        loc = getattr(error, "loc", None)
        site = Site(loc.filename, loc.line) if loc and loc.line else self._site
        text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
        if REFUSAL_MARK in text:
            return compile_error(text.split(REFUSAL_MARK)[1], site)
        if missing := _missing_field(text, args):
            return compile_error(missing, site)
        return compile_error(f"{self.name} does not compile: {_gist(text)}", site, _COMPILE_HINT)

    def _entry(self, args: ArgTypes) -> int:
        """Return the address of code that runs one block on arguments packed in words."""
        if args not in self._entries:
            with global_compiler_lock:
                names = [_stable_name(kind) for kind in (self.type, *args)]
                is_ours = None not in names
                sources = _KERNEL_SOURCES if is_ours else None
                if args not in self._entries:
                    self._entries[args] = objects.load(
                        repr(names),
                        lambda: entry_module(self._unit(args, is_subroutine=False)),
                        sources,
                    )
        return self._entries[args]


def _imported(module: str, name: str) -> object:
    return getattr(importlib.import_module(module), name)


_revivals: dict[uuid.UUID, Kernel[..., Any]] = {}


def _revived(
    token: uuid.UUID, function: Function, auto_sync: bool, private_atomics: bool
) -> object:
    """Return the same kernel each time that it is sent, so that it is compiled once."""
    kernel = Kernel(function, auto_sync=auto_sync, private_atomics=private_atomics)
    return _revivals.setdefault(token, kernel)


def _gist(text: str) -> str:
    """Return the sentence of a Numba error that says what is wrong."""
    lines = [line.strip() for line in text.splitlines()]
    lines = [line for line in lines if line and not line.startswith("Failed in nopython")]
    if call := next((line for line in lines if line.startswith(">>>")), None):
        return "there is no " + re.sub(r"Literal\[(\w+)\]\(.*?\)", r"\1", call.removeprefix(">>> "))
    return re.sub(r", defined at .*", "", lines[0]) if lines else "unknown error"


def _missing_field(text: str, args: Iterable[types.Type]) -> str | None:
    """Explain a Numba error, if it is about a field that a tiling argument lacks."""
    for kind in args:
        if isinstance(kind, types.BaseNamedTuple):
            found = re.search(rf"Unknown attribute '(\w+)' of type {re.escape(str(kind))}", text)
            if found:
                owner, known = kind.instance_class.__name__, ", ".join(kind.fields) or "none"
                return f"{owner} has no field {found[1]}; it has {known}"
            if nested := _missing_field(text, kind):
                return nested
    return None


def _stable_name(kind: types.Type) -> str | None:
    """Name a type alike in every process; None if it involves code that is not the package's."""
    if isinstance(kind, CalleeType):
        return _stable_kernel_name(kind.callee)
    cls = kind.cls if isinstance(kind, ValueType) else getattr(kind, "instance_class", None)
    items = [_stable_name(item) for item in kind] if isinstance(kind, types.BaseTuple) else []
    if None in items or (cls is not None and not cls.__module__.startswith("ascend_sim.")):
        return None
    return f"{cls.__module__}.{kind}{items}" if cls else f"{items or kind}"


def _stable_kernel_name(callee: object) -> str | None:
    if not (isinstance(callee, Kernel) and callee._is_built_in):
        return None
    cells = [cell.cell_contents for cell in callee._function.__closure__ or ()]
    captured = [
        _stable_kernel_name(cell) if isinstance(cell, Callee) else repr(cell) for cell in cells
    ]
    function = callee._function
    return None if None in captured else f"{function.__module__}.{function.__qualname__}{captured}"


@overload
def jit(function: Callable[P, R], /) -> Kernel[P, R]: ...
@overload
def jit(
    *, auto_sync: bool = True, private_atomics: bool = False, **options: object
) -> Callable[[Callable[P, R]], Kernel[P, R]]: ...
def jit(
    function: Callable[P, R] | None = None,
    /,
    *,
    auto_sync: bool = True,
    private_atomics: bool = False,
    **options: object,
) -> Any:
    """Make a function a kernel, or a subroutine of kernels.

    `auto_sync=False` turns off the ordering that the vendor's compiler adds between vector
    instructions and around scalar accesses. `private_atomics=True` promises that no two cores
    add to the same bytes, which is checked, and lets their blocks run side by side. pyasc's
    options for its own compiler are accepted and ignored.
    """
    if unknown := [
        name for name, value in options.items() if value and name not in _IGNORED_OPTIONS
    ]:
        raise UsageError(f"asc.jit does not support the option {unknown[0]}")
    make = partial(Kernel, auto_sync=bool(auto_sync), private_atomics=private_atomics)
    return make if function is None else make(function)
