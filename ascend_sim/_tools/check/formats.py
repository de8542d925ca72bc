"""A check's results as CI systems read them."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.etree import ElementTree

from ascend_sim._base.findings import Finding, Site
from ascend_sim._tools.check.results import CheckedOperator
from ascend_sim._tools.verify.results import NOT_IN_XML

_OUTCOMES = {
    "findings": "failure",
    "not-built": "error",
    "not-run": "error",
    "not-for-soc": "skipped",
}
_TOTALS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def junit(operators: Sequence[CheckedOperator]) -> bytes:
    outcomes = [_OUTCOMES.get(each.status, "system-out") for each in operators]
    totals = {total: str(outcomes.count(outcome)) for total, outcome in _TOTALS.items()}
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root, "testsuite", totals, name="ascend-sim check", tests=str(len(operators))
    )
    for each, outcome in zip(operators, outcomes, strict=True):
        case = ElementTree.SubElement(suite, "testcase", name=each.name, classname=str(each.path))
        message = {} if outcome == "system-out" else {"message": each.summary}
        ElementTree.SubElement(case, outcome, message).text = each.details
    text = ElementTree.tostring(root, encoding="unicode")
    return NOT_IN_XML.sub("\ufffd", text).encode()


def sarif(operators: Sequence[CheckedOperator]) -> str:
    results = []
    for each in operators:
        for finding, command in zip(each.findings, each.reproductions, strict=True):
            results.append(_result(each, finding, f"Reproduce with: {command}"))
        if each.status in ("not-built", "not-run"):
            results.append(_result(each, Finding(kind=each.status, message=each.reason), ""))
    rules = [{"id": kind} for kind in sorted({result["ruleId"] for result in results})]
    run = {"tool": {"driver": {"name": "ascend-sim", "rules": rules}}, "results": results}
    return json.dumps({"version": "2.1.0", "runs": [run]}, indent=2)


def _result(operator: CheckedOperator, finding: Finding, ending: str) -> dict[str, Any]:
    text = "\n".join(filter(None, [f"{operator.name}: {finding.message}", finding.hint, ending]))
    *earlier, last = map(_location, finding.sites or [Site(str(operator.path), 1)])
    return {
        "ruleId": finding.kind,
        "level": finding.severity,
        # Brackets would be read as links.
        "message": {"text": re.sub(r"[][\\]", r"\\\g<0>", text)},
        "locations": [last],
        "relatedLocations": earlier,
    }


def _location(site: Site) -> dict[str, Any]:
    """Code hosts match a path that is relative to the checkout, where a check is run."""
    file = Path(site.file).absolute()
    is_inside = file.is_relative_to(Path.cwd())
    uri = quote(bytes(file.relative_to(Path.cwd()))) if is_inside else file.as_uri()
    return {
        "physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": site.line}}
    }
