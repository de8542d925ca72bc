"""What the 32 lanes of a warp do together. Only the lanes that make a call take part in it."""

from enum import IntEnum, auto

from ascend_sim._base.operations import Op
from ascend_sim._base.soc import WARP_SIZE
from ascend_sim._compile.carriers import Element, Number
from ascend_sim._compile.memory import count_ones, parts, uint8s
from ascend_sim._compile.records import Record
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report
from ascend_sim._engine.datapath.scalars import bits_of_number, number_of_bits
from ascend_sim._engine.isa.dtypes import DataType
from ascend_sim._engine.isa.forms import instruction
from ascend_sim._engine.isa.simt.atomics import combined
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.calls import text_of
from ascend_sim._engine.machine.state import Core
from ascend_sim._engine.threads.scheduler import inside_thread, wait
from ascend_sim._engine.threads.state import Progress, Warp, unit_of

_DIGIT_ZERO = ord("0")
_BAD_WIDTH = Fault("bad-parameter", "width is {0}, where a power of two up to 32 is needed")
_ABSENT_LANE = Fault(
    "uninitialized-read",
    "lane {0} takes its value from lane {1}, which does not make this call",
    "make all the lanes of the group call it, or do not use this lane's result",
    severity="warning",
)


class Exchange(IntEnum):
    SHFL = 0
    SHFL_UP = auto()
    SHFL_DOWN = auto()
    SHFL_XOR = auto()
    BALLOT = auto()
    REDUCE_ADD = auto()
    REDUCE_MAX = auto()
    REDUCE_MIN = auto()


@inline
def _source_lane(kind: int, lane: int, distance: int, width: int) -> int:
    """A lane whose source would be outside its group keeps its own value."""
    first = lane & -width
    if kind == Exchange.SHFL:
        return first + (distance & width - 1)
    if kind == Exchange.SHFL_XOR:
        source = lane ^ distance
        return source if 0 <= source < first + width else lane
    source = lane - distance if kind == Exchange.SHFL_UP else lane + distance
    return source if first <= source < first + width else lane


@routine
def _reduced(core: Core, warp: Warp, op: int, dtype: int, first: int, count: int) -> int:
    """Combine some lanes, of which at least one takes part, as a binary tree."""
    half = count // 2
    if count == 1:
        return warp.values[first]
    has_low = warp.lanes >> first & (1 << half) - 1 != 0
    has_high = warp.lanes >> first + half & (1 << half) - 1 != 0
    if not (has_low and has_high):
        return _reduced(core, warp, op, dtype, first if has_low else first + half, half)
    low = _reduced(core, warp, op, dtype, first, half)
    return combined(core, op, dtype, low, _reduced(core, warp, op, dtype, first + half, half))


@instruction
def exchange(
    kind: Exchange, bits: int, dtype: DataType, distance: int, width: int, line: int
) -> int:
    """Bring a value to the warp's meeting at a line, and return what this lane takes from it."""
    core = inside_thread()
    if width < 1 or width > WARP_SIZE or count_ones(width) != 1:
        report(core, _BAD_WIDTH, width)
    number, lane = divmod(unit_of(core).current, WARP_SIZE)
    warp = unit_of(core).warps[number]
    warp.brought[lane] = bits
    wait(core, Progress.IN_WARP, line)
    if kind == Exchange.BALLOT:
        votes = 0
        for other in range(WARP_SIZE):
            votes |= (warp.values[other] != 0) << other
        return votes & warp.lanes
    if kind >= Exchange.REDUCE_ADD:
        extreme = Op.MAX if kind == Exchange.REDUCE_MAX else Op.MIN
        op = Op.ADD if kind == Exchange.REDUCE_ADD else extreme
        if not warp.has_total:
            warp.total, warp.has_total = _reduced(core, warp, op, dtype._tag, 0, WARP_SIZE), True
        return warp.total
    source = _source_lane(kind, lane, distance, width)
    if warp.lanes >> source & 1:
        return warp.values[source]
    report(core, _ABSENT_LANE, lane, source)
    return 0


@routine
def _exchange_number(
    kind: Exchange, value: Number, dtype: int, distance: int, width: int
) -> Number:
    digits, line = uint8s(text_of(inside_thread().site)), 0
    for position in range(9):
        if not 0 <= digits[position] - _DIGIT_ZERO <= 9:
            break
        line = 10 * line + digits[position] - _DIGIT_ZERO
    bits = exchange(kind, bits_of_number(value, dtype), DataType._of(dtype), distance, width, line)
    return number_of_bits(bits, dtype)


class Shuffle(Record):
    """Returns another lane's value: by its number in a group of `width`, up, down, or by xor."""

    _kind: Exchange

    @instruction
    def __call__(
        self, dtype: DataType, value: Number, lane: int, width: int = WARP_SIZE
    ) -> Element:
        return _exchange_number(self._kind, value, dtype._tag, lane, width)


class WarpReduction(Record):
    """Returns the sum, or an extreme, of the values of the warp's lanes."""

    _kind: Exchange

    @instruction
    def __call__(self, dtype: DataType, value: Number) -> Element:
        return _exchange_number(self._kind, value, dtype._tag, 0, WARP_SIZE)


shfl = Shuffle(Exchange.SHFL)
shfl_up = Shuffle(Exchange.SHFL_UP)
shfl_down = Shuffle(Exchange.SHFL_DOWN)
shfl_xor = Shuffle(Exchange.SHFL_XOR)
reduce_add = WarpReduction(Exchange.REDUCE_ADD)
reduce_max = WarpReduction(Exchange.REDUCE_MAX)
reduce_min = WarpReduction(Exchange.REDUCE_MIN)


@instruction
def ballot(predicate: bool) -> int:
    """Return a bit for each lane whose predicate holds."""
    return parts(_exchange_number(Exchange.BALLOT, predicate, tags.UINT32, 0, WARP_SIZE))[0]


@instruction
def activemask() -> int:
    """Return a bit for each lane that makes this call."""
    return ballot(True)


@instruction
def any_lane(predicate: bool) -> bool:
    """Say whether the predicate holds in any lane."""
    return ballot(predicate) != 0


@instruction
def all_lanes(predicate: bool) -> bool:
    """Say whether the predicate holds in every lane."""
    return ballot(not predicate) == 0
