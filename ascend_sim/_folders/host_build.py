"""Compiles an operator's host code into a program that answers requests."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ascend_sim._base.errors import CompileError, UsageError
from ascend_sim._folders.folder import (
    Folder,
    opbase_among,
    sources_under,
    text_of,
    without_comments,
)
from ascend_sim._frontends.cpp.builds import Options
from ascend_sim._frontends.cpp.chips import Family
from ascend_sim._frontends.cpp.compiler import host_compiler
from ascend_sim._frontends.cpp.diagnostics import UndefinedSymbols, is_users
from ascend_sim._frontends.cpp.headers import INCLUDE, include_flags, with_aliases
from ascend_sim._frontends.cpp.store import product
from ascend_sim._frontends.cpp.structs import PROBE, probed_layout
from ascend_sim._runtime.device import usable_cpus

_SERVER = Path(__file__).with_name("native")
_PRELUDE = INCLUDE / "ascend_sim" / "host.h"
_CODE_FLAGS = ("-O0", "-g1", "-gdwarf-4", "-ffunction-sections", "-fdata-sections")
_DEPENDENCY = re.compile(r"(?:\\.|[^\s\\])+")


@dataclass(frozen=True)
class HostProgram:
    path: Path
    flags: Sequence[str]
    files: Sequence[str]
    """The user's files that it is made of."""
    build_whole: "Callable[[], HostProgram] | None"
    """Builds it with other chips' code too, where that was left out."""

    def struct_layout(self, name: str) -> np.dtype[np.void] | None:
        """Return the layout of one of its plain structs, or None if no file gives that alone."""
        leaf = name.partition("<")[0].rpartition(":")[2]
        definition = re.compile(
            rf"\b(?:struct|class)\s+(?:\w+\(.*?\)\s*)?{leaf}\b[^;]*\{{|\}}\s*{leaf}\s*;"
        )
        name = re.sub(r"(?:\(anonymous namespace\)|\{anonymous\})::", "", name)
        for file in self.files:
            if definition.search(text_of(Path(file))):
                try:
                    probe = f"{name}* {PROBE};".encode()
                    return probed_layout(
                        host_compiler(), probe, ".cpp", [*self.flags, "-include", file], self.files
                    )
                except CompileError:
                    continue
        return None


def build_host(
    folder: Folder, family: Family, options: Options, *, is_whole: bool = False
) -> HostProgram:
    """Other chips' code can take minutes to compile. Unless `is_whole`, it is left out."""
    sources = folder.host_sources(family)
    if not sources:
        raise UsageError(f"{folder.path / 'op_host'} has no C++ sources")
    shared = folder.shared_folders(options.include_dirs)
    common = Options(include_dirs=(*options.include_dirs, *shared), defines=options.defines).flags
    own = [
        folder.path / "op_host",
        folder.path / "op_host" / folder.chip_folder(family),
        folder.path / "op_kernel",
    ]
    own += [folder.path.parent]
    own += [dependency / "op_host" for dependency in folder.dependencies]
    flags = [*(f"-I{path}" for path in own), *common]
    spares = [file for file in folder.spare_sources() if file not in sources]
    if opbase := opbase_among(options.include_dirs):
        spares += sources_under(opbase / "src" / "op_common")

    foreign = [file for file in (*sources, *spares) if folder.is_for_another(family, file)]
    # Zig's linker cannot make one symbol stand for another.
    left_out = [] if is_whole or host_compiler().is_zig else foreign
    kept = [file for file in sources if file not in left_out]
    sources = kept + _registrars(
        kept, [file for file in (*sources, *spares) if file not in kept], left_out
    )
    spares = [file for file in spares if file not in (*sources, *left_out)]

    whole = partial(build_host, folder, family, options, is_whole=True) if left_out else None

    def compiled(source: Path) -> Path:
        # Code from outside the folder is compiled once for all the operators that share it.
        return _object(source, flags if source.is_relative_to(folder.path) else common)

    def build(result: Path) -> Iterable[str]:
        chosen, objects = sources, _server_objects()
        while True:
            with ThreadPoolExecutor(usable_cpus()) as threads:
                objects += threads.map(compiled, chosen)
            link = partial(
                host_compiler().link_program, result / "host", [each / "code.o" for each in objects]
            )
            try:
                link()
                break
            except UndefinedSymbols as error:
                chosen = _definers(error.symbols, spares)
                if not chosen and left_out:
                    if all("(" in each or " for " in each for each in error.symbols):
                        _link_with_stand_ins(link)
                        break
                    # Nothing can stand in for a variable.
                    spares.extend(left_out)
                    left_out.clear()
                    chosen = _definers(error.symbols, spares)
                if not chosen:
                    raise
                spares[:] = [file for file in spares if file not in chosen]
        files = sorted({file for each in objects for file in _dependencies(each)})
        (result / "files").write_bytes(
            b"\0".join(os.fsencode(file) for file in files if is_users(file))
        )
        return (*files, __file__, *_prelude_files())

    result = product(("host", host_compiler(), sources, flags, is_whole), build)
    files = list(map(os.fsdecode, (result / "files").read_bytes().split(b"\0")))
    return HostProgram(result / "host", [*include_flags(), *_prelude_flags(), *flags], files, whole)


