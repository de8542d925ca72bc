// A thread's functions of 16-bit floats, and of pairs of them. Each rounds once, from float.
#pragma once

#include "ascend_sim/simt/maths.h"
#include "ascend_sim/simt/vectors.h"

namespace ascend_sim {

template <int bits>
using ShortPair = Two<Float16<bits>>;

}  // namespace ascend_sim

#define ASCEND_SIM_OF_ONE(name, pairwise, formula) \
    template <int bits> \
    ascend_sim::Float16<bits> name(ascend_sim::Float16<bits> value) { \
        const float x = value; \
        return formula; \
    } \
    template <int bits> \
    ascend_sim::ShortPair<bits> pairwise(ascend_sim::ShortPair<bits> pair) { \
        return {name(pair.x), name(pair.y)}; \
    }
#define ASCEND_SIM_OF_TWO(Result, name, pairwise, formula) \
    template <int bits> \
    Result name(ascend_sim::Float16<bits> first, ascend_sim::Float16<bits> second) { \
        const float x = first; \
        const float y = second; \
        return formula; \
    } \
    template <int bits> \
    ascend_sim::ShortPair<bits> pairwise(ascend_sim::ShortPair<bits> first, \
                                         ascend_sim::ShortPair<bits> second) { \
        return {name(first.x, second.x), name(first.y, second.y)}; \
    }
#define ASCEND_SIM_OF_THREE(name, pairwise, formula) \
    template <int bits, typename T = ascend_sim::Float16<bits>> \
    T name(ascend_sim::Float16<bits> x, ascend_sim::Float16<bits> y, \
           ascend_sim::Float16<bits> z) { \
        const double sum = double{x} * double{y} + double{z}; \
        return formula; \
    } \
    template <int bits, typename Pair = ascend_sim::ShortPair<bits>> \
    Pair pairwise(ascend_sim::ShortPair<bits> x, Pair y, Pair z) { \
        return {name(x.x, y.x, z.x), name(x.y, y.y, z.y)}; \
    }
#define ASCEND_SIM_FUNCTION(name, formula) ASCEND_SIM_OF_ONE(h##name, h2##name, formula)
#define ASCEND_SIM_ARITHMETIC(name, pairwise, formula) \
    ASCEND_SIM_OF_TWO(ascend_sim::Float16<bits>, name, pairwise, formula)
#define ASCEND_SIM_COMPARISON(name, formula) \
    ASCEND_SIM_OF_TWO(bool, __h##name, __h##name##x2, formula) \
    template <int bits> \
    bool __hb##name##x2(ascend_sim::ShortPair<bits> first, ascend_sim::ShortPair<bits> second) { \
        return __h##name(first.x, second.x) && __h##name(first.y, second.y); \
    } \
    template <int bits> \
    uint32_t __h##name##x2_mask(ascend_sim::ShortPair<bits> first, \
                                ascend_sim::ShortPair<bits> second) { \
        return 0xFFFFU * __h##name(first.x, second.x) | \
               0xFFFF0000U * __h##name(first.y, second.y); \
    }
#define ASCEND_SIM_COMPARISONS(name, formula) \
    ASCEND_SIM_COMPARISON(name, formula) \
    ASCEND_SIM_COMPARISON(name##u, (formula) || isunordered(x, y))

ASCEND_SIM_FUNCTION(exp, expf(x))
ASCEND_SIM_FUNCTION(exp2, exp2f(x))
ASCEND_SIM_FUNCTION(exp10, powf(10, x))
ASCEND_SIM_FUNCTION(log, logf(x))
ASCEND_SIM_FUNCTION(log2, log2f(x))
ASCEND_SIM_FUNCTION(log10, log10f(x))
ASCEND_SIM_FUNCTION(sin, sinf(x))
ASCEND_SIM_FUNCTION(cos, cosf(x))
ASCEND_SIM_FUNCTION(tanh, tanhf(x))
ASCEND_SIM_FUNCTION(sqrt, sqrtf(x))
ASCEND_SIM_FUNCTION(rsqrt, rsqrtf(x))
ASCEND_SIM_FUNCTION(rcp, 1 / x)
ASCEND_SIM_FUNCTION(rint, rintf(x))
ASCEND_SIM_FUNCTION(floor, floorf(x))
ASCEND_SIM_FUNCTION(ceil, ceilf(x))
ASCEND_SIM_FUNCTION(trunc, truncf(x))
ASCEND_SIM_OF_ONE(__habs, __habsx2, fabsf(x))
ASCEND_SIM_OF_ONE(__hneg, __hnegx2, -x)

ASCEND_SIM_ARITHMETIC(__hadd, __haddx2, x + y)
ASCEND_SIM_ARITHMETIC(__hsub, __hsubx2, x - y)
ASCEND_SIM_ARITHMETIC(__hmul, __hmulx2, (x * y))
ASCEND_SIM_ARITHMETIC(__hdiv, __hdivx2, x / y)
ASCEND_SIM_ARITHMETIC(__hmax, __hmaxx2, fmaxf(x, y))
ASCEND_SIM_ARITHMETIC(__hmin, __hminx2, fminf(x, y))
ASCEND_SIM_ARITHMETIC(__hmax_nan, __hmaxx2_nan, isunordered(x, y) ? NAN : fmaxf(x, y))
ASCEND_SIM_ARITHMETIC(__hmin_nan, __hminx2_nan, isunordered(x, y) ? NAN : fminf(x, y))
ASCEND_SIM_OF_THREE(__hfma, __hfmax2, sum)
ASCEND_SIM_OF_THREE(__hfma_relu, __hfmax2_relu, sum < 0 ? 0 : sum)

ASCEND_SIM_COMPARISONS(eq, x == y)
ASCEND_SIM_COMPARISONS(ne, islessgreater(x, y))
ASCEND_SIM_COMPARISONS(lt, x < y)
ASCEND_SIM_COMPARISONS(le, x <= y)
ASCEND_SIM_COMPARISONS(gt, x > y)
ASCEND_SIM_COMPARISONS(ge, x >= y)

inline bool __hisnan(float value) { return isnan(value); }
inline bool __hisinf(float value) { return isinf(value); }

template <int bits>
ascend_sim::ShortPair<bits> __isnanx2(ascend_sim::ShortPair<bits> pair) {
    return {__hisnan(pair.x), __hisnan(pair.y)};
}

// Multiplies two complex numbers, and adds a third.
template <int bits, typename Pair = ascend_sim::ShortPair<bits>>
Pair __hcmadd(ascend_sim::ShortPair<bits> x, Pair y, Pair z) {
    return {__hfma(-x.y, y.y, __hfma(x.x, y.x, z.x)), __hfma(x.x, y.y, __hfma(x.y, y.x, z.y))};
}
