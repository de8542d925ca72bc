"""What a graph knows of a tensor before it runs, and arithmetic on partly known shapes."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import zip_longest

from ascend_sim._base.dtypes import DType
from ascend_sim._base.errors import AclnnError, Status, UsageError
from ascend_sim._base.spec import Shape, Spec
from ascend_sim._base.tensors import Tensor
from ascend_sim.tiling.common.pad_shapes import UNKNOWN_EXTENT, UNKNOWN_RANK


@dataclass(frozen=True, eq=False)
class Form:
    shape: Shape
    """-1 is an unknown extent, and (-2,) an unknown rank."""
    dtype: DType
    value: Tensor = field(default=None, repr=False)
    """The contents of a constant."""

    @property
    def rank(self) -> int | None:
        return None if self.shape == UNKNOWN_RANK else len(self.shape)

    @property
    def spec(self) -> Spec | None:
        """The same as a `Spec`, if every extent is known."""
        return Spec(self.shape, self.dtype) if min(self.shape, default=0) >= 0 else None

    def __str__(self) -> str:
        return f"{self.dtype}{list(self.shape)}"


def partial_shape(given: int | Iterable[int]) -> Shape:
    try:
        shape = tuple(map(operator.index, given if isinstance(given, Iterable) else (given,)))
    except TypeError:
        raise UsageError(f"a shape is a sequence of integers, not {given!r}") from None
    if shape != UNKNOWN_RANK and min(shape, default=0) < UNKNOWN_EXTENT:
        raise UsageError(
            f"the shape is {shape}; an unknown extent is -1, and an unknown rank (-2,)"
        )
    return shape


def misfit(reason: str) -> AclnnError:
    return AclnnError(reason, Status.ERR_INNER_INFERSHAPE_ERROR)


def merged(*shapes: Shape) -> Shape | None:
    """Return all that is known of a shape that each of these describes; None if they conflict."""
    ranked = [shape for shape in shapes if shape != UNKNOWN_RANK]
    if not ranked:
        return UNKNOWN_RANK
    axes = [set(axis) - {UNKNOWN_EXTENT} for axis in zip(*ranked, strict=False)]
    if len(set(map(len, ranked))) > 1 or any(len(extents) > 1 for extents in axes):
        return None
    return tuple(max(extents, default=UNKNOWN_EXTENT) for extents in axes)


def same_shape(**forms: Form) -> Shape:
    shape = merged(*(form.shape for form in forms.values()))
    if shape is None:
        raise misfit(f"the shapes must be equal: {_shown(forms)}")
    return shape


def broadcast_shape(**forms: Form) -> Shape:
    ranked = [form.shape[::-1] for form in forms.values() if form.rank is not None]
    axes = [set(axis) - {1} for axis in zip_longest(*ranked, fillvalue=1)]
    if any(len(extents - {UNKNOWN_EXTENT}) > 1 for extents in axes):
        raise misfit(f"the shapes do not broadcast: {_shown(forms)}")
    if len(ranked) < len(forms):
        return UNKNOWN_RANK
    return tuple(max(extents, default=1) for extents in reversed(axes))


def same_dtype(**forms: Form) -> DType:
    first, *others = (form.dtype for form in forms.values())
    if any(dtype is not first for dtype in others):
        raise misfit(f"the types must be equal, so add a Cast: {_shown(forms)}")
    return first


def _shown(forms: dict[str, Form]) -> str:
    return ", ".join(f"{name} is {form}" for name, form in forms.items())
