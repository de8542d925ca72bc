"""From Ascend C sources to a shared library whose instructions are the engine's."""

import json
import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ascend_sim._base.errors import UsageError
from ascend_sim._base.soc import Soc
from ascend_sim._base.tables import FilePath
from ascend_sim._frontends.cpp.chips import chip_macros
from ascend_sim._frontends.cpp.compiler import compiler
from ascend_sim._frontends.cpp.diagnostics import PACKAGE
from ascend_sim._frontends.cpp.headers import INCLUDE, generated_folder, include_flags, with_aliases
from ascend_sim._frontends.cpp.store import file_digest, product
from ascend_sim._frontends.cpp.translation import Contents, KernelDeclaration, translate

_REDIRECTED = ("memcpy", "memmove", "memset", "printf", "__assert_fail", "abort", "exit", "clock")
# Unoptimised code compiles fastest and keeps every call on its own line. The engine does the work.
_CODE_FLAGS = (
    "-O0",
    "-fno-omit-frame-pointer",
    "-fstack-clash-protection",
    "-ftrivial-auto-var-init=pattern",
    "-fvisibility=hidden",
    "-ffunction-sections",
    "-fno-builtin-printf",
    "-gdwarf-4",
)
_KERNEL_FLAGS = ("-fno-exceptions", "-fno-threadsafe-statics")
"""With these, a kernel needs no C++ library."""
_MACRO_NAME = re.compile(r"[A-Za-z_]\w*(?:\([\w, .]*\))?")


@dataclass(frozen=True, kw_only=True)
class Options:
    """What a user chooses for a build."""

    include_dirs: tuple[Path, ...] = ()
    defines: Mapping[str, object] = field(default_factory=dict)

    @classmethod
    def of(
        cls, include_dirs: Iterable[FilePath] | FilePath, defines: Mapping[str, object] | None
    ) -> "Options":
        given = [include_dirs] if isinstance(include_dirs, str | Path) else include_dirs
        folders = tuple(Path(folder).resolve() for folder in given)  # type: ignore[union-attr]
        for folder in folders:
            if not folder.is_dir():
                raise UsageError(f"the include folder {folder} does not exist")
        for name, value in (defines or {}).items():
            if not _MACRO_NAME.fullmatch(name) or "\n" in str(value):
                raise UsageError(
                    f"cannot define {name!r} as {value!r}: a macro has a name and one line"
                )
        return cls(include_dirs=folders, defines=dict(defines or {}))

    @property
    def flags(self) -> list[str]:
        values = {
            name: int(value) if isinstance(value, bool) else 1 if value is None else value
            for name, value in self.defines.items()
        }
        return [
            *(f"-I{folder}" for folder in self.include_dirs),
            *(f"-D{name}={value}" for name, value in values.items()),
        ]


@dataclass(frozen=True)
class Unit:
    """A source file, preprocessed for one chip and translated."""

    folder: Path
    contents: Contents

    @property
    def digest(self) -> str | None:
        return file_digest(str(self.folder / "text"))

    @property
    def text(self) -> bytes:
        return zlib.decompress((self.folder / "text").read_bytes())


def preprocess(
    source: Path,
    soc: Soc,
    options: Options,
    *,
    preludes: Sequence[Path] = (INCLUDE / "kernel_operator.h",),
    tiling_key: int | None = None,
    tiling_struct: str | None = None,
    is_program: bool = False,
) -> Unit:
    tool = compiler()
    flags = [
        *tool.language_flags,
        *([] if is_program else _KERNEL_FLAGS),
        *Options(defines=chip_macros(soc)).flags,
        *([] if tiling_key is None else [f"-DTILING_KEY_VAR={tiling_key}ULL"]),
        *options.flags,
        *include_flags(generated_folder()),
        *(flag for prelude in preludes for flag in ("-include", str(prelude))),
    ]

    def build(folder: Path) -> Iterable[str]:
        output = folder / "text"
        with_aliases(lambda: tool.run(*flags, "-E", "-x", "c++", source, "-o", output))
        # Any byte may stand in a literal, and Latin-1 keeps them all.
        result = translate(
            output.read_text("latin-1"), tiling_key or 0, tiling_struct, is_program=is_program
        )
        output.write_bytes(zlib.compress(result.text.encode("latin-1"), 1))
        (folder / "contents").write_text(json.dumps(asdict(result.contents)))
        return [*result.files, str(PACKAGE / "translation.py")]

    folder = product(("unit", tool, flags, source, tiling_struct), build)
    stored = json.loads((folder / "contents").read_bytes())
    stored["kernels"] = [KernelDeclaration(**kernel) for kernel in stored["kernels"]]
    return Unit(folder, Contents(**stored))


def runtime_library() -> Path:
    """Return the library that stands between all kernels and the engine."""
    tool = compiler()
    sources = sorted((PACKAGE / "native").glob("*.cpp"))
    flags = [*tool.language_flags, *include_flags(generated_folder()), "-O2", "-fvisibility=hidden"]
    flags += ["-fno-exceptions", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls"]
    flags += ["-ftls-model=initial-exec"]

    def build(folder: Path) -> Iterable[str]:
        whole, code = folder / "runtime.cpp", folder / "runtime.o"
        whole.write_text("".join(f'#include "{source.name}"\n' for source in sources))
        tool.run(*flags, f"-I{PACKAGE / 'native'}", "-c", whole, "-o", code)
        tool.link(folder / "runtime.so", [code, "-pthread"], needs_cxx_library=False)
        code.unlink()
        return map(str, (*(PACKAGE / "native").iterdir(), *(INCLUDE / "ascend_sim").glob("*.h")))

    return product(("runtime", tool, flags, sources), build) / "runtime.so"


def library(
    units: Sequence[Unit], *, ending: str = "", is_program: bool = False, debug: bool = False
) -> Path:
    """Compile and link units. `ending` is C++ to put after the last one."""
    tool, runtime = compiler(), runtime_library()
    flags = [*tool.language_flags, *tool.hook_flags, *_CODE_FLAGS, "-g2" if debug else "-g1"]
    if not is_program:
        flags += _KERNEL_FLAGS

    def build(folder: Path) -> Iterable[str]:
        codes = [folder / f"{index}.o" for index in range(len(units))]
        for unit, code in zip(units, codes, strict=True):
            source = code.with_suffix(".ii")
            tail = f'\n# 1 "<entry>"\n{ending}\n' if unit is units[-1] else ""
            source.write_bytes(unit.text + tail.encode())
            tool.run(*flags, "-c", source, "-o", code)
            source.unlink()
        redirections = [f"-Wl,--wrap={name}" for name in _REDIRECTED]
        tool.link(
            folder / "code.so", [*codes, runtime, *redirections], needs_cxx_library=is_program
        )
        for code in codes:
            code.unlink()
        return ()

    digests = [unit.digest for unit in units]
    return product(("library", tool, flags, digests, ending, runtime), build) / "code.so"
