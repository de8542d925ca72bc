import numpy as np
import pytest
from elementwise_support import check, draw_knobs, dtypes_on, plan_of, refusal, run, with_specials
from hypothesis import given, settings
from hypothesis import strategies as st
from support import A2, A950, assert_same_bits, random, tiling_mismatches

import ascend_sim as sim
from ascend_sim import ops, tiling

FAMILIES = ("950", "A3", "A2", "910")
ONE = np.ones(1, np.float32)

matrices = st.tuples(st.sampled_from([1, 3, 100, 2500]), st.sampled_from([1, 2, 7, 100]))
vocabularies = st.tuples(st.integers(1, 3), st.sampled_from([257, 5000, 70_001]))
images = st.tuples(
    st.integers(1, 3), st.sampled_from([1, 3, 21]), st.integers(1, 50), st.integers(1, 60)
)
deep_images = st.tuples(st.integers(1, 2), st.just(700), st.integers(1, 3), st.integers(1, 70))


def arguments(shape, dtype="float32", reduction=1, ignored=-100, index="int64", draw=random):
    classes, positions = shape[1], shape[:1] + shape[2:]
    target = np.random.default_rng(0).integers(0, min(classes, np.iinfo(index).max), positions)
    gradient = draw(() if reduction else positions, dtype, 1)
    x, weight, total = np.empty(shape, gradient.dtype), draw(classes, dtype, 2), random(1, dtype, 3)
    return [gradient, x, target.astype(index), weight, reduction, ignored, total]


def op_for(shape):
    return ops.nll_loss2d_backward if len(shape) == 4 else ops.nll_loss_backward


@pytest.mark.numeric
@pytest.mark.parametrize("family", FAMILIES)
@settings(max_examples=50)
@given(
    shape=matrices | vocabularies | images | deep_images,
    reduction=st.integers(0, 2),
    ignored=st.sampled_from([-100, 0, 1]),
    index=st.sampled_from(["int64", "int32", "uint8"]),
    data=st.data(),
)
def test_any_shape_under_any_legal_knobs(family, shape, reduction, ignored, index, data):
    dtype = data.draw(st.sampled_from(dtypes_on(family)))
    args = arguments(shape, dtype, reduction, ignored, index, with_specials)
    check(op_for(shape), family, *args, tiling=draw_knobs(data, op_for(shape), family, *args))


@pytest.mark.parametrize("shape", [(30, 7), (2, 5, 3, 4)])
@pytest.mark.parametrize("reduction", [0, 1, 2])
@pytest.mark.parametrize("soc", [A2, A950])
def test_it_equals_pytorch(shape, reduction, soc):
    torch = pytest.importorskip("torch")
    op, args = op_for(shape), arguments(shape, reduction=reduction, ignored=2)
    tensors = [torch.tensor(arg) if isinstance(arg, np.ndarray) else arg for arg in args]
    expected = getattr(torch.ops.aten, op.name)(*tensors)
    assert torch.equal(run(op, soc, *tensors), expected)
    assert not op._traits.reference(*args).misses(expected.numpy()).any()


@pytest.mark.parametrize("family", FAMILIES)
def test_a_vocabulary_of_152_064_classes(family):
    args = arguments((5, 152_064), "float16")
    args[2][:2] = 0, 152_063
    assert np.count_nonzero(check(ops.nll_loss_backward, family, *args)) == 5


@pytest.mark.parametrize("soc", [A2, A950])
def test_ignored_rows_are_zero_even_when_the_total_weight_is(soc):
    x, weight = np.empty((2, 2), np.float32), np.ones(2, np.float32)
    for target, expected in [([-100, -100], [0, 0]), ([-100, 1], [0, -np.inf])]:
        result = check(
            ops.nll_loss_backward, soc, ONE, x, np.array(target), weight, 1, -100, ONE * 0
        )
        assert_same_bits(result, np.float32([[0, 0], expected]))


@pytest.mark.parametrize("soc", [A2, A950])
@pytest.mark.parametrize("target", [np.array(2), np.array([2, 99, -5])])
def test_one_row_uses_only_its_first_target(soc, target):
    weight = np.float32([1, 2, 3])
    result = check(ops.nll_loss_backward, soc, ONE * 2, weight, target, weight, "none", -100, ONE)
    assert result.tolist() == [0, 0, -6]


@pytest.mark.parametrize("soc", [A2, A950])
def test_a_class_out_of_range_is_named_and_nothing_is_written(soc):
    args, out = arguments((2, 5, 3, 4)), np.ones((2, 5, 3, 4), np.float32)
    args[2][1, 2, 0] = 5
    error = refusal(ops.nll_loss2d_backward, soc, *args, out=out, strict=False)
    assert (error.status, "target[1, 2, 0] is 5" in str(error), out.all()) == (161002, True, True)

    args = arguments((4, 5))
    args[2][[1, 3]] = -1, 1 << 40
    assert "target[1] is -1" in str(refusal(ops.nll_loss_backward, soc, *args))
    skipped = check(ops.nll_loss_backward, soc, *args, strict=False)
    assert skipped.any(axis=1).tolist() == [True, False, True, False]


@pytest.mark.parametrize("shape", [(4, 5), (2, 5, 3, 4)])
def test_refusals(shape):
    op = op_for(shape)
    for position, wrong in [
        (0, random(2)),
        (0, random(1, "float16")),
        (1, np.empty((4, 5, 6), np.float32)),
        (2, np.zeros(3, np.int64)),
        (2, arguments(shape)[2].astype(np.int16)),
        (3, random(4)),
        (4, 3),
        (5, 1 << 63),
        (6, random(2)),
    ]:
        args = arguments(shape)
        args[position] = wrong
        assert refusal(op, A2, *args).status == 161002
        args[position] = None
        assert refusal(op, A2, *args).status == 161001
    assert "does not have it" in str(refusal(op, "310P", *arguments(shape)))


def test_only_the_matrix_form_casts_its_output():
    args = arguments((4, 5))
    narrow = run(ops.nll_loss_backward, A2, *args, out=np.empty((4, 5), np.float16))
    assert_same_bits(narrow, ops.nll_loss_backward(*args).astype(np.float16))
    out = np.empty((2, 5, 3, 4), np.float16)
    assert refusal(ops.nll_loss2d_backward, A2, *arguments(out.shape), out=out).status == 161002


@pytest.mark.parametrize("shape", [(0, 5), (2, 5, 0, 4)])
def test_empty_tensors_launch_nothing(shape):
    with sim.Device() as device:
        assert op_for(shape)(*arguments(shape)).shape == shape
    assert device.launches == []


def test_the_tiling_on_950():
    plan = plan_of(ops.nll_loss_backward, A950, *arguments((3000, 7)))
    names = ("blockPerCore", "blockTailCore", "veryImportantProcessCoreNums")
    assert [plan.template, plan.block_dim, *map(plan.fields.get, names)] == ["simt", 64, 328, 8, 3]
    inputs = [sim.Spec((3, 7), "f32"), sim.Spec(1, "f32"), sim.Spec(3, "i64")]
    with pytest.raises(sim.TilingError, match="is boxes, not simt"):
        tiling.plan("nll_loss_grad", inputs, soc=A2, knobs={"template": "simt"})


def test_the_vendors_tiling_cases(cases):
    assert tiling_mismatches(cases, "loss-optim*.jsonl", {"nll_loss_grad"}) == {}
