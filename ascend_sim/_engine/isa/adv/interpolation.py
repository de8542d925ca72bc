"""The weighted sums of gathered blocks that a bilinear interpolation is made of."""

from ascend_sim._base.soc import BLOCK_BYTES, REPEAT_BYTES
from ascend_sim._compile.carriers import Mask
from ascend_sim._engine.checks.faults import require_range
from ascend_sim._engine.isa import arithmetic, gathers
from ascend_sim._engine.isa.adv import steps as v
from ascend_sim._engine.isa.adv.calls import OptionalTensor, library_call
from ascend_sim._engine.isa.adv.rows import SPREAD_BYTES, spread
from ascend_sim._engine.isa.adv.scratch import open_scratch, require_alike, type_set
from ascend_sim._engine.isa.adv.tiles import after, at, behind, dense, repeated, vector
from ascend_sim._engine.isa.params import GatherRepeatParams, UnaryRepeatParams
from ascend_sim._engine.isa.tensors import LocalTensor
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.masks import MAX_REPEATS

_FLOAT16 = type_set("f16")
_BLOCKS, _LANES = 8, 16


@library_call
def bilinear_interpolation(
    dst: LocalTensor,
    src0: LocalTensor,
    src0_offset: LocalTensor,
    src1: LocalTensor,
    mask: Mask,
    h_repeat: int,
    repeat_mode: bool,
    dst_blk_stride: int,
    v_r_offset: int,
    v_repeat: int,
    shared_tmp_buffer: OptionalTensor = None,
) -> None:
    """Sum `h_repeat` weighted repeats of gathered blocks, `v_repeat` times, in float16.

    A repeat takes one weight of `src1`, or with `repeat_mode` one for each of its 8 blocks.
    """
    core = current_core()
    require_alike(dst, src0, _FLOAT16)
    require_alike(dst, src1, _FLOAT16)
    require_range(core, "h_repeat", h_repeat, 1, MAX_REPEATS)
    require_range(core, "v_repeat", v_repeat, 0, 65535)
    need = 2 * REPEAT_BYTES + BLOCK_BYTES + SPREAD_BYTES
    scratch = open_scratch(shared_tmp_buffer, need, vector(dst, 1), vector(src0, 1))
    total = dense(scratch, tags.FLOAT16, _BLOCKS, _LANES)
    term = dense(behind(scratch, total), tags.FLOAT16, _BLOCKS, _LANES)
    weights = dense(behind(scratch, term), tags.FLOAT16, 1, _BLOCKS if repeat_mode else 1)
    target, source = at(term.first, 0, tags.UINT16), at(src0, 0, tags.UINT16)
    for row in range(v_repeat):
        v.fill(total, 0.0)
        for index in range(row * h_repeat, (row + 1) * h_repeat):
            offsets = after(src0_offset, index * _BLOCKS)
            gathers.gatherb(target, source, offsets, 1, GatherRepeatParams())
            v.scalar_moves(weights.first, after(src1, index * weights.columns), weights.columns)
            factors = spread(weights, _LANES, behind(scratch, weights))
            v.mul(term, term, factors if repeat_mode else repeated(factors, _BLOCKS))
            v.add(total, total, term)
        strides = UnaryRepeatParams(dst_blk_stride)
        arithmetic.adds(after(dst, row * v_r_offset), total.first, 0.0, mask, 1, strides)
        v.settle()
