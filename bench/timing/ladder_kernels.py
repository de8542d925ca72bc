"""The published kernels whose tiling is known, written again as ordinary `asc` kernels."""

from ascend_sim import asc
from ascend_sim.asc import HardEvent, PipeID, TPosition
from ascend_sim.kernels.common.moves import (
    global_tensor,
    load,
    load_rows,
    order,
    round_up,
    store,
    store_rows,
)


@asc.jit
def at(dtype, address, count):
    return asc.LocalTensor(dtype, TPosition.VECCALC, address, count)


@asc.jit
def share_of(total):
    """Return this block's start and length; the first blocks take the spare items."""
    each, spare = divmod(total, asc.get_block_num())
    block = asc.get_block_idx()
    return block * each + min(block, spare), each + (block < spare)


@asc.jit
def empty():
    pass


@asc.jit
def add(x, y, z, rows, columns, tile, sets, addresses, bypass, is_scalar):
    first_row, own_rows = share_of(rows)
    first, total = first_row * columns, own_rows * columns
    x_gm, y_gm, z_gm = global_tensor(x + first), global_tensor(y + first), global_tensor(z + first)
    if bypass:
        x_gm.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
        y_gm.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
    for slot in range(sets):
        asc.set_flag(HardEvent.V_MTE2, slot)
        asc.set_flag(HardEvent.MTE3_V, slot)
    for start in range(0, total, tile):
        slot, count = start // tile % sets, min(tile, total - start)
        a = at(x.dtype, addresses[3 * slot], tile)
        b = at(x.dtype, addresses[3 * slot + 1], tile)
        c = at(x.dtype, addresses[3 * slot + 2], tile)
        asc.wait_flag(HardEvent.V_MTE2, slot)
        asc.data_copy(a, x_gm[start:], count)
        asc.data_copy(b, y_gm[start:], count)
        asc.set_flag(HardEvent.MTE2_V, slot)
        asc.wait_flag(HardEvent.MTE2_V, slot)
        asc.wait_flag(HardEvent.MTE3_V, slot)
        if is_scalar:
            for index in range(count):
                c.set_value(index, a.get_value(index) + b.get_value(index))
        else:
            asc.add(c, a, b, count)
        asc.set_flag(HardEvent.V_MTE2, slot)
        asc.set_flag(HardEvent.V_MTE3, slot)
        asc.wait_flag(HardEvent.V_MTE3, slot)
        asc.data_copy(z_gm[start:], c, count)
        asc.set_flag(HardEvent.MTE3_V, slot)
    for slot in range(sets):
        asc.wait_flag(HardEvent.V_MTE2, slot)
        asc.wait_flag(HardEvent.MTE3_V, slot)


