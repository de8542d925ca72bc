import itertools
import warnings

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import (
    A2,
    A950,
    assert_clean,
    assert_matches_reference,
    assert_same_bits,
    numpy_dtype,
    random,
    tiling_mismatches,
)

import ascend_sim as sim
from ascend_sim import ops, tiling
from ascend_sim._base.dtypes import DTYPES, as_dtype
from ascend_sim._base.soc import Arch
from ascend_sim.tiling.common.cast_routes import SOURCES, TARGETS, VECTOR_PAIRS, Route, route_of

FAMILIES = ("950", "A3", "A2", "310B", "310P", "910")
WIDE = ("float32", "float16", "bfloat16")
NARROW = ("hifloat8", "float8_e5m2", "float8_e4m3fn", "float4_e2m1", "float4_e1m2")
INF, NAN = float("inf"), float("nan")

pytestmark = pytest.mark.filterwarnings("ignore:.*exact only", "ignore:invalid value")


def from_codes(codes, dtype):
    dtype = as_dtype(dtype)
    if dtype.library is None:
        return sim.Packed.from_codes(codes, dtype)
    return np.asarray(codes).astype(f"u{dtype.itemsize}").view(dtype.numpy)


def all_patterns(dtype):
    return from_codes(np.arange(2 if dtype == "bool" else 1 << as_dtype(dtype).bits), dtype)


def boundaries(wide=np.float32):
    """Every value and midpoint of every narrower float type, with its two neighbours."""
    points = [np.array([464, 40960, 61440, 65520, (2 - 2**-8) * 2.0**127, 2.0**31, 2.0**63])]
    for name in (*NARROW, "float16", "bfloat16"):
        values = np.asarray(all_patterns(name)).astype(np.float64)
        values = np.unique(values[np.isfinite(values) & (values >= 0)])
        points += [values, (values[1:] + values[:-1]) / 2]
    exact = np.unique(np.concatenate(points)).astype(wide)
    near = [exact, np.nextafter(exact, wide(0)), np.nextafter(exact, wide(INF)), wide([INF, NAN])]
    return np.concatenate([*near, *(-values for values in near)])


def hard_inputs(dtype):
    if dtype.bits <= 16:
        return all_patterns(dtype)
    rng = np.random.default_rng(0)
    if dtype.category == "float":
        return boundaries(dtype.numpy.type)
    if dtype.category == "complex" and dtype.library:
        parts = boundaries(np.dtype(f"f{dtype.itemsize // 2}").type)
        return rng.choice(parts, 20_000).view(dtype.numpy)
    bits = rng.integers(0, 2**dtype.bits, 20_000, np.uint64)
    small = bits >> rng.integers(0, dtype.bits, bits.size, np.uint64)
    return from_codes(np.concatenate([bits, small, ~small & np.uint64(2**dtype.bits - 1)]), dtype)


def cast(x, dtype, soc=A950, **options):
    with sim.Device(soc, **options) as device:
        result = ops.cast(x, dtype)
    assert_clean(device)
    return result


def status_of(*args, soc=A950, **keywords):
    with sim.Device(soc) as device, pytest.raises(sim.AclnnError) as refusal:
        ops.cast(*args, **keywords)
    assert device.launches == []
    return refusal.value.status


def test_the_number_of_vector_pairs_on_each_chip():
    counts = {arch.value: len(pairs) for arch, pairs in VECTOR_PAIRS.items()}
    assert counts == {"950": 159, "A2": 90, "310B": 33, "310P": 36, "910": 33}
    assert len(SOURCES[Arch.A950]) == 27


