"""ATK JSON: one array of cases of the aclnn level, with arguments in the API's order."""

import json
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ascend_sim._base.dtypes import as_dtype
from ascend_sim._base.errors import UsageError
from ascend_sim._base.soc import FAMILY_SOCS
from ascend_sim._base.spec import Spec
from ascend_sim._reference.standards import Standard
from ascend_sim._tools.catalogue import BUILT_IN
from ascend_sim._tools.verify import draws
from ascend_sim._tools.verify.cases import (
    Draw,
    Entry,
    Malformed,
    OperatorCase,
    Operators,
    Recipe,
    Skip,
    checked_spec,
)

_ATTRIBUTE_DTYPES = {"int": "int64", "float": "float64", "attr_bool": "bool"}
_INPUT_TYPES = ("tensor", "scalar", "attr", "attr_tuple")


def entries(file: str, text: str) -> Iterator[Entry]:
    try:
        cases = json.loads(text, object_hook=lambda item: {key.lower(): item[key] for key in item})
    except json.JSONDecodeError as error:
        raise UsageError(
            f"{file}, line {error.lineno}, column {error.colno}: {error.msg}"
        ) from None
    if not isinstance(cases, list):
        raise UsageError(f"{file}, line 1: an ATK file is one JSON array of cases")
    for number, case in enumerate(cases, 1):
        name = str(case.get("id", f"#{number}")) if isinstance(case, dict) else f"#{number}"
        yield Entry(
            file,
            name,
            f"case {number}",
            partial(_read, case, zlib.crc32(name.encode(errors="replace"))),
        )


def _read(case: Mapping[str, Any], seed: int, operators: Operators) -> OperatorCase:
    op = operators.by_aclnn_name(case["aclnn_name"].lower().removeprefix("aclnn"))
    if op is None:
        raise Skip("the simulator lacks the operator", case["aclnn_name"])
    parameters = list(op._parameters.parameters)
    expected = len(parameters) + len(op._traits.unused_attributes)
    if len(case["inputs"]) not in (expected, len(parameters)):
        raise Malformed(f"{case['aclnn_name']} takes {expected} inputs, not {len(case['inputs'])}")
    rng = np.random.default_rng(seed)
    arguments = {
        name: _argument(item, rng) for name, item in zip(parameters, case["inputs"], strict=False)
    }
    if op is BUILT_IN["cross_entropy_loss"] and isinstance(target := arguments["target"], Recipe):
        arguments["target"] = replace(
            target, draw=draws.class_indices(target.draw, arguments["ignore_index"])
        )
    accuracy = str((case.get("standard") or {}).get("acc", "default")).lower()
    standard = Standard("relative" if "single_bm" in accuracy else "mixed")
    expects_error = bool(case.get("expected_error_msg"))
    return OperatorCase(
        op, arguments, standard, FAMILY_SOCS["A2"], seed, expects_error=expects_error
    )


def _argument(item: Any, rng: np.random.Generator, *, is_listed: bool = False) -> Any:
    if isinstance(item, list):
        return [_argument(element, rng, is_listed=True) for element in item]
    kind, dtype, values = item["type"].lower(), str(item["dtype"]).lower(), item["range_values"]
    if is_listed and kind == "tensors":
        kind = "tensor"
    if kind not in _INPUT_TYPES:
        raise Malformed(f"an input's type is one of {', '.join(_INPUT_TYPES)}, not {kind!r}")
    if values is None or values in ("null", ["null"]):
        return None
    if kind == "tensor":
        return Recipe(checked_spec(item["shape"], dtype), _distribution(values))
    if dtype == "string":
        return str(rng.choice(values) if isinstance(values, list) else values).lower()
    spec = Spec((), as_dtype(_ATTRIBUTE_DTYPES.get(dtype, dtype)))
    with np.errstate(all="ignore"):
        return np.asarray(_distribution(values)(spec, rng)).astype(spec.dtype.numpy).item()


def _number(value: object) -> float:
    """Non-finite values are written as strings."""
    if not isinstance(value, int | float | str):
        raise Malformed(f"a range holds numbers, not {value!r}")
    return float(value) if isinstance(value, str) else value


def _distribution(values: Any) -> Draw:
    if isinstance(values, dict):
        if values.get("name") != "nd":
            raise Malformed(
                f"the distribution {values.get('name')!r} is unknown; nd is the normal one"
            )
        return draws.atk_normal(
            *([_number(bound) for bound in values[key]] for key in ("mean", "std"))
        )
    bounds = [_number(value) for value in (values if isinstance(values, list) else [values])]
    if len(bounds) not in (1, 2):
        raise Malformed(f"a range has one or two values, not {values}")
    is_constant = repr(bounds[0]) == repr(bounds[-1])
    return draws.constant(bounds[0]) if is_constant else draws.atk_range(*bounds)
