// Softmax and its gradient.
#pragma once

#include "ascend_sim/adv/common.h"

namespace AscendC {

// Kernels fill it with braces, and read its fields as unsigned numbers.
struct SoftMaxShapeInfo {
    uint32_t srcM = 0;
    uint32_t srcK = 0;
    uint32_t oriSrcM = 0;
    uint32_t oriSrcK = 0;
};

enum class SoftmaxMode { SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC };

struct SoftmaxConfig {
    bool isCheckTiling = true;
    uint32_t oriSrcM = 0;
    uint32_t oriSrcK = 0;
    SoftmaxMode mode = SoftmaxMode::SOFTMAX_NORMAL;
};

inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG;

}  // namespace AscendC

namespace ascend_sim {

// A shape that the call does not give is the source's own, and failing that the tiling's.
template <bool is_nz = false, const AscendC::SoftmaxConfig& config = AscendC::SOFTMAX_DEFAULT_CFG>
isa::SoftMaxShapeInfo softmax_shape(const Labels& src, AscendC::SoftMaxShapeInfo given) {
    static_assert(!is_nz, "ascend-sim does not have softmax in the NZ format");
    const AscendC::ShapeInfo own = src.GetShapeInfo();
    if (given.srcM == 0 && own.shapeDim > 0) {
        given.srcK = own.shape[own.shapeDim - 1];
        given.srcM = given.srcK == 0 ? 0 : GetShapeSize(own) / given.srcK;
        given.oriSrcK = own.originalShapeDim > 0 ? own.originalShape[own.originalShapeDim - 1] : 0;
    }
    return {given.srcM, given.srcK, given.oriSrcM,
            config.oriSrcK != 0 ? config.oriSrcK : given.oriSrcK};
}

template <typename Tiling>
isa::SoftmaxExtents softmax_extents(const Tiling& tiling) {
    return {tiling.srcM, tiling.srcK};
}

}  // namespace ascend_sim

namespace AscendC {

// In each of these, U is the type of the statistics, which may be float for a source of half.
#define ASCEND_SIM_SOFTMAX(Name, call) \
    template <typename T, bool isReuseSource = false, bool isBasicBlock = false, \
              bool isDataFormatNZ = false, const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG, \
              typename U> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& sum, const LocalTensor<U>& max, \
              const LocalTensor<T>& src, const ascend_sim::Temporary& sharedTmpBuffer, \
              const SoftMaxTiling& tiling, const SoftMaxShapeInfo& shapeInfo = {}) { \
        isa::adv::call(dst, sum, max, src, sharedTmpBuffer, ascend_sim::softmax_extents(tiling), \
                       ascend_sim::softmax_shape<isDataFormatNZ, config>(src, shapeInfo)); \
    } \
    template <typename T, bool isReuseSource = false, bool isBasicBlock = false, \
              bool isDataFormatNZ = false, const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG, \
              typename U> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& sum, const LocalTensor<U>& max, \
              const LocalTensor<T>& src, const SoftMaxTiling& tiling, \
              const SoftMaxShapeInfo& shapeInfo = {}) { \
        Name<T, isReuseSource, isBasicBlock, isDataFormatNZ, config>( \
            dst, sum, max, src, ascend_sim::stack(), tiling, shapeInfo); \
    }

ASCEND_SIM_SOFTMAX(SoftMax, softmax)
ASCEND_SIM_SOFTMAX(SimpleSoftMax, simple_softmax)

template <typename T, bool isReuseSource = false, bool isBasicBlock = false,
          const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src,
             const ascend_sim::Temporary& sharedTmpBuffer, const SoftMaxTiling& tiling,
             const SoftMaxShapeInfo& shapeInfo = {}) {
    isa::adv::softmax(dst, src, sharedTmpBuffer, ascend_sim::softmax_extents(tiling),
                      ascend_sim::softmax_shape<false, config>(src, shapeInfo));
}

template <typename T, bool isReuseSource = false, bool isBasicBlock = false,
          const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, const SoftMaxTiling& tiling,
             const SoftMaxShapeInfo& shapeInfo = {}) {
    SoftMax<T, isReuseSource, isBasicBlock, config>(dst, src, ascend_sim::stack(), tiling,
                                                    shapeInfo);
}

template <typename T, bool isReuseSource = false, bool isDataFormatNZ = false>
void LogSoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& sum, const LocalTensor<T>& max,
                const LocalTensor<T>& src, const ascend_sim::Temporary& sharedTmpBuffer,
                const LogSoftMaxTiling& tiling, const SoftMaxShapeInfo& shapeInfo = {}) {
    isa::adv::log_softmax(dst, sum, max, src, sharedTmpBuffer, ascend_sim::softmax_extents(tiling),
                          ascend_sim::softmax_shape<isDataFormatNZ>(src, shapeInfo));
}

template <typename T, bool isReuseSource = false, bool isDataFormatNZ = false>
void SoftmaxGrad(const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src,
                 const ascend_sim::Temporary& sharedTmpBuffer, const SoftMaxTiling& tiling,
                 bool isFront = false, const SoftMaxShapeInfo& shapeInfo = {}) {
    isa::adv::softmax_grad(dst, grad, src, sharedTmpBuffer, ascend_sim::softmax_extents(tiling),
                           isFront, ascend_sim::softmax_shape<isDataFormatNZ>(src, shapeInfo));
}

template <typename T, bool isReuseSource = false, bool isDataFormatNZ = false>
void SoftmaxGrad(const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src,
                 const SoftMaxTiling& tiling, bool isFront = false,
                 const SoftMaxShapeInfo& shapeInfo = {}) {
    SoftmaxGrad<T, false, isDataFormatNZ>(dst, grad, src, ascend_sim::stack(), tiling, isFront,
                                          shapeInfo);
}

template <typename T, bool isBasicBlock = false, bool isDataFormatNZ = false>
void SoftmaxGradFront(const LocalTensor<T>& dst, const LocalTensor<T>& grad,
                      const LocalTensor<T>& src, const ascend_sim::Temporary& sharedTmpBuffer,
                      const SoftMaxTiling& tiling, const SoftMaxShapeInfo& shapeInfo = {}) {
    SoftmaxGrad<T, false, isDataFormatNZ>(dst, grad, src, sharedTmpBuffer, tiling, true, shapeInfo);
}

template <typename T, bool isBasicBlock = false, bool isDataFormatNZ = false>
void SoftmaxGradFront(const LocalTensor<T>& dst, const LocalTensor<T>& grad,
                      const LocalTensor<T>& src, const SoftMaxTiling& tiling,
                      const SoftMaxShapeInfo& shapeInfo = {}) {
    SoftmaxGrad<T, false, isDataFormatNZ>(dst, grad, src, tiling, true, shapeInfo);
}

template <typename T, typename U, bool isDataFormatNZ = false, uint8_t stepSizeMode = 0>
bool AdjustSoftMaxRes(const LocalTensor<T>& softMaxRes, const LocalTensor<U>& max, uint32_t from,
                      ascend_sim::Number to, const SoftMaxShapeInfo& shapeInfo) {
    return isa::adv::adjust_softmax_res(
               softMaxRes, max, from, to,
               ascend_sim::softmax_shape<isDataFormatNZ>(softMaxRes, shapeInfo),
               stepSizeMode != 0) != 0;
}

}  // namespace AscendC
