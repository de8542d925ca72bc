"""Turns what the cores recorded into findings that a person can act on."""

import string
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import replace
from functools import cache, lru_cache
from itertools import starmap
from typing import Any

from ascend_sim._base import poison
from ascend_sim._base.dtypes import DTYPES
from ascend_sim._base.findings import Finding, Site
from ascend_sim._base.operations import Op, RoundMode
from ascend_sim._base.soc import Soc
from ascend_sim._base.tensors import Array
from ascend_sim._compile.carriers import text_at
from ascend_sim._engine.checks.finite import NOT_FINITE
from ascend_sim._engine.checks.stale import STALE_OUTPUT
from ascend_sim._engine.checks.taint import REACHES_OUTPUT, REACHES_SCALAR
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.allocator import UB_OVERFLOW
from ascend_sim._engine.machine.scheduler import Outcome, Stuck, rows_of
from ascend_sim._engine.machine.state import Core, Report
from ascend_sim._engine.machine.storage import (
    CONSTANTS,
    FIRST_TENSOR,
    PIPES,
    REGISTERS,
    AccessKind,
    BufferState,
    Declaration,
    PipeIndex,
)
from ascend_sim._runtime.harm import Incident, weighed
from ascend_sim._runtime.kernels import SourceMap
from ascend_sim._runtime.memory import GlobalMemory
from ascend_sim._runtime.policy import Policy
from ascend_sim._runtime.races import search_races
from ascend_sim._runtime.records import UbBuffer

_ub_buffer = lru_cache(maxsize=1024)(UbBuffer)
_VERBS = {
    AccessKind.READ: "reads",
    AccessKind.WRITE: "writes",
    AccessKind.ATOMIC: "adds to",
    AccessKind.ZEROS: "writes",
    AccessKind.CLEAR: "clears",
}


def _members(names: Iterable[object], bits: int) -> str:
    return ", ".join(str(name) for index, name in enumerate(names) if bits >> index & 1)


_SPELLINGS: dict[str, Callable[[int], str]] = {
    "text": text_at,
    "dtype": lambda tag: tags.dtype_of(tag).name,
    "dtypes": lambda bits: _members(DTYPES, bits),
    "mode": lambda mode: RoundMode(mode).name,
    "modes": lambda bits: _members([mode.name for mode in RoundMode], bits),
    "pipe": lambda pipe: PipeIndex(pipe).name,
    "event": lambda event: f"{PipeIndex(event // PIPES).name}_{PipeIndex(event % PIPES).name}",
    "state": lambda state: BufferState(state).name.lower(),
    "access": lambda kind: _VERBS[AccessKind(kind)],
}


class _Formatter(string.Formatter):
    def __init__(self, memory: GlobalMemory) -> None:
        self._spellings = _SPELLINGS | {
            "tensor": lambda owner: memory.tensors[owner - FIRST_TENSOR].name
        }

    def format_field(self, value: Any, format_spec: str) -> str:
        spell = self._spellings.get(format_spec)
        return spell(value) if spell else format(value, format_spec)


def _describe_range(start: int, end: int, bits: int) -> str:
    text = f"bytes {start}..{end - 1}"
    if bits >= 8 and start >= 0:
        text += f" (elements {start * 8 // bits}..{(end - 1) * 8 // bits})"
    return text


