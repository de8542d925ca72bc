// Activations and gated units.
#pragma once

#include "ascend_sim/adv/math.h"

namespace AscendC {

ASCEND_SIM_ADV_UNARY(Sigmoid, sigmoid)
ASCEND_SIM_ADV_BINARY(GeGLU, geglu)
ASCEND_SIM_ADV_BINARY(ReGlu, reglu)

// Here all three compute in float32, whatever the flags say.
#define ASCEND_SIM_GELU(Name, call) \
    template <typename T, bool highPrecision = false, bool highPerformance = false> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, \
              const ascend_sim::Temporary& sharedTmpBuffer, int64_t dataSize) { \
        isa::adv::call(dst, src, sharedTmpBuffer, dataSize); \
    } \
    template <typename T, bool highPrecision = false, bool highPerformance = false> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t dataSize) { \
        Name(dst, src, ascend_sim::stack(), dataSize); \
    }

ASCEND_SIM_GELU(Gelu, gelu)
ASCEND_SIM_GELU(FasterGelu, faster_gelu)
ASCEND_SIM_GELU(FasterGeluV2, faster_gelu_v2)

template <typename T, bool isReuseSource = false>
void Silu(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t dataSize) {
    isa::adv::silu(dst, src, ascend_sim::stack(), dataSize);
}

template <typename T, bool isReuseSource = false>
void Swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t dataSize,
           float scalarValue) {
    isa::adv::swish(dst, src, dataSize, scalarValue);
}

template <typename T, bool isReuseSource = false>
void SwiGLU(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
            float scalarValue, const ascend_sim::Temporary& sharedTmpBuffer,
            int64_t calCount = isa::adv::ALL) {
    isa::adv::swiglu(dst, src0, src1, scalarValue, sharedTmpBuffer, calCount);
}

template <typename T, bool isReuseSource = false>
void SwiGLU(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
            float scalarValue, int64_t calCount = isa::adv::ALL) {
    SwiGLU(dst, src0, src1, scalarValue, ascend_sim::stack(), calCount);
}

}  // namespace AscendC
