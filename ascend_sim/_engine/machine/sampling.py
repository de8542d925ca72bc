"""A shortcut for sweeps: the blocks between two that are alike are taken to be like them too.

It runs on one thread. Anything out of the ordinary ends it, and then all the other blocks run.
"""

from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.machine.launch import Shared
from ascend_sim._engine.machine.storage import Total
from ascend_sim._engine.machine.totals import add_total

NO_SAMPLE = -1
_LEAST_INSTRUCTIONS = 256
"""Blocks that are shorter than this cost too little to skip."""
_TOLERANCE = 0.001
"""Blocks that do the same work differ a little, by where their copies fall in cache lines."""


@inline
def _sample(shared: Shared, block: int, tensor: int) -> Total:
    return shared.totals[(block + 1) * shared.settings.tensor_count + tensor]


@inline
def are_near(first: float, second: float) -> bool:
    return -_TOLERANCE * first <= first - second <= _TOLERANCE * first


@inline
def adds_up(size: int, loaded: int, stored: int) -> bool:
    """Say whether a tensor is loaded and stored a whole number of times, as a checksum."""
    if size == 0:
        return True
    return stored % size == 0 and are_near(loaded, (loaded + size // 2) // size * size)


@routine
def _are_alike(shared: Shared, low: int, high: int) -> bool:
    first, second = shared.results[low], shared.results[high]
    are_alike = are_near(first.instructions, second.instructions)
    for load in range(4):
        are_alike &= are_near(first.end[load], second.end[load])
    for tensor in range(shared.settings.tensor_count):
        one, other = _sample(shared, low, tensor), _sample(shared, high, tensor)
        are_alike &= one.stored_bytes == other.stored_bytes
        are_alike &= are_near(one.traffic.fetched, other.traffic.fetched)
        are_alike &= are_near(one.traffic.lines, other.traffic.lines)
    # Blocks that load the same addresses slow each other, so each of them counts.
    return are_alike and (first.address_hash != second.address_hash or first.bursts == 0)


@inline
def _block_in_doubt(shared: Shared) -> int:
    """Find where likeness ends by bisection. Each stretch of it must hold for two neighbours."""
    low, is_steady = 0, False
    for high in range(1, shared.settings.block_dim):
        if shared.results[high].is_taken:
            are_alike = _are_alike(shared, low, high)
            if high > low + 1 and not (are_alike and is_steady):
                return low + 1 if are_alike else (low + high) >> 1
            low, is_steady = high, are_alike
    return NO_SAMPLE


@inline
def _traffic_adds_up(shared: Shared) -> bool:
    for tensor in range(shared.settings.tensor_count):
        loaded = stored = model = 0
        for block in range(shared.settings.block_dim):
            model = block if shared.results[block].is_taken else model
            loaded += _sample(shared, model, tensor).traffic.loaded
            stored += _sample(shared, model, tensor).stored_bytes
        buffer = shared.tensors[tensor]
        if not (buffer.is_workspace or adds_up(buffer.end - buffer.start, loaded, stored)):
            return False
    return True


@inline
def _fill_in(shared: Shared) -> None:
    model = 0
    for block in range(shared.settings.block_dim):
        if shared.results[block].is_taken:
            model = block
            continue
        shared.results[block] = shared.results[model]
        shared.results[block].address_hash += block
        for tensor in range(shared.settings.tensor_count):
            add_total(shared.totals[tensor], _sample(shared, model, tensor))


@routine
def next_sample(shared: Shared) -> int:
    """Return the block to run next, or end the sampling."""
    results, last = shared.results, shared.settings.block_dim - 1
    if not results[0].is_taken:
        return 0
    is_unusual = shared.is_data_dependent or shared.has_reports or shared.has_output
    if not is_unusual and results[0].instructions >= _LEAST_INSTRUCTIONS:
        # The last block often has the remainder.
        block = last - 1 if results[last].is_taken else last
        block = _block_in_doubt(shared) if block < 0 or results[block].is_taken else block
        if block != NO_SAMPLE:
            return block
        if _traffic_adds_up(shared):
            _fill_in(shared)
    shared.is_sampling = False
    return NO_SAMPLE
