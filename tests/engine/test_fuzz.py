"""Random streams of every instruction, with wild arguments, must end in findings and no worse."""

import random
from enum import EnumType
from typing import get_args, get_origin

import numpy as np
import pytest
from on_core import findings_of

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim._compile.carriers import Mask, Number
from ascend_sim._compile.records import Record
from ascend_sim._engine.isa.adv.calls import OptionalTensor
from ascend_sim._engine.isa.forms import Instruction
from ascend_sim._engine.isa.layouts import Sixteen

TAME = [0, 1, 1, 1, 2, 3, 8, 8, 16, 32, 64, 128]
WILD = [-1, -32, 255, 256, 4095, 65535, 1 << 20, (1 << 32) - 1, 1 << 40, (1 << 63) - 1, -(1 << 63)]
DTYPES = [
    asc.float32,
    asc.float16,
    asc.int32,
    asc.uint32,
    asc.int16,
    asc.uint8,
    asc.int64,
    asc.int4,
]
GUARD = 64


def instructions(module):
    for name in module.__all__:
        member = getattr(module, name)
        declared = member if isinstance(member, Instruction) else vars(type(member)).get("__call__")
        if isinstance(declared, Instruction):
            yield from ((member, form) for form in declared.forms)


class Fuzzer:
    def __init__(self, seed, memory):
        self.rng = random.Random(seed)
        self.memory = memory
        self.dtype = asc.float32

    def integer(self):
        return self.rng.choice(WILD if self.rng.random() < 0.08 else TAME)

    def tensor(self, cls):
        dtype = self.rng.choice(DTYPES) if self.rng.random() < 0.1 else self.dtype
        if cls is asc.GlobalTensor:
            whole = asc.GlobalTensor().set_global_buffer(self.memory.reinterpret_cast(dtype))
        else:
            address = self.rng.choice([0, 1024, 4096, 196608 - 2048])
            whole = asc.LocalTensor(dtype, asc.TPosition.VECCALC, address, 256)
        return whole[self.integer() :]

    def value(self, hint):
        if hint in (asc.LocalTensor, asc.GlobalTensor):
            return self.tensor(hint)
        if hint is OptionalTensor:
            return self.rng.choice([None, self.tensor(asc.LocalTensor)])
        if hint is asc.GlobalAddress:
            return self.memory + self.integer()
        if get_origin(hint) is tuple:
            return tuple(map(self.value, get_args(hint)))
        if hint == Sixteen:
            return [self.tensor(asc.LocalTensor) for _ in range(16)]
        if hint is asc.DataType:
            return self.dtype
        if isinstance(hint, EnumType):
            return self.rng.choice(list(hint))
        if isinstance(hint, type) and issubclass(hint, Record):
            return hint(*map(self.value, hint.__annotations__.values()))
        choices = {
            bool: [False, True],
            Number: [0, -1.5, float("nan"), 1e300, self.integer()],
            Mask: [self.integer(), [self.integer(), self.integer()], [0x5555, 0]],
        }
        return self.rng.choice(choices.get(hint, [self.integer()]))

    def step(self, forms):
        self.dtype = self.rng.choice(DTYPES[:2] * 4 + DTYPES)
        member, form = self.rng.choice(forms)
        names = [name for name in form.parameters.parameters if name != "self"]
        member(*(self.value(form.hints[name]) for name in names))


@pytest.mark.parametrize("soc", ["A2", "950"])
@pytest.mark.parametrize("mode", ["checked", "unchecked", "shape-only"])
@pytest.mark.parametrize("module", [asc, asc.adv], ids=["basic", "high-level"])
def test_wild_instruction_streams_never_crash_hang_or_escape_a_tensor(module, soc, mode):
    forms = [(member, form) for member, form in instructions(module) if member is not asc.sync_all]

    @asc.jit
    def kernel(memory):
        fuzzer = Fuzzer(f"{soc}{mode}{asc.get_block_idx()}", memory)
        for _ in range(20):
            fuzzer.step(forms)

    backing = np.full(1024 + 2 * GUARD, 7, "f4")
    memory = sim.Spec(1024, "float32") if mode == "shape-only" else backing[GUARD:-GUARD]
    options = {"soc": soc, "check": mode != "unchecked", "timing": True, "debug": True}
    findings = findings_of(kernel, memory, blocks=600, **options)
    assert {"out-of-bounds", "bad-parameter", "unsupported"} <= {found.kind for found in findings}
    assert (backing[:GUARD] == 7).all()
    assert (backing[-GUARD:] == 7).all()
