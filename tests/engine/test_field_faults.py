"""Real faults from public bug reports, each beside its corrected twin."""

import numpy as np
import pytest
from on_core import findings_of, kinds

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim.asc import HardEvent, PipeID, TPosition


@asc.jit
def gm(address):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


@asc.jit
def ub(dtype, count, address=0):
    return asc.LocalTensor(dtype, TPosition.VECCALC, address, count)


@asc.jit
def order(event):
    asc.set_flag(event, 0)
    asc.wait_flag(event, 0)


@asc.jit
def store_bytes(dst, src, size):
    asc.data_copy_pad(dst, src, asc.DataCopyExtParams(1, size))


@pytest.fixture(params=[False, True], ids=["compiled", "debug"])
def launch(request):
    return lambda *args, **options: findings_of(*args, debug=request.param, **options)


@asc.jit
def budget(tile):
    pipe = asc.TPipe()
    source, result = asc.TQue(TPosition.VECIN, 1), asc.TQue(TPosition.VECOUT, 1)
    first, second = asc.TBuf(TPosition.VECCALC), asc.TBuf(TPosition.VECCALC)
    pipe.init_buffer(source, 1, tile * 2)
    pipe.init_buffer(que=result, num=1, len=tile * 2)
    pipe.init_buffer(first, tile * 4)
    pipe.init_buffer(second, tile * 4)


def test_a_ub_overflow_lists_every_buffer(launch):
    (finding,) = launch(budget, 24576, blocks=48)
    assert (finding.kind, finding.core, finding.count) == ("ub-overflow", 0, 48)
    for words in ("294,912", "196,608", "source: 49,152", "result: 49,152", "second: 98,304"):
        assert words in finding.message
    assert launch(budget, 16384) == ()


@asc.jit
def tail_store(y, size):
    values = ub(asc.float32, 16)
    asc.duplicate(values, 1.0, 16)
    order(HardEvent.V_MTE3)
    store_bytes(gm(y + 10 * asc.get_block_idx()), values, size)


def test_a_rounded_up_store_races_and_overruns(launch):
    y = np.zeros(20, "f4")
    found = {finding.kind: finding for finding in launch(tail_store, y, 64, blocks=2)}
    assert found.keys() == {"core-race", "out-of-bounds"}
    assert (found["core-race"].buffer, found["core-race"].byte_range) == ("y", (40, 64))
    assert found["out-of-bounds"].core == 1
    assert "24 bytes outside" in found["out-of-bounds"].message
    assert (y == 1).all()
    assert launch(tail_store, y, 40, blocks=2) == ()


@asc.jit
def short_store(y, count, is_fixed):
    values = ub(asc.float32, 16)
    asc.duplicate(values, 1.0, 16)
    order(HardEvent.V_MTE3)
    if is_fixed:
        store_bytes(gm(y), values, 4 * count)
    else:
        asc.data_copy(gm(y), values, count)


@pytest.mark.parametrize("count", [12, 4])
def test_a_copy_of_part_of_a_block_is_rounded_down(launch, count):
    y = sim.empty(count, "float32")
    misaligned, unwritten = launch(short_store, y, count, False)
    assert (misaligned.kind, unwritten.kind) == ("misaligned", "unwritten-output")
    assert (unwritten.severity, unwritten.byte_range) == ("warning", (4 * count - 16, 4 * count))
    assert np.isnan(y).tolist() == [False] * (count - 4) + [True] * 4
    assert launch(short_store, sim.empty(count, "float32"), count, True) == ()


