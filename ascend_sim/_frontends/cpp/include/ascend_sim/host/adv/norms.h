// The temporary sizes and the tilings of normalisations.
#pragma once

#include "ascend_sim/host/adv/common.h"

namespace ascend_sim {

// A shape of four extents is [B, S, H, H without its padding].
template <typename Plain>
Plain norm_tiling(const ge::Shape& shape, uint32_t real_columns = 0) {
    Plain plain;
    plain.bLength = shape.GetDim(0);
    plain.sLength = shape.GetDim(1);
    plain.hLength = shape.GetDim(2);
    plain.originalHLength = real_columns != 0 ? real_columns : columns_of(shape);
    return plain;
}

inline Sizes for_norm(const ge::Shape& shape, uint32_t copies = 2, uint32_t statistics = 1) {
    return in_batches(shape.GetDim(0) * shape.GetDim(1), shape.GetDim(2), copies, statistics);
}

// Of [A, R], whose rows may still need their padding.
inline Sizes for_rows(const ge::Shape& shape, uint32_t statistics = 1) {
    return in_batches(rows_of(shape), columns_of(shape) + 16, 2, statistics);
}

}  // namespace ascend_sim

namespace AscendC {

inline void GetLayerNormMaxMinTmpSize(const TensorShape& srcShape, uint32_t /*typeSize*/,
                                      bool /*isReuseSource*/, uint32_t& maxValue,
                                      uint32_t& minValue) {
    ascend_sim::for_norm(srcShape).into(maxValue, minValue);
}

template <typename Tiling>
void GetLayerNormNDTilingInfo(const TensorShape& srcShape, uint32_t /*stackBufferSize*/,
                              uint32_t /*typeSize*/, bool /*isReuseSource*/, Tiling& result) {
    auto plain = ascend_sim::norm_tiling<tiling::LayerNormTiling>(srcShape);
    plain.meanVarSize = plain.bLength * plain.sLength;
    plain.inputXSize = plain.meanVarSize * plain.hLength;
    result = plain;
}

inline void GetLayerNormMaxMinTmpSize(const TensorShape& srcShape, uint32_t /*typeSize*/,
                                      bool /*isReuseSource*/, bool /*isComputeRstd*/,
                                      bool /*isOnlyOutput*/, uint32_t& maxValue,
                                      uint32_t& minValue) {
    ascend_sim::for_rows(srcShape).into(maxValue, minValue);
}

template <typename Tiling>
void GetLayerNormNDTilingInfo(const TensorShape& srcShape, uint32_t /*stackBufferSize*/,
                              uint32_t /*typeSize*/, bool /*isReuseSource*/, bool /*isComputeRstd*/,
                              Tiling& result) {
    result = tiling::LayerNormSeparateTiling{ascend_sim::rows_of(srcShape),
                                             ascend_sim::columns_of(srcShape)};
}

inline void GetNormalizeMaxMinTmpSize(const TensorShape& srcShape, uint32_t /*typeSizeU*/,
                                      uint32_t /*typeSizeT*/, bool /*isReuseSource*/,
                                      bool /*isComputeRstd*/, bool /*isOnlyOutput*/,
                                      uint32_t& maxValue, uint32_t& minValue) {
    ascend_sim::for_rows(srcShape).into(maxValue, minValue);
}

inline bool GetDeepNormMaxMinTmpSize(const TensorShape& srcShape, uint32_t /*typeSize*/,
                                     bool /*isReuseSource*/, bool /*isBasicBlock*/,
                                     uint32_t& maxValue, uint32_t& minValue) {
    ascend_sim::for_norm(srcShape).into(maxValue, minValue);
    return true;
}

template <typename Tiling>
bool GetDeepNormTilingInfo(const TensorShape& srcShape, const TensorShape& originSrcShape,
                           uint32_t stackBufferSize, uint32_t /*typeSize*/, bool /*isReuseSource*/,
                           bool /*isBasicBlock*/, Tiling& result) {
    using namespace ascend_sim;
    result = norm_tiling<tiling::DeepNormTiling>(srcShape, columns_of(originSrcShape));
    return stackBufferSize >= for_norm(srcShape).least;
}

inline bool GetRmsNormMaxMinTmpSize(const TensorShape& srcShape, uint32_t /*typeSize*/,
                                    uint32_t& maxValue, uint32_t& minValue,
                                    bool /*isBasicBlock*/ = false) {
    ascend_sim::for_norm(srcShape).into(maxValue, minValue);
    return true;
}

template <typename Tiling>
bool GetRmsNormTilingInfo(const TensorShape& srcShape, const TensorShape& originSrcShape,
                          uint32_t stackBufferByteSize, uint32_t /*typeSize*/, Tiling& result,
                          bool /*isBasicBlock*/ = false) {
    using namespace ascend_sim;
    result = norm_tiling<tiling::RmsNormTiling>(srcShape, columns_of(originSrcShape));
    return stackBufferByteSize >= for_norm(srcShape).least;
}

inline void GetLayerNormGradMaxMinTmpSize(const TensorShape& srcShape, uint32_t /*typeSize*/,
                                          bool /*isReuseSource*/, uint32_t& maxValue,
                                          uint32_t& minValue) {
    ascend_sim::for_norm(srcShape, 3, 2).into(maxValue, minValue);
}

inline void GetLayerNormGradBetaMaxMinTmpSize(const TensorShape& srcShape, uint32_t /*typeSize*/,
                                              bool /*isReuseSource*/, uint32_t& maxValue,
                                              uint32_t& minValue) {
    ascend_sim::in_pieces(srcShape.GetDim(2), 16).into(maxValue, minValue);
}

#define ASCEND_SIM_GRADIENT_TILING(Name) \
    template <typename Tiling> \
    void Get##Name##NDTilingInfo(const TensorShape& srcShape, uint32_t stackBufferSize, \
                                 uint32_t /*typeSize*/, bool /*isReuseSource*/, Tiling& result) { \
        auto plain = ascend_sim::norm_tiling<tiling::Name##Tiling>(srcShape); \
        plain.stackBufferSize = stackBufferSize; \
        result = plain; \
    }

