import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import (
    A2,
    A950,
    FLOATS,
    assert_clean,
    assert_matches_reference,
    random,
    tiling_mismatches,
)

import ascend_sim as sim
from ascend_sim import ops, tiling

REDUCTIONS = ("none", "mean", "sum")
reference = ops.cross_entropy_loss._traits.reference


def problem(rows, classes, dtype="float32", *, has_weight=True, ignore_index=-100):
    generator = np.random.default_rng(rows)
    target = generator.integers(0, classes, rows)
    target[1::3] = ignore_index
    weight = generator.uniform(0.5, 2, classes).astype(np.float32) if has_weight else None
    return random((rows, classes), dtype), target, weight


def run_and_check(soc, *arguments, **options):
    with sim.Device(soc, **options) as device:
        results = ops.cross_entropy_loss(*arguments)
    assert_matches_reference(ops.cross_entropy_loss, results, *arguments)
    assert_clean(device)
    if results[0].dtype == np.float32:
        # The bound for a long sum is loose enough to hide a lost element.
        for result, expected in zip(results, reference(*arguments), strict=True):
            np.testing.assert_allclose(result, expected.exact, rtol=1e-5, atol=1e-6)
    return device.launches[-1]


@pytest.mark.numeric
@pytest.mark.parametrize(
    ("soc", "templates"), [(A2, {"three_pass"}), (A950, {"full_load", "big_c"})]
)
def test_values(soc, templates):
    reached = set()

    @settings(max_examples=120)
    @given(
        st.tuples(st.integers(1, 600), st.integers(1, 150))
        | st.tuples(st.integers(1, 80), st.integers(150, 1700))
        | st.tuples(st.integers(1, 5), st.integers(2000, 30000)),
        st.sampled_from(FLOATS),
        st.booleans(),
        st.tuples(
            st.sampled_from(REDUCTIONS), st.sampled_from([-100, 0]), st.sampled_from([0, 0.1, 1])
        ),
        st.sampled_from([1, 3, 48, 72]),
        st.sampled_from([32768, 196608, 253952]),
    )
    def check(shape, dtype, has_weight, attrs, cores, ub_bytes):
        x, target, weight = problem(*shape, dtype, has_weight=has_weight, ignore_index=attrs[1])
        target = target.astype(np.int32 if soc == A950 and cores == 3 else np.int64)
        chip = sim.soc(soc, cores=cores, ub_bytes=ub_bytes)
        reached.add(run_and_check(chip, x, target, weight, *attrs).plan.template)

    check()
    assert reached == templates


def test_every_vendor_tiling_case_matches(cases):
    assert tiling_mismatches(cases, "loss-optim*.jsonl", {"cross_entropy_loss"}) == {}


def plan_for(soc, shape, dtype, *, is_smoothed=False):
    inputs = [sim.Spec(shape, dtype), sim.Spec(shape[0], "int64")]
    inputs += [sim.Spec(shape[1], "float32")] * is_smoothed
    attrs = {"label_smoothing": 0.1 * is_smoothed}
    return tiling.plan("cross_entropy_loss", inputs, attrs=attrs, soc=soc)


def test_worked_tilings():
    fields = plan_for(A2, (100, 50000), "float16", is_smoothed=True).fields
    names = [
        "frontCoreNum",
        "frontBatchNum",
        "inputUbSize",
        "ubLoopNum",
        "ubTailNum",
        "totalTmpBufByte",
    ]
    assert [fields[name] for name in names] == [4, 3, 15872, 3, 2384, 162976]
    plan = plan_for(A950, (1000, 500), "float32")
    names = "cOnceNum", "onceNSize", "nTailNumT"
    assert [plan.tiling_key, *map(plan.fields.get, names)] == [258, 504, 16, 15]
    plan = plan_for(A950, (100, 50000), "float16", is_smoothed=True)
    names = "cOnceNum", "cLoopTimes", "cOnceNumTail"
    assert [plan.tiling_key, *map(plan.fields.get, names)] == [16843008, 12608, 4, 12176]


@pytest.mark.parametrize(("dtype", "limits"), [("float32", (1104, 1640)), ("float16", (832, 1024))])
def test_950_drops_a_buffer_and_then_full_load_as_rows_widen(dtype, limits):
    plans = [plan_for(A950, (4096, limit + extra), dtype) for limit in limits for extra in (0, 1)]
    assert [plan.fields["db"] for plan in plans[:3]] == [2, 1, 1]
    assert [plan.template for plan in plans] == ["full_load"] * 3 + ["big_c"]
    for limit in limits:
        run_and_check(sim.soc(A950, cores=1), *problem(40, limit, dtype), "none", -100, 0.1)


@pytest.mark.parametrize("soc", [A2, A950])
@pytest.mark.parametrize("dtype", FLOATS)
def test_a_vocabulary_of_152064_classes(soc, dtype):
    run_and_check(soc, *problem(3, 152064, dtype), "mean", -100, 0.1)


TEMPLATES = [(A2, 10), (A950, 10), (A950, 3000)]


@pytest.mark.parametrize(("soc", "classes"), TEMPLATES)
def test_with_all_rows_ignored_only_the_mean_is_nan(soc, classes):
    x, target = random((4, classes)), np.full(4, -100)
    with sim.Device(soc):
        none, mean, total = (
            ops.cross_entropy_loss(x, target, None, reduction, label_smoothing=0.2)[0]
            for reduction in REDUCTIONS
        )
    assert (none.tolist(), np.isnan(mean).tolist(), total.tolist()) == ([0] * 4, [True], [0])


