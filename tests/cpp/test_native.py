"""Raw pointers are checked, and nothing that a kernel does ends the process."""

import numpy as np
import pytest
from cpp_support import kernels_of
from on_core import findings_of

import ascend_sim as sim

native = kernels_of("native.cpp")


def errors_of(*args, **options):
    return [each for each in findings_of(*args, **options) if each.severity == "error"]


def test_raw_pointers_read_and_write_tensors():
    x, y = np.arange(8, dtype="i4"), sim.empty(8, "int32")
    assert errors_of(native.raw_copy, x, y, 8) == []
    assert y.tolist() == list(range(1, 9))


def test_a_raw_store_past_a_tensor_is_reported_and_does_not_land():
    memory = np.zeros(16, "i4")
    (finding,) = errors_of(native.raw_copy, np.ones(16, "i4"), memory[:8], 9)
    assert (finding.kind, finding.buffer) == ("out-of-bounds", "y")
    assert finding.sites[0].source == "y[index] = x[index] + 1;"
    assert not memory[8:].any()


def test_raw_stores_of_two_cores_conflict():
    x, y = np.ones(8, "i4"), np.zeros(8, "i4")
    kinds = {each.kind for each in errors_of(native.raw_copy, x, y, 8, blocks=2)}
    assert kinds
    assert kinds <= {"core-race", "cache-line-conflict"}


def test_a_raw_read_of_unwritten_ub_is_reported():
    y = np.zeros(1, "f4")
    assert (errors_of(native.raw_ub, y, 0), y[0]) == ([], 5)
    assert [each.kind for each in errors_of(native.raw_ub, y, 1)] == ["uninitialized-read"]


@pytest.mark.parametrize(
    ("how", "number", "kind", "words", "line"),
    [
        (0, 0, "crash", "wild pointer", "writes wild"),
        (1, 1 << 46, "crash", "wild pointer", "reads wild"),
        (2, 0, "crash", "overflows its stack", ""),
        (3, 0, "crash", "number > 0", "assert("),
        (4, 4, "crash", "index 4 is outside", "table[number]"),
        (5, 0, "runaway", "", "while"),
    ],
)
def test_a_crash_is_a_finding_and_the_next_launch_works(how, number, kind, words, line):
    y, budget = np.zeros(1, "i4"), 10**5 if kind == "runaway" else 10**8
    (finding,) = errors_of(native.misbehave, y, how, number, blocks=3, max_instructions=budget)
    assert finding.kind == kind
    assert words in finding.message
    assert finding.sites[0].file.endswith("native.cpp")
    assert line in finding.sites[0].source
    assert (errors_of(native.misbehave, y, -1, 0), y[0]) == ([], 7)


def test_a_kernel_cannot_write_to_the_hosts_memory():
    victim = np.zeros(4, "i4")
    (finding,) = errors_of(native.misbehave, np.zeros(1, "i4"), 0, victim.ctypes.data)
    assert (finding.kind, victim.any()) == ("crash", False)


def test_a_constant_array_in_global_memory_can_only_be_read():
    y = np.zeros(8, "f4")
    assert (errors_of(native.from_table, y, 0, timing=True), y.tolist()) == ([], [*range(1, 9)])
    (finding,) = errors_of(native.from_table, y, 1)
    assert "the kernel's constants, which is a read-only" in finding.message
