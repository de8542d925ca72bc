"""Data for a call, made without knowing what its inputs mean."""

import zlib
from enum import Enum
from functools import cache
from typing import Any

import numpy as np

from ascend_sim._base.dtypes import DType
from ascend_sim._base.spec import Spec
from ascend_sim._base.tensors import Array, array_of, laid_over
from ascend_sim._folders.prototype import Prototype
from ascend_sim._tools.calls import as_tensor
from ascend_sim._tools.check.calls import Call, map_specs, specs_in

_POOL = 65521
"""A prime, so that no two tiles of a tensor repeat one another."""
_LARGEST_INTEGER = 9


class Filling(Enum):
    """What indices hold. At least one of these is legal for nearly any operator."""

    RISING = "0, 1, 2 and so on, within the extents"
    ZEROS = "all 0"
    ONES = "all 1"


def index_inputs(prototype: Prototype) -> set[str]:
    """Return the inputs that may steer the kernel: wide integers, never floats or bytes."""
    return {
        port.name
        for position, port in enumerate(prototype.inputs)
        if all(_may_index(column.dtypes[position]) for column in prototype.columns)
    }


def _may_index(dtype: DType) -> bool:
    return dtype.is_integer and dtype.bits >= 16


def filled(call: Call, filling: Filling, indices: set[str]) -> dict[str, Any]:
    """Return a call's inputs as arrays. Only the first filling has negative numbers."""
    data = (each for name, each in call.inputs.items() if name not in indices)
    bound = min(
        (max(each, 1) for spec in specs_in(data) for each in spec.shape if each != 1), default=1
    )

    def fill(name: str, spec: Spec) -> Any:
        if name not in indices:
            pool = _pool(zlib.crc32(name.encode()), spec.dtype, filling is Filling.RISING)
            return _as_given(np.resize(pool, spec.shape), spec)
        if filling is Filling.RISING:
            return as_tensor((np.arange(spec.size) % bound).reshape(spec.shape), spec.dtype)
        return as_tensor(np.full(spec.shape, filling is Filling.ONES), spec.dtype)

    inputs = map_specs(fill, call.inputs)
    return {
        name: each.copy() if each is call.inputs[name] and each is not None else each
        for name, each in inputs.items()
    }


def _as_given(values: Array, spec: Spec) -> Any:
    return values if spec.dtype.library else as_tensor(values, spec.dtype)


@cache
def _pool(seed: int, dtype: DType, is_signed: bool) -> Array:
    rng = np.random.default_rng(seed)
    values: Array
    if dtype.category in ("float", "complex"):
        values = rng.uniform(-1 if is_signed else 0.1, 1, _POOL)
    elif dtype.category == "bool":
        values = rng.integers(0, 2, _POOL)
    else:
        signs = rng.choice([-1, 1] if is_signed and dtype.category == "int" else [1], _POOL)
        largest = max(min(_LARGEST_INTEGER, (1 << dtype.bits - 1) - 1), 1)
        values = signs * rng.integers(1, largest, _POOL, endpoint=True)
    return values.astype(dtype.numpy) if dtype.library else values


def junk(call: Call, byte: int) -> dict[str, Any]:
    """Return a call's outputs as fresh memory, full of one byte."""

    def fill(_: str, spec: Spec) -> Any:
        memory = np.full(spec.nbytes, byte, np.uint8)
        tensor = laid_over(memory, spec)
        return array_of(tensor) if spec.dtype.library else tensor

    return map_specs(fill, call.outputs)
