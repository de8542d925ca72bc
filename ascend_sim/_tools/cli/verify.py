"""`verify`: the vendor's test-case files."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ascend_sim._tools.cli import options
from ascend_sim._tools.cli.output import JsonFlag, progress_bar, say, show_json, show_table

if TYPE_CHECKING:
    from ascend_sim._tools.verify import Verification


def verify(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", help="ATK JSON, TTK CSV and tiling JSON Lines files, or folders."
        ),
    ],
    soc: Annotated[str | None, typer.Option(help="[default: A2 for ATK, 950 for TTK]")] = None,
    max_elements: Annotated[
        int, typer.Option(min=0, help="Larger cases are only planned, checked and timed.")
    ] = 1 << 24,
    cases: Annotated[
        list[str] | None, typer.Option("--case", help="Run only the case with this id or name.")
    ] = None,
    ops: Annotated[
        list[str] | None, typer.Option("--op", help="An operator of your own: file.py:name.")
    ] = None,
    suppress: options.Suppress = None,
    junit: Annotated[Path | None, typer.Option(help="Write JUnit XML.")] = None,
    json: JsonFlag = False,
) -> bool:
    """Run the vendor's test cases under the sanitizer, and compare them with the references."""
    from ascend_sim._tools.verify import verify as verify_files

    with progress_bar("verifying") as progress:
        result = verify_files(
            files,
            soc=soc,
            max_elements=max_elements,
            only=cases,
            ops=ops or (),
            suppress=suppress or (),
            progress=progress,
        )
    if junit:
        result.save_junit(junit)
    if json:
        show_json(result.as_dict())
    else:
        _show(result)
    return result.ok


def _show(result: "Verification") -> None:
    by_file: dict[str, Counter[str]] = {}
    for case in result.cases:
        by_file.setdefault(case.file, Counter()).update(
            [case.status, *["by bound"] * case.by_bound]
        )
        if case.status == "failed":
            say(f"FAILED {case.file} {case.name}: {case.reason}\n  rerun: {case.command}\n", "red")
        elif case.status == "inconclusive":
            say(f"INCONCLUSIVE {case.file} {case.name}: {case.reason}\n", "yellow")
    columns = ["passed", "by bound", "failed", "skipped"]
    columns += ["inconclusive"] if result.inconclusive else []
    show_table(
        [
            {"file": file} | {name: counts[name] for name in columns}
            for file, counts in by_file.items()
        ]
    )
    for rule, count in Counter(
        case.rule for case in result.cases if case.status == "skipped"
    ).most_common():
        say(f"{count:6} skipped: {rule}")
    say(f"\n{result}", "green" if result.ok else "red")
