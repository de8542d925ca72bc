"""A high-level call uses its temporary buffer, and its checks and times follow."""

import numpy as np
import pytest
from adv_support import assert_near, normal
from on_core import check, drain, findings_of, gm, kinds, queue, run, ub

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim.asc import adv


@asc.jit
def activate(x, y, size):
    pipe = asc.TPipe()
    inputs, outputs = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    temporary = asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(inputs, 1, 8192)
    pipe.init_buffer(outputs, 1, 8192)
    pipe.init_buffer(temporary, size)
    source, result = inputs.alloc_tensor(asc.float32), outputs.alloc_tensor(asc.float32)
    x_gm, y_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x)
    y_gm.set_global_buffer(y)
    asc.data_copy(source, x_gm, 2048)
    inputs.enque(source)
    source = inputs.deque(asc.float32)
    adv.sin(result, source, 2048, temporary.get(asc.uint8))
    outputs.enque(result)
    result = outputs.deque(asc.float32)
    asc.data_copy(y_gm, result, 2048)
    inputs.free_tensor(source)
    outputs.free_tensor(result)


def launch(size, **options):
    x, y = normal(2048, "f4"), np.zeros(2048, "f4")
    with sim.Device("Ascend910B1", timing=True, **options) as device:
        activate[1](x, y, size)
    return x, y, device.launches[0]


def test_a_compiled_kernel_and_an_interpreted_one_agree():
    x, y, compiled = launch(768)
    _, again, interpreted = launch(768, debug=True)
    assert_near(y, np.sin(x.astype("f8")))
    assert y.tobytes() == again.tobytes()
    assert compiled.findings == interpreted.findings == ()
    assert compiled.time_us == interpreted.time_us


def test_a_larger_buffer_is_faster():
    assert launch(24576)[2].time_us < launch(768)[2].time_us / 2


@pytest.mark.parametrize("debug", [False, True])
def test_a_buffer_that_is_too_small_is_a_finding_at_the_callers_line(debug):
    (finding,) = findings_of(activate, *np.zeros((2, 2048), "f4"), 64, debug=debug)
    assert finding.kind == "bad-parameter"
    assert "at least 96 bytes, and gets 64" in finding.message
    assert finding.sites[0].source.startswith("adv.sin(")


def test_the_buffer_is_overwritten():
    x = normal(64, "f4")
    *_, temporary = run(adv.sigmoid, x, x, np.zeros(256, "u1"))
    assert_near(temporary.view("f4"), 1 + np.exp(-x))


def test_without_a_buffer_a_call_takes_the_free_ub():
    def body(left):
        result = queue(buffers=1, size=196608 - left).alloc_tensor(asc.float32)
        asc.duplicate(result, 1.0, 128)
        adv.sin(result, result[64:], None, 64)

    assert "ub-overflow" not in kinds(check(lambda: body(96)))
    (finding,) = check(lambda: body(64))
    assert finding.kind == "ub-overflow"
    assert "at least 96 bytes of the UB that no buffer holds, and 64 are left" in finding.message


def test_a_popped_buffer_is_the_free_ub():
    def body():
        queue(buffers=2, size=1024)
        free = adv.pop_stack_buffer(asc.float32)
        assert free.get_size() == adv.pop_stack_buffer(asc.float32).get_size()
        assert free.get_phy_addr() == 2048

    assert check(body) == ()


def test_a_buffer_that_covers_an_operand_is_a_finding():
    (finding,) = check(lambda: adv.tanh(ub(0), ub(1), ub(1, 1024, asc.uint8)))
    assert finding.kind == "operand-overlap"
    assert "temporary buffer" in finding.message


@pytest.mark.parametrize(("call", "severity"), [(adv.frac, "error"), (adv.tanh, "warning")])
def test_a_call_in_place_is_judged_by_its_harm(call, severity):
    (finding,) = check(lambda: call(ub(0), ub(0)))
    assert (finding.kind, finding.severity) == ("operand-overlap", severity)


def test_a_call_does_not_wait_for_a_copy():
    def body(x, is_ordered):
        source, result = ub(0), ub(1)
        asc.data_copy(source, gm(x), 256)
        if is_ordered:
            drain()
        adv.erf(result, source)

    x = np.zeros(256, "f4")
    assert kinds(check(lambda x: body(x, False), x, auto_sync=False)) == ["pipe-hazard"]
    assert check(lambda x: body(x, True), x, auto_sync=False) == ()


@pytest.mark.parametrize(
    ("body", "kind", "words"),
    [
        (lambda: adv.tanh(ub(0, 512), ub(1), None, 300), "out-of-bounds", ""),
        (lambda: adv.tanh(ub(0), ub(1), None, -1), "bad-parameter", "count"),
        (lambda: adv.tanh(ub(0), ub(1)[1:], None, 8), "misaligned", ""),
        (lambda: adv.tanh(ub(0, 8, asc.int32), ub(1, 8, asc.int32)), "unsupported", "int32"),
        (lambda: adv.broadcast(ub(0), ub(1), (4, 8), (2, 8)), "bad-parameter", "(2, 8)"),
        (lambda: adv.reduce_sum(ub(0), ub(1), None, (4, 5), False), "bad-parameter", "32 bytes"),
    ],
)
def test_bad_operands(body, kind, words):
    assert any(each.kind == kind and words in each.message for each in check(body))


def test_a_call_that_is_lacking_is_refused_by_name():
    with pytest.raises(AttributeError, match=r"asc\.adv\.Matmul is not supported"):
        _ = adv.Matmul


def test_steps_that_950_keeps_in_registers_take_time_too():
    def vector_us(size):
        with sim.Device("950", timing=True) as device:
            activate[1](normal(2048, "f4"), np.zeros(2048, "f4"), size)
        return device.launches[0].timing.pipe_us["vector"]

    assert vector_us(32) >= vector_us(65536) > 0
