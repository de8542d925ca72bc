"""Sorting, as pairs of a score and an index."""

from ascend_sim._base.operations import Op
from ascend_sim._base.soc import BLOCK_BYTES
from ascend_sim._compile.memory import least
from ascend_sim._compile.records import Record
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report, require_range
from ascend_sim._engine.datapath.sorts import GROUP, MAX_LISTS, PAIR_BYTES, merge_lists, sort_groups
from ascend_sim._engine.datapath.sweep import require_aligned, require_same_dtype, require_support
from ascend_sim._engine.datapath.vectors import begin_vector
from ascend_sim._engine.isa.copies import data_copy
from ascend_sim._engine.isa.dtypes import DataType
from ascend_sim._engine.isa.forms import form, instruction, pure
from ascend_sim._engine.isa.gathers import gather_mask
from ascend_sim._engine.isa.params import GatherMaskParams
from ascend_sim._engine.isa.tensors import LocalTensor, bind, bind_pair
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.flags import finish_pipe
from ascend_sim._engine.machine.masks import MAX_REPEATS
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.machine.storage import PipeIndex
from ascend_sim._engine.timing.banks import time_vector

_MAX_LIST_PAIRS = 4095
_ALL_LISTS = 0b1111
_EVEN_LANES, _ODD_LANES, _FIRST_OF_FOUR_LANES = 1, 2, 3

_NOT_INDICES = Fault("unsupported", "the indices of {op} must be uint32, not {0:dtype}")
_BAD_VALID_BIT = Fault("bad-parameter", "valid_bit is {0}, where 3, 7 or 15 is needed")
_CANNOT_REPEAT = Fault(
    "bad-parameter",
    "mrg_sort repeats only over four adjoining lists of one length, and without stopping early",
    "pass 1 as repeat_times",
)


class MrgSortSrcList(Record):
    """Four sorted lists of pairs. Each starts at a multiple of 8 bytes."""

    src1: LocalTensor
    src2: LocalTensor
    src3: LocalTensor
    src4: LocalTensor


class MrgSort4Info(Record):
    """The lists' lengths in pairs, and a bit for each list that takes part."""

    element_lengths: tuple[int, int, int, int]
    if_exhausted_suspension: bool = False
    valid_bit: int = _ALL_LISTS
    repeat_times: int = 1


@instruction
def sort32(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, repeat_time: int) -> None:
    """Sort each 32 scores of `src0`, largest first, on pipe V. Equal ones keep their order.

    `dst` gets pairs of 8 bytes: a score, and in the second half its uint32 index from `src1`.
    """
    core = bind_pair(dst, src0)
    bind(core, 2, src1)
    begin_vector(core, Op.SORT32, 3)
    require_support(core, Op.SORT32, src0._dtype)
    require_same_dtype(core, core.job.operands[0], core.job.operands[1])
    if src1._dtype != tags.UINT32:
        report(core, _NOT_INDICES, src1._dtype)
    require_range(core, "repeat_time", repeat_time, 0, MAX_REPEATS)
    if repeat_time:
        sort_groups(core, repeat_time)
    if core.settings.timing:
        time_vector(core, repeat_time, src0._dtype)


@routine
def _begin_merge(dst: LocalTensor) -> Core:
    core = current_core()
    bind(core, 0, dst)
    begin_vector(core, Op.MRG_SORT, 1)
    require_support(core, Op.MRG_SORT, dst._dtype)
    return core


@routine
def _set_list(core: Core, index: int, tensor: LocalTensor, first: int, pairs: int) -> None:
    bind(core, 1, tensor)
    source = core.job.operands[1]
    require_range(core, "a list's length", pairs, 0, _MAX_LIST_PAIRS)
    require_same_dtype(core, core.job.operands[0], source)
    require_aligned(core, source, PAIR_BYTES)
    source.address += first * PAIR_BYTES
    source.length = pairs * PAIR_BYTES
    core.lists[index] = source


