"""aclnnSmoothL1LossBackward."""

from ascend_sim._base.reduction import Reduction
from ascend_sim._base.soc import Arch
from ascend_sim._reference.elementwise import smooth_l1_loss_backward as reference
from ascend_sim.ops._conversions import launch_promoted
from ascend_sim.ops._loss_gradients import checked_output, loss_example
from ascend_sim.ops._operator import Traits, operator
from ascend_sim.ops._program import Program, Value
from ascend_sim.ops._promotion import floats_on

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
    return launch_promoted(program, "smooth_l1_loss_grad_v2", inputs, dtype, grad_input, attrs)
