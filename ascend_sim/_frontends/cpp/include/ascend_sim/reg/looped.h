// The calls on whole tensors that only 950 has, in their count forms.
#pragma once

#include "ascend_sim/adv/math.h"
#include "ascend_sim/reg/precision.h"

namespace AscendC {

struct BinaryDefaultType {};

struct BinaryConfig {
    int8_t scalarTensorIndex = 1;
};

inline constexpr BinaryConfig DEFAULT_BINARY_CONFIG;

}  // namespace AscendC

namespace ascend_sim {

template <typename T>
isa::LaneSource source_of(const T& operand) {
    if constexpr (std::is_base_of_v<isa::LocalTensor, T>) {
        return {operand, {}};
    } else {
        return {{}, number_of(operand)};
    }
}

// Makes a call one of whose sources is a scalar. Of two tensors, one stands for its first element.
template <int scalar_index, typename Call, typename Dst, typename First, typename Second>
void with_scalar(const Call& call, const Dst& dst, const First& src0, const Second& src1,
                 int64_t count) {
    if constexpr (std::is_base_of_v<isa::LocalTensor, First> &&
                  std::is_base_of_v<isa::LocalTensor, Second>) {
        __VEC_SCOPE__ {
            call(dst, scalar_index == 0 ? source_of(src0.GetValue(0)) : source_of(src0),
                 scalar_index == 0 ? source_of(src1) : source_of(src1.GetValue(0)), count);
        }
    } else {
        call(dst, source_of(src0), source_of(src1), count);
    }
}

}  // namespace ascend_sim

#define ASCEND_SIM_WITH_ANY_SCALAR(Name, call) \
    template <typename T = BinaryDefaultType, bool isSetMask = true, \
              const BinaryConfig& config = DEFAULT_BINARY_CONFIG, typename U, typename S, \
              typename V> \
    void Name(const LocalTensor<U>& dst, const S& src0, const V& src1, int64_t count) { \
        ascend_sim::with_scalar<config.scalarTensorIndex>(isa::looped::call, dst, src0, src1, \
                                                          count); \
    }
#define ASCEND_SIM_OF_ONE_TENSOR(Name, call) \
    template <typename T> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count) { \
        isa::looped::call(dst, src, count); \
    }
#define ASCEND_SIM_OF_TWO_TENSORS(Name, call) \
    template <typename T, typename U = T> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<U>& src1, \
              int64_t count) { \
        isa::looped::call(dst, {src0, {}}, {src1, {}}, count); \
    }
// A call that the vendor builds from registers needs no temporary buffer, though it may take one.
#define ASCEND_SIM_CONFIGURED(Name, defaults) \
    struct Name##Config { \
        bool isReuseSource = false; \
        int8_t scalarTensorIndex = 1; \
    }; \
    inline constexpr Name##Config defaults;
#define ASCEND_SIM_CONFIGURED_OF_ONE(Name, defaults, call) \
    ASCEND_SIM_CONFIGURED(Name, defaults) \
    template <const Name##Config& config = defaults, typename T, typename U> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, int64_t count) { \
        isa::call(dst, src, count); \
    } \
    template <const Name##Config& config = defaults, typename T, typename U> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, \
              const LocalTensor<uint8_t>& /*sharedTmpBuffer*/, int64_t count) { \
        isa::call(dst, src, count); \
    }
#define ASCEND_SIM_CONFIGURED_OF_TWO(Name, defaults, call) \
    ASCEND_SIM_CONFIGURED(Name, defaults) \
    template <const Name##Config& config = defaults, typename T, typename U> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, \
              int64_t count) { \
        isa::looped::call(dst, {src0, {}}, {src1, {}}, count); \
    }
#define ASCEND_SIM_CONFIGURED_WITH_SCALAR(Name, defaults, call) \
    ASCEND_SIM_CONFIGURED(Name, defaults) \
    template <const Name##Config& config = defaults, typename T, typename U, typename S> \
    void Name(const LocalTensor<T>& dst, const U& src0, const S& src1, int64_t count) { \
        ascend_sim::with_scalar<config.scalarTensorIndex>(isa::looped::call, dst, src0, src1, \
                                                          count); \
    }
