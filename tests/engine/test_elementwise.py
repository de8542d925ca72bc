"""Each element-wise instruction against a NumPy statement of it."""

import math
import operator
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from on_core import lane_indices, run
from support import A950, assert_same_bits, numpy_dtype, random

from ascend_sim import asc
from ascend_sim._base.formats import decode
from ascend_sim._base.operations import TRAITS, Op, cast_modes
from ascend_sim._base.soc import Arch
from ascend_sim._engine.values.conversions import TINY_FLOATS
from ascend_sim.asc import CMPMODE, RoundMode, SelMode

pytestmark = [pytest.mark.numeric, pytest.mark.filterwarnings("ignore::RuntimeWarning")]
SPECIALS = [0.0, -0.0, np.inf, -np.inf, np.nan, 1.0, -1.0, 6e-8, 1e-40, 65504.0, 3e38]


def values(dtype, seed, count=1024):
    dtype = numpy_dtype(dtype)
    rng = np.random.default_rng(seed)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return rng.integers(limits.min, limits.max, count, dtype, endpoint=True) >> rng.integers(
            0, limits.bits, count
        ).astype(dtype)
    return np.where(
        rng.random(count) < 0.3, rng.choice(SPECIALS, count), rng.normal(0, 4, count)
    ).astype(dtype)


def larger(a, b):
    return np.where((a == b) & np.signbit(a.astype("f8")), b, np.where(a == b, a, np.maximum(a, b)))


def smaller(a, b):
    return np.where(
        (a == b) & ~np.signbit(a.astype("f8")), b, np.where(a == b, a, np.minimum(a, b))
    )


def relu(a):
    return larger(a, np.zeros_like(a))


def divide(a, b):
    if a.dtype.kind not in "iu":
        return a / b
    quotients = [
        int(Fraction(x, y)) if y else -1
        for x, y in zip(a.ravel().tolist(), b.ravel().tolist(), strict=True)
    ]
    return np.array([q % 2**64 for q in quotients], "u8").astype(a.dtype).reshape(a.shape)


# Each takes the old destination, then two operands.
BINARY = {
    "add": lambda _, a, b: a + b,
    "sub": lambda _, a, b: a - b,
    "mul": lambda _, a, b: a * b,
    "div": lambda _, a, b: divide(a, b),
    "max": lambda _, a, b: larger(a, b),
    "min": lambda _, a, b: smaller(a, b),
    "bitwise_and": lambda _, a, b: a & b,
    "bitwise_or": lambda _, a, b: a | b,
    "add_relu": lambda _, a, b: relu(a + b),
    "sub_relu": lambda _, a, b: relu(a - b),
    "mul_add_dst": lambda dst, a, b: dst + a * b,
    "fused_mul_add": lambda dst, a, b: dst * a + b,
    "fused_mul_add_relu": lambda dst, a, b: relu(dst * a + b),
}
WITH_SCALAR = {
    "adds": BINARY["add"],
    "muls": BINARY["mul"],
    "maxs": BINARY["max"],
    "mins": BINARY["min"],
    "axpy": BINARY["mul_add_dst"],
    "leaky_relu": lambda _, a, b: np.where(a < 0, a * b, a),
    "shift_left": lambda _, a, b: a << b,
    "shift_right": lambda _, a, b: a >> b,
}
UNARY = {
    "abs": lambda _, a, b: np.abs(a),
    "relu": lambda _, a, b: relu(a),
    "bitwise_not": lambda _, a, b: (~a.view(f"u{a.itemsize}")).view(a.dtype),
    "sqrt": lambda _, a, b: np.sqrt(a),
    "reciprocal": lambda _, a, b: divide(np.ones_like(a), a),
    "rsqrt": lambda _, a, b: (1 / np.sqrt(a.astype("f4"))).astype(a.dtype),
}
FORMULAS = BINARY | WITH_SCALAR | UNARY


def supported(name):
    """Each type that has the instruction, on A2 where it can be and otherwise on 950."""
    by_arch = TRAITS[Op[name.upper()]].dtypes
    is_exact_on_a2 = name not in ("rsqrt", "reciprocal")
    for dtype in sorted(by_arch[Arch.A2] | by_arch[Arch.A950], key=str):
        yield name, dtype.name, "A2" if dtype in by_arch[Arch.A2] and is_exact_on_a2 else "950"


