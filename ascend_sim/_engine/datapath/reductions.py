"""The reductions: within each repeat, and over a whole tensor. Operand 1 is the source."""

import math

from ascend_sim._base.features import Feature
from ascend_sim._base.operations import Op
from ascend_sim._base.soc import REPEAT_BYTES
from ascend_sim._compile.memory import move_bytes, number, parts, uint8s
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.finite import FINITE, class_of, is_watching, require_finite
from ascend_sim._engine.checks.overlaps import check_reduction
from ascend_sim._engine.checks.shadow import mark
from ascend_sim._engine.checks.stale import first_stale_run, pass_stale
from ascend_sim._engine.checks.taint import mark_rows, spread
from ascend_sim._engine.checks.unknowns import is_unknown
from ascend_sim._engine.datapath.bounds import confine
from ascend_sim._engine.datapath.scalars import peek, peek_bits, poke, poke_bits
from ascend_sim._engine.datapath.sweep import note_written, touch
from ascend_sim._engine.datapath.trees import (
    CLEAN,
    OUTSIDE,
    PARTIALS_OFFSET,
    STAGE_OFFSET,
    apply,
    fill_neutral,
    fold,
    fold_repeats,
    has_junk,
    is_same_value,
    lane_of,
    read_lanes,
    reduce_repeats,
    staged,
    sum_widened,
)
from ascend_sim._engine.datapath.vectors import lane_offset
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.allocator import whole_blocks
from ascend_sim._engine.machine.chip import has
from ascend_sim._engine.machine.flags import finish_pipe
from ascend_sim._engine.machine.growing import reserve
from ascend_sim._engine.machine.masks import first_lanes, has_lane, lanes_of, next_run
from ascend_sim._engine.machine.state import Core, Kept, KeptState, Operand
from ascend_sim._engine.machine.storage import PipeIndex
from ascend_sim._engine.timing.banks import time_vector
from ascend_sim._engine.values.copies import copy_apart

# The layouts of a repeat's result, numbered as `asc.ReduceOrder` is.
VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX = range(4)

_LANEWISE_MAX_BYTES = 1024
_FLOAT16_MAX = 65504.0
_PAIRS_OFFSET = PARTIALS_OFFSET + (1 << 16)


@inline
def _is_known(core: Core, repeats: int) -> bool:
    return not (core.settings.shape_only and is_unknown(core, core.job.operands[1], repeats))


@routine
def _deliver(core: Core, dst: Operand, rows: int, values: int, pitch: int, known: bool) -> bool:
    """Write rows of `dst.length` bytes from the host's scratch, and say whether they fit."""
    if not touch(core, dst, rows, True):
        return False
    note_written(core, dst, rows, known)
    copy_apart(dst.host, dst.pitch, values, pitch, dst.length, rows if known else 0)
    return True


@inline
def _written_groups(core: Core, low: int, high: int, group: int, groups: int) -> int:
    """Return a bit for each group that gets a result; some chips skip those with no lane."""
    if not has(core, Feature.SKIPS_EMPTY_PAIRS if group == 2 else Feature.SKIPS_EMPTY_BLOCKS):
        return first_lanes(groups)[0]
    written = 0
    for index in range(groups):
        written |= (next_run(low, high, index * group)[0] < (index + 1) * group) << index
    return written


@routine
def reduce_within_repeats(
    core: Core, combine: int, low: int, high: int, repeats: int, group: int, order: int
) -> None:
    """Give one result for each `group` lanes. Operand 0's pitch is from repeat to repeat."""
    dst, source = core.job.operands[0], core.job.operands[1]
    junk = read_lanes(core, source, low, high, repeats) if repeats and low | high else OUTSIDE
    if junk == OUTSIDE:
        return
    groups = lanes_of(source.dtype) // group
    size = tags.bytes_of(dst.dtype, 1)
    values = core.scratch + PARTIALS_OFFSET
    known = _is_known(core, repeats)
    if known and size != tags.bytes_of(source.dtype, 1):
        sum_widened(core, low, high, repeats, values)
    elif known:
        reduce_repeats(core, combine, low, high, repeats, group, values)
        _finish_empty_groups(core, combine, low, high, repeats, group)
    if combine != Op.REDUCE_SUM and groups == 1 and not has(core, Feature.REGISTER_VECTOR_UNIT):
        _keep_extreme(core, combine, low, high, repeats if known else 0, junk)
    if order != ONLY_VALUE:
        size = 4 if order == ONLY_INDEX else 2 * size
        values = _with_indices(core, low, high, repeats if known else 0, order, size)
    if junk != CLEAN:
        _note_junk(core, low, high, repeats, group)
    if core.settings.check:
        check_reduction(core, repeats, low, high, groups * size)
    is_watched = is_watching(core) and known and combine == Op.REDUCE_SUM
    if is_watched:
        _note_finite_groups(core, low, high, repeats, group)
    start = dst.address
    written = _written_groups(core, low, high, group, groups)
    first, end = next_run(written, 0, 0)
    while first < end:
        dst.address = start + first * size
        dst.length = (end - first) * size
        if (
            _deliver(core, dst, repeats, values + first * size, groups * size, known)
            and junk != CLEAN
        ):
            spread(core, dst, repeats, source, junk)
            _mark_junk(core, repeats, first, end, groups)
        if is_watched and confine(core, dst, repeats, True):
            _check_finite_groups(core, repeats, first, end, groups)
        first, end = next_run(written, 0, end)
    if core.settings.timing:
        time_vector(core, repeats, source.dtype)


