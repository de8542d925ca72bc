// Conversions between floats and scaled integers.
#pragma once

#include "ascend_sim/adv/common.h"

namespace AscendC {

using isa::AntiQuantShapeInfo;
using isa::DequantParams;

enum class DeQuantMode { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };

// A count that is not 0 stands in for the call's.
struct AscendQuantConfig {
    uint32_t calcCount = 0;
    uint32_t offsetCount = 0;
    uint32_t scaleCount = 0;
    uint32_t workLocalSize = 0;
};

inline constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG;

}  // namespace AscendC

namespace ascend_sim {

constexpr int64_t fixed_or(uint32_t fixed, int64_t given) { return fixed != 0 ? fixed : given; }

// A source without a shape is one row.
template <typename T>
isa::DequantParams one_row(const AscendC::LocalTensor<T>& src, int64_t count) {
    return {1, src.GetSize(), count};
}

// A shape that the call does not give is that of the offsets, or else of the scales.
inline isa::AntiQuantShapeInfo shape_or(const Labels& tensor, isa::AntiQuantShapeInfo given) {
    const AscendC::ShapeInfo own = tensor.GetShapeInfo();
    if (given.scaleHeight == 0 && own.shapeDim == 2) {
        return {own.shape[0], own.shape[1], own.shape[0], own.shape[1]};
    }
    return given;
}

}  // namespace ascend_sim

namespace AscendC {

#define ASCEND_SIM_QUANT_TEMPLATE \
    template <typename T, bool isReuseSource = false, \
              const AscendQuantConfig& config = ASCEND_QUANT_DEFAULT_CFG>

ASCEND_SIM_QUANT_TEMPLATE
void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src,
                 const ascend_sim::Temporary& sharedTmpBuffer, float scale, float offset,
                 int64_t calCount = isa::adv::ALL) {
    isa::adv::quant(dst, src, sharedTmpBuffer, scale, offset,
                    ascend_sim::fixed_or(config.calcCount, calCount));
}

ASCEND_SIM_QUANT_TEMPLATE
void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src, float scale,
                 float offset, int64_t calCount = isa::adv::ALL) {
    AscendQuant<T, isReuseSource, config>(dst, src, ascend_sim::stack(), scale, offset, calCount);
}

ASCEND_SIM_QUANT_TEMPLATE
void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src,
                 const ascend_sim::Temporary& sharedTmpBuffer, const LocalTensor<T>& scale,
                 float offset, int64_t scaleCount = isa::adv::ALL,
                 int64_t calCount = isa::adv::ALL) {
    using ascend_sim::fixed_or;
    isa::adv::quant(dst, src, sharedTmpBuffer, scale, offset,
                    fixed_or(config.scaleCount, scaleCount), fixed_or(config.calcCount, calCount));
}

ASCEND_SIM_QUANT_TEMPLATE
void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src,
                 const LocalTensor<T>& scale, float offset, int64_t scaleCount = isa::adv::ALL,
                 int64_t calCount = isa::adv::ALL) {
    AscendQuant<T, isReuseSource, config>(dst, src, ascend_sim::stack(), scale, offset, scaleCount,
                                          calCount);
}

ASCEND_SIM_QUANT_TEMPLATE
void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src,
                 const ascend_sim::Temporary& sharedTmpBuffer, const LocalTensor<T>& scale,
                 const LocalTensor<T>& offset, int64_t scaleCount = isa::adv::ALL,
                 int64_t offsetCount = isa::adv::ALL, int64_t calCount = isa::adv::ALL) {
    using ascend_sim::fixed_or;
    isa::adv::quant(
        dst, src, sharedTmpBuffer, scale, offset, fixed_or(config.scaleCount, scaleCount),
        fixed_or(config.offsetCount, offsetCount), fixed_or(config.calcCount, calCount));
}

ASCEND_SIM_QUANT_TEMPLATE
void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src,
                 const LocalTensor<T>& scale, const LocalTensor<T>& offset,
                 int64_t scaleCount = isa::adv::ALL, int64_t offsetCount = isa::adv::ALL,
                 int64_t calCount = isa::adv::ALL) {
    AscendQuant<T, isReuseSource, config>(dst, src, ascend_sim::stack(), scale, offset, scaleCount,
                                          offsetCount, calCount);
}

#define ASCEND_SIM_DEQUANT_TEMPLATE \
    template <typename dstT, typename scaleT, \
              DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW>

