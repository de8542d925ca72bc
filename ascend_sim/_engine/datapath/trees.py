"""Reduces the lanes of repeats as the chip does: a tree over neighbours, rounded at each node."""

import math

from ascend_sim._base.operations import Op
from ascend_sim._base.soc import BLOCK_BYTES, REPEAT_BYTES
from ascend_sim._compile.memory import least, move_bytes, parts, trailing_zeros
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.shadow import find
from ascend_sim._engine.checks.taint import jobs, junk_in
from ascend_sim._engine.datapath.scalars import peek, peek_bits, poke_bits, wrap
from ascend_sim._engine.datapath.sweep import touch
from ascend_sim._engine.datapath.vectors import end_of_stretch, lane_offset
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.masks import MAX_REPEATS, first_lanes, has_lane, lanes_of, next_run
from ascend_sim._engine.machine.state import Core, Operand
from ascend_sim._engine.values.loops import run_loop

# Where in a core's scratch the repeats in hand are kept, and each repeat's result.
STAGE_OFFSET = 4096
PARTIALS_OFFSET = STAGE_OFFSET + (MAX_REPEATS + 1) * REPEAT_BYTES

# What `read_lanes` finds.
OUTSIDE, CLEAN = -2, -1


@routine
def apply(
    core: Core, op: int, dtype: int, target: int, first: int, second: int, count: int
) -> None:
    """Run a vector loop on host addresses."""
    job = jobs(core.scratch)[0]
    job.operands[0].host = target
    job.operands[1].host = first
    job.operands[2].host = second
    job.count = count
    job.rows = 1
    quirks = core.chip[0].capabilities[op].quirks
    run_loop(job, op, 0 if op == Op.DUPLICATE else quirks, dtype, dtype)


@routine
def fill_neutral(core: Core, combine: int, dtype: int, target: int, count: int) -> None:
    """Fill with the value that leaves any other as it is."""
    job = jobs(core.scratch)[0]
    least_whole = -1 << tags.bits_of(dtype) - 1 if tags.is_signed(dtype) else 0
    job.whole, job.real = 0, -0.0
    if combine == Op.REDUCE_MAX:
        job.whole, job.real = least_whole, -math.inf
    elif combine == Op.REDUCE_MIN:
        job.whole, job.real = ~least_whole, math.inf
    apply(core, Op.DUPLICATE, dtype, target, 0, 0, count)


@routine
def fold(
    core: Core, combine: int, dtype: int, target: int, source: int, count: int, group: int
) -> None:
    """Reduce each run of `group` elements, a power of two, to one."""
    while group > 1:
        count //= 2
        group //= 2
        apply(core, combine, dtype, target, source, 0, count)
        source = target


@routine
def read_lanes(core: Core, source: Operand, low: int, high: int, repeats: int) -> int:
    """Check the active lanes of a source. Return the first unwritten address, or else a code."""
    start = source.address
    found = CLEAN
    lane, end = next_run(low, high, 0)
    while lane < end and found != OUTSIDE:
        end = end_of_stretch(source, lane, end)
        source.address = start + lane_offset(source, lane)
        source.length = tags.bytes_of(source.dtype, end - lane)
        if not touch(core, source, repeats, False):
            found = OUTSIDE
        elif core.settings.check and found == CLEAN:
            found = junk_in(core, source, repeats)
        lane, end = next_run(low, high, end)
    source.length += source.address - start
    source.address = start
    source.host = start + core.ub
    return found


@routine
def has_junk(
    core: Core, source: Operand, low: int, high: int, repeat: int, first: int, stop: int
) -> bool:
    """Say whether any active lane in a range of one repeat is unwritten."""
    lane, end = next_run(low, high, first)
    while lane < least(end, stop):
        end = end_of_stretch(source, lane, least(end, stop))
        start = source.address + repeat * source.pitch + lane_offset(source, lane)
        limit = start + tags.bytes_of(source.dtype, end - lane)
        if find(core.buffers[source.owner], start, limit, False) < limit:
            return True
        lane, end = next_run(low, high, end)
    return False


