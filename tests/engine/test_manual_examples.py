"""The numbers of the examples in the vendor's manual, on every chip that has the call."""

import numpy as np
import pytest
from on_core import check, drain, gm, run
from support import A2, A950

from ascend_sim import asc
from ascend_sim._base.operations import TRAITS, Op
from ascend_sim._base.soc import soc as look_up
from ascend_sim.asc import CMPMODE, ReduceOrder, RoundMode

SOCS = (A950, A2, "310B", "310P", "910")
UP = np.arange(1, 513)
DOWN = 514 - UP

ELEMENTWISE = [
    # The call, the type, its sources and scalar, and the result.
    ("exp", "f2", [[0, 1, 2, 3]], [1, 2.719, 7.391, 20.08]),
    ("ln", "f2", [[1, 2, 3, 4]], [0, 0.6931, 1.0986, 1.3863]),
    ("abs", "f2", [[0, -1, 2, -3]], [0, 1, 2, 3]),
    ("relu", "f2", [[6.938, -8.86, -0.2263, 1.971]], [6.938, 0, 0, 1.971]),
    ("sqrt", "f2", [[1, 2, 3, 4]], [1, 1.414, 1.732, 2]),
    ("add", "f2", [UP, UP + 512], 2 * UP + 512),
    ("sub", "f2", [UP, UP + 512], [-512] * 512),
    ("mul", "f2", [UP, [2] * 512], 2 * UP),
    ("div", "f2", [UP, [2] * 512], UP / 2),
    ("max", "f2", [[1, 2, 3, 512], [513, 512, 511, 2]], [513, 512, 511, 512]),
    ("min", "f2", [[1, 2, 3, 512], [513, 512, 511, 2]], [1, 2, 3, 2]),
    ("adds", "i2", [UP, 2], UP + 2),
    ("muls", "i2", [UP, 2], UP * 2),
    ("maxs", "i2", [UP, 2], [2, *UP[1:]]),
    ("mins", "i2", [UP, 2], [1, *[2] * 511]),
    ("leaky_relu", "f2", [[-287, 246, -438, -950], 0.001], [-0.287, 246, -0.438, -0.95]),
    ("bitwise_and", "i2", [[1, 2, 3, 512], [513, 512, 511, 2]], [1, 0, 3, 0]),
    ("bitwise_or", "i2", [[1, 2, 3, 512], [513, 512, 511, 2]], [513, 514, 511, 514]),
    ("bitwise_not", "i2", [[9, -2, 8, 0]], [-10, 1, -9, -1]),
    ("shift_left", "i2", [UP, 2], UP * 4),
    ("shift_right", "i2", [[1, 2, 3, 4, 7, 512], 2], [0, 0, 0, 1, 1, 128]),
    ("axpy", "f2", [UP, 2.0], 2 * UP),
    ("add_relu", "f2", [[1, -2, 3, -6], [1, 3, -4, 5]], [2, 1, 0, 0]),
    ("sub_relu", "f2", [[1, 2, 3, 512], [0, 1, 4, 513]], [1, 1, 0, 0]),
]


def has_call(soc, name, dtype):
    dtypes = TRAITS[Op[name.upper()]].dtypes[look_up(soc).arch]
    return np.dtype(dtype) in [each.numpy for each in dtypes]


def on_each_chip(rows):
    return [
        pytest.param(soc, *row, id=f"{row[0]}-{soc}")
        for row in rows
        for soc in SOCS
        if has_call(soc, *row[:2])
    ]


def computed(name, start, operands, dtype, soc=A2):
    """Return what a call in the count form leaves in a destination that held `start`."""
    arrays = [np.array(each, dtype) for each in operands if np.ndim(each)]
    scalars = [each for each in operands if not np.ndim(each)]
    call = getattr(asc, name)
    return run(lambda *tensors: call(*tensors, *scalars, len(start)), start, *arrays, soc=soc)[0]


def assert_as_printed(actual, printed):
    """The manual prints about four digits, which identify a float16 to within one step."""
    np.testing.assert_allclose(actual.astype("f8"), printed, rtol=2**-10)


@pytest.mark.parametrize(("soc", "name", "dtype", "operands", "result"), on_each_chip(ELEMENTWISE))
def test_an_elementwise_call(soc, name, dtype, operands, result):
    assert_as_printed(computed(name, np.zeros(len(result), dtype), operands, dtype, soc), result)


