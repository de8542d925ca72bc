import itertools

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support import (
    A2,
    A950,
    FLOATS,
    assert_clean,
    assert_matches_reference,
    assert_same_bits,
    random,
    tiling_mismatches,
)

import ascend_sim as sim
from ascend_sim import ops, tiling


def operator_for(padding):
    return ops.circular_pad2d_backward if len(padding) == 4 else ops.circular_pad3d_backward


def pairs_of(padding, rank):
    pairs = list(zip(padding[::2], padding[1::2], strict=True))[::-1]
    return [(0, 0)] * (rank - len(pairs)) + pairs


def problem(shape, padding, dtype="float32"):
    pads = pairs_of(padding, len(shape))
    gradient = random([extent + sum(pad) for extent, pad in zip(shape, pads, strict=True)], dtype)
    return gradient, np.zeros(shape, gradient.dtype), padding


def images(size, leading, trailing):
    """Return (slice of y, slice of x) for the own elements, the leading pad and the trailing."""
    first, end = max(-leading, 0), size - max(-trailing, 0)
    leading, trailing = max(leading, 0), max(trailing, 0)
    body_end = leading + end - first
    return [
        (slice(first, end), slice(leading, body_end)),
        (slice(end - leading, end), slice(0, leading)),
        (slice(first, first + trailing), slice(body_end, body_end + trailing)),
    ]


def model_of_a2(gradient, shape, padding):
    """Fold rows, then columns, then depth in float32, and round once, ties away from zero."""
    values = gradient.astype(np.float32)
    pads = pairs_of(padding, len(shape))
    for axis in (-2, -1, -3):
        values = np.moveaxis(values, axis, 0)
        folded = np.zeros((shape[axis], *values.shape[1:]), np.float32)
        for target, source in images(shape[axis], *pads[axis]):
            folded[target] += values[source]
        values = np.moveaxis(folded, 0, axis)
    if gradient.dtype == np.float32:
        return values
    even = values.astype(gradient.dtype)
    mirrored = 2 * values.astype(np.float64) - even.astype(np.float64)
    is_tie = mirrored.astype(gradient.dtype).astype(np.float64) == mirrored
    is_further = np.abs(mirrored) > np.abs(even.astype(np.float64))
    return np.where(is_tie & is_further, mirrored.astype(gradient.dtype), even)


def model_of_950(gradient, shape, padding):
    """Add each source in turn in float32, outermost axis slowest, and round once to even."""
    sums = np.zeros(shape, np.float32)
    axes = [
        images(size, *pad) for size, pad in zip(shape, pairs_of(padding, len(shape)), strict=True)
    ]
    for choice in itertools.product(*axes):
        targets, sources = zip(*choice, strict=True)
        sums[targets] += gradient[sources].astype(np.float32)
    return sums.astype(gradient.dtype)


@st.composite
def problems(draw, widths):
    extents = [draw(widths), draw(st.integers(1, 40))] + [draw(st.integers(1, 5))] * draw(
        st.booleans()
    )
    may_crop = draw(st.booleans())
    padding = []
    for extent in extents:
        first = draw(st.integers(-(extent - 1) * may_crop, extent - 1))
        kept = extent + min(first, 0)
        least = max(first - extent, 1 - kept) * may_crop
        second = draw(st.integers(least, min(kept, extent - 1)))
        padding += draw(st.permutations([first, second]))
    batch = draw(st.lists(st.integers(1, 3), min_size=1, max_size=2))
    return (*batch, *extents[::-1]), tuple(padding)


def run_and_check(soc, shape, padding, dtype, **options):
    arguments = problem(shape, padding, dtype)
    with sim.Device(soc, **options) as device:
        result = operator_for(padding)(*arguments)
    model = model_of_950 if device.soc.family == "950" else model_of_a2
    assert_same_bits(result, model(arguments[0], shape, padding))
    assert_matches_reference(operator_for(padding), result, *arguments)
    assert_clean(device)
    return device.launches[-1].plan


@pytest.mark.numeric
@pytest.mark.parametrize(
    ("name", "widths", "ub_sizes", "templates"),
    [
        (A2, st.integers(1, 150), [6144, 16384, 196352, 196608], {"small", "big"}),
        (
            A950,
            st.integers(1, 150) | st.integers(1000, 2500),
            [8192, 253952],
            {"simt", "huge_width"},
        ),
    ],
)
def test_values_follow_the_summation_order_and_tie_rule(name, widths, ub_sizes, templates):
    reached = set()

    @settings(max_examples=150)
    @given(problems(widths), st.sampled_from(FLOATS), st.integers(1, 64), st.sampled_from(ub_sizes))
    @example(((2, 3, 5, 9), (2, 1, 1, 2)), "float16", 48, ub_sizes[-1])
    def check(case, dtype, cores, ub_bytes):
        soc = sim.soc(name, cores=cores, ub_bytes=ub_bytes)
        reached.add(run_and_check(soc, *case, dtype).template)

    check()
    assert reached == templates


