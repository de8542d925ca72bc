"""A user's operator, as small as one can be: y = scale * x."""

import ascend_sim as sim
from ascend_sim import asc


@asc.jit
def scale_range(x, y, first, end, tile, scale):
    x_gm, y_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x)
    y_gm.set_global_buffer(y)
    size = x.dtype.sizeof()
    staging = asc.LocalTensor(x.dtype, asc.TPosition.VECCALC, 0, tile)
    for start in range(first, end, tile):
        count = min(tile, end - start)
        extent = asc.DataCopyExtParams(1, count * size, 0, 0, 0)
        asc.data_copy_pad(staging, x_gm[start:], extent, asc.DataCopyPadExtParams(x.dtype))
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.muls(staging, staging, scale, count)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy_pad(y_gm[start:], staging, extent)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)


@asc.jit
def kernel(x, y, workspace, tiling):
    first = asc.get_block_idx() * tiling.share
    end = min(first + tiling.share, tiling.size)
    scale_range(x, y, first, end, tiling.tile, tiling.scale)


def tile(request):
    size = request.input(0).size
    share = -(-size // request.cores)
    fields = {
        "size": size,
        "share": share,
        "tile": request.knob("chunk", default=256, choices=[256, 2048, 1 << 20]),
        "scale": request.attrs["scale"],
    }
    return request.plan(block_dim=-(-size // share), fields=fields)


PARTS = {
    "inputs": ["x"],
    "outputs": ["y"],
    "attrs": {"scale": 2.0},
    "infer": lambda x, scale: x,
    "tile": tile,
    "kernel": kernel,
    "reference": lambda x, scale: x * scale,
}
scaled = sim.define_op("scale_by", **PARTS)
