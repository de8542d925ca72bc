"""Checks on a user's own scalar code: endless loops, and integers that differ from the chip's.

Kernels compute with Python's integers here: 64 bits wide, with `//` and `%` rounding down. In
pyasc an `int` has 32 bits and division truncates. Where that changes a result, it is reported.
"""

import inspect
import operator
from collections.abc import Callable

from llvmlite import ir as llir
from numba.core import cgutils, types

from ascend_sim._compile.callees import ArgTypes, Callee, Values, primitive
from ascend_sim._compile.carriers import INTEGER
from ascend_sim._compile.layouts import WORD, RefType, field_place
from ascend_sim._compile.routines import routine
from ascend_sim._compile.units import Emitter
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.isa.forms import emit_site
from ascend_sim._engine.machine.budget import refuel
from ascend_sim._engine.machine.state import Core, current_core, emit_current_core

INT32_LIMIT = 1 << 31

_WRAPS = Fault(
    "integer-overflow",
    "this gives {0:,} from {1:,} and {2:,}, which a 32-bit int would wrap around",
    "pass a size as numpy.int64, or in a 64-bit Field, to say that the kernel computes in 64 bits",
    severity="warning",
)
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


@routine
def _check_width(result: int, left: int, right: int) -> None:
    core = current_core()
    were_narrow = -INT32_LIMIT <= left < INT32_LIMIT and -INT32_LIMIT <= right < INT32_LIMIT
    if core.settings.narrow_integers and were_narrow:
        report(core, _WRAPS, result, left, right)


@routine
def _check_floor_division(left: int, right: int) -> None:
    if right == 0:
        report(current_core(), _BY_ZERO, left)
    if (left < 0) != (right < 0) and left % right != 0:
        report(current_core(), _TRUNCATES, left, right)


@routine
def _check_true_division(left: int, right: int) -> None:
    if right == 0:
        report(current_core(), _BY_ZERO, left)
    if left % right != 0:
        report(current_core(), _KEEPS_FRACTION, left, right)


def _call_if(at: Emitter, condition: llir.Value, check: object, *words: llir.Value) -> None:
    assert isinstance(check, Callee)
    with cgutils.if_unlikely(at.builder, condition):
        emit_site(at)
        check.emit(at, (types.int64,) * len(words), words)


def _guard_width(operation: str) -> Callable[..., None]:
    def generate(at: Emitter, left: llir.Value, right: llir.Value) -> None:
        result = getattr(at.builder, operation)(left, right)
        shifted = at.builder.add(result, WORD(INT32_LIMIT))
        is_wide = at.builder.icmp_unsigned(">=", shifted, WORD(2 * INT32_LIMIT))
        _call_if(at, is_wide, _check_width, result, left, right)

    return generate


def _guard_floor_division(at: Emitter, left: llir.Value, right: llir.Value) -> None:
    signs = at.builder.or_(left, at.builder.sub(right, WORD(1)))
    _call_if(at, at.builder.icmp_signed("<", signs, WORD(0)), _check_floor_division, left, right)


def _guard_true_division(at: Emitter, left: llir.Value, right: llir.Value) -> None:
    _call_if(at, cgutils.true_bit, _check_true_division, left, right)


class _Guard(Callee):
    """Runs before an operator, if its operands are integers that are not both constants."""

    name = "guard"
    parameters = inspect.signature(operator.add)

    def __init__(self, generate: Callable[..., None]) -> None:
        self._generate = generate

    def result_of(self, args: ArgTypes) -> types.Type:
        return types.none

    def emit(self, at: Emitter, args: ArgTypes, values: Values) -> None:
        are_integers = all(isinstance(arg, types.Integer) for arg in args)
        if are_integers and not all(isinstance(arg, types.Literal) for arg in args):
            pairs = zip(args, values, strict=True)
            self._generate(at, *(INTEGER.convert(at, arg, value) for arg, value in pairs))


GUARDS = {
    operator.add: _Guard(_guard_width("add")),
    operator.mul: _Guard(_guard_width("mul")),
    operator.floordiv: _Guard(_guard_floor_division),
    operator.mod: _Guard(_guard_floor_division),
    operator.truediv: _Guard(_guard_true_division),
}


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
