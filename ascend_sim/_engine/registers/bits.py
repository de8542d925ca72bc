"""Words with a bit for each of 64 bytes: masks, and the record of what is written."""

from llvmlite import ir as llir
from numba.core import cgutils, types

from ascend_sim._compile.callees import primitive
from ascend_sim._compile.layouts import WORD, Pointer
from ascend_sim._compile.memory import shift_down, uint8s, words
from ascend_sim._compile.routines import inline
from ascend_sim._compile.units import Emitter
from ascend_sim._engine.values.lanes import Lanes

WORD_BYTES = 64
"""The bytes that one word of bits stands for."""

_EVEN_BITS = 0x5555_5555_5555_5555
_EVEN_PAIRS = 0x3333_3333_3333_3333
_EVEN_NIBBLES = 0x0F0F_0F0F_0F0F_0F0F
_EVEN_BYTES = 0x00FF_00FF_00FF_00FF
_EVEN_QUARTERS = 0x0000_FFFF_0000_FFFF
_LOW_HALF = 0xFFFF_FFFF
_ALL_BITS = llir.IntType(256)


@inline
def first_bits(count: int) -> int:
    if count >= WORD_BYTES:
        return -1
    return (1 << count) - 1 if count > 0 else 0


@inline
def bits_between(start: int, end: int) -> int:
    return first_bits(end) & ~first_bits(start)


@inline
def lane_starts(size: int) -> int:
    """Return the bit of each lane's first byte, which is the one that counts in a mask."""
    if size <= 2:
        return -1 if size == 1 else _EVEN_BITS
    return 0x1111_1111_1111_1111 if size == 4 else 0x0101_0101_0101_0101


@inline
def lanes_started(bits: int, size: int) -> int:
    """Return all the bits of each lane whose first bit is set."""
    return (bits & lane_starts(size)) * ((1 << size) - 1)


@inline
def lanes_filled(bits: int, size: int) -> int:
    """Return the bits of the lanes in which every bit is set."""
    distance = 1
    while distance < size:
        bits &= bits >> distance
        distance *= 2
    return lanes_started(bits, size)


@inline
def doubled(bits: int) -> int:
    """Put a zero after each of the low 32 bits."""
    bits &= _LOW_HALF
    bits = (bits | bits << 16) & _EVEN_QUARTERS
    bits = (bits | bits << 8) & _EVEN_BYTES
    bits = (bits | bits << 4) & _EVEN_NIBBLES
    bits = (bits | bits << 2) & _EVEN_PAIRS
    return (bits | bits << 1) & _EVEN_BITS


@inline
def halved(bits: int) -> int:
    """Return the 32 even bits, side by side."""
    bits &= _EVEN_BITS
    bits = (bits | bits >> 1) & _EVEN_PAIRS
    bits = (bits | bits >> 2) & _EVEN_NIBBLES
    bits = (bits | bits >> 4) & _EVEN_BYTES
    bits = (bits | bits >> 8) & _EVEN_QUARTERS
    return (bits | bits >> 16) & _LOW_HALF


@inline
def word_at(bitmap: int, position: int) -> int:
    """Return the 64 bits of a bitmap from any position on."""
    place, skew = bitmap + (position >> 3), position & 7
    bits = words(place)[0]
    return shift_down(bits, skew) | uint8s(place)[8] << 64 - skew if skew else bits


@inline
def put_word(bitmap: int, position: int, bits: int, which: int) -> None:
    """Replace some of the 64 bits of a bitmap from any position on."""
    place, skew = bitmap + (position >> 3), position & 7
    words(place)[0] = words(place)[0] & ~(which << skew) | (bits & which) << skew
    if skew:
        kept = uint8s(place)[8] & ~shift_down(which, 64 - skew)
        uint8s(place)[8] = kept | shift_down(bits & which, 64 - skew)


def _four_words(at: Emitter, address: llir.Value) -> llir.Value:
    return at.builder.bitcast(address, llir.VectorType(WORD, 4).as_pointer())


def _emit_has_bits(at: Emitter, address: llir.Value, bits: llir.Value) -> llir.Value:
    loaded = Lanes(at.builder, at.builder.load(_four_words(at, address), align=1))
    missing = at.builder.bitcast((~loaded & Lanes.splat(at.builder, bits, 4)).value, _ALL_BITS)
    return at.builder.icmp_unsigned("==", missing, _ALL_BITS(0))


@primitive(_emit_has_bits, types.boolean)
def has_bits(four_words: Pointer[int], bits: int) -> bool:
    """Say whether each of four words has some bits set."""


def _emit_set_words(at: Emitter, address: llir.Value, bits: llir.Value) -> None:
    at.builder.store(Lanes.splat(at.builder, bits, 4).value, _four_words(at, address), align=1)


@primitive(_emit_set_words)
def set_words(four_words: Pointer[int], bits: int) -> None: ...


def _emit_extremes(at: Emitter, address: llir.Value) -> llir.Value:
    builder, lanes = at.builder, llir.VectorType(llir.IntType(32), WORD_BYTES)
    loaded = builder.load(builder.inttoptr(address, lanes.as_pointer()), align=1)
    signature = llir.FunctionType(lanes.element, [lanes])
    reductions = [
        cgutils.get_or_insert_function(builder.module, signature, f"llvm.vector.reduce.{name}")
        for name in ("umin.v64i32", "umax.v64i32")
    ]
    found = [builder.zext(builder.call(each, [loaded]), WORD) for each in reductions]
    return cgutils.pack_array(builder, found)


@primitive(_emit_extremes, types.UniTuple(types.int64, 2))
def extremes(address: int) -> tuple[int, int]:
    """Return the least and the greatest of 64 unsigned integers of 32 bits."""


def _emit_blend(
    at: Emitter, target: llir.Value, chosen: llir.Value, others: llir.Value, bits: llir.Value
) -> None:
    builder = at.builder
    pointer = llir.VectorType(llir.IntType(8), WORD_BYTES).as_pointer()
    flags = builder.bitcast(bits, llir.VectorType(llir.IntType(1), WORD_BYTES))
    choices = [builder.load(builder.inttoptr(each, pointer), align=1) for each in (chosen, others)]
    builder.store(builder.select(flags, *choices), builder.inttoptr(target, pointer), align=1)


@primitive(_emit_blend)
def blend(target: int, chosen: int, others: int, bits: int) -> None:
    """Write 64 bytes: from `chosen` where their bit is set, and from `others` elsewhere."""
