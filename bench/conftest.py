"""Times the simulator beside its peers, in turns within one run, and prints the ratios."""

import math

import pytest
from peers import seconds
from rich.console import Console
from rich.table import Table

ROUNDS = 5
NOT_ALLOCATING = ("copy", "torch out=")
_rows = {}


@pytest.fixture
def beside(benchmark, request):
    """Benchmark `ours`, with each peer run before every round. A ratio is ours over the peer's.

    `reusing` is our call into an existing output. If it is given, it stands in for ours against
    the peers that allocate nothing either.
    """

    def measure(ours, rounds=ROUNDS, figures=None, **peers):
        times = {name: [] for name, peer in peers.items() if peer}

        def run_peers():
            for name, samples in times.items():
                samples.append(seconds(peers[name]))

        benchmark.pedantic(ours, setup=run_peers, rounds=rounds, warmup_rounds=1)
        best = benchmark.stats.stats.min
        reusing = min(times.pop("reusing", [best]))
        for name, samples in times.items():
            ours_seconds = reusing if name in NOT_ALLOCATING else best
            benchmark.extra_info[f"/ {name}"] = ours_seconds / min(samples)
        benchmark.extra_info.update(figures(best) if figures else {})
        label = request.node.name.removeprefix("test_").removeprefix("operator[").replace("[", " ")
        _rows.setdefault(request.module.__doc__, {})[label.rstrip("]")] = {
            "ms": 1000 * best,
            **benchmark.extra_info,
        }

    return measure


def pytest_terminal_summary():
    for title, rows in _rows.items():
        columns = list(dict.fromkeys(name for row in rows.values() for name in row))
        table = Table("", *columns, title=title, box=None, title_justify="left")
        for label, row in rows.items():
            table.add_row(label, *(f"{row[name]:.4g}" if name in row else "" for name in columns))
        if "/ torch" in columns:
            table.add_row(
                "geometric mean", "", *(_geometric_mean(rows, name) for name in columns[1:])
            )
        Console(width=160).print("", table)


def _geometric_mean(rows, column):
    logs = [math.log(row[column]) for row in rows.values() if column in row]
    return f"{math.exp(sum(logs) / len(logs)):.2f}"
