import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from on_core import check, drain, findings_of, gm, kinds, run, ub

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim.asc import TPosition, float32, uint32


def pairs(scores, first_index=0):
    """Lay out descending scores as the chip does."""
    table = np.zeros((len(scores), 2), "f4")
    table[:, 0] = scores
    table.view("u4")[:, 1] = first_index + np.arange(len(scores))
    return table.ravel()


@given(st.sampled_from(["f2", "f4"]), st.integers(1, 70) | st.just(255), st.booleans())
def test_sort_is_stable_and_descending(dtype, repeats, is_full):
    count = 32 * repeats
    choices = np.array([-np.inf, -0.0, 0.0, np.inf, *range(-40, 40)], dtype)
    scores = np.random.default_rng(repeats).choice(choices, count)

    def body(values, indices, sorted_, tmp):
        asc.concat(values, values, tmp, 2 * repeats)
        asc.sort(sorted_, values, indices, tmp, repeats, is_full)
        asc.extract(values, indices, sorted_, repeats)

    room = np.zeros(asc.get_sort_len(count, asc.DataType(np.dtype(dtype))), dtype)
    values, indices, *_ = run(body, scores, np.arange(count, dtype="u4"), room, room)
    groups = scores.reshape(-1, count if is_full else 32)
    expected = np.argsort(-groups, kind="stable") + np.arange(0, count, groups.shape[1])[:, None]
    assert indices.tolist() == expected.ravel().tolist()
    assert values.tobytes() == scores[indices].tobytes()


@pytest.mark.parametrize(
    ("valid_bit", "stops", "indices", "taken"),
    [
        (0b1111, False, [0, 10, 20, 11, 1, 30, 21, 2], (3, 2, 2, 1)),
        (0b0011, False, [0, 10, 11, 1, 2], (3, 2, 0, 0)),
        (0b1111, True, [0, 10, 20, 11], (1, 2, 1, 0)),
    ],
)
def test_a_merge_may_stop_when_a_list_runs_out(valid_bit, stops, indices, taken):
    lists = [pairs([9, 5, 1]), pairs([9, 6], 10), pairs([7, 2], 20), pairs([4], 30)]

    def body(dst, *sources):
        info = asc.MrgSort4Info((3, 2, 2, 1), stops, valid_bit, 1)
        asc.mrg_sort(dst, asc.MrgSortSrcList(*sources), info)
        assert asc.get_mrg_sort_result() == taken

    dst, *_ = run(body, np.zeros(16, "f4"), *lists)
    assert dst.view("u4")[1::2].tolist() == indices + [0] * (8 - len(indices))


@asc.jit
def merge_twice(data: asc.GlobalAddress):
    memory = asc.GlobalTensor()
    memory.set_global_buffer(data)
    source = asc.LocalTensor(float32, TPosition.VECCALC, 0, 32)
    merged = asc.LocalTensor(float32, TPosition.VECCALC, 128, 32)
    asc.data_copy(source, memory, 32)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    lists = asc.MrgSortSrcList(source, source[4:], source[8:], source[12:])
    asc.mrg_sort(merged, lists, [2, 2, 2, 2], [0, 0, 0, 0], 0b1111, 2)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(memory, merged, 32)


def test_a_compiled_merge_repeats_and_takes_the_same_time_without_data():
    data = pairs([4, 0, 5, 1, 6, 2, 7, 3] * 2)
    with sim.Device(timing=True) as device:
        merge_twice[1](data)
        merge_twice[1](sim.Spec(32, "float32"))
    assert data[::2].tolist() == [7, 6, 5, 4, 3, 2, 1, 0] * 2
    assert device.launches[0].time_us == device.launches[1].time_us
    assert kinds(findings_of(merge_twice, data, soc="910")) == ["unsupported"]


@pytest.mark.parametrize(
    ("scores", "stored", "expected"),
    [(64, 40, []), (64, 48, ["uninitialized-read"]), (63, 8, ["uninitialized-read"])],
)
def test_an_unwritten_index_follows_its_score(scores, stored, expected):
    def body(y):
        values, indices = ub(0, fill=False), ub(1, dtype=uint32, fill=False)
        asc.duplicate(values, -np.inf, scores)
        asc.duplicate(values, 1.0, 40)
        asc.duplicate(indices, 7, 40)
        asc.sort(ub(2), values, indices, ub(3), 2)
        asc.extract(values, indices, ub(2, fill=False), 2)
        drain()
        asc.data_copy(gm(y), indices, stored)

    assert kinds(check(body, np.zeros(64, "u4"))) == expected


def merge(dst, lengths=(8, 8, 8, 8), *options):
    source = ub(0)
    lists = asc.MrgSortSrcList(source, source[16:], source[32:], source[48:])
    asc.mrg_sort(dst, lists, asc.MrgSort4Info(lengths, *options))


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("out-of-bounds", lambda: asc.sort32(ub(0, 32), ub(1), ub(2, dtype=uint32), 1)),
        ("out-of-bounds", lambda: asc.sort(ub(0), ub(1), ub(2, dtype=uint32), ub(3, 64), 2)),
        ("out-of-bounds", lambda: merge(ub(1, 56))),
        ("operand-overlap", lambda: asc.sort32(ub(0), ub(0), ub(2, dtype=uint32), 1)),
        ("operand-overlap", lambda: merge(ub(0))),
        ("unsupported", lambda: asc.sort32(ub(0), ub(1), ub(2), 1)),
        ("bad-parameter", lambda: merge(ub(1), (8, 8, 8, 8), False, 5)),
        ("bad-parameter", lambda: merge(ub(1), (8, 8, 8, 7), False, 15, 2)),
        ("bad-parameter", lambda: merge(ub(1), (4096, 8, 8, 8))),
    ],
)
def test_a_misuse_is_found(kind, body):
    assert set(kinds(check(body))) == {kind}
