"""A high-level call's temporary buffer, and the rules that all the calls share."""

from ascend_sim._base.dtypes import as_dtype
from ascend_sim._base.features import Feature
from ascend_sim._compile.memory import least, most
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.isa.adv.calls import ABSENT
from ascend_sim._engine.isa.adv.tiles import Tile, at, bytes_in, span_of
from ascend_sim._engine.isa.dtypes import DataType
from ascend_sim._engine.isa.forms import instruction
from ascend_sim._engine.isa.tensors import LocalTensor
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.allocator import claim, require_fit, whole_blocks
from ascend_sim._engine.machine.chip import has
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import (
    FIRST_UB_BUFFER,
    NO_BUFFER,
    REGISTER_BYTES,
    REGISTERS,
    WHOLE_UB,
)

STRIP = 16
"""Rows are cut at multiples of this, so that each piece starts a block in every float type."""

_TOO_SMALL = Fault(
    "bad-parameter",
    "this call needs a temporary buffer of at least {0:,} bytes, and gets {1:,}",
    "take the size from the call's Get...MaxMinTmpSize; a larger buffer is also faster",
)
_NO_STACK = Fault(
    "ub-overflow",
    "this call takes at least {0:,} bytes of the UB that no buffer holds, and {1:,} are left",
    "allocate less, or pass it a temporary buffer",
)
_COVERS_OPERAND = Fault(
    "operand-overlap",
    "the temporary buffer of this call overlaps its operand in {buffer}, {range}",
    "give it bytes of its own",
)
_NOT_IN_PLACE = "this call writes {buffer}, {range}, which its source overlaps"
UNDOCUMENTED_OVERLAP = Fault(
    "operand-overlap",
    _NOT_IN_PLACE,
    "the vendor does not support that, though the result is right here; use another buffer",
    severity="warning",
)
HARMFUL_OVERLAP = Fault(
    "operand-overlap", _NOT_IN_PLACE, "it reads the source again after writing; use another buffer"
)
_NO_DTYPE = Fault("unsupported", "this call does not take {0:dtype}", "it takes {1:dtypes}")
_MIXED = Fault("unsupported", "this call needs operands of one type, not {0:dtype} and {1:dtype}")
LACKING = Fault("unsupported", "ascend-sim does not have {0:text}")


def type_set(names: str) -> int:
    return sum(1 << tags.index_of(tags.tag_of(as_dtype(name))) for name in names.split())


FLOATS = type_set("f16 f32")
ALL_FLOATS = type_set("f16 bf16 f32")


@routine
def require_type(tensor: LocalTensor, allowed: int) -> None:
    if tensor._owner > NO_BUFFER and not allowed >> tags.index_of(tensor._dtype) & 1:
        report(current_core(), _NO_DTYPE, tensor._dtype, allowed)


@routine
def require_alike(first: LocalTensor, second: LocalTensor, allowed: int) -> None:
    require_type(first, allowed)
    if first._dtype != second._dtype and first._owner > NO_BUFFER and second._owner > NO_BUFFER:
        report(current_core(), _MIXED, first._dtype, second._dtype)


@routine
def require_apart(dst: Tile, src: Tile, fault: int) -> None:
    start = most(dst.first._address, src.first._address)
    end = least(dst.first._address + span_of(dst), src.first._address + span_of(src))
    if start < end and dst.first._owner > NO_BUFFER:
        owner, dtype = dst.first._owner, dst.first._dtype
        report(current_core(), fault, owner=owner, start=start, end=end, dtype=dtype)


@routine
def _first_free(core: Core) -> int:
    """Return the end of the allocated UB. A buffer that ends at the top has been popped."""
    require_fit(core)
    end = core.block.ub_next
    for owner in range(FIRST_UB_BUFFER, FIRST_UB_BUFFER + core.block.buffer_count):
        if core.buffers[owner].end != core.chip[0].usable_ub_bytes or not core.block.has_pipe:
            end = most(end, core.buffers[owner].end)
    return whole_blocks(end)


@instruction
def pop_stack_buffer(dtype: DataType) -> LocalTensor:
    """Return the UB that no buffer holds yet. It is the same for every call, and may be empty."""
    core = current_core()
    start = _first_free(core)
    size = core.chip[0].usable_ub_bytes - start
    if size <= 0:
        return LocalTensor._of(0, 0, dtype._tag, NO_BUFFER)
    return LocalTensor._of(start, start + size, dtype._tag, claim(core, start, size))


@inline
def is_given(tensor: LocalTensor) -> bool:
    return tensor._owner != ABSENT


@routine
def open_scratch(given: LocalTensor, need: int, dst: Tile, src: Tile) -> LocalTensor:
    """Return at least `need` bytes: of the caller's buffer, or else of the free UB."""
    core = current_core()
    # On 950 the vendor keeps most steps in registers, and so asks for little or no room.
    registers = core.buffers[REGISTERS]
    start = registers.start + REGISTER_BYTES // 2
    spare = LocalTensor._of(start, registers.end, tags.UINT8, REGISTERS)
    has_spare = has(core, Feature.REGISTER_VECTOR_UNIT) and bytes_in(spare) >= need
    if not is_given(given):
        free = LocalTensor._of(_first_free(core), core.chip[0].ub_bytes, tags.UINT8, WHOLE_UB)
        if has_spare and bytes_in(free) < bytes_in(spare):
            return spare
        if bytes_in(free) < need:
            report(core, _NO_STACK, need, bytes_in(free))
        return free
    end = least(given._end, core.buffers[given._owner].end)
    scratch = LocalTensor._of(given._address, most(end, given._address), tags.UINT8, given._owner)
    if has_spare and bytes_in(scratch) < need:
        return spare
    if bytes_in(scratch) < need:
        report(core, _TOO_SMALL, need, bytes_in(scratch))
    return clear_of(clear_of(scratch, need, dst), need, src)


@routine
def clear_of(scratch: LocalTensor, need: int, operand: Tile) -> LocalTensor:
    """End the scratch space before an operand in it. A view often runs on to its buffer's end."""
    start = operand.first._address
    if start >= scratch._end or start + span_of(operand) <= scratch._address:
        return scratch
    end = most(start, scratch._address)
    if end - scratch._address >= need:
        return LocalTensor._of(scratch._address, end, tags.UINT8, scratch._owner)
    require_apart(operand, Tile(at(scratch, 0, tags.UINT8), 1, need, 0), _COVERS_OPERAND)
    return scratch
