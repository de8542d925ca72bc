"""The profile by source line, and the comparison of two runs."""

import itertools
import json

import pytest
from cpp_support import written
from kernels_for_tests import combine

import ascend_sim as sim


def timed(buffers=1, blocks=1, tiles=16, **options):
    size = tiles * 2048 * blocks
    with sim.Device(timing=True, **options) as device:
        combine[blocks](*[sim.Spec(size, "float32")] * 3, size, 2048, buffers)
    return device


def row_of(timing, pipe, text):
    (row,) = [row for row in timing.lines if row.pipe == pipe and text in row.site.source]
    return row


@pytest.mark.parametrize("options", [{}, {"trace_events": 0}, {"debug": True}])
def test_the_lines_add_up_to_the_pipes(options):
    timing = timed(**options).launches[0].timing
    for pipe, busy_us in timing.pipe_us.items():
        rows = [row for row in timing.lines if row.pipe == pipe]
        assert sum(row.busy_us for row in rows) == pytest.approx(busy_us, rel=1e-5)
        assert sum(row.busy_us + row.stall_us for row in rows) <= timing.core_us[0]
    assert row_of(timing, "mte2", "data_copy_pad(tile").count == 32
    assert row_of(timing, "vector", "operation(").count == 16


def test_a_stall_names_the_line_that_it_waits_for_and_goes_with_a_second_buffer():
    single, double = (timed(buffers).launches[0].timing for buffers in (1, 2))
    waiting = row_of(single, "vector", "x_que.deque")
    assert "data_copy_pad(tile" in waiting.waits_for.source
    stall = row_of(single, "mte2", "alloc_tensor")
    assert "operation(" in stall.waits_for.source
    assert sum(row.stall_us for row in double.lines if row.pipe == "mte2") < stall.stall_us / 10
    assert f"mte2 waits {stall.stall_us:.2f} us at kernels_for_tests.py:{stall.line}" in str(single)
    assert "data_copy_pad(tile" in str(single.lines).splitlines()[1]


def test_the_lines_are_those_of_the_slowest_core_on_any_number_of_threads():
    profiles = [timed(blocks=50, tiles=2, threads=n).launches[0].timing for n in (1, 3)]
    assert profiles[0].lines == profiles[1].lines
    assert row_of(profiles[0], "vector", "operation(").count == 4


def test_cpp_has_lines_too(tmp_path):
    source = written(
        tmp_path,
        """
extern "C" __global__ __aicore__ void kernel(GM_ADDR x) {
    LocalTensor<float> tile = Ub<float>(4096);
    for (int turn = 0; turn < 3; ++turn) {
        DataCopy(tile, Gm<float>(x), 4096);
        PipeBarrier<PIPE_ALL>();
        Exp(tile, tile, 4096);
        tile.GetValue(0);
    }
    SyncAll();
}
""",
    )
    with sim.Device(timing=True) as device:
        source.kernel[2](sim.Spec(4096, "float32"))
    timing = device.launches[0].timing
    assert row_of(timing, "mte2", "DataCopy").count == 3
    assert row_of(timing, "scalar", "PipeBarrier").waits_for.source.startswith("DataCopy")
    assert row_of(timing, "scalar", "GetValue").waits_for.source.startswith("Exp")
    barrier = row_of(timing, "scalar", "SyncAll")
    assert (barrier.stall_us > 0, barrier.waits_for) == (True, None)


def test_the_trace_has_the_lines_and_no_slices_that_overlap(tmp_path):
    timed(buffers=2, blocks=2).save_trace(tmp_path / "trace.json")
    trace = json.loads((tmp_path / "trace.json").read_text())
    assert trace["lineProfiles"][0]["lines"][0]["pipe"] == "mte2"
    assert any("waits_for" in event.get("args", {}) for event in trace["traceEvents"])
    edges = {}
    for event in (each for each in trace["traceEvents"] if each["ph"] in "XBE"):
        lane = edges.setdefault((event["pid"], event["tid"]), [])
        lane += [event["ts"], event["ts"] + event.get("dur", 0)]
    assert len(edges) == 6
    assert all(a <= b for lane in edges.values() for a, b in itertools.pairwise(lane))


def test_a_comparison_says_what_changed(tmp_path):
    before, after = timed(1), timed(2)
    comparison = sim.compare(before, after)
    assert comparison.speedup == before.time_us / after.time_us > 1.2
    rows = comparison.rows()
    assert (rows[0]["level"], rows[0]["after_us"]) == ("launch", after.time_us)
    (stall,) = [row for row in rows if (row["level"], row["pipe"]) == ("stall", "mte2")]
    assert ("alloc_tensor" in stall["source"], stall["change_us"] < 0) == (True, True)
    assert "mte2 stall" in str(comparison)
    comparison.save_report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "What changed" in page
    assert "tile = que.alloc_tensor(source.dtype)</pre></td><td><div><i" in page


def test_a_launch_on_one_side_only_is_compared_with_nothing():
    before, after = timed(), timed()
    with before:
        sim.ops.cast(sim.Spec(64, "float32"), "float16")
    launches = [row for row in sim.compare(before, after).rows() if row["level"] == "launch"]
    assert [(row["launch"], row["change_us"] == 0) for row in launches] == [
        ("combine", True),
        ("cast", False),
    ]
    with pytest.raises(sim.UsageError, match="after must be a Device"):
        sim.compare(before, sim.Device())
