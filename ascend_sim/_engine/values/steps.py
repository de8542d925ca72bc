"""One step of a vector loop: loading 16 lanes of each operand, and storing the result."""

from dataclasses import dataclass
from functools import cached_property

from llvmlite import ir as llir

from ascend_sim._base.dtypes import FLOAT16, UINT1, DType
from ascend_sim._compile.layouts import WORD
from ascend_sim._engine.machine.chip import ESTIMATES, FLUSHES_SUBNORMALS, SATURATES_FLOAT16
from ascend_sim._engine.values.lanes import Lanes
from ascend_sim._engine.values.rounding import FLOAT16_MAX, decode, encode, rounded
from ascend_sim._engine.values.tails import load_active, store_first

LANES = 16
_MODE_MASK = 7
_INT32 = llir.IntType(32)


@dataclass(frozen=True)
class Variant:
    """Which of an operation's loops this is."""

    flags: int
    target: DType
    source: DType

    @property
    def mode(self) -> int:
        return self.flags & _MODE_MASK

    def flushed(self, value: Lanes, dtype: DType) -> Lanes:
        if not (self.flags & FLUSHES_SUBNORMALS and value.is_float):
            return value
        smallest_normal = 2.0**-14 if dtype is FLOAT16 else 2.0**-126
        zero = value.of(0).intrinsic("copysign", value)
        return (abs(value) < smallest_normal).choose(zero, value)

    def stored(self, value: Lanes) -> Lanes:
        """Return the bits that the chip stores for a result."""
        if self.flags & SATURATES_FLOAT16 and self.target is FLOAT16:
            value = value.is_nan().choose(0, value.clamp(-FLOAT16_MAX, FLOAT16_MAX))
        return encode(self.flushed(value, self.target), self.target)


@dataclass(frozen=True)
class Row:
    """The run-time values of one row of a job."""

    addresses: list[llir.Value]
    count: llir.Value
    whole: llir.Value
    real: llir.Value
    skew: llir.Value


