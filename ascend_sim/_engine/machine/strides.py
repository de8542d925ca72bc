"""A shortcut for sweeps: a loop whose turns repeat at a steady rate strides over most of them.

The front end offers only loops that carry nothing from one turn to the next. One is watched at a
time: first for the period of its work, and then over two windows, which must take equally long.
A turn is run after each stride. The launch is run again in full unless those turns keep the
period, and its traffic adds up to its tensors.
"""

import ctypes
import math

from ascend_sim._compile.memory import (
    HASH_MULTIPLIER,
    add_scaled,
    address_of,
    least,
    most,
    raise_to,
    words,
)
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.machine.budget import refuel
from ascend_sim._engine.machine.growing import append
from ascend_sim._engine.machine.sampling import are_near
from ascend_sim._engine.machine.state import EVENT_IDS, EVENTS, Core, Loop, Tally
from ascend_sim._engine.machine.storage import FIRST_TENSOR, PIPES, PipeIndex, Traffic

LEAST_TURNS = 48
NO_TURNS = 1 << 62
"""A `least_turns` that no loop has."""
_STRIDES = 16
_WARM_UP_TURNS = 4
_LAST_TURNS = 4
_BUFFER_CYCLE = 12
"""A stride is a multiple of this, so that a kernel's ring of up to four buffers stays in step."""
_TRAFFIC_WORDS = ctypes.sizeof(Traffic) // 8


@routine
def turns_to_skip(core: Core, line: int, remaining: int) -> int:
    """Begin a turn of the loop at a line, and return how many to leave out before it."""
    block, loop = core.block, core.loop
    if line == block.watched_line and remaining == loop.remaining - 1:
        words(append(loop.turns, 8))[0] = _work(core) - loop.work
    elif block.watched_line and line != block.watched_line and remaining < loop.remaining:
        return 0
    else:
        block.watched_line = line
        loop.turns.count = loop.stride = 0
        loop.watch = 2 * int(math.sqrt(remaining))
    skipped = 0
    if loop.stride or (loop.turns.count >= loop.watch and _is_steady(core)):
        skipped = _stride(core, remaining)
    # The engine is not told of a loop's last turns, so from there on any other may take its place.
    loop.remaining = remaining - skipped if remaining - skipped > LEAST_TURNS else 0
    loop.work = _work(core)
    return skipped


@inline
def _work(core: Core) -> int:
    return (core.block.spent - core.fuel) * HASH_MULTIPLIER + core.block.traffic


@inline
def _keeps_period(loop: Loop) -> bool:
    turns, last = words(loop.turns.data), loop.turns.count - 1
    return turns[last] == turns[last - loop.period]


