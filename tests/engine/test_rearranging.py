import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from on_core import lane_indices, run
from support import A950, assert_same_bits, random

from ascend_sim import asc

DTYPES = st.sampled_from(["float16", "float32"])


def offsets_into(source, count):
    indices = np.random.default_rng(0).permutation(source.size - 16)[:count]
    return indices + 16, (indices * source.itemsize).astype(np.uint32)


@given(DTYPES, st.integers(1, 500))
def test_gather_and_scatter_by_count(dtype, count):
    source, before = random(1024, dtype), random(1024, dtype, seed=1)
    indices, offsets = offsets_into(source, count)
    base = 16 * source.itemsize
    gathered = run(lambda d, s, o: asc.gather(d, s, o, base, count), before, source, offsets)[0]
    assert_same_bits(gathered, np.concatenate([source[indices], before[count:]]))
    scattered = run(
        lambda d, s, o: asc.scatter(d, s, o, base, count), before, source, offsets, soc=A950
    )[0]
    before[indices] = source[:count]
    assert_same_bits(scattered, before)


@given(DTYPES, st.integers(1, 64) | st.just([0x8F0F, 0]), st.integers(1, 3), st.integers(8, 12))
def test_gather_and_scatter_in_repeats(dtype, mask, repeats, stride):
    source, before = random(1024, dtype), random(1024, dtype, seed=1)
    indices, offsets = offsets_into(source, 512)
    base = 16 * source.itemsize
    dense, strided = (lane_indices(dtype, mask, repeats, 1, step) for step in (8, stride))
    gathered, scattered = before.copy(), before.copy()
    gathered[strided] = source[indices[dense]]
    scattered[indices[dense]] = source[strided]
    for instruction, expected in ((asc.gather, gathered), (asc.scatter, scattered)):
        arguments = (base, mask, repeats, stride)
        result = run(
            lambda *t, f=instruction, a=arguments: f(*t, *a), before, source, offsets, soc=A950
        )
        assert_same_bits(result[0], expected)


@pytest.mark.parametrize(("block", "step"), [(1, 8), (2, 1), (1, 10)])
def test_gatherb_and_brcb(block, step):
    source, before = np.arange(256, dtype=np.uint32), np.zeros(512, np.uint32)
    picks = np.random.default_rng(0).integers(0, 32, 16)
    targets = lane_indices("u4", 64, 2, block, step).reshape(16, 8)
    gathered, spread = before.copy(), before.copy()
    gathered[targets] = source.reshape(32, 8)[picks]
    spread[targets] = source[:16, None]
    params = asc.GatherRepeatParams(block, step)
    result = run(
        lambda d, s, o: asc.gatherb(d, s, o, 2, params), before, source, (picks * 32).astype("u4")
    )
    assert_same_bits(result[0], gathered)
    result = run(lambda d, s: asc.brcb(d, s, 2, asc.BrcbRepeatParams(block, step)), before, source)
    assert_same_bits(result[0], spread)


@pytest.mark.parametrize(
    ("pattern", "picks"),
    [(1, np.s_[0::2]), (2, np.s_[1::2]), (3, np.s_[0::4]), (6, np.s_[3::4]), (7, np.s_[:])],
)
@pytest.mark.parametrize("lanes", [None, 40])
def test_gather_mask_with_a_built_in_pattern(pattern, picks, lanes):
    source = random(256)
    expected = source[lane_indices("f4", lanes or 64, 2, 1, 10)][:, picks].ravel()

    def body(dst, src):
        params = asc.GatherMaskParams(1, 2, 10, 0)
        assert asc.gather_mask(dst, src, pattern, bool(lanes), lanes or 0, params) == expected.size
        assert asc.get_gather_mask_remain_count() == expected.size

    assert_same_bits(run(body, source * 0, source)[0][: expected.size], expected)