@pytest.mark.parametrize(
    ("name", "dtype", "soc"), [case for name in FORMULAS for case in supported(name)]
)
def test_count_form(name, dtype, soc):
    dst, a, b = (values(dtype, seed) for seed in range(3))
    scalar = 3 if dst.dtype.kind in "iu" else -0.3
    other = np.full_like(a, scalar) if name in WITH_SCALAR else b
    if name in ("rsqrt", "reciprocal") and a.dtype.kind == "f":
        a[(np.abs(a) < 1e-4) & (a != 0) | (np.abs(a) > 1e4) & np.isfinite(a)] = 3  # 950 flushes.

    def body(dst, a, b):
        extra = [scalar] if name in WITH_SCALAR else [b] * (name in BINARY)
        getattr(asc, name)(dst, a, *extra, 1001)

    expected = np.concatenate([FORMULAS[name](dst, a, other)[:1001], dst[1001:]])
    assert_same_bits(run(body, dst, a, b, soc=soc)[0], expected)


@settings(max_examples=200)
@given(
    st.sampled_from(["sub", "fused_mul_add", "muls", "axpy", "abs", "duplicate"]),
    st.sampled_from(["float16", "float32"]),
    st.integers(0, 200) | st.tuples(st.integers(0, 2**64 - 1), st.integers(0, 2**64 - 1)).map(list),
    st.integers(0, 3),
    st.tuples(st.integers(1, 2), st.integers(0, 2), st.integers(0, 2)),
    st.tuples(st.integers(16, 20), st.integers(0, 20), st.integers(0, 20)),
)
def test_repeat_form_with_masks_and_strides(name, dtype, mask, repeats, blocks, steps):
    if isinstance(mask, list) and dtype == "float32":
        mask[1] = 0
    dst, a, b = (values(dtype, seed) for seed in range(3))

    def body(dst, a, b):
        if name == "duplicate":
            asc.duplicate(dst, 2.5, mask, repeats, blocks[0], steps[0])
        elif name in BINARY:
            getattr(asc, name)(dst, a, b, mask, repeats, asc.BinaryRepeatParams(*blocks, *steps))
        else:
            params = asc.UnaryRepeatParams(*blocks[:2], *steps[:2])
            getattr(asc, name)(dst, a, *[2.5] * (name in WITH_SCALAR), mask, repeats, params)

    at = [
        lane_indices(dtype, mask, repeats, *strides) for strides in zip(blocks, steps, strict=True)
    ]
    other = b[at[2]] if name in BINARY else np.full(at[0].shape, 2.5, dtype)
    expected = dst.copy()
    expected[at[0]] = 2.5 if name == "duplicate" else FORMULAS[name](dst[at[0]], a[at[1]], other)
    assert_same_bits(run(body, dst, a, b)[0], expected)


def test_the_mask_register_and_counter_mode():
    def body(dst):
        params = asc.UnaryRepeatParams()
        asc.set_vector_mask(0, 0b101, asc.float32, asc.MaskMode.NORMAL)
        asc.adds(dst, dst, 1, 0, 2, params, is_set_mask=False)
        asc.set_mask_count()
        asc.set_vector_mask(70, asc.float32, asc.MaskMode.COUNTER)
        asc.adds(dst, dst, 10, 0, 1, params, is_set_mask=False)
        asc.set_mask_norm()
        asc.reset_mask()

    expected = np.array([10] * 70 + [0] * 58) + np.isin(np.arange(128), [0, 2, 64, 66])
    assert run(body, np.zeros(128, "f4"))[0].tolist() == expected.tolist()


@pytest.mark.parametrize(("name", "exact"), [("exp", np.exp), ("ln", np.log)])
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_exp_and_ln_are_within_one_unit_in_the_last_place(name, exact, dtype):
    wide = np.random.default_rng(0).uniform(-104, 89, 10000)
    x = np.concatenate(
        [values(dtype, 0, 10000), (wide if name == "exp" else np.exp(wide)).astype(dtype)]
    )
    result = run(lambda t: getattr(asc, name)(t, t, x.size), x)[0]
    wanted = exact(x.astype("f8"))
    is_finite = np.isfinite(wanted.astype(dtype))
    assert_same_bits(result[~is_finite], wanted.astype(dtype)[~is_finite])
    assert (np.abs(result - wanted) <= np.spacing(np.abs(wanted).astype(dtype)))[is_finite].all()


