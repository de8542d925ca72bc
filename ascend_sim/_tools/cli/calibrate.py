"""`calibrate`: a card from a profile."""

from pathlib import Path
from typing import Annotated

import typer

from ascend_sim._base.soc import DEFAULT_SOC
from ascend_sim._tools.cli import options
from ascend_sim._tools.cli.output import JsonFlag, say, show_json


def calibrate(
    summary: Annotated[
        Path, typer.Argument(metavar="FILE", help="msprof's op_summary, or its folder.")
    ],
    soc: options.SocName = DEFAULT_SOC,
    l2: options.L2State = options.CacheState.COLD,
    ops: Annotated[
        list[str] | None, typer.Option("--op", help="An operator of your own that the file names.")
    ] = None,
    save: Annotated[Path | None, typer.Option(help="Write the card, for --soc.")] = None,
    json: JsonFlag = False,
) -> None:
    """Fit a chip's cost constants to times that you measured."""
    from ascend_sim._tools.calibrate import calibrate as fit_card

    result = fit_card(summary, options.chip_from(soc), l2=l2.value, ops=ops or ())
    if save:
        result.save(save)
    if not json:
        say(result)
        return
    figures = ("error_before", "error_after", "changes", "skipped")
    document = {name: getattr(result, name) for name in figures}
    show_json({"ok": True, "soc": result.soc.name, **document, "rows": result.rows()})
