"""The command line. A command imports what it needs when it runs, so `plan` starts at once."""

import typer

from ascend_sim._tools.cli import (
    calibrate,
    calls,
    check,
    demo,
    execute,
    explore,
    listings,
    tune,
    verify,
)
from ascend_sim._tools.cli.output import guarded

_COMMANDS = (
    demo.demo,
    listings.socs,
    listings.ops,
    calls.plan,
    calls.run,
    check.check,
    explore.explore,
    tune.tune,
    verify.verify,
    calibrate.calibrate,
)

app = typer.Typer(
    help="A simulator of Huawei Ascend vector cores: a kernel's values, its bugs and its time.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _command in _COMMANDS:
    app.command()(guarded(_command))
app.command("exec", cls=execute.ExecCommand)(guarded(execute.execute))


def main() -> None:
    app(prog_name="ascend-sim")