def test_950_flushes_subnormals_and_older_chips_saturate_float16():
    assert run(lambda t: asc.sqrt(t, t, 8), np.full(8, 1e-40, "f4"), soc=A950)[0][0] == 0
    x = np.array([60000, np.nan] * 8, "f2")
    assert run(lambda t: asc.add(t, t, t, 16), x, soc="310P")[0][:2].tolist() == [65504, 0]


def test_float16_products_accumulate_in_float32_and_indices_count_up():
    a = random(128, "float16")
    result = run(lambda d, s: asc.mul_add_dst(d, s, s, 128), np.ones(128, "f4"), a)[0]
    assert_same_bits(result, 1 + a.astype("f4") ** 2)
    assert run(lambda d: asc.create_vec_index(d, -3, 99), np.zeros(99, "i4"))[0].tolist() == [
        *range(-3, 96)
    ]


@pytest.mark.parametrize("mode", list(CMPMODE))
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_compare_gives_one_bit_an_element_and_0_for_nan(mode, dtype):
    a, b = values(dtype, 0), values(dtype, 1)
    repeats = a.nbytes // 256

    def body(by_count, by_repeats, by_scalar, a, b):
        asc.compare(by_count, a, b, mode, 1024)
        asc.compare(by_repeats, a, b, mode, 1, repeats, asc.BinaryRepeatParams())
        asc.compare_scalar(by_scalar, a, 1.0, mode, 1024)

    results = run(body, *np.zeros((3, 128), "u1"), a, b)
    for result, other in zip(results, (b, b, np.ones_like(a)), strict=False):
        holds = getattr(operator, mode.name.lower())(a, other) & ~np.isnan(a) & ~np.isnan(other)
        assert_same_bits(result, np.packbits(holds, bitorder="little"))


