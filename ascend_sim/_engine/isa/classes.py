"""Loops of the scalar unit that index by class.

Each is checked as one access to all the elements that its targets could name.
"""

from ascend_sim._base.operations import Op
from ascend_sim._compile.memory import least
from ascend_sim._compile.records import Record
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.data_cache import LINE_BYTES
from ascend_sim._engine.checks.faults import Fault, report, require_range
from ascend_sim._engine.checks.taint import require_written
from ascend_sim._engine.datapath.moves import open_bulk_move
from ascend_sim._engine.datapath.scalars import peek_bits, poke_bits, wrap
from ascend_sim._engine.datapath.sweep import begin, require_same_dtype, touch
from ascend_sim._engine.isa.forms import instruction
from ascend_sim._engine.isa.tensors import GlobalTensor, LocalTensor, View, bind, bind_pair
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.masks import MAX_COUNT
from ascend_sim._engine.machine.state import CACHE_LINES, Core, Operand
from ascend_sim._engine.machine.storage import PipeIndex
from ascend_sim._engine.timing.timeline import spend_scalar, time_scalar_access

_MAX_TARGETS = 1 << 20
_ACCESSES_PER_TARGET = 3
_NOT_CLASSES = Fault("unsupported", "the targets of {op} must be integers, not {0:dtype}")


class Cells(Record):
    """Some images, each with a row of `width` cells for every class, and a target a column."""

    images: int
    first_class: int
    classes: int
    width: int
    pitch: int
    """From one row to the next, in elements."""


@routine
def _begin(op: int, dst: View, src: View, targets: LocalTensor, count: int) -> Core:
    core = bind_pair(dst, src)
    bind(core, 2, targets)
    begin(core, op, PipeIndex.S, 3)
    require_same_dtype(core, core.job.operands[0], core.job.operands[1])
    require_range(core, "the number of targets", count, 1, _MAX_TARGETS)
    if tags.is_float(targets._dtype):
        report(core, _NOT_CLASSES, targets._dtype)
    for index in range(3):
        operand = core.job.operands[index]
        operand.length = tags.bytes_of(operand.dtype, count)
    return core


@routine
def _may_run(core: Core, rows: int) -> bool:
    """Check the job's operands, and say whether there are values to move."""
    targets = core.job.operands[2]
    is_dense = core.job.op == Op.GATHER_BY_CLASS
    if not (touch(core, targets, 1, False) and open_bulk_move(core, rows, is_dense)):
        return False
    if core.settings.check:
        require_written(core, targets, 1)
    return not core.settings.shape_only


@routine
def _time(core: Core, indexed: Operand, count: int, is_write: bool) -> None:
    """The scalar unit waits for each line that it lacks."""
    for index in range(3):
        time_scalar_access(core, core.job.operands[index], index == 0)
    nanoseconds = (count - 1) * _ACCESSES_PER_TARGET * core.chip[0].scalar_access_ns
    if not is_write and indexed.length > CACHE_LINES * LINE_BYTES:
        nanoseconds += (
            least(count - 1, indexed.length // LINE_BYTES) * core.settings.load_latency_ns
        )
    spend_scalar(core, nanoseconds)


@inline
def _target(host: int, dtype: int, index: int) -> int:
    size = tags.bytes_of(dtype)
    return wrap(peek_bits(host + index * size, size), dtype)


@instruction
def gather_by_class(
    dst: LocalTensor, table: GlobalTensor, classes: int, targets: LocalTensor, count: int
) -> None:
    """Set `dst[i]` to `table[targets[i]]`, or to 0 if that is not one of its `classes`."""
    core = _begin(Op.GATHER_BY_CLASS, dst, table, targets, count)
    operands = core.job.operands
    require_range(core, "the number of classes", classes, 1, MAX_COUNT)
    size = tags.bytes_of(table._dtype)
    operands[1].length = classes * size
    if _may_run(core, 1):
        results, entries, indices = operands[0].host, operands[1].host, operands[2].host
        for index in range(count):
            target = _target(indices, targets._dtype, index)
            bits = peek_bits(entries + target * size, size) if 0 <= target < classes else 0
            poke_bits(results + index * size, size, bits)
    if core.settings.timing:
        _time(core, operands[1], count, False)


@instruction
def scatter_by_class(
    dst: View, values: LocalTensor, targets: LocalTensor, cells: Cells, ignored: int
) -> None:
    """Put each value in its column, in its target's row. An `ignored` or absent class has none."""
    count = cells.images * cells.width
    core = _begin(Op.SCATTER_BY_CLASS, dst, values, targets, count)
    operands = core.job.operands
    require_range(core, "the number of images", cells.images, 1, _MAX_TARGETS)
    require_range(core, "the number of classes", cells.classes, 1, MAX_COUNT)
    require_range(core, "the pitch", cells.pitch, cells.width, MAX_COUNT)
    size = tags.bytes_of(dst._dtype)
    operands[0].length = cells.width * size
    operands[0].pitch = cells.pitch * size
    if _may_run(core, cells.images * cells.classes):
        results, sources, indices = operands[0].host, operands[1].host, operands[2].host
        for image in range(cells.images):
            for column in range(cells.width):
                index = image * cells.width + column
                target = _target(indices, targets._dtype, index)
                row = target - cells.first_class
                if target != ignored and 0 <= row < cells.classes:
                    cell = (image * cells.classes + row) * cells.pitch + column
                    poke_bits(results + cell * size, size, peek_bits(sources + index * size, size))
    if core.settings.timing:
        _time(core, operands[0], count, True)
