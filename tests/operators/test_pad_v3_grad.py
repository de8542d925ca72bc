"""Values: every mode, on every family and template."""

import importlib
import itertools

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
    assert_same_bits,
    numpy_dtype,
    random,
)

import ascend_sim as sim
from ascend_sim import ops

MODES = ("constant", "edge", "reflect", "symmetric", "circular")
ENTRY_POINTS = [(family, axes) for family in ("reflection", "replication") for axes in (1, 2, 3)]


def gradient_for(shape, pads, dtype="float32"):
    return random([extent + sum(pad) for extent, pad in zip(shape, pads, strict=True)], dtype)


def forward(values, pads, mode):
    """Pad with NumPy. A negative pad crops: before a wrap, and after any other mode."""
    added = np.maximum(pads, 0)
    crops = [slice(max(-leading, 0), min(trailing, 0) or None) for leading, trailing in pads]
    if mode == "circular":
        return np.pad(values[tuple(crops)], added, "wrap")
    return np.pad(values, added, mode)[tuple(crops)]


def run_and_check(soc, shape, pads, mode, dtype="float32", **options):
    x = gradient_for(shape, pads, dtype)
    with sim.Device(soc, **options) as device:
        y = ops.pad_v3_grad(x, pads, mode)
    assert_matches_reference(ops.pad_v3_grad, y, x, pads, mode)
    assert_clean(device)
    if dtype == "float32":
        probe = random(shape, "float64", seed=1)
        terms = forward(probe, pads, mode) * x
        assert abs(np.sum(probe * y) - terms.sum()) <= 1e-6 * np.abs(terms).sum()
    return device.launches[-1] if device.launches else None


def template_of(launch):
    return launch and (launch.plan.template if launch.plan else launch.unit)


@st.composite
def pads_for(draw, extent, mode, largest=1000, may_crop=False):
    limit = {"constant": 9, "edge": 9, "reflect": extent - 1}.get(mode, extent)
    first = draw(st.integers(-(extent - 1) * may_crop, min(limit, largest)))
    kept = extent + min(first, 0)
    # 950 refuses a pad that is larger than the padded axis, and circular wraps only once.
    least = min(max(first, 1) - extent, 0) if first >= 0 else 1 - kept
    most = min(limit, largest, kept if mode == "circular" else limit)
    second = draw(st.integers(least * may_crop, most))
    return tuple(draw(st.permutations([first, second])))


@st.composite
def problems(draw, mode, extents, padded_axes=8, largest=1000, may_crop=True):
    shape = draw(extents)
    may_crop = may_crop and draw(st.booleans())
    pads = [
        draw(st.just((0, 0)) | pads_for(extent, mode, largest, may_crop))
        if axis >= len(shape) - padded_axes
        else (0, 0)
        for axis, extent in enumerate(shape)
    ]
    return shape, pads


def shapes(*axes):
    return st.tuples(*(st.integers(*bounds) for bounds in axes))


SMALL_SHAPES = st.builds(
    lambda outer, width: (*outer, width),
    st.lists(st.integers(1, 4), max_size=4),
    st.integers(1, 70),
)


@pytest.mark.parametrize("soc", [A950, A2, "310P", "910"])
@pytest.mark.parametrize("mode", MODES)
def test_every_mode_and_rank(soc, mode):
    if mode == "circular" and soc not in (A950, A2):
        with sim.Device(soc), pytest.raises(sim.AclnnError, match="no circular padding"):
            ops.pad_v3_grad(random(4), (1, 1), mode)
        return
    reached = set()

    @settings(max_examples=40)
    @given(st.data(), st.sampled_from(FLOATS), st.integers(1, 8), st.sampled_from([2, 5]))
    def check(data, dtype, cores, padded_axes):
        shape, pads = data.draw(problems(mode, SMALL_SHAPES, padded_axes))
        reached.add(run_and_check(sim.soc(soc, cores=cores), shape, pads, mode, dtype).unit)

    check()
    assert ("aiv" in reached) == (soc != A2 or mode not in ("constant", "symmetric"))
    padded_batch = run_and_check(soc, (3,) * 5, [(1, 2)] * 5, mode)
    assert padded_batch.unit == ("aiv" if soc == A950 else "aicpu")


