"""Moves of lanes between registers."""

from ascend_sim._base.operations import Op
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.datapath.scalars import poke_bits
from ascend_sim._engine.isa.dtypes import DataType
from ascend_sim._engine.isa.forms import form, instruction
from ascend_sim._engine.isa.reg.enums import GatherMaskMode, HighLowPart
from ascend_sim._engine.isa.reg.handles import (
    MaskReg,
    RegTensor,
    opened,
    require_alike,
    size_of,
    stored,
)
from ascend_sim._engine.isa.reg.masks import pack_mask, unpack_mask, weave_masks
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.flags import finish_pipe
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import PipeIndex
from ascend_sim._engine.registers.functions import issue
from ascend_sim._engine.registers.lanes import (
    assign,
    cleared,
    compute,
    is_active,
    is_written,
    lane_at,
    restride,
    select_lanes,
    spoil_lane,
)
from ascend_sim._engine.registers.state import VECTOR_BYTES, Register, bytes_at, unit_of

_NOT_TWICE_AS_WIDE = Fault("unsupported", "{op} needs {0:dtype} to be twice as wide as {1:dtype}")
_INDEX_WIDTH = Fault("unsupported", "{op} needs indices as wide as {0:dtype}, not {1:dtype}")


@inline
def copy_lane(
    core: Core, target: Register, offset: int, source: Register, source_offset: int, size: int
) -> None:
    poke_bits(bytes_at(target, offset), size, lane_at(source, source_offset, size))
    if not is_written(source, source_offset, size):
        spoil_lane(core, target, offset, size, source)


@routine
def _weave(
    dst0: RegTensor, dst1: RegTensor, src0: RegTensor, src1: RegTensor, interleaves: bool
) -> None:
    core = issue(Op.REG_PERMUTE, dst0._dtype, 2 * dst0._width)
    for other in (dst1, src0, src1):
        require_alike(core, dst0, other)
    unit, size, width = unit_of(core), size_of(dst0), dst0._width
    sources = opened(core, 1, src0), opened(core, 2, src1)
    half, count = width // 2, width // 2 // size
    for side in range(2):
        result = cleared(unit.spare[side])
        for part in range(2):
            source = sources[part]
            if interleaves:
                restride(
                    core, result, part * size, 2 * size, source, side * half, size, size, count
                )
            else:
                restride(
                    core, result, part * half, size, source, side * size, 2 * size, size, count
                )
    assign(core, stored(core, dst0), unit.spare[0], size, width)
    assign(core, stored(core, dst1), unit.spare[1], size, width)


@form
def interleave(dst0: RegTensor, dst1: RegTensor, src0: RegTensor, src1: RegTensor) -> None:
    """Fill `dst0` and then `dst1` with elements from each source in turn."""
    _weave(dst0, dst1, src0, src1, True)


@form
def interleave(dst0: MaskReg, dst1: MaskReg, src0: MaskReg, src1: MaskReg, dtype: DataType) -> None:
    weave_masks(dst0, dst1, src0, src1, tags.bytes_of(dtype._tag), True)


@form
def de_interleave(dst0: RegTensor, dst1: RegTensor, src0: RegTensor, src1: RegTensor) -> None:
    """Give `dst0` the even elements of `src0` and then `src1`, and `dst1` the odd ones."""
    _weave(dst0, dst1, src0, src1, False)


@form
def de_interleave(
    dst0: MaskReg, dst1: MaskReg, src0: MaskReg, src1: MaskReg, dtype: DataType
) -> None:
    weave_masks(dst0, dst1, src0, src1, tags.bytes_of(dtype._tag), False)


@inline
def _begin_resizing(wide: RegTensor, narrow: RegTensor) -> Core:
    core = issue(Op.REG_PERMUTE, wide._dtype)
    if size_of(wide) != 2 * size_of(narrow):
        report(core, _NOT_TWICE_AS_WIDE, wide._dtype, narrow._dtype)
    return core


@inline
def _half_offset(wide: RegTensor, part: int) -> int:
    """A pair has as many elements as all of the narrow register."""
    return VECTOR_BYTES // 2 if part == HighLowPart.HIGHEST and wide._width == VECTOR_BYTES else 0


@form
def pack(dst: RegTensor, src: RegTensor, part: HighLowPart = HighLowPart.LOWEST) -> None:
    """Fill one half of `dst` with the low half of each element, and the other with zeros."""
    core = _begin_resizing(src, dst)
    size, source = size_of(dst), opened(core, 1, src)
    result, count = cleared(unit_of(core).result), src._width // size_of(src)
    restride(core, result, _half_offset(src, part), size, source, 0, 2 * size, size, count)
    assign(core, stored(core, dst), result, size, VECTOR_BYTES)


