// The temporary sizes and the tilings of sorting.
#pragma once

#include "ascend_sim/host/adv/common.h"

namespace ascend_sim {

// A score and its index.
inline constexpr uint32_t PAIR_BYTES = 8;

inline Sizes for_top_k(uint32_t inner, uint32_t outter, AscendC::TopKMode mode) {
    const uint32_t row_bytes = 2 * PAIR_BYTES * inner;
    if (mode == AscendC::TopKMode::TOPK_NORMAL) {
        return {row_bytes, row_bytes};
    }
    return {std::min(outter, 16U) * row_bytes, (outter + 15) / 16 * 16 * row_bytes};
}

}  // namespace ascend_sim

namespace AscendC {

// The chips that sort pairs take the scores as they are.
inline uint32_t GetConcatTmpSize(const platform_ascendc::PlatformAscendC& /*platform*/,
                                 uint32_t /*elemCount*/, uint32_t /*dataTypeSize*/) {
    return 0;
}

inline uint32_t GetSortTmpSize(const platform_ascendc::PlatformAscendC& /*platform*/,
                               uint32_t elemCount, uint32_t /*dataTypeSize*/) {
    return elemCount * ascend_sim::PAIR_BYTES;
}

enum class SortType { RADIX_SORT, MERGE_SORT };

struct SortConfig {
    SortType type = SortType::RADIX_SORT;
    bool isDescend = false;
    bool hasSrcIndex = false;
    bool hasDstIndex = false;
};

inline void GetSortMaxMinTmpSize(const TensorShape& srcShape, TensorDataType /*valueType*/,
                                 TensorDataType /*indexType*/, bool /*isReuseSource*/,
                                 const SortConfig& /*config*/, uint32_t& maxValue,
                                 uint32_t& minValue) {
    maxValue = minValue =
        ascend_sim::in_pieces(ascend_sim::elements_of(srcShape), ascend_sim::PAIR_BYTES).most;
}

inline bool GetTopKMaxMinTmpSize(const platform_ascendc::PlatformAscendC& /*platform*/,
                                 int32_t inner, int32_t outter, bool /*isReuseSource*/,
                                 bool /*isInitIndex*/, TopKMode mode, bool /*isLargest*/,
                                 uint32_t /*dataTypeSize*/, uint32_t& maxValue,
                                 uint32_t& minValue) {
    ascend_sim::for_top_k(inner, outter, mode).into(maxValue, minValue);
    return true;
}

template <typename Tiling>
bool TopKTilingFunc(const platform_ascendc::PlatformAscendC& /*platform*/, int32_t inner,
                    int32_t outter, int32_t k, uint32_t dataTypeSize, bool /*isInitIndex*/,
                    TopKMode mode, bool /*isLargest*/, Tiling& result) {
    if (dataTypeSize == 0) {
        return false;
    }
    tiling::TopkTiling plain;
    plain.tmpLocalSize =
        static_cast<int32_t>(ascend_sim::for_top_k(inner, outter, mode).least / dataTypeSize);
    plain.allDataSize = inner * outter;
    plain.kAlignFourBytes = (k + 7) / 8 * 8;
    plain.kAlignTwoBytes = (k + 15) / 16 * 16;
    result = plain;
    return true;
}

}  // namespace AscendC
