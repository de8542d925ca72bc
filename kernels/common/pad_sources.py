"""Where 950's PadV3Grad templates find the pieces of x that add up to a piece of y."""

from ascend_sim import asc
from ascend_sim.kernels.common.pad_runs import source_on_axis
from ascend_sim.tiling.common.pads import Axis
from ascend_sim.tiling.pad_v3_grad import Tiling


@asc.jit
def axis_of(t: Tiling, axis: int) -> Axis:
    return Axis(t.inShape[axis], t.leftPad[axis], t.rightPad[axis])


@asc.jit
def outer_source(t: Tiling, axes: int, position: int, which: int) -> tuple[int, int]:
    """Return the offset in x of one source of a position of y, and how many sources it has.

    `position` is flat over y's first `axes` axes. Sources are numbered with the outermost axis
    slowest, which is the order of the sum.
    """
    offset, total = 0, 1
    for axis in range(axes - 1, -1, -1):
        index = position
        if axis > 0:
            position, index = divmod(position, t.outShape[axis])
        source, count = source_on_axis(axis_of(t, axis), t.mode, index, 0)
        if count > 1 and which > 0:
            which, choice = divmod(which, count)
            source = source_on_axis(axis_of(t, axis), t.mode, index, choice)[0]
        offset += source * t.inStride[axis]
        total *= count
    return offset, total
