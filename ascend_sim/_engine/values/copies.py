"""Copies between global memory and the UB, which never overlap.

The C library is no match here. A call costs more than a short row, and on some CPUs its string
instruction is five times slower for a target that is aligned as NumPy's arrays are.
"""

from collections.abc import Callable

from llvmlite import ir as llir

from ascend_sim._compile.callees import primitive
from ascend_sim._compile.routines import inline, routine
from ascend_sim._compile.units import Emitter


def _mover(size: int) -> Callable[[int, int], None]:
    def generate(at: Emitter, target: llir.Value, source: llir.Value) -> None:
        pointer = llir.VectorType(llir.IntType(8), size).as_pointer()
        loaded = at.builder.load(at.builder.inttoptr(source, pointer), align=1)
        at.builder.store(loaded, at.builder.inttoptr(target, pointer), align=1)

    @primitive(generate)
    def move(target: int, source: int) -> None: ...

    return move


_move_1, _move_2, _move_4, _move_8, _move_16, _move_32, _move_64 = (
    _mover(1 << power) for power in range(7)
)


@inline
def _copy(target: int, source: int, size: int) -> None:
    """The last move ends with the row, and may repeat some bytes of the one before."""
    if size >= 64:
        offset = 0
        while offset < size - 64:
            _move_64(target + offset, source + offset)
            offset += 64
        _move_64(target + size - 64, source + size - 64)
    elif size >= 32:
        _move_32(target, source)
        _move_32(target + size - 32, source + size - 32)
    elif size >= 16:
        _move_16(target, source)
        _move_16(target + size - 16, source + size - 16)
    elif size >= 8:
        _move_8(target, source)
        _move_8(target + size - 8, source + size - 8)
    elif size >= 4:
        _move_4(target, source)
        _move_4(target + size - 4, source + size - 4)
    elif size >= 2:
        _move_2(target, source)
        _move_2(target + size - 2, source + size - 2)
    elif size == 1:
        _move_1(target, source)


@routine
def copy_apart(
    target: int, target_pitch: int, source: int, source_pitch: int, size: int, rows: int
) -> None:
    for row in range(rows):
        _copy(target + row * target_pitch, source + row * source_pitch, size)
