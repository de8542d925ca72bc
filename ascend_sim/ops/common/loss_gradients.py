"""The contract that the element-wise loss gradients share."""

from collections.abc import Mapping
from typing import Any

from ascend_sim.dtypes import DType
from ascend_sim.opdef import Example, Program, Reduction, Sample, Spec, Value, as_reduction
from ascend_sim.ops.common.promotion import common_shape, promoted_dtype


def checked_output(
    program: Program,
    name: str,
    dtypes: tuple[DType, ...],
    grad_output: Value,
    self: Value,
    target: Value,
) -> tuple[Value, DType]:
    """Check four float tensors, and return the output and the type to compute in."""
    inputs = grad_output, self, target
    for value in inputs:
        program.require_dtype(value, dtypes)
    dtype = promoted_dtype(program, *inputs)
    output = program.output(name, Spec(common_shape(program, *inputs), dtype), any_dtype=True)
    program.require_dtype(output, dtypes)
    for value in (self, target):
        if value.ndim == 0 and program.device.strict:
            raise program.refusal(
                f"{value.name} has rank 0, and needs 1 to 8; Device(strict=False) accepts rank 0"
            )
    return output, dtype


def loss_example(**attrs: Any) -> Example:
    def tensors(x: Spec, attrs: Mapping[str, Any]) -> dict[str, Sample]:
        is_reduced = as_reduction(attrs["reduction"]) is not Reduction.NONE
        gradient = Spec((), x.dtype) if is_reduced else x
        return {"grad_output": Sample(gradient), "self": Sample(x), "target": Sample(x)}

    return Example(shape=(1024, 1024), attrs={"reduction": "mean", **attrs}, tensors=tensors)
