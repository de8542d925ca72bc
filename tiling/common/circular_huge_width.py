"""A2's `huge_width` template of CircularPadGrad, which is ours and not the vendor's."""

import math
from typing import NamedTuple

from ascend_sim.opdef import (
    BLOCK_BYTES,
    Plan,
    Request,
    Spec,
    ceil_div,
    core_choices,
    fields_of,
    round_down,
    round_up,
    tile_choices,
)
from ascend_sim.tiling.common.pads import Axis

TEMPLATE = "huge_width"
_STRIP_BYTES = 4096
"""Cores share a row in strips of whole multiples of this."""


class Tiling(NamedTuple):
    """The extents are those of x. `rows` counts the rows of all the planes of y."""

    depth: int
    height: int
    width: int
    front: int
    back: int
    top: int
    bottom: int
    left: int
    right: int
    rows: int
    rowsPerCore: int
    columnsPerCore: int
    tileElems: int
    bufferNum: int


def tile(request: Request, x: Spec, axes: tuple[Axis, Axis, Axis], tiling_key: int) -> Plan:
    depth, height, width = axes
    depth = Axis(1, 0, 0) if depth.is_bare else depth
    size = x.dtype.itemsize
    volumes = math.prod(x.shape[: -2 if depth.is_bare else -3])
    rows = volumes * depth.unpadded * height.unpadded
    if min(rows, width.unpadded) < 1:
        raise request.refusal(f"x {x.shape} less its pads is empty")

    buffers = request.buffers()
    per_elem = 2 * buffers * size + (0 if size == 4 else 2 * 4)
    largest = round_down(request.soc.ub_bytes // per_elem, BLOCK_BYTES)
    tile_elems = request.tile_elems(largest, BLOCK_BYTES // size)
    request.require_fit(max(tile_elems, BLOCK_BYTES) * per_elem)

    rows_per_core = ceil_div(rows, request.cores)
    bands = ceil_div(rows, rows_per_core)
    columns = round_up(ceil_div(width.unpadded, request.cores // bands), _STRIP_BYTES // size)
    strips = ceil_div(width.unpadded, columns)
    extents = depth.extent, height.extent, width.extent
    pads = (pad for axis in (depth, height, width) for pad in axis[1:])
    tiling = Tiling._make((*extents, *pads, rows, rows_per_core, columns, tile_elems, buffers))
    return Plan(
        op=request.op,
        template=TEMPLATE,
        tiling_key=tiling_key,
        block_dim=bands * strips,
        workspace_bytes=request.soc.sys_workspace_bytes,
        fields=fields_of(tiling),
        why=f"{rows} rows of y go to {bands} bands of {strips} cores, in tiles of {tile_elems}",
        knobs={
            "template": (TEMPLATE,),
            "cores": core_choices(request.soc),
            "tile_elems": tile_choices(largest, BLOCK_BYTES // size),
            "buffers": (1, 2),
        },
    )
