"""Transposes 16 rows, each of which has a place of its own."""

from collections.abc import Callable

from llvmlite import ir as llir

from ascend_sim._compile.callees import primitive
from ascend_sim._compile.layouts import WORD
from ascend_sim._compile.routines import inline
from ascend_sim._compile.units import Emitter
from ascend_sim._engine.values.lanes import Lanes

SIDE = 16


def _interleaved(rows: list[Lanes]) -> list[Lanes]:
    """Shuffle the two halves together. Four times over, that swaps rows and columns."""
    count = rows[0].count
    order = [lane // 2 + lane % 2 * count for lane in range(2 * count)]
    return [
        upper.pick(half, lower)
        for upper, lower in zip(rows[: SIDE // 2], rows[SIDE // 2 :], strict=True)
        for half in (order[:count], order[count:])
    ]


def _transposer(bits: int, columns: int) -> Callable[[int, int, int], None]:
    def generate(at: Emitter, starts: llir.Value, target: llir.Value, source: llir.Value) -> None:
        builder = at.builder
        offsets = builder.inttoptr(starts, WORD.as_pointer())

        def place(base: llir.Value, index: int) -> llir.Value:
            address = builder.add(base, builder.load(builder.gep(offsets, [WORD(index)])))
            row = llir.VectorType(llir.IntType(bits), columns)
            return builder.inttoptr(address, row.as_pointer())

        places = [place(source, SIDE + index) for index in range(SIDE)]
        rows = [Lanes(builder, builder.load(each, align=1)) for each in places]
        for _ in range(4):
            rows = _interleaved(rows)
        for index, row in enumerate(rows):
            builder.store(row.value, place(target, index), align=1)

    @primitive(generate)
    def transpose(starts: int, target: int, source: int) -> None: ...

    return transpose


_of_8_bits, _of_16_bits, _of_32_bits = _transposer(8, 16), _transposer(16, 16), _transposer(32, 8)


@inline
def transpose_rows(starts: int, target: int, source: int, size: int) -> None:
    """`starts` is the address of 16 offsets from `target`, and then of 16 from `source`."""
    if size == 4:
        _of_32_bits(starts, target, source)
    elif size == 2:
        _of_16_bits(starts, target, source)
    else:
        _of_8_bits(starts, target, source)
