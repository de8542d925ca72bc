"""NLLLossGrad: zeros, but for minus the weight times the gradient at each target's class.

950's SIMT template writes straight to global memory. Ours fills boxes of the output in the UB.
"""

from typing import NamedTuple

from ascend_sim import asc
from ascend_sim.asc import GlobalAddress, GlobalTensor, HardEvent, LocalTensor, TPosition, simt
from ascend_sim.asc.ext import Cells, convert, gather_by_class, scatter_by_class
from ascend_sim.kernels.common.moves import global_tensor, load, order, store, store_rows
from ascend_sim.kernels.common.sums import single
from ascend_sim.opdef import Dispatch, Plan, Reduction, for_template, record_of
from ascend_sim.tiling.nll_loss_grad import ZEROS, Boxes, Problem, Threads

_NONE, _MEAN = int(Reduction.NONE), int(Reduction.MEAN)


class _Work(NamedTuple):
    """What turns targets into the values at their classes. The local tensors have room for each."""

    weight: GlobalTensor
    factor: float
    values: LocalTensor
    wide_values: LocalTensor
    wide_gradients: LocalTensor


@asc.jit
def _common_factor(y_grad: GlobalAddress, total_weight: GlobalAddress, p: Problem) -> float:
    if p.reductionMode == _NONE:
        return -1.0
    gradient = float(global_tensor(y_grad).get_value(0))
    if p.reductionMode == _MEAN:
        gradient /= global_tensor(total_weight).get_value(0)
    return -gradient


@asc.jit
def _find_values(
    work: _Work, p: Problem, targets: LocalTensor, gradients: LocalTensor, count: int
) -> None:
    gather_by_class(work.values, work.weight, p.classNum, targets, count)
    convert(work.wide_values, work.values, count)
    asc.muls(work.wide_values, work.wide_values, work.factor, count)
    if p.reductionMode == _NONE:
        convert(work.wide_gradients, gradients, count)
        asc.mul(work.wide_values, work.wide_values, work.wide_gradients, count)
    convert(work.values, work.wide_values, count)


@asc.jit
def _scratch(dtype: asc.DataType, count: int) -> LocalTensor:
    values_buf = asc.TBuf(TPosition.VECCALC)
    asc.get_tpipe_ptr().init_buffer(values_buf, count * dtype.sizeof())
    return values_buf.get(dtype)


@asc.jit
def _zero_share(x_grad: GlobalTensor, t: Threads) -> None:
    block = asc.get_block_idx()
    if block >= t.notVeryImportantProcessCoreNums:
        return
    share = x_grad[block * t.blockPerCore + min(block, t.blockTailCore) :]
    count = t.blockPerCore + (block < t.blockTailCore)
    zeros = _scratch(x_grad.dtype, min(count, ZEROS))
    asc.duplicate(zeros, 0, min(count, ZEROS))
    order(HardEvent.V_MTE3)
    for first in range(0, count, ZEROS):
        store(share[first:], zeros, min(count - first, ZEROS))


@asc.jit
def _write_targets(
    y_grad: GlobalTensor,
    target: GlobalTensor,
    weight: GlobalTensor,
    x_grad: GlobalTensor,
    factor: float,
    p: Problem,
    t: Threads,
) -> None:
    plane = p.height * p.width
    first = asc.get_block_idx() * t.usedThread + simt.get_thread_idx()
    for position in range(first, p.batchNum * plane, t.usedThread * t.veryImportantProcessCoreNums):
        label = target.get_value(position)
        if label != p.ignoreIdx and 0 <= label < p.classNum:
            value = single(weight.get_value(label) * factor)
            if p.reductionMode == _NONE:
                value = single(value * y_grad.get_value(position))
            image, column = divmod(position, plane)
            x_grad.set_value((image * p.classNum + label) * plane + column, value)


