"""pyasc's tiling structs for high-level calls. Here a call reads only the extents in them."""

# A struct's fields stand in for those of the engine's record.
# mypy: disable-error-code="assignment"

from ascend_sim._engine.isa.adv.norms import NormShape
from ascend_sim._engine.isa.adv.softmax import SoftmaxExtents
from ascend_sim._engine.isa.dtypes import float32, int32
from ascend_sim._frontends.python.structs import Field, Struct


class SoftmaxTiling(Struct, SoftmaxExtents):
    src_m = Field(int32, 0)
    src_k = Field(int32, 0)
    src_size = Field(int32, 0)
    out_max_m = Field(int32, 0)
    out_max_k = Field(int32, 0)
    out_max_size = Field(int32, 0)
    split_m = Field(int32, 0)
    split_k = Field(int32, 0)
    split_size = Field(int32, 0)
    reduce_m = Field(int32, 0)
    reduce_k = Field(int32, 0)
    reduce_size = Field(int32, 0)
    range_m = Field(int32, 0)
    tail_m = Field(int32, 0)
    tail_split_size = Field(int32, 0)
    tail_reduce_size = Field(int32, 0)


class RmsNormTiling(Struct, NormShape):
    b_length = Field(int32, 0)
    s_length = Field(int32, 0)
    h_length = Field(int32, 0)
    original_h_length = Field(int32, 0)
    reciprocal_of_h_length = Field(float32, 0.0)
    main_bsh_length = Field(int32, 0)
    main_bs_length = Field(int32, 0)
    main_bs_length_align = Field(int32, 0)
    loop_round = Field(int32, 0)
    input_tail_pos = Field(int32, 0)
    tail_bsh_length = Field(int32, 0)
    tail_bs_length = Field(int32, 0)
