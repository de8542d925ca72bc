"""Tensors that are not what they seem."""

from contextlib import suppress

import numpy as np
import pytest
from kernels_for_tests import combine

import ascend_sim as sim
from ascend_sim import ops
from ascend_sim._tools.calls import as_specs, example_call
from ascend_sim._tools.catalogue import BUILT_IN
from ascend_sim._tools.cli.options import call_from


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.mark.parametrize(
    "write",
    [
        lambda x, out: ops.leaky_relu_backward(x, x, 0.1, out=out),
        lambda x, out: ops.cast(x[::2], "float32", out=out[::2]),
        lambda x, out: combine[1](x, x, out, 64, 64),
    ],
)
def test_autograd_notices_a_write_to_a_torch_tensor(torch, write):
    weight, x, out = torch.ones(64, requires_grad=True), torch.ones(64), torch.zeros(64)
    loss = (weight * out).sum()
    write(x, out)
    assert x._version == 0
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_a_view_that_cannot_hold_the_result_is_refused(torch):
    values = torch.ones(64, dtype=torch.complex64)
    with pytest.raises(sim.AclnnError, match="lazily conjugated"):
        ops.cast(values, "complex64", out=values.clone().conj())
    with pytest.raises(sim.AclnnError, match="expanded"):
        ops.cast(torch.ones(64), "float32", out=torch.zeros(1).expand(64))
    with pytest.raises(sim.KernelError, match="read-only"):
        combine[1](torch.ones(64), torch.ones(64), torch.zeros(64)._neg_view(), 64, 64)


@pytest.mark.parametrize(
    "call", [lambda x: ops.cast(x, "float16"), lambda x: combine[1](x, x, x, 64, 64)]
)
def test_the_wrong_byte_order_is_named(call):
    with pytest.raises(sim.SimError, match=r"byte order .* \.astype\('float32'\)"):
        call(np.ones(64, np.dtype("f4").newbyteorder()))


@pytest.mark.parametrize("saved_as", ["float32", "float16", "int32", "V2", "uint16"])
def test_a_file_is_converted_to_a_named_type_unless_it_holds_its_bits(tmp_path, saved_as):
    values = np.array([1, 2, 300], sim.Spec((), "bfloat16").dtype.numpy)
    is_raw = saved_as in ("V2", "uint16")
    np.save(tmp_path / "x.npy", values.view(saved_as) if is_raw else values.astype(saved_as))
    read = call_from(ops.cast, [f"self={tmp_path}/x.npy:bfloat16"], None, None)["self"]
    np.testing.assert_array_equal(read, values, strict=True)


@pytest.mark.slow
@pytest.mark.parametrize("family", ["A2", "950"])
@pytest.mark.parametrize("name", sorted(BUILT_IN))
def test_a_small_ub_gives_a_plan_that_fits_or_a_refusal(name, family):
    op = BUILT_IN[name]
    given = {"amsgrad": True} if name == "apply_adam_w_v2" else {}
    for ub_bytes in (131072, 65536, 40960):
        with sim.Device(sim.soc(family, ub_bytes=ub_bytes)) as device, suppress(sim.AclnnError):
            op(**as_specs(example_call(op, given=given)))
        sim.testing.assert_clean(device)
        assert device.launches or name != "apply_adam_w_v2" or ub_bytes < 131072
