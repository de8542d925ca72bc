"""A vector of LLVM IR values with Python's operators, so that a loop body reads as a formula."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from llvmlite import ir as llir
from numba.core import cgutils

HALF = llir.HalfType()
SINGLE = llir.FloatType()
DOUBLE = llir.DoubleType()
_FLOAT_BITS = {HALF: 16, SINGLE: 32, DOUBLE: 64}
_INDEX = llir.IntType(32)

Operand: TypeAlias = "Lanes | float"


def _arithmetic(
    real: str, signed: str, unsigned: str = ""
) -> Callable[["Lanes", Operand], "Lanes"]:
    def apply(self: "Lanes", other: Operand) -> "Lanes":
        name = real if self.is_float else signed if self.is_signed else unsigned or signed
        return self.like(getattr(self.builder, name)(self.value, self.of(other).value))

    return apply


def _comparison(symbol: str) -> Callable[["Lanes", Operand], "Lanes"]:
    def apply(self: "Lanes", other: Operand) -> "Lanes":
        integers = self.builder.icmp_signed if self.is_signed else self.builder.icmp_unsigned
        compare = self.builder.fcmp_ordered if self.is_float else integers
        return Lanes(self.builder, compare(symbol, self.value, self.of(other).value), False)

    return apply


@dataclass(frozen=True, eq=False)
class Lanes:
    """Numbers side by side. Every comparison with NaN is false, `differs` included."""

    builder: llir.IRBuilder
    value: llir.Value
    is_signed: bool = True

    @classmethod
    def splat(cls, builder: llir.IRBuilder, scalar: llir.Value, count: int) -> "Lanes":
        first = builder.insert_element(llir.VectorType(scalar.type, count)(None), scalar, _INDEX(0))
        return cls(builder, first).pick([0] * count)

    @property
    def count(self) -> int:
        count: int = self.value.type.count
        return count

    @property
    def is_float(self) -> bool:
        return self.value.type.element in _FLOAT_BITS

    @property
    def width(self) -> int:
        """Bits per lane."""
        element = self.value.type.element
        return _FLOAT_BITS[element] if self.is_float else int(element.width)

    def like(self, value: llir.Value) -> "Lanes":
        return Lanes(self.builder, value, self.is_signed)

    def of(self, other: Operand) -> "Lanes":
        """Return `other`, with a Python number put in every lane of this type."""
        if isinstance(other, Lanes):
            return other
        return self.constants([other] * self.count)

    def constants(self, numbers: list[float]) -> "Lanes":
        kind = float if self.is_float else int
        element = self.value.type.element
        return self.like(self.value.type([element(kind(number)) for number in numbers]))

    __add__ = _arithmetic("fadd", "add")
    __sub__ = _arithmetic("fsub", "sub")
    __mul__ = _arithmetic("fmul", "mul")
    __truediv__ = _arithmetic("fdiv", "sdiv", "udiv")
    __and__ = _arithmetic("", "and_")
    __or__ = _arithmetic("", "or_")
    __xor__ = _arithmetic("", "xor")
    __lshift__ = _arithmetic("", "shl")
    __rshift__ = _arithmetic("", "ashr", "lshr")
    __lt__ = _comparison("<")
    __le__ = _comparison("<=")
    __gt__ = _comparison(">")
    __ge__ = _comparison(">=")
    equals = _comparison("==")
    differs = _comparison("!=")

    def __invert__(self) -> "Lanes":
        return self.like(self.builder.not_(self.value))

    def __neg__(self) -> "Lanes":
        return self.like(self.builder.fneg(self.value)) if self.is_float else self.of(0) - self

    def __abs__(self) -> "Lanes":
        return self.intrinsic("fabs") if self.is_float else (self < 0).choose(-self, self)

    def is_nan(self) -> "Lanes":
        return ~self.equals(self)

    def choose(self, if_true: Operand, if_false: Operand) -> "Lanes":
        """Pick by this condition. At least one choice must be `Lanes`."""
        model = if_true if isinstance(if_true, Lanes) else if_false
        assert isinstance(model, Lanes)
        choices = model.of(if_true).value, model.of(if_false).value
        return model.like(self.builder.select(self.value, *choices))

    def clamp(self, low: float, high: float) -> "Lanes":
        """Limit to a range. NaN stays NaN."""
        raised = (self < low).choose(low, self)
        return (raised > high).choose(high, raised)

    def pick(self, indices: list[int], second: "Lanes | None" = None) -> "Lanes":
        """Return the lanes at these indices, which go on into `second`."""
        order = llir.VectorType(_INDEX, len(indices))([_INDEX(index) for index in indices])
        return self.like(self.builder.shuffle_vector(self.value, (second or self).value, order))

    def intrinsic(self, name: str, *others: "Lanes") -> "Lanes":
        values = [self.value, *(other.value for other in others)]
        signature = llir.FunctionType(self.value.type, [value.type for value in values])
        full_name = f"llvm.{name}.{type_suffix(self.value.type)}"
        function = cgutils.get_or_insert_function(self.builder.module, signature, full_name)
        return self.like(self.builder.call(function, values))

    def each(self, name: str, *others: "Lanes") -> "Lanes":
        """Call a function of the C library for each lane."""
        element = self.value.type.element
        signature = llir.FunctionType(element, [element] * (1 + len(others)))
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        results = self.value
        for lane in map(_INDEX, range(self.count)):
            values = [self.builder.extract_element(each.value, lane) for each in (self, *others)]
            results = self.builder.insert_element(
                results, self.builder.call(function, values), lane
            )
        return self.like(results)

    def view(self, element: llir.Type, *, is_signed: bool = True) -> "Lanes":
        """Return the same bits as another type of the same width."""
        value = self.builder.bitcast(self.value, llir.VectorType(element, self.count))
        return Lanes(self.builder, value, is_signed)

    def bits(self, *, is_signed: bool = False) -> "Lanes":
        return self.view(llir.IntType(self.width), is_signed=is_signed)

    def to(self, element: llir.Type, *, is_signed: bool = True) -> "Lanes":
        """Convert as C does: integers wrap, and a float must be in an integer target's range."""
        target = Lanes(self.builder, llir.VectorType(element, self.count)(None), is_signed)
        if self.is_float != target.is_float:
            to_float = "sitofp" if self.is_signed else "uitofp"
            name = to_float if target.is_float else "fptosi" if is_signed else "fptoui"
        elif self.width == target.width:
            return target.like(self.value)
        elif self.width > target.width:
            name = "fptrunc" if self.is_float else "trunc"
        else:
            name = "fpext" if self.is_float else "sext" if self.is_signed else "zext"
        return target.like(getattr(self.builder, name)(self.value, target.value.type))

    def to_int(self, width: int, *, is_signed: bool = False) -> "Lanes":
        return self.to(llir.IntType(width), is_signed=is_signed)


def type_suffix(vector: llir.VectorType) -> str:
    """Return a vector type as LLVM spells it in the names of intrinsics."""
    element = vector.element
    return f"v{vector.count}" + (
        f"f{_FLOAT_BITS[element]}" if element in _FLOAT_BITS else str(element)
    )
