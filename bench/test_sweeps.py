"""Shape-only launches, and sweeps of them"""

import tracemalloc

import pytest
from cases import CHIPS, call_of
from kernels_for_tests import combine
from test_overheads import ELEMS, on

import ascend_sim as sim
from ascend_sim import ops

SPEC = sim.Spec(ELEMS, "float32")


@pytest.mark.parametrize("kernel", ["add", "leaky_relu_backward"])
def test_shape_only_16m(beside, kernel):
    calls = {
        "add": lambda: combine[48](SPEC, SPEC, SPEC, ELEMS, 8192),
        "leaky_relu_backward": lambda: ops.leaky_relu_backward(SPEC, SPEC, 0.1),
    }
    beside(on(calls[kernel], threads=1, check=False, timing=True), rounds=50)


def test_explore_leaky_relu(beside):
    space = {"cores": range(1, 49), "tile_elems": range(4096, 5377, 128)}
    count = len(space["cores"]) * len(space["tile_elems"])

    def sweep(**options):
        arguments = ops.leaky_relu_backward, SPEC, SPEC, 0.1
        result = sim.explore_op(*arguments, space=space, max_elements=0, **options)
        assert not result.candidates[-1].rejected

    def rate(best):
        return {"a second": count / best}

    beside(sweep, rounds=2, figures=rate, full=lambda: sweep(shortcuts=False))


@pytest.mark.parametrize("soc", CHIPS)
def test_default_sweep(beside, soc):
    op, arguments = call_of("circular_pad2d_backward:34", has_data=False)
    sizes = []

    def sweep(**options):
        result = sim.explore_op(op, soc=soc, max_elements=0, **arguments, **options)
        sizes.append(len(result.candidates))

    sweep(samples=8)
    beside(sweep, rounds=1, warms_up=False, figures=lambda _: {"candidates": sizes[-1]})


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
        return {f"KiB at {count}": peak_bytes(count) / 1024 for count in (500, 5000)}

    beside(lambda: sweep(500), rounds=1, figures=working_memory)
