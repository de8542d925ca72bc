"""Which elements of x, the padded gradient, add up to an element of y.

An axis of x is three runs: y's own elements, the leading pad and the trailing pad. Every pad
template is a way of adding these runs to y, so the modes differ here and nowhere else.
"""

from typing import NamedTuple

from ascend_sim import asc
from ascend_sim.tiling.common.pads import Axis, Mode

OWN, LEADING, TRAILING = 0, 1, 2
PARTS = 3


class Run(NamedTuple):
    """Index `source + k` of x adds to index `target + step * k` of y, for k below `length`."""

    source: int
    length: int
    target: int
    step: int


@asc.jit
def unpadded(axis: Axis) -> int:
    return axis.extent - axis.leading - axis.trailing


@asc.jit
def _piece(run: Run, first: int, end: int) -> Run:
    first, end = max(first, 0), min(end, run.length)
    return Run(run.source + first, max(end - first, 0), run.target + run.step * first, run.step)


@asc.jit
def from_x(run: Run, start: int, stop: int) -> Run:
    """Return the piece of a run that comes from a range of x."""
    return _piece(run, start - run.source, stop - run.source)


@asc.jit
def into_y(run: Run, start: int, stop: int) -> Run:
    """Return the piece of a run that goes to a range of y."""
    if run.step > 0:
        return _piece(run, start - run.target, stop - run.target)
    if run.step < 0:
        return _piece(run, run.target - stop + 1, run.target - start + 1)
    return _piece(run, 0, run.length if start <= run.target < stop else 0)


@asc.jit
def targets(run: Run) -> tuple[int, int]:
    """Return the range of y that a run adds to, if it is not empty."""
    last = run.target + run.step * (run.length - 1)
    return min(run.target, last), max(run.target, last) + 1


@asc.jit
def run_of(axis: Axis, mode: int, part: int) -> Run:
    size = unpadded(axis)
    first_kept, end_kept = max(-axis.leading, 0), size - max(-axis.trailing, 0)
    if part == OWN:
        return Run(first_kept + axis.leading, max(end_kept - first_kept, 0), first_kept, 1)
    is_leading = part == LEADING
    pad = axis.leading if is_leading else axis.trailing
    if pad <= 0 or mode == Mode.CONSTANT:
        return Run(0, 0, 0, 1)
    if mode == Mode.EDGE:
        target, step = 0 if is_leading else size - 1, 0
    elif mode == Mode.CIRCULAR:
        # As in PyTorch, what wraps around is the axis that the other pad has cropped.
        target, step = end_kept - pad if is_leading else first_kept, 1
    else:
        skipped = 1 if mode == Mode.REFLECT else 0
        target, step = pad - 1 + skipped if is_leading else size - 1 - skipped, -1
    source = 0 if is_leading else axis.extent - pad
    # A negative pad on the other side may reach into this one.
    return from_x(Run(source, pad, target, step), 0, axis.extent)


@asc.jit
def run_in_turn(axis: Axis, mode: int, turn: int) -> Run:
    """Return the runs in the order in which 950 sums them: own first, but edge as in memory."""
    is_swapped = mode == Mode.EDGE and turn != TRAILING
    return run_of(axis, mode, LEADING - turn if is_swapped else turn)


@asc.jit
def lone_indices(axis: Axis, mode: int) -> tuple[int, int]:
    """Return a range of y to which no pad adds."""
    own = run_of(axis, mode, OWN)
    first, end = own.target, own.target + own.length
    for part in range(LEADING, PARTS):
        run = run_of(axis, mode, part)
        low, high = targets(run)
        if run.length > 0 and low - first > end - high:
            end = min(end, low)
        elif run.length > 0:
            first = max(first, high)
    return first, end


@asc.jit
def source_on_axis(axis: Axis, mode: int, index: int, which: int) -> tuple[int, int]:
    """Return one of the indices of x that add up to an index of y, and how many do."""
    reach = abs(axis.leading) + abs(axis.trailing)
    if reach == 0 or reach < index < unpadded(axis) - 1 - reach:
        return index + axis.leading, 1
    source = count = 0
    for turn in range(PARTS):
        run = into_y(run_in_turn(axis, mode, turn), index, index + 1)
        if count <= which < count + run.length:
            source = run.source + which - count
        count += run.length
    return source, count


@asc.jit
def indices_alike(axis: Axis, mode: int, index: int) -> int:
    """Return how many indices of y from this one on have sources that also follow one another."""
    stop = unpadded(axis)
    for part in range(PARTS):
        run = run_of(axis, mode, part)
        first, end = targets(run)
        if run.length > 0 and index < first:
            stop = min(stop, first)
        elif run.length > 0 and index < end:
            stop = min(stop, end if run.step > 0 else index + 1)
    return stop - index
