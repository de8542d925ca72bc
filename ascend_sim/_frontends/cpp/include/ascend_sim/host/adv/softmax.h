// The temporary sizes and the tilings of softmax.
#pragma once

#include "ascend_sim/host/adv/common.h"

namespace ascend_sim {

inline Sizes for_softmax(const ge::Shape& shape, uint32_t type_bytes, uint32_t statistics,
                         uint32_t copies = 0) {
    const uint32_t widened = type_bytes == sizeof(float) ? 0 : 1;
    return in_batches(rows_of(shape), columns_of(shape), copies + widened, statistics);
}

template <typename Plain = AscendC::tiling::SoftMaxTiling>
Plain softmax_tiling(const ge::Shape& shape, uint32_t statistic_bytes) {
    return softmax_tiling<Plain>(rows_of(shape), columns_of(shape), statistic_bytes);
}

}  // namespace ascend_sim

namespace AscendC {

#define ASCEND_SIM_SOFTMAX_SIZES(Limit, limit) \
    inline uint32_t GetSoftMax##Limit##TmpSize(const TensorShape& srcShape, uint32_t dataTypeSize, \
                                               bool /*isReuseSource*/) { \
        return ascend_sim::for_softmax(srcShape, dataTypeSize, 1).limit; \
    } \
    inline uint32_t GetLogSoftMax##Limit##TmpSize(const TensorShape& srcShape, \
                                                  uint32_t dataTypeSize, bool /*isReuseSource*/) { \
        return ascend_sim::for_softmax(srcShape, dataTypeSize, 1).limit; \
    } \
    inline uint32_t GetSoftMaxFlash##Limit##TmpSize(const TensorShape& srcShape, \
                                                    uint32_t dataTypeSize, bool /*isUpdate*/, \
                                                    bool /*isReuseSource*/) { \
        return ascend_sim::for_softmax(srcShape, dataTypeSize, 3).limit; \
    } \
    inline uint32_t GetSoftMaxFlashV2##Limit##TmpSize( \
        const TensorShape& srcShape, uint32_t dataTypeSize1, uint32_t /*dataTypeSize2*/, \
        bool /*isUpdate*/, bool /*isBasicBlock*/ = false, bool /*isFlashOutputBrc*/ = false) { \
        return ascend_sim::for_softmax(srcShape, dataTypeSize1, 3).limit; \
    } \
    inline uint32_t GetSoftMaxGrad##Limit##TmpSize(const TensorShape& srcShape, \
                                                   uint32_t dataTypeSize, bool /*isFront*/, \
                                                   bool /*isReuseSource*/) { \
        return ascend_sim::for_softmax(srcShape, dataTypeSize, 1, 1).limit; \
    }

ASCEND_SIM_SOFTMAX_SIZES(Min, least)
ASCEND_SIM_SOFTMAX_SIZES(Max, most)

#define ASCEND_SIM_SOFTMAX_TILING(Name, Plain) \
    template <typename Tiling> \
    void Name(const TensorShape& srcShape, uint32_t dataTypeSize, uint32_t /*localWorkSpaceSize*/, \
              Tiling& result, bool /*isUpdateOrFront*/ = false) { \
        result = ascend_sim::softmax_tiling<tiling::Plain>(srcShape, dataTypeSize); \
    }

ASCEND_SIM_SOFTMAX_TILING(SoftMaxTilingFunc, SoftMaxTiling)
ASCEND_SIM_SOFTMAX_TILING(SoftMaxFlashTilingFunc, SoftMaxTiling)
ASCEND_SIM_SOFTMAX_TILING(SoftMaxGradTilingFunc, SoftMaxTiling)
ASCEND_SIM_SOFTMAX_TILING(LogSoftMaxTilingFunc, LogSoftMaxTiling)

template <typename Tiling>
void SoftMaxFlashV2TilingFunc(const TensorShape& srcShape, uint32_t /*dataTypeSize1*/,
                              uint32_t dataTypeSize2, uint32_t /*localWorkSpaceSize*/,
                              Tiling& result, bool /*isUpdate*/, bool /*isBasicBlock*/ = false,
                              bool /*isFlashOutputBrc*/ = false) {
    result = ascend_sim::softmax_tiling(srcShape, dataTypeSize2);
}

inline void GetSoftMaxFlashV3MaxMinTmpSize(const TensorShape& srcShape, uint32_t dataTypeSize1,
                                           uint32_t /*dataTypeSize2*/, uint32_t& maxValue,
                                           uint32_t& minValue, bool /*isUpdate*/,
                                           bool /*isBasicBlock*/ = false) {
    ascend_sim::for_softmax(srcShape, dataTypeSize1, 5, 1).into(maxValue, minValue);
}

template <typename Tiling>
void SoftMaxFlashV3TilingFunc(const TensorShape& srcShape, uint32_t /*dataTypeSize1*/,
                              uint32_t dataTypeSize2, uint32_t /*localWorkSpaceSize*/,
                              Tiling& result, bool /*isUpdate*/, bool /*isBasicBlock*/ = false) {
    result = ascend_sim::softmax_tiling(srcShape, dataTypeSize2);
}

inline bool IsBasicBlockInSoftMax(const tiling::SoftMaxTiling& given,
                                  uint32_t /*dataTypeSize*/ = 2) {
    return given.srcM % 8 == 0 && given.srcK % 64 == 0 && given.srcK < 2048;
}

inline bool IsBasicBlockInSoftMax(const optiling::SoftMaxTiling& given, uint32_t dataTypeSize = 2) {
    return IsBasicBlockInSoftMax({given.get_srcM(), given.get_srcK()}, dataTypeSize);
}

}  // namespace AscendC