class Diagnosis:
    """Reads the outcome of one launch."""

    def __init__(
        self, soc: Soc, memory: GlobalMemory, sources: SourceMap, outcome: Outcome, last_block: int
    ) -> None:
        self._soc = soc
        self._memory = memory
        self._sources = sources
        self._outcome = outcome
        self._last_block = last_block

    def ub(self) -> tuple[UbBuffer, ...]:
        """Return block 0's buffers."""
        address = self._outcome.shared.first_core
        if not address:
            return ()
        return self._ub_buffers(rows_of(Core.from_address(address).declarations, Declaration), 0)

    def _ub_buffers(self, declarations: Array, block: int) -> tuple[UbBuffer, ...]:
        rows = [
            (self._sources.buffer_name(site), start, size, copies)
            for site, start, size, copies, declarer in declarations.tolist()
            if declarer == block
        ]
        return tuple(starmap(_ub_buffer, dict.fromkeys(rows)))

    def _sites(self, *words: int) -> tuple[Site, ...]:
        return tuple(site for word in words if (site := self._sources.site(word)))

    def written(self) -> frozenset[str]:
        """Return the names of the tensors that the kernel stored to."""
        totals, tensors = self._outcome.shared.totals, enumerate(self._memory.tensors)
        return frozenset([tensor.name for index, tensor in tensors if totals[index].is_stored])

    def _store_sites(self, owner: int) -> set[int]:
        return {core.buffers[owner].store_site for core in self._outcome.cores} - {0}

    def findings(self, block_dim: int, policy: Policy, *, check: bool) -> list[Finding]:
        """Return those that the policy keeps, the most harmful first."""
        outcome = self._outcome
        is_complete = self._last_block == block_dim - 1
        if check and is_complete:
            search_races(outcome.shared)
        has_ended = is_complete and not (outcome.stopped or outcome.raised)
        incidents, found = [], []
        if outcome.shared.has_reports:
            incidents = weighed(self._incidents(), cache(self._is_complete))
            found = self._distinct(incidents, policy, check=check)
        if outcome.raised:
            found.append(self._exception(min(outcome.raised)))
        if outcome.stuck:
            found.append(self._deadlock(outcome.stuck, block_dim))
        if check and has_ended:
            effects = [each.consequence for each in incidents if each.consequence]
            spoilt = {each.values[0] for each in effects if each.fault == REACHES_OUTPUT}
            found += [each for each in self._unwritten_outputs(spoilt) if not policy.drops(each)]
        return sorted(found, key=lambda finding: finding.rank)

    def _incidents(self) -> list[Incident]:
        cores = (core for core in self._outcome.cores if core.reports.count)
        incidents = (Incident.of(row) for core in cores for row in rows_of(core.reports, Report))
        # How far the blocks after a runaway got depends on the host's threads.
        kept = (each for each in incidents if each.block <= self._last_block)
        return sorted(filter(self._matters, kept), key=lambda each: each.block)

    def _distinct(self, incidents: list[Incident], policy: Policy, *, check: bool) -> list[Finding]:
        """Make one finding of each cause, from its most harmful incident on the first core."""
        groups: dict[object, list[Incident]] = {}
        findings: dict[object, Finding] = {}
        for incident in incidents:
            # Whatever a suppression can tell apart is judged apart, before it is merged.
            place = incident.fault, incident.site, incident.earlier_site
            if place not in findings:
                findings[place] = self._finding(incident)
            if incident.fault.stops or not policy.drops(findings[place]):
                groups.setdefault(self._cause(incident), []).append(incident)
        return [self._merged(group, policy, check=check) for group in groups.values()]

    def _cause(self, incident: Incident) -> object:
        fault = incident.fault
        earlier, site = map(self._sources.site, (incident.earlier_site, incident.site))
        name = self._buffer_name(incident.owner, incident.buffer_site) or ""
        if fault == NOT_FINITE:
            return fault
        if fault.kind == "pipe-hazard":
            # One flag after the earlier line orders it before all that the other pipe does later.
            return fault, earlier, name, *incident.values[:2]
        if fault.kind == "out-of-bounds" and not self._memory.tensor(incident.owner):
            name = ""  # One count that is too large overruns every operand of its call.
        return fault.kind, fault.message, earlier, site, name.partition("[")[0]

    def _merged(self, group: list[Incident], policy: Policy, *, check: bool) -> Finding:
        worst = min(group, key=lambda each: (bool(each.excuse), bool(each.fault.excuse)))
        finding = self._finding(worst)
        severity = finding.severity
        if worst.consequence or (policy.pedantic and worst.fault.excuse):
            severity = "error"
        elif worst.excuse and policy.pedantic is not None:
            severity = "error" if policy.pedantic else "warning"
        return replace(
            finding,
            count=sum(each.count for each in group),
            severity=severity,
            # Only the sanitizer can tell whether the harm was done.
            is_harmless=finding.is_harmless and check,
            note=finding.note if check else "",
        )

    def _matters(self, incident: Incident) -> bool:
        """Drop junk that reached a fresh tensor which the kernel used as a workspace."""
        needs_output = incident.fault in (REACHES_OUTPUT, STALE_OUTPUT)
        return not (needs_output and self._is_workspace(incident.values[0]))

    def _is_complete(self, owner: int) -> bool:
        tensor = self._memory.tensors[owner - FIRST_TENSOR]
        return tensor.shadow is not None and tensor.unwritten_bytes() is None

    def _is_workspace(self, owner: int) -> bool:
        tensor = self._memory.tensors[owner - FIRST_TENSOR]
        was_read_back = bool(self._outcome.shared.totals[owner - FIRST_TENSOR].was_read_back)
        return tensor.is_workspace or (tensor.came_from_empty and was_read_back)

    def _buffer_name(self, owner: int, site: int) -> str | None:
        if tensor := self._memory.tensor(owner):
            return tensor.name
        if owner == CONSTANTS:
            return "the kernel's constants"
        if owner == REGISTERS:
            return "a register"
        return self._sources.buffer_name(site) if owner else None

    def _finding(self, incident: Incident) -> Finding:
        fault, start, end = incident.fault, incident.start, incident.end
        name = self._buffer_name(incident.owner, incident.buffer_site)
        words = {
            "buffer": name or "no buffer",
            "size": incident.buffer_bytes,
            "range": _describe_range(start, end, tags.bits_of(incident.dtype)),
            "op": Op(incident.op).name.lower(),
            "soc": self._soc.name,
            "layout": self._layout(incident.block) if fault == UB_OVERFLOW else "",
        }
        formatter = _Formatter(self._memory)
        sites = self._sites(incident.earlier_site, incident.site)
        return Finding(
            kind=fault.kind,
            severity=fault.severity,
            message=formatter.vformat(fault.message, incident.values, words),
            core=incident.block,
            buffer=name,
            byte_range=(start, end) if start < end else None,
            sites=tuple(dict.fromkeys(sites)) if fault.kind == "uninitialized-read" else sites,
            hint=formatter.vformat(fault.hint, incident.values, words),
            callers=self._callers(incident.site),
            is_harmless=bool(incident.excuse),
            note=self._harm(incident.consequence) if incident.consequence else incident.excuse,
        )

    def _callers(self, word: int) -> tuple[Site, ...]:
        return self._sources.callers(word) if word else ()

    def _harm(self, consequence: Incident) -> str:
        finding = self._finding(consequence)
        if consequence.fault == REACHES_OUTPUT:
            output = self._memory.tensors[consequence.values[0] - FIRST_TENSOR].name
            harm, sites = f"those bytes reach the output {output}", finding.sites[-1:]
        elif consequence.fault == REACHES_SCALAR:
            harm, sites = "those bytes are read as a scalar or an index", finding.sites[-1:]
        else:
            harm, sites = finding.message, finding.sites
        return f"{harm}, at {' and '.join(map(str, sites))}"

    def _layout(self, block: int) -> str:
        buffers = self._ub_buffers(self._outcome.stopped[block], block)
        return "".join(f"\n  {buffer}" for buffer in buffers)

    def _exception(self, block: int) -> Finding:
        error, last_site = self._outcome.raised[block]
        sites = (Site(error.file, error.line),) if error.file else self._sites(last_site)
        place = "" if error.file else ", at or after this line"
        message = f"the kernel raised {error}{place}"
        return Finding(
            kind="bad-parameter",
            message=message,
            core=block,
            sites=sites,
            callers=self._callers(last_site) if sites == self._sites(last_site) else (),
            count=len(self._outcome.raised),
        )

    def _unwritten_outputs(self, explained: Container[int]) -> Iterator[Finding]:
        for owner, tensor in enumerate(self._memory.tensors, FIRST_TENSOR):
            if tensor.shadow is None or self._is_workspace(owner):
                continue
            gap = tensor.unwritten_bytes()
            if gap is None:
                poison.forget(tensor.host, tensor.size)
                continue
            stores = self._store_sites(owner)
            if owner in explained or not (stores or tensor.is_fresh):
                continue
            start, end, missing = gap
            bits = tensor.spec.dtype.bits
            yield Finding(
                kind="unwritten-output",
                severity="warning",
                message=f"{-(-missing * 8 // bits):,} of the {tensor.spec.size:,} elements of "
                f"{tensor.name} are left unwritten, first {_describe_range(start, end, bits)}",
                buffer=tensor.name,
                byte_range=(start, end),
                sites=tuple(sorted(self._sites(*stores)))[:1],
                hint="check the last tile and the last core",
            )

    def _deadlock(self, stuck: Stuck, block_dim: int) -> Finding:
        finished = sorted(set(range(block_dim)) - set(stuck.waiting))
        others = f", and {_cores(finished)} finished" if finished else ""
        return Finding(
            kind="deadlock",
            message=f"{Op(stuck.op).name.lower()} never ends: {_cores(stuck.waiting)} waiting"
            + others,
            core=stuck.waiting[0],
            sites=self._sites(stuck.site),
            callers=self._callers(stuck.site),
            hint="every block must reach every barrier, even one that has no work"
            if stuck.op == Op.SYNC_ALL
            else "each wait needs its signal from another block",
        )


def _cores(blocks: list[int]) -> str:
    if len(blocks) == 1:
        return f"core {blocks[0]} is"
    is_range = blocks[-1] - blocks[0] == len(blocks) - 1
    return f"cores {f'{blocks[0]}..{blocks[-1]}' if is_range else ', '.join(map(str, blocks))} are"
