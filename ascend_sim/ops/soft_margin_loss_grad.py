"""aclnnSoftMarginLossBackward."""

from ascend_sim._base.reduction import Reduction
from ascend_sim._base.soc import Arch
from ascend_sim._reference.elementwise import soft_margin_loss_backward as reference
from ascend_sim.ops._conversions import launch_promoted
from ascend_sim.ops._loss_gradients import checked_output, loss_example
from ascend_sim.ops._operator import Traits, operator
from ascend_sim.ops._program import Program, Value
from ascend_sim.ops._promotion import floats_on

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
    return launch_promoted(program, "soft_margin_loss_grad", inputs, dtype, out, attrs)
