"""Tensors of the types that NumPy cannot hold as the device does."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ascend_sim._base import formats
from ascend_sim._base.dtypes import COMPLEX32, DTYPES, INT4, QUANTISED, DType, as_dtype, listed
from ascend_sim._base.errors import UsageError
from ascend_sim._base.spec import Shape, Spec

PACKED_DTYPES = tuple(dtype for dtype in DTYPES if dtype.library is None)


class Packed:
    """A tensor of HiFloat8, float4, int4, uint1, complex32 or a quantised integer type.

    `data` is its memory. Types narrower than a byte fill a flat array of bytes, each from its
    lowest bit, with no padding between rows. The others have one integer for each element.
    """

    def __init__(self, data: NDArray[Any], shape: int | Iterable[int], dtype: object) -> None:
        """Share the memory of `data`, which is in the device's layout."""
        spec = Spec(shape, _packed_dtype(dtype))
        data = np.asarray(data)
        if data.nbytes != spec.nbytes:
            raise UsageError(f"{spec} takes {spec.nbytes} bytes, but data has {data.nbytes}")
        element = _element_type(spec.dtype)
        if data.itemsize != element.itemsize or spec.dtype.bits < 8:
            data = np.ascontiguousarray(data).reshape(-1)
        self.shape: Shape = spec.shape
        self.dtype = spec.dtype
        self.data = data.view(element).reshape(spec.nbytes if spec.dtype.bits < 8 else spec.shape)

    @classmethod
    def from_numpy(cls, values: ArrayLike, dtype: object) -> "Packed":
        """Pack numbers. Floats round to the nearest value; integers must fit."""
        target, given = _packed_dtype(dtype), np.asarray(values)
        if target is COMPLEX32:
            with np.errstate(over="ignore"):
                parts = np.stack([given.real, given.imag], axis=-1).astype(np.float16)
            return cls(parts, given.shape, target)
        if np.iscomplexobj(given):
            raise UsageError(f"{target} cannot hold complex values")
        numbers = given.astype(np.float64)
        if target.category == "float":
            return cls.from_codes(formats.encode(numbers, target), target)
        low = -(1 << target.bits - 1) if target.category == "int" else 0
        _require_integers(numbers, low, low + (1 << target.bits) - 1, f"a value of {target}")
        return cls.from_codes(numbers.astype(np.int64) & (1 << target.bits) - 1, target)

    @classmethod
    def from_codes(cls, codes: ArrayLike, dtype: object) -> "Packed":
        """Pack bit patterns, which are given as one unsigned integer for each element."""
        target, given = _packed_dtype(dtype), np.asarray(codes)
        _require_integers(given, 0, (1 << target.bits) - 1, f"a code of {target}")
        data = given.astype(f"u{target.itemsize}")
        if target.bits == 1:
            data = np.packbits(data.reshape(-1), bitorder="little")
        elif target.bits == 4:
            nibbles = np.pad(data.reshape(-1), (0, data.size % 2))
            data = nibbles[0::2] | nibbles[1::2] << 4
        return cls(data, given.shape, target)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return Spec(self.shape, self.dtype).size

    @property
    def nbytes(self) -> int:
        return self.data.nbytes

    def codes(self) -> NDArray[Any]:
        """Return each element's bit pattern as an unsigned integer."""
        if self.dtype.bits >= 8:
            return self.data.view(f"u{self.dtype.itemsize}").copy()
        shifts = np.arange(0, 8, self.dtype.bits, dtype=np.uint8)
        fields = self.data[:, np.newaxis] >> shifts & (1 << self.dtype.bits) - 1
        return np.reshape(fields.reshape(-1)[: self.size], self.shape)

    def numpy(self) -> NDArray[Any]:
        """Return the exact values, as float32, complex64 or the nearest integer type."""
        codes = self.codes()
        if self.dtype is COMPLEX32:
            parts = codes.reshape(-1).view(np.float16).astype(np.float32)
            return parts.view(np.complex64).reshape(self.shape)
        if self.dtype is INT4:
            return np.asarray((codes.view(np.int8) ^ 8) - 8)
        if self.dtype.category == "float":
            return formats.decode(codes, self.dtype)
        return codes.view(self.data.dtype)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise UsageError(f"NumPy cannot see {self.dtype} values without a copy")
        return np.asarray(self.numpy(), dtype)

    def __repr__(self) -> str:
        values = np.array2string(self.numpy(), separator=", ", prefix="Packed(")
        return f"Packed({values}, dtype={self.dtype})"


def _packed_dtype(spelling: object) -> DType:
    dtype = as_dtype(spelling)
    if dtype.library is not None:
        raise UsageError(
            f"{dtype} is an ordinary array's type; Packed is for {listed(PACKED_DTYPES)}"
        )
    return dtype


def _element_type(dtype: DType) -> np.dtype[Any]:
    return QUANTISED[dtype].numpy if dtype in QUANTISED else np.dtype(f"u{dtype.itemsize}")


def _require_integers(values: NDArray[Any], low: int, high: int, role: str) -> None:
    fits = (values >= low) & (values <= high)
    if values.dtype.kind not in "biu":
        fits &= values == np.trunc(values)
    if not fits.all():
        raise UsageError(f"{role} is an integer from {low} to {high}, not {values[~fits][0]:g}")