@pytest.mark.parametrize("mode", list(SelMode))
@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("mask", [None, 50, [0xF0F0_0000_0FF1_0006, 0]])
def test_select(mode, dtype, mask):
    dst, a, b = (values(dtype, seed) for seed in range(3))
    bits = values("uint8", 3, 128)
    is_scalar = mode is SelMode.VSEL_TENSOR_SCALAR_MODE
    shape = (1001,) if mask is None else (mask, 3, asc.BinaryRepeatParams())
    result = run(
        lambda d, m, x, y: asc.select(d, m, x, 2.5 if is_scalar else y, mode, *shape),
        dst,
        bits,
        a,
        b,
    )[0]
    chosen = np.unpackbits(bits, bitorder="little")
    if mode is SelMode.VSEL_CMPMASK_SPR:
        chosen = np.resize(chosen[: 256 // a.itemsize], 1024)
    active = np.arange(1001) if mask is None else lane_indices(dtype, mask, 3)
    dst[active] = np.where(chosen, a, 2.5 if is_scalar else b)[active]
    assert_same_bits(result, dst)


def to_integer(value, mode):
    half_away = int(math.copysign(1, value)) * math.floor(abs(value) + Fraction(1, 2))
    odd = (
        math.trunc(value)
        if value.denominator == 1
        else int(math.copysign(1, value)) * (abs(math.trunc(value)) | 1)
    )
    choices = {
        "FLOOR": math.floor(value),
        "CEIL": math.ceil(value),
        "ROUND": half_away,
        "TRUNC": math.trunc(value),
        "ODD": odd,
    }
    return choices.get(mode.name.removeprefix("CAST_"), round(value))


def cast_exactly(value, source, target, mode):
    """Round one number with exact fractions."""
    if target.is_integer:
        limits = np.iinfo(target.numpy)
        whole = (
            0
            if math.isnan(value)
            else value
            if math.isinf(value)
            else to_integer(Fraction(value), mode)
        )
        return min(max(whole, limits.min), limits.max)
    if not math.isfinite(value) or (value == 0 and source is not target):
        return value
    if source is target:
        return to_integer(Fraction(value), mode)
    digits, lowest, highest = {
        "float16": (10, -14, 15),
        "bfloat16": (7, -126, 127),
        "float32": (23, -126, 127),
    }[target.name]
    exponent = abs(value).bit_length() - 1 if isinstance(value, int) else math.frexp(value)[1] - 1
    unit = Fraction(2) ** (max(exponent, lowest) - digits)
    magnitude = abs(to_integer(Fraction(value) / unit, mode) * unit)
    inward = {
        RoundMode.CAST_TRUNC,
        RoundMode.CAST_ODD,
        RoundMode.CAST_FLOOR if value > 0 else RoundMode.CAST_CEIL,
    }
    if magnitude >= 2 ** (highest + 1):
        magnitude = (2 - 2.0**-digits) * 2.0**highest if mode in inward else math.inf
    return math.copysign(magnitude, value)


CASTS = [
    (source, target, modes, soc)
    for soc, arch in (("A2", Arch.A2), ("950", Arch.A950))
    for (source, target), modes in cast_modes(arch).items()
    if modes and "int4" not in (source, target) and (source, target) != ("int32", "float16")
    if source not in TINY_FLOATS and target not in TINY_FLOATS
    if soc == "A2" or not cast_modes(Arch.A2)[source, target]
]


@pytest.mark.parametrize(("source", "target", "modes", "soc"), CASTS, ids=str)
def test_cast_in_every_rounding_mode(source, target, modes, soc):
    ties = np.array(
        [0.5, 1.5, 2.5, -2.5, 1.01953125, 2049, -2051, 65520, 2**24 + 1, -(2**31), 2**31]
    )
    x = np.concatenate([values(source, 0, 300), ties.astype(source.numpy)])
    for mode in modes:
        result = run(
            lambda d, s, m=mode: asc.cast(d, s, m, x.size),
            np.zeros(x.size, target.numpy),
            x,
            soc=soc,
        )[0]
        numbers = x.tolist() if source.is_integer else x.astype("f8").tolist()
        expected = [cast_exactly(number, source, target, mode) for number in numbers]
        assert_same_bits(
            result, np.array(expected, None if target.is_integer else "f8").astype(target.numpy)
        )


@pytest.mark.parametrize(
    ("wide", "tiny", "mode"),
    [
        (source, target, mode)
        for (source, target), modes in cast_modes(Arch.A950).items()
        for mode in sorted(modes)
        if target in TINY_FLOATS
    ],
    ids=str,
)
def test_950_casts_to_a_tiny_float_and_back(wide, tiny, mode):
    codes = np.arange(1 << tiny.bits, dtype="u1")
    is_in_numpy = tiny.name.startswith("float8")
    levels = np.unique(codes.view(tiny.numpy).astype("f4") if is_in_numpy else decode(codes, tiny))
    levels = levels[np.abs(levels) <= 256]
    x = np.random.default_rng(0).uniform(-1, 1, 256) ** 3 * levels.max()
    x = x.astype(wide.numpy)

    def body(tensor, codes):
        codes = codes.reinterpret_cast(asc.DataType(tiny))
        asc.cast(codes, tensor, mode, 256)
        asc.cast(tensor, codes, RoundMode.CAST_NONE, 256)

    result, x = run(body, x, np.zeros(256, "u1"), soc="950")[0].astype("f8"), x.astype("f8")
    below = levels[np.searchsorted(levels, x, "right") - 1]
    above = levels[np.searchsorted(levels, x)]
    directed = {
        RoundMode.CAST_FLOOR: below,
        RoundMode.CAST_CEIL: above,
        RoundMode.CAST_TRUNC: np.where(x < 0, above, below),
    }
    if mode in directed:
        assert result.tolist() == directed[mode].tolist()
    else:
        assert np.abs(result - x).tolist() == np.minimum(x - below, above - x).tolist()


def test_casts_with_a_scale_packed_nibbles_and_half_width_strides():
    def body(half, whole, nibbles, back, wide):
        asc.set_deq_scale(0.5)
        asc.cast(half, whole, RoundMode.CAST_NONE, 128)
        asc.cast(nibbles.reinterpret_cast(asc.int4), half, RoundMode.CAST_FLOOR, 126)
        asc.cast(back, nibbles.reinterpret_cast(asc.int4), RoundMode.CAST_NONE, 126)
        asc.cast(wide, half, RoundMode.CAST_NONE, 64, 2, asc.UnaryRepeatParams(1, 1, 8, 4))

    whole, zeros = np.arange(-64, 64, dtype="i4"), np.zeros(128, "f2")
    half, _, _, back, wide = run(body, zeros, whole, np.zeros(64, "u1"), zeros, zeros.astype("f4"))
    assert half.tolist() == wide.tolist() == (whole / 2).tolist()
    assert back.tolist() == [*(whole[:126] // 2).clip(-8, 7), 0, 0]
