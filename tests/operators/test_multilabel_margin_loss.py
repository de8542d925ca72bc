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

SOCS = {A950: FLOATS, A2: FLOATS, "910": FLOATS[:2]}
REDUCTIONS = ("none", "mean", "sum")
op = ops.multilabel_margin_loss


def problem(rows, classes, dtype="float32", longest=6):
    generator = np.random.default_rng(rows)
    target = generator.integers(0, classes, (rows, classes), np.int32)
    ends = generator.integers(0, longest + 1, (rows, 1))
    return random((rows, classes), dtype), np.where(np.arange(classes) == ends, -1, target)


def run_and_check(soc, x, target, reduction, **options):
    with sim.Device(soc, **options) as device:
        results = op(x, target, reduction)
    assert_matches_reference(op, results, x, target, reduction)
    assert_clean(device)
    if x.dtype == np.float32:
        # The bound for a long sum is loose enough to hide a lost element.
        exact = op._traits.reference(x, target, reduction)[0].exact
        np.testing.assert_allclose(results[0], exact, rtol=1e-5, atol=1e-7)
    return device.launches[-1]


@pytest.mark.parametrize("soc", SOCS)
def test_values(soc):
    reached = set()

    @given(
        st.tuples(st.integers(1, 200), st.integers(1, 70))
        | st.tuples(st.integers(1, 40), st.integers(1100, 3000)),
        st.sampled_from(SOCS[soc]),
        st.sampled_from([np.int32, np.int64]),
        st.sampled_from(REDUCTIONS),
        st.integers(1, 8),
        st.sampled_from([32768, 196608]),
    )
    def check(shape, dtype, label_type, reduction, cores, ub_bytes):
        x, target = problem(*shape, dtype)
        chip = sim.soc(soc, cores=cores, ub_bytes=ub_bytes)
        reached.add(run_and_check(chip, x, target.astype(label_type), reduction).plan.template)

    check()
    assert reached == {"whole_row", "segments"}


def test_every_vendor_tiling_case_matches(cases):
    assert tiling_mismatches(cases, "loss-optim*.jsonl", {"multilabel_margin_loss"}) == {}


def test_worked_tilings():
    def plan(shape):
        inputs = [sim.Spec(shape, "float32"), sim.Spec(shape, "int32")]
        return tiling.plan("multilabel_margin_loss", inputs, attrs={"reduction": "none"}, soc=A950)

    wide = plan((100, 20000))
    assert (wide.fields["cFactor"], wide.fields["ubFactor"]) == (7584, 16)
    assert wide.workspace_bytes == 16777216 + 416
    assert (plan((2, 8700)).template, plan((2, 8900)).template) == ("whole_row", "segments")
    with pytest.raises(sim.TilingError, match="no room for 16 losses; a tile_elems of"):
        plan((2, 8768))


@pytest.mark.parametrize("soc", SOCS)
def test_a_rival_that_scores_higher_adds_to_the_loss(soc):
    with sim.Device(soc):
        loss, is_target = op(np.float32([0.1, 0.2, 0.4, 0.8]), np.int64([3, 0, -1, 1]), "none")
    assert (loss.shape, loss, is_target.tolist()) == ((), pytest.approx(0.85), [1, 0, 0, 1])


@pytest.mark.parametrize("soc", SOCS)
def test_a_row_wider_than_the_ub_and_a_list_longer_than_a_segment(soc):
    assert run_and_check(soc, *problem(2, 70003), "none").plan.template == "segments"
    x, target = problem(3, 130)
    run_and_check(soc, x, np.abs(target), "sum", tiling={"tile_elems": 32})


@pytest.mark.parametrize("soc", SOCS)
def test_a_nan_margin_counts_as_zero(soc):
    specials = np.float32([np.nan, np.inf, -np.inf, 0.5])
    x = np.stack(np.meshgrid(specials, specials), axis=-1).reshape(-1, 2)
    for reduction in REDUCTIONS:
        run_and_check(soc, x, np.tile(np.int32([0, -1]), (len(x), 1)), reduction)


def test_one_class_may_have_rank_zero():
    loss, is_target = op(np.array(2, np.float32), np.int64([0]), "mean")
    assert (loss.tolist(), is_target.tolist()) == (0, [1])


