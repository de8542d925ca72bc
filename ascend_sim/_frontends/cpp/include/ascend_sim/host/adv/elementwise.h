// The temporary sizes of element-wise calls. They are the vendor's for A2, since tiling code
// divides the UB by them. Our calls run in as much or less.
#pragma once

#include "ascend_sim/host/adv/common.h"

namespace ascend_sim {

// For a call that keeps so many temporaries of its source's size.
inline Sizes in_copies(const ge::Shape& shape, uint32_t type_bytes, uint32_t copies,
                       uint32_t extra = 0) {
    const uint32_t bytes =
        std::max(whole_blocks(uint64_t{elements_of(shape)} * type_bytes), REPEAT_BYTES);
    return {copies * REPEAT_BYTES + extra, copies * bytes + extra};
}

}  // namespace ascend_sim

namespace AscendC {

#define ASCEND_SIM_FACTOR(Name, of_half, of_float) \
    inline void Get##Name##TmpBufferFactorSize(uint32_t typeSize, uint32_t& maxLiveNodeCount, \
                                               uint32_t& extraBuf) { \
        maxLiveNodeCount = typeSize == sizeof(float) ? (of_float) : (of_half); \
        extraBuf = 0; \
    }

#define ASCEND_SIM_SIZES_AS(Function, of_half, of_float) \
    inline bool Function(const TensorShape& srcShape, uint32_t typeSize, bool /*isReuseSource*/, \
                         uint32_t& maxValue, uint32_t& minValue) { \
        const uint32_t copies = typeSize == sizeof(float) ? (of_float) : (of_half); \
        ascend_sim::in_copies(srcShape, typeSize, copies).into(maxValue, minValue); \
        return true; \
    }

#define ASCEND_SIM_SIZES(Name, of_half, of_float) \
    ASCEND_SIM_FACTOR(Name, of_half, of_float) \
    ASCEND_SIM_SIZES_AS(Get##Name##MaxMinTmpSize, of_half, of_float)

ASCEND_SIM_SIZES(Acos, 6, 2)
ASCEND_SIM_SIZES(Acosh, 2, 1)
ASCEND_SIM_SIZES(Asin, 6, 2)
ASCEND_SIM_SIZES(Asinh, 3, 3)
ASCEND_SIM_SIZES(Atan, 12, 5)
ASCEND_SIM_SIZES(Atanh, 4, 1)
ASCEND_SIM_SIZES(Axpy, 4, 1)
ASCEND_SIM_SIZES(Ceil, 2, 1)
ASCEND_SIM_SIZES(Clamp, 1, 1)
ASCEND_SIM_SIZES(Cos, 8, 3)
ASCEND_SIM_SIZES(Cosh, 6, 2)
ASCEND_SIM_SIZES(Digamma, 16, 7)
ASCEND_SIM_SIZES(Erf, 8, 3)
ASCEND_SIM_SIZES(Erfc, 16, 7)
ASCEND_SIM_SIZES(Exp, 8, 3)
ASCEND_SIM_SIZES(Floor, 2, 0)
ASCEND_SIM_SIZES(Fmod, 6, 0)
ASCEND_SIM_SIZES(Frac, 4, 0)
ASCEND_SIM_SIZES(GeGLU, 4, 0)
ASCEND_SIM_SIZES(Lgamma, 13, 8)
ASCEND_SIM_SIZES(Log, 0, 0)
ASCEND_SIM_SIZES(Log10, 0, 0)
ASCEND_SIM_SIZES(Log2, 2, 0)
ASCEND_SIM_SIZES(ReGlu, 6, 0)
ASCEND_SIM_SIZES(Sigmoid, 1, 1)
ASCEND_SIM_SIZES(Sign, 3, 3)
ASCEND_SIM_SIZES(Sin, 8, 3)
ASCEND_SIM_SIZES(Sinh, 4, 1)
ASCEND_SIM_SIZES(Tan, 10, 4)
ASCEND_SIM_SIZES(Tanh, 4, 1)
ASCEND_SIM_SIZES(Trunc, 2, 1)
ASCEND_SIM_SIZES(Xor, 1, 1)
ASCEND_SIM_SIZES_AS(GetSiluTmpSize, 0, 0)
ASCEND_SIM_SIZES_AS(GetSwishTmpSize, 0, 0)
ASCEND_SIM_FACTOR(SwiGLU, 6, 0)

inline void GetSwiGLUMaxMinTmpSize(const TensorShape& srcShape, uint32_t typeSize,
                                   uint32_t& maxValue, uint32_t& minValue, bool isReuseSource) {
    GetReGluMaxMinTmpSize(srcShape, typeSize, isReuseSource, maxValue, minValue);
}

inline void GetRoundTmpBufferFactorSize(const platform_ascendc::PlatformAscendC& /*platform*/,
                                        uint32_t typeSize, uint32_t& maxLiveNodeCount,
                                        uint32_t& extraBuf) {
    maxLiveNodeCount = typeSize == sizeof(float) ? 0 : 1;
    extraBuf = 0;
}

inline void GetRoundMaxMinTmpSize(const platform_ascendc::PlatformAscendC& /*platform*/,
                                  const TensorShape& srcShape, uint32_t typeSize,
                                  bool /*isReuseSource*/, uint32_t& maxValue, uint32_t& minValue) {
    const uint32_t copies = typeSize == sizeof(float) ? 0 : 1;
    ascend_sim::in_copies(srcShape, typeSize, copies).into(maxValue, minValue);
}

inline uint32_t GetGeluMinTmpSize(const TensorShape& srcShape, uint32_t typeSize) {
    return ascend_sim::in_copies(srcShape, typeSize, 3).least;
}

inline uint32_t GetGeluMaxTmpSize(const TensorShape& srcShape, uint32_t typeSize) {
    return ascend_sim::in_copies(srcShape, typeSize, 3).most;
}

inline void GetGeluMaxMinTmpSize(const TensorShape& srcShape, uint32_t typeSize, uint32_t& maxValue,
                                 uint32_t& minValue) {
    maxValue = GetGeluMaxTmpSize(srcShape, typeSize);
    minValue = GetGeluMinTmpSize(srcShape, typeSize);
}

inline void GetPowerTmpBufferFactorSize(bool baseIsTensor, bool expIsTensor, bool typeIsInt,
                                        uint32_t typeSize, uint32_t& maxLiveNodeCount,
                                        uint32_t& extraBuffer) {
    const uint32_t for_scalar = baseIsTensor && expIsTensor ? 0 : 1;
    maxLiveNodeCount = typeSize != sizeof(float) ? 14 : (typeIsInt ? 6 : 4) + for_scalar;
    extraBuffer = typeIsInt ? 0 : ascend_sim::REPEAT_BYTES;
}

// The shape of a scalar has one element.
inline void GetPowerMaxMinTmpSize(const TensorShape& srcShape1, const TensorShape& srcShape2,
                                  bool typeIsInt, uint32_t typeSize, bool /*isReuseSource*/,
                                  uint32_t& maxValue, uint32_t& minValue) {
    const bool baseIsTensor = ascend_sim::elements_of(srcShape1) > 1;
    const bool expIsTensor = ascend_sim::elements_of(srcShape2) > 1;
    uint32_t copies = 0;
    uint32_t extra = 0;
    GetPowerTmpBufferFactorSize(baseIsTensor, expIsTensor, typeIsInt, typeSize, copies, extra);
    ascend_sim::in_copies(baseIsTensor ? srcShape1 : srcShape2, typeSize, copies, extra)
        .into(maxValue, minValue);
}

}  // namespace AscendC
