"""Remembers recent answers, so that a repeated call skips the work that led to its launch."""

from collections.abc import Hashable
from typing import Generic, TypeVar

T = TypeVar("T")

_MOST_ENTRIES = 512


class Memo(Generic[T]):
    """A dict that starts again when it is full. Threads may share it."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, tuple[T, object]] = {}

    def get(self, key: Hashable) -> T | None:
        entry = self._entries.get(key)
        return entry[0] if entry else None

    def keep(self, key: Hashable, answer: T, *, holding: object = None) -> T:
        """`holding` is any object whose `id` is in the key, which must not be used again."""
        if len(self._entries) >= _MOST_ENTRIES:
            self._entries = {}
        self._entries[key] = answer, holding
        return answer
