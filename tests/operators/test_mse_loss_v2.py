import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes
from support import (
    A2,
    A950,
    FLOATS,
    assert_clean,
    assert_matches_reference,
    numpy_dtype,
    random,
    tiling_mismatches,
)

import ascend_sim as sim
from ascend_sim import ops

SOCS = {A950: FLOATS, A2: FLOATS, "310P": FLOATS[:2], "910": FLOATS[:2]}
REDUCTIONS = ("none", "mean", "sum")
BOTH = (ops.mse_loss, ops.mse_loss_out)


def run_and_check(op, soc, x, target, reduction, **options):
    with sim.Device(soc, **options) as device:
        result = op(x, target, reduction)
    assert_matches_reference(op, result, x, target, reduction)
    assert_clean(device)
    if result.dtype == np.float32:
        # The bound for a long sum is loose enough to hide a lost element.
        exact = op._traits.reference(x, target, reduction).exact
        np.testing.assert_allclose(result, exact, rtol=1e-5)
    return device.launches


def pair(shape, dtype="float32"):
    return random(shape, dtype) / 4, random(shape, dtype, seed=1) / 4


@pytest.mark.parametrize("soc", SOCS)
@pytest.mark.parametrize("op", BOTH, ids=lambda op: op.name)
def test_values(op, soc):
    shapes = st.one_of(
        st.tuples(st.integers(1, 70) | st.integers(1000, 40000)),
        st.tuples(st.integers(1, 300), st.integers(1, 300)),
        st.tuples(st.integers(1, 4), st.integers(1, 9), st.integers(500, 2000)),
    )

    @given(
        shapes,
        st.sampled_from(SOCS[soc]),
        st.sampled_from(REDUCTIONS),
        st.integers(1, 64),
        st.sampled_from([32768, 196608]),
    )
    def check(shape, dtype, reduction, cores, ub_bytes):
        x, target = (values.astype(numpy_dtype(dtype)) for values in pair(shape))
        run_and_check(op, sim.soc(soc, cores=cores, ub_bytes=ub_bytes), x, target, reduction)

    check()


@pytest.mark.parametrize("soc", SOCS)
@given(data=st.data())
@settings(max_examples=30)
def test_inputs_are_promoted_and_broadcast(soc, data):
    shapes = data.draw(mutually_broadcastable_shapes(num_shapes=2, max_dims=4, max_side=9))
    x, target = (
        np.asarray(random(shape, data.draw(st.sampled_from(SOCS[soc])), seed))
        for seed, shape in enumerate(shapes.input_shapes)
    )
    op, reduction = data.draw(st.sampled_from(BOTH)), data.draw(st.sampled_from(REDUCTIONS))
    run_and_check(op, soc, x, target, reduction)


def test_each_step_is_a_launch_of_its_own():
    out = np.empty(5, np.float16)
    with sim.Device() as device:
        ops.mse_loss_out(random((3, 5), "bfloat16"), random(5), "sum", out=out)
    names = ["cast", "broadcast_to", "mse_loss_v2", "reduce_first_axis", "cast"]
    assert [launch.name for launch in device.launches] == names


def test_every_vendor_tiling_case_matches(cases):
    assert tiling_mismatches(cases, "loss-optim*.jsonl", {"mse_loss_v2"}) == {}


@pytest.mark.numeric
@pytest.mark.parametrize("soc", SOCS)
def test_a_float16_mean_over_100000_terms_does_not_overflow(soc):
    with sim.Device(soc):
        result = ops.mse_loss(np.ones(100000, np.float16), np.zeros(100000, np.float16), "mean")
    assert (result.shape, result.dtype, result) == ((), np.float16, 1)


@pytest.mark.parametrize("soc", [A2, A950])
def test_only_mse_loss_out_rounds_its_squares(soc):
    x, target = np.float16([300, 0]), np.float16([0, 0])
    with sim.Device(soc):
        assert ops.mse_loss(x, target, 1) == np.float16(45000)
        assert ops.mse_loss_out(x, target, 1) == np.inf


