// The 16-bit floats of scalar code. Arithmetic on them is done in float, as the scalar unit does.
#pragma once

#include <stdint.h>

#include <type_traits>

namespace ascend_sim {

template <int exponent_bits>
class Float16 {
public:
    Float16() = default;

    template <typename T, std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>, int> = 0>
    constexpr Float16(T value) : bits_(encode(static_cast<double>(value))) {}

    template <int other_bits>
    constexpr Float16(Float16<other_bits> value) : bits_(encode(static_cast<float>(value))) {}

    constexpr operator float() const {
        const uint32_t sign = static_cast<uint32_t>(bits_ & SIGN) << 16;
        const uint32_t magnitude = bits_ & ~SIGN;
        uint32_t wide = magnitude << (23 - FRACTION_BITS);
        if (magnitude >= INFINITE) {
            wide |= 0x7F800000;
        } else if (magnitude >> FRACTION_BITS != 0 || BIAS == 127) {
            wide += static_cast<uint32_t>(127 - BIAS) << 23;
        } else {
            wide = __builtin_bit_cast(uint32_t, static_cast<float>(magnitude) * 0x1p-24F);
        }
        return __builtin_bit_cast(float, sign | wide);
    }

    // Threads use volatile pointers. As templates, these leave the type trivial to copy.
    template <typename Self, std::enable_if_t<std::is_same_v<Self, volatile Float16>, int> = 0>
    Float16(const Self& other) : bits_(other.bits_) {}

    template <typename = void>
    void operator=(Float16 value) volatile {  // NOLINT(misc-unconventional-assign-operator)
        bits_ = value.bits_;
    }

    template <typename = void>
    operator float() const volatile {
        return Float16(*this);
    }

    constexpr Float16 operator-() const {
        Float16 negated = *this;
        negated.bits_ ^= SIGN;
        return negated;
    }

    constexpr Float16& operator+=(float other) { return *this = *this + other; }
    constexpr Float16& operator-=(float other) { return *this = *this - other; }
    constexpr Float16& operator*=(float other) { return *this = *this * other; }
    constexpr Float16& operator/=(float other) { return *this = *this / other; }

private:
    static constexpr int FRACTION_BITS = 15 - exponent_bits;
    static constexpr int BIAS = (1 << (exponent_bits - 1)) - 1;
    static constexpr uint32_t SIGN = 0x8000;
    static constexpr uint32_t INFINITE = ((1U << exponent_bits) - 1) << FRACTION_BITS;

    // Rounds to nearest, ties to even.
    static constexpr uint16_t encode(double value) {
        const auto wide = __builtin_bit_cast(uint64_t, value);
        const uint64_t sign = wide >> 48 & SIGN;
        if (value != value) {
            return sign | INFINITE | 1U << (FRACTION_BITS - 1);
        }
        const int exponent = static_cast<int>(wide >> 52 & 0x7FF) - 1023 + BIAS;
        const int dropped = 52 - FRACTION_BITS + (exponent < 1 ? 1 - exponent : 0);
        if (dropped > 53) {
            return sign;
        }
        const uint64_t significand = (wide & ((1ULL << 52) - 1)) | 1ULL << 52;
        const uint64_t nudge = (1ULL << (dropped - 1)) - 1 + (significand >> dropped & 1);
        // The significand's leading bit adds one to the exponent, as does a carry.
        const uint64_t lower = exponent < 1 ? 0 : exponent - 1;
        const uint64_t magnitude = (lower << FRACTION_BITS) + ((significand + nudge) >> dropped);
        return sign | (magnitude < INFINITE ? magnitude : INFINITE);
    }

    uint16_t bits_;
};

#if __NPU_ARCH__ == 3510
// 950 has arithmetic in 16 bits.
#define ASCEND_SIM_IN_16_BITS(op) \
    template <int exponent_bits> \
    constexpr Float16<exponent_bits> operator op(Float16<exponent_bits> first, \
                                                 Float16<exponent_bits> second) { \
        return static_cast<float>(first) op static_cast<float>(second); \
    }

ASCEND_SIM_IN_16_BITS(+)
ASCEND_SIM_IN_16_BITS(-)
ASCEND_SIM_IN_16_BITS(*)
ASCEND_SIM_IN_16_BITS(/)
#endif

// An element that scalar code can only move.
template <typename Storage, int kind>
struct Opaque {
    Storage bits;
};

}  // namespace ascend_sim

using half = ascend_sim::Float16<5>;
using bfloat16_t = ascend_sim::Float16<8>;
using float16_t = half;
using float32_t = float;
using hifloat8_t = ascend_sim::Opaque<uint8_t, 0>;
using fp8_e5m2_t = ascend_sim::Opaque<uint8_t, 1>;
using fp8_e4m3fn_t = ascend_sim::Opaque<uint8_t, 2>;
using fp4x2_e2m1_t = ascend_sim::Opaque<uint8_t, 3>;
using fp4x2_e1m2_t = ascend_sim::Opaque<uint8_t, 4>;
using int4b_t = ascend_sim::Opaque<int8_t, 5>;
using int4x2_t = ascend_sim::Opaque<uint8_t, 6>;
using fp8_e8m0_t = ascend_sim::Opaque<uint8_t, 7>;
using float8_e8m0_t = fp8_e8m0_t;
using float4_e2m1x2_t = fp4x2_e2m1_t;
using float4_e1m2x2_t = fp4x2_e1m2_t;
using float8_e5m2_t = fp8_e5m2_t;
using float8_e4m3_t = fp8_e4m3fn_t;
