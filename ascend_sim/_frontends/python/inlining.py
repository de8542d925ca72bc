"""Writes a subroutine's statements out in its caller."""

import itertools
from typing import Any

from numba.core import ir, types
from numba.core.ir_utils import add_offset_to_labels, get_name_var_table, replace_vars

from ascend_sim._compile.callees import primitive
from ascend_sim._compile.units import is_expression
from ascend_sim._engine.isa.forms import emit_call_end, emit_call_start
from ascend_sim._frontends.python.statements import call, refusal

_start_call = primitive(emit_call_start, types.int64)(lambda: 0)
_end_call = primitive(emit_call_end)(lambda outer: None)


class Inliner:
    def __init__(self, body: ir.FunctionIR) -> None:
        self._body = body
        self._scope = body.blocks[min(body.blocks)].scope
        self._names: set[str] = set()
        self._callers: dict[int, tuple[object, ...]] = {}
        """For each block, the subroutines that it is within."""

    def _unique(self, name: str) -> str:
        numbered = (f"{name}#{number}" for number in itertools.count(2))
        unique = next(n for n in itertools.chain([name], numbered) if n not in self._names)
        self._names.add(unique)
        return unique

    def variable(self, name: str, loc: ir.Loc) -> ir.Var:
        """Return a new variable. The colon keeps its name from any that Python allows."""
        return self._scope.define(name if ":" in name else f"{self._unique(name)}:", loc)

    def write_out(self, label: int, index: int, callee: Any, inner: ir.FunctionIR) -> None:
        block, blocks = self._body.blocks[label], self._body.blocks
        statement, within = block.body[index], self._callers.get(label, ())
        loc = statement.loc
        if callee in within:
            raise refusal(f"{callee.name} calls itself, which a kernel cannot", loc)
        arguments = _arguments(callee, statement.value)
        result = self._rename(inner, callee.name, loc)
        added = add_offset_to_labels(inner.blocks, max(blocks) + 1)
        after, outer = ir.Block(self._scope, loc), self._scope.make_temp(loc)
        end = max(added) + 1
        after.body = [
            *call(self._scope, _end_call, [outer], None, loc),
            ir.Assign(result, statement.target, loc),
            *block.body[index + 1 :],
        ]
        block.body[index:] = [
            *call(self._scope, _start_call, [], outer, loc),
            ir.Jump(min(added), loc),
        ]
        for each in added.values():
            each.scope = self._scope
            for step in each.find_insts(ir.Assign):
                if isinstance(step.value, ir.Arg):
                    step.value = arguments[step.value.name]
                elif is_expression(step.value, "cast"):
                    step.value = step.value.value
            if isinstance(last := each.body[-1], ir.Return):
                each.body[-1:] = [ir.Assign(last.value, result, last.loc), ir.Jump(end, last.loc)]
        blocks.update({**added, end: after})
        self._callers |= dict.fromkeys(added, (*within, callee)) | {end: within}

    def _rename(self, inner: ir.FunctionIR, name: str, loc: ir.Loc) -> ir.Var:
        """Give a subroutine's variables names of their own, and return one for its result."""
        prefix = self._unique(f"{name}()")
        renamed = {
            old: self._scope.define(f"{'$' * each.is_temp}{prefix}:{old.lstrip('$')}", each.loc)
            for old, each in get_name_var_table(inner.blocks).items()
        }
        replace_vars(inner.blocks, renamed)
        return self.variable(f"{prefix}:", loc)


def _arguments(callee: Any, expression: ir.Expr) -> dict[str, Any]:
    loc, parameters = expression.loc, callee.parameters.parameters.values()
    if expression.vararg or any(
        each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD) for each in parameters
    ):
        raise refusal(
            f"{callee.name} takes an instance, so it cannot have *args or **keywords", loc
        )
    try:
        given = callee.parameters.bind(*expression.args, **dict(expression.kws)).arguments
    except TypeError as error:
        raise refusal(f"{callee.name}(): {error}", loc) from None
    defaults = {each.name: ir.Global(each.name, each.default, loc) for each in parameters}
    return {**defaults, **given}
