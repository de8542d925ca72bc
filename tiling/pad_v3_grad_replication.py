"""PadV3GradReplication: edge padding of volumes on A2, and of any rank on 950."""

import math
from typing import Any, NamedTuple

from ascend_sim.opdef import (
    BLOCK_BYTES,
    Arch,
    Plan,
    Request,
    Spec,
    ceil_div,
    last_piece,
    round_up,
)
from ascend_sim.tiling.common.pad_folds import Folds, fit_buffers
from ascend_sim.tiling.common.pad_replication_950 import tile_950
from ascend_sim.tiling.common.pads import DTYPE_CODES, Axis, Mode, pad_values

_MAX_ADD_LINES = 65535
_MAX_MOVE_LINES = 4095


class _Packing(NamedTuple):
    """Lines per tile (0 if each line is cut), full tiles, and what is left over."""

    edgeCount: int
    tileCount: int
    additionalCount: int


def tile(request: Request) -> Plan:
    if request.soc.arch is Arch.A950:
        return tile_950(request)
    if request.soc.arch is not Arch.A2:
        raise request.refusal("it exists only on A2, A3 and 950")
    x = request.input(0)
    request.require_dtype("x", x)
    if x.ndim not in (4, 5):
        raise request.refusal(f"x has shape {x.shape}; its rank must be 4 or 5")
    if x.size == 0:
        raise request.refusal(f"x {x.shape} is empty")
    cubes = math.prod(x.shape[:-3])
    per_core = ceil_div(cubes, request.cores)
    fields = _fields(request, x, cubes, per_core)
    buffers, knobs = fit_buffers(request, x, request.soc.ub_bytes)
    block_dim = fields["realUsedCoreNum"]
    return Plan(
        op=request.op,
        template="cubes",
        tiling_key=DTYPE_CODES[x.dtype],
        block_dim=block_dim,
        workspace_bytes=4 * fields["workspaceSize"] + request.soc.sys_workspace_bytes,
        fields=fields | buffers,
        why=f"{cubes} volumes go whole to {block_dim} cores, {per_core} each",
        knobs=knobs,
    )


def _axes(request: Request, x: Spec) -> tuple[list[Axis], tuple[int, ...]]:
    """Return the last three axes of x, and y's extents on them, which are trusted if declared."""
    pads = pad_values(request)
    if len(pads) < 10:
        raise request.refusal(f"it needs 10 pads, even at rank 4, not {len(pads)}")
    axes = list(map(Axis, x.shape[-3:], pads[4::2], pads[5::2]))
    y = request.output(0)
    sizes = tuple(axis.unpadded for axis in axes) if y is None else y.shape[-3:]
    if len(sizes) < 3 or min(sizes) < 0:
        raise request.refusal(f"y must end in three extents of 0 or more, not {sizes}")
    # Both pads of a single element fold onto it, so they count as one.
    return [
        Axis(axis.extent, axis.leading + axis.trailing, 0) if size == 1 else axis
        for axis, size in zip(axes, sizes, strict=True)
    ], sizes


def _interior(axis: Axis) -> int:
    """Return the indices of x that are neither a pad nor the border that a pad folds onto."""
    rims = sum(pad + 1 for pad in (axis.leading, axis.trailing) if pad)
    return max(axis.extent - rims, 0)


def _fields(request: Request, x: Spec, cubes: int, per_core: int) -> dict[str, Any]:
    axes, sizes = _axes(request, x)
    depth, height, width = x.shape[-3:]
    rows, columns = _interior(axes[1]), _interior(axes[2])
    y_plane = sizes[1] * sizes[2]
    unit = BLOCK_BYTES * 4 // x.dtype.itemsize
    move_blocks = request.soc.ub_bytes // unit
    add_blocks = move_blocks // 3
    add_elems, move_elems = add_blocks * unit // 4, move_blocks * unit // 4

    def pack(count: int, length: int, room: int, limit: int) -> _Packing:
        if length == 0 or length > room:
            return _Packing(0, *divmod(length, room))
        lines = min(room // round_up(length, BLOCK_BYTES // x.dtype.itemsize), limit)
        if lines == 0:
            raise request.refusal(f"a buffer of {room} holds no aligned line of {length}")
        return _Packing(lines, *divmod(count, lines))

    packings = {"innerTiling": pack(rows, columns, move_elems, _MAX_MOVE_LINES)}
    for suffix, count in (("", per_core), ("LastCore", last_piece(cubes, per_core))):
        packings |= {
            f"topTiling{suffix}": pack(count * depth, width, add_elems, _MAX_ADD_LINES),
            f"leftTiling{suffix}": pack(count * depth, rows, add_blocks, _MAX_ADD_LINES),
            f"cornerTiling{suffix}": _Packing(0, *divmod(count * depth, add_blocks)),
            f"paddingLayerTiling{suffix}": pack(count, y_plane, move_elems, _MAX_MOVE_LINES),
        }
    return {
        "addTensorBlockNum": add_blocks,
        "addTensorByteSize": add_blocks * unit,
        "addTensorSize": add_elems,
        "moveTensorBlockNum": move_blocks,
        "moveTensorByteSize": move_blocks * unit,
        "moveTensorSize": move_elems,
        "inputShape": (cubes, depth, height, width),
        "inputSize": x.size,
        "cubeInputSize": depth * height * width,
        "layerInputSize": height * width,
        "cubeNumEachCore": per_core,
        "realUsedCoreNum": ceil_div(cubes, per_core),
        "cubeNumLastCore": last_piece(cubes, per_core),
        "outputShape": (cubes, *sizes),
        "outputSize": y.size if (y := request.output(0)) else cubes * math.prod(sizes),
        "cubeOutputSize": math.prod(sizes),
        "layerOutputSize": y_plane,
        "paddings": tuple(pad for axis in axes[::-1] for pad in (axis.leading, axis.trailing)),
        "topSize": width,
        "totalTopInputSizeEachCube": depth * width,
        "leftSize": rows,
        "totalLeftInputSizeEachCube": depth * rows,
        "innerRowLength": columns,
        "topToBottomSize": (height - axes[1].trailing - 1) * width,
        "topResultSize": cubes * depth * width,
        "leftToRightSize": width - axes[2].trailing - 1,
        "leftResultSize": cubes * depth * rows,
        "workspaceSize": 2 * cubes * (depth * width + depth * rows + y_plane),
    } | {
        f"{name}.{part}": value
        for name, packing in packings.items()
        for part, value in packing._asdict().items()
    }


def folds_of(plan: Plan) -> Folds:
    cubes, *extents = plan.fields["inputShape"]
    pads = plan.fields["paddings"]
    width, height, depth = map(Axis, extents[::-1], pads[0::2], pads[1::2])
    return Folds(depth, height, width, int(Mode.EDGE), cubes, plan.fields["cubeNumEachCore"], 0)
