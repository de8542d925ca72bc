import csv
import dataclasses
import json
import linecache
import os
import pickle
import shutil

import cloudpickle
import numpy as np
import pytest
from kernels_for_tests import combine
from scaled_op import PARTS, scale_range
from support import A2, A950

import ascend_sim as sim
from ascend_sim import asc, ops
from ascend_sim._tools.calls import as_specs, example_call, with_data
from ascend_sim._tools.catalogue import BUILT_IN

X = sim.Spec(1 << 20, "float32")
SPACE = {"cores": [1, 8, 48], "tile": range(2048, 10241, 2048)}


def add(cores, tile):
    combine[cores](X, X, X, X.size, tile)


def test_every_point_is_ranked_and_a_rejected_one_keeps_its_reason():
    result = sim.explore(add, SPACE)
    times = [candidate.time_us for candidate in result.candidates]
    assert times[:12] == sorted(times[:12])
    assert times[12:] == [None] * 3
    assert "49,152 too many" in result.candidates[-1].rejected
    assert (result.best.params["cores"], result.largest_tile) == (8, 8192)
    assert {tie.params["cores"] for tie in result.ties} == {8}
    with sim.Device(timing=True) as device:
        add(**result.best.params)
    assert device.time_us == result.best.time_us


def test_the_sanitizer_rejects_a_faulty_winner():
    @asc.jit
    def kernel(x, is_ordered):
        x_gm = asc.GlobalTensor()
        x_gm.set_global_buffer(x)
        tile = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 4096)
        asc.data_copy(tile, x_gm, 4096)
        if is_ordered:
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(x_gm, tile, 4096)

    result = sim.explore(lambda safe: kernel[1](X, safe), {"safe": [False, True]})
    assert result.best.params == {"safe": True}
    assert result.candidates[1].rejected.startswith("pipe-hazard")


def test_a_grid_that_is_too_large_is_refused_with_its_size_or_sampled():
    space = {"cores": range(1, 10**12), "tile": range(8, 10**12, 8)}
    with pytest.raises(sim.UsageError, match="124,999,999,998,875,000,000,001 points"):
        sim.explore(add, space)
    first, second = (sim.explore(add, space, samples=9).rows() for _ in range(2))
    assert first == second
    assert len(first) == 9


def test_ctrl_c_returns_what_is_done():
    def interrupt(done, total):
        if done >= 3:
            raise KeyboardInterrupt

    result = sim.explore(add, {"cores": range(1, 49), "tile": [4096]}, progress=interrupt)
    assert (result.interrupted, len(result.candidates)) == (True, 3)
    assert result.best.time_us


def test_rows_for_csv_and_json_keep_text_as_text(tmp_path):
    result = sim.explore(lambda label: add(4, 1024), {"label": ["=1+1", "b"]})
    result.to_csv(tmp_path / "rows.csv")
    result.to_json(tmp_path / "rows.json")
    assert [row["label"] for row in csv.DictReader((tmp_path / "rows.csv").open())] == [
        "'=1+1",
        "b",
    ]
    assert json.loads((tmp_path / "rows.json").read_text())["candidates"] == result.rows()


def test_a_sweep_crosses_the_width_cap_and_the_template_switch():
    def run(width):
        ops.circular_pad2d_backward(
            sim.Spec((8, 4, width), "f32"), sim.Spec((8, 2, width - 2), "f32"), (1,) * 4
        )

    rows = sim.explore(run, {"width": [8000, 24575, 24576]}, soc=[A2, A950]).rows(ranked=False)
    assert [row["template"] for row in rows] == [
        "big",
        "simt",
        "big",
        "huge_width",
        None,
        "huge_width",
    ]
    assert "narrower than 24576" in rows[4]["rejected"]
    chips = [sim.soc(cores=cores) for cores in (2, 8)]
    assert sim.explore(run, {"width": [8000]}, soc=chips).best.params["soc"] == f"{A2} cores=8"


