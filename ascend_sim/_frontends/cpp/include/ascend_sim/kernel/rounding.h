// Conversions of one number, in each rounding mode.
#pragma once

#include <math.h>

#include "ascend_sim/kernel/enums.h"
#include "ascend_sim/kernel/traits.h"

ASCEND_SIM_BEGIN_UNHOOKED

namespace ascend_sim {

inline long double whole_number(long double value, AscendC::RoundMode mode) {
    switch (mode) {
        case AscendC::RoundMode::CAST_FLOOR:
            return floorl(value);
        case AscendC::RoundMode::CAST_CEIL:
            return ceill(value);
        case AscendC::RoundMode::CAST_ROUND:
            return roundl(value);
        case AscendC::RoundMode::CAST_TRUNC:
            return truncl(value);
        default:
            return nearbyintl(value);
    }
}

// Rounds to a narrower float, by choosing between the two that lie around the value.
template <typename To>
To narrowed(long double value, AscendC::RoundMode mode) {
    using Bits = std::conditional_t<sizeof(To) == 2, uint16_t, uint32_t>;
    const auto size_of = [](Bits bits) { return fabsl(__builtin_bit_cast(To, bits)); };
    const auto nearest = __builtin_bit_cast(Bits, static_cast<To>(value));
    const long double size = fabsl(value);
    if (isnan(value) || size_of(nearest) == size) {
        return __builtin_bit_cast(To, nearest);
    }
    const Bits inward = size_of(nearest) > size ? nearest - 1 : nearest;
    bool is_outward = nearest != inward;
    if (mode == AscendC::RoundMode::CAST_FLOOR || mode == AscendC::RoundMode::CAST_CEIL) {
        is_outward = (value < 0) == (mode == AscendC::RoundMode::CAST_FLOOR);
    } else if (mode == AscendC::RoundMode::CAST_TRUNC || mode == AscendC::RoundMode::CAST_ODD) {
        is_outward = mode == AscendC::RoundMode::CAST_ODD && inward % 2 == 0;
    } else if (mode == AscendC::RoundMode::CAST_ROUND) {
        is_outward = is_outward || size - size_of(inward) == size_of(inward + 1) - size;
    }
    return __builtin_bit_cast(To, static_cast<Bits>(inward + is_outward));
}

// An integer always saturates. A float that keeps its type is rounded to a whole number.
template <typename To, typename From,
          std::enable_if_t<std::is_convertible_v<From, float>, bool> = true>
To converted(From number, AscendC::RoundMode mode, bool saturates) {
    auto value = static_cast<long double>(number);
    if (std::is_integral_v<To> || std::is_same_v<To, From>) {
        value = whole_number(value, mode);
    }
    if (std::is_integral_v<To> || saturates) {
        using Limits = std::numeric_limits<To>;
        value = isnan(value) ? 0 : fminl(fmaxl(value, Limits::lowest()), Limits::max());
    }
    if constexpr (std::is_integral_v<To> || sizeof(To) > sizeof(float)) {
        return static_cast<To>(value);
    } else {
        return narrowed<To>(value, mode);
    }
}

}  // namespace ascend_sim

ASCEND_SIM_END_UNHOOKED
