// The vendor's exact signatures, for kernels that pass a call as a function pointer.
//
// Each overload is viable only for the very types that it names, so no other argument is narrowed.
#pragma once

#include "ascend_sim/kernel/arithmetic.h"

namespace ascend_sim {

template <typename Given, typename Wanted>
using Exactly = std::enable_if_t<std::is_same_v<Given, Wanted>, int>;

}  // namespace ascend_sim

namespace AscendC {

#define ASCEND_SIM_SIGNATURE(Parameter, Wanted) \
    template <typename T, bool isSetMask = true, typename Parameter, \
              ascend_sim::Exactly<Parameter, Wanted> = 0>

#define ASCEND_SIM_UNARY_SIGNATURES(Name, call) \
    ASCEND_SIM_SIGNATURE(Count, const int32_t&) \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, Count count) { \
        isa::call(dst, src, count); \
    }

#define ASCEND_SIM_BINARY_SIGNATURES(Name, call) \
    ASCEND_SIM_SIGNATURE(Count, const int32_t&) \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, \
              Count count) { \
        isa::call(dst, src0, src1, count, isSetMask); \
    } \
    template <typename T, bool isSetMask = true, typename Lanes, typename Repeats, \
              ascend_sim::Exactly<void(Lanes, Repeats), void(uint64_t, uint8_t)> = 0> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, \
              Lanes mask, Repeats repeatTime, const BinaryRepeatParams& repeatParams) { \
        isa::call(dst, src0, src1, mask, repeatTime, repeatParams, isSetMask); \
    }

#define ASCEND_SIM_WITH_SCALAR_SIGNATURES(Name, call) \
    ASCEND_SIM_SIGNATURE(Count, const int32_t&) \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& scalar, \
              Count count) { \
        isa::call(dst, src, scalar, count, isSetMask); \
    }

ASCEND_SIM_EACH_UNARY(ASCEND_SIM_UNARY_SIGNATURES)
ASCEND_SIM_EACH_BINARY(ASCEND_SIM_BINARY_SIGNATURES)
ASCEND_SIM_EACH_WITH_SCALAR(ASCEND_SIM_WITH_SCALAR_SIGNATURES)

}  // namespace AscendC
