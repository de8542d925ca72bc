"""A kernel's scalar operators. With a float operand they work in float32, as the chip does."""

import inspect
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir as llir
from numba.core import cgutils, types
from numba.core.registry import cpu_target

from ascend_sim._compile.callees import ArgTypes, Callee, Values, refuse
from ascend_sim._compile.carriers import INTEGER, carrier_of
from ascend_sim._compile.layouts import WORD
from ascend_sim._compile.units import Emitter
from ascend_sim._frontends.python import guards
from ascend_sim._frontends.python.guards import INT32_LIMIT, call_if

Binary = Callable[[Any, Any], Any]

COMPARISONS = (operator.lt, operator.le, operator.eq, operator.ne, operator.ge, operator.gt)
BITWISE = (operator.and_, operator.or_, operator.xor)
_DIVISIONS = (operator.truediv, operator.floordiv, operator.mod)
_CARRYING = {operator.add: ("sadd", "+"), operator.sub: ("ssub", "-"), operator.mul: ("smul", "*")}
ON_FLOATS = (*_CARRYING, *_DIVISIONS, operator.pow, *COMPARISONS)
ON_INTEGERS = (*ON_FLOATS, *BITWISE, operator.lshift, operator.rshift)
_REAL = carrier_of(float)
_DOUBLE = llir.DoubleType()


def _present(kind: types.Type) -> types.Type:
    return kind.type if isinstance(kind, types.Optional) else types.unliteral(kind)


def _is_integer(kind: types.Type) -> bool:
    return INTEGER.accepts(kind) and kind != types.uint64


def _signature(function: object, args: ArgTypes) -> Any:
    context = cpu_target.typing_context
    return context.resolve_function_type(context.resolve_value_type(function), args, {})


def _by_numba(at: Emitter, function: object, args: ArgTypes, values: Values) -> llir.Value:
    signature = _signature(function, args)
    triples = zip(values, args, signature.args, strict=True)
    converted = [at.context.cast(at.builder, *triple) for triple in triples]
    callee = cpu_target.typing_context.resolve_value_type(function)
    return at.context.get_function(callee, signature)(at.builder, converted, at.loc)


def _single(at: Emitter, value: llir.Value) -> llir.Value:
    return at.builder.fpext(at.builder.fptrunc(value, llir.FloatType()), _DOUBLE)


def _is_below(at: Emitter, value: llir.Value, limit: float) -> llir.Value:
    """Say whether a float's size is under a limit, which that of a NaN is not."""
    above = at.builder.fcmp_ordered(">", value, _DOUBLE(-limit))
    return at.builder.and_(above, at.builder.fcmp_ordered("<", value, _DOUBLE(limit)))


def _check_defined(at: Emitter, what: str, result: llir.Value, *operands: llir.Value) -> None:
    is_wrong = at.builder.not_(_is_below(at, result, float("inf")))
    for operand in operands:
        is_wrong = at.builder.and_(is_wrong, _is_below(at, operand, float("inf")))
    call_if(at, is_wrong, guards.undefined, f"{what} has no finite, real value here")


