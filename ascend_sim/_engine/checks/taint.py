"""Follows unwritten data through instructions, and reports it where it comes to matter."""

import ctypes
from collections.abc import Callable

from ascend_sim._base.operations import Op
from ascend_sim._compile.layouts import Pointer, pointer_to
from ascend_sim._compile.memory import address_of, fill_bytes, least, most, uint8s
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.checks.shadow import (
    RUN_BYTES,
    bits_at,
    find,
    first_unwritten,
    forget_written,
    is_known_written,
    mark,
    put_bits,
)
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.state import Core, Job, Operand
from ascend_sim._engine.machine.storage import Origin
from ascend_sim._engine.values.loops import run_loop

_HINT = "write those bytes first, or narrow the count or mask to the valid elements"
REACHES_OUTPUT = Fault(
    "uninitialized-read",
    "nothing wrote {buffer}, {range}, yet that data reaches the output {0:tensor}",
    _HINT,
)
REACHES_SCALAR = Fault(
    "uninitialized-read",
    "nothing wrote {buffer}, {range}, yet that data is read as a scalar or an index",
    _HINT,
)
jobs: Callable[[int], Pointer[Job]] = pointer_to(Job)
_origins: Callable[[int], Pointer[Origin]] = pointer_to(Origin)
_JOB_BYTES = ctypes.sizeof(Job)


@inline
def mark_rows(core: Core, operand: Operand, rows: int, written: bool) -> None:
    buffer = core.buffers[operand.owner]
    block = core.block
    end = operand.address + (rows - 1) * operand.pitch + operand.length
    if not (written and is_known_written(buffer, operand.address, end)):
        mark(buffer, operand.address, operand.length, rows, operand.pitch, written)
    if operand.address < block.mask_end and end > block.mask_start:
        block.mask_end = 0


@inline
def junk_in(core: Core, operand: Operand, rows: int) -> int:
    """Return the operand's first unwritten address, or -1."""
    buffer = core.buffers[operand.owner]
    end = operand.address + (rows - 1) * operand.pitch + operand.length
    if is_known_written(buffer, operand.address, end):
        return -1
    return first_unwritten(buffer, operand.address, operand.length, rows, operand.pitch)


@routine
def _origin_of(core: Core, source: Operand, address: int) -> Origin:
    """Return where the junk at an address was first read: earlier, or else by this call."""
    buffer = core.buffers[source.owner]
    if buffer.origin.spread_start <= address < buffer.origin.spread_end:
        return buffer.origin
    origin = _origins(core.scratch + _JOB_BYTES)[0]
    row = (address - source.address) // source.pitch if source.pitch >= source.length else 0
    row_end = source.address + row * source.pitch + source.length
    origin.site = core.site
    origin.owner = source.owner
    origin.dtype = source.dtype
    origin.is_spoilt = buffer.has_spoilt_bytes
    origin.start = address
    origin.end = find(buffer, address, most(row_end, address + 1), True)
    return origin


@inline
def _report(core: Core, fault: int, origin: Origin, tensor: int) -> None:
    report(
        core,
        fault,
        tensor,
        origin.is_spoilt,
        owner=origin.owner,
        start=origin.start,
        end=origin.end,
        dtype=origin.dtype,
        earlier_site=origin.site,
    )


@inline
def require_written(core: Core, source: Operand, rows: int) -> None:
    """Report junk in an operand that steers the kernel: a scalar read, or a list of offsets."""
    address = junk_in(core, source, rows)
    if address >= 0:
        _report_steering(core, source, address)


@routine
def _report_steering(core: Core, source: Operand, address: int) -> None:
    _report(core, REACHES_SCALAR, _origin_of(core, source, address), 0)


@routine
def report_junk_index(core: Core, origin: Origin) -> None:
    _report(core, REACHES_SCALAR, origin, 0)


@routine
def note_junk_read(core: Core, origin: Origin, source: Operand, address: int) -> None:
    """Copy out where the junk at an address of `source` was first read."""
    _origins(address_of(origin))[0] = _origin_of(core, source, address)


@routine
def spread(core: Core, dst: Operand, rows: int, source: Operand, address: int) -> None:
    """Note that the junk at an address of `source` goes to `dst`."""
    pass_on(core, dst, rows, _origin_of(core, source, address))


