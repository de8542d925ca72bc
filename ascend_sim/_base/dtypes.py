"""Element types, and the many ways to spell them."""

import importlib
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Literal

import numpy as np

from ascend_sim._base.errors import UsageError

Category = Literal["bool", "int", "uint", "float", "complex"]


@dataclass(frozen=True, eq=False, repr=False)
class DType:
    """An element type. It compares equal to any of its spellings."""

    name: str
    vendor_name: str
    acl_id: int
    bits: int
    category: Category
    library: Literal["numpy", "ml_dtypes"] | None = "numpy"
    """Which library has arrays of this type in the device's layout, if either does."""

    @property
    def itemsize(self) -> int:
        """Bytes per element; 1 for the packed types."""
        return self.nbytes(1)

    @property
    def short_name(self) -> str:
        """The shortest spelling, for tables."""
        spellings = (self.name, self.vendor_name.lower(), *_SHORT_NAMES.get(self, "").split())
        return min(spellings, key=len)

    @property
    def is_integer(self) -> bool:
        return self.category in ("int", "uint")

    def nbytes(self, elems: int) -> int:
        return (elems * self.bits + 7) // 8

    @cached_property
    def numpy(self) -> np.dtype[Any]:
        """The NumPy dtype. ml_dtypes takes a second to import, so it waits until here."""
        if self.library is None:
            raise UsageError(f"NumPy has no dtype for {self.name}")
        scalar_type: type[np.generic] = getattr(importlib.import_module(self.library), self.name)
        return np.dtype(scalar_type)

    def __eq__(self, other: object) -> bool:
        return self is (other if isinstance(other, DType) else find_dtype(other))

    def __hash__(self) -> int:
        return hash(self.name)

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return as_dtype, (self.name,)

    def __repr__(self) -> str:
        return self.name


BOOL = DType("bool", "BOOL", 12, 8, "bool")
INT8 = DType("int8", "INT8", 2, 8, "int")
INT16 = DType("int16", "INT16", 6, 16, "int")
INT32 = DType("int32", "INT32", 3, 32, "int")
INT64 = DType("int64", "INT64", 9, 64, "int")
UINT8 = DType("uint8", "UINT8", 4, 8, "uint")
UINT16 = DType("uint16", "UINT16", 7, 16, "uint")
UINT32 = DType("uint32", "UINT32", 8, 32, "uint")
UINT64 = DType("uint64", "UINT64", 10, 64, "uint")
FLOAT16 = DType("float16", "FLOAT16", 1, 16, "float")
BFLOAT16 = DType("bfloat16", "BF16", 27, 16, "float", "ml_dtypes")
FLOAT32 = DType("float32", "FLOAT", 0, 32, "float")
FLOAT64 = DType("float64", "DOUBLE", 11, 64, "float")
COMPLEX32 = DType("complex32", "COMPLEX32", 33, 32, "complex", None)
COMPLEX64 = DType("complex64", "COMPLEX64", 16, 64, "complex")
COMPLEX128 = DType("complex128", "COMPLEX128", 17, 128, "complex")
QINT8 = DType("qint8", "QINT8", 18, 8, "int", None)
QINT16 = DType("qint16", "QINT16", 19, 16, "int", None)
QINT32 = DType("qint32", "QINT32", 20, 32, "int", None)
QUINT8 = DType("quint8", "QUINT8", 21, 8, "uint", None)
QUINT16 = DType("quint16", "QUINT16", 22, 16, "uint", None)
UINT1 = DType("uint1", "UINT1", 30, 1, "uint", None)
INT4 = DType("int4", "INT4", 29, 4, "int", None)
HIFLOAT8 = DType("hifloat8", "HIFLOAT8", 34, 8, "float", None)
FLOAT8_E5M2 = DType("float8_e5m2", "FLOAT8_E5M2", 35, 8, "float", "ml_dtypes")
FLOAT8_E4M3FN = DType("float8_e4m3fn", "FLOAT8_E4M3FN", 36, 8, "float", "ml_dtypes")
FLOAT4_E2M1 = DType("float4_e2m1", "FLOAT4_E2M1", 40, 4, "float", None)
FLOAT4_E1M2 = DType("float4_e1m2", "FLOAT4_E1M2", 41, 4, "float", None)

DTYPES = tuple(value for value in tuple(globals().values()) if isinstance(value, DType))
FLOATS = (FLOAT32, FLOAT16, BFLOAT16)
"""The types that the operators' vector kernels take."""
QUANTISED = {QINT8: INT8, QINT16: INT16, QINT32: INT32, QUINT8: UINT8, QUINT16: UINT16}
"""The integer type that stores each quantised one."""

_SHORT_NAMES = {
    BOOL: "bool_",
    INT8: "i8",
    INT16: "i16",
    INT32: "i32",
    INT64: "i64",
    UINT8: "u8",
    UINT16: "u16",
    UINT32: "u32",
    UINT64: "u64",
    FLOAT16: "fp16 f16 half",
    FLOAT32: "fp32 f32",
    FLOAT64: "fp64 f64",
    COMPLEX32: "c32",
    COMPLEX64: "c64",
    COMPLEX128: "c128",
    UINT1: "u1",
    INT4: "i4",
    HIFLOAT8: "hif8",
    FLOAT8_E5M2: "e5m2 fp8_e5m2",
    FLOAT8_E4M3FN: "e4m3 fp8_e4m3fn",
    FLOAT4_E2M1: "e2m1 fp4_e2m1 float4_e2m1fn",
    FLOAT4_E1M2: "e1m2 fp4_e1m2",
}
_BY_NAME = {
    spelling.lower(): dtype
    for dtype in DTYPES
    for spelling in (dtype.name, dtype.vendor_name, *_SHORT_NAMES.get(dtype, "").split())
}
_BY_ID = {dtype.acl_id: dtype for dtype in DTYPES}


@cache
def _from_numpy(spelling: np.dtype[Any] | type) -> DType | None:
    dtype = np.dtype(spelling)
    return _BY_NAME.get(dtype.name) if dtype.isnative else None


def find_dtype(spelling: object) -> DType | None:
    """Return the type that a dtype object, a name or an `aclDataType` id means, if any."""
    if isinstance(spelling, DType):
        return spelling
    if isinstance(spelling, np.dtype | type):
        return _from_numpy(spelling)
    if isinstance(spelling, int) and not isinstance(spelling, bool):
        return _BY_ID.get(spelling)
    name = str(spelling).strip().lower()
    return _BY_NAME.get(name.removeprefix("torch.").removeprefix("acl_").removeprefix("dt_"))


def as_dtype(spelling: object) -> DType:
    """Return the type that `spelling` means, or raise `UsageError`."""
    dtype = find_dtype(spelling)
    if isinstance(spelling, np.dtype) and not spelling.isnative:
        raise UsageError(
            f"the byte order of {spelling} is not the chip's; "
            f"convert the array with .astype({spelling.name!r})"
        )
    if dtype is None:
        raise UsageError(f"unknown dtype {spelling!r}; the dtypes are {listed(DTYPES)}")
    return dtype


def stored_as(dtype: DType) -> DType:
    """Return the integer type that holds a quantised one, and any other type itself."""
    return QUANTISED.get(dtype, dtype)


def listed(dtypes: tuple[DType, ...]) -> str:
    return ", ".join(dtype.name for dtype in dtypes)
