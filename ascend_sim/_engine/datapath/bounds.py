"""Keeps every operand within its tensor."""

from ascend_sim._compile.memory import least, most
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report, text
from ascend_sim._engine.checks.spoils import may_be_harmless, overwrite
from ascend_sim._engine.machine.masks import COUNTER_HINT
from ascend_sim._engine.machine.state import Core, Operand
from ascend_sim._engine.machine.storage import NO_BUFFER, BufferState

_OUT_OF_BOUNDS = Fault(
    "out-of-bounds",
    "{op} {0:text} {range} of {buffer}, {1} bytes outside the {2} that this tensor may use",
    "check the count and the offset, above all on the last tile and the last core",
)
SHORT_OVERRUN = Fault(
    _OUT_OF_BOUNDS.kind,
    _OUT_OF_BOUNDS.message,
    _OUT_OF_BOUNDS.hint,
    excuse="the chip does not fault there, and no result depends on those bytes",
)
_COUNTED_OUT_OF_BOUNDS = Fault(
    "out-of-bounds",
    "{op} {0:text} {range} of {buffer}, {1} bytes outside the {2} that this tensor may use: "
    "the mask is in counter mode, where it is a count of {3:,} elements",
    COUNTER_HINT,
)
COUNTED_OVERRUN = Fault(
    _OUT_OF_BOUNDS.kind, _COUNTED_OUT_OF_BOUNDS.message, COUNTER_HINT, excuse=SHORT_OVERRUN.excuse
)
_PAST_SET_SIZE = Fault(
    _OUT_OF_BOUNDS.kind,
    "{op} {0:text} {range} of {buffer}, {1} bytes past the size that this tensor was set to",
    "set the size again when the length changes",
    excuse="the chip does not know that size, and the bytes were the tensor's before",
)
_NEVER_SET = Fault(
    "out-of-bounds",
    "{op} uses a tensor that points nowhere",
    "call set_global_buffer, or take the tensor from a queue or a TBuf, before this line",
)
_READ_ONLY = Fault(
    "out-of-bounds",
    "{op} writes to {buffer}, which is a read-only array",
    "pass a writable array",
)
FREED = Fault(
    "queue-misuse",
    "{op} uses a tensor of {buffer} after it was freed",
    "move free_tensor after the tensor's last use",
    excuse="the buffer's next use is ordered after this one all the same",
)


@inline
def confine(
    core: Core, operand: Operand, rows: int, is_write: bool, is_clipped: bool = False
) -> bool:
    """Say whether an operand's rows are all within its tensor, and report them if not.

    With `is_clipped`, the caller still does what is inside, and spoils the lanes that it cannot.
    """
    buffer = core.buffers[operand.owner]
    operand.host = operand.address + buffer.host
    room = least(operand.end, buffer.end) - operand.address
    is_inside = buffer.start <= operand.address <= buffer.end and operand.owner != NO_BUFFER
    is_allowed = not (is_write and buffer.is_read_only)
    if buffer.state == BufferState.FREE:
        _report_freed(core, operand)
    if is_inside and is_allowed and (rows - 1) * operand.pitch + operand.length <= room:
        return True
    if (
        is_inside
        and operand.end == buffer.resized_end
        and _fits_former_size(core, operand, rows, is_write)
    ):
        return True
    _report_outside(core, operand, rows, is_write, is_clipped)
    return False


@routine
def _fits_former_size(core: Core, operand: Operand, rows: int, is_write: bool) -> bool:
    buffer = core.buffers[operand.owner]
    end = operand.address + (rows - 1) * operand.pitch + operand.length
    if end > least(buffer.former_end, buffer.end):
        return False
    verb = text("writes") if is_write else text("reads")
    excess = end - operand.end
    report(core, _PAST_SET_SIZE, verb, excess, owner=operand.owner, start=operand.address, end=end)
    return True


@routine
def _report_freed(core: Core, operand: Operand) -> None:
    report(core, FREED, owner=operand.owner)


@routine
def _report_outside(
    core: Core, operand: Operand, rows: int, is_write: bool, is_clipped: bool
) -> None:
    buffer = core.buffers[operand.owner]
    limit = least(operand.end, buffer.end)
    end = operand.address + (rows - 1) * operand.pitch + operand.length
    if operand.owner == NO_BUFFER:
        report(core, _NEVER_SET)
        return
    if is_write and buffer.is_read_only:
        report(core, _READ_ONLY, owner=operand.owner)
        return
    verb = text("writes") if is_write else text("reads")
    excess = buffer.start - operand.address if operand.address < buffer.start else end - limit
    counter = core.job.counter
    fault = _COUNTED_OUT_OF_BOUNDS if counter else _OUT_OF_BOUNDS
    if is_clipped and may_be_harmless(core, operand, end, is_write):
        fault = COUNTED_OVERRUN if counter else SHORT_OVERRUN
        if is_write:
            overwrite(core, operand.owner, most(limit, operand.address), end)
    size = limit - buffer.start
    report(core, fault, verb, excess, size, counter, operand.owner, operand.address, end)
