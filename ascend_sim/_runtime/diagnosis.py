"""Turns what the cores recorded into findings that a person can act on."""

import string
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ascend_sim._base import poison
from ascend_sim._base.dtypes import DTYPES
from ascend_sim._base.findings import Finding, Site
from ascend_sim._base.operations import Op, RoundMode
from ascend_sim._base.soc import Soc
from ascend_sim._base.tensors import Array
from ascend_sim._compile.carriers import text_at
from ascend_sim._engine.checks.faults import Fault
from ascend_sim._engine.checks.stale import STALE_OUTPUT
from ascend_sim._engine.checks.taint import REACHES_OUTPUT
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.allocator import UB_OVERFLOW
from ascend_sim._engine.machine.scheduler import Outcome, Stuck, rows_of
from ascend_sim._engine.machine.state import (
    FIRST_TENSOR,
    PIPES,
    REGISTERS,
    AccessKind,
    BufferState,
    Declaration,
    PipeIndex,
    Report,
)
from ascend_sim._runtime.kernels import SourceMap
from ascend_sim._runtime.memory import GlobalMemory
from ascend_sim._runtime.races import search_races
from ascend_sim._runtime.records import UbBuffer

_VERBS = {
    AccessKind.READ: "reads",
    AccessKind.WRITE: "writes",
    AccessKind.ATOMIC: "adds to",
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
        lists = (rows_of(core.declarations, Declaration) for core in self._outcome.cores)
        return next(filter(None, (self._ub_buffers(rows, 0) for rows in lists)), ())

    def _ub_buffers(self, declarations: Array, block: int) -> tuple[UbBuffer, ...]:
        buffers = (
            UbBuffer(self._sources.buffer_name(site), start, size, copies)
            for site, start, size, copies, declarer in declarations.tolist()
            if declarer == block
        )
        return tuple(dict.fromkeys(buffers))

    def _sites(self, *words: int) -> tuple[Site, ...]:
        return tuple(site for word in words if (site := self._sources.site(word)))

    def written(self) -> frozenset[str]:
        """Return the names of the tensors that the kernel stored to."""
        tensors = enumerate(self._memory.tensors, FIRST_TENSOR)
        return frozenset(tensor.name for owner, tensor in tensors if self._store_sites(owner))

    def _store_sites(self, owner: int) -> set[int]:
        return {core.buffers[owner].store_site for core in self._outcome.cores} - {0}

    def findings(self, block_dim: int, *, check: bool) -> list[Finding]:
        outcome = self._outcome
        is_complete = self._last_block == block_dim - 1
        if check and is_complete:
            search_races(outcome.cores)
        reports = [
            row
            for core in outcome.cores
            if core.reports.count
            for row in rows_of(core.reports, Report)
        ]
        # How far the blocks after a runaway got depends on the host's threads.
        reports = [
            row for row in reports if row["block"] <= self._last_block and self._matters(row)
        ]
        found = self._distinct(sorted(reports, key=lambda row: int(row["block"])))
        if outcome.raised:
            found.append(self._exception(min(outcome.raised)))
        if outcome.stuck:
            found.append(_deadlock(outcome.stuck, self._sites(outcome.stuck.site), block_dim))
        if check and is_complete and not (outcome.stopped or outcome.raised):
            found += self._unwritten_outputs()
        return sorted(found, key=lambda f: (f.severity, f.sites[::-1], f.kind, f.message))

    def _distinct(self, reports: list[Any]) -> list[Finding]:
        """Make one finding of the same fault on many cores."""
        groups: dict[object, list[Any]] = {}
        for row in reports:
            sites = tuple(self._sources.site(int(row[name])) for name in ("site", "earlier_site"))
            name = self._buffer_name(int(row["owner"]), int(row["buffer_site"]))
            groups.setdefault((int(row["fault"]), sites, name), []).append(row)
        return [
            self._finding(rows[0], sum(int(row["count"]) for row in rows))
            for rows in groups.values()
        ]

    def _matters(self, row: Any) -> bool:
        """Drop junk that reached a fresh tensor which the kernel used as a workspace."""
        needs_output = row["fault"] in (REACHES_OUTPUT, STALE_OUTPUT)
        return not (needs_output and self._is_workspace(int(row["values"][0])))

    def _is_workspace(self, owner: int) -> bool:
        tensor = self._memory.tensors[owner - FIRST_TENSOR]
        was_read_back = any(core.buffers[owner].was_read_back for core in self._outcome.cores)
        return tensor.is_workspace or (tensor.came_from_empty and was_read_back)

    def _buffer_name(self, owner: int, site: int) -> str | None:
        if tensor := self._memory.tensor(owner):
            return tensor.name
        if owner == REGISTERS:
            return "the SIMT registers"
        return self._sources.buffer_name(site) if owner else None

    def _finding(self, row: Any, count: int) -> Finding:
        fault = Fault.by_id[int(row["fault"])]
        block, start, end = int(row["block"]), int(row["start"]), int(row["end"])
        name = self._buffer_name(int(row["owner"]), int(row["buffer_site"]))
        words = {
            "buffer": name or "no buffer",
            "size": int(row["buffer_bytes"]),
            "range": _describe_range(start, end, tags.bits_of(int(row["dtype"]))),
            "op": Op(row["op"]).name.lower(),
            "soc": self._soc.name,
            "layout": self._layout(block) if fault == UB_OVERFLOW else "",
        }
        formatter = _Formatter(self._memory)
        values = row["values"].tolist()
        sites = self._sites(int(row["earlier_site"]), int(row["site"]))
        return Finding(
            kind=fault.kind,
            severity=fault.severity,
            message=formatter.vformat(fault.message, values, words),
            core=block,
            buffer=name,
            byte_range=(start, end) if start < end else None,
            sites=tuple(dict.fromkeys(sites)) if fault.kind == "uninitialized-read" else sites,
            hint=formatter.vformat(fault.hint, values, words),
            count=count,
        )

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
            count=len(self._outcome.raised),
        )

    def _unwritten_outputs(self) -> Iterator[Finding]:
        for owner, tensor in enumerate(self._memory.tensors, FIRST_TENSOR):
            if tensor.shadow is None or self._is_workspace(owner):
                continue
            stores = self._store_sites(owner)
            gap = tensor.unwritten_bytes()
            if gap is None:
                poison.forget(tensor.host, tensor.spec.nbytes)
            if gap is None or not (stores or tensor.is_fresh):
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


def _deadlock(stuck: Stuck, sites: tuple[Site, ...], block_dim: int) -> Finding:
    finished = sorted(set(range(block_dim)) - set(stuck.waiting))
    return Finding(
        kind="deadlock",
        message=f"sync_all never ends: {_cores(stuck.waiting)} waiting, "
        f"and {_cores(finished)} finished",
        core=stuck.waiting[0],
        sites=sites,
        hint="every block must reach every barrier, even one that has no work",
    )


def _cores(blocks: list[int]) -> str:
    if len(blocks) == 1:
        return f"core {blocks[0]} is"
    is_range = blocks[-1] - blocks[0] == len(blocks) - 1
    return f"cores {f'{blocks[0]}..{blocks[-1]}' if is_range else ', '.join(map(str, blocks))} are"
