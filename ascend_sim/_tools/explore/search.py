"""Times the points of a space on any executor, and confirms the winner."""

import contextlib
import itertools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, TypeAlias

from ascend_sim._base.errors import CompileError, SimError
from ascend_sim._base.memos import Memo
from ascend_sim._base.plan import Plan
from ascend_sim._base.soc import DEFAULT_SOC, Soc
from ascend_sim._base.soc import soc as look_up_soc
from ascend_sim._runtime.device import Device
from ascend_sim._tools.executors import AnyExecutor, executor_for
from ascend_sim._tools.explore.coverage import Coverage, Requirement, coverage_of
from ascend_sim._tools.explore.results import Candidate, Exploration
from ascend_sim._tools.explore.spaces import Grid, Point, Space, choose
from ascend_sim._tools.explore.values import Confirmation, rejection_for
from ascend_sim.opdef._kernel_ops import exact_text
from ascend_sim.opdef._operator import PlannedCall

Socs: TypeAlias = str | Soc | Sequence[str | Soc]
Progress: TypeAlias = Callable[[int, int], None]
Confirm: TypeAlias = Callable[[Point, int], Confirmation]
"""Takes a point, and the number of elements in its largest tensor."""
Timed: TypeAlias = tuple[Candidate, Coverage]

_MAX_BATCH = 32
_MIN_BATCHES = 64
_BATCHES_IN_FLIGHT = 256
_POLL_SECONDS = 0.2
_REJECTIONS = (SimError, ArithmeticError, AssertionError, ValueError)
_SAMPLING_ERROR = 0.005
_MAX_WRONG_LEADERS = 12
"""After so many, the fault is the kernel's, and running the rest would only take long."""


@dataclass(frozen=True)
class Trial:
    """How to run one point. It is sent to the executor's workers."""

    run: Callable[..., object]
    socs: Mapping[str, Soc]
    l2: Literal["cold", "warm"]
    shortcuts: bool = True
    plan: Callable[[], PlannedCall] | None = None
    """Only for an operator, whose points are knobs. Those with the same plans are timed once."""
    max_instructions: int | None = None
    """For the runs that only time a point."""
    _known: Memo[Timed] = field(default_factory=Memo, init=False)

    def split(self, point: Point) -> tuple[Soc, Point]:
        """Return a point's chip, and its other parameters."""
        params = dict(point)
        soc = self.socs[params.pop("soc")] if len(self.socs) > 1 else next(iter(self.socs.values()))
        return soc, params

    def attempt(
        self, point: Point, *, shortcuts: bool = False, **options: Any
    ) -> tuple[Device, str | None]:
        """Return the device that the point ran on, and why it is rejected, if it is."""
        device, run = self._set_up(point, shortcuts=shortcuts, **options)
        return device, _fault_on(device, run)

    def _set_up(
        self, point: Point, *, shortcuts: bool, **options: Any
    ) -> tuple[Device, Callable[[], object]]:
        soc, params = self.split(point)
        if self.plan:
            options["tiling"], params = params, {}
        device = Device(soc, timing=True, l2=self.l2, **options)
        device._profiles, device._takes_shortcuts = device.check, shortcuts
        return device, partial(self.run, **params)

    def time(self, index: int, point: Point) -> Timed:
        limit = {"max_instructions": self.max_instructions} if self.max_instructions else {}
        device, run = self._set_up(
            point, shortcuts=self.shortcuts, check=False, threads=1, trace_events=0, **limit
        )
        if self.plan is None:
            return _timed_on(device, run, index, point)
        try:
            with device:
                call = self.plan()
        except CompileError:
            raise
        except _REJECTIONS as error:
            return Candidate(point, rejected=rejection_for(error), index=index), ()
        key = exact_text(list(map(_work_of, call.program._main_plans)))
        if known := self._known.get(key):
            candidate, coverage = known
            return replace(candidate, params=point, index=index), coverage
        return self._known.keep(key, _timed_on(device, call.run, index, point))

    def __call__(self, batch: Sequence[tuple[int, Point]]) -> list[Timed]:
        return [self.time(*numbered) for numbered in batch]


