"""The largest or smallest elements of each row."""

import math

from ascend_sim._compile.memory import least, most, parts
from ascend_sim._compile.records import Record
from ascend_sim._compile.routines import routine
from ascend_sim._engine.checks.faults import Fault, report, require_range
from ascend_sim._engine.datapath.scalars import read_element
from ascend_sim._engine.datapath.sorts import GROUP, PAIR_BYTES
from ascend_sim._engine.isa import arithmetic, sorting
from ascend_sim._engine.isa.adv import steps as v
from ascend_sim._engine.isa.adv.calls import OptionalTensor, library_call
from ascend_sim._engine.isa.adv.rows import pack_rows
from ascend_sim._engine.isa.adv.scratch import (
    FLOATS,
    is_given,
    open_scratch,
    require_alike,
    require_type,
    type_set,
)
from ascend_sim._engine.isa.adv.tiles import (
    Tile,
    after,
    at,
    behind,
    bytes_in,
    columns_of,
    dense,
    matrix,
    padded,
    repeated,
    rows_of,
)
from ascend_sim._engine.isa.tensors import LocalTensor, bind
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.flags import finish_pipe
from ascend_sim._engine.machine.masks import MAX_REPEATS
from ascend_sim._engine.machine.storage import PipeIndex

_INDICES = type_set("i32")
_MAX_INNER = 4096
_ALIGNING_ROWS = 16
_NOT_IN_GROUPS = Fault("bad-parameter", "inner is {0}, and must be a multiple of 32")


class TopKInfo(Record):
    """`outter` rows of `n` elements, each padded to `inner`."""

    outter: int = 1
    inner: int = 0
    n: int = 0


@routine
def _number(indices: Tile, given: LocalTensor) -> None:
    if is_given(given):
        v.convert(indices, Tile(given, indices.rows, indices.columns, indices.pitch))
        return
    arithmetic.create_vec_index(indices.first, 0, indices.columns)
    v.settle()
    v.convert(rows_of(indices, 1, indices.rows), repeated(indices, indices.rows))


@routine
def _ranked(
    src: Tile, n: int, given: LocalTensor, k: int, is_largest: bool, scratch: LocalTensor
) -> tuple[Tile, Tile]:
    """Return the first values and their indices, of one row or of rows of one group each."""
    count = src.rows * src.columns
    indices = dense(scratch, tags.INT32, src.rows, src.columns)
    values = dense(behind(scratch, indices), src.first._dtype, src.rows, src.columns)
    pairs = at(scratch, PAIR_BYTES * count, src.first._dtype)
    unsigned, sign = at(scratch, 0, tags.UINT32), 1.0 if is_largest else -1.0
    _number(indices, given)
    if n < src.columns:
        v.fill(values, -math.inf)
    v.muls(columns_of(values, 0, n), src, sign)
    spare = at(scratch, 0, src.first._dtype)
    sorting.sort(pairs, values.first, unsigned, spare, count // GROUP, src.columns > GROUP)
    v.settle()
    sorting.extract(values.first, unsigned, pairs, src.rows - 1 + (k + GROUP - 1) // GROUP)
    v.settle()
    values = columns_of(values, 0, k)
    if not is_largest:
        v.muls(values, values, sign)
    return values, columns_of(indices, 0, k)


@routine
def _is_finished(finish: LocalTensor, row: int) -> bool:
    core = current_core()
    bind(core, 0, at(finish, 0, tags.UINT8))
    is_finished = parts(read_element(core, row))[0] != 0
    finish_pipe(core, PipeIndex.S, PipeIndex.V)
    return is_finished


@library_call
def top_k(
    dst_value: LocalTensor,
    dst_index: LocalTensor,
    src: LocalTensor,
    src_index: OptionalTensor,
    finish: OptionalTensor,
    temp_buffer: OptionalTensor,
    k: int,
    info: TopKInfo,
    is_largest: bool = True,
    is_small: bool = False,
) -> None:
    """The first `k` of each sorted row, and their indices. A finished row's indices are `n`.

    The results' rows are padded to a block. With `is_small`, `inner` is 32, they are not padded,
    and `src_index` has a row for each row of the source.
    """
    core = current_core()
    require_alike(dst_value, src, FLOATS)
    require_type(dst_index, _INDICES)
    require_type(src_index, _INDICES)
    require_range(core, "inner", info.inner, GROUP, GROUP if is_small else _MAX_INNER)
    if info.inner % GROUP:
        report(core, _NOT_IN_GROUPS, info.inner)
    require_range(core, "n", info.n, 1, info.inner)
    require_range(core, "k", k, 1, info.n)
    source = matrix(src, info.outter, info.inner, info.inner)
    row_bytes = 2 * PAIR_BYTES * info.inner
    need = row_bytes * (least(source.rows, _ALIGNING_ROWS) if is_small else 1)
    scratch = open_scratch(temp_buffer, need, source, source)
    room = least(bytes_in(scratch) // row_bytes, MAX_REPEATS)
    step = most(room & -_ALIGNING_ROWS, _ALIGNING_ROWS) if is_small else 1
    if is_given(finish):
        finish_pipe(core, PipeIndex.V, PipeIndex.S)
    for row in range(0, source.rows, step):
        given = after(src_index, row * GROUP * is_small)
        values, indices = _ranked(rows_of(source, row, step), info.n, given, k, is_largest, scratch)
        if is_small:
            pack_rows(after(dst_value, row * k), values)
            pack_rows(after(dst_index, row * k), indices)
            continue
        if is_given(finish) and _is_finished(finish, row):
            v.fill(indices, info.n)
        v.convert(Tile(after(dst_value, row * padded(src._dtype, k)), 1, k, 0), values)
        v.convert(Tile(after(dst_index, row * padded(tags.INT32, k)), 1, k, 0), indices)
