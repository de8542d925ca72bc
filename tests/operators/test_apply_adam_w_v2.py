import itertools

import numpy as np
import pytest
from elementwise_support import check, draw_knobs, plan_of, refusal, run, with_specials
from hypothesis import given, settings
from hypothesis import strategies as st
from support import A2, A950, FLOATS, assert_same_bits, random, tiling_mismatches

import ascend_sim as sim
from ascend_sim import ops
from ascend_sim._tools.calls import example_call, with_data

adam_w = ops.apply_adam_w_v2
USUAL = (0.01, 0.9, 0.999, 0.1, 1e-8)
both_chips = pytest.mark.parametrize("soc", [A2, A950])


def arguments(size, dtypes=("float32",) * 5, *, amsgrad=True, maximize=False, draw=random):
    var, m, v, maximum, grad = (draw(size, dtype, seed) for seed, dtype in enumerate(dtypes))
    return [var, m, abs(v), abs(maximum), grad, np.array([3]), *USUAL, amsgrad, maximize]


@pytest.mark.numeric
@settings(max_examples=100)
@given(
    family=st.sampled_from(["950", "A3", "A2"]),
    dtype=st.sampled_from(FLOATS),
    size=st.integers(1, 40_000),
    amsgrad=st.booleans(),
    maximize=st.booleans(),
    step=st.sampled_from([np.array([0]), np.float32([7]), np.array(10_000)]),
    data=st.data(),
)
def test_any_size_under_any_legal_knobs(family, dtype, size, amsgrad, maximize, step, data):
    args = arguments(size, [dtype] * 5, amsgrad=amsgrad, maximize=maximize)
    args[5] = step
    results = check(adam_w, family, *args, tiling=draw_knobs(data, adam_w, family, *args))
    assert all(result is tensor for result, tensor in zip(results, args[:4], strict=True))


@pytest.mark.numeric
@both_chips
@settings(max_examples=150)
@given(
    dtype=st.sampled_from(FLOATS),
    scalars=st.tuples(*[st.integers(-200, 250).map(lambda n: n / 100)] * 5),
    step=st.sampled_from([np.array([-1]), np.array([0]), np.array([2]), np.float32([0.4])]),
    amsgrad=st.booleans(),
)
def test_special_values_and_senseless_hyperparameters(soc, dtype, scalars, step, amsgrad):
    args = arguments(2000, [dtype] * 5, amsgrad=amsgrad, draw=with_specials)
    args[5:11] = step, *scalars
    check(adam_w, soc, *args)


def test_the_bound_catches_a_small_error():
    args = arguments(100)
    expected = adam_w._traits.reference(*args)
    for wanted, result in zip(expected, run(adam_w, A2, *args), strict=True):
        assert wanted.misses(result + np.float32(2e-5)).all()


@both_chips
def test_mixed_types_need_strict_off(soc):
    for state, maximum, grad in itertools.product(FLOATS, repeat=3):
        args = arguments(5000, [state, state, state, maximum, grad])
        if state != grad:
            assert "strict=False" in str(refusal(adam_w, soc, *args))
        check(adam_w, soc, *args, strict=state == grad)
    check(adam_w, soc, *arguments(100, [*FLOATS, *FLOATS[:2]]), strict=False)


@both_chips
@pytest.mark.parametrize(("step", "expected"), [(0, 0.9), (1, 0.92559)])
def test_step_counts_the_updates_already_done(soc, step, expected):
    var, m, v, grad = np.float32([[1], [0], [0], [1]])
    steps = np.array([step])
    results = run(adam_w, soc, var, m, v, None, grad, steps, 0.1, 0.9, 0.999, 0, 1e-8, False, False)
    assert (len(results), var[0], steps[0]) == (3, pytest.approx(expected, abs=1e-5), step)


@pytest.mark.parametrize(("soc", "expected"), [(A2, 1 + 2**-7), (A950, 1)])
def test_a2_rounds_bfloat16_ties_away_from_zero(soc, expected):
    var, m, v, grad = np.float32([[0], [1], [0], [1 + 2**-7]]).astype("bfloat16")
    run(adam_w, soc, var, m, v, None, grad, np.array([0]), 0, 0.5, 0.5, 0, 1, False, False)
    assert m[0] == expected


