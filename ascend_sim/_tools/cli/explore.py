"""`explore`: rank a call's tilings, or sweep its shapes and chips."""

import itertools
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import typer

from ascend_sim._base.errors import UsageError
from ascend_sim._base.soc import DEFAULT_SOC
from ascend_sim._tools.calls import with_labels
from ascend_sim._tools.cli import options
from ascend_sim._tools.cli.output import JsonFlag, progress_bar, say, show_json, show_table
from ascend_sim._tools.explore import Exploration, explore_op
from ascend_sim._tools.explore import explore as explore_space
from ascend_sim._tools.explore.values import MAX_ELEMENTS
from ascend_sim.opdef import Operator

KnobValues: TypeAlias = Annotated[
    list[str] | None,
    typer.Option(
        "--knob",
        metavar="NAME=VALUES",
        help="Values to try: cores=8,48 or tile_elems=1024:8193:1024.",
    ),
]
_REASON_WIDTH = 90


def values_from(text: str) -> Any:
    """Read `1,2,4` as a list, and `1024:8193:1024` as a range."""
    if ":" not in text:
        return [options.value_from(item) for item in text.split(",")]
    try:
        return range(*map(int, text.split(":")))
    except (TypeError, ValueError):
        raise UsageError(f"a range is written START:STOP:STEP, not {text!r}") from None


def explore(
    op: options.OpName,
    assignments: options.Assignments = None,
    shapes: Annotated[
        list[str] | None,
        typer.Option("--shape", help="The main input's shape. Repeat it to sweep."),
    ] = None,
    widths: Annotated[
        str | None, typer.Option(help="Sweep the last extent: 8192:32769:1024.")
    ] = None,
    dtype: options.DtypeName = None,
    socs: Annotated[
        list[str] | None, typer.Option("--soc", help="Repeat it to sweep chips.")
    ] = None,
    cores: Annotated[
        list[int] | None, typer.Option(help="The chip's cores. Repeat it to sweep.")
    ] = None,
    ub_bytes: Annotated[
        list[int] | None, typer.Option(help="The chip's UB. Repeat it to sweep.")
    ] = None,
    knobs: KnobValues = None,
    samples: Annotated[
        int | None, typer.Option(help="Try only this many points, drawn at random.")
    ] = None,
    seed: options.Seed = 0,
    l2: options.L2State = options.CacheState.COLD,
    max_elements: Annotated[
        int, typer.Option(min=0, help="With a larger tensor, the winner is not run with values.")
    ] = MAX_ELEMENTS,
    top: Annotated[int, typer.Option(min=0, help="How many candidates to list.")] = 10,
    csv: Annotated[Path | None, typer.Option(help="Write every candidate as CSV.")] = None,
    report: options.ReportPath = None,
    include_dirs: options.IncludeDirs = None,
    defines: options.Defines = None,
    json: JsonFlag = False,
) -> bool:
    """Rank the tilings of a call. With several shapes or chips, time the default plan of each."""
    operator = options.operator_from(op, (socs or [DEFAULT_SOC])[0], include_dirs, defines)
    stock: list[int | None] = [None]
    figures = itertools.product(socs or [DEFAULT_SOC], cores or stock, ub_bytes or stock)
    chips = [options.chip_from(*each) for each in figures]
    shapes = shapes or [",".join(map(str, operator._traits.example.shape))] * bool(widths)
    axes = {"shape": shapes} if len(shapes) > 1 else {}
    axes |= {"width": values_from(widths)} if widths else {}
    is_sweep = bool(axes) or len(chips) > 1
    if is_sweep and knobs:
        raise UsageError("--knob ranks one call on one chip, so it cannot be part of a sweep")
    arguments_for = partial(
        _arguments, operator, assignments, dtype, seed, shape=next(iter(shapes), None)
    )
    with progress_bar("timing") as progress:
        shared: dict[str, Any] = {
            "l2": l2.value,
            "samples": samples,
            "seed": seed,
            "progress": progress,
        }
        if is_sweep:
            result = explore_space(
                lambda **point: operator(**arguments_for(**point)), axes, chips, **shared
            )
        else:
            space = {name: values_from(text) for name, text in options.pairs_from(knobs).items()}
            result = explore_op(
                operator,
                *arguments_for().values(),
                soc=chips[0],
                space=space or None,
                max_elements=max_elements,
                **shared,
            )
    for path, write in ((csv, result.to_csv), (report, result.save_report)):
        if path:
            write(path)
    if json:
        show_json(result.as_dict())
    else:
        _show(result, None if is_sweep else top)
        # Calls of different shapes do different work, so none of them is the best.
        summary = str(result).partition("\n")[0] if axes else result
        say(f"\n{summary}")
    return any(not candidate.rejected for candidate in result.candidates)


def _arguments(
    op: Operator,
    assignments: list[str] | None,
    dtype: str | None,
    seed: int,
    shape: str | None,
    width: int | None = None,
) -> dict[str, Any]:
    if shape is not None and width is not None:
        shape = ",".join(map(str, (*options.shape_from(shape)[:-1], width)))
    return with_labels(op, options.call_from(op, assignments, shape, dtype), seed)


def _show(result: Exploration, top: int | None) -> None:
    """List the `top` fastest candidates, or without it all of them in the sweep's order."""
    rows = result.rows(ranked=top is not None)[:top]
    for row in rows:
        is_tied, reason = row.pop("tied_with_best"), row.pop("rejected")
        note = (
            reason.splitlines()[0][:_REASON_WIDTH]
            if reason
            else "tie" * (is_tied and top is not None)
        )
        row["note"] = note
    params = dict.fromkeys(name for candidate in result.candidates for name in candidate.params)
    show_table([params | row for row in rows])
