"""A reference's answer, and how far a correct kernel may be from it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ascend_sim._base.dtypes import (
    BFLOAT16,
    FLOAT8_E4M3FN,
    FLOAT8_E5M2,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    DType,
    as_dtype,
)
from ascend_sim._base.packed import Packed
from ascend_sim._base.tensors import Array

_PRECISION = {
    FLOAT8_E5M2: (2, -14),
    FLOAT8_E4M3FN: (3, -6),
    FLOAT16: (10, -14),
    BFLOAT16: (7, -126),
    FLOAT32: (23, -126),
    FLOAT64: (52, -1022),
}
"""The bits after the point, and the least normal exponent."""
SMALLEST_NORMAL = 2.0**-126
"""That of float32, in which the kernels compute."""
_LOOSEST_BOUND = 0.01
_LEAST_SCALE = 2.0**-100
"""Below this, a bound is mostly what underflow may lose."""
_TILE_TERMS = 1024


def epsilon(dtype: DType) -> float:
    return 2.0 ** -_PRECISION[dtype][0]


def summation_depth(terms: int, size: int) -> int:
    """Return the most additions that a term goes through, in sums of `terms` of `size` elements.

    A kernel adds within a tile of the data, and then adds the tiles' sums one after another. A
    tile holds at least 1,024 elements, and no term goes through more additions than that in it.
    """
    return min(terms, _TILE_TERMS + size // _TILE_TERMS)


def spacing(values: Array, dtype: DType) -> Array:
    """Return the distance between neighbouring values of `dtype` at each magnitude."""
    bits, least_exponent = _PRECISION[dtype]
    exponents = np.where(values == 0, least_exponent, np.frexp(np.abs(values))[1] - 1)
    steps: Array = np.ldexp(1.0, np.maximum(exponents, least_exponent) - bits)
    return steps


def widened(values: Array) -> Array:
    return np.asarray(values).astype(np.complex128 if np.iscomplexobj(values) else np.float64)


def single(scalar: Any) -> float:
    """Return an attribute as the float32 that the chip is given."""
    with np.errstate(over="ignore"):
        return float(np.float32(scalar))


def overflowed(values: Array) -> Array:
    """Return an intermediate result with infinities where float32 would have them."""
    with np.errstate(over="ignore"):
        nearest = np.asarray(values).astype(np.float32)
    return np.where(np.isinf(nearest), nearest, values)


def _differ(first: Array, second: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return np.asarray((first != second) & ~(np.isnan(first) & np.isnan(second)))


@dataclass(frozen=True)
class Expected:
    """One output of a reference."""

    exact: Array
    """Not yet rounded to the output's type. An integer result is exact in its own type."""
    slack: Array | float = 0.0
    """The error allowed before the output is rounded. For a sum of depth d that the chip adds in
    a type of precision eps, it is d * eps * sum(abs(terms))."""
    alternative: Array | None = None
    """Another exact result that is right as well, where the chips differ."""
    is_unbounded: Array | bool = False
    """Where rounding can change the result without limit, as when it may make a divisor 0."""

    @property
    def is_inconclusive(self) -> bool:
        """Whether the bound is over 1% of the output's scale, so that meeting it proves nothing."""
        if np.size(self.exact) and np.all(self.is_unbounded):
            return True
        if not np.any(self.slack):
            return False
        sizes, slack = np.broadcast_arrays(np.abs(self.exact), self.slack)
        is_bounded = np.isfinite(sizes) & ~np.asarray(self.is_unbounded)
        scale = sizes[is_bounded].max(initial=_LEAST_SCALE)
        return bool((slack[is_bounded] > _LOOSEST_BOUND * scale).any())

    def rounded(self, dtype: DType) -> Array:
        """Return the nearest values of `dtype`. Those of a `Packed` type are exact already."""
        if dtype.library is None:
            return np.asarray(self.exact)
        with np.errstate(over="ignore", invalid="ignore"):
            return np.asarray(self.exact).astype(dtype.numpy)

    def misses(self, actual: Array | Packed) -> Array:
        """Return where `actual` is further off than the slack plus one rounding."""
        misses = self._beyond_slack(actual)
        if self.alternative is not None:
            misses = misses & Expected(self.alternative, self.slack)._beyond_slack(actual)
        return np.asarray(misses & ~np.asarray(self.is_unbounded))

    def _beyond_slack(self, actual: Array | Packed) -> Array:
        dtype = as_dtype(actual.dtype)
        nearest = self.rounded(dtype)
        actual = np.asarray(actual)
        if dtype.category not in ("float", "complex"):
            return np.asarray(actual != nearest)
        if np.asarray(self.exact).dtype == actual.dtype and not np.any(self.slack):
            return _differ(actual.real, nearest.real) | _differ(actual.imag, nearest.imag)
        part = dtype if dtype.category == "float" else as_dtype(actual.real.dtype)
        got, nearest = widened(actual), widened(nearest)
        with np.errstate(invalid="ignore", over="ignore"):
            reach = np.abs(self.exact) + self.slack
            rounding = (
                spacing(reach, part) * (0.5 if part is dtype else 1.0) if part in _PRECISION else 0
            )
            is_near = np.isfinite(self.exact) & (np.abs(got - self.exact) <= self.slack + rounding)
        if np.isinf(got).any():
            is_near = is_near | self._may_overflow_to(got, dtype)
        return np.asarray(_differ(got, nearest) & ~is_near)

    def _may_overflow_to(self, got: Array, dtype: DType) -> Array:
        """Return where `got` is the infinity that a value within a finite slack rounds to."""
        with np.errstate(invalid="ignore", over="ignore"):
            furthest = self.exact + np.sign(got.real) * self.slack
        overflows = widened(Expected(furthest).rounded(dtype)) == got
        return np.asarray(np.isinf(got) & np.isfinite(furthest) & overflows)
