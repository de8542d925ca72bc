"""Whether a case's outputs are those that its file and the reference expect."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ascend_sim._base.dtypes import as_dtype
from ascend_sim._base.tensors import spec_of
from ascend_sim._reference.expected import widened
from ascend_sim._reference.standards import Standard
from ascend_sim._tools.calls import Output
from ascend_sim._tools.verify.cases import OperatorCase, Recipe
from ascend_sim.opdef._program import Operand, Value

_GROSS_ERROR = 0.01


class Mismatch(Exception):
    """The case fails."""


class Inconclusive(Exception):
    """The case neither fails nor passes."""


def require_stated_outputs(case: OperatorCase, results: Sequence[Operand]) -> None:
    given = [each.spec.shape for each in case.arguments.values() if isinstance(each, Recipe)]
    for stated, result in zip(case.output_shapes, results, strict=False):
        # The vendor's files give a scalar as (), as (1,) or with the shape that it is reduced from.
        is_scalar = isinstance(result, Value) and result.size == 1 and result.ndim <= 1
        if not (is_scalar and stated in ((), (1,), *given[:1])):
            _require_shape(stated, result)
    for stated, result in zip(case.output_dtypes, results, strict=False):
        if not (isinstance(stated, str) and isinstance(result, Value)):
            continue
        if as_dtype(stated) is not result.dtype:
            raise Mismatch(f"{result.name} is {result.dtype}, and output_dtypes says {stated}")


def _require_shape(stated: Any, result: Operand) -> None:
    if stated is None or result is None:
        return
    if isinstance(result, list):
        if len(stated) != len(result):
            raise Mismatch(f"an output has {len(result)} tensors, and output_shapes has {stated}")
        for pair in zip(stated, result, strict=True):
            _require_shape(*pair)
    elif stated != result.shape:
        raise Mismatch(f"{result.name} has shape {result.shape}, and output_shapes says {stated}")


def needs_bound(outputs: Sequence[Output], standard: Standard) -> bool:
    """Say whether an output misses the vendor's standard; raise unless the bound vouches for it."""
    outside = [output for output in outputs if not _meets(output, standard)]
    for output in outside:
        if output.expected and output.expected.is_inconclusive:
            raise Inconclusive(
                f"{output.name} misses the standard, and rounding could move it by more than 1%"
            )
    return bool(outside)


def _meets(output: Output, standard: Standard) -> bool:
    """Say whether an output meets the standard; raise if it is wrong by the bound too."""
    assert output.expected is not None
    dtype = spec_of(output.actual).dtype
    actual, expected = np.asarray(output.actual), output.expected.rounded(dtype)
    if actual.shape != expected.shape:
        raise Mismatch(f"{output.name} has shape {actual.shape}, not {expected.shape}")
    verdict = standard.judge(actual, expected, dtype)
    if verdict.passed and not verdict.strays.any():
        return True
    misses = output.expected.misses(output.actual)
    if verdict.passed:
        # A standard lets a few elements stray far, which is just what a dropped tail does.
        with np.errstate(invalid="ignore"):
            error = np.abs(widened(actual) - widened(expected))
            misses = misses & verdict.strays & (error > _GROSS_ERROR * np.abs(widened(expected)))
    if not misses.any():
        return verdict.passed
    worst = standard.judge(np.where(misses, actual, expected), expected, dtype).worst or ()
    raise Mismatch(
        f"{np.count_nonzero(misses):,} of {actual.size:,} elements of {output.name} are off; "
        f"the worst is at {list(worst)}: {actual[worst]}, where {expected[worst]} is expected"
    )
