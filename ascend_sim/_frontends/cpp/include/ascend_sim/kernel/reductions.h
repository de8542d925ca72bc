// Reductions, under their older names and their newer ones.
#pragma once

#include "ascend_sim/kernel/tensors.h"

namespace AscendC {

template <ReduceType reduceType, typename T, typename U, bool isSetMask = true>
void ReduceDataBlock(const LocalTensor<T>& dst, const LocalTensor<U>& src, ascend_sim::Mask mask,
                     int64_t repeatTime, int64_t dstRepStride, int64_t srcBlkStride,
                     int64_t srcRepStride) {
    const auto& reduce = reduceType == ReduceType::SUM   ? isa::block_reduce_sum
                         : reduceType == ReduceType::MAX ? isa::block_reduce_max
                                                         : isa::block_reduce_min;
    reduce(dst, src, repeatTime, mask, dstRepStride, srcBlkStride, srcRepStride, isSetMask);
}

template <ReduceType reduceType, typename T, typename U, bool isSetMask = true>
void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<U>& src, ascend_sim::Mask mask,
                  int64_t repeatTime, int64_t dstRepStride, int64_t srcBlkStride,
                  int64_t srcRepStride, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {
    if constexpr (reduceType == ReduceType::SUM) {
        isa::whole_reduce_sum(dst, src, mask, repeatTime, dstRepStride, srcBlkStride, srcRepStride,
                              isSetMask);
    } else {
        const auto& reduce =
            reduceType == ReduceType::MAX ? isa::whole_reduce_max : isa::whole_reduce_min;
        reduce(dst, src, mask, repeatTime, dstRepStride, srcBlkStride, srcRepStride, order,
               isSetMask);
    }
}

template <ReduceType reduceType, typename T, typename U, bool isSetMask = true>
void ReducePairElem(const LocalTensor<T>& dst, const LocalTensor<U>& src, ascend_sim::Mask mask,
                    int64_t repeatTime, int64_t dstRepStride, int64_t srcBlkStride,
                    int64_t srcRepStride) {
    static_assert(reduceType == ReduceType::SUM, "ReducePairElem takes only ReduceType::SUM");
    isa::pair_reduce_sum(dst, src, repeatTime, mask, dstRepStride, srcBlkStride, srcRepStride,
                         isSetMask);
}

#define ASCEND_SIM_GROUP_REDUCTION(Name, Newer, type) \
    template <typename T, bool isSetMask = true> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeatTime, \
              ascend_sim::Mask mask, int64_t dstRepStride, int64_t srcBlkStride, \
              int64_t srcRepStride) { \
        Newer<ReduceType::type, T, T, isSetMask>(dst, src, mask, repeatTime, dstRepStride, \
                                                 srcBlkStride, srcRepStride); \
    }

ASCEND_SIM_GROUP_REDUCTION(BlockReduceSum, ReduceDataBlock, SUM)
ASCEND_SIM_GROUP_REDUCTION(BlockReduceMax, ReduceDataBlock, MAX)
ASCEND_SIM_GROUP_REDUCTION(BlockReduceMin, ReduceDataBlock, MIN)
ASCEND_SIM_GROUP_REDUCTION(PairReduceSum, ReducePairElem, SUM)

#define ASCEND_SIM_WHOLE_REDUCTION(Name, type) \
    template <typename T, bool isSetMask = true, typename U = T> \
    void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, ascend_sim::Mask mask, \
              int64_t repeatTime, int64_t dstRepStride, int64_t srcBlkStride, \
              int64_t srcRepStride, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) { \
        ReduceRepeat<ReduceType::type, U, T, isSetMask>(dst, src, mask, repeatTime, dstRepStride, \
                                                        srcBlkStride, srcRepStride, order); \
    }

ASCEND_SIM_WHOLE_REDUCTION(WholeReduceSum, SUM)
ASCEND_SIM_WHOLE_REDUCTION(WholeReduceMax, MAX)
ASCEND_SIM_WHOLE_REDUCTION(WholeReduceMin, MIN)

template <typename T, bool isSetMask = true>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src,
               const LocalTensor<T>& sharedTmpBuffer, int64_t count) {
    isa::reduce_sum(dst, src, sharedTmpBuffer, count, isSetMask);
}

template <typename T>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src,
               const LocalTensor<T>& sharedTmpBuffer, ascend_sim::Mask mask, int64_t repeatTime,
               int64_t srcRepStride) {
    isa::reduce_sum(dst, src, sharedTmpBuffer, mask, repeatTime, srcRepStride);
}

#define ASCEND_SIM_EXTREME(Name, call) \
    template <typename T> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, \
              const LocalTensor<T>& sharedTmpBuffer, int64_t count, bool calIndex = false) { \
        isa::call(dst, src, sharedTmpBuffer, count, calIndex); \
    } \
    template <typename T> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, \
              const LocalTensor<T>& sharedTmpBuffer, ascend_sim::Mask mask, int64_t repeatTime, \
              int64_t srcRepStride, bool calIndex = false) { \
        isa::call(dst, src, sharedTmpBuffer, mask, repeatTime, srcRepStride, calIndex); \
    }

ASCEND_SIM_EXTREME(ReduceMax, reduce_max)
ASCEND_SIM_EXTREME(ReduceMin, reduce_min)

}  // namespace AscendC
