"""aclnnNLLLossBackward and aclnnNLLLoss2dBackward."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from ascend_sim.dtypes import INT64
from ascend_sim.opdef import (
    Arch,
    Example,
    KernelOp,
    Program,
    Reduction,
    Sample,
    Shape,
    Spec,
    Traits,
    Value,
    as_reduction,
    operator,
)
from ascend_sim.ops.common.class_indices import require_classes
from ascend_sim.ops.common.conversions import cast_into
from ascend_sim.ops.common.promotion import floats_on, require_castable
from ascend_sim.references import nll_loss_backward as reference
from ascend_sim.tiling.nll_loss_grad import TARGET_DTYPES, tile

_KERNEL_OP = KernelOp(
    "nll_loss_grad", tile, "ascend_sim.kernels.nll_loss_grad:dispatch", is_pure=True
)
_DTYPES = floats_on(Arch.A950, Arch.A2, Arch.A910)


class _Call(NamedTuple):
    grad_output: Value
    x: Value
    target: Value
    weight: Value
    reduction: Reduction
    ignore_index: int
    total_weight: Value


def _positions(shape: Shape) -> Shape:
    """Return the shape of the targets: that of the input without its axis of classes."""
    return shape[:1] + shape[2:] if len(shape) > 1 else ()


def _classes(shape: Shape) -> int:
    return math.prod(shape[1:2] or shape)


def _traits(aclnn_name: str, shape: Shape) -> Traits:
    def tensors(x: Spec, attrs: Mapping[str, Any]) -> dict[str, Sample]:
        is_reduced = as_reduction(attrs["reduction"]) is not Reduction.NONE
        positions, classes = _positions(x.shape), _classes(x.shape)
        return {
            "grad_output": Sample(Spec(() if is_reduced else positions, x.dtype)),
            "self": Sample(x),
            "target": Sample(Spec(positions, INT64), 0, max(classes - 1, 0)),
            "weight": Sample(Spec(classes, x.dtype), 0.0, 1.0),
            "total_weight": Sample(Spec((), x.dtype), 1.0, 100.0),
        }

    example = Example(
        shape=shape, attrs={"reduction": "mean", "ignore_index": -100}, tensors=tensors
    )
    return Traits(
        aclnn_name=aclnn_name,
        outputs=("out",),
        dtypes=_DTYPES,
        reference=reference,
        index_inputs=("target",),
        example=example,
    )


@operator(_traits("NLLLossBackward", (1024, 1000)))
def nll_loss_backward(
    program: Program,
    grad_output: Value,
    self: Value,
    target: Value,
    weight: Value,
    reduction: Reduction,
    ignore_index: int,
    total_weight: Value,
) -> Value:
    """The gradient of the negative log-likelihood of `self`, which is (N, C) or (C,).

    Only the shape and dtype of `self` matter. A mean divides by `total_weight` as it is given.
    """
    call = _Call(grad_output, self, target, weight, reduction, ignore_index, total_weight)
    _check(program, call, (1, 2))
    if weight.ndim != 1:
        raise program.refusal(f"weight has shape {weight.shape}, and must have rank 1")
    out = program.output("out", self.spec, any_dtype=True)
    require_castable(program, self.dtype, out)
    if program.device.strict:
        _require_classes(program, call, "; Device(strict=False) gives such a row zeros")
    return _launch(program, call, out)


@operator(_traits("NLLLoss2dBackward", (4, 21, 128, 96)))
def nll_loss2d_backward(
    program: Program,
    grad_output: Value,
    self: Value,
    target: Value,
    weight: Value,
    reduction: Reduction,
    ignore_index: int,
    total_weight: Value,
) -> Value:
    """As `nll_loss_backward`, for `self` of shape (N, C, H, W) and a target of (N, H, W)."""
    call = _Call(grad_output, self, target, weight, reduction, ignore_index, total_weight)
    _check(program, call, (4,))
    out = program.output("out", self.spec)
    _require_classes(program, call, "")
    return _launch(program, call, out)


def _check(program: Program, call: _Call, ranks: tuple[int, ...]) -> None:
    grad_output, x, target, weight, reduction, ignore_index, total_weight = call
    program.require_dtype(x, _DTYPES[program.soc.arch])
    program.require_dtype(target, TARGET_DTYPES)
    for value in (grad_output, weight, total_weight):
        if value.dtype is not x.dtype:
            raise program.refusal(f"{value.name} is {value.dtype}, but self is {x.dtype}")
    if x.ndim not in ranks:
        allowed = " or ".join(map(str, ranks))
        raise program.refusal(f"self has shape {x.shape}; its rank must be {allowed}")
    positions, classes = _positions(x.shape), _classes(x.shape)
    if target.shape != positions and not (x.ndim == 1 and target.shape == x.shape):
        raise program.refusal(f"target is {target.shape}, but self {x.shape} needs {positions}")
    if reduction is Reduction.NONE and x.ndim > 1:
        if grad_output.shape != positions:
            raise program.refusal(f"grad_output is {grad_output.shape}, but target is {positions}")
    elif grad_output.size != 1 or grad_output.ndim > 1:
        raise program.refusal(f"grad_output is {grad_output.shape}, and must be () or (1,)")
    if weight.size != classes:
        raise program.refusal(f"weight is {weight.shape}, but there are {classes} classes")
    if total_weight.size != 1:
        raise program.refusal(f"total_weight is {total_weight.shape}, and must have one element")
    if not -(1 << 63) <= ignore_index < 1 << 63:
        raise program.refusal(f"ignore_index {ignore_index} does not fit int64")


def _require_classes(program: Program, call: _Call, remedy: str) -> None:
    targets, classes = call.target.values(), _classes(call.x.shape)
    if targets is None or call.x.size == 0:
        return
    if call.x.ndim == 1 and targets.ndim == 1:
        targets = targets[:1]
    if targets.min() >= 0 and int(targets.max()) < classes:
        return
    require_classes(program, call.target, targets, classes, call.ignore_index, remedy)


def _launch(program: Program, call: _Call, out: Value) -> Value:
    if out.size == 0:
        return out
    inputs = [call.grad_output, call.target, call.weight, call.total_weight]
    attrs = {"reduction": str(call.reduction), "ignore_index": call.ignore_index}
    result = Value("result", call.x.spec)
    specs = [value.spec for value in (call.x, *inputs)]
    program.launch(program.plan(_KERNEL_OP, specs, [result.spec], attrs), inputs, [result])
    return cast_into(program, result, out)
