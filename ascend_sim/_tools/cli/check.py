"""`check`: operator folders, on calls that it works out itself."""

import multiprocessing
import shlex
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ascend_sim._base.errors import UsageError
from ascend_sim._base.soc import DEFAULT_SOC
from ascend_sim._runtime.device import Device, usable_cpus
from ascend_sim._tools.calls import as_specs
from ascend_sim._tools.catalogue import function_in
from ascend_sim._tools.check.calls import MAX_CALLS, OUTPUT_PREFIX, Call
from ascend_sim._tools.cli import options
from ascend_sim._tools.cli.output import JsonFlag, console, progress_bar, say, show_json
from ascend_sim._tools.reruns import finding_flags

if TYPE_CHECKING:
    from ascend_sim._tools.check.results import CheckedOperator
    from ascend_sim._tools.check.subject import Subject

_STYLES = {"clean": "green", "findings": "red", "not-for-soc": "dim"}


class _ProcessForEach(ThreadPoolExecutor):
    """Runs each task in a new process, so that one which dies takes no other with it."""

    def submit(self, function: Callable[..., Any], /, *args: Any, **keywords: Any) -> Future[Any]:
        return super().submit(_in_new_process, partial(function, *args, **keywords))


def _in_new_process(task: Callable[[], Any]) -> Any:
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["ascend_sim._tools.check.runner", "ascend_sim._folders.kernel"])
    with ProcessPoolExecutor(1, context) as process:
        return process.submit(task).result()


def check(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", help="Operator folders, or folders above them."),
    ],
    soc: options.SocName = DEFAULT_SOC,
    include_dirs: options.IncludeDirs = None,
    defines: options.Defines = None,
    reference: Annotated[
        str | None, typer.Option(metavar="FILE.py:NAME", help="[default: a folder's reference.py]")
    ] = None,
    name: Annotated[str | None, typer.Option(help="One of a folder's several operators.")] = None,
    call: Annotated[
        str | None, typer.Option(help="Run only this call: 'x=float16[33] axis=0'.")
    ] = None,
    max_calls: Annotated[int, typer.Option(min=1, help="For each operator.")] = MAX_CALLS,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Folders at a time. [default: one a CPU]")
    ] = None,
    suppress: options.Suppress = None,
    pedantic: options.Pedantic = None,
    junit: Annotated[Path | None, typer.Option(help="Write JUnit XML.")] = None,
    sarif: Annotated[Path | None, typer.Option(help="Write SARIF.")] = None,
    json: JsonFlag = False,
) -> bool:
    """Build operator folders, run them on the shapes that hurt, and say what breaks."""
    from ascend_sim._frontends.cpp.builds import Options
    from ascend_sim._tools.check.runner import Job, folders_under, run_job

    folders = folders_under(paths)
    device = Device(options.chip_from(soc), suppress=suppress or (), pedantic=pedantic)
    flags = [
        *(["--soc", soc] if soc != DEFAULT_SOC else []),
        *(["--reference", reference] if reference else []),
        *finding_flags(device.suppress, pedantic),
    ]
    if reference:
        function_in(reference)
    job = Job(
        soc=device.soc,
        options=Options.of(include_dirs or (), options.defines_from(defines)),
        device_options={"suppress": device.suppress, "pedantic": pedantic},
        max_calls=max_calls,
        reference=partial(_reference, reference) if reference else None,
        name=name,
        only=None if call is None else partial(_call_from, call),
        flags=flags,
    )
    done = iter(range(1, len(folders) + 1))
    with progress_bar("checking") as progress:

        def tell(operators: list["CheckedOperator"]) -> None:
            count = next(done)
            progress(count, len(folders))
            for each in operators:
                heading = f"[{count}/{len(folders)}] {each.name}: {each.summary}"
                console(stderr=json).print(
                    heading, style=_STYLES.get(each.status, "yellow"), soft_wrap=True
                )
                if each.details and not json:
                    say(f"{each.details}\n")

        progress(0, len(folders))
        workers = _ProcessForEach(jobs or usable_cpus())
        try:
            result = run_job(job, folders, workers if len(folders) > 1 else None, tell)
        finally:
            workers.shutdown(cancel_futures=True)
    if junit:
        result.save_junit(junit)
    if sarif:
        result.save_sarif(sarif)
    if json:
        show_json({"ok": result.ok, "operators": [each.as_dict() for each in result.operators]})
    else:
        say(result.summary, "green" if result.ok else "red")
    return result.ok


def _reference(spelling: str, /, *arrays: Any, **attrs: Any) -> Any:
    """Unlike a function of a user's file, this can be sent to another process."""
    return function_in(spelling)(*arrays, **attrs)


def _call_from(text: str, subject: "Subject") -> Call:
    texts = options.pairs_from(shlex.split(text))
    op = subject.op
    given = options.arguments_from(
        op, {key: each for key, each in texts.items() if not key.startswith(OUTPUT_PREFIX)}
    )
    outputs = {
        name: options.tensors_from(texts[OUTPUT_PREFIX + name], name in op._traits.output_lists)
        for name in op._new_outputs
        if OUTPUT_PREFIX + name in texts
    }
    try:
        arguments = as_specs(op._bind((), given))
    except TypeError as error:
        raise UsageError(f"--call: {error}") from None
    inputs = {name: each for name, each in arguments.items() if op._is_tensor(name)}
    return Call(
        inputs, {name: given[name] for name in given if name not in inputs}, as_specs(outputs)
    )