@routine
def spoil(core: Core, dst: Operand) -> None:
    """Note that a breach of a rule, at this line, leaves junk in a range."""
    origin = _origins(core.scratch + _JOB_BYTES)[0]
    origin.site = core.site
    origin.owner = dst.owner
    origin.dtype = dst.dtype
    origin.is_spoilt = True
    origin.start = dst.address
    origin.end = dst.address + dst.length
    pass_on(core, dst, 1, origin)


@inline
def pass_on(core: Core, dst: Operand, rows: int, origin: Origin) -> None:
    buffer = core.buffers[dst.owner]
    buffer.has_spoilt_bytes |= origin.is_spoilt
    if buffer.is_global and not buffer.is_workspace:
        _report(core, REACHES_OUTPUT, origin, dst.owner)
    buffer.origin = origin
    buffer.origin.spread_start = dst.address
    buffer.origin.spread_end = dst.address + (rows - 1) * dst.pitch + dst.length


@inline
def propagate(core: Core) -> None:
    """Mark each element of the job's destination as written if all of its sources are."""
    job = core.job
    if job.op == Op.SELECT:
        _propagate_select(core)
        return
    for index in range(1 - job.reads_dst, job.arity):
        address = junk_in(core, job.operands[index], job.rows)
        if address >= 0:
            spread(core, job.operands[0], job.rows, job.operands[index], address)
            _propagate_junk(core)
            return
    if not job.reads_dst:
        mark_rows(core, job.operands[0], job.rows, True)


@routine
def _propagate_junk(core: Core) -> None:
    job = core.job
    dst = job.operands[0]
    end = dst.address + (job.rows - 1) * dst.pitch + dst.length
    forget_written(core.buffers[dst.owner], dst.address, end)
    if job.op in (Op.COMPARE, Op.COMPARE_SCALAR):
        _propagate_compare(core)
    elif _is_bytewise(core):
        _combine_shadows(core)
    elif _has_one_width(core):
        _combine_runs(core)
    else:
        for row in range(job.rows):
            _propagate_row(core, row)


@inline
def _is_bytewise(core: Core) -> bool:
    """Say whether the shadows line up byte for byte, so that a vector loop can combine them."""
    job = core.job
    dst = job.operands[0]
    for index in range(job.arity):
        operand = job.operands[index]
        is_aligned = (operand.address | operand.pitch | operand.length) & 7 == 0
        if not (is_aligned and operand.length == dst.length and core.buffers[operand.owner].shadow):
            return False
    return job.arity + job.reads_dst <= 3


@routine
def _combine_shadows(core: Core) -> None:
    job = core.job
    bits = jobs(core.scratch)[0]
    for slot in range(3):
        index = slot if slot < job.arity else 1 - job.reads_dst
        operand = job.operands[index]
        buffer = core.buffers[operand.owner]
        bits.operands[slot].host = buffer.shadow + ((operand.address - buffer.shadow_base) >> 3)
        bits.operands[slot].pitch = operand.pitch >> 3
    bits.count = job.operands[0].length >> 3
    bits.rows = job.rows
    run_loop(bits, Op.BITWISE_AND, 0, tags.UINT8, tags.UINT8)


@inline
def _has_one_width(core: Core) -> bool:
    job = core.job
    bits = tags.bits_of(job.operands[0].dtype)
    for index in range(1, job.arity):
        if tags.bits_of(job.operands[index].dtype) != bits:
            return False
    return 8 <= bits <= 64


@routine
def _combine_runs(core: Core) -> None:
    """Combine shadows that line up element for element, a word at a time."""
    job = core.job
    dst = job.operands[0]
    if core.buffers[dst.owner].shadow == 0:
        return
    size = tags.bytes_of(dst.dtype)
    element = (1 << size) - 1
    first_bytes = ((1 << RUN_BYTES) - 1) // element
    for row in range(job.rows):
        for start in range(0, dst.length, RUN_BYTES):
            bits = -1
            for index in range(1 - job.reads_dst, job.arity):
                source = job.operands[index]
                address = source.address + row * source.pitch + start
                bits &= bits_at(core.buffers[source.owner], address)
            # An element is written if all of its bytes are.
            bits &= bits >> (size >> 1)
            bits &= bits >> (size >> 2)
            bits &= bits >> (size >> 3)
            address, length = dst.address + row * dst.pitch + start, dst.length - start
            whole = (bits & first_bytes) * element
            put_bits(core.buffers[dst.owner], address, least(length, RUN_BYTES), whole)


