"""One launch, from the call to its record."""

import ctypes
import operator
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from ascend_sim._base.errors import CompileError, KernelError, UsageError
from ascend_sim._base.findings import Finding, Site
from ascend_sim._base.plan import Plan
from ascend_sim._base.tensors import address_of, note_written
from ascend_sim._engine.machine import blocks
from ascend_sim._engine.machine.chip import chip_of
from ascend_sim._engine.machine.current import attached
from ascend_sim._engine.machine.launch import BlockResult, Shared, TraceEvent
from ascend_sim._engine.machine.scheduler import Scheduler, numpy_layout
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import Total
from ascend_sim._engine.timing.timeline import STRETCHES
from ascend_sim._runtime.device import Device, current_device, echo_stream, usable_cpus
from ascend_sim._runtime.diagnosis import Diagnosis
from ascend_sim._runtime.kernels import Invocation, MachineCode
from ascend_sim._runtime.measurements import (
    is_extrapolation_sound,
    lines_of_core,
    stores_of,
    traffic_of,
)
from ascend_sim._runtime.output import output_of
from ascend_sim._runtime.policy import Policy
from ascend_sim._runtime.records import Launch
from ascend_sim._timing.model import estimate
from ascend_sim._timing.trace import Recording

MAX_BLOCKS = 65535


class Launchable(ABC):
    """A kernel in any language."""

    name: str

    @abstractmethod
    def invoke(
        self, args: Sequence[object], keywords: Mapping[str, object], device: Device
    ) -> Invocation:
        """Bind the arguments, or raise `TypeError` if they do not fit the parameters."""

    def __getitem__(self, config: int | tuple[int, object]) -> Callable[..., None]:
        """Return a function that launches this many blocks. A stream after the count is ignored."""
        block_dim = config[0] if isinstance(config, tuple) else config

        def launcher(*args: object, **keywords: object) -> None:
            frame = sys._getframe(1)
            site = Site(frame.f_code.co_filename, frame.f_lineno)
            launch(self, block_dim, args, keywords, site=site)

        return launcher

    def launch_planned(
        self, plan: Plan, args: Sequence[object], device: Device, *, is_extrapolated: bool
    ) -> Launch:
        """Run as one launch of an operator."""
        return launch(
            self,
            plan.block_dim,
            args,
            {},
            device=device,
            plan=plan,
            is_extrapolated=is_extrapolated,
        )


def launch(
    kernel: Launchable,
    block_dim: object,
    args: Sequence[object],
    keywords: Mapping[str, object],
    *,
    device: Device | None = None,
    site: Site | None = None,
    plan: Plan | None = None,
    is_extrapolated: bool = False,
) -> Launch:
    """Run a kernel, by default on the current device. An error finding raises `KernelError`."""
    device = device or current_device()
    if attached() is not None:
        raise UsageError(f"{site}: a kernel cannot launch another")
    try:
        count = operator.index(block_dim)  # type: ignore[arg-type]
        invocation = kernel.invoke(args, keywords, device)
    except TypeError as error:
        raise UsageError(
            f"{plan.op if plan else site}: {kernel.name}[{block_dim!r}](...): {error}"
        ) from None
    record = Launch(
        name=plan.op if plan else kernel.name,
        soc=device.soc,
        block_dim=count,
        plan=plan,
        tensors={
            tensor.name: tensor.spec
            for tensor in invocation.memory.tensors
            if not tensor.is_workspace
        },
    )
    pedantic = invocation.pedantic if device.pedantic is None else device.pedantic
    policy = Policy(pedantic, device._suppressions)
    findings = [each for each in invocation.findings if not policy.drops(_at(site, each))]
    findings = findings if device.check else []
    if not 1 <= count <= MAX_BLOCKS:
        message = f"the block count is {count}; a launch takes 1 to {MAX_BLOCKS} blocks"
        hint = "skip the launch when there is no work" if count < 1 else "loop within each block"
        findings.append(Finding(kind="bad-parameter", message=message, hint=hint))
    record.findings = tuple([_at(site, finding) for finding in findings])
    try:
        if not (findings and record.errors):
            with invocation.load() as code:
                run = partial(_run, invocation, code, device, policy, record, is_extrapolated)
                if not run(skips_turns=device._takes_shortcuts):
                    run(skips_turns=False)
    except CompileError as error:
        record.findings += error.findings
        raise
    finally:
        device._record(record)
    if record.findings and record.errors:
        raise KernelError(record.findings)
    return record


def _at(site: Site | None, finding: Finding) -> Finding:
    return Finding(**{**vars(finding), "sites": (site,)}) if site else finding


