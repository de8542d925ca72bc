"""A kernel's source, with each line's time beside it."""

import linecache
from collections.abc import Iterator, Sequence
from html import escape

from ascend_sim._timing.lines import LineTime, short

_CONTEXT_LINES = 2
_LEAST_SHARE = 0.005


def annotated_sources(rows: Sequence[LineTime]) -> Iterator[tuple[str, str]]:
    """Yield each file and the markup of its lines that take time, the costliest file first."""
    longest = max((row.busy_us + row.stall_us for row in rows), default=0.0)
    files: dict[str, dict[int, list[LineTime]]] = {}
    for row in rows:
        if row.busy_us + row.stall_us > _LEAST_SHARE * longest:
            files.setdefault(row.file, {}).setdefault(row.line, []).append(row)
    for file, costs in files.items():
        near = range(-_CONTEXT_LINES, _CONTEXT_LINES + 1)
        shown = {line + step for line in costs for step in near}
        lines = (
            _line(file, line, costs.get(line, []), longest, is_first=line - 1 not in shown)
            for line in sorted(shown)
            if line in costs or linecache.getline(file, line)
        )
        yield file, f'<table class="source">{"".join(lines)}</table>'


def _line(file: str, line: int, rows: list[LineTime], longest: float, *, is_first: bool) -> str:
    text = escape(linecache.getline(file, line).rstrip())
    costs = "".join(_cost(row, longest) for row in rows)
    style = ' class="first"' * is_first
    return f"<tr{style}><td>{line}</td><td><pre>{text}</pre></td><td>{costs}</td></tr>"


def _cost(row: LineTime, longest: float) -> str:
    busy = f"busy {row.busy_us:.2f} us" * (row.busy_us > _LEAST_SHARE * longest)
    stall = f"waits {row.stall_us:.2f} us for {short(row.waits_for)}" * (row.stall_us > 0)
    bars = "".join(
        f'<i class="{name}" style="width:{100 * time / longest:.1f}px"></i>'
        for name, time in (("busy", row.busy_us), ("stall", row.stall_us))
    )
    return f"<div>{bars} {row.pipe} {escape(', '.join(filter(None, (busy, stall))))}</div>"
