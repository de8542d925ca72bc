"""C++ kernels beside their Python twins, and the cost of building them"""

import itertools
import shutil
import subprocess
import sys

import cpp_twins
import numpy as np
import pytest
from cpp_support import KERNELS, SCALE, kernels_of
from test_overheads import on

import ascend_sim as sim

ELEMS = 3 << 22


@pytest.mark.parametrize("tile", [8192, 1024, 256])
def test_axpy(beside, tile):
    arguments = (*np.ones((3, ELEMS), np.float32), 2.0, ELEMS // 48, tile)
    cpp = kernels_of("twins.cpp")["axpy<float>"]
    beside(on(lambda: cpp[48](*arguments)), python=on(lambda: cpp_twins.axpy[48](*arguments)))


def test_normalise(beside):
    arguments = (*np.ones((2, 48, 32768), np.float32), np.zeros(384, np.float32), 32768)
    cpp, python = kernels_of("twins.cpp").normalise, cpp_twins.normalise
    beside(on(lambda: cpp[48](*arguments)), python=on(lambda: python[48](*arguments)))


def first_launch(folder):
    spec = sim.Spec(64, "float32")
    sim.load_cpp(folder / "twins.cpp")["axpy<float>"][1](spec, spec, spec, 2.0, 64, 64)


def test_compiling(beside, tmp_path):
    folders = (shutil.copytree(KERNELS, tmp_path / str(count)) for count in itertools.count())
    beside(lambda: first_launch(next(folders)))


def test_loading_from_the_cache(beside):
    beside(lambda: first_launch(KERNELS))


def test_second_check(beside):
    command = [sys.executable, "-m", "ascend_sim", "check", SCALE]
    beside(lambda: subprocess.run(command, check=True, capture_output=True), rounds=2)
