"""Runs one call, and judges it."""

import contextlib
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ascend_sim._base.errors import AclnnError, CompileError, KernelError
from ascend_sim._base.findings import Finding, Site
from ascend_sim._base.tensors import in_device_layout, spec_of
from ascend_sim._reference.expected import widened
from ascend_sim._runtime.device import Device
from ascend_sim._runtime.records import Launch
from ascend_sim._tools.calls import run_beside_reference
from ascend_sim._tools.check.fillings import Filling, filled, index_inputs, junk
from ascend_sim._tools.check.subject import Planned, Subject

_JUNK_BYTES = (0x5A, 0x33)
_MAX_INSTRUCTIONS = 20_000_000
_OTHER_CORES = 5
_ROUNDING = {16: 0.05, 32: 0.001, 64: 0.001}
"""By a float's bits, the share of a typical value by which another order of sums may differ."""


def identity_of(finding: Finding) -> Hashable:
    return finding.kind, finding.severity, finding.sites[-1:] or finding.buffer


@dataclass(frozen=True)
class _Run:
    launch: Launch
    findings: list[Finding]
    results: Mapping[str, Any]

    @property
    def errors(self) -> set[Hashable]:
        return {identity_of(each) for each in self.findings if each.severity == "error"}

    @property
    def overflows(self) -> bool:
        return any(each.kind == "ub-overflow" for each in self.findings)


class Trials:
    """`options` are those of each `Device`."""

    def __init__(self, subject: Subject, options: Mapping[str, Any]) -> None:
        self._subject = subject
        self._options = {"max_instructions": _MAX_INSTRUCTIONS, **options}
        self._indices = index_inputs(subject.prototype)
        self._knobs: dict[str, int] = {}
        self._confirmed: set[Hashable] = set()

    def findings(self, planned: Planned) -> list[Finding]:
        """Return what a call shows. An error counts only if no filling of the inputs cures it."""
        first = self._first_run(planned)
        if not self._has_indices(planned):
            # A reference holds for negative numbers too, or the operator's author has erred.
            self._confirmed.update(
                identity_of(each) for each in first.findings if each.kind == "wrong-result"
            )
        doubtful = first.errors - self._confirmed
        for filling in (Filling.ZEROS, Filling.ONES)[: 1 + self._has_indices(planned)]:
            if doubtful and not (errors := self._run(planned, filling).errors):
                return [each for each in first.findings if each.severity != "error"]
            doubtful = doubtful and doubtful & errors
        self._confirmed |= doubtful
        if not (first.errors or self._subject.op._traits.reference or self._has_indices(planned)):
            return [*first.findings, *self._dependences(planned, first)]
        return [
            each
            for each in first.findings
            if each.severity != "error" or identity_of(each) in self._confirmed
        ]

    def _first_run(self, planned: Planned) -> _Run:
        """A tiling function may count on being told of a little less UB than there is."""
        run = self._run(planned, Filling.RISING)
        held_back = self._subject.build.family.held_back_bytes
        if held_back and not self._knobs and run.overflows:
            self._knobs = {"ub_bytes": self._subject.soc.ub_bytes - held_back}
            if not (again := self._run(planned, Filling.RISING)).overflows:
                return again
            self._knobs = {}
        return run

    def _has_indices(self, planned: Planned) -> bool:
        given = (planned.call.inputs[name] for name in self._indices)
        return any(each is not None and not isinstance(each, np.ndarray) for each in given)

    def _run(
        self, planned: Planned, filling: Filling, turn: int = 0, cores: int | None = None
    ) -> _Run:
        subject, call = self._subject, planned.call
        arguments = {**filled(call, filling, self._indices), **call.attrs}
        outputs = junk(call, _JUNK_BYTES[turn])
        wrong: list[Finding] = []
        with Device(subject.soc, tiling={"cores": cores, **self._knobs}, **self._options) as device:
            try:
                results = run_beside_reference(subject.op, arguments, subject.out_of(outputs))
                wrong = [
                    self._wrong(
                        each.name,
                        each.actual,
                        each.expected.misses(each.actual),
                        "differ from the reference",
                    )
                    for each in results
                    if each.misses and each.expected
                ]
            except CompileError:
                raise
            except KernelError:
                results = []
        (launch,) = device.launches
        findings = [*_first_of_each_kind(self._judged(planned, launch)), *wrong]
        return _Run(launch, findings, {each.name: each.actual for each in results})

    def _judged(self, planned: Planned, launch: Launch) -> Iterator[Finding]:
        """An operator owes all of its outputs, unless data decides how much it writes."""
        ports = self._subject.prototype.outputs
        may_skip = self._has_indices(planned) or any(port.is_sized_by_kernel for port in ports)
        for finding in launch.findings:
            if self._has_indices(planned) and _is_refusal(finding):
                yield replace(finding, severity="warning", note="it may refuse the made-up indices")
                continue
            if finding.kind != "unwritten-output":
                yield finding
                continue
            # An output that is wholly left alone beside others is one that this mode lacks.
            is_owed = not may_skip and (finding.buffer in launch.written or not launch.written)
            severity = "error" if is_owed else finding.severity
            yield replace(finding, severity=severity, sites=finding.sites or self._entry())

    def _entry(self) -> tuple[Site, ...]:
        return (self._subject.source.kernels(self._subject.soc).site,)

    def _dependences(self, planned: Planned, first: _Run) -> Iterator[Finding]:
        """Run again on fewer cores and over other junk. If the results differ, find out why."""
        cores = min(_OTHER_CORES, max(planned.plan.block_dim - 1, 1))
        with contextlib.suppress(AclnnError):
            if differences := self._differences(
                first, self._run(planned, Filling.RISING, 1, cores)
            ):
                over_junk = self._differences(first, self._run(planned, Filling.RISING, 1))
                cause = "with the junk in fresh memory" if over_junk else f"on {cores} cores"
                for name, misses in (over_junk or differences).items():
                    yield self._wrong(name, first.results[name], misses, f"change {cause}")

    def _differences(self, first: _Run, second: _Run) -> dict[str, Any]:
        if any(port.is_sized_by_kernel for port in self._subject.prototype.outputs):
            return {}
        found = {name: _misses(first.results[name], each) for name, each in second.results.items()}
        # An output that is wholly left alone is one that this mode does not have.
        return {
            name: misses
            for name, misses in found.items()
            if misses.any() and not _is_junk(first.results[name])
        }

    def _wrong(self, name: str, tensor: Any, misses: Any, problem: str) -> Finding:
        count, first = np.count_nonzero(misses), int(np.argmax(misses))
        message = f"{count:,} of the {spec_of(tensor).size:,} elements of {name} {problem}"
        message += f"; the first is element {first:,}"
        return Finding(kind="wrong-result", message=message, buffer=name, sites=self._entry())


