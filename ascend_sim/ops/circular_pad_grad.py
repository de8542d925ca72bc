"""aclnnCircularPad2dBackward and aclnnCircularPad3dBackward."""

from collections.abc import Sequence

from ascend_sim.dtypes import FLOATS
from ascend_sim.opdef import Arch, Program, Status, Traits, Value, operator
from ascend_sim.ops.common.pad_routes import route
from ascend_sim.ops.common.pads import (
    PadContract,
    checked_output,
    outermost_first,
    pad_example,
    require_single_wrap,
)
from ascend_sim.references import circular_pad_backward
from ascend_sim.tiling.common.pads import Mode

_DTYPES = {Arch.A950: FLOATS, Arch.A2: FLOATS}


def _backward(
    program: Program, contract: PadContract, grad_output: Value, self: Value, padding: Sequence[int]
) -> Value:
    grad_input = checked_output(program, contract, FLOATS, grad_output, self, padding)
    pads = outermost_first(padding, self.ndim)
    if grad_output.size == 0:
        return program.zeroed(grad_input)
    require_single_wrap(program, self.shape, pads)
    route(program, grad_output, grad_input, pads, Mode.CIRCULAR, is_fast=True)
    return grad_input


@operator(
    Traits(
        aclnn_name="CircularPad2dBackward",
        outputs=("grad_input",),
        dtypes=_DTYPES,
        reference=circular_pad_backward,
        example=pad_example((4, 8, 64, 1002), 2),
    )
)
def circular_pad2d_backward(
    program: Program, grad_output: Value, self: Value, padding: Sequence[int]
) -> Value:
    """The gradient of circular padding of the last two axes.

    `padding` is (left, right, top, bottom); a negative pad crops. Only the shape and dtype of
    `self` matter. On A2 and A3, `grad_output` must be narrower than the UB's width cap, unless
    the template is `huge_width`.
    """
    contract = PadContract(padded_axes=2, limits_pads=True, unbatched_may_be_empty=True)
    return _backward(program, contract, grad_output, self, padding)


@operator(
    Traits(
        aclnn_name="CircularPad3dBackward",
        outputs=("grad_input",),
        dtypes=_DTYPES,
        reference=circular_pad_backward,
        example=pad_example((4, 8, 18, 34, 130), 3),
        null_status=Status.ERR_INNER_NULLPTR,
    )
)
def circular_pad3d_backward(
    program: Program, grad_output: Value, self: Value, padding: Sequence[int]
) -> Value:
    """The gradient of circular padding of the last three axes.

    `padding` is (left, right, top, bottom, front, back); otherwise as `circular_pad2d_backward`.
    """
    contract = PadContract(padded_axes=3, limits_pads=True, unbatched_may_be_empty=False)
    return _backward(program, contract, grad_output, self, padding)
