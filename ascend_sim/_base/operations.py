"""The vector unit's operations: which chips have each, for which types, and how fast."""

from dataclasses import dataclass
from enum import IntEnum, auto

from ascend_sim._base.dtypes import DType, as_dtype
from ascend_sim._base.soc import Arch


class Op(IntEnum):
    """What an instruction computes. The name is its mnemonic in messages and traces."""

    NONE = 0
    GET_VALUE = auto()
    SET_VALUE = auto()
    SYNC_ALL = auto()
    CROSS_CORE_SET_FLAG = auto()
    CROSS_CORE_WAIT_FLAG = auto()
    IB_SET = auto()
    IB_WAIT = auto()
    WAIT_PRE_BLOCK = auto()
    NOTIFY_NEXT_BLOCK = auto()
    GROUP_BARRIER = auto()
    GET_REDUCE_REPEAT_SUM_SPR = auto()
    GET_REDUCE_REPEAT_MAX_MIN_SPR = auto()
    DATA_COPY = auto()
    DATA_COPY_PAD = auto()
    ATOMIC_ADD = auto()
    ATOMIC_MAX = auto()
    ATOMIC_MIN = auto()
    ADD = auto()
    SUB = auto()
    MUL = auto()
    DIV = auto()
    MAX = auto()
    MIN = auto()
    BITWISE_AND = auto()
    BITWISE_OR = auto()
    ADD_RELU = auto()
    SUB_RELU = auto()
    MUL_ADD_DST = auto()
    FUSED_MUL_ADD = auto()
    FUSED_MUL_ADD_RELU = auto()
    ADDS = auto()
    MULS = auto()
    MAXS = auto()
    MINS = auto()
    LEAKY_RELU = auto()
    SHIFT_LEFT = auto()
    SHIFT_RIGHT = auto()
    AXPY = auto()
    EXP = auto()
    LN = auto()
    SQRT = auto()
    RSQRT = auto()
    RECIPROCAL = auto()
    ABS = auto()
    RELU = auto()
    BITWISE_NOT = auto()
    DUPLICATE = auto()
    CREATE_VEC_INDEX = auto()
    COMPARE = auto()
    COMPARE_SCALAR = auto()
    SELECT = auto()
    CAST = auto()
    ADD_RELU_CAST = auto()
    SUB_RELU_CAST = auto()
    MUL_CAST = auto()
    ADD_DEQ_RELU = auto()
    CAST_DEQUANT = auto()
    CONVERT = auto()
    LOAD_BOX = auto()
    GATHER_BY_CLASS = auto()
    SCATTER_BY_CLASS = auto()
    PAIR_REDUCE_SUM = auto()
    BLOCK_REDUCE_SUM = auto()
    BLOCK_REDUCE_MAX = auto()
    BLOCK_REDUCE_MIN = auto()
    WHOLE_REDUCE_SUM = auto()
    WHOLE_REDUCE_MAX = auto()
    WHOLE_REDUCE_MIN = auto()
    REDUCE_SUM = auto()
    REDUCE_MAX = auto()
    REDUCE_MIN = auto()
    COPY = auto()
    GATHER = auto()
    SCATTER = auto()
    GATHERB = auto()
    GATHER_MASK = auto()
    BRCB = auto()
    TRANSPOSE = auto()
    TRANSPOSE_PLANES = auto()
    TRANS_DATA_TO_5HD = auto()
    SORT32 = auto()
    MRG_SORT = auto()
    NEG = auto()
    BITWISE_XOR = auto()
    PRELU = auto()
    ABS_SUB = auto()
    EXP_SUB = auto()
    LOG2 = auto()
    LOG10 = auto()
    SHIFT_LEFT_BY = auto()
    SHIFT_RIGHT_BY = auto()
    MUL_HIGH = auto()
    ADD_CARRY = auto()
    REG_MUL_ADD_DST = auto()
    MUL_DST_ADD = auto()
    REG_AXPY = auto()
    TRUNCATE = auto()
    CAST_SATURATED = auto()
    CAST_WRAPPED = auto()
    PRECISE = auto()
    RADIX_SORT = auto()
    PHILOX_RANDOM = auto()
    ND_COPY = auto()
    MUTEX = auto()
    VECTOR_FUNCTION = auto()
    REG_LOAD = auto()
    REG_STORE = auto()
    REG_GATHER = auto()
    REG_SCATTER = auto()
    REG_MASK = auto()
    REG_PERMUTE = auto()
    REG_REDUCE = auto()
    THREADS = auto()
    THREAD_LOAD = auto()
    THREAD_STORE = auto()
    THREAD_ATOMIC = auto()


