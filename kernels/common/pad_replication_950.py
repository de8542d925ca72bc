"""PadV3GradReplication on 950: tiles summed in registers, or one thread for each element.

An element of y is the sum of a box of x, which reaches over the pads where the element lies on
a border. Floats are rounded to 16 bits only once, and integers wrap.
"""

from ascend_sim import asc
from ascend_sim.asc import GlobalAddress, GlobalTensor, HardEvent, LocalTensor, reg, simt
from ascend_sim.kernels.common.moves import BLOCK_BYTES, global_tensor, load, order, round_up, store
from ascend_sim.kernels.common.registers import load_term, store_sum, sum_type
from ascend_sim.tiling.common.pad_replication_950 import Tiling

_THREADS = 512
_REGISTER_BYTES = 256


@asc.jit
def _span(t: Tiling, axis: int, first: int, end: int) -> tuple[int, int]:
    """Return the start and the length of the indices of x that add up to some indices of y."""
    start = first + t.leftPad[axis] if first > 0 else 0
    stop = end + t.leftPad[axis] if end < t.inputShape[axis] else t.outputShape[axis]
    return start, stop - start


@asc.jit
def _source(t: Tiling, first_axis: int, end_axis: int, place: int, which: int) -> tuple[int, int]:
    """Return one source of a place in y, and how many it has. Both are flat over some axes."""
    source, stride, total = 0, 1, 1
    for axis in range(end_axis - 1, first_axis - 1, -1):
        place, index = divmod(place, t.inputShape[axis])
        start, length = _span(t, axis, index, index + 1)
        which, choice = divmod(which, length)
        source += (start + choice) * stride
        stride *= t.outputShape[axis]
        total *= length
    return source, total


@asc.jit
def _inner_elements(t: Tiling, first_axis: int) -> tuple[int, int]:
    """Return the elements of x, and of y, over the axes from one on."""
    in_x = in_y = 1
    for axis in range(first_axis, t.dimNum):
        in_x *= t.outputShape[axis]
        in_y *= t.inputShape[axis]
    return in_x, in_y


@asc.jit
def _sum_elements(x: GlobalTensor, y: GlobalTensor, t: Tiling) -> None:
    first = asc.get_block_idx() * _THREADS + simt.get_thread_idx()
    for place in range(first, _inner_elements(t, 0)[1], asc.get_block_num() * _THREADS):
        source, count = _source(t, 0, t.dimNum, place, 0)
        total = x.get_value(source)
        for which in range(1, count):
            total += x.get_value(_source(t, 0, t.dimNum, place, which)[0])
        y.set_value(place, total)


@asc.jit
def by_threads(x: GlobalAddress, y: GlobalAddress, workspace: GlobalAddress, t: Tiling) -> None:
    simt.vf_call(_sum_elements, simt.Dim3(_THREADS), global_tensor(x), global_tensor(y), t)


@asc.jit
def _sum_rows(
    results: LocalTensor,
    slabs: LocalTensor,
    t: Tiling,
    slab_count: int,
    slab_pitch: int,
    slab_offset: int,
    first_row: int,
    rows: int,
) -> None:
    """Make rows of y from slabs of x, which lack their first `slab_offset` elements."""
    last = t.dimNum - 1
    width = t.inputShape[last]
    total, term = reg.RegTensor(sum_type(slabs.dtype)), reg.RegTensor(sum_type(slabs.dtype))
    lanes = _REGISTER_BYTES // sum_type(slabs.dtype).sizeof()
    for row in range(rows):
        column = 0
        while column < width:
            # A border's terms all go to one lane, so it takes a turn of its own.
            count = min(lanes, width - 1 - column) if 0 < column < width - 1 else 1
            start, spread = _span(t, last, column, column + 1)
            mask = reg.update_mask(total.dtype, count)
            reg.duplicate(total, 0)
            for which in range(_source(t, t.splitAxis, last, first_row + row, 0)[1]):
                x_row = _source(t, t.splitAxis, last, first_row + row, which)[0]
                offset = x_row * t.outputShape[last] + start - slab_offset
                for slab in range(slab_count):
                    for step in range(spread):
                        load_term(term, slabs[slab * slab_pitch + offset + step :], mask)
                        reg.add(total, total, term, mask)
            store_sum(results[row * width + column :], total, mask, count)
            column += count


@asc.jit
def by_tiles(x: GlobalAddress, y: GlobalAddress, workspace: GlobalAddress, t: Tiling) -> None:
    x_gm, y_gm = global_tensor(x), global_tensor(y)
    split, size = t.splitAxis, x.dtype.sizeof()
    x_slice, y_slice = _inner_elements(t, split + 1)
    pipe = asc.TPipe()
    results_buf, slabs_buf = asc.TBuf(), asc.TBuf()
    result_bytes = round_up(t.splitSize * y_slice * size, BLOCK_BYTES)
    pipe.init_buffer(results_buf, result_bytes)
    pipe.init_buffer(slabs_buf, t.ubBytes - result_bytes)
    results, slabs = results_buf.get(x.dtype), slabs_buf.get(x.dtype)

    extent, rows = t.inputShape[split], y_slice // t.inputShape[t.dimNum - 1]
    first_tile = asc.get_block_idx() * t.tilesPerCore
    for tile in range(first_tile, min(first_tile + t.tilesPerCore, t.splitCount)):
        outer, piece = divmod(tile, asc.ceildiv(extent, t.splitSize))
        first = piece * t.splitSize
        count = min(t.splitSize, extent - first)
        start, length = _span(t, split, first, first + count)
        pitch = round_up(length * x_slice, BLOCK_BYTES // size)
        slab_count = _source(t, 0, split, outer, 0)[1]
        for slab in range(slab_count):
            x_slices = _source(t, 0, split, outer, slab)[0] * t.outputShape[split] + start
            load(slabs[slab * pitch :], x_gm[x_slices * x_slice :], length * x_slice)
        order(HardEvent.MTE2_V)
        reg.vf_call(
            _sum_rows,
            results,
            slabs,
            t,
            slab_count,
            pitch,
            start * x_slice,
            first * rows,
            count * rows,
        )
        order(HardEvent.V_MTE2)
        order(HardEvent.V_MTE3)
        store(y_gm[(outer * extent + first) * y_slice :], results, count * y_slice)
        order(HardEvent.MTE3_V)
