"""Buffer pools, the special registers, and arithmetic that narrows."""

import numpy as np
import pytest
from on_core import check, drain, gm, kinds, run, ub

from ascend_sim import asc
from ascend_sim.asc import CMPMODE, SelMode, TPosition, float32

BINARY = asc.BinaryRepeatParams()


def two_pools(size=256):
    pipe, first, second = asc.TPipe(), asc.TBufPool(), asc.TBufPool()
    pipe.init_buffer(asc.TBuf(), 64)
    pipe.init_buf_pool(first, 256)
    pipe.init_buf_pool(second, size, first)
    return first, second


def test_pools_share_memory_and_divide_it_anew_at_every_stage():
    def body():
        first, second = two_pools()
        inner, que, whole, part = asc.TBufPool(), asc.TQue(), asc.TBuf(), asc.TBuf()
        for _ in range(300):
            first.init_buffer(que, 2, 100)
            tensors = [que.alloc_tensor(float32) for _ in range(2)]
            assert [each.get_phy_addr() for each in tensors] == [64, 192]
            for tensor in tensors:
                que.free_tensor(tensor)
            first.reset()
        second.init_buffer(whole, 32)
        second.init_buf_pool(inner, 64)
        inner.init_buffer(part, 64)
        assert [each.get(float32).get_phy_addr() for each in (whole, part)] == [64, 96]

    assert check(body) == ()


@pytest.mark.parametrize(("is_ordered", "expected"), [(True, []), (False, ["pipe-hazard"])])
def test_the_stages_of_shared_pools_must_be_ordered(is_ordered, expected):
    def body(x):
        buffers = asc.TBuf(), asc.TBuf()
        for pool, buffer in zip(two_pools(), buffers, strict=True):
            pool.init_buffer(buffer, 64)
        asc.duplicate(buffers[0].get(float32), 1.0, 8)
        if is_ordered:
            drain()
        asc.data_copy(buffers[1].get(float32), gm(x), 8)

    assert kinds(check(body, np.zeros(8, "f4"))) == expected


def init_twice():
    (pool, _), buffer = two_pools(), asc.TBuf()
    pool.init_buffer(buffer, 32)
    pool.init_buffer(buffer, 32)


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("ub-overflow", lambda: two_pools(288)),
        ("ub-overflow", lambda: two_pools()[0].init_buffer(asc.TQue(), 2, 160)),
        ("ub-overflow", lambda: asc.TPipe().init_buf_pool(asc.TBufPool(), 200_000)),
        ("queue-misuse", lambda: two_pools()[0].init_buffer(asc.TQue(), 5, 32)),
        ("queue-misuse", lambda: asc.TBufPool().init_buffer(asc.TBuf(), 32)),
        ("queue-misuse", init_twice),
        ("unsupported", lambda: asc.TBufPool(TPosition.A1)),
        ("unsupported", lambda: asc.set_ctrl_spr(53, 53, 1)),
        ("unsupported", lambda: asc.mul_cast(ub(0), *[ub(1, dtype=asc.float16)] * 2, 8)),
        ("uninitialized-read", lambda: asc.get_reduce_repeat_sum_spr(float32)),
    ],
)
def test_a_misuse_is_found(kind, body):
    assert kinds(check(body)) == [kind]


def test_reductions_leave_their_results_in_registers():
    def body(dst, src):
        asc.reduce_sum(dst, src, dst, 100)
        asc.whole_reduce_max(dst, src, 64, 2, 1, 1, 8)
        assert asc.get_reduce_repeat_sum_spr(float32) == 108
        assert asc.get_reduce_repeat_max_min_spr(float32) == 9
        assert asc.get_reduce_repeat_max_min_index() == 70
        asc.reduce_min(dst, src, dst, 128)
        assert asc.get_reduce_repeat_max_min_spr(float32) == 1

    source = np.ones(128, "f4")
    source[[70, 120]] = 9
    run(body, np.zeros(8, "f4"), source)


def test_a_sum_of_unwritten_data_is_found_in_its_register():
    def body():
        asc.reduce_sum(ub(0), ub(1, fill=False), ub(2), 8)
        asc.get_reduce_repeat_sum_spr(float32)

    assert kinds(check(body)) == ["uninitialized-read"]


def test_the_compare_register_steers_a_select_in_each_mode():
    def body(smaller, chosen, filled, bits, held, a, b):
        asc.compare(a, b, CMPMODE.LT, 64, BINARY)
        asc.select(smaller, a, b, 1, BINARY, SelMode.VSEL_CMPMASK_SPR)
        asc.get_cmp_mask(bits)
        asc.duplicate(held, bits.get_phy_addr(), 8)
        asc.set_cmp_mask(held)
        asc.select(chosen, b, a, 1, BINARY, SelMode.VSEL_TENSOR_TENSOR_MODE)
        asc.duplicate(held.reinterpret_cast(float32), -5.0, 8)
        asc.set_cmp_mask(held)
        asc.select(filled, bits, a, 1, BINARY)

    a, b = np.random.default_rng(0).random((2, 64), "f4")
    outputs = *[np.zeros(64, "f4")] * 3, np.zeros(32, "u1"), np.zeros(8, "u4")
    smaller, chosen, filled, bits, *_ = run(body, *outputs, a, b)
    assert bits[:8].tolist() == np.packbits(a < b, bitorder="little").tolist()
    assert (smaller.tolist(), chosen.tolist()) == (np.fmin(a, b).tolist(), np.fmax(a, b).tolist())
    assert filled.tolist() == np.where(a < b, a, -5).tolist()