def test_gather_mask_with_a_tensor_of_bits():
    source = random(200, "float16")
    keep = source > 0

    def body(dst, src, bits):
        assert asc.gather_mask(dst, src, bits, True, 200, asc.GatherMaskParams()) == keep.sum()

    bits = np.packbits(np.append(keep, [False] * 8), bitorder="little").view(np.uint16)
    assert_same_bits(run(body, source * 0, source, bits)[0][: keep.sum()], source[keep])


@given(DTYPES, st.integers(1, 64), st.integers(1, 3), st.integers(0, 2), st.integers(0, 300))
def test_copy(dtype, mask, repeats, block, step):
    source, expected = random(10000, dtype), random(1024, dtype, seed=1)
    params = asc.CopyRepeatParams(1, block, 9, step)
    result = run(lambda d, s: asc.copy(d, s, mask, repeats, params), expected, source)[0]
    expected[lane_indices(dtype, mask, repeats, 1, 9)] = source[
        lane_indices(dtype, mask, repeats, block, step)
    ]
    assert_same_bits(result, expected)


def test_transpose_also_in_place():
    tile = random((16, 16), "float16")
    assert_same_bits(run(asc.transpose, tile * 0, tile)[0], tile.T.ravel())
    assert_same_bits(run(lambda t: asc.transpose(t, t), tile)[0], tile.T.ravel())


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_trans_data_to_5hd_transposes_16_rows(dtype):
    per_block = 32 // np.dtype(dtype).itemsize
    matrix = random((16, 3 * per_block), dtype)

    def body(dst, src):
        rows = [src[row * 3 * per_block :] for row in range(16)]
        blocks = [dst[block * per_block :] for block in range(16)]
        asc.trans_data_to_5hd(blocks, rows, asc.TransDataTo5HDParams(False, False, 3, 16, 1))

    assert_same_bits(run(body, matrix * 0, matrix)[0], matrix.T.ravel())


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_trans_data_to_5hd_takes_its_blocks_in_any_order(dtype):
    per_block = 32 // np.dtype(dtype).itemsize
    matrix = random((16, per_block), dtype)
    sources, targets = (np.random.default_rng(seed).permutation(16) for seed in (0, 1))

    def body(dst, src):
        rows = [src[int(row) * per_block :] for row in sources]
        blocks = [dst[int(block) * per_block :] for block in targets]
        asc.trans_data_to_5hd(blocks, rows, asc.TransDataTo5HDParams(False, False, 1, 0, 0))

    result = run(body, matrix * 0, matrix)[0].reshape(16, per_block)
    assert_same_bits(result[targets].ravel(), matrix[sources].T.ravel())


def test_trans_data_to_5hd_moves_half_blocks_of_bytes_and_strides_a_single_repeat():
    matrix = np.random.default_rng(0).integers(1, 99, (17, 32), np.int8)

    def body(dst, src):
        blocks, rows = ([tensor[32 * n :] for n in range(16)] for tensor in (dst, src))
        asc.trans_data_to_5hd(blocks, rows, asc.TransDataTo5HDParams(False, True, 1, 0, 1))

    result = run(body, matrix[:16] * 0, matrix)[0].reshape(16, 32)
    assert_same_bits(result, np.hstack([matrix[1:, 16:].T, np.zeros((16, 16), np.int8)]))


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4"])
def test_transpose_between_nchw_and_nhwc(dtype):
    def body(there, back, source, scratch):
        kinds = asc.TransposeType.TRANSPOSE_NCHW2NHWC, asc.TransposeType.TRANSPOSE_NHWC2NCHW
        asc.transpose(there, source, scratch, asc.TransposeParamsExt(2, 3, 4, 8, kinds[0]))
        asc.transpose(back, there, scratch, asc.TransposeParamsExt(2, 3, 4, 8, kinds[1]))
        asc.duplicate(scratch.reinterpret_cast(asc.int16), 0, 3584)

    source = np.arange(192).astype(dtype).reshape(2, 3, 4, 8)
    there, back, *_ = run(body, 0 * source, 0 * source, source, np.zeros(7168, "u1"))
    assert there.tolist() == source.transpose(0, 2, 3, 1).ravel().tolist()
    assert back.tolist() == source.ravel().tolist()