@pytest.mark.numeric
@pytest.mark.parametrize("mode", ["reflect", "symmetric"])
def test_950_mirror_templates(mode):
    reached = set()
    large_shapes = st.one_of(
        shapes((50000, 60000)),
        shapes((5, 8), (10000, 12000)),
        shapes((700, 900), (70, 150)),
        shapes((50, 60), (30, 40), (33, 90)),
        shapes((12, 14), (12, 14), (20, 24), (18, 70)),
        shapes((6, 7), (6, 7), (6, 7), (8, 9), (29, 70)),
        shapes((12, 13), (12, 13), (12, 13), (12, 13), (3, 4)),
    )

    @given(
        problems(mode, large_shapes, largest=4, may_crop=False),
        st.sampled_from(FLOATS),
        st.integers(1, 64),
        st.sampled_from([32768, 253952]),
    )
    def check(case, dtype, cores, ub_bytes):
        soc = sim.soc(A950, cores=cores, ub_bytes=ub_bytes)
        reached.add(template_of(run_and_check(soc, *case, mode, dtype)))

    check()
    assert reached >= {"huge_width", "normal", "gather"}


@pytest.mark.parametrize("shape", [(40, 30, 50), (20, 30, 100), (3, 20000)])
def test_950_mirror_pads_may_be_as_large_as_their_axes(shape):
    run_and_check(A950, shape, [(extent - 1, extent) for extent in shape], "symmetric")


def sources(size, leading, trailing, mode):
    """Return the indices of x that each index of y sums, in 950's order."""
    origins = np.pad(np.arange(size), (leading, trailing), mode)
    order = list(range(len(origins)))
    if mode != "edge":
        order.sort(key=lambda index: not leading <= index < leading + size)
    return [[index for index in order if origins[index] == target] for target in range(size)]


@pytest.mark.parametrize(
    ("mode", "template"),
    [("edge", "simt"), ("reflect", "simt"), ("symmetric", "simt"), ("reflect", "huge_width")],
)
def test_950_sums_in_the_vendors_order(mode, template):
    shape, pads = (3, 4, 5), [(2, 2), (3, 1), (4, 3)]
    x = gradient_for(shape, pads)
    expected = np.zeros(shape, np.float32)
    axes = [sources(size, *pad, mode) for size, pad in zip(shape, pads, strict=True)]
    for target in np.ndindex(shape):
        for source in itertools.product(*map(list.__getitem__, axes, target)):
            expected[target] += x[source]
    with sim.Device(A950, tiling={"template": template}):
        assert_same_bits(ops.pad_v3_grad(x, pads, mode), expected)


def test_constant_copies_signed_zeros_at_rank_eight():
    x = np.full((3,) * 8, -0.0, np.float16)
    with sim.Device(A950):
        assert_same_bits(ops.pad_v3_grad(x, [1, 0] * 8, "constant"), x[(slice(1, None),) * 8])


@pytest.mark.parametrize("mode", ["reflect", "edge"])
@pytest.mark.parametrize("rank", [4, 5])
@given(data=st.data(), dtype=st.sampled_from(FLOATS), cores=st.integers(1, 8))
@settings(max_examples=40)
def test_a2_planes_and_volumes(mode, rank, data, dtype, cores):
    heights = st.integers(1, 40) | st.integers(130, 200)
    widths = st.integers(1, 40) | st.integers(130, 300) | st.integers(2100, 2200)
    extents = st.tuples(st.just(1), *[st.integers(1, 3)] * (rank - 3), heights, widths)
    shape, pads = data.draw(problems(mode, extents, rank - 2, largest=7, may_crop=rank == 5))
    assert run_and_check(sim.soc(A2, cores=cores), shape, pads, mode, dtype).unit == "aiv"


