"""A thread's loads and stores, in global memory and in the UB."""

from ascend_sim._base.operations import Op
from ascend_sim._compile.memory import least, most, prefetch, shift_down, uint8s
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.checks.shadow import mark
from ascend_sim._engine.checks.taint import require_written
from ascend_sim._engine.checks.unknowns import set_known
from ascend_sim._engine.datapath.bounds import confine
from ascend_sim._engine.datapath.scalars import peek_bits, poke_bits
from ascend_sim._engine.machine.state import AccessKind, Buffer, Core, Operand
from ascend_sim._engine.registers.bits import first_bits
from ascend_sim._engine.registers.lanes import unsigned_of
from ascend_sim._engine.threads.races import note_access
from ascend_sim._engine.threads.state import LINE_BYTES, SECTORS, unit_of
from ascend_sim._engine.timing.timeline import count_traffic

_SECTOR_BYTES = 128
_HASH_MULTIPLIER = 0x2545F4914F6CDD1D
_WAYS = 4
"""With one, two tensors at an unlucky distance would evict each other's sectors at every access."""
_WATCHED_READS = 1024
"""After so many, an initialised tensor that the threads have not written counts as an input."""
_WRITTEN = -(1 << 62)

_MISALIGNED = Fault(
    "misaligned",
    "a thread uses {1} bytes of {buffer} at byte offset {0}, which is no multiple of that",
    "keep each pointer aligned to the type that it points to",
)


@inline
def described(core: Core, owner: int, address: int, size: int) -> Operand:
    operand, buffer = core.job.operands[0], core.buffers[owner]
    operand.address, operand.end, operand.length, operand.pitch = address, buffer.end, size, 0
    operand.owner, operand.dtype = owner, buffer.dtype or unsigned_of(size)
    return operand


@routine
def _report_access(core: Core, owner: int, address: int, size: int, kind: int) -> None:
    core.job.op = Op.THREAD_LOAD + kind
    if confine(core, described(core, owner, address, size), 1, kind != AccessKind.READ):
        offset = address - core.buffers[owner].start
        report(core, _MISALIGNED, offset, size, 0, 0, owner, address, address + size)


@inline
def _is_written(buffer: Buffer, address: int, size: int) -> bool:
    """An aligned element has its bits within one byte of the shadow."""
    position = address - buffer.shadow_base
    return ~uint8s(buffer.shadow)[position >> 3] >> (position & 7) & first_bits(size) == 0


@routine
def _count_sector(core: Core, owner: int, address: int, is_write: bool) -> None:
    buffer = core.buffers[owner]
    start = most(address & -_SECTOR_BYTES, buffer.start)
    size = least((address | _SECTOR_BYTES - 1) + 1, buffer.end) - start
    count_traffic(core, described(core, owner, start, size), 1, is_write, False)
    unit_of(core).fetched_bytes[is_write] += _SECTOR_BYTES


@inline
def _count(core: Core, owner: int, address: int, is_write: bool) -> None:
    """Count an access. Threads share the transfer of a sector, and one read of a UB address."""
    unit, is_global = unit_of(core), core.buffers[owner].is_global
    key = 2 * (address & -_SECTOR_BYTES if is_global else address + 1) + is_write
    slot = shift_down(key * _HASH_MULTIPLIER, 32) & (SECTORS - _WAYS)
    is_new = True
    for way in range(_WAYS):
        is_new &= unit.sectors[slot + way] != key
    if is_new:
        for way in range(_WAYS - 1):
            unit.sectors[slot + way] = unit.sectors[slot + way + 1]
        unit.sectors[slot + _WAYS - 1] = key
    unit.accesses += is_global | is_write | is_new
    if is_global and is_new:
        _count_sector(core, owner, address, is_write)


@inline
def admit(core: Core, owner: int, address: int, size: int, kind: int) -> bool:
    """Count an access, and say whether it may go ahead."""
    unit, buffer = unit_of(core), core.buffers[owner]
    is_write = kind != AccessKind.READ
    is_inside = buffer.start <= address <= buffer.end - size
    if not is_inside or address & (size - 1) or (is_write and buffer.is_read_only):
        _report_access(core, owner, address, size, kind)
        return False
    if is_write:
        unit.unwatched_reads[owner] = _WRITTEN
    if core.settings.timing:
        _count(core, owner, address, is_write)
    return True


@inline
def check_source(core: Core, owner: int, address: int, size: int) -> None:
    buffer = core.buffers[owner]
    if core.settings.check and buffer.shadow and not _is_written(buffer, address, size):
        require_written(core, described(core, owner, address, size), 1)


@inline
def is_unknown_at(core: Core, owner: int, address: int) -> bool:
    buffer = core.buffers[owner]
    return core.settings.shape_only and buffer.unknown_start <= address < buffer.unknown_end


@inline
def _look_ahead(core: Core, buffer: Buffer, address: int, size: int, bits: int) -> None:
    """If the last load was this one's index, have the host fetch what the next thread's names.

    Threads run one after another, so otherwise each would wait for the host's memory alone.
    """
    unit = unit_of(core)
    next_index = unit.last_host + unit.last_size
    if address == buffer.start + unit.last_bits * size and next_index & (LINE_BYTES - 1):
        prefetch(buffer.host + buffer.start + peek_bits(next_index, unit.last_size) * size)
    unit.last_host, unit.last_size, unit.last_bits = buffer.host + address, size, bits


@routine
def load_bits(core: Core, owner: int, address: int, size: int) -> int:
    if not admit(core, owner, address, size, AccessKind.READ):
        return 0
    unit, buffer = unit_of(core), core.buffers[owner]
    unit.unwatched_reads[owner] += 1
    if core.settings.check and not buffer.is_read_only:
        check_source(core, owner, address, size)
        if buffer.shadow or buffer.is_workspace or unit.unwatched_reads[owner] <= _WATCHED_READS:
            note_access(core, owner, address, size, AccessKind.READ, False)
    if is_unknown_at(core, owner, address):
        core.is_data_dependent = True
        return 0
    bits = peek_bits(buffer.host + address, size)
    if buffer.is_global:
        _look_ahead(core, buffer, address, size, bits)
    return bits


@inline
def write_bits(core: Core, owner: int, address: int, size: int, bits: int) -> None:
    """Finish a store that has been admitted."""
    buffer = core.buffers[owner]
    buffer.store_site = core.site
    buffer.stored_bytes += size
    buffer.is_zero_fill = False
    if core.settings.check and buffer.shadow and not _is_written(buffer, address, size):
        mark(buffer, address, size, 1, 0, True)
    if core.settings.shape_only:
        is_known = not (buffer.is_global or core.is_data_dependent)
        set_known(core, described(core, owner, address, size), 1, is_known)
    if not (core.settings.shape_only and buffer.is_global):
        poke_bits(buffer.host + address, size, bits)


@routine
def store_bits(core: Core, owner: int, address: int, size: int, bits: int) -> None:
    if not admit(core, owner, address, size, AccessKind.WRITE):
        return
    if core.settings.check:
        host = core.buffers[owner].host + address
        is_same_value = (
            core.settings.shape_only or (peek_bits(host, size) ^ bits) & first_bits(8 * size) == 0
        )
        note_access(core, owner, address, size, AccessKind.WRITE, is_same_value)
    write_bits(core, owner, address, size, bits)
