"""Each pipe's record of what it has read and written, kept short without losing anything."""

from ascend_sim._compile.layouts import Pointer
from ascend_sim._compile.memory import (
    HASH_MULTIPLIER,
    SCAN_WORDS,
    address_of,
    all_equal,
    fill_bytes,
    most,
    trailing_zeros,
    uint8s,
)
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.machine.growing import append, reserve
from ascend_sim._engine.machine.patterns import ACCESS_BYTES, absorb, accesses
from ascend_sim._engine.machine.state import EVENT_IDS, EVENTS, Core
from ascend_sim._engine.machine.storage import PIPES, Access, AccessKind, Log, PipeIndex

_FIRST_CAPACITY = 128
_CHAINS = 64
_LOOK_BACK = 6
_LONG_LOG = 512
_LONG_LOOK_BACK = 48
_NEVER = 1e300


@inline
def log_of(core: Core, is_global: bool, pipe: int, is_write: bool) -> Log:
    return core.logs[(is_global * PIPES + pipe) * 2 + is_write]


@inline
def next_entry(core: Core, log: Log, pipe: int) -> Pointer[Access]:
    """Return the place after a log's last entry. `keep` makes it part of the log."""
    if log.entries.count >= log.entries.capacity:
        _make_room(core, log, pipe)
    return accesses(log.entries.data + log.entries.count * ACCESS_BYTES)


@inline
def keep(log: Log, sequence: float, signature: int) -> None:
    log.entries.count += 1
    log.signature |= signature
    log.latest = sequence


@routine
def _make_room(core: Core, log: Log, pipe: int) -> None:
    _compact(core, log, pipe)
    if log.entries.count >= _LONG_LOG:
        _compact(core, log, pipe, True)
    reserve(log.entries, most(2 * log.entries.count, _FIRST_CAPACITY), ACCESS_BYTES)


@routine
def _next_cut(core: Core, pipe: int, sequence: float) -> float:
    """Return the first count of `pipe`'s instructions, from `sequence` on, that anyone holds.

    No pipe can ever learn that one instruction is complete and not another, unless such a
    count lies between them. So the accesses between two cuts can be merged.
    """
    running = core.block.pipes[pipe].issued
    cut = running - 1 if sequence < running else _NEVER
    for observer in range(PIPES):
        held = core.block.pipes[observer].seen[pipe]
        if sequence <= held < cut:
            cut = held
    for event in range(EVENTS):
        pending = core.block.flags_set[event]
        while pending:
            held = core.flags[event * EVENT_IDS + trailing_zeros(pending)].clock[pipe]
            if sequence <= held < cut:
                cut = held
            pending &= pending - 1
    used = core.block.mutexes_used
    while used:
        held = core.mutexes[trailing_zeros(used)].clock[pipe]
        if sequence <= held < cut:
            cut = held
        used &= used - 1
    return cut


@routine
def _compact(core: Core, log: Log, pipe: int, by_address: bool = False) -> None:
    """Merge each line's neighbours, or else its repeats: a line may cycle through many ranges."""
    entries = accesses(log.entries.data)
    fill_bytes(address_of(core.chains), 0xFF, 8 * _CHAINS)
    kept = 0
    first_mergeable = 0
    cut = 0.0
    for index in range(log.entries.count):
        entry = entries[index]
        if entry.sequence > cut:
            cut = _next_cut(core, pipe, entry.sequence)
            first_mergeable = kept
        place = entry.start * HASH_MULTIPLIER >> 40 if by_address else 0
        chain = ((entry.site >> 4) + 7 * entry.owner + place) & (_CHAINS - 1)
        reach = _LONG_LOOK_BACK if by_address else _LOOK_BACK
        if not _merge(log, entry, core.chains[chain], first_mergeable, reach):
            entry.link = core.chains[chain]
            core.chains[chain] = kept
            if kept != index:
                entries[kept] = entry
            kept += 1
    log.entries.count = kept


@inline
def _merge(log: Log, entry: Access, candidate: int, first_mergeable: int, reach: int) -> bool:
    for _ in range(reach):
        if candidate < first_mergeable:
            break
        other = accesses(log.entries.data)[candidate]
        is_alike = other.site == entry.site and other.owner == entry.owner
        if (
            is_alike
            and other.kind == entry.kind
            and other.epoch == entry.epoch
            and absorb(other, entry)
        ):
            return True
        candidate = other.link
    return False


@routine
def publish(core: Core, access: Access, epoch: int) -> None:
    """Hand an access to global memory to the search for races between cores."""
    entry = accesses(append(core.published, ACCESS_BYTES))
    entry[0] = access
    entry[0].block = core.block.index
    entry[0].epoch = epoch
    if access.kind == AccessKind.ATOMIC and core.settings.private_atomics:
        entry[0].kind = AccessKind.WRITE


@routine
def excuse_clearing(core: Core, start: int, end: int) -> None:
    """Let other cores do likewise, if this one has copied zeros over all of a range."""
    log = log_of(core, True, PipeIndex.MTE3, True)
    for index in range(log.entries.count):
        store = accesses(log.entries.data)[index]
        covers = store.rows == 1 and store.start <= start and end <= store.start + store.length
        host = core.buffers[store.owner].host + store.start
        if covers and store.kind != AccessKind.ATOMIC and holds_zeros(core, host, store.length):
            store.kind = AccessKind.CLEAR


@routine
def holds_zeros(core: Core, host: int, size: int) -> bool:
    """A shape-only launch may not have the values, and takes them on trust."""
    if core.settings.shape_only:
        return True
    whole = size & -8 * SCAN_WORDS
    for offset in range(0, whole, 8 * SCAN_WORDS):
        if not all_equal(host + offset, 0):
            return False
    bits = 0
    for offset in range(whole, size):
        bits |= uint8s(host)[offset]
    return bits == 0


@routine
def publish_logs(core: Core, signalled: Pointer[float]) -> None:
    """Publish the accesses to global memory while they are in flight.

    Those that are complete by a signal's clock are published for the last time.
    """
    for index in range(2 * PIPES, 4 * PIPES):
        log, pipe = core.logs[index], index // 2 - PIPES
        entries, kept = accesses(log.entries.data), 0
        for position in range(log.entries.count):
            entry = entries[position]
            if not entry.epoch:
                publish(core, entry, core.block.epoch)
                entry.epoch = entry.sequence <= signalled[pipe]
            if not (entry.epoch and entry.sequence <= core.block.pipes[PipeIndex.S].seen[pipe]):
                entries[kept] = entry
                kept += 1
        log.entries.count = kept


@routine
def close_logs(core: Core) -> None:
    """Empty the logs once every pipe is drained, and publish those of global memory."""
    for index in range(4 * PIPES):
        log = core.logs[index]
        if index >= 2 * PIPES and log.entries.count > 0 and core.settings.block_dim > 1:
            _compact(core, log, index // 2 - PIPES)
            for position in range(log.entries.count):
                entry = accesses(log.entries.data)[position]
                if not entry.epoch:
                    publish(core, entry, core.block.epoch)
        log.entries.count = 0
        log.signature = 0
        log.latest = 0.0
