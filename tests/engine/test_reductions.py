import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from on_core import lane_indices, run
from support import A2, A950, assert_same_bits, random

from ascend_sim import asc

pytestmark = pytest.mark.numeric
DTYPES = st.sampled_from(["float16", "float32"])


def tree(values, combine=np.add):
    """Combine neighbours until one value is left; None stands for an idle lane."""
    values = list(values)
    while len(values) > 1:
        values += [None] * (len(values) % 2)
        pairs = zip(values[::2], values[1::2], strict=True)
        values = [a if b is None else b if a is None else combine(a, b) for a, b in pairs]
    return values[0]


@st.composite
def masks(draw, dtype):
    lanes = 256 // np.dtype(dtype).itemsize
    word = st.integers(1, 2**64 - 1)
    return draw(
        st.integers(1, lanes) | st.tuples(word, word if lanes > 64 else st.just(0)).map(list)
    )


def repeats_of(source, mask, repeats, block_stride, repeat_stride):
    """Return each repeat's lanes, with None for the idle ones."""
    lanes = 256 // source.itemsize
    active = set(lane_indices(source.dtype, mask, 1)[0])
    indices = lane_indices(source.dtype, lanes, repeats, block_stride, repeat_stride)
    return [
        [source[row[lane]] if lane in active else None for lane in range(lanes)] for row in indices
    ]


@pytest.mark.parametrize("soc", [A2, A950])
@pytest.mark.parametrize(
    ("name", "combine", "identity"),
    [
        ("pair_reduce_sum", np.add, 0),
        ("block_reduce_sum", np.add, 0),
        ("block_reduce_max", np.maximum, -np.inf),
        ("block_reduce_min", np.minimum, np.inf),
    ],
)
@given(
    DTYPES, st.integers(1, 4), st.integers(1, 2), st.integers(0, 2), st.integers(0, 17), st.data()
)
def test_pairs_and_blocks(soc, name, combine, identity, dtype, repeats, stride, block, step, data):
    source, before = random(2048, dtype), random(1024, dtype, seed=1)
    mask = data.draw(masks(dtype))
    group = 2 if name.startswith("pair") else 32 // source.itemsize
    expected = before.copy()
    for repeat, lanes in enumerate(repeats_of(source, mask, repeats, block, step)):
        results = [
            tree(lanes[first : first + group], combine) for first in range(0, len(lanes), group)
        ]
        for index, result in enumerate(results, repeat * stride * len(results)):
            if result is not None or soc == A950:
                expected[index] = identity if result is None else result

    def body(dst, src):
        getattr(asc, name)(dst, src, repeats, mask, stride, block, step)

    assert_same_bits(run(body, before, source, soc=soc)[0], expected)


@given(DTYPES, st.integers(1, 4), st.integers(0, 2), st.integers(0, 17), st.data())
def test_whole_reduce_sum(dtype, repeats, block, step, data):
    source, mask = random(2048, dtype), data.draw(masks(dtype))
    result = run(
        lambda d, s: asc.whole_reduce_sum(d[1:], s, mask, repeats, 3, block, step),
        source[:32] * 0,
        source,
    )[0]
    expected = [tree(lanes) for lanes in repeats_of(source, mask, repeats, block, step)]
    assert_same_bits(result[1::3][:repeats], np.array(expected))


@pytest.mark.parametrize("order", list(asc.ReduceOrder))
@pytest.mark.parametrize(("name", "pick"), [("whole_reduce_max", max), ("whole_reduce_min", min)])
@given(DTYPES, st.data())
def test_whole_extremes_give_the_lowest_lane_in_each_order(order, name, pick, dtype, data):
    source, mask = random(1024, dtype).round() + 0, data.draw(masks(dtype))
    result = run(
        lambda d, s: getattr(asc, name)(d, s, mask, 3, 1, 1, 9, order), source[:32] * 0, source
    )[0]
    bits = result.view(f"u{source.itemsize}")
    rows = repeats_of(source, mask, 3, 1, 9)
    values = [pick(value for value in row if value is not None) for row in rows]
    lanes = [row.index(value) for row, value in zip(rows, values, strict=True)]
    got = {
        asc.ReduceOrder.ORDER_VALUE_INDEX: (result[0:6:2], bits[1:6:2]),
        asc.ReduceOrder.ORDER_INDEX_VALUE: (result[1:6:2], bits[0:6:2]),
        asc.ReduceOrder.ORDER_ONLY_VALUE: (result[:3],),
        asc.ReduceOrder.ORDER_ONLY_INDEX: (result.view(np.uint32)[:3],),
    }[order]
    wanted = {asc.ReduceOrder.ORDER_ONLY_VALUE: [values], asc.ReduceOrder.ORDER_ONLY_INDEX: [lanes]}
    assert [part.tolist() for part in got] == wanted.get(order, [values, lanes])


