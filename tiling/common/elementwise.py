"""The tilings that element-wise operators share, and the records that their kernels take.

Every tile is a range of consecutive output elements, however the inputs are broadcast.
"""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ascend_sim.dtypes import BFLOAT16, FLOAT16, FLOAT32, DType
from ascend_sim.opdef import (
    BLOCK_BYTES,
    REPEAT_BYTES,
    Arch,
    Plan,
    Request,
    Shape,
    Spec,
    ceil_div,
    core_choices,
    fields_of,
    last_piece,
    record_of,
    round_down,
    round_up,
    tile_choices,
)
from ascend_sim.tiling.common.broadcast import broadcast_shape, merged_axes, strides_of

MAX_AXES = 8
LANES = 128
"""The most elements that a repeat has. Tiles are padded to it, as a comparison needs whole ones."""

_WIDE_BYTES = 4
_LEAST_WORK_BYTES = 8192
_MODES = (1, 2, 101, 102, 103, 104, 109, 201, 202)
_DTYPE_CODES = {FLOAT16: 1, BFLOAT16: 2, FLOAT32: 3}


class Split(NamedTuple):
    """The output is cut into runs, each run into tiles, and the tiles are dealt to cores."""

    total_elems: int
    run_elems: int
    tile_elems: int
    buffers: int
    tiles_per_core: int
    longer_cores: int = 0
    """The first cores, which take one tile more."""
    is_round_robin: bool = False


class Layout(NamedTuple):
    """Where an input has the element for each output index. Axes are innermost first."""

    is_broadcast: bool
    extents: Shape
    strides: Shape


class Schedule(NamedTuple):
    """A tile is `ubFormer` slices of one axis of `dims`, and a core has `blockFormer` tiles."""

    dims: Shape
    ubSplitAxis: int
    ubFormer: int
    ubOuter: int
    ubTail: int
    blockFormer: int
    blockNum: int
    blockTail: int
    bufferNum: int


class Graph(NamedTuple):
    """How many float32-sized buffers the vendor's graph of an operator keeps alive."""

    buffers: int
    expanding_buffers: int | None = None
    """With an input that is expanded in the UB; None where broadcasts are not published."""


def split_along(
    dims: Shape, axis: int, slices: int, buffers: int, tiles_per_core: int, longer_cores: int = 0
) -> Split:
    inner = math.prod(dims[axis + 1 :])
    run_elems, tile_elems = dims[axis] * inner, min(slices, dims[axis]) * inner
    return Split(math.prod(dims), run_elems, tile_elems, buffers, tiles_per_core, longer_cores)


def split_of(plan: Plan) -> Split:
    s = record_of(plan, Schedule)
    return split_along(s.dims, s.ubSplitAxis, s.ubFormer, s.bufferNum, s.blockFormer)


@lru_cache(maxsize=256)
def layouts_of(shapes: tuple[Shape, ...]) -> tuple[Layout, ...]:
    result = broadcast_shape(shapes) or ()
    layouts = []
    for shape in shapes:
        dims, (own,) = merged_axes([shape], result)
        spare = MAX_AXES - len(dims)
        extents, strides = dims[::-1] + (1,) * spare, strides_of(own)[::-1] + (0,) * spare
        layouts.append(Layout(own != dims, extents, strides))
    return tuple(layouts)


def result_shape(request: Request, inputs: Sequence[Spec]) -> Shape:
    """Check that the tensors share a float type and broadcast, and return the output's shape."""
    output = request.output(0)
    request.require_dtype("input 0", inputs[0])
    dtypes = [spec.dtype for spec in (*inputs, output) if spec is not None]
    if len(set(dtypes)) > 1:
        raise request.refusal(f"the tensors must share one dtype, but they are {dtypes}")
    shapes = [spec.shape for spec in inputs]
    shape = broadcast_shape(shapes)
    if shape is None:
        raise request.refusal(f"the shapes {shapes} do not broadcast")
    return shape


def bytes_per_elem(dtypes: Sequence[DType], buffers: int) -> int:
    """Return the UB that these operands take: queue slots, and a float32 twin if narrower."""
    return sum(buffers * each.itemsize + _WIDE_BYTES * (each is not FLOAT32) for each in dtypes)


