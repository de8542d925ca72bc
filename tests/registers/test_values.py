"""What each register instruction computes, against NumPy."""

import ml_dtypes
import numpy as np
import pytest
from in_registers import computed, in_function, loaded, mask_of
from support import assert_same_bits

from ascend_sim import asc
from ascend_sim.asc import CMPMODE, RoundMode, reg
from ascend_sim.asc.reg import (
    CastTrait,
    HighLowPart,
    MaskMergeMode,
    MaskPattern,
    ReduceType,
    RegLayout,
    SatMode,
)

pytestmark = pytest.mark.numeric


def vector(dtype, seed=0, size=256):
    count, generator = size // np.dtype(dtype).itemsize, np.random.default_rng(seed)
    if np.dtype(dtype).kind in "iu":
        return generator.integers(0, 256, size, np.uint8).view(dtype)
    return (4 * generator.standard_normal(count)).astype(dtype)


def some_lanes(like):
    return np.random.default_rng(9).random(like.size) < 0.6


def bits_of(step, *arrays):
    """Return the 256 bits of the mask that `step` returns."""

    def body(out, *tensors):
        reg.store_align(out, step(*tensors))

    return np.unpackbits(in_function(body, np.zeros(32, np.uint8), *arrays)[0], bitorder="little")


def mask_from(tensor):
    mask = reg.MaskReg()
    reg.load_align(mask, tensor)
    return mask


@pytest.mark.parametrize(
    ("instruction", "oracle", "dtype", "size"),
    [
        (reg.add, np.add, "float32", 256),
        (reg.add, np.add, "int64", 512),
        (reg.sub, np.subtract, "int8", 256),
        (reg.mul, np.multiply, "float16", 256),
        (reg.div, np.divide, "float32", 256),
        (reg.max, np.maximum, "uint16", 256),
        (reg.min, np.minimum, "int64", 256),
        (reg.bitwise_xor, np.bitwise_xor, "uint32", 256),
        (reg.abs_sub, lambda a, b: abs(a - b), "float32", 256),
        (reg.prelu, lambda a, b: np.where(a > 0, a, a * b), "float32", 256),
    ],
)
@pytest.mark.parametrize("mode", [MaskMergeMode.ZEROING, MaskMergeMode.MERGING])
def test_arithmetic_fills_the_lanes_of_its_mask(instruction, oracle, dtype, size, mode):
    a, b, old = (vector(dtype, seed, size) for seed in range(3))
    for lanes in (np.ones(a.size, bool), some_lanes(a)):
        got = computed(
            lambda *operands: instruction(*operands, mode), a, b, result=old, lanes=lanes
        )
        others = old if mode == MaskMergeMode.MERGING else np.zeros_like(old)
        assert_same_bits(got, np.where(lanes, oracle(a, b), others))


@pytest.mark.parametrize(
    ("instruction", "oracle"),
    [(reg.exp, np.exp), (reg.log2, np.log2), (reg.log10, np.log10), (reg.neg, np.negative)],
)
def test_functions_are_close_to_exact(instruction, oracle):
    x = abs(vector("float32")) + 2
    np.testing.assert_array_max_ulp(
        computed(instruction, x), oracle(x.astype(float)).astype("f"), 2
    )


def test_subnormal_results_are_flushed_unless_they_are_asked_for():
    x = np.full(64, -100, np.float32)
    assert not computed(reg.exp, x).any()
    assert computed(lambda *operands: reg.exp(*operands, keeps_subnormals=True), x).all()


def test_a_multiply_and_add_keeps_its_product_exact():
    a, b = vector("float32"), vector("float32", 1)
    error = computed(reg.mul_add_dst, a, b, result=-(a * b))
    assert_same_bits(error, (a.astype(float) * b - a * b).astype("f"))


def test_each_lane_may_shift_by_its_own_distance():
    x, distance = vector("int32"), np.arange(64, dtype=np.int32)
    assert_same_bits(computed(reg.shift_right, x, distance), x >> np.minimum(distance, 31))


@pytest.mark.parametrize(
    ("low", "high", "oracle"), [(reg.add_c, reg.add_c, np.add), (reg.sub_c, reg.sub_c, np.subtract)]
)
def test_carries_chain_two_words(low, high, oracle):
    a, b = vector("uint64", 0, 512), vector("uint64", 1, 512)

    def body(out, x, y):
        halves = [reg.RegTensor(asc.uint32) for _ in range(6)]
        carry, mask = reg.MaskReg(), reg.create_mask(asc.uint32)
        reg.load_align(*halves[:2], x, reg.LoadDist.DIST_DINTLV_B32)
        reg.load_align(*halves[2:4], y, reg.LoadDist.DIST_DINTLV_B32)
        low(carry, halves[4], halves[0], halves[2], mask)
        high(carry, halves[5], halves[1], halves[3], carry, mask)
        reg.store_align(out, *halves[4:], mask, reg.StoreDist.DIST_INTLV_B32)

    assert_same_bits(in_function(body, np.zeros_like(a), a, b)[0], oracle(a, b))


