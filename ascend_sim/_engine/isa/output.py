"""What a kernel prints. None of it is an instruction of the chip, so it is not checked or timed.

A core keeps notes, which `_runtime/output.py` puts into words. Each is a `Note` and a payload.
"""

import ctypes
from collections.abc import Callable
from enum import IntEnum

from ascend_sim._compile.layouts import Layout, Pointer, layout, pointer_to
from ascend_sim._compile.memory import least, most, move_bytes, uint8s
from ascend_sim._compile.routines import routine
from ascend_sim._engine.checks.shadow import find
from ascend_sim._engine.checks.unknowns import is_unknown
from ascend_sim._engine.isa.forms import form, instruction
from ascend_sim._engine.isa.tensors import ShapeInfo, View
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.growing import reserve
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import NO_BUFFER

MAX_BLOCK_BYTES = 1 << 20


class NoteKind(IntEnum):
    TEXT = 0
    VALUES = 1
    """A format and its arguments, as pairs of a `ValueKind` and a word."""
    TENSOR = 2
    """A `Dump`, the elements, and a byte for each that says whether it has a value."""
    CUT = 3


class ValueKind(IntEnum):
    PERCENT_FORMAT = 0
    BRACES_FORMAT = 1
    TEXT = 2
    INTEGER = 3
    TRUTH = 4
    REAL = 5


@layout
class Note(Layout):
    block: int
    kind: int
    size: int


@layout
class Dump(Layout):
    desc: int
    is_global: bool
    offset: int
    dtype: int
    asked: int
    count: int
    width: int


_NOTE_BYTES, _DUMP_BYTES = ctypes.sizeof(Note), ctypes.sizeof(Dump)
_notes: Callable[[int], Pointer[Note]] = pointer_to(Note)
_dumps: Callable[[int], Pointer[Dump]] = pointer_to(Dump)


@routine
def _new_note(core: Core, kind: int, size: int) -> int:
    """Return the address of a new note's payload, or 0 if the block has printed too much."""
    if core.block.printed_bytes > MAX_BLOCK_BYTES:
        return 0
    core.block.printed_bytes += _NOTE_BYTES + size
    is_cut = core.block.printed_bytes > MAX_BLOCK_BYTES
    start = core.output.count
    end = start + _NOTE_BYTES + (0 if is_cut else size + 7 & -8)
    reserve(core.output, end, 1)
    core.output.count = end
    note = _notes(core.output.data + start)[0]
    note.block = core.block.index
    note.kind = NoteKind.CUT if is_cut else kind
    note.size = 0 if is_cut else size
    return 0 if is_cut else core.output.data + start + _NOTE_BYTES


@instruction
def write_note(kind: int, host: int, size: int) -> None:
    payload = _new_note(current_core(), kind, size)
    if payload:
        move_bytes(payload, host, size)


@form
def write_tensor(tensor: View, desc: int, dump_size: int, width: int = 0) -> None:
    """Note as many of a tensor's first elements as it has, for rows of `width`."""
    core = current_core()
    buffer, bits = core.buffers[tensor._owner], most(tags.bits_of(tensor._dtype), 8)
    is_inside = tensor._owner != NO_BUFFER and tensor._address >= buffer.start
    room = (least(tensor._end, buffer.end) - tensor._address) * 8 // bits if is_inside else 0
    count = most(least(dump_size, room), 0)
    size = count * bits // 8
    payload = _new_note(core, NoteKind.TENSOR, _DUMP_BYTES + size + count)
    if payload == 0:
        return
    dump = _dumps(payload)[0]
    dump.desc = desc
    dump.is_global = buffer.is_global
    dump.offset = tensor._address - (buffer.start if buffer.is_global else 0)
    dump.dtype = tensor._dtype
    dump.asked = dump_size
    dump.count = count
    dump.width = width
    element = core.spare
    element.owner = tensor._owner
    element.length = bits // 8
    for index in range(count):
        element.address = tensor._address + index * element.length
        end = element.address + element.length
        is_written = not core.settings.check or find(buffer, element.address, end, False) == end
        has_value = is_written and not (core.settings.shape_only and is_unknown(core, element, 1))
        uint8s(payload + _DUMP_BYTES + size)[index] = has_value
        if has_value:
            target = payload + _DUMP_BYTES + index * element.length
            move_bytes(target, element.address + buffer.host, element.length)


@form
def write_tensor(tensor: View, desc: int, dump_size: int, shape_info: ShapeInfo) -> None:
    rows, columns = shape_info.shape
    write_tensor(tensor, desc, least(dump_size, rows * columns), columns)