@pytest.mark.parametrize(
    ("name", "source", "result"),
    [
        ("rsqrt", [0.8335, 2.2, 2.672, 2.312, 5.36], [1.094, 0.676, 0.6113, 0.6562, 0.4316]),
        (
            "reciprocal",
            [-7.152, -7.24, 1.771, -1.339, 4.473],
            [-0.1396, -0.1382, 0.5645, -0.748, 0.2231],
        ),
    ],
)
def test_an_estimate_has_the_very_bits_of_the_manuals(name, source, result):
    assert computed(name, np.zeros(5, "f2"), [source], "f2").tolist() == np.float16(result).tolist()


@pytest.mark.parametrize(
    ("name", "start", "sources", "result"),
    [
        (
            "mul_add_dst",
            np.float32([-97.94773, -61.303955, 32.56878]),
            [[-83, 58.2, -14.28], [-57.97, 43.5, 8.08]],
            np.float32([4713.4585, 2469.85229, -82.7969437]),
        ),
        (
            "fused_mul_add",
            np.float16([-18.36, 44.94, 32.34, 14.92]),
            [[51.4, 25.92, 28.3, 4.74], [-43.1, -90, -0.7295, -70.6]],
            np.float16([-987, 1075, 914.5, 0.0625]),
        ),
        (
            "fused_mul_add_relu",
            np.float16([-69.5, -38.3, 19.9, -70]),
            [[77.25, -39.5, 19.3, -45.88], [-20.95, -46.25, 27.14, 43.16]],
            np.float16([0, 1467, 411.5, 3256]),
        ),
    ],
)
def test_a_compound_call_rounds_as_in_the_manual(name, start, sources, result):
    np.testing.assert_allclose(computed(name, start, sources, "f2"), result, rtol=2**-23)


@pytest.mark.parametrize(
    ("mode", "byte"), [("LT", 14), ("GT", 240), ("GE", 241), ("LE", 15), ("EQ", 1), ("NE", 254)]
)
def test_compare(mode, byte):
    primes, evens = np.float32([2, 3, 5, 7, 11, 13, 17, 19]), np.arange(2, 18, 2, dtype="f4")
    dst, *_ = run(
        lambda *tensors: asc.compare(*tensors, CMPMODE[mode], 64),
        np.zeros(32, "u1"),
        np.tile(primes, 8),
        np.tile(evens, 8),
    )
    assert dst[0] == byte


@pytest.mark.parametrize(
    ("mode", "result"),
    [
        ("CAST_RINT", [1, 2, 2, 2, 2, 3]),
        ("CAST_FLOOR", [1, 1, 1, 2, 2, 2]),
        ("CAST_ROUND", [1, 2, 2, 2, 3, 3]),
        ("CAST_TRUNC", [1, 1, 1, 2, 2, 2]),
    ],
)
def test_cast(mode, result):
    source = np.float16([1.4, 1.5, 1.6, 2.4, 2.5, 2.6])
    dst, _ = run(lambda *both: asc.cast(*both, RoundMode[mode], 6), np.zeros(6, "i4"), source)
    assert dst.tolist() == result


def test_fills():
    def body(index, same, blocks, source):
        asc.create_vec_index(index, 0, 128)
        asc.duplicate(same, 18.0, 128, 2, 1, 8)
        asc.brcb(blocks, source, 2, asc.BrcbRepeatParams(1, 8))

    empty = np.zeros(256, "f2")
    index, same, blocks, _ = run(body, np.zeros(128, "i2"), empty, empty, np.float16(UP[:16]))
    assert index.tolist() == list(range(128))
    assert same.tolist() == [18] * 256
    assert blocks.tolist() == np.repeat(UP[:16], 16).tolist()


def test_gathers():
    def body(by_element, by_block, scattered, source, offsets, block_offsets):
        asc.gather(by_element, source, offsets, 0, 128)
        asc.gatherb(by_block, source, block_offsets, 1, asc.GatherRepeatParams(1, 8))
        asc.scatter(scattered, source, offsets, 0, 128)

    source, empty = np.arange(128, dtype="u2"), np.zeros(128, "u2")
    offsets = [np.arange(254, -1, -2).astype("u4"), np.arange(224, -1, -32).astype("u4")]
    by_element, by_block, scattered, *_ = run(body, *[empty] * 3, source, *offsets, soc=A950)
    assert by_element.tolist() == scattered.tolist() == source[::-1].tolist()
    assert by_block.tolist() == source.reshape(8, 16)[::-1].ravel().tolist()


def test_gather_mask_in_place():
    def body(tensor):
        assert asc.gather_mask(tensor, tensor, 2, False, 0, asc.GatherMaskParams(1, 4, 8, 0)) == 128

    assert run(body, np.uint32(UP[:256]))[0][:128].tolist() == list(range(2, 258, 2))


