"""The vendor's accuracy standards. Under each, NaN and infinities must be in the same places.

Their absolute tolerances suit values near 1, and would pass zeros for an output of small values.
So each is cut down to a small share of the output's root mean square.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ascend_sim._base import dtypes
from ascend_sim._base.dtypes import DType
from ascend_sim._base.tensors import Array
from ascend_sim._reference.expected import spacing, widened

StandardName = Literal["mixed", "relative", "close"]

_MIXED_SHARE = 0.01
_MIXED_ULPS = 32
_RELATIVE_FLOOR = 1e-7
_CLOSE_ATOL = 1e-8
_LEAST_SHARE_OF_SCALE = 2**-8


@dataclass(frozen=True)
class _Limits:
    relative: float
    rtol: float
    atol: float
    cap: float
    ulp: float
    """One unit in the last place, at most, relative to the value."""
    close: float = 1e-3


_SINGLE = _Limits(2**-13, 2**-10, 2**-16, 0.01, 2**-23, close=1e-4)
_LIMITS = {
    dtypes.FLOAT16: _Limits(2**-10, 2**-9, 2**-9, 0.1, 2**-10),
    dtypes.BFLOAT16: _Limits(2**-7, 2**-6, 2**-6, 1.0, 2**-7),
    dtypes.FLOAT8_E4M3FN: _Limits(2**-3, 2**-2, 2**-4, 1.0, 2**-3),
    dtypes.FLOAT8_E5M2: _Limits(2**-2, 2**-1, 2**-3, 0.1, 2**-2),
    **dict.fromkeys((dtypes.FLOAT32, dtypes.FLOAT64, dtypes.COMPLEX64, dtypes.COMPLEX128), _SINGLE),
}


@dataclass(frozen=True)
class Verdict:
    passed: bool
    strays: Array
    """Where an element is outside the standard's tolerance."""
    worst: tuple[int, ...] | None
    """The index of the element that is furthest off, if any differs."""


@dataclass(frozen=True)
class Standard:
    """One of the three standards. `rtol`, `atol` and `miss_share` apply to "close"."""

    name: StandardName = "mixed"
    rtol: float | None = None
    atol: float | None = None
    miss_share: float | None = None

    def judge(self, actual: Array, expected: Array, dtype: DType) -> Verdict:
        """Compare values of `dtype`. Types that the vendor gives no tolerance must be equal."""
        if dtype.category not in ("float", "complex"):
            differs = np.asarray(actual != expected)
            return Verdict(not differs.any(), differs, _argmax(differs))
        got, wanted = widened(actual), widened(expected)
        with np.errstate(all="ignore"):
            is_same = (got == wanted) | (np.isnan(got) & np.isnan(wanted))
            is_finite = np.isfinite(got) & np.isfinite(wanted)
            error = np.where(is_same, 0.0, np.where(is_finite, np.abs(got - wanted), np.inf))
            size = np.where(is_finite, np.abs(wanted), 0.0)
            strays, is_within = self._apply(error, size, dtype)
            worst = _argmax(np.where(strays | ~strays.any(), error / (size + _RELATIVE_FLOOR), 0))
        return Verdict(is_within and bool(np.isfinite(error).all()), strays, worst)

    def _apply(self, error: Array, size: Array, dtype: DType) -> tuple[Array, bool]:
        limits = _LIMITS.get(dtype)
        if limits is None or not error.any():
            return np.asarray(error > 0), not error.any()
        most_atol = _most_atol(size, limits, dtype)
        if self.name == "relative":
            relative = error / (size + min(_RELATIVE_FLOOR, most_atol))
            is_within = relative.mean() < limits.relative and relative.max() < 10 * limits.relative
            return np.asarray(relative >= limits.relative), bool(is_within)
        if self.name == "close":
            rtol = limits.close if self.rtol is None else self.rtol
            atol = min(_CLOSE_ATOL, most_atol) if self.atol is None else self.atol
            strays = np.asarray(error > atol + rtol * size)
            share = limits.close if self.miss_share is None else self.miss_share
            return strays, bool(strays.mean() <= share)
        strays = np.asarray(error > min(limits.atol, most_atol) + limits.rtol * size)
        unit = np.ldexp(limits.ulp, np.frexp(size)[1] - 1)
        is_gross = error > np.maximum(limits.cap, np.where(size > 0, _MIXED_ULPS * unit, 0))
        return strays | is_gross, bool(strays.mean() <= _MIXED_SHARE and not is_gross.any())


def _most_atol(size: Array, limits: _Limits, dtype: DType) -> float:
    """Return the largest absolute tolerance that suits an output. All zeros have no scale."""
    scale = float(np.sqrt(np.mean(np.square(size)))) or np.inf
    least_step = spacing(np.zeros(()), dtype if dtype.category == "float" else dtypes.FLOAT32)
    return max(max(limits.rtol, _LEAST_SHARE_OF_SCALE) * scale, float(least_step))


def _argmax(values: Array) -> tuple[int, ...] | None:
    if not values.any():
        return None
    return tuple(map(int, np.unravel_index(values.argmax(), values.shape)))
