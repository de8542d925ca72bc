"""Broadcasting, as arithmetic on shapes."""

import math
from collections.abc import Sequence
from itertools import groupby

from ascend_sim.opdef import Shape


def padded(shape: Shape, rank: int) -> Shape:
    return (1,) * (rank - len(shape)) + shape


def broadcast_shape(shapes: Sequence[Shape]) -> Shape | None:
    """Return the shape that NumPy would broadcast these to; None if it would not."""
    if len(set(shapes)) == 1:
        return shapes[0]
    rank = max(map(len, shapes))
    axes = [set(axis) - {1} for axis in zip(*(padded(each, rank) for each in shapes), strict=True)]
    if any(len(extents) > 1 for extents in axes):
        return None
    return tuple(max(extents, default=1) for extents in axes)


def merged_axes(shapes: Sequence[Shape], result: Shape) -> tuple[Shape, tuple[Shape, ...]]:
    """Drop the axes of size 1, and join neighbours on which the same inputs are broadcast.

    Return the result's new shape and each input's, which have one axis at least.
    """
    axes = zip(result, *(padded(shape, len(result)) for shape in shapes), strict=True)
    kept = (axis for axis in axes if axis[0] != 1)
    groups = groupby(kept, key=lambda axis: [extent == 1 for extent in axis])
    joined = [tuple(map(math.prod, zip(*group, strict=True))) for _, group in groups]
    merged, *inputs = zip(*joined or [(1,) * (len(shapes) + 1)], strict=True)
    return merged, tuple(inputs)


def strides_of(shape: Shape) -> Shape:
    """Return row-major strides in elements, with 0 for each axis of size 1."""
    return tuple(
        0 if extent == 1 else math.prod(shape[axis + 1 :]) for axis, extent in enumerate(shape)
    )
