"""Refuses a change to a handle or a struct that Python would show under another name too.

Compiled code holds them by value. So the objects that each variable may hold are followed through
the function, and a change is refused if the object can still be reached in another way.
"""

import copy
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

from numba.core import ir, types
from numba.core.analysis import compute_cfg_from_blocks, compute_live_map, compute_use_defs

from ascend_sim._compile.callees import CalleeType
from ascend_sim._compile.records import ValueType
from ascend_sim._compile.units import is_expression
from ascend_sim._engine.isa.forms import MUTATORS
from ascend_sim._frontends.python.statements import origin_of, refusal

Path: TypeAlias = tuple[int | str, ...]
"""The indices and fields that lead from a variable to an object within it."""

_COPIES = ("getiter", "iternext", "pair_first", "exhaust_iter", "cast")


class _Object(NamedTuple):
    """All that one statement makes: the latest of them, or else the earlier ones."""

    statement: int
    path: Path
    cls: type | None
    owner: str = ""
    """The parameter or global that it came from, if it outlives the function."""
    is_earlier: bool = False


Held: TypeAlias = frozenset[tuple[Path, _Object]]
State: TypeAlias = dict[str, Held]


class Returns(NamedTuple):
    """What a function's result may share."""

    arguments: bool = False
    within: bool = False
    global_name: str = ""

    def joined(self, other: "Returns") -> "Returns":
        return Returns(
            self.arguments or other.arguments,
            self.within or other.within,
            self.global_name or other.global_name,
        )


def _parts(kind: types.Type, path: Path = ()) -> Iterator[tuple[Path, type]]:
    kind = kind.type if isinstance(kind, types.Optional) else kind
    if isinstance(kind, ValueType):
        yield path, kind.cls
        for name, field in kind.cls._fields().items():
            yield from _parts(field.type, (*path, name))
    elif isinstance(kind, types.BaseTuple):
        for index, item in enumerate(kind):
            yield from _parts(item, (*path, index))


def _inside(held: Held, step: int | str | None) -> Held:
    """Return what a field or an item holds. None stands for any item."""
    return frozenset(
        (path[1:], each)
        for path, each in held
        if path and (path[0] == step or (step is None and isinstance(path[0], int)))
    )


