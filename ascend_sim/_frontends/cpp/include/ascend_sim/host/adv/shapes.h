// The temporary sizes and the tilings of calls that repeat, pad, filter or rearrange.
#pragma once

#include "ascend_sim/host/adv/common.h"

namespace ascend_sim {

inline Sizes for_a_mask(const ge::Shape& mask) { return in_pieces(elements_of(mask) + 8, 5); }

}  // namespace ascend_sim

namespace AscendC {

inline void GetBroadCastMaxMinTmpSize(const platform_ascendc::PlatformAscendC& /*platform*/,
                                      const TensorShape& srcShape, const TensorShape& dstShape,
                                      uint32_t typeSize, bool /*isReuseSource*/, uint32_t& maxValue,
                                      uint32_t& minValue) {
    using namespace ascend_sim;
    const uint32_t widened = typeSize > 1 ? 0
                                          : whole_blocks(2UL * elements_of(srcShape)) +
                                                whole_blocks(2UL * elements_of(dstShape));
    const uint32_t rows = columns_of(srcShape) == 1 ? rows_of(srcShape) : 0;
    const uint32_t band_bytes = 16 * BLOCK_BYTES;
    Sizes{widened + band_bytes, widened + (rows + 15) / 16 * band_bytes}.into(maxValue, minValue);
}

inline void GetArangeMaxMinTmpSize(uint32_t& maxValue, uint32_t& minValue) {
    maxValue = minValue = 0;
}

inline void GetArithProgressionMaxMinTmpSize(uint32_t& maxValue, uint32_t& minValue) {
    GetArangeMaxMinTmpSize(maxValue, minValue);
}

#define ASCEND_SIM_SELECT_SIZE(Function, limit) \
    inline uint32_t Function(const TensorShape& /*src0Shape*/, const TensorShape& /*src1Shape*/, \
                             uint32_t /*srcTypeSize*/, const TensorShape& maskShape, \
                             uint32_t /*maskTypeSize*/, bool /*isReuseMask*/) { \
        return ascend_sim::for_a_mask(maskShape).limit; \
    }

#define ASCEND_SIM_SELECT_SIZES(Name) \
    ASCEND_SIM_SELECT_SIZE(Get##Name##MinTmpSize, least) \
    ASCEND_SIM_SELECT_SIZE(Get##Name##MaxTmpSize, most) \
    inline void Get##Name##MaxMinTmpSize( \
        const TensorShape& /*src0Shape*/, const TensorShape& /*src1Shape*/, \
        uint32_t /*srcTypeSize*/, const TensorShape& maskShape, uint32_t /*maskTypeSize*/, \
        bool /*isReuseMask*/, uint32_t& maxValue, uint32_t& minValue) { \
        ascend_sim::for_a_mask(maskShape).into(maxValue, minValue); \
    }

ASCEND_SIM_SELECT_SIZES(Select)
ASCEND_SIM_SELECT_SIZES(SelectWithBytesMask)

inline uint32_t GetDropOutMinTmpSize(const TensorShape& srcShape, uint32_t /*typeSize*/,
                                     bool /*isReuseSource*/) {
    return ascend_sim::for_a_mask(srcShape).least;
}

inline uint32_t GetDropOutMaxTmpSize(const TensorShape& srcShape, uint32_t /*typeSize*/,
                                     bool /*isReuseSource*/) {
    return ascend_sim::for_a_mask(srcShape).most;
}

inline void GetDropOutMaxMinTmpSize(const TensorShape& srcShape, uint32_t /*typeSize*/,
                                    bool /*isReuseSource*/, uint32_t& maxValue,
                                    uint32_t& minValue) {
    ascend_sim::for_a_mask(srcShape).into(maxValue, minValue);
}

inline void GetPadMaxMinTmpSize(const TensorShape& srcShape, uint32_t /*typeSize*/,
                                uint32_t& maxValue, uint32_t& minValue) {
    maxValue = minValue = ascend_sim::in_pieces(ascend_sim::columns_of(srcShape), 4).most;
}

template <typename Tiling>
void PadTilingFunc(const TensorShape& srcShape, const TensorShape& oriSrcShape,
                   uint32_t /*stackBufferSize*/, uint32_t /*typeSize*/, Tiling& result) {
    using namespace ascend_sim;
    result = tiling::PadTiling{rows_of(srcShape), columns_of(srcShape), columns_of(oriSrcShape)};
}

// UnPad and Transpose need no temporary buffer here. A kernel still allocates one, so it gets a
// block.
inline void GetUnPadMaxMinTmpSize(const platform_ascendc::PlatformAscendC& /*platform*/,
                                  const TensorShape& /*srcShape*/, uint32_t /*typeSize*/,
                                  uint32_t& maxValue, uint32_t& minValue) {
    maxValue = minValue = ascend_sim::BLOCK_BYTES;
}

template <typename Tiling>
void UnPadTilingFunc(const TensorShape& srcShape, uint32_t /*stackBufferSize*/,
                     uint32_t /*typeSize*/, Tiling& result) {
    result = tiling::UnPadTiling{ascend_sim::rows_of(srcShape), ascend_sim::columns_of(srcShape)};
}

template <typename Tiling>
void GetConfusionTransposeOnlyTilingInfo(const TensorShape& srcShape, uint32_t /*stackBufferSize*/,
                                         uint32_t /*typeSize*/, Tiling& result) {
    const auto extent = [&](size_t axis) -> uint32_t {
        return axis < srcShape.GetDimNum() ? srcShape.GetDim(axis) : 0;
    };
    result = tiling::ConfusionTransposeTiling{extent(0), extent(1), extent(2), extent(3)};
}

#define ASCEND_SIM_TRANSPOSE_HELPERS(Name) \
    inline void Get##Name##MaxMinTmpSize(const TensorShape& /*srcShape*/, uint32_t /*typeSize*/, \
                                         uint32_t /*transposeTypeIn*/, uint32_t& maxValue, \
                                         uint32_t& minValue) { \
        maxValue = minValue = ascend_sim::BLOCK_BYTES; \
    } \
    template <typename Tiling> \
    void Get##Name##TilingInfo(const TensorShape& srcShape, uint32_t stackBufferSize, \
                               uint32_t typeSize, uint32_t /*transposeTypeIn*/, Tiling& result) { \
        GetConfusionTransposeOnlyTilingInfo(srcShape, stackBufferSize, typeSize, result); \
    }

ASCEND_SIM_TRANSPOSE_HELPERS(Transpose)
ASCEND_SIM_TRANSPOSE_HELPERS(ConfusionTranspose)

// Sixteen channels of sixteen pixels.
inline bool GetTransDataMaxMinTmpSize(const platform_ascendc::PlatformAscendC& /*platform*/,
                                      const TensorShape& /*srcShape*/,
                                      const TensorShape& /*dstShape*/, TensorDataType /*dataType*/,
                                      const TransDataConfig& /*config*/, uint32_t& maxValue,
                                      uint32_t& minValue) {
    maxValue = minValue = 16 * ascend_sim::BLOCK_BYTES;
    return true;
}

}  // namespace AscendC
