"""Vector functions that 950's templates share."""

from ascend_sim import asc
from ascend_sim.asc import LocalTensor, reg

LANES = 64
"""Of float32, in a register."""


@asc.jit
def _load_widened(dst: reg.RegTensor, src: LocalTensor, mask: reg.MaskReg) -> None:
    if src.dtype == asc.float32:
        reg.load_align(dst, src)
    else:
        narrow = dst.reinterpret_cast(src.dtype)
        reg.load_align(narrow, src, reg.LoadDist.DIST_UNPACK_B16)
        reg.cast(dst, narrow, mask, reg.CastTrait(reg.RegLayout.ZERO))


@asc.jit
def add_run(sums: LocalTensor, terms: LocalTensor, count: int, is_reversed: bool) -> None:
    """Add aligned terms to float32 sums at any address. Reversed ones must be float32 too."""
    total, term = reg.RegTensor(asc.float32), reg.RegTensor(asc.float32)
    index = reg.RegTensor(asc.int32)
    reg.arange(index, count - LANES, reg.IndexOrder.DECREASE_ORDER)
    loading, storing = reg.UnalignReg(), reg.UnalignReg()
    reg.load_un_align_pre(loading, sums)
    for first in range(0, count, LANES):
        mask = reg.update_mask(asc.float32, count - first)
        if is_reversed:
            reg.gather(term, terms, index.reinterpret_cast(asc.uint32), mask)
            reg.adds(index, index, -LANES, mask)
        else:
            _load_widened(term, terms[first:], mask)
        reg.load_un_align(total, loading, sums[first:])
        reg.add(total, total, term, mask)
        reg.store_un_align(sums[first:], total, storing, min(count - first, LANES))
    reg.store_un_align_post(storing)


@asc.jit
def sum_type(dtype: asc.DataType) -> asc.DataType:
    return asc.float32 if dtype == asc.float16 or dtype == asc.bfloat16 else dtype


@asc.jit
def load_term(dst: reg.RegTensor, src: LocalTensor, mask: reg.MaskReg) -> None:
    """Load from any address into a register of the tensor's `sum_type`."""
    narrow = dst.reinterpret_cast(src.dtype)
    reg.load(narrow, src)
    if src.dtype != dst.dtype:
        reg.un_pack(dst.reinterpret_cast(asc.uint32), dst.reinterpret_cast(asc.uint16))
        reg.cast(dst, narrow, mask, reg.CastTrait(reg.RegLayout.ZERO))


@asc.jit
def store_sum(dst: LocalTensor, src: reg.RegTensor, mask: reg.MaskReg, count: int) -> None:
    """Round a register in place to the tensor's type, and store its first lanes at any address."""
    narrow = src.reinterpret_cast(dst.dtype)
    if dst.dtype != src.dtype:
        trait = reg.CastTrait(reg.RegLayout.ZERO, round_mode=asc.RoundMode.CAST_RINT)
        reg.cast(narrow, src, mask, trait)
        reg.pack(src.reinterpret_cast(asc.uint16), src.reinterpret_cast(asc.uint32))
    reg.store(dst, narrow, count)