class Aliases:
    """The analysis of one function, from its statements as they were written."""

    def __init__(self, body: ir.FunctionIR, *, is_subroutine: bool) -> None:
        self._is_subroutine = is_subroutine
        self._blocks = {label: list(map(_copied, each.body)) for label, each in body.blocks.items()}
        self._receivers = {id(each): _receiver(body, each) for each in self._statements()}
        self._iterators = {
            each.target.name for each in self._statements() if _is_iterator(body, each)
        }
        uses = compute_use_defs(body.blocks)
        graph = compute_cfg_from_blocks(body.blocks)
        self._live = compute_live_map(graph, body.blocks, uses.usemap, uses.defmap)
        self._kinds: dict[str, list[types.Type]] = {}

    def _statements(self) -> Iterator[Any]:
        return (statement for block in self._blocks.values() for statement in block)

    def check(self, kinds: Mapping[str, types.Type]) -> Returns:
        """Raise a refusal, or say what the result shares. Without types, only copies are seen."""
        for name, kind in kinds.items():
            self._kinds.setdefault(name.partition(".")[0] if name[0] != "$" else name, []).append(
                kind
            )
        returned: list[Held] = []
        for label, state in self._states().items():
            for index, statement in enumerate(self._blocks[label]):
                if receiver := self._receivers[id(statement)]:
                    self._check_change(*receiver, state, label, index)
                if isinstance(statement, ir.Return):
                    returned.append(state.get(statement.value.name, frozenset()))
                state = self._after(statement, state)
        owners = {each.owner for held in returned for _, each in held}
        return Returns(
            arguments=any(owner.startswith("parameter") for owner in owners),
            within=any(len({each for _, each in held}) < len(held) for held in returned),
            global_name=min((owner for owner in owners if owner.startswith("global")), default=""),
        )

    def _states(self) -> dict[int, State]:
        at_entry: dict[int, State] = {min(self._blocks): {}}
        pending = list(at_entry)
        while pending:
            label = pending.pop()
            state = at_entry[label]
            for statement in self._blocks[label]:
                state = self._after(statement, state)
            for successor in self._blocks[label][-1].get_targets():
                known = at_entry.get(successor, {})
                live = self._live[successor] & state.keys()
                joined = known | {name: state[name] | known.get(name, state[name]) for name in live}
                if successor not in at_entry or joined != known:
                    at_entry[successor] = joined
                    pending.append(successor)
        return at_entry

    def _after(self, statement: Any, state: State) -> State:
        if isinstance(statement, ir.SetAttr) and (receiver := self._receivers[id(statement)]):
            root, path = receiver
            path = (*path, statement.attr)
            kept = {pair for pair in state.get(root, ()) if pair[0][: len(path)] != path}
            given = {((*path, *p), each) for p, each in state.get(statement.value.name, ())}
            return state | {root: frozenset(kept | given)}
        if not isinstance(statement, ir.Assign):
            return state
        held = self._shared(statement.value, statement, state)
        if not held or is_expression(statement.value, "call"):
            state = {name: _aged(each, id(statement)) for name, each in state.items()}
            held = _aged(held, id(statement)) | self._made(statement)
        others = {name: each for name, each in state.items() if name != statement.target.name}
        return others | {statement.target.name: held} if held else others

    def _made(self, statement: ir.Assign) -> Held:
        value, owner = statement.value, ""
        if isinstance(value, ir.Global | ir.FreeVar):
            owner = f"global {value.name}"
        elif isinstance(value, ir.Arg) and self._is_subroutine:
            owner = f"parameter {value.name}"
        elif is_expression(value, "call"):
            owner = self._returns(value).global_name
        is_one = is_expression(value, "call") and self._returns(value).within
        return frozenset(
            (path, _Object(id(statement), () if is_one else path, cls, owner))
            for path, cls in self._parts_of(statement.target)
        )

    def _kinds_of(self, variable: ir.Var) -> list[types.Type]:
        name = variable.name
        return self._kinds.get(name if variable.is_temp else name.partition(".")[0], [])

    def _parts_of(self, variable: ir.Var) -> set[tuple[Path, type | None]]:
        if not self._kinds:
            return {((), None)}
        return {part for kind in self._kinds_of(variable) for part in _parts(kind)}

    def _returns(self, call: ir.Expr) -> Returns:
        """An instruction makes a new handle. Anything else that is unknown may pass one on."""
        for kind in self._kinds_of(call.func):
            callee = kind.callee if isinstance(kind, CalleeType) else None
            if isinstance(kind, ValueType) or hasattr(callee, "forms"):
                return Returns()
            if isinstance(returns := getattr(callee, "returns", None), Returns):
                return returns
        return Returns(arguments=bool(self._kinds))

    def _shared(self, value: Any, statement: ir.Assign, state: State) -> Held:
        """Return the objects of other variables that an expression may hold."""

        def held(variable: ir.Var) -> Held:
            return state.get(variable.name, frozenset())

        if not isinstance(value, ir.Expr):
            return held(value) if isinstance(value, ir.Var) else frozenset()
        if value.op == "build_tuple":
            items = enumerate(value.items)
            return frozenset(((n, *path), each) for n, item in items for path, each in held(item))
        if value.op in ("getitem", "iternext"):
            return self._item(held(value.value), statement.target)
        if value.op == "static_getitem" and isinstance(value.index, int) and value.index >= 0:
            return _inside(held(value.value), value.index)
        if value.op in _COPIES:
            return held(value.value)
        if value.op == "getattr":
            names = [getattr(kind, "fields", ()) for kind in self._kinds_of(value.value)]
            steps = [value.attr, *(each.index(value.attr) for each in names if value.attr in each)]
            return frozenset(pair for step in steps for pair in _inside(held(value.value), step))
        if value.op == "call" and not self._returns(value).arguments:
            return frozenset()
        operands = [pair for each in value.list_vars() for pair in held(each)]
        if value.op != "call":
            operands = [pair for pair in operands if pair[0]]
        return self._anywhere(operands, statement.target)

    def _item(self, held: Held, target: ir.Var) -> Held:
        kinds = self._kinds_of(target)
        if any(isinstance(kind, types.BaseTuple) for kind in kinds):
            return self._anywhere([pair for pair in held if pair[0]], target)
        return _inside(held, None)

    def _anywhere(self, pairs: Iterable[tuple[Path, _Object]], target: ir.Var) -> Held:
        """Let each object be at any place of its class within the target."""
        parts = self._parts_of(target) if self._kinds else set()
        if any(isinstance(kind, types.IteratorType) for kind in self._kinds_of(target)):
            items = (kind.yield_type for kind in self._kinds_of(target))
            parts = {part for item in items for part in _parts(item, (0,))}
        return frozenset((p, each) for _, each in pairs for p, cls in parts if cls is each.cls)

    def _check_change(self, root: str, path: Path, state: State, label: int, index: int) -> None:
        loc = self._blocks[label][index].loc
        changed = {each for place, each in state.get(root, ()) if place == path}
        for owner in sorted(each.owner for each in changed if each.owner):
            if owner.startswith("global"):
                raise refusal(f"a kernel cannot change the {owner}; make one of its own", loc)
            reason = f"the caller would not see this change to the {owner}; return it instead"
            raise refusal(reason, loc)
        for name in sorted(self._live_after(label, index), key=lambda name: (name[0] == "$", name)):
            places = {place for place, each in state.get(name, ()) if each in changed}
            if name in self._iterators:
                is_shared = any(
                    sum(e == each for _, e in state.get(name, ())) > 1 for each in changed
                )
            else:
                is_shared = bool(places - {path} if name == root else places)
            if is_shared:
                other = (
                    "another value" if name[0] == "$" or name == root else name.partition(".")[0]
                )
                reason = (
                    f"{root.partition('.')[0]} and {other} are one object in pyasc and two here"
                )
                raise refusal(f"{reason}; make each separately", loc)

    def _live_after(self, label: int, index: int) -> set[str]:
        block = self._blocks[label]
        live = set().union(*(self._live[each] for each in block[-1].get_targets()))
        for statement in reversed(block[index + 1 :]):
            source = statement
            if isinstance(statement, ir.Assign):
                live.discard(statement.target.name)
                source = statement.value
            read = [source] if isinstance(source, ir.Var) else getattr(source, "list_vars", list)()
            live.update(variable.name for variable in read)
        return live


