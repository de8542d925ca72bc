"""Runs the benchmarks, and writes their figures into the manual and the README.

python bench/publish.py             # about eight minutes, on a machine that is otherwise idle
python bench/publish.py RESULTS     # from the file that an earlier run named
"""

import importlib.metadata
import importlib.util
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

ROOT = Path(__file__).parents[1]
PAGE = "docs/reference/performance.md"
PAGES = (PAGE, "README.md")
COLUMNS = [(soc, dtype) for soc in ("A2", "950") for dtype in ("float32", "float16", "bfloat16")]
SLOW = 2

_MARKED = re.compile(r"(<!-- measured: (\w+) -->).*?(<!-- end -->)", re.DOTALL)


class Results:
    def __init__(self, path):
        document = json.loads(Path(path).read_text(encoding="utf-8"))
        self.machine = document["machine_info"]
        self._rows = [
            {"test": each["name"].partition("[")[0].removeprefix("test_")}
            | {"ms": 1000 * each["stats"]["min"], **(each["params"] or {}), **each["extra_info"]}
            for each in document["benchmarks"]
        ]

    def rows(self, test, **params):
        wanted = {"test": test, **params}
        rows = [row for row in self._rows if all(row.get(k) == v for k, v in wanted.items())]
        if not rows:
            sys.exit(f"the results lack {wanted}")
        return rows

    def all(self, test, figure="ms", **params):
        return [row[figure] for row in self.rows(test, **params) if figure in row]

    def worst(self, test, figure="ms", **params):
        return max(self.all(test, figure, **params))

    def ratios(self, is_short=None):
        """Against PyTorch: all the cases, or those with or without short rows."""
        rows = self.rows("operator")
        return [row["/ torch"] for row in rows if is_short in (None, _is_short(row["case"]))]


def _is_short(case):
    return case.partition(":")[2] in ("7", "34", "10 classes", "100 classes")


def _number(value):
    return f"{value:,.0f}" if value >= 10 else f"{value:.1f}" if value >= 3 else f"{value:.2f}"


def _span(values):
    low, high = _number(min(values)), _number(max(values))
    return low if low == high else f"{low} to {high}"


def _seconds(milliseconds):
    return f"{_number(milliseconds / 1000)} s"


def _table(heading, rows, numeric_from=1):
    rule = ["---" if index < numeric_from else "--:" for index in range(len(heading))]
    lines = [f"| {' | '.join(cells)} |" for cells in (heading, *rows)]
    return "\n".join(["", lines[0], f"|{'|'.join(rule)}|", *lines[1:], ""])


def machine(r):
    versions = {name: importlib.metadata.version(name) for name in ("numba", "torch", "jax")}
    return (
        f"{r.machine['cpu']['count']} cores of an {r.machine['cpu']['brand_raw']}, with Python "
        f"{r.machine['python_version']}, Numba {versions['numba']}, PyTorch {versions['torch']} "
        f"and JAX {versions['jax']}"
    )


def goals(r):
    def goal(name, value, limit, unit, is_floor=False):
        is_met = value >= limit if is_floor else value <= limit
        return (
            name,
            f"{_number(value)}{unit}",
            f"{limit:,}{unit}",
            "met" if is_met else "**missed**",
        )

    classes = r.worst("operator", "/ torch", case="cross_entropy_loss:100 classes")
    rate = r.worst("explore_leaky_relu", "a second")
    sweep = r.worst("default_sweep", soc="950") / 1000
    pallas = 1 / r.worst("add_against_pallas", "/ pallas")
    cold, warm = (r.worst("process_start", start=f"{each} run") / 1000 for each in ("cold", "warm"))
    rows = [
        goal("Against PyTorch: the geometric mean", geometric_mean(r.ratios()), 0.8, "×"),
        goal("The worst case", max(r.ratios()), SLOW, "×"),
        goal("The worst cross-entropy with 100 classes", classes, 3, "×"),
        goal("The slowest small call with an all-core barrier", r.worst("small_barrier"), 2, " ms"),
        goal("The slowest small call without one", r.worst("small_call"), 0.25, " ms"),
        goal("Shape-only candidates a second, at 16M elements", rate, 2000, "", True),
        goal("The default sweep of a 34 × 34 circular pad on 950", sweep, 5, " s"),
        goal("Times faster than Pallas's interpreter", pallas, 1000, "×", True),
        goal("`ascend-sim run`, with an empty cache", cold, 30, " s"),
        goal("`ascend-sim run`, with a warm cache", warm, 1.5, " s"),
        goal("Time per element at ten times the size", r.worst("ten_times", "/ tenths"), 1.3, "×"),
        goal(
            "Peak memory over the tensors and the workspace", r.worst("ten_times", "peak"), 1.1, "×"
        ),
        goal("A C++ kernel against its Python twin", r.worst("axpy", "/ python"), 1.1, "×"),
        goal(
            "A register kernel against its tensor twin", r.worst("registers", "/ tensors"), 1.5, "×"
        ),
        goal("A gather by threads against NumPy's", r.worst("gather", "/ take"), 3, "×"),
    ]
    return _table(["", "Measured", "Goal", ""], rows)