@pytest.mark.parametrize(
    ("order", "result"),
    [
        (ReduceOrder.ORDER_VALUE_INDEX, [11, 3.09944e-06, 12, 5.96046e-06]),
        (ReduceOrder.ORDER_INDEX_VALUE, [3.09944e-06, 11, 5.96046e-06, 12]),
        (ReduceOrder.ORDER_ONLY_VALUE, [11, 12, 0, 0]),
        (ReduceOrder.ORDER_ONLY_INDEX, [3.09944e-06, 0, 5.96046e-06, 0]),
    ],
)
def test_the_largest_of_each_repeat(order, result):
    source = np.ones(256, "f2")
    source[[52, 128 + 100]] = 11, 12
    dst, _ = run(
        lambda *both: asc.whole_reduce_max(*both, 128, 2, 1, 1, 8, order), np.zeros(4, "f2"), source
    )
    assert dst.tolist() == np.float16(result).tolist()


def test_sums():
    def body(pairs, by_repeats, by_count, scratch, few, many):
        asc.pair_reduce_sum(pairs, few, 1, 8, 1, 1, 8)
        asc.reduce_sum(by_repeats, many, scratch, 128, 65, 8)
        asc.reduce_sum(by_count, many, scratch, 288)

    few, empty = np.float16([1, 1, 1, -1, 2, 2, -1, 2]), np.zeros(80, "f2")
    pairs, by_repeats, by_count, *_ = run(body, *[empty] * 4, few, np.ones(8320, "f2"))
    assert (pairs[:4].tolist(), by_repeats[0], by_count[0]) == ([2, 0, 4, 1], 8320, 288)


@pytest.mark.parametrize(("repeats", "scratch"), [(65, 176), (255, 544), (4, 32)])
def test_the_manuals_scratch_is_enough_for_the_largest_and_its_index(repeats, scratch):
    source = np.zeros(128 * repeats, "f2")
    source[114] = 0.9985
    dst, *_ = run(
        lambda *tensors: asc.reduce_max(*tensors, 128, repeats, 8, True),
        np.zeros(2, "f2"),
        source,
        np.zeros(scratch, "f2"),
    )
    assert (dst[0], dst.view("u2")[1]) == (source[114], 114)


@pytest.mark.parametrize("mode", list(asc.SelMode))
def test_select_reuses_its_mask_only_in_mode_0(mode):
    first, second = np.arange(128, dtype="f4"), -np.arange(128, dtype="f4")
    mask = np.arange(32, dtype="u1") * 7

    def body(dst, bits, src0, src1):
        other = 0.5 if mode == asc.SelMode.VSEL_TENSOR_SCALAR_MODE else src1
        asc.select(dst, bits, src0, other, mode, 64, 2, asc.BinaryRepeatParams())

    picks = np.unpackbits(mask, bitorder="little")[:128]
    if mode == asc.SelMode.VSEL_CMPMASK_SPR:
        picks = np.tile(picks[:64], 2)
    expected = np.where(
        picks, first, 0.5 if mode == asc.SelMode.VSEL_TENSOR_SCALAR_MODE else second
    )
    assert np.array_equal(run(body, np.zeros(128, "f4"), mask, first, second)[0], expected)


def test_trans_data_to_5hd_moves_the_channels_last():
    channels, pixels = 16, 64

    def body(dst, src):
        targets = [dst[16 * row :] for row in range(16)]
        sources = [src[pixels * row :] for row in range(16)]
        params = asc.TransDataTo5HDParams(False, False, pixels // 16, 16, 1)
        asc.trans_data_to_5hd(targets, sources, params)

    x = np.arange(channels * pixels, dtype="f2")
    result, _ = run(body, np.zeros_like(x), x)
    assert np.array_equal(result.reshape(pixels, channels), x.reshape(channels, pixels).T)


@pytest.mark.parametrize(("left", "right"), [(0, 2), (3, 1)])
def test_data_copy_pad_fills_each_row_to_a_block_with_the_padding(left, right):
    def body(x, y):
        tile = asc.LocalTensor(asc.float16, asc.TPosition.VECIN, 0, 64)
        padding = asc.DataCopyPadExtParams(asc.float16, True, left, right, -1)
        asc.data_copy_pad(tile, gm(x), asc.DataCopyExtParams(2, 40, 4, 0), padding)
        drain()
        asc.data_copy(gm(y), tile, 64)

    x, y = np.arange(42, dtype="f2"), np.zeros((2, 32), "f2")
    assert check(body, x, y) == ()
    rows = np.stack([x[:20], x[22:]])
    assert np.array_equal(y, np.pad(rows, [(0, 0), (left, 12 - left)], constant_values=-1))
