"""Finds case files and reads them as text."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

from ascend_sim._base.errors import UsageError
from ascend_sim._base.tables import FilePath
from ascend_sim._tools.verify import atk, tilings, ttk
from ascend_sim._tools.verify.cases import Entry

Paths: TypeAlias = FilePath | Iterable[FilePath]

MAX_FILE_BYTES = 64 << 20
_READERS = {".json": atk.entries, ".csv": ttk.entries, ".jsonl": tilings.entries}


def read_entries(paths: Paths) -> list[Entry]:
    """Return every case of some files and folders. A file that cannot be read stops it all."""
    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    entries = [entry for path in given for entry in _entries_under(path)]
    if not entries:
        raise UsageError(f"there are no cases in {', '.join(map(str, given))}")
    return entries


def _entries_under(path: Path) -> Iterator[Entry]:
    if not path.is_dir():
        yield from _entries_of(path)
        return
    for file in sorted(path.rglob("*")):
        # macOS keeps a file's attributes beside it, under this prefix.
        is_case_file = file.suffix.lower() in _READERS and not file.name.startswith("._")
        if is_case_file and file.is_file() and not _is_other_table(file):
            yield from _entries_of(file)


def _is_other_table(file: Path) -> bool:
    """In a folder, a CSV file that never mentions the key column is not meant as cases."""
    if file.suffix.lower() != ".csv" or file.name.lower().startswith("ttk"):
        return False
    return "testcase_name" not in text_of(file).lower()


def _entries_of(file: Path) -> list[Entry]:
    text = text_of(file)
    if file.suffix.lower() not in _READERS:
        raise UsageError(f"{file}: a case file ends in {', '.join(_READERS)}")
    try:
        return list(_READERS[file.suffix.lower()](str(file), text))
    except RecursionError:
        raise UsageError(
            f"{file}: it is nested too deeply; a case needs at most 6 levels"
        ) from None
    except UsageError:
        raise
    except ValueError as error:
        raise UsageError(f"{file}: {error}") from None


def text_of(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise UsageError(f"{file}: it is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise UsageError(f"{file}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        row = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(
            f"{file}, row {row}: byte {error.object[error.start]:#04x} is not UTF-8; "
            "save the file in the UTF-8 encoding"
        ) from None
