"""What a check found."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

from ascend_sim._base.findings import Finding
from ascend_sim._base.tables import FilePath

Status: TypeAlias = Literal["clean", "findings", "not-run", "not-built", "not-for-soc"]


@dataclass(frozen=True, kw_only=True)
class CheckedOperator:
    name: str
    path: Path
    status: Status
    reason: str = ""
    """Why it was not built or not run, or why its findings are in doubt."""
    calls: int = 0
    findings: Sequence[Finding] = ()
    """Errors come first."""
    reproductions: Sequence[str] = ()
    """For each finding, a command that shows it on a small call."""
    keys: Sequence[int] = ()
    """The tiling keys that were run."""
    unreached_keys: Sequence[int] = ()

    @property
    def ok(self) -> bool:
        return self.status in ("clean", "not-for-soc")

    @property
    def summary(self) -> str:
        errors = sum(finding.severity == "error" for finding in self.findings)
        counts = {
            "call": self.calls,
            "key": len(self.keys),
            "error": errors,
            "warning": len(self.findings) - errors,
        }
        told = [f"{count} {noun}{'s' * (count != 1)}" for noun, count in counts.items() if count]
        return ", ".join([self.status, *told])

    @property
    def details(self) -> str:
        parts = [self.reason]
        for finding, command in zip(self.findings, self.reproductions, strict=True):
            parts.append(f"{finding}\n      = reproduce: {command}")
        if self.unreached_keys:
            parts.append(f"No call reached the keys {', '.join(map(str, self.unreached_keys))}.")
        return "\n".join(filter(None, parts))

    def as_dict(self) -> dict[str, Any]:
        pairs = zip(self.findings, self.reproductions, strict=True)
        fields = {name: value for name, value in vars(self).items() if name != "reproductions"}
        findings = [asdict(finding) | {"reproduce": command} for finding, command in pairs]
        return fields | {"path": str(self.path), "findings": findings}

    def __str__(self) -> str:
        return "\n".join(filter(None, [f"{self.name}: {self.summary}", self.details]))


@dataclass(frozen=True)
class Check:
    """The result of `sim.check`."""

    operators: Sequence[CheckedOperator]

    @property
    def ok(self) -> bool:
        """Whether some operator was run, and every one that is for the chip is clean."""
        statuses = [each.status for each in self.operators]
        return "clean" in statuses and all(each.ok for each in self.operators)

    @property
    def summary(self) -> str:
        counts = Counter(each.status for each in self.operators)
        return "Operators: " + ", ".join(
            f"{count} {'with ' * (status == 'findings')}{status}"
            for status, count in counts.most_common()
        )

    def save_junit(self, path: FilePath) -> None:
        from ascend_sim._tools.check.formats import junit

        Path(path).write_bytes(junit(self.operators))

    def save_sarif(self, path: FilePath) -> None:
        from ascend_sim._tools.check.formats import sarif

        Path(path).write_text(sarif(self.operators), encoding="utf-8")

    def __str__(self) -> str:
        return "\n\n".join([*map(str, self.operators), self.summary])
