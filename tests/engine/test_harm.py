"""Which breaches of a rule are harmless. Each has a twin that does harm."""

import numpy as np
import pytest
from on_core import check, drain, gm, kinds, queue, ub

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim.asc import HardEvent, SelMode, TPosition, float32

SCRATCH = 184 * 1024


def store(y, tensor, count):
    drain()
    asc.data_copy_pad(gm(y), tensor, asc.DataCopyExtParams(1, 4 * count))


def long_load(x, y, used, loaded=24):
    tile = ub(0)
    asc.data_copy(tile, gm(x), loaded)
    drain()
    asc.exp(tile, tile, loaded)
    store(y, tile, used)


def long_source(x, y, used):
    source, _, result = ub(0, 16), ub(1), ub(2)
    asc.adds(result, source, 1.0, 64)
    store(y, result, used)


def long_destination(x, y, slot):
    ub(1)
    result = ub(slot, 16)
    asc.duplicate(result, 1.0, 1100)
    store(y, result, 16)


def long_view(x, y, used):
    buffer = asc.TBuf()
    asc.TPipe().init_buffer(buffer, 256)
    asc.duplicate(buffer.get(float32), 0.0, 64)
    asc.duplicate(buffer.get(float32, 8), 1.0, 16)
    store(y, buffer.get(float32), used)


def past_set_size(x, y, count):
    ub(1)
    tile = ub(0, 24)
    tile.set_size(8)
    asc.duplicate(tile, 1.0, count)
    store(y, ub(0, 24, fill=False), 24)


def two_pipes(x, y, user):
    pipes = asc.TPipe(), asc.TPipe()
    pipes[1].init_buffer(asc.TBuf(), 32)
    pipes[user].init_buffer(asc.TBuf(), 32)


def late_use(x, y, turns):
    que = queue(buffers=1)
    result = ub(1)
    for _ in range(turns):
        tile = que.alloc_tensor(float32)
        asc.data_copy(tile, gm(x), 16)
        que.enque(tile)
        tile = que.deque(float32)
        que.free_tensor(tile)
        asc.exp(result, tile, 16)


def select_below(x, y, start):
    top = asc.LocalTensor(float32, TPosition.VECCALC, SCRATCH, 64)
    asc.duplicate(top, 1.0, 64)
    asc.select(ub(0), ub(1, dtype=asc.uint8), ub(2), 0.0, SelMode.VSEL_TENSOR_SCALAR_MODE, 64)
    store(y, top[start:], 16)


def select_during_load(x, y, start):
    top = asc.LocalTensor(float32, TPosition.VECCALC, SCRATCH, 64)
    operands = ub(0), ub(1, dtype=asc.uint8), ub(2)
    asc.select(*operands, 0.0, SelMode.VSEL_TENSOR_SCALAR_MODE, 64)
    asc.data_copy(top[start:], gm(x), 16)


def fill_on_every_core(x, y, source):
    tile = ub(0)
    if source == "input":
        asc.data_copy(tile, gm(x), 16)
    else:
        asc.duplicate(tile, source, 16)
    store(y, tile, 16)


def junk_then_data(x, y, mended):
    store(y, ub(0, fill=False), 24)
    store(y, ub(1), mended)


def findings(body, *args, blocks=1, **options):
    x = np.zeros(20, "f4")
    y = sim.empty(24, "float32") if body is junk_then_data else np.zeros(24, "f4")
    return check(lambda x, y: body(x, y, *args), x, y, blocks=blocks, **options)


TWINS = [
    # The kernel, its kind, a harmless argument, a harmful one, and words on the harm.
    (long_load, "out-of-bounds", 20, 21, "reach the output y"),
    (long_source, "out-of-bounds", 16, 17, "reach the output y"),
    (long_destination, "out-of-bounds", 2, 0, ""),
    (long_view, "out-of-bounds", 8, 16, "reach the output y"),
    (past_set_size, "out-of-bounds", 24, 25, ""),
    (late_use, "queue-misuse", 1, 2, "nothing orders V before MTE2"),
    (select_below, "scratch-overlap", 32, 24, "reach the output y"),
    (select_during_load, "scratch-overlap", 32, 24, "nothing orders V before MTE2"),
    (fill_on_every_core, "core-race", 0.0, 1.0, ""),
    (fill_on_every_core, "core-race", 0.0, "input", ""),
    (junk_then_data, "uninitialized-read", 24, 23, ""),
]


@pytest.mark.parametrize(("body", "kind", "harmless", "harmful", "words"), TWINS)
def test_a_breach_is_harmless_only_if_nothing_comes_of_it(body, kind, harmless, harmful, words):
    options = {"blocks": 2 if kind == "core-race" else 1, "pedantic": False}
    (finding,) = findings(body, harmless, **options)
    assert (finding.kind, finding.is_harmless, finding.severity) == (kind, True, "warning")
    assert f"= harmless: {finding.note}" in str(finding)
    finding, *others = findings(body, harmful, **options)
    assert (finding.kind, finding.is_harmless, finding.severity) == (kind, False, "error")
    assert words in finding.note
    assert kinds(others) == ["unwritten-output"] * (body is junk_then_data)


@pytest.mark.parametrize(
    "body",
    [
        lambda: queue(buffers=1, size=0),
        lambda: asc.TPipe().init_buffer(asc.TBuf(), 0),
        lambda: asc.add(ub(0), ub(1), ub(2), [1, 1], 1, asc.BinaryRepeatParams()),
        lambda: queue().alloc_tensor(float32),
    ],
)
def test_a_rule_that_the_chip_forgives(body):
    (finding,) = check(body)
    assert finding.is_harmless