@inline
def _next_junk(core: Core, row: int, position: int) -> tuple[int, int]:
    """Return the next run of elements of a row that has an unwritten source."""
    job = core.job
    first, last = job.count, job.count
    for index in range(1 - job.reads_dst, job.arity):
        source = job.operands[index]
        buffer = core.buffers[source.owner]
        bits = tags.bits_of(source.dtype)
        base = source.address + row * source.pitch
        end = base + source.length
        start = find(buffer, base + (position * bits >> 3), end, False)
        element = most((start - base) * 8 // bits, position)
        if start < end and element < first:
            first = element
            last = least(
                ((find(buffer, start, end, True) - base) * 8 + bits - 1) // bits, job.count
            )
    return first, last


@routine
def _propagate_row(core: Core, row: int) -> None:
    dst = core.job.operands[0]
    buffer = core.buffers[dst.owner]
    base = dst.address + row * dst.pitch
    position = 0
    while position < core.job.count:
        first, last = _next_junk(core, row, position)
        start = base + tags.bytes_of(dst.dtype, position)
        middle = base + tags.bytes_of(dst.dtype, first)
        mark(buffer, start, middle - start, 1, 0, True)
        mark(buffer, middle, base + tags.bytes_of(dst.dtype, last) - middle, 1, 0, False)
        position = last


@routine
def _propagate_compare(core: Core) -> None:
    """Keep a compare's junk bit by bit: the byte at the end of the valid lanes has both kinds."""
    job = core.job
    dst = job.operands[0]
    lanes = uint8s(core.junk_lanes)
    end = dst.address + (job.rows - 1) * dst.pitch + dst.length
    fill_bytes(core.junk_lanes + dst.address, 0, end - dst.address)
    for row in range(job.rows):
        base = dst.address + row * dst.pitch
        position = 0
        while position < job.count:
            first, position = _next_junk(core, row, position)
            for lane in range(first, position):
                lanes[base + (lane >> 3)] |= 1 << (lane & 7)
        _propagate_row(core, row)
    core.block.mask_start = dst.address
    core.block.mask_end = end


@routine
def _propagate_select(core: Core) -> None:
    """A lane is junk if its mask bit is, or the source that the bit picks."""
    job = core.job
    dst, mask = job.operands[0], job.operands[2]
    is_clean = True
    for index in range(1, job.arity):
        is_clean = is_clean and junk_in(core, job.operands[index], job.rows) < 0
    block = core.block
    has_junk_lanes = block.mask_start <= mask.address < block.mask_end
    if (is_clean and not has_junk_lanes) or core.settings.shape_only:
        mark_rows(core, dst, job.rows, True)
        return
    for row in range(job.rows):
        for lane in range(job.count):
            _select_lane(core, row, lane)


@inline
def _select_lane(core: Core, row: int, lane: int) -> None:
    job = core.job
    dst, mask = job.operands[0], job.operands[2]
    size = tags.bytes_of(dst.dtype)
    address = mask.address + row * mask.pitch + ((lane + job.skew) >> 3)
    bit = 1 << ((lane + job.skew) & 7)
    source = mask
    is_junk = find(core.buffers[mask.owner], address, address + 1, False) == address
    if core.block.mask_start <= address < core.block.mask_end:
        is_junk = uint8s(core.junk_lanes)[address] & bit != 0
    index = 1 if uint8s(core.ub)[address] & bit else 3
    if not is_junk and index < job.arity:
        source = job.operands[index]
        start = source.address + row * source.pitch + lane * size
        address = find(core.buffers[source.owner], start, start + size, False)
        is_junk = address < start + size
    if is_junk:
        spread(core, dst, job.rows, source, address)
    start = dst.address + row * dst.pitch + lane * size
    mark(core.buffers[dst.owner], start, size, 1, 0, not is_junk)