@pytest.mark.parametrize(
    ("modes", "shape", "rows", "columns", "template"),
    [
        ("reflect edge", (9, 20, 20), (2, 1), (1, 3), "mini"),
        ("reflect edge", (2, 140, 20), (2, 1), (0, 0), "h_only"),
        ("reflect edge", (2, 20, 300), (0, 0), (1, 3), "w_only"),
        ("reflect edge", (2, 20, 300), (2, 1), (1, 3), "short"),
        ("reflect edge", (2, 140, 20), (2, 1), (1, 3), "narrow"),
        ("reflect edge", (2, 140, 300), (2, 1), (1, 3), "general"),
        ("reflect", (2, 3, 20, 20), (2, 1), (1, 3), "small"),
        ("reflect", (2, 3, 20, 900), (2, 1), (1, 3), "flat"),
        ("reflect", (2, 3, 140, 140), (2, 1), (1, 3), "mid"),
        ("reflect", (2, 3, 40, 900), (2, 1), (1, 3), "big"),
        ("edge", (2, 3, 20, 20), (2, 1), (1, 3), "cubes"),
    ],
)
def test_each_a2_template(modes, shape, rows, columns, template):
    pads = [(0, 0), (0, 0), *[(1, 2)] * (len(shape) - 3), rows, columns]
    for mode, dtype in itertools.product(modes.split(), FLOATS):
        expected = "big" if template == "mid" and dtype != "float32" else template
        assert template_of(run_and_check(A2, (1, *shape), pads, mode, dtype)) == expected


def test_a2_one_row_template():
    pads = [(0, 0), (0, 0), (40, 30), (1, 2)]
    x = gradient_for((1, 2, 1, 70), pads)
    plan = sim.tiling.plan("pad_v3_grad_replicate", [x], attrs=attrs_of(pads, "edge"))
    assert plan.template == "one_row"
    assert_matches_reference(ops.pad_v3_grad, run_plan(plan, x, pads), x, pads, "edge")


def attrs_of(pads, mode):
    return {"paddings": np.ravel(pads).tolist(), "mode": mode}


def run_plan(plan, x, pads):
    """Launch the kernel of a plan that no entry point makes."""
    y = sim.empty([extent - sum(pad) for extent, pad in zip(x.shape, pads, strict=True)], x.dtype)
    dispatch = importlib.import_module(f"ascend_sim.kernels.{plan.op}").dispatch(plan)
    dispatch.kernel[plan.block_dim](x, y, np.zeros(1, np.uint8), *dispatch.arguments)
    return y


@pytest.mark.parametrize(
    ("soc", "shape", "mode"),
    [
        (A2, (2, 2, 9, 700), "reflect"),
        (A2, (2, 2, 70, 33), "edge"),
        (A2, (2, 2, 4, 9, 70), "reflect"),
        (A2, (2, 2, 4, 9, 70), "edge"),
        ("310P", (2, 2, 9, 515), "reflect"),
        ("910", (2, 2, 9, 515), "edge"),
        (A950, (1, 2, 4, 12000), "symmetric"),
        (A950, (1, 20, 30, 100), "reflect"),
        (A950, (1, 60, 30, 30), "reflect"),
    ],
)
@given(data=st.data(), dtype=st.sampled_from(FLOATS[:2]))
@settings(max_examples=12)
def test_any_legal_knobs_give_the_right_values(soc, shape, mode, data, dtype):
    pads = [(0, 0)] * 2 + [(2, 1), (3, 2), (1, 3)][5 - len(shape) :]
    default = run_and_check(soc, shape, pads, mode, dtype).plan
    is_own = "folds" in default.knobs.get("template", ()) and data.draw(st.booleans())
    if is_own:
        default = run_and_check(soc, shape, pads, mode, dtype, tiling={"template": "folds"}).plan
    knobs = {name: data.draw(st.sampled_from(values)) for name, values in default.knobs.items()}
    if is_own:
        knobs["template"] = "folds"
    if knobs.get("template") == "simt":
        knobs = {"template": "simt", "cores": knobs["cores"]}
    elif "tile_elems" in knobs and data.draw(st.booleans()):
        knobs["tile_elems"] = data.draw(st.integers(32, 200))
    assert run_and_check(soc, shape, pads, mode, dtype, tiling=knobs).plan.origin == "custom"


