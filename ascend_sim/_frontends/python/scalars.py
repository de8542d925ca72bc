"""Rewrites a kernel's scalar code, so that it does what Python does or says that it cannot."""

import math
import operator
from collections.abc import Iterator
from enum import Enum
from typing import Any

from numba.core import ir
from numba.core.analysis import compute_cfg_from_blocks

from ascend_sim._compile.units import assignments, is_expression
from ascend_sim._frontends.python import guards
from ascend_sim._frontends.python.operators import (
    BITWISE,
    COMPARISONS,
    ON_INTEGERS,
    CheckDefined,
    CheckWhole,
    ScalarOperator,
)
from ascend_sim._frontends.python.statements import call, constant_of, origin_of, refusal

_TO_INTEGER = (int, round, math.floor, math.ceil, math.trunc)
_BLIND_TO_SIGN = (*BITWISE, operator.add, operator.sub, operator.lshift)
_UNKNOWN = object()


def _operation(value: Any) -> Any:
    """Return the operator of a binary expression, in its form that does not assign."""
    if is_expression(value, "inplace_binop"):
        return value.immutable_fn
    return value.fn if is_expression(value, "binop") else None


def _signed_names(body: ir.FunctionIR) -> set[str]:
    """Return the variables whose value is used as a number, and not only as 64 bits."""
    signed: set[str] = set()
    sources: dict[str, list[str]] = {}
    for assignment in assignments(body):
        value = assignment.value
        if not isinstance(value, ir.Var | ir.Expr):
            continue
        names = [value.name] if isinstance(value, ir.Var) else [v.name for v in value.list_vars()]
        if is_expression(value, "call"):
            function = constant_of(body, value.func, None)
            if (
                getattr(function, "__module__", None) in ("builtins", "math")
                and function is not bool
            ):
                signed.update(names)
        elif _operation(value) in (None, *_BLIND_TO_SIGN):
            sources.setdefault(assignment.target.name, []).extend(names)
        elif _operation(value) not in (operator.eq, operator.ne):
            signed.update(names)
    pending = list(signed)
    while pending:
        fresh = set(sources.get(pending.pop(), ())) - signed
        signed |= fresh
        pending += fresh
    return signed


class _Scalars:
    def __init__(self, body: ir.FunctionIR, *, is_checked: bool) -> None:
        self._body = body
        self._is_checked = is_checked
        self._signed = _signed_names(body) if is_checked else set()

    def rewrite(self, statement: ir.Stmt, scope: ir.Scope) -> Iterator[ir.Stmt]:
        value: Any = statement.value if isinstance(statement, ir.Assign) else None
        function = _operation(value)
        if function in (operator.is_, operator.is_not) and not self._has_singleton(value):
            raise refusal("in a kernel, `is` compares only with None, True or False", value.loc)
        if function in ON_INTEGERS and not self._is_for_pruning(value):
            yield from self._operator(statement, function, value.fn, value.lhs, value.rhs, scope)
        elif is_expression(value, "unary") and value.fn is operator.invert:
            ones = scope.make_temp(value.loc)
            yield ir.Assign(ir.Const(-1, value.loc), ones, value.loc)
            yield from self._operator(
                statement, operator.xor, operator.xor, value.value, ones, scope
            )
        elif is_expression(value, "call") and not (value.kws or value.vararg):
            yield from self._call(statement, scope)
        else:
            if self._is_checked and is_expression(value, "getitem"):
                yield from call(scope, guards.mark_line, [], None, value.loc)
            yield statement

    def _constants(self, value: ir.Expr) -> list[object]:
        return [constant_of(self._body, side, _UNKNOWN) for side in (value.lhs, value.rhs)]

    def _has_singleton(self, value: ir.Expr) -> bool:
        sides = self._constants(value)
        return any(side is None or isinstance(side, bool | Enum) for side in sides)

    def _is_for_pruning(self, value: ir.Expr) -> bool:
        """Numba drops a branch that such a comparison rules out, so it need not compile."""
        sides = self._constants(value)
        are_fixed = all(isinstance(side, int | str) for side in sides)
        return _operation(value) in COMPARISONS and (are_fixed or any(s is None for s in sides))

    def _operator(
        self, statement: Any, function: Any, written: Any, left: Any, right: Any, scope: ir.Scope
    ) -> Iterator[ir.Stmt]:
        callee = ScalarOperator(
            function,
            written,
            is_checked=self._is_checked,
            is_word=statement.target.name not in self._signed,
            has_fraction=function is operator.pow and self._is_written_negative(right),
        )
        yield from call(scope, callee, [left, right], statement.target, statement.value.loc)

    def _is_written_negative(self, exponent: ir.Var) -> bool:
        origin, constant = origin_of(self._body, exponent), constant_of(self._body, exponent, 0)
        is_negated = is_expression(origin, "unary") and origin.fn is operator.neg
        return is_negated or (isinstance(constant, int) and constant < 0)

    def _call(self, statement: ir.Assign, scope: ir.Scope) -> Iterator[ir.Stmt]:
        args, loc = statement.value.args, statement.loc
        function = constant_of(self._body, statement.value.func, None)
        if function is pow and len(args) == 2:
            yield from self._operator(
                statement, operator.pow, operator.pow, args[0], args[1], scope
            )
        elif not (self._is_checked and args and callable(function)):
            yield statement
        elif any(function is each for each in _TO_INTEGER) and len(args) == 1:
            yield from call(scope, CheckWhole(function.__name__), args, None, loc)
            yield statement
        elif getattr(function, "__module__", None) == "math":
            result = scope.make_temp(loc)
            yield ir.Assign(statement.value, result, loc)
            check = CheckDefined(function.__name__)
            yield from call(scope, check, [result, args[0], args[-1]], None, loc)
            yield ir.Assign(result, statement.target, loc)
        else:
            if function is divmod or (function is range and len(args) == 3):
                yield from call(scope, guards.mark_line, [], None, loc)
            yield statement


