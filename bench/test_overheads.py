"""What checking, timing, exploring and starting cost"""

import itertools
import os
import subprocess
import sys
import tracemalloc
import uuid
from types import FunctionType

import numpy as np
import pytest
from kernels_for_tests import combine
from peers import THREADS, seconds
from test_operators import CASES

import ascend_sim as sim
from ascend_sim import asc, ops
from ascend_sim._tools.calls import example_call, with_data, with_labels
from ascend_sim._tools.catalogue import BUILT_IN

ELEMS = 1 << 24
SPEC = sim.Spec(ELEMS, "float32")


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


@pytest.mark.parametrize("shape", [(4, 8, 32, 16000), (64, 64, 34, 34)], ids=["wide", "34"])
def test_checked_a2_circular(beside, shape):
    arguments = with_data(example_call(ops.circular_pad2d_backward, shape))

    def call():
        ops.circular_pad2d_backward(**arguments)

    beside(on(call), unchecked=on(call, check=False))


def test_timed_add(beside):
    call = adding(ELEMS, 8192)
    beside(on(call, timing=True), untimed=on(call))


def test_160m_elements(beside):
    def call_on(elems):
        x = np.ones(elems, np.float32)
        return on(lambda: ops.leaky_relu_backward(x, x, 0.1))

    def peak_over_output(_):
        tracemalloc.start()
        large()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return {"peak / output": peak / (40 * ELEMS)}

    large, small = call_on(10 * ELEMS), call_on(ELEMS)
    beside(large, figures=peak_over_output, **{"10 x 16M": lambda: [small() for _ in range(10)]})


@pytest.mark.parametrize("kernel", ["add", "leaky_relu_backward"])
def test_shape_only_16m(beside, kernel):
    calls = {
        "add": lambda: combine[48](SPEC, SPEC, SPEC, ELEMS, 8192),
        "leaky_relu_backward": lambda: ops.leaky_relu_backward(SPEC, SPEC, 0.1),
    }
    beside(on(calls[kernel], threads=1, check=False, timing=True), rounds=50)


@pytest.mark.parametrize("soc", ["A2", "950"])
@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("cast", (1000,)),
        ("leaky_relu_backward", (1000,)),
        ("circular_pad2d_backward", (1, 25, 40)),
        ("cross_entropy_loss", (100, 10)),
    ],
    ids=["cast", "leaky_relu", "circular", "cross_entropy with a barrier"],
)
def test_1000_elements(beside, name, shape, soc):
    arguments = with_data(example_call(BUILT_IN[name], shape))
    beside(on(lambda: BUILT_IN[name](**arguments), soc), rounds=100)


def test_explore_leaky_relu(beside):
    space = {"cores": range(1, 49), "tile_elems": range(4096, 5377, 128)}
    count = len(space["cores"]) * len(space["tile_elems"])

    def sweep():
        result = sim.explore_op(
            ops.leaky_relu_backward, SPEC, SPEC, 0.1, space=space, max_elements=0
        )
        assert not result.candidates[-1].rejected

    beside(sweep, rounds=2, figures=lambda best: {"a second": count / best})


def test_explore_memory(beside):
    def peak_bytes(count):
        tracemalloc.start()
        result = sweep(count)
        rows, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert len(result.candidates) == count
        return peak - rows

    def sweep(count):
        space = {"cores": range(1, 11), "tile": range(4096, 4096 + count // 10)}
        return sim.explore(
            lambda cores, tile: combine[cores](SPEC, SPEC, SPEC, 1 << 16, tile & -8), space
        )

    def working_memory(_):
        return {f"KiB at {count}": peak_bytes(count) / 1024 for count in (1000, 10000)}

    beside(lambda: sweep(1000), rounds=1, figures=working_memory)


@pytest.mark.parametrize("target", ["float16", "float8_e4m3fn"])
def test_cast_from_float32(beside, target):
    x = np.random.default_rng(0).standard_normal(ELEMS, np.float32)
    dtype = sim.Spec((), target).dtype.numpy
    beside(on(lambda: ops.cast(x, target), "950"), numpy=lambda: x.astype(dtype))


@pytest.mark.parametrize("soc", ["A2", "950"])
def test_slowest_default_sweep(beside, soc):
    def sweep_of(case):
        op = BUILT_IN[case.partition(":")[0]]
        shape, given = CASES[case]
        arguments = with_labels(op, example_call(op, shape, given=given))
        return lambda: sim.explore_op(op, soc=soc, max_elements=0, **arguments)

    cases = [case for case in CASES if not case.startswith(("multilabel", "nll"))]
    slowest = max(cases, key=lambda case: seconds(sweep_of(case)))
    print(f"The slowest default sweep on {soc} is that of {slowest}.")
    beside(sweep_of(slowest), rounds=1)


def test_compiling_a_new_kernel(beside):
    x = np.ones(1024, np.float32)
    function = combine.__wrapped__

    def launch_unseen():
        code = function.__code__.replace(co_qualname=uuid.uuid4().hex)
        unseen = FunctionType(code, function.__globals__, argdefs=function.__defaults__)
        asc.jit(unseen)[1](x, x, x.copy(), 1024, 1024)

    beside(launch_unseen)


@pytest.mark.parametrize("start", ["plan", "warm run", "cold run"])
def test_process_start(beside, start, tmp_path):
    command = [sys.executable, "-m", "ascend_sim", start.split()[-1], "circular_pad2d_backward"]
    folders = (tmp_path / str(count) for count in itertools.count())

    def run():
        fresh = {"ASCEND_SIM_CACHE": str(next(folders))} if start == "cold run" else {}
        subprocess.run(command, env=os.environ | fresh, check=True, capture_output=True)

    beside(run, rounds=1 if start == "cold run" else 5)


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
    beside(on(adding(elems, tile)), rounds=2, pallas=lambda: interpreted(x, x).block_until_ready())
