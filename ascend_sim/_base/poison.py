"""Arrays that stand for fresh device memory."""

import weakref
from collections.abc import Iterable

import numpy as np

from ascend_sim._base.arith import ceil_div
from ascend_sim._base.dtypes import as_dtype
from ascend_sim._base.spec import Spec
from ascend_sim._base.tensors import Array, Tensor, address_of, laid_over

POISON = 0x7FF5_7FF5_7FF5_7FF5
"""A NaN in every 16-, 32- and 64-bit float, and an unlikely value in every integer."""

_SCAN_ELEMS = 1 << 17
_live: dict[int, int] = {}
"""The start and end addresses of the arrays from `empty` that may still hold poison."""


def empty(shape: int | Iterable[int], dtype: object) -> Tensor:
    """Return an array of poison. At a launch, the parts that still hold it count as unwritten."""
    spec = Spec(shape, dtype)
    return laid_over(fill(np.empty(spec.nbytes // 8 + 1, np.uint64), spec.nbytes), spec)


def fill(words: Array, size: int) -> Array:
    """Fill 64-bit words with poison, and return their first `size` bytes as fresh memory."""
    words[:] = POISON
    start = address_of(words)
    _live[start] = start + size
    weakref.finalize(words, _live.pop, start, None)
    return words.view(np.uint8)[:size]


def came_from_empty(address: int) -> bool:
    return bool(_live) and any(start <= address < end for start, end in _live.copy().items())


def forget(address: int, size: int) -> None:
    """Note that a range holds no poison. If that is a whole array, no launch scans it again."""
    if _live.get(address) == address + size:
        _live.pop(address, None)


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
    spare = data.size % pattern.size
    whole_units = np.concatenate([data, pattern[spare:]]) if spare else data
    word = np.dtype(f"u{min(pattern.size, 8)}")
    differs = whole_units.view(word) != pattern.view(word)[0]
    if differs.all() or not differs.any():
        return np.full(ceil_div(data.size, 8), 0xFF * differs[0], np.uint8)
    return np.packbits(np.repeat(differs, word.itemsize)[: data.size], bitorder="little")
