"""Keeps the products of a build for as long as nothing that it read has changed."""

import hashlib
import json
import os
import shutil
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path

from ascend_sim._base.cache import cache_root
from ascend_sim._base.errors import UsageError

_SETTLING_NS = 2_000_000_000
"""A file that is younger could change again without a new time stamp."""

_locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
os.register_at_fork(after_in_child=_locks.clear)


def digest_of(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def file_digest(path: str) -> str | None:
    try:
        status = Path(path).stat()
        is_settled = time.time_ns() - status.st_ctime_ns > _SETTLING_NS
        read = _read_digest if is_settled else _read_digest.__wrapped__
        return read(path, status.st_ctime_ns, status.st_size)
    except OSError:
        return None


@lru_cache(maxsize=1 << 14)
def _read_digest(path: str, _changed_ns: int, _size: int) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()[:32]


def product(recipe: object, build: Callable[[Path], Iterable[str]]) -> Path:
    """Return a folder that `build` has filled. It returns the files that it read.

    `recipe` is all else that the result depends on. A folder appears whole or not at all and
    never changes, so processes can share the store.
    """
    key = digest_of(recipe)
    root = cache_root() / "cpp"
    with _locks[key]:
        try:
            return _look_up(root, key) or _add(root, key, build)
        except OSError as error:
            raise UsageError(
                f"cannot build in {root}: {error}; ASCEND_SIM_CACHE names another folder"
            ) from error


def _look_up(root: Path, key: str) -> Path | None:
    try:
        record = json.loads((root / f"{key}.json").read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    is_current = all(file_digest(path) == digest for path, digest in record["files"].items())
    return root / record["folder"] if is_current else None


def _add(root: Path, key: str, build: Callable[[Path], Iterable[str]]) -> Path:
    root.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=root, prefix="draft-") as scratch:
        draft = Path(scratch, "product")
        draft.mkdir()
        started_ns = time.time_ns()
        files = {path: file_digest(path) for path in build(draft)}
        was_edited = any(Path(path).stat().st_ctime_ns > started_ns for path in files)
        made = {
            str(file.relative_to(draft)): file_digest(str(file))
            for file in sorted(draft.rglob("*"))
            if file.is_file()
        }
        folder = root / digest_of(key, made)
        kept = {str(folder / name): digest for name, digest in made.items()}
        _publish(draft, folder, kept)
        if not was_edited:
            record = Path(scratch, "record")
            record.write_text(json.dumps({"folder": folder.name, "files": files | kept}))
            record.replace(root / f"{key}.json")
    return folder


def _publish(draft: Path, folder: Path, digests: dict[str, str | None]) -> None:
    try:
        draft.rename(folder)
    except OSError:
        # Another process has made the same, unless the folder is damaged.
        if any(file_digest(path) != digest for path, digest in digests.items()):
            shutil.rmtree(folder)
            draft.rename(folder)
