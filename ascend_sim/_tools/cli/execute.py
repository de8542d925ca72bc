"""`exec`: a whole Ascend C program."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from ascend_sim._base.findings import Finding
from ascend_sim._base.soc import DEFAULT_SOC
from ascend_sim._runtime.device import Device
from ascend_sim._runtime.records import Launch
from ascend_sim._tools.cli import options
from ascend_sim._tools.cli.output import (
    FAILED,
    JsonFlag,
    console,
    finding_document,
    launch_document,
    show_json,
)

_SIGNAL_STATUS = 128


class ExecCommand(TyperCommand):
    """Keeps what follows `--` for the program."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        ctx.meta["program_arguments"] = args[end + 1 :]
        return super().parse_args(ctx, args[:end])


def execute(
    context: typer.Context,
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE... [-- ARGS]", help="The program's .asc and .cpp files."),
    ],
    soc: options.SocName = DEFAULT_SOC,
    include_dirs: options.IncludeDirs = None,
    defines: options.Defines = None,
    auto_sync: Annotated[
        bool, typer.Option(help="The ordering that the vendor's compiler adds.")
    ] = True,
    debug: Annotated[
        bool, typer.Option("--debug", help="Build for gdb, and run on one thread.")
    ] = False,
    zero_memory: Annotated[
        bool, typer.Option("--zero-memory", help="New device memory counts as written zeros.")
    ] = False,
    max_instructions: Annotated[
        int, typer.Option(min=1, help="What a block may spend before it is a runaway.")
    ] = 500_000_000,
    suppress: options.Suppress = None,
    pedantic: options.Pedantic = None,
    nan_check: options.NanCheck = False,
    lines: options.ShowLines = False,
    json: JsonFlag = False,
) -> None:
    """Build and run a program that has a main, aclrt calls and launches."""
    from ascend_sim._frontends.cpp.builds import Options
    from ascend_sim._frontends.cpp.program import Session, build_program

    device = Device(
        options.chip_from(soc),
        timing=True,
        threads=1 if debug else None,
        suppress=suppress or (),
        pedantic=pedantic,
        nan_check=nan_check,
        max_instructions=max_instructions,
    )
    chosen = Options.of(include_dirs or (), options.defines_from(defines))
    program = build_program(files, device.soc, chosen, debug=debug)

    def run(results: Connection) -> None:
        def tell(event: Launch | Finding) -> None:
            sys.stdout.flush()
            if not json:
                console(stderr=True).print(f"ascend-sim: {_summary(event)}", soft_wrap=True)
                if lines and isinstance(event, Launch) and event.timing:
                    console(stderr=True).print(str(event.timing.lines), soft_wrap=True)
            results.send(
                finding_document(event) if isinstance(event, Finding) else launch_document(event)
            )

        if json:
            os.dup2(2, 1)
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        session = Session(program, device, tell, auto_sync=auto_sync, zero_memory=zero_memory)
        session.run([files[0].stem, *context.meta["program_arguments"]])

    documents, status = _in_own_process(run)
    launches = [document for document in documents if "findings" in document]
    findings = [each for document in documents for each in document.get("findings", [document])]
    has_error = any(finding["severity"] == "error" for finding in findings)
    if status < 0:
        console(stderr=True).print(
            f"ascend-sim: the program's host code ended with {signal.Signals(-status).name}"
        )
        status = _SIGNAL_STATUS - status
    if json:
        show_json(
            {
                "ok": not (has_error or status),
                "status": status,
                "launches": launches,
                "findings": findings,
            }
        )
    raise typer.Exit(FAILED if has_error else status)


def _summary(event: Launch | Finding) -> str:
    if isinstance(event, Finding):
        return str(event)
    time = (
        f", {event.time_us:,.2f} us estimated, bound by {event.bottleneck}" if event.timing else ""
    )
    return "\n".join(
        [
            f"{event.title}{time}{'' if event.findings else ', no findings'}",
            *map(str, event.findings),
        ]
    )


def _in_own_process(run: Callable[[Connection], None]) -> tuple[list[dict[str, Any]], int]:
    """Return what a process sends, and its exit status, which is negative after a signal."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    sys.stdout.flush()
    child = os.fork()
    if child == 0:
        try:
            run(sender)
        except BaseException as error:
            sys.excepthook(type(error), error, error.__traceback__)
        os._exit(FAILED)
    sender.close()
    documents = list(_received(receiver))
    return documents, os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def _received(connection: Connection) -> Iterator[dict[str, Any]]:
    try:
        while True:
            yield connection.recv()
    except EOFError:
        return
