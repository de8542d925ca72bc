"""The data that the report draws. Records have these attributes, and it imports none of them."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from ascend_sim._base.findings import Finding
from ascend_sim._base.soc import Soc
from ascend_sim._base.spec import Spec
from ascend_sim._timing.model import Timing


class BufferView(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def offset(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def copies(self) -> int: ...


class PlanView(Protocol):
    @property
    def why(self) -> str: ...


class LaunchView(Protocol):
    soc: Soc
    tensors: Mapping[str, Spec]
    findings: tuple[Finding, ...]
    timing: Timing | None

    @property
    def title(self) -> str: ...
    @property
    def plan(self) -> PlanView | None: ...
    @property
    def ub(self) -> Sequence[BufferView]: ...


class CandidateView(Protocol):
    @property
    def index(self) -> int: ...
    @property
    def params(self) -> Mapping[str, Any]: ...
    @property
    def time_us(self) -> float | None: ...
    @property
    def template(self) -> str | None: ...
    @property
    def rejected(self) -> str | None: ...


class ExplorationView(Protocol):
    @property
    def candidates(self) -> Sequence[CandidateView]: ...
    @property
    def best(self) -> CandidateView: ...
    @property
    def baseline(self) -> CandidateView | None: ...
    @property
    def best_launches(self) -> Sequence[LaunchView]: ...

    def rows(self) -> list[dict[str, Any]]: ...
