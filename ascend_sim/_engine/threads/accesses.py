"""A thread's loads and stores, in global memory and in the UB."""

from ascend_sim._base.operations import Op
from ascend_sim._compile.memory import prefetch, uint8s
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.checks.shadow import mark
from ascend_sim._engine.checks.taint import require_written
from ascend_sim._engine.checks.unknowns import set_known
from ascend_sim._engine.datapath.bounds import confine
from ascend_sim._engine.datapath.scalars import peek_bits, poke_bits
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import AccessKind, Buffer
from ascend_sim._engine.registers.bits import first_bits
from ascend_sim._engine.threads.grids import dissolve_grid, joins_grid
from ascend_sim._engine.threads.races import note_access
from ascend_sim._engine.threads.sectors import count_access
from ascend_sim._engine.threads.state import (
    LINE_BYTES,
    WRITTEN,
    Use,
    described,
    is_element_of,
    unit_of,
)

_WATCHED_READS = 1024
"""After so many, an initialised tensor that the threads have not written counts as an input."""

_MISALIGNED = Fault(
    "misaligned",
    "a thread uses {1} bytes of {buffer} at byte offset {0}, which is no multiple of that",
    "keep each pointer aligned to the type that it points to",
)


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


@inline
def admit(core: Core, owner: int, address: int, size: int, kind: int) -> bool:
    """Count an access, and say whether it may go ahead."""
    unit, buffer = unit_of(core), core.buffers[owner]
    is_write = kind != AccessKind.READ
    if not is_element_of(buffer, address, size) or (is_write and buffer.is_read_only):
        _report_access(core, owner, address, size, kind)
        return False
    if unit.uses[owner] == Use.GRID:
        dissolve_grid(core, owner)
    unit.uses[owner] = Use.WATCHED
    if is_write:
        unit.unwatched_reads[owner] = WRITTEN
    if core.settings.timing:
        count_access(core, owner, address, is_write)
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
def _admit_load(core: Core, owner: int, address: int, size: int) -> bool:
    if not admit(core, owner, address, size, AccessKind.READ):
        return False
    unit, buffer = unit_of(core), core.buffers[owner]
    unit.unwatched_reads[owner] += 1
    may_change = buffer.shadow or buffer.is_workspace
    is_input = not may_change and unit.unwatched_reads[owner] > _WATCHED_READS
    if is_input or buffer.is_read_only or not core.settings.check:
        unit.uses[owner] = Use.INPUT
    else:
        check_source(core, owner, address, size)
        note_access(core, owner, address, size, AccessKind.READ, False)
    return True


@inline
def load_bits(core: Core, owner: int, address: int, size: int, is_float: bool = False) -> int:
    unit, buffer = unit_of(core), core.buffers[owner]
    if (unit.uses[owner] == Use.INPUT) & is_element_of(buffer, address, size):
        if core.settings.timing:
            count_access(core, owner, address, False)
    elif not _admit_load(core, owner, address, size):
        return 0
    if is_unknown_at(core, owner, address):
        is_followed = is_float and unit.follows_floats
        core.has_unknown_floats |= is_followed
        core.is_data_dependent |= not is_followed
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
        is_known = not (buffer.is_global or core.is_data_dependent or core.has_unknown_floats)
        set_known(core, described(core, owner, address, size), 1, is_known)
    if not (core.settings.shape_only and buffer.is_global):
        poke_bits(buffer.host + address, size, bits)


@routine
def _store_watched(core: Core, owner: int, address: int, size: int, bits: int) -> None:
    if not admit(core, owner, address, size, AccessKind.WRITE):
        return
    if core.settings.check:
        host = core.buffers[owner].host + address
        is_same_value = (
            core.settings.shape_only or (peek_bits(host, size) ^ bits) & first_bits(8 * size) == 0
        )
        note_access(core, owner, address, size, AccessKind.WRITE, is_same_value)
    write_bits(core, owner, address, size, bits)


@inline
def store_bits(core: Core, owner: int, address: int, size: int, bits: int) -> None:
    if not joins_grid(core, owner, address, size):
        _store_watched(core, owner, address, size, bits)
        return
    if core.settings.timing:
        count_access(core, owner, address, True)
    if not core.settings.shape_only:
        poke_bits(core.buffers[owner].host + address, size, bits)
