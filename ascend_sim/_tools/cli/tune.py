"""`tune`: fit a tiling rule to a family of calls."""

from pathlib import Path
from typing import Annotated

import typer

from ascend_sim._base.errors import UsageError
from ascend_sim._base.soc import DEFAULT_SOC
from ascend_sim._tools.calls import with_labels
from ascend_sim._tools.cli import options
from ascend_sim._tools.cli.explore import KnobValues, values_from
from ascend_sim._tools.cli.output import JsonFlag, progress_bar, say, show_json
from ascend_sim._tools.tune import tuner
from ascend_sim._tools.tune.families import calls_in


def tune(
    op: options.OpName,
    assignments: options.Assignments = None,
    files: Annotated[
        list[Path] | None, typer.Option("--calls", help="A case file, or a profiler's op_summary.")
    ] = None,
    shapes: Annotated[
        list[str] | None, typer.Option("--shape", help="The main input's shape. Repeat it.")
    ] = None,
    dtypes: Annotated[
        list[str] | None, typer.Option("--dtype", help="The dtype of those shapes. Repeat it.")
    ] = None,
    socs: Annotated[
        list[str] | None, typer.Option("--soc", help="Repeat it for chips of one family.")
    ] = None,
    knobs: KnobValues = None,
    budget: Annotated[
        int, typer.Option(min=1, help="The most tilings to try for one call.")
    ] = tuner.BUDGET,
    seed: options.Seed = 0,
    journal: Annotated[
        Path | None, typer.Option(help="Keep each result here, and resume from it.")
    ] = None,
    save: Annotated[Path | None, typer.Option(help="Write the rule, for sim.load_rule.")] = None,
    cpp: Annotated[Path | None, typer.Option(help="Write the rule as C++.")] = None,
    python: Annotated[Path | None, typer.Option(help="Write the rule as Python.")] = None,
    report: options.ReportPath = None,
    include_dirs: options.IncludeDirs = None,
    defines: options.Defines = None,
    json: JsonFlag = False,
) -> None:
    """Fit a short rule that chooses the tiling for a family of calls."""
    if not (files or shapes):
        raise UsageError("give the calls with --calls FILE, or with --shape for each")
    operator = options.operator_from(op, (socs or [DEFAULT_SOC])[0], include_dirs, defines)
    given = options.arguments_from(operator, options.pairs_from(assignments))
    shared = {n: v for n, v in given.items() if not operator._is_tensor(n)}
    chips = [options.chip_from(name) for name in socs or [DEFAULT_SOC]]
    # An attribute may have the name of one of `tune`'s own parameters, so it is bound here.
    calls = list(calls_in(operator, chips[0], files or (), shared))
    for shape in shapes or ():
        for dtype in dtypes or [""]:
            arguments = with_labels(
                operator, options.call_from(operator, assignments, shape, dtype)
            )
            calls.append(arguments)
    space = {name: values_from(text) for name, text in options.pairs_from(knobs).items()}
    with progress_bar("tuning") as progress:
        rule = tuner.tune(
            operator,
            calls,
            chips,
            space,
            budget=budget,
            seed=seed,
            journal=journal,
            progress=progress,
        )
    for path, write in ((save, rule.save), (report, rule.save_report)):
        if path:
            write(path)
    for path, source in ((cpp, rule.to_cpp), (python, rule.to_python)):
        if path:
            path.write_text(source(), encoding="utf-8")
    if json:
        figures = {"gain": rule.gain, "worst": rule.worst, "distance": rule.distance}
        show_json({"op": rule.op, **figures, "skipped": rule.skipped, "calls": rule.rows()})
    else:
        say(str(rule))
