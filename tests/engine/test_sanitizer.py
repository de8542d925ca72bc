"""Each kind of finding, beyond the field faults. Kernels run as Python, which needs no compile."""

import numpy as np
import pytest
from on_core import check, drain, findings_of, gm, kinds, queue, ub
from support import A950

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim.asc import CMPMODE, HardEvent, PipeID, RoundMode, SelMode, TPosition, float32

SINGLE_LINE = asc.CacheLine.SINGLE_CACHE_LINE


def binary(dst_block=1, dst_repeat=8, src0_repeat=8, src1_repeat=8):
    return asc.BinaryRepeatParams(dst_block, 1, 1, dst_repeat, src0_repeat, src1_repeat)


def twice(function, *args):
    function(*args)
    function(*args)


def use_after_free():
    que = queue()
    tensor = que.alloc_tensor(float32)
    que.free_tensor(tensor)
    asc.duplicate(tensor, 0, 8)


def foreign_buffer():
    pipe = asc.TPipe()
    queue(pipe=pipe).enque(queue(pipe=pipe).alloc_tensor(float32))


def fill_queue(que, count):
    for _ in range(count):
        que.enque(que.alloc_tensor(float32))


def double_free():
    que = queue()
    twice(que.free_tensor, que.alloc_tensor(float32))


def colliding_id():
    que = queue()
    que.enque(que.alloc_tensor(float32))
    asc.set_flag(HardEvent.MTE2_V, 0)
    asc.wait_flag(HardEvent.MTE2_V, 0)
    que.free_tensor(que.deque(float32))


