// Short vectors: two or four elements, which a thread moves as one.
#pragma once

#include "ascend_sim/kernel/half.h"

namespace ascend_sim {

template <typename T>
struct alignas(2 * sizeof(T)) Two {
    T x;
    T y;
};

template <typename T>
struct alignas(4 * sizeof(T)) Four {
    T x;
    T y;
    T z;
    T w;
};

}  // namespace ascend_sim

#define ASCEND_SIM_PAIR_OF(name, T) \
    using name = ascend_sim::Two<T>; \
    constexpr name make_##name(T x, T y) { return {x, y}; }
#define ASCEND_SIM_VECTORS_OF(name, T) \
    ASCEND_SIM_PAIR_OF(name##2, T) \
    using name##4 = ascend_sim::Four<T>; \
    constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

ASCEND_SIM_VECTORS_OF(char, signed char)
ASCEND_SIM_VECTORS_OF(uchar, unsigned char)
ASCEND_SIM_VECTORS_OF(short, short)
ASCEND_SIM_VECTORS_OF(ushort, unsigned short)
ASCEND_SIM_VECTORS_OF(int, int)
ASCEND_SIM_VECTORS_OF(uint, unsigned int)
ASCEND_SIM_VECTORS_OF(long, long)
ASCEND_SIM_VECTORS_OF(ulong, unsigned long)
ASCEND_SIM_VECTORS_OF(longlong, long long)
ASCEND_SIM_VECTORS_OF(ulonglong, unsigned long long)
ASCEND_SIM_VECTORS_OF(float, float)
ASCEND_SIM_PAIR_OF(half2, half)
ASCEND_SIM_PAIR_OF(bfloat162, bfloat16_t)
using bfloat16x2_t = bfloat162;

#define ASCEND_SIM_PAIRWISE(op) \
    template <typename T> \
    constexpr Two<T> operator op(Two<T> first, Two<T> second) { \
        return {static_cast<T>(first.x op second.x), static_cast<T>(first.y op second.y)}; \
    }

namespace ascend_sim {

ASCEND_SIM_PAIRWISE(+)
ASCEND_SIM_PAIRWISE(-)
ASCEND_SIM_PAIRWISE(*)
ASCEND_SIM_PAIRWISE(/)

}  // namespace ascend_sim