@both_chips
@pytest.mark.parametrize(("amsgrad", "maximize"), [(False, False), (True, True)])
def test_100_steps_beside_pytorch(soc, amsgrad, maximize):
    torch = pytest.importorskip("torch")
    lr, beta1, beta2, decay, eps = scalars = np.float32(USUAL).tolist()
    theirs = torch.tensor(random(3000))
    var, m, v, maximum = theirs.clone(), *torch.zeros(3, 3000)
    optimizer = torch.optim.AdamW(
        [theirs], lr, (beta1, beta2), eps, decay, amsgrad, maximize=maximize, foreach=False
    )
    for step in range(100):
        theirs.grad = torch.tensor(random(3000, seed=step + 1))
        tensors = var, m, v, maximum, theirs.grad, torch.tensor([step])
        run(adam_w, soc, *tensors, *scalars, amsgrad, maximize)
        optimizer.step()
    state = optimizer.state[theirs]
    torch.testing.assert_close(var, theirs, rtol=1e-5, atol=2e-6)
    torch.testing.assert_close(m, state["exp_avg"], rtol=1e-5, atol=1e-6)
    torch.testing.assert_close(v, state["exp_avg_sq"], rtol=1e-5, atol=0)


def test_strided_operands_are_updated_where_they_lie():
    args = arguments(1000)
    backing = np.repeat(args[0], 2)
    expected = run(adam_w, A2, *[np.copy(arg) for arg in args[:6]], *args[6:])
    run(adam_w, A2, backing[::2], *args[1:])
    assert_same_bits(backing[::2], expected[0])
    assert_same_bits(backing[1::2], args[0])


def test_the_gradient_may_overlap_an_updated_tensor():
    args, backing = arguments(9000), random(9100)
    args[0], args[4] = backing[100:], backing[:9000]
    check(adam_w, A2, *args)


def test_the_result_does_not_depend_on_host_threads():
    first, second = (run(adam_w, A2, *arguments(200_000), threads=threads) for threads in (1, 4))
    for pair in zip(first, second, strict=True):
        assert_same_bits(*pair)


def test_a_refused_call_changes_nothing():
    frozen = random(10)
    frozen.flags.writeable = False
    for position, wrong, status in [
        (3, None, 161001),
        (5, None, 161001),
        (2, frozen, 161002),
        (3, random(9), 161002),
        (4, random(10, "float64"), 161002),
        (5, np.array([1, 2]), 161002),
        (5, np.int32([1]), 161002),
        (6, "fast", 161002),
    ]:
        args = arguments(10)
        args[position] = wrong
        assert refusal(adam_w, A2, *args).status == status
        assert_same_bits(args[0], arguments(10)[0])
    args = arguments(10)
    assert "share memory" in str(refusal(adam_w, A2, args[1], *args[1:]))
    assert "in place" in str(refusal(adam_w, A2, *args, out=args[:4]))
    assert "does not have it" in str(refusal(adam_w, "910", *args))
    assert "UB overflow" in str(refusal(adam_w, A2, *args, tiling={"tile_elems": 4096}))


def test_empty_tensors_launch_nothing():
    with sim.Device() as device:
        assert adam_w(*arguments((0, 3)))[0].shape == (0, 3)
    assert device.launches == []


def test_the_tiling_on_a2():
    plan = plan_of(adam_w, A2, *arguments(300_000))
    names = ("loopNumPerCore", "handleExtraLoopCoreNum", "numLastLoop")
    assert [plan.tiling_key, plan.block_dim, *map(plan.fields.get, names)] == [106, 48, 2, 28, 864]


def test_the_vendors_tiling_cases(cases):
    assert tiling_mismatches(cases, "loss-optim*.jsonl", {"apply_adam_w_v2"}) == {}


def test_a_small_ub_gives_the_same_values():
    def updated(chip):
        call = example_call(sim.ops.apply_adam_w_v2, (211, 1001), given={"amsgrad": True})
        with sim.Device(chip) as device:
            outputs = sim.ops.apply_adam_w_v2(**with_data(call))
        sim.testing.assert_clean(device)
        return outputs

    np.testing.assert_array_equal(updated(sim.soc(ub_bytes=131072)), updated(sim.soc()))
