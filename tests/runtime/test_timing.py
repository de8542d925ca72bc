import csv
import json
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kernels_for_tests import combine
from support import A2, A950

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim._base.costs import MEASURED_TIMES_US


def timed(total, blocks, tile, buffers=2, *, soc=A2, tensor=None, **options):
    tensors = [sim.Spec(total, "float32") if tensor is None else tensor(total) for _ in range(3)]
    with sim.Device(soc, timing=True, **options) as device:
        combine[blocks](*tensors, np.int64(total), tile, buffers)
    return device


@given(
    st.sampled_from([A2, A950, "Ascend910B4", "310B"]),
    st.integers(1, 1 << 22),
    st.integers(1, 130),
    st.sampled_from([256, 1024, 8192]),
    st.integers(1, 2),
    st.sampled_from(["cold", "warm"]),
)
def test_a_time_is_repeatable_and_never_below_the_roofline(soc, total, blocks, tile, buffers, l2):
    first, second = (
        timed(total, blocks, tile, buffers, soc=soc, l2=l2, **options).launches[0].timing
        for options in ({}, {"check": False, "threads": 1})
    )
    assert first == second
    assert (first.bytes_read, first.bytes_written) == (8 * total, 4 * total)
    costs = sim.soc(soc).costs
    floor_us = first.bytes_read / (costs.hbm_gbps if l2 == "cold" else costs.l2_gbps) / 1000
    assert first.time_us > first.roofline_us >= floor_us * 0.999999
    assert max(first.pipe_us.values()) <= max(first.core_us) * 1.000001


def test_shape_only_takes_the_same_time_as_a_run_with_data():
    real = timed(300_000, 7, 2048, tensor=lambda total: np.ones(total, "f4"))
    assert real.launches[0].timing == timed(300_000, 7, 2048).launches[0].timing


def test_four_billion_elements_need_no_memory():
    tracemalloc.start()
    device = timed(1 << 32, 48, 8192)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert device.launches[0].timing.bytes_written == 1 << 34
    assert peak < 64 << 20


def test_a_scalar_read_of_a_spec_marks_the_launch_and_real_labels_keep_their_values():
    @asc.jit
    def kernel(x, labels):
        labels_gm = asc.GlobalTensor()
        labels_gm.set_global_buffer(labels)
        tile = asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 0, 8)
        asc.data_copy(tile, labels_gm, 8)
        for _ in range(tile.get_value(0)):
            asc.duplicate(tile, 0, 8)

    x = sim.Spec(8, "int32")
    with sim.Device(timing=True) as device:
        kernel[1](x, x)
        kernel[1](x, np.full(8, 100, "i4"))
    assert [launch.data_dependent for launch in device.launches] == [True, False]
    assert device.launches[1].time_us > device.launches[0].time_us + 1


@pytest.mark.parametrize(
    ("arguments", "options", "bottleneck", "advice"),
    [
        ((512, 48, 256), {}, "launch", "fewer blocks"),
        ((1 << 24, 48, 8192), {}, "hbm", "less traffic"),
        ((1 << 22, 2, 8192), {}, "mte2", "2 of 48 in use"),
        ((1 << 22, 48, 256, 1), {"l2": "warm"}, "mte2", "copy larger"),
    ],
)
def test_a_launch_explains_itself(arguments, options, bottleneck, advice):
    (launch,) = timed(*arguments, **options).launches
    assert launch.bottleneck == bottleneck
    assert advice in str(launch)
    assert launch.pipe_us.keys() == {"scalar", "vector", "mte2", "mte3"}


def test_the_effects_that_measurements_show():
    def time(*arguments, **options):
        return timed(*arguments, **options).time_us

    assert time(1 << 20, 1, 2048, 2) < 0.8 * time(1 << 20, 1, 2048, 1)
    assert time(1 << 26, 48, 8192, 2) > 0.95 * time(1 << 26, 48, 8192, 1)
    assert time(1 << 22, 48, 8192, l2="warm") < 0.7 * time(1 << 22, 48, 8192)
    assert time(1 << 22, 49, 512, 1) > 1.2 * time(1 << 22, 48, 512, 1)
    assert time(1 << 26, 48, 8192, soc=sim.soc(hbm_gbps=745)) > 1.9 * time(1 << 26, 48, 8192)


