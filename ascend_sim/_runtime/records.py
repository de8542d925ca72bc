"""The record of one kernel run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from ascend_sim._base.findings import Finding
from ascend_sim._base.plan import Plan
from ascend_sim._base.soc import Soc
from ascend_sim._base.spec import Spec
from ascend_sim._runtime.stores import Stores
from ascend_sim._timing.model import Timing


@dataclass(frozen=True)
class UbBuffer:
    """The UB that one `init_buffer` call took."""

    name: str
    offset: int
    size: int
    """In bytes, for all the copies together."""
    copies: int = 1

    def __str__(self) -> str:
        each = f" ({self.copies} x {self.size // self.copies:,})" if self.copies > 1 else ""
        return f"{self.name}: {self.size:,} bytes{each} at {self.offset:,}"


@dataclass(kw_only=True)
class Launch:
    """What one kernel run did. It keeps no tensor alive."""

    name: str
    soc: Soc = field(repr=False)
    unit: Literal["aiv", "aicpu"] = "aiv"
    block_dim: int
    plan: Plan | None = field(default=None, repr=False)
    tensors: Mapping[str, Spec] = field(default_factory=dict, repr=False)
    """The shape and type of each tensor argument but the workspace."""
    written: frozenset[str] = field(default=frozenset(), repr=False)
    """The names of the tensors that the kernel stored to."""
    _stores: Mapping[str, Stores] = field(default_factory=dict, repr=False, compare=False)
    findings: tuple[Finding, ...] = ()
    ub: tuple[UbBuffer, ...] = field(default=(), repr=False)
    """The buffers of block 0."""
    data_dependent: bool = False
    """Whether a shape-only launch read a value that it does not have, so its time may be off."""
    output: str = field(default="", repr=False)
    """What the kernel printed, in the order of its blocks."""
    timing: Timing | None = field(default=None, repr=False)
    """The estimate in full. None without `Device(timing=True)`, and on the AI CPU."""

    @property
    def errors(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity == "error")

    @property
    def faults(self) -> tuple[Finding, ...]:
        """The findings that fail a test: errors and warnings, but not the advisory ones."""
        return tuple(finding for finding in self.findings if not finding.is_advisory)

    @property
    def inputs(self) -> Mapping[str, Spec]:
        return {name: spec for name, spec in self.tensors.items() if name not in self.written}

    @property
    def outputs(self) -> Mapping[str, Spec]:
        return {name: spec for name, spec in self.tensors.items() if name in self.written}

    @property
    def time_us(self) -> float | None:
        return self.timing.time_us if self.timing else None

    @property
    def pipe_us(self) -> Mapping[str, float] | None:
        """The mean time that a core's pipes are busy, by pipe."""
        return self.timing.pipe_us if self.timing else None

    @property
    def bottleneck(self) -> str | None:
        return self.timing.bottleneck if self.timing else None

    @property
    def title(self) -> str:
        place = f"{self.block_dim} blocks" if self.unit == "aiv" else "the AI CPU"
        template = f", template {self.plan.template}" if self.plan else ""
        return f"{self.name} on {self.soc.name}: {place}{template}"

    def __str__(self) -> str:
        parts = [self.title, self.timing, *self.findings]
        if self.data_dependent:
            parts.append("The kernel reads values that a Spec lacks, so the time may be off.")
        return "\n".join(str(part) for part in parts if part)

    def _repr_html_(self) -> str:
        from ascend_sim._report import launches_page

        return launches_page([self]).in_frame()
