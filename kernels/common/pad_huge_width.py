"""950's SIMD template for a large tail axis, in circular and mirror modes.

A tile is a piece of one row of y. Each of its sources is one contiguous move from x, followed
by a widening add, so every element of y is written once and no workspace is needed. Pads, which
start anywhere and may be mirrored, are added in registers.
"""

from ascend_sim import asc
from ascend_sim.asc import GlobalAddress, GlobalTensor, HardEvent, LocalTensor, RoundMode, reg
from ascend_sim.kernels.common.moves import global_tensor, load, order, store
from ascend_sim.kernels.common.pad_runs import OWN, PARTS, into_y, run_of, targets
from ascend_sim.kernels.common.pad_sources import axis_of, outer_source
from ascend_sim.kernels.common.registers import add_run, start_sums
from ascend_sim.tiling.common.pads import Mode
from ascend_sim.tiling.pad_v3_grad import Tiling

_BLOCK_LANES = 8


@asc.jit
def _add_row(
    sums: LocalTensor,
    staging: LocalTensor,
    scratch: LocalTensor,
    x_row: GlobalTensor,
    t: Tiling,
    start: int,
    stop: int,
    is_first: bool,
) -> None:
    """Add one row of x, with its pads, to columns `start` to `stop` of a row of y."""
    for part in range(PARTS):
        run = into_y(run_of(axis_of(t, t.dimNum - 1), t.mode, part), start, stop)
        is_start = is_first and part == OWN
        is_whole = run.length == stop - start and run.step > 0
        if is_start and not is_whole:
            asc.duplicate(sums, 0, stop - start)
        if run.length == 0:
            continue
        load(staging, x_row[run.source :], run.length)
        order(HardEvent.MTE2_V)
        addend = staging
        if is_start and is_whole:
            start_sums(sums, staging, run.length)
        else:
            if t.mode != Mode.CIRCULAR and staging.dtype != asc.float32:
                asc.cast(scratch, staging, RoundMode.CAST_NONE, run.length)
                addend = scratch
            offset = targets(run)[0] - start
            if run.step > 0 and offset % _BLOCK_LANES == 0 and addend.dtype == asc.float32:
                asc.add(sums[offset:], sums[offset:], addend, run.length)
            else:
                reg.vf_call(add_run, sums[offset:], addend, 0, run.length, run.step < 0)
        order(HardEvent.V_MTE2)


@asc.jit(check_scalars=False, inline=True)
def huge_width(x: GlobalAddress, y: GlobalAddress, workspace: GlobalAddress, t: Tiling) -> None:
    x_gm, y_gm = global_tensor(x), global_tensor(y)
    pipe = asc.TPipe()
    staging_buf, sums_buf, scratch_buf = asc.TBuf(), asc.TBuf(), asc.TBuf()
    elems = t.bufferNum * t.outTileSize
    pipe.init_buffer(staging_buf, elems * x.dtype.sizeof())
    pipe.init_buffer(sums_buf, elems * asc.float32.sizeof())
    scratches = asc.LocalTensor(asc.float32)
    if t.mode != Mode.CIRCULAR:
        pipe.init_buffer(scratch_buf, elems * asc.float32.sizeof())
        scratches = scratch_buf.get(asc.float32)

    last = t.dimNum - 1
    width = t.outShape[last]
    tiles_per_row = asc.ceildiv(width, t.ubFactor)
    first_tile = asc.get_block_idx() * t.ubPerCount
    tiles = min(t.ubPerCount, t.ubTotalCount - first_tile)
    for turn in range(tiles):
        half = turn % t.bufferNum
        staging = staging_buf.get(x.dtype)[half * t.outTileSize :]
        sums = sums_buf.get(asc.float32)[half * t.outTileSize :]
        scratch = scratches[half * t.outTileSize :]
        if turn >= t.bufferNum:
            asc.wait_flag(HardEvent.MTE3_V, half)
            asc.wait_flag(HardEvent.MTE3_MTE2, half)
        row, position = divmod(first_tile + turn, tiles_per_row)
        start = position * t.ubFactor
        length = min(t.ubFactor, width - start)

        sources = outer_source(t, last, row, 0)[1]
        if sources == 0:
            asc.duplicate(sums, 0, length)
        for which in range(sources):
            x_row = x_gm[outer_source(t, last, row, which)[0] :]
            _add_row(sums, staging, scratch, x_row, t, start, start + length, which == 0)
        result = sums
        if x.dtype != asc.float32:
            asc.cast(staging, sums, RoundMode.CAST_RINT, length)
            result = staging
        order(HardEvent.V_MTE3)
        store(y_gm[row * width + start :], result, length)
        if turn + t.bufferNum < tiles:
            asc.set_flag(HardEvent.MTE3_V, half)
            asc.set_flag(HardEvent.MTE3_MTE2, half)
