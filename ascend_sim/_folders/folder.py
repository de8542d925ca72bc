"""Where an operator folder keeps its sources, and what its build files say about them."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from ascend_sim._base.errors import UsageError
from ascend_sim._base.findings import source_lines
from ascend_sim._frontends.cpp.chips import Family
from ascend_sim.opdef._names import plain

SOURCE_SUFFIXES = (".cpp", ".cc", ".asc")
_CHIP_FOLDER = re.compile(r"arch\d+")
_NOT_HOST_CODE = frozenset(("op_api", "tests", "examples", "config", "build", "build_out"))
_SHARED_HEADERS = ("", "common/inc", "common/inc/external", "common")
_OPBASE_HEADERS = (
    "include",
    "include/op_common",
    "include/op_common/op_host",
    "include/nnopbase",
    "pkg_inc",
    "pkg_inc/op_common",
)
_KERNEL_SETTINGS = "scripts/kernel/binary_config/ascendc_config.json"
_CMAKE_CALL = re.compile(r"(\w+)\s*\(([^()]*)\)")


def text_of(file: Path) -> str:
    return "".join(source_lines(str(file)))


def without_comments(text: str) -> str:
    return re.sub(r"//.*|/\*(?s:.*?)\*/", "", text)


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def is_operator_folder(path: Path) -> bool:
    return (path / "op_host").is_dir() and (path / "op_kernel").is_dir()


def operator_folders(path: Path) -> Iterator[Path]:
    """Yield the operator folders at or under a path, but not those in their tests and builds."""
    if is_operator_folder(path):
        yield path
        return
    for child in sorted(path.iterdir()):
        is_hidden = child.name.startswith(".") or child.name in ("build", "build_out", "__MACOSX")
        if child.is_dir() and not (is_hidden or child.is_symlink()):
            yield from operator_folders(child)


def sources_under(folder: Path) -> list[Path]:
    return sorted(
        file
        for file in folder.rglob("*")
        if file.suffix in SOURCE_SUFFIXES
        and not file.name.startswith(".")
        and not _NOT_HOST_CODE.intersection(file.relative_to(folder).parts)
    )


def opbase_among(folders: Sequence[Path]) -> Path | None:
    """Return the root of the user's copy of opbase, if an include folder is it or is in it."""
    roots = (root for folder in folders for root in (folder, *folder.parents[:3]))
    return next((root for root in roots if (root / "include/op_common/log").is_dir()), None)


