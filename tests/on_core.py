"""Runs a few instructions on one core, with given arrays in its UB."""

import numpy as np

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim.asc import PipeID


def run(body, *arrays, soc="Ascend910B1", **options):
    """Call `body` on a UB tensor for each array, as Python, and return their final contents."""
    sizes = [array.nbytes + -array.nbytes % 32 for array in arrays]
    memory = np.zeros(sum(sizes), np.uint8)
    starts = np.cumsum([0, *sizes]).tolist()
    views = [
        memory[start:][: array.nbytes].view(array.dtype)
        for start, array in zip(starts, arrays, strict=False)
    ]
    for view, array in zip(views, arrays, strict=True):
        view[:] = array.ravel()

    @asc.jit
    def kernel(data):
        everything = asc.LocalTensor(asc.uint8, asc.TPosition.VECCALC, 0, memory.size)
        in_gm = asc.GlobalTensor()
        in_gm.set_global_buffer(data)
        asc.data_copy(everything, in_gm, memory.size)
        asc.pipe_barrier(PipeID.PIPE_ALL)
        tensors = [
            asc.LocalTensor(asc.DataType(array.dtype), asc.TPosition.VECCALC, start, array.size)
            for start, array in zip(starts, arrays, strict=False)
        ]
        body(*tensors)
        asc.pipe_barrier(PipeID.PIPE_ALL)
        asc.data_copy(in_gm, everything, memory.size)

    with sim.Device(soc, debug=True, **options) as device:
        kernel[1](memory)
    assert device.launches[0].findings == ()
    return views


def findings_of(kernel, *args, blocks=1, soc="Ascend910B1", **options):
    """Launch a kernel, and return its findings whether or not they are errors."""
    with sim.Device(soc, **options) as device:
        try:
            kernel[blocks](*args)
        except sim.KernelError as error:
            assert error.findings == device.launches[-1].findings  # noqa: PT017
    return device.launches[-1].findings


def gm(address):
    return asc.GlobalTensor().set_global_buffer(address)


def ub(slot, count=256, dtype=asc.float32, fill=True):
    tensor = asc.LocalTensor(dtype, asc.TPosition.VECCALC, 4096 * slot, count)
    if fill:
        asc.duplicate(tensor.reinterpret_cast(asc.int16), 0, tensor.get_length() // 2)
        drain()
    return tensor


def drain():
    asc.pipe_barrier(PipeID.PIPE_ALL)


def queue(position=asc.TPosition.VECIN, depth=1, buffers=2, pipe=None, size=256):
    que = asc.TQue(position, depth)
    (pipe or asc.TPipe()).init_buffer(que, buffers, size)
    return que


def check(body, *args, auto_sync=True, **options):
    kernel = asc.jit(auto_sync=auto_sync)(lambda x=None, y=None: body(*(x, y)[: len(args)]))
    return findings_of(kernel, *args, debug=True, **options)


def kinds(findings):
    return sorted(finding.kind for finding in findings)


def lane_indices(dtype, mask, repeats, block_stride=1, repeat_stride=8, widest=None):
    """Return the element that each active lane of each repeat uses."""
    per_block = 32 // np.dtype(dtype).itemsize
    lanes = np.arange(256 // np.dtype(widest or dtype).itemsize)
    if isinstance(mask, int):
        lanes = lanes[:mask]
    else:
        lanes = np.array([lane for lane in lanes if mask[lane // 64] >> int(lane % 64) & 1], int)
    blocks = np.arange(repeats)[:, None] * repeat_stride + lanes // per_block * block_stride
    return blocks * per_block + lanes % per_block