@pytest.mark.parametrize("soc", [A2, A950])
@pytest.mark.parametrize("name", sorted(BUILT_IN))
def test_every_operator_has_a_default_space_beside_its_baseline(name, soc):
    op = BUILT_IN[name]
    if name == "pad_v3_grad" and soc == A2:
        soc = "Ascend950DT_9591"
    result = sim.explore_op(op, soc=soc, samples=4, **as_specs(example_call(op)))
    assert result.confirmed_by == "the reference"
    assert [each for each in result.candidates if "unwritten" in str(each.rejected)] == []
    assert len(result.candidates) == 5
    assert result.baseline.params == {}
    assert result.best.time_us <= result.baseline.time_us
    assert result.gain >= 1


def test_a_tiling_function_is_compared_with_the_vendors():
    def one_core(plan, soc):
        fields = plan.fields | {"perCoreTaskNum": 8, "tailTaskNum": 0}
        return dataclasses.replace(plan, block_dim=1, fields=fields)

    calls = [
        (sim.Spec((planes, 66, 66), "f32"), sim.Spec((planes, 64, 64), "f32"), (1,) * 4)
        for planes in (8, 4)
    ]
    fits, overruns = sim.compare_tilings(ops.circular_pad2d_backward, one_core, calls)
    assert fits["custom_us"] > 2 * fits["default_us"]
    assert overruns["rejected"].startswith("out-of-bounds")


def test_a_tiling_that_skips_half_the_planes_has_no_gain():
    call = sim.Spec((1, 512, 130, 130), "f32"), sim.Spec((1, 512, 128, 128), "f32"), (1,) * 4
    (row,) = sim.compare_tilings(
        ops.circular_pad2d_backward,
        lambda plan, soc: dataclasses.replace(plan, block_dim=24),
        [call],
    )
    assert row["gain"] is None
    assert row["rejected"].startswith("unwritten-output: it leaves 4,063,232 of the 8,388,608")


