"""aclnnSmoothL1LossBackward."""

from ascend_sim.opdef import Arch, KernelOp, Program, Reduction, Traits, Value, operator
from ascend_sim.ops.common.conversions import launch_promoted
from ascend_sim.ops.common.loss_gradients import checked_output, loss_example
from ascend_sim.ops.common.promotion import floats_on
from ascend_sim.references import smooth_l1_loss_backward as reference
from ascend_sim.tiling.smooth_l1_loss_grad_v2 import tile

_KERNEL_OP = KernelOp(
    "smooth_l1_loss_grad_v2",
    tile,
    "ascend_sim.kernels.smooth_l1_loss_grad_v2:dispatch",
    is_pure=True,
)
_DTYPES = floats_on(Arch.A950, Arch.A2, Arch.A310P, Arch.A910)


@operator(
    Traits(
        aclnn_name="SmoothL1LossBackward",
        outputs=("grad_input",),
        dtypes=_DTYPES,
        reference=reference,
        example=loss_example(beta=1.0),
    )
)
def smooth_l1_loss_backward(
    program: Program,
    grad_output: Value,
    self: Value,
    target: Value,
    reduction: Reduction,
    beta: float,
) -> Value:
    """The gradient of the L1 loss that is quadratic within `beta` of the target.

    A mean divides by the size of `self` before it is broadcast.
    """
    dtypes = _DTYPES[program.soc.arch]
    grad_input, dtype = checked_output(program, "grad_input", dtypes, grad_output, self, target)
    if not beta >= 0:
        raise program.refusal(f"beta must be 0 or more, not {beta}")
    inputs, attrs = (self, target, grad_output), {"reduction": str(reduction), "sigma": beta}
    return launch_promoted(program, _KERNEL_OP, inputs, dtype, grad_input, attrs)
