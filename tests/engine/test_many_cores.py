"""Waits between cores, and the search for races, at sizes where their cost matters."""

import numpy as np
import pytest
from on_core import findings_of, kinds

from ascend_sim import asc
from ascend_sim._runtime import races


@asc.jit
def meet(rounds: int):
    while rounds != 0:
        asc.sync_all()
        rounds -= 1


@pytest.mark.parametrize("threads", [1, 3])
def test_an_endless_loop_of_barriers_is_a_runaway(threads):
    options = {"blocks": 8, "threads": threads, "max_instructions": 1_000_000}
    assert findings_of(meet, 1000, **options) == ()
    (finding,) = findings_of(meet, -1, **options)
    assert finding.kind == "runaway"
    assert "waits for other cores" in finding.message


@asc.jit
def permute(out: asc.GlobalAddress, order: asc.GlobalAddress, rows: int):
    target, places = asc.GlobalTensor(), asc.GlobalTensor()
    target.set_global_buffer(out)
    places.set_global_buffer(order)
    row = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 8)
    asc.duplicate(row, 1.0, 8)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    for index in range(asc.get_block_idx(), rows, asc.get_block_num()):
        asc.data_copy(target[8 * places.get_value(index) :], row, 8)
        asc.pipe_barrier(asc.PipeID.PIPE_MTE3)


def test_a_race_among_scattered_rows_is_found_with_few_comparisons(monkeypatch):
    split, searched = races._with_sparse_ones_split, []
    monkeypatch.setattr(
        races, "_with_sparse_ones_split", lambda rows: searched.append(split(rows)) or searched[-1]
    )
    order = np.random.default_rng(0).permutation(20_000).astype("i4")
    out = np.zeros(8 * order.size, "f4")
    assert findings_of(permute, out, order, order.size, blocks=8) == ()
    spans = (searched[0][:, races._ROWS] - 1) * searched[0][:, races._PITCH]
    assert spans.sum() // 32 <= 2 * races._FEW_RIVALS * order.size
    order[1] = order[0]
    assert kinds(findings_of(permute, out, order, order.size, blocks=8)) == ["core-race"]
