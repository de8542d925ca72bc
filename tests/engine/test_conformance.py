"""What the manual, or a measurement on a chip, says of calls that are easy to get wrong."""

import ml_dtypes
import numpy as np
import pytest
from on_core import check, drain, gm, kinds, run, ub
from support import A2, A950

from ascend_sim import asc
from ascend_sim.asc import CMPMODE, MaskMode, RoundMode, float32

UNARY = asc.UnaryRepeatParams()


def ones(count, dtype="f4"):
    return np.ones(count, dtype)


def zeros(count, dtype="f4"):
    return np.zeros(count, dtype)


def restore_mask():
    asc.set_mask_norm()
    asc.reset_mask()


@pytest.mark.parametrize(("soc", "written"), [(A2, 100), (A950, 1)])
def test_the_mask_register_overrides_a_count_before_950(soc, written):
    def body(dst, src):
        asc.set_mask_count()
        asc.set_vector_mask(100, float32, MaskMode.COUNTER)
        asc.adds(dst, src, 2.0, 1, is_set_mask=False)
        restore_mask()

    dst, _ = run(body, zeros(128), ones(128), soc=soc)
    assert dst.tolist() == [3] * written + [0] * (128 - written)


@pytest.mark.parametrize(("soc", "written"), [(A2, 64), (A950, 100)])
def test_a_count_form_ends_counter_mode_before_950(soc, written):
    def body(dst, src):
        asc.set_mask_count()
        asc.adds(src, src, 1.0, 128)
        asc.adds(dst, src, 1.0, 100, 1, UNARY)
        restore_mask()

    dst, _ = run(body, zeros(128), ones(128), soc=soc)
    assert dst.tolist() == [3] * written + [0] * (128 - written)


@pytest.mark.parametrize(
    ("call", "lanes"),
    [
        (lambda a, b, _: asc.gather_mask(a, b, 1, False, 0, asc.GatherMaskParams(1, 1, 8, 0)), 0),
        (lambda a, b, _: asc.exp(a, b, 3), 64),
        (lambda a, b, _: asc.exp(a, b, 3, 1, UNARY), 3),
        (lambda a, b, _: asc.brcb(a, b, 1, asc.BrcbRepeatParams()), 64),
        (lambda a, b, offsets: asc.gather(a, b, offsets, 0, 5), 5),
        (lambda a, b, _: asc.reduce_sum(a, b, a, 5), 64),
        (lambda a, b, _: asc.data_copy(a, b, 8), 8),
    ],
)
def test_what_a_call_leaves_in_the_mask_register(call, lanes):
    def body(dst, src, other, offsets):
        asc.set_vector_mask(8, float32)
        call(other, src, offsets)
        asc.adds(dst, src, 1.0, 0, 1, UNARY, is_set_mask=False)
        asc.reset_mask()

    dst, *_ = run(body, zeros(64), ones(64), zeros(64), zeros(8, "u4"))
    assert np.count_nonzero(dst) == lanes


def test_a_block_reduction_may_leave_the_mask_to_the_register():
    def body(dst, src):
        asc.set_vector_mask(12, float32)
        asc.block_reduce_sum(dst, src, 1, 0, 1, 1, 8, is_set_mask=False)
        asc.reset_mask()

    assert run(body, zeros(8), ones(64))[0].tolist() == [8, 4, 0, 0, 0, 0, 0, 0]


def test_a_sum_may_leave_its_count_to_the_register():
    def body(dst, src):
        asc.set_mask_count()
        asc.set_vector_mask(100, float32, MaskMode.COUNTER)
        asc.reduce_sum(dst, src, dst, 1, is_set_mask=False)
        restore_mask()

    assert run(body, zeros(8), ones(128))[0][0] == 100


