// The functions of floats and integers that threads have beyond those of the host's C library.
//
// They are templates so that a newer library may have them too.
#pragma once

#include <math.h>

#include "ascend_sim/kernel/scalars.h"

#define ASCRT_INF_F __builtin_inff()
#define ASCRT_NAN_F __builtin_nanf("")
#define ASCRT_MAX_NORMAL_F FLT_MAX
#define ASCRT_MIN_DENORM_F 0x1p-149F
#define ASCRT_NEG_ZERO_F (-0.0F)
#define ASCRT_ZERO_F 0.0F
#define ASCRT_ONE_F 1.0F
#define ASCRT_PI_F static_cast<float>(M_PI)
#define ASCRT_PIO2_F static_cast<float>(M_PI_2)
#define ASCRT_PIO4_F static_cast<float>(M_PI_4)
#define ASCRT_2_OVER_PI_F static_cast<float>(M_2_PI)
#define ASCRT_SQRT_TWO_F static_cast<float>(M_SQRT2)
#define ASCRT_SQRT_HALF_F static_cast<float>(M_SQRT1_2)
#define ASCRT_L2E_F static_cast<float>(M_LOG2E)
#define ASCRT_LGE_F static_cast<float>(M_LOG10E)
#define ASCRT_LN2_F static_cast<float>(M_LN2)
#define ASCRT_LNT_F static_cast<float>(M_LN10)

#define ASCEND_SIM_FORMULA(Result, name, parameters, ...) \
    template <typename = void> \
    Result name parameters { \
        return static_cast<Result>(__VA_ARGS__); \
    }

namespace ascend_sim {

inline double sine_of_half_turns(double turns) {
    const double reduced = remainder(turns, 2);
    const double folded = fabs(reduced) > 0.5 ? copysign(1, reduced) - reduced : reduced;
    return folded == 0 ? copysign(0, turns) : sin(M_PI * folded);
}

inline double cosine_of_half_turns(double turns) {
    return sin(M_PI * (0.5 - fabs(remainder(turns, 2))));
}

// Solves erfc(x) = value by bisection, which is slow and has no weak spot.
inline double inverse_erfc(double value) {
    if (!(value > 0 && value < 2)) {
        return value == 0 ? INFINITY : value == 2 ? -INFINITY : NAN;
    }
    double low = -28;
    double high = 28;
    for (int step = 0; step < 64; ++step) {
        const double middle = (low + high) / 2;
        (erfc(middle) > value ? low : high) = middle;
    }
    return high;
}

inline double inverse_erf(double value) {
    return fabs(value) < 1e-5 ? value / M_2_SQRTPI : copysign(inverse_erfc(1 - fabs(value)), value);
}

inline double scaled_erfc(double x) {
    const double term = 1 / (2 * x * x);
    return x < 25 ? exp(x * x) * erfc(x) : M_2_SQRTPI / (2 * x) * (1 - term + 3 * term * term);
}

inline double modified_bessel(int order, double x) {
    double term = order == 0 ? 1 : x / 2;
    double sum = term;
    for (int index = 1; fabs(term) > 1e-17 * fabs(sum) && !isinf(sum); ++index) {
        term *= x * x / (4.0 * index * (index + order));
        sum += term;
    }
    return sum;
}

inline double length_of(int count, const float* parts) {
    double length = 0;
    for (int index = 0; index < count; ++index) {
        length = hypot(length, static_cast<double>(parts[index]));
    }
    return length;
}

template <typename T>
T reversed_bits(T value) {
    T reversed = 0;
    for (size_t bit = 0; bit < 8 * sizeof(T); ++bit) {
        reversed = reversed << 1 | (value >> bit & 1);
    }
    return reversed;
}

inline uint32_t picked_bytes(uint64_t bytes, uint32_t choices) {
    uint32_t picked = 0;
    for (int index = 0; index < 4; ++index) {
        picked |= (bytes >> 8 * (choices >> 4 * index & 7) & 0xFF) << 8 * index;
    }
    return picked;
}

}  // namespace ascend_sim

ASCEND_SIM_FORMULA(float, rsqrtf, (float x), 1 / sqrt(double{x}))
ASCEND_SIM_FORMULA(float, rcbrtf, (float x), 1 / cbrt(double{x}))
ASCEND_SIM_FORMULA(float, fdividef, (float x, float y), x / y)
ASCEND_SIM_FORMULA(float, __fdividef, (float x, float y), x / y)
ASCEND_SIM_FORMULA(float, __saturatef, (float x), fminf(fmaxf(x, 0), 1))
ASCEND_SIM_FORMULA(float, sinpif, (float x), ascend_sim::sine_of_half_turns(x))
ASCEND_SIM_FORMULA(float, cospif, (float x), ascend_sim::cosine_of_half_turns(x))
ASCEND_SIM_FORMULA(float, tanpif, (float x),
                   ascend_sim::sine_of_half_turns(x) / ascend_sim::cosine_of_half_turns(x))
ASCEND_SIM_FORMULA(void, sincospif, (float x, float* sine, float* cosine), *sine = sinpif(x),
                   *cosine = cospif(x))
