"""The parameter structures of the instructions. Units and limits are on the instructions."""

from ascend_sim._compile.carriers import Number
from ascend_sim._compile.records import Record
from ascend_sim._engine.isa.dtypes import DataType
from ascend_sim._engine.isa.enums import TransposeType


class DataCopyParams(Record):
    """Rows of `block_len` blocks. Strides are the gaps between rows, in blocks."""

    block_count: int = 1
    block_len: int = 0
    src_stride: int = 0
    dst_stride: int = 0


class DataCopyExtParams(Record):
    """Rows of `block_len` bytes. Gaps are in bytes in global memory, and in blocks in the UB."""

    block_count: int = 1
    block_len: int = 0
    src_stride: int = 0
    dst_stride: int = 0
    rsv: int = 0


class DataCopyPadParams(Record):
    """The elements to put before and after each row."""

    is_pad: bool = False
    left_padding: int = 0
    right_padding: int = 0
    padding_value: Number = 0


class DataCopyPadExtParams(Record):
    """The elements to put before and after each row."""

    dtype: DataType
    is_pad: bool = False
    left_padding: int = 0
    right_padding: int = 0
    padding_value: Number = 0


class UnaryRepeatParams(Record):
    """Strides in blocks, from start to start."""

    dst_blk_stride: int = 1
    src_blk_stride: int = 1
    dst_rep_stride: int = 8
    src_rep_stride: int = 8


class BinaryRepeatParams(Record):
    """Strides in blocks, from start to start."""

    dst_blk_stride: int = 1
    src0_blk_stride: int = 1
    src1_blk_stride: int = 1
    dst_rep_stride: int = 8
    src0_rep_stride: int = 8
    src1_rep_stride: int = 8


class CopyRepeatParams(Record):
    """Block strides, then repeat strides."""

    dst_stride: int = 0
    src_stride: int = 0
    dst_repeat_size: int = 0
    src_repeat_size: int = 0


class BrcbRepeatParams(Record):
    dst_blk_stride: int = 1
    dst_rep_stride: int = 8


class GatherRepeatParams(Record):
    dst_blk_stride: int = 1
    dst_rep_stride: int = 8


class GatherMaskParams(Record):
    src0_block_stride: int = 1
    repeat_times: int = 1
    src0_repeat_stride: int = 0
    src1_repeat_stride: int = 0


class TransDataTo5HDParams(Record):
    dst_high_half: bool = False
    src_high_half: bool = False
    repeat_times: int = 1
    dst_rep_stride: int = 0
    src_rep_stride: int = 0


class TransposeParamsExt(Record):
    """The extents of a tensor, and from which of its layouts to which it goes."""

    n_size: int = 0
    c_size: int = 0
    h_size: int = 0
    w_size: int = 0
    transpose_type: TransposeType = TransposeType.TRANSPOSE_ND2ND_B16


class LoopModeParams(Record):
    """Two loops around each copy, the first within the second. Strides are in bytes."""

    loop1_size: int = 0
    loop2_size: int = 0
    loop1_src_stride: int = 0
    loop1_dst_stride: int = 0
    loop2_src_stride: int = 0
    loop2_dst_stride: int = 0
