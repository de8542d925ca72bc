"""The Python twins of cpp/kernels/twins.cpp."""

from ascend_sim import asc
from ascend_sim.asc import HardEvent, TPosition


@asc.jit
def gm(address):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


@asc.jit
def order(event):
    asc.set_flag(event, 0)
    asc.wait_flag(event, 0)


@asc.jit
def axpy(x, y, z, scale, share, tile):
    first, dtype = asc.get_block_idx() * share, x.dtype
    pipe = asc.TPipe()
    x_queue, y_queue = asc.TQue(TPosition.VECIN, 2), asc.TQue(TPosition.VECIN, 2)
    z_queue = asc.TQue(TPosition.VECOUT, 2)
    x_gm, y_gm, z_gm = gm(x + first), gm(y + first), gm(z + first)
    pipe.init_buffer(x_queue, 2, tile * dtype.sizeof())
    pipe.init_buffer(y_queue, 2, tile * dtype.sizeof())
    pipe.init_buffer(z_queue, 2, tile * dtype.sizeof())
    for start in range(0, share, tile):
        count = min(tile, share - start)
        x_tile, y_tile = x_queue.alloc_tensor(dtype), y_queue.alloc_tensor(dtype)
        asc.data_copy(x_tile, x_gm[start:], count)
        asc.data_copy(y_tile, y_gm[start:], count)
        x_queue.enque(x_tile)
        y_queue.enque(y_tile)
        x_tile, y_tile = x_queue.deque(dtype), y_queue.deque(dtype)
        z_tile = z_queue.alloc_tensor(dtype)
        asc.muls(z_tile, x_tile, scale, count)
        asc.add(z_tile, z_tile, y_tile, count)
        z_queue.enque(z_tile)
        x_queue.free_tensor(x_tile)
        y_queue.free_tensor(y_tile)
        z_tile = z_queue.deque(dtype)
        asc.data_copy(z_gm[start:], z_tile, count)
        z_queue.free_tensor(z_tile)


@asc.jit
def normalise(x, y, workspace, width):
    row = asc.LocalTensor(asc.float32, TPosition.VECCALC, 0, width)
    sums = asc.LocalTensor(asc.float32, TPosition.VECCALC, 4 * width, 512)
    work = asc.LocalTensor(asc.float32, TPosition.VECCALC, 4 * width + 2048, 64)
    asc.data_copy(row, gm(x)[asc.get_block_idx() * width :], width)
    order(HardEvent.MTE2_V)
    asc.exp(row, row, width)
    asc.duplicate(sums, 0.0, 8)
    asc.reduce_sum(sums, row, work, width)
    order(HardEvent.V_MTE3)
    asc.data_copy(gm(workspace)[8 * asc.get_block_idx() :], sums, 8)
    asc.sync_all()
    asc.data_copy(sums, gm(workspace), 8 * asc.get_block_num())
    order(HardEvent.MTE2_V)
    asc.reduce_sum(sums, sums, work, 8 * asc.get_block_num())
    asc.muls(row, row, 1.0 / sums.get_value(0), width)
    order(HardEvent.V_MTE3)
    asc.data_copy(gm(y)[asc.get_block_idx() * width :], row, width)
