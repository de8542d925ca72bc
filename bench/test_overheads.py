"""What checking, timing and starting cost"""

import itertools
import os
import subprocess
import sys
import uuid
from types import FunctionType

import numpy as np
import pytest
from cases import CHIPS, call_of
from kernels_for_tests import combine
from peers import THREADS, seconds

import ascend_sim as sim
from ascend_sim import asc, ops
from ascend_sim._tools.calls import example_call, with_data
from ascend_sim._tools.catalogue import BUILT_IN

ELEMS = 1 << 24
SMALL_SHAPES = {
    "cast": (1000,),
    "leaky_relu_backward": (1000,),
    "circular_pad2d_backward": (1, 25, 40),
}


def on(call, soc="A2", threads=THREADS, **options):
    def run():
        with sim.Device(soc, threads=threads, **options):
            call()

    return run


def adding(elems, tile):
    x, y, z = (np.ones(elems, np.float32) for _ in range(3))
    return lambda: combine[48](x, y, z, elems, tile)


@pytest.mark.parametrize("tile", [8192, 256])
def test_checked_add(beside, tile):
    call = adding(ELEMS, tile)
    beside(on(call), unchecked=on(call, check=False))


@pytest.mark.parametrize("case", ["circular_pad2d_backward:wide", "circular_pad2d_backward:34"])
def test_checked_a2_circular(beside, case):
    op, arguments = call_of(case)

    def call():
        op(**arguments)

    beside(on(call), unchecked=on(call, check=False))


def test_timed_add(beside):
    call = adding(ELEMS, 8192)
    beside(on(call, timing=True), untimed=on(call))


def small_call(name, shape, soc):
    arguments = with_data(example_call(BUILT_IN[name], shape))
    return on(lambda: BUILT_IN[name](**arguments), soc)


@pytest.mark.parametrize("soc", CHIPS)
@pytest.mark.parametrize("name", SMALL_SHAPES)
def test_small_call(beside, name, soc):
    beside(small_call(name, SMALL_SHAPES[name], soc), rounds=300)


@pytest.mark.parametrize("soc", CHIPS)
def test_small_barrier(beside, soc):
    beside(small_call("cross_entropy_loss", (100, 10), soc), rounds=100)


@pytest.mark.parametrize("target", ["float16", "float8_e4m3fn"])
def test_cast(beside, target):
    x = np.random.default_rng(0).standard_normal(ELEMS, np.float32)
    dtype = sim.Spec((), target).dtype.numpy
    beside(on(lambda: ops.cast(x, target), "950"), numpy=lambda: x.astype(dtype))


def test_compiling_a_new_kernel(beside):
    x = np.ones(1024, np.float32)
    function = combine.__wrapped__

    def launch_unseen():
        code = function.__code__.replace(co_qualname=uuid.uuid4().hex)
        unseen = FunctionType(code, function.__globals__, argdefs=function.__defaults__)
        asc.jit(unseen)[1](x, x, x.copy(), 1024, 1024)

    beside(launch_unseen)


@pytest.mark.parametrize("start", ["plan", "warm run", "cold run"])
def test_process_start(beside, start, tmp_path, tmp_path_factory):
    command = [sys.executable, "-m", "ascend_sim", start.split()[-1], "circular_pad2d_backward"]
    folders = (tmp_path / str(count) for count in itertools.count())

    # An installed package has its bytecode, whatever this shell says about writing it.
    bytecode = str(tmp_path_factory.getbasetemp() / "bytecode")
    usual = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": bytecode}

    def run():
        fresh = {"ASCEND_SIM_CACHE": str(next(folders))} if start == "cold run" else {}
        subprocess.run(command, env=usual | fresh, check=True, capture_output=True)

    is_cold = start == "cold run"
    beside(run, rounds=1 if is_cold else 5, warms_up=not is_cold)


def test_add_against_pallas(beside):
    """Pallas's interpreter gets slower per element as the input grows, so its input is small."""
    jax = pytest.importorskip("jax")
    from jax.experimental import pallas
    from jax.experimental.pallas import tpu

    def kernel(x, y, z):
        z[...] = x[...] + y[...]

    elems, tile = ELEMS // 16, 8192
    x = jax.numpy.ones((elems // 128, 128), "float32")
    block = pallas.BlockSpec((tile // 128, 128), lambda step: (step, 0))
    interpreted = pallas.pallas_call(
        kernel,
        jax.ShapeDtypeStruct(x.shape, x.dtype),
        grid=(elems // tile,),
        in_specs=[block, block],
        out_specs=block,
        interpret=tpu.InterpretParams(detect_races=True),
    )
    theirs = min(seconds(lambda: interpreted(x, x).block_until_ready()) for _ in range(3))
    # A millisecond's work takes many rounds to time, which the peer need not join.
    beside(on(adding(elems, tile)), rounds=50, figures=lambda best: {"/ pallas": best / theirs})
