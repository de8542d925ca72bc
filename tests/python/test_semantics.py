"""Each construct of a kernel does what Python does, or is refused at its line."""

import math
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from on_core import findings_of, kinds
from programs import verdicts

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim._compile import objects

MODES = pytest.mark.parametrize("debug", [False, True])


@asc.jit
def call_and_store(out, function, n):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(out)
    tensor.set_value(0, function(n))


def result_of(function, n=5, *, debug=False):
    out = np.zeros(1)
    with sim.Device(debug=debug):
        call_and_store[1](out, asc.jit(function), n)
    return out[0]


@asc.jit
def digits(a, b=2, *, c=3, d=4):
    return 1000 * a + 100 * b + 10 * c + d


def keyword_only(n):
    return digits(n, 1, c=4) + 10000 * digits(d=1, a=n)


def negative_exponent(n):
    return 2**-n * 64


def assignment_expression(n):
    if (m := n - 1) > 0:
        return m * (k := m + 1) + k
    return 0


def assigned_on_this_path(n):
    if n < 9:
        count = 64
    return count


def change_after_the_last_use_of_an_alias(n):
    p = asc.DataCopyParams(block_len=n)
    q = p
    total = q.block_len
    p.block_len = 1
    return total + p.block_len


def truth_values_as_numbers(n):
    return (n > 1) + (n > 2) + ~(n > 3) + -(n > 4)


def long_shift(n):
    return -n >> 20 * n


def integer_that_becomes_a_float(n):
    total = 0
    for step in range(n):
        total += step / 2
    return total


@MODES
@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (keyword_only, 52315144),
        (negative_exponent, 2),
        (assignment_expression, 25),
        (assigned_on_this_path, 64),
        (change_after_the_last_use_of_an_alias, 6),
        (truth_values_as_numbers, -1),
        (long_shift, -1),
        (integer_that_becomes_a_float, 5),
    ],
)
def test_a_kernel_computes_what_python_does(function, expected, debug):
    assert result_of(function, debug=debug) == expected


@MODES
def test_scalar_floats_are_added_in_float32(debug):
    @asc.jit
    def total(x, out):
        x_gm, out_gm = asc.GlobalTensor(), asc.GlobalTensor()
        x_gm.set_global_buffer(x)
        out_gm.set_global_buffer(out)
        result = 0.0
        for index in range(63):
            result += x_gm.get_value(index)
        out_gm.set_value(0, result)

    out = np.zeros(1, np.float32)
    with sim.Device(debug=debug):
        total[1](np.float32([2**24, *[1] * 62]), out)
    assert out[0] == 2**24


def unassigned(n):
    if n > 9:
        count = 64
    return count


def empty_loop(n):
    for last in range(n - 5):  # noqa: B007
        pass
    return last


def wide_shift(n):
    return 1 << (n * 14)


def wide_power(n):
    return n**30


def by_zero(n):
    asc.get_block_idx()
    return 1.0 / (n - 5)


def outside_the_domain(n):
    return math.sqrt(4 - n)


def past_a_tuple(n):
    asc.get_block_idx()
    return (1, 2)[n]


def change_in_a_loop(n):
    p, q = asc.DataCopyParams(), asc.DataCopyParams()
    p.block_len = q.block_len = n
    for r in (p, q):
        r.block_len = 5
    return p.block_len


def change_through_a_tuple(n):
    p = asc.DataCopyParams()
    pair = p, n
    p.block_len = 5
    return pair[0].block_len


@asc.jit
def same(value):
    return value


def change_through_a_result(n):
    p = asc.DataCopyParams()
    q = same(p)
    q.block_len = 5
    return p.block_len


@asc.jit(auto_sync=False)
def unsynchronised(n):
    return n


def option_of_a_subroutine(n):
    return unsynchronised(n)


def growing_list(n):
    items = [n]
    items += [n]
    return len(items)


