"""pyasc's `LocalTensorAuto` needs no buffers and no flags."""

import numpy as np
import pytest
from adv_support import assert_near, normal
from on_core import check, findings_of, ub

from ascend_sim import asc


@asc.jit(insert_sync=True)
def softmax_of_tiles(x, y, tiles):
    x_gm, y_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x)
    y_gm.set_global_buffer(y)
    for tile in range(tiles):
        values = asc.LocalTensorAuto(x.dtype, (8, 128))
        values.set_shape_info(asc.ShapeInfo(asc.array(asc.int32, (8, 128))))
        asc.data_copy(values, x_gm[1024 * tile :], 1024)
        asc.adds(values, values, values.get_value(0), 1024)
        asc.adv.softmax(values, values, asc.adv.SoftmaxTiling())
        asc.data_copy(y_gm[1024 * tile :], values, 1024)


@pytest.mark.parametrize("debug", [False, True])
def test_a_line_keeps_its_buffer_and_its_instructions_are_ordered(debug):
    x, y = normal((800, 128), "f4"), np.zeros((800, 128), "f4")
    assert findings_of(softmax_of_tiles, x, y, 100, debug=debug) == ()
    assert_near(y, np.exp(x) / np.exp(x).sum(axis=1, keepdims=True), scale=0.1)


def test_a_tbuf_may_be_used_as_a_queue_is():
    def body():
        buffer = asc.TBuf()
        asc.TPipe().init_buffer(buffer, 96)
        tensor = buffer.alloc_tensor(asc.float32)
        assert tensor.get_size() == 24
        buffer.free_tensor(tensor)

    assert check(body) == ()


def test_a_softmax_with_no_shape_is_a_finding():
    (finding,) = check(lambda: asc.adv.softmax(ub(0), ub(1), asc.adv.SoftmaxTiling()))
    assert "has no shape" in finding.message
