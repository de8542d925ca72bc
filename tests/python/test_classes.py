"""Kernels as classes mean the same compiled as they do in Python."""

import numpy as np
import pytest
from on_core import findings_of

import ascend_sim as sim
from ascend_sim import asc

pytestmark = pytest.mark.parametrize("debug", [False, True])


class Stream:
    BUFFERS = 2

    @asc.jit
    def __init__(self, pipe, address, position, tile=64):
        self.memory, self.tile = asc.GlobalTensor(), tile
        self.memory.set_global_buffer(address + asc.get_block_idx() * 256)
        self.queue = asc.TQue(position, 1)
        pipe.init_buffer(self.queue, self.BUFFERS, self.bytes)

    @property
    @asc.jit
    def bytes(self):
        return self.tile * self.memory.dtype.sizeof()


class Inlet(Stream):
    @asc.jit
    def __init__(self, pipe, address):
        Stream.__init__(self, pipe, address, position=asc.TPosition.VECIN)

    @asc.jit
    def take(self, index):
        values = self.queue.alloc_tensor(self.memory.dtype)
        asc.data_copy(values, self.memory[index * self.tile :], self.tile)
        self.queue.enque(values)
        return self.queue.deque(self.memory.dtype)


class Add:
    @asc.jit
    def init(self, x, y, z):
        self.pipe = asc.TPipe()
        self.x, self.y = Inlet(self.pipe, x), Inlet(self.pipe, y)
        self.z = Stream(self.pipe, z, asc.TPosition.VECOUT)

    @asc.jit
    def process(self, overrun):
        for index in range(4 + overrun):
            self.compute(index)

    @asc.jit
    def compute(self, index):
        x, y = self.x.take(index), self.y.take(index)
        z = self.z.queue.alloc_tensor(x.dtype)
        asc.add(z, x, y, self.z.tile)
        self.z.queue.enque(z)
        z = self.z.queue.deque(x.dtype)
        asc.data_copy(self.z.memory[index * self.z.tile :], z, self.z.tile)
        self.x.queue.free_tensor(x)
        self.y.queue.free_tensor(y)
        self.z.queue.free_tensor(z)


@asc.jit
def add(x, y, z, overrun=0):
    op = Add()
    op.init(x, y, z)
    op.process(overrun)


def test_a_kernel_in_the_style_of_ascend_c(debug):
    x, y, z = np.random.default_rng(0).random((3, 1024), "f4")
    assert findings_of(add, x, y, z, blocks=4, debug=debug) == ()
    assert (z == x + y).all()


def test_a_finding_in_a_method_has_its_line_and_its_callers(debug):
    finding, *_ = findings_of(add, *np.zeros((3, 256), "f4"), 1, debug=debug)
    assert finding.sites[0].source.startswith("asc.data_copy(self.z.memory")
    callers = [site.source for site in finding.callers]
    assert callers == ["self.compute(index)", "op.process(overrun)"]


class Tally:
    total = 10

    @asc.jit
    def add(self, amount=1):
        if amount < 0:
            return self
        self.total += amount
        return self

    @staticmethod
    @asc.jit
    def twice(value):
        return 2 * value

    @asc.jit
    def forever(self):
        self.forever()

    def plain(self):
        return 0


@asc.jit
def bump(tally, amount):
    tally.add(amount)


def written_by(body, debug):
    @asc.jit
    def kernel(y):
        out = asc.GlobalTensor()
        out.set_global_buffer(y)
        out.set_value(0, body())

    y = np.zeros(1, np.int64)
    with sim.Device(debug=debug):
        kernel[1](y)
    return y[0]


def test_an_instance_is_shared_and_not_copied(debug):
    @asc.jit
    def body():
        first, second = Tally(), Tally()
        alias = first
        for amount in range(-1, 4):
            bump(alias, amount)
        second.add().add(amount=Tally.twice(50))
        return 1000 * first.total + second.twice(second.total) + Tally.total

    assert written_by(body, debug) == 16232


def test_a_changed_class_attribute_compiles_again(debug, monkeypatch):
    body = asc.jit(lambda: Tally().add().total)
    assert written_by(body, debug) == 11
    monkeypatch.setattr(Tally, "total", 20)
    assert written_by(body, debug) == 21


def in_a_loop():
    for _ in range(2):
        tally = Tally()
    return tally.total


def either():
    tally = Tally()
    if asc.get_block_idx():
        tally = Tally()
    return tally.total


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (in_a_loop, "cannot be made in a loop"),
        (either, "can hold nothing else"),
        (lambda: len((Tally(), 1)), "can only be kept in a variable"),
        (lambda: Tally().missing, "has no attribute 'missing'"),
        (lambda: Tally().plain(), "Tally.plain needs @asc.jit"),
        (lambda: Tally().forever(), "calls itself"),
        (lambda: Tally().add(1, 2), "too many positional arguments"),
        (lambda: Tally(1).total, "needs an __init__"),
    ],
)
def test_what_compiled_code_cannot_do_is_refused(body, words, debug):
    with pytest.raises(sim.CompileError, match=words):
        written_by(asc.jit(body), debug)
