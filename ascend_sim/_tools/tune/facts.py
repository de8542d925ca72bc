"""What a rule may ask about a call: sizes, types, attributes and the chip's figures."""

import math
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

from ascend_sim._base.dtypes import DType
from ascend_sim._base.plan import TilingCall
from ascend_sim._base.spec import Spec

Facts: TypeAlias = Mapping[str, int | str]

SIZES = (
    *("bytes", "elements", "width", "rows", "height", "planes", "element_bytes"),
    *("row_bytes", "plane_bytes", "depth", "volumes"),
)
"""Of the main input. `depth`, `height` and `width` are its last three extents."""
FIGURES = ("cores", "ub_bytes")
ATTRIBUTE = "attr_"
_BOUNDED_SIZES = ("elements", "width", "rows")
_WITHHELD_UB_BYTES = 256
"""A real A2 tells a tiling function of so much less UB than it has."""


def spec_at(call: TilingCall, index: int) -> Spec | None:
    """A list of tensors stands for its largest."""
    given = call.inputs[index] if index < len(call.inputs) else None
    specs = given if isinstance(given, list) else [given]
    return max(filter(None, specs), key=lambda spec: spec.size, default=None)


def facts_of(call: TilingCall, main: int) -> Facts:
    facts: dict[str, int | str] = {"launch": call.default.op, "family": call.soc.arch.value}
    facts |= {"cores": call.soc.cores, "ub_bytes": call.soc.ub_bytes}
    if spec := spec_at(call, main):
        depth, height, width = (1, 1, 1, *spec.shape)[-3:]
        size = max(spec.dtype.bits // 8, 1)
        facts |= {"dtype": spec.dtype.name, "element_bytes": size, "bytes": spec.size * size}
        facts |= {"elements": spec.size, "width": width, "height": height}
        facts |= {"rows": math.prod(spec.shape[:-1]), "planes": math.prod(spec.shape[:-2])}
        facts |= {"depth": depth, "volumes": math.prod(spec.shape[:-3])}
        facts |= {"row_bytes": width * size, "plane_bytes": height * width * size}
    attributes = {ATTRIBUTE + name: _as_fact(value) for name, value in call.attrs.items()}
    return facts | {name: fact for name, fact in attributes.items() if fact is not None}


def _as_fact(value: Any) -> int | str | None:
    """A list of integers stands for its largest magnitude, and a float for nothing."""
    if isinstance(value, str | DType):
        return str(value)
    try:
        if isinstance(value, list | tuple):
            return max((abs(operator.index(item)) for item in value), default=0)
        return int(operator.index(value))
    except TypeError:
        return None


def scaled(facts: Facts, factor: float) -> Facts:
    """Return the facts with each size a little larger or smaller."""
    sizes = (name for name in SIZES if name in facts and name != "element_bytes")
    return {**facts, **{name: round(int(facts[name]) * factor) for name in sizes}}


def testable(calls: Sequence[Facts]) -> list[str]:
    """Return the facts that a tree may split on, the plainest first."""
    attributes = sorted(name for name in calls[0] if name.startswith(ATTRIBUTE))
    return [name for name in (*SIZES, *attributes, *FIGURES) if _is_uniform(calls, name)]


def _is_uniform(calls: Sequence[Facts], name: str) -> bool:
    return {type(facts.get(name)) for facts in calls} in ({int}, {str})


@dataclass(frozen=True)
class Domain:
    """What the calls of a fit had in common. Outside it, a rule leaves the default alone."""

    ranges: Mapping[str, Sequence[int]]
    kinds: Mapping[str, Sequence[str]]

    @classmethod
    def of(cls, calls: Sequence[Facts]) -> Self:
        unbounded = set(SIZES) - set(_BOUNDED_SIZES)
        ranges, kinds = {}, {}
        for name in ("launch", "family", "dtype", *testable(calls)):
            values: list[Any] = sorted({facts[name] for facts in calls})
            if isinstance(values[0], str):
                kinds[name] = values
            elif name not in unbounded:
                ranges[name] = [values[0] - _WITHHELD_UB_BYTES * (name == "ub_bytes"), values[-1]]
        return cls(ranges, kinds)

    def grown(self, factor: float) -> Self:
        """Return the domain with its sizes' upper limits raised."""
        limits = {name: self.ranges[name] for name in _BOUNDED_SIZES}
        raised = {name: [low, int(high * factor)] for name, (low, high) in limits.items()}
        return replace(self, ranges={**self.ranges, **raised})

    def __contains__(self, facts: Facts) -> bool:
        return all(facts.get(name) in values for name, values in self.kinds.items()) and all(
            isinstance(value := facts.get(name), int) and low <= value <= high
            for name, (low, high) in self.ranges.items()
        )
