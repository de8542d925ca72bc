"""Runs a few register instructions as one vector function."""

import numpy as np
from on_core import run

from ascend_sim import asc
from ascend_sim.asc import reg

SOC = "950"


def in_function(body, *arrays, **options):
    """Call `body` on a UB tensor for each array, and return their final contents."""
    function = asc.jit(lambda tensors: body(*tensors))
    return run(lambda *tensors: reg.vf_call(function, tensors), *arrays, soc=SOC, **options)


def loaded(tensor, trait=reg.RegTrait.NUM_ONE):
    register = reg.RegTensor(tensor.dtype, trait)
    reg.load_align(register, tensor)
    return register


def mask_of(lanes, dtype):
    """Return the 32 bytes of a mask that selects some lanes of a type."""
    bits = np.zeros(256, np.uint8)
    bits[:: 256 // len(lanes)] = lanes
    assert len(lanes) * np.dtype(dtype).itemsize in (256, 512)
    return np.packbits(bits, bitorder="little")


def computed(step, *sources, result=None, lanes=None, **options):
    """Return what `step(dst, *sources, mask)` leaves in a register that held `result`."""
    result = np.zeros_like(sources[0]) if result is None else result
    typed = sources[0] if sources else result
    lanes = np.ones(typed.size, bool) if lanes is None else lanes

    def body(out, bits, *tensors):
        mask = reg.MaskReg()
        reg.load_align(mask, bits)
        dst, *registers = (loaded(each, each.get_length() // 256) for each in (out, *tensors))
        step(dst, *registers, mask)
        reg.store(out, dst)

    return in_function(body, result, mask_of(lanes, typed.dtype), *sources, **options)[0]
