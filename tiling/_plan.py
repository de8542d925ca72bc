"""What a tiling function is given, and what it returns."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple, TypeVar, get_type_hints

import numpy as np

from ascend_sim._base.dtypes import FLOATS, DType, listed
from ascend_sim._base.errors import TilingError
from ascend_sim._base.reduction import Reduction
from ascend_sim._base.soc import Soc
from ascend_sim._base.spec import Spec

R = TypeVar("R", bound=NamedTuple)


class Frozen(Mapping[str, Any]):
    """A mapping that cannot change and, unlike a mapping proxy, can be pickled."""

    def __init__(self, items: Mapping[str, Any]) -> None:
        self._items = dict(items)

    def __getitem__(self, name: str) -> Any:
        return self._items[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __hash__(self) -> int:
        return hash(tuple(self._items))

    def __or__(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        return {**self, **changes}

    def __repr__(self) -> str:
        return repr(self._items)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """How one kernel launch is cut up. `dataclasses.replace` makes a variant."""

    op: str
    template: str
    tiling_key: int
    block_dim: int
    workspace_bytes: int
    fields: Mapping[str, Any]
    """The tiling data under the vendor's names, and any that our kernel needs beyond it."""
    origin: Literal["vendor", "generic", "custom"] = "vendor"
    why: str
    """The conditions that chose this plan, with their numbers."""
    knobs: Mapping[str, Sequence[Any]] = field(default_factory=dict, compare=False)
    """The knobs that this tiling takes, each with the values that are worth trying."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "fields", Frozen(self.fields))
        object.__setattr__(self, "knobs", Frozen(self.knobs))


def fields_of(record: NamedTuple) -> dict[str, Any]:
    """Return a tiling record as a plan's fields. A nested record's are dotted."""
    flat: dict[str, Any] = {}
    for name, value in record._asdict().items():
        if hasattr(value, "_asdict"):
            flat |= {f"{name}.{inner}": item for inner, item in fields_of(value).items()}
        else:
            flat[name] = value
    return flat


def record_of(plan: Plan, cls: type[R], prefix: str = "") -> R:
    """Return a plan's fields as the record that its kernel takes."""
    values = []
    for name in cls._fields:
        key = prefix + name
        if key in plan.fields:
            value = plan.fields[key]
            values.append(tuple(value) if isinstance(value, list) else value)
        elif hasattr(nested := get_type_hints(cls)[name], "_fields"):
            values.append(record_of(plan, nested, f"{key}."))
        else:
            raise TilingError(f"the {plan.template} plan of {plan.op} lacks the field {key}")
    return cls._make(values)


@dataclass(frozen=True, kw_only=True)
class Knobs:
    """What a user has chosen in place of the tiling's own choice."""

    template: str | None = None
    cores: int | None = None
    tile_elems: int | None = None
    buffers: int | None = None

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> "Knobs":
        names = [knob.name for knob in fields(cls)]
        chosen = {name: value for name, value in given.items() if value is not None}
        for name, value in chosen.items():
            if name not in names:
                raise TilingError(f"there is no knob {name!r}; the knobs are {', '.join(names)}")
            if name != "template":
                if not hasattr(value, "__index__") or operator.index(value) < 1:
                    raise TilingError(f"the knob {name} must be a positive integer, not {value!r}")
                chosen[name] = operator.index(value)
        return cls(**chosen)

    @property
    def chosen(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


@dataclass(frozen=True, kw_only=True)
class Request:
    """The arguments of a tiling function."""

    op: str
    inputs: Sequence[Spec | None]
    outputs: Sequence[Spec | None]
    attrs: Mapping[str, Any]
    soc: Soc
    knobs: Knobs

    @property
    def cores(self) -> int:
        """The cores that the tiling may use."""
        return self.knobs.cores or self.soc.cores

    def input(self, index: int) -> Spec:
        spec = self.optional_input(index)
        if spec is None:
            raise self.refusal(f"input {index} is missing")
        return spec

    def optional_input(self, index: int) -> Spec | None:
        return self.inputs[index] if index < len(self.inputs) else None

    def output(self, index: int) -> Spec | None:
        return self.outputs[index] if index < len(self.outputs) else None

    def float_attr(self, name: str, default: float) -> float:
        """Return an attribute, rounded to the float32 that the tiling data holds."""
        given = self.attrs.get(name, default)
        if not hasattr(given, "__float__"):
            raise self.refusal(f"the attribute {name} must be a number, not {given!r}")
        with np.errstate(over="ignore"):
            return float(np.float32(given))

    def reduction(self) -> Reduction:
        given = self.attrs.get("reduction", "mean")
        for reduction in Reduction:
            if given == str(reduction):
                return reduction
        raise self.refusal(f'reduction must be "none", "mean" or "sum", not {given!r}')

    def refusal(self, reason: str) -> TilingError:
        return TilingError(f"{self.op} on {self.soc.name}: {reason}")

    def require_dtype(self, name: str, spec: Spec, allowed: tuple[DType, ...] = FLOATS) -> None:
        if spec.dtype not in allowed:
            raise self.refusal(f"{name} is {spec.dtype}, not one of {listed(allowed)}")

    def require_fit(self, ub_bytes: int, limit: int | None = None) -> None:
        """Refuse buffers of this total size if the UB, or `limit`, is smaller."""
        limit = self.soc.ub_bytes if limit is None else limit
        if ub_bytes > limit:
            raise self.refusal(
                f"UB overflow by {ub_bytes - limit:,} bytes: the buffers need {ub_bytes:,} "
                f"of {limit:,}"
            )

    def template(self, default: str, legal: Sequence[str]) -> str:
        """Return the template that the user chose, if it is legal here, or else the default."""
        chosen = self.knobs.template or default
        if chosen not in legal:
            raise self.refusal(f"the template for this input is {' or '.join(legal)}, not {chosen}")
        return chosen

    def buffers(self, default: int = 2) -> int:
        """Return the number of buffers in each queue: the user's, or else the default."""
        buffers = self.knobs.buffers or default
        if buffers > 2:
            raise self.refusal(f"the template has 1 or 2 buffers, not {buffers}")
        return buffers

    def tile_elems(self, default: int, multiple: int) -> int:
        """Return the user's tile size, rounded down to a multiple, or else the default."""
        chosen = self.knobs.tile_elems
        if chosen is not None and chosen < multiple:
            raise self.refusal(f"a tile holds at least {multiple} elements, not {chosen}")
        return default if chosen is None else chosen // multiple * multiple


def core_choices(soc: Soc) -> tuple[int, ...]:
    """Return the core counts that are worth trying."""
    shares = (soc.cores * sixths // 6 for sixths in range(1, 7))
    return tuple(sorted({min(2**power, soc.cores) for power in range(5)} | set(shares) - {0}))


def tile_choices(largest: int, multiple: int, smallest: int = 1) -> tuple[int, ...]:
    """Return the tile sizes that are worth trying: powers of two, and the largest that fits."""
    powers = (2**power for power in range(9, largest.bit_length()))
    sizes = {size // multiple * multiple for size in (*powers, largest * 3 // 4, largest)}
    return tuple(sorted(size for size in sizes if size >= max(smallest, 1)))
