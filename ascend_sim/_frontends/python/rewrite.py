"""Rewrites a kernel's Numba IR so that it means what the same text means in pyasc.

Handles are values in compiled code, so a call or assignment that changes one becomes an
assignment to its variable.
"""

import builtins
import inspect
from collections.abc import Iterator
from typing import Any

from llvmlite import ir as llir
from numba.core import errors, ir, types
from numba.core.analysis import compute_cfg_from_blocks

from ascend_sim._compile.callees import ArgTypes, Callee, Values, refuse
from ascend_sim._compile.records import Record, ValueType
from ascend_sim._compile.units import Emitter, assignments, fold_names, is_expression
from ascend_sim._engine.isa.forms import MUTATORS
from ascend_sim._frontends.python.aliases import aliases_before, origin_of
from ascend_sim._frontends.python.guards import GUARDS, tick

_PYTHON_ONLY = (builtins.print, builtins.breakpoint, builtins.input)


class _WithField(Callee):
    """`with_field(record, value)`: a copy of the record with one field replaced."""

    def __init__(self, field: str) -> None:
        self.name = field
        self.parameters = inspect.signature(lambda record, value: None)

    def result_of(self, args: ArgTypes) -> types.Type:
        record, value = args
        is_record = isinstance(record, ValueType) and issubclass(record.cls, Record)
        if not is_record or self.name not in record.cls._fields():
            raise refuse(f"a kernel cannot set .{self.name} of a {record}")
        field = record.cls._fields()[self.name]
        if not field.accepts(value):
            raise refuse(f"{self.name} must be {field.description}, not {value}")
        return record

    def emit(self, at: Emitter, args: ArgTypes, values: Values) -> llir.Value:
        fields = args[0].cls._fields()
        converted = fields[self.name].convert(at, args[1], values[1])
        return at.builder.insert_value(values[0], converted, list(fields).index(self.name))


def _call(
    scope: ir.Scope, callee: object, args: list[ir.Var], target: ir.Var | None, loc: ir.Loc
) -> list[ir.Assign]:
    function = scope.make_temp(loc)
    return [
        ir.Assign(ir.Global("callee", callee, loc), function, loc),
        ir.Assign(ir.Expr.call(function, args, (), loc), target or scope.make_temp(loc), loc),
    ]


def _refusal(reason: str, loc: ir.Loc) -> errors.TypingError:
    return errors.TypingError(str(refuse(reason)), loc=loc)


class _Mutations:
    def __init__(self, body: ir.FunctionIR, *, is_subroutine: bool) -> None:
        self._body = body
        self._parameters = set(body.arg_names) if is_subroutine else set()
        self._aliases_before = aliases_before(body)
        self._aliases: dict[str, str] = {}

    def rewrite(self, statement: ir.Stmt, scope: ir.Scope) -> Iterator[ir.Stmt]:
        self._aliases = dict(sorted(self._aliases_before.get(id(statement), ())))
        if isinstance(statement, ir.SetAttr):
            yield from self._set_field(
                statement.target, statement.attr, statement.value, scope, statement.loc
            )
            return
        yield statement
        if isinstance(statement, ir.Assign) and is_expression(statement.value, "call"):
            method = origin_of(self._body, statement.value.func)
            if is_expression(method, "getattr") and method.attr in MUTATORS:
                yield from self._store(method.value, statement.target, scope, statement.loc)

    def _set_field(
        self, record: ir.Var, field: str, value: ir.Var, scope: ir.Scope, loc: ir.Loc
    ) -> Iterator[ir.Stmt]:
        changed = scope.make_temp(loc)
        yield from _call(scope, _WithField(field), [record, value], changed, loc)
        yield from self._store(record, changed, scope, loc)

    def _store(
        self, place: ir.Var, value: ir.Var, scope: ir.Scope, loc: ir.Loc
    ) -> Iterator[ir.Stmt]:
        origin = origin_of(self._body, place)
        if is_expression(origin, "getattr"):
            yield from self._set_field(origin.value, origin.attr, value, scope, loc)
            return
        if not isinstance(origin, ir.Var) or origin.is_temp:
            raise _refusal("only a handle or struct in a variable of its own can be changed", loc)
        name = origin.unversioned_name
        if name in self._parameters:
            reason = (
                f"the caller would not see this change to the parameter {name}; return it instead"
            )
            raise _refusal(reason, loc)
        if name in self._aliases:
            other = self._aliases[name]
            reason = (
                f"{name} and {other} are one object in pyasc and two here; make each separately"
            )
            raise _refusal(reason, loc)
        yield ir.Assign(value, origin, loc)


def assign_mutations(body: ir.FunctionIR, *, is_subroutine: bool) -> None:
    mutations = _Mutations(body, is_subroutine=is_subroutine)
    for block in body.blocks.values():
        block.body = [new for old in block.body for new in mutations.rewrite(old, block.scope)]


def _guarded(statement: ir.Stmt, scope: ir.Scope) -> Iterator[ir.Stmt]:
    value: Any = getattr(statement, "value", None)
    if is_expression(value, "binop") or is_expression(value, "inplace_binop"):
        guard = GUARDS.get(value.fn if value.op == "binop" else value.immutable_fn)
        if guard is not None:
            yield from _call(scope, guard, [value.lhs, value.rhs], None, statement.loc)
    yield statement


def rewrite_kernel(body: ir.FunctionIR, *, is_subroutine: bool, guarded: bool) -> None:
    """Rewrite in place. `guarded` adds the checks on integers that users' code needs."""
    fold_names(body)
    for assignment in assignments(body):
        value = assignment.value
        if is_expression(value, "build_list"):
            assignment.value = ir.Expr.build_tuple(value.items, value.loc)
        elif isinstance(value, ir.Global) and any(value.value is f for f in _PYTHON_ONLY):
            raise _refusal(f"{value.name}() works only with Device(debug=True)", value.loc)
    assign_mutations(body, is_subroutine=is_subroutine)
    for block in body.blocks.values() if guarded else ():
        block.body = [new for old in block.body for new in _guarded(old, block.scope)]
    for label in _loop_heads(body):
        block = body.blocks[label]
        block.body[:0] = _call(block.scope, tick, [], None, block.body[0].loc)


def _loop_heads(body: ir.FunctionIR) -> set[int]:
    graph = compute_cfg_from_blocks(body.blocks)
    return {head for _, head in graph._back_edges}
