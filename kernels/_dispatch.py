"""What an operator's kernel module answers when it is given a plan."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

from ascend_sim import asc
from ascend_sim._base.errors import TilingError
from ascend_sim.tiling import Plan

T = TypeVar("T")


class Dispatch(NamedTuple):
    kernel: asc.Kernel[..., Any]
    arguments: tuple[object, ...]
    """What the kernel takes after its tensors: the tiling record, above all."""
    is_extrapolated: bool = True
    """False only for the kinds of kernel that the timing model was measured against."""


def for_template(plan: Plan, choices: Mapping[str, T]) -> T:
    if plan.template not in choices:
        known = ", ".join(choices)
        raise TilingError(f"{plan.op} has no kernel for {plan.template!r}; it has {known}")
    return choices[plan.template]
