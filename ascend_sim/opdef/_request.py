"""What a tiling function is given, and how it makes its plan."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any, TypeVar

import numpy as np

from ascend_sim._base.dtypes import FLOATS, DType, listed
from ascend_sim._base.errors import TilingError
from ascend_sim._base.plan import Plan
from ascend_sim._base.reduction import Reduction
from ascend_sim._base.soc import Soc
from ascend_sim._base.spec import Spec
from ascend_sim._base.tensors import Array
from ascend_sim.opdef._records import fields_of, is_record_class

T = TypeVar("T")


class Knobs:
    """What a user has chosen in place of the tiling's own choice. Four names are conventional."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.chosen = {name: value for name, value in given.items() if value is not None}

    @property
    def template(self) -> str | None:
        return self.chosen.get("template")

    @property
    def cores(self) -> int | None:
        return self._count("cores")

    @property
    def tile_elems(self) -> int | None:
        return self._count("tile_elems")

    @property
    def buffers(self) -> int | None:
        return self._count("buffers")

    def _count(self, name: str) -> int | None:
        value = self.chosen.get(name)
        if value is None:
            return None
        if not hasattr(value, "__index__") or operator.index(value) < 1:
            raise TilingError(f"the knob {name} must be a positive integer, not {value!r}")
        return operator.index(value)


@dataclass(frozen=True, kw_only=True)
class Request:
    """The arguments of a tiling function."""

    op: str
    inputs: Sequence[Any]
    """A `Spec` for each input: None for an absent one, and a list for a tensor list."""
    outputs: Sequence[Any]
    attrs: Mapping[str, Any]
    soc: Soc
    knobs: Knobs
    input_values: Mapping[int, Array] = field(default_factory=dict)
    """By position, the inputs whose values the plan depends on."""
    _declared: dict[str, tuple[Any, ...]] = field(default_factory=dict, repr=False)

    @property
    def cores(self) -> int:
        """The cores that the tiling may use."""
        return self.knobs.cores or self.soc.cores

    def knob(self, name: str, default: T, choices: Iterable[T] = ()) -> T:
        """Declare a knob, and return the user's value or the default.

        `choices` are the values that exploring tries. A user may set others.
        """
        self._declared[name] = tuple(choices) or (default,)
        value: Any = self.knobs.chosen.get(name, default)
        kinds = {type(each) for each in (default, *self._declared[name])}
        if kinds == {int}:
            value = self._integer(f"the knob {name}", value)
        return value  # type: ignore[no-any-return]

    def plan(
        self,
        *,
        block_dim: int,
        fields: object,
        template: str = "default",
        tiling_key: int = 0,
        workspace_bytes: int = 0,
        why: str = "",
    ) -> Plan:
        """Return the plan. `fields` is a dict, a named tuple or an `asc.Struct`."""
        blocks = self._integer("block_dim", block_dim)
        if not 1 <= blocks <= self.cores:
            raise self.refusal(
                f"block_dim is {blocks:,}, but a plan takes 1 to {self.cores} blocks, one for each "
                "core; use min(work, request.cores), and let each block loop over its share"
            )
        workspace = self._integer("workspace_bytes", workspace_bytes)
        if workspace < 0:
            raise self.refusal(f"workspace_bytes is {workspace}, which is negative")
        is_record = is_record_class(type(fields))
        if not (is_record or isinstance(fields, Mapping)):
            raise self.refusal(f"fields must be a dict or an asc.Struct, not {fields!r}")
        return Plan(
            op=self.op,
            template=template,
            tiling_key=self._integer("tiling_key", tiling_key),
            block_dim=blocks,
            workspace_bytes=workspace,
            fields=fields_of(fields),
            origin="generic",
            why=why,
            knobs={"cores": core_choices(self.soc), **self._declared},
            record=type(fields) if is_record else None,
            has_system_workspace=False,
        )

    def _integer(self, what: str, value: Any) -> int:
        if not hasattr(value, "__index__"):
            raise self.refusal(f"{what} must be an integer, not {value!r}")
        return operator.index(value)

    def input(self, index: int) -> Spec:
        spec = self.optional_input(index)
        if spec is None:
            raise self.refusal(f"input {index} is missing")
        return spec

    def optional_input(self, index: int) -> Spec | None:
        spec = self.inputs[index] if index < len(self.inputs) else None
        if isinstance(spec, list):
            raise self.refusal(f"input {index} is a list of tensors; read request.inputs[{index}]")
        return spec

    def values(self, index: int) -> Array:
        """Return the values of one of the definition's `value_inputs`."""
        if index not in self.input_values:
            raise self.refusal(f"the values of input {index} are unknown; name it in value_inputs")
        return self.input_values[index]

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
        self._declared["template"] = tuple(legal)
        if chosen not in legal:
            raise self.refusal(f"the template for this input is {' or '.join(legal)}, not {chosen}")
        return chosen

    def buffers(self, default: int = 2) -> int:
        """Return the number of buffers in each queue: the user's, or else the default."""
        buffers = self.knobs.buffers or default
        self._declared["buffers"] = (1, 2)
        if buffers > 2:
            raise self.refusal(f"the template has 1 or 2 buffers, not {buffers}")
        return buffers

    def tile_elems(self, default: int, multiple: int) -> int:
        """Return the user's tile size, rounded down to a multiple, or else the default."""
        chosen = self.knobs.tile_elems
        self._declared["tile_elems"] = tile_choices(default, multiple) or (default,)
        if chosen is not None and chosen < multiple:
            raise self.refusal(f"a tile holds at least {multiple} elements, not {chosen}")
        return default if chosen is None else chosen // multiple * multiple


def core_choices(soc: Soc) -> tuple[int, ...]:
    """Return the core counts that are worth trying."""
    return _core_counts(soc.cores)


@cache
def _core_counts(cores: int) -> tuple[int, ...]:
    shares = (cores * sixths // 6 for sixths in range(1, 7))
    return tuple(sorted({min(2**power, cores) for power in range(5)} | set(shares) - {0}))


@lru_cache(maxsize=1024)
def tile_choices(largest: int, multiple: int, smallest: int = 1) -> tuple[int, ...]:
    """Return the tile sizes that are worth trying: powers of two, and the largest that fits."""
    powers = (2**power for power in range(9, largest.bit_length()))
    sizes = {size // multiple * multiple for size in (*powers, largest * 3 // 4, largest)}
    return tuple(sorted(size for size in sizes if size >= max(smallest, 1)))