def test_every_vendor_tiling_case_matches(cases):
    assert tiling_mismatches(cases, "pad*.jsonl", {"circular_pad_grad", "pad_v3_grad"}) == {}


@pytest.mark.parametrize(
    ("dtype", "ub_bytes", "cap"),
    [
        ("float32", 196608, 24576),
        ("float16", 196608, 16384),
        ("bfloat16", 196608, 16384),
        ("float32", 196352, 24544),
        ("float16", 196352, 16362),
    ],
)
def test_the_width_cap_follows_from_the_ub_and_950_has_none(dtype, ub_bytes, cap):
    soc = sim.soc(A2, ub_bytes=ub_bytes)
    run_and_check(soc, (1, 2, cap - 3), (1, 1, 1, 0), dtype)
    with pytest.raises(sim.TilingError) as refusal:
        run_and_check(soc, (1, 2, cap - 2), (1, 1, 1, 0), dtype)
    assert refusal.value.status == 561002
    for words in (
        f"{cap} wide",
        f"narrower than {cap}",
        f"{ub_bytes} bytes",
        "950 has no such cap",
    ):
        assert words in str(refusal.value)
    run_and_check(A950, (1, 2, cap - 2), (1, 1, 1, 0), dtype)


@pytest.mark.parametrize("soc", [A2, A950])
@pytest.mark.parametrize(
    ("padding", "expected"),
    [((3, 0), [4, 6, 8, 10]), ((2, 0), [3, 4, 6, 8]), ((1, -1), [2, 3, 5, 0])],
)
def test_one_sided_and_opposite_pads_follow_pytorch(soc, padding, expected):
    gradient = np.arange(1, 5 + sum(padding), dtype=np.float32).reshape(1, 1, -1)
    with sim.Device(soc):
        result = ops.circular_pad2d_backward(gradient, np.zeros((1, 1, 4), "f4"), (*padding, 0, 0))
    assert result.ravel().tolist() == expected


def test_strips_of_a_tall_small_plane_are_chunked():
    assert run_and_check(A2, (1, 2000, 6), (1, 1, 0, 0), "float32").template == "small"


@pytest.mark.parametrize(
    ("gradient", "x", "padding", "words"),
    [
        (("float32", 1, 1, 9), ("float32", 1, 1, 4), (5, 0, 0, 0), r"\(5, 0\).*extent 4"),
        (("float32", 1, 1, 8), ("float32", 1, 1, 4), (4, 0, 0, 0), r"\(4, 0\).*extent 4"),
        (("float32", 1, 1, 12), ("float32", 1, 1, 4), (7, 1, 0, 0), r"\(7, 1\).*extent 4"),
        (("float32", 1, 1, 5), ("float32", 1, 1, 4), (3, -2, 0, 0), "to 2 elements"),
        (("int32", 1, 1, 4), ("int32", 1, 1, 4), (0, 0, 0, 0), "grad_output is int32"),
        (("float16", 1, 1, 4), ("float32", 1, 1, 4), (0, 0, 0, 0), "float32, but .* float16"),
        (("float32", 1, 4), ("float32", 1, 4), (0, 0, 0, 0), "rank must be 3 or 4"),
        (("float32", 1, 1, 1, 4), ("float32", 1, 1, 4), (0, 0, 0, 0), "differ in rank"),
        (("float32", 1, 1, 4), ("float32", 1, 1, 4), (0, 0), "must have 4 values"),
        (("float32", 1, 1, 4), ("float32", 1, 1, 4), (0.5, 0, 0, 0), "sequence of integers"),
        (("float32", 2, 1, 4), ("float32", 1, 1, 4), (0, 0, 0, 0), r"gives \(1, 1, 4\)"),
        (("float32", 1, 0, 1, 4), ("float32", 1, 0, 1, 4), (0, 0, 0, 0), "is empty"),
    ],
)
def test_bad_arguments_are_refused_and_leave_out_untouched(gradient, x, padding, words):
    out = np.full(x[1:], 7, x[0])
    with pytest.raises(sim.AclnnError, match=words) as refusal:
        ops.circular_pad2d_backward(
            np.ones(gradient[1:], gradient[0]), out.copy(), padding, out=out
        )
    assert refusal.value.status == 161002
    assert (out == 7).all()


@pytest.mark.parametrize(("padding", "status"), [((1,) * 4, 161001), ((1,) * 6, 561103)])
def test_a_null_argument_has_each_entry_points_own_status(padding, status):
    with pytest.raises(sim.AclnnError, match="grad_output is None") as refusal:
        operator_for(padding)(None, np.zeros((1, 2, 2, 2), "f4"), padding)
    assert refusal.value.status == status


