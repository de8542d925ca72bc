"""What the sanitizer reports."""

import linecache
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Severity = Literal["error", "warning"]

KINDS = {
    "ub-overflow": "more UB than the SoC has",
    "out-of-bounds": "an access past a tensor, a buffer, a view or the workspace",
    "misaligned": "an address, or a copy length, off its required boundary",
    "uninitialized-read": "data that was never written affects a result",
    "stale-data": "what a queue's buffer held before it was freed reaches an output",
    "unwritten-output": "part of an output that the kernel wrote to is left unwritten",
    "scratch-overlap": "a call needs the UB's reserved scratch, and buffers cover it",
    "pipe-hazard": "two accesses on one core with no order between them",
    "core-race": "two accesses from different cores with no order between them",
    "thread-race": "two accesses from different threads of a core with no barrier between them",
    "cache-line-conflict": "scalar GM accesses that share a 64-byte line, or lack a flush",
    "operand-overlap": "operands of one instruction overlap illegally",
    "bad-parameter": "a value outside its field's range, or a block count below 1",
    "unsupported": "an instruction, dtype or rounding mode that this SoC lacks",
    "queue-misuse": "the TQue protocol is broken",
    "unpaired-flag": "a flag set twice, or never waited for",
    "deadlock": "a wait or barrier that can never end",
    "state-left": "atomic or mask mode still on at the end",
    "integer-overflow": "a value that does not fit its declared width",
    "integer-division": "a division whose result differs between Python and the chip",
    "not-finite": "with `nan_check`, the first NaN or infinity that finite operands give",
    "runaway": "the instruction budget is spent",
    "crash": "a C++ kernel follows a wild pointer, overflows its stack or fails an assert",
}


def source_lines(file: str) -> list[str]:
    """Return a file's lines. C++ is read as it is today, and may have comments in any encoding."""
    if file.endswith(".py") or not Path(file).is_file():
        return linecache.getlines(file)
    with Path(file).open(encoding="utf-8-sig", errors="replace") as text:
        return text.readlines()


_BY_HARM = (
    # The kernel cannot finish.
    "crash deadlock runaway ub-overflow unsupported bad-parameter queue-misuse",
    # It corrupts memory or its results, on every run.
    "out-of-bounds misaligned operand-overlap uninitialized-read integer-overflow not-finite",
    # It does so when the timing is unlucky.
    "pipe-hazard core-race thread-race cache-line-conflict",
    # It may spoil the next kernel.
    "unpaired-flag state-left",
)
_TIERS = {kind: tier for tier, kinds in enumerate(_BY_HARM) for kind in kinds.split()}


@dataclass(frozen=True, order=True)
class Site:
    """A line of a kernel."""

    file: str
    line: int

    @property
    def source(self) -> str:
        """The line's text, or nothing if the file cannot be read."""
        return "".join(source_lines(self.file)[self.line - 1 : self.line]).strip()

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One fault of a kernel, however many times and on however many cores it occurred."""

    kind: str
    severity: Severity = "error"
    message: str
    core: int | None = None
    """The first block that showed the fault; None if it belongs to the launch as a whole."""
    buffer: str | None = None
    byte_range: tuple[int, int] | None = None
    """The bytes of `buffer` at fault; the end is exclusive."""
    sites: tuple[Site, ...] = ()
    """The line at fault. A hazard has two: the earlier access, then the later one."""
    hint: str = ""
    count: int = 1
    callers: tuple[Site, ...] = ()
    """The calls that led to the last site, innermost first."""
    is_harmless: bool = False
    """A rule was broken, but no result can change and the chip does not fault."""
    note: str = ""
    """Why it is harmless, or else what harm it did."""

    @property
    def rank(self) -> tuple[object, ...]:
        """A key that sorts the most harmful first."""
        tier = _TIERS.get(self.kind, len(_BY_HARM))
        return self.is_harmless, self.severity, tier, self.sites[::-1], self.kind, self.message

    @property
    def is_advisory(self) -> bool:
        """Whether a kernel may be right in spite of it, so that it fails no case of `verify`."""
        return self.kind == "stale-data" or (self.is_harmless and self.severity == "warning")

    def __str__(self) -> str:
        lines = [f"{self.severity}[{self.kind}]: {self.message}"]
        for site in self.sites:
            lines.append(f"  --> {site}")
            if site.source:
                lines.append(f"{site.line:>5} | {site.source}")
        lines += [f"      = called from {caller}" for caller in self.callers]
        if self.core is not None:
            repeats = f"; {self.count} times in all" if self.count > 1 else ""
            lines.append(f"      = on core {self.core}{repeats}")
        if self.note:
            lines.append(f"      = {'harmless' if self.is_harmless else 'harm'}: {self.note}")
        if self.hint:
            lines.append(f"      = hint: {self.hint}")
        return "\n".join(lines)


def overflow(name: str, value: int, dtype: object, kept: float) -> Finding:
    """Return the finding for an argument or a field that is too narrow for its value."""
    message = f"{name} is {value:,}, which does not fit {dtype}; the chip would hold {kept:,}"
    return Finding(kind="integer-overflow", message=message, hint="declare it 64 bits wide")
