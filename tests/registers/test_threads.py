"""SIMT threads in Python kernels."""

import numpy as np
import pytest
from in_registers import SOC
from on_core import findings_of, kinds
from support import assert_same_bits

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim.asc import simt


@asc.jit
def tensor(address):
    result = asc.GlobalTensor()
    result.set_global_buffer(address)
    return result


@asc.jit
def take_thread(y, x, index, count):
    step = simt.get_thread_num() * simt.get_block_num()
    first = simt.get_block_idx() * simt.get_thread_num() + simt.get_thread_idx()
    for position in range(first, count, step):
        y.set_value(position, x.get_value(index.get_value(position)))


@asc.jit
def take(y, x, index, count):
    simt.vf_call(take_thread, simt.Dim3(96), tensor(y), tensor(x), tensor(index), count)


def gather_arguments(count=1000):
    generator = np.random.default_rng(0)
    x = generator.standard_normal(500).astype(np.float16)
    return sim.empty(count, x.dtype), x, generator.integers(0, x.size, count, np.int32), count


@pytest.mark.parametrize("debug", [False, True])
def test_threads_gather(debug):
    y, x, index, count = gather_arguments()
    assert findings_of(take, y, x, index, count, blocks=3, soc=SOC, debug=debug) == ()
    assert_same_bits(y, x[index])


def test_threads_are_timed_by_their_traffic_and_labelled_as_extrapolated():
    with sim.Device(SOC, timing=True) as device:
        for count in (10_000, 100_000):
            take[1](*gather_arguments(count))
    small, large = (launch.timing for launch in device.launches)
    assert 3 * small.time_us < large.time_us < 10 * small.time_us
    assert not large.is_validated


def test_threads_share_each_sector_however_far_apart_their_streams_are():
    generator = np.random.default_rng(0)
    starts = 64 * generator.permutation(1 << 14)[:1000]
    index = (starts[:, None] + np.arange(96) % 64).astype(np.int32).ravel()
    x, y = sim.Spec(1 << 20, "float16"), sim.Spec(index.size, "float16")
    with sim.Device(SOC, timing=True) as device:
        take[1](y, x, index, index.size)
    assert device.launches[0].timing.bytes_read < 2 * (index.nbytes + 128 * starts.size)


def test_a_thread_that_leaves_its_tensor_or_reads_junk_is_reported():
    y, x, index, count = gather_arguments()
    assert kinds(findings_of(take, y, sim.empty(500, x.dtype), index, count, soc=SOC)) == [
        "uninitialized-read"
    ]
    index[77] = x.size
    assert kinds(findings_of(take, y, x, index, count, soc=SOC)) == ["out-of-bounds"]


def test_threads_need_a_chip_that_has_them():
    assert kinds(findings_of(take, *gather_arguments())) == ["unsupported"]


@asc.jit
def put_thread(y, index):
    thread = simt.get_block_idx() * simt.get_thread_num() + simt.get_thread_idx()
    y.set_value(index.get_value(thread), thread + 1)


@asc.jit
def put(y, index):
    simt.vf_call(put_thread, simt.Dim3(64), tensor(y), tensor(index))


@pytest.mark.parametrize(
    ("twin", "expected"), [(0, []), (40, ["thread-race"]), (100, ["core-race"])]
)
def test_two_writers_of_an_element_race(twin, expected):
    index = np.random.default_rng(0).permutation(128)
    index[twin] = index[0]
    assert kinds(findings_of(put, np.zeros(128, np.int8), index, blocks=2, soc=SOC)) == expected


@asc.jit
def sum_thread(y, x, shared, has_barrier):
    thread = simt.get_thread_idx(1) * simt.get_thread_num() + simt.get_thread_idx()
    shared.set_value(thread, x.get_value(thread))
    half = 128
    simt.syncthreads()
    while half:
        if thread < half:
            shared.set_value(thread, shared.get_value(thread) + shared.get_value(thread + half))
        if has_barrier:
            simt.syncthreads()
        half //= 2
    if thread == 0:
        y.set_value(simt.get_block_idx(), shared.get_value(0))


@asc.jit
def block_sums(y, x, has_barrier):
    shared = asc.LocalTensor(asc.int64, asc.TPosition.VECCALC, 0, 256)
    own = tensor(x + 256 * asc.get_block_idx())
    simt.vf_call(sum_thread, simt.Dim3(16, 16), tensor(y), own, shared, has_barrier)


def test_a_barrier_orders_the_threads_of_a_core():
    x, y = np.arange(1024) ** 2, np.zeros(4, np.int64)
    assert findings_of(block_sums, y, x, True, blocks=4, soc=SOC) == ()
    assert y.tolist() == x.reshape(4, -1).sum(1).tolist()
    assert set(kinds(findings_of(block_sums, y, x, False, blocks=4, soc=SOC))) == {"thread-race"}


def test_threads_that_run_as_python_cannot_wait():
    (finding,) = findings_of(
        block_sums, np.zeros(1, int), np.arange(256), True, soc=SOC, debug=True
    )
    assert "debug=True" in finding.message