@asc.jit(check_scalars=False, inline=True)
def by_threads(
    y_grad: GlobalAddress,
    target: GlobalAddress,
    weight: GlobalAddress,
    total_weight: GlobalAddress,
    x_grad: GlobalAddress,
    workspace: GlobalAddress,
    p: Problem,
    t: Threads,
) -> None:
    asc.TPipe()
    _zero_share(global_tensor(x_grad), t)
    asc.sync_all()
    if asc.get_block_idx() < t.veryImportantProcessCoreNums:
        simt.vf_call(
            _write_targets,
            simt.Dim3(t.usedThread),
            global_tensor(y_grad),
            global_tensor(target),
            global_tensor(weight),
            global_tensor(x_grad),
            single(_common_factor(y_grad, total_weight, p)),
            p,
            t,
        )


@asc.jit
def _part(index: int, parts: int, total: int) -> tuple[int, int]:
    """Return the start and size of one of some nearly equal parts, so that none is tiny."""
    start = index * total // parts
    return start, (index + 1) * total // parts - start


@asc.jit(check_scalars=False, inline=True)
def boxes(
    y_grad: GlobalAddress,
    target: GlobalAddress,
    weight: GlobalAddress,
    total_weight: GlobalAddress,
    x_grad: GlobalAddress,
    workspace: GlobalAddress,
    p: Problem,
    t: Boxes,
) -> None:
    dtype, plane, most = x_grad.dtype, p.height * p.width, t.boxImages * t.boxWidth
    pipe = asc.TPipe()
    target_que, gradient_que = asc.TQue(TPosition.VECIN, 1), asc.TQue(TPosition.VECIN, 1)
    out_que = asc.TQue(TPosition.VECOUT, 1)
    pipe.init_buffer(target_que, 1, most * target.dtype.sizeof())
    pipe.init_buffer(gradient_que, 1, most * dtype.sizeof())
    pipe.init_buffer(out_que, t.bufferNum, most * t.boxClasses * dtype.sizeof())
    work = _Work(
        global_tensor(weight),
        _common_factor(y_grad, total_weight, p),
        _scratch(dtype, most),
        _scratch(asc.float32, most),
        _scratch(asc.float32, most),
    )

    image_parts = asc.ceildiv(p.batchNum, t.boxImages)
    class_parts = asc.ceildiv(p.classNum, t.boxClasses)
    column_parts = asc.ceildiv(plane, t.boxWidth)
    tiles = image_parts * class_parts * column_parts
    first_tile, own_tiles = _part(asc.get_block_idx(), asc.get_block_num(), tiles)
    for tile in range(first_tile, first_tile + own_tiles):
        image, images = _part(tile // (class_parts * column_parts), image_parts, p.batchNum)
        first_class, classes = _part(tile // column_parts % class_parts, class_parts, p.classNum)
        column, width = _part(tile % column_parts, column_parts, plane)
        position, count = image * plane + column, images * width

        targets, gradients = target_que.alloc_tensor(target.dtype), gradient_que.alloc_tensor(dtype)
        load(targets, global_tensor(target + position), count)
        if p.reductionMode == _NONE:
            load(gradients, global_tensor(y_grad + position), count)
        target_que.enque(targets)
        gradient_que.enque(gradients)

        targets, gradients = target_que.deque(target.dtype), gradient_que.deque(dtype)
        _find_values(work, p, targets, gradients, count)
        box = out_que.alloc_tensor(dtype)
        asc.duplicate(box, 0, images * classes * t.boxWidth)
        cells = Cells(images, first_class, classes, width, t.boxWidth)
        scatter_by_class(box, work.values, targets, cells, p.ignoreIdx)
        target_que.free_tensor(targets)
        gradient_que.free_tensor(gradients)
        out_que.enque(box)

        box = out_que.deque(dtype)
        dst = global_tensor(x_grad + ((image * p.classNum + first_class) * plane + column))
        if width == plane:
            store(dst, box, images * classes * plane)
        else:
            store_rows(dst, plane, box, t.boxWidth, classes, width)
        out_que.free_tensor(box)


def dispatch(plan: Plan) -> Dispatch:
    problem = record_of(plan, Problem)
    if for_template(plan, {"simt": True, "boxes": False}):
        return Dispatch(by_threads, (problem, record_of(plan, Threads)))
    return Dispatch(boxes, (problem, record_of(plan, Boxes)))