@pytest.mark.parametrize("soc", [A950, A2, "910"])
@pytest.mark.parametrize("mode", ["edge", "reflect"])
def test_debug_mode_gives_the_same_values(soc, mode):
    pads = [(0, 0), (0, 0), (2, 1), (1, 2)]
    run_and_check(sim.soc(soc, cores=2), (1, 2, 4, 9), pads, mode, "float16", debug=True)


@pytest.mark.parametrize("dtype", ["float64", "complex64", "complex128", "int8", "uint64"])
@pytest.mark.parametrize("mode", MODES)
def test_other_dtypes_run_on_the_aicpu(dtype, mode):
    pads = [(2, -1), (1, 2)]
    x = np.abs(9 * gradient_for((4, 5), pads)).astype(dtype)
    if x.dtype.kind == "c":
        x.imag = random(x.shape, seed=1)
    with sim.Device(A950) as device:
        y = ops.pad_v3_grad(x, pads, mode)
    assert [launch.unit for launch in device.launches] == ["aicpu"]
    assert_matches_reference(ops.pad_v3_grad, y, x, pads, mode)


@pytest.mark.parametrize("soc", [A2, A950])
@pytest.mark.parametrize("dtype", FLOATS)
def test_infinities_and_nans_stay_in_their_own_sums(soc, dtype):
    pads = [(0, 0), (0, 0), (2, 1), (3, 2)]
    x = gradient_for((4, 16, 30, 30), pads, dtype)
    x.flat[::37], x.flat[::41], x.flat[::43] = np.inf, -np.inf, np.nan
    for mode in ("edge", "reflect"):
        with sim.Device(soc):
            assert_matches_reference(ops.pad_v3_grad, ops.pad_v3_grad(x, pads, mode), x, pads, mode)


def test_both_layouts_and_any_container_give_the_same_pads():
    x = random((6, 9))
    expected = ops.pad_v3_grad(x, (1, 2, 3, 0))
    assert expected.shape == (3, 6)
    assert_same_bits(ops.pad_v3_grad(x, np.array([[1, 2], [3, 0]], np.int32)), expected)
    assert_same_bits(ops.pad_v3_grad(x, [1, 3, 2, 0], paddings_contiguous=False), expected)


@pytest.mark.parametrize("soc", [A2, A950, "310P", "910"])
@pytest.mark.parametrize(("family", "axes"), ENTRY_POINTS)
@pytest.mark.parametrize("padding", [(2, 1, 0, 3, 1, 2), (8, -2, -1, 2, 2, -1)])
def test_entry_points_give_pytorchs_gradient(soc, family, axes, padding):
    torch = pytest.importorskip("torch")
    padding = padding[: 2 * axes]
    x = torch.zeros(2, 3, *(4, 5, 11)[-axes:], requires_grad=True)
    y = torch.nn.functional.pad(x, padding, "reflect" if family == "reflection" else "replicate")
    gradient = torch.randint(-8, 9, y.shape, generator=torch.manual_seed(0)).float()
    expected = torch.autograd.grad(y, x, gradient)[0]
    op = getattr(ops, f"{family}_pad{axes}d_backward")
    for dtype in (torch.float32, torch.float16, torch.float64):
        with sim.Device(soc):
            result = op(gradient.to(dtype), x.to(dtype), padding)
        assert torch.equal(result, expected.to(dtype))
    reference = op._traits.reference(gradient.numpy(), x, padding)
    assert np.array_equal(reference.exact, expected.numpy())


@pytest.mark.parametrize("soc", [A2, A950])
@pytest.mark.parametrize("axes", [1, 2, 3])
def test_a_bfloat16_border_is_summed_in_float32(soc, axes):
    ones = np.ones((1,) * axes + (301,), numpy_dtype("bfloat16"))
    op = getattr(ops, f"replication_pad{axes}d_backward")
    with sim.Device(soc):
        result = op(ones, ones[..., :2], (0, 299) + (0, 0) * (axes - 1))
    assert result.ravel().tolist() == [1, 300]


