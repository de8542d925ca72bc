"""The simulated device that kernels and operators run on."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Literal, Self, TextIO, TypeAlias

from ascend_sim._base.errors import UsageError
from ascend_sim._base.plan import Plan, Policy
from ascend_sim._base.remedies import Remedy
from ascend_sim._base.soc import DEFAULT_SOC, Soc
from ascend_sim._base.soc import soc as look_up_soc
from ascend_sim._base.tables import FilePath, write_csv
from ascend_sim._runtime.policy import Suppression
from ascend_sim._runtime.records import Launch
from ascend_sim._timing.export import chrome_trace, op_summary

Tiling: TypeAlias = (
    Mapping[str, object] | Callable[[Plan, Soc], Plan | Mapping[str, object]] | Policy | None
)

_MAX_BUDGET = 1 << 62


class Device:
    """A chip, and how to run on it. As a context manager it is local to its thread or task.

    Args:
        soc: A name or a `Soc`.
        check: Run the sanitizer. Bounds and the faults that stop a core are enforced regardless.
        timing: Estimate each launch's time.
        l2: "warm" is as if each launch had just run on the same tensors.
        strict: With False, operators also accept what the vendor's code accepts beyond its
            documentation.
        threads: Host threads for one launch; by default one for each CPU.
        debug: Run kernels as plain Python, so that pdb and print work.
        tiling: Knobs, a `Rule`, or a function from the default `Plan` and the `Soc` to another or
            to knobs, for an operator's main launch.
        max_instructions: What one block may spend, with loop iterations, before it is a runaway.
        trace_events: How many instructions of a timed launch are kept for its trace.
        auto_sync: True or False overrides every kernel's own setting.
        nan_check: Report the first instruction that makes a NaN or an infinity from finite,
            written operands.
        pedantic: Whether a harmless finding is an error or a warning. By default it has its
            kind's severity in a Python kernel, and is a warning in C++.
        suppress: Findings to drop, each as `KIND` or `KIND:FILE[:LINE]`. One that stops a core is
            never dropped.
    """

    def __init__(
        self,
        soc: str | Soc = DEFAULT_SOC,
        *,
        check: bool = True,
        timing: bool = False,
        l2: Literal["cold", "warm"] = "cold",
        strict: bool = True,
        threads: int | None = None,
        debug: bool = False,
        tiling: Tiling = None,
        max_instructions: int = 500_000_000,
        trace_events: int = 4_800,
        auto_sync: bool | None = None,
        nan_check: bool = False,
        pedantic: bool | None = None,
        suppress: str | Iterable[str] = (),
    ) -> None:
        if l2 not in ("cold", "warm"):
            raise UsageError(f'l2 must be "cold" or "warm", not {l2!r}')
        if not (tiling is None or isinstance(tiling, Mapping | Policy) or callable(tiling)):
            raise UsageError(f"tiling must be a dict of knobs or a function, not {tiling!r}")
        self.soc = look_up_soc(soc)
        self.check = bool(check)
        self.timing = bool(timing)
        self.l2 = l2
        self.strict = bool(strict)
        self.threads = None if threads is None else _at_least("threads", threads, 1)
        self.debug = bool(debug)
        self.tiling = tiling
        self.max_instructions = _at_least("max_instructions", max_instructions, 1)
        self.trace_events = _at_least("trace_events", trace_events, 0)
        self.auto_sync = None if auto_sync is None else bool(auto_sync)
        self.nan_check = bool(nan_check)
        self.pedantic = None if pedantic is None else bool(pedantic)
        self.suppress = (suppress,) if isinstance(suppress, str) else tuple(suppress)
        self._suppressions = tuple(map(Suppression.of, self.suppress))
        self._profiles = True
        """A sweep, which wants only each launch's time, turns the profile by line off."""
        self._takes_shortcuts = False
        """A sweep may also skip the blocks and the turns of loops that seem to be like others."""
        self._remedy = Remedy.NONE
        """Advice times a launch as if it had been changed."""
        self.launches: list[Launch] = []

    @property
    def time_us(self) -> float | None:
        """The sum of the launches' times; None without `timing`."""
        return sum(launch.time_us or 0.0 for launch in self.launches) if self.timing else None

    def op_summary(self) -> list[dict[str, Any]]:
        """Return a row for each launch, in the columns of msprof's op_summary."""
        return op_summary(self.launches)

    def save_op_summary(self, path: FilePath) -> None:
        write_csv(self.op_summary(), path)

    def save_trace(self, path: FilePath) -> None:
        """Write the timed launches as a Chrome trace, with msprof's lanes and flag arrows."""
        Path(path).write_text(json.dumps(chrome_trace(self.launches)), encoding="utf-8")

    def save_report(self, path: FilePath) -> None:
        """Write one self-contained HTML page on the launches."""
        from ascend_sim._report import launches_page

        launches_page(self.launches).save(path)

    def _repr_html_(self) -> str:
        from ascend_sim._report import launches_page

        return launches_page(self.launches).in_frame()

    def __enter__(self) -> Self:
        _entered.set((*_entered.get(), self))
        return self

    def __exit__(self, *_: object) -> None:
        _entered.set(_entered.get()[:-1])

    def __repr__(self) -> str:
        return f"<Device {self.soc.name}, {len(self.launches)} launches>"

    def _record(self, launch: Launch) -> None:
        if self is not default_device:
            self.launches.append(launch)


def usable_cpus() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _at_least(name: str, value: float, low: int) -> int:
    if not (hasattr(value, "__float__") and low <= value <= _MAX_BUDGET and value == int(value)):
        raise UsageError(f"{name} must be an integer of at least {low}, not {value!r}")
    return int(value)


_entered: ContextVar[tuple[Device, ...]] = ContextVar("devices", default=())
echo_stream: ContextVar[TextIO | None] = ContextVar("echo_stream", default=None)
"""Where a launch's output is printed; by default, standard output."""
default_device = Device()
"""Used outside any `with`. It keeps no history."""


def current_device() -> Device:
    entered = _entered.get()
    return entered[-1] if entered else default_device
