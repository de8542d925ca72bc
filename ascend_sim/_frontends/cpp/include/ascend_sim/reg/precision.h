// 950's choices of algorithm. Ours give the same result for all, but for subnormal numbers.
#pragma once

#include "ascend_sim/kernel/traits.h"
#include "ascend_sim/reg/registers.h"

#define ASCEND_SIM_PRECISIONS(Name, ...) \
    enum class Name##Algo : uint8_t{INTRINSIC, __VA_ARGS__}; \
    struct Name##Config { \
        Name##Algo algo = Name##Algo::INTRINSIC; \
    };
#define ASCEND_SIM_SPECIFIC_MODE(Name, Algo) \
    struct Name##SpecificMode { \
        MaskMergeMode mrgMode = MaskMergeMode::ZEROING; \
        Algo algo = Algo::INTRINSIC; \
    };

namespace AscendC {

ASCEND_SIM_PRECISIONS(Exp, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE)
ASCEND_SIM_PRECISIONS(Ln, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE)
ASCEND_SIM_PRECISIONS(Log, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE)
ASCEND_SIM_PRECISIONS(Log2, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE)
ASCEND_SIM_PRECISIONS(Log10, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE)
ASCEND_SIM_PRECISIONS(Reciprocal, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE)
ASCEND_SIM_PRECISIONS(Div, DIFF_COMPENSATION, PRECISION_1ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_TRUE,
                      PRECISION_0ULP_FTZ_FALSE, PRECISION_1ULP_FTZ_FALSE)
ASCEND_SIM_PRECISIONS(Sqrt, FAST_INVERSE, PRECISION_1ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_FALSE,
                      PRECISION_1ULP_FTZ_FALSE)
ASCEND_SIM_PRECISIONS(Rsqrt, FAST_INVERSE, PRECISION_1ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_FALSE,
                      PRECISION_1ULP_FTZ_FALSE)

namespace Reg {

using AscendC::DivAlgo;
using AscendC::ExpAlgo;
using AscendC::LnAlgo;
using AscendC::Log10Algo;
using AscendC::Log2Algo;
using AscendC::LogAlgo;
using AscendC::SqrtAlgo;

ASCEND_SIM_SPECIFIC_MODE(Exp, ExpAlgo)
ASCEND_SIM_SPECIFIC_MODE(Ln, LnAlgo)
ASCEND_SIM_SPECIFIC_MODE(Log, LogAlgo)
ASCEND_SIM_SPECIFIC_MODE(Log2, Log2Algo)
ASCEND_SIM_SPECIFIC_MODE(Log10, Log10Algo)

struct DivSpecificMode {
    MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
    bool precisionMode = false;
    DivAlgo algo = DivAlgo::INTRINSIC;
};

struct SqrtSpecificMode {
    MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
    bool precisionMode = false;
    SqrtAlgo algo = SqrtAlgo::INTRINSIC;
};

}  // namespace Reg
}  // namespace AscendC

namespace ascend_sim {

template <typename Algo>
constexpr bool keeps_subnormals(Algo algo) {
    using AscendC::DivAlgo, AscendC::RsqrtAlgo, AscendC::SqrtAlgo;
    if constexpr (AscendC::Std::is_one_of_v<Algo, DivAlgo, SqrtAlgo, RsqrtAlgo>) {
        if (algo == Algo::PRECISION_0ULP_FTZ_FALSE) {
            return true;
        }
    }
    return algo == Algo::PRECISION_1ULP_FTZ_FALSE;
}

// A register call's mode is a `MaskMergeMode`, or a pointer to one of the structs above.
struct RegisterMode {
    AscendC::Reg::MaskMergeMode merge;
    bool keeps_subnormals = false;

    constexpr RegisterMode(AscendC::Reg::MaskMergeMode mode) : merge(mode) {}

    template <typename Specific>
    constexpr RegisterMode(const Specific* mode)
        : merge(mode->mrgMode), keeps_subnormals(ascend_sim::keeps_subnormals(mode->algo)) {}
};

}  // namespace ascend_sim
