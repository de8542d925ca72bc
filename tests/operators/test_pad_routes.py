"""The pad gradients' contracts, routes and tilings, which need no values."""

import numpy as np
import pytest
from support import A2, A950, assert_clean, random, tiling_mismatches

import ascend_sim as sim
from ascend_sim import ops, tiling
from ascend_sim.kernels import pad_v4_grad
from ascend_sim.tiling.pad_v3_grad import infer_shape

A2_OPERATORS = {
    "pad_v4_grad",
    "pad_v3_grad_replicate",
    "pad_v3_grad_replication",
    "reflection_pad3d_grad",
}


def call(name, dtype, shape, padding):
    """Call an entry point shape-only."""
    sums = [sum(padding[index : index + 2]) for index in range(0, len(padding), 2)][::-1]
    padded = np.add(shape, [0] * (len(shape) - len(sums)) + sums)
    op = getattr(ops, f"{name}_pad{len(sums)}d_backward")
    return op(sim.Spec(padded, dtype), sim.Spec(shape, dtype), padding)


def test_every_vendor_tiling_case_matches(cases):
    assert tiling_mismatches(cases, "pad*.jsonl", A2_OPERATORS) == {}


@pytest.mark.parametrize(
    ("soc", "name", "dtype", "padding", "expected"),
    [
        (A2, "reflection", "float32", (1, 3000), "pad_v4_grad"),
        (A2, "reflection", "float16", (1, 1), "cast pad_v4_grad cast"),
        (A2, "reflection", "float16", (1, 3001), "aicpu"),
        (A2, "reflection", "float32", (1, -1), "aicpu"),
        (A2, "reflection", "float64", (1, 1), "aicpu"),
        (A2, "reflection", "bfloat16", (7, 7, 7, 7), "cast pad_v4_grad cast"),
        (A2, "reflection", "float16", (8, 1, 1, 1), "cast aicpu cast"),
        (A2, "reflection", "float32", (8, 1, 0, 0), "pad_v4_grad"),
        (A2, "reflection", "bfloat16", (1, 1, 1, 1, -1, 7), "reflection_pad3d_grad"),
        (A2, "reflection", "bfloat16", (1, 1, 1, 1, 1, 8), "cast aicpu cast"),
        (A2, "replication", "float32", (7199, 0), "pad_v3_grad_replicate"),
        (A2, "replication", "float32", (7200, 0), "aicpu"),
        (A2, "replication", "float16", (1, 1, 1, 1), "pad_v3_grad_replicate"),
        (A2, "replication", "bfloat16", (1, 1, 1, 1), "cast pad_v3_grad_replicate cast"),
        (A2, "replication", "complex64", (1, 1, 1, 1), "aicpu"),
        ("A3", "replication", "float16", (9, 9, 9, 9, 9, 9), "pad_v3_grad_replication"),
        (A950, "replication", "float32", (7200, 0), "pad_v3_grad"),
        (A950, "replication", "float32", (8, 1, 1, 1), "aicpu"),
        (A950, "reflection", "float16", (1, 1, 1, 1), "cast pad_v3_grad cast"),
        (A950, "reflection", "float16", (1, 1, 1, 1, 1, 1), "pad_v3_grad"),
        ("310P", "replication", "float16", (0, 0, 1, 1), "aicpu"),
        ("910", "reflection", "bfloat16", (1, 1, 1, 1), "aicpu"),
        ("310P", "replication", "float16", (1, 1, 1, 1, 1, 1), "aicpu"),
    ],
)
def test_routes(soc, name, dtype, padding, expected):
    shape = (2, *(9, 9, 3100)[-len(padding) // 2 :])
    with sim.Device(soc, timing=True) as device:
        assert call(name, dtype, shape, padding) == sim.Spec(shape, dtype)
    names = [launch.name if launch.unit == "aiv" else launch.unit for launch in device.launches]
    assert names == expected.split()
    assert_clean(device)


@pytest.mark.parametrize("soc", ["310P", "910"])
@pytest.mark.parametrize(
    ("dtype", "plane", "unit"),
    [
        ("float32", (800, 1500), "aiv"),
        ("float32", (801, 1500), "aicpu"),
        ("float32", (800, 1501), "aicpu"),
        ("float16", (950, 3000), "aiv"),
        ("float16", (951, 3000), "aicpu"),
    ],
)
def test_older_chips_fold_only_small_planes_on_the_vector_cores(soc, dtype, plane, unit):
    with sim.Device(soc) as device:
        call("replication", dtype, (1, plane[0] - 2, plane[1] - 2), (1, 1, 1, 1))
    assert [launch.unit for launch in device.launches] == [unit]


def test_310b_lacks_the_family():
    with sim.Device("310B"), pytest.raises(sim.AclnnError, match="does not have it"):
        call("reflection", "float32", (1, 4), (1, 1))


@pytest.mark.parametrize(
    ("name", "dtype", "shape", "padding", "words"),
    [
        ("reflection", "int32", (1, 4), (1, 1), "grad_output is int32"),
        ("reflection", "float32", (1, 4), (4, 0), r"\(4, 0\).*extent 4"),
        ("reflection", "float32", (4,), (1, 1), "rank must be 2 or 3"),
        ("reflection", "bfloat16", (1, 9, 9), (8, 1, 1, 1), r"exceed 7.*\(8, 1, 1, 1\)"),
        ("replication", "bfloat16", (1, 9, 9), (-1, 1, 0, 0), "no pad may be negative"),
        ("replication", "float32", (0, 4), (1, 1), "is empty"),
        ("replication", "float32", (2, 1, 0), (1, 1), "is empty"),
        ("reflection", "float32", (0, 2, 2, 2), (1,) * 6, "is empty"),
    ],
)
def test_entry_points_refuse(name, dtype, shape, padding, words):
    with pytest.raises(sim.AclnnError, match=words) as refusal:
        call(name, dtype, shape, padding)
    assert refusal.value.status == 161002


@pytest.mark.parametrize(("name", "shape"), [("reflection", (0, 4)), ("replication", (0, 2, 4))])
def test_an_empty_batch_launches_nothing(name, shape):
    with sim.Device() as device:
        assert call(name, "float16", shape, (1, 1)).shape == shape
    assert device.launches == []


def test_a_wholly_cropped_input_gets_zeros():
    assert ops.pad_v3_grad(random((2, 0)), (0, 0, -1, -2), "constant").tolist() == [[0] * 3] * 2


@pytest.mark.parametrize(
    ("shape", "paddings", "mode", "status", "words"),
    [
        ((6,), (1, 1), "wrap", 161002, "'wrap', not one of constant"),
        ((6,), (3, 0), "reflect", 161002, r"\(3, 0\) are too large.*axis of 3"),
        ((7,), (4, 0), "symmetric", 161002, "too large for symmetric"),
        ((2,), (1, 1), "edge", 161002, "axis of 0"),
        ((5,), (3, -2), "circular", 161002, "to 2 elements"),
        ((1,) * 6, (0,) * 12, "edge", 161002, "rank 6.* takes 5"),
        ((6,), sim.Spec(2, "int64"), "edge", 161002, "must have values"),
        ((6,), (1, 1, 1), "edge", 561001, "needs 2 values, not 3"),
        ((6,), (0.5, 1), "edge", 561001, "paddings is float64"),
        ((6,), "ab", "edge", 561001, "must be integers"),
        ((6,), (4, 3), "constant", 561001, r"\(4, 3\) exceed the extent 6"),
        ((), (), "constant", 561001, "at least one axis"),
    ],
)
def test_pad_v3_grad_refuses(shape, paddings, mode, status, words):
    with pytest.raises(sim.AclnnError, match=words) as refusal:
        ops.pad_v3_grad(sim.Spec(shape, "float32"), paddings, mode)
    assert refusal.value.status == status


def test_shape_inference_keeps_unknowns():
    assert infer_shape((-1, 8), (1, 1, 2, -1)) == (-1, 7)
    assert infer_shape((5, 8), (1, 2, 0, 3), paddings_contiguous=False) == (4, 3)
    assert infer_shape((5, 8), sim.Spec(4, "int32")) == (-1, -1)
    assert infer_shape((-2,), (1, 1)) == (-2,)


def test_a_key_with_no_kernel_is_refused_at_dispatch():
    attrs = {"paddings": (0, 0, 0, 0, 1, 1, 1, 1), "mode": "edge"}
    plan = tiling.plan("pad_v4_grad", [sim.Spec((1, 1, 9, 9), "float32")], attrs=attrs)
    with pytest.raises(sim.TilingError, match="no kernel for the tiling key 12"):
        pad_v4_grad.dispatch(plan)


def test_a_workspace_past_32_bits_does_not_wrap():
    x, attrs = sim.Spec((2, 6, 7, 268, 67873), "float16"), {"paddings": (0,) * 8 + (1, 33083)}
    plan = tiling.plan("reflection_pad3d_grad", [x], attrs=attrs, soc=sim.soc(A2, cores=64))
    assert plan.workspace_bytes == 4743954432


@pytest.mark.parametrize(
    ("knobs", "words"),
    [
        ({"tile_elems": 20000}, "UB overflow"),
        ({"tile_elems": 8}, "at least 32 elements"),
        ({"buffers": 3}, "1 or 2 buffers"),
        ({"template": "general"}, "is mini or folds, not general"),
    ],
)
def test_illegal_knobs_are_refused_with_the_reason(knobs, words):
    with sim.Device(tiling=knobs), pytest.raises(sim.TilingError, match=words):
        call("reflection", "float32", (1, 9, 9), (1, 1, 1, 1))
