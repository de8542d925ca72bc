"""Which lanes of a repeat an instruction works on: up to 128 bits, in two words."""

from ascend_sim._base.features import Feature
from ascend_sim._base.soc import REPEAT_BYTES
from ascend_sim._compile.carriers import Mask
from ascend_sim._compile.memory import leading_zeros, mask_parts, most, trailing_zeros
from ascend_sim._compile.routines import inline, routine
from ascend_sim._engine.checks.faults import Fault, report, require_range
from ascend_sim._engine.machine import tags
from ascend_sim._engine.machine.chip import has
from ascend_sim._engine.machine.state import Core

MAX_COUNT = (1 << 32) - 1
MAX_REPEATS = 255

_EMPTY = Fault("bad-parameter", "{op} has an empty mask, which {soc} does not allow")
_TOO_WIDE = Fault(
    "bad-parameter",
    "the mask of {op} has bits beyond the {0} lanes of a repeat of {1:dtype}",
    "the second word must be 0 for 32-bit types",
    excuse="a repeat has no lanes for those bits to choose",
)
COUNTER_HINT = "call set_mask_norm() before a call whose mask stands for lanes"
_NOT_A_COUNT = Fault(
    "bad-parameter",
    "the mask is in counter mode, so {op} reads it as a count of {0}, which is out of range",
    COUNTER_HINT,
)


@inline
def lanes_of(dtype: int) -> int:
    """Return the elements in one repeat."""
    return 8 * REPEAT_BYTES >> trailing_zeros(tags.bits_of(dtype))


@inline
def _low_bits(count: int) -> int:
    return -1 if count >= 64 else (1 << most(count, 0)) - 1


@inline
def first_lanes(count: int) -> tuple[int, int]:
    return _low_bits(count), _low_bits(count - 64)


@inline
def has_lane(low: int, high: int, lane: int) -> bool:
    return (low if lane < 64 else high) >> (lane & 63) & 1 == 1


@inline
def end_of_lanes(low: int, high: int) -> int:
    """Return one more than the last active lane."""
    return 128 - leading_zeros(high) if high else 64 - leading_zeros(low)


@inline
def _find(low: int, high: int, lane: int) -> int:
    """Return the first set bit from `lane` on; 128 if there is none."""
    low &= ~_low_bits(lane)
    return trailing_zeros(low) if low else 64 + trailing_zeros(high & ~_low_bits(lane - 64))


@inline
def next_run(low: int, high: int, lane: int) -> tuple[int, int]:
    """Return the next range of active lanes from `lane` on; an empty one if there is none."""
    first = _find(low, high, lane)
    return first, _find(~low, ~high, first)


@inline
def put_mask(core: Core, low: int, high: int) -> None:
    """Set the mask register as a call's own business, which the kernel need not undo."""
    modes = core.block.modes
    modes.mask_low = low
    modes.mask_high = high
    modes.mask_site = modes.mask_site if modes.mask_is_count else 0


@inline
def reset_mask(core: Core) -> None:
    put_mask(core, -1, -1)


@inline
def leave_counter_mode(core: Core) -> None:
    modes = core.block.modes
    modes.mask_site = 0 if modes.mask_is_count else modes.mask_site
    modes.mask_is_count = False


@inline
def end_count_form(core: Core) -> None:
    """Leave in the mask register what a call in the count form leaves there."""
    if has(core, Feature.COUNTS_THROUGH_MASK):
        core.block.modes.mask_is_count = False
        reset_mask(core)


@routine
def counted_elements(core: Core) -> int:
    """Return the mask register as the count that it is in counter mode."""
    modes = core.block.modes
    if not 0 <= modes.mask_low <= MAX_COUNT:
        report(core, _NOT_A_COUNT, modes.mask_low, earlier_site=modes.mask_site)
    core.job.counter = modes.mask_low
    return modes.mask_low


@routine
def load_mask(core: Core, mask: Mask, dtype: int) -> None:
    """Put a call's mask in the mask register."""
    modes = core.block.modes
    is_bits, low, high = mask_parts(mask)
    lanes = lanes_of(dtype)
    if not is_bits:
        require_range(core, "mask", low, 0, MAX_COUNT)
    is_too_wide = low & ~_low_bits(lanes) or high & ~_low_bits(lanes - 64)
    if is_bits and is_too_wide and not modes.mask_is_count:
        report(core, _TOO_WIDE, lanes, dtype)
    if not (is_bits or modes.mask_is_count):
        low, high = first_lanes(low)
    put_mask(core, low, high)


@routine
def active_lanes(core: Core, dtype: int) -> tuple[int, int]:
    """Return the mask register's lanes, within a repeat of this type."""
    low, high = first_lanes(lanes_of(dtype))
    low &= core.block.modes.mask_low
    high &= core.block.modes.mask_high
    if low | high == 0 and not has(core, Feature.EMPTY_MASKS):
        report(core, _EMPTY)
    return low, high