@asc.jit
def warp_thread(y, x):
    thread, lane = simt.get_thread_idx(), simt.laneid()
    value, row = x.get_value(thread), y[8 * thread :]
    row.set_value(0, simt.shfl(asc.int32, value, 3, 8))
    row.set_value(1, simt.shfl_up(asc.int32, value, 2))
    row.set_value(2, simt.shfl_down(asc.int32, value, 1, 16))
    row.set_value(3, simt.shfl_xor(asc.int32, value, 5))
    if lane >= 20:
        row.set_value(4, simt.reduce_max(asc.int32, value))
    row.set_value(5, simt.reduce_add(asc.int32, value))
    row.set_value(6, simt.ballot(value > 0))
    row.set_value(7, 2 * simt.any(lane == 7) + simt.all(lane != 7))


def test_the_lanes_of_a_warp_exchange_values():
    @asc.jit
    def kernel(y, x):
        simt.vf_call(warp_thread, simt.Dim3(64), tensor(y), tensor(x))

    x = np.random.default_rng(0).integers(-99, 99, (2, 32), np.int32)
    y, lane = np.zeros((2, 32, 8), np.int64), np.arange(32)
    assert findings_of(kernel, y, x, soc=SOC) == ()
    expected = [
        x[:, lane // 8 * 8 + 3],
        x[:, np.where(lane < 2, lane, lane - 2)],
        x[:, np.where(lane % 16 == 15, lane, lane + 1)],
        x[:, lane ^ 5],
        (lane >= 20) * x[:, 20:].max(1, keepdims=True),
        x.sum(1, keepdims=True),
        ((x > 0) << lane).sum(1, keepdims=True),
        np.full_like(x, 2),
    ]
    assert y.tolist() == np.stack(np.broadcast_arrays(*expected), -1).tolist()


@asc.jit
def counting_thread(sums, counters, tickets, x):
    thread = simt.get_block_idx() * simt.get_thread_num() + simt.get_thread_idx()
    simt.atomic_add(sums[thread % 3 :], x.get_value(thread))
    tickets.set_value(thread, simt.atomic_inc(counters, 99))
    simt.atomic_max(counters[1:], thread)
    simt.atomic_xor(counters[2:], thread * thread)
    simt.atomic_cas(counters[3:], thread, thread + 2)


@pytest.mark.parametrize("threads", [1, 2])
def test_atomic_updates_come_in_the_order_of_blocks_and_threads(threads):
    @asc.jit
    def kernel(sums, counters, tickets, x):
        arguments = tensor(sums), tensor(counters), tensor(tickets), tensor(x)
        simt.vf_call(counting_thread, simt.Dim3(50), *arguments)

    x, numbers = np.random.default_rng(0).standard_normal(300, np.float32), np.arange(300)
    sums, counters, tickets = np.zeros(3, "f"), np.zeros(4, np.uint32), np.zeros(300, np.uint32)
    assert findings_of(kernel, sums, counters, tickets, x, blocks=6, soc=SOC, threads=threads) == ()
    assert_same_bits(sums, x.reshape(-1, 3).cumsum(0)[-1])
    assert counters.tolist() == [0, 299, np.bitwise_xor.reduce(numbers**2), 300]
    assert tickets.tolist() == (numbers % 100).tolist()


@asc.jit
def doubling_thread(y, x):
    y.set_value(simt.get_thread_idx(), 2 * x.get_value(simt.get_thread_idx()))


@pytest.mark.parametrize(("is_ordered", "expected"), [(True, []), (False, ["pipe-hazard"])])
def test_threads_share_the_ub_with_the_other_pipes(is_ordered, expected):
    @asc.jit
    def kernel(y, x, is_ordered):
        tile = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, 64)
        asc.data_copy(tile, tensor(x), 64)
        if is_ordered:
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        simt.vf_call(doubling_thread, simt.Dim3(64), tensor(y), tile)

    x, y = np.arange(64, dtype="f"), np.zeros(64, "f")
    assert kinds(findings_of(kernel, y, x, is_ordered, soc=SOC)) == expected
    assert_same_bits(y, 2 * x)


def test_threads_share_sectors_even_when_each_makes_many_accesses():
    x, y = sim.Spec(1 << 21, "float32"), sim.Spec(1 << 21, "float32")
    with sim.Device(SOC, timing=True) as device:
        take[1](y, x, np.arange(x.size, dtype=np.int32), x.size)
    assert device.launches[0].timing.bytes_read < 1.1 * 2 * x.nbytes


@asc.jit
def clipping_thread(y, x):
    value = x.get_value(simt.get_thread_idx())
    if value > 0:
        y.set_value(simt.get_thread_idx(), value)


@asc.jit
def indexing_thread(y, x):
    y.set_value(int(x.get_value(simt.get_thread_idx())), 1.0)


@pytest.mark.parametrize(
    ("body", "is_steered"),
    [(doubling_thread, False), (clipping_thread, True), (indexing_thread, True)],
)
def test_floats_that_a_shape_only_launch_lacks_matter_only_if_they_steer(body, is_steered):
    kernel = asc.jit(lambda y, x: simt.vf_call(body, simt.Dim3(64), tensor(y), tensor(x)))
    with sim.Device(SOC) as device:
        kernel[1](sim.Spec(64, "float32"), sim.Spec(64, "float32"))
    assert device.launches[0].data_dependent == is_steered
