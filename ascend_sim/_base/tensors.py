"""The tensors that users hand in, seen as NumPy arrays without a copy."""

import sys
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ascend_sim._base.dtypes import as_dtype
from ascend_sim._base.errors import UsageError
from ascend_sim._base.spec import Spec

Array: TypeAlias = NDArray[Any]
Tensor: TypeAlias = Any
"""A NumPy array, a CPU torch tensor or a `Spec`. torch is optional, so it cannot be named."""


def is_torch(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def is_tensor(value: object) -> bool:
    return isinstance(value, np.ndarray | Spec) or is_torch(value)


def spec_of(tensor: Tensor) -> Spec:
    return tensor if isinstance(tensor, Spec) else Spec(tensor.shape, tensor.dtype)


def array_of(tensor: Tensor) -> Array:
    """Return an array that shares the tensor's memory."""
    if not is_torch(tensor):
        return np.asarray(tensor)
    if tensor.device.type != "cpu":
        raise UsageError(f"a torch tensor must be on the CPU, not on {tensor.device}")
    dtype = as_dtype(tensor.dtype)
    plain = tensor.detach().resolve_conj().resolve_neg()
    if dtype.library != "numpy":
        plain = plain.view(getattr(sys.modules["torch"], f"int{dtype.bits}"))
    array: Array = plain.numpy().view(dtype.numpy)
    return array


def to_torch(array: Array) -> Tensor:
    """Return a torch tensor that shares the array's memory."""
    torch = sys.modules["torch"]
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
