// 950's sort of any type, and its random numbers.
#pragma once

#include "ascend_sim/kernel/tensors.h"

namespace AscendC {

enum class SortType : uint8_t { RADIX_SORT, MERGE_SORT };

struct SortConfig {
    SortType type = SortType::RADIX_SORT;
    bool isDescend = false;
};

inline constexpr SortConfig DEFAULT_SORT_CONFIG;

// Each form comes with and without a temporary buffer, which this sort does not need.
#define ASCEND_SIM_SORTS(...) \
    template <typename T, bool isReuseSource = false, \
              const SortConfig& config = DEFAULT_SORT_CONFIG> \
    void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& src, __VA_ARGS__) { \
        isa::radix_sort(dst, isa::adv::NO_TENSOR, src, isa::adv::NO_TENSOR, calCount, \
                        config.isDescend); \
    } \
    template <typename T, bool isReuseSource = false, \
              const SortConfig& config = DEFAULT_SORT_CONFIG> \
    void Sort(const LocalTensor<T>& dst, const LocalTensor<uint32_t>& dstIndex, \
              const LocalTensor<T>& src, __VA_ARGS__) { \
        isa::radix_sort(dst, dstIndex, src, isa::adv::NO_TENSOR, calCount, config.isDescend); \
    } \
    template <typename T, typename U, bool isReuseSource = false, \
              const SortConfig& config = DEFAULT_SORT_CONFIG> \
    void Sort(const LocalTensor<T>& dst, const LocalTensor<U>& dstIndex, \
              const LocalTensor<T>& src, const LocalTensor<U>& srcIndex, __VA_ARGS__) { \
        isa::radix_sort(dst, dstIndex, src, srcIndex, calCount, config.isDescend); \
    }

ASCEND_SIM_SORTS(int64_t calCount)
ASCEND_SIM_SORTS(const LocalTensor<uint8_t>& /*sharedTmpBuffer*/, int64_t calCount)

using PhiloxKey = uint32_t[2];
using PhiloxCounter = uint32_t[4];

struct PhiloxRandomParams {
    uint32_t stride;
    uint32_t row;
    uint32_t column;
};

template <uint16_t rounds = 7, typename T>
void PhiloxRandom(const LocalTensor<T>& dstLocal, const PhiloxKey& philoxKey,
                  const PhiloxCounter& philoxCounter, const PhiloxRandomParams& params) {
    const auto joined = [](const uint32_t* words) { return uint64_t{words[1]} << 32 | words[0]; };
    __uint128_t counter = __uint128_t{joined(philoxCounter + 2)} << 64 | joined(philoxCounter);
    for (int64_t row = 0; row < params.row; ++row) {
        isa::philox_random(dstLocal[row * params.column], joined(philoxKey),
                           static_cast<int64_t>(counter), static_cast<int64_t>(counter >> 64),
                           params.column, rounds);
        counter += params.stride / 4;
    }
}

template <uint16_t rounds = 7, typename T>
void PhiloxRandom(const LocalTensor<T>& dstLocal, const PhiloxKey& philoxKey,
                  const PhiloxCounter& philoxCounter, uint32_t count) {
    PhiloxRandom<rounds>(dstLocal, philoxKey, philoxCounter, {0, 1, count});
}

}  // namespace AscendC
