"""Where the chips' cores behave differently, beyond their instructions' types."""

from collections.abc import Iterable
from enum import IntEnum, auto

from ascend_sim._base.errors import UsageError


class Feature(IntEnum):
    """One behaviour that a chip has or lacks. A card names it in lower case."""

    HARDWARE_BARRIER = 0
    SOFTWARE_BARRIER = auto()
    DATA_CACHE_CONTROL = auto()
    EIGHT_EVENT_IDS = auto()
    REGISTER_VECTOR_UNIT = auto()
    """The vector unit computes in registers: it keeps its own order and has no bank conflicts."""
    FLUSHES_SUBNORMALS = auto()
    SATURATES_FLOAT16 = auto()
    EMPTY_COPIES = auto()
    EMPTY_MASKS = auto()
    UB_TO_UB_COPY = auto()
    WIDE_COPY_GAPS = auto()
    """A padded copy's gap in global memory has 40 bits and a sign, and that in the UB 16 bits."""
    SCALED_INT32_CAST = auto()
    MASKED_COMPARE = auto()
    ORDERED_INT32_COMPARE = auto()
    LONG_SELECT = auto()
    """One select can take new mask bits for each of its repeats."""
    SHORT_GATHER_OFFSETS = auto()
    """The offsets of 8- and 16-bit elements count at most 65,536 of them."""
    FULL_GATHER_MASK = auto()
    """GatherMask has pattern 7, and repeats of any length in counter mode."""
    BRCB_USES_SCRATCH = auto()
    ZERO_REDUCTION_STRIDE = auto()
    INDEX_VALUE_ORDER = auto()
    ONLY_VALUE_ORDER = auto()
    ONLY_INDEX_ORDER = auto()
    SKIPS_EMPTY_PAIRS = auto()
    SKIPS_EMPTY_BLOCKS = auto()
    FINITE_FLOAT16_IDENTITY = auto()
    """The largest or smallest of no float16 values is a finite number."""
    SEQUENTIAL_SUM = auto()
    """The count form of ReduceSum adds its repeats' sums one after another."""
    # The rest follow from the architecture alone, so a card's list leaves them out.
    COUNTER_MODE = auto()
    COUNTS_THROUGH_MASK = auto()
    """A call in the count form puts its count in the mask register, and resets that afterwards."""
    COARSE_RECIPROCALS = auto()
    """Reciprocal and Rsqrt give an estimate of 8 bits."""
    LONG_SHIFTS = auto()
    """A shift may be longer than its element is wide."""
    ROUNDING_SHIFT = auto()
    HALFWORD_LOGIC = auto()
    """The count forms of And and Or take 32-bit tensors, and count their 16-bit halves."""
    SMALL_SELECT_SCRATCH = auto()
    """Select needs only the first 32 elements of the UB's scratch area."""
    TRANSPOSE_USES_SCRATCH = auto()


_ARCHITECTURES = {
    Feature.HARDWARE_BARRIER: "950 A2",
    Feature.SOFTWARE_BARRIER: "950 A2 310P 910",
    Feature.DATA_CACHE_CONTROL: "950 A2 310B 310P",
    Feature.EIGHT_EVENT_IDS: "950 A2 310B 310P",
    Feature.REGISTER_VECTOR_UNIT: "950",
    Feature.FLUSHES_SUBNORMALS: "950",
    Feature.SATURATES_FLOAT16: "310B 310P 910",
    Feature.EMPTY_COPIES: "950 A2",
    Feature.EMPTY_MASKS: "950 A2 310B",
    Feature.UB_TO_UB_COPY: "950 A2 310P 910",
    Feature.WIDE_COPY_GAPS: "950",
    Feature.SCALED_INT32_CAST: "950 A2 310P 910",
    Feature.MASKED_COMPARE: "950 310B",
    Feature.ORDERED_INT32_COMPARE: "950 310B 310P 910",
    Feature.LONG_SELECT: "950 A2 310B 310P",
    Feature.SHORT_GATHER_OFFSETS: "950 310B",
    Feature.FULL_GATHER_MASK: "950 A2 310B 910",
    Feature.BRCB_USES_SCRATCH: "310P",
    Feature.ZERO_REDUCTION_STRIDE: "950 A2 310B 310P",
    Feature.INDEX_VALUE_ORDER: "950 A2 310P",
    Feature.ONLY_VALUE_ORDER: "950 A2 310B",
    Feature.ONLY_INDEX_ORDER: "950 A2",
    Feature.SKIPS_EMPTY_PAIRS: "A2 310P",
    Feature.SKIPS_EMPTY_BLOCKS: "A2",
    Feature.FINITE_FLOAT16_IDENTITY: "310B",
    Feature.SEQUENTIAL_SUM: "A2",
    Feature.COUNTER_MODE: "950 A2 310B 310P",
    Feature.COUNTS_THROUGH_MASK: "A2 310P 910",
    Feature.COARSE_RECIPROCALS: "A2 310B 310P 910",
    Feature.LONG_SHIFTS: "950",
    Feature.ROUNDING_SHIFT: "A2",
    Feature.HALFWORD_LOGIC: "A2",
    Feature.SMALL_SELECT_SCRATCH: "A2",
    Feature.TRANSPOSE_USES_SCRATCH: "950 A2",
}
_NAMES = tuple(feature.name.lower() for feature in Feature if feature < Feature.COUNTER_MODE)


def features_of(architecture: str) -> frozenset[str]:
    """Return the names of those that a card may change."""
    return frozenset(name for name in _NAMES if _has(architecture, Feature[name.upper()]))


def all_features(architecture: str, names: Iterable[str]) -> frozenset[Feature]:
    fixed = (each for each in Feature if each >= Feature.COUNTER_MODE and _has(architecture, each))
    return frozenset((*fixed, *(Feature[name.upper()] for name in names)))


def _has(architecture: str, feature: Feature) -> bool:
    return architecture in _ARCHITECTURES[feature].split()


def checked_features(names: Iterable[str]) -> frozenset[str]:
    features = frozenset(names)
    if unknown := sorted(features.difference(_NAMES), key=str):
        raise UsageError(f"a chip has no feature {unknown[0]!r}; there are {', '.join(_NAMES)}")
    return features
