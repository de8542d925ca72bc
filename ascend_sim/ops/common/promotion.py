"""The rules that aclnn's operators share: promotion, broadcasting, ranks and output casts."""

from functools import reduce

from ascend_sim.dtypes import (
    BFLOAT16,
    BOOL,
    COMPLEX32,
    COMPLEX64,
    COMPLEX128,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    FLOATS,
    INT8,
    INT16,
    INT32,
    INT64,
    UINT8,
    DType,
)
from ascend_sim.opdef import Arch, Program, Shape, Value
from ascend_sim.tiling.common.broadcast import broadcast_shape

MAX_RANK = 8

_LADDER = (
    *(BOOL, UINT8, INT8, INT16, INT32, INT64),
    *(FLOAT16, BFLOAT16, FLOAT32, FLOAT64),
    *(COMPLEX32, COMPLEX64, COMPLEX128),
)
"""Of two types, the later one wins, unless it cannot hold the other."""
_EXCEPTIONS = {
    (UINT8, INT8): INT16,
    (FLOAT16, BFLOAT16): FLOAT32,
    (BFLOAT16, COMPLEX32): COMPLEX64,
    (FLOAT32, COMPLEX32): COMPLEX64,
    (FLOAT64, COMPLEX32): COMPLEX128,
    (FLOAT64, COMPLEX64): COMPLEX128,
}
_CLASSES = {"bool": 0, "int": 1, "uint": 1, "float": 2, "complex": 3}


def floats_on(*archs: Arch) -> dict[Arch, tuple[DType, ...]]:
    """Return the types of the vector kernels on each of some architectures."""
    has_bfloat16 = (Arch.A950, Arch.A2)
    return {arch: FLOATS if arch in has_bfloat16 else (FLOAT32, FLOAT16) for arch in archs}


def promote(first: DType | None, second: DType | None) -> DType | None:
    """Return the type in which tensors of two types are combined, if there is one."""
    if first is second:
        return first
    if first not in _LADDER or second not in _LADDER:
        return None
    lower, higher = sorted((first, second), key=_LADDER.index)
    return _EXCEPTIONS.get((lower, higher), higher)


def can_cast(result: DType, output: DType) -> bool:
    """Say whether a result may go to an output: within its class, or to a higher one."""
    return _CLASSES[result.category] <= _CLASSES[output.category]


def promoted_dtype(program: Program, *values: Value) -> DType:
    dtypes: list[DType | None] = [value.dtype for value in values]
    dtype = reduce(promote, dtypes)
    if dtype is None:
        given = ", ".join(f"{value.name} ({value.dtype})" for value in values)
        raise program.refusal(f"{given} have no common dtype")
    return dtype


def require_castable(program: Program, result: DType, output: Value) -> None:
    if not can_cast(result, output.dtype):
        raise program.refusal(f"a {result} result cannot go to {output.name}, a {output.dtype}")


def require_max_rank(program: Program, *values: Value) -> None:
    for value in values:
        if value.ndim > MAX_RANK:
            raise program.refusal(f"{value.name} has rank {value.ndim}; the limit is {MAX_RANK}")


def common_shape(program: Program, *values: Value) -> Shape:
    """Return the shape that some tensors broadcast to. Each must be within the rank limit."""
    require_max_rank(program, *values)
    shape = broadcast_shape([value.shape for value in values])
    if shape is None:
        given = ", ".join(f"{value.name} {value.shape}" for value in values)
        raise program.refusal(f"{given} do not broadcast")
    return shape
