"""What CrossEntropyLoss's templates share: from a row's log-probabilities to the loss."""

from typing import NamedTuple

from ascend_sim import asc
from ascend_sim.asc import GlobalAddress, LocalTensor, TPipe
from ascend_sim.kernels.common.moves import global_tensor
from ascend_sim.kernels.common.sums import (
    begin_exchange,
    collect,
    publish,
    quotient,
    single,
    store_scalar,
)
from ascend_sim.opdef import Reduction
from ascend_sim.tiling.cross_entropy_loss import Objective


class Terms(NamedTuple):
    """Of one row, or summed over several. An ignored row's are 0."""

    picked: float
    """Minus the target's weighted log-probability."""
    weight: float
    smoothed: float
    """Minus the weighted sum of all the log-probabilities, if there is label smoothing."""


@asc.jit
def rows_of_core(o: Objective) -> tuple[int, int]:
    share, busier_cores = divmod(o.rows, asc.get_block_num())
    block = asc.get_block_idx()
    first = block * share + min(block, busier_cores)
    return first, first + share + (block < busier_cores)


@asc.jit
def _loss(o: Objective, terms: Terms) -> float:
    if o.labelSmoothing == 0:
        return terms.picked
    own = single(single(1 - o.labelSmoothing) * terms.picked)
    return single(own + single(single(o.labelSmoothing / o.classes) * terms.smoothed))


@asc.jit
def add_row(o: Objective, sums: Terms, losses: LocalTensor, index: int, row: Terms) -> Terms:
    """Return `sums` with a row added; with no reduction, set the row's loss instead."""
    if o.reduction == Reduction.NONE:
        losses.set_value(index, _loss(o, row))
        return sums
    return Terms(
        single(sums.picked + row.picked),
        single(sums.weight + row.weight),
        single(sums.smoothed + row.smoothed),
    )


@asc.jit
def reduce_over_cores(
    pipe: TPipe, loss: GlobalAddress, workspace: GlobalAddress, o: Objective, sums: Terms
) -> None:
    cells = begin_exchange(pipe)
    slots = global_tensor(workspace.reinterpret_cast(asc.float32))
    size = o.slotCount * o.slotStride
    for which in range(len(sums)):
        publish(slots[which * size :], o.slotStride, cells, which, sums[which])
    asc.sync_all()
    if asc.get_block_idx() == 0:
        picked = collect(slots, o.slotStride, cells, False)
        weight = collect(slots[size:], o.slotStride, cells, False)
        smoothed = collect(slots[2 * size :], o.slotStride, cells, False)
        total = _loss(o, Terms(picked, weight, smoothed))
        if o.reduction == Reduction.MEAN:
            total = quotient(cells, total, weight)
        store_scalar(loss, cells, total)
