"""Real faults from public bug reports are caught in C++ as in Python, and their twins are clean."""

import numpy as np
import pytest
from cpp_support import KERNELS, kernels_of
from on_core import findings_of as launch
from on_core import kinds
from support import numpy_dtype

import ascend_sim as sim

faults = kernels_of("field_faults.cpp")


def test_a_ub_overflow_lists_every_buffer():
    (finding,) = launch(faults.budget, 24576, blocks=48)
    assert (finding.kind, finding.core, finding.count) == ("ub-overflow", 0, 48)
    for words in ("294,912", "196,608", "source: 49,152", "result: 49,152", "second: 98,304"):
        assert words in finding.message
    assert launch(faults.budget, 16384) == ()


def test_a_rounded_up_store_races_and_overruns():
    y = np.zeros(20, "f4")
    found = {finding.kind: finding for finding in launch(faults.tail_store, y, 64, blocks=2)}
    assert found.keys() == {"core-race", "out-of-bounds"}
    assert (found["core-race"].buffer, found["core-race"].byte_range) == ("y", (40, 64))
    assert found["out-of-bounds"].core == 1
    assert "24 bytes outside" in found["out-of-bounds"].message
    assert launch(faults.tail_store, y, 40, blocks=2) == ()


@pytest.mark.parametrize("count", [12, 4])
def test_a_copy_of_part_of_a_block_is_rounded_down(count):
    y = sim.empty(count, "float32")
    assert kinds(launch(faults.short_store, y, count, False)) == ["misaligned", "unwritten-output"]
    assert np.isnan(y).tolist() == [False] * (count - 4) + [True] * 4
    assert launch(faults.short_store, sim.empty(count, "float32"), count, True) == ()


def test_each_row_of_a_padded_copy_starts_a_block():
    x, seen = np.arange(1, 19, dtype="f2"), np.zeros(32, "f2")
    assert launch(faults.rows, x, seen, 2) == ()
    assert seen.tolist() == [*range(1, 10), *[1] * 7, *range(10, 19), *[10] * 7]
    assert launch(faults.rows, x, seen, 1) == ()
    assert seen[:18].tolist() == x.tolist()


def test_a_ub_operand_inside_a_block_is_misaligned():
    (finding,) = launch(faults.offset_load, np.zeros(9, "f4"), 1)
    assert "byte offset 4, where a multiple of 32" in finding.message
    assert finding.sites[0].file == str(KERNELS / "field_faults.cpp")
    assert finding.sites[0].source.startswith("DataCopy(Ub<float>(16)[offset]")
    assert launch(faults.offset_load, np.zeros(9, "f4"), 8) == ()


def test_stale_lanes_in_a_reduction_are_traced_to_their_origin():
    x, y = np.ones(40, "f4"), np.zeros(1, "f4")
    (finding,) = launch(faults.partial_sums, x, y, 64)
    assert (finding.kind, finding.buffer) == ("uninitialized-read", "partials")
    assert "elements 40..63" in finding.message
    assert ["ReduceSum" in site.source for site in finding.sites] == [True, False]
    assert launch(faults.partial_sums, x, y, 40) == ()
    assert y[0] == 40


def test_a_scalar_read_needs_a_flag_unless_the_compiler_adds_it():
    x, y = np.arange(1, 65, dtype="f4"), np.zeros(1, "f4")
    by_hand = kernels_of("field_faults.cpp", auto_sync=False).largest
    (finding,) = launch(by_hand, x, y, False)
    assert (finding.kind, y[0]) == ("pipe-hazard", 64)
    assert "V_S" in finding.hint
    assert launch(by_hand, x, y, True) == launch(faults.largest, x, y, False) == ()


def test_refilling_a_tile_that_is_being_stored_is_a_hazard():
    y = np.zeros(64 * 300, "f4")
    (finding,) = launch(faults.refill, y, 300, False)
    assert "write-after-read" in finding.message
    assert [site.source[:8] for site in finding.sites] == ["DataCopy", "Duplicat"]
    assert finding.count == 299
    assert launch(faults.refill, y, 1, False) == launch(faults.refill, y, 300, True) == ()


def test_a_core_that_skips_the_barrier_is_a_deadlock():
    (finding,) = launch(faults.early_exit, 3, False, blocks=4)
    assert "cores 0..2 are waiting, and core 3 is finished" in finding.message
    assert launch(faults.early_exit, 3, True, blocks=4) == ()


def test_atomic_mode_left_on():
    y, z = np.ones((2, 8), "f4")
    (finding,) = launch(faults.histogram, y, z, False)
    assert (finding.kind, finding.severity, z[0]) == ("state-left", "error", 3)
    assert "SetAtomicAdd" in finding.sites[0].source
    y, z = np.ones((2, 8), "f4")
    assert launch(faults.histogram, y, z, True) == ()
    assert (y[0], z[0]) == (3, 2)


def test_scalar_stores_that_share_a_line_conflict():
    y = np.zeros(256, "i4")
    for spacing in (1, 8):
        assert kinds(launch(faults.one_word_each, y, spacing, blocks=16)) == ["cache-line-conflict"]
    assert launch(faults.one_word_each, y, 16, blocks=16) == ()


def test_a_field_or_an_argument_that_wraps_is_found_from_the_shape():
    x, tiling = sim.Spec((65537, 65536), "int8"), {"rows": 65537, "lastOffset": 1 << 32}
    (finding,) = launch(faults["last_row<uint32_t>"], x, tiling)
    assert finding.kind == "integer-overflow"
    assert "lastOffset is 4,294,967,296" in finding.message
    assert launch(faults["last_row<uint64_t>"], x, tiling) == ()
    assert "integer-overflow" in kinds(launch(faults.budget, (1 << 32) + 64))


def test_more_than_255_repeats_do_not_narrow_silently():
    (finding,) = launch(faults.long_fill, 257)
    assert "257, outside its range of 0 to 255" in finding.message
    assert launch(faults.long_fill, 255) == ()


def test_zero_blocks():
    assert kinds(launch(faults.long_fill, 255, blocks=0)) == ["bad-parameter"]


def test_a_float16_accumulator_is_not_widened():
    y = np.zeros(2, "f4")
    assert launch(faults.count_in_half, y) == ()
    assert y.tolist() == [2048, 2048]


@pytest.mark.parametrize(
    ("element", "dtype", "mode", "values", "expected"),
    [
        ("bfloat16_t", "bfloat16", "RINT", [1.01953125], [1.015625]),
        ("bfloat16_t", "bfloat16", "ROUND", [1.01953125], [1.0234375]),
        ("int32_t", "int32", "RINT", [0.5, 1.5, 2.5, -2.5], [0, 2, 2, -2]),
        ("int32_t", "int32", "ROUND", [0.5, 1.5, 2.5, -2.5], [1, 2, 3, -3]),
    ],
)
def test_a_cast_breaks_ties_by_its_mode(element, dtype, mode, values, expected):
    x, y = np.resize(np.array(values, "f4"), 8), np.zeros(8, numpy_dtype(dtype))
    assert launch(faults[f"ties<{element}, RoundMode::CAST_{mode}>"], x, y) == ()
    assert y[: len(values)].tolist() == expected
