"""A dtype as compiled code sees it: one integer, so that one compile serves every type."""

from ascend_sim._base import dtypes
from ascend_sim._base.dtypes import DTYPES, DType
from ascend_sim._compile.routines import inline

_INDEX_SHIFT = 16
_FLOAT_BIT = 1 << 8
_SIGNED_BIT = 1 << 9
_BITS_MASK = 0xFF


def tag_of(dtype: DType) -> int:
    is_float = dtype.category in ("float", "complex")
    traits = _FLOAT_BIT * is_float | _SIGNED_BIT * (dtype.category == "int")
    return _INDICES[dtype.name] << _INDEX_SHIFT | traits | dtype.bits


def dtype_of(tag: int) -> DType:
    return DTYPES[tag >> _INDEX_SHIFT]


_INDICES = {dtype.name: index for index, dtype in enumerate(DTYPES)}

UINT1 = tag_of(dtypes.UINT1)
UINT8 = tag_of(dtypes.UINT8)
UINT16 = tag_of(dtypes.UINT16)
UINT32 = tag_of(dtypes.UINT32)
UINT64 = tag_of(dtypes.UINT64)
INT32 = tag_of(dtypes.INT32)
FLOAT16 = tag_of(dtypes.FLOAT16)
BFLOAT16 = tag_of(dtypes.BFLOAT16)
FLOAT32 = tag_of(dtypes.FLOAT32)
FLOAT64 = tag_of(dtypes.FLOAT64)


@inline
def index_of(tag: int) -> int:
    return tag >> _INDEX_SHIFT


@inline
def bits_of(tag: int) -> int:
    return tag & _BITS_MASK


@inline
def bytes_of(tag: int, elems: int = 1) -> int:
    return (elems * (tag & _BITS_MASK) + 7) >> 3


@inline
def is_float(tag: int) -> bool:
    return tag & _FLOAT_BIT != 0


@inline
def is_signed(tag: int) -> bool:
    return tag & _SIGNED_BIT != 0


@inline
def as_unsigned(tag: int) -> int:
    """Return the unsigned type of the same width, for moving elements as they are."""
    bits = tag & _BITS_MASK
    if bits <= 16:
        return UINT8 if bits <= 8 else UINT16
    return UINT32 if bits == 32 else UINT64
