"""Arrays that stand for fresh device memory."""

import weakref
from collections.abc import Iterable

import numpy as np

from ascend_sim._base.dtypes import as_dtype
from ascend_sim._base.spec import Spec
from ascend_sim._base.tensors import Array, Tensor, address_of, laid_over

POISON = 0x7FF5_7FF5_7FF5_7FF5
"""A NaN in every 16-, 32- and 64-bit float, and an unlikely value in every integer."""

_SCAN_ELEMS = 1 << 20
_live: dict[int, int] = {}
"""The start and end addresses of the arrays that `empty` has made."""


def empty(shape: int | Iterable[int], dtype: object) -> Tensor:
    """Return an array of poison. At a launch, the parts that still hold it count as unwritten."""
    spec = Spec(shape, dtype)
    words = np.full(spec.nbytes // 8 + 1, POISON, np.uint64)
    start = address_of(words)
    _live[start] = start + words.nbytes
    weakref.finalize(words, _live.pop, start)
    return laid_over(words.view(np.uint8)[: spec.nbytes], spec)


def came_from_empty(address: int) -> bool:
    return any(start <= address < end for start, end in _live.copy().items())


def written_bits(array: Array) -> Array:
    """Return one bit per byte of a contiguous array, set where the poison is gone."""
    dtype = as_dtype(array.dtype)
    # A narrow integer may equal the poison by chance, so it takes a run of four bytes to count.
    is_wide_float = dtype.category == "float" and dtype.bits >= 16
    unit = dtype.itemsize if is_wide_float else max(dtype.itemsize, 4)
    data = array.reshape(-1).view(np.uint8)
    pattern = np.array([POISON] * 3, np.uint64).view(np.uint8)[address_of(array) % 2 :][:unit]
    step = _SCAN_ELEMS * unit
    pieces = [_scan(data[start : start + step], pattern) for start in range(0, data.size, step)]
    return np.concatenate([np.empty(0, np.uint8), *pieces])


def _scan(data: Array, pattern: Array) -> Array:
    whole_units = np.concatenate([data, pattern[data.size % pattern.size or pattern.size :]])
    word = f"u{min(pattern.size, 8)}"
    differs = whole_units.view(word) != pattern.view(word)[0]
    return np.packbits(np.repeat(differs, np.dtype(word).itemsize)[: data.size], bitorder="little")
