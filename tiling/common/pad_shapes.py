"""PadV3Grad's shape inference, which a graph runs before all of its shapes are known."""

from collections.abc import Sequence

import numpy as np

from ascend_sim.dtypes import INT32, INT64
from ascend_sim.opdef import AclnnError, Shape, Spec, Status, array_of, is_tensor, spec_of
from ascend_sim.tiling.common.pads import pairs_of

UNKNOWN_EXTENT = -1
UNKNOWN_RANK = (-2,)


def _failure(reason: str) -> AclnnError:
    return AclnnError(f"pad_v3_grad: {reason}", Status.ERR_INNER_INFERSHAPE_ERROR)


def pad_pairs(paddings: object, rank: int, is_contiguous: bool) -> list[tuple[int, int]] | None:
    """Return (leading, trailing) for each axis; None for a `Spec`, whose values are unknown."""
    try:
        tensor = paddings if is_tensor(paddings) else np.asarray(paddings)
        spec = spec_of(tensor)
    except ValueError:
        raise _failure(f"paddings must be integers, not {paddings!r}") from None
    if spec.size != 2 * rank:
        raise _failure(f"x has rank {rank}, so paddings needs {2 * rank} values, not {spec.size}")
    if spec.dtype not in (INT32, INT64):
        raise _failure(f"paddings is {spec.dtype}, not int32 or int64")
    if isinstance(tensor, Spec):
        return None
    return pairs_of(array_of(tensor).ravel().tolist(), rank, is_contiguous=is_contiguous)


def infer_shape(shape: Sequence[int], paddings: object, paddings_contiguous: bool = True) -> Shape:
    """Return the shape of PadV3Grad's result, or raise `AclnnError` with status 561001.

    An extent of -1 is unknown, and so is the rank of the shape (-2,); both stay unknown. A `Spec`
    for `paddings` stands for values that are not constant, which makes every extent unknown.
    """
    shape = tuple(shape)
    if shape == UNKNOWN_RANK:
        return shape
    if not shape or min(shape) < UNKNOWN_EXTENT:
        raise _failure(
            f"x has shape {shape}; it needs at least one axis, each of extent -1 or more"
        )
    pairs = pad_pairs(paddings, len(shape), paddings_contiguous)
    if pairs is None:
        return (UNKNOWN_EXTENT,) * len(shape)
    result = []
    for axis, (extent, pair) in enumerate(zip(shape, pairs, strict=True)):
        if UNKNOWN_EXTENT < extent < sum(pair):
            raise _failure(f"pads {pair} exceed the extent {extent} of axis {axis} of x")
        result.append(extent if extent == UNKNOWN_EXTENT else extent - sum(pair))
    return tuple(result)