def _label(case):
    name, _, shape = case.partition(":")
    planes = {"7": "7 × 7", "34": "34" if "1d" in name else "34 × 34"}
    return ", ".join(filter(None, [f"`{name}`", planes.get(shape, shape)]))


def operators(r):
    def cell(ratio):
        return "" if ratio is None else f"**{_number(ratio)}**" if ratio > SLOW else _number(ratio)

    rows = []
    for case in dict.fromkeys(r.all("operator", "case")):
        ratios = {
            (row["soc"], row["dtype"]): row["/ torch"] for row in r.rows("operator", case=case)
        }
        reusing = r.all("operator", "with out=", case=case)
        cells = [cell(ratios.get(column)) for column in COLUMNS]
        rows.append([_label(case), *cells, _span(reusing) if reusing else ""])
    heading = [f"{soc} {dtype}" if dtype == "float32" else dtype for soc, dtype in COLUMNS]
    return _table(["Operator", *heading, "With `out=`"], rows)


def means(r):
    groups = {
        "All, against the ordinary call": r.ratios(),
        "Those with long rows": r.ratios(is_short=False),
        "Those with rows of up to 100 elements": r.ratios(is_short=True),
        "Those that PyTorch has with `out=`, against that": r.all("operator", "with out="),
    }
    rows = [
        [
            name,
            str(len(ratios)),
            _number(geometric_mean(ratios)),
            _number(max(ratios)),
            str(sum(ratio > SLOW for ratio in ratios)),
        ]
        for name, ratios in groups.items()
    ]
    return _table(["Cases", "Count", "Geometric mean", "Worst", f"Over {SLOW}×"], rows)


def peers(r):
    def faster(test, peer, **params):
        return _number(1 / r.worst(test, f"/ {peer}", **params))

    casts = [
        [f"float32 to {target}, 16M elements", peer, faster("cast", "numpy", target=target)]
        for target, peer in (("float16", "NumPy"), ("float8_e4m3fn", "ml_dtypes"))
    ]
    add = ["A tiled add of 1M elements", "Pallas's interpreter, with race detection"]
    rows = [*casts, [*add, faster("add_against_pallas", "pallas")]]
    return _table(["Work", "Peer", "Times faster"], rows, 2)


def checking(r):
    rows = [
        [f"A checked add of 16M elements, in tiles of {row['tile']:,}", row["/ unchecked"]]
        for row in r.rows("checked_add")
    ] + [
        [f"A2's checked {_label(row['case'])}", row["/ unchecked"]]
        for row in r.rows("checked_a2_circular")
    ]
    rows = [[work, "Unchecked", _number(ratio)] for work, ratio in rows]
    rows.append(["A timed add", "Untimed", _number(r.worst("timed_add", "/ untimed"))])
    return _table(["Work", "Against", "Ratio"], rows, 2)


def scaling(r):
    rows = [
        [_label(case), *(_span(r.all("ten_times", x, case=case)) for x in ("/ tenths", "peak"))]
        for case in dict.fromkeys(r.all("ten_times", "case"))
    ]
    return _table(["Operator, in float32 on both chips", "Time per element", "Peak memory"], rows)