def test_only_what_is_like_a_measurement_counts_as_validated():
    assert timed(1 << 24, 48, 8192).launches[0].timing.is_validated
    for device in (
        timed(4096, 1, 256),
        timed(1 << 32, 48, 8192),
        timed(1 << 24, 96, 8192),
        timed(1 << 24, 8, 8192, soc="310B"),
        timed(1 << 24, 48, 8192, soc=sim.soc(hbm_gbps=745)),
    ):
        assert "extrapolated" in str(device.launches[0])
    with sim.Device(timing=True) as device:
        combine[48](*[sim.Spec(1 << 24, "float32")] * 3, 1 << 24, 8192, 2, asc.add_relu)
    assert not device.launches[0].timing.is_validated


def test_the_measured_range_is_that_of_the_published_ladders():
    with (Path(__file__).parents[2] / "bench/timing/ladders.csv").open() as file:
        rows = list(csv.DictReader(line for line in file if not line.startswith("#")))
    for soc, limits in MEASURED_TIMES_US.items():
        times = {float(row["time_us"]) for row in rows if row["soc"] in soc}
        assert set(limits) <= times


@pytest.mark.parametrize("buffers", [1, 2])
def test_double_buffering_is_advised_only_to_a_kernel_without_it(buffers):
    @asc.jit
    def serial(x, buffers: int):
        data = asc.GlobalTensor()
        data.set_global_buffer(x + (asc.get_block_idx() << 16))
        que = asc.TQue(asc.TPosition.VECIN, 1)
        asc.TPipe().init_buffer(que, buffers, 4096)
        for start in range(0, 1 << 16, 1024):
            tile = que.alloc_tensor(asc.float32)
            asc.data_copy(tile, data[start:], 1024)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            for _ in range(4):
                asc.exp(tile, tile, 1024)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            asc.data_copy(data[start:], tile, 1024)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            que.free_tensor(tile)

    with sim.Device(timing=True) as device:
        serial[48](sim.Spec(48 << 16, "float32"), buffers)
    advice = device.launches[0].timing.advice
    assert "wait for each other" in advice
    assert ("double buffering" in advice) == (buffers == 1)


def test_the_trace_has_msprofs_lanes_arrows_and_source_lines(tmp_path):
    device = timed(8192, 2, 1024)
    device.save_trace(tmp_path / "trace.json")
    trace = json.loads((tmp_path / "trace.json").read_text())
    slices = [event for event in trace["traceEvents"] if event["ph"] == "X"]
    assert "otherData" not in trace
    assert {(event["pid"], event["tid"]) for event in slices} == {
        (f"core0.veccore{core}", lane) for core in (0, 1) for lane in ("MTE2", "VECTOR", "MTE3")
    }
    assert all("kernels_for_tests.py:" in event["args"]["code"] for event in slices)
    assert max(event["ts"] + event["dur"] for event in slices) == pytest.approx(device.time_us)
    starts, ends = (
        {e["id"]: e for e in trace["traceEvents"] if e["ph"] == phase} for phase in "st"
    )
    assert "MTE2ToVECTOR" in {event["cat"] for event in starts.values()}
    assert all(ends[key]["ts"] >= start["ts"] - 1e-9 for key, start in starts.items())


def test_a_long_trace_is_capped_and_says_so(tmp_path):
    timed(1 << 20, 2, 256, trace_events=100).save_trace(tmp_path / "trace.json")
    assert "capped" in json.loads((tmp_path / "trace.json").read_text())["otherData"]["note"]


def test_a_validated_time_has_a_narrower_range():
    launches = (timed(total, 48, 8192).launches[0] for total in (1 << 24, 1 << 16))
    near, far = (np.divide(launch.timing.range_us, launch.time_us) for launch in launches)
    assert far[0] < near[0] < 1 < near[1] < far[1]


def test_op_summary_names_operators_as_the_profiler_does():
    x = sim.Spec((1, 2, 6, 10, 12), "float32")
    with timed(8192, 2, 1024) as device:
        sim.ops.mse_loss(x, x, "none")
        sim.ops.pad_v3_grad(x, [0] * 4 + [1] * 6)
    types = [row["OP Type"] for row in device.op_summary()]
    assert types == ["combine", "MSELossV2", "ReflectionPad3dGrad"]