@pytest.mark.parametrize("soc", [A2, A950])
@pytest.mark.parametrize("special", [np.inf, np.nan, 3e38])
@pytest.mark.parametrize("op", BOTH, ids=lambda op: op.name)
def test_special_values_reach_the_result(op, soc, special):
    x, target = pair((300, 100))
    x[7, 7] = special
    for reduction in REDUCTIONS:
        run_and_check(op, soc, x, target, reduction)


def test_empty_inputs():
    empty = np.zeros((0, 3), np.float32)
    assert ops.mse_loss(empty, empty, "none").shape == (0, 3)
    assert np.isnan(ops.mse_loss(empty, empty, "mean"))
    assert ops.mse_loss(empty, empty, "sum") == 0
    assert np.isnan(ops.mse_loss_out(empty, empty, "mean")).tolist() == [True] * 3
    assert ops.mse_loss_out(empty, empty, "sum", out=np.full(3, 7, "f4")).tolist() == [7] * 3


@pytest.mark.parametrize(
    ("x", "target", "reduction", "out", "words"),
    [
        (("int32", 3), ("float32", 3), 1, ("float32",), "self is int32"),
        (("float32", 3), ("float32", 3), 1, ("float64",), "out is float64"),
        (("float32", 3), ("float32", 3), 3, ("float32",), "reduction must be"),
        (("float32", 3), ("float32", 4), 1, ("float32",), "do not broadcast"),
        (("float32", 3), ("float32", 3), 1, ("float32", 1), r"shape \(\), not \(1,\)"),
        (("float32", *[1] * 9), ("float32", 1), 1, ("float32",), "rank 9"),
    ],
)
@pytest.mark.parametrize("op", BOTH, ids=lambda op: op.name)
def test_bad_arguments_are_refused_and_leave_out_untouched(op, x, target, reduction, out, words):
    x, target, out = (np.full(spec[1:], 7, spec[0]) for spec in (x, target, out))
    with pytest.raises(sim.AclnnError, match=words) as refusal:
        op(x, target, reduction, out=out)
    assert refusal.value.status == 161002
    assert (out == 7).all()


@pytest.mark.parametrize("soc", SOCS)
@given(data=st.data(), reduction=st.sampled_from(REDUCTIONS), dtype=st.sampled_from(FLOATS[:2]))
@settings(max_examples=15)
def test_any_legal_knobs_give_the_right_values(soc, data, reduction, dtype):
    arguments = ops.mse_loss, soc, *pair(70001, dtype), reduction
    default = run_and_check(*arguments)[0].plan
    knobs = {name: data.draw(st.sampled_from(values)) for name, values in default.knobs.items()}
    assert run_and_check(*arguments, tiling=knobs)[0].plan.origin == "custom"


@pytest.mark.parametrize("soc", [A2, A950])
def test_too_large_a_tile_is_refused(soc):
    device = sim.Device(soc, tiling={"tile_elems": 1 << 16})
    with device, pytest.raises(sim.TilingError, match="UB overflow"):
        ops.mse_loss(*pair(9), "sum")


@pytest.mark.parametrize("soc", [A2, A950, "910"])
def test_shape_only_and_debug_calls_agree_with_plain_ones(soc):
    x, target = pair((40, 301), "float16")
    timed = run_and_check(ops.mse_loss, soc, x, target, "mean", timing=True)
    with sim.Device(soc, timing=True) as device:
        spec = sim.Spec(x.shape, x.dtype)
        assert ops.mse_loss(spec, spec, "mean") == sim.Spec((), x.dtype)
    assert device.time_us == timed[0].time_us
    assert_clean(device)
    for op in BOTH:
        run_and_check(op, sim.soc(soc, cores=2), x, target, "mean", debug=True)


@pytest.mark.parametrize("reduction", REDUCTIONS)
def test_the_references_agree_with_pytorch(reduction):
    torch = pytest.importorskip("torch")
    x, target = pair((5, 7), "float64")
    tensors = torch.from_numpy(x), torch.from_numpy(target)
    squares = torch.nn.functional.mse_loss(*tensors, reduction="none")
    expected = (
        torch.nn.functional.mse_loss(*tensors, reduction=reduction),
        {"none": squares, "mean": squares.mean(0), "sum": squares.sum(0)}[reduction],
    )
    for op, wanted in zip(BOTH, expected, strict=True):
        np.testing.assert_allclose(op._traits.reference(x, target, reduction).exact, wanted)
