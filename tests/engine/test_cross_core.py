"""Flags and turns between cores: each orders what it should, and no more."""

import numpy as np
import pytest
from on_core import check, findings_of, gm, kinds, ub

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim.asc import PipeID, TPosition, float32, int32

CORRECT, NO_WAIT, EARLY_SET, WRONG_PIPE = range(4)
any_threads = pytest.mark.parametrize("threads", [1, 3])


@asc.jit
def view(address: asc.GlobalAddress):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


@asc.jit
def rotate(x: asc.GlobalAddress, rounds: int, mode: int, fault: int):
    """In each round, a block stores its tile and takes a neighbour's, plus 1."""
    block, blocks = asc.get_block_idx(), asc.get_block_num()
    other = block ^ 1 if mode else (block + 1) % blocks
    tile = asc.LocalTensor(float32, TPosition.VECCALC, 0, 8)
    asc.duplicate(tile, block, 8)
    for turn in range(rounds):
        slots = view(x)[turn % 2 * blocks * 8 :]
        asc.pipe_barrier(PipeID.PIPE_ALL)
        if fault == EARLY_SET:
            asc.cross_core_set_flag(3, mode, PipeID.PIPE_MTE3)
        asc.data_copy(slots[block * 8 :], tile, 8)
        if fault != EARLY_SET:
            pipe = PipeID.PIPE_V if fault == WRONG_PIPE else PipeID.PIPE_MTE3
            asc.cross_core_set_flag(3, mode, pipe)
        if fault != NO_WAIT:
            asc.cross_core_wait_flag(3)
        if fault:
            asc.pipe_barrier(PipeID.PIPE_ALL)
        asc.data_copy(tile, slots[other * 8 :], 8)
        asc.pipe_barrier(PipeID.PIPE_ALL)
        asc.adds(tile, tile, 1.0, 8)
    asc.sync_all()
    asc.data_copy(view(x)[block * 8 :], tile, 8)


@any_threads
@pytest.mark.parametrize(("mode", "expected"), [(0, [6, 7, 8, 5]), (1, [6, 5, 8, 7])])
def test_a_flag_orders_the_stores_before_it(mode, expected, threads):
    x = np.zeros(64, "f4")
    assert findings_of(rotate, x, 5, mode, CORRECT, blocks=4, threads=threads) == ()
    assert x[:32:8].tolist() == expected


@pytest.mark.parametrize("mode", [0, 1])
@pytest.mark.parametrize("fault", [NO_WAIT, EARLY_SET, WRONG_PIPE])
def test_a_flag_that_does_not_cover_a_store_leaves_a_race(mode, fault):
    found = findings_of(rotate, np.zeros(64, "f4"), 1, mode, fault, blocks=4)
    assert kinds(found) == ["core-race"]


def test_the_time_does_not_depend_on_the_hosts_threads():
    times = set()
    for threads in (1, 2, 5):
        with sim.Device(timing=True, threads=threads) as device:
            rotate[8](np.zeros(128, "f4"), 20, 0, CORRECT)
        times.add(device.time_us)
    assert len(times) == 1


@asc.jit
def relay(x: asc.GlobalAddress, flags: asc.GlobalAddress, fault: int):
    """Each block but the last waits for the next one's value, and doubles it."""
    block = asc.get_block_idx()
    tile = asc.LocalTensor(float32, TPosition.VECCALC, 0, 8)
    spare = asc.LocalTensor(int32, TPosition.VECCALC, 32, 8)
    asc.duplicate(tile, 1.0, 8)
    if block + 1 < asc.get_block_num():
        asc.pipe_barrier(PipeID.PIPE_ALL)
        if fault != NO_WAIT:
            asc.ib_wait(view(flags), spare, block + 1, 0)
        asc.data_copy(tile, view(x)[8 * block + 8 :], 8)
        asc.pipe_barrier(PipeID.PIPE_ALL)
        asc.muls(tile, tile, 2.0, 8)
    asc.pipe_barrier(PipeID.PIPE_ALL)
    if fault == EARLY_SET:
        asc.ib_set(view(flags), spare, block, 0)
    asc.data_copy(view(x)[8 * block :], tile, 8)
    asc.ib_set(view(flags), spare, block, 0)


@any_threads
def test_a_block_may_wait_for_a_later_one(threads):
    x, flags = np.zeros(32, "f4"), np.zeros(32, "i4")
    assert findings_of(relay, x, flags, CORRECT, blocks=4, threads=threads) == ()
    assert x[::8].tolist() == [8, 4, 2, 1]
    for fault in (NO_WAIT, EARLY_SET):
        assert kinds(findings_of(relay, x, flags, fault, blocks=4)) == ["core-race"]
    assert set(kinds(findings_of(relay, x, flags + 1, CORRECT, blocks=4))) == {"bad-parameter"}


@asc.jit
def in_turns(x: asc.GlobalAddress, workspace: asc.GlobalAddress, waits: bool):
    tile = asc.LocalTensor(int32, TPosition.VECCALC, 0, 8)
    spare = asc.LocalTensor(int32, TPosition.VECCALC, 32, 32)
    asc.init_determine_compute_workspace(view(workspace), spare)
    for _ in range(2):
        if waits:
            asc.wait_pre_block(view(workspace), spare)
        asc.data_copy(tile, view(x), 8)
        asc.pipe_barrier(PipeID.PIPE_ALL)
        asc.muls(tile, tile, 10, 8)
        asc.adds(tile, tile, asc.get_block_idx() + 1, 8)
        asc.pipe_barrier(PipeID.PIPE_ALL)
        asc.data_copy(view(x), tile, 8)
        asc.notify_next_block(view(workspace), spare)


