"""Checks on a kernel's own scalar code: where it would differ from Python, or from the chip.

Kernels compute with Python's integers here: `//` and `%` round down, and there are 64 bits. In
pyasc an `int` has 32 bits and division truncates. Where either changes a result, it is reported.
"""

import math

from llvmlite import ir as llir
from numba.core import cgutils, types

from ascend_sim._compile.callees import Callee, primitive
from ascend_sim._compile.carriers import emit_text
from ascend_sim._compile.layouts import WORD, RefType, field_place
from ascend_sim._compile.routines import routine
from ascend_sim._compile.units import Emitter
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.isa.forms import emit_site
from ascend_sim._engine.machine.budget import refuel
from ascend_sim._engine.machine.current import current_core, emit_current_core
from ascend_sim._engine.machine.state import Core

INT32_LIMIT = 1 << 31

_WRAPS = Fault(
    "integer-overflow",
    "this gives {0:,} from {1:,} and {2:,}, which a 32-bit int would wrap around",
    "pass a size as numpy.int64, or in a 64-bit Field, to say that the kernel computes in 64 bits",
    severity="warning",
)
_TOO_WIDE = Fault("integer-overflow", "{0:,} {1:text} {2:,} does not fit a 64-bit integer")
_TRUNCATES = Fault(
    "integer-division",
    "dividing {0} by {1} rounds down here, and towards zero on the chip",
    "keep both operands positive, or use asc.ceildiv",
    severity="warning",
)
_KEEPS_FRACTION = Fault(
    "integer-division",
    "{0} / {1} keeps its fraction here, while pyasc truncates a quotient of run-time integers",
    "write // for an integer, or make one operand a float",
    severity="warning",
)
_BY_ZERO = Fault("bad-parameter", "this divides {0} by zero")
_NEGATIVE_SHIFT = Fault("bad-parameter", "this shifts by {0}, which is negative")
_NEGATIVE_POWER = Fault(
    "bad-parameter", "{0} ** {1} is not an integer", "make the base a float, as in 2.0 ** n"
)
_UNDEFINED = Fault("bad-parameter", "{0:text}, which is an error in Python")
_UNREPRESENTABLE = Fault("bad-parameter", "{0:text}() gets a float that no 64-bit integer holds")
_UNASSIGNED = Fault(
    "bad-parameter",
    "{0:text} is read before anything is assigned to it",
    "give it a value on every path to this line",
)


@routine
def check_width(result: int, left: int, right: int) -> None:
    core = current_core()
    were_narrow = -INT32_LIMIT <= left < INT32_LIMIT and -INT32_LIMIT <= right < INT32_LIMIT
    if core.settings.narrow_integers and were_narrow:
        report(core, _WRAPS, result, left, right)


@routine
def too_wide(left: int, symbol: str, right: int) -> None:
    report(current_core(), _TOO_WIDE, left, symbol, right)


@routine
def check_floor_division(left: int, right: int) -> None:
    if right == 0:
        report(current_core(), _BY_ZERO, left)
    if (left < 0) != (right < 0) and left % right != 0:
        report(current_core(), _TRUNCATES, left, right)


@routine
def check_true_division(left: int, right: int) -> None:
    if right == 0:
        report(current_core(), _BY_ZERO, left)
    if left % right != 0:
        report(current_core(), _KEEPS_FRACTION, left, right)


@routine
def negative_shift(count: int) -> None:
    report(current_core(), _NEGATIVE_SHIFT, count)


@routine
def check_power(base: int, exponent: int, result: int, is_word: bool) -> None:
    """With `is_word`, the result may be any pattern of 64 bits."""
    if exponent < 0:
        report(current_core(), _NEGATIVE_POWER, base, exponent)
    held = float(result) + (2.0**64 if is_word and result < 0 < base else 0.0)
    if abs(base) > 1 and abs(math.pow(base, exponent) - held) > 2.0**32:
        report(current_core(), _TOO_WIDE, base, "**", exponent)


@routine
def undefined(what: str) -> None:
    """The zeros that a shape-only launch reads in place of data are no fault of the kernel."""
    core = current_core()
    if not (core.is_data_dependent or core.has_unknown_floats):
        report(core, _UNDEFINED, what)


@routine
def unrepresentable(function: str) -> None:
    core = current_core()
    if not (core.is_data_dependent or core.has_unknown_floats):
        report(core, _UNREPRESENTABLE, function)


@routine
def _unassigned(name: str) -> None:
    report(current_core(), _UNASSIGNED, name)


def call_if(at: Emitter, condition: llir.Value, check: object, *words: llir.Value | str) -> None:
    """Emit a call that is rarely made, and that reports at the current line."""
    assert isinstance(check, Callee)
    with cgutils.if_unlikely(at.builder, condition):
        emit_site(at)
        values = [emit_text(at, word) if isinstance(word, str) else word for word in words]
        check.emit(at, (types.int64,) * len(values), values)


def require_assigned(name: str) -> object:
    """Return a function for compiled code, which takes whether this variable has a value."""

    def generate(at: Emitter, is_assigned: llir.Value) -> None:
        call_if(at, at.builder.not_(is_assigned), _unassigned, name)

    return primitive(generate)(lambda is_assigned: None)


def _emit_tick(at: Emitter) -> None:
    assert isinstance(refuel, Callee)
    core = emit_current_core(at)
    place = field_place(at, core, Core, "fuel")
    fuel = at.builder.sub(at.builder.load(place), WORD(1))
    at.builder.store(fuel, place)
    with cgutils.if_unlikely(at.builder, at.builder.icmp_signed("<", fuel, WORD(0))):
        emit_site(at)
        refuel.emit(at, (RefType(Core),), [core])


@primitive(_emit_tick)
def tick() -> None:
    """Charge one turn of a loop to the instruction budget."""


@primitive(emit_site)
def mark_line() -> None:
    """Leave the line in the core, before something that Numba raises for without one."""
