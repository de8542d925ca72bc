"""The sum or mean over axis 0 that MseLossOut ends with. The vendor's is a generic operator."""

import math
from typing import NamedTuple

from ascend_sim.dtypes import FLOAT32
from ascend_sim.opdef import (
    Plan,
    Reduction,
    Request,
    ceil_div,
    core_choices,
    fields_of,
    round_down,
    round_up,
    tile_choices,
)

_COLUMN_UNIT = 64
"""Whole cache lines of any type, so that the cores of old chips share none."""
_BLOCK_ELEMS = 16


class Tiling(NamedTuple):
    rows: int
    columns: int
    group: int
    """Narrow rows are read this many at a time, as one row of whole blocks."""
    coreColumns: int
    tileElems: int
    bufferNum: int
    divisor: int


def tile(request: Request) -> Plan:
    x = request.input(0)
    request.require_dtype("x", x)
    reduction = request.reduction()
    if reduction is Reduction.NONE or x.size == 0:
        raise request.refusal(f"it takes the mean or sum of a tensor with elements, not of {x}")
    rows, columns = math.prod(x.shape[:1]), math.prod(x.shape[1:])
    group = _BLOCK_ELEMS // math.gcd(columns, _BLOCK_ELEMS) if columns < _COLUMN_UNIT else 1
    core_columns = round_up(ceil_div(columns, request.cores), _COLUMN_UNIT)
    block_dim = ceil_div(columns, core_columns)

    def elem_bytes(buffers: int) -> int:
        """The input queue, the sums, and for 16 bits a float32 copy."""
        return buffers * x.dtype.itemsize + (4 if x.dtype is FLOAT32 else 8)

    buffers, budget = request.buffers(), request.soc.usable_ub_bytes
    least = round_up(group * min(columns, _COLUMN_UNIT), _COLUMN_UNIT)
    largest = max(round_down(budget // elem_bytes(buffers), _COLUMN_UNIT), least)
    tile_elems = request.tile_elems(largest, _COLUMN_UNIT)
    if tile_elems < least:
        raise request.refusal(f"a tile of {tile_elems} cannot hold {group} rows of {columns}")
    request.require_fit(tile_elems * elem_bytes(buffers), budget)
    divisor = rows if reduction is Reduction.MEAN else 1
    return Plan(
        op=request.op,
        template="columns",
        tiling_key=0,
        block_dim=block_dim,
        workspace_bytes=0,
        fields=fields_of(Tiling(rows, columns, group, core_columns, tile_elems, buffers, divisor)),
        origin="generic",
        why=f"{columns} columns of {rows} rows go whole to {block_dim} cores",
        knobs={
            "cores": core_choices(request.soc),
            "tile_elems": tile_choices(budget // elem_bytes(2), _COLUMN_UNIT, least),
            "buffers": (1, 2),
        },
    )
