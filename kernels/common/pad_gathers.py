"""The vector functions of the gather template, which packs several short rows into a register."""

from typing import NamedTuple

from ascend_sim import asc
from ascend_sim.asc import CMPMODE, LocalTensor, reg
from ascend_sim.kernels.common.pad_runs import LEADING, TRAILING, Run, run_of, targets, unpadded
from ascend_sim.kernels.common.registers import LANES, store_sum
from ascend_sim.tiling.common.pads import Axis


class Lines(NamedTuple):
    """Pairs of lines, from two offsets on."""

    target: int
    source: int
    length: int
    number: int
    pitch: int


class Planes(NamedTuple):
    """Evenly spaced planes, of which `height` rows each are kept."""

    start: int
    number: int
    height: int
    pitch_rows: int


@asc.jit
def _space_out(index: reg.RegTensor, lane: reg.RegTensor, length: int, gap: int) -> None:
    """Add a gap to the index after each `length` lanes."""
    skipped, every = reg.RegTensor(asc.int32), reg.create_mask(asc.int32)
    reg.duplicate(skipped, length)
    reg.div(skipped, lane, skipped, every)
    reg.muls(skipped, skipped, gap, every)
    reg.add(index, index, skipped, every)


@asc.jit
def _gather(
    dst: reg.RegTensor, src: LocalTensor, index: reg.RegTensor, start: int, mask: reg.MaskReg
) -> None:
    moved = reg.RegTensor(asc.int32)
    reg.adds(moved, index, start, mask)
    reg.gather(dst, src, moved.reinterpret_cast(asc.uint32), mask)


@asc.jit
def add_lines(sums: LocalTensor, terms: LocalTensor, lines: Lines) -> None:
    """Add lines that fit one register together."""
    total, term = reg.RegTensor(asc.float32), reg.RegTensor(asc.float32)
    index = reg.RegTensor(asc.int32)
    mask = reg.update_mask(asc.float32, lines.number * lines.length)
    reg.arange(index, 0)
    if lines.number > 1:
        _space_out(index, index, lines.length, lines.pitch - lines.length)
    _gather(term, terms, index, lines.source, mask)
    reg.adds(index, index, lines.target, mask)
    reg.gather(total, sums, index.reinterpret_cast(asc.uint32), mask)
    reg.add(total, total, term, mask)
    reg.scatter(sums, total, index.reinterpret_cast(asc.uint32), mask)


@asc.jit
def _mirror(
    index: reg.RegTensor, reached: reg.MaskReg, own: reg.RegTensor, column: reg.RegTensor, run: Run
) -> None:
    """Give the lanes that a pad folds onto, and the index of each one's term."""
    every = reg.create_mask(asc.int32)
    first, end = targets(run) if run.length > 0 else (0, 0)
    reg.compares(reached, column, first, every, CMPMODE.GE)
    reg.compares(reached, column, end, reached, CMPMODE.LT)
    reg.muls(index, column, -2, every)
    reg.add(index, index, own, every)
    reg.adds(index, index, run.source + run.target, every)


@asc.jit
def _add_pad(
    total: reg.RegTensor,
    sums: LocalTensor,
    index: reg.RegTensor,
    start: int,
    reached: reg.MaskReg,
    mask: reg.MaskReg,
) -> None:
    term, chosen = reg.RegTensor(asc.float32), reg.MaskReg()
    reg.move(chosen, reached, mask)
    _gather(term, sums, index, start, chosen)
    reg.add(total, total, term, mask)


@asc.jit
def fold_planes(
    result: LocalTensor, sums: LocalTensor, planes: Planes, axis: Axis, mode: int
) -> None:
    """Fold the pads of each row, and write the rows densely in the result's type."""
    width = unpadded(axis)
    rows = min(LANES // width, planes.height)
    together = max(LANES // (planes.height * width), 1)
    lane, own, column = reg.RegTensor(asc.int32), reg.RegTensor(asc.int32), reg.RegTensor(asc.int32)
    reg.arange(lane, 0)
    reg.move(own, lane)
    reg.move(column, lane)
    _space_out(own, lane, width, axis.extent - width)
    _space_out(own, lane, planes.height * width, (planes.pitch_rows - planes.height) * axis.extent)
    _space_out(column, lane, width, -width)
    leading, trailing = reg.RegTensor(asc.int32), reg.RegTensor(asc.int32)
    has_leading, has_trailing = reg.MaskReg(), reg.MaskReg()
    _mirror(leading, has_leading, own, column, run_of(axis, mode, LEADING))
    _mirror(trailing, has_trailing, own, column, run_of(axis, mode, TRAILING))

    total = reg.RegTensor(asc.float32)
    for plane in range(0, planes.number, together):
        for row in range(0, planes.height, rows):
            count = min(together, planes.number - plane) * min(rows, planes.height - row) * width
            start = planes.start + (plane * planes.pitch_rows + row) * axis.extent
            mask = reg.update_mask(asc.float32, count)
            _gather(total, sums, own, start + axis.leading, mask)
            _add_pad(total, sums, leading, start, has_leading, mask)
            _add_pad(total, sums, trailing, start, has_trailing, mask)
            store_sum(result[(plane * planes.height + row) * width :], total, mask, count)
