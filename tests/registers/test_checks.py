"""What the sanitizer and the timeline make of a vector function."""

import numpy as np
import pytest
from in_registers import SOC, loaded
from on_core import drain, findings_of, gm, kinds, run, ub
from support import assert_same_bits

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim.asc import HardEvent, reg
from ascend_sim.asc.reg import MemType


def findings(step, *, written=128, kept=64, **options):
    """Run `step(y, x)` on buffers of 128 floats, and store the first `kept` of y."""
    function = asc.jit(step)

    def kernel(out):
        y, x = ub(0, 128, fill=False), ub(1, 128, fill=False)
        asc.duplicate(x, 1, written)
        reg.vf_call(function, y, x)
        drain()
        asc.data_copy(gm(out), y, kept)

    return findings_of(asc.jit(kernel), np.zeros(kept, "f"), soc=SOC, debug=True, **options)


def everything():
    return reg.create_mask(asc.float32)


def copy_from(offset):
    return lambda y, x: reg.store_align(y, loaded(x[offset:]), everything())


@pytest.mark.parametrize(
    ("options", "offset", "kind"),
    [({"written": 40}, 0, "uninitialized-read"), ({}, 88, "out-of-bounds")],
)
def test_bad_lanes_of_a_load_matter_only_if_they_are_used(options, offset, kind):
    assert findings(copy_from(offset), kept=40, **options) == ()
    (finding,) = findings(copy_from(offset), kept=48, **options)
    assert (finding.kind, finding.severity) == (kind, "error")


def test_unwritten_lanes_pass_through_arithmetic_but_not_through_a_mask():
    def doubling(count):
        def step(y, x):
            register = loaded(x)
            reg.add(register, register, register, reg.update_mask(asc.float32, count))
            reg.store_align(y, register, everything())

        return step

    assert findings(doubling(40), written=40) == ()
    assert kinds(findings(doubling(41), written=40)) == ["uninitialized-read"]


def test_one_unwritten_lane_spoils_a_reduction():
    def summing(y, x):
        register = loaded(x)
        reg.reduce(register, register, everything())
        reg.store(y, register)

    assert findings(summing, written=64, kept=8) == ()
    assert kinds(findings(summing, written=63, kept=8)) == ["uninitialized-read"]


def test_a_register_starts_unwritten():
    (finding,) = findings(lambda y, _: reg.store(y, reg.RegTensor(asc.float32)))
    assert finding.message.startswith("nothing wrote a register")


def test_a_comparison_of_unwritten_lanes_spoils_what_it_selects():
    def step(y, x):
        ones, chosen = reg.RegTensor(asc.float32), reg.MaskReg()
        reg.duplicate(ones, 1)
        reg.compare(chosen, loaded(x), ones, everything())
        reg.select(ones, ones, ones, chosen)
        reg.store(y, ones)

    assert findings(step, written=40, kept=40) == ()
    assert kinds(findings(step, written=40, kept=48)) == ["uninitialized-read"]


@pytest.mark.parametrize(
    ("offset", "kinds_found"), [(64, []), (72, ["out-of-bounds"]), (1, ["misaligned"])]
)
def test_a_store_is_aligned_and_within_its_buffer(offset, kinds_found):
    def step(y, x):
        reg.store(y, loaded(x))
        reg.store_align(y[offset:], loaded(x), everything())

    assert kinds(findings(step)) == kinds_found


def test_a_line_that_first_stores_below_the_ub_is_out_of_bounds():
    def step(y, x):
        reg.store(y, loaded(x))
        reg.store_align(y[-64:], loaded(x), everything())

    assert kinds(findings(step)) == ["out-of-bounds"]


def round_trip(*, has_barrier=False, is_same_register=False):
    def step(y, x):
        register = loaded(x)
        reg.store_align(y[64:], register, everything())
        if has_barrier:
            reg.local_mem_bar(MemType.VEC_STORE, MemType.VEC_LOAD)
        register = register if is_same_register else reg.RegTensor(asc.float32)
        reg.load_align(register, y[64:])
        reg.store_align(y, register, everything())

    return step


def test_a_load_needs_a_barrier_after_a_store_from_another_register():
    finding, *_ = findings(round_trip())
    assert (finding.kind, finding.severity) == ("pipe-hazard", "error")
    assert {"reg.store_align", "reg.load_align"} <= {
        site.source.partition("(")[0] for site in finding.sites
    }
    assert findings(round_trip(has_barrier=True)) == ()
    assert findings(round_trip(is_same_register=True)) == ()


def test_unaligned_runs_need_their_start_and_their_end():
    def without_start(y, x):
        register = reg.RegTensor(asc.float32)
        reg.load_un_align(register, reg.UnalignReg(), x[1:])
        reg.store(y, register)

    def without_end(y, x):
        reg.store(y, loaded(x))
        reg.store_un_align(y[64:], loaded(x), reg.UnalignReg(), 3)

    assert kinds(findings(without_start)) == ["misaligned"]
    assert kinds(findings(without_end)) == ["state-left"]


@pytest.mark.parametrize(("first", "kinds_found"), [(64, []), (65, ["out-of-bounds"])])
def test_indices_stay_within_their_buffer(first, kinds_found):
    def indices():
        register = reg.RegTensor(asc.int32)
        reg.arange(register, first)
        return register

    def gathering(y, x):
        register = reg.RegTensor(asc.float32)
        reg.gather(register, x, indices(), everything())
        reg.store(y, register)

    def scattering(y, x):
        reg.store(y, loaded(x))
        reg.scatter(y, loaded(x), indices(), everything())

    assert kinds(findings(gathering)) == kinds(findings(scattering)) == kinds_found


