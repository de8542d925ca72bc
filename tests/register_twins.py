"""The first kernels of `cpp/kernels/registers.cpp`, in Python."""

from ascend_sim import asc
from ascend_sim.asc import reg, simt

TILE = 8192
LANES = reg.VECTOR_BYTES // 4


@asc.jit
def tensor(address):
    result = asc.GlobalTensor()
    result.set_global_buffer(address)
    return result


@asc.jit
def gate(y, x, count):
    value = reg.RegTensor(asc.float32)
    divisor = reg.RegTensor(asc.float32)
    for first in range(0, count, LANES):
        mask = reg.update_mask(asc.float32, count - first)
        reg.load_align(value, x[first:])
        reg.muls(divisor, value, -1.5, mask)
        reg.exp(divisor, divisor, mask)
        reg.adds(divisor, divisor, 1.0, mask)
        reg.div(value, value, divisor, mask)
        reg.store_align(y[first:], value, mask)


@asc.jit
def swish(x, y, share, in_registers):
    source = tensor(x + share * asc.get_block_idx())
    target = tensor(y + share * asc.get_block_idx())
    pipe = asc.TPipe()
    inlet = asc.TQue(asc.TPosition.VECIN, 1)
    outlet = asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(inlet, 2, TILE * 4)
    pipe.init_buffer(outlet, 2, TILE * 4)
    for first in range(0, share, TILE):
        count = min(share - first, TILE)
        tile = inlet.alloc_tensor(asc.float32)
        asc.data_copy(tile, source[first:], count)
        inlet.enque(tile)
        tile = inlet.deque(asc.float32)
        out = outlet.alloc_tensor(asc.float32)
        if in_registers:
            reg.vf_call(gate, out, tile, count)
        else:
            asc.muls(out, tile, -1.5, count)
            asc.exp(out, out, count)
            asc.adds(out, out, 1.0, count)
            asc.div(out, tile, out, count)
        inlet.free_tensor(tile)
        outlet.enque(out)
        out = outlet.deque(asc.float32)
        asc.data_copy(target[first:], out, count)
        outlet.free_tensor(out)


@asc.jit
def take_thread(y, x, index, count):
    step = simt.get_thread_num() * simt.get_block_num()
    first = simt.get_block_idx() * simt.get_thread_num() + simt.get_thread_idx()
    for position in range(first, count, step):
        y.set_value(position, x.get_value(index.get_value(position)))


@asc.jit
def take(y, x, index, count):
    simt.vf_call(take_thread, simt.Dim3(1024), tensor(y), tensor(x), tensor(index), count)