@dataclass(frozen=True)
class Traits:
    dtypes: dict[Arch, frozenset[DType]]
    cycles: tuple[float, float]
    """Cycles per repeat on A2, for 32-bit and for 16-bit elements, without bank conflicts."""
    cycles_950: tuple[float, float]


_GROUPS = {
    "F": "f16 f32",
    "I": "i16 i32",
    "signed": "i8 i16 i32 i64",
    "ints": "i8 i16 i32 i64 u8 u16 u32 u64",
    "wide_ints": "i16 i32 i64 u16 u32 u64",
    "b8": "i8 u8 bool",
    "b16": "i16 u16 f16",
    "b32": "i32 u32 f32",
    "b64": "i64 u64 f64",
    "f8": "hif8 e5m2 e4m3",
    "narrow": "hif8 e5m2 e4m3 e2m1 e1m2 i4 u1 c32 c64",
    "-": "",
}


def _types(text: str) -> frozenset[DType]:
    names = (name for word in text.split() for name in _GROUPS.get(word, word).split())
    return frozenset(map(as_dtype, names))


def _columns(row: str) -> dict[Arch, str]:
    """Split a row into its cells for 950, A2, 310B, 310P and 910; `=` repeats the one before."""
    cells = [cell.strip() for cell in row.split("|")]
    for index, cell in enumerate(cells):
        if cell == "=":
            cells[index] = cells[index - 1]
    return dict(zip(Arch, cells, strict=True))


def _row(
    ops: str,
    dtypes: str,
    cycles: tuple[float, float] = (1, 1),
    cycles_950: tuple[float, float] | None = None,
) -> dict[Op, Traits]:
    by_arch = {arch: _types(cell) for arch, cell in _columns(dtypes).items()}
    traits = Traits(by_arch, cycles, cycles_950 or cycles)
    return {Op[name.upper()]: traits for name in ops.split()}


