"""The report's charts. Plotly reads tags in labels, so every name is escaped."""

import itertools
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import plotly.graph_objects as go

from ascend_sim._report.views import CandidateView, ExplorationView, LaunchView
from ascend_sim._timing.model import Timing
from ascend_sim._timing.trace import LANES

_LANE_COLOURS = dict(zip(LANES, ("#6b7280", "#dc2626", "#1f6feb", "#16a34a"), strict=True))
_BUFFER_COLOURS = ("#1f6feb", "#16a34a", "#d97706", "#7c3aed", "#0891b2", "#db2777")
_MARK_COLOURS = {"best": "#15803d", "default": "#c2410c"}
_MAX_SLICES = 4000
_MAX_BARS = 256


def _figure(traces: Sequence[Any], height: int, x_title: str, **layout: Any) -> go.Figure:
    base = {
        "template": "simple_white",
        "height": height,
        "margin": {"l": 60, "r": 12, "t": 8, "b": 44},
        "showlegend": False,
        "barmode": "overlay",
        "xaxis_title": x_title,
        "font_size": 12,
    }
    return go.Figure(list(traces)).update_layout(**base | layout)


def timeline(timing: Timing) -> go.Figure:
    """The instructions of block 0 on their pipes."""
    first_block = itertools.takewhile(lambda piece: piece.block == 0, timing.trace)
    slices = [
        piece for piece in itertools.islice(first_block, _MAX_SLICES) if "FLAG" not in piece.name
    ]
    bars = []
    for lane in reversed(LANES):
        pieces = [piece for piece in slices if piece.lane == lane]
        labels = [
            escape(f"{piece.name}: {piece.site.source if piece.site else ''}") for piece in pieces
        ]
        bars.append(
            go.Bar(
                y=[lane] * len(pieces) or [lane],
                x=[piece.duration_us for piece in pieces] or [0],
                base=[piece.start_us for piece in pieces] or [0],
                orientation="h",
                marker={"color": _LANE_COLOURS[lane], "line": {"width": 0.4, "color": "white"}},
                hovertext=labels,
                hoverinfo="text",
            )
        )
    return _figure(bars, 170, "microseconds")


def ub_map(launch: LaunchView) -> go.Figure:
    bars = [
        go.Bar(
            y=[escape(buffer.name)] * buffer.copies,
            x=[buffer.size / buffer.copies / 1024] * buffer.copies,
            base=[
                (buffer.offset + buffer.size / buffer.copies * n) / 1024
                for n in range(buffer.copies)
            ],
            orientation="h",
            marker={"color": colour, "line": {"width": 1, "color": "white"}},
            hovertext=escape(str(buffer)),
            hoverinfo="text",
        )
        for buffer, colour in zip(launch.ub, itertools.cycle(_BUFFER_COLOURS))
    ]
    figure = _figure(bars, 200, "KiB", yaxis={"autorange": "reversed", "type": "category"})
    limit = launch.soc.ub_bytes / 1024
    return figure.update_xaxes(range=[0, limit * 1.02]).add_vline(
        limit, line_dash="dot", line_width=1, opacity=1
    )


def split(timing: Timing, total_bytes: int) -> go.Figure:
    """The span of a tensor that each block touches. A pale bar is shared in turns with others."""
    shares = timing.shares[:_MAX_BARS].tolist()
    scale = 100 / max(total_bytes, 1)
    bars = go.Bar(
        x=list(range(len(shares))),
        y=[(end - start) * scale for start, end, _ in shares],
        base=[start * scale for start, _, _ in shares],
        marker={
            "color": "#1f6feb",
            "opacity": [
                min(max(moved / max(end - start, 1), 0.25), 1) for start, end, moved in shares
            ],
            "line_width": 0,
        },
        hovertext=[
            f"block {n}: {moved:,} bytes in {start:,}..{end:,}"
            for n, (start, end, moved) in enumerate(shares)
        ],
        hoverinfo="text",
    )
    return _figure([bars], 200, "block", yaxis={"title": "% of the tensor", "range": [0, 100]})


def core_times(timing: Timing) -> go.Figure:
    times = [*timing.core_us, *[0.0] * (timing.cores - len(timing.core_us))]
    return _figure(
        [go.Bar(y=times, marker_color="#6b7280")], 200, "core", yaxis_title="microseconds"
    )


def _varied(candidates: Sequence[CandidateView]) -> dict[str, list[Any]]:
    """Return the values of each parameter that has several, the most varied first."""
    values: dict[str, dict[str, Any]] = {}
    for candidate in sorted(candidates, key=lambda each: each.index):
        for name, value in candidate.params.items():
            values.setdefault(name, {})[str(value)] = value
    ranked = sorted(values.items(), key=lambda item: -len(item[1]))
    return {name: list(seen.values()) for name, seen in ranked if len(seen) > 1}


