"""Cast. Each core takes one range of the elements, and goes through it in tiles."""

from typing import NamedTuple

from ascend_sim.dtypes import (
    BOOL,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    INT4,
    INT32,
    INT64,
    UINT1,
    DType,
    find_dtype,
)
from ascend_sim.opdef import Arch, Plan, Request, Spec
from ascend_sim.tiling.common.cast_routes import VECTOR_PAIRS, pairs_of
from ascend_sim.tiling.common.ranges import Footprint, plan_ranges

_THROUGH = {
    FLOAT32: pairs_of(
        "bf16 > hif8",
        "f16 bf16 > e4m3 e5m2 i64",
        "e4m3 e5m2 > f16 bf16",
        "i16 i32 i64 > bf16",
        "i64 > f16",
    ),
    FLOAT16: pairs_of("hif8 > bf16", "bool i8 u8 > f32 bf16"),
    INT32: pairs_of("bool i8 u8 i16 u16 > i64", "bool > i16", "u16 > f16 f32"),
}
_INTERMEDIATES = {pair: dtype for dtype, pairs in _THROUGH.items() for pair in pairs}
_SIMT_CACHE_BYTES = 32768


class _Family(NamedTuple):
    template: str
    reserved_bytes: int
    scratch_bits: int
    """What an element takes besides its input and output buffers."""


def tile(request: Request) -> Plan:
    x = request.input(0)
    source, target = x.dtype, _target(request, x)
    middle = _INTERMEDIATES.get((source, target))
    if target is BOOL:
        family = _Family("to_bool", 192, 10)
    elif source is UINT1:
        family = _Family("from_uint1", 160, 16)
    elif middle is not None:
        family = _Family("two_casts", 160, 2 * middle.bits)
    else:
        family = _Family("direct", 128, 0)
    is_950 = request.soc.arch is Arch.A950
    cache = _SIMT_CACHE_BYTES if is_950 and (source, target) == (INT64, FLOAT64) else 0
    footprint = Footprint(
        source_bits=source.bits,
        queue_bits=source.bits + target.bits,
        scratch_bits=family.scratch_bits,
        reserved_bytes=family.reserved_bytes + cache,
    )
    through = f" through {middle}" if middle else ""
    return plan_ranges(
        request,
        x.size,
        footprint,
        template=family.template,
        origin="vendor" if is_950 else "generic",
        fields={"srcType": source.name, "midType": (middle or target).name, "dstType": target.name},
        why=f"{source} goes to {target}{through}",
    )


def _target(request: Request, x: Spec) -> DType:
    y = request.output(0)
    given = request.attrs.get("dst_type")
    target = find_dtype(given)
    if target is None:
        raise request.refusal(f"the attribute dst_type must name a dtype, not {given!r}")
    if y is not None and y.dtype is not target:
        raise request.refusal(f"y is {y.dtype}, but dst_type is {target}")
    if (x.dtype, target) not in VECTOR_PAIRS[request.soc.arch]:
        raise request.refusal(f"the vector cores have no kernel from {x.dtype} to {target}")
    if target is INT4 and (x.shape or (1,))[-1] % 2:
        raise request.refusal(f"int4 needs an even last dimension, and the shape is {x.shape}")
    if y is not None and y.shape != x.shape and 1 not in (x.size, y.size):
        raise request.refusal(f"x has shape {x.shape}, but y has {y.shape}")
    return target
