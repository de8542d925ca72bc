"""Machine code: emitting it, keeping it on disk and loading it."""

import contextlib
import hashlib
import importlib.util
import itertools
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

import llvmlite.binding as llvm
import numba
import numpy as np
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from ascend_sim._base.cache import cache_root
from ascend_sim._base.forks import held_across_forks

ENTRY = "entry"
"""The name of the one function of a module that `load` returns."""

_DIGEST_BYTES = hashlib.sha256().digest_size
_serial_numbers = itertools.count()
_addresses: dict[str, int] = {}
held_across_forks(global_compiler_lock)


def has_cpu_feature(name: str) -> bool:
    return f"+{name}" in cpu_target.target_context.codegen().magic_tuple()[2].split(",")


def load(name: str, build: Callable[[], llvm.ModuleRef], sources: tuple[str, ...] | None) -> int:
    """Return the address of a module's entry point.

    With `sources`, the subpackages that the module is made from, the code is kept on disk and
    `build` runs only if no intact copy is there.
    """
    with global_compiler_lock:
        if sources is None:
            symbol = f"ascend_sim_kernel_{next(_serial_numbers)}"
            code = _emit(build(), symbol)
        else:
            folder = _cache_folder(sources)
            key = hashlib.sha256(f"{folder.name}/{name}".encode()).hexdigest()[:32]
            symbol = f"ascend_sim_{key}"
            if symbol in _addresses:
                return _addresses[symbol]
            code = _read(folder / key) or _build_and_keep(build, symbol, folder / key)
        loader = _loader()
        loader.add_object_file(llvm.ObjectFileRef.from_data(code))
        loader.finalize_object()
        _addresses[symbol] = loader.get_function_address(symbol)
        return _addresses[symbol]


def _machine() -> llvm.TargetMachine:
    return cpu_target.target_context.codegen()._tm


@cache
def _loader() -> llvm.ExecutionEngine:
    _machine()  # Numba initialises LLVM.
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)


def _emit(module: llvm.ModuleRef, symbol: str) -> bytes:
    module.triple = llvm.get_process_triple()
    module.data_layout = str(_machine().target_data)
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name != ENTRY:
            value.linkage = "internal"
    module.get_function(ENTRY).name = symbol
    # The loops that matter are written in explicit vectors.
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = False
    passes = llvm.create_pass_builder(_machine(), tuning)
    passes.getModulePassManager().run(module, passes)
    code: bytes = _machine().emit_object(module)
    return code


@cache
def _cache_folder(sources: tuple[str, ...]) -> Path:
    """Name a folder after all that the code depends on, so that no edit can leave it stale."""
    target = cpu_target.target_context.codegen().magic_tuple()
    versions = numba.__version__, np.__version__, sys.version
    digest = hashlib.sha256(repr((*versions, target)).encode())
    for subpackage in sources:
        for file in _source_files(subpackage):
            digest.update(file.read_bytes())
    return cache_root() / digest.hexdigest()[:16]


def _source_files(subpackage: str) -> list[Path]:
    spec = importlib.util.find_spec(f"ascend_sim.{subpackage}")
    folders = (spec and spec.submodule_search_locations) or ()
    return sorted(file for folder in folders for file in Path(folder).rglob("*.py"))


def _read(file: Path) -> bytes | None:
    try:
        content = file.read_bytes()
    except OSError:
        return None
    digest, code = content[:_DIGEST_BYTES], content[_DIGEST_BYTES:]
    return code if digest == hashlib.sha256(file.name.encode() + code).digest() else None


def _build_and_keep(build: Callable[[], llvm.ModuleRef], symbol: str, file: Path) -> bytes:
    _announce_compiling()
    code = _emit(build(), symbol)
    # A cache that cannot be written costs time, not results.
    with contextlib.suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=file.parent) as drafts:
            draft = Path(drafts) / file.name
            draft.write_bytes(hashlib.sha256(file.name.encode() + code).digest() + code)
            draft.replace(file)
    return code


@cache
def _announce_compiling() -> None:
    if sys.stderr is not None and sys.stderr.isatty():
        print("ascend-sim: compiling; later runs will reuse the result", file=sys.stderr)
