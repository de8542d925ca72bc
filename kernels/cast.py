"""Cast: copy in, convert once or twice, copy out. Copies count bytes, as some types are packed."""

from typing import NamedTuple

from ascend_sim import asc
from ascend_sim.asc import DataType, GlobalAddress, TPosition
from ascend_sim.asc.ext import bytes_of, convert
from ascend_sim.kernels.common.moves import global_bytes, load, store
from ascend_sim.opdef import Dispatch, Plan, record_of
from ascend_sim.tiling.common.ranges import Ranges


class _Types(NamedTuple):
    source: DataType
    middle: DataType
    """It is `target` where one conversion will do."""
    target: DataType


@asc.jit(check_scalars=False, inline=True)
def cast(
    x: GlobalAddress, y: GlobalAddress, workspace: GlobalAddress, t: Ranges, types: _Types
) -> None:
    source, middle, target = types
    x_gm, y_gm = global_bytes(x), global_bytes(y)
    pipe = asc.TPipe()
    in_que, out_que = asc.TQue(TPosition.VECIN, 1), asc.TQue(TPosition.VECOUT, 1)
    middle_buf = asc.TBuf(TPosition.VECCALC)
    pipe.init_buffer(in_que, t.bufferNum, bytes_of(source, t.ubFormer))
    pipe.init_buffer(out_que, t.bufferNum, bytes_of(target, t.ubFormer))
    if middle != target:
        pipe.init_buffer(middle_buf, bytes_of(middle, t.ubFormer))

    first = asc.get_block_idx() * t.blockFormer
    end = min(first + t.blockFormer, t.shapeSize)
    for start in range(first, end, t.ubFormer):
        count = min(end - start, t.ubFormer)
        loaded = in_que.alloc_tensor(asc.uint8)
        load(loaded, x_gm[bytes_of(source, start) :], bytes_of(source, count))
        in_que.enque(loaded)

        x_tile, y_tile = in_que.deque(source), out_que.alloc_tensor(target)
        if middle == target:
            convert(y_tile, x_tile, count)
        else:
            convert(middle_buf.get(middle), x_tile, count)
            convert(y_tile, middle_buf.get(middle), count)
        in_que.free_tensor(x_tile)
        out_que.enque(y_tile)

        result = out_que.deque(asc.uint8)
        store(y_gm[bytes_of(target, start) :], result, bytes_of(target, count))
        out_que.free_tensor(result)


def dispatch(plan: Plan) -> Dispatch:
    types = (DataType(plan.fields[name]) for name in ("srcType", "midType", "dstType"))
    return Dispatch(cast, (record_of(plan, Ranges), _Types(*types)))