def _work_of(plan: Plan) -> tuple[object, ...]:
    """Return what decides a launch. Two kernels of one template differ in their knobs' names."""
    figures = plan.tiling_key, plan.block_dim, plan.workspace_bytes
    return plan.op, plan.template, *figures, plan.fields, *plan.knobs


def _fault_on(device: Device, run: Callable[[], object]) -> str | None:
    try:
        with device:
            run()
    except CompileError:
        raise
    except _REJECTIONS as error:
        return rejection_for(error)
    return None if device.time_us else "it launches nothing on the vector cores"


def _timed_on(device: Device, run: Callable[[], object], index: int, point: Point) -> Timed:
    if rejection := _fault_on(device, run):
        return Candidate(point, rejected=rejection, index=index), ()
    longest = max(device.launches, key=lambda launch: launch.time_us or 0)
    candidate = Candidate(
        params=point,
        time_us=device.time_us,
        bottleneck=longest.bottleneck,
        template=longest.plan.template if longest.plan else None,
        block_dim=longest.block_dim,
        ub_bytes=max((buffer.offset + buffer.size for buffer in longest.ub), default=0),
        data_dependent=any(launch.data_dependent for launch in device.launches),
        index=index,
    )
    return candidate, coverage_of(device.launches)


def labelled(socs: Socs) -> dict[str, Soc]:
    """Return chips by a label that shows how each differs from its stock figures."""
    chips = [look_up_soc(each) for each in ([socs] if isinstance(socs, str | Soc) else socs)]
    labels: dict[str, Soc] = {}
    for chip in chips:
        label = chip.name
        for figure in ("cores", "ub_bytes"):
            if any(
                other.name == chip.name and getattr(other, figure) != getattr(chip, figure)
                for other in chips
            ):
                label += f" {figure}={getattr(chip, figure)}"
        labels[f"{label} #{len(labels) + 1}" if label in labels else label] = chip
    return labels


def explore(
    run: Callable[..., object],
    space: Space,
    soc: Socs = DEFAULT_SOC,
    executor: AnyExecutor | None = None,
    *,
    l2: Literal["cold", "warm"] = "cold",
    samples: int | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    confirm: Callable[..., object] | None = None,
    partial_outputs: Collection[str] = (),
    shortcuts: bool = True,
) -> Exploration:
    """Time `run(**point)` for every point of a grid, and rank the points.

    `run` launches kernels or operators, normally on `Spec`s. Several chips in `soc` add an axis
    of that name. `samples` draws so many points from the grid. `progress(done, total)` is called
    as results arrive. Ctrl-C returns what is done so far.

    A point is rejected if it leaves part of an output unwritten, other than those that are named
    in `partial_outputs`. `confirm(**point)` runs the leader on real data, and raises
    `AssertionError` to reject it.

    With `shortcuts`, a shape-only launch skips blocks and turns of loops that are like others.
    """
    socs = labelled(soc)
    grid = Grid({**space, "soc": list(socs)} if len(socs) > 1 else space)
    trial = Trial(run, socs, l2, shortcuts)
    check = confirm and partial(_by_function, trial, confirm)
    return search(trial, *choose([grid], samples, seed), executor, progress, check, partial_outputs)


def _by_function(
    trial: Trial, confirm: Callable[..., object], point: Point, _: int
) -> Confirmation:
    soc, params = trial.split(point)
    with Device(soc):
        try:
            confirm(**params)
        except CompileError:
            raise
        except _REJECTIONS as error:
            return Confirmation(rejection_for(error))
    return Confirmation(basis="your own check")


