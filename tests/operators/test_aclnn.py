import inspect
from dataclasses import replace

import numpy as np
import pytest
from support import A950, assert_same_bits, random

import ascend_sim as sim
from ascend_sim import aclnn, ops
from ascend_sim._tools.catalogue import BUILT_IN

OFFERED = [op for op in BUILT_IN.values() if op._traits.aclnn_name]


def example_arguments(op):
    example, rng = op._traits.example, np.random.default_rng(0)
    main = sim.Spec([min(extent, 12) for extent in example.shape], "float32")
    arguments = dict(example.attrs)
    for name, sample in example.tensors(main, example.attrs).items():
        arguments[name] = sample and np.asarray(
            rng.uniform(sample.low, sample.high, sample.spec.shape), sample.spec.dtype.numpy
        )
    bound = op._parameters.bind(**arguments)
    bound.apply_defaults()
    return list(bound.args)


def planned_cast():
    x, out = random(100), np.zeros(100, np.float16)
    status, size, executor = aclnn.aclnnCastGetWorkspaceSize(x, 1, out)
    assert status == aclnn.ACLNN_SUCCESS
    return x, out, np.empty(size, np.uint8), executor


@pytest.mark.parametrize("op", OFFERED, ids=lambda op: op.name)
def test_both_phases_give_what_the_operator_does(op):
    traits = op._traits
    plan = getattr(aclnn, f"aclnn{traits.aclnn_name}GetWorkspaceSize")
    launch = getattr(aclnn, f"aclnn{traits.aclnn_name}")
    expected = op(*example_arguments(op))
    expected = expected if isinstance(expected, tuple) else (expected,)
    args = [*example_arguments(op), *[0] * len(traits.unused_attributes)]
    if op._updated:
        outputs = args[: len(expected)]
    else:
        outputs = [np.full_like(result, 7) for result in expected]
        args += [*outputs, *[np.zeros(1, np.float32)] * len(traits.unused_outputs)]
    before = [output.copy() for output in outputs]

    with sim.Device() as device:
        status, size, executor = plan(*args)
    assert (status, device.launches) == (0, [])
    for pair in zip(outputs, before, strict=True):
        assert_same_bits(*pair)
    assert launch(sim.Spec(size, "uint8"), size, executor, None) == 0
    assert device.launches
    for pair in zip(outputs, expected, strict=True):
        assert_same_bits(*pair)

    last = 0 if op._updated else len(args) - 1
    for position in {0, last}:
        holed = [None if index == position else arg for index, arg in enumerate(args)]
        assert plan(*holed) == (traits.null_status, 0, None)
        assert "is None" in aclnn.aclGetRecentErrMsg()


def test_arguments_are_in_the_vendors_order():
    signature = inspect.signature(aclnn.aclnnLeakyReluBackwardGetWorkspaceSize)
    assert str(signature) == "(grad_output, self, negative_slope, self_is_result, out)"


def test_an_invalid_argument_gives_its_status_and_message():
    x = random(4)
    assert aclnn.aclnnCastGetWorkspaceSize(x, "float16", x[:3]) == (161002, 0, None)
    assert "(4,)" in aclnn.aclGetRecentErrMsg()
    with sim.Device(A950):
        odd = aclnn.aclnnCastGetWorkspaceSize(np.int32([1]), "int4", sim.empty(1, "int4"))
    assert odd[0] == aclnn.ACLNN_ERR_INNER_TILING_ERROR == 561002


def test_an_executor_is_single_use():
    _, _, workspace, executor = planned_cast()
    assert aclnn.aclnnCast(workspace, workspace.size, executor, None) == 0
    assert aclnn.aclnnCast(workspace, workspace.size, executor, None) == 161002
    assert "already used" in aclnn.aclGetRecentErrMsg()


def test_a_repeatable_executor_reads_its_inputs_each_time():
    x, out, workspace, executor = planned_cast()
    assert aclnn.aclSetAclOpExecutorRepeatable(executor) == 0
    for value in (1, 2):
        x[:] = value
        assert aclnn.aclnnCast(workspace, workspace.size, executor, None) == 0
        assert (out == value).all()
    assert aclnn.aclDestroyAclOpExecutor(executor) == 0
    assert aclnn.aclnnCast(workspace, workspace.size, executor, None) == 161002
    assert aclnn.aclDestroyAclOpExecutor(None) == 161001


def test_a_refused_second_phase_writes_nothing_and_keeps_the_executor():
    x, out, workspace, executor = planned_cast()
    size = workspace.size
    assert aclnn.aclnnCast(workspace, size - 1, executor, None) == 161002
    assert aclnn.aclnnCast(workspace[1:], size, executor, None) == 161002
    assert aclnn.aclnnCast(12345, size, executor, None) == 161002
    assert aclnn.aclnnCast(None, size, executor, None) == 161001
    assert aclnn.aclnnCast(workspace, size, None, None) == 161001
    assert aclnn.aclnnLeakyReluBackward(workspace, size, executor, None) == 161002
    assert not out.any()
    assert aclnn.aclnnCast(bytearray(size), size, executor, None) == 0
    assert_same_bits(out, x.astype(np.float16))


def test_temporaries_count_towards_the_workspace():
    wide, narrow = random(1000), random(1000, "float16")
    plan = aclnn.aclnnLeakyReluBackwardGetWorkspaceSize
    plain, mixed = (plan(wide, x, 0.1, False, wide.copy())[1] for x in (wide, narrow))
    assert mixed - plain == 4096


def test_an_empty_call_needs_no_workspace():
    empty = np.empty((3, 0), np.float32)
    status, size, executor = aclnn.aclnnCastGetWorkspaceSize(empty, "int8", empty.astype(np.int8))
    assert (status, size, aclnn.aclnnCast(None, 0, executor, None)) == (0, 0, 0)


def test_a_faulty_launch_is_a_runtime_error():
    x = random(100_000)

    def overfull(plan, soc):
        return replace(plan, fields=plan.fields | {"ubFormer": 1 << 20})

    with sim.Device(tiling=overfull):
        _, size, executor = aclnn.aclnnCastGetWorkspaceSize(x, "int32", x.astype(np.int32))
        with pytest.raises(sim.KernelError):
            ops.cast(x, "int32")
    assert aclnn.aclnnCast(sim.Spec(size, "uint8"), size, executor, None) == 361001
    assert "ub-overflow" in aclnn.aclGetRecentErrMsg()