@routine
def _stride(core: Core, remaining: int) -> int:
    """Skip some more turns, if the one after the last stride was as expected."""
    block, loop = core.block, core.loop
    if not _keeps_period(loop):
        core.shared[0].is_misled = True
        core.least_turns = NO_TURNS
        return 0
    step = loop.period
    while step % _BUFFER_CYCLE:
        step += loop.period
    loop.stride = loop.stride or most(remaining // _STRIDES, most(step, LEAST_TURNS))
    # The last block's loop often breaks early, by up to a turn for each of the other blocks.
    is_last = block.index == core.settings.block_dim - 1
    spare = most(remaining - _LAST_TURNS - is_last * block.index, 0)
    skipped = least(loop.stride, spare) // step * step
    if skipped:
        _extrapolate(core, skipped)
    else:
        block.watched_line = 0
    return skipped


@inline
def _is_steady(core: Core) -> bool:
    """Take the next step in watching the loop. If it disappoints, watch for twice as long."""
    loop = core.loop
    count = loop.turns.count
    if count == loop.watch:
        loop.period = _period(loop.turns.data, count)
        loop.window = (count // 2 + loop.period - 1) // most(loop.period, 1) * loop.period
    if loop.period and _keeps_period(loop):
        windows, into_window = divmod(count - loop.watch, loop.window)
        if not into_window:
            _take_tally(core, loop.tallies[windows])
        if windows < 2:
            return False
        if _windows_agree(core, loop.tallies[0], loop.tallies[1], loop.tallies[2]):
            return True
    loop.watch = 2 * count
    return False


@routine
def _period(address: int, count: int) -> int:
    """Return the least period of the turns, if they hold it twice; or else 0."""
    turns = words(address)
    for period in range(1, (count - _WARM_UP_TURNS) // 2 + 1):
        turn = _WARM_UP_TURNS + period
        while turn < count and turns[turn] == turns[turn - period]:
            turn += 1
        if turn == count:
            return period
    return 0


@routine
def _take_tally(core: Core, tally: Tally) -> None:
    block = core.block
    tally.end = block.pipes[PipeIndex.S].free
    for pipe in range(PIPES):
        tally.pipes[pipe] = block.pipes[pipe]
        raise_to(tally.end, block.pipes[pipe].done)
    tally.spent = block.spent - core.fuel
    tally.traffic = block.traffic
    tally.bursts = block.result.bursts
    tally.share_bytes = block.result.share_bytes
    tally.others = block.waits + block.queue_count + block.ub_next
    for tensor in range(core.settings.tensor_count):
        tally.tensors[tensor].traffic = core.buffers[FIRST_TENSOR + tensor].traffic
        tally.tensors[tensor].stored_bytes = core.buffers[FIRST_TENSOR + tensor].stored_bytes


@routine
def _windows_agree(core: Core, start: Tally, middle: Tally, end: Tally) -> bool:
    """A scalar access could carry a value between turns, and only traffic can be checked later."""
    do_agree = start.pipes[PipeIndex.S].issued == end.pipes[PipeIndex.S].issued
    do_agree &= start.others == end.others and start.traffic < end.traffic
    for load in range(4):
        first = middle.end[load] - start.end[load]
        do_agree &= first > 0 and are_near(first, end.end[load] - middle.end[load])
    for tensor in range(core.settings.tensor_count):
        before, between = start.tensors[tensor].traffic, middle.tensors[tensor].traffic
        after = end.tensors[tensor].traffic
        do_agree &= are_near(between.lines - before.lines, after.lines - between.lines)
        do_agree &= are_near(between.fetched - before.fetched, after.fetched - between.fetched)
    return do_agree


@routine
def _extrapolate(core: Core, skipped: int) -> None:
    """Add what so many turns would, at the rate of the two windows."""
    block, start, end = core.block, core.loop.tallies[0], core.loop.tallies[2]
    watched = 2 * core.loop.window
    for index in range(PIPES):
        pipe, earlier, later = block.pipes[index], start.pipes[index], end.pipes[index]
        add_scaled(core.span, later.busy, -1.0, earlier.busy)
        add_scaled(pipe.busy, pipe.busy, skipped / watched, core.span)
        add_scaled(core.span, later.done, -1.0, earlier.done)
        add_scaled(pipe.done, pipe.done, skipped / watched, core.span)
        add_scaled(core.span, later.free, -1.0, earlier.free)
        add_scaled(pipe.free, pipe.free, skipped / watched, core.span)
        flags = EVENTS // PIPES * EVENT_IDS
        for number in range(index * flags, (index + 1) * flags):
            time = core.flags[number].time
            add_scaled(time, time, skipped / watched, core.span)
    core.fuel -= (end.spent - start.spent) * skipped // watched
    block.traffic += (end.traffic - start.traffic) * skipped // watched
    block.result.bursts += (end.bursts - start.bursts) * skipped // watched
    block.result.share_bytes += (end.share_bytes - start.share_bytes) * skipped // watched
    for tensor in range(core.settings.tensor_count):
        buffer = core.buffers[FIRST_TENSOR + tensor]
        before, after = start.tensors[tensor], end.tensors[tensor]
        buffer.stored_bytes += (after.stored_bytes - before.stored_bytes) * skipped // watched
        old, new = words(address_of(before.traffic)), words(address_of(after.traffic))
        for index in range(_TRAFFIC_WORDS):
            core.shared[0].totals[tensor].is_extrapolated |= new[index] != old[index]
            words(address_of(buffer.traffic))[index] += (
                (new[index] - old[index]) * skipped // watched
            )
    while core.fuel < 0:
        refuel(core)