class ScalarOperator(Callee):
    """One use of a binary operator. Operands that are not numbers are left to Numba.

    Args:
        function: What the operator does to numbers.
        written: The same, or its form that assigns.
        is_checked: Whether to report where it would differ from Python or the chip.
        is_word: Whether the result is used only as 64 bits, so that its sign cannot matter.
        has_fraction: Whether an exponent is written as a negative one.
    """

    parameters = inspect.signature(operator.add)

    def __init__(
        self,
        function: Binary,
        written: Binary,
        *,
        is_checked: bool,
        is_word: bool = False,
        has_fraction: bool = False,
    ) -> None:
        self.name = function.__name__
        self._function = function
        self._written = written
        self._is_checked = is_checked
        self._is_word = is_word
        self._has_fraction = has_fraction

    def _domain(self, args: ArgTypes) -> types.Type | None:
        """Return the type that the operands are taken as; None if they are not plain numbers."""
        kinds = list(map(_present, args))
        if any(isinstance(kind, types.Float) for kind in kinds):
            is_real = all(map(_REAL.accepts, kinds)) and self._function in ON_FLOATS
            return types.float64 if is_real else None
        is_logical = self._function in BITWISE and kinds == [types.boolean] * 2
        return types.int64 if all(map(_is_integer, kinds)) and not is_logical else None

    def result_of(self, args: ArgTypes) -> types.Type:
        domain = self._domain(args)
        if domain is None:
            is_huge = any(
                isinstance(a, types.Literal) and _present(a) == types.uint64 for a in args
            )
            if is_huge and self._function in (operator.mul, operator.pow, *_DIVISIONS):
                raise refuse("a constant of 2**63 or more can be a mask, but not a number")
            return _signature(self._written, args).return_type
        if self._function in COMPARISONS:
            return types.boolean
        return types.float64 if self._function is operator.truediv or self._has_fraction else domain

    def emit(self, at: Emitter, args: ArgTypes, values: Values) -> llir.Value:
        domain = self._domain(args)
        if domain is None:
            return _by_numba(at, self._written, args, values)
        carrier = INTEGER if domain == types.int64 and not self._has_fraction else _REAL
        left, right = (
            carrier.convert(
                at, _present(kind), at.context.cast(at.builder, v, kind, _present(kind))
            )
            for kind, v in zip(args, values, strict=True)
        )
        if domain == types.float64:
            result = self._on_floats(at, _single(at, left), _single(at, right))
            return result if self._function in COMPARISONS else _single(at, result)
        if self._has_fraction:
            return self._on_floats(at, left, right)
        if not self._is_checked:
            return self._plain(at, left, right)
        are_constants = all(isinstance(kind, types.Literal) for kind in args)
        return self._on_integers(at, left, right, are_constants=are_constants)

    def _plain(self, at: Emitter, left: llir.Value, right: llir.Value) -> llir.Value:
        kind = types.int64 if left.type == WORD else types.float64
        return _by_numba(at, self._function, (kind, kind), [left, right])

    def _on_floats(self, at: Emitter, left: llir.Value, right: llir.Value) -> llir.Value:
        builder = at.builder
        if self._is_checked and self._function in _DIVISIONS:
            is_zero = builder.fcmp_ordered("==", right, _DOUBLE(0))
            call_if(at, is_zero, guards.undefined, "this divides by zero")
            if self._function is operator.truediv:
                return builder.fdiv(left, right)
            right = builder.select(is_zero, _DOUBLE(float("nan")), right)
        result = self._plain(at, left, right)
        if self._is_checked and self._function is operator.pow:
            _check_defined(at, "this power", result, left, right)
        return result

    def _on_integers(
        self, at: Emitter, left: llir.Value, right: llir.Value, *, are_constants: bool
    ) -> llir.Value:
        builder, function = at.builder, self._function
        if function in _CARRYING:
            return self._carrying(at, left, right, are_constants=are_constants)
        if function in (operator.lshift, operator.rshift):
            return self._shift(at, left, right)
        if function is operator.pow:
            is_negative = builder.icmp_signed("<", right, WORD(0))
            result = self._plain(at, left, builder.select(is_negative, WORD(0), right))
            is_word = WORD(int(self._is_word))
            call_if(at, cgutils.true_bit, guards.check_power, left, right, result, is_word)
            return result
        if function in _DIVISIONS and are_constants:
            is_zero = builder.icmp_signed("==", right, WORD(0))
            call_if(at, is_zero, guards.check_floor_division, left, right)
        elif function is operator.truediv:
            call_if(at, cgutils.true_bit, guards.check_true_division, left, right)
        elif function in _DIVISIONS:
            signs = builder.or_(left, builder.sub(right, WORD(1)))
            is_suspect = builder.icmp_signed("<", signs, WORD(0))
            call_if(at, is_suspect, guards.check_floor_division, left, right)
        return self._plain(at, left, right)

    def _carrying(
        self, at: Emitter, left: llir.Value, right: llir.Value, *, are_constants: bool
    ) -> llir.Value:
        builder = at.builder
        name, symbol = _CARRYING[self._function]
        pair = getattr(builder, f"{name}_with_overflow")(left, right)
        result = builder.extract_value(pair, 0)
        if self._function is operator.mul or not self._is_word:
            call_if(at, builder.extract_value(pair, 1), guards.too_wide, left, symbol, right)
        if self._function is not operator.sub and not are_constants:
            shifted = builder.add(result, WORD(INT32_LIMIT))
            is_wide = builder.icmp_unsigned(">=", shifted, WORD(2 * INT32_LIMIT))
            call_if(at, is_wide, guards.check_width, result, left, right)
        return result

    def _shift(self, at: Emitter, left: llir.Value, right: llir.Value) -> llir.Value:
        builder = at.builder
        call_if(at, builder.icmp_signed("<", right, WORD(0)), guards.negative_shift, right)
        is_long = builder.icmp_unsigned(">", right, WORD(63))
        count = builder.select(is_long, WORD(63), right)
        if self._function is operator.rshift:
            return builder.ashr(left, count)
        result = builder.select(is_long, WORD(0), builder.shl(left, count))
        is_lost = builder.icmp_signed("!=", builder.ashr(result, count), left)
        if self._is_word:
            is_lost = builder.and_(
                is_lost, builder.icmp_signed("!=", builder.lshr(result, count), left)
            )
        call_if(at, is_lost, guards.too_wide, left, "<<", right)
        return result


class _Check(Callee):
    def __init__(self, name: str) -> None:
        self.name = name

    def result_of(self, args: ArgTypes) -> types.Type:
        return types.none


class CheckWhole(_Check):
    """Comes before a call that makes an integer of a float."""

    parameters = inspect.signature(lambda value: None)

    def emit(self, at: Emitter, args: ArgTypes, values: Values) -> None:
        if isinstance(args[0], types.Float):
            fits = _is_below(at, _REAL.convert(at, args[0], values[0]), 2.0**63)
            call_if(at, at.builder.not_(fits), guards.unrepresentable, self.name)


class CheckDefined(_Check):
    """Comes after a function of `math`, which in Python raises for NaN or an infinity."""

    parameters = inspect.signature(lambda result, first, last: None)

    def emit(self, at: Emitter, args: ArgTypes, values: Values) -> None:
        if isinstance(args[0], types.Float) and all(map(_REAL.accepts, args)):
            reals = (_REAL.convert(at, *pair) for pair in zip(args, values, strict=True))
            _check_defined(at, f"{self.name}()", *reals)
