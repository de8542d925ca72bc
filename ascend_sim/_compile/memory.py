"""Raw memory and bit primitives for compiled code."""

import ctypes
from collections.abc import Callable
from typing import Any

from llvmlite import ir as llir
from numba.core import cgutils, types

from ascend_sim._compile.callees import primitive
from ascend_sim._compile.carriers import MASK, NUMBER, Mask, Number
from ascend_sim._compile.layouts import ADDRESS, WORD, Pointer, pointer_to
from ascend_sim._compile.routines import call_c
from ascend_sim._compile.units import Emitter

HASH_MULTIPLIER = 0x2545F4914F6CDD1D
"""A product with it has the other factor's bits well mixed in its high half."""

words: Callable[[int], Pointer[int]] = pointer_to(ctypes.c_int64)
uint8s: Callable[[int], Pointer[int]] = pointer_to(ctypes.c_uint8)
uint16s: Callable[[int], Pointer[int]] = pointer_to(ctypes.c_uint16)
uint32s: Callable[[int], Pointer[int]] = pointer_to(ctypes.c_uint32)
float32s: Callable[[int], Pointer[float]] = pointer_to(ctypes.c_float)


def _typed(at: Emitter, address: llir.Value, target: llir.Type) -> llir.Value:
    is_integer = isinstance(address.type, llir.IntType)
    return (at.builder.inttoptr if is_integer else at.builder.bitcast)(address, target.as_pointer())


@primitive(lambda at, pointer: at.builder.ptrtoint(pointer, WORD), types.int64)
def address_of(pointer: object) -> int: ...


def _move(at: Emitter, target: llir.Value, source: llir.Value, size: llir.Value) -> None:
    places = [at.builder.inttoptr(address, ADDRESS) for address in (target, source)]
    cgutils.raw_memmove(at.builder, *places, size, 1)


@primitive(_move)
def move_bytes(target: int, source: int, size: int) -> None: ...


def _fill(at: Emitter, target: llir.Value, value: llir.Value, size: llir.Value) -> None:
    byte = at.builder.trunc(value, llir.IntType(8))
    cgutils.memset(at.builder, at.builder.inttoptr(target, ADDRESS), size, byte)


@primitive(_fill)
def fill_bytes(target: int, value: int, size: int) -> None: ...


@primitive(lambda at, *values: call_c(at, "ascend_sim.realloc", *values), types.int64)
def reallocate(address: int, size: int) -> int: ...


def _prefetch(at: Emitter, address: llir.Value) -> None:
    flag = llir.IntType(32)
    signature = llir.FunctionType(llir.VoidType(), [ADDRESS, flag, flag, flag])
    function = cgutils.get_or_insert_function(at.builder.module, signature, "llvm.prefetch.p0")
    reading, kept_near, data = flag(0), flag(3), flag(1)
    at.builder.call(function, [at.builder.inttoptr(address, ADDRESS), reading, kept_near, data])


@primitive(_prefetch)
def prefetch(address: int) -> None:
    """Ask the host to bring any address into its cache."""


def _atomic(operation: str) -> Callable[..., llir.Value]:
    def generate(at: Emitter, address: llir.Value, value: llir.Value) -> llir.Value:
        return at.builder.atomic_rmw(operation, _typed(at, address, WORD), value, "seq_cst")

    return generate


@primitive(_atomic("add"), types.int64)
def atomic_add(address: object, value: int) -> int:
    """Add to a word that threads share, and return what it held."""


@primitive(_atomic("min"), types.int64)
def atomic_min(address: object, value: int) -> int: ...


@primitive(_atomic("xor"), types.int64)
def atomic_xor(address: object, value: int) -> int: ...


@primitive(lambda at, value: at.builder.cttz(value, cgutils.false_bit), types.int64)
def trailing_zeros(value: int) -> int:
    """Return the position of the lowest set bit; 64 if there is none."""


@primitive(lambda at, value: at.builder.ctlz(value, cgutils.false_bit), types.int64)
def leading_zeros(value: int) -> int: ...


@primitive(lambda at, value: at.builder.ctpop(value), types.int64)
def count_ones(value: int) -> int: ...


@primitive(lambda at, value, distance: at.builder.lshr(value, distance), types.int64)
def shift_down(value: int, distance: int) -> int:
    """Shift right by 0 to 63 bits, filling with zeros."""


