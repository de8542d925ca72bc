"""TensorMove: bytes go in and out of the UB, and the vector unit has no part."""

from ascend_sim import asc
from ascend_sim.asc import GlobalAddress, TPosition
from ascend_sim.kernels.common.moves import global_bytes, load, store
from ascend_sim.opdef import Dispatch, Plan, record_of
from ascend_sim.tiling.common.ranges import Ranges


@asc.jit(check_scalars=False, inline=True)
def tensor_move(x: GlobalAddress, y: GlobalAddress, workspace: GlobalAddress, t: Ranges) -> None:
    x_gm, y_gm = global_bytes(x), global_bytes(y)
    pipe = asc.TPipe()
    que = asc.TQueBind(TPosition.VECIN, TPosition.VECOUT, 1)
    pipe.init_buffer(que, t.bufferNum, t.ubFormer)
    first = asc.get_block_idx() * t.blockFormer
    end = min(first + t.blockFormer, t.shapeSize)
    for start in range(first, end, t.ubFormer):
        count = min(end - start, t.ubFormer)
        tile = que.alloc_tensor(asc.uint8)
        load(tile, x_gm[start:], count)
        que.enque(tile)
        tile = que.deque(asc.uint8)
        store(y_gm[start:], tile, count)
        que.free_tensor(tile)


def dispatch(plan: Plan) -> Dispatch:
    return Dispatch(tensor_move, (record_of(plan, Ranges),))
