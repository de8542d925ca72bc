"""A user's kernel, written as a pyasc tutorial would."""

from ascend_sim import asc


@asc.jit
def copy_in(source: asc.GlobalTensor, que: asc.TQue, count: int):
    tile = que.alloc_tensor(source.dtype)
    params = asc.DataCopyExtParams(block_len=count * source.dtype.sizeof())
    asc.data_copy_pad(tile, source, params, asc.DataCopyPadExtParams(source.dtype))
    que.enque(tile)


@asc.jit
def combine(
    x: asc.GlobalAddress,
    y: asc.GlobalAddress,
    z: asc.GlobalAddress,
    total: int,
    tile: asc.ConstExpr[int],
    buffers: asc.ConstExpr[int] = 2,
    operation=asc.add,
):
    share = asc.ceildiv(total, asc.get_block_num() * 256) * 256
    first = asc.get_block_idx() * share
    x_gm, y_gm, z_gm = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x + first, share)
    y_gm.set_global_buffer(y + first, share)
    z_gm.set_global_buffer(z + first, share)
    pipe = asc.TPipe()
    x_que, y_que = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECIN, 1)
    z_que = asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(x_que, buffers, tile * x.dtype.sizeof())
    pipe.init_buffer(y_que, buffers, tile * x.dtype.sizeof())
    pipe.init_buffer(z_que, buffers, tile * x.dtype.sizeof())
    length = min(share, total - first)
    for start in asc.range(0, length, tile):
        count = min(tile, length - start)
        copy_in(x_gm[start:], x_que, count)
        copy_in(y_gm[start:], y_que, count=count)
        a, b, c = x_que.deque(x.dtype), y_que.deque(x.dtype), z_que.alloc_tensor(x.dtype)
        operation(c, a, b, count=count)
        z_que.enque(c)
        x_que.free_tensor(a)
        y_que.free_tensor(b)
        c = z_que.deque(x.dtype)
        asc.data_copy_pad(z_gm[start:], c, asc.DataCopyExtParams(1, count * z.dtype.sizeof()))
        z_que.free_tensor(c)
