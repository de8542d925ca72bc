"""Atomic updates of one element, in global memory or in the UB. Each returns the old value."""

from enum import IntEnum, auto

from ascend_sim._base.operations import Op
from ascend_sim._compile.carriers import Element, Number
from ascend_sim._compile.memory import address_of, words
from ascend_sim._compile.records import Record
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.checks.hazards import track
from ascend_sim._engine.checks.taint import jobs
from ascend_sim._engine.datapath.bounds import confine
from ascend_sim._engine.datapath.scalars import bits_of_number, number_of_bits, peek_bits
from ascend_sim._engine.datapath.sweep import begin, require_aligned, require_support
from ascend_sim._engine.isa.dtypes import DataType
from ascend_sim._engine.isa.forms import instruction
from ascend_sim._engine.isa.simt.threads import locate
from ascend_sim._engine.isa.tensors import View
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.blocks import take_turn
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import AccessKind, PipeIndex
from ascend_sim._engine.registers.bits import first_bits
from ascend_sim._engine.threads.accesses import (
    admit,
    check_source,
    is_unknown_at,
    write_bits,
)
from ascend_sim._engine.threads.races import note_access
from ascend_sim._engine.threads.state import described, unit_of
from ascend_sim._engine.timing.timeline import time_scalar_access
from ascend_sim._engine.values.loops import run_loop

_SIGN_BIT = -(1 << 63)
_INTEGERS_ONLY = Fault("unsupported", "this atomic update takes integers, not {0:dtype}")


class Update(IntEnum):
    ADD = 0
    SUB = auto()
    MAX = auto()
    MIN = auto()
    EXCH = auto()
    CAS = auto()
    AND = auto()
    OR = auto()
    XOR = auto()
    INC = auto()
    DEC = auto()


@routine
def combined(core: Core, op: int, dtype: int, first: int, second: int) -> int:
    """Apply a vector operation to the bits of two elements."""
    job = jobs(core.scratch)[0]
    operands = address_of(job.operands[3])
    words(operands)[0], words(operands)[1] = first, second
    job.operands[0].host, job.operands[1].host = operands, operands
    job.operands[2].host = operands + 8
    job.count, job.rows = 1, 1
    run_loop(job, op, 0, dtype, dtype)
    return peek_bits(operands, tags.bytes_of(dtype))


@inline
def _updated(core: Core, update: int, dtype: int, old: int, value: int, expected: int) -> int:
    if update <= Update.SUB:
        return combined(core, Op.SUB if update == Update.SUB else Op.ADD, dtype, old, value)
    if update <= Update.MIN:
        return combined(core, Op.MAX if update == Update.MAX else Op.MIN, dtype, old, value)
    if update <= Update.CAS:
        return value if update == Update.EXCH or old == expected else old
    if tags.is_float(dtype):
        report(core, _INTEGERS_ONLY, dtype)
    if update == Update.AND:
        return old & value
    if update <= Update.XOR:
        return old | value if update == Update.OR else old ^ value
    is_above = old ^ _SIGN_BIT > value ^ _SIGN_BIT
    if update == Update.INC:
        return 0 if is_above or old == value else old + 1
    return value if is_above or old == 0 else old - 1


@inline
def _admit_update(core: Core, owner: int, address: int, size: int) -> bool:
    """Issue an update by a thread, or outside the threads by the scalar unit."""
    if core.block.is_in_threads:
        is_allowed = admit(core, owner, address, size, AccessKind.ATOMIC)
        unit_of(core).atomics += 1
        if is_allowed and core.settings.check:
            note_access(core, owner, address, size, AccessKind.ATOMIC, False)
        return is_allowed
    operand = described(core, owner, address, size)
    begin(core, Op.THREAD_ATOMIC, PipeIndex.S, 1)
    require_aligned(core, operand, size)
    if not confine(core, operand, 1, True) or address & (size - 1):
        return False
    if core.settings.check:
        track(core, operand, 1, AccessKind.ATOMIC)
    if core.settings.timing:
        time_scalar_access(core, operand, True)
    return True


@routine
def _update_bits(
    core: Core, update: int, owner: int, address: int, dtype: int, value: int, expected: int
) -> int:
    require_support(core, Op.THREAD_ATOMIC, dtype)
    buffer, size = core.buffers[owner], tags.bytes_of(dtype)
    if not _admit_update(core, owner, address, size):
        return 0
    if buffer.is_global:
        take_turn(core)
    if update != Update.EXCH:
        check_source(core, owner, address, size)
    is_unknown = is_unknown_at(core, owner, address)
    core.is_data_dependent |= is_unknown
    old = 0 if is_unknown else peek_bits(buffer.host + address, size)
    own = first_bits(8 * size)
    write_bits(
        core, owner, address, size, _updated(core, update, dtype, old, value & own, expected & own)
    )
    return old


@instruction
def update_through_pointer(
    update: Update, tensor: int, offset: int, dtype: DataType, value: int, expected: int
) -> int:
    core = current_core()
    owner, address = locate(core, tensor, offset)
    return _update_bits(core, update, owner, address, dtype._tag, value, expected)


@routine
def _update(update: int, address: View, value: Number, expected: Number) -> Number:
    dtype = address._dtype
    bits = bits_of_number(value, dtype), bits_of_number(expected, dtype)
    old = _update_bits(current_core(), update, address._owner, address._address, dtype, *bits)
    return number_of_bits(old, dtype)


class AtomicUpdate(Record):
    """Combines a value into the first element of a tensor, and returns what that was."""

    _update: int

    @instruction
    def __call__(self, address: View, value: Number) -> Element:
        return _update(self._update, address, value, 0)


atomic_add = AtomicUpdate(Update.ADD)
atomic_sub = AtomicUpdate(Update.SUB)
atomic_max = AtomicUpdate(Update.MAX)
atomic_min = AtomicUpdate(Update.MIN)
atomic_exch = AtomicUpdate(Update.EXCH)
atomic_and = AtomicUpdate(Update.AND)
atomic_or = AtomicUpdate(Update.OR)
atomic_xor = AtomicUpdate(Update.XOR)
atomic_inc = AtomicUpdate(Update.INC)
atomic_dec = AtomicUpdate(Update.DEC)


@instruction
def atomic_cas(address: View, compare: Number, value: Number) -> Element:
    """Replace the first element of a tensor if it has the bits of `compare`, and return it."""
    return _update(Update.CAS, address, value, compare)