def select_over_scratch():
    asc.LocalTensor(float32, TPosition.VECCALC, 190000 // 32 * 32, 64)
    asc.select(ub(0), ub(1, dtype=asc.uint8), ub(2), 0.0, SelMode.VSEL_TENSOR_SCALAR_MODE, 64)


def short_tbuf():
    buffer = asc.TBuf()
    asc.TPipe().init_buffer(buffer, 64)
    buffer.get(float32, 17)


FAULTS = {
    "out-of-bounds": [
        lambda: asc.add(ub(0), ub(1), ub(2), 257),
        lambda: asc.add(ub(0), ub(1), ub(2), 64, 3, binary(dst_repeat=16)),
        lambda: asc.duplicate(ub(1)[-8:], 0, 8),
        lambda: ub(0).get_value(256),
        lambda: asc.data_copy(ub(0), asc.GlobalTensor(), 8),
        lambda: asc.reduce_max(ub(0), ub(1, 1024), ub(2, 8), 1024),
        lambda: asc.compare(ub(0, 32, asc.uint8), ub(1, 512), ub(2, 512), CMPMODE.LT, 512),
        lambda: asc.gather(ub(0), ub(1), ub(2, dtype=asc.uint32), 1024, 8),
        short_tbuf,
    ],
    "misaligned": [
        lambda: asc.exp(ub(0), ub(1)[3:], 8),
        lambda: asc.compare(ub(0, dtype=asc.uint8), ub(1), ub(2), CMPMODE.LT, 70),
        lambda: asc.block_reduce_sum(ub(0)[4:], ub(1), 1, 64, 1, 1, 8),
        lambda: asc.gather(ub(0), ub(1), ub(2, dtype=asc.uint32), 2, 8),
    ],
    "operand-overlap": [
        lambda: asc.add(ub(0)[8:], ub(0), ub(1), 64),
        lambda: asc.add(ub(0), ub(0)[8:], ub(1), 64),
        lambda: asc.exp(ub(0)[64:], ub(0), 128),
        lambda: asc.add(ub(0), ub(0), ub(1), 64, 2, binary(1, 0, 0, 8)),
        lambda: asc.add(ub(0)[64:], ub(0), ub(1), 64, 2, binary()),
        lambda: asc.cast(ub(0), ub(0, dtype=asc.float16), RoundMode.CAST_NONE, 128),
        lambda: asc.brcb(ub(0), ub(0), 1, asc.BrcbRepeatParams()),
        lambda: asc.gather(ub(0), ub(0), ub(2, dtype=asc.uint32), 0, 8),
    ],
    "bad-parameter": [
        lambda: asc.add(ub(0), ub(1), ub(2), -1),
        lambda: asc.add(ub(0), ub(1), ub(2), [1, 1], 1, binary()),
        lambda: asc.add(ub(0), ub(1), ub(2), 64, 1, binary(dst_block=256)),
        lambda: asc.data_copy(ub(0), ub(1), asc.DataCopyParams(4096, 1)),
        lambda: asc.shift_left(ub(0, dtype=asc.int16), ub(1, dtype=asc.int16), 17, 8),
        lambda: asc.set_flag(HardEvent.V_S, 8),
        lambda: asc.pipe_barrier(PipeID.PIPE_S),
        lambda: queue(buffers=65),
        asc.trap,
    ],
    "unsupported": [
        lambda: asc.exp(ub(0, dtype=asc.int32), ub(1, dtype=asc.int32), 8),
        lambda: asc.add(*(ub(slot, dtype=asc.bfloat16) for slot in range(3)), 8),
        lambda: asc.add(ub(0), ub(1), ub(2, dtype=asc.float16), 8),
        lambda: asc.cast(ub(0, dtype=asc.bfloat16), ub(1), RoundMode.CAST_NONE, 8),
        lambda: asc.cast(ub(0, dtype=asc.int8), ub(1), RoundMode.CAST_RINT, 8),
        lambda: asc.scatter(ub(0), ub(1), ub(2, dtype=asc.uint32), 0, 8),
        lambda: asc.TQue(TPosition.A1, 1),
        lambda: ub(0)[0:8],
    ],
    "queue-misuse": [
        lambda: fill_queue(queue(), 2),
        lambda: fill_queue(queue(depth=3), 3),
        lambda: fill_queue(queue(depth=9, buffers=9), 9),
        lambda: fill_queue(queue(), 1),
        lambda: queue().deque(float32),
        lambda: queue().alloc_tensor(float32),
        lambda: asc.TQue(TPosition.VECIN, 1).alloc_tensor(float32),
        lambda: twice(asc.TPipe),
        use_after_free,
        foreign_buffer,
        double_free,
    ],
    "unpaired-flag": [lambda: asc.set_flag(HardEvent.MTE2_V, 0), colliding_id],
    "deadlock": [lambda: asc.wait_flag(HardEvent.MTE2_V, 0)],
    "state-left": [asc.set_mask_count, lambda: asc.set_vector_mask(8, float32)],
    "scratch-overlap": [select_over_scratch],
    "integer-overflow": [
        lambda: asc.number(1 << 31, asc.int32),
        lambda: asc.number(-1, asc.uint32),
    ],
    "uninitialized-read": [
        lambda: ub(0, fill=False).get_value(3),
        lambda: asc.gather(ub(0), ub(1), ub(2, dtype=asc.uint32, fill=False), 0, 8),
        lambda: asc.cast(ub(0, dtype=asc.float16), ub(1, dtype=asc.int32), RoundMode.CAST_NONE, 8),
    ],
}


@pytest.mark.parametrize(
    ("kind", "body"), [(kind, body) for kind, bodies in FAULTS.items() for body in bodies]
)
def test_a_fault_gives_its_kind_and_a_line(kind, body):
    findings = [finding for finding in check(body) if finding.kind == kind]
    assert findings
    assert all(finding.sites and finding.core == 0 for finding in findings)


@pytest.mark.parametrize(
    "body",
    [
        lambda: asc.add(ub(0), ub(0), ub(0), 256),
        lambda: asc.add(ub(0), ub(0)[64:], ub(1), 128),
        lambda: asc.add(ub(0), ub(1), ub(0), 64, 4, binary(1, 0, 8, 0)),
        lambda: asc.add(ub(0), ub(0), ub(0)[8:], 8, 4, binary(1, 2, 2, 2)),
        lambda: asc.cast(ub(0, dtype=asc.float16), ub(0), RoundMode.CAST_NONE, 256),
        lambda: asc.cast(ub(0), ub(0, 512, asc.float16)[256:], RoundMode.CAST_NONE, 256),
        lambda: asc.exp(ub(0), ub(1, fill=False), 256),
        lambda: asc.add(ub(0), ub(1), ub(2), 0),
    ],
)
def test_legal_code_is_clean(body):
    assert check(body) == ()


@pytest.mark.parametrize(
    ("soc", "body"),
    [
        ("310P", lambda x: asc.data_copy_pad(gm(x), ub(0), asc.DataCopyExtParams(1, 4))),
        ("310P", lambda _: asc.sync_all()),
        ("910", lambda _: asc.set_atomic_add(asc.float16)),
        ("910", lambda _: asc.maxs(ub(0), ub(1), 0, 8)),
        ("310B", lambda _: asc.data_copy(ub(0), ub(1), 8)),
    ],
)
def test_what_an_older_chip_lacks_is_unsupported_there(soc, body):
    assert kinds(check(body, np.zeros(8, "f4"), soc=soc)) == ["unsupported"]


def test_vector_instructions_need_barriers_only_without_auto_sync_before_950():
    def body():
        first, second = ub(0), ub(1)
        asc.exp(second, first, 64)
        asc.exp(first, second, 64)

    assert {finding.kind for finding in check(body, auto_sync=False)} == {"pipe-hazard"}
    assert check(body) == check(body, auto_sync=False, soc=A950) == ()


@pytest.mark.parametrize(("shift", "expected"), [(8, []), (16, ["pipe-hazard"])])
def test_interleaved_rows_are_a_hazard_only_where_they_meet(shift, expected):
    def body(x):
        tile = ub(0, 1024)
        for start in (0, shift):
            asc.data_copy(tile[start:], gm(x), asc.DataCopyParams(32, 1, 0, 1))

    assert kinds(check(body, np.zeros(256, "f4"))) == expected


def test_a_hazard_is_found_however_much_lies_between():
    def body(x, y):
        early, others = ub(0), asc.LocalTensor(float32, TPosition.VECCALC, 4096, 40000)
        asc.data_copy(early, gm(x), 8)
        for slot in np.random.default_rng(0).permutation(5000).tolist():
            asc.data_copy(others[8 * slot :], gm(x), 8)
        asc.data_copy(gm(y), early, 8)

    assert kinds(check(body, np.zeros(8, "f4"), np.zeros(8, "f4"))) == ["pipe-hazard"]


@pytest.mark.parametrize(("barrier", "expected"), [(False, ["core-race"]), (True, [])])
def test_reading_what_another_core_wrote_needs_a_barrier(barrier, expected):
    def body(x):
        block, tile = asc.get_block_idx(), ub(0)
        asc.data_copy(gm(x + 8 * block), tile, 8)
        asc.sync_all() if barrier else drain()
        asc.data_copy(tile, gm(x + 8 * ((block + 1) % 4)), 8)

    assert kinds(check(body, np.zeros(32, "f4"), blocks=4)) == expected


def test_two_arguments_that_share_memory_can_race():
    def body(x, y):
        asc.data_copy(gm(y if asc.get_block_idx() else x), ub(0), 8)

    memory = np.zeros(16, "f4")
    assert kinds(check(body, memory, memory[4:], blocks=2)) == ["core-race"]
    assert check(body, memory, memory[8:], blocks=2) == ()


def test_atomics_may_meet_unless_they_were_declared_private():
    def body(x):
        asc.set_atomic_add(float32)
        asc.data_copy(gm(x), ub(0), 8)
        asc.set_atomic_none()

    assert check(body, np.zeros(8, "f4"), blocks=4) == ()
    private = asc.jit(private_atomics=True)(body)
    assert kinds(findings_of(private, np.zeros(8, "f4"), blocks=4, debug=True)) == ["core-race"]


def store_then_copy(x, flush):
    gm(x).set_value(0, 1.0)
    flush(gm(x))
    drain()
    asc.data_copy(ub(0), gm(x), 8)


def store_then_other_core_reads(x, flush):
    if asc.get_block_idx() == 0:
        gm(x).set_value(0, 1.0)
        flush(gm(x))
    asc.sync_all()
    gm(x).get_value(0)


def read_again_after_other_core_copies(x, flush):
    gm(x).get_value(0)
    asc.sync_all()
    if asc.get_block_idx() == 0:
        asc.data_copy(gm(x), ub(0), 8)
    asc.sync_all()
    if asc.get_block_idx() == 1:
        flush(gm(x))
        gm(x).get_value(0)


def read_again_after_own_copy(x, flush):
    gm(x).get_value(0)
    asc.data_copy(gm(x), ub(0), 8)
    drain()
    flush(gm(x))
    gm(x).get_value(0)


@pytest.mark.parametrize(
    ("body", "blocks"),
    [
        (store_then_copy, 1),
        (store_then_other_core_reads, 2),
        (read_again_after_other_core_copies, 2),
        (read_again_after_own_copy, 1),
    ],
)
def test_the_data_cache_needs_a_flush(body, blocks):
    def flush(tensor):
        asc.data_cache_clean_and_invalid(SINGLE_LINE, tensor)

    memory = np.zeros(16, "f4")
    assert kinds(check(lambda x: body(x, id), memory, blocks=blocks)) == ["cache-line-conflict"]
    assert check(lambda x: body(x, flush), memory, blocks=blocks) == ()


def through_cast(dst, src):
    asc.cast(ub(5, dtype=asc.float16, fill=False), src, RoundMode.CAST_NONE, 64)
    asc.cast(dst, ub(5, dtype=asc.float16, fill=False), RoundMode.CAST_NONE, 64)


def through_compare(dst, src):
    bits = ub(5, dtype=asc.uint8, fill=False)
    asc.compare_scalar(bits, src, 0.0, CMPMODE.GT, 64)
    asc.select(dst, bits, ub(6), ub(7), SelMode.VSEL_TENSOR_TENSOR_MODE, 64)


def through_gather(dst, src):
    offsets = ub(5, dtype=asc.int32)
    asc.create_vec_index(offsets, 0, 64)
    asc.muls(offsets, offsets, 4, 64)
    asc.gather(dst, src, offsets.reinterpret_cast(asc.uint32), 0, 64)


@pytest.mark.parametrize(
    "step",
    [
        lambda dst, src: asc.exp(dst, src, 64),
        lambda dst, src: asc.mul(dst, ub(5), src, 64, 1, binary()),
        lambda dst, src: asc.data_copy(dst, src, 64),
        through_cast,
        through_compare,
        through_gather,
    ],
)
@pytest.mark.parametrize(("stored", "expected"), [(21, []), (22, ["uninitialized-read"])])
def test_junk_is_followed_lane_by_lane_and_matters_only_in_an_output(step, stored, expected):
    def body(y):
        source, result = ub(0, fill=False), ub(1, fill=False)
        asc.duplicate(source, 1.0, 21)
        step(result, source)
        drain()
        asc.data_copy_pad(gm(y), result, asc.DataCopyExtParams(1, 4 * stored))

    assert kinds(check(body, np.zeros(stored, "f4"))) == expected


def test_junk_that_select_passes_over_is_dropped():
    def body(y):
        asc.select(ub(0), ub(1, dtype=asc.uint8), ub(2, fill=False), ub(3), SelMode(2), 64)
        drain()
        asc.data_copy(gm(y), ub(0, fill=False), 64)

    assert check(body, np.zeros(64, "f4")) == ()


@pytest.mark.parametrize(("kept", "expected"), [(8, []), (16, ["uninitialized-read"])])
def test_junk_is_followed_through_a_fresh_tensor_that_serves_as_a_workspace(kept, expected):
    def body(scratch, y):
        tile = ub(0, fill=False)
        asc.duplicate(tile, 1.0, 8)
        for dst, src, count in (
            (gm(scratch), tile, 16),
            (tile, gm(scratch), 16),
            (gm(y), tile, kept),
        ):
            drain()
            asc.data_copy(dst, src, count)

    scratch = sim.empty(64, "float32")
    for _ in range(2):
        assert kinds(check(body, scratch, np.zeros(kept, "f4"))) == expected


def test_an_update_in_place_is_an_output_and_not_a_workspace():
    def body(x):
        for start in (0, 8):
            asc.data_copy(ub(0), gm(x + start), 8)
            drain()
            asc.data_copy(gm(x + start), ub(0, fill=False), 8)
            drain()

    x = sim.empty(16, "float32")
    x[:12] = 1
    assert kinds(check(body, x)) == ["uninitialized-read", "unwritten-output"]


@pytest.mark.parametrize("dtype", ["float32", "float16", "int8", "int64"])
def test_what_the_host_writes_to_an_empty_array_counts_as_written(dtype):
    def body(x, y):
        tile = ub(0, dtype=x.dtype)
        asc.data_copy(tile, gm(x), 64)
        drain()
        asc.data_copy(gm(y), tile, 64)

    x, y = sim.empty(64, dtype), np.zeros(64, dtype)
    x[:32] = -1
    (finding,) = check(body, x, y)
    assert (finding.buffer, finding.byte_range) == ("x", (x.nbytes // 2, x.nbytes))
    x[32:] = np.arange(96, 128)
    assert check(body, x, y) == ()


def test_bounds_hold_and_nothing_else_is_reported_without_checks():
    def body(x):
        asc.data_copy(gm(x), ub(0, fill=False), 16)

    memory = np.zeros(16, "f4")
    assert kinds(check(body, memory[:8], check=False)) == ["out-of-bounds"]
    assert not memory[8:].any()


def test_a_read_only_array_is_not_written():
    memory = np.ones(8, "f4")
    memory.flags.writeable = False
    assert kinds(check(lambda x: asc.data_copy(gm(x), ub(0), 8), memory)) == ["out-of-bounds"]
    assert memory.all()


def test_a_software_barrier_needs_zeroed_workspaces_of_32_bytes_a_block():
    def body(flags):
        asc.sync_all(gm(flags), ub(0, dtype=asc.int32))

    assert check(body, np.zeros(32, "i4"), blocks=4, soc="310P") == ()
    assert kinds(check(body, np.zeros(24, "i4"), blocks=4, soc="310P")) == ["out-of-bounds"]
    assert kinds(check(body, np.ones(32, "i4"), blocks=4, soc="310P")) == ["bad-parameter"]
