"""PadV3GradReplication on 950, which only graphs reach: aclnn calls go to PadV3Grad."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ascend_sim.dtypes import DTYPES, FLOATS
from ascend_sim.opdef import (
    BLOCK_BYTES,
    Plan,
    Request,
    Shape,
    Spec,
    ceil_div,
    core_choices,
    round_up,
)
from ascend_sim.tiling.common.pads import MAX_RANK, Axis, axes_of, pad_values, strides_of

DTYPES_950 = FLOATS + tuple(dtype for dtype in DTYPES if dtype.is_integer and dtype.library)
MAX_PADDED_AXES = 5
_RESERVED_BYTES = 2112
_MAX_SHORT_INDEX = 32767
_WORKSPACE_BYTES = 16777216


class Tiling(NamedTuple):
    """In these names, "input" is the forward pad's, and so has the shape of y."""

    dimNum: int
    splitAxis: int
    splitCount: int
    splitSize: int
    tilesPerCore: int
    inputShape: tuple[int, ...]
    outputShape: tuple[int, ...]
    leftPad: tuple[int, ...]
    # The vendor's kernel works out its buffers instead.
    ubBytes: int


def tile_950(request: Request) -> Plan:
    x = request.input(0)
    request.require_dtype("x", x, DTYPES_950)
    if not 1 <= x.ndim <= MAX_RANK or x.size == 0:
        raise request.refusal(f"x {x.shape} must have rank 1 to {MAX_RANK}, and elements")
    if (count := len(pad_values(request))) != 2 * x.ndim:
        raise request.refusal(f"rank {x.ndim} needs {2 * x.ndim} pads, not {count}")
    axes = axes_of(request, x)
    y = request.output(0)
    sizes = tuple(axis.unpadded for axis in axes) if y is None else y.shape
    if len(sizes) != x.ndim or min(sizes) < 1:
        raise request.refusal(f"y {sizes} must have the rank of x {x.shape}, and elements")
    pitches = strides_of((*x.shape[:-1], round_up(x.shape[-1], BLOCK_BYTES // x.dtype.itemsize)))

    for split in range(x.ndim - 1):
        if slices := _slices(request, x, axes, sizes, split, pitches[split]):
            tiles = math.prod(sizes[:split]) * ceil_div(sizes[split], slices)
            block_dim = min(tiles, request.cores)
            template, per_core = "simd", ceil_div(tiles, block_dim)
            why = f"{slices} slices of axis {split} fit the UB beside their pads"
            break
    else:
        split, slices, tiles = x.ndim - 1, sizes[-1], math.prod(sizes[:-1])
        template, block_dim, per_core = "simt", request.cores, 1
        why = "no slice of an outer axis fits the UB beside its pads"

    arrays = {
        "inputShape": sizes,
        "outputShape": x.shape,
        "strideAligned": pitches,
        "leftPad": [axis.leading for axis in axes],
        "rightPad": [axis.trailing for axis in axes],
    }
    fields = {
        "dimNum": x.ndim,
        "splitAxis": split,
        "splitCount": tiles,
        "splitSize": slices,
        "usedCoreNum": block_dim,
        "tilesPerCore": per_core,
        "ubBytes": request.soc.ub_bytes,
        **{name: (*array, *[0] * (MAX_RANK - x.ndim)) for name, array in arrays.items()},
    }
    return Plan(
        op=request.op,
        template=template,
        tiling_key=16 * split + x.ndim - 1,
        block_dim=block_dim,
        workspace_bytes=_WORKSPACE_BYTES,
        fields=fields,
        why=why,
        knobs={"cores": core_choices(request.soc)},
    )


def _pad_slices(axis: Axis, is_whole: bool) -> int:
    """Return the most pad slices that a tile needs: both sides' only if it spans the axis."""
    return axis.leading + axis.trailing if is_whole else max(axis.leading, axis.trailing)


def _slices(
    request: Request, x: Spec, axes: Sequence[Axis], sizes: Shape, split: int, pitch: int
) -> int:
    """Return how many slices of y along an axis fit one tile; 0 if none does."""
    outer = range(max(x.ndim - MAX_PADDED_AXES, 0), split)
    elems = pitch * math.prod(_pad_slices(axes[axis], sizes[axis] == 1) + 1 for axis in outer)
    if elems <= 0:
        raise request.refusal("it takes no negative pad")
    sum_bytes = elems * (x.dtype.itemsize if x.dtype.is_integer else 4)
    result_bytes = x.dtype.itemsize * math.prod(sizes[split + 1 :])

    def fit(pad_slices: int) -> int:
        room = request.soc.ub_bytes - _RESERVED_BYTES - sum_bytes * pad_slices
        return max(room // (sum_bytes + result_bytes), 0)

    size = sizes[split]
    one_side, both_sides = _pad_slices(axes[split], False), _pad_slices(axes[split], True)
    slices = min(fit(one_side), size)
    if slices == size and fit(both_sides) < size:
        slices = fit(both_sides) or size - 1
    if slices == 0 or not (x.dtype.is_integer and x.dtype.itemsize <= 2):
        return slices

    # Narrow integers are gathered with 16-bit indices.
    reach = _MAX_SHORT_INDEX // elems
    pads = both_sides if slices == size else one_side
    if slices + pads <= reach:
        return slices
    if slices == size > 1 and both_sides > one_side and reach > one_side:
        return min(reach - one_side, size - 1)
    return max(reach - pads, 0)
