"""For unit tests of kernels: the vendor's accuracy standards, and the sizes that break kernels."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from ascend_sim._base.dtypes import as_dtype
from ascend_sim._base.errors import UsageError
from ascend_sim._base.soc import BLOCK_BYTES, REPEAT_BYTES
from ascend_sim._base.tensors import Tensor, array_of
from ascend_sim._reference.standards import Standard, StandardName
from ascend_sim._runtime.device import Device

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

__all__ = ["assert_clean", "assert_close", "edge_sizes", "sizes", "vendor_cases"]

_MAX_REPEATS = 255


def assert_close(
    actual: Tensor,
    expected: Tensor,
    standard: StandardName = "mixed",
    *,
    rtol: float | None = None,
    atol: float | None = None,
    miss_share: float | None = None,
) -> None:
    """Compare under one of the vendor's standards, with the tolerances of `actual`'s dtype.

    "mixed" wants 99% of elements within atol + rtol * |expected|, and the rest within a cap.
    "relative" bounds the mean and the largest relative error. "close" lets `miss_share` of the
    elements be outside atol + rtol * |expected|; giving any of those three selects it.
    A standard's own atol shrinks with the scale of `expected`, so zeros fail for tiny values.
    Integers must be equal, and NaN and infinities must be in the same places.
    """
    __tracebackhide__ = True
    if standard not in get_args(StandardName):
        raise UsageError(f"the standard is one of {get_args(StandardName)}, not {standard!r}")
    if (rtol, atol, miss_share) != (None, None, None):
        standard = "close"
    got, wanted = array_of(actual), array_of(expected)
    if got.shape != wanted.shape:
        raise AssertionError(f"the shape is {got.shape}, where {wanted.shape} is expected")
    rule = Standard(standard, rtol, atol, miss_share)
    verdict = rule.judge(got, wanted, as_dtype(got.dtype))
    if not verdict.passed and verdict.worst is not None:
        raise AssertionError(
            f"{np.count_nonzero(verdict.strays)} of {got.size} {got.dtype} elements are outside "
            f"the {standard} standard; the worst is at {list(verdict.worst)}: "
            f"{got[verdict.worst]}, where {wanted[verdict.worst]} is expected"
        )


def assert_clean(device: Device, *, stale: bool = False) -> None:
    """Fail if any launch on the device had a finding, warnings included.

    Some kernels fill a queue's buffer once on purpose, so stale data counts only with `stale`.
    """
    __tracebackhide__ = True
    found = [finding for launch in device.launches for finding in launch.findings]
    if findings := [finding for finding in found if stale or finding.kind != "stale-data"]:
        raise AssertionError("\n\n".join(map(str, findings)))


def edge_sizes(
    dtype: object = "float32", *, tile_elems: int | None = None, cores: int = 1
) -> list[int]:
    """Return element counts at, just below and just above every boundary, smallest first.

    The boundaries are one element, a block, a repeat, 255 repeats, one to three tiles, and each
    of these on every core. The sizes below `cores` leave some cores idle.
    """
    size = as_dtype(dtype).itemsize
    units = [1, BLOCK_BYTES // size, REPEAT_BYTES // size]
    tiles = [tile_elems * count for count in (1, 2, 3)] if tile_elems else []
    boundaries = {unit * count for unit in units + tiles for count in (1, cores)}
    boundaries.add(_MAX_REPEATS * REPEAT_BYTES // size)
    return sorted({boundary + offset for boundary in boundaries for offset in (-1, 0, 1)} - {0})


def sizes(
    dtype: object = "float32", *, tile_elems: int | None = None, cores: int = 1
) -> "SearchStrategy[int]":
    """Return a Hypothesis strategy over `edge_sizes` that shrinks towards the smallest."""
    from hypothesis import strategies

    return strategies.sampled_from(edge_sizes(dtype, tile_elems=tile_elems, cores=cores))


def vendor_cases(paths: Any, **options: Any) -> Iterable[Any]:
    """Return the cases of ATK, TTK and tiling files as pytest parameters.

    A test calls `case.check()`, which fails or skips as `sim.verify` would count the case.
    The options are those of `sim.verify`.
    """
    from ascend_sim._tools.verify.pytest_cases import parameters

    return parameters(paths, **options)
