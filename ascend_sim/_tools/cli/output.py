"""How commands print, and how they end."""

import contextlib
import dataclasses
import functools
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Annotated, Any, TypeAlias

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ascend_sim._base.errors import AclnnError, KernelError, SimError, UsageError
from ascend_sim._base.findings import Finding
from ascend_sim._base.tables import as_json
from ascend_sim._runtime.device import echo_stream
from ascend_sim._runtime.records import Launch
from ascend_sim.tiling import Plan

JsonFlag: TypeAlias = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]

FAILED, BAD_USAGE = 1, 2


def console(*, stderr: bool = False) -> Console:
    """Return a console on which users' text stays text."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def say(text: object = "", style: str | None = None) -> None:
    console().print(str(text), style=style, soft_wrap=True)


def show_table(rows: Sequence[Mapping[str, Any]]) -> None:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for name in columns:
        is_numeric = any(type(row.get(name)) in (int, float) for row in rows)
        table.add_column(Text(name), justify="right" if is_numeric else "left", overflow="fold")
    for row in rows:
        cells = (row.get(name) for name in columns)
        table.add_row(
            *(
                Text(
                    f"{cell:.2f}" if isinstance(cell, float) else "" if cell is None else str(cell)
                )
                for cell in cells
            )
        )
    screen = console()
    screen.width = screen.width if screen.is_terminal else 200
    screen.print(table)


def show_json(document: object) -> None:
    print(as_json(document))


@contextlib.contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Show progress on a terminal's standard error."""
    from rich.progress import MofNCompleteColumn, Progress

    screen = console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns,
        console=screen,
        transient=True,
        disable=not screen.is_terminal,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextlib.contextmanager
def _only_json_on_stdout() -> Iterator[None]:
    """Send what kernels print to standard error."""
    token = echo_stream.set(sys.stderr)
    try:
        yield
    finally:
        echo_stream.reset(token)


def guarded(command: Callable[..., bool | None]) -> Callable[..., None]:
    """Turn a command's errors into one message, and its verdict into the exit status."""

    @functools.wraps(command)
    def wrapper(**options: Any) -> None:
        try:
            with _only_json_on_stdout() if options["json"] else contextlib.nullcontext():
                succeeded = command(**options)
        except (SimError, OSError, MemoryError) as error:
            if options["json"]:
                show_json(error_document(error))
            else:
                status = f" (status {error.status})" if isinstance(error, AclnnError) else ""
                prefix = "" if isinstance(error, KernelError) else "error: "
                console(stderr=True).print(f"{prefix}{error}{status}", soft_wrap=True)
            raise typer.Exit(
                BAD_USAGE if isinstance(error, UsageError | OSError) else FAILED
            ) from None
        raise typer.Exit(FAILED if succeeded is False else 0)

    return wrapper


def error_document(error: BaseException) -> dict[str, Any]:
    document: dict[str, Any] = {"ok": False, "error": str(error)}
    if isinstance(error, AclnnError):
        document["status"] = error.status
    if isinstance(error, KernelError):
        document["findings"] = list(map(finding_document, error.findings))
    return document


def finding_document(finding: Finding) -> dict[str, Any]:
    return dataclasses.asdict(finding)


def plan_document(plan: Plan) -> dict[str, Any]:
    return {each.name: getattr(plan, each.name) for each in dataclasses.fields(plan) if each.repr}


def launch_document(launch: Launch) -> dict[str, Any]:
    document = {
        "name": launch.name,
        "unit": launch.unit,
        "block_dim": launch.block_dim,
        "plan": launch.plan and plan_document(launch.plan),
        "findings": list(map(finding_document, launch.findings)),
        "output": launch.output,
        "ub": [vars(buffer) for buffer in launch.ub],
        "data_dependent": launch.data_dependent,
        "time_us": launch.time_us,
        "range_us": launch.timing and launch.timing.range_us,
    }
    figures = (
        "pipe_us core_us bytes_read bytes_written bandwidth_gbps load_balance roofline_us "
        "bottleneck advice is_validated"
    )
    if launch.timing:
        document["lines"] = list(map(dataclasses.asdict, launch.timing.lines))
    return document | {
        name: getattr(launch.timing, name) for name in figures.split() if launch.timing
    }
