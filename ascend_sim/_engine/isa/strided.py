"""Private moves that need no alignment: the loads of a broadcast, and the tails of old chips."""

from ascend_sim._base.operations import Op
from ascend_sim._base.soc import REPEAT_BYTES
from ascend_sim._compile.memory import most
from ascend_sim._compile.records import Record
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import require_range
from ascend_sim._engine.datapath.moves import open_bulk_move
from ascend_sim._engine.datapath.scalars import read_element, write_element
from ascend_sim._engine.datapath.sweep import begin, require_same_dtype, require_support
from ascend_sim._engine.isa.forms import instruction
from ascend_sim._engine.isa.tensors import GlobalTensor, LocalTensor, View, bind, bind_pair
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.masks import MAX_COUNT
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import PipeIndex
from ascend_sim._engine.timing.timeline import count_traffic, occupy
from ascend_sim._engine.values.loops import run_loop

_MAX_LOOP = 1 << 20


class Box(Record):
    """Three nested loops over a source, innermost first. A stride of 0 repeats its elements."""

    columns: int
    rows: int
    planes: int
    column_stride: int
    """0 or 1."""
    row_stride: int
    plane_stride: int


@routine
def _expand(core: Core, box: Box) -> None:
    job = core.job
    dst, source = job.operands[0], job.operands[1]
    size = tags.bytes_of(dst.dtype)
    element = tags.as_unsigned(dst.dtype)
    job.count = box.columns
    job.rows = box.rows
    dst.pitch = box.columns * size
    source.pitch = box.row_stride * size
    for _ in range(box.planes):
        run_loop(job, Op.LOAD_BOX, box.column_stride, element, element)
        dst.host += box.rows * dst.pitch
        source.host += box.plane_stride * size


@inline
def _time(core: Core, box: Box) -> None:
    """Each source element is fetched once, and the UB takes one repeat of a row in a cycle."""
    chip = core.chip[0]
    dst, source = core.job.operands[0], core.job.operands[1]
    fetching = count_traffic(core, source, 1, False, False) * chip.load_ns_per_byte
    repeats = (tags.bytes_of(dst.dtype, box.columns) + REPEAT_BYTES - 1) // REPEAT_BYTES
    writing = chip.dma_issue_ns + box.planes * box.rows * repeats * chip.cycle_ns
    occupy(core, writing, core.settings.load_latency_ns, most(source.length, 1), fetching)


@instruction
def load_box(dst: LocalTensor, src: GlobalTensor, box: Box) -> None:
    """Load a box of a broadcast tensor into consecutive elements on MTE2, as 950's NDDMA does."""
    core = bind_pair(dst, src)
    begin(core, Op.LOAD_BOX, PipeIndex.MTE2, 2)
    target, source = core.job.operands[0], core.job.operands[1]
    require_support(core, Op.LOAD_BOX, source.dtype)
    require_same_dtype(core, target, source)
    require_range(core, "column_stride", box.column_stride, 0, 1)
    for extent in (box.columns, box.rows, box.planes):
        require_range(core, "an extent", extent, 1, _MAX_LOOP)
    for stride in (box.row_stride, box.plane_stride):
        require_range(core, "a stride", stride, 0, MAX_COUNT)
    last = (box.columns - 1) * box.column_stride + (box.rows - 1) * box.row_stride
    source.length = tags.bytes_of(source.dtype, last + (box.planes - 1) * box.plane_stride + 1)
    target.length = tags.bytes_of(target.dtype) * box.columns * box.rows * box.planes
    if not open_bulk_move(core, 1, True):
        return
    if core.settings.timing:
        _time(core, box)
    if not core.settings.shape_only:
        _expand(core, box)


@instruction
def move_scalars(dst: View, src: View, count: int) -> None:
    """Move elements one by one on pipe S, with `get_value` and `set_value`. They may overlap.

    The values steer nothing, so a shape-only launch does not become data-dependent.
    """
    core = current_core()
    was_data_dependent = core.is_data_dependent
    operand = core.job.operands[0]
    for step in range(count):
        index = count - 1 - step if dst._address > src._address else step
        bind(core, 0, src)
        operand.dtype = tags.as_unsigned(src._dtype)
        bits = read_element(core, index)
        bind(core, 0, dst)
        operand.dtype = tags.as_unsigned(dst._dtype)
        write_element(core, index, bits)
    core.is_data_dependent = was_data_dependent
