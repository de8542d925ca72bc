"""The modes of the register-level instructions."""

from enum import IntEnum, auto


class RegTrait(IntEnum):
    """How many vectors a register has. A pair holds 64 elements of 64 bits."""

    NUM_ONE = 1
    NUM_TWO = 2


class MaskPattern(IntEnum):
    ALL = 0
    VL1 = auto()
    VL2 = auto()
    VL3 = auto()
    VL4 = auto()
    VL8 = auto()
    VL16 = auto()
    VL32 = auto()
    VL64 = auto()
    VL128 = auto()
    M3 = auto()
    M4 = auto()
    H = auto()
    Q = auto()
    ALLF = 15


class MaskMergeMode(IntEnum):
    UNKNOWN = 0
    MERGING = auto()
    ZEROING = auto()


class RegLayout(IntEnum):
    UNKNOWN = -1
    ZERO = 0
    ONE = auto()
    TWO = auto()
    THREE = auto()


class SatMode(IntEnum):
    UNKNOWN = -1
    NO_SAT = 0
    SAT = auto()


class LoadDist(IntEnum):
    DIST_NORM = 0
    DIST_BRC_B8 = auto()
    DIST_BRC_B16 = auto()
    DIST_BRC_B32 = auto()
    DIST_US_B8 = auto()
    DIST_US_B16 = auto()
    DIST_DS_B8 = auto()
    DIST_DS_B16 = auto()
    DIST_UNPACK_B8 = auto()
    DIST_UNPACK_B16 = auto()
    DIST_UNPACK_B32 = auto()
    DIST_UNPACK4_B8 = auto()
    DIST_BLK = auto()
    DIST_E2B_B16 = auto()
    DIST_E2B_B32 = auto()
    DIST_DINTLV_B8 = auto()
    DIST_DINTLV_B16 = auto()
    DIST_DINTLV_B32 = auto()


class StoreDist(IntEnum):
    DIST_NORM = 0
    DIST_NORM_B8 = auto()
    DIST_NORM_B16 = auto()
    DIST_NORM_B32 = auto()
    DIST_FIRST_ELEMENT_B8 = auto()
    DIST_FIRST_ELEMENT_B16 = auto()
    DIST_FIRST_ELEMENT_B32 = auto()
    DIST_PACK_B16 = auto()
    DIST_PACK_B32 = auto()
    DIST_PACK_B64 = auto()
    DIST_PACK4_B32 = auto()
    DIST_INTLV_B8 = auto()
    DIST_INTLV_B16 = auto()
    DIST_INTLV_B32 = auto()


class MaskDist(IntEnum):
    DIST_NORM = 0
    DIST_US = auto()
    DIST_DS = auto()
    DIST_PACK = auto()


class MemType(IntEnum):
    VEC_STORE = 0
    VEC_LOAD = auto()
    SCALAR_STORE = auto()
    SCALAR_LOAD = auto()
    VEC_ALL = auto()
    SCALAR_ALL = auto()


class HighLowPart(IntEnum):
    LOWEST = 0
    HIGHEST = auto()


class ReduceType(IntEnum):
    SUM = 0
    MAX = auto()
    MIN = auto()


class IndexOrder(IntEnum):
    INCREASE_ORDER = 0
    DECREASE_ORDER = auto()


class GatherMaskMode(IntEnum):
    NO_STORE_REG = 0
    STORE_REG = auto()


class HistogramsBinType(IntEnum):
    BIN0 = 0
    BIN1 = auto()


class HistogramsType(IntEnum):
    FREQUENCY = 0
    ACCUMULATE = auto()
