// The high-level API's element-wise mathematics.
#pragma once

#include "ascend_sim/adv/common.h"
#include "ascend_sim/kernel/signatures.h"

namespace ascend_sim {

// What a call takes in place of a configuration, if the vendor has one algorithm for it.
inline constexpr struct {
    int algo = 0;
} ONE_ALGORITHM;

}  // namespace ascend_sim

namespace AscendC {

#define ASCEND_SIM_ALGORITHMS(Name, first, second, defaults) \
    enum class Name##Algo{first, second}; \
    struct Name##Config { \
        Name##Algo algo = Name##Algo::first; \
    }; \
    inline constexpr Name##Config defaults;

ASCEND_SIM_ALGORITHMS(Atan, TAYLOR_EXPANSION, POLYNOMIAL_APPROXIMATION, defaultAtanConfig)
ASCEND_SIM_ALGORITHMS(Cos, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION, defaultCosConfig)
ASCEND_SIM_ALGORITHMS(Sin, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION, defaultSinConfig)
ASCEND_SIM_ALGORITHMS(Erf, PADE_APPROXIMATION, SUBSECTION_POLYNOMIAL_APPROXIMATION,
                      defaultErfConfig)
ASCEND_SIM_ALGORITHMS(Tanh, INTRINSIC, SUBSECTION_COMPENSATION, DEFAULT_TANH_CONFIG)
ASCEND_SIM_ALGORITHMS(Power, INTRINSIC, DOUBLE_FLOAT_TECH, defaultPowerConfig)

enum class FmodAlgo { NORMAL, ITERATION_COMPENSATION };
inline constexpr uint32_t FMOD_ITERATION_NUM_MAX = 11;

struct FmodConfig {
    FmodAlgo algo = FmodAlgo::NORMAL;
    uint32_t iterationNum = FMOD_ITERATION_NUM_MAX;
};

inline constexpr FmodConfig DEFAULT_FMOD_CONFIG;

#define ASCEND_SIM_ADV_TEMPLATE \
    template <typename T, bool isReuseSource = false, \
              const auto& config = ascend_sim::ONE_ALGORITHM>

#if __NPU_ARCH__ == 3510
#define ASCEND_SIM_OTHER_ALGORITHM(Name, ...) precisely(config.algo, __VA_ARGS__)
#else
#define ASCEND_SIM_OTHER_ALGORITHM(Name, ...) \
    static_assert(sizeof(T) == 0, "this chip has only the default algorithm of " #Name)
#endif

// The second has the vendor's exact type, since kernels pass it as a template's argument.
#define ASCEND_SIM_ADV_UNARY(Name, call) \
    ASCEND_SIM_ADV_TEMPLATE \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, \
              const ascend_sim::Temporary& sharedTmpBuffer, int64_t calCount = isa::adv::ALL) { \
        if constexpr (static_cast<int>(config.algo) == 0) { \
            isa::adv::call(dst, src, sharedTmpBuffer, calCount); \
        } else { \
            ASCEND_SIM_OTHER_ALGORITHM(Name, dst, src, calCount); \
        } \
    } \
    ASCEND_SIM_ADV_TEMPLATE \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t calCount) { \
        Name<T, isReuseSource, config>(dst, src, ascend_sim::stack(), calCount); \
    } \
    ASCEND_SIM_ADV_TEMPLATE \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src) { \
        Name<T, isReuseSource, config>(dst, src, ascend_sim::stack()); \
    }

#define ASCEND_SIM_ADV_OF_TWO(Name, call, First, Second) \
    ASCEND_SIM_ADV_TEMPLATE \
    void Name(const LocalTensor<T>& dst, const First& src0, const Second& src1, \
              const ascend_sim::Temporary& sharedTmpBuffer, int64_t calCount = isa::adv::ALL) { \
        if constexpr (static_cast<int>(config.algo) == 0) { \
            isa::adv::call(dst, src0, src1, sharedTmpBuffer, calCount); \
        } else { \
            ASCEND_SIM_OTHER_ALGORITHM(Name, dst, src0, src1, calCount); \
        } \
    } \
    ASCEND_SIM_ADV_TEMPLATE \
    void Name(const LocalTensor<T>& dst, const First& src0, const Second& src1, \
              int64_t calCount = isa::adv::ALL) { \
        Name<T, isReuseSource, config>(dst, src0, src1, ascend_sim::stack(), calCount); \
    }

