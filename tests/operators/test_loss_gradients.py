import numpy as np
import pytest
from elementwise_support import (
    broadcast_shapes,
    check,
    draw_knobs,
    dtypes_on,
    refusal,
    run,
    with_specials,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from support import A2, A950, FLOATS, assert_same_bits, random, tiling_mismatches

import ascend_sim as sim
from ascend_sim import ops, tiling

l1, smooth_l1, soft_margin = (
    ops.l1_loss_backward,
    ops.smooth_l1_loss_backward,
    ops.soft_margin_loss_backward,
)
EXTRAS = {l1: (), smooth_l1: (0.7,), soft_margin: ()}
SUPPORTED = [
    pytest.param(op, family, id=f"{op.name}-{family}")
    for op in EXTRAS
    for family in ("950", "A3", "A2", "310P", "910")
    if (op, family) != (soft_margin, "310P")
]
each_op = pytest.mark.parametrize("op", EXTRAS, ids=lambda op: op.name)
ONE = np.ones(1, np.float32)


@pytest.mark.numeric
@pytest.mark.parametrize(("op", "family"), SUPPORTED)
@settings(max_examples=25)
@given(shapes=broadcast_shapes(3), reduction=st.integers(0, 2), data=st.data())
def test_any_broadcast_under_any_legal_knobs(op, family, shapes, reduction, data):
    dtype = data.draw(st.sampled_from(dtypes_on(family)))
    tensors = [random(shape, dtype, seed) * 3 for seed, shape in enumerate(shapes)]
    args = *(tensor.astype(dtype) for tensor in tensors), reduction, *EXTRAS[op]
    check(op, family, *args, tiling=draw_knobs(data, op, family, *args))


@pytest.mark.numeric
@pytest.mark.parametrize(("op", "family"), SUPPORTED)
@pytest.mark.parametrize("reduction", ["none", "mean", "sum"])
def test_special_values_over_several_tiles_a_core(op, family, reduction):
    for dtype in dtypes_on(family):
        tensors = (with_specials(30_001, dtype, seed) for seed in range(3))
        check(op, family, *tensors, reduction, *EXTRAS[op], tiling={"cores": 1})


@each_op
@pytest.mark.parametrize("reduction", [0, 1, 2])
def test_the_reference_agrees_with_pytorch(op, reduction):
    torch = pytest.importorskip("torch")
    arrays = [random(() if reduction else (9, 11), "float64")]
    arrays += [random((9, 11), "float64", seed) for seed in (1, 2)]
    gradient, x, target = (torch.tensor(array) for array in arrays)
    name = ("none", "mean", "sum")[reduction]
    forward = getattr(torch.nn.functional, op.name.removesuffix("_backward"))
    options = {"beta": float(np.float32(0.7))} if op is smooth_l1 else {}
    forward(x.requires_grad_(), target, reduction=name, **options).backward(gradient)
    expected = op._traits.reference(*arrays, reduction, *EXTRAS[op])
    np.testing.assert_allclose(expected.exact, x.grad.numpy(), rtol=1e-12)


@each_op
def test_the_bound_catches_a_small_error(op):
    args = *(random(100, seed=seed) for seed in range(3)), 1, *EXTRAS[op]
    assert op._traits.reference(*args).misses(run(op, A2, *args) * np.float32(1.00001)).all()


@each_op
def test_mixed_types_and_an_output_of_another(op):
    args = *(random((4, 33), dtype, seed) for seed, dtype in enumerate(FLOATS)), 1, *EXTRAS[op]
    wide = check(op, A2, *args)
    assert wide.dtype == np.float32
    narrow = run(op, A950, *args, out=np.empty((33, 4), np.float16).T)
    assert_same_bits(narrow, wide.astype(np.float16))


def test_l1_takes_an_integer_input_beside_a_float_one():
    result = check(l1, A2, np.float16([2]), np.int64([1, 2, 3]), np.uint8([2]), "sum")
    assert_same_bits(result, np.float16([-2, 0, 2]))
    assert "promote to int64" in str(refusal(l1, A2, *[np.int64([1])] * 3, 0))


def test_what_a_mean_divides_by_under_broadcasting():
    zero, ones = np.zeros(1, np.float32), np.ones(4, np.float32)
    assert check(l1, A950, ONE, ones, zero, "mean").tolist() == [0.25] * 4
    assert check(smooth_l1, A950, ONE, zero, ones, "mean", 1).tolist() == [-1] * 4
    assert check(soft_margin, A950, ONE, zero, ones, "mean").tolist() == [-0.125] * 4


def test_a_float16_mean_over_100_000_terms_keeps_its_factor():
    x = np.ones(100_000, np.float16)
    assert (check(l1, A2, np.float16([1000]), x, -x, "mean") == np.float16(0.01)).all()


@pytest.mark.parametrize("soc", [A2, A950])
@pytest.mark.parametrize("gradient", [ONE, np.ones(4, np.float32)])
def test_beta_of_zero_or_nearly(soc, gradient):
    x, zero = np.float32([0, 2.0**-140, -3, np.nan]), np.zeros(4, np.float32)
    assert_same_bits(check(smooth_l1, soc, gradient, x, zero, 0, 0), np.float32([0, 1, -1, np.nan]))
    nearly = check(smooth_l1, soc, gradient, x, zero, 0, 2.0**-139)
    assert_same_bits(nearly, np.float32([0, 0.5, -1, np.nan]))


def test_soft_margin_is_nan_where_the_exponential_overflows():
    assert_same_bits(
        check(soft_margin, A2, ONE, np.float32([-80, -89]), ONE, 0), np.float32([-1, np.nan])
    )


@each_op
def test_empty_tensors_launch_nothing(op):
    empty = np.empty((3, 0), np.float32)
    with sim.Device() as device:
        assert op(ONE, empty, empty, "mean", *EXTRAS[op]).shape == (3, 0)
    assert device.launches == []


@each_op
def test_refusals(op):
    x, extras = random((2, 3)), EXTRAS[op]
    assert refusal(op, A2, x, None, x, 0, *extras).status == 161001
    for soc, args, out in [
        ("310B", (x, x, x, 0), None),
        ("910", (*[random(3, "bfloat16")] * 3, 0), None),
        (A2, (x, x, x, 3), None),
        (A2, (x, x, x, "max"), None),
        (A2, (x, x.T, x, 0), None),
        (A2, (x.astype(np.float64), x, x, 0), None),
        (A2, (np.ones((1,) * 9, np.float32), x, x, 0), None),
        (A2, (x, x, x, 0), np.empty(6, np.float32)),
        (A2, (x, x, x, 0), np.empty((2, 3), np.int32)),
    ]:
        assert refusal(op, soc, *args, *extras, out=out).status == 161002


@pytest.mark.parametrize("beta", [-1e-3, np.nan])
def test_a_bad_beta_is_refused(beta):
    assert "beta must be 0 or more" in str(refusal(smooth_l1, A2, ONE, ONE, ONE, 0, beta))


@pytest.mark.parametrize("op", [smooth_l1, soft_margin], ids=lambda op: op.name)
def test_rank_0_inputs_need_strict_off(op):
    scalar = ONE.reshape(())
    check(op, A950, scalar, ONE, -ONE, 1, *EXTRAS[op])
    args = scalar, scalar, ONE, 1
    assert "strict=False" in str(refusal(op, A950, *args, *EXTRAS[op]))
    assert check(op, A950, scalar, scalar, scalar, 1, *EXTRAS[op], strict=False).shape == ()


def test_the_soft_margin_tiling_on_950():
    plan = tiling.plan("soft_margin_loss_grad", [sim.Spec((6, 50, 400), "f32")] * 3, soc=A950)
    names = ("per_buf_bytes", "axis", "a_i", "a_o", "a_i_tail", "total_tiles", "num_cores")
    assert [plan.fields[name] for name in names] == [31744, 2, 19, 3, 12, 18, 18]
    assert plan.fields["input_strides"][0] == (0, 20000, 400, 1)


def test_soft_margin_shrinks_its_tiles_for_double_buffers():
    x = random(20_000)
    check(soft_margin, A950, x, x, x, "sum", tiling={"buffers": 2})


@pytest.mark.parametrize("op", ["l1_loss_grad", "smooth_l1_loss_grad_v2"])
@pytest.mark.parametrize(("gradient", "tile"), [((1 << 22,), 4864), ((), 5760)])
def test_a_scalar_gradient_leaves_room_for_larger_tiles(op, gradient, tile):
    inputs = [sim.Spec(1 << 22, "f16")] * 2
    inputs.insert(0 if op == "l1_loss_grad" else 2, sim.Spec(gradient, "f16"))
    plan = tiling.plan(op, inputs, soc=A950)
    assert (plan.fields["ubFormer"], plan.fields["reduceElts"]) == (tile, 2.0**-22)


def test_the_vendors_tiling_cases(cases):
    names = {"l1_loss_grad", "smooth_l1_loss_grad_v2", "soft_margin_loss_grad"}
    assert tiling_mismatches(cases, "loss-optim*.jsonl", names) == {}
