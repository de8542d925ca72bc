"""950's copies over several nested loops, which may transpose, broadcast and pad."""

from ascend_sim._base.operations import Op
from ascend_sim._base.soc import REPEAT_BYTES
from ascend_sim._compile.carriers import Number
from ascend_sim._compile.memory import least, most
from ascend_sim._compile.records import Record
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import require_range
from ascend_sim._engine.datapath.sweep import (
    begin,
    require_same_dtype,
    require_support,
    sweep,
)
from ascend_sim._engine.datapath.vectors import set_scalar
from ascend_sim._engine.isa.forms import instruction
from ascend_sim._engine.isa.tensors import GlobalTensor, LocalTensor, View, bind, bind_pair
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import PipeIndex
from ascend_sim._engine.timing.timeline import count_traffic, occupy

_MAX_SIZE = (1 << 20) - 1
_MAX_SOURCE_STRIDE = (1 << 40) - 1
_MAX_PAD = 255
_SCATTERED_PER_CYCLE = 8
"""The elements that move in a cycle when they are not side by side. Assumed."""


class NdDmaLoop(Record):
    """One axis of a copy. Strides are in elements, and the pads come around the `size` items."""

    size: int = 1
    src_stride: int = 0
    dst_stride: int = 0
    left_pad: int = 0
    right_pad: int = 0


class _Stretch(Record):
    """The items of an axis that are alike: its left pad, its own items or its right pad."""

    count: int
    src_offset: int
    src_stride: int
    dst_offset: int
    dst_stride: int
    is_pad: bool


_ONCE = NdDmaLoop()


@inline
def _extent(loop: NdDmaLoop) -> int:
    return loop.left_pad + loop.size + loop.right_pad


@inline
def _stretch(loop: NdDmaLoop, part: int) -> _Stretch:
    if part == 0:
        return _Stretch(loop.left_pad, 0, 0, 0, loop.dst_stride, True)
    start = loop.left_pad * loop.dst_stride
    if part == 1:
        return _Stretch(loop.size, 0, loop.src_stride, start, loop.dst_stride, False)
    last, end = (loop.size - 1) * loop.src_stride, start + loop.size * loop.dst_stride
    return _Stretch(loop.right_pad, last, 0, end, loop.dst_stride, True)


@routine
def _move_block(
    core: Core, dst: LocalTensor, src: View, inner: _Stretch, outer: _Stretch, fills: bool
) -> None:
    """Sweep whole rows if they are contiguous, and else single elements along the longer axis."""
    job, size = core.job, tags.bytes_of(dst._dtype)
    has_rows = inner.dst_stride == 1 and (fills or inner.src_stride == 1)
    swept, stepped = (outer, inner) if has_rows or outer.count > inner.count else (inner, outer)
    for step in range(1 if has_rows else stepped.count):
        bind(core, 0, dst)
        bind(core, 1, src)
        target, source = job.operands[0], job.operands[1]
        target.address += (inner.dst_offset + outer.dst_offset + step * stepped.dst_stride) * size
        source.address += (inner.src_offset + outer.src_offset + step * stepped.src_stride) * size
        target.pitch, source.pitch = swept.dst_stride * size, swept.src_stride * size
        if not (fills and tags.is_float(dst._dtype) and 16 <= tags.bits_of(dst._dtype) <= 32):
            target.dtype = source.dtype = tags.as_unsigned(dst._dtype)
        job.op, job.arity = (Op.DUPLICATE, 1) if fills else (Op.DATA_COPY, 2)
        job.count, job.rows = inner.count if has_rows else 1, swept.count
        sweep(core)


