"""What `verify` returns."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal
from xml.etree import ElementTree

from ascend_sim._base.tables import FilePath

NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True, kw_only=True)
class CaseResult:
    file: str
    name: str
    status: Literal["passed", "failed", "skipped", "inconclusive"]
    reason: str = ""
    rule: str = ""
    """For a skipped case, the general rule that applies."""
    by_bound: bool = False
    """Passed within the accuracy bound, though outside the vendor's standard."""
    time_us: float | None = None
    command: str = ""
    """Runs just this case again."""


@dataclass(frozen=True)
class Verification:
    """The result of every case. Only a case whose outputs were compared counts as passed."""

    cases: Sequence[CaseResult]

    @property
    def passed(self) -> int:
        return sum(case.status == "passed" for case in self.cases)

    @property
    def passed_by_bound(self) -> int:
        return sum(case.by_bound for case in self.cases)

    @property
    def failed(self) -> int:
        return sum(case.status == "failed" for case in self.cases)

    @property
    def skipped(self) -> int:
        return sum(case.status == "skipped" for case in self.cases)

    @property
    def inconclusive(self) -> int:
        """The cases that are within a bound too loose to tell a right kernel from a wrong one."""
        return sum(case.status == "inconclusive" for case in self.cases)

    @property
    def _checked_nothing(self) -> bool:
        """Whether no case got a verdict, or was at least run under the sanitizer by design."""
        return all(
            case.status == "inconclusive" or (case.status == "skipped" and case.time_us is None)
            for case in self.cases
        )

    @property
    def ok(self) -> bool:
        return not (self.failed or self._checked_nothing)

    def as_dict(self) -> dict[str, Any]:
        names = ("ok", "passed", "passed_by_bound", "failed", "skipped", "inconclusive")
        counts = {name: getattr(self, name) for name in names}
        return counts | {"cases": list(map(asdict, self.cases))}

    def save_junit(self, path: FilePath) -> None:
        by_file: dict[str, list[CaseResult]] = {}
        for case in self.cases:
            by_file.setdefault(case.file, []).append(case)
        root = _element("testsuites", **self._totals())
        for file, cases in by_file.items():
            suite = _element("testsuite", name=file, **Verification(cases)._totals())
            suite.extend(map(_test_case, cases))
            root.append(suite)
        ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)

    def _totals(self) -> dict[str, object]:
        skipped = self.skipped + self.inconclusive
        return {"tests": len(self.cases), "failures": self.failed, "skipped": skipped}

    def __str__(self) -> str:
        text = f"{self.passed} passed, {self.failed} failed, {self.skipped} skipped"
        text += f", {self.inconclusive} inconclusive" if self.inconclusive else ""
        if self.cases and self._checked_nothing:
            text += f"\nnothing was checked: {self.cases[0].reason}"
        return text


def _element(tag: str, **attributes: object) -> ElementTree.Element:
    texts = {name: NOT_IN_XML.sub("\ufffd", str(value)) for name, value in attributes.items()}
    return ElementTree.Element(tag, texts)


def _test_case(case: CaseResult) -> ElementTree.Element:
    element = _element("testcase", classname=case.file, name=case.name)
    if case.status == "failed":
        element.append(_element("failure", message=f"{case.reason}\nrerun: {case.command}"))
    elif case.status != "passed":
        element.append(_element("skipped", message=case.reason))
    return element
