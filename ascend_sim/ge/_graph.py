"""A graph: its nodes are checked as they are added, and tiled each time that it runs."""

import contextlib
import copy
import difflib
import inspect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ascend_sim._base.dtypes import as_dtype
from ascend_sim._base.errors import AclnnError, KernelError, UsageError
from ascend_sim._base.tensors import (
    Tensor,
    array_of,
    in_device_layout,
    is_tensor,
    lacks_data,
    spec_of,
)
from ascend_sim.ge._built_ins import PROTOTYPES
from ascend_sim.ge._forms import Form, merged, misfit, partial_shape
from ascend_sim.ge._probing import prototype_of
from ascend_sim.ge._prototypes import Prototype, each_of, flattened
from ascend_sim.opdef import Operator, installed_operator
from ascend_sim.opdef._names import plain


@dataclass(frozen=True, eq=False)
class Node(Form):
    """A tensor of a graph: data, a constant, or an operator's output."""

    name: str = field(kw_only=True)


@dataclass(frozen=True)
class _Step:
    name: str
    prototype: Prototype
    inputs: Mapping[str, Any]
    attrs: Mapping[str, Any]
    outputs: Sequence[Any]


class Graph:
    """Operators that run in the order in which they were added. Nothing is fused or left out.

    `ops` are operators of your own, which `op` then finds by their names.
    """

    def __init__(self, name: str = "graph", *, ops: Iterable[Operator] = ()) -> None:
        self.name = name
        self._own = {plain(op.name): op for op in ops}
        self._names: set[str] = set()
        self._nodes: set[Node] = set()
        self._data: list[Node] = []
        self._steps: list[_Step] = []
        self._outputs: list[Any] = []

    def data(self, name: str, shape: int | Iterable[int], dtype: object) -> Node:
        """Add an input of the graph. -1 is an unknown extent, and (-2,) an unknown rank."""
        with self._about(name):
            node = Node(partial_shape(shape), as_dtype(dtype), name=name)
            self._add(name, [node])
        self._data.append(node)
        return node

    def const(self, value: Any, *, name: str | None = None) -> Node:
        """Add a copy of a tensor, or of some numbers."""
        name = name or self._free_name("Const")
        with self._about(name):
            if lacks_data(value):
                raise UsageError("a constant needs values; for a Spec, use data")
            held = copy.deepcopy(in_device_layout(value)) if is_tensor(value) else np.array(value)
            array_of(held).flags.writeable = False
            spec = spec_of(held)
            node = Node(spec.shape, spec.dtype, held, name=name)
            self._add(name, [node])
        return node

    def op(
        self, kind: str | Operator, /, *inputs: Any, name: str | None = None, **named: Any
    ) -> Any:
        """Add an operator, by its IR name or as itself, and return its output or a tuple of them.

        Inputs are nodes, by position or by name. An output that is absent is None.
        """
        with self._about(name or getattr(kind, "name", kind)):
            prototype = self._prototype(kind)
        name = name or self._free_name(prototype.name)
        with self._about(name):
            arguments = _bound(prototype.signature, inputs, named)
            tensors = {port: arguments.pop(port) for port in prototype.inputs}
            for port, operand in tensors.items():
                self._check_input(prototype, port, operand)
            forms = prototype.infer(**tensors, **arguments)
            outputs = [
                _nodes_of(f"{name}:{port}", form)
                for port, form in zip(prototype.outputs, forms, strict=True)
            ]
            self._add(name, flattened(outputs))
        tensors = {port: each_of(lambda node: node, each) for port, each in tensors.items()}
        self._steps.append(_Step(name, prototype, tensors, copy.deepcopy(arguments), outputs))
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    def set_outputs(self, *nodes: Node | Sequence[Node]) -> None:
        """Choose what `run` returns: a tensor for each node, and a list for each list."""
        for index, operand in enumerate(nodes):
            for node in operand if isinstance(operand, list | tuple) else [operand]:
                self._require_own(f"graph {self.name!r}: output {index}", node)
        self._outputs = [each_of(lambda node: node, operand) for operand in nodes]

    def run(self, /, *tensors: Tensor, **named: Tensor) -> tuple[Any, ...]:
        """Run on the current device, with a tensor for each `data`, in order or by name."""
        if not self._outputs:
            raise UsageError(f"graph {self.name!r} has no outputs; call set_outputs")
        held = {node: node.value for node in self._nodes if node.value is not None}
        held |= self._fed(tensors, named)
        last_uses = {node: step for step in self._steps for node in _touched(step)}
        kept = set(flattened(self._outputs))
        for step in self._steps:
            given = {port: each_of(held.get, operand) for port, operand in step.inputs.items()}
            with self._about(step.name):
                results = step.prototype.run(**given, **step.attrs)
            held.update(zip(flattened(step.outputs), flattened(results), strict=True))
            for node in _touched(step) - kept:
                if last_uses[node] is step:
                    del held[node]
        held |= {node: copy.deepcopy(node.value) for node in kept if node.value is not None}
        return tuple(each_of(held.get, operand) for operand in self._outputs)

    def __repr__(self) -> str:
        return f"<Graph {self.name}, {len(self._steps)} operators>"

    @contextlib.contextmanager
    def _about(self, node: object) -> Iterator[None]:
        """Name a node in the errors that are raised within."""
        place = f"graph {self.name!r}, node {node!r}"
        try:
            yield
        except (AclnnError, UsageError) as error:
            error.args = (f"{place}: {error}",)
            raise
        except KernelError as error:
            error.add_note(f"in {place}")
            raise

    def _prototype(self, kind: str | Operator) -> Prototype:
        if isinstance(kind, Operator):
            return prototype_of(kind)
        if not isinstance(kind, str):
            raise UsageError("an operator is an IR name or a sim.Operator")
        if kind in PROTOTYPES and plain(kind) not in self._own:
            return PROTOTYPES[kind]
        if op := self._own.get(plain(kind)) or installed_operator(kind):
            return prototype_of(op)
        known = [*sorted(PROTOTYPES), *(op.name for op in self._own.values())]
        near = difflib.get_close_matches(kind, known, n=1)
        guess = f"did you mean {near[0]}? There" if near else "there"
        raise UsageError(f"there is no such operator; {guess} are {', '.join(known)}")

    def _free_name(self, stem: str) -> str:
        number = len(self._names)
        while f"{stem}_{number}" in self._names:
            number += 1
        return f"{stem}_{number}"

    def _add(self, name: str, nodes: Iterable[Node]) -> None:
        if name in self._names:
            raise UsageError("the name is taken")
        self._names.add(name)
        self._nodes.update(nodes)

    def _require_own(self, role: str, node: object) -> None:
        if not isinstance(node, Node):
            advice = "; wrap it in const" if is_tensor(node) else ""
            raise UsageError(f"{role} must be a node, not a {type(node).__name__}{advice}")
        if node not in self._nodes:
            raise UsageError(f"{role} is {node.name}, a node of another graph")

    def _check_input(self, prototype: Prototype, port: str, operand: Any) -> None:
        if operand is None and port in prototype.optional:
            return
        is_list = port in prototype.lists
        if is_list and not isinstance(operand, list | tuple):
            raise UsageError(f"{port} must be a list of nodes")
        for node in operand if is_list else [operand]:
            self._require_own(port, node)
            if port in prototype.updated and node.value is not None:
                raise UsageError(f"{port} is updated in place, so it cannot be a constant")

    def _fed(self, tensors: Sequence[Tensor], named: Mapping[str, Tensor]) -> dict[Node, Tensor]:
        names = [node.name for node in self._data]
        if len(tensors) > len(names) or named.keys() != set(names[len(tensors) :]):
            raise UsageError(
                f"graph {self.name!r} takes a tensor for each of ({', '.join(names)}); it got "
                f"{len(tensors)} by position and ({', '.join(named)}) by name"
            )
        given = [*tensors, *(named[name] for name in names[len(tensors) :])]
        fed = dict(zip(self._data, given, strict=True))
        for node, tensor in fed.items():
            with self._about(node.name):
                if not is_tensor(tensor):
                    raise UsageError(f"it needs a tensor, not a {type(tensor).__name__}")
                spec = spec_of(tensor)
                if spec.dtype is not node.dtype or merged(node.shape, spec.shape) is None:
                    raise misfit(f"it is declared as {node}, but was given {spec}")
        return fed


def _bound(
    signature: inspect.Signature, inputs: Sequence[Any], named: Mapping[str, Any]
) -> dict[str, Any]:
    try:
        if unknown := named.keys() - signature.parameters.keys():
            raise TypeError(f"it has no input or attribute {min(unknown)!r}")
        bound = signature.bind(*inputs, **named)
    except TypeError as error:
        raise UsageError(f"{error}; it takes {signature}") from None
    bound.apply_defaults()
    return dict(bound.arguments)


def _nodes_of(name: str, form: Any) -> Any:
    if isinstance(form, list):
        return [_nodes_of(f"{name}[{index}]", each) for index, each in enumerate(form)]
    return form and Node(form.shape, form.dtype, name=name)


def _touched(step: _Step) -> set[Node]:
    return set(flattened([*step.inputs.values(), *step.outputs]))
