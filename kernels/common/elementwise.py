"""The element-wise template: for each tile, copy in, compute, copy out.

An operator supplies the middle stage as `compute(inputs, outputs, selector, constants, count)`. To
work in float32 it takes its inputs with `widened`, and may overwrite them; it leaves each result
in `wide_slot`, and ends with `narrow`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from ascend_sim import asc
from ascend_sim.asc import (
    CMPMODE,
    GlobalAddress,
    GlobalTensor,
    LocalTensor,
    RoundMode,
    SelMode,
    TPosition,
)
from ascend_sim.asc.ext import Box, convert, has_long_select, load_box
from ascend_sim.kernels.common.moves import global_tensor, load, round_up, store
from ascend_sim.opdef import REPEAT_BYTES
from ascend_sim.tiling.common.elementwise import LANES, MAX_AXES, Layout, Split


class Tiles(NamedTuple):
    """The inputs' or the outputs' tiles. They share a queue, as the chip has few event ids."""

    tensors: tuple[GlobalAddress, ...]
    slots: LocalTensor
    """Bytes: a slot for each tensor, in its own type."""
    twins: LocalTensor
    """A float32 slot for each 16-bit tensor."""
    slot_elems: int


class Selector(NamedTuple):
    """The UB that `choose` needs."""

    mask: LocalTensor
    thresholds: LocalTensor


@asc.jit
def load_broadcast(
    dst: LocalTensor, src: GlobalTensor, layout: Layout, start: int, count: int
) -> None:
    """Load what a range of the output needs of an input, as the fewest boxes that cover it."""
    if not layout.is_broadcast:
        load(dst, src[start:], count)
        return
    width, height, depth = layout.extents[0], layout.extents[1], layout.extents[2]
    done = 0
    while done < count:
        position, left = start + done, count - done
        offset, outer = 0, position
        for axis in range(MAX_AXES):
            if outer > 0:
                outer, index = divmod(outer, layout.extents[axis])
                offset += index * layout.strides[axis]
        row, column = divmod(position, width)
        columns, rows, planes = min(width - column, left), 1, 1
        if columns == width:
            rows = min(height - row % height, left // width)
            if rows == height:
                planes = min(depth - row // height % depth, left // (width * height))
        box = Box(columns, rows, planes, layout.strides[0], layout.strides[1], layout.strides[2])
        load_box(dst[done:], src[offset:], box)
        done += columns * rows * planes


@asc.jit
def _footprint(tensors: tuple[GlobalAddress, ...], count: int) -> tuple[int, int]:
    """Return the bytes that one element of each of the first tensors takes, and their twins."""
    size = twins = 0
    for index in range(count):
        size += tensors[index].dtype.sizeof()
        twins += tensors[index].dtype != asc.float32
    return size, twins


@asc.jit
def slot(tiles: Tiles, index: int) -> LocalTensor:
    """Return a tensor's tile in its own type."""
    start = _footprint(tiles.tensors, index)[0] * tiles.slot_elems
    return tiles.slots[start:].reinterpret_cast(tiles.tensors[index].dtype)


@asc.jit
def wide_slot(tiles: Tiles, index: int) -> LocalTensor:
    """Return the place of a tensor's tile in float32."""
    if tiles.tensors[index].dtype == asc.float32:
        return slot(tiles, index)
    return tiles.twins[_footprint(tiles.tensors, index)[1] * tiles.slot_elems :]


@asc.jit
def widened(inputs: Tiles, index: int, count: int) -> LocalTensor:
    wide = wide_slot(inputs, index)
    if inputs.tensors[index].dtype != asc.float32:
        asc.cast(wide, slot(inputs, index), RoundMode.CAST_NONE, count)
    return wide


@asc.jit
def narrow(outputs: Tiles, index: int, count: int) -> None:
    if outputs.tensors[index].dtype != asc.float32:
        convert(slot(outputs, index), wide_slot(outputs, index), count)