#define ASCEND_SIM_WITH_ALGORITHM(Name, call) \
    template <typename T, const Name##Config& config> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count) { \
        if constexpr (ascend_sim::keeps_subnormals(config.algo)) { \
            isa::looped::unflushed_##call(dst, src, count); \
        } else { \
            isa::call(dst, src, count); \
        } \
    }

namespace AscendC {

ASCEND_SIM_WITH_ANY_SCALAR(Subs, subs)
ASCEND_SIM_WITH_ANY_SCALAR(Divs, divs)
ASCEND_SIM_WITH_ANY_SCALAR(Ands, ands)
ASCEND_SIM_WITH_ANY_SCALAR(Ors, ors)
ASCEND_SIM_OF_ONE_TENSOR(Neg, neg)
ASCEND_SIM_OF_TWO_TENSORS(Prelu, prelu)
ASCEND_SIM_OF_TWO_TENSORS(AbsSub, abs_sub)
ASCEND_SIM_OF_TWO_TENSORS(FusedAbsSub, abs_sub)
ASCEND_SIM_OF_TWO_TENSORS(ExpSub, exp_sub)
ASCEND_SIM_OF_TWO_TENSORS(FusedExpSub, exp_sub)
ASCEND_SIM_OF_TWO_TENSORS(ShiftLeft, shift_left)
ASCEND_SIM_OF_TWO_TENSORS(ShiftRight, shift_right)
ASCEND_SIM_OF_TWO_TENSORS(Hypot, hypot)
ASCEND_SIM_CONFIGURED_OF_ONE(Rint, DEFAULT_RINT_CONFIG, looped::rint)
ASCEND_SIM_CONFIGURED_OF_ONE(IsNan, DEFAULT_IS_NAN_CONFIG, looped::is_nan)
ASCEND_SIM_CONFIGURED_OF_ONE(IsInf, DEFAULT_IS_INF_CONFIG, looped::is_inf)
ASCEND_SIM_CONFIGURED_OF_ONE(LogicalNot, DEFAULT_LOGICAL_NOT_CONFIG, looped::logical_not)
ASCEND_SIM_CONFIGURED_OF_ONE(BitwiseNot, DEFAULT_BITWISE_NOT_CONFIG, bitwise_not)
ASCEND_SIM_CONFIGURED_OF_TWO(LogicalAnd, DEFAULT_LOGICAL_AND_CONFIG, logical_and)
ASCEND_SIM_CONFIGURED_OF_TWO(LogicalOr, DEFAULT_LOGICAL_OR_CONFIG, logical_or)
ASCEND_SIM_CONFIGURED_OF_TWO(LogicalXor, DEFAULT_LOGICAL_XOR_CONFIG, logical_xor)
ASCEND_SIM_CONFIGURED_OF_TWO(BitwiseAnd, DEFAULT_BITWISE_AND_CONFIG, ands)
ASCEND_SIM_CONFIGURED_OF_TWO(BitwiseOr, DEFAULT_BITWISE_OR_CONFIG, ors)
ASCEND_SIM_CONFIGURED_OF_TWO(BitwiseXor, DEFAULT_BITWISE_XOR_CONFIG, xors)
ASCEND_SIM_CONFIGURED_WITH_SCALAR(LogicalAnds, DEFAULT_LOGICAL_ANDS_CONFIG, logical_and)
ASCEND_SIM_CONFIGURED_WITH_SCALAR(LogicalOrs, DEFAULT_LOGICAL_ORS_CONFIG, logical_or)
ASCEND_SIM_CONFIGURED(Fma, DEFAULT_FMA_CONFIG)
ASCEND_SIM_CONFIGURED(SinCos, DEFAULT_SINCOS_CONFIG)
ASCEND_SIM_WITH_ALGORITHM(Exp, exp)
ASCEND_SIM_WITH_ALGORITHM(Ln, ln)
ASCEND_SIM_WITH_ALGORITHM(Sqrt, sqrt)
ASCEND_SIM_WITH_ALGORITHM(Rsqrt, rsqrt)
ASCEND_SIM_WITH_ALGORITHM(Reciprocal, reciprocal)

template <typename T, const DivConfig& config>
void Div(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
         int64_t count) {
    if constexpr (ascend_sim::keeps_subnormals(config.algo)) {
        isa::looped::unflushed_div(dst, {src0, {}}, {src1, {}}, count);
    } else {
        isa::div(dst, src0, src1, count);
    }
}

template <typename T, typename U>
void IsFinite(const LocalTensor<U>& dst, const LocalTensor<T>& src, int64_t calCount) {
    isa::looped::is_finite(dst, src, calCount);
}

template <typename T, RoundMode roundMode>
void Truncate(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count) {
    isa::looped::truncate(dst, src, roundMode, count);
}

template <typename T>
void Mull(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
          const LocalTensor<T>& src1, int64_t count) {
    isa::looped::mul_high(dst1, {src0, {}}, {src1, {}}, count);
    isa::mul(dst0, src0, src1, count);
}

template <typename T, typename U, typename S, typename V>
void Where(const LocalTensor<T>& dst, const U& src0, const S& src1, const LocalTensor<V>& condition,
           int64_t count) {
    isa::looped::where(dst, ascend_sim::source_of(src0), ascend_sim::source_of(src1), condition,
                       count);
}

template <const FmaConfig& config = DEFAULT_FMA_CONFIG, typename T>
void Fma(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
         const LocalTensor<T>& src2, int64_t count) {
    isa::looped::fma(dst, {src0, {}}, {src1, {}}, {src2, {}}, count);
}

template <const FmaConfig& config = DEFAULT_FMA_CONFIG, typename T>
void Fma(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
         const LocalTensor<T>& src2, const LocalTensor<uint8_t>& /*sharedTmpBuffer*/,
         int64_t count) {
    Fma(dst, src0, src1, src2, count);
}

template <const SinCosConfig& config = DEFAULT_SINCOS_CONFIG, typename T>
void SinCos(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src,
            int64_t count) {
    isa::looped::precise_sin(dst0, src, count);
    isa::looped::precise_cos(dst1, src, count);
}

template <const SinCosConfig& config = DEFAULT_SINCOS_CONFIG, typename T>
void SinCos(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src,
            const LocalTensor<uint8_t>& /*sharedTmpBuffer*/, int64_t count) {
    SinCos(dst0, dst1, src, count);
}

// `adv/math.h` finds these by the type of a call's second algorithm.
#define ASCEND_SIM_PRECISE_OF_ONE(Name, call) \
    inline void precisely(Name##Algo /*algo*/, const isa::LocalTensor& dst, \
                          const isa::LocalTensor& src, int64_t count) { \
        isa::looped::call(dst, src, count == isa::adv::ALL ? src.get_size() : count); \
    }
#define ASCEND_SIM_PRECISE_OF_TWO(Name, call) \
    template <typename First, typename Second> \
    void precisely(Name##Algo /*algo*/, const isa::LocalTensor& dst, const First& src0, \
                   const Second& src1, int64_t count) { \
        isa::looped::call(dst, ascend_sim::source_of(src0), ascend_sim::source_of(src1), \
                          count == isa::adv::ALL ? dst.get_size() : count); \
    }

ASCEND_SIM_PRECISE_OF_ONE(Sin, precise_sin)
ASCEND_SIM_PRECISE_OF_ONE(Cos, precise_cos)
ASCEND_SIM_PRECISE_OF_ONE(Tanh, precise_tanh)
ASCEND_SIM_PRECISE_OF_ONE(Erf, precise_erf)
ASCEND_SIM_PRECISE_OF_ONE(Atan, precise_atan)
ASCEND_SIM_PRECISE_OF_TWO(Fmod, precise_fmod)
ASCEND_SIM_PRECISE_OF_TWO(Power, precise_power)

}  // namespace AscendC
