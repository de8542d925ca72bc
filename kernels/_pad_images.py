"""Which elements of x add up to an element of y, for 950's PadV3Grad templates.

On each axis an index of y has its own element and up to two images, in the leading and the
trailing pad. Sums run in that order, with the outermost axis slowest.
"""

from typing import NamedTuple

from ascend_sim import asc
from ascend_sim.tiling._pads import Mode
from ascend_sim.tiling.pad_v3_grad import Tiling

OWN, LEADING, TRAILING = 0, 1, 2
PARTS = 3


class Image(NamedTuple):
    """Index o of y, from `start` up to `stop`, receives index `origin + step * o` of x."""

    start: int
    stop: int
    origin: int
    step: int


@asc.jit
def image_of(t: Tiling, axis: int, part: int) -> Image:
    extent, size = t.inShape[axis], t.outShape[axis]
    leading, trailing = t.leftPad[axis], t.rightPad[axis]
    first_kept, end_kept = max(-leading, 0), size - max(-trailing, 0)
    if part == OWN:
        return Image(first_kept, end_kept, leading, 1)
    pad = leading if part == LEADING else trailing
    if pad <= 0 or t.mode == Mode.CONSTANT:
        return Image(0, 0, 0, 1)
    if t.mode == Mode.CIRCULAR:
        # As in PyTorch, what wraps around is the axis that the other pad has cropped.
        if part == LEADING:
            return Image(end_kept - pad, end_kept, pad - end_kept, 1)
        return Image(first_kept, first_kept + pad, extent - pad - first_kept, 1)
    skipped = 1 if t.mode == Mode.REFLECT else 0
    origin = leading - 1 + skipped if part == LEADING else leading + 2 * size - 1 - skipped
    start = skipped if part == LEADING else size - pad - skipped
    return Image(max(start, origin - extent + 1), min(start + pad, origin + 1), origin, -1)


@asc.jit
def clipped(image: Image, start: int, stop: int) -> tuple[int, int, int]:
    """Return where an image begins within a range of y, its length, and its lowest x index."""
    first, end = max(image.start, start), min(image.stop, stop)
    lowest = image.origin + first if image.step > 0 else image.origin - (end - 1)
    return first, end - first, lowest


@asc.jit
def _sources_on_axis(t: Tiling, axis: int, index: int) -> tuple[int, tuple[int, int, int]]:
    """Return how many indices of x an index of y has, and those indices in order."""
    count, found = 0, (0, 0, 0)
    for part in range(PARTS - 1, -1, -1):
        image = image_of(t, axis, part)
        if image.start <= index < image.stop:
            count, found = count + 1, (image.origin + image.step * index, found[0], found[1])
    return count, found


@asc.jit
def source_row(t: Tiling, row: int, which: int) -> tuple[int, int]:
    """Return where one of the rows of x that add up to a row of y starts, and how many do."""
    offset, total = 0, 1
    for axis in range(t.dimNum - 2, -1, -1):
        row, index = divmod(row, t.outShape[axis])
        count, found = _sources_on_axis(t, axis, index)
        if count > 1:
            which, choice = divmod(which, count)
            offset += found[choice] * t.inStride[axis]
        else:
            offset += found[0] * t.inStride[axis]
        total *= count
    return offset, total
