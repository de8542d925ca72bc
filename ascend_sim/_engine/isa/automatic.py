"""pyasc's tensors that its compiler places and orders."""

from ascend_sim._engine.checks.faults import require_range
from ascend_sim._engine.isa.dtypes import DataType
from ascend_sim._engine.isa.forms import form
from ascend_sim._engine.isa.tensors import LocalTensor
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.allocator import allocate, whole_blocks
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.masks import MAX_COUNT
from ascend_sim._engine.machine.storage import FIRST_UB_BUFFER


@form
def LocalTensorAuto(dtype: DataType, shape: int) -> LocalTensor:
    """Return this line's own buffer. From here on, each instruction waits for all before it."""
    core = current_core()
    require_range(core, "shape", shape, 1, MAX_COUNT)
    core.block.modes.is_serial = True
    size = whole_blocks(tags.bytes_of(dtype._tag, shape))
    owner = -1
    for known in range(FIRST_UB_BUFFER, FIRST_UB_BUFFER + core.block.buffer_count):
        buffer = core.buffers[known]
        if buffer.site == core.site and buffer.end - buffer.start >= size:
            owner = known
    owner = allocate(core, 1, size) if owner < 0 else owner
    start = core.buffers[owner].start
    return LocalTensor._of(start, start + size, dtype._tag, owner)


@form
def LocalTensorAuto(dtype: DataType, shape: tuple[int]) -> LocalTensor:
    return LocalTensorAuto(dtype, shape[0])


@form
def LocalTensorAuto(dtype: DataType, shape: tuple[int, int]) -> LocalTensor:
    return LocalTensorAuto(dtype, shape[0] * shape[1])


@form
def LocalTensorAuto(dtype: DataType, shape: tuple[int, int, int]) -> LocalTensor:
    return LocalTensorAuto(dtype, shape[0] * shape[1] * shape[2])
