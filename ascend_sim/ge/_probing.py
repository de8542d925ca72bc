"""A user's operator as a node. Its shape rule takes only known shapes, so several are tried."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from ascend_sim._base.errors import SimError
from ascend_sim._base.plan import Plan
from ascend_sim._base.spec import Spec
from ascend_sim._base.tensors import Tensor
from ascend_sim._runtime.device import Device, current_device
from ascend_sim.ge._forms import Form, misfit
from ascend_sim.ge._prototypes import Prototype, each_of, flattened
from ascend_sim.opdef import Operator, Program, Value
from ascend_sim.tiling.common.pad_shapes import UNKNOWN_EXTENT, UNKNOWN_RANK

_STAND_INS = (1, 64, 720_720)
"""For an unknown extent: a small one, an aligned one, and a large one that most numbers divide."""
_RANKS = range(1, 6)
_MAX_MADE_UP_VALUES = 1 << 16


class _Inferred(Exception):
    """Ends a definition that has declared its outputs."""


class _Inference(Program):
    """A program that stops before its tiling, which a graph leaves until it runs."""

    def __init__(self, op: Operator) -> None:
        device = current_device()
        super().__init__(op.name, Device(device.soc, strict=device.strict), {})
        self.declared: dict[str, Any] = {}
        self._awaited = set(op._new_outputs)

    def output(self, name: str, spec: Spec, *, any_dtype: bool = False) -> Value:
        value = self.declared[name] = super().output(name, spec, any_dtype=any_dtype)
        return value

    def output_list(self, name: str, specs: Sequence[Spec]) -> list[Value]:
        values = self.declared[name] = super().output_list(name, specs)
        return values

    def plan(self, *arguments: Any, **options: Any) -> Plan:
        if self._awaited <= self.declared.keys():
            raise _Inferred
        return super().plan(*arguments, **options)


def _outputs_of(op: Operator, arguments: Mapping[str, Any]) -> list[Any]:
    """Return the outputs' forms for one call of known shapes."""
    accepted = {name: op._accept(name, value) for name, value in arguments.items()}
    program = _Inference(op)
    if op._traits.dtypes is not None and program.soc.arch not in op._traits.dtypes:
        raise program.refusal(f"{program.soc.name} does not have it")
    with suppress(_Inferred):
        op._definition(program, **accepted)
    values = map((accepted | program.declared).get, op._traits.outputs)
    return [each_of(lambda value: Form(value.shape, value.dtype), each) for each in values]


def _stand_in(extents: Iterator[int], rank: int, needs_values: bool, form: Form) -> Tensor:
    if needs_values and form.value is not None:
        return form.value
    shape = (UNKNOWN_EXTENT,) * rank if form.rank is None else form.shape
    spec = Spec([next(extents) if each < 0 else each for each in shape], form.dtype)
    if needs_values and spec.size > _MAX_MADE_UP_VALUES:
        raise misfit(f"it needs the values of a {form}, which must then be a constant")
    return np.ones(spec.shape, spec.dtype.numpy) if needs_values else spec


def _guesses(forms: Sequence[Form]) -> Iterator[tuple[Iterator[int], int]]:
    """Yield the extents and the rank that stand for the unknown ones, in each trial."""
    if all(form.spec is not None for form in forms):
        yield iter(()), 0
        return
    known = [extent for form in forms for extent in form.shape if extent > 0]
    for rank in _RANKS if any(form.rank is None for form in forms) else [0]:
        for extent in dict.fromkeys([*_STAND_INS, *known]):
            yield itertools.repeat(extent), rank
        yield itertools.count(_STAND_INS[-1], -_STAND_INS[1]), rank


def _agreed(trials: Sequence[Any], *, has_rank: bool, has_extents: bool) -> Any:
    """Return what an output has in common in all the trials."""
    first = trials[0]
    agreed = partial(_agreed, has_rank=has_rank, has_extents=has_extents)
    if len({len(list(flattened([each]))) for each in trials}) > 1:
        raise misfit("the number of its outputs depends on extents that are unknown")
    if first is None or isinstance(first, list):
        return first and [agreed(each) for each in zip(*trials, strict=True)]
    if not has_rank or len({form.rank for form in trials}) > 1:
        return Form(UNKNOWN_RANK, first.dtype)
    axes = [set(axis) for axis in zip(*(form.shape for form in trials), strict=True)]
    shape = (min(each) if has_extents and len(each) == 1 else UNKNOWN_EXTENT for each in axes)
    return Form(tuple(shape), first.dtype)


def _infer(op: Operator, /, **arguments: Any) -> list[Any]:
    tensors = {name: value for name, value in arguments.items() if op._is_tensor(name)}
    forms, by_value = list(flattened(tensors.values())), op._traits.value_inputs
    trials, refusals = [], []
    for extents, rank in _guesses(forms):
        try:
            stand_ins = {
                name: each_of(partial(_stand_in, extents, rank, name in by_value), operand)
                for name, operand in tensors.items()
            }
            trials.append(_outputs_of(op, arguments | stand_ins))
        except (SimError, ArithmeticError, AssertionError, LookupError, ValueError) as error:
            refusals.append(error)
    is_static = all(form.spec is not None for form in forms)
    if not trials:
        tried = "" if is_static else "no extents that were tried for the unknown ones suit it: "
        raise misfit(f"{tried}{refusals[0]}") from refusals[0]
    has_values = all(form.value is not None for form in flattened(map(tensors.get, by_value)))
    has_rank = all(form.rank is not None for form in forms)
    has_extents = has_values and (is_static or len(trials) > 1)
    return [
        _agreed(each, has_rank=has_rank, has_extents=has_extents)
        for each in zip(*trials, strict=True)
    ]


def _run(op: Operator, /, **arguments: Any) -> list[Any]:
    results = op._plan((), arguments, None).run()
    return results + [None] * (len(op._traits.outputs) - len(results))


def prototype_of(op: Operator) -> Prototype:
    inputs = list(filter(op._is_tensor, op._parameters.parameters))
    return Prototype(
        name=op._traits.aclnn_name or op.name,
        signature=op._parameters,
        inputs=inputs,
        outputs=op._traits.outputs,
        infer=partial(_infer, op),
        run=partial(_run, op),
        lists=list(filter(op._is_list, inputs)),
        optional=list(filter(op._is_optional, inputs)),
    )
