"""Times the simulator beside its peers, in turns within one run, and prints the ratios."""

import math

import pytest
from peers import seconds
from rich.console import Console
from rich.table import Table

ROUNDS = 5
_rows = {}


@pytest.fixture
def beside(benchmark, request):
    """Benchmark `ours`, with each peer run before every round. A ratio is ours over the peer's.

    A peer that is a list of calls counts as the fastest of them. `figures` takes our best time,
    and returns more columns.
    """

    def measure(ours, rounds=ROUNDS, figures=None, warms_up=True, **peers):
        times = dict.fromkeys(peers, math.inf)

        def run_peers():
            for name, peer in peers.items():
                calls = peer if isinstance(peer, list) else [peer]
                times[name] = min(times[name], *map(seconds, calls))

        benchmark.pedantic(ours, setup=run_peers, rounds=rounds, warmup_rounds=int(warms_up))
        best = benchmark.stats.stats.min
        benchmark.extra_info.update({f"/ {name}": best / time for name, time in times.items()})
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
        Console(width=200).print("", table)
