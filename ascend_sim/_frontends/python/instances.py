"""Kernels as classes: a plain class whose methods, `__init__` included, are `@asc.jit`.

Compiled code has no objects. Each call that takes an instance is written out in its caller, and
each attribute becomes a variable there, so all the rules for variables hold for attributes too.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numba.core import ir
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.ir_utils import build_definitions

from ascend_sim._compile.callees import Callee
from ascend_sim._compile.records import Value
from ascend_sim._compile.units import assignments, is_expression, parse
from ascend_sim._frontends.python.inlining import Inliner
from ascend_sim._frontends.python.statements import call, constant_of, refusal

_ABSENT = object()


def is_jitted(value: object) -> bool:
    return isinstance(value, Callee) and hasattr(value, "__wrapped__")


def is_kernel_class(value: object) -> bool:
    if not isinstance(value, type) or issubclass(value, Value):
        return False
    return any(is_jitted(member) for base in value.__mro__ for member in vars(base).values())


def unwrapped(member: object) -> object:
    """Return the function of a static method or a property."""
    if isinstance(member, property):
        return member.fget
    return member.__func__ if isinstance(member, staticmethod) else member


def _is_call(statement: ir.Stmt) -> bool:
    return isinstance(statement, ir.Assign) and is_expression(statement.value, "call")


@dataclass(frozen=True, eq=False)
class _Instance:
    cls: type
    name: str
    making: ir.Assign


class Instances:
    """Rewrites one function. `vet` sees each function that is written out in it."""

    def __init__(self, body: ir.FunctionIR, vet: Callable[[Any, ir.FunctionIR], None]) -> None:
        self._body = body
        self._vet = vet
        self._inliner = Inliner(body)
        self._made: dict[str, _Instance] = {}
        self._fields: dict[tuple[_Instance, str], ir.Var] = {}
        self._uses: list[tuple[ir.Var, _Instance]] = []

    def write_out(self) -> None:
        while self._rewrite_some():
            pass
        if self._made:
            self._check()
            self._start_from_class_attributes()
        for each in assignments(self._body):
            # Numba cannot type a class, and nothing reads one any more.
            if isinstance(each.value, ir.Global | ir.FreeVar) and is_kernel_class(each.value.value):
                each.value = ir.Const(None, each.loc)
        self._body._definitions = build_definitions(self._body.blocks)

    def _rewrite_some(self) -> bool:
        """Rewrite attributes up to the next call, or else that call. Say if anything changed."""
        self._body._definitions = build_definitions(self._body.blocks)
        has_changed = False
        for label, block in sorted(self._body.blocks.items()):
            for index, statement in enumerate(block.body):
                if isinstance(statement, ir.SetAttr):
                    has_changed |= self._set(block, index)
                elif isinstance(statement, ir.Assign) and is_expression(statement.value, "getattr"):
                    has_changed |= self._get(statement)
                elif _is_call(statement) and (has_changed or self._call(label, index)):
                    return True
        return has_changed

    def _held(self, name: str, seen: frozenset[str] = frozenset()) -> set[_Instance | None]:
        """Return the instances that a variable may hold, with None for anything else."""
        if name in self._made:
            return {self._made[name]}
        held: set[_Instance | None] = set()
        for value in () if name in seen else self._body._definitions.get(name, ()):
            held |= self._held(value.name, seen | {name}) if isinstance(value, ir.Var) else {None}
        return held

    def _instance_in(self, variable: ir.Var) -> _Instance | None:
        instance = next(filter(None, self._held(variable.name)), None) if self._made else None
        if instance:
            self._uses.append((variable, instance))
        return instance

    def _field(self, instance: _Instance, name: str, loc: ir.Loc) -> ir.Var:
        if (instance, name) not in self._fields:
            self._fields[instance, name] = self._inliner.variable(instance.name + name, loc)
        return self._fields[instance, name]

    def _set(self, block: ir.Block, index: int) -> bool:
        statement = block.body[index]
        instance = self._instance_in(statement.target)
        if instance is None:
            return False
        if hasattr(inspect.getattr_static(instance.cls, statement.attr, None), "__get__"):
            reason = f"{instance.cls.__name__}.{statement.attr} cannot be assigned in a kernel"
            raise refusal(reason, statement.loc)
        field = self._field(instance, statement.attr, statement.loc)
        block.body[index] = ir.Assign(statement.value, field, statement.loc)
        return True

    def _get(self, statement: ir.Assign) -> bool:
        owner, name, loc = statement.value.value, statement.value.attr, statement.loc
        cls = constant_of(self._body, owner, None)
        if is_kernel_class(cls):
            if not hasattr(cls, name):
                raise refusal(f"{cls.__name__} has no attribute {name!r}", loc)
            statement.value = ir.Global(name, getattr(cls, name), loc)
            return True
        instance = self._instance_in(owner)
        if instance is None:
            return False
        member = inspect.getattr_static(instance.cls, name, None)
        if not hasattr(member, "__get__"):
            statement.value = self._field(instance, name, loc)
        elif not is_jitted(unwrapped(member)):
            raise refusal(f"{instance.cls.__name__}.{name} needs @asc.jit", loc)
        elif isinstance(member, staticmethod):
            statement.value = ir.Global(name, member.__func__, loc)
        elif isinstance(member, property):
            self._replace(statement, call(owner.scope, member.fget, [owner], statement.target, loc))
        else:
            self._bind(statement, member)
        return True

    def _bind(self, statement: ir.Assign, method: Callee) -> None:
        """Make a method a plain function, and put its instance first in each call of it."""
        owner, loc = statement.value.value, statement.loc
        calls = [each.value for each in assignments(self._body) if _is_call(each)]
        own = [each for each in calls if each.func.name == statement.target.name]
        if not (own and statement.target.is_temp):
            raise refusal(f"the method {method.name} must be called where it is named", loc)
        for each in own:
            each.args = [owner, *each.args]
        statement.value = ir.Global(method.name, method, loc)

    def _replace(self, statement: ir.Stmt, replacement: list[ir.Assign]) -> None:
        for block in self._body.blocks.values():
            block.body = [
                new for old in block.body for new in (replacement if old is statement else [old])
            ]

    def _call(self, label: int, index: int) -> bool:
        statement = self._body.blocks[label].body[index]
        expression, loc = statement.value, statement.loc
        callee = constant_of(self._body, expression.func, None)
        if callee is super:
            raise refusal("a kernel cannot use super(); name the base class", loc)
        if is_kernel_class(callee):
            self._make(statement, callee)
            return True
        given = [*expression.args, *dict(expression.kws).values()]
        if not (is_jitted(callee) and any(map(self._instance_in, given))):
            return False
        inner = parse(callee.__wrapped__)
        self._vet(callee, inner)
        self._inliner.write_out(label, index, callee, inner)
        return True

    def _make(self, statement: ir.Assign, cls: type) -> None:
        expression, loc = statement.value, statement.loc
        initialiser = inspect.getattr_static(cls, "__init__")
        is_bare = initialiser is object.__init__ and not (expression.args or expression.kws)
        if not (is_bare or is_jitted(initialiser)):
            raise refusal(f"{cls.__name__} needs an __init__ with @asc.jit", loc)
        holder = self._inliner.variable(cls.__name__, loc)
        making = ir.Assign(ir.Const(None, loc), holder, loc)
        self._made[holder.name] = _Instance(cls, holder.name, making)
        steps = [] if is_bare else call(holder.scope, initialiser, [holder], None, loc)
        for step in steps[-1:]:
            step.value.args += expression.args
            step.value.kws, step.value.vararg = expression.kws, expression.vararg
        self._replace(statement, [making, *steps, ir.Assign(holder, statement.target, loc)])

    def _check(self) -> None:
        for variable, instance in self._uses:
            if self._held(variable.name) != {instance}:
                reason = f"a variable that holds a {instance.cls.__name__} can hold nothing else"
                raise refusal(reason, variable.loc)
        loops = compute_cfg_from_blocks(self._body.blocks).loops().values()
        repeated = {label for loop in loops for label in loop.body}
        for label, block in self._body.blocks.items():
            for statement in block.body:
                self._check_statement(statement, label in repeated)

    def _check_statement(self, statement: Any, is_repeated: bool) -> None:
        value = statement.value if isinstance(statement, ir.Assign) else statement
        if isinstance(statement, ir.Assign) and statement.target.name in self._made and is_repeated:
            name = self._made[statement.target.name].cls.__name__
            raise refusal(f"a {name} cannot be made in a loop; make it before", statement.loc)
        for variable in getattr(value, "list_vars", list)():
            if instance := next(filter(None, self._held(variable.name)), None):
                raise refusal(
                    f"a {instance.cls.__name__} can only be kept in a variable or an attribute, "
                    "or passed to an @asc.jit function",
                    statement.loc,
                )

    def _start_from_class_attributes(self) -> None:
        assigned = {each.target.name for each in assignments(self._body)}
        for (instance, name), field in self._fields.items():
            value = inspect.getattr_static(instance.cls, name, _ABSENT)
            if value is not _ABSENT:
                first = ir.Assign(ir.Global(name, value, field.loc), field, field.loc)
                self._replace(instance.making, [instance.making, first])
            elif field.name not in assigned:
                raise refusal(f"a {instance.cls.__name__} has no attribute {name!r}", field.loc)
