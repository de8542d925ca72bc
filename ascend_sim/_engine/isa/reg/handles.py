"""What a kernel holds of a register, and the bounds of a vector function.

C++ keeps a register's storage in its variable. A Python kernel gets it from the core.
"""

from ascend_sim._base.operations import Op
from ascend_sim._compile.memory import HASH_MULTIPLIER, address_of, fill_bytes, most, trailing_zeros
from ascend_sim._compile.records import Value
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.isa.dtypes import DataType
from ascend_sim._engine.isa.forms import brief, instruction, pure
from ascend_sim._engine.isa.reg.enums import MemType, RegTrait
from ascend_sim._engine.isa.tensors import LocalTensor
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.state import Core, Operand
from ascend_sim._engine.registers.functions import (
    enter_function,
    inside_function,
    leave_function,
    order_stores,
)
from ascend_sim._engine.registers.lanes import whole
from ascend_sim._engine.registers.state import (
    GENERATIONS,
    MAKERS,
    MASK_BYTES,
    REGISTER_PITCH,
    VECTOR_BYTES,
    Register,
    registers,
    unit_of,
)

_TOO_MANY = Fault("bad-parameter", "more than {0} lines of this vector function make registers")
_REPLACED = Fault(
    "unsupported",
    "this register is gone: the line that made it has made {0} more since",
    "make long-lived registers on lines of their own, outside the loop",
)
_NARROW_PAIR = Fault("unsupported", "a pair of registers holds elements of 64 bits, not {0:dtype}")
_MIXED = Fault(
    "unsupported",
    "{op} needs registers of one type and length, not {2} bytes of {0:dtype} and {3} of {1:dtype}",
)


class Held(Value):
    """A register of any kind."""

    _address: int
    _serial: int


class RegTensor(Held):
    """A vector register of 256 bytes. It starts unwritten, and lives until its function ends."""

    _dtype: int
    _width: int

    @brief
    @instruction
    def __new__(cls, dtype: DataType, trait: RegTrait = RegTrait.NUM_ONE) -> "RegTensor":
        core = inside_function(Op.VECTOR_FUNCTION)
        if trait != RegTrait.NUM_ONE and tags.bits_of(dtype._tag) != 64:
            report(core, _NARROW_PAIR, dtype._tag)
        made = make_register(core)
        width = VECTOR_BYTES if trait == RegTrait.NUM_ONE else 2 * VECTOR_BYTES
        return RegTensor._of(made._address, made._serial, dtype._tag, width)

    @property
    @pure
    def dtype(self) -> DataType:
        return DataType._of(self._dtype)

    @instruction
    def reinterpret_cast(self, dtype: DataType) -> "RegTensor":
        """Return the same register with another element type. Of a pair, that is the low halves."""
        width = self._width if tags.bits_of(dtype._tag) == 64 else VECTOR_BYTES
        return RegTensor._of(self._address, self._serial, dtype._tag, width)


class MaskReg(Held):
    """A bit for each byte of a vector. The bit of an element's first byte selects it."""

    @brief
    @instruction
    def __new__(cls) -> "MaskReg":
        made = make_register(inside_function(Op.VECTOR_FUNCTION))
        return MaskReg._of(made._address, made._serial)


class UnalignReg(Held):
    """Holds the part of a 32-byte block that two unaligned loads, or stores, have in common."""

    @instruction
    def __new__(cls) -> "UnalignReg":
        made = make_register(inside_function(Op.VECTOR_FUNCTION))
        return UnalignReg._of(made._address, made._serial)


@routine
def make_register(core: Core) -> Held:
    """Return the next of the current line's registers, as a loop may make one on each turn."""
    unit = unit_of(core)
    start = core.site * HASH_MULTIPLIER >> 40
    for probe in range(MAKERS + 1):
        slot = (start + probe) & (MAKERS - 1)
        if unit.makers[slot].function != unit.function or unit.makers[slot].site == core.site:
            break
    else:
        report(core, _TOO_MANY, MAKERS)
    maker = unit.makers[slot]
    maker.site, maker.function = core.site, unit.function
    maker.made += 1
    address = unit.pool + (slot * GENERATIONS + (maker.made & GENERATIONS - 1)) * 2 * REGISTER_PITCH
    unit.serial += 1
    for side in range(2):
        register = registers(address + side * REGISTER_PITCH)[0]
        register.serial = unit.serial
        register.origin.site = 0
        fill_bytes(address_of(register.written), 0, MASK_BYTES)
    return Held._of(address, unit.serial)


@inline
def stored(core: Core, held: Held) -> Register:
    register = registers(held._address)[0]
    if register.serial != held._serial:
        report(core, _REPLACED, GENERATIONS)
    return register


@inline
def size_of(vector: RegTensor) -> int:
    """Return the bytes in a lane. Elements of 4 bits go two to a lane."""
    return most(tags.bits_of(vector._dtype) >> 3, 1)


@inline
def lanes_in(vector: RegTensor) -> int:
    return vector._width >> trailing_zeros(size_of(vector))


@inline
def opened(core: Core, slot: int, vector: RegTensor) -> Register:
    """Return a source, with its elements in one piece."""
    return whole(core, slot, stored(core, vector), size_of(vector), vector._width)


@inline
def require_alike(core: Core, first: RegTensor, second: RegTensor) -> None:
    if first._dtype != second._dtype or first._width != second._width:
        report(core, _MIXED, first._dtype, second._dtype, first._width, second._width)


@inline
def place_in_ub(core: Core, tensor: LocalTensor, offset: int, length: int) -> Operand:
    place = core.job.operands[1]
    place.address, place.end = tensor._address + offset, tensor._end
    place.dtype, place.owner = tensor._dtype, tensor._owner
    place.length, place.pitch = length, 0
    return place


@instruction
def begin_function() -> None:
    enter_function(current_core())


@instruction
def end_function() -> None:
    leave_function(current_core())


@instruction
def local_mem_bar(src: MemType, dst: MemType) -> None:
    """Make the function's later accesses of the kind `dst` wait for its earlier ones of `src`."""
    core = inside_function(Op.VECTOR_FUNCTION)
    if src in (MemType.VEC_STORE, MemType.VEC_ALL) and dst in (MemType.VEC_LOAD, MemType.VEC_ALL):
        order_stores(core)


@inline
def spare_like(core: Core, slot: int, dtype: int) -> RegTensor:
    """Return one of the unit's own registers, for the steps of a compound instruction."""
    return RegTensor._of(address_of(unit_of(core).spare[slot]), 0, dtype, VECTOR_BYTES)