@form
def pack(dst: MaskReg, src: MaskReg, part: HighLowPart = HighLowPart.LOWEST) -> None:
    pack_mask(dst, src, part)


@form
def un_pack(dst: RegTensor, src: RegTensor, part: HighLowPart = HighLowPart.LOWEST) -> None:
    """Widen the integers in one half of `src`, with their signs if they have any."""
    core = _begin_resizing(dst, src)
    size, source, start = size_of(src), stored(core, src), _half_offset(dst, part)
    result, count = cleared(unit_of(core).result), dst._width // size_of(dst)
    restride(core, result, 0, 2 * size, source, start, size, size, count)
    if tags.is_signed(src._dtype):
        places = bytes_at(result), bytes_at(source, start), 0
        compute(core, Op.CONVERT, 0, *places, count, tags.as_unsigned(dst._dtype), src._dtype)
    assign(core, stored(core, dst), result, 2 * size, dst._width)


@form
def un_pack(dst: MaskReg, src: MaskReg, part: HighLowPart = HighLowPart.LOWEST) -> None:
    unpack_mask(dst, src, part)


@routine
def gather_lanes(dst: RegTensor, src: RegTensor, index: RegTensor) -> None:
    core = issue(Op.REG_PERMUTE, dst._dtype)
    require_alike(core, dst, src)
    size = size_of(dst)
    if size_of(index) != size or index._width != dst._width:
        report(core, _INDEX_WIDTH, dst._dtype, index._dtype)
    result = cleared(unit_of(core).result)
    source, indices = opened(core, 1, src), opened(core, 2, index)
    for offset in range(0, dst._width, size):
        start = lane_at(indices, offset, size) * size & dst._width - 1
        if is_written(indices, offset, size):
            copy_lane(core, result, offset, source, start, size)
        else:
            spoil_lane(core, result, offset, size, indices)
    assign(core, stored(core, dst), result, size, dst._width)


@instruction
def squeeze(
    dst: RegTensor,
    src: RegTensor,
    mask: MaskReg,
    store: GatherMaskMode = GatherMaskMode.NO_STORE_REG,
) -> None:
    """Move the lanes of `mask` to the front. `STORE_REG` tells the next store how many they are."""
    core = issue(Op.REG_PERMUTE, dst._dtype, dst._width)
    require_alike(core, dst, src)
    unit, size = unit_of(core), size_of(dst)
    result, source, chooser = cleared(unit.result), opened(core, 1, src), stored(core, mask)
    select_lanes(core, chooser, size, dst._width)
    end, is_decided = 0, True
    for offset in range(0, dst._width, size):
        is_decided = is_decided and unit.decided[offset >> 6] >> (offset & 63) & 1 == 1
        if is_active(core, offset):
            copy_lane(core, result, end, source, offset, size)
            if not is_decided:
                spoil_lane(core, result, end, size, chooser)
            end += size
    assign(core, stored(core, dst), result, size, dst._width)
    if store == GatherMaskMode.STORE_REG:
        unit.squeezed_bytes = end
        core.is_data_dependent |= unit.has_unknowns


@instruction
def unsqueeze(dst: RegTensor, mask: MaskReg) -> None:
    """Give each lane the number of the mask's lanes before it."""
    core = issue(Op.REG_PERMUTE, dst._dtype, dst._width)
    unit, size, chooser = unit_of(core), size_of(dst), stored(core, mask)
    result = cleared(unit.result)
    select_lanes(core, chooser, size, dst._width)
    count, is_decided = 0, True
    for offset in range(0, dst._width, size):
        poke_bits(bytes_at(result, offset), size, count)
        if not is_decided:
            spoil_lane(core, result, offset, size, chooser)
        count += is_active(core, offset)
        is_decided = is_decided and unit.decided[offset >> 6] >> (offset & 63) & 1 == 1
    assign(core, stored(core, dst), result, size, dst._width)


@instruction
def clear_spr() -> None:
    """Set the register AR, the bytes that squeezed stores have written, to 0."""
    current_core().block.modes.appended_bytes = 0


@instruction
def get_spr() -> int:
    """Wait for pipe V, and return the register AR."""
    core = current_core()
    finish_pipe(core, PipeIndex.V, PipeIndex.S)
    return core.block.modes.appended_bytes
