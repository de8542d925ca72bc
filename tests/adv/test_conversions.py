"""Quantisation, masks, padding and transposes agree with NumPy."""

import numpy as np
import pytest
from adv_support import FLOATS, assert_near, normal, results, scratch, uniform
from ml_dtypes import bfloat16

from ascend_sim import asc
from ascend_sim.asc import adv

Kind = adv.TransposeType


def to_int8(values):
    return np.clip(np.rint(values), -128, 127)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("size", [256, 16384])
def test_quant(size, dtype):
    x, (scales, offsets) = 40 * normal((5, 96), dtype), normal((2, 96), dtype, 1)

    def body(by_scalars, by_scales, by_both, x, scales, offsets, temporary):
        adv.quant(by_scalars, x, temporary, 2.0, 0.5)
        adv.quant(by_scales, x, temporary, scales, 3.0)
        adv.quant(by_both, x, temporary, scales, offsets)

    found = results(body, [x.astype("i1")] * 3, x, scales, offsets, scratch(size))
    x, scales, offsets = (each.astype("f2") for each in (x, scales, offsets))
    for actual, value in zip(
        found, (x * 2 + 0.5, x * scales + 3, x * scales + offsets), strict=True
    ):
        assert (actual == to_int8(value)).all()


@pytest.mark.parametrize("dtype", ["f2", "f4", bfloat16])
def test_dequant(dtype):
    x, scales = uniform((6, 48), -999, 999, "i4"), normal(48, "f4")
    params = adv.DequantParams(6, 48, 43)

    def body(by_scales, by_packed, by_scalar, x, scales, packed):
        adv.dequant(by_scales, x, scales, None, params)
        adv.dequant(by_packed, x, packed, None, params)
        adv.dequant(by_scalar, x, 0.25, None, params)

    packed = scales.view("u4").astype("u8") | 1 << 46
    found = results(body, [np.zeros(x.shape, dtype)] * 3, x, scales, packed)
    for actual, factor in zip(found, (scales, scales, 0.25), strict=True):
        assert (actual[:, :43] == (x.astype("f4") * factor).astype(dtype)[:, :43]).all()


@pytest.mark.parametrize("dtype", ["f2", bfloat16])
@pytest.mark.parametrize("is_transpose", [False, True])
def test_anti_quant_in_groups(is_transpose, dtype):
    x = uniform((64, 64), -128, 127, "i1")
    shape = (64, 2) if is_transpose else (2, 64)
    offsets, scales = np.rint(normal(shape, "f4")).astype(dtype), normal(shape, dtype, 1)

    def body(y, by_scalars, x, offsets, scales):
        info = adv.AntiQuantShapeInfo(*shape, *shape)
        adv.anti_quant(y, x, offsets, scales, None, 64, info, is_transpose)
        adv.anti_quant(by_scalars, x, 1.0, 0.5, None)

    y, by_scalars = results(body, [x.astype(dtype)] * 2, x, offsets, scales)
    offsets, scales = (
        each.astype("f4").repeat(32, int(is_transpose)) for each in (offsets, scales)
    )
    assert (y == ((x + offsets) * scales).astype(dtype)).all()
    assert (by_scalars == (x + 1.0) / 2).all()


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("mask_type", ["?", "u1", "i2", "u4"])
@pytest.mark.parametrize("width", [64, 96])
def test_select(width, mask_type, dtype):
    x, mask = normal((5, 64), dtype), uniform((5, width), 0, 2, "i4").astype(mask_type)
    info = adv.SelectWithBytesMaskShapeInfo(5, 64, width)

    def body(kept, replaced, x, mask, temporary):
        adv.select(kept, x, 9.0, mask, temporary, info)
        adv.select(replaced, 9.0, x, mask, temporary, info)

    kept, replaced = results(body, [x, x], x, mask, scratch(352))
    assert (kept == np.where(mask[:, :64], 9, x)).all()
    assert (replaced == np.where(mask[:, :64], x, 9)).all()


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("has_bits", [False, True])
def test_drop_out(has_bits, dtype):
    x, keeps = normal((3, 256), dtype), uniform((3, 256), 0, 2, "u1")
    mask = np.packbits(keeps, axis=1, bitorder="little") if has_bits else keeps
    info = adv.DropOutShapeInfo(3, 256, mask.shape[1])
    (y,) = results(lambda y, x, mask: adv.drop_out(y, x, mask, None, 0.8, info), [x], x, mask)
    assert_near(y, x.astype("f8") * keeps / 0.8)


