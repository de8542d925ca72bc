"""Loads and stores of the first lanes of a vector, for the short step that ends a row.

Only AVX-512 does them well. Elsewhere LLVM goes lane by lane, or uses a very slow instruction.
"""

from llvmlite import ir as llir
from numba.core import cgutils

from ascend_sim._compile.layouts import WORD
from ascend_sim._compile.objects import has_cpu_feature
from ascend_sim._engine.values.lanes import Lanes, type_suffix

_PAGE_BYTES = 4096
_ALIGNMENT = llir.IntType(32)(1)


def _masked(
    builder: llir.IRBuilder, access: str, vector: llir.VectorType, *args: llir.Value
) -> llir.Value:
    result = vector if access == "load" else llir.VoidType()
    signature = llir.FunctionType(result, [arg.type for arg in args])
    name = f"llvm.masked.{access}.{type_suffix(vector)}.p0"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


def load_active(pointer: llir.Value, active: Lanes) -> llir.Value:
    """Return a vector with zeros in the lanes that are not active. At least one must be."""
    builder, vector = active.builder, pointer.type.pointee

    def masked() -> llir.Value:
        return _masked(builder, "load", vector, pointer, _ALIGNMENT, active.value, vector(None))

    if has_cpu_feature("avx512bw"):
        return masked()
    # Within the page of an active lane, reading the others cannot fault.
    offset = builder.and_(builder.ptrtoint(pointer, WORD), WORD(_PAGE_BYTES - 1))
    last_safe = WORD(_PAGE_BYTES - vector.count * vector.element.width // 8)
    result = cgutils.alloca_once(builder, vector)
    with builder.if_else(builder.icmp_signed("<=", offset, last_safe), True) as (within, across):
        with within:
            loaded = builder.load(pointer, align=1)
            builder.store(builder.select(active.value, loaded, vector(None)), result)
        with across:
            builder.store(masked(), result)
    return builder.load(result)


def store_first(bits: Lanes, pointer: llir.Value, count: llir.Value) -> None:
    """Store the first `count` lanes, which are at least one."""
    builder = bits.builder
    if has_cpu_feature("avx512bw"):
        limit = Lanes.splat(builder, builder.trunc(count, llir.IntType(32)), bits.count)
        active = limit.constants(list(range(bits.count))) < limit
        _masked(builder, "store", bits.value.type, bits.value, pointer, _ALIGNMENT, active.value)
        return
    _store_by_halves(bits, builder.bitcast(pointer, bits.value.type.element.as_pointer()), count)


def _store_by_halves(bits: Lanes, place: llir.Value, count: llir.Value) -> None:
    builder, half = bits.builder, bits.count // 2
    if half == 0:
        with builder.if_then(builder.icmp_signed(">", count, WORD(0))):
            builder.store(builder.extract_element(bits.value, WORD(0)), place, align=1)
        return
    low, high = (bits.pick(list(range(first, first + half))) for first in (0, half))
    fills_low = builder.icmp_signed(">=", count, WORD(half))
    before = builder.block
    with builder.if_then(fills_low):
        builder.store(low.value, builder.bitcast(place, low.value.type.as_pointer()), align=1)
        stored = builder.block
    rest = builder.phi(low.value.type)
    rest.add_incoming(low.value, before)
    rest.add_incoming(high.value, stored)
    done = builder.select(fills_low, WORD(half), WORD(0))
    _store_by_halves(bits.like(rest), builder.gep(place, [done]), builder.sub(count, done))
