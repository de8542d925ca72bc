// Normalisations and their gradients.
#pragma once

#include "ascend_sim/adv/common.h"

namespace ascend_sim {

template <typename Tiling>
isa::NormShape norm_shape(const Tiling& tiling) {
    return {tiling.bLength, tiling.sLength, tiling.hLength, tiling.originalHLength};
}

}  // namespace ascend_sim

namespace AscendC {

using isa::NormalizePara;
using isa::WelfordFinalizePara;
using isa::WelfordUpdateParam;
using LayerNormPara = isa::NormalizePara;

struct LayerNormConfig {
    bool isNoBeta = false;
    bool isNoGamma = false;
    bool isOnlyOutput = false;
    bool isOutputRstd = true;
};

struct NormalizeConfig {
    ReducePattern reducePattern = ReducePattern::AR;
    int32_t aLength = -1;
    bool isNoBeta = false;
    bool isNoGamma = false;
    bool isOnlyOutput = false;
};

struct WelfordUpdateConfig {
    bool isInplace = false;
};

struct LayerNormGradShapeInfo {
    DataFormat dataFormat = DataFormat::ND;
};

inline constexpr LayerNormConfig LNCFG_NORM;
inline constexpr NormalizeConfig NLCFG_NORM;
inline constexpr NormalizeConfig NLCFG_NOBETA{ReducePattern::AR, -1, true, false};
inline constexpr NormalizeConfig NLCFG_NOGAMMA{ReducePattern::AR, -1, false, true};
inline constexpr NormalizeConfig NLCFG_NOOPT{ReducePattern::AR, -1, true, true};
inline constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG;

// The arguments after `call` make the engine's shape of the tiling.
#define ASCEND_SIM_NORM(Name, call, ...) \
    template <typename T, bool isReuseSource = false, bool isBasicBlock = false> \
    void Name(const LocalTensor<T>& output, const LocalTensor<T>& outputMean, \
              const LocalTensor<T>& outputVariance, const LocalTensor<T>& inputX, \
              const LocalTensor<T>& gamma, const LocalTensor<T>& beta, \
              const ascend_sim::Temporary& sharedTmpBuffer, float epsilon, \
              const Name##Tiling& tiling) { \
        isa::adv::call(output, outputMean, outputVariance, inputX, gamma, beta, sharedTmpBuffer, \
                       epsilon, __VA_ARGS__); \
    } \
    template <typename T, bool isReuseSource = false, bool isBasicBlock = false> \
    void Name(const LocalTensor<T>& output, const LocalTensor<T>& outputMean, \
              const LocalTensor<T>& outputVariance, const LocalTensor<T>& inputX, \
              const LocalTensor<T>& gamma, const LocalTensor<T>& beta, float epsilon, \
              const Name##Tiling& tiling) { \
        Name(output, outputMean, outputVariance, inputX, gamma, beta, ascend_sim::stack(), \
             epsilon, tiling); \
    }

ASCEND_SIM_NORM(BatchNorm, batch_norm, {tiling.originalBLength, tiling.meanVarSize})
ASCEND_SIM_NORM(GroupNorm, group_norm, {tiling.n, tiling.c, tiling.hw, tiling.g})
ASCEND_SIM_NORM(LayerNorm, layer_norm, ascend_sim::norm_shape(tiling))

template <typename U, typename T, bool isReuseSource = false,
          const LayerNormConfig& config = LNCFG_NORM>
void LayerNorm(const LocalTensor<T>& output, const LocalTensor<float>& outputMean,
               const LocalTensor<float>& outputRstd, const LocalTensor<T>& inputX,
               const LocalTensor<U>& gamma, const LocalTensor<U>& beta, float epsilon,
               const ascend_sim::Temporary& sharedTmpBuffer, const LayerNormPara& para,
               const LayerNormSeparateTiling& /*tiling*/) {
    using ascend_sim::only_if;
    static_assert(config.isOutputRstd, "ascend-sim has this LayerNorm only with isOutputRstd");
    isa::adv::layer_norm(output, only_if<!config.isOnlyOutput>(outputMean),
                         only_if<!config.isOnlyOutput>(outputRstd), inputX,
                         only_if<!config.isNoGamma>(gamma), only_if<!config.isNoBeta>(beta),
                         epsilon, sharedTmpBuffer, para);
}

template <typename U, typename T, bool isReuseSource = false,
          const LayerNormConfig& config = LNCFG_NORM>
void LayerNorm(const LocalTensor<T>& output, const LocalTensor<float>& outputMean,
               const LocalTensor<float>& outputRstd, const LocalTensor<T>& inputX,
               const LocalTensor<U>& gamma, const LocalTensor<U>& beta, float epsilon,
               const LayerNormPara& para, const LayerNormSeparateTiling& tiling) {
    LayerNorm<U, T, isReuseSource, config>(output, outputMean, outputRstd, inputX, gamma, beta,
                                           epsilon, ascend_sim::stack(), para, tiling);
}

template <typename U, typename T, bool isReuseSource = false,
          const NormalizeConfig& config = NLCFG_NORM>
void Normalize(const LocalTensor<T>& output, const LocalTensor<float>& outputRstd,
               const LocalTensor<float>& inputMean, const LocalTensor<float>& inputVariance,
               const LocalTensor<T>& inputX, const LocalTensor<U>& gamma,
               const LocalTensor<U>& beta, const ascend_sim::Temporary& sharedTmpBuffer,
               float epsilon, const NormalizePara& para) {
    using ascend_sim::only_if;
    static_assert(config.reducePattern == ReducePattern::AR, "Normalize takes only the AR pattern");
    isa::adv::normalize(output, only_if<!config.isOnlyOutput>(outputRstd), inputMean, inputVariance,
                        inputX, only_if<!config.isNoGamma>(gamma), only_if<!config.isNoBeta>(beta),
                        sharedTmpBuffer, epsilon, para);
}

template <typename U, typename T, bool isReuseSource = false,
          const NormalizeConfig& config = NLCFG_NORM>
void Normalize(const LocalTensor<T>& output, const LocalTensor<float>& outputRstd,
               const LocalTensor<float>& inputMean, const LocalTensor<float>& inputVariance,
               const LocalTensor<T>& inputX, const LocalTensor<U>& gamma,
               const LocalTensor<U>& beta, float epsilon, const NormalizePara& para) {
    Normalize<U, T, isReuseSource, config>(output, outputRstd, inputMean, inputVariance, inputX,
                                           gamma, beta, ascend_sim::stack(), epsilon, para);
}

template <typename T, bool isReuseSource = false, bool isBasicBlock = false>
void DeepNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& rstd,
              const LocalTensor<T>& src, const LocalTensor<T>& gx, const LocalTensor<T>& beta,
              const LocalTensor<T>& gamma, const ascend_sim::Temporary& sharedTmpBuffer,
              float alpha, float epsilon, const DeepNormTiling& tiling) {
    isa::adv::deep_norm(dst, mean, rstd, src, gx, beta, gamma, sharedTmpBuffer, alpha, epsilon,
                        ascend_sim::norm_shape(tiling));
}