@inline
def _time_merge(core: Core, pairs: int) -> None:
    if core.settings.timing:
        core.job.arity = 2
        time_vector(core, (pairs + GROUP - 1) // GROUP, tags.FLOAT32)


@form
def mrg_sort(dst: LocalTensor, sort_list: MrgSortSrcList, params: MrgSort4Info) -> None:
    """Merge two to four sorted lists of pairs, on pipe V. Of equal scores the earlier list's wins.

    With `if_exhausted_suspension` it stops when a list runs out. Each repeat moves on by the
    length of all four lists. A kernel's lists are values, so `sorted_num` is not filled in: call
    `get_mrg_sort_result`.
    """
    core = _begin_merge(dst)
    if params.valid_bit not in (0b11, 0b111, _ALL_LISTS):
        report(core, _BAD_VALID_BIT, params.valid_bit)
    require_range(core, "repeat_times", params.repeat_times, 0, MAX_REPEATS)
    lists = 2 + (params.valid_bit > 0b11) + (params.valid_bit > 0b111)
    tensors = sort_list.src1, sort_list.src2, sort_list.src3, sort_list.src4
    lengths = params.element_lengths
    is_regular = lists == MAX_LISTS and not params.if_exhausted_suspension
    for index in range(MAX_LISTS):
        is_next = tensors[index]._address == tensors[0]._address + index * lengths[0] * PAIR_BYTES
        is_regular &= is_next and lengths[index] == lengths[0]
    if params.repeat_times > 1 and not is_regular:
        report(core, _CANNOT_REPEAT)
    pairs = 0
    for _ in range(params.repeat_times):
        for index in range(lists):
            _set_list(core, index, tensors[index], pairs, lengths[index])
        core.job.operands[0].address = dst._address + pairs * PAIR_BYTES
        merge_lists(core, lists, params.if_exhausted_suspension)
        for index in range(lists):
            pairs += core.block.modes.merged[index]
    _time_merge(core, pairs)


@form
def mrg_sort(
    dst: LocalTensor,
    sort_list: MrgSortSrcList,
    element_count_list: tuple[int, int, int, int],
    sorted_num: tuple[int, int, int, int],
    valid_bit: int,
    repeat_time: int,
    is_exhausted_suspension: bool = False,
) -> None:
    params = MrgSort4Info(element_count_list, is_exhausted_suspension, valid_bit, repeat_time)
    mrg_sort(dst, sort_list, params)


@instruction
def get_mrg_sort_result() -> tuple[int, int, int, int]:
    """Wait for pipe V, and return how many pairs the last `mrg_sort` took from each list."""
    core = current_core()
    finish_pipe(core, PipeIndex.V, PipeIndex.S)
    taken = core.block.modes.merged
    return taken[0], taken[1], taken[2], taken[3]


@instruction
def sort(
    dst: LocalTensor,
    concat: LocalTensor,
    index: LocalTensor,
    tmp: LocalTensor,
    repeat_time: int,
    is_full_sort: bool = True,
) -> None:
    """Sort `32 * repeat_time` scores into pairs: all together, or else as `sort32` does.

    A full sort merges back and forth between `dst` and `tmp`, which is as large.
    """
    sort32(dst, concat, index, repeat_time)
    total, run = repeat_time * GROUP, GROUP
    sorted_, spare = dst, tmp
    while is_full_sort and run < total:
        finish_pipe(current_core(), PipeIndex.V, PipeIndex.V)
        _merge_runs(spare, sorted_, total, run)
        sorted_, spare, run = spare, sorted_, run * MAX_LISTS
    if sorted_._address != dst._address:
        finish_pipe(current_core(), PipeIndex.V, PipeIndex.V)
        data_copy(dst, sorted_, total * PAIR_BYTES // tags.bytes_of(dst._dtype, 1))


@routine
def _merge_runs(dst: LocalTensor, src: LocalTensor, total: int, run: int) -> None:
    core = _begin_merge(dst)
    for first in range(0, total, run * MAX_LISTS):
        lists = least((total - first + run - 1) // run, MAX_LISTS)
        for index in range(lists):
            start = first + index * run
            _set_list(core, index, src, start, least(run, total - start))
        core.job.operands[0].address = dst._address + first * PAIR_BYTES
        merge_lists(core, lists, False)
    _time_merge(core, total)


@instruction
def concat(dst: LocalTensor, src: LocalTensor, tmp: LocalTensor, repeat_time: int) -> None:
    """Make `dst` hold the `16 * repeat_time` scores of `src`, which `sort` takes as they are."""
    core = current_core()
    require_support(core, Op.SORT32, src._dtype)
    require_range(core, "repeat_time", repeat_time, 0, 2 * MAX_REPEATS)
    if dst._address != src._address:
        data_copy(dst, src, repeat_time * GROUP // 2)


@instruction
def extract(
    dst_value: LocalTensor, dst_index: LocalTensor, src: LocalTensor, repeat_time: int
) -> None:
    """Split `32 * repeat_time` pairs into their scores and their uint32 indices, on pipe V."""
    core = current_core()
    require_support(core, Op.SORT32, src._dtype)
    require_range(core, "repeat_time", repeat_time, 0, MAX_REPEATS)
    params = GatherMaskParams(1, repeat_time, GROUP * PAIR_BYTES // BLOCK_BYTES, 0)
    scores = _FIRST_OF_FOUR_LANES if src._dtype == tags.FLOAT16 else _EVEN_LANES
    gather_mask(dst_value, src, scores, False, 0, params)
    words = LocalTensor._of(src._address, src._end, tags.UINT32, src._owner)
    gather_mask(dst_index, words, _ODD_LANES, False, 0, params)


@pure
def get_sort_len(elem_count: int, dtype: DataType) -> int:
    """Return the elements of `dtype` that so many pairs take."""
    return elem_count * PAIR_BYTES * 8 // tags.bits_of(dtype._tag)


@pure
def get_sort_offset(elem_offset: int, dtype: DataType) -> int:
    """Return where a pair starts, in elements of `dtype`."""
    return elem_offset * PAIR_BYTES * 8 // tags.bits_of(dtype._tag)
