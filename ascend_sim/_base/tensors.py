"""The tensors that users hand in, seen as NumPy arrays without a copy."""

import sys
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ascend_sim._base.dlpack import from_dlpack
from ascend_sim._base.dtypes import COMPLEX32, QUANTISED, as_dtype
from ascend_sim._base.errors import UsageError
from ascend_sim._base.packed import Packed
from ascend_sim._base.spec import Spec

Array: TypeAlias = NDArray[Any]
Tensor: TypeAlias = Any
"""An array of NumPy, torch or any library that has DLPack; a `Packed`; or a `Spec`."""


def is_torch(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def is_tensor(value: object) -> bool:
    return isinstance(value, (np.ndarray, Spec, Packed)) or hasattr(type(value), "__dlpack__")


def _is_foreign(value: object) -> bool:
    """Say whether only DLPack tells what a tensor holds."""
    is_known = isinstance(value, np.ndarray) or is_torch(value)
    return not is_known and hasattr(type(value), "__dlpack__")


def lacks_data(value: object) -> bool:
    return isinstance(value, Spec) or (is_torch(value) and value.is_meta)  # type: ignore[attr-defined]


def spec_of(tensor: Tensor) -> Spec:
    if isinstance(tensor, Spec):
        return tensor
    if type(tensor) is np.ndarray:
        return _array_spec(tensor.shape, tensor.dtype)
    described = from_dlpack(tensor) if _is_foreign(tensor) else tensor
    return Spec(described.shape, described.dtype)


_array_spec = lru_cache(maxsize=256)(Spec)


def is_lazy_view(tensor: Tensor) -> bool:
    """Say whether torch conjugates or negates the tensor's memory as it is read."""
    return is_torch(tensor) and bool(tensor.is_conj() or tensor.is_neg())


def note_written(tensor: Tensor) -> None:
    """Tell autograd that a torch tensor has changed behind its back."""
    if is_torch(tensor) and not tensor.is_inference():
        sys.modules["torch"].autograd.graph.increment_version(tensor)


def array_of(tensor: Tensor) -> Array:
    """Return an array that shares the tensor's memory, or a read-only copy of a lazy view."""
    if type(tensor) is np.ndarray:
        return tensor
    if isinstance(tensor, Packed):
        return tensor.data
    if not is_torch(tensor):
        return from_dlpack(tensor) if _is_foreign(tensor) else np.asarray(tensor)
    if tensor.device.type != "cpu":
        raise UsageError(f"a torch tensor must be on the CPU, not on {tensor.device}")
    dtype = as_dtype(tensor.dtype)
    if dtype in QUANTISED:
        return array_of(tensor.int_repr())
    plain = tensor.detach().resolve_conj().resolve_neg()
    if dtype.library != "numpy":
        plain = plain.view(getattr(sys.modules["torch"], f"int{dtype.bits}"))
    array: Array = plain.numpy()
    if is_lazy_view(tensor):
        array.flags.writeable = False
    return array if dtype.library is None else array.view(dtype.numpy)


def in_device_layout(tensor: Tensor) -> Array | Packed:
    """Return a tensor as an array or a `Packed`.

    It shares the memory, unless that spends a byte on each element of a narrower type.
    """
    if isinstance(tensor, Packed):
        return tensor
    array, dtype = array_of(tensor), spec_of(tensor).dtype
    if dtype.library is not None:
        return array
    if dtype.bits < 8:
        return Packed.from_codes(array.view(np.uint8) & (1 << dtype.bits) - 1, dtype)
    return Packed(array, array.shape, dtype)


def laid_over(memory: Array, spec: Spec) -> Array | Packed:
    """Return the tensor that a contiguous array's bytes make up."""
    if spec.dtype.library is None:
        return Packed(memory, spec.shape, spec.dtype)
    return memory.reshape(-1).view(spec.dtype.numpy).reshape(spec.shape)


def to_torch(array: Array | Packed) -> Tensor:
    """Return a torch tensor that shares the memory, if torch has the type."""
    torch = sys.modules["torch"]
    if isinstance(array, Packed):
        if array.dtype is not COMPLEX32:
            return array
        return torch.from_numpy(array.data.view(np.int32)).view(torch.complex32)
    dtype = as_dtype(array.dtype)
    if dtype.library == "numpy":
        return torch.from_numpy(array)
    return torch.from_numpy(array.view(f"int{dtype.bits}")).view(getattr(torch, dtype.name))


def address_of(array: Array) -> int:
    return array.ctypes.data


@dataclass(frozen=True)
class Unwritten:
    """A kernel argument whose contents count as junk, without the cost of filling it."""

    tensor: Tensor
    is_workspace: bool = False


def is_memory(value: object) -> bool:
    """Whether a kernel's argument stands for global memory."""
    return isinstance(value, Unwritten) or is_tensor(value)
