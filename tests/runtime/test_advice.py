"""Each suggestion's gain is the one that making the change gives."""

import pytest
from kernels_for_tests import combine

import ascend_sim as sim
from ascend_sim import asc, ops

X = sim.Spec(1 << 20, "float32")


def time_of(run):
    with sim.Device(timing=True) as device:
        run()
    return device.time_us


def test_the_gain_of_a_second_buffer():
    def with_buffers(buffers):
        return lambda: combine[2](X, X, X, X.size, 1024, buffers)

    first, *_ = sim.advise(with_buffers(1))
    assert "one more buffer" in first.text
    assert "alloc_tensor" in first.site.source
    assert first.before_us == time_of(with_buffers(1))
    assert first.after_us == pytest.approx(time_of(with_buffers(2)), rel=0.03)


@asc.jit
def additions(offset: int):
    first = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 4096)
    second = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 65536 + offset, 4096)
    asc.duplicate(first, 1.0, 4096)
    asc.duplicate(second, 1.0, 4096)
    for _ in range(500):
        asc.add(first, first, second, 4096)


def test_the_gain_of_other_banks():
    (only,) = sim.advise(lambda: additions[1](0))
    assert only.site.source.startswith("asc.add(")
    assert only.after_us == pytest.approx(time_of(lambda: additions[1](256)), rel=0.01)


def test_barriers_are_named_with_a_bound():
    @asc.jit
    def serial(x):
        data, tile = asc.GlobalTensor(), asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, 1024)
        data.set_global_buffer(x)
        for start in range(0, 1 << 16, 1024):
            asc.data_copy(tile, data[start:], 1024)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)

    (only,) = sim.advise(lambda: serial[1](X))
    assert ("pipe_barrier" in only.site.source, "at most" in str(only)) == (True, True)


def test_a_saturated_launch_has_nothing_to_gain():
    advice = sim.advise(lambda: ops.cast(sim.Spec(1 << 26, "float32"), "float16"))
    assert (advice, "under 2%" in str(advice)) == ((), True)


def test_a_function_that_launches_nothing_is_refused():
    with pytest.raises(sim.UsageError, match="launched nothing"):
        sim.advise(lambda: None)
