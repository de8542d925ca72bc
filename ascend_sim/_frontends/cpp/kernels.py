"""`sim.load_cpp`: the kernels of an Ascend C file."""

import ctypes
import operator
import re
import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ascend_sim._base.errors import UsageError
from ascend_sim._base.soc import Soc
from ascend_sim._base.tables import FilePath
from ascend_sim._frontends.cpp import builds
from ascend_sim._frontends.cpp.arguments import Arguments, Parameter, Passing, parameter_of
from ascend_sim._frontends.cpp.builds import Options, Unit
from ascend_sim._frontends.cpp.compiler import compiler
from ascend_sim._frontends.cpp.headers import INCLUDE
from ascend_sim._frontends.cpp.lines import Library, load_library
from ascend_sim._frontends.cpp.runtime import Registers, Threads, load_runtime, machine_code
from ascend_sim._frontends.cpp.structs import PROBE, probed_layout
from ascend_sim._frontends.cpp.translation import KernelDeclaration
from ascend_sim._runtime.device import Device, current_device
from ascend_sim._runtime.kernels import Invocation
from ascend_sim._runtime.launcher import Launchable

_INSTANCE = re.compile(r"\s*([A-Za-z_][\w:]*)\s*(<[\w\s:,<>*+-]*>)?\s*", re.ASCII)


class _Entry(ctypes.Structure):
    _fields_ = (
        ("run", ctypes.c_uint64),
        ("parameter_count", ctypes.c_int64),
        ("parameters", ctypes.POINTER(ctypes.c_int64 * 3)),
    )


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How to build a file, for any chip."""

    path: Path
    options: Options
    tiling_key: int = 0
    auto_sync: bool = True
    preludes: tuple[Path, ...] = ()
    tiling_struct: str | None = None
    has_framework: bool = False
    """Whether the kernel is an operator's, whose workspace the vendor's framework sets."""


@dataclass(frozen=True)
class _Built:
    """A kernel that is loaded for one chip."""

    unit: Unit
    expression: str
    library: Library
    runtime: ctypes.CDLL
    run: int
    parameters: Sequence[Parameter]
    _layouts: dict[Parameter, np.dtype[Any]] = field(default_factory=dict)

    def layout(self, parameter: Parameter) -> np.dtype[Any]:
        """Return the struct that a parameter is, or points to, or else the registered one."""
        if parameter not in self._layouts:
            declared = (
                f"ascend_sim::ParameterType<&{self.expression}, {self.parameters.index(parameter)}>"
            )
            is_bytes = parameter.passing is Passing.POINTER and parameter.dtype is not None
            if is_bytes and self.unit.contents.tiling_struct is None:
                raise UsageError(
                    f"{parameter.name} is given by its fields, and the source does not say which "
                    "struct they belong to; add REGISTER_TILING_DEFAULT, or pass an asc.Struct"
                )
            probe = f"\n{self.unit.contents.tiling_struct if is_bytes else declared}* {PROBE};\n"
            self._layouts[parameter] = probed_layout(
                compiler(), self.unit.text + probe.encode(), ".ii"
            )
        return self._layouts[parameter]


class CppSource:
    """The `__global__` functions of a file, as attributes or by `[name]`."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self._token = uuid.uuid4()
        self._units: dict[Soc, Unit] = {}
        self._kernels: dict[str, CppKernel] = {}

    def __getitem__(self, name: str) -> "CppKernel":
        """Return a kernel by its name, which for a template ends in its arguments."""
        if name not in self._kernels:
            instance = _INSTANCE.fullmatch(name)
            if instance is None:
                raise UsageError(f"{name!r} is not a kernel's name, such as add or add<half, 2>")
            kernel = CppKernel(self, instance[1], instance[2] or "")
            kernel._declaration(self._unit(current_device().soc))
            self._kernels[name] = kernel
        return self._kernels[name]

    def __getattr__(self, name: str) -> "CppKernel":
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            return self[name]
        except UsageError as error:
            raise _NoSuchKernel(str(error)) from None

    def __dir__(self) -> list[str]:
        return [
            kernel.name.rpartition(":")[2]
            for kernel in self._unit(current_device().soc).contents.kernels
        ]

    def __reduce__(self) -> tuple[object, ...]:
        return _revived, (self._token, self._recipe)

    def __repr__(self) -> str:
        return f"<C++ source {self._recipe.path}>"

    def _unit(self, soc: Soc) -> Unit:
        if soc not in self._units:
            recipe = self._recipe
            self._units[soc] = builds.preprocess(
                recipe.path,
                soc,
                recipe.options,
                preludes=(INCLUDE / "kernel_operator.h", *recipe.preludes),
                tiling_key=recipe.tiling_key,
                tiling_struct=recipe.tiling_struct,
            )
        return self._units[soc]


_revivals: dict[uuid.UUID, CppSource] = {}


def _revived(token: uuid.UUID, recipe: Recipe) -> CppSource:
    """Return the same source each time that it is sent to a worker, so that it loads once."""
    return _revivals.setdefault(token, CppSource(recipe))


class _NoSuchKernel(UsageError, AttributeError):
    pass


