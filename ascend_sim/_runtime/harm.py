"""Decides which of the cores' reports did harm, and which only follow from another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from ascend_sim._engine.checks.faults import Fault
from ascend_sim._engine.checks.hazards import SPOILS_UNORDERED
from ascend_sim._engine.checks.spoils import SCRATCH_OVERLAP
from ascend_sim._engine.checks.taint import REACHES_OUTPUT, REACHES_SCALAR
from ascend_sim._engine.datapath.bounds import COUNTED_OVERRUN, FREED, SHORT_OVERRUN
from ascend_sim._engine.registers.transfers import OVERREAD, UNORDERED_LOAD

_UNAVOIDABLE = (OVERREAD, UNORDERED_LOAD)
"""A register's load has no mask, so these are no faults unless they do harm."""
_SPOILERS = (SHORT_OVERRUN, COUNTED_OVERRUN, SCRATCH_OVERLAP, *_UNAVOIDABLE)
_OVERWRITTEN = "the kernel writes those bytes of the output again before it ends"


@dataclass(kw_only=True)
class Incident:
    """One block's report of one fault, with what became of it."""

    fault: Fault
    site: int
    earlier_site: int
    op: int
    block: int
    count: int
    owner: int
    buffer_site: int
    buffer_bytes: int
    dtype: int
    start: int
    end: int
    values: Sequence[int]
    excuse: str = ""
    """Why it did no harm, if it did none."""
    consequence: "Incident | None" = None
    """The harm that it did, if it might have done none."""

    @classmethod
    def of(cls, report: Any) -> "Incident":
        """Read a NumPy record of a `Report`."""
        fields = {name: report[name].tolist() for name in report.dtype.names}
        return cls(fault=Fault.by_id[fields.pop("fault")], **fields)

    def blame_for(self, consequence: "Incident") -> None:
        self.excuse = ""
        self.consequence = self.consequence or consequence


_Suspects: TypeAlias = dict[tuple[int, int], list[Incident]]
"""The breaches that may do harm later, by block and site."""


def weighed(incidents: Sequence[Incident], is_complete: Callable[[int], bool]) -> list[Incident]:
    """Excuse the harmless ones, and leave out those that are now another's consequence.

    `is_complete` says whether a tensor ended up with written data in all of its bytes.
    """
    for incident in incidents:
        is_mended = incident.fault == REACHES_OUTPUT and is_complete(incident.values[0])
        incident.excuse = _OVERWRITTEN if is_mended else incident.fault.excuse
    suspects: _Suspects = {}
    for incident in incidents:
        if incident.fault == FREED or incident.fault in _SPOILERS:
            suspects.setdefault((incident.block, incident.site), []).append(incident)
    kept = [incident for incident in incidents if not _is_explained(incident, suspects)]
    kept = [each for each in kept if each.consequence or each.fault not in _UNAVOIDABLE]
    # Spoilt bytes may mix on their way, so those that did harm may be any spoiler's.
    if any(_is_spoilt(each) and not each.excuse for each in incidents):
        for incident in kept:
            if incident.fault in _SPOILERS:
                incident.excuse = ""
    return [each for each in kept if not (_is_spoilt(each) and each.excuse)]


def _is_spoilt(incident: Incident) -> bool:
    return incident.fault in (REACHES_OUTPUT, REACHES_SCALAR) and incident.values[1] != 0


def _is_explained(incident: Incident, suspects: _Suspects) -> bool:
    """Blame the breaches that an incident follows from, and say whether there were any."""
    earlier = suspects.get((incident.block, incident.earlier_site), [])
    later = suspects.get((incident.block, incident.site), [])
    if _is_spoilt(incident) and not incident.excuse:
        causes = [each for each in earlier if each.fault in _SPOILERS]
    elif incident.fault == SPOILS_UNORDERED:
        causes = [each for each in (*earlier, *later) if each.fault in _SPOILERS]
    elif incident.fault.kind == "pipe-hazard":
        causes = [
            each
            for each in (*earlier, *later)
            if each.fault == FREED and each.buffer_site == incident.buffer_site
        ]
    else:
        return False
    for cause in causes:
        cause.blame_for(incident)
    return bool(causes)
