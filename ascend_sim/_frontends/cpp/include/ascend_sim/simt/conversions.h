// A thread's conversions, in each rounding mode. Templates cost nothing until they are used.
#pragma once

#include "ascend_sim/kernel/scalars.h"
#include "ascend_sim/simt/vectors.h"

#define ASCEND_SIM_CONVERSION(name, From, To, mode, saturates) \
    template <typename = void> \
    To name(From value) { \
        return ascend_sim::converted<To>(value, AscendC::RoundMode::mode, saturates); \
    }
#define ASCEND_SIM_IN_MODE(name, From, To, mode) \
    ASCEND_SIM_CONVERSION(name, From, To, mode, false) \
    ASCEND_SIM_CONVERSION(name##_sat, From, To, mode, true)
#define ASCEND_SIM_IN_EACH_MODE(name, From, To) \
    ASCEND_SIM_IN_MODE(name##_rn, From, To, CAST_RINT) \
    ASCEND_SIM_IN_MODE(name##_rz, From, To, CAST_TRUNC) \
    ASCEND_SIM_IN_MODE(name##_rd, From, To, CAST_FLOOR) \
    ASCEND_SIM_IN_MODE(name##_ru, From, To, CAST_CEIL) \
    ASCEND_SIM_IN_MODE(name##_rna, From, To, CAST_ROUND)
#define ASCEND_SIM_BOTH_WAYS(first, First, second, Second) \
    ASCEND_SIM_IN_EACH_MODE(__##first##2##second, First, Second) \
    ASCEND_SIM_IN_EACH_MODE(__##second##2##first, Second, First)
#define ASCEND_SIM_CONVERSIONS_OF(name, T) \
    ASCEND_SIM_IN_EACH_MODE(__##name##2##name, T, T) \
    ASCEND_SIM_BOTH_WAYS(name, T, int, int32_t) \
    ASCEND_SIM_BOTH_WAYS(name, T, uint, uint32_t) \
    ASCEND_SIM_BOTH_WAYS(name, T, ll, int64_t) \
    ASCEND_SIM_BOTH_WAYS(name, T, ull, uint64_t)
#define ASCEND_SIM_SAME_BITS(first, First, second, Second) \
    constexpr Second __##first##_as_##second(First value) { \
        return __builtin_bit_cast(Second, value); \
    } \
    constexpr First __##second##_as_##first(Second value) { \
        return __builtin_bit_cast(First, value); \
    }

namespace ascend_sim {

template <typename To, typename From,
          std::enable_if_t<!std::is_convertible_v<From, float>, bool> = true>
To converted(From pair, AscendC::RoundMode mode, bool saturates) {
    using Element = decltype(To::x);
    return {converted<Element>(pair.x, mode, saturates),
            converted<Element>(pair.y, mode, saturates)};
}

}  // namespace ascend_sim

ASCEND_SIM_CONVERSIONS_OF(float, float)
ASCEND_SIM_BOTH_WAYS(half, half, bfloat16, bfloat16_t)
ASCEND_SIM_IN_MODE(__float2half_ro, float, half, CAST_ODD)
ASCEND_SIM_IN_MODE(__float22half2_ro, float2, half2, CAST_ODD)
ASCEND_SIM_SAME_BITS(float, float, int, int32_t)
ASCEND_SIM_SAME_BITS(float, float, uint, uint32_t)

#define ASCEND_SIM_CONVERSIONS_OF_SHORT_FLOAT(name, T, Pair) \
    ASCEND_SIM_CONVERSIONS_OF(name, T) \
    ASCEND_SIM_IN_EACH_MODE(__float2##name, float, T) \
    ASCEND_SIM_IN_EACH_MODE(__float22##name##2, float2, Pair) \
    ASCEND_SIM_SAME_BITS(name, T, ushort, uint16_t) \
    ASCEND_SIM_SAME_BITS(name, T, short, int16_t) \
    constexpr T __float2##name(float value) { return value; } \
    constexpr float __##name##2float(T value) { return value; } \
    constexpr float2 __##name##22float2(Pair pair) { return {pair.x, pair.y}; } \
    constexpr Pair __floats2##name##2_rn(float x, float y) { return {x, y}; } \
    constexpr Pair __float2##name##2_rn(float value) { return {value, value}; } \
    constexpr Pair __##name##2##name##2(T value) { return {value, value}; } \
    constexpr Pair __halves2##name##2(T x, T y) { return {x, y}; } \
    constexpr Pair __lows2##name##2(Pair first, Pair second) { return {first.x, second.x}; } \
    constexpr Pair __highs2##name##2(Pair first, Pair second) { return {first.y, second.y}; } \
    constexpr Pair __low2##name##2(Pair pair) { return {pair.x, pair.x}; } \
    constexpr Pair __high2##name##2(Pair pair) { return {pair.y, pair.y}; } \
    constexpr Pair __lowhigh2highlow(Pair pair) { return {pair.y, pair.x}; } \
    constexpr T __low2##name(Pair pair) { return pair.x; } \
    constexpr T __high2##name(Pair pair) { return pair.y; } \
    constexpr float __low2float(Pair pair) { return pair.x; } \
    constexpr float __high2float(Pair pair) { return pair.y; }

ASCEND_SIM_CONVERSIONS_OF_SHORT_FLOAT(half, half, half2)
ASCEND_SIM_CONVERSIONS_OF_SHORT_FLOAT(bfloat16, bfloat16_t, bfloat16x2_t)