def ub_bytes_for(tile_elems: int, dtypes: Sequence[DType], buffers: int) -> int:
    padded = round_up(tile_elems, LANES)
    selector_bytes = round_up(padded // 8, BLOCK_BYTES) + REPEAT_BYTES
    return padded * bytes_per_elem(dtypes, buffers) + selector_bytes


def largest_tile(request: Request, dtypes: Sequence[DType], buffers: int) -> int:
    room_bits = 8 * (request.soc.usable_ub_bytes - REPEAT_BYTES - BLOCK_BYTES)
    return max(round_down(room_bits // (8 * bytes_per_elem(dtypes, buffers) + 1), LANES), LANES)


def knob_choices(request: Request, dtypes: Sequence[DType]) -> dict[str, Sequence[int]]:
    return {
        "cores": core_choices(request.soc),
        "tile_elems": tile_choices(largest_tile(request, dtypes, 2), LANES),
        "buffers": (1, 2),
    }


def split_axis(dims: Shape, capacity: int) -> int:
    """Return the last axis that does not fit a tile together with those inside it, or 0."""
    too_large = (axis for axis in range(len(dims)) if math.prod(dims[axis:]) > capacity)
    return max(too_large, default=0)


def plan_elementwise(
    request: Request, inputs: Sequence[Spec], graph: Graph | None, fields: Mapping[str, Any]
) -> Plan:
    """Tile as 950's broadcast scheduler does, or where that is not known, in our own way."""
    shapes = tuple(spec.shape for spec in inputs)
    shape, output = result_shape(request, inputs), request.output(0)
    if output is not None and output.size != math.prod(shape):
        raise request.refusal(f"the output is {output.shape}, but the inputs broadcast to {shape}")
    dims, merged = merged_axes(shapes, shape)
    if 0 in dims:
        raise request.refusal(f"the output of {list(shapes)} is empty")
    if len(dims) > MAX_AXES:
        raise request.refusal(f"{len(dims)} axes are left after merging; the limit is {MAX_AXES}")
    dtype = inputs[0].dtype
    operands = [dtype] * (len(inputs) + 1)
    if graph is None or request.soc.arch is not Arch.A950:
        mode = None
    elif len(dims) == 1:
        mode, template = 201, "flat"
        schedule, why = _flat(request, dims[0], graph.buffers)
    elif graph.expanding_buffers is None:
        mode = None
    else:
        is_in_ub = _expands_in_ub(dims, merged, dtype)
        template = "ub_broadcast" if is_in_ub else "nddma"
        buffers = graph.expanding_buffers if is_in_ub else graph.buffers
        schedule, why = _by_axis(request, dims, buffers)
        axes = len(dims) - schedule.ubSplitAxis
        mode = (100 + axes if axes <= 4 else 109) if is_in_ub else (1 if axes <= 5 else 2)
    if mode is None:
        template = "flat"
        schedule, why = _generic(request, math.prod(dims), operands)
    split = split_along(*schedule[:3], schedule.bufferNum, schedule.blockFormer)
    needed = ub_bytes_for(split.tile_elems, operands, split.buffers)
    request.require_fit(needed, request.soc.usable_ub_bytes)
    scalar_flag = sum(1 << index for index, spec in enumerate(inputs) if spec.size == 1)
    return Plan(
        op=request.op,
        template=template,
        tiling_key=0 if mode is None else 65536 * _DTYPE_CODES[dtype] + _MODES.index(mode),
        block_dim=schedule.blockNum,
        workspace_bytes=request.soc.sys_workspace_bytes,
        fields={**fields_of(schedule), "scalarFlag": scalar_flag, "inputShapes": shapes, **fields},
        origin="generic" if mode is None else "vendor",
        why=f"the axes merge to {dims}; {why}; {schedule.blockNum} cores take up to "
        f"{schedule.blockFormer} tiles each",
        knobs=knob_choices(request, operands),
    )


def _dealt(request: Request, dims: Shape, axis: int, slices: int) -> Schedule:
    per_run = ceil_div(dims[axis], slices)
    tiles = math.prod(dims[:axis]) * per_run
    per_core = ceil_div(tiles, request.cores)
    return Schedule(
        dims=dims,
        ubSplitAxis=axis,
        ubFormer=slices,
        ubOuter=per_run,
        ubTail=last_piece(dims[axis], slices),
        blockFormer=per_core,
        blockNum=ceil_div(tiles, per_core),
        blockTail=last_piece(tiles, per_core),
        bufferNum=request.buffers(),
    )


def _flat(request: Request, elems: int, buffers: int) -> tuple[Schedule, str]:
    def fitting(ub_bytes: int) -> int:
        return max(round_down(ub_bytes // buffers, 128), 128) // _WIDE_BYTES

    tile = fitting(request.soc.ub_bytes)
    why = f"{buffers} buffers of {tile} elements fill the UB"
    busy = _dealt(request, (elems,), 0, tile).blockNum
    if busy < request.cores // 2 and tile * _WIDE_BYTES * buffers > _LEAST_WORK_BYTES:
        for_half_the_cores = round_up(2 * elems // request.cores, 128 // _WIDE_BYTES)
        tile = max(min(tile, for_half_the_cores), fitting(_LEAST_WORK_BYTES))
        why += f", but would keep only {busy} cores busy, so a tile shrinks to {tile}"
    return _dealt(request, (elems,), 0, request.tile_elems(tile, LANES)), why


def _expands_in_ub(dims: Shape, inputs: Sequence[Shape], dtype: DType) -> bool:
    row_bytes = dims[-1] * dtype.itemsize
    has_whole_rows = any(shape != dims and shape[-1] != 1 for shape in inputs)
    is_narrow_and_aligned = dtype.itemsize <= 2 and row_bytes % BLOCK_BYTES == 0
    return (has_whole_rows and row_bytes >= 4096) or is_narrow_and_aligned


def _by_axis(request: Request, dims: Shape, buffers: int) -> tuple[Schedule, str]:
    fitting = max(round_down(request.soc.ub_bytes // (buffers * _WIDE_BYTES), 256), 256)
    capacity = request.tile_elems(fitting, LANES)
    axis = split_axis(dims, capacity)
    slices = capacity // math.prod(dims[axis + 1 :])
    why = f"{buffers} buffers of {capacity} elements hold {slices} slices of axis {axis}"
    return _dealt(request, dims, axis, slices), why


def _generic(request: Request, elems: int, operands: Sequence[DType]) -> tuple[Schedule, str]:
    largest = largest_tile(request, operands, request.buffers())
    # Equal tiles, so that the last round does not leave most cores idle.
    tiles = round_up(ceil_div(elems, largest), request.cores)
    even = round_up(max(ceil_div(elems, tiles), _LEAST_WORK_BYTES // _WIDE_BYTES), LANES)
    tile = request.tile_elems(min(even, largest), LANES)
    why = f"the UB holds tiles of up to {largest} elements, and these have {tile}"
    return _dealt(request, (elems,), 0, tile), why