#define ASCEND_SIM_DEQUANT(Scale) \
    ASCEND_SIM_DEQUANT_TEMPLATE \
    void AscendDequant(const LocalTensor<dstT>& dst, const LocalTensor<int32_t>& src, \
                       const Scale& deqScale, const ascend_sim::Temporary& sharedTmpBuffer, \
                       const DequantParams& params) { \
        isa::adv::dequant(dst, src, deqScale, sharedTmpBuffer, params, \
                          mode == DeQuantMode::DEQUANT_WITH_MULTI_ROW); \
    } \
    ASCEND_SIM_DEQUANT_TEMPLATE \
    void AscendDequant(const LocalTensor<dstT>& dst, const LocalTensor<int32_t>& src, \
                       const Scale& deqScale, const DequantParams& params) { \
        AscendDequant<dstT, scaleT, mode>(dst, src, deqScale, ascend_sim::stack(), params); \
    }

ASCEND_SIM_DEQUANT(LocalTensor<scaleT>)
ASCEND_SIM_DEQUANT(scaleT)

ASCEND_SIM_DEQUANT_TEMPLATE
void AscendDequant(const LocalTensor<dstT>& dst, const LocalTensor<int32_t>& src,
                   const LocalTensor<scaleT>& deqScale,
                   const ascend_sim::Temporary& sharedTmpBuffer, int64_t calCount = isa::adv::ALL) {
    const int64_t count = calCount == isa::adv::ALL ? deqScale.GetSize() : calCount;
    AscendDequant<dstT, scaleT, mode>(dst, src, deqScale, sharedTmpBuffer,
                                      ascend_sim::one_row(src, count));
}

ASCEND_SIM_DEQUANT_TEMPLATE
void AscendDequant(const LocalTensor<dstT>& dst, const LocalTensor<int32_t>& src,
                   const LocalTensor<scaleT>& deqScale, int64_t calCount = isa::adv::ALL) {
    AscendDequant<dstT, scaleT, mode>(dst, src, deqScale, ascend_sim::stack(), calCount);
}

template <typename In, typename Out, bool isTranspose>
void AscendAntiQuant(const LocalTensor<Out>& dst, const LocalTensor<In>& src,
                     const LocalTensor<Out>& offset, const LocalTensor<Out>& scale,
                     const ascend_sim::Temporary& sharedTmpBuffer, int64_t k,
                     const AntiQuantShapeInfo& shapeInfo = {}) {
    const auto shape = ascend_sim::shape_or(scale, ascend_sim::shape_or(offset, shapeInfo));
    isa::adv::anti_quant(dst, src, offset, scale, sharedTmpBuffer, k, shape, isTranspose);
}

template <typename In, typename Out, bool isTranspose>
void AscendAntiQuant(const LocalTensor<Out>& dst, const LocalTensor<In>& src,
                     const LocalTensor<Out>& offset, const LocalTensor<Out>& scale, int64_t k,
                     const AntiQuantShapeInfo& shapeInfo = {}) {
    AscendAntiQuant<In, Out, isTranspose>(dst, src, offset, scale, ascend_sim::stack(), k,
                                          shapeInfo);
}

template <typename In, typename Out, bool isTranspose>
void AscendAntiQuant(const LocalTensor<Out>& dst, const LocalTensor<In>& src,
                     const LocalTensor<Out>& scale, const ascend_sim::Temporary& sharedTmpBuffer,
                     int64_t k, const AntiQuantShapeInfo& shapeInfo = {}) {
    AscendAntiQuant<In, Out, isTranspose>(dst, src, LocalTensor<Out>(isa::adv::NO_TENSOR), scale,
                                          sharedTmpBuffer, k, shapeInfo);
}

template <typename In, typename Out, bool isTranspose>
void AscendAntiQuant(const LocalTensor<Out>& dst, const LocalTensor<In>& src, float offset,
                     float scale, const ascend_sim::Temporary& sharedTmpBuffer, int64_t /*k*/,
                     const AntiQuantShapeInfo& /*shapeInfo*/ = {}) {
    isa::adv::anti_quant(dst, src, offset, scale, sharedTmpBuffer);
}

template <typename In, typename Out, bool isTranspose>
void AscendAntiQuant(const LocalTensor<Out>& dst, const LocalTensor<In>& src, float offset,
                     float scale, int64_t k, const AntiQuantShapeInfo& shapeInfo = {}) {
    AscendAntiQuant<In, Out, isTranspose>(dst, src, offset, scale, ascend_sim::stack(), k,
                                          shapeInfo);
}

template <typename In, typename Out, bool isTranspose>
void AscendAntiQuant(const LocalTensor<Out>& dst, const LocalTensor<In>& src, float scale,
                     const ascend_sim::Temporary& sharedTmpBuffer, int64_t k,
                     const AntiQuantShapeInfo& shapeInfo = {}) {
    AscendAntiQuant<In, Out, isTranspose>(dst, src, 0.0F, scale, sharedTmpBuffer, k, shapeInfo);
}

}  // namespace AscendC
