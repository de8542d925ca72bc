"""Exploring the knobs of an operator."""

import itertools
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from ascend_sim._base.errors import UsageError
from ascend_sim._base.soc import DEFAULT_SOC, Soc
from ascend_sim._base.tensors import is_tensor, spec_of
from ascend_sim._runtime.device import Tiling
from ascend_sim._tools.executors import AnyExecutor
from ascend_sim._tools.explore.coverage import Requirement, coverage_of
from ascend_sim._tools.explore.results import Exploration
from ascend_sim._tools.explore.search import Progress, Trial, labelled, largest_tensor, search
from ascend_sim._tools.explore.spaces import Grid, Space, choose
from ascend_sim._tools.explore.values import MAX_ELEMENTS, ValueCheck
from ascend_sim.opdef import Operator
from ascend_sim.tiling import Plan


def shape_only(op: Operator, args: Sequence[Any], keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Return a call's arguments with `Spec`s for all tensors whose values steer nothing."""
    if not isinstance(op, Operator):
        raise UsageError(f"{op!r} is not an operator; for a kernel, use explore")
    kept = (*op._traits.value_inputs, *op._traits.index_inputs)
    return {
        name: _without_data(value) if op._is_tensor(name) and name not in kept else value
        for name, value in op._bind(args, keywords).items()
    }


def _without_data(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_without_data, value))
    return spec_of(value) if is_tensor(value) else value


def _main_plan(
    op: Operator, arguments: Mapping[str, Any], soc: Soc, knobs: Mapping[str, Any]
) -> Plan:
    return op.plan((), (), arguments, soc, knobs={"cores": soc.cores, **knobs})


def trial_of_knobs(
    op: Operator,
    arguments: Mapping[str, Any],
    soc: Soc,
    l2: Literal["cold", "warm"] = "cold",
    *,
    shortcuts: bool = True,
) -> Trial:
    plan = partial(op._plan, (), arguments, None)
    return Trial(partial(op, **arguments), labelled(soc), l2, shortcuts, plan)


def default_grids(op: Operator, arguments: Mapping[str, Any], soc: Soc) -> list[Grid]:
    """Return one grid for each template, since each has knobs of its own."""
    default = _main_plan(op, arguments, soc, {})
    if "template" not in default.knobs:
        return [Grid(default.knobs)]
    plans = (
        _main_plan(op, arguments, soc, {"template": name}) for name in default.knobs["template"]
    )
    return [Grid({**plan.knobs, "template": [plan.template]}) for plan in plans]


def explore_op(
    op: Operator,
    *args: Any,
    soc: str | Soc = DEFAULT_SOC,
    space: Space | None = None,
    executor: AnyExecutor | None = None,
    l2: Literal["cold", "warm"] = "cold",
    samples: int | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    max_elements: int = MAX_ELEMENTS,
    partial_outputs: Collection[str] = (),
    shortcuts: bool = True,
    **keywords: Any,
) -> Exploration:
    """Rank the tilings of one operator call, beside its default plan, which has no `params`.

    `space` gives values for the knobs; by default each template's own choices are tried. The
    winner also runs with values, unless a tensor has more than `max_elements`. The other options
    are those of `explore`.
    """
    arguments = shape_only(op, args, keywords)
    socs = labelled(soc)
    if len(socs) > 1:
        raise UsageError("explore_op takes one chip; to compare chips, use explore")
    (chip,) = socs.values()
    grids = default_grids(op, arguments, chip) if space is None else [Grid(space)]
    count, points = choose(grids, samples, seed)
    trial = trial_of_knobs(op, arguments, chip, l2, shortcuts=shortcuts)
    check = ValueCheck(op, op._bind(args, keywords), chip, max_elements, seed)
    points = itertools.chain([{}], points)
    result = search(trial, count + 1, points, executor, progress, check, partial_outputs)
    return replace(
        result, baseline=next((each for each in result.candidates if not each.params), None)
    )


def compare_tilings(
    op: Operator,
    tiling: Tiling,
    calls: Iterable[Sequence[Any]],
    soc: str | Soc = DEFAULT_SOC,
    *,
    max_elements: int = MAX_ELEMENTS,
    partial_outputs: Collection[str] = (),
) -> list[dict[str, Any]]:
    """Time a tiling of your own against the default, for each tuple of arguments in `calls`.

    `tiling` is what `Device(tiling=...)` takes. It is checked as the winner of `explore_op` is,
    and a row's `confirmed_by` says what its values were compared with.
    """
    rows = []
    for args in calls:
        arguments = shape_only(op, args, {})
        trial = Trial(partial(op, **arguments), labelled(soc), "cold")
        default, default_fault = trial.attempt({}, tiling=None)
        custom, fault = trial.attempt({}, tiling=tiling)
        coverages = coverage_of(default.launches), coverage_of(custom.launches)
        required = Requirement(coverages[: 1 if fault else 2], partial_outputs)
        default_fault = default_fault or required.shortfall(coverages[0])
        fault, basis = fault or required.shortfall(coverages[1]), None
        if not fault:
            check = ValueCheck(op, op._bind(args, {}), custom.soc, max_elements)
            fault, basis = check(tiling, largest_tensor(custom))
        default_us = None if default_fault else default.time_us
        custom_us = None if fault else custom.time_us
        rows.append(
            {
                "tensors": tensors_of(arguments),
                "default_us": default_us,
                "custom_us": custom_us,
                "gain": default_us / custom_us if default_us and custom_us else None,
                "rejected": fault or default_fault,
                "confirmed_by": basis,
            }
        )
    return rows


def tensors_of(arguments: Mapping[str, Any]) -> str:
    return " ".join(_shapes(arguments.values()))


def _shapes(values: Iterable[Any]) -> Iterator[str]:
    for value in values:
        if isinstance(value, list):
            yield from _shapes(value)
        elif is_tensor(value):
            yield str(spec_of(value))