_ALL = "b8 b16 b32 b64"
TRAITS: dict[Op, Traits] = {
    **_row("get_value set_value", f"{_ALL} bf16 | = | = | = | ="),
    **_row("data_copy", f"{_ALL} bf16 narrow | {_ALL} bf16 i4 u1 | = | {_ALL} i4 u1 | ="),
    **_row("data_copy_pad", f"{_ALL} bf16 narrow | {_ALL} bf16 u1 | b8 b16 b32 bf16 | - | -"),
    **_row("atomic_add", "F bf16 I i8 | = | F I | F i16 | f32"),
    **_row("atomic_max atomic_min", "F bf16 I i8 | = | - | - | -"),
    **_row("add sub max min", "F bf16 ints | F I | = | = | F i32"),
    **_row("mul", "F bf16 wide_ints | F I | = | = | F i32"),
    **_row("div", "F wide_ints | F | = | = | =", (2, 4), (4, 8)),
    **_row("bitwise_and bitwise_or", "ints | i16 u16 | = | = | ="),
    **_row("bitwise_not", "F ints | i16 u16 | = | = | ="),
    **_row("add_relu sub_relu", "F i16 i64 u64 | F i16 | F | F i16 | -"),
    **_row("mul_add_dst", "F i64 u64 | F | F I u16 u32 | F | -", (2, 2)),
    **_row("fused_mul_add", "F bf16 i64 u64 | F | = | = | -"),
    **_row("fused_mul_add_relu", "F i64 u64 | F | = | = | -"),
    **_row("adds", "F bf16 I i64 u64 i8 u8 | F I | = | = | F"),
    **_row("muls", "F bf16 I i64 u64 | F I | = | = | F"),
    **_row("maxs mins", "F bf16 I i64 u64 i8 u8 | F I | = | = | -"),
    **_row("leaky_relu", "F | = | = | = | -"),
    **_row("shift_left shift_right", "ints | I u16 u32 | = | - | -"),
    **_row("axpy", "F bf16 i64 u64 | F | = | = | ="),
    **_row("exp ln sqrt", "F | = | = | = | =", (2, 4), (4, 8)),
    **_row("rsqrt", "F | = | = | = | ="),
    **_row("reciprocal", "F i64 u64 | F | = | = | ="),
    **_row("abs", "F signed | F | F i16 | F | ="),
    **_row("relu", "F i32 i64 | F i32 | = | = | f16"),
    **_row("duplicate", "F bf16 ints bool f8 | b16 b32 bf16 | = | = | ="),
    **_row("create_vec_index", "F signed | F I | = | = | -"),
    **_row("compare", "F bf16 f64 ints | F i32 | F | = | ="),
    **_row("compare_scalar", "F bf16 f64 ints | F i32 | b16 b32 | F | -"),
    **_row("select", "F bf16 ints | F | = | = | ="),
    **_row("cast cast_saturated cast_wrapped convert", "- | - | - | - | -"),
    **_row("load_box gather_by_class scatter_by_class", f"{_ALL} bf16 | = | = | {_ALL} | ="),
    **_row("pair_reduce_sum", "F | = | = | = | f16"),
    **_row("block_reduce_sum block_reduce_max block_reduce_min", "F | = | = | = | f16", (1, 7)),
    **_row(
        "whole_reduce_sum whole_reduce_max whole_reduce_min",
        "b16 b32 | F | = | = | f16",
        (7, 7),
    ),
    **_row("reduce_sum", "F i32 u32 i64 u64 | F | = | = | f16", (7, 7)),
    **_row("reduce_max reduce_min", "F wide_ints | F | = | = | f16", (7, 7)),
    **_row("copy", "F bf16 ints f8 | b16 b32 bf16 | = | - | -"),
    **_row("gather", f"{_ALL} bf16 | b16 b32 bf16 | b8 b16 b32 | b16 b32 | -", (12.8, 25.6)),
    **_row("scatter", f"{_ALL} bf16 | - | b8 b16 b32 | F u16 u32 | -", (12.8, 25.6)),
    **_row("gatherb", f"{_ALL} bf16 | u16 u32 | b8 b16 b32 bf16 i64 | - | -", (3, 3)),
    **_row("gather_mask", "i8 u8 b16 b32 bf16 | b16 b32 bf16 | b16 b32 | = | -", (2, 2)),
    **_row("brcb", f"{_ALL} bf16 | b16 b32 bf16 | - | b16 b32 | -"),
    **_row("transpose", "b16 | = | = | = | ="),
    **_row("trans_data_to_5hd", "b8 b16 b32 bf16 | b8 b16 b32 | = | = | b8 b16"),
    **_row("add_relu_cast sub_relu_cast", "F i16 | = | = | = | -"),
    **_row("mul_cast", "f16 | = | = | = | -"),
    **_row("add_deq_relu", "i32 | = | - | i32 | -", (3, 3)),
    **_row("cast_dequant", "i16 i32 | = | - | i16 | -"),
    **_row("transpose_planes", "b8 b16 b32 bf16 | b8 b16 b32 | - | b8 b16 b32 | -", (3, 3)),
    **_row("sort32", "F | = | = | - | -", (16, 16)),
    **_row("mrg_sort", "F | = | = | - | -", (16, 16)),
    **_row("get_reduce_repeat_sum_spr", "F | = | - | - | -"),
    **_row("get_reduce_repeat_max_min_spr", "- | F | - | F | -"),
    **_row("neg", "F signed | - | - | - | -"),
    **_row("bitwise_xor shift_left_by shift_right_by", "ints | - | - | - | -"),
    **_row("prelu", "F | - | - | - | -"),
    **_row("abs_sub", "F i64 | - | - | - | -"),
    **_row("exp_sub", "f32 | - | - | - | -", (4, 4)),
    **_row("log2 log10", "F | - | - | - | -", (5, 9)),
    **_row("mul_high add_carry", "i32 u32 | - | - | - | -", (2, 2)),
    **_row("reg_mul_add_dst", "F bf16 wide_ints | - | - | - | -"),
    **_row("mul_dst_add truncate", "F bf16 | - | - | - | -"),
    **_row("reg_axpy", "F i64 u64 | - | - | - | -"),
    **_row("reg_reduce", "F wide_ints | - | - | - | -", (7, 7)),
    **_row("reg_gather reg_scatter", f"{_ALL} bf16 | - | - | - | -", (8, 16)),
    **_row("precise", "F bf16 | - | - | - | -", (24, 48)),
    **_row("radix_sort", "F bf16 ints | - | - | - | -", (16, 16)),
    **_row("philox_random", "b32 | - | - | - | -", (2, 2)),
    **_row("nd_copy mutex vector_function reg_permute", f"{_ALL} bf16 narrow | - | - | - | -"),
    **_row("threads", f"{_ALL} bf16 | - | - | - | -", (4, 4)),
    **_row("thread_atomic", "F bf16 i32 u32 i64 u64 | - | - | - | -"),
}