def _first_of_each_kind(findings: Iterable[Finding]) -> Iterable[Finding]:
    """One wrong length or offset shows at every line that uses it. The worst comes first."""
    first: dict[Hashable, Finding] = {}
    for finding in findings:
        first.setdefault((finding.kind, finding.severity), finding)
    return first.values()


def _is_refusal(finding: Finding) -> bool:
    """Say whether the kernel stopped itself, as it does to refuse the values of its inputs."""
    return finding.message.startswith(("the assertion ", "the kernel called trap()"))


def _is_junk(tensor: Any) -> bool:
    array = np.ascontiguousarray(in_device_layout(tensor))
    return bool((array.reshape(-1).view(np.uint8) == _JUNK_BYTES[0]).all())


def _misses(first: Any, second: Any) -> Any:
    if isinstance(first, np.ndarray) and first.tobytes() == second.tobytes():
        return np.zeros(0, bool)
    dtype, values, others = spec_of(first).dtype, widened(first), widened(second)
    with np.errstate(all="ignore"):
        if dtype.category not in ("float", "complex"):
            # A rounded result may fall either side.
            return np.abs(values.astype(float) - others) > (dtype.category != "bool")
        sizes = np.abs(values[np.isfinite(values)])
        share = _ROUNDING.get(dtype.bits, 0.5)
        return ~np.isclose(
            values, others, share, share * (sizes.mean() if sizes.size else 0), equal_nan=True
        )
