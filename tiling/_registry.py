"""Finds an operator's tiling function: `tile` in the module that has the operator's name."""

import importlib
import pkgutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from ascend_sim._base.errors import TilingError
from ascend_sim._base.soc import DEFAULT_SOC, Soc
from ascend_sim._base.soc import soc as look_up_soc
from ascend_sim._base.spec import Spec
from ascend_sim._base.tensors import spec_of
from ascend_sim.tiling._plan import Knobs, Plan, Request


@cache
def operators() -> tuple[str, ...]:
    """Return the names that `plan` takes: the vendor's names of its kernel-level operators."""
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    return tuple(sorted(module.name for module in modules if not module.name.startswith("_")))


def plan(
    op: str,
    inputs: Sequence[Spec | None],
    outputs: Sequence[Spec | None] = (),
    attrs: Mapping[str, Any] | None = None,
    soc: str | Soc = DEFAULT_SOC,
    *,
    knobs: Mapping[str, Any] | None = None,
) -> Plan:
    """Tile one launch of a kernel-level operator, or raise `TilingError`.

    `knobs` replaces the tiling's own choice of `template`, `cores`, `tile_elems` or `buffers`.
    """
    if op not in operators():
        raise TilingError(f"there is no tiling for {op!r}; there are {', '.join(operators())}")
    request = Request(
        op=op,
        inputs=[None if tensor is None else spec_of(tensor) for tensor in inputs],
        outputs=[None if tensor is None else spec_of(tensor) for tensor in outputs],
        attrs=attrs or {},
        soc=look_up_soc(soc),
        knobs=Knobs.parse(knobs or {}),
    )
    if request.cores > request.soc.cores:
        raise request.refusal(f"{request.cores} cores were asked for, of {request.soc.cores}")
    result: Plan = importlib.import_module(f"{__package__}.{op}").tile(request)
    chosen = request.knobs.chosen
    if not chosen:
        return result
    if chosen.get("template", result.template) != result.template:
        raise request.refusal(f"the template is {result.template}, not {chosen['template']}")
    if absent := [name for name in chosen if name not in (*result.knobs, "template")]:
        raise request.refusal(
            f"the {result.template} template has no knob {absent[0]}; "
            f"it has {', '.join(result.knobs) or 'none'}"
        )
    settings = ", ".join(f"{name}={value}" for name, value in chosen.items())
    return replace(result, origin="custom", why=f"With the knobs {settings}: {result.why}")