def _copied(statement: Any) -> Any:
    """Compiling renames the variables of statements in place."""
    twin = copy.copy(statement)
    if isinstance(value := getattr(twin, "value", None), ir.Expr):
        twin.value = ir.Expr(value.op, value.loc, **value._kws)
    return twin


def _aged(held: Held, statement: int) -> Held:
    return frozenset(
        (path, each._replace(is_earlier=True) if each.statement == statement else each)
        for path, each in held
    )


def _is_iterator(body: ir.FunctionIR, statement: Any) -> bool:
    return isinstance(statement, ir.Assign) and is_expression(
        origin_of(body, statement.value), "getiter"
    )


def _receiver(body: ir.FunctionIR, statement: Any) -> tuple[str, Path] | None:
    """Return the variable and the fields that lead to what a statement changes, if it does."""
    if isinstance(statement, ir.SetAttr):
        place = statement.target
    elif isinstance(statement, ir.Assign) and is_expression(statement.value, "call"):
        method = origin_of(body, statement.value.func)
        if not (is_expression(method, "getattr") and method.attr in MUTATORS):
            return None
        place = method.value
    else:
        return None
    path: Path = ()
    while is_expression(origin := origin_of(body, place), "getattr"):
        place, path = origin.value, (origin.attr, *path)
    return (origin if isinstance(origin, ir.Var) else place).name, path
