"""Runs a tuning's tasks on any executor, and keeps their results for a run that resumes."""

import contextlib
import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, as_completed
from pathlib import Path
from typing import Any

from ascend_sim._base.errors import UsageError
from ascend_sim._base.spec import Spec
from ascend_sim._base.tables import FilePath
from ascend_sim._base.tensors import array_of, is_tensor
from ascend_sim._tools.explore.search import Progress
from ascend_sim._tools.tune.timers import Subject

_HEADING = '"ascend-sim tuning journal, format 1"\n'


def fingerprint(value: Any) -> object:
    """Return what tells arguments apart, with a digest for a tensor that has values."""
    if isinstance(value, Subject):
        return (
            value.op.name,
            repr(value.soc),
            value.shortcuts,
            tuple(sorted(value.partial_outputs)),
            fingerprint([*value.arguments.values()]),
        )
    if isinstance(value, list | tuple):
        return tuple(map(fingerprint, value))
    if is_tensor(value) and not isinstance(value, Spec):
        array = array_of(value)
        return array.shape, str(array.dtype), hashlib.sha256(array.tobytes()).hexdigest()
    return repr(value)


class Workers:
    def __init__(
        self, executor: Executor, journal: FilePath | None, progress: Progress | None
    ) -> None:
        self._executor = executor
        self._journal = None if journal is None else Path(journal)
        self._progress = progress
        self._results = dict(_entries_of(self._journal)) if self._journal else {}
        self._done = 0
        self.expected = 0
        """How many tasks there will be in all, as far as is known."""

    def map(self, function: Callable[..., Any], tasks: Iterable[tuple[Any, ...]]) -> list[Any]:
        """Return `function(*task)` for each task, as JSON would hold it."""
        keyed = [(_key_of(function, task), task) for task in tasks]
        fresh = {key: task for key, task in keyed if key not in self._results}
        futures = {self._executor.submit(function, *task): key for key, task in fresh.items()}
        self.expected = max(self.expected, self._done + len(keyed))
        self._done += len(keyed) - len(fresh)
        try:
            for future in as_completed(futures):
                self._keep(futures[future], future.result())
        finally:
            for future in futures:
                future.cancel()
        return [self._results[key] for key, _ in keyed]

    def _keep(self, key: str, result: object) -> None:
        self._results[key] = result
        if self._journal:
            with self._journal.open("a", encoding="utf-8") as file:
                file.write(f"\n{json.dumps([key, result], default=repr)}")
        self._done += 1
        if self._progress:
            self._progress(self._done, self.expected)


def _key_of(function: Callable[..., Any], task: tuple[Any, ...]) -> str:
    return hashlib.sha256(repr((function.__name__, fingerprint(task))).encode()).hexdigest()


def _entries_of(journal: Path) -> Iterator[tuple[str, Any]]:
    if not journal.exists() or not journal.stat().st_size:
        journal.write_text(_HEADING, encoding="utf-8")
    text = journal.read_text(encoding="utf-8", errors="replace")
    if not text.startswith(_HEADING):
        raise UsageError(f"{journal} is not a tuning journal; give a new file, or one that is")
    for line in text.removeprefix(_HEADING).splitlines():
        # An interruption may have cut a line short. Its task just runs again.
        with contextlib.suppress(ValueError):
            key, result = json.loads(line)
            yield key, result
