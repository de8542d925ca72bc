"""A sweep's shortcuts give what running everything gives."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pytest
import scaled_op
from support import A2, A950

import ascend_sim as sim
from ascend_sim import asc, opdef, ops
from ascend_sim._engine.machine import scheduler
from ascend_sim._tools.calls import example_call, with_labels

CALLS = {
    "leaky_relu_backward": (2000, 2000),
    "cast": (3000, 3000),
    "mse_loss": (2000, 2000),
    "apply_adam_w_v2": (1000, 1000),
    "circular_pad2d_backward": (8, 100, 20, 20),
    "reflection_pad2d_backward": (8, 200, 20, 20),
    "replication_pad3d_backward": (4, 30, 8, 12, 60),
    "nll_loss_backward": (3000, 1000),
}
BLOCKS, ROWS, WIDTH = 40, 100, 64
X = sim.Spec(BLOCKS * ROWS * WIDTH, "float32")


def assert_agree(sampled, full):
    by_index = [sorted(each.candidates, key=lambda c: c.index) for each in (sampled, full)]
    for quick, exact in zip(*by_index, strict=True):
        assert (quick.params, quick.rejected) == (exact.params, exact.rejected)
        assert quick.rejected or quick.time_us == pytest.approx(exact.time_us, rel=0.005)


@pytest.mark.parametrize("soc", [A2, A950])
@pytest.mark.parametrize("name", CALLS)
def test_shortcuts_give_the_full_times_and_rejections(name, soc, monkeypatch):
    # Starting again after a misjudged leader would hide what this test is after.
    monkeypatch.setattr("ascend_sim._tools.explore.search._is_misjudged", lambda _: False)
    rng, op = np.random.default_rng(list(f"{name}{soc}".encode())), getattr(ops, name)
    shape = [int(extent * rng.uniform(1, 1.5)) for extent in CALLS[name]]
    arguments = with_labels(op, example_call(op, shape)) | {"max_elements": 0, "samples": 24}
    quick = sim.explore_op(op, soc=soc, **arguments)
    assert_agree(quick, sim.explore_op(op, soc=soc, shortcuts=False, **arguments))


def test_blocks_that_differ_with_a_period_are_not_taken_for_alike(monkeypatch):
    monkeypatch.setattr("ascend_sim._tools.explore.search._is_misjudged", lambda _: False)
    specs = (sim.Spec((1024, side, side), "float32") for side in (34, 32))
    call = ops.circular_pad2d_backward, *specs, (1, 1, 1, 1)
    options = {"soc": A950, "space": {"cores": [16, 32, 64]}, "max_elements": 0}
    assert_agree(*(sim.explore_op(*call, shortcuts=each, **options) for each in (True, False)))


@asc.jit
def copy_rows(x, y, odd_block, passes, overrun, skipped, reads):
    """Each block copies its rows. The odd one may do more, or less."""
    is_odd = asc.get_block_idx() == odd_block
    x_gm, y_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x + asc.get_block_idx() * ROWS * WIDTH)
    y_gm.set_global_buffer(y + asc.get_block_idx() * ROWS * WIDTH)
    tile = asc.LocalTensor(x.dtype, asc.TPosition.VECCALC, 0, WIDTH)
    if reads:
        x_gm.get_value(0)
    for row in range(ROWS - skipped * is_odd):
        for _ in range(passes if is_odd else 1):
            asc.data_copy(tile, x_gm[row * WIDTH :], WIDTH + overrun * is_odd)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(y_gm[row * WIDTH :], tile, WIDTH)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def run(odd_block=-1, passes=1, overrun=0, skipped=0, reads=False):
    copy_rows[BLOCKS](X, X, odd_block, passes, overrun, skipped, reads)


def sweep_both_ways(space, run=run):
    return sim.explore(run, space), sim.explore(run, space, shortcuts=False)


def test_blocks_between_equal_ones_are_skipped_and_no_others(monkeypatch):
    counts, finish = [], scheduler.Scheduler.run

    def counting(self):
        outcome = finish(self)
        counts.append(len({outcome.shared.results[n].share_start for n in range(BLOCKS)}))
        return outcome

    monkeypatch.setattr(scheduler.Scheduler, "run", counting)
    for reads, timed in ((False, 4), (True, BLOCKS)):
        counts.clear()
        sim.explore(run, {"reads": [reads]})
        assert (counts[0], counts[-1]) == (timed, BLOCKS)


@asc.jit
def long_loop(x, y, first_odd, last_odd, loads, stores, carries):
    """Some turns of the loop may load or store more or less often than once."""
    x_gm, y_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x)
    y_gm.set_global_buffer(y)
    tile = asc.LocalTensor(x.dtype, asc.TPosition.VECCALC, 0, WIDTH)
    for row in range(0 if carries else BLOCKS * ROWS):
        is_odd = first_odd <= row <= last_odd
        for _ in range(loads if is_odd else 1):
            asc.data_copy(tile, x_gm[row * WIDTH :], WIDTH)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        for _ in range(stores if is_odd else 1):
            asc.data_copy(y_gm[row * WIDTH :], tile, WIDTH)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    done = 0
    for _ in range(BLOCKS * ROWS if carries else 0):
        asc.data_copy(tile, x_gm[done:], WIDTH)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(y_gm[done:], tile, WIDTH)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        done += WIDTH


def run_long_loop(odd=(0, -1), loads=1, stores=1, carries=False):
    long_loop[1](X, X, *odd, loads, stores, carries)


def test_a_steady_loop_is_cut_short_unless_it_carries_a_value(monkeypatch):
    runs, finish = [], scheduler.Scheduler.run

    def noting(self):
        outcome = finish(self)
        runs.append(bool(outcome.shared.totals[0].is_extrapolated))
        return outcome

    monkeypatch.setattr(scheduler.Scheduler, "run", noting)
    for carries in (False, True):
        runs.clear()
        result = sim.explore(run_long_loop, {"carries": [carries]})
        assert runs == [not carries, False]
        assert result.best.time_us == pytest.approx(result.best_launches[0].time_us, rel=1e-4)


def test_odd_turns_are_noticed_at_the_ends_and_in_long_stretches():
    space = {"odd": [(0, 0), (1000, 1300), (3997, 3999)], "loads": [1, 3], "stores": [0, 1]}
    assert_agree(*sweep_both_ways(space, run_long_loop))


def test_the_first_and_last_blocks_may_differ_in_any_way():
    space = {"odd_block": [0, 1, BLOCKS - 2, BLOCKS - 1], "passes": [1, 3]}
    assert_agree(*sweep_both_ways(space | {"overrun": [0, 4096], "skipped": [0, 1]}))


def test_a_leader_that_was_misjudged_restarts_the_sweep_in_full():
    assert_agree(*sweep_both_ways({"odd_block": [17], "passes": [5, 3]}))


def test_a_fault_in_a_skipped_block_cannot_win():
    result = sim.explore(run, {"odd_block": [17], "overrun": [4096, 0]})
    assert result.best.params["overrun"] == 0
    assert "out-of-bounds" in result.candidates[-1].rejected


def test_knobs_with_the_same_plan_are_timed_once(monkeypatch):
    launches, finish = [], scheduler.Scheduler.run
    monkeypatch.setattr(scheduler.Scheduler, "run", lambda self: launches.append(1) or finish(self))
    x, space = sim.Spec(4096, "float32"), {"tile_elems": range(1024, 1152, 8)}
    with ThreadPoolExecutor(1) as one:
        result = sim.explore_op(
            ops.leaky_relu_backward, x, x, 0.1, space=space, executor=one, max_elements=0
        )
    assert len({str(each.params) for each in result.candidates}) == 17
    assert len(launches) == 3  # The default, the one other plan, and the winner in full.


class Cut(NamedTuple):
    size: int
    share: int
    tile: int
    scale: float


def test_a_knob_that_changes_only_the_kernel_is_timed_by_itself():
    """As with the A2 pads, where setting `buffers` selects our own kernel."""

    def tile(request):
        if request.knobs.buffers:
            request.buffers()
        return scaled_op.tile(request)

    def kernel(plan):
        cut = opdef.record_of(plan, Cut)
        cut = cut._replace(tile=64) if "buffers" in plan.knobs else cut
        return opdef.Dispatch(scaled_op.kernel, (cut,))

    op = sim.define_op("two_kernels", **scaled_op.PARTS | {"tile": tile, "kernel": kernel})
    with ThreadPoolExecutor(1) as one:
        result = sim.explore_op(op, X, space={"buffers": [2]}, executor=one, max_elements=0)
    default, other = result.candidates
    assert default is result.baseline
    assert other.time_us > 1.5 * default.time_us