ASCEND_SIM_GRADIENT_TILING(LayerNormGrad)
ASCEND_SIM_GRADIENT_TILING(LayerNormGradBeta)

inline bool GetBatchNormMaxMinTmpSize(const TensorShape& srcShape,
                                      const TensorShape& originSrcShape, uint32_t /*typeSize*/,
                                      bool /*isReuseSource*/, uint32_t& maxValue,
                                      uint32_t& minValue, bool /*isBasicBlock*/ = false) {
    using namespace ascend_sim;
    const uint32_t rows = originSrcShape.GetDim(0);
    const uint32_t fixed = (rows + 7) / 8 * (REPEAT_BYTES + BLOCK_BYTES);
    const uint32_t column_bytes = 4 * (2 * rows + 1);
    const uint32_t all = in_pieces(srcShape.GetDim(1) * srcShape.GetDim(2), column_bytes).most;
    Sizes{fixed + 16 * column_bytes, fixed + all}.into(maxValue, minValue);
    return true;
}

template <typename Tiling>
bool GetBatchNormNDTilingInfo(const TensorShape& srcShape, const TensorShape& originSrcShape,
                              uint32_t stackBufferByteSize, uint32_t typeSize, bool isReuseSource,
                              Tiling& result, bool /*isBasicBlock*/ = false) {
    tiling::BatchNormTiling plain;
    plain.originalBLength = originSrcShape.GetDim(0);
    plain.meanVarSize = srcShape.GetDim(1) * srcShape.GetDim(2);
    result = plain;
    ascend_sim::Sizes sizes;
    GetBatchNormMaxMinTmpSize(srcShape, originSrcShape, typeSize, isReuseSource, sizes.most,
                              sizes.least);
    return stackBufferByteSize >= sizes.least;
}

inline void GetGroupNormMaxMinTmpSize(const TensorShape& srcShape, uint32_t typeSize,
                                      bool /*isReuseSource*/, uint32_t groupNum, uint32_t& maxValue,
                                      uint32_t& minValue) {
    using namespace ascend_sim;
    const uint64_t depth = srcShape.GetDim(1) / std::max(groupNum, 1U);
    const uint64_t pitch =
        whole_blocks(srcShape.GetDim(2) * srcShape.GetDim(3) * typeSize) / typeSize;
    maxValue = minValue =
        2 * (4 * depth * pitch + whole_blocks(4 * depth)) + (depth + 7) / 8 * REPEAT_BYTES;
}

template <typename Tiling>
void GetGroupNormNDTilingInfo(const TensorShape& srcShape, uint32_t /*stackBufferSize*/,
                              uint32_t typeSize, bool /*isReuseSource*/, uint32_t groupNum,
                              Tiling& result) {
    tiling::GroupNormTiling plain;
    plain.n = srcShape.GetDim(0);
    plain.c = srcShape.GetDim(1);
    plain.hw = srcShape.GetDim(2) * srcShape.GetDim(3);
    plain.g = groupNum;
    plain.d = plain.c / std::max(groupNum, 1U);
    plain.hwAlignSize = ascend_sim::whole_blocks(uint64_t{plain.hw} * typeSize) / typeSize;
    plain.dhwAlignSize = plain.d * plain.hwAlignSize;
    result = plain;
}

inline void GetWelfordUpdateMaxMinTmpSize(const TensorShape& srcShape, uint32_t /*typeSizeT*/,
                                          uint32_t /*typeSizeU*/, bool /*isReuseSource*/,
                                          bool /*isInplace*/, uint32_t& maxValue,
                                          uint32_t& minValue) {
    ascend_sim::in_pieces(ascend_sim::elements_of(srcShape), 8).into(maxValue, minValue);
}

inline void GetWelfordFinalizeMaxMinTmpSize(const TensorShape& srcShape, uint32_t /*typeSize*/,
                                            bool /*isReuseSource*/, uint32_t& maxValue,
                                            uint32_t& minValue) {
    ascend_sim::in_batches(1, ascend_sim::columns_of(srcShape), 2, 2).into(maxValue, minValue);
}

}  // namespace AscendC