def _run(
    invocation: Invocation,
    code: MachineCode | Callable[[], None],
    device: Device,
    policy: Policy,
    record: Launch,
    is_extrapolated: bool,
    *,
    skips_turns: bool,
) -> bool:
    """Fill in the record, unless turns were skipped and the result shows that this was wrong."""
    memory = invocation.memory
    block_dim = record.block_dim
    shared = _configure(invocation, device, block_dim)
    shared.settings.skips_turns = skips_turns and memory.is_shape_only
    shared.tensors = memory.buffers(check=device.check)
    words = bytearray(block_dim * ctypes.sizeof(BlockResult))
    shared.results = (BlockResult * block_dim).from_buffer(words)
    events = np.empty((block_dim, shared.settings.trace_events), numpy_layout(TraceEvent))
    if events.size:
        shared.trace = ctypes.cast(address_of(events), ctypes.POINTER(TraceEvent))
    run_blocks: Callable[[Core], None]
    if isinstance(code, MachineCode):
        shared.settings.kernel, shared.settings.arguments = code.entry, code.arguments
        threads, run_blocks = device.threads or usable_cpus(), blocks.run_blocks
    else:
        threads, run_blocks = 1, partial(_interpret_blocks, code)
    shared.threads = 1 if shared.is_sampling else min(threads, block_dim)
    with Scheduler(shared, device.soc.ub_bytes, run_blocks) as scheduler:
        outcome = scheduler.run()
        if skips_turns and not is_extrapolation_sound(memory, outcome):
            return False
        diagnosis = Diagnosis(device.soc, memory, invocation.sources, outcome, shared.last_block)
        record.findings += tuple(diagnosis.findings(block_dim, policy, check=device.check))
        record.output = output_of(outcome.cores, shared.last_block) if shared.has_output else ""
        if record.output and isinstance(code, MachineCode):  # Python has printed as it went.
            print(record.output, end="", file=echo_stream.get(), flush=True)
        record.ub = diagnosis.ub()
        record.written = diagnosis.written()
        for tensor in memory.tensors:
            if tensor.name in record.written:
                note_written(tensor.given)
        record.data_dependent = bool(shared.is_data_dependent)
        if device.timing and not (outcome.stopped or outcome.raised):
            record._stores = stores_of(memory, outcome, has_places=device.check and block_dim > 1)
            results = np.frombuffer(words, numpy_layout(BlockResult))
            record.timing = estimate(
                device.soc,
                results,
                traffic_of(memory, outcome),
                Recording(events, results["events"], STRETCHES, invocation.sources.site),
                partial(lines_of_core, outcome),
                is_warm=device.l2 == "warm",
                is_extrapolated=is_extrapolated,
                has_spare_buffers=any(buffer.copies > 1 for buffer in record.ub),
            )
    return True


def _configure(invocation: Invocation, device: Device, block_dim: int) -> Shared:
    memory, soc = invocation.memory, device.soc
    shared = Shared(last_block=block_dim - 1)
    shared.chip = ctypes.pointer(chip_of(soc))
    shared.is_sampling = device._takes_shortcuts and memory.is_shape_only and block_dim <= soc.cores
    totals = len(memory.tensors) * (block_dim + 1 if shared.is_sampling else 1)
    shared.totals = (Total * totals)()
    settings = shared.settings
    settings.block_dim = block_dim
    settings.check = device.check
    settings.shape_only = memory.is_shape_only
    settings.has_values = memory.has_values
    settings.auto_sync = invocation.auto_sync if device.auto_sync is None else device.auto_sync
    settings.nan_check = device.nan_check
    settings.private_atomics = invocation.private_atomics
    settings.narrow_integers = invocation.narrow_integers
    settings.budget = device.max_instructions
    settings.tensor_count = len(memory.tensors)
    if device.timing:
        footprint = sum(tensor.size for tensor in memory.tensors if not tensor.is_workspace)
        is_in_l2 = device.l2 == "warm" and footprint <= soc.l2_bytes
        settings.timing = True
        settings.profiles = device._profiles
        settings.remedy = device._remedy
        settings.largest_tensor = memory.largest_owner
        settings.trace_events = device.trace_events // block_dim
        settings.load_latency_ns = soc.costs.l2_latency_ns if is_in_l2 else soc.costs.hbm_latency_ns
        settings.l2_share_bytes = soc.l2_bytes // min(block_dim, soc.cores)
    return shared


def _interpret_blocks(run_block: Callable[[], None], core: Core) -> None:
    while blocks.start_block(core):
        run_block()
        blocks.end_block(core)