@pytest.mark.parametrize(("dtype", "wide"), [("int32", "int64"), ("uint32", "uint64")])
def test_a_long_product_has_its_high_half(dtype, wide):
    a, b = vector(dtype), vector(dtype, 1)
    got = computed(lambda dst, x, y, mask: reg.mull(x, dst, x, y, mask), a, b)
    assert_same_bits(got, (a.astype(wide) * b >> 32).astype(dtype))


@pytest.mark.parametrize(("dtype", "size"), [("int8", 256), ("float32", 256), ("int64", 512)])
def test_a_comparison_steers_a_select(dtype, size):
    a, b = vector(dtype, 0, size), vector(dtype, 1, size)

    def step(dst, x, y, mask):
        is_less = reg.MaskReg()
        reg.compare(is_less, x, y, mask, CMPMODE.LT)
        reg.select(dst, x, y, is_less)

    lanes = some_lanes(a)
    assert_same_bits(computed(step, a, b, lanes=lanes), np.where(lanes & (a < b), a, b))


@pytest.mark.parametrize(
    ("pattern", "lanes"),
    [
        (MaskPattern.ALL, slice(None)),
        (MaskPattern.VL3, slice(3)),
        (MaskPattern.VL32, slice(32)),
        (MaskPattern.M3, slice(0, None, 3)),
        (MaskPattern.Q, slice(32)),
        (MaskPattern.ALLF, slice(0)),
    ],
)
def test_mask_patterns(pattern, lanes):
    expected = np.zeros((128, 2), np.uint8)
    expected[lanes, 0] = 1
    assert_same_bits(bits_of(lambda: reg.create_mask(asc.float16, pattern)), expected.ravel())


@pytest.mark.parametrize("count", [-1, 0, 5, 64, 1 << 62])
def test_a_counted_mask_selects_the_first_lanes(count):
    bits = bits_of(lambda: reg.update_mask(asc.float32, count))
    assert bits[::4].tolist() == [lane < count for lane in range(64)]


def test_masks_combine_pack_and_interleave():
    arrays = [vector("uint8", seed, 32) for seed in range(3)]
    a, b, c = (np.unpackbits(each, bitorder="little") for each in arrays)

    def result_of(step):
        def on_masks(*tensors):
            dst = reg.MaskReg()
            step(dst, *map(mask_from, tensors))
            return dst

        return bits_of(on_masks, *arrays)

    assert_same_bits(result_of(reg.bitwise_xor), (a ^ b) & c)
    assert_same_bits(result_of(reg.select), np.where(c, a, b))
    packed = result_of(lambda dst, x, *_: reg.pack(dst, x, HighLowPart.HIGHEST))
    assert_same_bits(packed, np.concatenate([0 * a[::2], a[::2]]))
    unpacked = result_of(lambda dst, x, *_: reg.un_pack(dst, x, HighLowPart.HIGHEST))
    assert_same_bits(unpacked, np.stack([a[128:], 0 * a[128:]], 1).ravel())
    woven = result_of(lambda dst, x, y, z: reg.interleave(z, dst, x, y, asc.float16))
    assert_same_bits(woven, np.stack([a.reshape(-1, 2), b.reshape(-1, 2)], 1).ravel()[256:])
    odd = result_of(lambda dst, x, y, z: reg.de_interleave(z, dst, x, y, asc.float32))
    assert_same_bits(odd, np.concatenate([a, b]).reshape(-1, 4)[1::2].ravel())


def test_a_mask_comes_from_a_group_of_bits_of_a_register():
    x = vector("uint32")

    def step(tensor):
        mask = reg.MaskReg()
        reg.mask_gen_with_reg_tensor(mask, loaded(tensor), 3)
        return mask

    expected = np.unpackbits(x.view(np.uint8)[24:32], bitorder="little").repeat(4)
    assert_same_bits(bits_of(step, x), expected)


def casting(layout=RegLayout.ZERO, sat=SatMode.UNKNOWN, rounding=RoundMode.CAST_RINT):
    trait = CastTrait(layout, sat, MaskMergeMode.ZEROING, rounding)
    return lambda dst, src, mask: reg.cast(dst, src, mask, trait)