def search(
    trial: Trial,
    count: int,
    points: Iterator[Point],
    executor: AnyExecutor | None,
    progress: Progress | None,
    confirm: Confirm | None,
    partial_outputs: Collection[str],
) -> Exploration:
    timed: list[Timed] = []
    distinct: dict[Coverage, Coverage] = {}
    is_interrupted = True
    with contextlib.suppress(KeyboardInterrupt):
        with executor_for(executor) as workers:
            for batch in _timed(trial, count, points, workers):
                timed += [(each, distinct.setdefault(covered, covered)) for each, covered in batch]
                if progress:
                    progress(len(timed), count)
        is_interrupted = False
    required = Requirement(distinct, partial_outputs)
    shortfalls = {coverage: required.shortfall(coverage) for coverage in distinct}
    candidates = [_rejected(each, shortfalls[coverage]) for each, coverage in timed]
    candidates.sort(key=_rank)
    result = Exploration(candidates, interrupted=is_interrupted, gaps=required.gaps)
    try:
        result = _confirmed(
            trial, candidates, result, required, None if is_interrupted else confirm
        )
    except KeyboardInterrupt:
        result = replace(result, interrupted=True)
    candidates.sort(key=_rank)
    if trial.shortcuts and _is_misjudged(result):
        exact = replace(trial, shortcuts=False)
        tried = sorted(candidates, key=lambda each: each.index)
        points = (dict(each.params) for each in tried)
        return search(exact, count, points, executor, progress, confirm, partial_outputs)
    return result


def _is_misjudged(result: Exploration) -> bool:
    """Say whether the winner's full run shows that its blocks were less alike than they seemed."""
    full_us = sum(launch.time_us or 0.0 for launch in result.best_launches)
    leader_us = result.candidates[0].time_us if result.best_launches else None
    return leader_us is not None and abs(leader_us - full_us) > _SAMPLING_ERROR * full_us


def _timed(
    trial: Trial, count: int, points: Iterator[Point], executor: Executor
) -> Iterator[list[Timed]]:
    size = max(1, min(count // _MIN_BATCHES, _MAX_BATCH))
    numbered = enumerate(points)
    batches = iter(lambda: list(itertools.islice(numbered, size)), [])
    pending: set[Future[list[Timed]]] = set()
    try:
        while True:
            fresh = itertools.islice(batches, _BATCHES_IN_FLIGHT - len(pending))
            pending |= {executor.submit(trial, batch) for batch in fresh}
            if not pending:
                return
            done, pending = wait(pending, _POLL_SECONDS, FIRST_COMPLETED)
            yield from (future.result() for future in done)
    finally:
        for future in pending:
            future.cancel()


def _rank(candidate: Candidate) -> tuple[bool, float, int]:
    return candidate.time_us is None, candidate.time_us or 0.0, candidate.index


def _rejected(candidate: Candidate, reason: str | None) -> Candidate:
    if reason is None:
        return candidate
    return Candidate(candidate.params, rejected=reason, index=candidate.index)


def _confirmed(
    trial: Trial,
    candidates: list[Candidate],
    result: Exploration,
    required: Requirement,
    confirm: Confirm | None,
) -> Exploration:
    """Run the leaders under the sanitizer, and then with values, until one is right."""
    wrong = 0
    for position, leader in enumerate(candidates):
        if leader.rejected:
            break
        if wrong == _MAX_WRONG_LEADERS:
            reason = f"not confirmed: the {wrong} fastest candidates all give wrong values"
            candidates[position:] = [
                _rejected(each, each.rejected or reason) for each in candidates[position:]
            ]
            break
        device, fault = trial.attempt(dict(leader.params))
        fault, basis = fault or required.shortfall(coverage_of(device.launches)), None
        if confirm and not fault:
            fault, basis = confirm(dict(leader.params), largest_tensor(device))
            wrong += fault is not None
        if fault is None:
            return replace(result, best_launches=tuple(device.launches), confirmed_by=basis)
        candidates[position] = _rejected(leader, fault)
    return result


def largest_tensor(device: Device) -> int:
    sizes = (spec.size for launch in device.launches for spec in launch.tensors.values())
    return max(sizes, default=0)
