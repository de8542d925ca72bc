"""The moves that the built-in kernels share, and the checks on their private instructions."""

import numpy as np
import pytest
from support import A2, A950, assert_clean, assert_same_bits, random

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim._engine.isa.classes import Cells, gather_by_class, scatter_by_class
from ascend_sim._engine.isa.strided import Box, load_box
from ascend_sim.asc import HardEvent
from ascend_sim.kernels.common.moves import global_tensor, load, order, store


@asc.jit
def scratch(dtype, count):
    buffer = asc.TBuf(asc.TPosition.VECCALC)
    asc.get_tpipe_ptr().init_buffer(buffer, count * dtype.sizeof())
    return buffer.get(dtype)


@asc.jit
def copy_twice(x, first, second, count):
    asc.TPipe()
    tile = scratch(x.dtype, count)
    load(tile, global_tensor(x), count)
    order(HardEvent.MTE2_MTE3)
    store(global_tensor(first), tile, count)
    store(global_tensor(second), tile, count)


@asc.jit
def expand(x, y, count, row_stride, is_ordered):
    asc.TPipe()
    tile = scratch(x.dtype, count)
    load_box(tile, global_tensor(x), Box(4, 3, 2, 0, row_stride, 0))
    if is_ordered:
        order(HardEvent.MTE2_MTE3)
    store(global_tensor(y), tile, count)


@asc.jit
def place_weights(weight, target, y, loaded, classes):
    asc.TPipe()
    targets, values, cells = scratch(target.dtype, 8), scratch(y.dtype, 8), scratch(y.dtype, 24)
    load(targets, global_tensor(target), loaded)
    gather_by_class(values, global_tensor(weight), 3, targets, 8)
    asc.duplicate(cells, 0, 24)
    scatter_by_class(cells, values, targets, Cells(8, 0, classes, 1, 1), 1)
    order(HardEvent.V_MTE3)
    store(global_tensor(y), cells, 24)


def kinds_found(kernel, *args):
    with sim.Device(A950), pytest.raises(sim.KernelError) as caught:
        kernel[1](*args)
    return {finding.kind for finding in caught.value.findings}


@pytest.mark.parametrize("soc", [A2, "310P", "910"])
@pytest.mark.parametrize("dtype", ["float16", "float64"])
def test_any_length_is_moved_exactly_and_the_tile_is_kept(soc, dtype):
    for count in range(1, 50):
        x, outputs = random(count, dtype), [np.zeros(count + 9, dtype) for _ in range(2)]
        with sim.Device(soc) as device:
            copy_twice[1](x, *outputs, count)
        assert_clean(device)
        for output in outputs:
            assert_same_bits(output, np.pad(x, (0, 9)))


def test_a_box_repeats_its_source_and_is_checked():
    x, y = np.float32([1, 2, 3]), np.zeros(24, np.float32)
    expand[1](x, y, 24, 1, True)
    assert_same_bits(y, np.tile(np.repeat(x, 4), 2))
    assert "out-of-bounds" in kinds_found(expand, x, y, 24, 2, True)
    assert "out-of-bounds" in kinds_found(expand, x, y, 16, 1, True)
    assert kinds_found(expand, x, y, 24, 1, False) == {"pipe-hazard"}
    assert kinds_found(expand, sim.empty(3, "float32"), y, 24, 1, True) == {"uninitialized-read"}


def test_indexing_by_class_skips_absent_classes_and_is_checked():
    weight, y = np.float32([5, 6, 7]), np.ones(24, np.float32)
    target = np.array([0, 1, 2, 3, -1, 1 << 62, 2, 0])
    place_weights[1](weight, target, y, 8, 3)
    assert y.reshape(8, 3).sum(axis=1).tolist() == [5, 0, 7, 0, 0, 0, 7, 5]
    assert kinds_found(place_weights, weight, target, y, 4, 3) == {"uninitialized-read"}
    assert kinds_found(place_weights, weight, target, y, 8, 4) == {"out-of-bounds"}
    assert "out-of-bounds" in kinds_found(place_weights, weight[:2].copy(), target, y, 8, 3)