template <typename T, bool isReuseSource = false, bool isBasicBlock = false>
void DeepNorm(const LocalTensor<T>& dst, const LocalTensor<T>& mean, const LocalTensor<T>& rstd,
              const LocalTensor<T>& src, const LocalTensor<T>& gx, const LocalTensor<T>& beta,
              const LocalTensor<T>& gamma, float alpha, float epsilon,
              const DeepNormTiling& tiling) {
    DeepNorm(dst, mean, rstd, src, gx, beta, gamma, ascend_sim::stack(), alpha, epsilon, tiling);
}

template <typename T, bool isBasicBlock = false>
void RmsNorm(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& gamma,
             const ascend_sim::Temporary& sharedTmpBuffer, float epsilon,
             const RmsNormTiling& tiling) {
    isa::adv::rmsnorm(dst, src, gamma, sharedTmpBuffer, epsilon, ascend_sim::norm_shape(tiling));
}

template <typename T, bool isBasicBlock = false>
void RmsNorm(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& gamma,
             float epsilon, const RmsNormTiling& tiling) {
    RmsNorm(dst, src, gamma, ascend_sim::stack(), epsilon, tiling);
}

template <typename T, bool isReuseSource = false>
void LayerNormGrad(const LocalTensor<T>& outputPdX, const LocalTensor<T>& resForGamma,
                   const LocalTensor<T>& inputDy, const LocalTensor<T>& inputX,
                   const LocalTensor<T>& inputVariance, const LocalTensor<T>& inputMean,
                   const LocalTensor<T>& inputGamma, const ascend_sim::Temporary& sharedTmpBuffer,
                   float epsilon, const LayerNormGradTiling& tiling,
                   const LayerNormGradShapeInfo& /*shapeInfo*/ = {}) {
    isa::adv::layer_norm_grad(outputPdX, resForGamma, inputDy, inputX, inputVariance, inputMean,
                              inputGamma, sharedTmpBuffer, epsilon, ascend_sim::norm_shape(tiling));
}

