"""`plan` and `run`: one operator call."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from ascend_sim import tiling
from ascend_sim._base.errors import KernelError
from ascend_sim._base.soc import DEFAULT_SOC
from ascend_sim._base.tensors import spec_of
from ascend_sim._runtime.device import Device
from ascend_sim._tools.calls import (
    Output,
    for_planning,
    run_beside_reference,
    with_data,
    with_labels,
)
from ascend_sim._tools.catalogue import BUILT_IN
from ascend_sim._tools.cli import options
from ascend_sim._tools.cli.output import JsonFlag, launch_document, plan_document, say, show_json
from ascend_sim.tiling import Plan

_TRACE_EVENTS = 50_000


def plan(
    op: options.OpName,
    assignments: options.Assignments = None,
    shape: options.ShapeText = None,
    dtype: options.DtypeName = None,
    soc: options.SocName = DEFAULT_SOC,
    cores: options.Cores = None,
    ub_bytes: options.UbBytes = None,
    knobs: options.KnobTexts = None,
    include_dirs: options.IncludeDirs = None,
    defines: options.Defines = None,
    json: JsonFlag = False,
) -> None:
    """Show the tiling of each launch of a call, and why it was chosen.

    OP may also be a kernel-level operator, with its inputs in order: x=float32[2,34,34].
    """
    device = Device(options.chip_from(soc, cores, ub_bytes), tiling=options.knobs_from(knobs))
    plans: list[Plan | None]
    if op in tiling.operators() and op not in BUILT_IN:
        texts = options.pairs_from(assignments)
        inputs = list(filter(None, map(options.spec_from, texts.values())))
        attrs = {name: options.value_from(text) for name, text in texts.items()}
        plans = [tiling.plan(op, inputs, (), attrs, device.soc, knobs=options.knobs_from(knobs))]
    else:
        operator = options.operator_from(op, soc, include_dirs, defines)
        arguments = for_planning(operator, options.call_from(operator, assignments, shape, dtype))
        with device:
            plans = [step.plan for step in operator._plan((), arguments, None).program._steps]
    if json:
        launches = [plan_document(each) if each else {"unit": "aicpu"} for each in plans]
        show_json({"op": op, "soc": device.soc.name, "plans": launches})
        return
    for each in plans:
        say(
            describe_plan(each, device.soc.name)
            if each
            else "A step on the AI CPU, which is not tiled.\n"
        )
    if not plans:
        say("This call launches nothing.")


def describe_plan(plan: Plan, soc_name: str) -> str:
    fields = "".join(f"\n    {name} = {value}" for name, value in plan.fields.items())
    why = f"  why        {plan.why}\n" if plan.why else ""
    return (
        f"{plan.op} on {soc_name}\n"
        f"  template   {plan.template} (key {plan.tiling_key}, {plan.origin} tiling)\n"
        f"  blocks     {plan.block_dim}\n"
        f"  workspace  {plan.workspace_bytes:,} bytes\n"
        f"{why}"
        f"  fields{fields}\n"
    )


def run(
    op: options.OpName,
    assignments: options.Assignments = None,
    shape: options.ShapeText = None,
    dtype: options.DtypeName = None,
    soc: options.SocName = DEFAULT_SOC,
    cores: options.Cores = None,
    ub_bytes: options.UbBytes = None,
    knobs: options.KnobTexts = None,
    seed: options.Seed = 0,
    l2: options.L2State = options.CacheState.COLD,
    shape_only: Annotated[
        bool, typer.Option("--shape-only", help="Check and time, with no data.")
    ] = False,
    lines: options.ShowLines = False,
    trace: Annotated[Path | None, typer.Option(help="Write a Chrome trace, for Perfetto.")] = None,
    op_summary: Annotated[Path | None, typer.Option(help="Write msprof's op_summary CSV.")] = None,
    report: options.ReportPath = None,
    save: Annotated[Path | None, typer.Option(help="Write the outputs to this .npz file.")] = None,
    suppress: options.Suppress = None,
    pedantic: options.Pedantic = None,
    nan_check: options.NanCheck = False,
    include_dirs: options.IncludeDirs = None,
    defines: options.Defines = None,
    json: JsonFlag = False,
) -> bool:
    """Run a call on .npy files or seeded data: compare it with the reference, check and time it."""
    operator = options.operator_from(op, soc, include_dirs, defines)
    arguments = options.call_from(operator, assignments, shape, dtype)
    device = Device(
        options.chip_from(soc, cores, ub_bytes),
        timing=True,
        l2=l2.value,
        tiling=options.knobs_from(knobs),
        trace_events=_TRACE_EVENTS if trace or report else 0,
        suppress=suppress or (),
        pedantic=pedantic,
        nan_check=nan_check,
    )
    outputs: list[Output] = []
    with device:
        # A call that will be refused should be refused before its data is drawn.
        operator._plan((), for_planning(operator, arguments, seed), None)
        try:
            if shape_only:
                operator(**with_labels(operator, arguments, seed))
            else:
                outputs = run_beside_reference(operator, with_data(arguments, seed))
        except KernelError:
            pass  # The launches hold the findings.
    comparisons = [_comparison(output) for output in outputs]
    is_clean = not any(launch.faults for launch in device.launches)
    succeeded = is_clean and not any(each["mismatches"] for each in comparisons)
    for path, write in (
        (trace, device.save_trace),
        (op_summary, device.save_op_summary),
        (report, device.save_report),
    ):
        if path:
            write(path)
    if save:
        np.savez(
            save,
            allow_pickle=False,
            **{output.name: np.asarray(output.actual) for output in outputs},
        )
    if json:
        launches = list(map(launch_document, device.launches))
        document = {"op": op, "soc": device.soc.name, "ok": succeeded, "time_us": device.time_us}
        show_json(document | {"outputs": comparisons, "launches": launches})
    else:
        _show_run(device, comparisons, is_traced=trace is not None, lines=lines)
    return succeeded


def _comparison(output: Output) -> dict[str, Any]:
    return {
        "name": output.name,
        "tensor": str(spec_of(output.actual)),
        "mismatches": None if output.expected is None else output.misses,
        "largest_error": output.largest_error,
    }


def _show_run(
    device: Device, comparisons: list[dict[str, Any]], *, is_traced: bool, lines: bool
) -> None:
    for launch in device.launches:
        say(f"{launch}\n")
        if lines and launch.timing:
            say(f"{launch.timing.lines}\n")
    for each in comparisons:
        if each["largest_error"] is None:
            say(f"{each['name']} {each['tensor']}: not compared, as there is no reference")
            continue
        verdict = (
            f"{each['mismatches']:,} elements differ from" if each["mismatches"] else "matches"
        )
        say(
            f"{each['name']} {each['tensor']}: {verdict} the float64 reference "
            f"(largest error {each['largest_error']:.3g})",
            "red" if each["mismatches"] else "green",
        )
    findings = sum(len(launch.findings) for launch in device.launches)
    say(
        f"{findings or 'no'} findings; {device.time_us:.2f} us in all",
        "red" if findings else "green",
    )
    dropped = sum(launch.timing.trace.dropped for launch in device.launches if launch.timing)
    if is_traced and dropped:
        say(f"The trace is capped: it has each block's start, and leaves out {dropped:,} slices.")