def test_nan_check_names_the_lane():
    def step(y, x):
        register = loaded(x)
        reg.neg(register, register, everything())
        reg.sqrt(register, register, everything())
        reg.store(y, register)

    (finding,) = findings(step, nan_check=True)
    assert finding.message == "sqrt makes a NaN from finite operands, in lane 0 of a register"


def test_a_replaced_register_is_refused():
    def step(y, x):
        first, *_ = [loaded(x) for _ in range(9)]
        reg.store(y, first)

    assert "this register is gone" in findings(step)[0].message


def test_registers_need_a_vector_function_and_a_chip_that_has_them():
    outside = asc.jit(lambda: reg.MaskReg())
    assert "only inside a vector function" in findings_of(outside, soc=SOC, debug=True)[0].message
    (finding,) = findings_of(asc.jit(lambda: reg.vf_call(outside)), debug=True)
    assert "has no vector_function" in finding.message


@asc.jit
def softplus(y, x, count):
    value = reg.RegTensor(asc.float32)
    for first in range(0, count, 64):
        mask = reg.update_mask(asc.float32, count - first)
        reg.load_align(value, x[first:])
        reg.exp(value, value, mask)
        reg.adds(value, value, 1, mask)
        reg.ln(value, value, mask)
        reg.store_align(y[first:], value, mask)


@asc.jit
def kernel(out, source, count, in_registers, is_ordered):
    x = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, count)
    y = asc.LocalTensor(asc.float32, asc.TPosition.VECOUT, 65536, count)
    x_gm, y_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(source)
    y_gm.set_global_buffer(out)
    asc.data_copy(x, x_gm, count)
    if is_ordered:
        asc.set_flag(HardEvent.MTE2_V, 0)
        asc.wait_flag(HardEvent.MTE2_V, 0)
    if in_registers:
        reg.vf_call(softplus, y, x, count)
    else:
        asc.exp(y, x, count)
        asc.adds(y, y, 1, count)
        asc.ln(y, y, count)
    asc.set_flag(HardEvent.V_MTE3, 0)
    asc.wait_flag(HardEvent.V_MTE3, 0)
    asc.data_copy(y_gm, y, count)


def test_a_compiled_function_has_its_tensor_twins_bits_and_is_quicker():
    x = np.random.default_rng(0).standard_normal(8200, np.float32)
    results = [sim.empty(x.shape, x.dtype) for _ in range(2)]
    with sim.Device(SOC, timing=True) as device:
        for in_registers, y in enumerate(results):
            kernel[1](y, x, x.size, bool(in_registers), True)
        kernel[1](sim.Spec(x.shape, x.dtype), sim.Spec(x.shape, x.dtype), x.size, True, True)
    assert_same_bits(*results)
    tensor_level, register_level, shape_only = (launch.time_us for launch in device.launches)
    assert register_level == shape_only < tensor_level


def test_a_function_is_ordered_against_the_other_pipes():
    (finding,) = findings_of(kernel, np.zeros(64, "f"), np.zeros(64, "f"), 64, True, False, soc=SOC)
    assert finding.kind == "pipe-hazard"
    assert "reg.load_align(value, x[first:])" in [site.source for site in finding.sites]


@pytest.mark.parametrize(("written", "expected"), [(64, []), (63, ["uninitialized-read"])])
def test_a_gather_of_all_lanes_follows_unwritten_ones(written, expected):
    def step(y, x):
        index, value = reg.RegTensor(asc.uint32), reg.RegTensor(asc.float32)
        reg.arange(index.reinterpret_cast(asc.int32), 0, reg.IndexOrder.DECREASE_ORDER)
        reg.gather(value, x, index, everything())
        reg.store_align(y, value, everything())

    assert kinds(findings(step, written=written)) == expected


def test_a_comparison_on_950_takes_any_count():
    def body(bits, x):
        asc.compare_scalar(bits, x, 0.0, asc.CMPMODE.GT, 104)

    x = np.random.default_rng(0).standard_normal(128, np.float32)
    bits = run(body, np.zeros(32, np.uint8), x, soc=SOC)[0]
    assert_same_bits(bits[:13], np.packbits(x[:104] > 0, bitorder="little"))


def test_a_buffer_length_on_950_bounds_elements_and_still_reads_as_bytes():
    def body(y):
        view = y[:]
        view.set_buffer_len(64)
        asc.duplicate(view, view.get_size(), 64)

    assert_same_bits(run(body, np.zeros(64, np.int32), soc=SOC)[0], np.full(64, 16, np.int32))


def test_an_unrolled_loop_with_no_barrier_is_blamed_on_its_loads():
    def step(y, x):
        reg.store_align(x, loaded(x), everything())
        reg.store_align(x[64:], loaded(x[64:]), everything())
        first, second = reg.RegTensor(asc.float32), reg.RegTensor(asc.float32)
        reg.load_align(first, x)
        reg.load_align(second, x[64:])
        reg.store_align(y, first, everything())
        reg.store_align(y[64:], second, everything())

    assert set(kinds(findings(step, kept=128))) - {"unwritten-output"} == {"pipe-hazard"}