@any_threads
def test_turns_go_round_the_blocks(threads):
    x, workspace = np.zeros(8, "i4"), np.zeros(24, "i4")
    assert findings_of(in_turns, x, workspace, True, blocks=3, threads=threads) == ()
    assert x[0] == 123123
    assert "core-race" in kinds(findings_of(in_turns, x, workspace, False, blocks=3))


@asc.jit
def grouped(x: asc.GlobalAddress, workspace: asc.GlobalAddress, waits: bool):
    """Blocks 2 and 3 store their numbers, and blocks 0 and 1 copy one each."""
    block, barrier = asc.get_block_idx(), asc.GroupBarrier(workspace, 2, 2)
    tile = asc.LocalTensor(float32, TPosition.VECCALC, 0, 8)
    if block >= 2:
        asc.duplicate(tile, block, 8)
    else:
        if waits:
            barrier.wait(block)
        asc.data_copy(tile, view(x)[8 * (3 - block) :], 8)
    asc.pipe_barrier(PipeID.PIPE_ALL)
    asc.data_copy(view(x)[8 * block :], tile, 8)
    if block >= 2:
        barrier.arrive(block - 2)


@any_threads
def test_one_group_waits_for_another(threads):
    x, workspace = np.zeros(32, "f4"), np.zeros(1024, "u1")
    assert findings_of(grouped, x, workspace, True, blocks=4, threads=threads) == ()
    assert x[::8].tolist() == [3, 2, 2, 3]
    assert kinds(findings_of(grouped, x, workspace, False, blocks=4)) == ["core-race"]


def set_on_core_0():
    if asc.get_block_idx() == 0:
        asc.cross_core_set_flag(0, 0, PipeID.PIPE_V)
        asc.cross_core_wait_flag(0)


@pytest.mark.parametrize(
    ("body", "blocks", "kind", "words"),
    [
        (lambda _: set_on_core_0(), 2, "deadlock", "cross_core_wait_flag never ends: core 0"),
        (lambda x: asc.ib_wait(gm(x), ub(0, dtype=int32), 1, 0), 2, "deadlock", "ib_wait never"),
        (lambda _: set_on_core_0(), 49, "deadlock", "49 blocks were launched on 48 cores"),
        (lambda _: asc.cross_core_set_flag(0, 2, PipeID.PIPE_V), 2, "unsupported", "cube core"),
        (lambda _: asc.cross_core_set_flag(16, 0, PipeID.PIPE_V), 2, "bad-parameter", "flag_id"),
        (lambda _: asc.cross_core_set_flag(0, 0, PipeID.PIPE_ALL), 2, "bad-parameter", "PIPE_V"),
        (lambda x: asc.ib_set(gm(x), ub(0, dtype=int32), 0, 1), 2, "out-of-bounds", "32 bytes"),
        (lambda x: asc.wait_pre_block(gm(x), ub(0, dtype=int32)), 2, "bad-parameter", "readied"),
    ],
)
def test_a_misuse_is_found(body, blocks, kind, words):
    (finding,) = check(body, np.zeros(16, "i4"), blocks=blocks)
    assert finding.kind == kind
    assert words in finding.message


@asc.jit
def hand_over(flags: asc.GlobalAddress, x: asc.GlobalAddress, is_cached: bool, fault: int):
    """From the last block down, each waits for the next one's flag, and adds 1 to its tile."""
    block, tile = asc.get_block_idx(), asc.LocalTensor(float32, TPosition.VECCALC, 0, 8)
    asc.duplicate(tile, 0.0, 8)
    if block + 1 < asc.get_block_num():
        theirs = flags + 16 * (block + 1)
        while True:
            if is_cached:
                asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, view(theirs))
            flag = view(theirs).get_value(0) if is_cached else asc.read_gm_by_pass_dcache(theirs)
            if flag or fault == NO_WAIT:
                break
        asc.pipe_barrier(PipeID.PIPE_ALL)
        asc.data_copy(tile, view(x)[8 * (block + 1) :], 8)
    asc.pipe_barrier(PipeID.PIPE_ALL)
    asc.adds(tile, tile, 1.0, 8)
    asc.pipe_barrier(PipeID.PIPE_ALL)
    asc.data_copy(view(x)[8 * block :], tile, 8)
    if fault != EARLY_SET:
        asc.pipe_barrier(PipeID.PIPE_ALL)
    own = flags + 16 * block
    if not is_cached:
        asc.write_gm_by_pass_dcache(own, 1)
        return
    view(own).set_value(0, 1)
    if fault != WRONG_PIPE:
        asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, view(own))


@pytest.mark.parametrize("is_cached", [False, True])
def test_a_polled_flag_orders_two_cores_on_any_number_of_threads(is_cached):
    times = set()
    for threads in (1, 2, 4):
        x = np.zeros((4, 8), "f4")
        with sim.Device(threads=threads, timing=True) as device:
            hand_over[4](np.zeros(64, "i4"), x, is_cached, CORRECT)
        assert (x[:, 0].tolist(), device.launches[0].findings) == ([4, 3, 2, 1], ())
        times.add(device.time_us)
    assert len(times) == 1


@any_threads
@pytest.mark.parametrize(
    ("is_cached", "fault"),
    [(False, NO_WAIT), (True, NO_WAIT), (False, EARLY_SET), (True, WRONG_PIPE)],
)
def test_a_flag_that_is_read_once_or_stored_badly_orders_nothing(threads, is_cached, fault):
    arguments = np.zeros(32, "i4"), np.zeros(16, "f4"), is_cached, fault
    found = findings_of(hand_over, *arguments, blocks=2, threads=threads)
    assert "x" in [each.buffer for each in found if each.kind == "core-race"]
