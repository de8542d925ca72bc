"""Counts the threads' accesses for the clock. They share a sector's transfer, and a UB read."""

from ascend_sim._compile.memory import HASH_MULTIPLIER, fill_bytes, least, most, shift_down, words
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.machine.growing import reserve
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.threads.state import described, unit_of
from ascend_sim._engine.timing.timeline import count_traffic

_SECTOR_BYTES = 128
_FIRST_SLOTS = 1 << 14
_WAYS = 4
"""With one, two tensors at an unlucky distance would evict each other's sectors at every access."""
_SLOTS_PER_ACCESS = 8


@inline
def forget_sectors(core: Core) -> None:
    reserve(core.thread_sectors, _FIRST_SLOTS, 8)
    fill_bytes(core.thread_sectors.data, 0, 8 * _FIRST_SLOTS)
    core.thread_sectors.count = _FIRST_SLOTS


@inline
def _set_of(key: int, slots: int) -> int:
    return shift_down(key * HASH_MULTIPLIER, 32) & (slots - _WAYS)


@routine
def _double(core: Core) -> None:
    """Threads run in turn, so the table must keep all of one thread's sectors for the next."""
    half = core.thread_sectors.count
    reserve(core.thread_sectors, 2 * half, 8)
    core.thread_sectors.count = 2 * half
    keys = words(core.thread_sectors.data)
    for slot in range(half):
        moves = _set_of(keys[slot], 2 * half) >= half
        keys[half + slot] = keys[slot] if moves else 0
        keys[slot] = 0 if moves else keys[slot]


@routine
def _add_sector(core: Core, owner: int, address: int, is_write: bool) -> None:
    unit, buffer = unit_of(core), core.buffers[owner]
    start = most(address & -_SECTOR_BYTES, buffer.start)
    size = least((address | _SECTOR_BYTES - 1) + 1, buffer.end) - start
    count_traffic(core, described(core, owner, start, size), 1, is_write, False)
    unit.fetched_bytes[is_write] += _SECTOR_BYTES
    unit.own_sectors += 1
    if _SLOTS_PER_ACCESS * unit.own_sectors > core.thread_sectors.count:
        _double(core)


@routine
def count_access(core: Core, owner: int, address: int, is_write: bool) -> None:
    is_global = core.buffers[owner].is_global
    key = 2 * (address & -_SECTOR_BYTES if is_global else address + 1) + is_write
    ways = words(core.thread_sectors.data + 8 * _set_of(key, core.thread_sectors.count))
    is_new = (ways[0] != key) & (ways[1] != key) & (ways[2] != key) & (ways[3] != key)
    unit_of(core).accesses += is_global | is_write | is_new
    if is_new:
        ways[0], ways[1], ways[2], ways[3] = ways[1], ways[2], ways[3], key
        if is_global:
            _add_sector(core, owner, address, is_write)