class Step:
    """What a formula may read. An operand is loaded only if the formula asks for it."""

    def __init__(
        self,
        builder: llir.IRBuilder,
        variant: Variant,
        row: Row,
        position: llir.Value,
        *,
        is_tail: bool,
    ) -> None:
        self.source = variant.source
        self.target = variant.target
        self.mode = variant.mode
        self.estimates = bool(variant.flags & ESTIMATES)
        self._builder = builder
        self._variant = variant
        self._row = row
        self._position = position
        self._left = builder.sub(row.count, position) if is_tail else None

    @cached_property
    def dst(self) -> Lanes:
        return self._load(0, self.target, self._position, self._active(LANES))

    @cached_property
    def a(self) -> Lanes:
        return self._load(1, self.source, self._position, self._active(LANES))

    @cached_property
    def b(self) -> Lanes:
        return self._load(2, self.source, self._position, self._active(LANES))

    @cached_property
    def other(self) -> Lanes:
        return self._load(3, self.source, self._position, self._active(LANES))

    @cached_property
    def mask(self) -> Lanes:
        """Operand 2, as one bit a lane. It is in the UB, which has room to read past its end."""
        word = self._builder.load(self._pointer(2, UINT1, self._position, _INT32), align=1)
        shifted = self._builder.lshr(word, self._builder.trunc(self._row.skew, _INT32))
        bits = self._builder.trunc(shifted, llir.IntType(LANES))
        flags = self._builder.bitcast(bits, llir.VectorType(llir.IntType(1), LANES))
        return Lanes(self._builder, flags, False)

    @cached_property
    def first(self) -> Lanes:
        """The first element of operand 1's row, in every lane."""
        pointer = self._pointer(1, self.source, WORD(0), llir.IntType(self.source.bits))
        return decode(self._splat(self._builder.load(pointer, align=1)), self.source)

    @property
    def even(self) -> Lanes:
        return self._pairs.pick(list(range(0, 2 * LANES, 2)))

    @property
    def odd(self) -> Lanes:
        return self._pairs.pick(list(range(1, 2 * LANES, 2)))

    @cached_property
    def _pairs(self) -> Lanes:
        active = self._active(LANES)
        doubled = active and active.pick([lane // 2 for lane in range(2 * LANES)])
        start = self._builder.mul(self._position, WORD(2))
        return self._load(1, self.source, start, doubled, 2 * LANES)

    @property
    def real(self) -> Lanes:
        return self._splat(self._row.real)

    @cached_property
    def scalar(self) -> Lanes:
        """The scalar operand, rounded to the sources' type."""
        is_float = self.source.category == "float"
        return rounded(self.real if is_float else self._splat(self._row.whole), self.source)

    @property
    def index(self) -> Lanes:
        start = self._splat(self._builder.trunc(self._position, _INT32))
        return start + start.constants(list(range(LANES)))

    def store(self, value: Lanes) -> None:
        bits, count = self._variant.stored(value), self._left
        if self.target.bits < 8:
            active, per_byte = self._active(LANES), 8 // self.target.bits
            bits = self._packed(bits if active is None else active.choose(bits, 0))
            if count is not None:
                rounded_up = self._builder.add(count, WORD(per_byte - 1))
                count = self._builder.udiv(rounded_up, WORD(per_byte))
        pointer = self._pointer(0, self.target, self._position, bits.value.type)
        if count is None:
            self._builder.store(bits.value, pointer, align=1)
        else:
            store_first(bits, pointer, count)

    def _packed(self, bits: Lanes) -> Lanes:
        if bits.width == 1:
            octets = llir.VectorType(llir.IntType(8), LANES // 8)
            return bits.like(self._builder.bitcast(bits.value, octets))
        nibbles = bits.to_int(8)
        low, high = (nibbles.pick(list(range(first, LANES, 2))) for first in (0, 1))
        return low | (high << 4)

    def _unpacked(self, slot: int, dtype: DType, start: llir.Value) -> Lanes:
        """Load a packed type. It is in the UB, which has room to read past its end."""
        per_byte = 8 // dtype.bits
        octets = llir.VectorType(llir.IntType(8), LANES // per_byte)
        loaded = self._builder.load(self._pointer(slot, dtype, start, octets), align=1)
        spread = Lanes(self._builder, loaded, False).pick([n // per_byte for n in range(LANES)])
        shifts = spread.constants([lane % per_byte * dtype.bits for lane in range(LANES)])
        return (spread >> shifts).to_int(dtype.bits)

    def _load(
        self, slot: int, dtype: DType, start: llir.Value, active: Lanes | None, count: int = LANES
    ) -> Lanes:
        if dtype.bits < 8:
            return decode(self._unpacked(slot, dtype, start), dtype)
        vector = llir.VectorType(llir.IntType(dtype.bits), count)
        pointer = self._pointer(slot, dtype, start, vector)
        bits = load_active(pointer, active) if active else self._builder.load(pointer, align=1)
        return self._variant.flushed(decode(Lanes(self._builder, bits, False), dtype), dtype)

    def _active(self, count: int) -> Lanes | None:
        """Return which lanes of the last, short step exist; None in a full step."""
        if self._left is None:
            return None
        left = self._splat(self._builder.trunc(self._left, _INT32))
        return left.constants(list(range(count))) < left

    def _splat(self, scalar: llir.Value) -> Lanes:
        return Lanes.splat(self._builder, scalar, LANES)

    def _pointer(self, slot: int, dtype: DType, start: llir.Value, target: llir.Type) -> llir.Value:
        builder = self._builder
        if dtype.bits < 8:
            offset = builder.lshr(builder.mul(start, WORD(dtype.bits)), WORD(3))
        else:
            offset = builder.mul(start, WORD(dtype.itemsize))
        return builder.bitcast(
            builder.gep(self._row.addresses[slot], [offset]), target.as_pointer()
        )