def test_op_summary_lists_a_step_on_the_ai_cpu_without_a_time():
    with timed(8192, 2, 1024) as device:
        sim.ops.pad_v3_grad(sim.Spec((4, 6), "float64"), [0, 0, 1, 1])
    first, second = device.op_summary()
    assert list(first) == list(second)
    columns = "OP Type", "Task Type", "Task Duration(us)", "Output Shapes"
    assert [second[each] for each in columns] == ["PadV3Grad", "AI_CPU", "N/A", '"4,4"']


def test_a_cold_launch_pays_for_each_core_and_a_warm_one_does_not():
    def extra(l2):
        many, few = (timed(512 * n, n, 512, l2=l2).time_us for n in (40, 8))
        return (many - few) / 32

    costs = sim.soc(A2).costs
    assert extra("cold") == pytest.approx(costs.block_us + costs.cold_core_us, rel=0.1)
    assert extra("warm") == pytest.approx(costs.block_us, rel=0.1)


@asc.jit
def element_loop(reads: int):
    tile = asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 0, 8)
    total = 0
    for _ in range(1000):
        total += tile.get_value(0)
        if reads > 1:
            total += tile.get_value(1)
    tile.set_value(0, total)


def test_a_scalar_read_is_waited_for_unless_it_shares_the_wait_with_another():
    with sim.Device(timing=True, check=False) as device:
        element_loop[1](1)
        element_loop[1](2)
    one, two = (launch.pipe_us["scalar"] for launch in device.launches)
    assert one < two < 1.15 * one


def test_the_data_cache_keeps_a_line_of_each_tensor():
    @asc.jit
    def kernel(x, y):
        source, target = asc.GlobalTensor(), asc.GlobalTensor()
        source.set_global_buffer(x)
        target.set_global_buffer(y)
        for index in range(16):
            target.set_value(index, source.get_value(index))

    with sim.Device(timing=True, check=False) as device:
        kernel[1](np.ones(16, "i4"), sim.empty(16, "int32"))
    misses = 1000 * device.launches[0].pipe_us["scalar"] / sim.soc().costs.hbm_latency_ns
    assert 2 < misses < 4


@asc.jit
def row_loads(x, row_bytes: int):
    data, tile = asc.GlobalTensor(), asc.LocalTensor(asc.uint8, asc.TPosition.VECIN, 0, 1 << 16)
    data.set_global_buffer(x)
    rows = asc.DataCopyExtParams(2000, row_bytes, 0, 0)
    asc.data_copy_pad(tile, data, rows, asc.DataCopyPadExtParams(asc.uint8))


def test_rows_that_are_not_whole_blocks_are_copied_one_by_one():
    with sim.Device(timing=True) as device:
        for row_bytes in (32, 30):
            row_loads[1](sim.Spec(1 << 16, "uint8"), row_bytes)
    whole, ragged = (launch.pipe_us["mte2"] for launch in device.launches)
    assert whole < 1
    assert ragged == pytest.approx(2 * sim.soc().costs.ragged_row_ns, rel=0.02)


def test_op_summary_has_msprofs_columns(tmp_path):
    device = timed(8192, 2, 1024)
    device.save_op_summary(tmp_path / "summary.csv")
    (row,) = csv.DictReader((tmp_path / "summary.csv").read_text().splitlines())
    assert (row["Input Shapes"], row["Output Data Types"], row["Block Num"]) == (
        '"8192;8192"',
        "FLOAT",
        "2",
    )
    assert float(row["Task Duration(us)"]) == pytest.approx(device.time_us, abs=1e-3)
    assert list(row)[-1] == "cube_utilization(%)"


def test_the_model_stays_within_its_published_error(monkeypatch):
    monkeypatch.setattr(
        sys, "path", [str(Path(__file__).parents[2] / "bench" / "timing"), *sys.path]
    )
    import validate

    pairs = [
        (row, validate.predict(row, row.soc_with())) for row in validate.read_rows("ladders.csv")
    ]
    median, percentile = validate.summary(
        [pair for pair in pairs if pair[0].impl in ("ascendc", "c_api")]
    )
    assert median <= 0.03
    assert percentile <= 0.12
    regrets = filter(None, map(validate.regret, validate.by_ladder(pairs).values()))
    assert all(regret <= limit for regret, limit in regrets)
