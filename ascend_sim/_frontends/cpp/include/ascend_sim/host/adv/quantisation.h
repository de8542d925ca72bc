// The temporary sizes of conversions between floats and scaled integers.
#pragma once

#include "ascend_sim/host/adv/common.h"

namespace ascend_sim {

// A copy of some rows, and a row of scales beside it.
inline Sizes for_rescaling(const ge::Shape& shape, uint32_t working_bytes) {
    return in_pieces(elements_of(shape), 2 * working_bytes);
}

inline Sizes for_anti_quant(const ge::Shape& shape, bool is_transpose, ge::DataType output) {
    if (is_transpose) {
        const uint32_t size = BLOCK_BYTES + REPEAT_BYTES + whole_blocks(6UL * columns_of(shape));
        return {size, size};
    }
    return for_rescaling(shape, output == ge::DT_FLOAT16 ? 2 : 4);
}

}  // namespace ascend_sim

namespace AscendC {

inline void GetAscendQuantMaxMinTmpSize(const TensorShape& srcShape, uint32_t /*typeSize*/,
                                        uint32_t& maxValue, uint32_t& minValue) {
    ascend_sim::for_rescaling(srcShape, 2).into(maxValue, minValue);
}

inline void GetAscendDequantMaxMinTmpSize(const TensorShape& srcShape, uint32_t /*typeSize*/,
                                          uint32_t& maxValue, uint32_t& minValue) {
    ascend_sim::for_rescaling(srcShape, 4).into(maxValue, minValue);
}

#define ASCEND_SIM_ANTI_QUANT_SIZE(Limit, limit) \
    inline uint32_t GetAscendAntiQuant##Limit##TmpSize( \
        const TensorShape& srcShape, const TensorShape& /*scaleShape*/, bool isTranspose, \
        TensorDataType /*inputDataType*/, TensorDataType outputDataType) { \
        return ascend_sim::for_anti_quant(srcShape, isTranspose, outputDataType).limit; \
    }

ASCEND_SIM_ANTI_QUANT_SIZE(Min, least)
ASCEND_SIM_ANTI_QUANT_SIZE(Max, most)

inline void GetAscendAntiQuantMaxMinTmpSize(const TensorShape& srcShape,
                                            const TensorShape& /*scaleShape*/, bool isTranspose,
                                            TensorDataType /*inputDataType*/,
                                            TensorDataType outputDataType, uint32_t& maxValue,
                                            uint32_t& minValue) {
    ascend_sim::for_anti_quant(srcShape, isTranspose, outputDataType).into(maxValue, minValue);
}

}  // namespace AscendC
