"""What a device makes of findings: which it drops, and how severe the harmless ones are."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath

from ascend_sim._base.errors import UsageError
from ascend_sim._base.findings import KINDS, Finding, Site

_PATTERN = re.compile(r"([^:]+)(?::(.+?)(?::(\d+))?)?")


@dataclass(frozen=True)
class Suppression:
    """`KIND` or `KIND:FILE[:LINE]`. The file is the end of a path, and may have wildcards."""

    kind: str
    file: str | None
    line: int | None

    @classmethod
    def of(cls, pattern: object) -> "Suppression":
        match = _PATTERN.fullmatch(pattern) if isinstance(pattern, str) else None
        if match is None or match[1] not in KINDS or (match[2] and not PurePath(match[2]).parts):
            raise UsageError(
                f"cannot suppress {pattern!r}: write KIND or KIND:FILE[:LINE], where KIND is one "
                f"of {', '.join(KINDS)}"
            )
        return cls(match[1], match[2], int(match[3]) if match[3] else None)

    def covers(self, finding: Finding) -> bool:
        places = (*finding.sites, *finding.callers)
        return finding.kind == self.kind and (self.file is None or any(map(self._is_at, places)))

    def _is_at(self, site: Site) -> bool:
        is_in_file = site.file == self.file or PurePath(site.file).match(self.file or "")
        return is_in_file and self.line in (None, site.line)


@dataclass(frozen=True)
class Policy:
    pedantic: bool | None
    """None leaves a harmless finding the severity of its kind."""
    suppressions: Iterable[Suppression]

    def drops(self, finding: Finding) -> bool:
        return any(each.covers(finding) for each in self.suppressions)
