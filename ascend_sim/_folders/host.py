"""Runs an operator's host code in a process of its own, where a crash can harm nothing."""

import contextlib
import json
import os
import re
import signal
import socket
import struct
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from ascend_sim._base.errors import TilingError
from ascend_sim._base.findings import Site
from ascend_sim._base.soc import Soc
from ascend_sim._base.spec import Shape
from ascend_sim._folders.host_build import HostProgram
from ascend_sim._frontends.cpp.chips import figures_of
from ascend_sim._frontends.cpp.lines import LineTable

_MAX_PRINTED_BYTES = 1000
_LOG_PREFIX = re.compile(r"^\[(?:.*?/)?([^/\]]+:\d+)\].*?OpName:\[.*?\] *")
_SIGNALS = {
    signal.SIGFPE: "divides an integer by zero",
    signal.SIGSEGV: "follows a null or wild pointer",
    signal.SIGABRT: "fails an assert or throws",
    signal.SIGPROF: "is still running after 10 seconds",
}
_ELEMENTS = {"Bool": "?", "Int": "q", "Float": "f"}


class Verb(IntEnum):
    DESCRIBE = 0
    INFER_TYPES = 1
    INFER_SHAPES = 2
    TILE = 3


class HostCrash(TilingError):
    """Host code did not refuse a call: it crashed on it."""

    site: Site | None = None
    is_endless = False


@dataclass(frozen=True)
class HostTensor:
    type_id: int
    format_id: int
    shape: Shape
    values: bytes | None = None


@dataclass(frozen=True)
class Node:
    """A call as host code sees it. Each input and output is a list of none, one or more tensors."""

    op: str
    soc: Soc
    inputs: Sequence[Sequence[HostTensor]]
    outputs: Sequence[Sequence[HostTensor]]
    attrs: Sequence[tuple[str, Any]]
    """Each one's kind, such as ListInt, and its value."""


def _numbers(*values: int) -> bytes:
    return struct.pack(f"{len(values)}q", *values)


def _bytes(data: bytes) -> bytes:
    return _numbers(len(data)) + data


def _side(side: Sequence[Sequence[HostTensor]]) -> Iterable[bytes]:
    yield _numbers(len(side))
    for tensors in side:
        yield _numbers(len(tensors))
        for tensor in tensors:
            yield _numbers(tensor.type_id, tensor.format_id, len(tensor.shape), *tensor.shape)
            yield _numbers(0) if tensor.values is None else _numbers(1) + _bytes(tensor.values)


def _attribute(kind: str, value: Any) -> bytes:
    if value is None:
        return _numbers(0)
    if kind == "String":
        return _numbers(1) + _bytes(value.encode())
    if kind in _ELEMENTS:
        return _numbers(1) + _bytes(struct.pack(_ELEMENTS[kind], value))
    inner = kind.removeprefix("List")
    if inner in _ELEMENTS:
        return _numbers(2, len(value)) + _bytes(
            struct.pack(f"{len(value)}{_ELEMENTS[inner]}", *value)
        )
    return _numbers(3, len(value)) + b"".join(_attribute(inner, item) for item in value)


def _encoded(node: Node) -> Iterable[bytes]:
    yield _bytes(node.op.encode())
    for figure in figures_of(node.soc):
        yield _bytes(figure.encode()) if isinstance(figure, str) else _numbers(figure)
    yield from _side(node.inputs)
    yield from _side(node.outputs)
    yield _numbers(len(node.attrs))
    yield from (_attribute(*attribute) for attribute in node.attrs)


class _Process:
    def __init__(self, program: HostProgram) -> None:
        self.parent = os.getpid()
        with ExitStack() as resources:
            ours, theirs = map(resources.enter_context, socket.socketpair())
            self.printed = resources.enter_context(tempfile.TemporaryFile("a+b"))
            self.channel = resources.enter_context(ours.makefile("rwb"))
            self.child = subprocess.Popen(
                [program.path],
                stdin=theirs.fileno(),
                stdout=self.printed,
                stderr=self.printed,
                start_new_session=True,
            )
            theirs.close()
            weakref.finalize(self, _end, self.parent, self.child, resources.pop_all())

    def exchange(self, request: bytes) -> bytes:
        self.printed.truncate(0)
        try:
            self.channel.write(request)
            self.channel.flush()
            return self.channel.readline()
        except ConnectionError:
            return b""

    def last_printed(self) -> str:
        self.printed.seek(max(self.printed.seek(0, os.SEEK_END) - _MAX_PRINTED_BYTES, 0))
        return " ".join(self.printed.read().decode(errors="replace").split())


def _end(parent: int, child: "subprocess.Popen[bytes]", resources: ExitStack) -> None:
    if os.getpid() == parent:
        child.kill()
        child.wait()
        with contextlib.suppress(ConnectionError):
            resources.close()


class Host:
    """The host code of one folder."""

    def __init__(self, program: HostProgram) -> None:
        self.program = program
        self._process: _Process | None = None
        self._lock = threading.RLock()
        self.description = self._answer(_numbers(Verb.DESCRIBE), "registering its operators")

    def ask(self, verb: Verb, node: Node) -> dict[str, Any]:
        """Call one of an operator's functions, or raise `TilingError` with what it logged."""
        role = "its tiling function" if verb is Verb.TILE else "its inference function"
        return self._answer(
            _numbers(verb) + b"".join(_encoded(node)), role, f"{node.op} on {node.soc.name}"
        )

    def _answer(self, request: bytes, role: str, subject: str = "the host code") -> dict[str, Any]:
        with self._lock:
            process, self._process = self._process, None
            if process is None or process.parent != os.getpid():
                process = _Process(self.program)
            line = process.exchange(request)
            answer: dict[str, Any] = (
                json.loads(line.decode(errors="replace")) if line.endswith(b"\n") else {}
            )
            if "needs_other_chips" in answer and self.program.build_whole:
                self.program = self.program.build_whole()
                return self._answer(request, role, subject)
            if not answer or "signal" in answer:
                raise self._crash(answer, f"{subject}: {role}", process.last_printed())
            # A process that was interrupted in the middle of an answer is not kept.
            self._process = process
            if answer.get("ok", True):
                return answer
            logged = "; ".join(
                dict.fromkeys(_LOG_PREFIX.sub(r"\1: ", each).strip() for each in answer["errors"])
            )
            reason = logged or process.last_printed() or f"{role} fails, and logs no reason"
            raise TilingError(f"{subject}: {reason}")

    def _crash(self, answer: dict[str, Any], who: str, printed: str) -> HostCrash:
        lines = LineTable(self.program.path)
        site = next(filter(None, map(lines.line_at, answer.get("stack", ()))), None)
        what = _SIGNALS.get(answer.get("signal", 0), "crashes or exits")
        crash = HostCrash(
            f"{who} {what}{f' at {site}' if site else ''}{printed and f' ({printed})'}"
        )
        crash.site = site
        crash.is_endless = answer.get("signal") == signal.SIGPROF
        return crash
