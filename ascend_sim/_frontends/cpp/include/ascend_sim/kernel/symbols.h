// `dst = src0 + src1` and its kind, which work on the whole of a tensor.
#pragma once

#include "ascend_sim/kernel/arithmetic.h"
#include "ascend_sim/kernel/select.h"

namespace AscendC {

#define ASCEND_SIM_SYMBOL(symbol, ...) \
    template <typename T> \
    auto operator symbol(const LocalTensor<T>& src0, const LocalTensor<T>& src1) { \
        return ascend_sim::Assignment{[=](const auto& dst) { __VA_ARGS__; }}; \
    }
#define ASCEND_SIM_ARITHMETIC_SYMBOL(symbol, Name) \
    ASCEND_SIM_SYMBOL(symbol, Name(dst, src0, src1, dst.GetSize()))
#define ASCEND_SIM_COMPARISON_SYMBOL(symbol, mode) \
    ASCEND_SIM_SYMBOL(symbol, Compare(dst, src0, src1, CMPMODE::mode, src0.GetSize()))

ASCEND_SIM_ARITHMETIC_SYMBOL(+, Add)
ASCEND_SIM_ARITHMETIC_SYMBOL(-, Sub)
ASCEND_SIM_ARITHMETIC_SYMBOL(*, Mul)
ASCEND_SIM_ARITHMETIC_SYMBOL(/, Div)
ASCEND_SIM_ARITHMETIC_SYMBOL(&, And)
ASCEND_SIM_ARITHMETIC_SYMBOL(|, Or)
ASCEND_SIM_COMPARISON_SYMBOL(<, LT)
ASCEND_SIM_COMPARISON_SYMBOL(>, GT)
ASCEND_SIM_COMPARISON_SYMBOL(<=, LE)
ASCEND_SIM_COMPARISON_SYMBOL(>=, GE)
ASCEND_SIM_COMPARISON_SYMBOL(==, EQ)
ASCEND_SIM_COMPARISON_SYMBOL(!=, NE)

}  // namespace AscendC