@pytest.mark.numeric
@pytest.mark.parametrize("source", SOURCES[Arch.A950], ids=str)
def test_every_pair_follows_the_rules_on_hard_inputs(source):
    x = hard_inputs(source)
    for target in DTYPES:
        route = route_of(Arch.A950, source, target)
        if route is None:
            assert status_of(x, target) == 561103
            continue
        with sim.Device(A950, strict=False) as device:
            y = ops.cast(x, target)
        assert_clean(device)
        assert device.launches[0].unit == ("aicpu" if route is Route.AICPU else "aiv")
        assert (as_dtype(y.dtype), y.shape) == (target, x.shape)
        expected = ops.cast._traits.reference(x, target)
        assert not expected.misses(y).any(), target
        if target.category == "float":
            assert_same_bits(np.asarray(y), expected.exact)
        elif route is Route.VECTOR:
            np.testing.assert_array_equal(np.asarray(y), expected.exact)


@pytest.mark.parametrize("family", FAMILIES[1:])
def test_every_pair_of_the_older_chips(family):
    arch = sim.soc(family).arch
    for source, target in itertools.product(SOURCES[arch], TARGETS[arch]):
        codes = np.random.default_rng(1).integers(0, 256, sim.Spec(4133, source).nbytes, np.uint8)
        if source.library is None:
            x = sim.Packed(codes, 4133, source)
        else:
            x = codes > 127 if source == "bool" else codes.view(source.numpy)
        assert_matches_reference(ops.cast, cast(x, target, family), x, target)


@pytest.mark.numeric
@pytest.mark.parametrize("source", WIDE)
@pytest.mark.parametrize("target", [*WIDE, *NARROW])
def test_floats_round_as_the_libraries_do(source, target):
    library = pytest.importorskip("en_dtypes") if target in ("hifloat8", "float4_e1m2") else None
    name = "float4_e2m1fn" if target == "float4_e2m1" else target
    oracle = getattr(library or ml_dtypes, name, target)
    x = hard_inputs(as_dtype(source))
    values = x.astype(np.float32)
    if target.startswith("float4"):
        values = np.where(np.isnan(values), 0, values.astype(ml_dtypes.bfloat16).astype(np.float32))
    with np.errstate(over="ignore"):
        expected = values.astype(oracle).astype(np.float32)
    assert_same_bits(np.asarray(cast(x, target)).astype(np.float32), expected)
    if target in NARROW:
        codes = np.arange(1 << as_dtype(target).bits, dtype=np.uint8)
        decoded = cast(from_codes(codes, target), source).astype(np.float32)
        assert_same_bits(decoded, codes.view(oracle).astype(np.float32))


@pytest.mark.numeric
@pytest.mark.parametrize(
    ("source", "target", "values", "expected"),
    [
        ("int32", "int8", [300, -129], [44, 127]),
        ("int8", "uint16", [-1], [65535]),
        ("int32", "int4", [7, 8, -9, 16], [7, -8, 7, 0]),
        ("float32", "bool", [NAN, -0.0, 1e-45], [True, False, True]),
        ("float32", "int32", [NAN, INF, -INF, -2.9], [0, 2**31 - 1, -(2**31), -2]),
        ("float32", "int8", [300.7, INF, -INF, NAN], [44, -1, 0, 0]),
        ("float32", "uint8", [-1.5, 3e9, INF, -INF], [255, 0, 255, 0]),
        ("float64", "int32", [3e9, NAN], [2**31 - 1, 0]),
        ("float64", "uint32", [3e9, -1, NAN], [3_000_000_000, 2**32 - 1, 0]),
        ("float64", "uint64", [2.0**63, 1e30, NAN], [2**63, 2**64 - 1, 0]),
        ("int32", "bfloat16", [16842753], [16777216]),
        ("uint32", "float16", [70000], [INF]),
        ("float64", "bfloat16", [1 + 2**-8 + 2**-40], [1 + 2**-7]),
        ("float32", "e5m2", [61439, 61440], [57344, INF]),
        ("float32", "e4m3", [464, 465, -INF], [448, NAN, NAN]),
        ("float32", "hif8", [1.0625, 2**-23, 0.9 * 2**-23, 40960], [1.125, 2**-22, 0, INF]),
        ("float16", "e2m1", [0.250244140625, 5, -INF, NAN], [0, 4, -6, 0]),
        ("complex64", "float32", [1 + 2j], [1]),
        ("complex64", "bool", [2j, 0], [True, False]),
        ("float32", "uint1", [0, NAN, 0.5], [0, 1, 1]),
        ("float32", "qint8", [300.7], [44]),
    ],
)
def test_worked_values(source, target, values, expected):
    result = np.asarray(cast(np.array(values, numpy_dtype(source)), target))
    assert_same_bits(result, np.array(expected, result.dtype))