def test_a_second_pipe_is_harmless_until_both_hand_out_memory():
    assert [each.is_harmless for each in findings(two_pipes, 1)] == [True]
    assert not findings(two_pipes, 0)[0].is_harmless


@pytest.mark.parametrize(("used", "harmful"), [(64, []), (72, ["out-of-bounds"])])
def test_a_tensor_placed_past_the_end_is_harmless_until_those_bytes_are_used(used, harmful):
    def body():
        tensor = asc.LocalTensor(float32, TPosition.VECCALC, 192 * 1024 - 256, 256)
        asc.duplicate(tensor, 1.0, used)

    *others, placing = check(body)
    assert (placing.kind, placing.is_harmless) == ("ub-overflow", True)
    assert [each.kind for each in others if not each.is_harmless] == harmful


def test_a_tensor_placed_wholly_outside_stops_the_core():
    (finding,) = check(lambda: asc.LocalTensor(float32, TPosition.VECCALC, 192 * 1024, 8))
    assert (finding.kind, finding.is_harmless) == ("ub-overflow", False)


def test_an_empty_buffer_has_no_bytes_to_use():
    def body():
        pipe, empty = asc.TPipe(), asc.TBuf()
        pipe.init_buffer(empty, 0)
        queue(pipe=pipe)
        asc.duplicate(empty.get(float32), 1.0, 8)

    assert [(each.kind, each.is_harmless) for each in check(body)] == [
        ("out-of-bounds", False),
        ("bad-parameter", True),
    ]


@pytest.mark.parametrize(
    "body",
    [
        lambda x, y: long_load(x, y, 20, loaded=256),
        lambda x, y: asc.data_copy(ub(0), gm(x)[-8:], 8),
        lambda x, y: asc.data_copy(gm(x), ub(0), 24),
        lambda x, y: gm(x).get_value(20),
        lambda x, y: asc.reduce_sum(ub(0), ub(1, 16), ub(2), 24),
        lambda x, y: asc.exp(ub(0), ub(47, 1024)[1016:], 16),
    ],
)
def test_an_overrun_that_may_fault_or_be_used_is_never_harmless(body):
    (finding,) = findings(body, pedantic=False)
    assert (finding.kind, finding.severity) == ("out-of-bounds", "error")


def test_a_harmless_overrun_leaves_the_right_values():
    def body(x, y):
        tile = ub(0)
        padding = asc.DataCopyPadExtParams(float32, True, 2, 0, 5.0)
        asc.data_copy_pad(tile, gm(x), asc.DataCopyExtParams(1, 4 * 22), padding)
        store(y, tile, 22)

    y = np.zeros(22, "f4")
    (finding,) = check(body, np.arange(20, dtype="f4"), y, pedantic=False)
    assert finding.is_harmless
    assert y.tolist() == [5, 5, *range(20)]


@pytest.mark.parametrize(
    ("pedantic", "overrun", "scratch"),
    [(None, "error", "warning"), (True, "error", "error"), (False, "warning", "warning")],
)
def test_pedantic_decides_the_severity(pedantic, overrun, scratch):
    assert findings(long_load, 20, pedantic=pedantic)[0].severity == overrun
    assert findings(select_below, 32, pedantic=pedantic)[0].severity == scratch


def test_nothing_is_called_harmless_without_the_sanitizer():
    (finding,) = findings(long_load, 21, check=False, pedantic=False)
    assert (finding.is_harmless, finding.severity) == (False, "warning")


def test_the_most_harmful_comes_first():
    def body(x, y):
        long_load(x, y, 20)
        asc.set_flag(HardEvent.MTE2_V, 0)
        asc.data_copy(gm(x), ub(3), 24)

    found = findings(body)
    assert [(each.kind, each.is_harmless) for each in found] == [
        ("out-of-bounds", False),
        ("unpaired-flag", False),
        ("out-of-bounds", True),
    ]


def test_one_cause_is_one_finding():
    def missing_flag(x, y):
        tile, result = ub(0), ub(1)
        asc.data_copy(tile, gm(x), 16)
        asc.exp(result, tile, 16)
        asc.add(result, result, tile, 16)

    def long_count(x, y):
        asc.add(ub(0, 16), ub(1, 16), ub(2, 16), 1100)

    (hazard,) = findings(missing_flag, blocks=3)
    assert (hazard.count, "asc.exp" in hazard.sites[1].source) == (6, True)
    (overrun,) = findings(long_count)
    assert ("writes" in overrun.message, overrun.is_harmless) == (True, False)


def test_suppress_drops_by_kind_file_and_line():
    (finding,) = findings(long_load, 21)
    line = finding.sites[0].line
    for pattern in ("out-of-bounds", "out-of-bounds:test_*.py", f"out-of-bounds:{__file__}:{line}"):
        assert findings(long_load, 21, suppress=[pattern]) == ()
    for pattern in (
        "misaligned",
        "out-of-bounds:harm.py",
        f"out-of-bounds:test_harm.py:{line + 1}",
    ):
        assert findings(long_load, 21, suppress=pattern) == (finding,)


def test_a_finding_that_stops_the_core_cannot_be_suppressed():
    assert kinds(check(asc.trap, suppress=["bad-parameter"])) == ["bad-parameter"]


@pytest.mark.parametrize("pattern", ["out-of-bound", "", "core-race:", 3])
def test_a_bad_pattern_is_refused(pattern):
    with pytest.raises(sim.UsageError, match="KIND:FILE"):
        sim.Device(suppress=[pattern])


def test_every_race_ranks_above_a_flag_that_is_left_set():
    ranked = sorted(
        ("unpaired-flag", "pipe-hazard", "core-race", "thread-race"),
        key=lambda kind: sim.Finding(kind=kind, message="").rank,
    )
    assert ranked[-1] == "unpaired-flag"