def _link_with_stand_ins(link: Callable[..., None]) -> None:
    """Make each undefined function, and each virtual one of an undefined class, end the program."""
    try:
        link("-Wl,--no-demangle")
    except UndefinedSymbols as error:
        targets = {name: "_table" * name.startswith(("_ZTV", "_ZTI")) for name in error.symbols}
        link(*(f"-Wl,--defsym={name}=ascend_sim_left_out{kind}" for name, kind in targets.items()))


def _registrars(
    sources: Sequence[Path], spares: Sequence[Path], left_out: Sequence[Path]
) -> list[Path]:
    """Return the other operators' files that register this one's functions, where it does not."""
    own = "".join(without_comments(text_of(file)) for file in sources)
    found = []
    for name in re.findall(r"\bOP_ADD\(\s*(\w+)", own):
        for macro in ("IMPL_OP_OPTILING", "IMPL_OP_INFERSHAPE"):
            registration = re.compile(rf"\b{macro}\(\s*{name}\s*\)")
            if not registration.search(own):
                found += [file for file in spares if registration.search(text_of(file))][:1]
        # No symbol leads to a tiling template that registers itself.
        template = re.compile(rf'^REGISTER\w*_TEMPLATE\w*\(\s*"?{name}\b', re.MULTILINE)
        found += [
            file for file in spares if file not in left_out and template.search(text_of(file))
        ]
    return list(dict.fromkeys(found))


def _definers(symbols: Sequence[str], files: Sequence[Path]) -> list[Path]:
    """Return, for each missing function or variable, the first file that seems to define it."""
    texts = {file: without_comments(text_of(file)) for file in files}
    chosen = []
    for symbol in symbols:
        bare = re.sub(r"\[abi:\w+\]|<[^()]*>|^vtable for ", "", symbol.partition("(")[0])
        scopes = bare.split()[-1].split("::")
        definition = _definition_of(scopes[-1])
        found = [
            file for file, text in texts.items() if scopes[-1] in text and definition.search(text)
        ]
        # A file that names more of the symbol's scopes is the likelier one.
        chosen += sorted(found, key=lambda file: -sum(each in texts[file] for each in scopes))[:1]
    return list(dict.fromkeys(chosen))


def _definition_of(name: str) -> re.Pattern[str]:
    """Match the definition of a function, of a class's method, or of a template's instance."""
    name = re.escape(name)
    head = rf"^(?! *return)[^\n(=]*\b{name}\s*(?:<[^;()]*>)?"
    function = rf"{head}\([^;{{}}]*\)[^;{{}}()]*(?::[^;{{}}]*)?\{{"
    return re.compile(rf"{function}|^\w.*\b{name}::\w+\(|^template .*\b{name}\b", re.MULTILINE)


def _object(source: Path, flags: Sequence[str]) -> Path:
    tool = host_compiler()
    all_flags = [*tool.language_flags, *_CODE_FLAGS, *include_flags(), *_prelude_flags(), *flags]

    def build(result: Path) -> Iterable[str]:
        outputs = ["-MMD", "-MF", f"{result}/reads", "-MT", "code", "-o", f"{result}/code.o"]
        with_aliases(lambda: tool.run(*all_flags, "-c", "-x", "c++", source, *outputs))
        return (*_dependencies(result), *_prelude_files())

    return product(("object", tool, all_flags, source), build)


def _dependencies(result: Path) -> list[str]:
    rule = os.fsdecode((result / "reads").read_bytes()).partition(":")[2].replace("\\\n", " ")
    files = (
        re.sub(r"\\([ #\\])", r"\1", word).replace("$$", "$") for word in _DEPENDENCY.findall(rule)
    )
    return [os.path.normpath(file) for file in files]


def _server_objects() -> list[Path]:
    return [_object(source, ()) for source in sorted(_SERVER.glob("*.cpp"))]


def _prelude_files() -> list[str]:
    return [
        str(file)
        for file in INCLUDE.rglob("*.h")
        if {"kernel", "reg", "simt"}.isdisjoint(file.parts[len(INCLUDE.parts) :])
    ]


def _prelude_flags() -> list[str]:
    """Return the flags that include our host headers, precompiled where the compiler can."""
    tool = host_compiler()
    if tool.is_zig:
        return ["-include", str(_PRELUDE)]
    flags = [*tool.language_flags, *_CODE_FLAGS, *include_flags()]
    if tool.is_clang:
        # The store compares contents, so a header's new time stamp must not matter.
        flags += ["-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp"]

    def build(result: Path) -> Iterable[str]:
        (result / "host.h").write_text('#include "ascend_sim/host.h"\n')
        tool.run(*flags, "-x", "c++-header", _PRELUDE, "-o", result / "host.h.gch")
        return _prelude_files()

    result = product(("prelude", tool, flags), build)
    return (
        ["-include-pch", str(result / "host.h.gch")]
        if tool.is_clang
        else ["-include", str(result / "host.h")]
    )
