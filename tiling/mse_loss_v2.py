"""MseLossV2: one contiguous range of elements for each core."""

from typing import Any, NamedTuple

import numpy as np

from ascend_sim.dtypes import BFLOAT16, FLOAT16, FLOAT32, FLOATS
from ascend_sim.opdef import (
    BLOCK_BYTES,
    Arch,
    Plan,
    Reduction,
    Request,
    Spec,
    ceil_div,
    core_choices,
    round_down,
    round_up,
    tile_choices,
)

NONE, SUM, MEAN = 0, 1, 2
"""This operator's own numbering, which is not aclnn's."""

_CODES = {Reduction.NONE: NONE, Reduction.SUM: SUM, Reduction.MEAN: MEAN}
_A2_KEY_DIGITS = {FLOAT32: 1, FLOAT16: 2, BFLOAT16: 3}
_MIN_BLOCKS_PER_CORE = 128
_MAX_RANK = 8
_MAX_SINGLE_BUFFERED = 1024
_CORE_UNIT, _TILE_UNIT = 32, 64


class Split(NamedTuple):
    """What the kernel needs of either template's fields."""

    elems: int
    core_elems: int
    """The last core takes all that is left."""
    tile_elems: int
    buffers: int
    reduction: int
    scale: float
    is_by_halves: bool


def tile(request: Request) -> Plan:
    if request.soc.arch is Arch.A310B:
        raise request.refusal("310B does not have it")
    x, target = request.input(0), request.input(1)
    is_old = request.soc.arch in (Arch.A310P, Arch.A910)
    request.require_dtype("self", x, (FLOAT32, FLOAT16) if is_old else FLOATS)
    if target.dtype is not x.dtype:
        raise request.refusal(f"self is {x.dtype}, but target is {target.dtype}")
    is_950 = request.soc.arch is Arch.A950
    if x.size == 0 or (target.shape != x.shape if is_950 else target.size != x.size):
        raise request.refusal(
            f"self {x.shape} and target {target.shape} must match, and not be empty"
        )
    reduction = _CODES[request.reduction()]
    return _tile_950(request, x, reduction) if is_950 else _tile_a2(request, x, reduction)


def _ub_bytes_per_elem(x: Spec, reduction: int, buffers: int) -> int:
    queues = 3 if reduction == NONE else 2
    return queues * buffers * x.dtype.itemsize + (0 if x.dtype is FLOAT32 else 2 * 4)


def _knobs(request: Request, largest: int, multiple: int) -> dict[str, Any]:
    return {
        "cores": core_choices(request.soc),
        "tile_elems": tile_choices(largest, multiple),
        "buffers": (1, 2),
    }


def _tile_a2(request: Request, x: Spec, reduction: int) -> Plan:
    per_block = BLOCK_BYTES // x.dtype.itemsize
    blocks, tail = divmod(x.size, per_block)
    cores = max(1, min(request.cores, ceil_div(blocks, _MIN_BLOCKS_PER_CORE)))
    core_blocks = blocks // cores
    last_blocks = core_blocks + blocks % cores
    # A reduction keeps a block for its own sums, and one for each core's.
    reserved = 0 if reduction == NONE else (cores + 1) * BLOCK_BYTES

    def largest(buffers: int) -> int:
        elems = (request.soc.ub_bytes - reserved) // _ub_bytes_per_elem(x, reduction, buffers)
        return max(round_down(elems, per_block), per_block)

    buffers = request.buffers(2 if core_blocks * per_block >= 2 * largest(1) else 1)
    tile_elems = request.tile_elems(largest(buffers), per_block)
    request.require_fit(tile_elems * _ub_bytes_per_elem(x, reduction, buffers) + reserved)
    epochs, rest = divmod(core_blocks * per_block, tile_elems)
    last_epochs, last_rest = divmod(last_blocks * per_block, tile_elems)
    workspace = request.soc.sys_workspace_bytes + 2 * BLOCK_BYTES * cores
    return Plan(
        op=request.op,
        template="halves",
        tiling_key=10 * (reduction + 1) + _A2_KEY_DIGITS[x.dtype],
        block_dim=cores,
        workspace_bytes=0 if reduction == NONE else workspace,
        fields={
            "coreNum": cores,
            "tailElems": tail,
            "bufferNum": buffers,
            "scale": 1 / x.size,
            "coreLength": core_blocks * per_block,
            "tileLength": tile_elems,
            "epochs": epochs,
            "tailTileLength": rest,
            "epochsForLastCore": last_epochs,
            "tailTileLengthForLastCore": last_rest,
            # The vendor's kernel derives these.
            "totalNum": x.size,
            "reduction": reduction,
        },
        origin="generic" if request.soc.arch is Arch.A910 else "vendor",
        why=f"{blocks} whole blocks go to {cores} cores, {core_blocks} to each and the rest to the "
        f"last; with {buffers} buffers, a tile holds up to {largest(buffers)} elements",
        knobs=_knobs(request, largest(2), per_block),
    )


def _tile_950(request: Request, x: Spec, reduction: int) -> Plan:
    if x.ndim > _MAX_RANK:
        raise request.refusal(f"self has rank {x.ndim}; the limit is {_MAX_RANK}")
    core_elems = round_up(ceil_div(x.size, request.cores), _CORE_UNIT)
    cores = ceil_div(x.size, core_elems)
    buffers = request.buffers(2 if x.size > _MAX_SINGLE_BUFFERED else 1)
    # Three queues and four temporaries, all sized for float32.
    default = round_down(request.soc.ub_bytes // 4 // (3 * buffers + 4), _TILE_UNIT)
    tile_elems = request.tile_elems(max(default, _TILE_UNIT), _TILE_UNIT)
    request.require_fit(tile_elems * _ub_bytes_per_elem(x, reduction, buffers) + BLOCK_BYTES)
    largest = (request.soc.ub_bytes - BLOCK_BYTES) // _ub_bytes_per_elem(x, reduction, 2)
    workspace = request.soc.sys_workspace_bytes + BLOCK_BYTES * cores
    return Plan(
        op=request.op,
        template="tree",
        tiling_key=256 * (buffers - 1) + x.dtype.acl_id,
        block_dim=cores,
        workspace_bytes=0 if reduction == NONE else workspace,
        fields={
            "totalNum": x.size,
            "blockFactor": core_elems,
            "ubFactor": tile_elems,
            "meanCof": float(1 / np.float32(x.size)),
            "reduction": reduction,
            "bufferNum": buffers,
        },
        why=f"{x.size} elements go to {cores} cores, {core_elems} to each; with {buffers} buffers, "
        f"a tile holds {tile_elems}",
        knobs=_knobs(request, largest, _TILE_UNIT),
    )


def split_of(plan: Plan) -> Split:
    fields = plan.fields
    is_by_halves = plan.template == "halves"
    return Split(
        elems=fields["totalNum"],
        core_elems=fields["coreLength" if is_by_halves else "blockFactor"],
        tile_elems=fields["tileLength" if is_by_halves else "ubFactor"],
        buffers=fields["bufferNum"],
        reduction=fields["reduction"],
        scale=fields["scale"] if is_by_halves and fields["reduction"] == MEAN else 1.0,
        is_by_halves=is_by_halves,
    )
