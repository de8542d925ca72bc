import ml_dtypes
import numpy as np
import pytest
from elementwise_support import (
    as_torch,
    broadcast_shapes,
    check,
    draw_knobs,
    dtypes_on,
    plan_of,
    refusal,
    run,
    with_specials,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from support import A2, A950, FLOATS, assert_same_bits, numpy_dtype, random, tiling_mismatches

import ascend_sim as sim
from ascend_sim import ops, tiling
from ascend_sim._base.tensors import array_of

FAMILIES = ("950", "A3", "A2", "310P", "910")
backward = ops.leaky_relu_backward


def exactly(gradient, x, slope):
    with np.errstate(all="ignore"):
        scaled = (gradient.astype(np.float32) * np.float32(slope)).astype(gradient.dtype)
        return np.where(x > 0, gradient, scaled)


@pytest.mark.numeric
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("slope", [0.01, 0.0, -3.5, 1e5, np.inf, np.nan])
def test_it_equals_pytorch_bit_for_bit(family, slope):
    torch = pytest.importorskip("torch")
    for dtype in dtypes_on(family):
        gradient, x = (as_torch(with_specials(20_011, dtype, seed)) for seed in (1, 2))
        expected = torch.ops.aten.leaky_relu_backward(gradient, x, slope, False)
        actual = run(backward, family, gradient, x, slope)
        assert actual.dtype == expected.dtype
        assert_same_bits(array_of(actual), array_of(expected))


@pytest.mark.numeric
@settings(max_examples=200)
@given(family=st.sampled_from(FAMILIES), shapes=broadcast_shapes(2), data=st.data())
def test_any_broadcast_under_any_legal_knobs(family, shapes, data):
    dtype = data.draw(st.sampled_from(dtypes_on(family)))
    gradient, x = (with_specials(shape, dtype, seed) for seed, shape in enumerate(shapes))
    knobs = draw_knobs(data, backward, family, gradient, x, 0.3)
    actual = check(backward, family, gradient, x, 0.3, tiling=knobs)
    assert_same_bits(actual, exactly(gradient, x, 0.3))


@pytest.mark.parametrize("soc", [A2, A950, "910"])
def test_eight_alternating_axes(soc):
    gradient, x = random((3, 1) * 4), random((1, 4) * 4, seed=1)
    assert_same_bits(run(backward, soc, gradient, x, 2), exactly(gradient, x, 2))


def test_a_broadcast_input_is_not_expanded():
    with sim.Device(A950) as device:
        backward(sim.Spec((512, 2048), "float16"), sim.Spec(2048, "float16"), 0.1)
    (launch,) = device.launches
    assert launch.tensors["features"].shape == (2048,)


def test_mixed_types_are_promoted_and_the_output_is_cast():
    gradient, x = random(100, "float16"), random(100, "bfloat16", 1)
    expected = exactly(gradient.astype(np.float32), x, 0.1)
    assert_same_bits(check(backward, A2, gradient, x, 0.1), expected)
    backing = np.zeros(200, np.float16)
    run(backward, A2, gradient, x, 0.1, out=backing[::2])
    assert_same_bits(backing[::2], expected.astype(np.float16))
    assert not backing[1::2].any()


def test_the_output_may_be_an_input():
    gradient, x = random(5000), random(5000, seed=1)
    expected = exactly(gradient, x, 0.1)
    assert run(backward, A2, gradient, x, 0.1, out=gradient) is gradient
    assert_same_bits(gradient, expected)


def test_float64_runs_on_the_ai_cpu_with_a_float32_slope():
    gradient, x = random((3, 1), "float64"), np.float32([1, 0, np.nan])
    with sim.Device(A950) as device:
        actual = backward(gradient, x, 0.01)
    assert device.launches[-1].unit == "aicpu"
    assert_same_bits(actual, gradient * [1, float(np.float32(0.01)), float(np.float32(0.01))])
    five = np.ones((5,) * 6)
    assert check(backward, A2, np.ones((5, 1, 5, 5, 1, 1)), five, 0.1).shape == five.shape
    assert "limit is 5" in str(refusal(backward, A2, np.ones((5, 1) * 3), five, 0.1))


@pytest.mark.parametrize(
    "slope",
    [True, 3, np.int8(-2), np.uint8(200), np.float16(0.1), ml_dtypes.bfloat16(0.1), np.array(0.1)],
    ids=repr,
)
def test_every_slope_type(slope):
    gradient, x = random(64), random(64, seed=1)
    assert_same_bits(run(backward, A2, gradient, x, slope), exactly(gradient, x, slope))


@pytest.mark.parametrize("shapes", [((0,), (0,)), ((3, 0, 5), (5,)), ((1,), (0,))])
def test_empty_tensors_launch_nothing(shapes):
    with sim.Device() as device:
        result = backward(*(np.empty(shape, np.float16) for shape in shapes), 0.1)
    assert (result.shape, result.dtype) == (np.broadcast_shapes(*shapes), np.float16)
    assert device.launches == []


def test_refusals():
    x = random((2, 3))
    half = x.astype(numpy_dtype("bfloat16"))
    assert refusal(backward, A2, x, x, None).status == 161001
    for soc, args, out, words in [
        ("310B", (x, x, 0.1), None, "does not have it"),
        ("910", (half, half, 0.1), None, "bfloat16"),
        ("310P", (x, x, half[0, 0]), None, "negative_slope"),
        (A2, (x.astype(np.int32), x, 0.1), None, "int32"),
        (A2, (x, x, 1j), None, "negative_slope"),
        (A2, (x, x, np.uint32(1)), None, "negative_slope"),
        (A2, (x, x, "0.1"), None, "negative_slope"),
        (A2, (x, x.T, 0.1), None, "do not broadcast"),
        (A2, (x, np.ones((1,) * 9), 0.1), None, "rank 9"),
        (A2, (x, x, -0.1, True), None, "self_is_result"),
        (A2, (x, x, 0.1), np.empty(6, np.float32), "shape"),
        (A2, (x, x, 0.1), np.empty((2, 3), np.int32), "int32"),
        (A2, (x, x, 0.1), np.empty((2, 3), np.complex64), "strict=False"),
    ]:
        error = refusal(backward, soc, *args, out=out)
        assert (error.status, words in str(error)) == (161002, True), error
    for slope in (0.0, -0.0, np.nan):
        check(backward, A2, x, x, slope, True)
    wide = run(backward, A2, x, x, 0.5, out=np.empty((2, 3), np.complex64), strict=False)
    np.testing.assert_array_equal(wide, exactly(x, x, 0.5))


@pytest.mark.parametrize(
    ("shapes", "dtype", "template", "expected"),
    [
        ([(1, 64, 2, 64)] * 2, "f16", "flat", (65543, 256, 256, 1, 32, 1)),
        ([(4096, 1024)] * 2, "f32", "flat", (196615, 7680, 1024, 9, 61, 7)),
        ([(512, 2048), (2048,)], "f16", "ub_broadcast", (65539, 2, 2, 4, 64, 4)),
        ([(32, 1, 100), (32, 50, 100)], "f32", "nddma", (196608, 1, 1, 1, 32, 1)),
    ],
)
def test_tiling_on_950(shapes, dtype, template, expected):
    inputs = [sim.Spec(shape, dtype) for shape in shapes]
    plan = tiling.plan("leaky_relu_grad", inputs, soc=sim.soc(A950, ub_bytes=245760))
    names = ("ubFormer", "ubTail", "blockFormer", "blockNum", "blockTail")
    assert (plan.tiling_key, *(plan.fields[name] for name in names)) == expected
    assert (plan.template, plan.origin, plan.workspace_bytes) == (template, "vendor", 16777216)


def test_the_vendors_tiling_cases(cases):
    assert tiling_mismatches(cases, "elementwise.jsonl", {"leaky_relu_grad"}) == {}


@pytest.mark.parametrize("dtype", FLOATS)
def test_knobs_change_the_plan_or_are_refused(dtype):
    x = sim.Spec(1 << 20, dtype)
    plan = plan_of(backward, A2, x, x, 0.1, tiling={"cores": 8, "tile_elems": 1024, "buffers": 1})
    assert (plan.block_dim, plan.fields["ubFormer"], plan.fields["bufferNum"]) == (8, 1024, 1)
    assert "UB overflow" in str(refusal(backward, A2, x, x, 0.1, tiling={"tile_elems": 9000}))
    assert "positive" in str(refusal(backward, A2, x, x, 0.1, tiling={"cores": 0}))


def test_the_kernel_also_runs_as_python():
    check(backward, A950, random((5, 1, 3), "float16"), random((7, 3), "float16"), 0.1, debug=True)
