// The namespace Simt, which has the threads' calls under names in the style of Ascend C.
#pragma once

#include "ascend_sim/simt/collectives.h"
#include "ascend_sim/simt/conversions.h"
#include "ascend_sim/simt/short_floats.h"

#define ASCEND_SIM_OF_FLOATS(Name, function) \
    template <typename T, typename... Others> \
    T Name(T first, Others... others) { \
        return static_cast<T>(function(static_cast<float>(first), static_cast<float>(others)...)); \
    }

namespace AscendC::Simt {

using AscendC::VF_CALL;
using Dim3 = dim3;

enum class SatMode : uint8_t { NO_SAT, SAT };

template <int32_t dim = 0>
ASCEND_SIM_UNHOOKED uint32_t GetThreadNum() {
    return dim == 0 ? blockDim.x : dim == 1 ? blockDim.y : blockDim.z;
}

template <int32_t dim = 0>
uint32_t GetThreadIdx() {
    return dim == 0 ? threadIdx.x : dim == 1 ? threadIdx.y : threadIdx.z;
}

inline uint32_t GetBlockIdx() { return isa::get_block_idx(); }
inline uint32_t GetBlockNum() { return isa::get_block_num(); }
constexpr int32_t GetWarpSize() { return warpSize; }
inline void ThreadBarrier() { asc_syncthreads(); }
inline void ThreadFence() { asc_threadfence(); }

template <typename T>
ASCEND_SIM_UNHOOKED T MulHi(T first, T second) {
    using Wide = std::conditional_t<std::is_signed_v<T>, __int128_t, __uint128_t>;
    return static_cast<T>(static_cast<Wide>(first) * second >> 8 * sizeof(T));
}

// Divides by the number that `GetUintDivMagicAndShift` was given.
template <typename T>
ASCEND_SIM_UNHOOKED T UintDiv(T dividend, T magic, T shift) {
    return (MulHi(dividend, magic) + dividend) >> shift;
}

template <typename T, typename U, RoundMode roundMode, SatMode satMode = SatMode::NO_SAT>
T Cast(U value) {
    return ascend_sim::converted<T>(value, roundMode, satMode == SatMode::SAT);
}

template <typename T>
T Abs(T value) {
    return value <= T{0} ? static_cast<T>(T{0} - value) : value;
}

template <typename T>
T Max(T first, T second) {
    return second > first || first != first ? second : first;
}

template <typename T>
T Min(T first, T second) {
    return second < first || first != first ? second : first;
}

inline bool IsNan(float value) { return isnan(value); }
inline bool IsInf(float value) { return isinf(value); }
inline bool IsFinite(float value) { return isfinite(value); }

ASCEND_SIM_OF_FLOATS(Acos, acosf)
ASCEND_SIM_OF_FLOATS(Acosh, acoshf)
ASCEND_SIM_OF_FLOATS(Asin, asinf)
ASCEND_SIM_OF_FLOATS(Asinh, asinhf)
ASCEND_SIM_OF_FLOATS(Atan, atanf)
ASCEND_SIM_OF_FLOATS(Atan2, atan2f)
ASCEND_SIM_OF_FLOATS(Atanh, atanhf)
ASCEND_SIM_OF_FLOATS(Cbrt, cbrtf)
ASCEND_SIM_OF_FLOATS(Ceil, ceilf)
ASCEND_SIM_OF_FLOATS(CopySign, copysignf)
ASCEND_SIM_OF_FLOATS(Cos, cosf)
ASCEND_SIM_OF_FLOATS(Cosh, coshf)
ASCEND_SIM_OF_FLOATS(Erf, erff)
ASCEND_SIM_OF_FLOATS(Erfc, erfcf)
ASCEND_SIM_OF_FLOATS(Exp, expf)
ASCEND_SIM_OF_FLOATS(Exp2, exp2f)
ASCEND_SIM_OF_FLOATS(Expm1, expm1f)
ASCEND_SIM_OF_FLOATS(Floor, floorf)
ASCEND_SIM_OF_FLOATS(Fma, fmaf)
ASCEND_SIM_OF_FLOATS(Hypot, hypotf)
ASCEND_SIM_OF_FLOATS(Lgamma, lgammaf)
ASCEND_SIM_OF_FLOATS(Log, logf)
ASCEND_SIM_OF_FLOATS(Log10, log10f)
ASCEND_SIM_OF_FLOATS(Log1p, log1pf)
ASCEND_SIM_OF_FLOATS(Log2, log2f)
ASCEND_SIM_OF_FLOATS(Mod, fmodf)
ASCEND_SIM_OF_FLOATS(Pow, powf)
ASCEND_SIM_OF_FLOATS(Rint, rintf)
ASCEND_SIM_OF_FLOATS(Round, roundf)
ASCEND_SIM_OF_FLOATS(Rsqrt, rsqrtf)
ASCEND_SIM_OF_FLOATS(Sin, sinf)
ASCEND_SIM_OF_FLOATS(Sinh, sinhf)
ASCEND_SIM_OF_FLOATS(Sqrt, sqrtf)
ASCEND_SIM_OF_FLOATS(Tan, tanf)
ASCEND_SIM_OF_FLOATS(Tanh, tanhf)
ASCEND_SIM_OF_FLOATS(Trunc, truncf)

}  // namespace AscendC::Simt
