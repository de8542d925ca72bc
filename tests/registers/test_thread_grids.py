"""Stores in a regular pattern are recorded in bulk, and checked as strictly as any others."""

import numpy as np
import pytest
from in_registers import SOC
from on_core import findings_of, kinds
from register_twins import tensor

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim.asc import HardEvent, simt

THREADS = 40


@asc.jit
def fill_columns(y, count, pitch):
    for position in range(simt.get_thread_idx(), count, pitch):
        y.set_value(position, simt.get_thread_idx() + 1)


@asc.jit
def fill(y, count, pitch, between_blocks):
    own = tensor(y + between_blocks * asc.get_block_idx())
    simt.vf_call(fill_columns, simt.Dim3(THREADS), own, count, pitch)


@pytest.mark.parametrize(
    ("count", "pitch", "between_blocks", "expected"),
    [
        (190, THREADS, 190, []),
        (190, 2 * THREADS, THREADS, []),
        (190, THREADS - 1, 190, ["thread-race"]),
        (190, THREADS, 189, ["core-race"]),
        (190, THREADS, 211, ["out-of-bounds"]),
    ],
)
def test_columns_may_neither_meet_nor_leave_the_tensor(count, pitch, between_blocks, expected):
    y = np.zeros(400, np.int32)
    found = findings_of(fill, y, count, pitch, between_blocks, blocks=2, soc=SOC)
    assert kinds(found) == expected


@asc.jit(auto_sync=False)
def fill_then_peek(out, y, count, position, waits):
    simt.vf_call(fill_columns, simt.Dim3(THREADS), tensor(y), count, 2 * THREADS)
    if waits:
        asc.set_flag(HardEvent.V_S, 0)
        asc.wait_flag(HardEvent.V_S, 0)
    tensor(out).set_value(0, tensor(y).get_value(position))


@pytest.mark.parametrize("position", [0, 39, 40, 79, 80, 169, 170, 199])
def test_only_the_elements_of_the_columns_count_as_written(position):
    out, y = np.zeros(1, np.int32), sim.empty(200, "int32")
    *found, gaps = findings_of(fill_then_peek, out, y, 170, position, True, soc=SOC)
    assert gaps.message.startswith("110 of the 200 elements")
    if position < 170 and position % (2 * THREADS) < THREADS:
        assert (found, out[0]) == ([], position % THREADS + 1)
    else:
        assert kinds(found) == ["uninitialized-read"]


def test_another_pipe_must_wait_for_the_columns():
    out, y = np.zeros(1, np.int32), np.zeros(200, np.int32)
    assert kinds(findings_of(fill_then_peek, out, y, 170, 81, False, soc=SOC)) == ["pipe-hazard"]


@asc.jit
def read_neighbour(out, y, distance, has_barrier):
    fill_columns(y, 3 * THREADS, THREADS)
    if has_barrier:
        simt.syncthreads()
    thread = simt.get_thread_idx()
    out.set_value(thread, y.get_value(THREADS + max(thread - distance, 0)))


@asc.jit
def share(out, y, distance, has_barrier):
    threads = simt.Dim3(THREADS)
    simt.vf_call(read_neighbour, threads, tensor(out), tensor(y), distance, has_barrier)


@pytest.mark.parametrize(
    ("distance", "has_barrier", "expected"),
    [(0, False, []), (1, True, []), (1, False, ["thread-race"])],
)
def test_a_read_of_another_threads_column_needs_a_barrier(distance, has_barrier, expected):
    out, y = sim.empty(THREADS, "int32"), sim.empty(3 * THREADS, "int32")
    assert kinds(findings_of(share, out, y, distance, has_barrier, soc=SOC)) == expected
    assert out.tolist() == [max(thread - distance, 0) + 1 for thread in range(THREADS)]
