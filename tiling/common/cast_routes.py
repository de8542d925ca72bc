"""Which casts each chip has, and where they run."""

from enum import Enum
from functools import cache
from itertools import product
from typing import NamedTuple

from ascend_sim.dtypes import DTYPES, INT4, QUANTISED, UINT1, DType, as_dtype, stored_as
from ascend_sim.opdef import Arch

Pair = tuple[DType, DType]


class Route(Enum):
    COPY = "copy"
    VECTOR = "vector"
    AICPU = "aicpu"


def _types(text: str) -> tuple[DType, ...]:
    return tuple(map(as_dtype, text.split()))


def pairs_of(*rows: str) -> frozenset[Pair]:
    """Expand rows of the form "sources > targets"."""
    return frozenset(
        (source, target) for row in rows for source, target in product(*map(_types, row.split(">")))
    )


_ON_910 = pairs_of(
    "bool > i8 u8 i32 i64 f16 f32",
    "i8 > bool i32 f16 f32",
    "u8 > i32 i64 f16 f32",
    "i32 > bool i8 u8 i64 f16 f32",
    "i64 > bool u8 i32 f16",
    "f16 > bool i8 u8 i32 f32",
    "f32 > bool i32 f16",
    "u1 > f16",
)
_ON_A2 = _ON_910 | pairs_of(
    "bool i8 u8 i32 i64 f16 f32 > bf16",
    "i8 > u8 i16 u16 u32 i64",
    "u8 > i8 i16 u16 u32",
    "i16 > i8 u8 u16 i32 u32 i64 f16 f32",
    "u16 > i8 u8 i16 i32 u32 i64",
    "i32 > i16 u16 u32",
    "u32 > i8 u8 i16 u16 i32 i64",
    "i64 > i8 i16 u16 u32 f32",
    "f16 > i16 i64",
    "bf16 > bool i8 u8 i32 i64 f16 f32",
    "f32 > i8 u8 i16 i64",
)
UNDOCUMENTED_PAIRS = pairs_of("c32 > c64", "c64 > c32")
"""950 has kernels for these, but they are not among its documented paths."""
_ON_950 = (_ON_A2 | UNDOCUMENTED_PAIRS) | pairs_of(
    "bool bf16 > i16",
    "u8 i16 > bool",
    "i16 > bf16",
    "u16 u32 > bool f16 bf16 f32",
    "i32 > i4",
    "i64 > f64",
    "f64 > i32 i64 bf16 f32",
    "f16 > c32",
    "c32 > f16",
    "bf16 f32 > c64",
    "c64 > bf16 f32",
    "f16 bf16 f32 > hif8 e5m2 e4m3 e2m1 e1m2",
    "hif8 e5m2 e4m3 > f16 bf16 f32 e2m1 e1m2",
    "e2m1 e1m2 > f16 bf16 f32 hif8 e5m2 e4m3",
)
VECTOR_PAIRS = {
    Arch.A950: _ON_950,
    Arch.A2: _ON_A2,
    Arch.A310B: _ON_910,  # Assumed: no list is published.
    Arch.A310P: _ON_910 | pairs_of("f32 > i8 i16", "i16 > f32"),
    Arch.A910: _ON_910,
}

_BASE = _types("bool i8 i16 i32 i64 u8 u16 u32 u64 f16 f32 f64 c64 c128")
_EVERYWHERE = (*_BASE, *QUANTISED, UINT1)
_ON_AICPU = (*_EVERYWHERE, as_dtype("bf16"))
SOURCES = {
    Arch.A950: tuple(dtype for dtype in DTYPES if dtype is not INT4),
    Arch.A2: _ON_AICPU,
    Arch.A310B: _ON_AICPU,
    Arch.A310P: _EVERYWHERE,
    Arch.A910: _EVERYWHERE,
}
TARGETS = SOURCES | {Arch.A950: DTYPES}


@cache
def route_of(arch: Arch, source: DType, target: DType) -> Route | None:
    """Return where a cast runs; None if the chip does not have it."""
    if source not in SOURCES[arch] or target not in TARGETS[arch]:
        return None
    source, target = stored_as(source), stored_as(target)
    if source is target:
        return Route.COPY
    if (source, target) in VECTOR_PAIRS[arch]:
        return Route.VECTOR
    return Route.AICPU if source in _ON_AICPU and target in _ON_AICPU else None


class ExactRange(NamedTuple):
    """The inputs for which some chips' casts are specified."""

    archs: tuple[Arch, ...]
    pairs: frozenset[Pair]
    above: float
    below: float | None
    """None stands for no upper limit, and then `above` itself is inside."""

    def __str__(self) -> str:
        return f"x >= {self.above}" if self.below is None else f"({self.above}, {self.below})"


_BEFORE_950 = (Arch.A2, Arch.A310P, Arch.A910)
EXACT_RANGES = (
    ExactRange(_BEFORE_950, pairs_of("i32 > i8"), -2048, 1920),
    ExactRange(_BEFORE_950, pairs_of("f64 c64 c128 > u8"), 0, None),
    ExactRange((Arch.A310P,), pairs_of("f32 > i64 u8"), -2147483648, 2147483583),
    ExactRange((Arch.A310P,), pairs_of("i64 > f32"), -2147483648, 2147483647),
    ExactRange((Arch.A310P,), pairs_of("f32 > i8"), -2048, 1920),
)