MEASURED_OPS = frozenset(
    (
        *(Op.DATA_COPY, Op.DATA_COPY_PAD, Op.VECTOR_FUNCTION),
        *(Op.ADD, Op.MUL, Op.DIV, Op.ADDS, Op.MULS, Op.EXP, Op.RELU),
    )
)
"""What the kernels are made of whose times the model was compared with."""


class RoundMode(IntEnum):
    CAST_NONE = 0
    CAST_RINT = 1
    CAST_FLOOR = 2
    CAST_CEIL = 3
    CAST_ROUND = 4
    CAST_TRUNC = 5
    CAST_ODD = 6


# Modes are None, Rint, Floor, Ceil, Away, toward Zero and Odd, in `RoundMode`'s order.
_MODE_LETTERS = "NRFCAZO"
_CASTS = {
    "f16>f32 i8>f16 u8>f16": "N | = | = | = | =",
    "f32>f16": "NRFCAZO | = | = | NO | =",
    "bf16>f32 i16>f32 i32>i64 i64>i32": "N | = | = | - | -",
    "f32>bf16 bf16>i32 f32>f32 f32>i16 f32>i64 i64>f32": "RFCAZ | = | = | - | -",
    "f16>i32 f32>i32": "RFCAZ | = | = | = | =",
    "f16>i16": "RFCAZ | = | = | R | -",
    "f16>i8 f16>u8": "NRFCAZ | = | = | NFCAZ | =",
    "i16>f16 i32>f32": "NRFCAZ | = | = | N | =",
    "i32>i16": "N | = | = | = | -",
    "i32>f16": "NRFCAZO | = | N | NRFCAZO | -",
    "f16>i4": "NRFCAZ | = | - | N | -",
    "i4>f16": "N | = | - | - | -",
    "f16>bf16 bf16>f16 bf16>e2m1 bf16>e1m2 f64>f32 f64>bf16": "RFCAZ | - | - | - | -",
    "f32>e5m2 f32>e4m3": "R | - | - | - | -",
    "f16>hif8 f32>hif8": "A | - | - | - | -",
    "f64>i32 f64>i64": "Z | - | - | - | -",
    "hif8>f16 hif8>f32 e5m2>f32 e4m3>f32 e2m1>bf16 e1m2>bf16": "N | - | - | - | -",
    "i4>i16 i4>bf16 i16>i4": "N | - | - | - | -",
    "i8>i16 i8>i32 u8>u16 u8>u32 i16>u8 i16>i32 i16>u32 u16>u8 u16>u32": "N | - | - | - | -",
    "i32>u8 i32>u16 u32>u8 u32>i16 u32>u16": "N | - | - | - | -",
}


def cast_modes(arch: Arch) -> dict[tuple[DType, DType], frozenset[RoundMode]]:
    """Return the rounding modes that `asc.cast` takes for each (source, target) pair."""
    table = {}
    for pairs, row in _CASTS.items():
        letters = _columns(row)[arch].strip("-")
        modes = frozenset(RoundMode(_MODE_LETTERS.index(letter)) for letter in letters)
        for pair in pairs.split():
            source, target = map(as_dtype, pair.split(">"))
            table[source, target] = modes
    return table
