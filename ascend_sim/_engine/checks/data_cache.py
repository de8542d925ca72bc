"""The scalar unit's write-back cache of global memory, which nothing keeps coherent.

Values go straight to memory; the cache is modelled only to find where the chip's could differ.
"""

from ascend_sim._compile.memory import least
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.checks.logs import publish
from ascend_sim._engine.machine.patterns import accesses, end_of, overlap, set_pattern
from ascend_sim._engine.machine.state import CACHE_LINES, Core, Operand
from ascend_sim._engine.machine.storage import Access, AccessKind, CacheLine

LINE_BYTES = 64

_COPY_MISSES_STORE = Fault(
    "cache-line-conflict",
    "this copy touches {buffer}, {range}, while a scalar store to that line is still in the "
    "data cache",
    "call data_cache_clean_and_invalid between the two lines",
)
_READ_MISSES_COPY = Fault(
    "cache-line-conflict",
    "this scalar access uses a cached copy of {buffer}, {range}, that a later store outdated",
    "call data_cache_clean_and_invalid between the two lines",
)


@inline
def slot_of(core: Core, address: int) -> CacheLine:
    return core.cache[(address // LINE_BYTES + (address >> 41)) & (CACHE_LINES - 1)]


@routine
def _as_access(core: Core, line: CacheLine, kind: int) -> Access:
    access = accesses(core.scratch)[0]
    set_pattern(access, line.address, LINE_BYTES, 1, 0)
    access.kind = kind
    access.site = line.site
    access.owner = line.owner
    return access


@routine
def access_through_cache(core: Core, operand: Operand, is_write: bool) -> None:
    address = operand.address & -LINE_BYTES
    line = slot_of(core, address)
    if line.address != address:
        core.block.cached_lines += line.address == 0
        line.address = address
        line.owner = operand.owner
        line.epoch = core.block.epoch
        line.is_dirty = False
        line.overwritten_at = 0
    if line.overwritten_at:
        report(
            core,
            _READ_MISSES_COPY,
            owner=operand.owner,
            start=address,
            end=address + LINE_BYTES,
            earlier_site=line.overwritten_at,
        )
    if is_write and not line.is_dirty:
        line.is_dirty = True
        line.site = core.site
        publish(core, _as_access(core, line, AccessKind.DIRTY_LINE), core.block.epoch)
    if not is_write and line.epoch < core.block.epoch:
        stale = _as_access(core, line, AccessKind.STALE_READ)
        set_pattern(stale, operand.address, operand.length, 1, 0)
        stale.site = core.site
        for epoch in range(line.epoch, core.block.epoch):
            publish(core, stale, epoch)


@routine
def bypass_cache(core: Core, copy: Access) -> None:
    """Check a copy, which goes around the cache, against the lines that are in it."""
    first = copy.start & -LINE_BYTES
    for offset in range(least((end_of(copy) - 1 - first) // LINE_BYTES + 1, CACHE_LINES)):
        line = slot_of(core, first + offset * LINE_BYTES)
        if not first <= line.address < end_of(copy):
            continue
        start, end = overlap(_as_access(core, line, AccessKind.READ), copy)
        if start < end and line.is_dirty:
            report(
                core,
                _COPY_MISSES_STORE,
                owner=copy.owner,
                start=start,
                end=end,
                earlier_site=line.site,
            )
        elif start < end and copy.kind != AccessKind.READ:
            line.overwritten_at = core.site


@routine
def flush_line(core: Core, address: int) -> None:
    line = slot_of(core, address)
    if line.address == address & -LINE_BYTES and line.address:
        line.address = 0
        core.block.cached_lines -= 1


@routine
def flush_cache(core: Core) -> None:
    if core.block.cached_lines:
        for index in range(CACHE_LINES):
            core.cache[index].address = 0
        core.block.cached_lines = 0


@routine
def publish_unflushed(core: Core) -> None:
    """After a barrier, which flushes nothing, expose the dirty lines to the other cores."""
    if core.block.cached_lines:
        for index in range(CACHE_LINES):
            line = core.cache[index]
            if line.address and line.is_dirty:
                publish(core, _as_access(core, line, AccessKind.UNFLUSHED_LINE), core.block.epoch)