@pytest.mark.parametrize("dtype", ["f2", "i4"])
def test_pad_and_un_pad(dtype):
    x = uniform((20, 27), 0, 99, dtype)

    def body(padded, replaced, packed, x):
        adv.pad(padded, x, adv.PadParams(2, 3, -1), None, adv.PadTiling(20, 27, 27))
        adv.pad(replaced, padded, adv.PadParams(0, 4, -2), None, adv.PadTiling(20, 32, 28))
        adv.un_pad(packed, padded, adv.UnPadParams(0, 5), None, adv.UnPadTiling(20, 32))

    padded, replaced, packed = results(body, [*np.zeros((2, 20, 32), dtype), x], x)
    assert (padded == np.pad(x, ((0, 0), (2, 3)), constant_values=-1)).all()
    assert (replaced == np.where(np.arange(32) < 28, padded, -2)).all()
    assert (packed == padded[:, :27]).all()


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(16, 16), (48, 32)])
def test_a_matrix_is_transposed(shape, dtype):
    x = normal(shape, dtype)
    (y,) = results(
        lambda y, x: adv.transpose(y, x, None, Kind.TRANSPOSE_ND2ND_ONLY, shape), [x.T], x
    )
    assert (y == x.T).all()


def in_strips(matrices):
    """Lay out the last two axes as NZ: one strip of 16 columns after another."""
    return matrices.reshape(*matrices.shape[:-1], -1, 16).swapaxes(-2, -3)


@pytest.mark.parametrize(
    ("kind", "layout"),
    [
        (Kind.TRANSPOSE_NZ2ND_0213, lambda x: x.swapaxes(1, 2)),
        (Kind.TRANSPOSE_NZ2NZ_0213, lambda x: in_strips(x.swapaxes(1, 2))),
        (Kind.TRANSPOSE_NZ2NZ_012_WITH_N, in_strips),
        (Kind.TRANSPOSE_NZ2ND_012_WITH_N, lambda x: x),
        (Kind.TRANSPOSE_NZ2ND_012_WITHOUT_N, lambda x: x.swapaxes(1, 2)),
        (Kind.TRANSPOSE_NZ2NZ_012_WITHOUT_N, in_strips),
    ],
)
def test_nz_data_is_rearranged(kind, layout):
    x = normal((2, 16, 16, 32), "f2")
    (y,) = results(lambda y, s: adv.transpose(y, s, None, kind, x.shape), [x], in_strips(x))
    assert (y.ravel() == layout(x).ravel()).all()


@pytest.mark.parametrize("other", [adv.DataFormat.NDC1HWC0, adv.DataFormat.FRACTAL_Z_3D])
def test_trans_data_there_and_back(other):
    shape, plain = (3, 20, 2, 3, 7), adv.DataFormat.NCDHW
    x = normal((3, 20, 2, 32), "f2")
    is_fractal = other == adv.DataFormat.FRACTAL_Z_3D
    whole = np.pad(x[..., :21], ((0, 13 * is_fractal), (0, 12), (0, 0), (0, 0)))
    axes = (3, 1, 4, 0, 2) if is_fractal else (0, 3, 1, 4, 2)
    expected = whole.reshape(-1, 2, 16, 2, 21).transpose(axes)

    def body(packed, again, x, temporary):
        adv.trans_data(packed, x, temporary, plain, other, shape)
        adv.trans_data(again, packed, None, other, plain, shape)

    packed, again = results(body, [np.ones_like(expected), np.ones_like(x)], x, scratch(512))
    assert (packed == expected).all()
    assert (again[..., :21] == x[..., :21]).all()


@pytest.mark.parametrize("repeat_mode", [False, True])
def test_bilinear_interpolation(repeat_mode):
    x, weights = np.rint(normal((32, 16), "f2")), np.rint(normal((2, 2, 8), "f2", 1))
    order = np.random.default_rng(0).permutation(32).astype("u4")

    def body(y, x, offsets, weights):
        asc.bilinear_interpolation(y, x, offsets, weights, 100, 2, repeat_mode, 1, 128, 2)

    (y,) = results(body, [np.full((2, 128), 99, "f2")], x, 32 * order, weights)
    factors = weights if repeat_mode else weights.ravel()[:4].reshape(2, 2, 1)
    expected = (x[order].reshape(2, 2, 8, 16) * factors[..., None]).sum(axis=1).reshape(2, 128)
    assert (y[:, :100] == expected[:, :100]).all()
    assert (y[:, 100:] == 99).all()
