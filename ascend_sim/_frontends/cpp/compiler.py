"""Finds the host's C++ compiler, and runs it."""

import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ascend_sim._base.errors import UsageError
from ascend_sim._frontends.cpp.diagnostics import compile_error

_NO_COMPILER = (
    "C++ needs a compiler, and neither clang++ nor g++ is on the path. Install one, or the "
    "package's cpp extra (pip install '.[cpp]'), or name one in ASCEND_SIM_CXX"
)
_LANGUAGE = ("-std=gnu++17", "-fPIC", "-w", "-fno-strict-aliasing", "-ffp-contract=off")
_CLANG_LANGUAGE = ("-Wno-c++11-narrowing", "-fno-strict-return", "-fdelayed-template-parsing")
_GCC_LANGUAGE = ("-Wno-narrowing", "-fpermissive", "-fno-gnu-unique", "-ftrack-macro-expansion=0")

_CLANG_HOOKS = (
    *("-Xclang", "-fsanitize=thread,array-bounds", "-Xclang", "-fsanitize-recover=array-bounds"),
    *("-mllvm", "-tsan-instrument-func-entry-exit=0", "-mllvm", "-tsan-instrument-atomics=0"),
    *("-mllvm", "-tsan-instrument-read-before-write"),
    "-fsanitize-coverage=trace-pc,bb,no-prune",
)
_GCC_HOOKS = (
    "-fsanitize=thread,bounds",
    "--param=tsan-instrument-func-entry-exit=0",
    "-fsanitize-coverage=trace-pc",
)


@dataclass(frozen=True)
class Compiler:
    command: tuple[str, ...]
    version: str

    @property
    def is_clang(self) -> bool:
        return "clang" in self.version

    @property
    def is_zig(self) -> bool:
        return self.command[-1] == "c++" and len(self.command) > 1 and self.is_clang

    @property
    def language_flags(self) -> tuple[str, ...]:
        """Accept what the vendor's compiler does, and keep scalar results the same everywhere."""
        own = _CLANG_LANGUAGE if self.is_clang else _GCC_LANGUAGE
        return (
            *_LANGUAGE,
            *own,
            "-fno-sanitize=undefined",
            "-fno-stack-protector",
            "-fsigned-char",
        )

    @property
    def hook_flags(self) -> tuple[str, ...]:
        """Make the code call the runtime at each memory access, array index and branch."""
        return _CLANG_HOOKS if self.is_clang else _GCC_HOOKS

    def run(self, *arguments: str | Path) -> None:
        """Run the compiler, or raise `CompileError`."""
        _run([*self.command, *arguments])

    def link(self, target: Path, inputs: Sequence[str | Path], *, needs_cxx_library: bool) -> None:
        """Make a shared library in which every symbol is defined."""
        command = self.command
        if self.is_zig and not needs_cxx_library:
            command = (*command[:-1], "cc")
        elif self.is_zig:
            _announce_library()
        _run([*command, "-shared", "-Wl,-z,defs", "-Wl,--gc-sections", *inputs, "-o", target])

    def link_program(self, target: Path, inputs: Sequence[Path], *flags: str) -> None:
        """Make an executable. What only unreachable code needs may be undefined."""
        if self.is_zig:
            _announce_library()
        self.run("-Wl,--gc-sections", *flags, *inputs, "-pthread", "-o", target)


def _run(command: Sequence[str | Path]) -> None:
    done = subprocess.run(
        command, capture_output=True, env=os.environ | {"LC_ALL": "C"}, stdin=subprocess.DEVNULL
    )
    if done.returncode:
        raise compile_error(done.stderr.decode(errors="replace"))


@cache
def _announce_library() -> None:
    if sys.stderr is not None and sys.stderr.isatty():
        print("ascend-sim: linking; the first time, this takes about a minute", file=sys.stderr)


def compiler() -> Compiler:
    """Return the compiler for kernels. The vendor's is a Clang."""
    return _chosen_among("clang++", "g++")


def host_compiler() -> Compiler:
    """Return the compiler for an operator's host code, which the vendor builds with GCC."""
    return _chosen_among("g++", "clang++")


def _chosen_among(*names: str) -> Compiler:
    """Return the compiler that the environment names, or else the first that is installed."""
    if sys.platform != "linux":
        raise UsageError(f"C++ runs on Linux only, not on {sys.platform}; use WSL or a container")
    return _compiler(os.environ.get("ASCEND_SIM_CXX"), names, os.environ.get("PATH"))


@cache
def _compiler(chosen: str | None, names: tuple[str, ...], _path: str | None) -> Compiler:
    command = tuple(shlex.split(chosen)) if chosen else _installed(names)
    try:
        version = subprocess.check_output([*command, "--version"], text=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise UsageError(f"cannot run the C++ compiler {shlex.join(command)}: {error}") from None
    return Compiler(command, version)


def _installed(names: Sequence[str]) -> tuple[str, ...]:
    if system := next(filter(None, map(shutil.which, names)), None):
        return (system,)
    package = importlib.util.find_spec("ziglang")
    if package is None or package.origin is None:
        raise UsageError(_NO_COMPILER)
    return str(Path(package.origin).with_name("zig")), "c++"