#define ASCEND_SIM_ADV_BINARY(Name, call) \
    ASCEND_SIM_ADV_OF_TWO(Name, call, LocalTensor<T>, LocalTensor<T>)

ASCEND_SIM_ADV_UNARY(Acos, acos)
ASCEND_SIM_ADV_UNARY(Acosh, acosh)
ASCEND_SIM_ADV_UNARY(Asin, asin)
ASCEND_SIM_ADV_UNARY(Asinh, asinh)
ASCEND_SIM_ADV_UNARY(Atan, atan)
ASCEND_SIM_ADV_UNARY(Atanh, atanh)
ASCEND_SIM_ADV_UNARY(Ceil, ceil)
ASCEND_SIM_ADV_UNARY(Cos, cos)
ASCEND_SIM_ADV_UNARY(Cosh, cosh)
ASCEND_SIM_ADV_UNARY(Digamma, digamma)
ASCEND_SIM_ADV_UNARY(Erf, erf)
ASCEND_SIM_ADV_UNARY(Erfc, erfc)
ASCEND_SIM_ADV_UNARY(Floor, floor)
ASCEND_SIM_ADV_UNARY(Frac, frac)
ASCEND_SIM_ADV_UNARY(Lgamma, lgamma)
ASCEND_SIM_ADV_UNARY(Log, log)
ASCEND_SIM_ADV_UNARY(Log10, log10)
ASCEND_SIM_ADV_UNARY(Log2, log2)
ASCEND_SIM_ADV_UNARY(Round, round)
ASCEND_SIM_ADV_UNARY(Sign, sign)
ASCEND_SIM_ADV_UNARY(Sin, sin)
ASCEND_SIM_ADV_UNARY(Sinh, sinh)
ASCEND_SIM_ADV_UNARY(Tan, tan)
ASCEND_SIM_ADV_UNARY(Tanh, tanh)
ASCEND_SIM_ADV_UNARY(Trunc, trunc)
ASCEND_SIM_ADV_BINARY(Fmod, fmod)
ASCEND_SIM_ADV_BINARY(Power, power)
ASCEND_SIM_ADV_OF_TWO(Power, power, LocalTensor<T>, ascend_sim::Number)
ASCEND_SIM_ADV_OF_TWO(Power, power, ascend_sim::Number, LocalTensor<T>)
ASCEND_SIM_ADV_BINARY(Xor, bitwise_xor)

#define ASCEND_SIM_CLAMP(Name, call) \
    template <typename T, bool isReuseSource = false> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, \
              const ascend_sim::Temporary& sharedTmpBuffer, ascend_sim::Number scalar, \
              int64_t calCount) { \
        isa::adv::call(dst, src, sharedTmpBuffer, scalar, calCount); \
    } \
    template <typename T, bool isReuseSource = false> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascend_sim::Number scalar, \
              int64_t calCount) { \
        Name(dst, src, ascend_sim::stack(), scalar, calCount); \
    }

ASCEND_SIM_CLAMP(ClampMax, clamp_max)
ASCEND_SIM_CLAMP(ClampMin, clamp_min)

template <typename T, uint8_t taylorExpandLevel, bool isReuseSource = false>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src,
         const ascend_sim::Temporary& sharedTmpBuffer, int64_t calCount) {
    isa::adv::exp(dst, src, sharedTmpBuffer, calCount, taylorExpandLevel);
}

template <typename T, uint8_t taylorExpandLevel, bool isReuseSource = false>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t calCount) {
    Exp<T, taylorExpandLevel>(dst, src, ascend_sim::stack(), calCount);
}

template <typename T, typename U, bool isReuseSource = false>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, ascend_sim::Number scalarValue,
          const ascend_sim::Temporary& sharedTmpBuffer, int64_t calCount) {
    isa::adv::axpy(dst, src, scalarValue, sharedTmpBuffer, calCount);
}

}  // namespace AscendC
