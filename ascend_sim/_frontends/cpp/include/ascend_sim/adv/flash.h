// The steps of flash attention.
#pragma once

#include "ascend_sim/adv/softmax.h"

namespace AscendC {

struct SoftMaxParams {
    uint32_t srcM = 0;
    uint32_t srcK = 0;
    uint32_t oriSrcM = 0;
    uint32_t oriSrcK = 0;
    uint32_t loopCnt = 1;
    uint32_t splitMeanCnt = 8;
    float alpha = 0.9375F;
};

template <typename T, bool isReuseSource = false, bool isBasicBlock = false, typename U>
void SoftmaxFlash(const LocalTensor<T>& dst, const LocalTensor<U>& sum, const LocalTensor<U>& max,
                  const LocalTensor<T>& src, const LocalTensor<T>& expMax,
                  const LocalTensor<U>& inSum, const LocalTensor<U>& inMax,
                  const ascend_sim::Temporary& sharedTmpBuffer, const SoftMaxTiling& tiling,
                  bool isUpdate = false, const SoftMaxShapeInfo& shapeInfo = {}) {
    isa::adv::softmax_flash(dst, sum, max, src, expMax, inSum, inMax, sharedTmpBuffer,
                            ascend_sim::softmax_extents(tiling), isUpdate,
                            ascend_sim::softmax_shape(src, shapeInfo));
}

template <typename T, bool isReuseSource = false, bool isBasicBlock = false, typename U>
void SoftmaxFlash(const LocalTensor<T>& dst, const LocalTensor<U>& sum, const LocalTensor<U>& max,
                  const LocalTensor<T>& src, const LocalTensor<T>& expMax,
                  const LocalTensor<U>& inSum, const LocalTensor<U>& inMax,
                  const SoftMaxTiling& tiling, bool isUpdate = false,
                  const SoftMaxShapeInfo& shapeInfo = {}) {
    SoftmaxFlash(dst, sum, max, src, expMax, inSum, inMax, ascend_sim::stack(), tiling, isUpdate,
                 shapeInfo);
}

#define ASCEND_SIM_FLASH_TEMPLATE \
    template <typename T, bool isUpdate = false, bool isReuseSource = false, \
              bool isBasicBlock = false, bool isDataFormatNZ = false, \
              const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG, typename U>
#define ASCEND_SIM_FLASH_ARGUMENTS T, isUpdate, isReuseSource, isBasicBlock, isDataFormatNZ, config

ASCEND_SIM_FLASH_TEMPLATE
void SoftmaxFlashV2(const LocalTensor<T>& dst, const LocalTensor<U>& outReduceMax,
                    const LocalTensor<U>& expSum, const LocalTensor<U>& max,
                    const LocalTensor<T>& src, const LocalTensor<T>& expMax,
                    const LocalTensor<U>& inExpSum, const LocalTensor<U>& inMax,
                    const ascend_sim::Temporary& sharedTmpBuffer, const SoftMaxTiling& tiling,
                    const SoftMaxShapeInfo& shapeInfo = {}) {
    isa::adv::softmax_flash_v2(dst, expSum, max, src, expMax, inExpSum, inMax, sharedTmpBuffer,
                               ascend_sim::softmax_extents(tiling),
                               ascend_sim::softmax_shape<isDataFormatNZ, config>(src, shapeInfo),
                               isUpdate, config.mode == SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC,
                               outReduceMax);
}

ASCEND_SIM_FLASH_TEMPLATE
void SoftmaxFlashV2(const LocalTensor<T>& dst, const LocalTensor<U>& outReduceMax,
                    const LocalTensor<U>& expSum, const LocalTensor<U>& max,
                    const LocalTensor<T>& src, const LocalTensor<T>& expMax,
                    const LocalTensor<U>& inExpSum, const LocalTensor<U>& inMax,
                    const SoftMaxTiling& tiling, const SoftMaxShapeInfo& shapeInfo = {}) {
    SoftmaxFlashV2<ASCEND_SIM_FLASH_ARGUMENTS>(dst, outReduceMax, expSum, max, src, expMax,
                                               inExpSum, inMax, ascend_sim::stack(), tiling,
                                               shapeInfo);
}

ASCEND_SIM_FLASH_TEMPLATE
void SoftmaxFlashV2(const LocalTensor<T>& dst, const LocalTensor<U>& expSum,
                    const LocalTensor<U>& max, const LocalTensor<T>& src,
                    const LocalTensor<T>& expMax, const LocalTensor<U>& inExpSum,
                    const LocalTensor<U>& inMax, const ascend_sim::Temporary& sharedTmpBuffer,
                    const SoftMaxTiling& tiling, const SoftMaxShapeInfo& shapeInfo = {}) {
    SoftmaxFlashV2<ASCEND_SIM_FLASH_ARGUMENTS>(dst, LocalTensor<U>(isa::adv::NO_TENSOR), expSum,
                                               max, src, expMax, inExpSum, inMax, sharedTmpBuffer,
                                               tiling, shapeInfo);
}

ASCEND_SIM_FLASH_TEMPLATE
void SoftmaxFlashV2(const LocalTensor<T>& dst, const LocalTensor<U>& expSum,
                    const LocalTensor<U>& max, const LocalTensor<T>& src,
                    const LocalTensor<T>& expMax, const LocalTensor<U>& inExpSum,
                    const LocalTensor<U>& inMax, const SoftMaxTiling& tiling,
                    const SoftMaxShapeInfo& shapeInfo = {}) {
    SoftmaxFlashV2<ASCEND_SIM_FLASH_ARGUMENTS>(dst, expSum, max, src, expMax, inExpSum, inMax,
                                               ascend_sim::stack(), tiling, shapeInfo);
}

constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(
    const SoftMaxShapeInfo& shapeInfo, uint32_t /*dataTypeSize1*/, uint32_t dataTypeSize2,
    uint32_t /*localWorkSpaceSize*/, bool /*isUpdate*/ = false, bool /*isBasicBlock*/ = false,
    bool /*isDataFormatNZ*/ = false, bool /*isFlashOutputBrc*/ = false) {
    return ascend_sim::softmax_tiling<SoftMaxTiling>(shapeInfo.srcM, shapeInfo.srcK, dataTypeSize2);
}

template <typename T, typename U, bool isUpdate = false, bool isReuseSource = false,
          bool isBasicBlock = false, bool isDataFormatNZ = false,
          const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG>
void SoftmaxFlashV3(const LocalTensor<T>& dst, const LocalTensor<U>& mean,
                    const LocalTensor<U>& expSum, const LocalTensor<U>& max,
                    const LocalTensor<T>& src, const LocalTensor<T>& expMax,
                    const LocalTensor<U>& inMean, const LocalTensor<U>& inExpSum,
                    const LocalTensor<U>& inMax, const ascend_sim::Temporary& sharedTmpBuffer,
                    const SoftMaxTiling& /*tiling*/, const SoftMaxParams& params) {
    isa::adv::softmax_flash_v3(dst, mean, expSum, max, src, expMax, inMean, inExpSum, inMax,
                               sharedTmpBuffer,
                               {params.srcM, params.srcK, params.oriSrcM, params.oriSrcK,
                                params.loopCnt, params.splitMeanCnt, params.alpha},
                               isUpdate);
}

template <typename T, typename U, bool isUpdate = false, bool isReuseSource = false,
          bool isBasicBlock = false, bool isDataFormatNZ = false,
          const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG>
void SoftmaxFlashV3(const LocalTensor<T>& dst, const LocalTensor<U>& mean,
                    const LocalTensor<U>& expSum, const LocalTensor<U>& max,
                    const LocalTensor<T>& src, const LocalTensor<T>& expMax,
                    const LocalTensor<U>& inMean, const LocalTensor<U>& inExpSum,
                    const LocalTensor<U>& inMax, const SoftMaxTiling& tiling,
                    const SoftMaxParams& params) {
    SoftmaxFlashV3<T, U, isUpdate>(dst, mean, expSum, max, src, expMax, inMean, inExpSum, inMax,
                                   ascend_sim::stack(), tiling, params);
}

}  // namespace AscendC
