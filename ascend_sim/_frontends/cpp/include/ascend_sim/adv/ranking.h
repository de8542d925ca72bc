// The largest or smallest elements of each row.
#pragma once

#include "ascend_sim/adv/common.h"

namespace AscendC {

using isa::TopKInfo;

template <typename T, bool isInitIndex = false, bool isHasfinish = false, bool isReuseSrc = false,
          TopKMode topkMode = TopKMode::TOPK_NORMAL>
void TopK(const LocalTensor<T>& dstValue, const LocalTensor<int32_t>& dstIndex,
          const LocalTensor<T>& src, const LocalTensor<int32_t>& srcIndex,
          const LocalTensor<bool>& finish, const ascend_sim::Temporary& tmp, int64_t k,
          const TopkTiling& /*tiling*/, const TopKInfo& topKInfo, bool isLargest = true) {
    isa::adv::top_k(dstValue, dstIndex, src, ascend_sim::only_if<isInitIndex>(srcIndex),
                    ascend_sim::only_if<isHasfinish>(finish), tmp, k, topKInfo, isLargest,
                    topkMode == TopKMode::TOPK_NSMALL);
}

template <typename T, bool isInitIndex = false, bool isHasfinish = false, bool isReuseSrc = false,
          TopKMode topkMode = TopKMode::TOPK_NORMAL>
void TopK(const LocalTensor<T>& dstValue, const LocalTensor<int32_t>& dstIndex,
          const LocalTensor<T>& src, const LocalTensor<int32_t>& srcIndex,
          const LocalTensor<bool>& finish, int64_t k, const TopkTiling& tiling,
          const TopKInfo& topKInfo, bool isLargest = true) {
    TopK<T, isInitIndex, isHasfinish, isReuseSrc, topkMode>(dstValue, dstIndex, src, srcIndex,
                                                            finish, ascend_sim::stack(), k, tiling,
                                                            topKInfo, isLargest);
}

}  // namespace AscendC