@routine
def _move_all(
    core: Core,
    dst: LocalTensor,
    src: View,
    loops: tuple[NdDmaLoop, NdDmaLoop, NdDmaLoop, NdDmaLoop, NdDmaLoop],
    is_nearest: bool,
) -> None:
    require_same_dtype(core, core.job.operands[0], core.job.operands[1])
    planes, elements = 1, 1
    for axis in range(len(loops)):
        loop = loops[axis]
        require_range(core, "the size of a loop", loop.size, 0, _MAX_SIZE)
        require_range(core, "src_stride", loop.src_stride, 0, _MAX_SOURCE_STRIDE)
        require_range(core, "dst_stride", loop.dst_stride, 0, _MAX_SIZE)
        require_range(core, "a pad", most(loop.left_pad, loop.right_pad), 0, _MAX_PAD)
        planes *= _extent(loop) if axis >= 2 else 1
        elements = least(elements * _extent(loop) * (loop.size > 0), 1 << 40)
    require_range(core, "the number of elements", elements, 0, 16 * core.chip[0].ub_bytes)
    size = tags.bytes_of(dst._dtype)
    for plane in range(planes if elements else 0):
        target, origin, is_pad = dst._address, src._address, False
        rest = plane
        for axis in range(2, len(loops)):
            loop = loops[axis]
            rest, index = divmod(rest, _extent(loop))
            nearest = most(0, least(index - loop.left_pad, loop.size - 1))
            is_pad |= nearest != index - loop.left_pad
            target += index * loop.dst_stride * size
            origin += nearest * loop.src_stride * size
        for parts in range(9):
            inner, outer = _stretch(loops[0], parts % 3), _stretch(loops[1], parts // 3)
            if inner.count and outer.count:
                fills = (is_pad or inner.is_pad or outer.is_pad) and not is_nearest
                to = LocalTensor._of(target, dst._end, dst._dtype, dst._owner)
                start = View._of(origin, src._end, src._dtype, src._owner)
                _move_block(core, to, start, inner, outer, fills)
    bind(core, 0, dst)
    bind(core, 1, src)
    core.job.op, core.job.arity = Op.ND_COPY, 2
    if core.settings.timing and elements:
        _time(core, loops, elements)


@inline
def _time(
    core: Core, loops: tuple[NdDmaLoop, NdDmaLoop, NdDmaLoop, NdDmaLoop, NdDmaLoop], elements: int
) -> None:
    """Each source element is fetched once, and the UB takes a vector of a row in a cycle."""
    chip, source, first = core.chip[0], core.job.operands[1], loops[0]
    size = tags.bytes_of(source.dtype)
    cycles = elements // _SCATTERED_PER_CYCLE
    if first.dst_stride == 1 and first.src_stride <= 1:
        vectors = (_extent(first) * size + REPEAT_BYTES - 1) // REPEAT_BYTES
        cycles = elements // _extent(first) * vectors
    if core.job.pipe == PipeIndex.V:
        occupy(core, chip.vector_fixed_ns + cycles * chip.cycle_ns, 0.0, 0)
        return
    distinct = 1
    for loop in loops:
        distinct *= loop.size if loop.src_stride else 1
    source.length = distinct * size
    fetching = count_traffic(core, source, 1, False, False) * chip.load_ns_per_byte
    writing = chip.dma_issue_ns + cycles * chip.cycle_ns
    duration = fetching if fetching > writing else writing
    occupy(core, duration, core.settings.load_latency_ns, source.length)


@inline
def _begin(dst: LocalTensor, src: View, pipe: int) -> Core:
    core = bind_pair(dst, src)
    begin(core, Op.ND_COPY, pipe, 2)
    require_support(core, Op.ND_COPY, dst._dtype)
    return core


@instruction
def data_copy_nd(
    dst: LocalTensor,
    src: GlobalTensor,
    loop0: NdDmaLoop,
    loop1: NdDmaLoop = _ONCE,
    loop2: NdDmaLoop = _ONCE,
    loop3: NdDmaLoop = _ONCE,
    loop4: NdDmaLoop = _ONCE,
    constant_value: Number = 0,
    is_nearest_value_mode: bool = False,
) -> None:
    """Load through up to five loops on MTE2, innermost first: the `DataCopy` of 950's NDDMA.

    Pads hold the constant, or else the nearest element. Nothing needs to be aligned.
    """
    core = _begin(dst, src, PipeIndex.MTE2)
    set_scalar(core, constant_value)
    _move_all(core, dst, src, (loop0, loop1, loop2, loop3, loop4), is_nearest_value_mode)


@instruction
def copy_nd(
    dst: LocalTensor,
    src: LocalTensor,
    loop0: NdDmaLoop,
    loop1: NdDmaLoop = _ONCE,
    loop2: NdDmaLoop = _ONCE,
    loop3: NdDmaLoop = _ONCE,
    loop4: NdDmaLoop = _ONCE,
) -> None:
    """Copy within the UB through up to five loops on V, as 950's `Broadcast` of any rank does."""
    _move_all(_begin(dst, src, PipeIndex.V), dst, src, (loop0, loop1, loop2, loop3, loop4), True)
