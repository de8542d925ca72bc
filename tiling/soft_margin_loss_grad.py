"""SoftMarginLossGrad. Its inputs are the prediction, the label and the gradient."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ascend_sim.opdef import (
    BLOCK_BYTES,
    Arch,
    Plan,
    Reduction,
    Request,
    Shape,
    Spec,
    ceil_div,
    fields_of,
    last_piece,
    round_down,
)
from ascend_sim.tiling.common.broadcast import broadcast_shape, padded, strides_of
from ascend_sim.tiling.common.elementwise import (
    LANES,
    MAX_AXES,
    knob_choices,
    largest_tile,
    plan_elementwise,
    result_shape,
    split_axis,
    ub_bytes_for,
)

_BUFFERS = 8


class Tiling(NamedTuple):
    """A tile is `a_i` slices of one axis. Shapes and `axis` are padded to rank 4 or 8."""

    axis: int = 0
    a_i: int = 0
    a_o: int = 0
    a_i_tail: int = 0
    num_cores: int = 0
    total_tiles: int = 0
    tiles_main: int = 0
    cores_tail: int = 0
    rank: int = 0
    per_buf_bytes: int = 0
    cof_is_mean: int = 0
    total_num: int = 0
    num_inputs: int = 0
    num_outputs: int = 0
    max_bro_shape: Shape = ()
    input_shapes: tuple[Shape, ...] = ()
    output_shapes: tuple[Shape, ...] = ()
    input_strides: tuple[Shape, ...] = ()
    output_strides: tuple[Shape, ...] = ()
    # The vendor's kernel has this built in.
    buffer_num: int = 0


def tile(request: Request) -> Plan:
    inputs = [request.input(index) for index in range(3)]
    is_mean = int(request.reduction() is Reduction.MEAN)
    shape = result_shape(request, inputs)
    if request.soc.arch is not Arch.A950:
        fields = {"cof_is_mean": is_mean, "total_num": math.prod(shape)}
        return plan_elementwise(request, inputs, None, fields)
    tiling = Tiling() if 0 in shape else _tiling(request, inputs, is_mean)
    why = (
        f"a buffer of {tiling.per_buf_bytes} bytes holds {tiling.a_i} slices of axis "
        f"{tiling.axis} of {tiling.max_bro_shape}; {tiling.total_tiles} tiles go evenly to "
        f"{tiling.num_cores} cores"
    )
    return Plan(
        op=request.op,
        template="by_axis",
        tiling_key=int(tiling.rank > 4),
        block_dim=max(tiling.num_cores, 1),
        workspace_bytes=0,
        fields=fields_of(tiling),
        why=why if tiling.total_num else f"the output {shape} is empty",
        knobs=knob_choices(request, [inputs[0].dtype] * 4),
    )


def _without_unit_axes(inputs: Sequence[Spec]) -> list[Shape]:
    rank = max(spec.ndim for spec in inputs)
    axes = zip(*(padded(spec.shape, rank) for spec in inputs), strict=True)
    kept = [axis for axis in axes if set(axis) != {1}] or [(1,) * len(inputs)]
    return list(zip(*kept, strict=True))


def _tiling(request: Request, inputs: Sequence[Spec], is_mean: int) -> Tiling:
    shapes = _without_unit_axes(inputs)
    dims = broadcast_shape(shapes) or ()
    if len(dims) > MAX_AXES:
        raise request.refusal(f"the shape {dims} has more than {MAX_AXES} axes")
    per_buffer = round_down(request.soc.ub_bytes // _BUFFERS, BLOCK_BYTES)
    buffers, operands = request.buffers(1), [inputs[0].dtype] * 4
    fitting = per_buffer // 4 if buffers == 1 else largest_tile(request, operands, buffers)
    capacity = request.tile_elems(fitting, LANES)
    axis = split_axis(dims, capacity)
    inner = math.prod(dims[axis + 1 :])
    slices = min(capacity // inner, dims[axis])
    request.require_fit(ub_bytes_for(slices * inner, operands, buffers))
    per_run = ceil_div(dims[axis], slices)
    tiles = per_run * math.prod(dims[:axis])
    cores = min(tiles, request.cores)
    rank = 4 if len(dims) <= 4 else MAX_AXES
    output, *shapes = (padded(shape, rank) for shape in (dims, *shapes))
    return Tiling(
        axis=axis + rank - len(dims),
        a_i=slices,
        a_o=per_run,
        a_i_tail=last_piece(dims[axis], slices),
        num_cores=cores,
        total_tiles=tiles,
        tiles_main=tiles // cores,
        cores_tail=tiles % cores,
        rank=len(dims),
        per_buf_bytes=4 * capacity,
        cof_is_mean=is_mean,
        total_num=math.prod(dims),
        num_inputs=len(inputs),
        num_outputs=1,
        max_bro_shape=output,
        input_shapes=tuple(shapes),
        output_shapes=(output,),
        input_strides=tuple(map(strides_of, shapes)),
        output_strides=(strides_of(output),),
        buffer_num=buffers,
    )
