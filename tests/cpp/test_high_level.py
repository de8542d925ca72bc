"""The high-level API in C++ gives the bits and the times of its twin in Python."""

import subprocess
import sys

import pytest
from adv_support import normal
from cpp_support import KERNELS, kernels_of, written
from on_core import drain, findings_of, gm

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim.asc import adv

SLOT_BYTES, SLOTS = 4096, 12
kernels = kernels_of("high_level.cpp")


def slot(index, dtype=asc.float32):
    count = SLOT_BYTES // dtype.sizeof()
    return asc.LocalTensor(dtype, asc.TPosition.VECCALC, index * SLOT_BYTES, count)


def temporary(size):
    return asc.LocalTensor(asc.uint8, asc.TPosition.VECCALC, SLOTS * SLOT_BYTES, size)


def mathematics():
    adv.tanh(slot(2), slot(0))
    adv.sin(slot(3), slot(0), temporary(768), 100)
    adv.power(slot(4), slot(0), 2.0, 100)
    adv.power(slot(5), 3.0, slot(0), temporary(2048))
    adv.log(slot(6), slot(4), 100)
    adv.fmod(slot(7), slot(0), slot(1), 100)
    adv.exp(slot(8), slot(0), 100, 8)
    adv.clamp_min(slot(9), slot(0), 0.5, 100)
    adv.gelu(slot(10), slot(0), 100)
    adv.swiglu(slot(11), slot(0), slot(1), 1.5)


def axes():
    adv.reduce_sum(slot(2), slot(0), temporary(256), (6, 70), True)
    adv.reduce_max(slot(3), slot(0), (6, 70), True, adv.ReducePattern.RA)
    adv.broadcast(slot(4), slot(2), (6, 70), (6, 1))
    adv.sum(slot(5), slot(0), adv.SumParams(6, 72, 70))
    adv.mean(slot(6), slot(0), adv.MeanParams(6, 72, 70))
    adv.cum_sum(slot(7), slot(8), slot(0), adv.CumSumInfo(6, 72))
    adv.arange(slot(9, asc.int32), 4, 3, 50)
    rows = adv.TopKInfo(3, 96, 90)
    adv.top_k(slot(10), slot(11, asc.int32), slot(0), None, None, 5, rows, False)


def softmax():
    tiling = adv.SoftmaxTiling(src_m=6, src_k=72)
    adv.softmax(slot(2), slot(3), slot(4), slot(0), tiling, adv.SoftMaxShapeInfo(6, 72, 6, 70))
    adv.softmax(slot(5), slot(0), temporary(1024), tiling)
    adv.softmax_flash_v2(*map(slot, (6, 7, 8, 1, 9, 3, 4)), tiling, is_update=True)
    adv.softmax_grad(slot(10), slot(1), slot(5), tiling)


def norms():
    tiling = adv.LayerNormTiling(2, 3, 72, 70)
    adv.layer_norm(*map(slot, (2, 3, 4, 0, 1)), slot(1)[72:], 0.25, tiling)
    adv.rmsnorm(slot(5), slot(0), slot(1), 0.25, tiling)
    adv.normalize(*map(slot, (6, 7, 3, 4, 0, 1)), None, 0.25, adv.NormalizePara(6, 70, 72))
    adv.welford_update(*map(slot, (8, 9, 0, 0, 1)), adv.WelfordUpdateParam(1, 64, 64, 0.5))


def conversions():
    narrow, halves = slot(2, asc.int8), slot(1, asc.float16)
    adv.quant(narrow, slot(0), 20.0, 1.0, 128)
    shape = adv.AntiQuantShapeInfo(1, 32, 1, 32)
    adv.anti_quant(slot(3, asc.float16), narrow, halves, halves, 4, shape)
    adv.dequant(slot(4), slot(0, asc.int32), slot(1), adv.DequantParams(4, 32, 32))
    rows = adv.SelectWithBytesMaskShapeInfo(4, 32, 32)
    adv.select(slot(5), slot(0), 9.0, slot(2, asc.uint8), temporary(512), rows)
    adv.pad(slot(6), slot(0), adv.PadParams(1, 2, 5), adv.PadTiling(8, 13, 13))
    adv.transpose(slot(7), slot(0), adv.TransposeType.TRANSPOSE_ND2ND_ONLY, (16, 32))
    formats = adv.DataFormat.NCDHW, adv.DataFormat.NDC1HWC0
    adv.trans_data(slot(8, asc.float16), slot(0, asc.float16), *formats, (1, 5, 2, 3, 4))


def memory():
    return normal(SLOTS * SLOT_BYTES // 4, "f4").view("u1")


@pytest.mark.parametrize("body", [mathematics, axes, softmax, norms, conversions])
def test_a_family_has_a_twin(body):
    @asc.jit(auto_sync=False)
    def twin(data):
        everything = asc.LocalTensor(asc.uint8, asc.TPosition.VECCALC, 0, SLOTS * SLOT_BYTES)
        asc.data_copy(everything, gm(data), SLOTS * SLOT_BYTES)
        drain()
        body()
        drain()
        asc.data_copy(gm(data), everything, SLOTS * SLOT_BYTES)

    in_cpp, in_python = memory(), memory()
    with sim.Device("Ascend910B1", debug=True, timing=True) as device:
        getattr(kernels, body.__name__)[1](in_cpp)
        twin[1](in_python)
    assert in_cpp.tobytes() == in_python.tobytes() != memory().tobytes()
    assert [launch.findings for launch in device.launches] == [(), ()]
    assert device.launches[0].time_us == pytest.approx(device.launches[1].time_us, rel=0.02)


@pytest.mark.slow
def test_each_call_runs_in_the_least_buffer_that_its_host_helper_gives():
    command = [sys.executable, "-m", "ascend_sim", "exec", KERNELS / "least_buffers.asc"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (0, "float and half\n"), done.stderr


def test_a_small_buffer_is_a_finding_at_the_callers_line(tmp_path):
    source = """
extern "C" __global__ __aicore__ void cramped() {
    Duplicate(Ub<float>(64), 1.0f, 64);
    Erf(Ub<float>(64, 256), Ub<float>(64), Ub<uint8_t>(32, 512), 64);
}"""
    (finding,) = findings_of(written(tmp_path, source).cramped)
    assert "at least 96 bytes, and gets 32" in finding.message
    assert finding.sites[0].line == 4


def test_an_algorithm_that_is_lacking_is_refused_by_name(tmp_path):
    source = """
constexpr SinConfig exact{SinAlgo::RADIAN_REDUCTION};
extern "C" __global__ __aicore__ void wide() {
    Sin<float, false, exact>(Ub<float>(64, 256), Ub<float>(64));
}"""
    with pytest.raises(sim.CompileError, match="only the default algorithm of Sin"):
        written(tmp_path, source).wide[1]()


def test_an_instruction_that_is_made_of_others_keeps_its_line(tmp_path):
    source = """
extern "C" __global__ __aicore__ void rank() {
    Duplicate(Ub<float>(256), 1.0f, 256);
    Sort<float, true>(Ub<float>(128, 1024), Ub<float>(64), Ub<uint32_t>(64, 256),
                      Ub<float>(128, 2048), 2);
}"""
    with sim.Device("Ascend910B1", timing=True) as device:
        written(tmp_path, source).rank[1]()
    assert {row.site.line for row in device.launches[0].timing.lines} == {3, 4}
