"""What the tools take to spread their work."""

import contextlib
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Protocol, TypeAlias

from ascend_sim._runtime.device import usable_cpus


class _DaskClient(Protocol):
    def get_executor(self, *, pure: bool) -> Executor: ...


AnyExecutor: TypeAlias = Executor | _DaskClient


def as_executor(given: AnyExecutor) -> Executor:
    """A Dask client's own futures cannot be awaited as the standard library's are."""
    return given.get_executor(pure=False) if hasattr(given, "get_executor") else given


@contextlib.contextmanager
def executor_for(given: AnyExecutor | None) -> Iterator[Executor]:
    """Lend the user's executor, or else a thread for each CPU."""
    if given is not None:
        yield as_executor(given)
        return
    threads = ThreadPoolExecutor(usable_cpus())
    try:
        yield threads
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