@pytest.mark.parametrize("timing", [False, True])
def test_the_cycle_counter_sees_work_only_after_a_wait_for_it(timing):
    ticks = []

    def body():
        tensor = ub(0, 32768)
        ticks.append(asc.get_system_cycle())
        asc.exp(tensor, tensor, 32768)
        ticks.append(asc.get_system_cycle())
        drain()
        ticks.append(asc.get_system_cycle())

    assert check(body, timing=timing) == ()
    issue, work = np.diff(ticks)
    assert 0 <= issue <= 2
    assert work > (20 if timing else 0)


def test_the_control_register_keeps_the_bits_that_change_no_result():
    def body():
        assert asc.get_ctrl_spr(59, 60) == 2
        asc.set_ctrl_spr(60, 60, 0)
        assert asc.get_ctrl_spr(59, 60) == 0

    assert check(body, soc="950") == ()


@pytest.mark.parametrize(
    ("dtype", "bit", "found"),
    [(asc.float16, 0, ["unsupported"]), (asc.float16, 1, []), (float32, 0, [])],
)
def test_the_saturating_mode_is_refused_only_where_it_would_matter(dtype, bit, found):
    def body():
        tile = ub(0, dtype=dtype)
        asc.set_ctrl_spr(48, 48, 0)
        asc.set_ctrl_spr(48, 48, bit)
        asc.add(tile, tile, tile, 8)

    assert kinds(check(body)) == found


def test_cores_may_share_a_line_if_they_write_around_the_cache():
    def body(x):
        place = x + asc.get_block_idx()
        asc.write_gm_by_pass_dcache(place, 2 * asc.read_gm_by_pass_dcache(place))

    x = np.arange(4, dtype="i4")
    assert check(body, x, blocks=4) == ()
    assert x.tolist() == [0, 2, 4, 6]


@pytest.mark.parametrize(
    ("call", "wide", "narrow", "a", "b", "expected"),
    [
        (asc.add_relu_cast, "f2", "i1", [1, 1, 3, 512], [0, 0.5, -4, 1], [1, 2, 0, 127]),
        (asc.add_relu_cast, "i2", "i1", [1, 100, 3, -9], [0, 100, -4, 1], [1, 127, 0, 0]),
        (asc.sub_relu_cast, "f4", "f2", [1, 2049, 3, 0], [0, 0, 4, -1], [1, 2048, 0, 1]),
        (asc.mul_cast, "f2", "i1", [1, -2, 3, -6], [1, 3, -4, 5], [1, -6, -12, -30]),
        (asc.mul_cast, "f2", "u1", [1, -2, 30, 6], [1, 3, 40, 5], [1, 0, 255, 30]),
        (asc.add_deq_relu, "i4", "f2", [70, 36, 43, -9], [19, 33, 34, 1], [8.9, 6.9, 7.7, 0]),
    ],
)
def test_arithmetic_that_narrows(call, wide, narrow, a, b, expected):
    def body(counted, masked, a, b):
        asc.set_deq_scale(0.1)
        call(counted, a, b, 4)
        call(masked, a, b, 4, 1, asc.BinaryRepeatParams(1, 1, 1, 4, 8, 8))

    counted, masked, *_ = run(
        body, *[np.zeros(4, narrow)] * 2, np.array(a, wide), np.array(b, wide)
    )
    assert counted.tolist() == masked.tolist() == pytest.approx(expected, rel=1e-3)


def test_a_queues_buffers_may_be_placed_anywhere():
    def body(second):
        pipe, que = asc.TPipe(), asc.TQue()
        pipe.place_buffer(que, 2, 0, 4096, 64)
        pipe.place_buffer(que, 2, second, 1024, 100)
        tensors = [que.alloc_tensor(float32) for _ in range(2)]
        assert [(each.get_phy_addr(), each.get_size()) for each in tensors] == [
            (4096, 16),
            (1024, 32),
        ]
        for tensor in tensors:
            que.free_tensor(tensor)

    assert check(lambda: body(1)) == ()
    assert kinds(check(lambda: body(2))) == ["queue-misuse"]


def test_cast_dequant_fills_half_of_each_block():
    def body(dst, src, factors):
        asc.set_deq_scale(0.5, -3, True)
        asc.cast_dequant(dst, src, 20, False, False)
        for lane in range(16):
            factors.set_value(lane, asc.deq_factors(lane, 1, True))
        asc.set_deq_scale(factors)
        asc.cast_dequant(dst, src, 32, 1, asc.UnaryRepeatParams())

    source = np.arange(-8, 24, dtype="i2") * 3
    dst, *_ = run(body, np.zeros(64, "i1"), source, np.zeros(16, "u8"))
    halves = dst.reshape(2, 2, 16)
    assert halves[:, 0].ravel().tolist() == [*np.rint(source[:20] / 2 - 3), *[0] * 12]
    expected = (source.reshape(2, 16) * np.arange(16) + 1).clip(-128, 127)
    assert halves[:, 1].tolist() == expected.tolist()


@pytest.mark.parametrize(("is_signed", "is_vec_deq"), [(False, False), (True, True)])
def test_cast_dequant_needs_factors_that_fit(is_signed, is_vec_deq):
    def body():
        asc.set_deq_scale(1.0, 0, is_signed)
        asc.cast_dequant(ub(0, dtype=asc.int8), ub(1, dtype=asc.int16), 16, is_vec_deq)

    assert kinds(check(body)) == ["bad-parameter"]
