"""Sums in registers, which 950's templates share."""

from ascend_sim import asc
from ascend_sim.asc import LocalTensor, reg

LANES = 64
"""Of float32, in a register."""
_TO_NEAREST = reg.CastTrait(reg.RegLayout.ZERO, round_mode=asc.RoundMode.CAST_RINT)


@asc.jit
def start_sums(sums: LocalTensor, first: LocalTensor, count: int) -> None:
    """Add the first terms to zeros, which turns -0.0 into 0.0."""
    if first.dtype == asc.float32:
        asc.adds(sums, first, 0, count)
    else:
        asc.cast(sums, first, asc.RoundMode.CAST_NONE, count)
        asc.adds(sums, sums, 0, count)


@asc.jit
def _load_widened(dst: reg.RegTensor, src: LocalTensor, mask: reg.MaskReg) -> None:
    if src.dtype == asc.float32:
        reg.load_align(dst, src)
    else:
        narrow = dst.reinterpret_cast(src.dtype)
        reg.load_align(narrow, src, reg.LoadDist.DIST_UNPACK_B16)
        reg.cast(dst, narrow, mask, reg.CastTrait(reg.RegLayout.ZERO))


@asc.jit
def add_run(
    sums: LocalTensor, terms: LocalTensor, start: int, count: int, is_reversed: bool
) -> None:
    """Add terms to float32 sums at any address. Reversed ones are float32, and others aligned."""
    total, term = reg.RegTensor(asc.float32), reg.RegTensor(asc.float32)
    index = reg.RegTensor(asc.int32)
    reg.arange(index, start + count - LANES, reg.IndexOrder.DECREASE_ORDER)
    loading, storing = reg.UnalignReg(), reg.UnalignReg()
    reg.load_un_align_pre(loading, sums)
    for first in range(0, count, LANES):
        mask = reg.update_mask(asc.float32, count - first)
        if is_reversed:
            reg.gather(term, terms, index.reinterpret_cast(asc.uint32), mask)
            reg.adds(index, index, -LANES, mask)
        else:
            _load_widened(term, terms[start + first :], mask)
        reg.load_un_align(total, loading, sums[first:])
        reg.add(total, total, term, mask)
        reg.store_un_align(sums[first:], total, storing, min(count - first, LANES))
    reg.store_un_align_post(storing)


@asc.jit
def copy_run(dst: LocalTensor, sums: LocalTensor, count: int) -> None:
    """Round float32 sums at any address to an aligned tensor's type."""
    total, loading = reg.RegTensor(asc.float32), reg.UnalignReg()
    narrow = total.reinterpret_cast(dst.dtype)
    reg.load_un_align_pre(loading, sums)
    for first in range(0, count, LANES):
        mask = reg.update_mask(asc.float32, count - first)
        reg.load_un_align(total, loading, sums[first:])
        if dst.dtype == asc.float32:
            reg.store_align(dst[first:], total, mask)
        else:
            reg.cast(narrow, total, mask, _TO_NEAREST)
            reg.store_align(dst[first:], narrow, mask, reg.StoreDist.DIST_PACK_B32)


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
        reg.cast(narrow, src, mask, _TO_NEAREST)
        reg.pack(src.reinterpret_cast(asc.uint16), src.reinterpret_cast(asc.uint32))
    reg.store(dst, narrow, count)
