"""950's SIMT template: each thread sums one element of y, straight from global memory.

The threads of a core take consecutive elements, so the code here steps them together: one call
stands for all the threads that take the same branch.
"""

from ascend_sim import asc
from ascend_sim.asc import GlobalAddress, GlobalTensor, LocalTensor
from ascend_sim.asc.ext import Rows, accumulate, thread_load, thread_registers, thread_store
from ascend_sim.kernels.common.moves import global_tensor
from ascend_sim.kernels.common.pad_runs import (
    PARTS,
    Run,
    indices_alike,
    into_y,
    run_in_turn,
    targets,
)
from ascend_sim.kernels.common.pad_sources import axis_of, outer_source
from ascend_sim.tiling.common.pads import Mode
from ascend_sim.tiling.pad_v3_grad import Tiling

# By merged rank: the more indices a thread holds in registers, the fewer threads fit a core.
_CONSTANT_THREADS = (2048, 2048, 2048, 2048, 2048, 1024, 1024, 256)
_EDGE_THREADS = (2048, 1024, 512, 256, 256)
_OTHER_THREADS = 256
_MAX_STEPS = 1 << 16


@asc.jit
def _thread_count(t: Tiling) -> int:
    if t.mode == Mode.CONSTANT:
        return _CONSTANT_THREADS[t.dimNum - 1]
    return _EDGE_THREADS[t.dimNum - 1] if t.mode == Mode.EDGE else _OTHER_THREADS


@asc.jit
def _rows_alike(t: Tiling, row: int, most: int) -> int:
    """Return how many rows from this one on have sources that also follow one another."""
    if most <= 1:
        return 1
    axis = t.dimNum - 2
    return min(indices_alike(axis_of(t, axis), t.mode, row % t.outShape[axis]), most)


@asc.jit
def _add_run(sums: LocalTensor, x: GlobalTensor, t: Tiling, run: Run, rows: int) -> None:
    """Add a run of the last axis in each of some rows. The tensors start at the first run."""
    y_width, x_width = t.outShape[t.dimNum - 1], t.inShape[t.dimNum - 1]
    if t.mode == Mode.CONSTANT:
        thread_load(sums, x, Rows(run.length, rows, y_width, x_width))
    elif run.step != 0:
        accumulate(sums, x, Rows(run.length, rows, y_width, x_width), run.step < 0)
    elif run.length <= rows:
        for column in range(run.length):
            accumulate(sums, x[column:], Rows(1, rows, y_width, x_width))
    else:
        # The thread at a row's end walks the whole pad alone.
        for row in range(rows):
            for first in range(0, run.length, _MAX_STEPS):
                steps = Rows(1, min(run.length - first, _MAX_STEPS), 0, 1)
                accumulate(sums[row * y_width :], x[row * x_width + first :], steps)


@asc.jit
def _sum_rows(
    sums: LocalTensor, x: GlobalTensor, t: Tiling, row: int, rows: int, start: int, stop: int
) -> None:
    """Sum columns `start` to `stop` of some rows of y that are alike."""
    last = t.dimNum - 1
    offset, sources = outer_source(t, last, row, 0)
    for which in range(sources):
        if which > 0:
            offset = outer_source(t, last, row, which)[0]
        for turn in range(PARTS):
            run = into_y(run_in_turn(axis_of(t, last), t.mode, turn), start, stop)
            if run.length > 0:
                _add_run(sums[targets(run)[0] - start :], x[offset + run.source :], t, run, rows)


@asc.jit(check_scalars=False, inline=True)
def simt(x: GlobalAddress, y: GlobalAddress, workspace: GlobalAddress, t: Tiling) -> None:
    x_gm, y_gm = global_tensor(x), global_tensor(y)
    count = _thread_count(t)
    sums = thread_registers(asc.float32, count)
    width = t.outShape[t.dimNum - 1]
    total = t.outShape[0] * t.outStride[0]
    for first in range(asc.get_block_idx() * count, total, asc.get_block_num() * count):
        threads = min(count, total - first)
        asc.duplicate(sums, 0, threads)
        done = 0
        while done < threads and t.inShape[0] > 0:
            row, start = divmod(first + done, width)
            stop = min(width, start + threads - done)
            rows = _rows_alike(t, row, (threads - done) // width if start == 0 else 1)
            _sum_rows(sums[done:], x_gm, t, row, rows, start, stop)
            done += rows * (stop - start)
        thread_store(y_gm[first:], sums, Rows(threads))
