"""What a front end hands the runtime, which launches it without knowing its language."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

from ascend_sim._base.findings import Finding, Site
from ascend_sim._runtime.memory import GlobalMemory


class SourceMap(Protocol):
    """Reads the words that a kernel's instructions leave in `Core.site`."""

    def site(self, word: int) -> Site | None: ...

    def callers(self, word: int) -> tuple[Site, ...]:
        """Return the calls that led to the site, innermost first."""

    def buffer_name(self, word: int) -> str:
        """Return what the source calls the buffer that it declares at the site."""


@dataclass(frozen=True)
class MachineCode:
    """A function in Numba's calling convention that runs one block."""

    entry: int
    arguments: int
    """The address that the function is called with."""


@dataclass(frozen=True, kw_only=True)
class Invocation:
    """A kernel with its arguments."""

    memory: GlobalMemory
    sources: SourceMap
    load: Callable[[], AbstractContextManager[MachineCode | Callable[[], None]]]
    """Compiles the kernel, and lends its code or else a Python function that runs one block."""
    findings: Sequence[Finding] = ()
    """What is wrong with the arguments."""
    auto_sync: bool = True
    private_atomics: bool = False
    pedantic: bool | None = None
    """What a device without a `pedantic` of its own takes for it."""
    narrow_integers: bool = False
    """Whether the chip would hold every integer argument in 32 bits."""
