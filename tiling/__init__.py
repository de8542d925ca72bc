"""The op_host level: from shapes and an SoC to a template, a core count and tile sizes.

Each built-in kernel-level operator has a module here, with its tiling function `tile`.
"""

import importlib
import pkgutil
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from ascend_sim.opdef import (
    DEFAULT_SOC,
    KernelOp,
    Operator,
    Plan,
    Request,
    Soc,
    TilingError,
    installed_operator,
)

__all__ = ["Plan", "Request", "operators", "plan"]


@cache
def operators() -> tuple[str, ...]:
    """Return the vendor's names of the built-in kernel-level operators."""
    return tuple(sorted(each.name for each in pkgutil.iter_modules(__path__) if not each.ispkg))


def plan(
    op: str | Operator | KernelOp,
    inputs: Sequence[Any],
    outputs: Sequence[Any] = (),
    attrs: Mapping[str, Any] | None = None,
    soc: str | Soc = DEFAULT_SOC,
    *,
    knobs: Mapping[str, Any] | None = None,
) -> Plan:
    """Tile a kernel-level operator, or the main launch of any `Operator`, or raise `TilingError`.

    `inputs` and `outputs` are `Spec`s, with None for an absent one. `knobs` replace the tiling's
    own choices.
    """
    planner = op if isinstance(op, Operator | KernelOp) else _named(op)
    return planner.plan(inputs, outputs, attrs, soc, knobs=knobs)


def _named(name: str) -> Operator | KernelOp:
    if name in operators():
        return KernelOp(name, importlib.import_module(f"{__name__}.{name}").tile)
    if installed := installed_operator(name):
        return installed
    raise TilingError(f"there is no tiling for {name!r}; there are {', '.join(operators())}")
