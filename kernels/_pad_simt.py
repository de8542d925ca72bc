"""950's SIMT template: each thread sums one element of y, straight from global memory.

The threads of a core take consecutive elements, so the code here steps them together: one call
stands for all the threads that take the same branch.
"""

from ascend_sim import asc
from ascend_sim.asc import GlobalAddress, GlobalTensor, LocalTensor
from ascend_sim.asc._registers import Rows, accumulate, thread_registers, thread_store
from ascend_sim.kernels._moves import global_tensor
from ascend_sim.kernels._pad_images import (
    LEADING,
    OWN,
    PARTS,
    TRAILING,
    clipped,
    image_of,
    source_row,
)
from ascend_sim.tiling.pad_v3_grad import Tiling

THREADS = 256


@asc.jit
def _rows_alike(t: Tiling, row: int, most: int) -> int:
    """Return how many rows from this one on have sources that also follow one another."""
    if most <= 1:
        return 1
    axis = t.dimNum - 2
    index = row % t.outShape[axis]
    stop = t.outShape[axis]
    for part in (OWN, LEADING, TRAILING):
        image = image_of(t, axis, part)
        if image.start <= index < image.stop:
            stop = min(stop, image.stop if image.step > 0 else index + 1)
        elif index < image.start < image.stop:
            stop = min(stop, image.start)
    return min(stop - index, most)


@asc.jit
def _sum_rows(
    sums: LocalTensor, x: GlobalTensor, t: Tiling, row: int, rows: int, start: int, stop: int
) -> None:
    """Sum columns `start` to `stop` of some rows of y that are alike."""
    last = t.dimNum - 1
    offset, sources = source_row(t, row, 0)
    for which in range(sources):
        if which > 0:
            offset = source_row(t, row, which)[0]
        for part in range(PARTS):
            image = image_of(t, last, part)
            first, length, lowest = clipped(image, start, stop)
            if length > 0:
                threads = Rows(length, rows, t.outShape[last], t.inShape[last])
                accumulate(sums[first - start :], x[offset + lowest :], threads, image.step < 0)


@asc.jit
def simt(x: GlobalAddress, y: GlobalAddress, workspace: GlobalAddress, t: Tiling) -> None:
    x_gm, y_gm = global_tensor(x), global_tensor(y)
    sums = thread_registers(asc.float32, THREADS)
    width = t.outShape[t.dimNum - 1]
    total = t.outShape[0] * t.outStride[0]
    for first in range(asc.get_block_idx() * THREADS, total, asc.get_block_num() * THREADS):
        threads = min(THREADS, total - first)
        asc.duplicate(sums, 0, threads)
        done = 0
        while done < threads and t.inShape[0] > 0:
            row, start = divmod(first + done, width)
            stop = min(width, start + threads - done)
            rows = _rows_alike(t, row, (threads - done) // width if start == 0 else 1)
            _sum_rows(sums[done:], x_gm, t, row, rows, start, stop)
            done += rows * (stop - start)
        thread_store(y_gm[first:], sums, Rows(threads))
