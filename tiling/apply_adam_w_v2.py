"""ApplyAdamWV2. Its inputs are var, m, v, grad, step and, for AMSGrad, max_grad_norm."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ascend_sim.dtypes import BFLOAT16, FLOAT16, FLOAT32, INT64, DType
from ascend_sim.opdef import Arch, Plan, Request, Spec, ceil_div, fields_of, last_piece, round_up
from ascend_sim.tiling.common.elementwise import LANES, knob_choices, largest_tile, ub_bytes_for

_A2_TILE_ELEMS = 2432
_KEYS = {BFLOAT16: 101, FLOAT16: 103, FLOAT32: 105}
_MIXED_KEYS = {FLOAT16: 107, BFLOAT16: 109}


class Hyperparameters(NamedTuple):
    lr: float
    beta1: float
    beta2: float
    weightDecay: float
    eps: float
    amsgrad: int
    maximize: int


def tile(request: Request) -> Plan:
    if request.soc.arch not in (Arch.A2, Arch.A950):
        raise request.refusal("it exists only on A2, A3 and 950")
    settings = Hyperparameters(
        lr=request.float_attr("lr", 0.1),
        beta1=request.float_attr("beta1", 0.1),
        beta2=request.float_attr("beta2", 0.1),
        weightDecay=request.float_attr("weight_decay", 0.1),
        eps=request.float_attr("eps", 1e-8),
        amsgrad=int(bool(request.attrs.get("amsgrad"))),
        maximize=int(bool(request.attrs.get("maximize"))),
    )
    tensors = _checked_tensors(request, needs_maximum=bool(settings.amsgrad))
    updated = ("var", "m", "v", "max_grad_norm")[: 3 + settings.amsgrad]
    # An updated tensor has a slot in each direction.
    operands = [tensors[name].dtype for name in (*updated, *updated, "grad")]
    plan = _round_robin if request.soc.arch is Arch.A2 else _ranges
    return plan(request, tensors, operands, fields_of(settings))


def _checked_tensors(request: Request, *, needs_maximum: bool) -> dict[str, Spec]:
    tensors = {name: request.input(index) for index, name in enumerate(("var", "m", "v", "grad"))}
    if maximum := request.optional_input(5):
        tensors["max_grad_norm"] = maximum
    elif needs_maximum:
        raise request.refusal("amsgrad needs max_grad_norm")
    var, step = tensors["var"], request.input(4)
    for name, spec in tensors.items():
        request.require_dtype(name, spec)
        if spec.shape != var.shape:
            raise request.refusal(f"{name} has shape {spec.shape}, but var has {var.shape}")
        if request.soc.arch is Arch.A950 and name in ("m", "v") and spec.dtype is not var.dtype:
            raise request.refusal(f"{name} is {spec.dtype}, but var is {var.dtype}")
    request.require_dtype("step", step, (FLOAT32, INT64))
    if step.size != 1:
        raise request.refusal(f"step must have one element, not shape {step.shape}")
    if var.size == 0:
        raise request.refusal("var is empty")
    return tensors


def _round_robin(
    request: Request,
    tensors: Mapping[str, Spec],
    operands: Sequence[DType],
    settings: Mapping[str, Any],
) -> Plan:
    grad = tensors["grad"]
    keys = _KEYS if all(spec.dtype is grad.dtype for spec in tensors.values()) else _MIXED_KEYS
    if grad.dtype not in keys:
        raise request.refusal("tensors of mixed dtypes need a float16 or bfloat16 grad")
    key = keys[grad.dtype] + (request.input(4).dtype is INT64)
    tile_elems, buffers = request.tile_elems(_A2_TILE_ELEMS, LANES), request.buffers()
    # The vendor's tile ignores the size of the UB, so our kernel may have to take it in pieces.
    piece = tile_elems
    if (
        not request.knobs.tile_elems
        and ub_bytes_for(piece, operands, buffers) > request.soc.ub_bytes
    ):
        piece = largest_tile(request, operands, buffers)
    request.require_fit(ub_bytes_for(piece, operands, buffers))
    tiles = ceil_div(grad.size, tile_elems)
    cores = min(tiles, request.cores)
    return Plan(
        op=request.op,
        template="round_robin",
        tiling_key=key,
        block_dim=cores,
        workspace_bytes=request.soc.sys_workspace_bytes,
        fields={
            "tilingKey": key,
            "totalCoreNum": request.cores,
            "usedCoreNum": cores,
            "numPerLoop": tile_elems,
            "numLastLoop": last_piece(grad.size, tile_elems),
            "loopNumPerCore": ceil_div(tiles, request.cores) - 1,
            "handleExtraLoopCoreNum": last_piece(tiles, request.cores),
            "isBfloat16": int(grad.dtype is BFLOAT16),
            "totalNum": grad.size,
            **({"numPerPiece": piece} if piece < tile_elems else {}),
            "bufferNum": buffers,
            **settings,
        },
        why=f"{tiles} tiles of {tile_elems} elements are dealt in turn to {cores} cores",
        knobs=knob_choices(request, operands),
    )


def _ranges(
    request: Request,
    tensors: Mapping[str, Spec],
    operands: Sequence[DType],
    settings: Mapping[str, Any],
) -> Plan:
    """The cores follow 950's element-wise scheduler. The tile is as large as our kernel allows."""
    elems, buffers = tensors["var"].size, request.buffers()
    narrowest = min(dtype.itemsize for dtype in operands)
    cores = request.knobs.cores or min(request.cores, ceil_div(elems * narrowest, 4096))
    per_core = round_up(ceil_div(elems, cores), 512)
    block_dim = ceil_div(elems, per_core)
    tile_elems = request.tile_elems(largest_tile(request, operands, buffers), LANES)
    request.require_fit(ub_bytes_for(tile_elems, operands, buffers))
    return Plan(
        op=request.op,
        template="ranges",
        tiling_key=2 * settings["amsgrad"],
        block_dim=block_dim,
        workspace_bytes=request.soc.sys_workspace_bytes,
        fields={
            "coreNum": cores,
            "blockFormer": per_core,
            "blockNum": block_dim,
            "blockTail": last_piece(elems, per_core),
            "ubFormer": tile_elems,
            "gt": -1.0 if settings["maximize"] else 1.0,
            "totalNum": elems,
            "bufferNum": buffers,
            **settings,
        },
        origin="generic",
        why=f"{block_dim} cores take {per_core} elements each, in tiles of {tile_elems}",
        knobs=knob_choices(request, operands),
    )