@inline
def _keep(core: Core, kept: Kept, host: int, known: bool, junk: int) -> None:
    dtype = core.job.operands[1].dtype
    kept.bits = peek_bits(host, tags.bytes_of(dtype, 1)) if known else 0
    kept.dtype = dtype
    kept.site = core.site
    kept.state = KeptState.KNOWN if known else KeptState.UNKNOWN
    if junk != CLEAN:
        kept.state = KeptState.JUNK


@routine
def _keep_extreme(core: Core, combine: int, low: int, high: int, repeats: int, junk: int) -> None:
    """Keep the first extreme among the repeats' results, with its index."""
    dtype, kept = core.job.operands[1].dtype, core.block.modes.extreme
    size, values = tags.bytes_of(dtype, 1), core.scratch + PARTIALS_OFFSET
    sign = 1.0 if combine == Op.REDUCE_MAX else -1.0
    best, best_value = 0, -math.inf
    for repeat in range(repeats):
        value = sign * parts(peek(values + repeat * size, dtype))[1]
        if best_value == best_value and not value <= best_value:
            best, best_value = repeat, value
    _keep(core, kept, values + best * size, repeats > 0, junk)
    if repeats:
        kept.index = best * lanes_of(dtype) + lane_of(core, low, high, best, values + best * size)


@routine
def _are_finite(core: Core, low: int, high: int, repeat: int, first: int, end: int) -> bool:
    source = core.job.operands[1]
    for lane in range(first, end):
        host = core.ub + source.address + repeat * source.pitch + lane_offset(source, lane)
        if has_lane(low, high, lane) and class_of(host, source.dtype) != FINITE:
            return False
    return True