@pytest.mark.parametrize(
    ("function", "words", "line"),
    [
        (unassigned, "count is read before", "return count"),
        (empty_loop, "last is read before", "return last"),
        (wide_shift, "1 << 70 does not fit", "1 <<"),
        (wide_power, "5 ** 30 does not fit", "n**30"),
        (by_zero, "divides by zero", "1.0 /"),
        (outside_the_domain, "sqrt() has no finite", "sqrt"),
        (past_a_tuple, "IndexError", "(1, 2)[n]"),
        (change_in_a_loop, "one object in pyasc", "r.block_len = 5"),
        (change_through_a_tuple, "one object in pyasc", "p.block_len = 5"),
        (change_through_a_result, "one object in pyasc", "q.block_len = 5"),
        (option_of_a_subroutine, "put it on the launched kernel", "unsynchronised(n)"),
        (growing_list, "cannot grow", "items +="),
    ],
)
def test_what_would_differ_from_python_is_an_error_at_its_line(function, words, line):
    with pytest.raises(sim.KernelError) as refusal:
        result_of(function)
    (finding,) = (each for each in refusal.value.findings if each.severity == "error")
    assert words in finding.message
    assert line in finding.sites[0].source


@pytest.mark.slow
@pytest.mark.parametrize("first", range(0, 30, 10))
def test_generated_programs_agree_with_python_or_are_refused(first, tmp_path):
    found = [each for seed in range(first, first + 10) for each in verdicts(seed, tmp_path)]
    assert set(found) <= {"agrees", "refused"}
    assert found.count("agrees") > len(found) / 3


@asc.jit
def meet_for_ever(n):
    while n > 1:
        asc.sync_all()


@pytest.mark.slow
def test_a_loop_of_barriers_is_a_runaway():
    assert kinds(findings_of(meet_for_ever, 5, blocks=8)) == ["runaway"]


@pytest.mark.usefixtures("ctrl_c_raises")
def test_ctrl_c_ends_a_loop_of_barriers():
    meet_for_ever[8](0)
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with sim.Device(max_instructions=1 << 60), pytest.raises(KeyboardInterrupt):
        meet_for_ever[8](5)


@MODES
def test_a_list_of_arrays_is_a_list_of_tensors(debug):
    @asc.jit
    def number_each(tensors):
        for index, address in enumerate(tensors):
            tensor = asc.GlobalTensor()
            tensor.set_global_buffer(address)
            tensor.set_value(0, index + 1)

    arrays = [np.zeros(2, np.float32), np.zeros(3, np.float32)]
    with sim.Device(debug=debug):
        number_each[1](arrays)
        with pytest.raises(sim.UsageError, match="both tensors and other values"):
            number_each[1]([arrays[0], 3])
    assert [each.tolist() for each in arrays] == [[1, 0], [2, 0, 0]]


FORK = """
import os, sys, threading, time
from numba.core.compiler_lock import global_compiler_lock
from ascend_sim import asc

def compile_slowly():
    with global_compiler_lock:
        is_compiling.set()
        time.sleep(0.3)

is_compiling = threading.Event()
threading.Thread(target=compile_slowly).start()
is_compiling.wait()
if os.fork() == 0:
    import signal
    signal.alarm(100)
    asc.jit(lambda n: n + 1)[1](3)
    os._exit(0)
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""


@pytest.mark.slow
def test_a_child_that_is_forked_while_a_thread_compiles_can_compile():
    subprocess.run([sys.executable, "-c", FORK], check=True)


def test_a_cache_write_that_fails_part_way_leaves_nothing(tmp_path, monkeypatch):
    def run_out_of_space(file, content):
        with file.open("wb") as stream:
            stream.write(content[:10])
        raise OSError("No space left on device")

    monkeypatch.setattr(objects, "_cache_folder", lambda sources: tmp_path)
    monkeypatch.setattr(Path, "write_bytes", run_out_of_space)
    assert result_of(lambda n: n + 77) == 82
    assert list(tmp_path.iterdir()) == []
