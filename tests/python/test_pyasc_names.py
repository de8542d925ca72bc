"""The smaller calls that pyasc has: scalar bits, tensors' labels, and lists of addresses."""

import numpy as np
import pytest
from on_core import check, findings_of, kinds, queue, run

from ascend_sim import asc
from ascend_sim.asc import RoundMode, TPosition


def answer(body):
    answers = []
    assert check(lambda: answers.append(body())) == ()
    return answers[0]


@pytest.mark.parametrize("value", [0, 1, -1, 0x0FFF, 0x2A << 56, -(1 << 63), -8])
def test_counts_of_bits(value):
    bits = f"{value % 2**64:064b}"
    assert answer(lambda: asc.scalar_count_leading_zero(value)) == 64 - len(bits.lstrip("0"))
    rest = len(bits.lstrip(bits[0]))
    assert answer(lambda: asc.count_bits_cnt_same_as_sign_bit(value)) == (63 - rest if rest else -1)
    assert answer(lambda: asc.scalar_get_count_of_value(value, 0)) == bits.count("0")
    assert answer(lambda: asc.scalar_get_sff_value(value, 1)) == bits[::-1].find("1")


@pytest.mark.parametrize(
    ("value", "dtype", "mode", "result"),
    [
        (2.5, asc.int32, RoundMode.CAST_RINT, 2),
        (-2.5, asc.int32, RoundMode.CAST_ROUND, -3),
        (-2.5, asc.int32, RoundMode.CAST_CEIL, -2),
        (-2.5, asc.int32, RoundMode.CAST_FLOOR, -3),
        (1e20, asc.int32, RoundMode.CAST_RINT, 2**31 - 1),
        (2048.5, asc.float16, RoundMode.CAST_ODD, 2050),
        (2048.0, asc.float16, RoundMode.CAST_ODD, 2048),
    ],
)
def test_a_scalar_cast(value, dtype, mode, result):
    assert answer(lambda: asc.scalar_cast(value, dtype, mode)) == result


def test_a_scalar_cast_that_the_chip_lacks():
    assert kinds(check(lambda: asc.scalar_cast(1.0, asc.int8, RoundMode.CAST_RINT))) == [
        "unsupported"
    ]


def test_a_tag_and_a_position_pass_through_a_queue():
    def body():
        que = queue(TPosition.VECOUT)
        tensor = que.alloc_tensor(asc.float32)
        tensor.set_user_tag(13)
        que.enque(tensor)
        tensor = que.deque(asc.float32)
        que.free_tensor(tensor)
        return tensor.get_user_tag(), tensor.get_position()

    assert answer(body) == (13, TPosition.VECOUT)


def test_a_tbuf_must_be_set_up_for_a_queues_calls():
    assert kinds(check(lambda: asc.TBuf().enque(asc.LocalTensor()))) == ["queue-misuse"]


def test_a_transpose_by_tensors_of_addresses():
    def body(dst, src, targets, sources):
        for row in range(16):
            targets.set_value(row, dst[16 * row :].get_phy_addr())
            sources.set_value(row, src[16 * (15 - row) :].get_phy_addr())
        asc.trans_data_to_5hd(targets, sources, asc.TransDataTo5HDParams(False, False, 1, 0, 0))

    x, table = np.arange(256, dtype="f2"), np.zeros(16, "u8")
    result, *_ = run(body, np.zeros_like(x), x, table, table)
    assert np.array_equal(result.reshape(16, 16), x.reshape(16, 16)[::-1].T)


def test_repeat_reduce_sum():
    def body(dst, src):
        asc.repeat_reduce_sum(dst, src, 2, 64, 0, 1, 1, 8)

    assert run(body, np.zeros(8, "f4"), np.arange(128, dtype="f4"))[0][:2].tolist() == [2016, 6112]


@asc.jit
def positive(count: int):
    assert count > 0
    assert asc.DataType("int16").sizeof() == 2


@pytest.mark.parametrize("debug", [False, True])
def test_a_kernel_in_a_test_module_can_assert(debug):
    assert findings_of(positive, 1, debug=debug) == ()
    if not debug:
        (finding,) = findings_of(positive, 0)
        assert finding.sites[0].source == "assert count > 0"