@pytest.mark.parametrize(
    ("source", "target", "layout"),
    [
        ("float16", "float32", 0),
        ("float16", "float32", 1),
        ("int8", "int32", 3),
        ("int32", "int64", 1),
        ("float32", "float16", 1),
        ("float32", ml_dtypes.bfloat16, 0),
        ("float32", ml_dtypes.float8_e5m2, 2),
        ("int32", "float32", 0),
    ],
)
def test_the_layout_places_the_narrower_type(source, target, layout):
    x, expected = vector(source), np.zeros(256 // np.dtype(target).itemsize, target)
    lanes = some_lanes(x)
    converted = np.where(lanes, x, 0).astype(source).astype(target)
    if x.size >= expected.size:
        expected[:] = converted[layout :: x.size // expected.size]
    else:
        expected[layout :: expected.size // x.size] = converted
    assert_same_bits(computed(casting(layout), x, result=expected[::-1], lanes=lanes), expected)


def test_a_pair_of_registers_converts_all_its_lanes():
    x = vector("int32")
    wide = computed(casting(), x, result=np.zeros(64, np.int64))
    assert_same_bits(wide, x.astype(np.int64))
    assert_same_bits(computed(casting(), wide, result=0 * x), x)


@pytest.mark.parametrize(
    ("target", "bit_60", "sat", "expected"),
    [
        ("int16", 1, SatMode.NO_SAT, 32767),
        ("int16", 0, SatMode.NO_SAT, 70000 - 65536),
        ("int16", 0, SatMode.SAT, 32767),
        ("float16", 1, SatMode.SAT, np.inf),
        ("float16", 0, SatMode.SAT, 65504),
    ],
)
def test_the_control_register_says_who_decides_on_saturation(target, bit_60, sat, expected):
    def step(*operands):
        asc.set_ctrl_spr(60, 60, bit_60)
        casting(sat=sat)(*operands)

    assert computed(step, np.full(64, 70000, "f"), result=np.zeros(128, target))[0] == expected


def test_compound_casts():
    a, b = vector("float16") / 8, vector("float16", 1) / 8
    powers = computed(
        lambda *each: reg.exp_sub(*each, RegLayout.ONE), a, b, result=np.zeros(64, "f")
    )
    np.testing.assert_allclose(powers, np.exp(a.astype(float) - b)[1::2], rtol=3e-7)
    x = np.full(64, 1024.5, np.float32)
    rounded = computed(lambda dst, src, mask: reg.muls_cast(dst, src, 2, mask), x, result=0 * a)
    assert rounded[:2].tolist() == [2050, 0]
    floors = computed(lambda *each: reg.truncate(*each, RoundMode.CAST_FLOOR), b)
    assert_same_bits(floors, np.floor(b))


def tree_sum(x):
    return x if x.shape[-1] == 1 else tree_sum(x[..., ::2] + x[..., 1::2])


@pytest.mark.parametrize(
    ("instruction", "groups"),
    [(reg.reduce, 1), (reg.reduce_data_block, 8), (reg.pair_reduce_elem, 64)],
)
def test_sums_are_binary_trees(instruction, groups):
    x = vector("float16")
    lanes, expected = some_lanes(x), 0 * abs(x)
    expected[:groups] = tree_sum(np.where(lanes, x, 0).reshape(groups, -1)).ravel()
    assert_same_bits(computed(instruction, x, lanes=lanes), expected)


def test_a_sum_of_short_integers_is_wide():
    x = vector("int16")
    assert computed(reg.reduce, x, result=np.zeros(64, np.int32))[0] == x.sum(dtype=np.int32)


@pytest.mark.parametrize("dtype", ["float32", "int16", "uint32"])
@pytest.mark.parametrize(
    ("kind", "find"), [(ReduceType.MAX, np.argmax), (ReduceType.MIN, np.argmin)]
)
def test_an_extreme_comes_with_its_index(dtype, kind, find):
    x = vector(dtype)
    lanes = some_lanes(x)
    got = computed(lambda *operands: reg.reduce(*operands, kind), x, lanes=lanes)
    index = np.flatnonzero(lanes)[find(x[lanes])]
    assert (got[0], got.view(f"u{x.itemsize}")[1]) == (x[index], index)


def test_histograms_add_to_their_bins():
    x, old = vector("uint8"), np.arange(128, dtype=np.uint16)
    lanes = some_lanes(x)
    modes = reg.HistogramsBinType.BIN1, reg.HistogramsType.ACCUMULATE
    got = computed(lambda *operands: reg.histograms(*operands, *modes), x, result=old, lanes=lanes)
    assert got.tolist() == (old + np.bincount(x[lanes], minlength=256).cumsum()[128:]).tolist()


@pytest.mark.parametrize(("dtype", "size"), [("uint8", 256), ("float32", 256), ("int64", 512)])
def test_interleaving(dtype, size):
    a, b = vector(dtype, 0, size), vector(dtype, 1, size)
    second = computed(lambda dst, x, y, _: reg.interleave(x, dst, x, y), a, b)
    assert_same_bits(second, np.stack([a, b], 1).ravel()[a.size :])
    odd = computed(lambda dst, x, y, _: reg.de_interleave(x, dst, x, y), a, b)
    assert_same_bits(odd, np.concatenate([a, b])[1::2])


def test_packing_and_unpacking():
    x = vector("int16")
    high = HighLowPart.HIGHEST
    wide = computed(
        lambda dst, src, _: reg.un_pack(dst, src, high), x, result=np.zeros(64, np.int32)
    )
    assert_same_bits(wide, x[64:].astype(np.int32))
    back = computed(lambda dst, src, _: reg.pack(dst, src, high), wide, result=x.view(np.uint16))
    assert_same_bits(back.view(np.int16), np.concatenate([0 * x[64:], x[64:]]))


def test_moves_of_lanes():
    x, index = vector("int32"), vector("uint32", 1)
    lanes = some_lanes(x)
    gathered = computed(lambda dst, src, where, _: reg.gather(dst, src, where), x, index)
    assert_same_bits(gathered, x[index % 64])
    assert_same_bits(computed(reg.squeeze, x, lanes=lanes), np.pad(x[lanes], (0, (~lanes).sum())))
    counts = computed(reg.unsqueeze, result=x, lanes=lanes)
    assert counts.tolist() == [lanes[:lane].sum() for lane in range(64)]
    assert_same_bits(computed(reg.move, x, result=~x, lanes=lanes), np.where(lanes, x, ~x))
    assert_same_bits(computed(reg.duplicate, x, lanes=lanes), x[0] * lanes)
    falling = computed(lambda dst, _: reg.arange(dst, 5, reg.IndexOrder.DECREASE_ORDER), result=x)
    assert falling.tolist() == list(range(68, 4, -1))


def spaced(elements, ratio):
    return np.stack([elements, *[0 * elements] * (ratio - 1)], 1).ravel()


@pytest.mark.parametrize(
    ("dist", "dtype", "oracle"),
    [
        ("BRC_B16", "uint16", lambda x: x[:1].repeat(128)),
        ("US_B8", "uint8", lambda x: x[:128].repeat(2)),
        ("DS_B16", "uint16", lambda x: x[::2]),
        ("UNPACK_B16", "uint16", lambda x: spaced(x[:64], 2)),
        ("UNPACK_B32", "uint32", lambda x: spaced(x[:32], 2)),
        ("UNPACK4_B8", "uint8", lambda x: spaced(x[:64], 4)),
        ("BLK", "uint32", lambda x: np.tile(x[:8], 8)),
        ("E2B_B16", "uint16", lambda x: x[:8].repeat(16)),
        ("E2B_B32", "uint32", lambda x: x[:8].repeat(8)),
    ],
)
def test_load_distributions(dist, dtype, oracle):
    def body(out, source):
        register = reg.RegTensor(source.dtype)
        reg.load_align(register, source, reg.LoadDist[f"DIST_{dist}"])
        reg.store(out, register)

    x = vector(dtype, 0, 512)
    assert_same_bits(in_function(body, vector(dtype, 1), x)[0], oracle(x))


@pytest.mark.parametrize(
    ("dist", "dtype", "stored"),
    [
        ("NORM", "uint16", "uint16"),
        ("PACK_B16", "uint16", "uint8"),
        ("PACK_B32", "uint32", "uint16"),
        ("PACK_B64", "uint64", "uint32"),
        ("PACK4_B32", "uint32", "uint8"),
    ],
)
def test_a_store_leaves_the_lanes_outside_its_mask(dist, dtype, stored):
    def body(out, source, bits):
        reg.store_align(out, loaded(source), mask_from(bits), reg.StoreDist[f"DIST_{dist}"])

    x, old = vector(dtype), vector(stored, 1)
    lanes, expected = some_lanes(x), old.copy()
    expected[: x.size][lanes] = x[lanes].astype(stored)
    assert_same_bits(in_function(body, old, x, mask_of(lanes, dtype))[0], expected)


def test_blocks_move_at_a_stride_or_by_offsets():
    def body(strided, picked, source, offsets):
        register, mask = reg.RegTensor(asc.uint32), reg.create_mask(asc.uint32)
        reg.load_align(register, source, 2, mask)
        reg.store_align(strided[8:], register, 2, mask)
        reg.gather_b(register, source, loaded(offsets), mask)
        reg.store(picked, register)

    x, blocks = vector("uint32", 0, 512), np.arange(64, dtype=np.uint32) * 5 % 16
    strided, picked, *_ = in_function(body, 0 * x, 0 * blocks, x, 32 * blocks)
    assert_same_bits(strided.reshape(8, 2, 8)[:, 1], x.reshape(8, 2, 8)[:, 0])
    assert_same_bits(picked, x.reshape(16, 8)[blocks[:8]].ravel())


@pytest.mark.parametrize(
    ("dist", "oracle"),
    [
        (reg.MaskDist.DIST_US, lambda bits: bits[:128].repeat(2)),
        (reg.MaskDist.DIST_DS, lambda bits: bits[::2]),
    ],
)
def test_mask_distributions(dist, oracle):
    def step(tensor):
        mask = reg.MaskReg()
        reg.load_align(mask, tensor, dist)
        return mask

    x = vector("uint8", 0, 64)
    assert_same_bits(bits_of(step, x), oracle(np.unpackbits(x, bitorder="little")))


def test_unaligned_runs_are_copied_whole():
    def body(out, source):
        register, reading, writing = reg.RegTensor(asc.int16), reg.UnalignReg(), reg.UnalignReg()
        reg.load_un_align_pre(reading, source[3:])
        for done in range(0, 300, 100):
            reg.load_un_align(register, reading, source[3 + done :])
            reg.store_un_align(out[7 + done :], register, writing, 100)
        reg.store_un_align_post(writing)

    x = vector("int16", 0, 640)
    assert_same_bits(in_function(body, 0 * x, x)[0], np.pad(x[3:303], (7, 13)))


def test_squeezed_stores_append():
    totals = []

    def body(out, source):
        kept, writing = reg.MaskReg(), reg.UnalignReg()
        reg.clear_spr()
        for start in (0, 64):
            register = loaded(source[start:])
            reg.compares(kept, register, 0, reg.create_mask(asc.float32), CMPMODE.GT)
            reg.squeeze(register, register, kept, reg.GatherMaskMode.STORE_REG)
            reg.store_un_align(out, register, writing)
        reg.store_un_align_post(writing)
        totals.append(reg.get_spr())

    x = vector("float32", 0, 512)
    assert_same_bits(in_function(body, 0 * x, x)[0][: (x > 0).sum()], x[x > 0])
    assert totals == [x[x > 0].nbytes]


@pytest.mark.parametrize(
    ("dtype", "lane", "index"), [("uint8", "uint16", "uint16"), ("float32", "float32", "uint32")]
)
def test_a_scatter_undoes_a_gather(dtype, lane, index):
    x = vector(dtype, 0, 1024)
    where = np.random.default_rng(0).permutation(x.size)[: 256 // np.dtype(index).itemsize]

    def body(out, gathered, source, indices):
        register, mask = reg.RegTensor(gathered.dtype), reg.create_mask(asc.uint8)
        reg.gather(register, source, loaded(indices), mask)
        reg.store(gathered, register)
        reg.scatter(out, register.reinterpret_cast(source.dtype), loaded(indices), mask)

    out, gathered, *_ = in_function(body, np.zeros_like(x), vector(lane), x, where.astype(index))
    assert_same_bits(gathered, x[where].astype(lane))
    assert_same_bits(out, np.where(np.isin(np.arange(x.size), where), x, 0).astype(dtype))


@pytest.mark.parametrize("dtype", ["uint16", "uint32"])
def test_registers_take_integers_that_tensors_do_not(dtype):
    x = vector(dtype)
    assert_same_bits(computed(lambda dst, src, mask: reg.adds(dst, src, 7, mask), x), x + 7)


@pytest.mark.parametrize("start", [0, 1, 3, 8])
def test_a_run_of_whole_registers_starts_anywhere(start):
    def body(out, source):
        register, writing = reg.RegTensor(asc.int8), reg.UnalignReg()
        for done in range(0, 768, 256):
            reg.load(register, source[5 + done :])
            reg.store_un_align(out[start + done :], register, writing, 256)
        reg.store_un_align_post(writing)

    x = vector("int8", 0, 800)
    assert_same_bits(in_function(body, 0 * x, x)[0], np.pad(x[5:773], (start, 32 - start)))
