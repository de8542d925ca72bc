"""Element types as kernels see them."""

from numba.core import types

from ascend_sim._base.dtypes import as_dtype
from ascend_sim._compile.records import Value
from ascend_sim._engine.isa.forms import pure
from ascend_sim._engine.machine import tags


def elements_of(tag: int) -> types.Type:
    return types.float64 if tags.is_float(tag) else types.int64


class DataType(Value):
    """An element type. It is a run-time value, so one compiled kernel serves many."""

    _tag: int

    def __init__(self, name: object) -> None:
        self._tag = tags.tag_of(as_dtype(name))

    def _elements(self) -> types.Type:
        return elements_of(self._tag)

    @property
    def name(self) -> str:
        return tags.dtype_of(self._tag).name

    @pure
    def sizeof(self) -> int:
        """Return the bytes in one element."""
        return tags.bytes_of(self._tag, 1)

    @pure
    def is_float(self) -> bool:
        return tags.is_float(self._tag)

    @pure
    def is_int(self) -> bool:
        return not tags.is_float(self._tag)

    @pure
    def is_signed(self) -> bool:
        return tags.is_signed(self._tag)

    @pure
    def is_unsigned(self) -> bool:
        return not (tags.is_signed(self._tag) or tags.is_float(self._tag))

    @pure
    def _equals(self, other: "DataType") -> bool:
        return self._tag == other._tag

    @pure
    def _differs(self, other: "DataType") -> bool:
        return self._tag != other._tag

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DataType) and self._tag == other._tag

    def __hash__(self) -> int:
        return self._tag

    def __repr__(self) -> str:
        return self.name


int8 = DataType("int8")
int16 = DataType("int16")
int32 = int_ = DataType("int32")
int64 = DataType("int64")
uint8 = DataType("uint8")
uint16 = DataType("uint16")
uint32 = DataType("uint32")
uint64 = DataType("uint64")
int4 = DataType("int4")
float16 = half = DataType("float16")
bfloat16 = DataType("bfloat16")
float32 = float_ = DataType("float32")
float64 = double = DataType("float64")