@pytest.mark.parametrize("soc", [A2, A950])
def test_an_edge_element_that_was_cropped_still_gets_its_pad(soc):
    with sim.Device(soc):
        result = ops.pad_v3_grad(np.float32([[[[[1, 2]]]]]), [0] * 8 + [-3, 2], "edge")
    assert result.ravel().tolist() == [0, 0, 3]


@pytest.mark.parametrize(
    ("op", "dtype", "shape", "padding", "template"),
    [
        (ops.replication_pad1d_backward, "float16", (1, 40), (7200, 1), "w_only"),
        (ops.reflection_pad2d_backward, "float32", (1, 1, 8000), (6000, 6000, 0, 0), "w_only"),
        (ops.replication_pad1d_backward, "float32", (1, 8), (1, 1), "w_only"),
        (ops.replication_pad2d_backward, "float16", (1, 2, 30000), (1, 1, 0, 0), "w_only"),
        (ops.replication_pad2d_backward, "float16", (1, 2, 30000), (0, 0, 1, 1), "h_only"),
        (ops.reflection_pad3d_backward, "float32", (1, 4, 5, 30), (-9, 2, 1, -2, -1, 2), "small"),
        (ops.replication_pad3d_backward, "float16", (1, 4, 5, 6), (2, -7, -2, 1, 3, -1), "cubes"),
    ],
)
def test_inputs_that_overrun_the_vendors_a2_kernels(op, dtype, shape, padding, template):
    pads = list(zip(padding[::2], padding[1::2], strict=True))[::-1]
    gradient = gradient_for(shape, [(0, 0), *pads], dtype)
    x = np.zeros(shape, gradient.dtype)
    with sim.Device(A2) as device:
        result = op(gradient, x, padding)
    assert template in map(template_of, device.launches)
    assert_matches_reference(op, result, gradient, x, padding)
    assert_clean(device)


def test_offsets_past_32_bits_stay_within_the_tensor():
    with sim.Device(A950, timing=True) as device:
        y = ops.pad_v3_grad(sim.Spec((65538, 65538), "float16"), (1, 1, 1, 1), "circular")
    assert (y.shape, template_of(device.launches[0])) == ((65536, 65536), "huge_width")
    assert_clean(device)


@pytest.mark.parametrize("soc", ["310P", "910"])
def test_a_chip_that_cannot_cast_bfloat16_folds_it_on_the_aicpu(soc):
    arguments = random((2, 9, 11), "bfloat16"), random((2, 6, 8), "bfloat16"), (1, 2, 2, 1)
    with sim.Device(soc):
        result = ops.reflection_pad2d_backward(*arguments)
    assert_matches_reference(ops.reflection_pad2d_backward, result, *arguments)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("mode", ["edge", "reflect"])
def test_a_narrow_plane_of_several_tiles(mode, dtype):
    for height in (220, 226, 500):
        pads = [(0, 0), (0, 0), (2, 3), (3, 1)]
        assert run_and_check(A2, (1, 2, height, 30), pads, mode, dtype).plan.template == "narrow"


@pytest.mark.parametrize("shape", [(1, 2, 9, 11), (1, 2, 5, 9, 11)])
@pytest.mark.parametrize("knobs", [{"buffers": 1}, {"tile_elems": 256}])
def test_our_kernel_stands_in_when_its_knobs_are_set(knobs, shape):
    pads = [(0, 0), (0, 0), *[(1, 2)] * (len(shape) - 2)]
    default = run_and_check(A2, shape, pads, "reflect", "float32")
    tuned = run_and_check(A2, shape, pads, "reflect", "float32", tiling=knobs)
    assert tuned.plan.template == default.plan.template
    assert tuned.plan.knobs.keys() > default.plan.knobs.keys()
