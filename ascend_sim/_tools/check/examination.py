"""Checks one operator: finds calls, runs them, and shrinks those that fail."""

import contextlib
import itertools
from collections.abc import Hashable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from ascend_sim._base.errors import CompileError, SimError
from ascend_sim._base.findings import Finding
from ascend_sim._folders.host import HostCrash
from ascend_sim._runtime.device import usable_cpus
from ascend_sim._tools.check.calls import Call
from ascend_sim._tools.check.edges import Edges
from ascend_sim._tools.check.guesses import guessed_calls
from ascend_sim._tools.check.schedule import scheduled
from ascend_sim._tools.check.seeds import written_calls
from ascend_sim._tools.check.subject import Planned, Subject
from ascend_sim._tools.check.trials import Trials, identity_of

_ELEMS_PER_CALL = 400_000
"""On average. It keeps a check of large tensors as quick as one of small ones."""
_MAX_GUESSES_RUN = 12
_MAX_NEAR_MISSES = 3
_MAX_SHRUNK = 4
_MAX_SHRINKING_RUNS = 24


@dataclass(frozen=True)
class Sighting:
    """A finding, and the smallest call that is known to show it."""

    finding: Finding
    call: Call


class Examination:
    def __init__(self, subject: Subject, options: Mapping[str, Any]) -> None:
        self._subject = subject
        self._trials = Trials(subject, options)
        self._edges = Edges(subject)
        self._known: dict[tuple[str, ...], list[Finding]] = {}
        self._unbuilt: set[Hashable] = set()
        self.ran: list[Planned] = []
        self.sightings: dict[Hashable, Sighting] = {}
        self.build_error: CompileError | None = None
        self.is_unsure = False
        """Whether all the calls are guesses, and each fails as one of the wrong shapes would."""
        self.refusal: SimError | None = None
        """Why the plainest call was refused, if none was accepted."""

    def run_only(self, call: Call) -> None:
        if planned := self._subject.plan(call):
            self._run(planned)
        elif isinstance(self._subject.refusal, HostCrash):
            self._note_crash(call, self._subject.refusal)
        else:
            self.refusal = self._subject.refusal

    def run(self, max_calls: int) -> None:
        seeds = self._seeds()
        if not seeds or self._findings(seeds[0]) is None:
            return
        if self.is_unsure:
            # What follows from a call that may be nonsense, or from variations of it, is noise.
            self._run(seeds[0])
            self.sightings = dict(itertools.islice(self.sightings.items(), 1))
            return
        chosen = _within_budget(scheduled(self._edges, seeds), max_calls)
        self._build_all(chosen)
        for planned in chosen:
            self._run(planned)
        failed = [key for key, each in self.sightings.items() if each.finding.severity == "error"]
        for identity in failed[:_MAX_SHRUNK]:
            self._shrink(identity)
        for call, crash in self._edges.crashes:
            self._note_crash(call, crash)

    def _seeds(self) -> list[Planned]:
        """Return the folder's own calls, or else the guess that makes the most sense to it."""
        subject = self._subject
        written = list(written_calls(subject))
        accepted = filter(None, map(subject.plan, written))
        if seeds := list(filter(None, map(self._edges.small_enough, accepted))):
            return sorted(seeds, key=lambda each: not each.call.free_extents)
        guesses = guessed_calls(subject, written[:_MAX_NEAR_MISSES])
        runnable = filter(None, map(self._edges.small_enough, guesses))
        plainest: list[Planned] = []
        fitting: list[Planned] = []
        for guess in itertools.islice(runnable, _MAX_GUESSES_RUN):
            # A tiling function accepts much nonsense, on which the kernel then fails.
            errors = [each for each in self._findings(guess) or () if each.severity == "error"]
            if not errors:
                return [guess]
            plainest = plainest or [guess]
            if not (fitting or any(_may_blame_the_call(each) for each in errors)):
                fitting = [guess]
        self.is_unsure = bool(plainest) and not fitting
        self.refusal = None if plainest else subject.first_refusal
        return fitting or plainest

    def _build_all(self, chosen: Sequence[Planned]) -> None:
        kernels = self._subject.source.kernels(self._subject.soc)
        plans = {(each.plan.column, each.plan.tiling_key): each.plan for each in chosen}

        def build(plan: Any) -> None:
            with contextlib.suppress(SimError):  # It is met again, and reported, at the launch.
                kernels.build(self._subject.soc, plan)

        with ThreadPoolExecutor(usable_cpus()) as threads:
            threads.map(build, plans.values())

    def _findings(self, planned: Planned) -> list[Finding] | None:
        """Return None if the kernel cannot be built for the call."""
        build = planned.plan.column, planned.plan.tiling_key
        if planned.call.words not in self._known and build not in self._unbuilt:
            try:
                self._known[planned.call.words] = self._trials.findings(planned)
            except CompileError as error:
                self._unbuilt.add(build)
                self.build_error = self.build_error or error
        return self._known.get(planned.call.words)

    def _run(self, planned: Planned) -> None:
        findings = self._findings(planned)
        if findings is not None:
            self.ran.append(planned)
            for finding in findings:
                self._note(finding, planned.call)

    def _note(self, finding: Finding, call: Call) -> None:
        known = self.sightings.get(identity_of(finding))
        if known is None or call.size < known.call.size:
            self.sightings[identity_of(finding)] = Sighting(finding, call)

    def _note_crash(self, call: Call, crash: HostCrash) -> None:
        sites = () if crash.site is None else (crash.site,)
        self._note(Finding(kind="crash", message=str(crash), sites=sites), call)

    def _shrink(self, identity: Hashable) -> None:
        runs = 0
        while runs < _MAX_SHRINKING_RUNS:
            start = self.sightings[identity].call
            for planned in filter(None, map(self._subject.plan, _smaller(start))):
                runs += 1
                for finding in self._findings(planned) or ():
                    if identity_of(finding) == identity:
                        self._note(finding, planned.call)
                if self.sightings[identity].call is not start or runs == _MAX_SHRINKING_RUNS:
                    break
            else:
                return


def _may_blame_the_call(finding: Finding) -> bool:
    """Shapes that disagree send a kernel astray. They do not take its flags away."""
    return finding.kind in ("out-of-bounds", "unwritten-output", "crash", "runaway")


def _smaller(call: Call) -> Iterable[Call]:
    """Cut one extent at a time, the deepest cuts first. Some keep its distance from a boundary."""
    for extent in call.free_extents:
        halves = (extent // 2, extent // 2 | 1, extent - (1 << extent.bit_length() - 2))
        for size in sorted({1, 2, 9, 33, *halves, extent - 1}):
            if size < extent:
                yield call.resized({extent: size})


def _within_budget(candidates: Iterable[Planned], max_calls: int) -> list[Planned]:
    chosen: list[Planned] = []
    elems_left = max(max_calls, 32) * _ELEMS_PER_CALL
    for planned in candidates:
        if planned.call.size <= elems_left:
            chosen.append(planned)
            elems_left -= planned.call.size
        if len(chosen) == max_calls:
            break
    return chosen
