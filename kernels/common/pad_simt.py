"""950's SIMT template: each thread sums elements of y, straight from global memory."""

from typing import NamedTuple

from ascend_sim import asc
from ascend_sim.asc import GlobalAddress, GlobalTensor, simt
from ascend_sim.kernels.common.moves import global_tensor
from ascend_sim.kernels.common.pad_runs import Run, lone_indices, run_in_turn, targets, unpadded
from ascend_sim.kernels.common.pad_sources import axis_of, outer_source
from ascend_sim.kernels.common.sums import single
from ascend_sim.tiling.common.pads import Axis, Mode
from ascend_sim.tiling.pad_v3_grad import Tiling

# By merged rank: the more indices a thread holds in registers, the fewer threads fit a core.
_CONSTANT_THREADS = (2048, 2048, 2048, 2048, 2048, 1024, 1024, 256)
_EDGE_THREADS = (2048, 1024, 512, 256, 256)
_OTHER_THREADS = 256
_INNER_AXES = 3


class _Reach(NamedTuple):
    """Index i of y, from `first` to `end`, takes `terms` of x from `source + step * i` on."""

    first: int
    end: int
    source: int
    step: int
    terms: int


class _Fold(NamedTuple):
    """An axis, with its runs in the order of the sum."""

    size: int
    stride: int
    reaches: tuple[_Reach, _Reach, _Reach]
    leading: int
    lone: tuple[int, int]
    """The indices of y whose only source is their own element."""


class _Folds(NamedTuple):
    depth: _Fold
    height: _Fold
    width: _Fold


class _Sources(NamedTuple):
    """The indices of x that add up to one of y. Number k is k past the start of its run's."""

    starts: tuple[int, int, int]
    ends: tuple[int, int, int]
    """How many there are, up to the end of each run."""


@asc.jit
def _thread_count(t: Tiling) -> int:
    if t.mode == Mode.CONSTANT:
        return _CONSTANT_THREADS[t.dimNum - 1]
    return _EDGE_THREADS[t.dimNum - 1] if t.mode == Mode.EDGE else _OTHER_THREADS


@asc.jit
def _reach_of(run: Run) -> _Reach:
    first, end = targets(run) if run.length > 0 else (0, 0)
    terms = 1 if run.step else run.length
    return _Reach(first, end, run.source - run.step * run.target, run.step, terms)


@asc.jit
def _fold_of(t: Tiling, index: int) -> _Fold:
    """An axis that the tensor lacks has one element."""
    axis = axis_of(t, index) if index >= 0 else Axis(1, 0, 0)
    reaches = (
        _reach_of(run_in_turn(axis, t.mode, 0)),
        _reach_of(run_in_turn(axis, t.mode, 1)),
        _reach_of(run_in_turn(axis, t.mode, 2)),
    )
    stride = t.inStride[max(index, 0)]
    return _Fold(unpadded(axis), stride, reaches, axis.leading, lone_indices(axis, t.mode))


@asc.jit
def _sources_of(fold: _Fold, index: int) -> _Sources:
    one, two, three = fold.reaches
    after_one = one.terms * (one.first <= index < one.end)
    after_two = after_one + two.terms * (two.first <= index < two.end)
    after_three = after_two + three.terms * (three.first <= index < three.end)
    starts = (
        one.source + one.step * index,
        two.source + two.step * index - after_one,
        three.source + three.step * index - after_two,
    )
    return _Sources(starts, (after_one, after_two, after_three))


@asc.jit
def _source(sources: _Sources, which: int) -> int:
    if which < sources.ends[0]:
        return sources.starts[0] + which
    return (sources.starts[1] if which < sources.ends[1] else sources.starts[2]) + which


@asc.jit
def _is_lone(fold: _Fold, index: int) -> bool:
    return fold.lone[0] <= index < fold.lone[1]


@asc.jit
def _add_volume(
    total: float, x: GlobalTensor, mode: int, folds: _Folds, index: tuple[int, int, int]
) -> float:
    depth, height, width = folds
    planes = _sources_of(depth, index[0])
    rows, columns = _sources_of(height, index[1]), _sources_of(width, index[2])
    for plane_number in range(planes.ends[2]):
        plane_start = _source(planes, plane_number) * depth.stride
        for row_number in range(rows.ends[2]):
            row_start = plane_start + _source(rows, row_number) * height.stride
            for column_number in range(columns.ends[2]):
                term = x.get_value(row_start + _source(columns, column_number))
                total = term if mode == Mode.CONSTANT else single(total + term)
    return total


@asc.jit
def _sum_elements(x: GlobalTensor, y: GlobalTensor, t: Tiling, folds: _Folds) -> None:
    depth, height, width = folds
    threads, outer_axes = simt.get_thread_num(), t.dimNum - _INNER_AXES
    is_batch = outer_axes <= 0 or (outer_axes == 1 and t.leftPad[0] == t.rightPad[0] == 0)
    origin = depth.leading * depth.stride + height.leading * height.stride + width.leading
    first = asc.get_block_idx() * threads + simt.get_thread_idx()
    for place in range(first, t.outShape[0] * t.outStride[0], asc.get_block_num() * threads):
        position, column = divmod(place, width.size)
        position, row = divmod(position, height.size)
        position, plane = divmod(position, depth.size) if outer_axes > 0 else (0, position)
        is_lone = _is_lone(width, column) and _is_lone(height, row) and _is_lone(depth, plane)
        total, volume, volumes = 0.0, position * t.inStride[0], 1
        if is_batch and is_lone:
            row_start = origin + volume + plane * depth.stride + row * height.stride
            term = x.get_value(row_start + column)
            total = term if t.mode == Mode.CONSTANT else total + term
        else:
            if not is_batch:
                volume, volumes = outer_source(t, outer_axes, position, 0)
            for which in range(volumes if t.inShape[0] > 0 else 0):
                if which > 0:
                    volume = outer_source(t, outer_axes, position, which)[0]
                total = _add_volume(total, x[volume:], t.mode, folds, (plane, row, column))
        y.set_value(place, total)


@asc.jit(check_scalars=False, inline=True)
def by_threads(x: GlobalAddress, y: GlobalAddress, workspace: GlobalAddress, t: Tiling) -> None:
    last = t.dimNum - 1
    folds = _Folds(_fold_of(t, last - 2), _fold_of(t, last - 1), _fold_of(t, last))
    threads = simt.Dim3(_thread_count(t))
    simt.vf_call(_sum_elements, threads, global_tensor(x), global_tensor(y), t, folds)
