"""How one kernel launch is cut up."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ascend_sim._base.soc import Soc


class Frozen(Mapping[str, Any]):
    """A mapping that cannot change and, unlike a mapping proxy, can be pickled."""

    def __init__(self, items: Mapping[str, Any]) -> None:
        self._items: dict[str, Any] = items._items if isinstance(items, Frozen) else dict(items)

    def __getitem__(self, name: str) -> Any:
        return self._items[name]

    def __contains__(self, name: object) -> bool:
        return name in self._items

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
    """The tiling data. A built-in's has the vendor's names, and any that our kernel needs too."""
    origin: Literal["vendor", "generic", "custom"] = "vendor"
    why: str
    """The conditions that chose this plan, with their numbers."""
    knobs: Mapping[str, Sequence[Any]] = field(default_factory=dict, compare=False)
    """The knobs that this tiling takes, each with the values that are worth trying."""
    record: type | None = field(default=None, compare=False, repr=False)
    """The struct or named tuple that the fields were given in, and that the kernel gets."""
    has_system_workspace: bool = field(default=True, repr=False)
    """Whether `workspace_bytes` includes the runtime's own share, which the kernel does not get."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "fields", Frozen(self.fields))
        object.__setattr__(self, "knobs", Frozen(self.knobs))


class TilingCall(NamedTuple):
    """What the tiling function of an operator's main launch was given, and its answer."""

    operator: str
    inputs: Sequence[Any]
    attrs: Mapping[str, Any]
    soc: Soc
    default: Plan


class Policy(ABC):
    """A device's tiling that sees what the operator's own tiling function sees."""

    @abstractmethod
    def plan_for(self, call: TilingCall, tiled: Callable[[Mapping[str, Any]], Plan]) -> Plan:
        """Return the launch's plan. `tiled` plans it under some knobs."""