@pytest.mark.parametrize(("soc", "classes"), TEMPLATES)
def test_large_and_special_logits(soc, classes):
    x = np.full((6, classes), 1e8, np.float32)
    x[1, 1], x[2, 1], x[3, 1], x[4] = -np.inf, np.inf, np.nan, -np.inf
    x[5, :2] = -3e38, 3e38
    for smoothing in (0, 0.1):
        run_and_check(soc, x, np.zeros(6, np.int64), None, "none", -100, smoothing)
    run_and_check(soc, x, np.array([0] + [-100] * 5), None, "mean", -100, 0.1)


@pytest.mark.parametrize("soc", [A2, A950])
@pytest.mark.parametrize("reduction", REDUCTIONS)
def test_no_rows(soc, reduction):
    assert run_and_check(soc, *problem(0, 5), reduction).plan.template == "empty"


def test_a2_sums_every_row_of_a_core_and_refuses_too_many():
    chip = sim.soc(A2, cores=1)
    x, target = np.zeros((9000, 2), np.float32), np.zeros(9000, np.int64)
    with sim.Device(chip):
        assert ops.cross_entropy_loss(x, target, None, "sum")[0] == pytest.approx(6238.3, rel=1e-3)
    with pytest.raises(sim.TilingError, match="17000 rows need"):
        plan_for(chip, (17000, 2), "float32")


@pytest.mark.parametrize(
    ("changes", "status", "words"),
    [
        ({"input": None}, 161001, "input is None"),
        ({"input": np.zeros((2, 3))}, 161002, "input is float64"),
        ({"target": np.int32([0, 1])}, 161002, "target is int32"),
        ({"weight": np.ones(3, "f2")}, 161002, "weight is float16"),
        ({"target": np.int64([0, 3])}, 161002, r"target\[1\] is 3.* 0 to 2"),
        ({"target": np.int64([-1, 0])}, 161002, r"target\[0\] is -1"),
        ({"reduction": "none"}, 161002, r"loss must be float32\[2\]"),
        ({"input": np.zeros(2, "f4")}, 561002, r"must be \(N, C\)"),
        ({"input": np.zeros((2, 0), "f4")}, 561002, "with a class"),
        ({"target": np.int64([0])}, 561002, r"needs \(2,\)"),
        ({"weight": np.ones(2, "f4")}, 561002, r"needs \(3,\)"),
        ({"reduction": "average"}, 561002, "not 'average'"),
        ({"label_smoothing": 1.5}, 561002, "1.5, not from 0 to 1"),
    ],
)
def test_bad_arguments_are_refused_and_leave_out_untouched(changes, status, words):
    arguments = {"input": np.zeros((2, 3), "f4"), "target": np.int64([0, 1])} | changes
    out = np.full(1, 7, "f4"), np.full((2, 3), 7, "f4")
    with pytest.raises(sim.AclnnError, match=words) as refusal:
        ops.cross_entropy_loss(**arguments, out=out)
    assert refusal.value.status == status
    assert all((tensor == 7).all() for tensor in out)


@pytest.mark.parametrize(("soc", "classes"), [(A2, 5000), (A950, 200), (A950, 1500), (A950, 5000)])
@given(data=st.data(), reduction=st.sampled_from(REDUCTIONS))
@settings(max_examples=15)
def test_any_legal_knobs_give_the_right_values(soc, classes, data, reduction):
    arguments = *problem(70, classes), reduction, -100, 0.1
    default = run_and_check(soc, *arguments).plan
    knobs = {name: data.draw(st.sampled_from(values)) for name, values in default.knobs.items()}
    if knobs.get("template") != default.template:
        knobs["tile_elems"] = data.draw(st.integers(8, 600))
    assert run_and_check(soc, *arguments, tiling=knobs).plan.origin == "custom"


@pytest.mark.parametrize(
    ("knobs", "words"),
    [
        ({"template": "full_load"}, "is big_c, not full_load"),
        ({"tile_elems": 50000}, "UB overflow"),
    ],
)
def test_illegal_knobs_are_refused_with_the_reason(knobs, words):
    with sim.Device(A950, tiling=knobs), pytest.raises(sim.TilingError, match=words):
        ops.cross_entropy_loss(*problem(2, 3000))


@pytest.mark.parametrize(("soc", "classes"), TEMPLATES)
def test_shape_only_and_debug_calls_agree_with_plain_ones(soc, classes):
    x, target, weight = problem(7, classes, "float16")
    timed = run_and_check(soc, x, target, weight, timing=True)
    with sim.Device(soc, timing=True) as device:
        spec = sim.Spec(x.shape, x.dtype)
        assert ops.cross_entropy_loss(spec, target, weight) == (sim.Spec(1, x.dtype), spec)
    assert device.time_us == timed.time_us
    assert_clean(device)
    run_and_check(sim.soc(soc, cores=2), x, target, weight, "mean", -100, 0.1, debug=True)


@pytest.mark.parametrize("reduction", REDUCTIONS)
@pytest.mark.parametrize("smoothing", [0, 0.25])
def test_the_reference_agrees_with_pytorch(reduction, smoothing):
    torch = pytest.importorskip("torch")
    arrays = problem(9, 13, "float64", ignore_index=2)
    x, target, weight = map(torch.from_numpy, arrays)
    loss, log_prob = reference(*arrays, reduction, 2, smoothing)
    expected = torch.nn.functional.cross_entropy(
        x, target, weight.double(), ignore_index=2, reduction=reduction, label_smoothing=smoothing
    )
    np.testing.assert_allclose(loss.exact, expected.reshape(-1))
    np.testing.assert_allclose(log_prob.exact, x.log_softmax(1))
