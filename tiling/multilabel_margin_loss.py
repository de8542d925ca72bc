"""MultilabelMarginLoss. Rows are split evenly over the cores, and a wide row into segments."""

import math
from typing import NamedTuple

from ascend_sim.dtypes import FLOAT16, FLOAT32, FLOATS, INT32, DType
from ascend_sim.opdef import (
    BLOCK_BYTES,
    REPEAT_BYTES,
    Arch,
    Plan,
    Reduction,
    Request,
    Spec,
    ceil_div,
    core_choices,
    fields_of,
    round_down,
    round_up,
    tile_choices,
)

DTYPES = {Arch.A950: FLOATS, Arch.A2: FLOATS, Arch.A910: (FLOAT32, FLOAT16)}
UNIT = 16
"""Segments and batches of losses are multiples of this, which is whole blocks of any type."""

_FIXED_BYTES = 8224
_MAX_BATCH = 8192
_ENOUGH_MARGINS = 8192
_OLD_ROW_UNIT = 32
"""So many rows fill whole cache lines of each output, which the cores of 910 may not share."""


class Tiling(NamedTuple):
    N: int
    C: int
    basePerCore: int
    pivot: int
    usedCoreNum: int
    reduction: int
    ubFactor: int
    wsCoreStride: int
    cFactor: int
    # The vendor's kernel, which is for 950, has no need of these.
    marginElems: int
    rowUnit: int
    """What `basePerCore` and `pivot` count in."""
    isBasic: bool
    """Whether the chip lacks float32 reductions, and selects only one repeat at a time."""


def tile(request: Request) -> Plan:
    x, marks = _checked(request)
    arch = request.soc.arch
    reduction = request.reduction()
    rows, classes = x.shape if x.ndim == 2 else (1, math.prod(x.shape))
    row_unit = _OLD_ROW_UNIT if arch is Arch.A910 else 1
    jobs = ceil_div(rows, row_unit)
    cores = max(min(jobs, request.cores), 1)
    room = request.soc.usable_ub_bytes - BLOCK_BYTES * cores - _FIXED_BYTES
    loss_bytes = 8 + x.dtype.itemsize

    def row_bytes(length: int) -> int:
        """The row, its labels and marks, and four float32 buffers; five for a segment."""
        queues = sum(round_up(each.nbytes(length), BLOCK_BYTES) for each in (x.dtype, INT32, marks))
        return queues + (4 if length == classes else 5) * round_up(4 * length, REPEAT_BYTES)

    sizes = range(round_down(min(classes - 1, room // 4), UNIT), 0, -UNIT)
    largest = next((size for size in sizes if row_bytes(size) + UNIT * loss_bytes < room), 0)
    # The vendor's test for a whole row forgets the losses, and so refuses a band of widths.
    fits_whole = row_bytes(classes) + (arch is not Arch.A950) * UNIT * loss_bytes < room
    segment = min(request.tile_elems(classes if fits_whole else largest, 2 * UNIT), classes)
    if segment == 0:
        raise request.refusal(f"a UB of {request.soc.ub_bytes:,} bytes holds no part of a row")
    batch = min(round_down((room - row_bytes(segment)) // loss_bytes, UNIT), _MAX_BATCH)
    if batch < UNIT:
        raise request.refusal(
            f"UB overflow: {segment} classes take {row_bytes(segment):,} of {room:,} bytes, which "
            f"leaves no room for {UNIT} losses; a tile_elems of {largest} or less cuts the row"
        )
    is_reduced = reduction is not Reduction.NONE
    batch = UNIT if is_reduced else min(batch, round_up(max(rows, 1), UNIT))
    # The margins get three of the float32 buffers, and more of what is left if those are short.
    margins = 3 * round_up(segment, REPEAT_BYTES // 4)
    spare = (room - row_bytes(segment) - batch * loss_bytes) // 4
    tiling = Tiling(
        N=rows,
        C=classes,
        basePerCore=jobs // cores,
        pivot=jobs % cores,
        usedCoreNum=cores,
        reduction=int(reduction),
        ubFactor=batch,
        wsCoreStride=BLOCK_BYTES // 4,
        cFactor=segment,
        marginElems=max(margins, min(margins + spare, _ENOUGH_MARGINS)),
        rowUnit=row_unit,
        isBasic=arch is Arch.A910,
    )
    workspace = BLOCK_BYTES * cores if is_reduced else round_up(4 * max(rows, 1), BLOCK_BYTES)
    is_whole = segment == classes
    fit = "fits the UB" if is_whole else f"is cut into segments of {segment}"
    return Plan(
        op=request.op,
        template="whole_row" if is_whole else "segments",
        tiling_key=0,
        block_dim=cores,
        workspace_bytes=request.soc.sys_workspace_bytes + workspace,
        fields=fields_of(tiling),
        origin="vendor" if arch is Arch.A950 else "generic",
        why=f"a row of {classes} {fit}; {rows} rows go whole to {cores} cores",
        knobs={
            "cores": core_choices(request.soc),
            "tile_elems": tile_choices(max(largest, 2 * UNIT), 2 * UNIT),
        },
    )


def _checked(request: Request) -> tuple[Spec, DType]:
    """Return self, and the type of `is_target`."""
    if request.soc.arch not in DTYPES:
        raise request.refusal("it exists only on 950, A2, A3 and 910")
    x, target = request.input(0), request.input(1)
    request.require_dtype("self", x, DTYPES[request.soc.arch])
    request.require_dtype("target", target, (INT32,))
    if x.ndim > 2 or x.shape[-1:] == (0,):
        raise request.refusal(f"self has shape {x.shape}; it must be (N, C) or (C,), with a class")
    if out := request.output(0):
        request.require_dtype("out", out, (x.dtype,))
    if marks := request.output(1):
        request.require_dtype("is_target", marks, (x.dtype, INT32))
    return x, marks.dtype if marks else x.dtype
