"""Finds an operator by what a user types: a name, `file.py:name`, or a folder."""

import contextlib
import importlib.util
import inspect
import sys
import traceback
import zlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias

from ascend_sim import ops
from ascend_sim._base.errors import SimError, UsageError
from ascend_sim.opdef import Operator, installed_operator
from ascend_sim.opdef._installed import installed_names
from ascend_sim.opdef._names import plain

Ops: TypeAlias = Operator | str | Iterable[Operator | str]

BUILT_IN: dict[str, Operator] = {name: getattr(ops, name) for name in ops.__all__}


def operator_names() -> list[str]:
    """Return the names of the built-in operators, and of those that packages add."""
    return sorted({*BUILT_IN, *installed_names()})


def resolve_operator(
    text: str, include_dirs: Iterable[Path] = (), defines: Mapping[str, str] | None = None
) -> Operator:
    """Return the operator that OP means on the command line."""
    if text in BUILT_IN:
        return BUILT_IN[text]
    if text.endswith(".py"):
        return _in_file(Path(text), None)
    file, _, name = text.rpartition(":")
    if file.endswith(".py"):
        return _in_file(Path(file), name)
    if installed := installed_operator(text):
        return installed
    folder, name = (Path(file), name) if file and Path(file).is_dir() else (Path(text), "")
    if folder.is_dir():
        from ascend_sim._folders.loader import load_op

        reference = reference_in(folder, name)
        return load_op(
            folder,
            name=name or None,
            reference=reference,
            include_dirs=include_dirs,
            defines=defines,
        )
    raise UsageError(
        f"there is no operator {text!r}; there are {', '.join(operator_names())}, "
        "and your own are written file.py:name, or as their folder"
    )


def own_operators(given: Ops) -> dict[str, Operator]:
    """Return the operators of an `ops=` argument, by their spelling on the command line."""
    found = {}
    for op in [given] if isinstance(given, str | Operator) else given:
        if isinstance(op, str):
            found[op] = resolve_operator(op)
        elif isinstance(op, Operator):
            found[_spelling_of(op)] = op
        else:
            raise UsageError(f"ops holds operators, not {op!r}")
    return found


def function_in(spelling: str) -> Callable[..., Any]:
    """Return the function that `file.py:name` means. The name is `reference` by default."""
    named = f"{spelling}:reference" if spelling.endswith(".py") else spelling
    file, _, name = named.rpartition(":")
    function: Callable[..., Any] | None = getattr(_run_file(Path(file or spelling)), name, None)
    if not callable(function):
        raise UsageError(f"{file} has no function {name}")
    return function


def reference_in(folder: Path, op: str) -> Callable[..., Any] | None:
    """Return the function of a folder's `reference.py` that is named `reference`, or like `op`."""
    file = folder / "reference.py"
    members = vars(_run_file(file)) if file.is_file() else {}
    named = {plain(name): each for name, each in members.items()}
    return named.get(plain(op)) or named.get("reference")


def _spelling_of(op: Operator) -> str:
    """Return what `resolve_operator` would take for an operator, as far as that is known."""
    if spelling := getattr(op, "_spelling", None):
        return str(spelling)
    file = getattr(sys.modules.get(op.__module__), "__file__", None)
    if BUILT_IN.get(op.name) is op or file is None:
        return op.name
    return f"{file}:{op._name_in_module() or op.name}"


def _in_file(file: Path, name: str | None) -> Operator:
    """Take the operator of this variable or this name. Without a name, the file must have one."""
    members: dict[str, Operator] = dict(
        inspect.getmembers(_run_file(file), lambda each: isinstance(each, Operator))
    )
    named = {op.name: op for op in members.values()} | members
    if name is None and len(set(members.values())) == 1:
        return next(iter(members.values()))
    if name is None or name not in named:
        problem = "name an operator in it" if name is None else f"it has no operator {name!r}"
        raise UsageError(f"{file}: {problem}; it has {', '.join(members) or 'none'}")
    return named[name]


def _run_file(file: Path) -> ModuleType:
    """Import a file once, with its folder on the path as a script's would be."""
    if not file.is_file():
        raise UsageError(f"{file}: there is no such file")
    path = file.resolve()
    name = f"_ascend_sim_file_{zlib.crc32(bytes(path) + path.read_bytes()):08x}"
    if name in sys.modules:
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    if str(path.parent) not in sys.path:
        sys.path.insert(0, str(path.parent))
    try:
        # What the file prints must not get into a command's JSON.
        with contextlib.redirect_stdout(sys.stderr):
            exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    except Exception as error:
        del sys.modules[name]
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f":{frame.lineno}" for frame in frames if frame.filename == str(path)]
        cause = error if isinstance(error, SimError) else f"{type(error).__name__}: {error}"
        raise UsageError(f"{file}{''.join(lines[-1:])}: {cause}") from error
    return module