@asc.jit
def rows(x, workspace, bursts):
    values = ub(asc.float16, 32)
    params = asc.DataCopyExtParams(bursts, 36 // bursts)
    asc.data_copy_pad(values, gm(x), params, asc.DataCopyPadExtParams(asc.float16))
    order(HardEvent.MTE2_MTE3)
    asc.data_copy(gm(workspace), values, 32)


def test_each_row_of_a_padded_copy_starts_a_block(launch):
    x, seen = np.arange(1, 19, dtype="f2"), np.zeros(32, "f2")
    assert launch(rows, x, seen, 2) == ()
    assert seen.tolist() == [*range(1, 10), *[1] * 7, *range(10, 19), *[10] * 7]
    assert launch(rows, x, seen, 1) == ()
    assert seen[:18].tolist() == x.tolist()


@asc.jit
def offset_load(x, offset):
    asc.data_copy(ub(asc.float32, 16)[offset:], gm(x)[1:], 8)


def test_a_ub_operand_inside_a_block_is_misaligned(launch):
    (finding,) = launch(offset_load, np.zeros(9, "f4"), 1)
    assert finding.kind == "misaligned"
    assert "byte offset 4, where a multiple of 32" in finding.message
    assert launch(offset_load, np.zeros(9, "f4"), 8) == ()


@asc.jit
def partial_sums(x, y, count):
    partials = asc.LocalTensor(asc.float32, TPosition.VECCALC, 0, 64)
    total = ub(asc.float32, 8, 256)
    asc.data_copy(partials, gm(x), 40)
    order(HardEvent.MTE2_V)
    asc.reduce_sum(total, partials, total, count)
    order(HardEvent.V_MTE3)
    store_bytes(gm(y), total, 4)


def test_stale_lanes_in_a_reduction_are_traced_to_their_origin(launch):
    x, y = np.ones(40, "f4"), np.zeros(1, "f4")
    (finding,) = launch(partial_sums, x, y, 64)
    assert (finding.kind, finding.buffer) == ("uninitialized-read", "partials")
    assert "elements 40..63" in finding.message
    assert ["reduce_sum" in site.source for site in finding.sites] == [True, False]
    assert launch(partial_sums, x, y, 40) == ()
    assert y[0] == 40


def largest(x, y, is_fixed):
    values, result = ub(asc.float32, 64), ub(asc.float32, 16, 256)
    asc.data_copy(values, gm(x), 64)
    order(HardEvent.MTE2_V)
    asc.reduce_max(result, values, result[8:], 64)
    asc.pipe_barrier(PipeID.PIPE_V)
    if is_fixed:
        order(HardEvent.V_S)
    gm(y).set_value(0, result.get_value(0))


def test_a_scalar_read_needs_a_flag_unless_the_compiler_adds_it(launch):
    x, y = np.arange(1, 65, dtype="f4"), np.zeros(1, "f4")
    by_hand = asc.jit(auto_sync=False)(largest)
    (finding,) = launch(by_hand, x, y, False)
    assert (finding.kind, y[0]) == ("pipe-hazard", 64)
    assert "read-after-write" in finding.message
    assert "V_S" in finding.hint
    assert launch(by_hand, x, y, True) == launch(asc.jit(largest), x, y, False) == ()


@asc.jit
def refill(y, rounds, is_fixed):
    tile = ub(asc.float32, 64)
    for turn in range(rounds):
        if is_fixed:
            order(HardEvent.MTE3_V)
        asc.duplicate(tile, turn, 64)
        order(HardEvent.V_MTE3)
        asc.data_copy(gm(y)[64 * turn :], tile, 64)


def test_refilling_a_tile_that_is_being_stored_is_a_hazard(launch):
    y = np.zeros(64 * 300, "f4")
    (finding,) = launch(refill, y, 300, False)
    assert "write-after-read" in finding.message
    assert "MTE3_V" in finding.hint
    assert [site.source[:13] for site in finding.sites] == ["asc.data_copy", "asc.duplicate"]
    assert finding.count == 299
    assert launch(refill, y, 1, False) == launch(refill, y, 300, True) == ()


@asc.jit
def early_exit(rows, is_fixed):
    if asc.get_block_idx() >= rows and not is_fixed:
        return
    asc.sync_all()


def test_a_core_that_skips_the_barrier_is_a_deadlock(launch):
    (finding,) = launch(early_exit, 3, False, blocks=4)
    assert finding.kind == "deadlock"
    assert "cores 0..2 are waiting, and core 3 is finished" in finding.message
    assert launch(early_exit, 3, True, blocks=4) == ()
    assert kinds(launch(early_exit, 3, True, blocks=49)) == ["deadlock"]


@asc.jit
def histogram(y, z, is_fixed):
    twos = ub(asc.float32, 8)
    asc.duplicate(twos, 2.0, 8)
    order(HardEvent.V_MTE3)
    asc.set_atomic_add(asc.float32)
    asc.data_copy(gm(y), twos, 8)
    if is_fixed:
        asc.set_atomic_none()
    asc.data_copy(gm(z), twos, 8)


def test_atomic_mode_left_on(launch):
    y, z = np.ones((2, 8), "f4")
    (finding,) = launch(histogram, y, z, False)
    assert (finding.kind, z[0]) == ("state-left", 3)
    assert "set_atomic_add" in finding.sites[0].source
    y, z = np.ones((2, 8), "f4")
    assert launch(histogram, y, z, True) == ()
    assert (y[0], z[0]) == (3, 2)


@asc.jit
def one_word_each(y, spacing):
    mine = gm(y + spacing * asc.get_block_idx())
    mine.set_value(0, 7)
    asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, mine)