def _choose(comparison: str) -> Callable[..., llir.Value]:
    def generate(at: Emitter, first: llir.Value, second: llir.Value) -> llir.Value:
        return at.builder.select(at.builder.icmp_signed(comparison, first, second), first, second)

    return generate


# Numba compiles a helper function for each use of the built-in `min` and `max`.
@primitive(_choose("<"), types.int64)
def least(first: int, second: int) -> int: ...


@primitive(_choose(">"), types.int64)
def most(first: int, second: int) -> int: ...


@primitive(lambda _, number: number, NUMBER.type)
def parts(number: Number) -> tuple[int, float]:
    """Return a scalar operand's value as an integer and as a float."""


@primitive(lambda at, *both: at.context.make_tuple(at.builder, NUMBER.type, both), NUMBER.type)
def number(whole: int, real: float) -> Number: ...


@primitive(lambda _, mask: mask, MASK.type)
def mask_parts(mask: Mask) -> tuple[int, int, int]:
    """Return whether a mask is given as bits, and its low and high words."""


SCAN_WORDS = 8


def _all_equal(at: Emitter, address: llir.Value, word: llir.Value) -> llir.Value:
    loaded = at.builder.load(_typed(at, address, llir.VectorType(WORD, SCAN_WORDS)), align=8)
    matches = at.builder.icmp_signed("==", loaded, _splat(at, word, SCAN_WORDS))
    mask = at.builder.bitcast(matches, llir.IntType(SCAN_WORDS))
    return at.builder.icmp_signed("==", mask, mask.type(-1))


@primitive(_all_equal, types.boolean)
def all_equal(address: int, word: int) -> bool:
    """Say whether the next `SCAN_WORDS` words all hold this value."""


_QUAD = llir.VectorType(llir.DoubleType(), 4)


def _load_quad(at: Emitter, pointer: llir.Value) -> llir.Value:
    return at.builder.load(_typed(at, pointer, _QUAD), align=8)


def _splat(at: Emitter, value: llir.Value, count: int) -> llir.Value:
    index = llir.IntType(32)
    first = at.builder.insert_element(llir.VectorType(value.type, count)(None), value, index(0))
    return at.builder.shuffle_vector(first, first, llir.VectorType(index, count)(None))


def _raise_to(at: Emitter, target: llir.Value, floor: llir.Value) -> None:
    old, new = _load_quad(at, target), _load_quad(at, floor)
    larger = at.builder.select(at.builder.fcmp_ordered(">", old, new), old, new)
    at.builder.store(larger, _typed(at, target, _QUAD), align=8)


@primitive(_raise_to)
def raise_to(target: Pointer[float], floor: Pointer[float]) -> None:
    """Raise each of four floats to at least its counterpart."""


def _set_lane(at: Emitter, target: Any, base: Any, lane: Any, value: Any) -> None:
    lanes = llir.VectorType(WORD, _QUAD.count)([WORD(each) for each in range(_QUAD.count)])
    is_chosen = at.builder.icmp_signed("==", lanes, _splat(at, lane, _QUAD.count))
    changed = at.builder.select(is_chosen, _splat(at, value, _QUAD.count), _load_quad(at, base))
    at.builder.store(changed, _typed(at, target, _QUAD), align=8)


@primitive(_set_lane)
def set_lane(target: Pointer[float], base: Pointer[float], lane: int, value: float) -> None:
    """Set four floats to `base`, but for one. A store of only that would stall the next load."""


def _lanes_above(at: Emitter, first: llir.Value, second: llir.Value) -> llir.Value:
    above = at.builder.fcmp_ordered(">", _load_quad(at, first), _load_quad(at, second))
    return at.builder.zext(at.builder.bitcast(above, llir.IntType(_QUAD.count)), WORD)


@primitive(_lanes_above, types.int64)
def lanes_above(first: Pointer[float], second: Pointer[float]) -> int:
    """Return a bit for each of four floats that exceeds its counterpart."""


def _add_scaled(at: Emitter, target: Any, base: Any, amount: Any, scales: Any) -> None:
    scaled = at.builder.fmul(_splat(at, amount, _QUAD.count), _load_quad(at, scales))
    at.builder.store(at.builder.fadd(_load_quad(at, base), scaled), _typed(at, target, _QUAD), 8)


@primitive(_add_scaled)
def add_scaled(
    target: Pointer[float], base: Pointer[float], amount: float, scales: Pointer[float]
) -> None:
    """Set each of four floats to `base + amount * scale`."""
