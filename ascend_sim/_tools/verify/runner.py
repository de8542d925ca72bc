"""Runs one case after another, and gives each its verdict."""

import shlex
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from ascend_sim._base.errors import AclnnError, KernelError, SimError, UsageError
from ascend_sim._base.soc import Soc, load_soc
from ascend_sim._base.soc import soc as look_up_soc
from ascend_sim._runtime.device import Device
from ascend_sim._tools.calls import each_of, run_beside_reference
from ascend_sim._tools.catalogue import Ops, own_operators
from ascend_sim._tools.reruns import chip_spelling, finding_flags
from ascend_sim._tools.verify import tilings
from ascend_sim._tools.verify.cases import (
    Entry,
    OperatorCase,
    Operators,
    Recipe,
    Skip,
    TilingCase,
    require_within_limit,
)
from ascend_sim._tools.verify.files import Paths, read_entries
from ascend_sim._tools.verify.results import CaseResult, Verification
from ascend_sim._tools.verify.verdicts import (
    Inconclusive,
    Mismatch,
    needs_bound,
    require_stated_outputs,
)
from ascend_sim.opdef import Operator
from ascend_sim.opdef._program import values_in

DEFAULT_MAX_ELEMENTS = 1 << 24

_UNREADABLE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)
"""What a case of the wrong structure raises while it is read."""


@dataclass(frozen=True)
class Runner:
    soc: Soc | None = None
    max_elements: int = DEFAULT_MAX_ELEMENTS
    ops: Mapping[str, Operator] = field(default_factory=dict)
    """The user's operators, by their spelling on the command line."""
    soc_spelling: str = ""
    suppress: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, soc: str | Soc | None, max_elements: int, ops: Ops, suppress: str | Collection[str]
    ) -> "Runner":
        chip: Soc | None
        if isinstance(soc, str) and soc.lower().endswith(".toml"):
            chip, spelling = load_soc(soc), soc
        elif soc is not None:
            chip = look_up_soc(soc)
            spelling = chip_spelling(chip)
        else:
            chip, spelling = None, ""
        patterns = Device(suppress=suppress).suppress
        return cls(chip, max_elements, own_operators(ops), spelling, patterns)

    def run(self, entry: Entry) -> CaseResult:
        result = partial(CaseResult, file=entry.file, name=entry.name, command=self._command(entry))
        device = None
        try:
            case = entry.read(Operators(list(self.ops.values())))
            if isinstance(case, TilingCase):
                reason = tilings.mismatch(case)
                return result(status="failed" if reason else "passed", reason=reason or "")
            device = Device(
                self.soc or case.default_soc,
                strict=False,
                timing=True,
                trace_events=0,
                suppress=self.suppress,
            )
            with device, warnings.catch_warnings(action="ignore"):
                by_bound = self._compare(case, device)
            return result(status="passed", by_bound=by_bound, time_us=device.time_us)
        except Skip as skip:
            time_us = device.time_us if device and device.launches else None
            return result(status="skipped", reason=str(skip), rule=skip.rule, time_us=time_us)
        except Inconclusive as doubt:
            return result(status="inconclusive", reason=str(doubt))
        except AclnnError as error:
            reason = f"the operator refuses the case with status {error.status}: {error}"
            return result(status="failed", reason=reason)
        except (Mismatch, KernelError) as error:
            return result(status="failed", reason=str(error))
        except (SimError, *_UNREADABLE) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
            return result(status="failed", reason=f"{entry.file}, {entry.place}: {cause}")

    def _command(self, entry: Entry) -> str:
        words = ["ascend-sim", "verify", f"--case={entry.name}"]
        words += ["--soc", self.soc_spelling] if self.soc else []
        words += [f"--op={spelling}" for spelling in self.ops]
        words += finding_flags(self.suppress)
        if self.max_elements != DEFAULT_MAX_ELEMENTS:
            words += ["--max-elements", str(self.max_elements)]
        return shlex.join([*words, *["--"] * entry.file.startswith("-"), entry.file])

    def _compare(self, case: OperatorCase, device: Device) -> bool:
        """Run a case, and say whether it needed the accuracy bound to pass."""
        op, traits = case.op, case.op._traits
        specs = {
            name: each_of(Recipe, lambda recipe: recipe.spec, value)
            for name, value in case.arguments.items()
        }
        specs |= self._drawn(case, traits.value_inputs)
        try:
            planned = op._plan((), specs, None)
        except AclnnError as error:
            if case.expects_error:
                return False
            if not _is_accepted(case, specs):
                raise
            raise Skip(f"{device.soc.name} does not take the case", str(error)) from None
        if case.expects_error:
            raise Mismatch("the case expects an error, and the operator accepts it")
        require_stated_outputs(case, planned.results)
        largest = max(
            (value.spec for value in values_in((*planned.inputs, *planned.results))),
            key=lambda spec: spec.size,
        )
        require_within_limit(largest)
        if largest.size > self.max_elements:
            large = {value.name for value in planned.inputs if value.size > self.max_elements}
            op(**specs | self._drawn(case, set(traits.index_inputs) - large))
            _require_clean(device)
            rule = f"above {self.max_elements:,} elements, so only planned, checked and timed"
            raise Skip(rule, str(largest))
        others = self._drawn(case, case.arguments.keys() - set(traits.value_inputs))
        outputs = run_beside_reference(op, specs | others)
        _require_clean(device)
        if traits.reference is None:
            raise Skip("the operator has no reference, so it is only checked and timed", op.name)
        return needs_bound(outputs, case.standard)

    @staticmethod
    def _drawn(case: OperatorCase, names: Collection[str]) -> dict[str, Any]:
        draw = partial(Recipe.tensor, rng=np.random.default_rng(case.seed))
        return {
            name: each_of(Recipe, draw, value)
            for name, value in case.arguments.items()
            if name in names
        }


