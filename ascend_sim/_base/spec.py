"""A tensor's shape and type, without its data."""

import math
import operator
from collections.abc import Iterable
from dataclasses import dataclass

from ascend_sim._base.dtypes import DType, as_dtype
from ascend_sim._base.errors import UsageError

Shape = tuple[int, ...]
_SEQUENCES = (tuple, Iterable)


@dataclass(frozen=True, init=False)
class Spec:
    """A tensor with no data. A launch that is given one is shape-only."""

    shape: Shape
    dtype: DType

    def __init__(self, shape: int | Iterable[int], dtype: object) -> None:
        object.__setattr__(self, "shape", _as_shape(shape))
        object.__setattr__(self, "dtype", as_dtype(dtype))

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.dtype.nbytes(math.prod(self.shape))

    def __str__(self) -> str:
        return f"{self.dtype}{list(self.shape)}"


def _as_shape(shape: int | Iterable[int]) -> Shape:
    try:
        extents = tuple(map(operator.index, shape if isinstance(shape, _SEQUENCES) else (shape,)))
    except TypeError:
        raise UsageError(f"a shape is a sequence of integers, not {shape!r}") from None
    if extents and min(extents) < 0:
        raise UsageError(f"shape {extents} has a negative extent")
    return extents
