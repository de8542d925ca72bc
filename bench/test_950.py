"""950's registers beside calls on tensors, and its threads beside NumPy"""

import numpy as np
import pytest
import register_twins
from cpp_support import kernels_of

import ascend_sim as sim

CORES = 64
LANGUAGES = {"python": register_twins, "cpp": kernels_of("registers.cpp")}


def on_950(launch):
    def run():
        with sim.Device("950", threads=2):
            launch()

    return run


@pytest.mark.parametrize("language", LANGUAGES)
def test_registers(beside, language):
    x, y = np.ones((2, 1 << 24), np.float32)

    def swish(in_registers):
        return on_950(lambda: LANGUAGES[language].swish[CORES](x, y, x.size // CORES, in_registers))

    beside(swish(True), tensors=swish(False))


@pytest.mark.parametrize("language", LANGUAGES)
def test_gather(beside, language):
    x, y = np.ones((2, 1 << 22), np.float32)
    index = np.random.default_rng(0).integers(0, x.size, x.size, np.int32)
    ours = on_950(lambda: LANGUAGES[language].take[CORES](y, x, index, x.size))
    beside(ours, rounds=3, take=lambda: np.take(x, index))
