"""Makes a fork wait for the locks that a child would otherwise inherit held, for good."""

import os
from typing import Any, TypeVar

L = TypeVar("L")

_locks: list[Any] = []
_held: list[Any] = []


def held_across_forks(lock: L) -> L:
    """Register a lock. A thread may take a later one inside an earlier, but not the reverse."""
    _locks.append(lock)
    return lock


def _acquire() -> None:
    for lock in _locks:
        lock.acquire()
        _held.append(lock)


def _release() -> None:
    for lock in [_held.pop() for _ in range(len(_held))]:
        lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_acquire, after_in_parent=_release, after_in_child=_release)