def _require_clean(device: Device) -> None:
    if findings := [finding for launch in device.launches for finding in launch.faults]:
        raise KernelError(findings)


def _is_accepted(case: OperatorCase, specs: Mapping[str, Any]) -> bool:
    """Say whether the operator takes a case on the chip that the case is written for."""
    with Device(case.default_soc, strict=False):
        try:
            case.op._plan((), specs, None)
        except AclnnError:
            return False
    return True


def selected(paths: Paths, only: Collection[str] | None) -> Sequence[Entry]:
    entries = read_entries(paths)
    names = {only} if isinstance(only, str) else set(map(str, only or ()))
    if absent := names - {entry.name for entry in entries}:
        raise UsageError(f"there is no case named {min(absent)!r}")
    return [entry for entry in entries if entry.name in names or not names]


def verify(
    paths: Paths,
    soc: str | Soc | None = None,
    max_elements: int = DEFAULT_MAX_ELEMENTS,
    *,
    only: Collection[str] | None = None,
    ops: Ops = (),
    suppress: str | Collection[str] = (),
    progress: Callable[[int, int], None] | None = None,
) -> Verification:
    """Run ATK, TTK and tiling case files, or folders of them.

    Each case gets seeded data, runs under the sanitizer with `strict=False`, and is compared with
    the reference. ATK cases run on A2 and TTK cases on 950, unless `soc` is given. A case with a
    tensor above `max_elements` runs shape-only and is skipped. `only` names the cases to run.
    `ops` are operators of your own, which cases name in snake case or in camel case. `soc` may be
    the path of a card. `suppress` is that of a `Device`.
    """
    runner = Runner.of(soc, max_elements, ops, suppress)
    entries = selected(paths, only)
    results = []
    for entry in entries:
        results.append(runner.run(entry))
        if progress:
            progress(len(results), len(entries))
    return Verification(results)