@asc.jit
def choose(
    dst: LocalTensor,
    chosen: LocalTensor,
    x: LocalTensor,
    mode: CMPMODE,
    threshold: float,
    selector: Selector,
    count: int,
) -> None:
    """Copy `chosen` to `dst` where `x` compares true with the threshold. NaN never does."""
    mask, thresholds = selector.mask, selector.thresholds.reinterpret_cast(x.dtype)
    repeat = REPEAT_BYTES // x.dtype.sizeof()
    if not has_long_select():
        asc.duplicate(thresholds, threshold, repeat)
    done = 0
    while done < count:
        # A short last repeat goes on its own, which keeps its junk lanes apart from the rest.
        lanes = min(count - done, repeat)
        if has_long_select():
            lanes = max((count - done) // repeat * repeat, lanes)
            asc.compare_scalar(mask, x[done:], threshold, mode, round_up(lanes, repeat))
            select_mode = SelMode.VSEL_TENSOR_TENSOR_MODE
        else:
            asc.compare(mask, x[done:], thresholds, mode, repeat)
            select_mode = SelMode.VSEL_CMPMASK_SPR
        asc.select(dst[done:], mask, chosen[done:], dst[done:], select_mode, lanes)
        done += lanes


@asc.jit
def _own_range(split: Split, turn: int) -> tuple[int, int]:
    """Return the start and size of this core's next tile. The size is not positive at the end."""
    block = asc.get_block_idx()
    if split.is_round_robin:
        tile = block + turn * asc.get_block_num()
    else:
        tile = block * split.tiles_per_core + min(block, split.longer_cores) + turn
    run, part = divmod(tile, asc.ceildiv(split.run_elems, split.tile_elems))
    within = part * split.tile_elems
    start = run * split.run_elems + within
    return start, min(split.tile_elems, split.run_elems - within, split.total_elems - start)


@asc.jit
def for_each_tile(
    split: Split,
    inputs: tuple[GlobalAddress, ...],
    layouts: tuple[Layout, ...],
    outputs: tuple[GlobalAddress, ...],
    compute: Callable[..., None],
    constants: Any,
) -> None:
    elems = round_up(split.tile_elems, LANES)
    in_bytes, in_twins = _footprint(inputs, len(inputs))
    out_bytes, out_twins = _footprint(outputs, len(outputs))
    pipe = asc.TPipe()
    in_que, out_que = asc.TQue(TPosition.VECIN, 1), asc.TQue(TPosition.VECOUT, 1)
    float32_buf, mask_buf = asc.TBuf(TPosition.VECCALC), asc.TBuf(TPosition.VECCALC)
    pipe.init_buffer(in_que, split.buffers, in_bytes * elems)
    pipe.init_buffer(out_que, split.buffers, out_bytes * elems)
    pipe.init_buffer(float32_buf, REPEAT_BYTES + (in_twins + out_twins) * elems * 4)
    pipe.init_buffer(mask_buf, elems // 8)
    selector = Selector(mask_buf.get(asc.uint8), float32_buf.get(asc.float32))
    twins = selector.thresholds[REPEAT_BYTES // 4 :]

    for turn in range(split.tiles_per_core + (asc.get_block_idx() < split.longer_cores)):
        start, count = _own_range(split, turn)
        if count <= 0:
            break
        sources = Tiles(inputs, in_que.alloc_tensor(asc.uint8), twins, elems)
        for index in range(len(inputs)):
            src = global_tensor(inputs[index])
            load_broadcast(slot(sources, index), src, layouts[index], start, count)
        in_que.enque(sources.slots)

        loaded = in_que.deque(asc.uint8)
        results = Tiles(outputs, out_que.alloc_tensor(asc.uint8), twins[in_twins * elems :], elems)
        compute(sources, results, selector, constants, count)
        in_que.free_tensor(loaded)
        out_que.enque(results.slots)

        computed = out_que.deque(asc.uint8)
        for index in range(len(outputs)):
            store(global_tensor(outputs[index] + start), slot(results, index), count)
        out_que.free_tensor(computed)