@dataclass(frozen=True)
class Folder:
    path: Path

    def __post_init__(self) -> None:
        if not is_operator_folder(self.path):
            raise UsageError(
                f"{self.path} is not an operator folder: it needs op_host/ and op_kernel/"
            )

    @cached_property
    def repository(self) -> Path | None:
        """The root of the open repository that the folder is in, with its shared headers."""
        return next((root for root in self.path.parents if (root / "common/inc").is_dir()), None)

    @property
    def has_own_aclnn(self) -> bool:
        """Whether calls pass through code that is written by hand before they reach the tiling."""
        return any((self.path / part).is_dir() for part in ("op_api", "op_host/op_api"))

    @cached_property
    def _calls(self) -> list[tuple[str, list[str]]]:
        """The commands of the folder's CMake files, with the variables that they set filled in."""
        variables: dict[str, str] = {}
        calls = []
        for part in ("", "op_host", "op_kernel"):
            text = re.sub(r"#.*", "", text_of(self.path / part / "CMakeLists.txt"))
            for command, arguments in _CMAKE_CALL.findall(text):
                filled = re.sub(
                    r"\$\{(\w+)\}", lambda found: variables.get(found[1], found[0]), arguments
                )
                words = filled.replace('"', " ").replace(";", " ").split()
                if command.lower() == "set" and words:
                    variables[words[0]] = " ".join(words[1:])
                calls.append((command.lower(), words))
        return calls

    def _settings(self, keyword: str, family: Family | None = None) -> list[str]:
        """Return the words after a keyword, in the first command that has it for a chip."""
        for _, words in self._calls:
            units = _after(words, "COMPUTE_UNITS")
            if keyword in words and (family is None or not units or family.compute_unit in units):
                return _after(words, keyword)
        return []

    def chip_folder(self, family: Family) -> str:
        named = dict(
            zip(self._settings("COMPUTE_UNIT"), self._settings("TILING_DIR"), strict=False)
        )
        return named.get(family.compute_unit, family.folder)

    def host_sources(self, family: Family) -> list[Path]:
        """Return the chip's own sources first, and leave out those of other chips."""
        host, own = self.path / "op_host", self.chip_folder(family)
        chips = {
            file: {part for part in file.relative_to(host).parts if _CHIP_FOLDER.fullmatch(part)}
            for file in sources_under(host)
        }
        return sorted(
            (file for file, named in chips.items() if named <= {own}),
            key=lambda file: not chips[file],
        )

    def is_for_another(self, family: Family, file: Path) -> bool:
        """Say whether a file's name, or its folder's, is that of another chip."""
        named = _CHIP_FOLDER.findall(f"{file.parent.name}/{file.name}")
        return any(each != self.chip_folder(family) for each in named)

    def may_be_for(self, family: Family) -> bool:
        """Say False only if the sources plainly name other chips, which saves a build."""
        texts = (without_comments(text_of(file)) for file in sources_under(self.path / "op_host"))
        text = "".join(each for each in texts if "AddConfig" in each or "_AICORE_CONFIG" in each)
        is_plain = re.search(r'AddConfig\(\s*"', text) and not re.search(r"AddConfig\(\s*\w", text)
        return not is_plain or re.search(rf"\b{family.compute_unit}\b", text) is not None

    def files_for(self, family: Family) -> list[Path]:
        """Return all the folder's files but those of other chips and of builds."""

        def is_wanted(file: Path) -> bool:
            name = str(file.relative_to(self.path))
            chips = set(_CHIP_FOLDER.findall(name))
            return chips <= {self.chip_folder(family)} and not name.startswith(("build", "."))

        return sorted(file for file in self.path.rglob("*") if file.is_file() and is_wanted(file))

    def spare_sources(self) -> list[Path]:
        """Return where else to look for what the host code needs, such as other chips' files."""
        folders = [self.path / "op_host", self.path / "op_graph"]
        folders += [dependency / "op_host" for dependency in self.dependencies]
        if self.repository:
            folders.append(self.repository / "common/src")
        return [file for folder in folders for file in sources_under(folder)]

    @cached_property
    def dependencies(self) -> list[Path]:
        if self.repository is None:
            return []
        named = _folders_by_name(self.repository)
        return [
            _nearest(self.path, named[name])
            for name in self._settings("DEPENDENCIES")
            if name in named
        ]

    def shared_folders(self, include_dirs: Sequence[Path]) -> list[Path]:
        """Return the folders of headers that the vendor's builds add without being asked."""
        shared = [self.repository / part for part in _SHARED_HEADERS] if self.repository else []
        if opbase := opbase_among(include_dirs):
            shared += [opbase / part for part in _OPBASE_HEADERS]
        if self.repository:
            shared += [self.repository / "common/inc" / part for part in ("op_host", "op_api")]
        return [folder for folder in shared if folder.is_dir()]

    def neighbour(self, header: str) -> tuple[str, Path] | None:
        """Return the name and kernel folder that a header like `../other/file.h` is meant to be in.

        The vendor's build puts every operator's `op_kernel` side by side under its name.
        """
        name, _, rest = header.lstrip("./").partition("/")
        if name in ("inc", "common") and self.repository:
            return name, self.repository / "common/inc/op_kernel"
        candidates = _folders_by_name(self.repository or self.path.parent).get(name, [])
        kernels = [
            each / "op_kernel" for each in candidates if (each / "op_kernel" / rest).is_file()
        ]
        return (name, _nearest(self.path, kernels)) if kernels else None

    def kernel_source(self, family: Family, names: Sequence[str]) -> Path:
        """Return the file that the build files name, or else one named like the operator."""
        kernels = self.path / "op_kernel"
        for named in self._settings("KERNEL_SRC", family):
            if (kernels / named).is_file():
                return kernels / named
        files = [
            file
            for file in sources_under(kernels)
            if not _CHIP_FOLDER.fullmatch(file.parent.name) or file.parent.name == family.folder
        ]
        files.sort(key=lambda file: file.parent.name != family.folder)
        for name in names:
            entry = re.compile(rf"__global__[^;{{]*\b{re.escape(name)}\s*\(")
            alike = [file for file in files if plain(file.stem) == plain(name)]
            if found := alike or [file for file in files if entry.search(text_of(file))]:
                return found[0]
        if len(files) != 1:
            raise UsageError(f"{kernels} has no source for the kernel {names[0]}")
        return files[0]

    def auto_sync(self, family: Family, op: str) -> bool:
        if chosen := self._settings("AUTO_SYNC", family):
            return chosen[0].lower() not in ("false", "off", "0")
        options = self.compile_options(family, op)
        if any(option in ("--cce-auto-sync=off", "--cce-auto-sync=false") for option in options):
            return False
        setting = self._repository_settings(family, op).get("auto_sync", True)
        return bool(
            setting.get(family.compute_unit, True) if isinstance(setting, dict) else setting
        )

    def compile_options(self, family: Family, op: str) -> list[str]:
        """Return the options that the build files give the kernel's compiler."""
        listed = self._repository_settings(family, op).get("compile_options", {})
        options = list(listed.get(family.compute_unit, [])) if isinstance(listed, dict) else []
        for command, words in self._calls:
            units = _after(words, "COMPUTE_UNITS") or _after(words, "COMPUTE_UNIT")
            is_for_chip = not units or family.compute_unit in map(str.lower, units)
            is_for_op = (
                command == "add_kernel_sources"
                or words[1:2] == ["ALL"]
                or words[:1] == ["ALL"]
                or op in words[:2]
            )
            if is_for_chip and is_for_op:
                options += _after(words, "OPTIONS")
        return options

    def _repository_settings(self, family: Family, op: str) -> dict[str, object]:
        rows = _kernel_settings(self.repository / _KERNEL_SETTINGS) if self.repository else []
        own = (row for row in rows if row.get("name") == op)
        return next(
            (
                row
                for row in own
                if family.compute_unit in row.get("compute_units", [family.compute_unit])
            ),
            {},
        )


def _after(words: list[str], keyword: str) -> list[str]:
    rest = words[words.index(keyword) + 1 :] if keyword in words else []
    ends = (
        index
        for index, word in enumerate(rest)
        if re.fullmatch(r"[A-Z_]{4,}", word) and word not in ("TRUE", "FALSE")
    )
    return rest[: next(ends, len(rest))]


def _nearest(path: Path, candidates: Sequence[Path]) -> Path:
    return max(candidates, key=lambda other: len(set(other.parents) & set(path.parents)))


@cache
def _folders_by_name(root: Path) -> dict[str, list[Path]]:
    named: dict[str, list[Path]] = {}
    for pattern in ("*/op_*", "*/*/op_*", "*/*/*/op_*"):
        for folder in sorted({part.parent for part in root.glob(pattern)}):
            named.setdefault(folder.name, []).append(folder)
    return named


@cache
def _kernel_settings(file: Path) -> list[dict[str, Any]]:
    try:
        return list(json.loads(text_of(file) or "[]"))
    except ValueError as error:
        raise UsageError(f"{file}: {error}") from None
