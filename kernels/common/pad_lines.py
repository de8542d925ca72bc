"""The steps that the models of the vendor's A2 reflect and edge templates are made of.

A vector instruction adds whole rows, so the vendor folds columns by transposing a tile, folding its
rows, and transposing it back. Sums are in float32, and each is rounded once.
"""

from typing import NamedTuple

from ascend_sim import asc
from ascend_sim.asc import DataType, GlobalTensor, LocalTensor, RoundMode, TPosition, TQue
from ascend_sim.kernels.common.inlets import floats
from ascend_sim.kernels.common.moves import BLOCK_BYTES, load, round_up, store
from ascend_sim.kernels.common.pad_runs import LEADING, TRAILING, from_x, run_of
from ascend_sim.tiling.common.pad_folds import Folds
from ascend_sim.tiling.common.pad_models import BAND_LINES, Slots
from ascend_sim.tiling.common.pads import Axis

_FLOATS_PER_BLOCK = 8


class Work(NamedTuple):
    inputs: TQue
    outputs: TQue
    wide: LocalTensor
    """What a 16-bit slot is widened into."""
    turned: LocalTensor


class Span(NamedTuple):
    """Some lines of an axis of x."""

    first: int
    end: int


@asc.jit
def open_work(dtype: DataType, slots: Slots) -> Work:
    pipe = asc.TPipe()
    inputs, outputs = asc.TQue(TPosition.VECIN, 2), asc.TQue(TPosition.VECOUT, 2)
    pipe.init_buffer(inputs, slots.copies, slots.input_elems * dtype.sizeof())
    pipe.init_buffer(outputs, slots.copies, slots.output_elems * dtype.sizeof())
    turned = floats(pipe, slots.turned_elems)
    return Work(inputs, outputs, floats(pipe, slots.wide_elems), turned)


@asc.jit
def jobs_of(f: Folds) -> Span:
    block = asc.get_block_idx()
    first = block * f.jobs_per_core + min(block, f.busier_cores)
    return Span(first, min(first + f.jobs_per_core + (block < f.busier_cores), f.jobs))


@asc.jit
def kept(axis: Axis, span: Span) -> Span:
    """Return the part of a span that is not padding."""
    return Span(max(span.first, axis.leading), min(span.end, axis.extent - axis.trailing))


@asc.jit
def load_each(
    dst: LocalTensor, dst_pitch: int, src: GlobalTensor, src_pitch: int, rows: int, columns: int
) -> None:
    """Load a matrix with a copy for each row."""
    for row in range(rows):
        load(dst[row * dst_pitch :], src[row * src_pitch :], columns)


@asc.jit
def store_each(
    dst: GlobalTensor, dst_pitch: int, src: LocalTensor, src_pitch: int, rows: int, columns: int
) -> None:
    for row in range(rows):
        store(dst[row * dst_pitch :], src[row * src_pitch :], columns)


@asc.jit
def arrived(work: Work, slot: LocalTensor) -> LocalTensor:
    work.inputs.enque(slot)
    return work.inputs.deque(slot.dtype)


@asc.jit
def widened(work: Work, slot: LocalTensor, count: int) -> LocalTensor:
    if slot.dtype == asc.float32:
        return slot
    asc.cast(work.wide, slot, RoundMode.CAST_NONE, count)
    return work.wide


@asc.jit
def handed_out(work: Work, result: LocalTensor) -> LocalTensor:
    work.outputs.enque(result)
    return work.outputs.deque(result.dtype)


@asc.jit
def as_result(work: Work, values: LocalTensor, dtype: DataType, count: int) -> LocalTensor:
    """Return an output slot with some values in a type, which the caller stores and frees."""
    result = work.outputs.alloc_tensor(dtype)
    if dtype == values.dtype:
        asc.data_copy(result, values, round_up(count, BLOCK_BYTES // dtype.sizeof()))
    else:
        asc.cast(result, values, RoundMode.CAST_RINT, count)
    return handed_out(work, result)


@asc.jit
def relay(work: Work, dst: GlobalTensor, src: GlobalTensor, count: int, moved: int) -> None:
    """Copy elements through both queues. The vector unit moves `moved` of them across."""
    slot = work.inputs.alloc_tensor(src.dtype)
    load(slot, src, count)
    slot = arrived(work, slot)
    result = as_result(work, slot, src.dtype, moved)
    work.inputs.free_tensor(slot)
    store(dst, result, count)
    work.outputs.free_tensor(result)


@asc.jit
def fold_lines(
    values: LocalTensor, pitch: int, count: int, axis: Axis, mode: int, span: Span
) -> None:
    """Add each pad line of a span to the line that it came from, which is in the span too."""
    for part in (LEADING, TRAILING):
        run = from_x(run_of(axis, mode, part), span.first, span.end)
        for index in range(run.length):
            target = values[(axis.leading + run.target + run.step * index - span.first) * pitch :]
            asc.add(target, target, values[(run.source + index - span.first) * pitch :], count)


@asc.jit
def drop_leading(values: LocalTensor, pitch: int, axis: Axis, span: Span) -> None:
    """Move the lines of a span that are not padding to the start."""
    own = kept(axis, span)
    if span.first == 0:
        asc.data_copy(values, values[own.first * pitch :], (own.end - own.first) * pitch)


@asc.jit
def _eight(first: LocalTensor, pitch: int) -> tuple[LocalTensor, ...]:
    return (
        first,
        first[pitch:],
        first[2 * pitch :],
        first[3 * pitch :],
        first[4 * pitch :],
        first[5 * pitch :],
        first[6 * pitch :],
        first[7 * pitch :],
    )


@asc.jit
def _halves(first: LocalTensor, pitch: int) -> tuple[LocalTensor, ...]:
    """Return the first two blocks of each of four rows."""
    second, third, fourth = first[pitch:], first[2 * pitch :], first[3 * pitch :]
    step = _FLOATS_PER_BLOCK
    return first, first[step:], second, second[step:], third, third[step:], fourth, fourth[step:]


@asc.jit
def transpose(
    dst: LocalTensor, dst_pitch: int, src: LocalTensor, src_pitch: int, rows: int, columns: int
) -> None:
    """Transpose float32 rows, a multiple of 16, with an instruction for each block of columns."""
    repeats = rows // BAND_LINES
    advances = repeats > 1
    params = asc.TransDataTo5HDParams(False, False, repeats, 2 * advances, 2 * src_pitch * advances)
    for column in range(0, columns, _FLOATS_PER_BLOCK):
        source, target = src[column:], dst[column * dst_pitch :]
        sources = _eight(source, src_pitch) + _eight(source[8 * src_pitch :], src_pitch)
        targets = _halves(target, dst_pitch) + _halves(target[4 * dst_pitch :], dst_pitch)
        asc.trans_data_to_5hd(targets, sources, params)
