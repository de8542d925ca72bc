"""Rejects the candidates that are fast because they leave part of an output unwritten."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from ascend_sim._base.spec import Spec
from ascend_sim._runtime.records import Launch


class Tensor(NamedTuple):
    """What tells a tensor from the others, in the launches of any candidate."""

    step: str
    """The operator's launch. It is empty for plain kernels, which may share an output."""
    name: str
    spec: Spec


class Covered(NamedTuple):
    tensor: Tensor
    size: int
    """The bytes that are stored to."""
    is_data_dependent: bool


Coverage: TypeAlias = tuple[Covered, ...]


def coverage_of(launches: Iterable[Launch]) -> Coverage:
    found: dict[Tensor, Covered] = {}
    for launch in launches:
        for name in filter(launch._stores.__contains__, launch.tensors):
            tensor = Tensor(launch.name if launch.plan else "", name, launch.tensors[name])
            _, size, is_dependent = found.get(tensor, (tensor, 0, False))
            size = min(size + launch._stores[name].covered, tensor.spec.nbytes)
            found[tensor] = Covered(tensor, size, is_dependent or launch.data_dependent)
    return tuple(found.values())


class Requirement:
    """An output is a tensor that any candidate stores to, and each must store to all of it.

    Less will do where all the candidates agree on it, or where values that a shape-only launch
    lacks may steer the stores. Then the most that any candidate stores is required.
    """

    def __init__(self, coverages: Iterable[Coverage], exempt: Collection[str] = ()) -> None:
        seen: dict[Tensor, list[Covered]] = {}
        for covered in {each for coverage in coverages for each in coverage}:
            seen.setdefault(covered.tensor, []).append(covered)
        self._sizes = {
            tensor: _required(each) for tensor, each in seen.items() if tensor.name not in exempt
        }

    def shortfall(self, coverage: Coverage) -> str | None:
        """Return why a candidate is rejected, if it is."""
        for tensor, size, _ in coverage:
            if size < self._sizes.get(tensor, 0):
                return f"unwritten-output: it {_leaves(tensor, size)}"
        return None

    @property
    def gaps(self) -> list[str]:
        """What every candidate is allowed to leave unwritten."""
        sizes = self._sizes.items()
        return sorted(_leaves(each, size) for each, size in sizes if 0 < size < each.spec.nbytes)


def _required(seen: Sequence[Covered]) -> int:
    sizes = {each.size for each in seen}
    is_excused = len(sizes) == 1 or any(each.is_data_dependent for each in seen)
    return max(sizes) if is_excused else seen[0].tensor.spec.nbytes


def _leaves(tensor: Tensor, size: int) -> str:
    spec = tensor.spec
    missing = spec.size - size * 8 // spec.dtype.bits
    return f"leaves {missing:,} of the {spec.size:,} elements of {tensor.name} unwritten"
