"""Finds accesses of different cores that touch the same global memory between two barriers."""

from ascend_sim._compile.memory import least, most, words
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.machine.crews import cores
from ascend_sim._engine.machine.growing import Vector, append
from ascend_sim._engine.machine.launch import Shared
from ascend_sim._engine.machine.patterns import ACCESS_BYTES, accesses, end_of, overlap
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import FIRST_TENSOR, Access, AccessKind

KINDS = AccessKind.STALE_READ + 1

_RACE = Fault(
    "core-race",
    "core {0} {2:access} and core {1} {3:access} {buffer}, {range}, with no barrier between",
    "give each core a range of its own and store its exact length, or put sync_all between them",
)
_BOTH_CLEAR = Fault(
    _RACE.kind, _RACE.message, _RACE.hint, excuse="both write zeros, whatever the inputs are"
)
_SHARED_LINE = Fault(
    "cache-line-conflict",
    "cores {0} and {1} both write the 64-byte line at {range} of {buffer}; "
    "a scalar store writes its whole line back, which undoes the other core's write",
    "give each core lines of its own, or store with data_copy_pad",
)
_UNFLUSHED = Fault(
    "cache-line-conflict",
    "cores {0} and {1} use {buffer}, {range}, while a scalar store to it is still in a data cache",
    "call data_cache_clean_and_invalid after the store and before the barrier",
)
_STALE = Fault(
    "cache-line-conflict",
    "cores {0} and {1} use {buffer}, {range}: one writes it, and the other then reads "
    "a copy that its data cache held from before",
    "call data_cache_clean_and_invalid after the barrier and before the read",
)


@inline
def _fault_between(first: int, second: int) -> int:
    """Return what it means for accesses of these kinds to meet; 0 if it is harmless."""
    low, high = least(first, second), most(first, second)
    if high == AccessKind.STALE_READ:
        return _STALE if AccessKind.WRITE <= low <= AccessKind.CLEAR else 0
    if high == AccessKind.UNFLUSHED_LINE:
        return _UNFLUSHED if low < AccessKind.DIRTY_LINE else 0
    if high == AccessKind.DIRTY_LINE:
        return _SHARED_LINE if low != AccessKind.READ else 0
    if low == AccessKind.ZEROS:
        return _BOTH_CLEAR
    return _RACE if low != high or low == AccessKind.WRITE else 0


@routine
def collect_contested(shared: Shared, into: Vector, spans: int) -> None:
    """Gather the cores' accesses, but for those to tensors in which no race is possible.

    `spans` has two zeroed words for each tensor and block.
    """
    blocks = shared.settings.block_dim
    written, address = 0, shared.cores
    while address:
        published = cores(address)[0].published
        for index in range(published.count):
            access = accesses(published.data)[index]
            tensor = access.owner - FIRST_TENSOR
            span = words(spans + 16 * (tensor * blocks + access.block))
            span[0] = least(span[0], access.start) if span[1] else access.start
            span[1] = most(span[1], end_of(access))
            written |= (access.kind != AccessKind.READ) << tensor
        address = cores(address)[0].next_core
    contested = 0
    for tensor in range(shared.settings.tensor_count):
        may_race = written >> tensor & 1 and not _ascend(spans + 16 * tensor * blocks, blocks)
        contested |= (may_race or shared.tensors[tensor].is_shared) << tensor
    into.count, address = 0, shared.cores if contested else 0
    while address:
        published = cores(address)[0].published
        for index in range(published.count):
            access = accesses(published.data)[index]
            if contested >> (access.owner - FIRST_TENSOR) & 1:
                accesses(append(into, ACCESS_BYTES))[0] = access
        address = cores(address)[0].next_core


@inline
def _ascend(spans: int, count: int) -> bool:
    """Say whether each span that is not empty lies above all those before it."""
    top = 0
    for index in range(count):
        span = words(spans + 16 * index)
        if span[1] and span[0] < top:
            return False
        top = most(top, span[1])
    return True


@routine
def find_races(core: Core, address: int, count: int, scratch: int) -> None:
    """Sweep accesses that are sorted by epoch and start.

    `scratch` has `KINDS * (count + 1)` zeroed words: for each kind, the number of accesses
    that may still overlap a later one, then their indices.
    """
    for index in range(count):
        access = accesses(address)[index]
        for kind in range(KINDS):
            fault = _fault_between(kind, access.kind)
            if fault:
                _compare(core, address, scratch + 8 * kind * (count + 1), access, fault)
        active = words(scratch + 8 * access.kind * (count + 1))
        active[0] += 1
        active[active[0]] = index


@routine
def _compare(core: Core, address: int, active_address: int, access: Access, fault: int) -> None:
    active = words(active_address)
    for position in range(active[0], 0, -1):
        other = accesses(address)[active[position]]
        if other.epoch != access.epoch or end_of(other) <= access.start:
            active[position] = active[active[0]]
            active[0] -= 1
        elif other.block != access.block:
            start, end = overlap(other, access)
            if start < end:
                # A fixed order lets the same two lines count as one finding on every core.
                is_first = (access.kind, other.block) < (other.kind, access.block)
                first, second = (other, access) if is_first else (access, other)
                core.site = second.site
                core.block.index = second.block
                dtype = core.buffers[second.owner].dtype
                report(
                    core,
                    fault,
                    first.block,
                    second.block,
                    first.kind,
                    second.kind,
                    second.owner,
                    start,
                    end,
                    dtype,
                    first.site,
                )
                return