class CppKernel(Launchable):
    """`kernel[block_dim](...)` launches it, compiled for the current device's chip."""

    def __init__(self, source: CppSource, function: str, template_arguments: str) -> None:
        self._threads = Threads()
        self.name = function + template_arguments
        self._source = source
        self._function = function
        self._template_arguments = template_arguments
        self._built: dict[tuple[Soc, bool], _Built] = {}

    def __reduce__(self) -> tuple[object, ...]:
        if self._threads.extents[0] == 0:
            return operator.getitem, (self._source, self.name)
        plain, threads = self._source[self.name], self._threads
        return partial(plain.with_threads, dynamic_ub_bytes=threads.dynamic_ub_bytes), tuple(
            threads.extents
        )

    def with_threads(self, *extents: int, dynamic_ub_bytes: int = 0) -> "CppKernel":
        """Return this kernel as the code of each SIMT thread, with up to three axes of them."""
        if not (1 <= len(extents) <= 3 and all(0 < each < 1 << 32 for each in extents)):
            raise UsageError(f"threads have one to three positive extents, not {extents}")
        if dynamic_ub_bytes < 0:
            raise UsageError(f"dynamic_ub_bytes cannot be {dynamic_ub_bytes}")
        threaded = CppKernel(self._source, self._function, self._template_arguments)
        threaded._built = self._built
        threaded._threads = Threads((*extents, 1, 1)[:3], dynamic_ub_bytes)
        return threaded

    def __repr__(self) -> str:
        return f"<C++ kernel {self.name} of {self._source._recipe.path}>"

    def invoke(
        self, args: Sequence[object], keywords: Mapping[str, object], device: Device
    ) -> Invocation:
        recipe = self._source._recipe
        built = self._build(device.soc, device.debug)
        arguments = Arguments(_bound(built.parameters, args, keywords), built.layout)
        registers = Registers(recipe.tiling_key)
        if recipe.has_framework:
            registers.user_workspace = arguments.pointers.get(built.parameters[-2].name, 0)
        windows = range(len(arguments.pointers))
        return Invocation(
            memory=arguments.memory,
            sources=built.library,
            load=lambda: machine_code(
                built.runtime,
                built.run,
                arguments.address,
                arguments.windows,
                windows,
                registers,
                self._threads,
            ),
            findings=arguments.findings,
            auto_sync=recipe.auto_sync,
            pedantic=False,
        )

    def _declaration(self, unit: Unit) -> KernelDeclaration:
        path, wanted = self._source._recipe.path, self._function.removeprefix("::")
        exact = [kernel for kernel in unit.contents.kernels if kernel.name == wanted]
        found = exact or [
            kernel for kernel in unit.contents.kernels if kernel.name.endswith(f"::{wanted}")
        ]
        if len(found) != 1:
            names = ", ".join(kernel.name for kernel in found or unit.contents.kernels) or "none"
            problem = "several kernels" if found else "no kernel"
            raise UsageError(f"{path} has {problem} named {wanted}; it has {names}")
        needed = [each for each in found[0].template_parameters or () if "=" not in each]
        if needed and not self._template_arguments:
            raise UsageError(
                f'{wanted} is a template: write source["{wanted}<...>"], with {", ".join(needed)}'
            )
        return found[0]

    def _build(self, soc: Soc, debug: bool) -> _Built:
        if (soc, debug) not in self._built:
            unit = self._source._unit(soc)
            declaration = self._declaration(unit)
            expression = f"{declaration.symbol}{self._template_arguments}"
            # One library serves all of a file's plain kernels.
            plain = [
                each.symbol for each in unit.contents.kernels if each.template_parameters is None
            ]
            expressions = plain if expression in plain else [expression]
            library = load_library(
                builds.library([unit], ending=_entries(expressions), debug=debug)
            )
            entries = (_Entry * len(expressions)).in_dll(library.code, "ascend_sim_entries")
            entry = entries[expressions.index(expression)]
            described = zip(
                declaration.parameters, entry.parameters[: entry.parameter_count], strict=True
            )
            parameters = [parameter_of(name, *description) for name, description in described]
            runtime = load_runtime(builds.runtime_library())
            self._built[soc, debug] = _Built(
                unit, expression, library, runtime, entry.run, parameters
            )
        return self._built[soc, debug]


def _entries(expressions: Sequence[str]) -> str:
    entries = ", ".join(f"ascend_sim::entry_of<&{each}>(&{each})" for each in expressions)
    return (
        'extern "C" __attribute__((visibility("default"))) '
        f"const ascend_sim::Entry ascend_sim_entries[] = {{{entries}}};"
    )


def _bound(
    parameters: Sequence[Parameter], args: Sequence[object], keywords: Mapping[str, object]
) -> dict[Parameter, object]:
    names = [parameter.name for parameter in parameters]
    if len(args) + len(keywords) != len(names) or set(keywords) != set(names[len(args) :]):
        given = ", ".join([f"{len(args)} by position", *keywords])
        raise TypeError(f"it takes {len(names)} arguments ({', '.join(names)}), and got {given}")
    return dict(
        zip(parameters, [*args, *(keywords[name] for name in names[len(args) :])], strict=True)
    )


def load_cpp(
    path: FilePath,
    *,
    include_dirs: Iterable[FilePath] = (),
    defines: Mapping[str, object] | None = None,
    tiling_key: int = 0,
    auto_sync: bool = True,
) -> CppSource:
    """Return the `__global__` functions of an Ascend C file.

    Each is launched as a Python kernel is. It is the user's native code, and runs in this process.
    """
    file = Path(path).resolve()
    if not file.is_file():
        raise UsageError(f"there is no file {path}")
    if not (hasattr(tiling_key, "__index__") and 0 <= tiling_key < 1 << 64):
        raise UsageError(f"tiling_key must be an unsigned 64-bit integer, not {tiling_key!r}")
    options = Options.of(include_dirs, defines)
    return CppSource(
        Recipe(path=file, options=options, tiling_key=int(tiling_key), auto_sync=bool(auto_sync))
    )