def test_a_copy_in_counter_mode_counts_each_repeat():
    def body(dst, src):
        asc.set_mask_count()
        asc.copy(dst, src, 72, 2, asc.CopyRepeatParams(1, 1, 10, 9))
        restore_mask()

    dst, src = run(body, zeros(160), np.arange(1, 145, dtype="f4"))
    assert dst.tolist() == [*src[:72], *[0] * 8, *src[72:], *[0] * 8]


def test_a_bitmap_that_is_read_as_a_count_is_called_so():
    def body():
        dst, src = ub(0, 64), ub(1, 64)
        asc.set_mask_count()
        asc.adds(dst, src, 1.0, [128, 0], 1, UNARY)
        restore_mask()

    findings = check(body)
    assert set(kinds(findings)) == {"out-of-bounds"}
    assert all("counter mode, where it is a count of 128" in each.message for each in findings)


@pytest.mark.parametrize(("soc", "bytes_"), [(A950, [51] * 4 + [0] * 4), (A2, [255] * 8)])
def test_a_masked_lane_compares_as_0_where_the_mask_counts(soc, bytes_):
    def body(dst, src):
        asc.compare(dst, src, src, CMPMODE.LE, [0x33333333, 0], 1, asc.BinaryRepeatParams())

    assert run(body, np.full(32, 7, "u1"), ones(64), soc=soc)[0][:8].tolist() == bytes_


def test_950_sums_16_bit_integers_into_32_bits():
    def body(dst, src):
        asc.whole_reduce_sum(dst, src, 128, 1, 1, 1, 8)

    assert run(body, zeros(8, "i4"), np.full(128, 1000, "i2"), soc=A950)[0][0] == 128000
    narrow = check(lambda: body(ub(0, dtype=asc.int16), ub(1, dtype=asc.int16)), soc=A950)
    assert kinds(narrow) == ["unsupported"]


def test_950_gathers_bytes_by_a_mask():
    def body(dst, src):
        assert asc.gather_mask(dst, src, 2, False, 0, asc.GatherMaskParams(1, 1, 8, 0)) == 128

    dst, src = run(body, zeros(128, "u1"), np.arange(256, dtype="u1"), soc=A950)
    assert dst.tolist() == src[1::2].tolist()


def test_950_fills_bools():
    (dst,) = run(lambda dst: asc.duplicate(dst, True, 40), zeros(64, bool), soc=A950)
    assert dst.tolist() == [True] * 40 + [False] * 24


def test_950_casts_to_8_bit_floats():
    source = np.tile(np.float32([1.0625, 1.1875, -3.3, 448]), 8)
    dst, _ = run(
        lambda dst, src: asc.cast(dst, src, RoundMode.CAST_RINT, 32),
        zeros(32, ml_dtypes.float8_e4m3fn),
        source,
        soc=A950,
    )
    assert dst.astype("f4").tolist() == [1, 1.25, -3.25, 448] * 8


def test_a_left_shift_reaches_the_sign_bit():
    (values,) = run(lambda x: asc.shift_left(x, x, 1, 2), np.int16([16384, -32767] * 8))
    assert values[:2].tolist() == [-32768, 2]


def test_a_right_shift_may_round():
    def body(x):
        asc.shift_right(x, x, 5, 16, 1, UNARY, round_en=True)

    assert run(body, np.int16([17, 15, -17, 48] * 4))[0][:4].tolist() == [1, 0, -1, 2]


def test_a2_counts_the_halves_of_32_bit_operands_of_and():
    dst, _ = run(
        lambda dst, src: asc.bitwise_and(dst, src, src, 4), zeros(8, "i4"), np.full(8, -2, "i4")
    )
    assert dst.tolist() == [-2, -2, 0, 0, 0, 0, 0, 0]


@pytest.mark.parametrize(
    ("call", "exact"), [(asc.rsqrt, lambda x: x**-0.5), (asc.reciprocal, lambda x: 1 / x)]
)
@pytest.mark.parametrize(("soc", "least", "most"), [(A2, 2e-3, 3.4e-3), (A950, 0, 2e-7)])
def test_estimates_are_as_coarse_as_the_chips(call, exact, soc, least, most):
    source = np.linspace(0.01, 4, 8192, dtype="f4")
    (values,) = run(lambda x: call(x, x, 8192), source, soc=soc)
    assert least <= np.abs(values / exact(source.astype("f8")) - 1).max() <= most