def test_scalar_stores_that_share_a_line_conflict(launch):
    y = np.zeros(256, "i4")
    for spacing in (1, 8):
        assert kinds(launch(one_word_each, y, spacing, blocks=16)) == ["cache-line-conflict"]
    assert launch(one_word_each, y, 16, blocks=16) == ()


class Narrow(asc.Struct):
    rows = asc.Field(asc.uint32)
    last_offset = asc.Field(asc.uint32, default=0)


class Wide(asc.Struct):
    rows = asc.Field(asc.uint32)
    last_offset = asc.Field(asc.uint64, default=0)


@asc.jit
def last_row(x, tiling):
    asc.data_copy(ub(asc.int8, 65536), gm(x + tiling.last_offset), 65536)


def test_an_offset_that_wraps_is_found_from_the_shape(launch):
    x = sim.Spec((65537, 65536), "int8")
    (finding,) = launch(last_row, x, Narrow(rows=65537, last_offset=1 << 32))
    assert finding.kind == "integer-overflow"
    assert "Narrow.last_offset is 4,294,967,296" in finding.message
    assert finding.message.endswith("would hold 0")
    assert launch(last_row, x, Narrow(rows=65535, last_offset=65534 << 16)) == ()
    assert launch(last_row, x, Wide(rows=65537, last_offset=1 << 32)) == ()


@asc.jit
def long_fill(repeats):
    tile = ub(asc.float32, 16448)
    asc.duplicate(tile, 1.0, 64, repeats, 1, 8)
    asc.duplicate(tile[64 * repeats :], 1.0, 64, 257 - repeats, 1, 8)


def test_more_than_255_repeats(launch):
    (finding,) = launch(long_fill, 257)
    assert finding.kind == "bad-parameter"
    assert "257, outside its range of 0 to 255" in finding.message
    assert launch(long_fill, 255) == ()


def test_zero_blocks(launch):
    (finding,) = launch(long_fill, 255, blocks=0)
    assert (finding.kind, finding.sites[0].source) == ("bad-parameter", "kernel[blocks](*args)")


@asc.jit
def count_in_half(y):
    total = ub(asc.float16, 16)
    asc.duplicate(total, 0, 16)
    for _ in range(3000):
        asc.adds(total, total, 1.0, 16)
    gm(y).set_value(0, total.get_value(0))


def test_a_float16_accumulator_is_not_widened(launch):
    y = np.zeros(1, "f4")
    assert launch(count_in_half, y) == ()
    assert y[0] == 2048
