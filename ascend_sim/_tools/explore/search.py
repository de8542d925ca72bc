"""Times the points of a space on any executor, and has the sanitizer confirm the winner."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

from ascend_sim._base.errors import CompileError, KernelError, SimError
from ascend_sim._base.soc import DEFAULT_SOC, Soc
from ascend_sim._base.soc import soc as look_up_soc
from ascend_sim._runtime.device import Device, usable_cpus
from ascend_sim._tools.explore.results import Candidate, Exploration
from ascend_sim._tools.explore.spaces import Grid, Point, Space, choose

Socs: TypeAlias = str | Soc | Sequence[str | Soc]
Progress: TypeAlias = Callable[[int, int], None]

_MAX_BATCH = 32
_MIN_BATCHES = 64
_BATCHES_IN_FLIGHT = 256
_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Trial:
    """How to run one point. It is sent to the executor's workers."""

    run: Callable[..., object]
    socs: Mapping[str, Soc]
    l2: Literal["cold", "warm"]
    points_are_knobs: bool = False

    def attempt(self, point: Point, **options: Any) -> tuple[Device, str | None]:
        """Return the device that the point ran on, and why it is rejected, if it is."""
        params = dict(point)
        soc = self.socs[params.pop("soc")] if len(self.socs) > 1 else next(iter(self.socs.values()))
        if self.points_are_knobs:
            options["tiling"], params = params, {}
        with Device(soc, timing=True, l2=self.l2, **options) as device:
            try:
                self.run(**params)
            except CompileError:
                raise
            except KernelError as error:
                return device, f"{error.findings[0].kind}: {error.findings[0].message}"
            except (SimError, ArithmeticError, AssertionError, ValueError) as error:
                return device, str(error) or type(error).__name__
        return device, None if device.time_us else "it launches nothing on the vector cores"

    def time(self, index: int, point: Point) -> Candidate:
        device, rejection = self.attempt(point, check=False, threads=1, trace_events=0)
        if rejection:
            return Candidate(point, rejected=rejection, index=index)
        longest = max(device.launches, key=lambda launch: launch.time_us or 0)
        return Candidate(
            params=point,
            time_us=device.time_us,
            bottleneck=longest.bottleneck,
            template=longest.plan.template if longest.plan else None,
            block_dim=longest.block_dim,
            ub_bytes=max((buffer.offset + buffer.size for buffer in longest.ub), default=0),
            data_dependent=any(launch.data_dependent for launch in device.launches),
            index=index,
        )

    def __call__(self, batch: Sequence[tuple[int, Point]]) -> list[Candidate]:
        return [self.time(*numbered) for numbered in batch]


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
    executor: Executor | None = None,
    *,
    l2: Literal["cold", "warm"] = "cold",
    samples: int | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Exploration:
    """Time `run(**point)` for every point of a grid, and rank the points.

    `run` launches kernels or operators, normally on `Spec`s. Several chips in `soc` add an axis
    of that name. `samples` draws so many points from the grid. `progress(done, total)` is called
    as results arrive. Ctrl-C returns what is done so far.
    """
    socs = labelled(soc)
    grid = Grid({**space, "soc": list(socs)} if len(socs) > 1 else space)
    return search(Trial(run, socs, l2), *choose([grid], samples, seed), executor, progress)


def search(
    trial: Trial,
    count: int,
    points: Iterator[Point],
    executor: Executor | None,
    progress: Progress | None,
) -> Exploration:
    candidates: list[Candidate] = []
    result = Exploration(candidates, interrupted=True)
    with contextlib.suppress(KeyboardInterrupt):
        with _local_threads() if executor is None else contextlib.nullcontext(executor) as workers:
            for batch in _timed(trial, count, points, workers):
                candidates += batch
                if progress:
                    progress(len(candidates), count)
        result = replace(result, interrupted=False)
    candidates.sort(key=_rank)
    return _confirmed(trial, candidates, result)


@contextlib.contextmanager
def _local_threads() -> Iterator[Executor]:
    threads = ThreadPoolExecutor(usable_cpus())
    try:
        yield threads
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def _timed(
    trial: Trial, count: int, points: Iterator[Point], executor: Executor
) -> Iterator[list[Candidate]]:
    size = max(1, min(count // _MIN_BATCHES, _MAX_BATCH))
    numbered = enumerate(points)
    batches = iter(lambda: list(itertools.islice(numbered, size)), [])
    pending: set[Future[list[Candidate]]] = set()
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


def _confirmed(trial: Trial, candidates: list[Candidate], result: Exploration) -> Exploration:
    """Run the leaders under the sanitizer until one is free of errors."""
    try:
        for position, leader in enumerate(candidates):
            if leader.rejected:
                break
            device, fault = trial.attempt(dict(leader.params))
            if fault is None:
                result = replace(result, best_launches=tuple(device.launches))
                break
            candidates[position] = Candidate(leader.params, rejected=fault, index=leader.index)
    except KeyboardInterrupt:
        result = replace(result, interrupted=True)
    candidates.sort(key=_rank)
    return result
