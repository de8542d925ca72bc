"""Machine code is reused exactly as long as all that a kernel reads stays the same."""

import os
import shutil
import subprocess
import sys
import types
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim._frontends.python import jit

ROOT = Path(__file__).parents[2]
SCALE = 2
TABLE = np.array([1, 2])
settings = types.ModuleType("settings")
settings.offset = 0


class Limits(asc.Struct):
    most = asc.Field(asc.int32, default=5)


LIMITS = Limits()


@asc.jit
def put(out, value):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(out)
    tensor.set_value(0, value)


@asc.jit
def scaled(value):
    return value * SCALE


@asc.jit
def negated(value):
    return -value


def result_of(kernel, *args):
    out = np.zeros(1, np.int64)
    kernel[1](out, *args)
    return out[0]


def test_a_launch_sees_every_change_to_what_the_kernel_reads(monkeypatch):
    captured = 0

    @asc.jit
    def kernel(out):
        put(out, scaled(1) + settings.offset + TABLE[1] + LIMITS.most + captured)

    assert result_of(kernel) == 9
    monkeypatch.setitem(globals(), "SCALE", 12)
    assert result_of(kernel) == 19
    monkeypatch.setattr(settings, "offset", 100)
    assert result_of(kernel) == 119
    monkeypatch.setitem(globals(), "TABLE", TABLE.copy())
    assert result_of(kernel) == 119
    TABLE[1] = 1002
    assert result_of(kernel) == 1119
    monkeypatch.setattr(LIMITS, "most", 6)
    assert result_of(kernel) == 1120
    captured = 10000
    assert result_of(kernel) == 11120
    monkeypatch.setitem(globals(), "scaled", negated)
    assert result_of(kernel) == 11107


def test_a_subroutine_that_is_an_argument_is_watched_too(monkeypatch):
    @asc.jit
    def kernel(out, function):
        put(out, function(3))

    assert (result_of(kernel, scaled), result_of(kernel, negated)) == (6, -3)
    monkeypatch.setitem(globals(), "SCALE", 5)
    assert result_of(kernel, scaled) == 15


def test_classes_of_one_name_are_told_apart():
    def results(fields, first, default):
        pair = NamedTuple("Pair", [(name, int) for name in fields])
        mode = IntEnum("Mode", "ON", start=first)
        struct = type("Sizes", (asc.Struct,), {"size": asc.Field(asc.int32, default=default)})

        @asc.jit
        def kernel(out, given):
            put(out, given.a + 10 * mode.ON + 100 * struct().size)

        return result_of(kernel, pair(1, 2))

    assert results("ab", 1, 1) == 111
    assert results("ba", 1, 1) == 112
    assert results("ab", 2, 1) == 121
    assert results("ab", 1, 2) == 211


def test_an_equal_value_compiles_nothing(monkeypatch):
    @asc.jit
    def kernel(out):
        put(out, scaled(1))

    monkeypatch.setitem(globals(), "SCALE", int("1000"))
    result_of(kernel)
    monkeypatch.setitem(globals(), "SCALE", int("1000"))
    monkeypatch.setattr(jit, "lower", None)
    assert result_of(kernel) == result_of(asc.jit(kernel.__wrapped__)) == 1000


SCRIPT = """
import sys
import numpy as np
import ascend_sim as sim
from ascend_sim import asc
from ascend_sim._frontends.python import jit

INDEX = int(sys.argv[1])
if "cached" in sys.argv:
    jit.lower = None

class Tiling(asc.Struct):
    value = asc.Field(asc.int32, default=7)

@asc.jit
def kernel(out, tiling):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(out)
    tensor.set_value(INDEX, tiling.value)

out = np.zeros(2, np.int32)
try:
    kernel[1](out, Tiling())
except sim.KernelError as error:
    print(error.findings[0].sites[0].line)
else:
    print(out)
"""


def output_of(*words, cwd, path=ROOT):
    environment = os.environ | {"PYTHONPATH": str(path), "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(
        [sys.executable, *words], cwd=cwd, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.slow
def test_a_second_process_compiles_nothing_unless_a_value_or_a_line_differs(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(SCRIPT)
    assert output_of(script, "0", cwd=tmp_path) == "[7 0]"
    assert output_of(script, "0", "cached", cwd=tmp_path) == "[7 0]"
    assert output_of(script, "2", cwd=tmp_path) == "19"
    script.write_text("\n" + SCRIPT)
    assert output_of(script, "2", cwd=tmp_path) == "20"


@pytest.mark.slow
def test_a_clone_without_symbolic_links_works_and_sees_an_edit_to_a_kernel(tmp_path):
    package = Path(sim.__file__).parent
    for name in ("kernels", "tiling"):
        shutil.copytree(ROOT / name, tmp_path / name)
    others = shutil.ignore_patterns("kernels", "tiling", "__pycache__")
    shutil.copytree(package, tmp_path / "ascend_sim", ignore=others)
    for name in ("kernels", "tiling"):
        (tmp_path / "ascend_sim" / name).write_text(f"../{name}")
    code = (
        "import numpy, ascend_sim as sim, ascend_sim.kernels.tensor_move as moves;"
        "print(moves.__file__, sim.ops.cast(numpy.int8([1, 2]), 'int8', out=numpy.int8([0, 0])))"
    )
    file = tmp_path / "kernels" / "tensor_move.py"
    assert output_of("-c", code, cwd=tmp_path, path=tmp_path) == f"{file} [1 2]"
    file.write_text(file.read_text().replace("first + t.blockFormer", "first + 1"))
    assert output_of("-c", code, cwd=tmp_path, path=tmp_path) == f"{file} [1 0]"