def test_the_ai_cpu_wraps_where_the_vector_cores_saturate():
    assert cast(np.array([3e9]), "int32", A2) == [3_000_000_000 - 2**32]


@pytest.mark.parametrize("family", FAMILIES)
def test_float16_overflows_to_infinity_on_every_chip(family):
    result = cast(np.float32([1e6, -INF, NAN]), "float16", family)
    assert_same_bits(result, np.float16([INF, -INF, NAN]))


@pytest.mark.parametrize(
    ("soc", "source", "target", "inside", "outside", "words"),
    [
        (A2, "int32", "int8", [-2047, 1919], [-2048, 1920], r"\(-2048, 1920\)"),
        ("910", "float64", "uint8", [0, NAN, 1e9], [-0.5], "x >= 0"),
        ("310P", "float32", "int64", [2147483520], [2**31, -(2**31)], "2147483583"),
        ("310P", "int64", "float32", [2**31 - 2], [2**31 - 1], "2147483647"),
    ],
)
def test_input_outside_the_exact_range_warns(soc, source, target, inside, outside, words):
    with warnings.catch_warnings(action="error"):
        cast(np.array(inside, source), target, soc)
        cast(np.array(outside, source), target, A950)
    for value in outside:
        with pytest.warns(RuntimeWarning, match=words) as caught:
            cast(np.array([*inside, value], source), target, soc)
        assert caught[0].filename == __file__


def test_refusals():
    x = random((4, 6))
    assert status_of(None, "float16") == 161001
    assert status_of(x, "float17") == 161002
    assert status_of(x, "hifloat8", soc=A2) == 161002
    assert status_of(x, "bfloat16", soc="310P") == 161002
    assert status_of(sim.Spec(4, "int4"), "int32") == 161002
    assert status_of(np.zeros((1,) * 9), "float16") == 161002
    assert status_of(x, "float16", out=np.empty(24, np.float16)) == 161002
    assert status_of(x, "float16", out=np.empty((4, 6), np.int16)) == 561103
    assert status_of(np.zeros((4, 6), np.int32).T, "int4") == 161002
    assert status_of(np.zeros((4, 3), np.int32), "int4") == 561002
    assert status_of(x, "e2m1", out=np.empty((4, 6), ml_dtypes.float4_e2m1fn)) == 161002


@pytest.mark.parametrize(
    ("x", "target", "status"),
    [
        (np.eye(3, 4, dtype=bool).T, "float32", 161002),
        (np.eye(3, 4, dtype=ml_dtypes.float4_e2m1fn).T, "float32", 161002),
        (np.eye(3, 4, dtype=np.complex64).T, "float32", 161002),
        (np.eye(3, 4, dtype=np.complex64), "complex32", 561103),
    ],
)
def test_what_only_the_vendors_code_accepts_needs_strict_off(x, target, status):
    with pytest.raises(sim.AclnnError, match="strict=False") as refusal:
        cast(x, target)
    assert refusal.value.status == status
    np.testing.assert_array_equal(cast(x, target, strict=False), x)


def test_strided_empty_and_rank_0_tensors():
    x, backing = random((6, 10)), np.zeros((10, 12), np.float16)
    ops.cast(x.T, "float16", out=backing[:, ::2])
    assert_same_bits(backing[:, ::2], x.T.astype(np.float16))
    assert not backing[:, 1::2].any()
    assert_same_bits(cast(np.array(2.5, np.float32), "int32"), np.array(2, np.int32))
    with sim.Device(A950) as device:
        assert ops.cast(np.empty((3, 0, 5), np.int8), "e2m1").shape == (3, 0, 5)
    assert device.launches == []


