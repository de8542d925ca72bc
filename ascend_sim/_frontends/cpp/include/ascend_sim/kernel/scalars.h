// Arithmetic on the scalar unit.
#pragma once

#include <math.h>

#include "ascend_sim/kernel/arithmetic.h"
#include "ascend_sim/kernel/rounding.h"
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
    return ascend_sim::converted<U>(valueIn, roundMode, false);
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

// Prepares `Simt::UintDiv` for a divisor, by the method of Granlund and Montgomery.
template <typename T>
void GetUintDivMagicAndShift(T& magic, T& shift, T divisor) {
    shift = divisor <= 1 ? 0 : 64 - CountLeadingZero(divisor - 1);
    const __uint128_t excess = (__uint128_t{1} << shift) - divisor;
    magic = divisor == 0 ? 0 : static_cast<T>((excess << 8 * sizeof(T)) / divisor + 1);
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