ASCEND_SIM_FORMULA(float, erfinvf, (float x), ascend_sim::inverse_erf(x))
ASCEND_SIM_FORMULA(float, erfcinvf, (float x), ascend_sim::inverse_erfc(x))
ASCEND_SIM_FORMULA(float, erfcxf, (float x), ascend_sim::scaled_erfc(x))
ASCEND_SIM_FORMULA(float, normcdff, (float x), erfc(-M_SQRT1_2* x) / 2)
ASCEND_SIM_FORMULA(float, normcdfinvf, (float x), -M_SQRT2* ascend_sim::inverse_erfc(2.0 * x))
ASCEND_SIM_FORMULA(float, cyl_bessel_i0f, (float x), ascend_sim::modified_bessel(0, x))
ASCEND_SIM_FORMULA(float, cyl_bessel_i1f, (float x), ascend_sim::modified_bessel(1, x))
ASCEND_SIM_FORMULA(float, normf, (int count, const float* parts),
                   ascend_sim::length_of(count, parts))
ASCEND_SIM_FORMULA(float, norm3df, (float x, float y, float z), hypot(hypot(double{x}, y), z))
ASCEND_SIM_FORMULA(float, norm4df, (float x, float y, float z, float w),
                   hypot(hypot(double{x}, y), hypot(double{z}, w)))
ASCEND_SIM_FORMULA(float, rhypotf, (float x, float y), 1 / hypot(double{x}, y))
ASCEND_SIM_FORMULA(float, rnormf, (int count, const float* parts), 1 / normf(count, parts))
ASCEND_SIM_FORMULA(float, rnorm3df, (float x, float y, float z), 1 / norm3df(x, y, z))
ASCEND_SIM_FORMULA(float, rnorm4df, (float x, float y, float z, float w), 1 / norm4df(x, y, z, w))

ASCEND_SIM_FORMULA(int32_t, __mulhi, (int32_t x, int32_t y), int64_t{x} * y >> 32)
ASCEND_SIM_FORMULA(uint32_t, __umulhi, (uint32_t x, uint32_t y), uint64_t{x} * y >> 32)
ASCEND_SIM_FORMULA(int64_t, __mul64hi, (int64_t x, int64_t y), __int128_t{x} * y >> 64)
ASCEND_SIM_FORMULA(uint64_t, __umul64hi, (uint64_t x, uint64_t y), __uint128_t{x} * y >> 64)
ASCEND_SIM_FORMULA(int64_t, __mul_i32toi64, (int32_t x, int32_t y), int64_t{x} * y)
ASCEND_SIM_FORMULA(int32_t, __mul24, (int32_t x, int32_t y), int64_t{x << 8 >> 8} * (y << 8 >> 8))
ASCEND_SIM_FORMULA(uint32_t, __umul24, (uint32_t x, uint32_t y), (x & 0xFFFFFF) * (y & 0xFFFFFF))
ASCEND_SIM_FORMULA(int32_t, __hadd, (int32_t x, int32_t y), (int64_t{x} + y) >> 1)
ASCEND_SIM_FORMULA(int32_t, __rhadd, (int32_t x, int32_t y), (int64_t{x} + y + 1) >> 1)
ASCEND_SIM_FORMULA(uint32_t, __uhadd, (uint32_t x, uint32_t y), (uint64_t{x} + y) >> 1)
ASCEND_SIM_FORMULA(uint32_t, __urhadd, (uint32_t x, uint32_t y), (uint64_t{x} + y + 1) >> 1)
ASCEND_SIM_FORMULA(uint32_t, __sad, (int32_t x, int32_t y, uint32_t z), labs(int64_t{x} - y) + z)
ASCEND_SIM_FORMULA(uint32_t, __usad, (uint32_t x, uint32_t y, uint32_t z), labs(int64_t{x} - y) + z)
ASCEND_SIM_FORMULA(uint32_t, __byte_perm, (uint32_t x, uint32_t y, uint32_t choices),
                   ascend_sim::picked_bytes(uint64_t{y} << 32 | x, choices))
ASCEND_SIM_FORMULA(uint32_t, umin, (uint32_t x, uint32_t y), min(x, y))
ASCEND_SIM_FORMULA(uint32_t, umax, (uint32_t x, uint32_t y), max(x, y))
ASCEND_SIM_FORMULA(int64_t, llmin, (int64_t x, int64_t y), min(x, y))
ASCEND_SIM_FORMULA(int64_t, llmax, (int64_t x, int64_t y), max(x, y))
ASCEND_SIM_FORMULA(uint64_t, ullmin, (uint64_t x, uint64_t y), min(x, y))
ASCEND_SIM_FORMULA(uint64_t, ullmax, (uint64_t x, uint64_t y), max(x, y))

template <typename T>
int32_t __popc(T value) {
    return __builtin_popcountll(static_cast<std::make_unsigned_t<T>>(value));
}

template <typename T>
int32_t __ffs(T value) {
    return __builtin_ffsll(value);
}

template <typename T>
int32_t __clz(T value) {
    return AscendC::CountLeadingZero(static_cast<std::make_unsigned_t<T>>(value)) - 64 +
           8 * sizeof(T);
}

template <typename T>
T __brev(T value) {
    return ascend_sim::reversed_bits<std::make_unsigned_t<T>>(value);
}
