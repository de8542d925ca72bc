"""Which of a kernel's variables may be one object in Python, at each statement."""

from collections.abc import Iterator
from typing import Any, TypeAlias

from numba.core import ir

from ascend_sim._compile.units import is_expression

Pairs: TypeAlias = frozenset[tuple[str, str]]


def origin_of(body: ir.FunctionIR, value: Any) -> Any:
    """Follow a temporary back to the variable or expression that it holds."""
    while isinstance(value, ir.Var) and value.is_temp:
        definitions = body._definitions[value.name]
        if len(definitions) != 1:
            break
        value = definitions[0]
    return value


def _held(body: ir.FunctionIR, value: Any) -> Iterator[str]:
    """Yield the variables whose objects a value is, or holds as a tuple."""
    origin = origin_of(body, value)
    if isinstance(origin, ir.Var) and not origin.is_temp:
        yield origin.unversioned_name
    elif is_expression(origin, "build_tuple") or is_expression(origin, "build_list"):
        for item in origin.items:
            yield from _held(body, item)


def _after(body: ir.FunctionIR, statement: ir.Stmt, pairs: Pairs) -> Pairs:
    if not isinstance(statement, ir.Assign) or statement.target.is_temp:
        return pairs
    target = statement.target.unversioned_name
    sources = set(_held(body, statement.value))
    sources |= {other for name, other in pairs if name in sources}
    kept = {pair for pair in pairs if target not in pair}
    added = {pair for source in sources - {target} for pair in ((target, source), (source, target))}
    return frozenset(kept | added)


def aliases_before(body: ir.FunctionIR) -> dict[int, Pairs]:
    """Return, by the id of each statement, the pairs of names that may share an object."""
    at_entry: dict[int, Pairs] = {min(body.blocks): frozenset()}
    before: dict[int, Pairs] = {}
    pending = list(at_entry)
    while pending:
        label = pending.pop()
        pairs = at_entry[label]
        for statement in body.blocks[label].body:
            before[id(statement)] = pairs
            pairs = _after(body, statement, pairs)
        for successor in body.blocks[label].terminator.get_targets():
            if successor not in at_entry or not pairs <= at_entry[successor]:
                at_entry[successor] = at_entry.get(successor, pairs) | pairs
                pending.append(successor)
    return before