def expected_sum(family, values):
    lanes = 256 // values.itemsize
    repeats = [values[first : first + lanes] for first in range(0, values.size, lanes)]
    sums = [tree(repeat) for repeat in repeats]
    if family == "A2":
        return sum(sums[1:], sums[0])
    if family == "950" and values.nbytes <= 1024:
        columns = [
            [repeat[lane] for repeat in repeats if lane < repeat.size]
            for lane in range(min(lanes, values.size))
        ]
        return tree(sum(column[1:], column[0]) for column in columns)
    if family == "310P" and values.size % lanes and len(sums) > 1:
        return tree(sums[:-1]) + sums[-1]
    return tree(sums)


@pytest.mark.parametrize("family", ["A2", "950", "310P"])
@given(DTYPES, st.integers(1, 600) | st.integers(1, 40000))
def test_reduce_sum_adds_in_each_chips_order(family, dtype, count):
    source = random(count, dtype)
    zeros = np.zeros(640, dtype)
    result = run(
        lambda d, s, t: asc.reduce_sum(d, s, t, count), zeros[:16], source, zeros, soc=family
    )[0]
    assert_same_bits(result[:1], np.array([expected_sum(family, source)]))


@given(DTYPES, st.integers(1, 300), st.integers(0, 9), st.data())
def test_reduce_sum_in_repeats_is_a_tree(dtype, repeats, step, data):
    source, mask = random(44000 // np.dtype(dtype).itemsize * 2, dtype), data.draw(masks(dtype))
    zeros = np.zeros(320, dtype)
    result = run(
        lambda d, s, t: asc.reduce_sum(d, s, t, mask, repeats, step), zeros[:16], source, zeros
    )[0]
    assert result[0] == tree(tree(lanes) for lanes in repeats_of(source, mask, repeats, 1, step))


@pytest.mark.parametrize(("name", "find"), [("reduce_max", np.argmax), ("reduce_min", np.argmin)])
@given(DTYPES, st.integers(1, 20000), st.booleans())
def test_tensor_extremes_give_the_first_index_and_nan_wins(name, find, dtype, count, has_nan):
    source = random(count, dtype).round(1) + 0
    source[count // 2] = np.nan if has_nan else source[count // 2]
    zeros = np.zeros(1024, dtype)
    result = run(
        lambda d, s, t: getattr(asc, name)(d, s, t, count, True), zeros[:16], source, zeros
    )[0]
    assert result.view(f"u{source.itemsize}")[1] == find(source)
    assert_same_bits(result[:1], source[[find(source)]])


def test_a_float16_sum_overflows_at_a_node_of_the_tree():
    source = np.array([60000, 60000, -30000, 100] + [0] * 12, np.float16)
    assert run(lambda s: asc.whole_reduce_sum(s, s, 4, 1, 1, 1, 8), source)[0][0] == np.inf


def test_counter_mode_reduces_every_repeat_and_the_tail():
    def body(dst, src):
        asc.set_mask_count()
        asc.set_vector_mask(300 * 64 + 5, asc.float32, asc.MaskMode.COUNTER)
        asc.whole_reduce_sum(dst, src, 0, 1, 1, 1, 8, is_set_mask=False)
        asc.set_mask_norm()

    result = run(body, np.zeros(304, "f4"), np.ones(301 * 64, "f4"))[0]
    assert result.tolist() == [64] * 300 + [5, 0, 0, 0]
