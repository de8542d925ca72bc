"""Finds the source lines of a compiled kernel's call stacks, and its buffers' names."""

import bisect
import ctypes
import json
import os
import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path

from ascend_sim._base.findings import Site, source_lines
from ascend_sim._frontends.cpp.diagnostics import is_users, own_path
from ascend_sim._frontends.cpp.store import product

_LINES_OF_A_CALL = 3
_BUFFER_NAMES = (
    re.compile(r"InitBuf\w+\s*\(\s*(?:this\s*->\s*)?([^,]+?)\s*,"),
    re.compile(r"([\w.\[\]]+)\s*=[^=]"),
    re.compile(r"LocalTensor\s*<.*?>\s*(\w+)\s*[({]", re.DOTALL),
)


class _LinkMap(ctypes.Structure):
    """The head of what `dlopen` returns."""

    _fields_ = (("base", ctypes.c_uint64),)


class LineTable:
    """The user's line for each address of a library or a program."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def line_at(self, address: int) -> Site | None:
        starts, places = self._table
        place = places[bisect.bisect_right(starts, address) - 1]
        return Site(*place) if place else None

    @cached_property
    def _table(self) -> tuple[list[int], list[tuple[str, int] | None]]:
        def build(folder: Path) -> Iterable[str]:
            rows = sorted(_rows(self._path), key=lambda row: (row[0], row[1] is not None))
            (folder / "lines").write_text(json.dumps(list(zip((0, None), *rows, strict=True))))
            return (__file__,)

        starts, places = json.loads((product(("lines", self._path), build) / "lines").read_bytes())
        return starts, places


class Library:
    """A loaded library of kernels. It is a `SourceMap`."""

    def __init__(self, path: Path) -> None:
        self._lines = LineTable(path)
        self.code = ctypes.CDLL(str(path))
        self._base = _LinkMap.from_address(self.code._handle).base
        self._stacks: dict[int, tuple[Site, ...]] = {0: ()}
        self._names: dict[int, str] = {}

    def site(self, word: int) -> Site | None:
        return next(iter(self._stack(word)), None)

    def callers(self, word: int) -> tuple[Site, ...]:
        return self._stack(word)[1:]

    def buffer_name(self, word: int) -> str:
        if word not in self._names:
            self._names[word] = _buffer_name(self.site(word))
        return self._names[word]

    def _stack(self, word: int) -> tuple[Site, ...]:
        if word not in self._stacks:
            depth = ctypes.c_uint64.from_address(word).value
            returns = (ctypes.c_uint64 * depth).from_address(word + 8)
            sites = (self._lines.line_at(address - 1 - self._base) for address in returns)
            self._stacks[word] = tuple(dict.fromkeys(filter(None, sites)))
        return self._stacks[word]


load_library = cache(Library)


def _rows(library: Path) -> Iterator[tuple[int, tuple[str, int] | None]]:
    """Yield where the code of each line starts. Code that is not the user's has no line."""
    from elftools.elf.elffile import ELFFile

    with library.open("rb") as stream:
        debug = ELFFile(stream).get_dwarf_info(relocate_dwarf_sections=False)
        for unit in debug.iter_CUs():
            program = debug.line_program_for_CU(unit)
            if program is None:
                continue
            folders = [unit.get_top_DIE().attributes["DW_AT_comp_dir"].value]
            folders += program["include_directory"]
            paths = [
                Path(*map(os.fsdecode, (folders[0], folders[entry.dir_index], entry.name)))
                for entry in program["file_entry"]
            ]
            files = [
                own_path(str(path)) if is_users(str(path)) and path.exists() else None
                for path in paths
            ]
            is_kept = None
            for state in filter(None, (entry.state for entry in program.get_entries())):
                # The linker moves the code that it drops to address 0.
                is_kept = state.address > 0 if is_kept is None else is_kept
                file = None if state.end_sequence else files[state.file - 1]
                if is_kept and (state.line or state.end_sequence):
                    yield state.address, (file, state.line) if file else None
                is_kept = None if state.end_sequence else is_kept


def _buffer_name(site: Site | None) -> str:
    if site is None:
        return "the UB"
    lines = source_lines(site.file)[site.line - 1 :][:_LINES_OF_A_CALL]
    statement = re.sub(r"//.*", "", "".join(lines)).partition(";")[0]
    names = (found[1] for pattern in _BUFFER_NAMES if (found := pattern.search(statement)))
    return next(names, f"the buffer of line {site.line}")