@routine
def _note_finite_groups(core: Core, low: int, high: int, repeats: int, group: int) -> None:
    groups = lanes_of(core.job.operands[1].dtype) // group
    reserve(core.finite_lanes, repeats * groups, 1)
    for result in range(repeats * groups):
        first = result % groups * group
        is_finite = _are_finite(core, low, high, result // groups, first, first + group)
        uint8s(core.finite_lanes.data)[result] = is_finite


@routine
def _check_finite_groups(core: Core, repeats: int, first: int, end: int, groups: int) -> None:
    dst = core.job.operands[0]
    for repeat in range(repeats):
        for index in range(first, end):
            if uint8s(core.finite_lanes.data)[repeat * groups + index] and is_watching(core):
                offset = repeat * dst.pitch + tags.bytes_of(dst.dtype, index - first)
                require_finite(core, dst, dst.address + offset)


@routine
def _finish_empty_groups(
    core: Core, combine: int, low: int, high: int, repeats: int, group: int
) -> None:
    """Give a group with no lane the chip's identity, where that is not the neutral value."""
    dtype = core.job.operands[1].dtype
    is_saturated = has(core, Feature.FINITE_FLOAT16_IDENTITY) and dtype == tags.FLOAT16
    if combine != Op.REDUCE_SUM and not is_saturated:
        return
    limit = -_FLOAT16_MAX if combine == Op.REDUCE_MAX else _FLOAT16_MAX
    identity = number(0, 0.0 if combine == Op.REDUCE_SUM else limit)
    groups = lanes_of(dtype) // group
    for index in range(groups):
        if next_run(low, high, index * group)[0] >= (index + 1) * group:
            for repeat in range(repeats):
                offset = tags.bytes_of(dtype, repeat * groups + index)
                poke(core.scratch + PARTIALS_OFFSET + offset, dtype, identity)


@routine
def _with_indices(core: Core, low: int, high: int, repeats: int, order: int, size: int) -> int:
    """Lay out each repeat's result and its lane as `order` says, and return where."""
    element = tags.bytes_of(core.job.operands[1].dtype, 1)
    for repeat in range(repeats):
        value = core.scratch + PARTIALS_OFFSET + repeat * element
        target = core.scratch + _PAIRS_OFFSET + repeat * size
        lane = lane_of(core, low, high, repeat, value)
        if order == ONLY_INDEX:
            poke_bits(target, size, lane)
        else:
            is_index_first = order == INDEX_VALUE
            move_bytes(target + is_index_first * element, value, element)
            poke_bits(target + (1 - is_index_first) * element, element, lane)
    return core.scratch + _PAIRS_OFFSET


@routine
def _note_junk(core: Core, low: int, high: int, repeats: int, group: int) -> None:
    """Note which results are junk before any is written, as they may overwrite the source."""
    source = core.job.operands[1]
    groups = lanes_of(source.dtype) // group
    notes = uint8s(core.scratch + STAGE_OFFSET)
    for result in range(repeats * groups):
        first = result % groups * group
        notes[result] = has_junk(core, source, low, high, result // groups, first, first + group)


@routine
def _mark_junk(core: Core, repeats: int, first: int, end: int, groups: int) -> None:
    dst = core.job.operands[0]
    size = dst.length // (end - first)
    for repeat in range(repeats):
        for index in range(first, end):
            if uint8s(core.scratch + STAGE_OFFSET)[repeat * groups + index]:
                start = dst.address + repeat * dst.pitch + (index - first) * size
                mark(core.buffers[dst.owner], start, size, 1, 0, False)


@routine
def reduce_tensor(
    core: Core, low: int, high: int, repeats: int, tail: int, is_counted: bool, with_index: bool
) -> None:
    """Reduce `repeats` masked repeats and then `tail` more elements, with scratch in operand 2."""
    job = core.job
    dst, source = job.operands[0], job.operands[1]
    total = repeats + (tail > 0)
    junk = _read_all(core, low, high, repeats, tail) if total and low | high else OUTSIDE
    if junk == OUTSIDE:
        return
    size = tags.bytes_of(source.dtype, 1)
    result = core.scratch + STAGE_OFFSET - 2 * size
    known = _is_known(core, 1)
    if known:
        _reduce_all(core, low, high, repeats, tail, is_counted, result)
        if with_index:
            poke_bits(result + size, size, _index_of(core, low, high, repeats, tail, result))
    if job.op != Op.REDUCE_SUM:
        _keep(core, core.block.modes.extreme, result, known, junk)
    elif is_counted:
        _keep(core, core.block.modes.sum, result, known, junk)
    is_watched = is_watching(core) and known and _are_finite(core, -1, -1, repeats, 0, tail)
    for repeat in range(repeats if is_watched else 0):
        is_watched &= _are_finite(core, low, high, repeat, 0, lanes_of(source.dtype))
    is_dense = is_counted and low == -1 and source.pitch == REPEAT_BYTES and core.settings.check
    _, first_stale, last_stale = first_stale_run(core, source, 1) if is_dense else (0, 0, 0)
    is_sequential = job.op == Op.REDUCE_SUM and is_counted and has(core, Feature.SEQUENTIAL_SUM)
    if not is_sequential and (
        job.op == Op.REDUCE_SUM or not has(core, Feature.REGISTER_VECTOR_UNIT)
    ):
        _use_scratch(core, total, with_index, known)
    dst.length = size * (1 + with_index)
    if _deliver(core, dst, 1, result, 0, known) and junk != CLEAN:
        spread(core, dst, 1, source, junk)
        mark_rows(core, dst, 1, False)
    elif first_stale < last_stale:
        first, last = source.address + first_stale, source.address + last_stale
        pass_stale(core, source, first, last, dst.address, dst.address + dst.length)
    if is_watched and confine(core, dst, 1, True):
        require_finite(core, dst, dst.address)
    if core.settings.timing:
        job.arity = 2
        time_vector(core, total + (total > 1 and not is_sequential), source.dtype)
    if is_sequential:
        # The scalar unit fetches the sum and stores it, with flags on both sides.
        finish_pipe(core, PipeIndex.V, PipeIndex.S)


@routine
def _read_all(core: Core, low: int, high: int, repeats: int, tail: int) -> int:
    source = core.job.operands[1]
    junk = read_lanes(core, source, low, high, repeats) if repeats else CLEAN
    span = (repeats - 1) * source.pitch + source.length
    tail_low, tail_high = first_lanes(tail)
    source.address += repeats * source.pitch
    tail_junk = read_lanes(core, source, tail_low, tail_high, 1)
    source.address -= repeats * source.pitch
    source.host = source.address + core.ub
    source.length = repeats * source.pitch + tags.bytes_of(source.dtype, tail) if tail else span
    return tail_junk if junk == CLEAN or tail_junk == OUTSIDE else junk


@routine
def _use_scratch(core: Core, repeats: int, with_index: bool, known: bool) -> None:
    """Check that the kernel's scratch is large enough, and leave the partial results in it."""
    scratch, dtype = core.job.operands[2], core.job.operands[1].dtype
    elems = repeats if core.job.op == Op.REDUCE_SUM else 2 * repeats
    size = whole_blocks(tags.bytes_of(dtype, elems))
    while with_index and elems > 2:
        elems = 2 * ((elems + lanes_of(dtype) - 1) // lanes_of(dtype))
        size += whole_blocks(tags.bytes_of(dtype, elems))
    scratch.length = size
    if touch(core, scratch, 1, True):
        scratch.length = tags.bytes_of(dtype, repeats)
        _deliver(core, scratch, 1, core.scratch + PARTIALS_OFFSET, 0, known)


@routine
def _reduce_all(
    core: Core, low: int, high: int, repeats: int, tail: int, is_counted: bool, result: int
) -> None:
    """Leave each repeat's result among the partials, and the one of them all at `result`."""
    combine, source = core.job.op, core.job.operands[1]
    dtype, in_registers = source.dtype, has(core, Feature.REGISTER_VECTOR_UNIT)
    size, lanes = tags.bytes_of(dtype, 1), lanes_of(dtype)
    partials = core.scratch + PARTIALS_OFFSET
    tail_low, tail_high = first_lanes(tail)
    reduce_repeats(core, combine, low, high, repeats, lanes, partials)
    if tail:
        source.host += repeats * source.pitch
        reduce_repeats(core, combine, tail_low, tail_high, 1, lanes, partials + repeats * size)
        source.host -= repeats * source.pitch
    total = repeats + (tail > 0)
    is_counted_sum = combine == Op.REDUCE_SUM and is_counted
    is_short = repeats * REPEAT_BYTES + tail * size <= _LANEWISE_MAX_BYTES
    if combine == Op.REDUCE_SUM and in_registers and (size == 8 or (is_counted and is_short)):
        _sum_lanewise(core, low, high, repeats, tail, result)
    elif is_counted_sum and has(core, Feature.SEQUENTIAL_SUM):
        move_bytes(result, partials, size)
        for index in range(1, total):
            running = parts(peek(result, dtype))[1] + parts(peek(partials + index * size, dtype))[1]
            poke(result, dtype, number(0, running))
    elif is_counted_sum and not in_registers and tail and repeats:
        _combine_partials(core, repeats, result)
        apply(core, Op.ADD, dtype, result, result, partials + repeats * size, 1)
    else:
        _combine_partials(core, total, result)


@routine
def _combine_partials(core: Core, count: int, result: int) -> None:
    combine, dtype = core.job.op, core.job.operands[1].dtype
    size, lanes = tags.bytes_of(dtype, 1), lanes_of(dtype)
    partials = core.scratch + PARTIALS_OFFSET
    if count == 1:
        poke_bits(result, size, peek_bits(partials, size))
        return
    if count <= lanes:
        low, high = first_lanes(count)
        fold_repeats(core, combine, low, high, 1, lanes, result, partials, 0)
        return
    padded = 1
    while padded < count:
        padded *= 2
    work = partials + (count + 1) * size
    move_bytes(work, partials, count * size)
    fill_neutral(core, combine, dtype, work + count * size, padded - count)
    fold(core, combine, dtype, work, work, padded, padded)
    move_bytes(result, work, size)


@routine
def _sum_lanewise(core: Core, low: int, high: int, repeats: int, tail: int, result: int) -> None:
    dtype = core.job.operands[1].dtype
    lanes = lanes_of(dtype)
    sums = core.scratch + STAGE_OFFSET + REPEAT_BYTES
    fill_neutral(core, Op.REDUCE_SUM, dtype, sums, lanes)
    for repeat in range(repeats + (tail > 0)):
        if repeat == repeats:
            low, high = first_lanes(tail)
        apply(
            core,
            Op.ADD,
            dtype,
            sums,
            sums,
            staged(core, Op.REDUCE_SUM, low, high, repeat, 1),
            lanes,
        )
    fold_repeats(core, Op.REDUCE_SUM, -1, -1, 1, lanes, result, sums, 0)


@routine
def _index_of(core: Core, low: int, high: int, repeats: int, tail: int, result: int) -> int:
    source = core.job.operands[1]
    size = tags.bytes_of(source.dtype, 1)
    for repeat in range(repeats + (tail > 0)):
        if is_same_value(core.scratch + PARTIALS_OFFSET + repeat * size, result, source.dtype):
            if repeat == repeats:
                low, high = first_lanes(tail)
            return repeat * source.pitch // size + lane_of(core, low, high, repeat, result)
    return 0
