"""In a shape-only launch, which values were not computed because they come from a `Spec`."""

from ascend_sim._base.soc import BLOCK_BYTES
from ascend_sim._compile.memory import least, most
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.machine.state import Core, Operand

_SMALL_FILL_ELEMS = 256


@inline
def is_unknown(core: Core, operand: Operand, rows: int) -> bool:
    buffer = core.buffers[operand.owner]
    end = operand.address + (rows - 1) * operand.pitch + operand.length
    return operand.address < buffer.unknown_end and end > buffer.unknown_start


@routine
def set_known(core: Core, dst: Operand, rows: int, known: bool) -> None:
    """Update the one range that a buffer keeps; it errs towards unknown."""
    buffer = core.buffers[dst.owner]
    end = dst.address + (rows - 1) * dst.pitch + dst.length
    if not known:
        was_empty = buffer.unknown_start >= buffer.unknown_end
        buffer.unknown_start = (
            dst.address if was_empty else least(buffer.unknown_start, dst.address)
        )
        buffer.unknown_end = end if was_empty else most(buffer.unknown_end, end)
    elif rows == 1 or dst.pitch < dst.length + BLOCK_BYTES:
        if dst.address <= buffer.unknown_start < end:
            buffer.unknown_start = end
        elif dst.address < buffer.unknown_end <= end:
            buffer.unknown_end = dst.address


@inline
def _is_bulk(core: Core) -> bool:
    """With no real tensor in the launch, a large job's values can only end up beside a Spec's."""
    return not core.settings.has_values and core.job.count * core.job.rows > _SMALL_FILL_ELEMS


@inline
def is_lost_among_unknowns(core: Core) -> bool:
    """Say whether the job is not computed and its destination is all unknown already."""
    buffer = core.buffers[core.job.operands[0].owner]
    is_all_unknown = buffer.unknown_start <= buffer.start and buffer.unknown_end >= buffer.end
    return _is_bulk(core) and is_all_unknown


@inline
def can_compute(core: Core) -> bool:
    """Say whether to compute the job's values, and note the answer on its destination."""
    job = core.job
    dst = job.operands[0]
    known = not core.buffers[dst.owner].is_global
    for index in range(1 - job.reads_dst, job.arity):
        known = known and not is_unknown(core, job.operands[index], job.rows)
    known = known and not _is_bulk(core)
    set_known(core, dst, job.rows, known)
    return known
