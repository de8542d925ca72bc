import pickle

import numpy as np
import pytest
from support import A950, assert_same_bits

import ascend_sim as sim
from ascend_sim import Packed, ops


@pytest.mark.parametrize(
    ("dtype", "values", "memory"),
    [
        ("uint1", [1, 0, 0, 1, 0, 0, 0, 0, 1], [0x09, 0x01]),
        ("int4", [[1, -1, 7], [-8, 0, 2]], [0xF1, 0x87, 0x20]),
        ("float4_e2m1", [0.5, -6, 1.5], [0xF1, 0x03]),
        ("float4_e1m2", [1.75, -0.0], [0x87]),
        ("hifloat8", [2**-22, 2**-15, 0.5, 1, 32768, -np.inf], [1, 0x7E, 0x18, 8, 0x6E, 0xEF]),
        ("complex32", [1 - 2j], [0x00, 0x3C, 0x00, 0xC0]),
        ("qint16", [-2], [0xFE, 0xFF]),
        ("quint8", 200, [200]),
    ],
)
def test_values_have_the_devices_layout(dtype, values, memory):
    packed = Packed.from_numpy(values, dtype)
    assert packed.data.tobytes() == bytes(memory)
    assert (packed.shape, packed.nbytes) == (np.shape(values), len(memory))
    for same in (
        Packed(np.uint8(memory), packed.shape, dtype),
        Packed.from_codes(packed.codes(), dtype),
        pickle.loads(pickle.dumps(packed)),
    ):
        np.testing.assert_array_equal(np.asarray(same), values)


@pytest.mark.parametrize("dtype", ["hifloat8", "float4_e2m1", "float4_e1m2"])
def test_packing_rounds_as_en_dtypes_does(dtype):
    oracle = getattr(pytest.importorskip("en_dtypes"), dtype)
    values = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)
    values = values[~np.isnan(values)]
    expected = values.astype(oracle)
    assert_same_bits(Packed.from_numpy(values, dtype).numpy(), expected.astype(np.float32))
    with sim.Device(A950):
        assert_same_bits(ops.cast(expected, "float32"), expected.astype(np.float32))


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: Packed.from_numpy([8], "int4"), "from -8 to 7, not 8"),
        (lambda: Packed.from_numpy([0.5], "qint8"), "not 0.5"),
        (lambda: Packed.from_numpy([1j], "hifloat8"), "complex"),
        (lambda: Packed.from_codes([16], "e2m1"), "from 0 to 15"),
        (lambda: Packed.from_numpy([1], "float16"), "ordinary"),
        (lambda: Packed(np.zeros(2, np.uint8), 5, "e2m1"), "takes 3 bytes"),
    ],
)
def test_bad_input_is_refused(make, reason):
    with pytest.raises(sim.UsageError, match=reason):
        make()


@pytest.mark.parametrize("dtype", ["hifloat8", "float4_e2m1", "uint1", "qint32"])
def test_a_packed_output_is_filled_in_place(dtype):
    out = sim.empty((2, 5), dtype)
    values = np.float32([[0, 1, 1, 0, 1]] * 2)
    with sim.Device(A950):
        assert ops.cast(values, dtype, out=out) is out
    np.testing.assert_array_equal(out.numpy(), values)


def test_a_strided_view_of_codes_is_gathered():
    codes = np.uint8([[0x08, 0x10], [0x18, 0x20]]).T
    with sim.Device(A950):
        assert ops.cast(Packed(codes, (2, 2), "hif8"), "float32").tolist() == [[1, 0.5], [2, 4]]