def cpp(r):
    twins = [
        [f"`a * x + y` on 12M elements in tiles of {row['tile']:,}", row["/ python"]]
        for row in r.rows("axpy")
    ]
    twins.append(["Exponentials, a sum and an all-core barrier", r.worst("normalise", "/ python")])
    rows = [[f"{work}, against its Python twin", _number(ratio)] for work, ratio in twins]
    rows += [
        ["Compiling that file, and its first launch", _seconds(r.worst("compiling"))],
        ["Loading it from the cache", f"{_number(r.worst('loading_from_the_cache'))} ms"],
        ["A second `ascend-sim check` of a small folder", _seconds(r.worst("second_check"))],
    ]
    return _table(["Work", "Result"], rows)


def registers(r):
    rows = [
        [f"{work}, in {'C++' if row['language'] == 'cpp' else 'Python'}", peer, _number(row[ratio])]
        for test, work, peer, ratio in (
            ("registers", "Swish of 16M elements in registers", "Calls on tensors", "/ tensors"),
            ("gather", "A gather of 4M elements by threads", "`np.take`", "/ take"),
        )
        for row in r.rows(test)
    ]
    return _table(["Work", "Against", "Ratio"], rows, 2)


def exploring(r):
    add, leaky = (_number(time) for time in r.all("shape_only_16m"))
    (sweep,), (memory,) = r.rows("explore_leaky_relu"), r.rows("explore_memory")
    rows = [
        ["A shape-only add of 16M elements: timed, unchecked, on one thread", f"{add} ms"],
        ["The same for LeakyReluGrad", f"{leaky} ms"],
        [
            "A sweep of LeakyReluGrad at that size, on 1 to 48 cores, in tiles of 4,096 to 5,376",
            f"{_number(sweep['a second'])} a second",
        ],
        [
            "The same with `shortcuts=False`",
            f"{_number(sweep['a second'] * sweep['/ full'])} a second",
        ],
        *(
            [
                f"The default sweep of a circular pad of 34 × 34 planes on {row['soc']}: "
                f"{row['candidates']} candidates",
                _seconds(row["ms"]),
            ]
            for row in r.rows("default_sweep")
        ),
        [
            "Memory beyond the result rows, for 500 and for 5,000 candidates",
            f"{memory['KiB at 500']:,.0f} and {memory['KiB at 5000']:,.0f} KiB",
        ],
    ]
    return _table(["Work", "Result"], rows)


def starting(r):
    rows = [
        ["A repeated operator call on 1,000 elements", f"{_span(r.all('small_call'))} ms"],
        [
            "The same with an all-core barrier (cross-entropy)",
            f"{_span(r.all('small_barrier'))} ms",
        ],
        ["Compiling a new kernel", _seconds(r.worst("compiling_a_new_kernel"))],
        ["`ascend-sim plan`", _seconds(r.worst("process_start", start="plan"))],
    ]
    return _table(["Work", "Time"], rows)


def headline(r):
    long, short = (_number(geometric_mean(r.ratios(is_short))) for is_short in (False, True))
    mean, worst = _number(geometric_mean(r.ratios())), _number(max(r.ratios()))
    return (
        f"{mean}× the time of PyTorch's fastest CPU call: the geometric mean of "
        f"[{len(r.ratios())} cases]({PAGE}#operators). It is {long}× on long rows, "
        f"{short}× on rows of up to 100 elements, and {worst}× at worst."
    )


def small_calls(r):
    return (
        f"[{_span(r.all('small_call'))} ms]({PAGE}#small-calls-and-starting), or "
        f"{_span(r.all('small_barrier'))} ms with an all-core barrier"
    )


_FIGURES = {
    figure.__name__: figure
    for figure in (
        *(machine, goals, operators, means, peers, checking, scaling, cpp, exploring, starting),
        *(registers, headline, small_calls),
    )
}


def measure():
    if not importlib.util.find_spec("jax"):
        sys.exit("the figures need JAX; install the bench extra")
    path = Path(tempfile.mkdtemp(prefix="ascend-sim-bench-")) / "results.json"
    command = [sys.executable, "-m", "pytest", "-q", "bench", f"--benchmark-json={path}"]
    status = subprocess.run(command, cwd=ROOT, check=False).returncode
    print(f"The results are in {path}.")
    return sys.exit(status) if status else path


def main(path=None):
    results = Results(path or measure())
    for page in (ROOT / name for name in PAGES):
        text = page.read_text(encoding="utf-8")
        fresh = _MARKED.sub(lambda match: match[1] + _FIGURES[match[2]](results) + match[3], text)
        page.write_text(fresh, encoding="utf-8")
    print(goals(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
