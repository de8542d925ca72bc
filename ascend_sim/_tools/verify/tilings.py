"""Tiling JSON Lines: the plan that the vendor's host code makes for each input."""

import json
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from ascend_sim import tiling
from ascend_sim._base.errors import AclnnError, UsageError
from ascend_sim._base.soc import soc
from ascend_sim._base.spec import Spec
from ascend_sim._tools.verify.cases import Entry, Malformed, Operators, Skip, TilingCase

_FAMILIES = {"arch22": "A2", "arch35": "950"}


def entries(file: str, text: str) -> Iterator[Entry]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            place = f"line {number}"
            try:
                case = json.loads(line)
                name = str(case["id"])
            except (ValueError, TypeError, KeyError):
                name = place
            yield Entry(file, name, place, partial(_read, line))


def _read(line: str, operators: Operators) -> TilingCase:
    case = json.loads(line)
    name = case["op"]
    op = operators.users(name) or (
        name if name in tiling.operators() else operators.installed(name)
    )
    if op is None:
        raise Skip("the simulator lacks the operator", case["op"])
    if case["arch"] not in _FAMILIES:
        raise Malformed(f"arch is {case['arch']!r}, not one of {', '.join(_FAMILIES)}")
    expect = dict(case["expect"])
    if not any(value != {} for value in expect.values()):
        raise Malformed("expect is empty, so the case checks nothing")
    expect.setdefault("ok", True)
    try:
        chip = soc(_FAMILIES[case["arch"]], **case["platform"])
    except UsageError:
        # The vendor tests that a platform with no cores or no UB is refused.
        if expect["ok"] or 0 not in case["platform"].values():
            raise
        chip = None
    inputs, outputs = (
        [spec and Spec(spec["shape"], spec["dtype"]) for spec in case.get(side, ())]
        for side in ("inputs", "outputs")
    )
    return TilingCase(op, chip, inputs, outputs, dict(case.get("attrs") or {}), expect)


def mismatch(case: TilingCase) -> str | None:
    """Return how our plan differs from the expected one, if it does."""
    if case.soc is None:
        return None
    try:
        plan = tiling.plan(case.op, case.inputs, case.outputs, case.attrs, case.soc)
    except AclnnError as error:
        return f"it is refused: {error}" if case.expect["ok"] else None
    got = {"ok": True, "tiling_key": plan.tiling_key, "block_dim": plan.block_dim}
    got |= {"workspace": plan.workspace_bytes, **plan.fields}
    wanted: Mapping[str, Any] = {**case.expect, **case.expect.get("fields", {})}
    differences = [
        f"{name} is {got.get(name)}, not {value}"
        for name, value in wanted.items()
        if name != "fields" and not _is_same(got.get(name), value)
    ]
    return "; ".join(differences) or None


def _is_same(got: Any, wanted: Any) -> bool:
    if isinstance(wanted, float) and got is not None:
        return bool(np.float32(got) == np.float32(wanted))
    return bool((list(got) if isinstance(got, tuple) else got) == wanted)
