"""The scalar unit's calls on bits and its casts."""

import math

from ascend_sim._base.operations import RoundMode
from ascend_sim._compile.carriers import Element
from ascend_sim._compile.memory import float32s, number, trailing_zeros, uint16s
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report, require_range
from ascend_sim._engine.datapath.scalars import nearest_float16, peek, poke
from ascend_sim._engine.isa.dtypes import DataType
from ascend_sim._engine.isa.forms import instruction
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.current import current_core
from ascend_sim._engine.machine.state import Core

_WORD_BITS = 64
_INT32_LIMIT = 2.0**31

_NO_SUCH_CAST = Fault(
    "unsupported",
    "scalar_cast cannot give {0:dtype} with RoundMode {1}",
    "float16 takes CAST_ODD, and int32 CAST_ROUND, CAST_CEIL, CAST_FLOOR or CAST_RINT",
)


@inline
def _wanted_bits(value: int, count_value: int) -> int:
    require_range(current_core(), "count_value", count_value, 0, 1)
    return value if count_value else ~value


@routine
def _leading_zeros(value: int) -> int:
    count = 0
    while count < _WORD_BITS and value << count >= 0:
        count += 1
    return count


@instruction
def scalar_count_leading_zero(value_in: int) -> int:
    """Return how many of a 64-bit word's top bits are 0."""
    return _leading_zeros(value_in)


@instruction
def count_bits_cnt_same_as_sign_bit(value_in: int) -> int:
    """Return how many bits after the sign bit equal it, or -1 if all do."""
    magnitude = ~value_in if value_in < 0 else value_in
    return _leading_zeros(magnitude) - 1 if magnitude else -1


@instruction
def scalar_get_count_of_value(value_in: int, count_value: int) -> int:
    """Return how many bits of a 64-bit word are `count_value`, which is 0 or 1."""
    bits, count = _wanted_bits(value_in, count_value), 0
    for place in range(_WORD_BITS):
        count += bits >> place & 1
    return count


@instruction
def scalar_get_sff_value(value_in: int, count_value: int) -> int:
    """Return the place of the lowest bit that is `count_value`, or -1."""
    bits = _wanted_bits(value_in, count_value)
    return trailing_zeros(bits) if bits else -1


@instruction
def scalar_cast(value_in: float, dtype: DataType, round_mode: RoundMode) -> Element:
    """Round a float32 to a float16, with `CAST_ODD`, or to an int32, which saturates."""
    core = current_core()
    poke(core.scratch, tags.FLOAT32, number(0, value_in))
    value: float = float32s(core.scratch)[0]
    if dtype._tag == tags.FLOAT16 and round_mode == RoundMode.CAST_ODD:
        return _odd_float16(core, value)
    if dtype._tag != tags.INT32 or not RoundMode.CAST_RINT <= round_mode <= RoundMode.CAST_ROUND:
        report(core, _NO_SUCH_CAST, dtype._tag, round_mode)
    if math.isnan(value):
        return number(0, 0.0)
    return number(_whole(max(-_INT32_LIMIT, min(value, _INT32_LIMIT - 1)), round_mode), 0.0)


@inline
def _whole(value: float, mode: int) -> int:
    if mode == RoundMode.CAST_FLOOR:
        return math.floor(value)
    if mode == RoundMode.CAST_CEIL:
        return math.ceil(value)
    return round(value) if mode == RoundMode.CAST_RINT else int(value + math.copysign(0.5, value))


@inline
def _odd_float16(core: Core, value: float) -> Element:
    poke(core.scratch, tags.FLOAT16, number(0, value))
    nearest, bits = nearest_float16(value), uint16s(core.scratch)
    if nearest != value and bits[0] % 2 == 0 and not math.isnan(value):
        bits[0] += 1 if abs(nearest) < abs(value) else -1
    return peek(core.scratch, tags.FLOAT16)
