"""Tensors of other libraries: through DLPack, and torch's without data."""

import numpy as np
import pytest
from scaled_op import scale_range, scaled

import ascend_sim as sim
from ascend_sim import ops, testing


class Foreign:
    """A tensor that has nothing but the protocol."""

    def __init__(self, inner):
        self._inner = inner

    def __dlpack__(self, **options):
        return self._inner.__dlpack__(**options)

    def __dlpack_device__(self):
        return self._inner.__dlpack_device__()


class Old(Foreign):
    def __dlpack__(self, stream=None):
        return self._inner.__dlpack__()


class Remote(Foreign):
    def __dlpack__(self, **options):
        raise BufferError("it is on npu:0")


def test_kernels_and_operators_share_a_dlpack_tensors_memory():
    x, y = np.arange(8, dtype="f4"), np.zeros(8, "f4")
    scale_range[1](Old(x), Foreign(y), 0, 8, 8, 3.0)
    testing.assert_close(Foreign(y), 3 * x)
    out = Foreign(y)
    assert scaled(Foreign(x[::-1]), out=out) is out
    assert y.tolist() == (2 * x[::-1]).tolist()


@pytest.mark.parametrize("wrap", [Foreign, Old])
@pytest.mark.parametrize("dtype", ["bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_types_that_numpy_lacks_keep_their_meaning(dtype, wrap):
    torch = pytest.importorskip("torch")
    x = torch.tensor([1.5, -2.0, 0.25]).to(getattr(torch, dtype))
    with sim.Device("950"):
        assert ops.cast(wrap(x), "float32").tolist() == [1.5, -2.0, 0.25]


def test_a_tensor_elsewhere_is_refused():
    with pytest.raises(sim.AclnnError, match=r"x: a Remote must be on the CPU.*npu:0"):
        scaled(Remote(None))


def test_a_meta_tensor_acts_as_a_spec():
    torch = pytest.importorskip("torch")
    meta, spec = torch.empty(4096, device="meta"), sim.Spec(4096, "float32")
    with sim.Device(timing=True) as device:
        assert scaled(meta) == scaled(spec) == spec
        scale_range[1](meta, meta, 0, 4096, 256, 3.0)
        scale_range[1](spec, spec, 0, 4096, 256, 3.0)
    times = [launch.time_us for launch in device.launches]
    assert times[::2] == times[1::2]
    space = {"chunk": [256, 2048]}
    first, second = (sim.explore_op(scaled, x, space=space) for x in (meta, spec))
    assert first.rows() == second.rows()
