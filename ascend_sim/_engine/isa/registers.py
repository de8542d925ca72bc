"""A whole loop over registers, or a step of all SIMT threads, as one instruction.

These are many times quicker to simulate than `reg` and `simt`. Operands need no alignment.
"""

from ascend_sim._base.operations import Op
from ascend_sim._compile.records import Record
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report, require_range
from ascend_sim._engine.datapath.moves import open_bulk_move
from ascend_sim._engine.datapath.sweep import (
    begin,
    require_same_dtype,
    require_support,
    sweep,
)
from ascend_sim._engine.datapath.vectors import repeats_for
from ascend_sim._engine.isa.dtypes import DataType
from ascend_sim._engine.isa.forms import instruction
from ascend_sim._engine.isa.tensors import GlobalTensor, LocalTensor, View, bind
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.allocator import allocate_registers
from ascend_sim._engine.machine.masks import MAX_COUNT
from ascend_sim._engine.machine.state import REGISTERS, Core, PipeIndex, current_core
from ascend_sim._engine.timing.banks import time_vector
from ascend_sim._engine.timing.timeline import time_threads
from ascend_sim._engine.values.loops import run_loop

_MAX_ROWS = 1 << 16
_GATHER_COST = 2
"""What a gathered register costs, in contiguous ones. Assumed."""
_NOT_AN_ACCUMULATOR = Fault("unsupported", "{op} adds into float32, not {0:dtype}")


class Rows(Record):
    """`count` rows of `length` elements. Pitches are in elements, from start to start."""

    length: int
    count: int = 1
    dst_pitch: int = 0
    src_pitch: int = 0
    is_gathered: bool = False
    """Whether gathers pack several short rows into one register. It changes only the time."""


@routine
def _run(op: int, dst: View, src: View, rows: Rows) -> Core:
    core = current_core()
    job = core.job
    bind(core, 0, dst)
    bind(core, 1, src)
    begin(core, op, PipeIndex.V, 2)
    require_support(core, op, src._dtype)
    require_range(core, "length", rows.length, 0, MAX_COUNT)
    require_range(core, "the row count", rows.count, 0, _MAX_ROWS)
    require_range(core, "dst_pitch", rows.dst_pitch, 0, MAX_COUNT)
    require_range(core, "src_pitch", rows.src_pitch, 0, MAX_COUNT)
    job.reads_dst = op == Op.ACCUMULATE or op == Op.ACCUMULATE_REVERSED
    if job.reads_dst and dst._dtype != tags.FLOAT32:
        report(core, _NOT_AN_ACCUMULATOR, dst._dtype)
    job.operands[0].pitch = tags.bytes_of(dst._dtype, rows.dst_pitch)
    job.operands[1].pitch = tags.bytes_of(src._dtype, rows.src_pitch)
    job.count = rows.length
    job.rows = rows.count
    sweep(core)
    return core


@inline
def _time(core: Core, rows: Rows) -> None:
    if not core.settings.timing or rows.length == 0 or rows.count == 0:
        return
    if core.buffers[core.job.operands[1].owner].is_global:
        time_threads(core, core.job.operands[1], rows.count, False)
    elif core.buffers[core.job.operands[0].owner].is_global:
        time_threads(core, core.job.operands[0], rows.count, True)
    elif rows.is_gathered:
        registers = repeats_for(rows.count * rows.length, tags.FLOAT32)
        time_vector(core, _GATHER_COST * registers, tags.FLOAT32)
    else:
        time_vector(core, rows.count * repeats_for(rows.length, tags.FLOAT32), tags.FLOAT32)


@instruction
def accumulate(dst: LocalTensor, src: View, rows: Rows, reverse: bool = False) -> None:
    """Widen `src` and add it to the float32 `dst`; with `reverse`, each row from its end.

    A source in global memory is read by SIMT threads, one for each element.
    """
    _time(_run(Op.ACCUMULATE_REVERSED if reverse else Op.ACCUMULATE, dst, src, rows), rows)


@instruction
def move(dst: LocalTensor, src: LocalTensor, rows: Rows) -> None:
    """Copy rows through registers, rounding to the type of `dst` to nearest, ties to even."""
    _time(_run(Op.REGISTER_MOVE, dst, src, rows), rows)


@instruction
def broadcast(dst: LocalTensor, src: LocalTensor, length: int, rows: int) -> None:
    """Fill each of some consecutive rows of `length` elements with one element of `src`."""
    core = current_core()
    job = core.job
    bind(core, 0, dst)
    bind(core, 1, src)
    begin(core, Op.REGISTER_MOVE, PipeIndex.V, 2)
    target, source = job.operands[0], job.operands[1]
    require_support(core, Op.REGISTER_MOVE, src._dtype)
    require_same_dtype(core, target, source)
    require_range(core, "length", length, 1, MAX_COUNT)
    require_range(core, "the row count", rows, 1, _MAX_ROWS)
    target.pitch, source.pitch = tags.bytes_of(dst._dtype, length), tags.bytes_of(src._dtype, 1)
    target.length, source.length = rows * target.pitch, rows * source.pitch
    if not open_bulk_move(core, 1, True):
        return
    job.count, job.rows = length, rows
    if not core.settings.shape_only:
        element = tags.as_unsigned(dst._dtype)
        run_loop(job, Op.LOAD_BOX, 0, element, element)
    _time(core, Rows(length, rows))


@instruction
def thread_registers(dtype: DataType, threads: int) -> LocalTensor:
    """Return one register of each of a core's SIMT threads, as a tensor outside the UB."""
    size = tags.bytes_of(dtype._tag, threads)
    start = allocate_registers(current_core(), size)
    return LocalTensor._of(start, start + size, dtype._tag, REGISTERS)


@instruction
def thread_load(dst: LocalTensor, src: GlobalTensor, rows: Rows) -> None:
    """Let consecutive threads each read an element, and convert it to their register's type."""
    _time(_run(Op.SIMT_LOAD, dst, src, rows), rows)


@instruction
def thread_store(dst: GlobalTensor, src: LocalTensor, rows: Rows) -> None:
    """Let consecutive threads each write their register, rounded to nearest, ties to even."""
    core = _run(Op.SIMT_STORE, dst, src, rows)
    core.buffers[dst._owner].store_site = core.site
    core.buffers[dst._owner].stored_bytes += tags.bytes_of(dst._dtype, rows.count * rows.length)
    _time(core, rows)
