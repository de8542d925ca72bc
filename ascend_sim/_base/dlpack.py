"""Any library's tensor as a NumPy array, through the DLPack protocol."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascend_sim._base.dtypes import BFLOAT16, FLOAT8_E4M3FN, FLOAT8_E5M2, DType
from ascend_sim._base.errors import UsageError

_UNSIGNED = 1
_NOT_IN_NUMPY = {4: BFLOAT16, 10: FLOAT8_E4M3FN, 12: FLOAT8_E5M2}
_TYPE_CODE_OFFSETS = {b"dltensor": 20, b"dltensor_versioned": 52}

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _AsBits:
    """Offers a tensor to NumPy, as unsigned integers if NumPy would refuse its type."""

    def __init__(self, tensor: Any) -> None:
        self._tensor = tensor
        self.dtype: DType | None = None

    def __dlpack__(self, **options: Any) -> Any:
        capsule = self._tensor.__dlpack__(**options)
        name = _capsule_name(capsule)
        address = _capsule_pointer(capsule, name) + _TYPE_CODE_OFFSETS[name]
        code = ctypes.c_uint8.from_address(address)
        self.dtype = _NOT_IN_NUMPY.get(code.value)
        if self.dtype is not None:
            code.value = _UNSIGNED
        return capsule


def from_dlpack(tensor: object) -> NDArray[Any]:
    """Return an array that shares the tensor's memory."""
    offered = _AsBits(tensor)
    try:
        array = np.from_dlpack(offered)
    except (BufferError, RuntimeError) as error:
        kind = type(tensor).__name__
        raise UsageError(f"a {kind} must be on the CPU, and of a known type: {error}") from None
    return array if offered.dtype is None else array.view(offered.dtype.numpy)
