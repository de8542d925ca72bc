"""Where a launch's time goes, by source line."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from ascend_sim._base.findings import Site
from ascend_sim._base.tensors import Array

PIPE_NAMES = ("scalar", "vector", "mte2", "mte3")

_SHOWN_ROWS = 12
_SOURCE_WIDTH = 60


@dataclass(frozen=True)
class LineTime:
    """What one line costs one pipe of the slowest core."""

    file: str
    line: int
    pipe: str
    count: int
    """The instructions that the pipe ran for it. The scalar pipe issues those of the others."""
    busy_us: float
    stall_us: float
    """For how long the line held the pipe idle."""
    waits_for: Site | None
    """The line whose work ended its longest stall; None if that was another core's."""

    @property
    def site(self) -> Site:
        return Site(self.file, self.line)


def short(site: Site | None) -> str:
    return f"{PurePath(site.file).name}:{site.line}" if site else "other cores"


class Lines(tuple[LineTime, ...]):
    """The rows, the costliest first. Printing shows the first of them."""

    def __str__(self) -> str:
        rows = [("line", "pipe", "count", "busy us", "stall us", "waits for", "source")]
        rows += [
            (
                short(row.site),
                row.pipe,
                f"{row.count:,}",
                f"{row.busy_us:.2f}",
                f"{row.stall_us:.2f}",
                short(row.waits_for) if row.stall_us else "",
                row.site.source[:_SOURCE_WIDTH],
            )
            for row in self[:_SHOWN_ROWS]
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [
            "  ".join(
                f"{cell:{side}{width}}"
                for cell, side, width in zip(row, "<<>>><<", widths, strict=True)
            ).rstrip()
            for row in rows
        ]
        rest = len(self) - _SHOWN_ROWS
        return "\n".join(lines + [f"and {rest} smaller rows"] * (rest > 0))


def lines_of(
    records: Iterable[Any], weights: Array, site_at: Callable[[int], Site | None]
) -> Lines:
    """Sum the engine's records of one core, which has several for a line that several call."""
    groups: dict[tuple[Site, str], list[Any]] = {}
    for record in records:
        if site := site_at(int(record["site"])):
            for pipe, cost in zip(PIPE_NAMES, record["costs"], strict=True):
                if cost["count"] or cost["longest_stall"]:
                    groups.setdefault((site, pipe), []).append(cost)

    def total_us(costs: list[Any], name: str) -> float:
        return max(float(sum(cost[name] for cost in costs) @ weights), 0.0) / 1000

    def cause(costs: list[Any]) -> Site | None:
        causes = ((cost["longest_stall"], site_at(int(cost["waits_for"]))) for cost in costs)
        return max(causes, key=lambda each: (each[0], str(each[1])))[1]

    rows = []
    for (site, pipe), costs in groups.items():
        count, stall_us = sum(int(cost["count"]) for cost in costs), total_us(costs, "stall")
        waits_for = cause(costs) if stall_us else None
        if count or stall_us:
            busy_us = total_us(costs, "busy")
            rows.append(LineTime(site.file, site.line, pipe, count, busy_us, stall_us, waits_for))
    return Lines(sorted(rows, key=lambda row: (-row.busy_us - row.stall_us, row.site, row.pipe)))
