"""Rewrites a kernel's Numba IR so that it means what the same text means in pyasc.

Handles are values in compiled code, so a call or assignment that changes one becomes an
assignment to its variable.
"""

import builtins
import dis
import inspect
from collections.abc import Callable, Iterator
from typing import Any

from llvmlite import ir as llir
from numba.core import ir, types
from numba.core.ir_utils import build_definitions

from ascend_sim._base.errors import UsageError
from ascend_sim._compile.callees import ArgTypes, Callee, Values, refuse
from ascend_sim._compile.records import Record, ValueType
from ascend_sim._compile.units import Emitter, assignments, fold_names, is_expression
from ascend_sim._engine.isa.dtypes import DataType
from ascend_sim._engine.isa.forms import MUTATORS
from ascend_sim._frontends.python.aliases import Aliases
from ascend_sim._frontends.python.instances import Instances
from ascend_sim._frontends.python.loops import offer_strides
from ascend_sim._frontends.python.printing import rewrite_prints
from ascend_sim._frontends.python.scalars import count_turns, guard_unassigned, rewrite_scalars
from ascend_sim._frontends.python.statements import call, constant_of, origin_of, refusal

_PYTHON_ONLY = (builtins.print, builtins.breakpoint, builtins.input)
_REFUSED_STATEMENTS = {"DELETE_FAST": "del", "PUSH_EXC_INFO": "try or with"}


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


class _Mutations:
    def __init__(self, body: ir.FunctionIR) -> None:
        self._body = body

    def rewrite(self, statement: ir.Stmt, scope: ir.Scope) -> Iterator[ir.Stmt]:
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
        yield from call(scope, _WithField(field), [record, value], changed, loc)
        yield from self._store(record, changed, scope, loc)

    def _store(
        self, place: ir.Var, value: ir.Var, scope: ir.Scope, loc: ir.Loc
    ) -> Iterator[ir.Stmt]:
        origin = origin_of(self._body, place)
        if is_expression(origin, "getattr"):
            yield from self._set_field(origin.value, origin.attr, value, scope, loc)
            return
        if not isinstance(origin, ir.Var) or origin.is_temp:
            raise refusal("only a handle or struct in a variable of its own can be changed", loc)
        yield ir.Assign(value, origin, loc)


def _fold_named_types(body: ir.FunctionIR) -> None:
    """Turn each `DataType("int32")` into its value, since compiled code has no strings."""
    for assignment in assignments(body):
        value = assignment.value
        if is_expression(value, "call") and constant_of(body, value.func, None) is DataType:
            names = [constant_of(body, each, None) for each in value.args]
            if len(names) == 1 and isinstance(names[0], str):
                try:
                    assignment.value = ir.Global("dtype", DataType(names[0]), value.loc)
                except UsageError as error:
                    raise refusal(str(error), value.loc) from None


def _refuse_unsupported(body: ir.FunctionIR) -> None:
    """Refuse what Numba would compile with another meaning than Python's."""
    code = body.func_id.code
    if code.co_flags & (inspect.CO_GENERATOR | inspect.CO_COROUTINE):
        raise refusal("a kernel cannot yield or await", body.loc)
    for step in dis.get_instructions(code):
        if step.opname in _REFUSED_STATEMENTS:
            lines = [line for start, _, line in code.co_lines() if line and start <= step.offset]
            reason = f"a kernel cannot use {_REFUSED_STATEMENTS[step.opname]}"
            raise refusal(reason, body.loc.with_lineno(lines[-1]))
    called = {
        id(origin_of(body, each.value.func))
        for each in assignments(body)
        if is_expression(each.value, "call")
    }
    for assignment in assignments(body):
        value = assignment.value
        if isinstance(value, ir.Global) and any(value.value is f for f in _PYTHON_ONLY):
            raise refusal(f"{value.name}() works only with Device(debug=True)", value.loc)
        if is_expression(value, "make_function"):
            reason = "a function made in a kernel can only be called there; use @asc.jit"
            raise refusal(reason, value.loc)
        if is_expression(value, "getattr") and value.attr in MUTATORS and id(value) not in called:
            raise refusal(f"{value.attr} must be called where it is named", value.loc)
        is_update = is_expression(value, "inplace_binop")
        if is_update and is_expression(origin_of(body, value.rhs), "build_list"):
            raise refusal("a list cannot grow in a kernel", value.loc)


def aliases_of(body: ir.FunctionIR, *, is_subroutine: bool) -> Aliases:
    """Return the check of a function that runs as Python, and so may do more."""
    Instances(body, lambda *_: None).write_out()
    return Aliases(body, is_subroutine=is_subroutine)


def rewrite_kernel(
    body: ir.FunctionIR, admit: Callable[[Any], None], *, is_subroutine: bool, guarded: bool
) -> Aliases:
    """Rewrite in place, and return the check that waits for the types.

    `admit` may refuse each subroutine that is written out in this one.
    """

    def prepare(function: ir.FunctionIR) -> None:
        fold_names(function)
        function._definitions = build_definitions(function.blocks)
        rewrite_prints(function)
        _fold_named_types(function)
        _refuse_unsupported(function)

    def vet(callee: Any, inner: ir.FunctionIR) -> None:
        admit(callee)
        prepare(inner)

    prepare(body)
    Instances(body, vet).write_out()
    for assignment in assignments(body):
        if is_expression(assignment.value, "build_list"):
            assignment.value = ir.Expr.build_tuple(assignment.value.items, assignment.value.loc)
    aliases = Aliases(body, is_subroutine=is_subroutine)
    guard_unassigned(body)
    mutations = _Mutations(body)
    for block in body.blocks.values():
        block.body = [new for old in block.body for new in mutations.rewrite(old, block.scope)]
    rewrite_scalars(body, is_checked=guarded)
    offer_strides(body)
    count_turns(body)
    return aliases
