"""aclnnSoftMarginLossBackward."""

from ascend_sim.opdef import Arch, KernelOp, Program, Reduction, Traits, Value, operator
from ascend_sim.ops.common.conversions import launch_promoted
from ascend_sim.ops.common.loss_gradients import checked_output, loss_example
from ascend_sim.ops.common.promotion import floats_on
from ascend_sim.references import soft_margin_loss_backward as reference
from ascend_sim.tiling.soft_margin_loss_grad import tile

_KERNEL_OP = KernelOp(
    "soft_margin_loss_grad", tile, "ascend_sim.kernels.soft_margin_loss_grad:dispatch", is_pure=True
)
_DTYPES = floats_on(Arch.A950, Arch.A2, Arch.A910)


@operator(
    Traits(
        aclnn_name="SoftMarginLossBackward",
        outputs=("out",),
        dtypes=_DTYPES,
        reference=reference,
        example=loss_example(),
    )
)
def soft_margin_loss_backward(
    program: Program, grad_output: Value, self: Value, target: Value, reduction: Reduction
) -> Value:
    """The gradient of log(1 + exp(-self * target)). It is NaN where the exponential overflows."""
    dtypes = _DTYPES[program.soc.arch]
    out, dtype = checked_output(program, "out", dtypes, grad_output, self, target)
    inputs, attrs = (self, target, grad_output), {"reduction": str(reduction)}
    return launch_promoted(program, _KERNEL_OP, inputs, dtype, out, attrs)