@asc.jit
def whole_tiles(x, y, share, tile, repeats=False):
    for index in range(share // tile):
        first = asc.get_block_idx() * share + (0 if repeats else index * tile)
        scale_range(x, y, first, first + tile, tile, 2.0)


def copy_whole_tiles(tile, repeats=False):
    spec = sim.Spec(8 * 40000, "f32")
    whole_tiles[8](spec, spec, 40000, tile, repeats)


def test_a_candidate_must_cover_every_output():
    result = sim.explore(copy_whole_tiles, {"tile": [200, 8000, 16000, 48000]})
    assert [(each.params["tile"], each.rejected) for each in result.candidates] == [
        (8000, None),
        (200, None),
        (16000, "unwritten-output: it leaves 64,000 of the 320,000 elements of y unwritten"),
        (48000, "unwritten-output: it leaves 320,000 of the 320,000 elements of y unwritten"),
    ]
    assert sim.explore(copy_whole_tiles, {"tile": [16000, 48000]}).best.rejected


def test_storing_one_place_twice_does_not_cover_another():
    result = sim.explore(lambda tile: copy_whole_tiles(tile, tile > 400), {"tile": [400, 8000]})
    assert result.best.params == {"tile": 400}
    assert "leaves 256,000" in result.candidates[1].rejected


def test_an_output_may_be_partial_if_all_agree_or_it_is_named():
    agreed = sim.explore(copy_whole_tiles, {"tile": [16000, 32000]})
    assert "0 rejected" in str(agreed)
    assert "every candidate leaves 64,000 of the 320,000 elements of y" in str(agreed)
    named = sim.explore(copy_whole_tiles, {"tile": [16000, 24000]}, partial_outputs=["y"])
    assert [each.rejected for each in named.candidates] == [None, None]


def test_a_function_confirms_the_winner_of_a_plain_kernel():
    def confirm(cores, tile):
        assert cores < 48, "too many"

    result = sim.explore(add, SPACE, confirm=confirm)
    assert (result.best.params["cores"], result.confirmed_by) == (8, "your own check")
    assert sim.explore(add, SPACE).confirmed_by is None


@pytest.mark.parametrize(
    ("reference", "basis"), [(PARTS["reference"], "the reference"), (None, "the default plan")]
)
def test_a_faster_tiling_with_wrong_values_loses(reference, basis):
    def tile(request):
        plan = PARTS["tile"](request)
        scale = 3.0 if plan.fields["tile"] == 4096 else 2.0
        return dataclasses.replace(plan, fields=plan.fields | {"scale": scale})

    op = sim.define_op("flawed", **PARTS | {"tile": tile, "reference": reference})
    space = {"chunk": [1024, 4096]}
    result = sim.explore_op(op, X, space=space)
    assert (result.best.params, result.confirmed_by) == ({"chunk": 1024}, basis)
    assert result.candidates[-1].rejected.endswith(f"differ from those of {basis}")
    (row,) = sim.compare_tilings(op, {"chunk": 4096}, [(X,)])
    assert (row["gain"], row["rejected"][:12]) == (None, "wrong values")
    assert "not confirmed" in str(sim.explore_op(op, X, space=space, max_elements=X.size - 1))


def test_confirming_leaves_the_arrays_that_an_operator_updates_alone():
    arguments = with_data(example_call(ops.apply_adam_w_v2, (40, 50)))
    before = arguments["var"].copy()
    assert sim.explore_op(ops.apply_adam_w_v2, samples=2, **arguments).confirmed_by
    np.testing.assert_array_equal(arguments["var"], before)


def test_a_worker_that_lacks_the_kernels_file_names_its_buffers(tmp_path):
    file = tmp_path / "script.py"
    file.write_text(
        "def kernel():\n    scratch = asc.TBuf()\n    asc.TPipe().init_buffer(scratch, 1 << 20)\n"
    )
    namespace = {"asc": asc, "__name__": "__main__"}
    exec(compile(file.read_text(), file, "exec"), namespace)
    sent = cloudpickle.dumps(asc.jit(namespace["kernel"]))
    file.unlink()
    linecache.clearcache()
    with pytest.raises(sim.KernelError, match="scratch: 1,048,576 bytes"):
        pickle.loads(sent)[1]()


def test_a_dask_cluster_gives_the_same_ranking_for_a_users_kernel():
    distributed = pytest.importorskip("distributed")

    @asc.jit
    def fill(count):
        asc.duplicate(asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, count), 0, count)

    def run(cores, tile):
        fill[cores](tile * 6)

    local = sim.explore(run, SPACE)
    options = {
        "n_workers": 1,
        "threads_per_worker": 2,
        "dashboard_address": None,
        "host": "127.0.0.1",
    }
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        remote = sim.explore(run, SPACE, executor=client.get_executor())
        spread = sim.explore_op(ops.cast, X, "float16", executor=client, samples=5)
    assert remote.rows() == local.rows()
    assert spread.rows() == sim.explore_op(ops.cast, X, "float16", samples=5).rows()


@pytest.fixture(scope="module")
def page():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which(os.environ.get("CHROMIUM", "chromium"))):
        pytest.skip("chromium is not on PATH")
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=flags)
        yield browser.new_context(offline=True).new_page()
        browser.close()


def test_the_report_draws_offline_and_keeps_names_as_text(page, tmp_path):
    markup = '</script><img src=x onerror="document.title=1"><b>'
    result = sim.explore(
        lambda **point: add(point[markup], point["tile"]), {markup: [1, 48], "tile": SPACE["tile"]}
    )
    result.save_report(tmp_path / "report.html")
    problems = []
    page.on("pageerror", problems.append)
    page.on("requestfailed", problems.append)
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator(".js-plotly-plot").count() == 5
    assert page.locator("img, b").count() == 0
    assert markup in page.locator("th").all_inner_texts()
    assert "x_que" in page.locator("main").inner_text()
    assert (problems, page.title()) == ([], "ascend-sim exploration")


def test_a_notebook_shows_findings_with_their_source_lines():
    x = np.zeros(64, "f4")
    with sim.Device() as device, pytest.raises(sim.KernelError):
        combine[1](x, x, x[:8].copy(), 64, 64)
    assert "asc.data_copy_pad(z_gm[start:]" in device._repr_html_()
    assert device.launches[0]._repr_html_().count("<") == 2