def sweep(result: ExplorationView) -> go.Figure | None:
    """The best time for each pair of the two most varied parameters."""
    varied = _varied(result.candidates)
    if not varied:
        return None
    names = [*varied, ""][:2]

    def cell(candidate: CandidateView) -> tuple[str, ...]:
        return tuple(
            escape(str(candidate.params.get(name, "any" if name else ""))) for name in names
        )

    points = [candidate for candidate in result.candidates if candidate.params]
    best = {cell(candidate): candidate.time_us for candidate in reversed(points)}
    columns, rows = (
        list(dict.fromkeys([*_labels(varied.get(name, [])), *(key[axis] for key in best)]))
        for axis, name in enumerate(names)
    )
    times = [[best.get((column, row)) for column in columns] for row in rows]
    fastest = result.best.time_us or 1
    heat = go.Heatmap(
        x=columns,
        y=rows,
        z=times,
        zmin=fastest,
        zmax=min(max(filter(None, best.values()), default=1), 4 * fastest),
        colorscale=[[0, "#e6f0ff"], [0.3, "#a9c8f5"], [1, "#123f8c"]],
        colorbar={"title": "us", "thickness": 12},
        texttemplate="%{z:.3~r}" if len(columns) <= 20 and len(rows) <= 16 else None,
        hoverongaps=False,
        xgap=1,
        ygap=1,
    )
    axes = {"xaxis_type": "category", "yaxis": {"type": "category", "title": escape(names[1])}}
    figure = _figure([heat], 90 + 28 * min(len(rows), 16), escape(names[0]), **axes)
    figure.update_layout(margin_t=16)
    marks = {"best": result.best if result.best.params else None, "default": _like_default(result)}
    for (label, marked), side in zip(marks.items(), (-1, 1), strict=True):
        if marked and not marked.rejected:
            column, row = cell(marked)
            _mark(figure, label, columns.index(column), rows.index(row), side)
    return figure


def _mark(figure: go.Figure, label: str, x: int, y: int, side: int) -> None:
    """Outline a cell, with a tag on its top left (-1) or bottom right (1) corner."""
    colour = _MARK_COLOURS[label]
    box = {"x0": x - 0.5, "x1": x + 0.5, "y0": y - 0.5, "y1": y + 0.5}
    line = {"color": colour, "width": 2}
    figure.add_shape(type="rect", line=line, fillcolor="rgba(0,0,0,0)", opacity=1, **box)
    figure.add_annotation(
        text=label,
        x=x + side / 2,
        y=y - side / 2,
        xanchor="left" if side < 0 else "right",
        yshift=-3 * side,
        showarrow=False,
        bgcolor=colour,
        borderpad=0,
        font={"color": "white", "size": 10},
    )


def _labels(values: list[Any]) -> list[str]:
    are_numbers = all(isinstance(value, int | float) for value in values)
    return [escape(str(value)) for value in (sorted(values) if are_numbers else values)]


def _like_default(result: ExplorationView) -> CandidateView | None:
    """Return the point that is nearest to the default plan, which has no parameters itself."""
    default = result.baseline
    if default is None or default.rejected:
        return None

    def distance(candidate: CandidateView) -> tuple[float, ...]:
        figures = ("block_dim", "ub_bytes", "time_us")
        gaps = (abs(getattr(candidate, name) - getattr(default, name)) for name in figures)
        return candidate.template != default.template, *gaps

    points = [
        candidate for candidate in result.candidates if candidate.params and not candidate.rejected
    ]
    return min(points, key=distance, default=None)


def choices(rows: Sequence[Mapping[str, Any]]) -> go.Figure:
    """A rule's calls, by the width and the rows of their main input."""
    traces = []
    for choice in dict.fromkeys(row["choice"] for row in rows):
        calls = [row for row in rows if row["choice"] == choice]
        marker = {
            "size": [min(7 * row["gain"], 40) for row in calls],
            "symbol": ["circle-open" if row["left_out"] else "circle" for row in calls],
        }
        traces.append(
            go.Scatter(
                x=[row["width"] for row in calls],
                y=[row["rows"] for row in calls],
                text=[f"{escape(row['tensors'])}: {row['gain']:.2f}x" for row in calls],
                name=escape(choice),
                mode="markers",
                hoverinfo="text",
                marker=marker,
            )
        )
    axes = {"xaxis_type": "log", "yaxis": {"type": "log", "title": "rows"}}
    return _figure(traces, 520, "width", showlegend=True, legend_orientation="h", **axes)