def test_the_same_dtype_gives_a_copy():
    x = random(1000)
    y = cast(x, "float32")
    assert_same_bits(y, x)
    assert not np.shares_memory(x, y)


@pytest.mark.filterwarnings("ignore:ComplexHalf")
@pytest.mark.parametrize("target", ["bfloat16", "float8_e5m2", "complex32", "int64", "float64"])
def test_torch_tensors_come_back_as_torch_tensors(target):
    torch = pytest.importorskip("torch")
    x = torch.linspace(-9, 9, 37).half()
    y = cast(x, getattr(torch, target))
    expected = x.to(getattr(torch, target))
    assert y.dtype == expected.dtype
    assert torch.equal(y.view(torch.uint8), expected.view(torch.uint8))
    assert cast(y, "float16").dtype == torch.float16


def test_an_unpacked_float4_array_is_packed_on_the_way_in():
    x = np.float32([0.5, -6, 3]).astype(ml_dtypes.float4_e2m1fn)
    assert_same_bits(cast(x, "float32"), np.float32([0.5, -6, 3]))


@pytest.mark.parametrize(
    ("source", "target", "size", "expected"),
    [
        ("f32", "f16", 1000000, (21824, 64, 15632, 64, 15184)),
        ("f16", "bool", 8192, (36096, 4, 2048, 4, 2048)),
        ("i8", "f32", 16777216, (18688, 64, 262144, 64, 262144)),
        ("u1", "f16", 100000, (40960, 4, 25000, 4, 25000)),
        ("bf16", "e2m1", 1001, (52352, 1, 1008, 1, 1001)),
        ("i64", "f64", 1, (7136, 1, 8, 1, 1)),
    ],
)
def test_tiling_on_950(source, target, size, expected):
    soc = sim.soc(A950, ub_bytes=262144)
    attrs = {"dst_type": as_dtype(target).acl_id}
    plan = tiling.plan("cast", [sim.Spec(size, source)], [sim.Spec(size, target)], attrs, soc)
    fields = {**plan.fields, "blockDim": plan.block_dim}
    names = ("ubFormer", "coreNum", "blockFormer", "blockDim", "blockTail")
    assert tuple(fields[name] for name in names) == expected
    assert (plan.tiling_key, plan.workspace_bytes, plan.origin) == (0, 16777216, "vendor")


def test_the_vendors_tiling_cases(cases):
    assert tiling_mismatches(cases, "elementwise.jsonl", {"cast"}) == {}


@given(
    family=st.sampled_from(FAMILIES),
    pair=st.sampled_from(["float32 float16", "int8 float32", "int64 bool", "int16 int16"]),
    size=st.integers(1, 30_000),
    data=st.data(),
)
def test_any_legal_knobs_give_the_same_values(family, pair, size, data):
    source, target = pair.split()
    x = (random(size) * 50).astype(source)
    with sim.Device(family, timing=True) as device:
        assert ops.cast(sim.Spec(size, source), target) == sim.Spec(size, target)
    assert not device.launches[0].data_dependent
    choices = device.launches[0].plan.knobs
    knobs = {name: data.draw(st.sampled_from(values)) for name, values in choices.items()}
    assert_same_bits(cast(x, target, family, tiling=knobs), x.astype(target))


@pytest.mark.parametrize(
    ("knobs", "reason"),
    [
        ({"tile_elems": 10**6}, "UB overflow"),
        ({"tile_elems": 5}, "at least 64"),
        ({"buffers": 3}, "1 or 2 buffers"),
        ({"template": "to_bool"}, "the template is direct"),
    ],
)
def test_illegal_knobs_are_refused(knobs, reason):
    with pytest.raises(sim.TilingError, match=reason):
        cast(random(100), "float16", tiling=knobs)
