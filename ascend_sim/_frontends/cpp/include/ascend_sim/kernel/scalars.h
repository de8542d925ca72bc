// Arithmetic on the scalar unit.
#pragma once

#include <math.h>

#include "ascend_sim/kernel/arithmetic.h"
#include "ascend_sim/kernel/traits.h"

namespace AscendC {

constexpr int32_t CeilDivision(int32_t dividend, int32_t divisor) {
    return divisor == 0 ? 0 : (dividend + divisor - 1) / divisor;
}

constexpr uint32_t DivCeil(uint32_t dividend, uint32_t divisor) {
    return (dividend + divisor - 1) / divisor;
}

constexpr uint32_t Ceil(uint32_t dividend, uint32_t divisor) { return DivCeil(dividend, divisor); }

constexpr uint32_t AlignUp(uint32_t value, uint32_t unit) { return DivCeil(value, unit) * unit; }

template <typename T>
constexpr float ToFloat(const T& value) {
    return static_cast<float>(value);
}

constexpr bfloat16_t ToBfloat16(const float& value) { return value; }
constexpr bfloat16_t Cast(const float& value) { return value; }
constexpr float Cast(const bfloat16_t& value) { return value; }

template <typename T, typename U, RoundMode roundMode>
U ScalarCast(T valueIn) {
    const double value = valueIn;
    if constexpr (std::is_integral_v<U>) {
        const double whole = roundMode == RoundMode::CAST_FLOOR   ? floor(value)
                             : roundMode == RoundMode::CAST_CEIL  ? ceil(value)
                             : roundMode == RoundMode::CAST_ROUND ? round(value)
                             : roundMode == RoundMode::CAST_TRUNC ? trunc(value)
                                                                  : nearbyint(value);
        using Limits = std::numeric_limits<U>;
        return isnan(whole) ? 0 : static_cast<U>(fmin(fmax(whole, Limits::min()), Limits::max()));
    } else if constexpr (roundMode == RoundMode::CAST_ODD) {
        const U nearest = value;
        auto bits = __builtin_bit_cast(uint16_t, nearest);
        if (nearest != value && bits % 2 == 0 && !isnan(value)) {
            bits += fabs(static_cast<double>(nearest)) < fabs(value) ? 1 : -1;
        }
        return __builtin_bit_cast(U, bits);
    } else {
        return static_cast<U>(value);
    }
}

template <typename T, typename U, RoundMode roundMode>
U Cast(T valueIn) {
    return ScalarCast<T, U, roundMode>(valueIn);
}

inline int64_t CountLeadingZero(uint64_t value) { return value == 0 ? 64 : __builtin_clzll(value); }
inline int64_t ScalarCountLeadingZero(uint64_t value) { return CountLeadingZero(value); }

inline int64_t CountBitsCntSameAsSignBit(int64_t value) {
    return value == 0 || value == -1 ? -1 : __builtin_clrsbll(value);
}

template <int countValue>
int64_t GetBitCount(uint64_t value) {
    return __builtin_popcountll(countValue == 1 ? value : ~value);
}

template <int countValue>
int64_t ScalarGetCountOfValue(uint64_t value) {
    return GetBitCount<countValue>(value);
}

template <int countValue>
int64_t GetSFFValue(uint64_t value) {
    return __builtin_ffsll(static_cast<int64_t>(countValue == 1 ? value : ~value)) - 1;
}

template <int countValue>
int64_t ScalarGetSFFValue(uint64_t value) {
    return GetSFFValue<countValue>(value);
}

#define ASCEND_SIM_LIMIT(Name, value) \
    static constexpr T Name() { return value; } \
    static void Name(const LocalTensor<T>& dst, int64_t count) { Duplicate(dst, Name(), count); }

template <typename T>
struct NumericLimits {
    ASCEND_SIM_LIMIT(Max, std::numeric_limits<T>::max())
    ASCEND_SIM_LIMIT(Min, std::numeric_limits<T>::min())
    ASCEND_SIM_LIMIT(Lowest, std::numeric_limits<T>::lowest())
    ASCEND_SIM_LIMIT(DeNormMin, std::numeric_limits<T>::denorm_min())
    ASCEND_SIM_LIMIT(Infinity, std::numeric_limits<T>::infinity())
    ASCEND_SIM_LIMIT(NegativeInfinity, -std::numeric_limits<T>::infinity())
    ASCEND_SIM_LIMIT(QuietNaN, std::numeric_limits<T>::quiet_NaN())
    ASCEND_SIM_LIMIT(SignalingNaN, std::numeric_limits<T>::signaling_NaN())
};

}  // namespace AscendC

// The vendor's compiler has these for every arithmetic type.
template <typename T, typename U, typename Common = std::common_type_t<T, U>>
constexpr Common min(const T& first, const U& second, ...) {
    return second < first ? second : first;
}

template <typename T, typename U, typename Common = std::common_type_t<T, U>>
constexpr Common max(const T& first, const U& second, ...) {
    return first < second ? second : first;
}