template <typename T, bool isReuseSource = false>
void LayerNormGrad(const LocalTensor<T>& outputPdX, const LocalTensor<T>& resForGamma,
                   const LocalTensor<T>& inputDy, const LocalTensor<T>& inputX,
                   const LocalTensor<T>& inputVariance, const LocalTensor<T>& inputMean,
                   const LocalTensor<T>& inputGamma, float epsilon,
                   const LayerNormGradTiling& tiling,
                   const LayerNormGradShapeInfo& shapeInfo = {}) {
    LayerNormGrad(outputPdX, resForGamma, inputDy, inputX, inputVariance, inputMean, inputGamma,
                  ascend_sim::stack(), epsilon, tiling, shapeInfo);
}

template <typename T, bool isReuseSource = false>
void LayerNormGradBeta(const LocalTensor<T>& outputPdGamma, const LocalTensor<T>& outputPdBeta,
                       const LocalTensor<T>& resForGamma, const LocalTensor<T>& inputDy,
                       const ascend_sim::Temporary& sharedTmpBuffer,
                       const LayerNormGradBetaTiling& tiling) {
    isa::adv::layer_norm_grad_beta(outputPdGamma, outputPdBeta, resForGamma, inputDy,
                                   sharedTmpBuffer, ascend_sim::norm_shape(tiling));
}

template <typename T, bool isReuseSource = false>
void LayerNormGradBeta(const LocalTensor<T>& outputPdGamma, const LocalTensor<T>& outputPdBeta,
                       const LocalTensor<T>& resForGamma, const LocalTensor<T>& inputDy,
                       const LayerNormGradBetaTiling& tiling) {
    LayerNormGradBeta(outputPdGamma, outputPdBeta, resForGamma, inputDy, ascend_sim::stack(),
                      tiling);
}

template <typename T, typename U, bool isReuseSource = false,
          const WelfordUpdateConfig& config = WFUPDATE_DEFAULT_CFG>
void WelfordUpdate(const LocalTensor<U>& outputMean, const LocalTensor<U>& outputVariance,
                   const LocalTensor<U>& inputMean, const LocalTensor<U>& inputVariance,
                   const LocalTensor<T>& inputX, const ascend_sim::Temporary& sharedTmpBuffer,
                   const WelfordUpdateParam& para) {
    isa::adv::welford_update(outputMean, outputVariance, inputMean, inputVariance, inputX,
                             sharedTmpBuffer, para, config.isInplace);
}

template <typename T, typename U, bool isReuseSource = false,
          const WelfordUpdateConfig& config = WFUPDATE_DEFAULT_CFG>
void WelfordUpdate(const LocalTensor<U>& outputMean, const LocalTensor<U>& outputVariance,
                   const LocalTensor<U>& inputMean, const LocalTensor<U>& inputVariance,
                   const LocalTensor<T>& inputX, const WelfordUpdateParam& para) {
    WelfordUpdate<T, U, isReuseSource, config>(outputMean, outputVariance, inputMean, inputVariance,
                                               inputX, ascend_sim::stack(), para);
}

template <bool isReuseSource = false>
void WelfordFinalize(const LocalTensor<float>& outputMean, const LocalTensor<float>& outputVariance,
                     const LocalTensor<float>& inputMean, const LocalTensor<float>& inputVariance,
                     const LocalTensor<int32_t>& counts,
                     const ascend_sim::Temporary& sharedTmpBuffer,
                     const WelfordFinalizePara& para) {
    isa::adv::welford_finalize(outputMean, outputVariance, inputMean, inputVariance,
                               sharedTmpBuffer, para, counts);
}

template <bool isReuseSource = false>
void WelfordFinalize(const LocalTensor<float>& outputMean, const LocalTensor<float>& outputVariance,
                     const LocalTensor<float>& inputMean, const LocalTensor<float>& inputVariance,
                     const LocalTensor<int32_t>& counts, const WelfordFinalizePara& para) {
    isa::adv::welford_finalize(outputMean, outputVariance, inputMean, inputVariance,
                               ascend_sim::stack(), para, counts);
}

template <bool isReuseSource = false>
void WelfordFinalize(const LocalTensor<float>& outputMean, const LocalTensor<float>& outputVariance,
                     const LocalTensor<float>& inputMean, const LocalTensor<float>& inputVariance,
                     const ascend_sim::Temporary& sharedTmpBuffer,
                     const WelfordFinalizePara& para) {
    isa::adv::welford_finalize(outputMean, outputVariance, inputMean, inputVariance,
                               sharedTmpBuffer, para);
}

template <bool isReuseSource = false>
void WelfordFinalize(const LocalTensor<float>& outputMean, const LocalTensor<float>& outputVariance,
                     const LocalTensor<float>& inputMean, const LocalTensor<float>& inputVariance,
                     const WelfordFinalizePara& para) {
    isa::adv::welford_finalize(outputMean, outputVariance, inputMean, inputVariance,
                               ascend_sim::stack(), para);
}

}  // namespace AscendC
