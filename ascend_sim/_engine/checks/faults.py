"""How a check says what it found. Each fault's wording is declared beside its check."""

import ctypes
import zlib
from collections.abc import Callable
from typing import ClassVar, Self

from ascend_sim._base.findings import KINDS, Severity
from ascend_sim._compile.carriers import Detail
from ascend_sim._compile.layouts import Pointer, pointer_to
from ascend_sim._compile.routines import Halt, inline, routine
from ascend_sim._engine.machine.growing import append
from ascend_sim._engine.machine.state import Core, Report
from ascend_sim._engine.machine.storage import NO_BUFFER

_STOPS = 1
_ENFORCED = 2
_PER_TENSOR = 4
_STOPPING_KINDS = frozenset(
    ("ub-overflow", "bad-parameter", "unsupported", "queue-misuse", "deadlock", "runaway", "crash")
)
_REPORT_BYTES = ctypes.sizeof(Report)
reports: Callable[[int], Pointer[Report]] = pointer_to(Report)


class Fault(int):
    """One way to go wrong. Compiled code holds it as an integer that is made from its text.

    The texts are format strings over the report's four values, `{buffer}`, `{size}` (the
    buffer's), `{range}`, `{op}`, `{core}` and `{soc}`. `_runtime/diagnosis.py` has the format
    specifications, such as `{0:dtype}`. A fault with an `excuse` is harmless, unless
    `_runtime/harm.py` finds otherwise, and the core goes on after it.
    """

    by_id: ClassVar[dict[int, "Fault"]] = {}
    kind: str
    message: str
    hint: str
    severity: Severity
    excuse: str

    def __new__(
        cls, kind: str, message: str, hint: str = "", severity: Severity = "error", excuse: str = ""
    ) -> Self:
        assert kind in KINDS, kind
        is_grave = kind in _STOPPING_KINDS and severity == "error"
        stops = is_grave and not excuse
        is_enforced = is_grave or kind in ("out-of-bounds", "not-finite")
        identity = zlib.crc32(f"{kind}{message}{hint}{excuse}".encode())
        traits = _STOPS * stops | _ENFORCED * is_enforced | _PER_TENSOR * ("{0:tensor}" in message)
        fault = super().__new__(cls, identity << 3 | traits)
        fault.kind, fault.message, fault.hint, fault.severity = kind, message, hint, severity
        fault.excuse = excuse
        cls.by_id[int(fault)] = fault
        return fault

    @property
    def stops(self) -> bool:
        return bool(self & _STOPS)


@routine
def report(
    core: Core,
    fault: int,
    first: Detail = 0,
    second: Detail = 0,
    third: Detail = 0,
    fourth: Detail = 0,
    owner: int = NO_BUFFER,
    start: int = 0,
    end: int = 0,
    dtype: int = 0,
    earlier_site: int = 0,
) -> None:
    """Record a fault at the current line, or count it again. A stopping fault ends the block."""
    if not (core.settings.check or fault & _ENFORCED):
        return
    buffer = core.buffers[owner]
    for index in range(core.block.first_report, core.reports.count):
        known = reports(core.reports.data)[index]
        is_same_place = known.site == core.site and known.earlier_site == earlier_site
        is_same_buffer = (
            known.owner == owner if buffer.is_global else known.buffer_site == buffer.site
        )
        is_same_flow = known.values[0] == first and known.values[1] == second
        is_same_tensor = is_same_flow or not fault & _PER_TENSOR
        if known.fault == fault and is_same_place and is_same_buffer and is_same_tensor:
            known.count += 1
            return
    entry = reports(append(core.reports, _REPORT_BYTES))[0]
    entry.fault = fault
    entry.site = core.site
    entry.earlier_site = earlier_site
    entry.op = core.job.op
    entry.block = core.block.index
    entry.count = 1
    entry.owner = owner
    entry.buffer_site = buffer.site
    entry.buffer_bytes = buffer.end - buffer.start
    entry.dtype = dtype
    entry.start = start - buffer.start
    entry.end = end - buffer.start
    entry.values[0] = first
    entry.values[1] = second
    entry.values[2] = third
    entry.values[3] = fourth
    if fault & _STOPS:
        raise Halt


_OUT_OF_RANGE = Fault(
    "bad-parameter",
    "{0:text} is {1}, outside its range of {2} to {3}",
    "the chip would keep only the field's low bits; split the work into several calls",
)


@inline
def require_range(core: Core, name: str, value: int, low: int, high: int) -> None:
    if value < low or value > high:
        report(core, _OUT_OF_RANGE, name, value, low, high)


@inline
def text(constant: Detail) -> int:
    """Return a string constant as a value that a variable can hold until it is reported."""
    address: int = constant
    return address
