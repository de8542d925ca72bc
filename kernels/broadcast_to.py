"""BroadcastTo: the element-wise template's loads expand the input, and a tile passes through."""

from ascend_sim import asc
from ascend_sim.asc import GlobalAddress
from ascend_sim.kernels.common.elementwise import Selector, Tiles, for_each_tile, slot
from ascend_sim.kernels.common.moves import BLOCK_BYTES, round_up
from ascend_sim.opdef import Dispatch, Plan
from ascend_sim.tiling.common.elementwise import Layout, Split, layouts_of, split_of


@asc.jit
def _compute(inputs: Tiles, outputs: Tiles, selector: Selector, constants: int, count: int) -> None:
    tile = slot(inputs, 0)
    asc.data_copy(slot(outputs, 0), tile, round_up(count, BLOCK_BYTES // tile.dtype.sizeof()))


@asc.jit(check_scalars=False, inline=True)
def broadcast_to(
    x: GlobalAddress, y: GlobalAddress, workspace: GlobalAddress, split: Split, layout: Layout
) -> None:
    for_each_tile(split, (x,), (layout,), (y,), _compute, 0)


def dispatch(plan: Plan) -> Dispatch:
    return Dispatch(broadcast_to, (split_of(plan), layouts_of(plan.fields["inputShapes"])[0]))
