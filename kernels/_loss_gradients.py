"""The kernel of the element-wise loss gradients, each of which supplies its arithmetic."""

from collections.abc import Callable
from typing import NamedTuple

from ascend_sim import asc
from ascend_sim.asc import CMPMODE, GlobalAddress, LocalTensor
from ascend_sim.kernels._elementwise import Selector, choose, for_each_tile
from ascend_sim.tiling._elementwise import Layout, Split


class Constants(NamedTuple):
    mean_factor: float
    beta: float = 0.0


@asc.jit
def put_signs(
    dst: LocalTensor,
    x: LocalTensor,
    limit: float,
    spare: LocalTensor,
    selector: Selector,
    count: int,
) -> None:
    """Put the sign of `x` in `dst` wherever its magnitude is above the limit."""
    asc.duplicate(spare, 1.0, count)
    choose(dst, spare, x, CMPMODE.GT, limit, selector, count)
    asc.duplicate(spare, -1.0, count)
    choose(dst, spare, x, CMPMODE.LT, -limit, selector, count)


@asc.jit
def loss_gradient(
    x0: GlobalAddress,
    x1: GlobalAddress,
    x2: GlobalAddress,
    y: GlobalAddress,
    workspace: GlobalAddress,
    split: Split,
    layouts: tuple[Layout, ...],
    compute: Callable[..., None],
    constants: Constants,
) -> None:
    for_each_tile(split, (x0, x1, x2), layouts, (y,), compute, constants)
