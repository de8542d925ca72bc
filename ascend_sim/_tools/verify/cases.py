"""A test case, whichever file it came from."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ascend_sim._base.soc import Soc
from ascend_sim._base.spec import Spec
from ascend_sim._base.tensors import Array
from ascend_sim._reference.standards import Standard
from ascend_sim.ops._operator import Operator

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


@dataclass(frozen=True)
class OperatorCase:
    op: Operator
    arguments: Mapping[str, Any]
    standard: Standard
    default_soc: str
    seed: int


@dataclass(frozen=True)
class TilingCase:
    op: str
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
    read: Callable[[], OperatorCase | TilingCase]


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
