"""aclnnLeakyReluBackward."""

from functools import partial
from typing import Any

import numpy as np

from ascend_sim.dtypes import (
    BOOL,
    FLOAT64,
    INT8,
    INT16,
    INT32,
    INT64,
    UINT8,
    find_dtype,
    listed,
)
from ascend_sim.opdef import (
    Arch,
    Array,
    Example,
    KernelOp,
    Packed,
    Program,
    Sample,
    Spec,
    Traits,
    Value,
    array_of,
    is_tensor,
    operator,
)
from ascend_sim.ops.common.conversions import cast_into, cast_to, launch_promoted
from ascend_sim.ops.common.promotion import (
    common_shape,
    floats_on,
    promoted_dtype,
    require_castable,
)
from ascend_sim.references import leaky_relu_backward as reference
from ascend_sim.tiling.common.broadcast import merged_axes
from ascend_sim.tiling.leaky_relu_grad import tile

_KERNEL_OP = KernelOp(
    "leaky_relu_grad", tile, "ascend_sim.kernels.leaky_relu_grad:dispatch", is_pure=True
)
_DTYPES = {
    arch: (*floats, FLOAT64)
    for arch, floats in floats_on(Arch.A950, Arch.A2, Arch.A310P, Arch.A910).items()
}
_WHOLE_SLOPES = (BOOL, INT8, UINT8, INT16, INT32, INT64)
_AICPU_MAX_AXES = 5


@operator(
    Traits(
        aclnn_name="LeakyReluBackward",
        outputs=("out",),
        dtypes=_DTYPES,
        reference=reference,
        example=Example(
            shape=(1024, 1024),
            attrs={"negative_slope": 0.01},
            tensors=lambda x, attrs: {"grad_output": Sample(x), "self": Sample(x)},
        ),
    )
)
def leaky_relu_backward(
    program: Program,
    grad_output: Value,
    self: Value,
    negative_slope: float | np.generic,
    self_is_result: bool = False,
) -> Value:
    """`grad_output` where `self` is positive, and elsewhere its product with the slope.

    The tensors are broadcast and promoted, and the slope is rounded to float32. `self_is_result`
    says that `self` is the forward pass's output, which rules out a negative slope.
    """
    for value in (grad_output, self):
        program.require_dtype(value, _DTYPES[program.soc.arch])
    slope = _checked_slope(program, negative_slope)
    dtype = promoted_dtype(program, grad_output, self)
    shape = common_shape(program, grad_output, self)
    out = program.output("out", Spec(shape, dtype), any_dtype=True)
    if self_is_result and slope < 0:
        raise program.refusal(
            f"negative_slope is {slope}; with self_is_result it must not be negative, since the "
            "result would not tell the input's sign"
        )
    require_castable(program, dtype, out)
    if program.device.strict and out.dtype not in _DTYPES[program.soc.arch]:
        raise program.refusal(
            f"out is {out.dtype}, not one of {listed(_DTYPES[program.soc.arch])}; "
            "Device(strict=False) accepts a complex one too"
        )
    if dtype is FLOAT64 and out.size:
        return cast_into(program, _on_aicpu(program, grad_output, self, slope, out), out)
    attrs = {"negative_slope": slope}
    return launch_promoted(program, _KERNEL_OP, [grad_output, self], dtype, out, attrs)


def _has_value(given: object) -> bool:
    return np.isscalar(given) or (is_tensor(given) and not isinstance(given, Spec | Packed))


def _checked_slope(program: Program, given: Any) -> float:
    allowed = (*_DTYPES[program.soc.arch], *_WHOLE_SLOPES)
    scalar = array_of(given) if _has_value(given) else given
    is_scalar = isinstance(scalar, np.ndarray | np.generic) and scalar.size == 1
    if not is_scalar or find_dtype(scalar.dtype) not in allowed:
        raise program.refusal(
            f"negative_slope must be a scalar of {listed(allowed)}, not {given!r}"
        )
    slope: float = scalar.item()
    return slope


def _on_aicpu(program: Program, grad_output: Value, self: Value, slope: float, out: Value) -> Value:
    dims, _ = merged_axes([grad_output.shape, self.shape], out.shape)
    if len(dims) > _AICPU_MAX_AXES:
        raise program.refusal(
            f"{grad_output.shape} and {self.shape} broadcast on {len(dims)} alternating axes; "
            f"in float64 the limit is {_AICPU_MAX_AXES}"
        )
    inputs = [cast_to(program, value, FLOAT64) for value in (grad_output, self)]
    result = Value("result", Spec(out.shape, FLOAT64))
    program.on_aicpu("leaky_relu_grad", partial(_in_float64, slope), inputs, [result])
    return result


@np.errstate(all="ignore")
def _in_float64(slope: float, gradients: Array, features: Array, backprops: Array) -> None:
    np.multiply(gradients, np.float32(slope), out=backprops)
    np.copyto(backprops, gradients, where=features > 0)