def rewrite_scalars(body: ir.FunctionIR, *, is_checked: bool) -> None:
    scalars = _Scalars(body, is_checked=is_checked)
    for block in body.blocks.values():
        block.body = [new for old in block.body for new in scalars.rewrite(old, block.scope)]


def _read_by(statement: ir.Stmt) -> set[str]:
    value = statement.value if isinstance(statement, ir.Assign) else statement
    read = [value] if isinstance(value, ir.Var) else getattr(value, "list_vars", list)()
    return {variable.name for variable in read if not variable.is_temp}


def _assigned_at_entry(body: ir.FunctionIR) -> dict[int, set[str]]:
    """Return, for each block that can be reached, the variables that every path assigns."""
    at_entry: dict[int, set[str]] = {min(body.blocks): set()}
    pending = list(at_entry)
    while pending:
        label = pending.pop()
        block = body.blocks[label]
        assigned = at_entry[label] | {each.target.name for each in block.find_insts(ir.Assign)}
        for successor in block.terminator.get_targets():
            if successor not in at_entry or not at_entry[successor] <= assigned:
                at_entry[successor] = at_entry.get(successor, assigned) & assigned
                pending.append(successor)
    return at_entry


def guard_unassigned(body: ir.FunctionIR) -> None:
    """Give a flag to each variable that some path reads unassigned, and test it there."""
    doubtful: dict[int, set[str]] = {}
    for label, assigned in _assigned_at_entry(body).items():
        known = set(assigned)
        for statement in body.blocks[label].body:
            doubtful[id(statement)] = _read_by(statement) - known
            if isinstance(statement, ir.Assign):
                known.add(statement.target.name)
    first = body.blocks[min(body.blocks)]
    names = sorted(set().union(*doubtful.values()))
    flags = {name: first.scope.redefine(f"$is_assigned_{name}", first.loc) for name in names}

    def guarded(statement: ir.Stmt, scope: ir.Scope) -> Iterator[ir.Stmt]:
        loc = statement.loc
        for name in sorted(doubtful.get(id(statement), ())):
            check = guards.require_assigned(name.partition(".")[0])
            yield from call(scope, check, [flags[name]], None, loc)
        yield statement
        if isinstance(statement, ir.Assign) and statement.target.name in flags:
            yield ir.Assign(ir.Const(True, loc), flags[statement.target.name], loc)

    for block in body.blocks.values() if flags else ():
        block.body = [new for old in block.body for new in guarded(old, block.scope)]
    first.body[:0] = [ir.Assign(ir.Const(False, first.loc), f, first.loc) for f in flags.values()]


def count_turns(body: ir.FunctionIR) -> None:
    """Charge each turn of a loop to the instruction budget."""
    for label in {head for _, head in compute_cfg_from_blocks(body.blocks)._back_edges}:
        block = body.blocks[label]
        block.body[:0] = call(block.scope, guards.tick, [], None, block.body[0].loc)
