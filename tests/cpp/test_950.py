"""950's registers, threads and calls, from C++."""

import ml_dtypes
import numpy as np
import pytest
import register_twins
from cpp_support import kernels_of, written
from on_core import findings_of, kinds
from support import assert_same_bits

import ascend_sim as sim

SOC = "950"
registers, calls = kernels_of("registers.cpp"), kernels_of("calls_950.cpp")


@pytest.fixture(autouse=True)
def on_950():
    with sim.Device(SOC):
        yield


def normal(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def test_a_vector_function_has_its_python_twins_bits_and_time():
    x = normal(2, 10_000)
    results = [sim.empty(x.shape, x.dtype) for _ in range(3)]
    with sim.Device(SOC, timing=True) as device:
        registers.swish[2](x, results[0], 10_000, True)
        register_twins.swish[2](x, results[1], 10_000, True)
        registers.swish[2](x, results[2], 10_000, False)
    assert_same_bits(results[0], results[1])
    assert_same_bits(results[0], results[2])
    assert device.launches[0].time_us == device.launches[1].time_us


def test_threads_have_their_python_twins_bits_and_time():
    x, index = normal(999), np.random.default_rng(0).integers(0, 999, 5000, np.int32)
    with sim.Device(SOC, timing=True) as device:
        for kernel in (registers.take, register_twins.take):
            y = sim.empty(index.size, x.dtype)
            kernel[2](y, x, index, index.size)
            assert_same_bits(y, x[index])
    assert device.launches[0].time_us == device.launches[1].time_us


def test_a_stray_thread_is_reported_at_its_line():
    arguments = normal(8), normal(8), np.arange(1, 9, dtype=np.int32), 8
    (finding,) = findings_of(registers.take, *arguments, soc=SOC)
    assert (finding.kind, finding.sites[0].source) == (
        "out-of-bounds",
        "y[position] = x[index[position]];",
    )


def test_a_kernel_of_one_thread_shares_arrays_with_its_block():
    x, total = np.arange(3 * 256, dtype=np.float32), np.zeros(1, np.float32)
    kernel = registers.total.with_threads(64, 4)
    kernel[3](total, x, True)
    assert total[0] == x.sum()
    assert "thread-race" in kinds(findings_of(kernel, total, x, False, soc=SOC))


def test_the_launch_sizes_a_dynamic_array():
    x = np.arange(40, dtype=np.int32)
    y = np.zeros_like(x)
    registers.reverse.with_threads(40, dynamic_ub_bytes=160)[1](y, x)
    assert_same_bits(y, x[::-1])
    short = registers.reverse.with_threads(40, dynamic_ub_bytes=128)
    assert "out-of-bounds" in kinds(findings_of(short, y, x, soc=SOC))


def test_a_kernel_of_one_thread_needs_threads():
    (finding,) = findings_of(registers.reverse, *np.zeros((2, 8), np.int32), soc=SOC)
    assert "with_threads" in finding.message
    with pytest.raises(sim.UsageError, match="positive extents"):
        registers.reverse.with_threads(0)


def test_other_chips_refuse_registers_by_name(tmp_path):
    source = "__global__ void kernel() { AscendC::Reg::MaskReg mask; }"
    with sim.Device("Ascend910B1"), pytest.raises(sim.CompileError, match="950's register API"):
        written(tmp_path, source).kernel[1]()


@pytest.mark.parametrize(
    ("flag", "padding"), [("false", {"constant_values": 9}), ("true", {"mode": "edge"})]
)
def test_a_copy_through_loops_transposes_and_pads(flag, padding):
    x, y = normal(5, 6), sim.empty((8, 8), "float32")
    calls[f"transposed<{flag}>"][1](y, x)
    assert_same_bits(y, np.pad(x.T, ((2, 0), (1, 2)), **padding))


def test_loop_mode_repeats_a_compact_copy():
    x, y = normal(4, 8, 8), sim.empty((4, 16), "float32")
    calls.corners[1](y, x, True)
    assert_same_bits(y, np.pad(x[:, :3, :3].reshape(4, 9), ((0, 0), (0, 7)), constant_values=7))
    assert kinds(findings_of(calls.corners, y, x, False, soc=SOC)) == ["state-left"]


def test_a_mutex_orders_only_those_who_lock_it():
    x, y = normal(64), sim.empty(64, "float32")
    calls.locked[1](y, x, 0)
    assert_same_bits(y, 6 / x)
    assert set(kinds(findings_of(calls.locked, y, x, 1, soc=SOC))) == {"pipe-hazard"}


def test_a_broadcast_of_high_rank():
    x, y = (
        np.arange(16, dtype=np.int16).reshape(2, 1, 2, 1, 4, 1),
        sim.empty((2, 3, 2, 2, 4, 2), "int16"),
    )
    calls.broadcast[1](y, x)
    assert_same_bits(y, np.broadcast_to(x, y.shape))


def test_calls_that_loop_over_registers():
    x = 1e9 * normal(96)
    x[[5, 70, 95]] = np.nan, np.inf, -np.inf
    expected = np.sin(np.where(np.isfinite(x), x, x[0]).astype(float)).astype("f")
    calls.mended[1](x)
    assert_same_bits(x, expected)


def test_the_sort_is_stable():
    x, order = (4 * normal(400)).round().astype(np.float16) + 0, sim.empty(400, "uint32")
    expected = np.argsort(-x, kind="stable")
    values = x[expected]
    calls.sorted[1](x, order)
    assert order.tolist() == expected.tolist()
    assert_same_bits(x, values)


@pytest.mark.parametrize(
    ("seed", "words"),
    [
        (0, "6627e8d5 e169c58d bc57ac4c 9b00dbd8"),
        (2**32 - 1, "408f276d 41c83b0e a20bc7c6 6d5451fd"),
    ],
)
def test_philox_gives_the_known_answers_of_random123(seed, words):
    y = sim.empty(8, "uint32")
    calls.philox[1](y, seed)
    assert " ".join(f"{word:08x}" for word in y[:4]) == words


def test_the_older_names_and_a_pair_of_registers():
    x, y = (1e6 * normal(104)).astype(np.int32), sim.empty(100, "int64")
    calls.older_names[1](y, x)
    assert_same_bits(y, x[3:103].astype(np.int64) << 30)


def test_the_scalar_functions_of_threads():
    x, y = np.array([2049, -2049, 1.00390625, 70000], np.float32), sim.empty((4, 8), "float32")
    calls.scalars.with_threads(4)[1](y, x)
    assert y[:, 0].tolist() == [2048, -2050, 1.00390625, 65504]
    assert_same_bits(
        y[:, 1], (x.view(np.uint32) >> 16).astype(np.uint16).view(ml_dtypes.bfloat16).astype("f")
    )
    assert y[:, 2].tolist() == [2048, -2048, 1.00390625, 65504]
    assert_same_bits(y[:, 3], np.ceil(x))
    assert y[:, 4].tolist() == [2050, -2050, 1.00390625, np.inf]
    np.testing.assert_allclose(y[:, 5], x / 70000, rtol=1e-6)
    assert_same_bits(y[:, 6], abs(x) // 7)
    assert_same_bits(y[:, 7], ((x / 64).astype(np.float16) * np.float16(0.3)).astype("f"))


def test_threads_use_volatile_pointers_to_16_bit_floats(tmp_path):
    source = """
        __global__ void kernel(volatile half* y, const half* x) {
            y[threadIdx.x] = x[threadIdx.x];
            y[threadIdx.x] = y[threadIdx.x] + 1.0F;
        }
    """
    x, y = np.arange(8, dtype=np.float16), sim.empty(8, "float16")
    written(tmp_path, source).kernel.with_threads(8)[1](y, x)
    assert_same_bits(y, x + 1)


def test_a_dynamic_array_may_be_declared_outside_the_kernel(tmp_path):
    source = """
        extern __ubuf__ char room[];
        __global__ void kernel(int32_t* y) {
            auto* staged = reinterpret_cast<__ubuf__ int32_t*>(room);
            staged[threadIdx.x] = threadIdx.x + sizeof("room");
            asc_syncthreads();
            y[blockIdx.x * 4 + threadIdx.x] = staged[3 - threadIdx.x];
        }
    """
    y = sim.empty(8, "int32")
    written(tmp_path, source).kernel.with_threads(4, dynamic_ub_bytes=16)[2](y)
    assert y.tolist() == [8, 7, 6, 5] * 2


def test_padded_copies_of_float8_fill_with_the_given_value(tmp_path):
    source = written(
        tmp_path,
        """
        __global__ __aicore__ void pad(GM_ADDR x, GM_ADDR y) {
            using T = fp8_e5m2_t;
            const LocalTensor<T> rows = Ub<T>(64);
            const T value = Gm<T>(x).GetValue(1);
            DataCopyPad(rows, Gm<T>(x), DataCopyExtParams{1, 1, 0, 0, 0}, {true, 0, 31, value});
            DataCopy(rows[32], Gm<T>(x), NdDmaParams<T, 1>{{{1}, {1}, {1}, {0}, {31}}, value});
            PipeBarrier<PIPE_ALL>();
            DataCopy(Gm<T>(y), rows, 64);
        }
        """,
    )
    x, y = np.array([1, -3], ml_dtypes.float8_e5m2), np.zeros(64, ml_dtypes.float8_e5m2)
    source.pad[1](x, y)
    assert y.tolist() == [1, *[-3] * 31] * 2


def test_other_spellings_of_the_task_type_and_the_special_register(tmp_path):
    source = """
        __global__ __aicore__ void kernel(GM_ADDR y) {
            KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY)
            MicroAPI::ClearSpr<SpecialPurposeReg::AR>();
            Gm<int64_t>(y).SetValue(0, MicroAPI::GetSpr<SpecialPurposeReg::AR>());
        }
    """
    y = np.ones(1, np.int64)
    written(tmp_path, source).kernel[1](y)
    assert y.tolist() == [0]
