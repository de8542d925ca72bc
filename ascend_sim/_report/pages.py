"""Lays out the report. Whatever comes from a user is escaped where it enters the markup."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import Any

import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from ascend_sim._base.tables import FilePath
from ascend_sim._report import charts
from ascend_sim._report.listings import annotated_sources
from ascend_sim._report.views import ExplorationView, LaunchView
from ascend_sim._timing.model import Timing

_MAX_LAUNCHES = 12
_MAX_ROWS = 8
_MAX_REASONS = 5
_HEADINGS = {
    "time_us": "time, us",
    "block_dim": "blocks",
    "ub_bytes": "UB, bytes",
    "tied_with_best": "ties with the best",
}


@dataclass(frozen=True)
class Page:
    title: str
    parts: Sequence[str]

    def html(self) -> str:
        style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
        return (
            f'<!doctype html><html lang="en"><meta charset="utf-8">'
            f"<title>{escape(self.title)}</title>"
            f"<style>{style}</style><script>{get_plotlyjs()}</script>"
            f"<main><h1>{escape(self.title)}</h1>{''.join(self.parts)}"
            "<p>Times are a model's estimates. Nothing here ran on an NPU.</p></main></html>"
        )

    def save(self, path: FilePath) -> None:
        Path(path).write_text(self.html(), encoding="utf-8")

    def in_frame(self) -> str:
        style = "width:100%;height:820px;border:0"
        return f'<iframe srcdoc="{escape(self.html())}" style="{style}"></iframe>'


def _section(title: str, markup: str, style: str = "") -> str:
    heading = f"<h3>{escape(title)}</h3>" if title else ""
    return f'<section class="{style}">{heading}{markup}</section>'


def _row(*sections: str) -> str:
    # A chart takes its width as soon as it is parsed, so the columns must exist before it does.
    columns = f"grid-template-columns:repeat({len(sections)},1fr)"
    return f'<div class="row" style="{columns}">{"".join(sections)}</div>'


def _figures(values: Mapping[str, str]) -> str:
    cards = (
        _section(name, f'<div class="figure">{escape(value)}</div>')
        for name, value in values.items()
    )
    return _row(*cards)


def _chart(title: str, figure: go.Figure) -> str:
    config = {"displayModeBar": False, "responsive": True}
    return _section(title, figure.to_html(full_html=False, include_plotlyjs=False, config=config))


def _table(rows: Sequence[Mapping[str, Any]]) -> str:
    names = dict.fromkeys(name for row in rows for name in row)
    columns = [name for name in names if any(row.get(name) is not None for row in rows)]

    def cell(value: object) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return escape(
            f"{value:.2f}" if isinstance(value, float) else "" if value is None else str(value)
        )

    head = "".join(f"<th>{cell(_HEADINGS.get(name, name))}</th>" for name in columns)
    lines = ("".join(f"<td>{cell(row.get(name))}</td>" for name in columns) for row in rows)
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    return f"<table><tr>{head}</tr>{body}</table>"


def _timing_parts(launch: LaunchView, timing: Timing) -> Iterator[str]:
    yield _figures(
        {
            "Time" if timing.is_validated else "Time (extrapolated)": f"{timing.time_us:,.2f} us",
            "Likely range": "{:,.1f} to {:,.1f} us".format(*timing.range_us),
            "Bandwidth": f"{timing.bandwidth_gbps:,.0f} GB/s",
            "Of the roofline": f"{timing.roofline_fraction:.0%}",
            "Load balance": f"{timing.load_balance:.0%}",
            "Bottleneck": timing.bottleneck,
        }
    )
    yield _section("", escape(timing.advice), "advice")
    cut = ", up to the trace's cap" if timing.trace.dropped else ""
    yield _chart(f"The pipes of block 0{cut}", charts.timeline(timing))
    for file, listing in annotated_sources(timing.lines):
        yield _section(f"Time by line on the slowest core: {file}", listing)
    panels = [_chart("Time per core", charts.core_times(timing))]
    if launch.tensors:
        name, spec = max(launch.tensors.items(), key=lambda item: item[1].nbytes)
        panels.insert(
            0, _chart(f"How {name} is split over the blocks", charts.split(timing, spec.nbytes))
        )
    yield _row(*[_chart("The UB, by buffer", charts.ub_map(launch))] * bool(launch.ub), *panels)


def _launch_parts(launch: LaunchView) -> Iterator[str]:
    yield f"<h2>{escape(launch.title)}</h2>"
    tensors = ", ".join(f"{name} {spec}" for name, spec in launch.tensors.items())
    yield f"<p>{escape(tensors)}<br>{escape(launch.plan.why if launch.plan else '')}</p>"
    for finding in launch.findings:
        yield _section("", f"<pre>{escape(str(finding))}</pre>", finding.severity)
    if launch.timing:
        yield from _timing_parts(launch, launch.timing)
    elif launch.ub:
        yield _chart("The UB, by buffer", charts.ub_map(launch))
    if not launch.findings:
        yield _section("", "No findings.", "clean")


def launches_page(launches: Sequence[LaunchView]) -> Page:
    parts = [part for launch in launches[-_MAX_LAUNCHES:] for part in _launch_parts(launch)]
    if len(launches) > _MAX_LAUNCHES:
        parts.insert(0, f"<p>The last {_MAX_LAUNCHES} of {len(launches):,} launches.</p>")
    return Page("ascend-sim report", parts or ["<p>Nothing was launched.</p>"])


def comparison_page(
    headline: str,
    rows: Sequence[Mapping[str, Any]],
    before: Sequence[LaunchView],
    after: Sequence[LaunchView],
) -> Page:
    parts = [_section("", escape(headline), "advice"), _section("What changed", _table(rows))]
    for title, launches in (("Before", before), ("After", after)):
        parts += [f"<h1>{title}</h1>", *launches_page(launches).parts]
    return Page("Before and after", parts)


def exploration_page(result: ExplorationView) -> Page:
    parts = [f"<p>{'<br>'.join(map(escape, str(result).splitlines()))}</p>"]
    rows = result.rows()
    if heat_map := charts.sweep(result):
        title = "The best time at each point, in microseconds; blank cells are rejected"
        parts.append(_chart(title, heat_map))
    fastest = [
        {name: row[name] for name in row if name != "rejected"}
        for row in rows
        if not row["rejected"]
    ]
    if fastest:
        parts.append(_section("The fastest candidates", _table(fastest[:_MAX_ROWS])))
    parts += [
        part for launch in result.best_launches[:_MAX_LAUNCHES] for part in _launch_parts(launch)
    ]
    rejected = [
        {**each.params, "reason": each.rejected.splitlines()[0]}
        for each in result.candidates
        if each.rejected
    ]
    if rejected:
        step = -(-len(rejected) // _MAX_REASONS)
        parts.append("<h2>Rejected candidates</h2>")
        parts.append(_section(f"Some of the {len(rejected):,} rejected", _table(rejected[::step])))
    return Page("ascend-sim exploration", parts)


def rule_page(text: str, rows: Sequence[Mapping[str, Any]]) -> Page:
    ranked = sorted(rows, key=lambda row: row["gain"])
    title = (
        "Which choice wins where. A larger mark is a larger gain; a ring was left out of the fit"
    )
    parts = [
        _section("", f"<pre>{escape(text)}</pre>"),
        _chart(title, charts.choices(rows)),
        _section("The largest gains", _table(ranked[::-1][:_MAX_ROWS])),
        _section("The smallest gains", _table(ranked[:_MAX_ROWS])),
    ]
    return Page("ascend-sim tiling rule", parts)
