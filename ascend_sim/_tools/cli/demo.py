"""`demo`: the main job on one screen."""

import contextlib
import time
from pathlib import Path
from typing import Any

import numpy as np
from rich.table import Table

from ascend_sim._base.dtypes import FLOAT32
from ascend_sim._base.errors import KernelError, TilingError, UsageError
from ascend_sim._base.soc import FAMILY_SOCS
from ascend_sim._runtime.device import Device
from ascend_sim._tools.calls import example_call, run_beside_reference, with_data
from ascend_sim._tools.catalogue import resolve_operator
from ascend_sim._tools.cli.output import (
    JsonFlag,
    console,
    error_document,
    finding_document,
    launch_document,
    show_json,
)

_STEPS = (
    ("A wide gradient on Atlas A2", "A2", 16000),
    ("A wider one on Atlas A2", "A2", 40004),
    ("The same on Ascend 950", "950", 40004),
)
_PLANES = (6, 8, 6)
_PADDING = (2, 2, 1, 1)


def demo(json: JsonFlag = False) -> bool:
    """Find a race in a C++ kernel. Then meet A2's width cap, and get past it on 950."""
    race = _run_cpp()
    if not json:
        console().print("1. An Ascend C kernel that forgets a flag", style="bold")
        _show_race(race)
    steps = []
    for number, (title, family, width) in enumerate(_STEPS, 2):
        if not json:
            console().print(f"{number}. {title}: float32 {[*_PLANES, width]}", style="bold")
        steps.append(_run(FAMILY_SOCS[family], width))
        if not json:
            _show(steps[-1])
    succeeded = [step["ok"] for step in steps] == [True, False, True]
    if json:
        show_json({"ok": succeeded, "cpp": race, "steps": steps})
    return succeeded


def _run_cpp() -> dict[str, Any]:
    from ascend_sim._frontends.cpp.kernels import load_cpp

    try:
        twice = load_cpp(Path(__file__).with_suffix(".asc"))["twice"]
    except UsageError as error:
        return error_document(error)
    with Device() as device, contextlib.suppress(KernelError):
        twice[1](np.ones(256, np.float32), np.empty(256, np.float32))
    (finding,) = device.launches[0].findings
    lines = {site.line: site.source for site in finding.sites}
    return {"ok": True, "finding": finding_document(finding), "lines": lines}


def _show_race(race: dict[str, Any]) -> None:
    lines = _grid()
    if race["ok"]:
        lines.add_row("bug", race["finding"]["message"], style="red")
        for number, source in race["lines"].items():
            lines.add_row(f"line {number}", source)
    else:
        lines.add_row("skipped", race["error"], style="yellow")
    console().print(lines)


def _grid() -> Table:
    return Table.grid(padding=(0, 0, 0, 3), pad_edge=True)


def _run(soc: str, width: int) -> dict[str, Any]:
    op = resolve_operator("circular_pad2d_backward")
    arguments = with_data(example_call(op, (*_PLANES, width), FLOAT32, {"padding": _PADDING}))
    step = {"soc": soc, "shape": [*_PLANES, width]}
    with Device(soc, timing=True) as device:
        try:
            (output,) = run_beside_reference(op, arguments)
        except TilingError as error:
            return step | error_document(error)
        start = time.perf_counter()
        op(**arguments)
        seconds = time.perf_counter() - start
    launch = device.launches[0]
    return step | {
        "ok": not (output.misses or launch.faults),
        "mismatches": output.misses,
        "largest_error": output.largest_error,
        "host_ms": 1000 * seconds,
        "launch": launch_document(launch),
    }


def _show(step: dict[str, Any]) -> None:
    lines = _grid()
    if "error" in step:
        lines.add_row("refused", f"{step['error']} (status {step['status']})", style="yellow")
    else:
        launch, plan = step["launch"], step["launch"]["plan"]
        verdict = f"{step['mismatches']:,} differ from" if step["mismatches"] else "match"
        lines.add_row("plan   ", f"{plan['template']} (key {plan['tiling_key']}): {plan['why']}")
        lines.add_row(
            "values",
            f"{verdict} the float64 reference, to within {step['largest_error']:.1e}",
            style="green" if step["ok"] else "red",
        )
        lines.add_row("bugs", f"{len(launch['findings']) or 'no'} findings from the sanitizer")
        lines.add_row(
            "time",
            f"{launch['time_us']:.1f} us estimated on the chip, bound by {launch['bottleneck']}; "
            f"simulated in {step['host_ms']:.0f} ms",
        )
    console().print(lines)
