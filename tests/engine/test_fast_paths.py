"""The checks' shortcuts miss nothing, and short rows stay within their tensors."""

import ctypes
import mmap
import sys

import numpy as np
import pytest
from on_core import findings_of, kinds
from support import numpy_dtype

from ascend_sim import asc
from ascend_sim.asc import PipeID, TPosition

ELEMS = 64


@asc.jit
def gm(address):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


@asc.jit
def buffer(pipe, elems):
    floats = asc.TBuf()
    pipe.init_buffer(floats, 4 * elems)
    return floats.get(asc.float32)


@asc.jit
def spoil_then_store(y, alias_address, start, count):
    """Junk lands on a tensor that has been in use, through another that may lie over it."""
    pipe = asc.TPipe()
    tile, junk = buffer(pipe, ELEMS), buffer(pipe, ELEMS)
    asc.duplicate(tile, 1.0, ELEMS)
    asc.add(tile, tile, tile, ELEMS)
    target = tile
    if alias_address >= 0:
        target = asc.LocalTensor(asc.float32, TPosition.VECCALC, alias_address, ELEMS)
    asc.adds(target[start:], junk, 0.0, count)
    asc.add(tile, tile, tile, ELEMS)
    asc.pipe_barrier(PipeID.PIPE_ALL)
    asc.data_copy(gm(y), tile, ELEMS)


@pytest.mark.parametrize(("start", "count"), [(0, 1), (24, 8), (56, 3), (0, ELEMS)])
@pytest.mark.parametrize(("alias_address", "is_hit"), [(-1, True), (0, True), (1024, False)])
def test_junk_on_a_written_buffer_is_followed(alias_address, is_hit, start, count):
    found = findings_of(spoil_then_store, np.zeros(ELEMS, "f"), alias_address, start, count)
    assert kinds(found) == ["uninitialized-read"] * is_hit


@asc.jit
def load_over_a_reader(x, alias_address):
    pipe = asc.TPipe()
    tile = buffer(pipe, ELEMS)
    asc.duplicate(tile, 1.0, ELEMS)
    asc.add(tile, tile, tile, ELEMS)
    alias = asc.LocalTensor(asc.float32, TPosition.VECCALC, alias_address, ELEMS)
    asc.pipe_barrier(PipeID.PIPE_ALL)
    asc.data_copy(alias, gm(x), ELEMS)
    asc.add(tile, tile, tile, ELEMS)


@pytest.mark.parametrize(("alias_address", "is_hit"), [(0, True), (224, True), (256, False)])
def test_a_hazard_through_another_buffer_is_found(alias_address, is_hit):
    found = findings_of(load_over_a_reader, np.zeros(ELEMS, "f"), alias_address)
    assert kinds(found) == ["pipe-hazard"] * is_hit


@asc.jit
def add_onto(y, x, count):
    tile = asc.LocalTensor(x.dtype, TPosition.VECCALC, 0, ELEMS)
    params = asc.DataCopyExtParams(1, count * x.dtype.sizeof())
    asc.data_copy_pad(tile, gm(x), params, asc.DataCopyPadExtParams(x.dtype))
    asc.pipe_barrier(PipeID.PIPE_ALL)
    asc.set_atomic_add(x.dtype)
    asc.data_copy_pad(gm(y), tile, params)
    asc.set_atomic_none()


@pytest.mark.numeric
@pytest.mark.skipif(sys.platform != "linux", reason="it protects a page")
@pytest.mark.parametrize("dtype", ["int8", "float16", "float32"])
def test_rows_of_every_length_may_end_with_the_mapped_memory(dtype):
    memory = np.frombuffer(mmap.mmap(-1, 2 * mmap.PAGESIZE), np.uint8)
    fence = ctypes.c_void_p(memory.ctypes.data + mmap.PAGESIZE)
    assert ctypes.CDLL(None).mprotect(fence, ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    page = memory[: mmap.PAGESIZE].view(numpy_dtype(dtype))
    for count in range(1, ELEMS):
        page[-ELEMS:] = expected = np.arange(ELEMS)
        expected[-count:] *= 2
        add_onto[1](page[-count:], page[-count:], count)
        assert page[-ELEMS:].tolist() == expected.tolist()