def test_no_rows_write_nothing():
    x, target = problem(0, 4)
    with sim.Device() as device:
        loss, _ = op(x, target, "sum", out=(np.array(7, "f4"), np.empty(0, "f4")))
    assert (loss, device.launches) == (7, [])
    assert np.isnan(op(x, target, "mean")[0])


def test_a_label_out_of_range_is_skipped_with_a_warning():
    x, target = random((2, 4)), np.int32([[0, -1, 9, 9], [1, 4, -2, 2]])
    with pytest.warns(RuntimeWarning, match=r"target\[1, 1\] is 4.*skipped"):
        run_and_check(A2, x, target, "none")
    run_and_check(A2, x[:1], target[:1], "none")
    run_and_check(A2, x, target, "none", strict=False)


def test_a_loss_of_shape_one_needs_a_lenient_device():
    out = np.empty(1, np.float32), None
    with pytest.raises(sim.AclnnError, match="strict=False"):
        op(*problem(2, 4), "sum", out=out)
    with sim.Device(strict=False):
        assert op(*problem(2, 4), "sum", out=out)[0] == op(*problem(2, 4), "sum")[0]


@pytest.mark.parametrize(
    ("x", "target", "reduction", "words"),
    [
        (("float64", 2, 3), ("int32", 2, 3), 1, "self is float64"),
        (("float32", 2, 3), ("uint8", 2, 3), 1, "target is uint8"),
        (("float16", 2, 3), ("int32", 2, 3), 1, "out must be float16"),
        (("float32", 1, 2, 3), ("int32", 1, 2, 3), 1, r"must be \(N, C\)"),
        (("float32", 2, 0), ("int32", 2, 0), 1, "with a class"),
        (("float32", 2, 3), ("int32", 3, 2), 1, r"target has shape \(3, 2\)"),
        (("float32", 2, 3), ("int32", 2, 3), 0, r"out must be float32\[2\]"),
        (("float32", 2, 3), ("int32", 2, 3), 3, "reduction must be"),
    ],
)
def test_bad_arguments_are_refused_and_leave_out_untouched(x, target, reduction, words):
    out = np.array(7, np.float32)
    with pytest.raises(sim.AclnnError, match=words) as refusal:
        op(np.zeros(x[1:], x[0]), np.zeros(target[1:], target[0]), reduction, out=(out, None))
    assert (refusal.value.status, out) == (161002, 7)


@pytest.mark.parametrize("soc", SOCS)
@given(data=st.data(), reduction=st.sampled_from(REDUCTIONS))
@settings(max_examples=10)
def test_any_legal_knobs_give_the_right_values(soc, data, reduction):
    arguments = soc, *problem(40, 2051, "float16"), reduction
    default = run_and_check(*arguments).plan
    knobs = {name: data.draw(st.sampled_from(values)) for name, values in default.knobs.items()}
    assert run_and_check(*arguments, tiling=knobs).plan.origin == "custom"


@pytest.mark.parametrize("soc", SOCS)
def test_shape_only_and_debug_calls_agree_with_plain_ones(soc):
    x, target = problem(5, 100, "float16")
    timed = run_and_check(soc, x, target, "mean", timing=True)
    with sim.Device(soc, timing=True) as device:
        spec = sim.Spec(x.shape, x.dtype)
        assert op(spec, target, "mean") == (sim.Spec((), x.dtype), spec)
        op(spec, sim.Spec(x.shape, "int32"), "mean")
    with_labels, without_labels = (launch.time_us for launch in device.launches)
    assert timed.time_us == with_labels > without_labels
    assert_clean(device)
    run_and_check(sim.soc(soc, cores=2), x, target, "mean", debug=True)


@pytest.mark.parametrize("reduction", range(3))
def test_the_reference_agrees_with_pytorch(reduction):
    torch = pytest.importorskip("torch")
    x, target = problem(20, 5, "float64")
    x[3, 1] = np.nan
    tensors = torch.from_numpy(x), torch.from_numpy(target).long()
    expected = torch.ops.aten.multilabel_margin_loss_forward(*tensors, reduction)
    for ours, theirs in zip(op._traits.reference(x, target, reduction), expected, strict=True):
        np.testing.assert_allclose(ours.exact, theirs)
