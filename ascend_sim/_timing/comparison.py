"""What changed between two timed runs, by launch, pipe and line."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any, Protocol

from ascend_sim._timing.lines import PIPE_NAMES, short
from ascend_sim._timing.model import Timing

_SHOWN_LINES = 8
_LEAST_CHANGE_US = 0.005


class Timed(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def timing(self) -> Timing | None: ...


@dataclass(frozen=True)
class Change:
    """One figure, before and after."""

    launch: str
    level: str
    """"launch", "pipe", or for a line "busy" or "stall"."""
    pipe: str
    line: str
    source: str
    before_us: float
    after_us: float

    @property
    def change_us(self) -> float:
        return self.after_us - self.before_us

    def __str__(self) -> str:
        figures = f"{self.before_us:10.2f} -> {self.after_us:.2f} us ({self.change_us:+.2f})"
        if self.level == "launch":
            return f"{self.launch:<24}{figures}"
        if self.level == "pipe":
            return f"  {self.pipe + ' busy':<22}{figures}"
        return f"    {self.pipe + ' ' + self.level:<20}{figures}  {self.line}: {self.source}"


def changes(before: Sequence[Timed], after: Sequence[Timed]) -> Iterator[Change]:
    """Pair the launches by name where they can be, and otherwise in order."""
    old, new = ([launch.name for launch in side] for side in (before, after))
    for _, first, last, start, end in SequenceMatcher(None, old, new, False).get_opcodes():
        for pair in zip_longest(before[first:last], after[start:end]):
            name = " -> ".join(dict.fromkeys(launch.name for launch in pair if launch))
            yield from _of_launch(name, *(launch and launch.timing for launch in pair))


def _of_launch(name: str, old: Any, new: Any) -> Iterator[Change]:
    yield Change(
        name, "launch", "", "", "", *(side.time_us if side else 0.0 for side in (old, new))
    )
    for pipe in PIPE_NAMES:
        times = (side.pipe_us[pipe] if side else 0.0 for side in (old, new))
        yield Change(name, "pipe", pipe, "", "", *times)
    # An edit moves lines, so they are paired by their text.
    totals: list[Counter[Any]] = [Counter(), Counter()]
    places = {}
    for total, side in zip(totals, (old, new), strict=True):
        for row in side.lines if side else ():
            text = row.site.source or short(row.site)
            places[text] = short(row.site)
            total["busy", row.pipe, text] += row.busy_us
            total["stall", row.pipe, text] += row.stall_us
    found = (
        Change(name, level, pipe, places[text], text, *(each[level, pipe, text] for each in totals))
        for level, pipe, text in {**totals[0], **totals[1]}
    )
    yield from sorted(
        (change for change in found if abs(change.change_us) >= _LEAST_CHANGE_US),
        key=lambda change: -abs(change.change_us),
    )


def summary(found: Sequence[Change]) -> Iterator[str]:
    """Yield the text of each launch, of its pipes that changed, and of the lines that did most."""
    lines = 0
    for change in found:
        lines = lines + 1 if change.line else 0
        has_changed = abs(change.change_us) >= _LEAST_CHANGE_US
        if change.level == "launch" or (has_changed and lines <= _SHOWN_LINES):
            yield str(change)
