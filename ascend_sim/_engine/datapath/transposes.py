"""Transposes of 16 blocks into 16 others. A core's scratch lists them, the destinations first."""

import ctypes
from collections.abc import Callable

from ascend_sim._base.soc import BLOCK_BYTES
from ascend_sim._compile.layouts import Pointer, pointer_to
from ascend_sim._compile.memory import fill_bytes, uint8s, uint16s, uint32s, words
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.shadow import forget_written
from ascend_sim._engine.checks.taint import junk_in, mark_rows, spread
from ascend_sim._engine.checks.unknowns import is_unknown, set_known
from ascend_sim._engine.datapath.moves import PLAIN, SKIP, WITH_STATE
from ascend_sim._engine.datapath.sweep import touch
from ascend_sim._engine.machine.state import Core, Operand
from ascend_sim._engine.values.tiles import SIDE, transpose_rows

_OPERANDS_BYTES = 2 * SIDE * ctypes.sizeof(Operand)
_BLOCKS_OFFSET = 4096
_RANGES_OFFSET = _BLOCKS_OFFSET + _OPERANDS_BYTES
_ROWS_OFFSET = _RANGES_OFFSET + _OPERANDS_BYTES
STARTS_OFFSET = _ROWS_OFFSET + 8 * 2 * SIDE
"""Where the address of each block goes."""
_STATES_OFFSET = STARTS_OFFSET + 8 * 2 * SIDE

_operands: Callable[[int], Pointer[Operand]] = pointer_to(Operand)


@inline
def listed_blocks(core: Core) -> Pointer[Operand]:
    """Return the list. The blocks on one side have one pitch, from repeat to repeat."""
    return _operands(core.scratch + _BLOCKS_OFFSET)


@inline
def _spacing(blocks: Pointer[Operand], first: int, run: int) -> int:
    """Return how far apart the runs of adjacent blocks in a list are; 0 if that varies."""
    head = blocks[first]
    spacing = blocks[first + run].address - head.address if run < SIDE else run * head.length
    expected, left = head.address, run
    for index in range(first, first + SIDE):
        block = blocks[index]
        if block.address != expected or block.owner != head.owner or block.end != head.end:
            return 0
        expected, left = expected + head.length, left - 1
        if left == 0:
            expected, left = expected + spacing - run * head.length, run
    return spacing if spacing >= run * head.length else 0


@routine
def _list_ranges(core: Core, first: int, repeats: int) -> int:
    """Describe one side for the checks, and return in how many ranges. Most sides are a matrix."""
    blocks, ranges = listed_blocks(core), _operands(core.scratch + _RANGES_OFFSET)
    rows, head = words(core.scratch + _ROWS_OFFSET), blocks[first]
    run = 1
    while run < SIDE and blocks[first + run].address == head.address + run * head.length:
        run += 1
    spacing = _spacing(blocks, first, run) if run & (run - 1) == 0 else 0
    length, runs = run * head.length, SIDE // run
    goes_down = repeats == 1 or head.pitch == runs * spacing
    if spacing and (goes_down or head.pitch == length):
        ranges[first] = head
        ranges[first].pitch = spacing
        ranges[first].length = length if goes_down else repeats * length
        rows[first] = repeats * runs if goes_down else runs
        return 1
    for index in range(first, first + SIDE):
        ranges[index] = blocks[index]
        rows[index] = repeats
    return SIDE


@routine
def open_blocks(core: Core, repeats: int) -> int:
    """Check the listed blocks as `open_move` checks two operands."""
    ranges, rows = _operands(core.scratch + _RANGES_OFFSET), words(core.scratch + _ROWS_OFFSET)
    targets, sources = _list_ranges(core, 0, repeats), _list_ranges(core, SIDE, repeats)
    how, known = PLAIN, True
    for index in range(SIDE + sources - 1, SIDE - 1, -1):
        source = ranges[index]
        if not touch(core, source, rows[index], False):
            return SKIP
        known = known and not is_unknown(core, source, rows[index])
        junk = junk_in(core, source, rows[index]) if core.settings.check else -1
        if junk >= 0:
            how = WITH_STATE
            spread(core, ranges[0], rows[0], source, junk)
    for index in range(targets - 1, -1, -1):
        if not touch(core, ranges[index], rows[index], True):
            return SKIP
    for index in range(targets):
        if core.settings.shape_only:
            set_known(core, ranges[index], rows[index], known)
        if core.settings.check and how == PLAIN:
            mark_rows(core, ranges[index], rows[index], True)
    return how if known or how == WITH_STATE else SKIP


@routine
def transpose_blocks(core: Core, repeats: int, size: int, with_state: bool) -> None:
    blocks, starts = listed_blocks(core), core.scratch + STARTS_OFFSET
    for index in range(2 * SIDE):
        words(starts)[index] = blocks[index].address
    target_pitch, source_pitch = blocks[0].pitch, blocks[SIDE].pitch
    for index in range(SIDE if with_state else 0):
        start = blocks[index].address
        end = start + (repeats - 1) * target_pitch + BLOCK_BYTES
        forget_written(core.buffers[blocks[index].owner], start, end)
    for repeat in range(repeats):
        target, source = repeat * target_pitch, repeat * source_pitch
        transpose_rows(starts, core.ub + target, core.ub + source, size)
        if with_state:
            _transpose_states(core, target, source, size)


@inline
def _transpose_states(core: Core, target: int, source: int, size: int) -> None:
    """Do to the shadow what was done to the values. A row of bytes is half a block."""
    starts, states = words(core.scratch + STARTS_OFFSET), uint32s(core.scratch + _STATES_OFFSET)
    shadow = core.ub_shadow
    element, columns = (1 << size) - 1, 8 if size == 4 else SIDE
    whole_row = (1 << columns * size) - 1
    in_all, in_any = whole_row, 0
    for row in range(SIDE):
        bits = uint32s(shadow + (starts[SIDE + row] + source >> 3))[0] & whole_row
        in_all, in_any = in_all & bits, in_any | bits
    is_uniform = in_all == whole_row or in_any == 0
    fill_bytes(core.scratch + _STATES_OFFSET, -(in_all == whole_row), 4 * SIDE)
    for row in range(0 if is_uniform else SIDE):
        bits = uint32s(shadow + (starts[SIDE + row] + source >> 3))[0]
        for column in range(columns if bits & whole_row else 0):
            if bits >> column * size & element == element:
                place = (column * SIDE + row) * size
                uint8s(core.scratch + _STATES_OFFSET)[place >> 3] |= element << (place & 7)
    for index in range(SIDE):
        place = shadow + (starts[index] + target >> 3)
        if size == 1:
            uint16s(place)[0] = uint16s(core.scratch + _STATES_OFFSET)[index]
        else:
            uint32s(place)[0] = states[index]