@routine
def staged(core: Core, combine: int, low: int, high: int, first: int, repeats: int) -> int:
    """Return the host address of some repeats of operand 1, dense, with neutral idle lanes."""
    source = core.job.operands[1]
    host = source.host + first * source.pitch
    lanes = lanes_of(source.dtype)
    all_low, all_high = first_lanes(lanes)
    is_whole = low == all_low and high == all_high
    if is_whole and source.block_pitch == BLOCK_BYTES and source.pitch == REPEAT_BYTES:
        return host
    stage = core.scratch + STAGE_OFFSET
    if not is_whole:
        fill_neutral(core, combine, source.dtype, stage, repeats * lanes)
    lane, end = next_run(low, high, 0)
    while lane < end:
        end = end_of_stretch(source, lane, end)
        target = stage + tags.bytes_of(source.dtype, lane)
        origin = host + lane_offset(source, lane)
        size = tags.bytes_of(source.dtype, end - lane)
        for repeat in range(repeats):
            move_bytes(target + repeat * REPEAT_BYTES, origin + repeat * source.pitch, size)
        lane, end = next_run(low, high, end)
    return stage


@routine
def fold_repeats(
    core: Core,
    combine: int,
    low: int,
    high: int,
    repeats: int,
    group: int,
    target: int,
    source: int,
    pitch: int,
) -> None:
    """Reduce each group of lanes of some dense repeats, to consecutive elements at `target`."""
    dtype, job = core.job.operands[1].dtype, jobs(core.scratch)[0]
    height = trailing_zeros(group)
    job.operands[0].host = target
    job.operands[0].pitch = REPEAT_BYTES >> height
    job.operands[1].host = source
    job.operands[1].pitch = pitch
    job.rows = repeats
    job.whole, job.skew = low, high
    run_loop(job, combine, core.chip[0].capabilities[combine].quirks | height, dtype, dtype)


@inline
def reduce_repeats(
    core: Core, combine: int, low: int, high: int, repeats: int, group: int, target: int
) -> None:
    """Reduce each group of lanes of operand 1's repeats, to consecutive elements at `target`."""
    source = core.job.operands[1]
    if source.block_pitch == BLOCK_BYTES:
        fold_repeats(core, combine, low, high, repeats, group, target, source.host, source.pitch)
        return
    for first in range(0, repeats, MAX_REPEATS):
        count = least(repeats - first, MAX_REPEATS)
        stage = staged(core, combine, low, high, first, count)
        results = target + first * (REPEAT_BYTES >> trailing_zeros(group))
        fold_repeats(core, combine, low, high, count, group, results, stage, REPEAT_BYTES)


@routine
def sum_widened(core: Core, low: int, high: int, repeats: int, target: int) -> None:
    """Sum each repeat of operand 1's 16-bit integers, to consecutive 32-bit ones at `target`."""
    dtype = core.job.operands[1].dtype
    for repeat in range(repeats):
        host = staged(core, Op.REDUCE_SUM, low, high, repeat, 1)
        total = 0
        for lane in range(lanes_of(dtype)):
            total += wrap(peek_bits(host + 2 * lane, 2), dtype)
        poke_bits(target + 4 * repeat, 4, total)


@inline
def is_same_value(first: int, second: int, dtype: int) -> bool:
    """Compare two elements at host addresses. All NaNs are the same."""
    size = tags.bytes_of(dtype, 1)
    if peek_bits(first, size) == peek_bits(second, size):
        return True
    return math.isnan(parts(peek(second, dtype))[1]) and math.isnan(parts(peek(first, dtype))[1])


@routine
def lane_of(core: Core, low: int, high: int, repeat: int, value: int) -> int:
    """Return the first active lane of a repeat of operand 1 that equals the element at `value`."""
    source = core.job.operands[1]
    for lane in range(lanes_of(source.dtype)):
        host = source.host + repeat * source.pitch + lane_offset(source, lane)
        if has_lane(low, high, lane) and is_same_value(host, value, source.dtype):
            return lane
    return 0