@pytest.mark.parametrize("soc", ["310B", "310P", "910"])
def test_older_chips_lack_it(soc):
    with sim.Device(soc), pytest.raises(sim.AclnnError, match="950, A2, A3 do"):
        ops.circular_pad2d_backward(*problem((1, 2, 2), (1, 1, 1, 1)))


def test_an_empty_batch_launches_nothing():
    with sim.Device() as device:
        result = ops.circular_pad2d_backward(*problem((0, 3, 4, 4), (1, 1, 1, 1)))
    assert (result.shape, device.launches) == ((0, 3, 4, 4), [])


def test_strided_tensors_work_and_gaps_in_out_are_kept():
    gradient, x, padding = problem((2, 4, 6), (1, 2, 1, 0))
    backing = np.full((2, 4, 12), 7, np.float32)
    out = backing[..., ::2]
    assert ops.circular_pad2d_backward(np.asfortranarray(gradient), x, padding, out=out) is out
    assert_same_bits(out, model_of_a2(gradient, x.shape, padding))
    assert (backing[..., 1::2] == 7).all()


@pytest.mark.parametrize("soc", [A2, A950])
def test_a_shape_only_call_takes_the_same_time_and_returns_a_spec(soc):
    gradient, x, padding = problem((3, 6, 16000), (2, 2, 1, 1))
    with sim.Device(soc, timing=True) as device:
        ops.circular_pad2d_backward(gradient, x, padding)
        specs = [sim.Spec(tensor.shape, tensor.dtype) for tensor in (gradient, x)]
        assert ops.circular_pad2d_backward(*specs, padding) == specs[1]
    assert device.launches[0].time_us == device.launches[1].time_us > 0
    assert_clean(device)


@pytest.mark.parametrize("soc", [A2, A950])
def test_debug_mode_gives_the_same_values(soc):
    run_and_check(sim.soc(soc, cores=2), (2, 3, 4, 5), (2, 1, 1, -1, 1, 1), "float16", debug=True)


@pytest.mark.parametrize(("soc", "width"), [(A2, 300), (A950, 20000)])
@given(data=st.data())
@settings(max_examples=20)
def test_any_legal_knobs_give_the_right_values(soc, width, data):
    shape, padding = (3, 5, width), (3, 2, 1, 2)
    default = run_and_check(soc, shape, padding, "float32")
    # A2's huge_width adds in another order, and has tests of its own.
    choices = default.knobs | ({"template": ["small", "big"]} if soc == A2 else {})
    knobs = {name: data.draw(st.sampled_from(values)) for name, values in choices.items()}
    if knobs["template"] in ("simt", "small"):
        del knobs["tile_elems"], knobs["buffers"]
    assert run_and_check(soc, shape, padding, "float32", tiling=knobs).origin == "custom"


@pytest.mark.parametrize(
    ("shape", "dtype", "mode", "pads", "expected"),
    [
        ((4, 66, 40004), "float32", "circular", (0, 0, 1, 1, 2, 2), (4, 64, 2, 16376, 12, 768)),
        ((100004,), "float16", "circular", (2, 2), (4, 48, 0, 2084, 1, 48)),
        ((6, 20004), "float32", "reflect", (1, 1, 2, 2), (2, 52, 1, 1539, 1, 52)),
        ((10, 8000), "float32", "symmetric", (1, 1, 3, 3), (3, 56, 1, 1142, 1, 56)),
        ((32, 130, 130), "float16", "reflect", (0, 0, 1, 1, 1, 1), (34, 64, 1, 64, 1, 64)),
        ((64, 34, 34), "float32", "reflect", (0, 0, 1, 1, 1, 1), (66, 64, 0, 1, 1, 64)),
    ],
)
def test_950_tilings(shape, dtype, mode, pads, expected):
    attrs = {"mode": mode, "paddings": pads}
    soc = sim.soc(A950, ub_bytes=262144)
    plan = tiling.plan("pad_v3_grad", [sim.Spec(shape, dtype)], attrs=attrs, soc=soc)
    cut = [plan.fields[name] for name in ("ubAxis", "ubFactor", "ubPerCount", "ubTotalCount")]
    assert (plan.tiling_key, plan.block_dim, *cut) == expected


@pytest.mark.parametrize("soc", [A2, A950])
@pytest.mark.parametrize("dtype", FLOATS)
def test_torch_tensors_give_pytorchs_gradient(soc, dtype):
    torch = pytest.importorskip("torch")
    padding = (2, -1, 1, 3, 1, 1)
    x = torch.zeros(2, 3, 4, 5, 6, dtype=getattr(torch, dtype), requires_grad=True)
    y = torch.nn.functional.pad(x, padding, mode="circular")
    gradient = torch.randint(-8, 9, y.shape, generator=torch.manual_seed(0)).to(x.dtype)
    with sim.Device(soc):
        result = ops.circular_pad3d_backward(gradient, x, padding)
    assert torch.equal(result, torch.autograd.grad(y, x, gradient)[0])
