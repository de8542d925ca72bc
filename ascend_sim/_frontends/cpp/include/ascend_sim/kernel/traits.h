// Ascend C's standard library and type traits.
#pragma once

#include <limits>
#include <tuple>
#include <type_traits>
#include <utility>

#include "ascend_sim/kernel/elements.h"

namespace AscendC {

namespace Std {

using namespace std;

template <typename T, typename U>
constexpr T min(const T first, const U second) {
    return second < first ? second : first;
}

template <typename T, typename U>
constexpr T max(const T first, const U second) {
    return first < second ? second : first;
}

template <typename T>
constexpr T abs(const T value) {
    return value < T{0} ? -value : value;
}

template <typename T>
T sqrt(const T value) {
    return static_cast<T>(__builtin_sqrt(value));
}

template <typename T, typename... Ts>
constexpr bool is_one_of_v = (std::is_same_v<T, Ts> || ...);

template <typename T, typename... Ts>
struct is_one_of : std::bool_constant<is_one_of_v<T, Ts...>> {};

template <typename T>
struct is_floating_point : is_one_of<std::remove_cv_t<T>, half, bfloat16_t, float, double> {};

template <typename T>
constexpr bool is_floating_point_v = is_floating_point<T>::value;

template <typename... Ts>
constexpr bool always_false_v = false;

template <size_t value>
using Int = std::integral_constant<size_t, value>;

}  // namespace Std

template <typename T, typename U>
struct IsSameType : std::is_same<T, U> {};

template <bool condition, typename T, typename F>
struct Conditional : std::conditional<condition, T, F> {};

template <typename T, typename... Ts>
constexpr bool SupportType() {
    return Std::is_one_of_v<T, Ts...>;
}

}  // namespace AscendC

namespace std {

template <int exponent_bits>
struct numeric_limits<ascend_sim::Float16<exponent_bits>> {
    using T = ascend_sim::Float16<exponent_bits>;

    static constexpr bool is_specialized = true;
    static constexpr bool is_signed = true;
    static constexpr bool is_integer = false;
    static constexpr bool has_infinity = true;
    static constexpr int digits = 16 - exponent_bits;

    static constexpr T min() { return from_bits(ONE_EXPONENT); }
    static constexpr T max() { return from_bits(INFINITE - 1); }
    static constexpr T lowest() { return -max(); }
    static constexpr T epsilon() { return 1.0 / ONE_EXPONENT; }
    static constexpr T denorm_min() { return from_bits(1); }
    static constexpr T infinity() { return from_bits(INFINITE); }
    static constexpr T quiet_NaN() { return from_bits(INFINITE | ONE_EXPONENT / 2); }
    static constexpr T signaling_NaN() { return from_bits(INFINITE | ONE_EXPONENT / 4); }

private:
    static constexpr uint16_t ONE_EXPONENT = 1 << (digits - 1);
    static constexpr uint16_t INFINITE = 0x8000 - ONE_EXPONENT;

    static constexpr T from_bits(uint16_t bits) { return __builtin_bit_cast(T, bits); }
};

}  // namespace std
