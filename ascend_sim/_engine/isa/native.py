"""What a kernel in native code needs beyond the language: pointers, its budget and its crashes."""

from ascend_sim._compile.memory import address_of, least, move_bytes
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.checks.unknowns import is_unknown
from ascend_sim._engine.isa.dtypes import DataType
from ascend_sim._engine.isa.forms import instruction
from ascend_sim._engine.isa.spr import kept_value
from ascend_sim._engine.isa.tensors import (
    GlobalAddress,
    LocalTensor,
    View,
    bind,
    bounded,
    tensor_at,
)
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.allocator import describe_ub
from ascend_sim._engine.machine.budget import refuel
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.storage import CONSTANTS, FIRST_TENSOR

_CRASH = Fault("crash", "{0:text}")
_NOT_AN_ARGUMENT = Fault(
    "out-of-bounds",
    "this reads {0} bytes of tiling data from a pointer that is no argument of the kernel",
    "pass the struct as bytes, an asc.Struct or a NumPy record",
)
_SHORT_STRUCT = Fault(
    "out-of-bounds",
    "this reads a struct of {0} bytes from {buffer}, which has {size}",
    "the host and the kernel must agree on the struct",
)
_LACKING = Fault("unsupported", "ascend-sim does not have {0:text}")
_REJECTED = Fault("bad-parameter", "{0:text}")
_STRUCT_ALIGNMENT = 8
_CONSTANTS_START = 1 << 49
"""Above every tensor."""


@instruction
def running_core() -> int:
    return address_of(current_core())


@instruction
def pointer_into(tensor: int, offset: int, dtype: DataType) -> GlobalAddress:
    """Return the address that is `offset` bytes into one of the launch's tensors."""
    owner = FIRST_TENSOR + tensor
    buffer = current_core().buffers[owner]
    return GlobalAddress._of(buffer.start + bounded(offset), buffer.end, dtype._tag, owner)


@instruction
def pointer_to_constant(host: int, start: int, end: int, dtype: DataType) -> GlobalAddress:
    """Return an address in the kernel's read-only data, which is `start` to `end` on the host."""
    core = current_core()
    describe_ub(core, CONSTANTS, _CONSTANTS_START, _CONSTANTS_START + end - start, 1)
    buffer = core.buffers[CONSTANTS]
    buffer.host = start - _CONSTANTS_START
    buffer.shadow = 0
    buffer.is_global = buffer.is_read_only = True
    buffer.dtype = dtype._tag
    return GlobalAddress._of(host - buffer.host, buffer.end, dtype._tag, CONSTANTS)


@instruction
def place_of(view: View) -> tuple[int, int]:
    """Return the tensor and the offset that `pointer_into` takes.

    Outside the launch's tensors it is -1, with a constant's host address or else 0.
    """
    buffer = current_core().buffers[view._owner]
    if view._owner == CONSTANTS or not buffer.is_global:
        return -1, view._address + buffer.host if buffer.is_global else 0
    return view._owner - FIRST_TENSOR, view._address - buffer.start


@instruction
def ub_at(address: int, dtype: DataType) -> LocalTensor:
    """Return the rest of the latest buffer that holds an address of the UB."""
    return tensor_at(address, dtype._tag)


@instruction
def sum_register_bits() -> int:
    """Return the last sum as the register holds it."""
    core = current_core()
    kept = core.block.modes.sum
    is_half = kept.dtype == tags.FLOAT16
    kept_value(core, kept, tags.FLOAT16 if is_half else tags.FLOAT32)
    return kept.bits & (0xFFFF if is_half else 0xFFFFFFFF)


@instruction
def fetch_struct(host: int, source: GlobalAddress, size: int) -> None:
    """Copy tiling data to the kernel's stack. The cost of a launch includes this."""
    core = current_core()
    buffer = core.buffers[source._owner]
    if not buffer.is_global:
        report(core, _NOT_AN_ARGUMENT, size)
        return
    room = buffer.end - source._address if source._address >= buffer.start else 0
    # The padding that ends a struct need not be there.
    if size >= room + _STRUCT_ALIGNMENT:
        report(core, _SHORT_STRUCT, size, owner=source._owner)
    bind(core, 0, source)
    operand = core.job.operands[0]
    operand.length = least(size, room)
    if is_unknown(core, operand, 1):
        core.is_data_dependent = True
    elif operand.length > 0:
        move_bytes(host, source._address + buffer.host, operand.length)


@instruction
def spend_turns(turns: int) -> None:
    """Charge the kernel's own code to the instruction budget."""
    core = current_core()
    core.fuel -= turns
    while core.fuel < 0:
        refuel(core)


@instruction
def crash(reason: str) -> None:
    report(current_core(), _CRASH, reason)


@instruction
def refuse_call(name: str) -> None:
    report(current_core(), _LACKING, name)


@instruction
def reject(reason: str) -> None:
    report(current_core(), _REJECTED, reason)
