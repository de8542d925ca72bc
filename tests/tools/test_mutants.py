"""`verify` fails every operator whose result is spoiled, with no help from the sanitizer."""

import copy

import numpy as np
import pytest
from support import A2, A950, FLOATS

import ascend_sim as sim
from ascend_sim._base.dtypes import as_dtype
from ascend_sim._reference.standards import Standard
from ascend_sim._tools.calls import example_call, with_data
from ascend_sim._tools.catalogue import BUILT_IN
from ascend_sim._tools.verify.cases import Entry, OperatorCase, Recipe
from ascend_sim._tools.verify.runner import Runner

pytestmark = pytest.mark.slow
run_operator = sim.Operator.__call__


def outputs_of(result):
    return result if isinstance(result, tuple) else (result,)


def zeroed(op, arguments):
    result = run_operator(op, **arguments)
    outputs_of(result)[0][...] = 0
    return result


def scaled(op, arguments):
    result = run_operator(op, **arguments)
    first = outputs_of(result)[0]
    first[...] = first.astype(np.float64) * (1.05 if first.dtype == "bfloat16" else 1.01)
    return result


def without_tail(op, arguments):
    """Leave the last elements that would change as they were, or a sum's last rows out."""
    before = copy.deepcopy(arguments)
    result = run_operator(op, **arguments)
    outputs = outputs_of(result)
    if outputs[0].size == 1:
        rows = len(next(iter(before.values())))
        kept = rows - rows // 8
        shorter = {k: v[:kept] if np.shape(v)[:1] == (rows,) else v for k, v in before.items()}
        share = kept / rows if arguments["reduction"] == "mean" else 1
        outputs[0][...] = outputs_of(run_operator(op, **shorter))[0] * share
        return result
    for name, output in zip(op._traits.outputs, outputs, strict=False):
        if output is not None:
            old = before.get(name, np.zeros_like(output)).reshape(-1)
            tail = np.flatnonzero(output.reshape(-1) != old)[-3:]
            output.reshape(-1)[tail] = old[tail]
    return result


def status_of(op, arguments, standard):
    def recipe(value):
        if not isinstance(value, np.ndarray):
            return value
        return Recipe(sim.Spec(value.shape, value.dtype), lambda *_: value.copy())

    soc = A950 if op.name == "pad_v3_grad" else A2
    recipes = {name: recipe(value) for name, value in arguments.items()}
    case = OperatorCase(op, recipes, Standard(standard), soc, 0)
    return Runner().run(Entry("file", "case", "row 1", lambda _: case)).status


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", sorted(BUILT_IN))
def test_no_mutant_passes(name, dtype, monkeypatch):
    op = BUILT_IN[name]
    shape = [min(extent, 9) for extent in op._traits.example.shape[:-2]]
    shape += [min(extent, 70) for extent in op._traits.example.shape[-2:]]
    example = example_call(op, tuple(shape), as_dtype(dtype))
    reductions = [{"reduction": each} for each in ("none", "mean", "sum")]
    for given in reductions if "reduction" in example else [{}]:
        arguments = with_data(example_call(op, tuple(shape), as_dtype(dtype), given))
        for standard in ("mixed", "relative"):
            monkeypatch.undo()
            assert status_of(op, arguments, standard) == "passed"
            for mutant in (zeroed, scaled, without_tail):
                monkeypatch.setattr(sim.Operator, "__call__", lambda op, /, m=mutant, **k: m(op, k))
                assert status_of(op, arguments, standard) == "failed", (mutant, given, standard)


@pytest.mark.parametrize("reduction", ["mean", "sum"])
def test_a_sum_of_millions_of_terms_that_is_zero_fails(reduction, monkeypatch):
    op = sim.ops.mse_loss
    arguments = with_data(example_call(op, (1 << 23,), given={"reduction": reduction}))
    monkeypatch.setattr(sim.Operator, "__call__", lambda op, /, **given: zeroed(op, given))
    assert status_of(op, arguments, "relative") == "failed"
