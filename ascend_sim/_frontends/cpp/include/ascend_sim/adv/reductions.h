// Reductions and running sums along an axis of a matrix.
#pragma once

#include "ascend_sim/adv/common.h"

namespace AscendC {

using isa::CumSumInfo;
using isa::MeanParams;
using isa::SumParams;

namespace Pattern::Reduce {

struct AR : std::integral_constant<ReducePattern, ReducePattern::AR> {};
struct RA : std::integral_constant<ReducePattern, ReducePattern::RA> {};

}  // namespace Pattern::Reduce

#define ASCEND_SIM_ALONG_AN_AXIS(Name, call) \
    template <typename T, typename pattern, bool isReuseSource = false> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, \
              const ascend_sim::Temporary& sharedTmpBuffer, const uint32_t srcShape[], \
              bool srcInnerPad) { \
        isa::adv::call(dst, src, sharedTmpBuffer, {srcShape[0], srcShape[1]}, srcInnerPad, \
                       pattern::value, isReuseSource); \
    } \
    template <typename T, typename pattern, bool isReuseSource = false> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t srcShape[], \
              bool srcInnerPad) { \
        Name<T, pattern, isReuseSource>(dst, src, ascend_sim::stack(), srcShape, srcInnerPad); \
    }

ASCEND_SIM_ALONG_AN_AXIS(ReduceAll, reduce_all)
ASCEND_SIM_ALONG_AN_AXIS(ReduceAny, reduce_any)
ASCEND_SIM_ALONG_AN_AXIS(ReduceMax, reduce_max)
ASCEND_SIM_ALONG_AN_AXIS(ReduceMean, reduce_mean)
ASCEND_SIM_ALONG_AN_AXIS(ReduceMin, reduce_min)
ASCEND_SIM_ALONG_AN_AXIS(ReduceProd, reduce_prod)
ASCEND_SIM_ALONG_AN_AXIS(ReduceSum, reduce_sum)

template <typename T, int32_t reduceDim = -1, bool isReuseSource = false, bool isBasicBlock = false>
void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src,
         const ascend_sim::Temporary& sharedTmpBuffer, const SumParams& sumParams) {
    isa::adv::sum(dst, src, sharedTmpBuffer, sumParams);
}

template <typename T, int32_t reduceDim = -1, bool isReuseSource = false, bool isBasicBlock = false>
void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const SumParams& sumParams) {
    Sum(dst, src, ascend_sim::stack(), sumParams);
}

template <typename T, typename accType = T, bool isReuseSource = false, bool isBasicBlock = false,
          int32_t reduceDim = -1>
void Mean(const LocalTensor<T>& dst, const LocalTensor<T>& src,
          const ascend_sim::Temporary& sharedTmpBuffer, const MeanParams& meanParams) {
    isa::adv::mean(dst, src, sharedTmpBuffer, meanParams, !std::is_same_v<T, accType>);
}

template <typename T, typename accType = T, bool isReuseSource = false, bool isBasicBlock = false,
          int32_t reduceDim = -1>
void Mean(const LocalTensor<T>& dst, const LocalTensor<T>& src, const MeanParams& meanParams) {
    Mean<T, accType>(dst, src, ascend_sim::stack(), meanParams);
}

template <typename T, bool isReuseSource = false>
void ReduceXorSum(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
                  const ascend_sim::Temporary& sharedTmpBuffer, int64_t calCount) {
    isa::adv::reduce_xor_sum(dst, src0, src1, sharedTmpBuffer, calCount);
}

template <typename T, bool isReuseSource = false>
void ReduceXorSum(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
                  int64_t calCount) {
    ReduceXorSum(dst, src0, src1, ascend_sim::stack(), calCount);
}

enum class CumSumAlgorithm { CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY };

struct CumSumConfig {
    bool isLastAxis = true;
    bool isReuseSource = false;
    bool outputLastRow = false;
    CumSumAlgorithm algorithm = CumSumAlgorithm::CUMSUM_ALGORITHM_LINEBYLINE;
};

inline constexpr CumSumConfig defaultCumSumConfig{true, false, true};

template <typename T, const CumSumConfig& config = defaultCumSumConfig>
void CumSum(const LocalTensor<T>& dst, const LocalTensor<T>& lastRow, const LocalTensor<T>& src,
            const ascend_sim::Temporary& sharedTmpBuffer, const CumSumInfo& cumSumInfo) {
    static_assert(config.algorithm == defaultCumSumConfig.algorithm,
                  "ascend-sim has only the default algorithm of CumSum");
    isa::adv::cum_sum(dst, ascend_sim::only_if<config.outputLastRow>(lastRow), src, sharedTmpBuffer,
                      cumSumInfo, config.isLastAxis);
}

template <typename T, const CumSumConfig& config = defaultCumSumConfig>
void CumSum(const LocalTensor<T>& dst, const LocalTensor<T>& lastRow, const LocalTensor<T>& src,
            const CumSumInfo& cumSumInfo) {
    CumSum<T, config>(dst, lastRow, src, ascend_sim::stack(), cumSumInfo);
}

}  // namespace AscendC