def test_950_stores_rows_over_each_other_with_a_negative_gap():
    def body(out):
        rows = ub(0, 24)
        asc.create_vec_index(rows, 0.0, 24)
        drain()
        asc.data_copy_pad(gm(out), rows, asc.DataCopyExtParams(3, 32, 0, -32))

    out = zeros(8)
    assert check(body, out, soc=A950) == ()
    assert out.tolist() == list(range(16, 24))
    assert kinds(check(body, out)) == ["bad-parameter"]


def test_every_core_may_clear_the_workspace_of_a_software_barrier():
    def body(workspace, value):
        cleared = ub(0, 32, asc.int32)
        asc.duplicate(cleared, value, 32)
        drain()
        asc.data_copy(gm(workspace), cleared, 32)
        drain()
        asc.sync_all(gm(workspace), ub(1, 32, asc.int32))

    assert check(lambda x: body(x, 0), ones(32, "i4"), blocks=4) == ()
    assert "bad-parameter" in kinds(check(lambda x: body(x, 1), ones(32, "i4"), blocks=4))


def test_a_barrier_that_waits_for_cube_cores_never_ends():
    assert kinds(check(lambda: asc.sync_all(False), blocks=2)) == ["deadlock"]
    assert check(lambda: asc.sync_all(True), blocks=2) == ()


@pytest.mark.parametrize(("start", "expected"), [(64, ["operand-overlap"]), (128, [])])
def test_a_reduction_may_not_read_what_an_earlier_repeat_wrote(start, expected):
    def body():
        tensor = ub(0, 192)
        asc.whole_reduce_sum(tensor[start:], tensor, 64, 2, 1, 1, 8)

    assert kinds(check(body)) == expected


def scatter_twice():
    asc.scatter(ub(0), ub(1), ub(2, dtype=asc.uint32), 0, 8)


def cast_half_a_byte():
    source = ub(1, dtype=asc.float16)
    asc.cast(ub(0, dtype=asc.int4), source, RoundMode.CAST_RINT, 7, 1, UNARY)


def compare_doubles(mode):
    asc.compare_scalar(ub(0, dtype=asc.uint8), ub(1, dtype=asc.float64), 0.0, mode, 32)


def gather_all_lanes():
    asc.gather_mask(ub(0), ub(1), 7, False, 0, asc.GatherMaskParams(1, 1, 8, 0))


@pytest.mark.parametrize(
    ("soc", "body", "expected"),
    [
        (A2, lambda: asc.exp(ub(0), ub(1), 64, 1, asc.UnaryRepeatParams(0)), ["bad-parameter"]),
        (A2, lambda: asc.brcb(ub(0), ub(1), 1, asc.BrcbRepeatParams(0, 8)), ["bad-parameter"]),
        (A2, cast_half_a_byte, ["bad-parameter"]),
        (A2, lambda: asc.copy(ub(0), ub(1), 8), ["unsupported"]),
        (A950, lambda: asc.copy(ub(0), ub(1), 8), []),
        (A950, scatter_twice, ["operand-overlap"]),
        (A950, lambda: compare_doubles(CMPMODE.EQ), []),
        (A950, lambda: compare_doubles(CMPMODE.LT), ["unsupported"]),
        (A950, lambda: asc.shift_left(*[ub(0, dtype=asc.int16)] * 2, 17, 8), []),
        ("310P", gather_all_lanes, ["bad-parameter"]),
        (A2, gather_all_lanes, []),
        ("910", asc.set_mask_count, ["unsupported"]),
    ],
)
def test_a_limit_of_the_manual(soc, body, expected):
    assert kinds(check(body, soc=soc)) == expected
