"""A test case, whichever file it came from."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ascend_sim._base.soc import Soc
from ascend_sim._base.spec import Spec
from ascend_sim._base.tensors import Array, Tensor
from ascend_sim._reference.standards import Standard
from ascend_sim._tools.calls import as_tensor
from ascend_sim._tools.catalogue import BUILT_IN
from ascend_sim.opdef import Operator, installed_operator
from ascend_sim.opdef._installed import installed_names
from ascend_sim.opdef._names import plain

MAX_RANK = 16
MAX_CASE_ELEMS = 1 << 33

Draw: TypeAlias = Callable[[Spec, np.random.Generator], Array]


class Skip(Exception):
    """A case that cannot be compared, under a general rule."""

    def __init__(self, rule: str, detail: str = "") -> None:
        super().__init__(f"{rule}: {detail}" if detail else rule)
        self.rule = rule


class Malformed(ValueError):
    """A case that cannot be read."""


@dataclass(frozen=True)
class Recipe:
    """How to make a tensor's values, before they are rounded to its type."""

    spec: Spec
    draw: Draw

    def tensor(self, rng: np.random.Generator | None = None) -> Tensor:
        values = self.draw(self.spec, rng or np.random.default_rng(0))
        return as_tensor(np.asarray(values), self.spec.dtype)


@dataclass(frozen=True)
class OperatorCase:
    op: Operator
    arguments: Mapping[str, Any]
    standard: Standard
    default_soc: str
    seed: int
    output_shapes: Sequence[Any] = ()
    """What the file says of each output: a shape, shapes for a list, or None."""
    output_dtypes: Sequence[Any] = ()
    expects_error: bool = False


@dataclass(frozen=True)
class TilingCase:
    op: str | Operator
    soc: Soc | None
    """None if no chip has the case's figures."""
    inputs: Sequence[Spec | None]
    outputs: Sequence[Spec | None]
    attrs: Mapping[str, Any]
    expect: Mapping[str, Any]


@dataclass(frozen=True)
class Entry:
    """A case's place in its file. Reading it is put off, so that one bad case stops no other."""

    file: str
    name: str
    place: str
    read: Callable[["Operators"], OperatorCase | TilingCase]


class Operators:
    """Finds the operator that a case names. The user's come before the built-ins."""

    def __init__(self, given: Sequence[Operator] = ()) -> None:
        self._given = {
            plain(name): op for op in given for name in (op.name, op._traits.aclnn_name) if name
        }

    def users(self, name: str) -> Operator | None:
        return self._given.get(plain(name))

    def installed(self, name: str) -> Operator | None:
        known = (each for each in installed_names() if plain(each) == plain(name))
        return next(map(installed_operator, known), None)

    def by_aclnn_name(self, name: str) -> Operator | None:
        offered = (op for op in BUILT_IN.values() if op._traits.aclnn_name)
        built_in = (op for op in offered if plain(op._traits.aclnn_name or "") == plain(name))
        return self.users(name) or next(built_in, None) or self.installed(name)


def checked_spec(shape: object, dtype: object) -> Spec:
    if not isinstance(shape, list | tuple) or not all(type(extent) is int for extent in shape):
        raise Malformed(f"a shape is a list of integers, not {shape!r}")
    if len(shape) > MAX_RANK:
        raise Malformed(f"a shape has rank {len(shape)}, and the limit is {MAX_RANK}")
    spec = Spec(shape, dtype)
    require_within_limit(spec)
    return spec


def require_within_limit(spec: Spec) -> None:
    if math.prod(extent or 1 for extent in spec.shape) > MAX_CASE_ELEMS:
        raise Skip(f"a tensor is past the limit of {MAX_CASE_ELEMS:,} elements", str(spec))
