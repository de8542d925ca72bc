"""The distributions that the case files ask for. Everything is drawn in float64."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ascend_sim._base.dtypes import DType
from ascend_sim._base.spec import Spec
from ascend_sim._base.tensors import Array
from ascend_sim._tools.verify.cases import Draw

_PACKED_FLOAT_LIMIT = 32768.0
_PLANTING_LIMIT = 10**7
_DEFAULT_BOUND = 2.0


def limits(dtype: DType) -> tuple[float, float]:
    if dtype.category == "bool":
        return 0, 1
    if dtype.is_integer:
        low = -(1 << dtype.bits - 1) if dtype.category == "int" else 0
        return low, low + (1 << dtype.bits) - 1
    if dtype.library is None:
        return -_PACKED_FLOAT_LIMIT, _PACKED_FLOAT_LIMIT
    import ml_dtypes

    largest = float(ml_dtypes.finfo(dtype.numpy).max)
    return -largest, largest


def _each_part(draw: Draw) -> Draw:
    """Draw a complex tensor's two parts separately."""

    def both(spec: Spec, rng: np.random.Generator) -> Array:
        real = np.asarray(draw(spec, rng))
        if spec.dtype.category != "complex":
            return real
        values = real.astype(np.complex128)
        values.imag = draw(spec, rng)
        return values

    return both


def constant(value: ArrayLike) -> Draw:
    """One value everywhere, or a tensor's values in order."""
    given = np.asarray(value)
    return lambda spec, _: given.reshape(spec.shape) if given.ndim else np.full(spec.shape, given)


def _between(low: float, high: float, spec: Spec, rng: np.random.Generator) -> Array:
    # Mixing the bounds cannot overflow, as their difference can.
    share = rng.random(spec.shape)
    return np.clip(low * (1 - share) + high * share, min(low, high), max(low, high))


def atk_range(low: float, high: float) -> Draw:
    """Uniform, with both ends included for integers. Infinite bounds mix in infinities."""

    def draw(spec: Spec, rng: np.random.Generator) -> Array:
        least, most = limits(spec.dtype)
        first, last = sorted(min(max(bound, least), most) for bound in (low, high))
        if spec.dtype.category not in ("float", "complex"):
            kind = np.int64 if least < 0 else np.uint64
            return rng.integers(int(first), int(last), spec.shape, kind, endpoint=True)
        if math.isfinite(low) and math.isfinite(high):
            return _between(low, high, spec, rng)
        finite = rng.standard_normal(spec.shape).clip(first, last)
        return np.where(rng.random(spec.shape) < 0.5, finite, rng.choice([low, high], spec.shape))

    return _each_part(draw)


def atk_normal(mean: Sequence[float], std: Sequence[float]) -> Draw:
    def draw(spec: Spec, rng: np.random.Generator) -> Array:
        one = Spec((), spec.dtype)
        centre, spread = (float(_between(low, high, one, rng)) for low, high in (mean, std))
        return rng.normal(centre, abs(spread), spec.shape)

    return _each_part(draw)


def ttk_range(bounds: Sequence[float | None]) -> Draw:
    """Uniform, with the bounds and any further values planted at random places."""
    low, high, *extras = (*bounds, None, None)[: max(len(bounds), 2)]
    first = -_DEFAULT_BOUND if low is None else float(low)
    last = _DEFAULT_BOUND if high is None else float(high)
    if first == last or (math.isnan(first) and math.isnan(last)):
        return constant(first)
    written = [first, last, *(float(extra) for extra in extras if extra is not None)]
    planted = list({repr(value): value for value in written}.values())

    def draw(spec: Spec, rng: np.random.Generator) -> Array:
        values = _ttk_body(first, last, spec, rng).reshape(-1)
        if values.size <= _PLANTING_LIMIT:
            copies = np.repeat(planted, max(values.size // (4 * len(planted)), 1))
            chosen = rng.permutation(copies)[: values.size]
            values[rng.choice(values.size, chosen.size, replace=False)] = chosen
        return values.reshape(spec.shape)

    return _each_part(draw)


def _ttk_body(low: float, high: float, spec: Spec, rng: np.random.Generator) -> Array:
    least, most = limits(spec.dtype)
    low, high = sorted(
        0.0 if math.isnan(bound) else min(max(bound, least), most) for bound in (low, high)
    )
    spans_type = low < 0 < high and max(-low, high) >= 0.99 * most
    if not (spans_type and spec.dtype.category in ("float", "complex")):
        return np.asarray(_between(low, high, spec, rng))
    top = int(math.log10(most))
    return np.asarray(
        rng.uniform(-1, 1, spec.shape)
        * 10.0 ** rng.integers(1 - top, top, spec.shape, endpoint=True)
    )


def class_indices(draw: Draw, ignore_index: int) -> Draw:
    """Raise negative draws to 0, as ATK's ranges of class indices start at -1."""

    def clamped(spec: Spec, rng: np.random.Generator) -> Array:
        values = draw(spec, rng)
        return np.where(values == ignore_index, values, np.maximum(values, 0))

    return clamped
