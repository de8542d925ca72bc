"""aclnnMseLoss and aclnnMseLossOut, which differ in what they reduce."""

from collections.abc import Callable, Mapping
from typing import Any

from ascend_sim import references
from ascend_sim.dtypes import DType
from ascend_sim.opdef import (
    Arch,
    Example,
    Expected,
    KernelOp,
    Program,
    Reduction,
    Sample,
    Shape,
    Spec,
    Traits,
    Value,
    operator,
)
from ascend_sim.ops.common.conversions import cast_into, cast_to
from ascend_sim.ops.common.promotion import common_shape, floats_on, promoted_dtype
from ascend_sim.ops.common.reduction_losses import launch_reducing, reduce_nothing
from ascend_sim.tiling import broadcast_to, reduce_first_axis
from ascend_sim.tiling.mse_loss_v2 import tile

_KERNEL_OP = KernelOp("mse_loss_v2", tile, "ascend_sim.kernels.mse_loss_v2:dispatch", is_pure=True)
_BROADCAST_TO = KernelOp(
    "broadcast_to", broadcast_to.tile, "ascend_sim.kernels.broadcast_to:dispatch", is_pure=True
)
_REDUCE_FIRST_AXIS = KernelOp(
    "reduce_first_axis",
    reduce_first_axis.tile,
    "ascend_sim.kernels.reduce_first_axis:dispatch",
    is_pure=True,
)
_DTYPES = floats_on(Arch.A950, Arch.A2, Arch.A310P, Arch.A910)


def _tensors(x: Spec, attrs: Mapping[str, Any]) -> dict[str, Sample]:
    return {"self": Sample(x), "target": Sample(x)}


def _traits(aclnn_name: str, reference: Callable[..., Expected]) -> Traits:
    return Traits(
        aclnn_name=aclnn_name,
        outputs=("out",),
        dtypes=_DTYPES,
        reference=reference,
        example=Example(shape=(256, 4096), attrs={"reduction": "mean"}, tensors=_tensors),
    )


@operator(_traits("MseLoss", references.mse_loss))
def mse_loss(program: Program, self: Value, target: Value, reduction: Reduction) -> Value:
    """The squared differences of two tensors that broadcast, or the mean or sum of them all."""
    terms = _checked_terms(program, self, target)
    out = _output(program, terms.shape if reduction is Reduction.NONE else (), terms.dtype)
    if terms.size == 0:
        return reduce_nothing(program, out, reduction)
    return cast_into(program, _launch(program, self, target, terms, reduction), out)


@operator(_traits("MseLossOut", references.mse_loss_out))
def mse_loss_out(program: Program, self: Value, target: Value, reduction: Reduction) -> Value:
    """As `mse_loss`, but a mean or sum is over axis 0 only, of squares that are already rounded."""
    terms = _checked_terms(program, self, target)
    shape = terms.shape if reduction is Reduction.NONE else terms.shape[1:]
    out = _output(program, shape, terms.dtype)
    if terms.size == 0:
        return reduce_nothing(program, out, reduction) if out.given is None else out
    squares = _launch(program, self, target, terms, Reduction.NONE)
    if reduction is Reduction.NONE:
        return cast_into(program, squares, out)
    result = Value("result", Spec(shape, terms.dtype))
    attrs = {"reduction": str(reduction)}
    plan = program.plan(_REDUCE_FIRST_AXIS, [terms], [result.spec], attrs, is_main=False)
    program.launch(plan, [squares], [result])
    return cast_into(program, result, out)


def _checked_terms(program: Program, self: Value, target: Value) -> Spec:
    """Return the shape and type of the squared differences."""
    for value in (self, target):
        program.require_dtype(value, _DTYPES[program.soc.arch])
    return Spec(common_shape(program, self, target), promoted_dtype(program, self, target))


def _output(program: Program, shape: Shape, dtype: DType) -> Value:
    out = program.output("out", Spec(shape, dtype), any_dtype=True)
    program.require_dtype(out, _DTYPES[program.soc.arch])
    return out


def _expanded(program: Program, value: Value, terms: Spec) -> Value:
    value = cast_to(program, value, terms.dtype)
    if value.size == terms.size:
        return value
    expanded = Value(value.name, terms)
    plan = program.plan(_BROADCAST_TO, [value.spec], [terms], {}, is_main=False)
    program.launch(plan, [value], [expanded])
    return expanded


def _launch(
    program: Program, self: Value, target: Value, terms: Spec, reduction: Reduction
) -> Value:
    operands = [_expanded(program, value, terms) for value in (self, target)]
    result = Value("result", terms if reduction is Reduction.NONE else Spec((), terms.dtype))
    plan = program.plan(_KERNEL_OP, [terms, terms], [result.spec], {"reduction": str(reduction)})
    launch_reducing(program, plan, operands, [result])
    return result