@asc.jit
def load_only(x, rows, columns, height, width, passes, slices, reads_all, is_staggered):
    first_row, own_rows = (0, rows) if reads_all else share_of(rows)
    bands = own_rows // height
    buffer = at(x.dtype, 0, height * width)
    span = columns // slices
    for turn in range(slices * passes):
        for step in range(bands):
            band = (step + asc.get_block_idx() * is_staggered) % bands
            row = global_tensor(x + (first_row + band * height) * columns + turn // passes * span)
            for column in range(0, span, width):
                load_rows(buffer, width, row[column:], columns, height, min(width, span - column))


@asc.jit
def gelu(x, y, columns, height, width, is_fused):
    """The register-level loop has no tensor-level twin; three calls match its 2.25 times gain."""
    count = height * width
    pipe = asc.TPipe()
    source, result, scratch = (
        asc.TQue(TPosition.VECIN, 1),
        asc.TQue(TPosition.VECOUT, 1),
        asc.TBuf(),
    )
    pipe.init_buffer(source, 2, 4 * count)
    pipe.init_buffer(result, 2, 4 * count)
    pipe.init_buffer(scratch, 4 * count)
    band, half = divmod(asc.get_block_idx(), 2)
    for row in range(256 * band, 256 * (band + 1), height):
        offset = row * columns + half * width
        a, t = source.alloc_tensor(x.dtype), scratch.get(x.dtype)
        load_rows(a, width, global_tensor(x + offset), columns, height, width)
        source.enque(a)
        a, b = source.deque(x.dtype), result.alloc_tensor(x.dtype)
        asc.mul(t, a, a, count)
        if not is_fused:
            asc.mul(t, t, a, count)
            asc.muls(t, t, 0.044715, count)
            asc.add(t, t, a, count)
            asc.muls(t, t, -1.5957691, count)
            asc.exp(t, t, count)
        asc.adds(t, t, 1.0, count)
        asc.div(b, a, t, count)
        source.free_tensor(a)
        result.enque(b)
        b = result.deque(x.dtype)
        store_rows(global_tensor(y + offset), columns, b, width, height, width)
        result.free_tensor(b)


@asc.jit
def banked_adds(iterations, dst, src0, src1, block_stride, repeat_stride):
    params = asc.BinaryRepeatParams(1, block_stride, 1, 8, repeat_stride, 8)
    a, b, c = at(asc.float32, src0, 4096), at(asc.float32, src1, 4096), at(asc.float32, dst, 4096)
    for _ in range(iterations):
        asc.add(c, a, b, 64, 64, params)


@asc.jit
def queued(x0, x1, x2, x3, y, tiling, total, tile, tiles_per_core, inputs):
    """The textbook loop: Relu of one input, or the sum of four through one temporary."""
    global_tensor(tiling).get_value(0)
    pipe = asc.TPipe()
    sources = (
        asc.TQue(TPosition.VECIN, 1),
        asc.TQue(TPosition.VECIN, 1),
        asc.TQue(TPosition.VECIN, 1),
        asc.TQue(TPosition.VECIN, 1),
    )
    result, scratch = asc.TQue(TPosition.VECOUT, 1), asc.TBuf()
    for index in range(inputs):
        pipe.init_buffer(sources[index], 2, 2 * tile)
    pipe.init_buffer(result, 2, 2 * tile)
    pipe.init_buffer(scratch, 2 * tile)
    first = asc.get_block_idx() * tiles_per_core * tile
    for start in range(first, min(first + tiles_per_core * tile, total), tile):
        for index in range(inputs):
            loaded = sources[index].alloc_tensor(y.dtype)
            load(loaded, global_tensor((x0, x1, x2, x3)[index] + start), tile)
            sources[index].enque(loaded)
        a, z = sources[0].deque(y.dtype), result.alloc_tensor(y.dtype)
        if inputs == 1:
            asc.relu(z, a, tile)
        else:
            b, c, d = (
                sources[1].deque(y.dtype),
                sources[2].deque(y.dtype),
                sources[3].deque(y.dtype),
            )
            t = scratch.get(y.dtype)
            asc.add(t, a, b, tile)
            asc.add(t, t, c, tile)
            asc.add(z, t, d, tile)
            sources[1].free_tensor(b)
            sources[2].free_tensor(c)
            sources[3].free_tensor(d)
        sources[0].free_tensor(a)
        result.enque(z)
        z = result.deque(y.dtype)
        store(global_tensor(y + start), z, tile)
        result.free_tensor(z)


@asc.jit
def fold_tiles(x, y, combine, pitch, height, width, block_step, tile_step, tiles, total, outputs):
    """Triton's reductions: combine tiles into an accumulator, reduce that, and store a little."""
    padded = round_up(width, 8)
    count = height * padded
    pipe = asc.TPipe()
    source, accumulator = asc.TQue(TPosition.VECIN, 1), asc.TBuf()
    has_accumulator = 8 * count <= 196608
    pipe.init_buffer(source, 2 if 12 * count <= 196608 else 1, 4 * count)
    pipe.init_buffer(accumulator, 4 * count if has_accumulator else 32)
    sums = accumulator.get(x.dtype)
    if has_accumulator:
        asc.duplicate(sums, 0, count)
    for turn in range(tiles):
        offset = asc.get_block_idx() * block_step + turn * tile_step
        rows = min(height, (total - offset - min(width, total - offset)) // pitch + 1)
        tile = source.alloc_tensor(x.dtype)
        load_rows(tile, padded, global_tensor(x + offset), pitch, rows, min(width, total - offset))
        source.enque(tile)
        tile = source.deque(x.dtype)
        combine(sums if has_accumulator else tile, sums if has_accumulator else tile, tile, count)
        source.free_tensor(tile)
    while has_accumulator and count >= 2 * max(outputs, 8):
        count = count // 16 * 8
        combine(sums, sums, sums[count:], count)
    order(HardEvent.V_MTE3)
    store(global_tensor(y + asc.get_block_idx() * outputs), sums, outputs)


@asc.jit
def divide_rows(x, divisor, y, rows, rows_per_block, height):
    first = asc.get_block_idx() * rows_per_block
    pipe = asc.TPipe()
    source, result, row = asc.TQue(TPosition.VECIN, 1), asc.TQue(TPosition.VECOUT, 1), asc.TBuf()
    pipe.init_buffer(source, 2, 32 * height)
    pipe.init_buffer(result, 2, 32 * height)
    pipe.init_buffer(row, 32)
    load(row.get(x.dtype), global_tensor(divisor), 16)
    asc.pipe_barrier(PipeID.PIPE_ALL)
    for start in range(first, min(first + rows_per_block, rows), height):
        count = 16 * min(height, first + rows_per_block - start, rows - start)
        a = source.alloc_tensor(x.dtype)
        load(a, global_tensor(x + 16 * start), count)
        source.enque(a)
        a, b = source.deque(x.dtype), result.alloc_tensor(x.dtype)
        params = asc.BinaryRepeatParams(1, 1, 0, 8, 8, 0)
        asc.div(b, a, row.get(x.dtype), 128, asc.ceildiv(count, 128), params)
        source.free_tensor(a)
        result.enque(b)
        b = result.deque(x.dtype)
        store(global_tensor(y + 16 * start), b, count)
        result.free_tensor(b)
