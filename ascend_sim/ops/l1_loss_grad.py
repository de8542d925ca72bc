"""aclnnL1LossBackward."""

from ascend_sim.dtypes import listed
from ascend_sim.opdef import Arch, KernelOp, Program, Reduction, Spec, Traits, Value, operator
from ascend_sim.ops.common.conversions import launch_promoted
from ascend_sim.ops.common.loss_gradients import loss_example
from ascend_sim.ops.common.promotion import (
    common_shape,
    floats_on,
    promoted_dtype,
    require_castable,
)
from ascend_sim.references import l1_loss_backward as reference
from ascend_sim.tiling.l1_loss_grad import tile

_KERNEL_OP = KernelOp(
    "l1_loss_grad", tile, "ascend_sim.kernels.l1_loss_grad:dispatch", is_pure=True
)
_DTYPES = floats_on(Arch.A950, Arch.A2, Arch.A310P, Arch.A910)


@operator(
    Traits(
        aclnn_name="L1LossBackward",
        outputs=("grad_input",),
        dtypes=_DTYPES,
        reference=reference,
        example=loss_example(),
    )
)
def l1_loss_backward(
    program: Program, grad_output: Value, self: Value, target: Value, reduction: Reduction
) -> Value:
    """The gradient of |self - target|. It has the shape that all three tensors broadcast to."""
    inputs = grad_output, self, target
    dtype, allowed = promoted_dtype(program, *inputs), _DTYPES[program.soc.arch]
    if dtype not in allowed:
        raise program.refusal(
            f"the inputs promote to {dtype}; {program.soc.name} takes {listed(allowed)}"
        )
    shape = common_shape(program, *inputs)
    grad_input = program.output("grad_input", Spec(shape, dtype), any_dtype=True)
    require_castable(program, dtype, grad_input)
    attrs = {"reduction": str(reduction), "mean_shape": shape}
    return launch_promoted(program, _KERNEL_OP, inputs, dtype, grad_input, attrs)
