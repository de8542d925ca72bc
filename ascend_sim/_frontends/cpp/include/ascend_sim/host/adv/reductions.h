// The temporary sizes of reductions and running sums.
#pragma once

#include "ascend_sim/host/adv/common.h"

namespace ascend_sim {

inline Sizes along_an_axis(const ge::Shape& shape, ge::DataType type, bool is_reuse_source) {
    const uint32_t rows = rows_of(shape);
    const uint64_t type_bytes = ge::GetSizeByDataType(type);
    if (type_bytes == 1) {
        const uint32_t row_bytes = whole_blocks(2UL * columns_of(shape));
        return {whole_blocks(2UL * rows) + row_bytes, whole_blocks(2UL * rows) + rows * row_bytes};
    }
    const uint32_t half = whole_blocks(rows * whole_blocks(type_bytes * columns_of(shape)) / 2);
    const uint32_t size = is_reuse_source ? 0 : std::max(half, REPEAT_BYTES);
    return {size, size};
}

constexpr uint32_t for_a_tree(uint64_t count, uint64_t type_bytes) {
    return whole_blocks((count * type_bytes / REPEAT_BYTES + 1) * type_bytes);
}

}  // namespace ascend_sim

namespace AscendC {

#define ASCEND_SIM_AXIS_SIZES(Name) \
    inline void Get##Name##MaxMinTmpSize( \
        const TensorShape& srcShape, TensorDataType dataType, ReducePattern /*pattern*/, \
        bool /*isSrcInnerPad*/, bool isReuseSource, uint32_t& maxValue, uint32_t& minValue) { \
        ascend_sim::along_an_axis(srcShape, dataType, isReuseSource).into(maxValue, minValue); \
    }

ASCEND_SIM_AXIS_SIZES(ReduceAll)
ASCEND_SIM_AXIS_SIZES(ReduceAny)
ASCEND_SIM_AXIS_SIZES(ReduceMax)
ASCEND_SIM_AXIS_SIZES(ReduceMean)
ASCEND_SIM_AXIS_SIZES(ReduceMin)
ASCEND_SIM_AXIS_SIZES(ReduceProd)
ASCEND_SIM_AXIS_SIZES(ReduceSum)

inline void GetSumMaxMinTmpSize(uint32_t n, uint32_t typeSize, bool /*isReuseSource*/,
                                uint32_t& maxSize, uint32_t& minSize) {
    maxSize = minSize = ascend_sim::for_a_tree(n, typeSize);
}

inline void GetMeanMaxMinTmpSize(uint32_t n, uint32_t srcTypeSize, uint32_t accTypeSize,
                                 bool /*isReuseSource*/, uint32_t& maxSize, uint32_t& minSize) {
    const uint32_t widened = accTypeSize > srcTypeSize ? ascend_sim::whole_blocks(4UL * n) : 0;
    maxSize = minSize = widened + ascend_sim::for_a_tree(n, accTypeSize);
}

inline void GetReduceXorSumMaxMinTmpSize(const TensorShape& srcShape, uint32_t /*typeSize*/,
                                         bool /*isReuseSource*/, uint32_t& maxValue,
                                         uint32_t& minValue) {
    ascend_sim::in_pieces(ascend_sim::elements_of(srcShape) + 8, 8).into(maxValue, minValue);
}

inline void GetCumSumMaxMinTmpSize(const TensorShape& srcShape, uint32_t typeSize, bool isLastAxis,
                                   bool /*isReuseSource*/, uint32_t& maxValue, uint32_t& minValue) {
    using namespace ascend_sim;
    const uint32_t columns = columns_of(srcShape);
    if (!isLastAxis) {
        in_pieces(columns, typeSize == sizeof(float) ? 0 : 8).into(maxValue, minValue);
        return;
    }
    const uint32_t spare = whole_blocks(4UL * columns) + REPEAT_BYTES;
    const uint32_t bands = whole_blocks(uint64_t{rows_of(srcShape)} * typeSize);
    Sizes{spare + BLOCK_BYTES * columns, spare + bands * (columns + 4)}.into(maxValue, minValue);
}

}  // namespace AscendC
