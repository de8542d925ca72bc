"""`sim.tune` fits a rule that is fast, safe and readable, and the same in each of its forms."""

import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import ascend_sim as sim
from ascend_sim import asc, ops
from ascend_sim._tools.cli import app
from ascend_sim._tools.tune import timers
from ascend_sim._tools.tune.choices import Setting
from ascend_sim._tools.tune.trees import Split
from ascend_sim._tools.tune.workers import fingerprint
from ascend_sim.kernels.common.moves import global_tensor, load, order, store

SCALE = Path(__file__).parents[1] / "folders" / "ops" / "scale"
ROOM_BYTES = 131072
SPACE = {"rows_per_tile": [2**power for power in range(11)]}


@asc.jit
def double_rows(x, y, workspace, t):
    x_gm, y_gm = global_tensor(x), global_tensor(y)
    pipe, buffer = asc.TPipe(), asc.TBuf()
    pipe.init_buffer(buffer, t.tile * x.dtype.sizeof())
    values = buffer.get(x.dtype)
    first = asc.get_block_idx() * t.share
    end = min(first + t.share, t.total)
    for start in range(first, end, t.tile):
        count = min(t.tile, end - start)
        load(values, x_gm[start:], count)
        if t.flaw != 1 or count < 20000:
            order(asc.HardEvent.MTE2_V)
        if t.flaw != 2:
            asc.add(values, values, values, count)
        order(asc.HardEvent.V_MTE3)
        store(y_gm[start:], values, count // 2 if t.flaw == 3 else count)
        order(asc.HardEvent.MTE3_MTE2)


def tile(request):
    x = request.input(0)
    rows, width = x.shape
    per_tile = request.knob("rows_per_tile", 1, SPACE["rows_per_tile"])
    request.require_fit(per_tile * width * x.dtype.itemsize, ROOM_BYTES)
    share = -(-rows // request.cores)
    fields = {"total": x.size, "share": share * width, "tile": per_tile * width}
    fields["flaw"] = request.knob("flaw", 0)
    return request.plan(block_dim=-(-rows // share), fields=fields)


double = sim.define_op(
    name="double",
    inputs=["x"],
    outputs=["y"],
    infer=lambda x: x,
    tile=tile,
    kernel=double_rows,
    reference=lambda x: 2 * x,
)


def family(count, seed=0):
    rng = np.random.default_rng(seed)
    extents = np.exp(rng.uniform(np.log((2000, 2)), np.log((9000, 256)), (count, 2))).astype(int)
    return [(sim.Spec((rows, 16 * width), "float32"),) for rows, width in extents.tolist()]


@cache
def tuned():
    return sim.tune(double, family(48), space=SPACE)


def time_of(call, tiling):
    with sim.Device(timing=True, check=False, tiling=tiling) as device:
        double(*call)
    return device.time_us


def test_a_rule_is_near_the_best_on_calls_that_it_never_saw():
    rule, calls = tuned(), family(12, seed=1)
    times = np.array([(time_of(call, None), time_of(call, rule)) for call in calls])
    best = [
        sim.explore_op(double, *call, space=SPACE, max_elements=0).best.time_us for call in calls
    ]
    assert np.exp(np.log(times[:, 1] / best).mean()) < 1.05
    assert (times[:, 1] < 1.02 * times[:, 0]).all()
    assert rule.gain > 2
    assert rule.worst > 0.98
    assert rule.distance < 1.05


def test_a_leaf_may_be_a_formula():
    assert "rows_per_tile=max(" in str(tuned())
    assert "// (width * element_bytes), 1)" in str(tuned())


def test_its_figures_are_of_calls_left_out_of_the_fit():
    rows = [row for row in tuned().rows() if row["left_out"]]
    assert len(rows) == 12
    assert tuned().worst == min(row["gain"] for row in rows)
    row = rows[0]
    call = (sim.Spec((row["rows"], row["width"]), "float32"),)
    gain = time_of(call, None) / time_of(call, tuned())
    assert row["gain"] == pytest.approx(gain)


def test_it_gives_the_right_values_wherever_a_tiling_goes():
    x = np.random.default_rng(0).random((4000, 160), "f4")
    with sim.Device(tiling=tuned()) as device:
        assert (double(x) == 2 * x).all()
    assert device.launches[0].plan.origin == "custom"
    (row,) = sim.compare_tilings(double, tuned(), [(x,)])
    assert (row["gain"] > 2, row["confirmed_by"]) == (True, "the reference")


@pytest.mark.parametrize(
    ("shape", "dtype", "soc"),
    [
        ((100, 160), "float32", "A2"),
        ((4000, 30000), "float32", "A2"),
        ((4000, 160), "float16", "A2"),
        ((4000, 160), "float32", "950"),
        ((4000, 160), "float32", "Ascend910B3"),
    ],
)
def test_outside_what_it_saw_it_keeps_the_default(shape, dtype, soc):
    x = sim.Spec(shape, dtype)
    assert double.plan([x], soc=soc, knobs=tuned()) == double.plan([x], soc=soc)


def test_a_plan_that_does_not_fit_is_never_returned(monkeypatch):
    rule, x = tuned(), sim.Spec((4000, 160), "float32")
    monkeypatch.setitem(tile.__globals__, "ROOM_BYTES", 1024)
    assert double.plan([x], knobs=rule) == double.plan([x])


@pytest.mark.parametrize("flaw", [1, 2, 3], ids=["a race", "wrong values", "skipped work"])
def test_a_choice_that_is_fast_by_a_fault_is_not_taken(flaw):
    calls = [(sim.Spec((4000 + n, 256 + 16 * n), "float32"),) for n in range(-8, 4)]
    rule = sim.tune(double, calls, space={"rows_per_tile": [96], "flaw": [flaw]})
    assert "flaw=" not in str(rule)


def test_a_call_counts_as_often_as_it_occurs():
    calls = family(8)
    rule = sim.tune(double, calls + calls[:1] * 4, space=SPACE)
    assert [row["count"] for row in rule.rows()] == [5, *[1] * 7]


def test_the_python_source_gives_the_same_plans():
    namespace = {}
    exec(tuned().to_python(), namespace)
    for (x,) in [*family(40, seed=2), (sim.Spec((3, 16), "float32"),)]:
        knobs = namespace["tune_double"](x.shape, "float32", 4, 48, 196608)
        assert double.plan([x], knobs=knobs) == double.plan([x], knobs=tuned())


@pytest.mark.slow
def test_the_cpp_source_gives_the_same_plans_in_an_operator_folder(tmp_path):
    rng = np.random.default_rng(0)
    sizes = np.exp(rng.uniform(np.log(100), np.log(4e6), 150)).astype(int).tolist()
    specs = [sim.Spec(size, ("float16", "float32")[size % 2]) for size in sizes]
    original = sim.load_op(SCALE)
    rule = sim.tune(original, [(x,) for x in specs[:32]])

    host = shutil.copytree(SCALE, tmp_path / "scale") / "op_host"
    (host / "rule.h").write_text(rule.to_cpp())
    (source,) = host.glob("*.cpp")
    use = """
    const ge::DataType type = context->GetInputDesc(0)->GetDataType();
    const auto knobs = TuneScale(context->GetInputShape(0)->GetStorageShape(), type,
                                 ge::GetSizeByDataType(type), platform.GetCoreNumAiv(), ubBytes);
    const uint32_t cores = knobs.cores_.value_or(platform.GetCoreNumAiv());
    """
    use += "ubBytes = knobs.ub_bytes_.value_or(ubBytes);" * ("ub_bytes=" in str(rule))
    text = source.read_text().replace("const uint32_t cores = platform.GetCoreNumAiv();", use)
    source.write_text(f'#include "rule.h"\n{text}')
    pasted = sim.load_op(host.parent)

    def gist(plan):
        return plan.tiling_key, plan.block_dim, dict(plan.fields)

    in_cpp = [gist(pasted.plan([x])) for x in specs]
    assert in_cpp == [gist(original.plan([x], knobs=rule)) for x in specs]
    assert in_cpp != [gist(original.plan([x])) for x in specs]


def test_a_saved_rule_opens_whole(tmp_path):
    tuned().save(tmp_path / "rule.json")
    rule = sim.load_rule(tmp_path / "rule.json", double)
    assert (rule, str(rule), rule.rows()) == (tuned(), str(tuned()), tuned().rows())
    assert rule.to_cpp() == tuned().to_cpp()


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[:-40], "is damaged"),
        (lambda text: text.replace('"main": 0', '"main": 1'), "does not match its checksum"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "has format 2"),
        (lambda text: "[]", "is no tiling rule"),
    ],
)
def test_a_damaged_file_is_refused(damage, words, tmp_path):
    path = tmp_path / "rule.json"
    tuned().save(path)
    path.write_text(damage(path.read_text()))
    with pytest.raises(sim.UsageError, match=words):
        sim.load_rule(path)


def test_a_rule_for_another_operator_is_refused(tmp_path):
    tuned().save(tmp_path / "rule.json")
    with pytest.raises(sim.UsageError, match="was made for double, not for cast"):
        sim.load_rule(tmp_path / "rule.json", ops.cast)
    with sim.Device(tiling=tuned()), pytest.raises(sim.UsageError, match="not for cast"):
        ops.cast(np.zeros(9, "f4"), "float16")


class Counting(ThreadPoolExecutor):
    tasks = 0

    def submit(self, *args):
        self.tasks += 1
        return super().submit(*args)


def test_an_interrupted_run_resumes(tmp_path):
    def interrupt(done, _):
        if done == 20:
            raise KeyboardInterrupt

    calls, journal = family(12), tmp_path / "journal"
    with Counting(1) as whole, Counting(1) as rest:
        expected = sim.tune(double, calls, space=SPACE, executor=whole)
        with pytest.raises(KeyboardInterrupt):
            sim.tune(double, calls, space=SPACE, journal=journal, progress=interrupt)
        journal.write_text(journal.read_text() + '\n["cut sh')
        assert sim.tune(double, calls, space=SPACE, journal=journal, executor=rest) == expected
    assert rest.tasks == whole.tasks - 20


def test_a_file_that_is_no_journal_is_left_alone(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(sim.UsageError, match="is not a tuning journal"):
        sim.tune(double, family(8), journal=tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "mine"


@pytest.mark.slow
def test_a_large_space_is_searched_within_a_budget():
    pytest.importorskip("optuna")
    space = {"rows_per_tile": range(1, 200), "cores": range(1, 49)}
    rule = sim.tune(double, family(8), space=space, budget=25)
    assert max(row["best_gain"] or 0 for row in rule.rows()) > 2


def test_a_large_space_needs_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna", None)
    with pytest.raises(sim.UsageError, match="install ascend-sim's tune extra"):
        sim.tune(double, family(8), space=SPACE, budget=5)


def test_too_few_calls_are_refused_with_the_cause():
    calls = [*family(7), (sim.Spec((4, 100000), "float32"),)]
    with pytest.raises(sim.UsageError, match=r"needs 8 distinct calls, and has 7.*UB overflow"):
        sim.tune(double, calls)


def test_calls_come_from_a_profile(tmp_path):
    calls = family(8)
    with sim.Device(timing=True, check=False) as device:
        for call in [*calls, calls[3]]:
            double(*call)
        ops.cast(sim.Spec(64, "float32"), "float16")
    device.save_op_summary(tmp_path / "op_summary.csv")
    rows = sim.tune(double, tmp_path / "op_summary.csv", space=SPACE).rows()
    assert [row["tensors"] for row in rows] == [str(x) for (x,) in calls]
    assert rows[3]["count"] == 2
    with pytest.raises(sim.UsageError, match="has no call of mse_loss"):
        sim.tune(ops.mse_loss, tmp_path / "op_summary.csv")


def test_a_profile_without_shapes_is_refused_with_the_remedy(tmp_path):
    path = tmp_path / "op_summary.csv"
    path.write_text("OP Type,Input Shapes,Input Data Types\nDouble,N/A,N/A\n")
    with pytest.raises(sim.UsageError, match="row 2: the profile has no shapes"):
        sim.tune(double, path)


def test_the_command_takes_an_attribute_with_the_name_of_an_option(tmp_path):
    (tmp_path / "seeded.py").write_text(
        "from scaled_op import PARTS, sim\n"
        "attrs = {'scale': 2.0, 'seed': 0}\n"
        "parts = {'attrs': attrs, 'infer': lambda x, **_: x, 'reference': None}\n"
        "seeded = sim.define_op('seeded', **PARTS | parts)\n"
    )
    shapes = [f"--shape={512 + n}" for n in range(8)]
    words = ["tune", str(tmp_path / "seeded.py"), "seed=7", *shapes, "--knob=chunk=256"]
    done = CliRunner().invoke(app, words)
    assert done.exit_code == 0, done.output
    assert "attr_seed 7" in " ".join(done.stdout.split())


def test_a_knob_with_whole_and_fractional_values_is_a_double_in_cpp():
    tree = Split("width", 64, (Setting("share", 0.5),), (Setting("share", 1),))
    assert "std::optional<double> share_;" in replace(tuned(), _tree=tree).to_cpp()


def test_a_journal_tells_runs_apart_by_the_outputs_that_may_be_partial():
    whole = timers.Subject(double, {"x": sim.Spec((8, 16), "float32")}, sim.soc())
    assert fingerprint(whole) != fingerprint(replace(whole, partial_outputs=["y"]))


def test_calls_come_from_a_case_file(tmp_path):
    lines = [f'case{n},double,"({x.shape},)","(\'float32\',)"' for n, (x,) in enumerate(family(8))]
    path = tmp_path / "ttk.csv"
    path.write_text("\n".join(["testcase_name,op_name,input_shapes,input_dtypes", *lines]))
    assert len(sim.tune(double, [path], space=SPACE).rows()) == 8


@pytest.mark.slow
def test_the_command_tunes_a_built_in(tmp_path):
    shapes = [f"--shape=2,{10 + 8 * n},{9000 + 500 * n}" for n in range(10)]
    files = {name: tmp_path / name for name in ("save", "cpp", "python", "report")}
    words = ["tune", "circular_pad2d_backward", "padding=1,1,1,1", *shapes, "--dtype=float16"]
    words += ["--knob=template=big,huge_width", *(f"--{n}={path}" for n, path in files.items())]
    done = CliRunner().invoke(app, [*words, "--json"])
    assert done.exit_code == 0, done.output
    assert len(json.loads(done.stdout)["calls"]) == 10
    assert "template='huge_width'" in str(sim.load_rule(files["save"]))
    assert 'knobs.template_ = "huge_width";' in files["cpp"].read_text()
    assert "Which choice wins where" in files["report"].read_text()


def test_hopeless_knobs_are_cut_short_and_others_are_timed_in_full():
    x, y = sim.Spec((2048, 9, 9), "float32"), sim.Spec((2048, 7, 7), "float32")
    arguments = {"grad_output": x, "self": y, "padding": (1, 1, 1, 1)}
    subject = timers.Subject(ops.circular_pad2d_backward, arguments, sim.soc("950"))
    points = [{}, {"cores": 53}, {"template": "huge_width", "cores": 1}]
    default, near, hopeless = timers.times(subject, points)
    _, exact_near, exact_hopeless = timers.times(replace(subject, shortcuts=False), points)
    assert near == pytest.approx(exact_near, rel=0.005)
    assert 2 * default < hopeless < exact_hopeless / 2
