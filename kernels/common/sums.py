"""Summing on a core and across cores, for the losses that reduce to a scalar.

Each core publishes its float32 partial sums in the workspace. After a barrier, core 0 adds them
in core order, so the result does not depend on which core finished first.
"""

import math

from ascend_sim import asc
from ascend_sim.asc import (
    GlobalAddress,
    GlobalTensor,
    HardEvent,
    LocalTensor,
    PipeID,
    TPipe,
)
from ascend_sim.asc.ext import convert, has_data_copy_pad
from ascend_sim.kernels.common.moves import BLOCK_BYTES, global_tensor, load_rows, order, store

BLOCK_FLOATS = 8
REPEAT_FLOATS = 64

_MAX_PARTIALS = 3


@asc.jit
def single(value: float) -> float:
    """Round a result of the scalar unit, whose floats are 32 bits wide."""
    return float(asc.number(value, asc.float32))


@asc.jit
def compensated(total: float, error: float, term: float) -> tuple[float, float]:
    """Take one step of Kahan's sum, and return its new total and error."""
    term = single(term - error)
    result = single(total + term)
    return result, single(single(result - total) - term) if abs(result) < math.inf else 0.0


@asc.jit
def fold_rows(values: LocalTensor, rows: int, pitch: int) -> None:
    """Add rows onto the first, by halves. It needs no reduction, which 910 lacks for float32."""
    while rows > 1:
        half = rows // 2
        rows -= half
        asc.add(values, values, values[rows * pitch :], half * pitch)


@asc.jit
def sum_of_block(values: LocalTensor) -> float:
    total = 0.0
    for lane in range(BLOCK_FLOATS):
        total = single(total + values.get_value(lane))
    return total


@asc.jit
def begin_exchange(pipe: TPipe) -> LocalTensor:
    """Give up the kernel's buffers for the cells that the calls below work in."""
    asc.pipe_barrier(PipeID.PIPE_ALL)
    pipe.reset()
    cells_buf = asc.TBuf()
    pipe.init_buffer(cells_buf, (asc.get_block_num() + _MAX_PARTIALS) * BLOCK_BYTES)
    return cells_buf.get(asc.float32)


@asc.jit
def publish(slots: GlobalTensor, stride: int, cells: LocalTensor, which: int, value: float) -> None:
    """Put one of this core's partial sums in its slot. Slots are `stride` floats apart."""
    cell = cells[which * BLOCK_FLOATS :]
    asc.duplicate(cell, value, BLOCK_FLOATS)
    order(HardEvent.V_MTE3)
    store(slots[asc.get_block_idx() * stride :], cell, min(stride, BLOCK_FLOATS))


@asc.jit
def wait_for_cores(flags: GlobalAddress, cells: LocalTensor) -> None:
    """310P and 910 have no hardware barrier, so they poll `flags`, which start as zeros."""
    if has_data_copy_pad():
        asc.sync_all()
    else:
        flags_gm = global_tensor(flags)
        asc.sync_all(flags_gm, cells.reinterpret_cast(asc.int32))


@asc.jit
def collect(slots: GlobalTensor, stride: int, cells: LocalTensor, is_compensated: bool) -> float:
    """Return the sum of every core's slot."""
    cores = asc.get_block_num()
    order(HardEvent.S_MTE2)
    load_rows(cells, BLOCK_FLOATS, slots, stride, cores, min(stride, BLOCK_FLOATS))
    order(HardEvent.MTE2_S)
    total = error = 0.0
    for core in range(cores):
        partial = cells.get_value(core * BLOCK_FLOATS)
        total, error = compensated(total, error if is_compensated else 0.0, partial)
    return total


@asc.jit
def quotient(cells: LocalTensor, dividend: float, divisor: float) -> float:
    """Divide on the vector unit, which follows IEEE 754 when the divisor is 0."""
    asc.duplicate(cells, dividend, 1)
    asc.duplicate(cells[BLOCK_FLOATS:], divisor, 1)
    asc.div(cells, cells, cells[BLOCK_FLOATS:], 1)
    return float(cells.get_value(0))


@asc.jit
def store_floats(dst: GlobalTensor, values: LocalTensor, count: int) -> None:
    """Round float32 values in place to the type of `dst`, store them, and wait for that."""
    result = values.reinterpret_cast(dst.dtype)
    if dst.dtype != asc.float32:
        convert(result, values, count)
    order(HardEvent.V_MTE3)
    store(dst, result, count)
    order(HardEvent.MTE3_S)


@asc.jit
def store_scalar(dst: GlobalAddress, cells: LocalTensor, value: float) -> None:
    asc.duplicate(cells, value, 1)
    store_floats(global_tensor(dst), cells, 1)
