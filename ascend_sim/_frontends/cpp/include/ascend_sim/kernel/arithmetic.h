// Element-wise arithmetic and masks.
//
// Counts, repeats and strides are 64 bits wide, here and in every header, so that the engine sees
// a value that the vendor's narrower parameter would wrap around.
#pragma once

#include "ascend_sim/calls.h"
#include "ascend_sim/kernel/tensors.h"

ASCEND_SIM_BEGIN_UNHOOKED

namespace AscendC {

#define ASCEND_SIM_UNARY(Name, call) \
    template <typename T> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count) { \
        isa::call(dst, src, count); \
    } \
    template <typename T, bool isSetMask = true> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascend_sim::Mask mask, \
              int64_t repeatTime, const UnaryRepeatParams& repeatParams) { \
        isa::call(dst, src, mask, repeatTime, repeatParams, isSetMask); \
    }

// The second overload of each pair is for a narrower source, or for callers that name both types.
#define ASCEND_SIM_BINARY(Name, call) \
    template <typename T, bool isSetMask = true> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, \
              int64_t count) { \
        isa::call(dst, src0, src1, count, isSetMask); \
    } \
    template <typename T, bool isSetMask = true> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, \
              ascend_sim::Mask mask, int64_t repeatTime, const BinaryRepeatParams& repeatParams) { \
        isa::call(dst, src0, src1, mask, repeatTime, repeatParams, isSetMask); \
    } \
    template <typename T, typename U, bool isSetMask = true> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, \
              int64_t count) { \
        isa::call(dst, src0, src1, count, isSetMask); \
    } \
    template <typename T, typename U, bool isSetMask = true> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, \
              ascend_sim::Mask mask, int64_t repeatTime, const BinaryRepeatParams& repeatParams) { \
        isa::call(dst, src0, src1, mask, repeatTime, repeatParams, isSetMask); \
    }

#define ASCEND_SIM_WITH_SCALAR(Name, call) \
    template <typename T, bool isSetMask = true> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascend_sim::Number scalar, \
              int64_t count) { \
        isa::call(dst, src, scalar, count, isSetMask); \
    } \
    template <typename T, bool isSetMask = true> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascend_sim::Number scalar, \
              ascend_sim::Mask mask, int64_t repeatTime, const UnaryRepeatParams& repeatParams) { \
        isa::call(dst, src, scalar, mask, repeatTime, repeatParams, isSetMask); \
    } \
    template <typename T, typename U, bool isSetMask = true> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, ascend_sim::Number scalar, \
              int64_t count) { \
        isa::call(dst, src, scalar, count, isSetMask); \
    } \
    template <typename T, typename U, bool isSetMask = true> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, ascend_sim::Number scalar, \
              ascend_sim::Mask mask, int64_t repeatTime, const UnaryRepeatParams& repeatParams) { \
        isa::call(dst, src, scalar, mask, repeatTime, repeatParams, isSetMask); \
    }

ASCEND_SIM_EACH_UNARY(ASCEND_SIM_UNARY)
ASCEND_SIM_EACH_BINARY(ASCEND_SIM_BINARY)
ASCEND_SIM_EACH_WITH_SCALAR(ASCEND_SIM_WITH_SCALAR)
ASCEND_SIM_BINARY(MulAddRelu, fused_mul_add_relu)

template <typename T, bool isSetMask = true>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascend_sim::Number scalar,
                ascend_sim::Mask mask, int64_t repeatTime, const UnaryRepeatParams& repeatParams,
                bool roundEn) {
    isa::shift_right(dst, src, scalar, mask, repeatTime, repeatParams, isSetMask, roundEn);
}

#define ASCEND_SIM_NARROWING(Name, call) \
    template <typename T, typename U> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, \
              int64_t count) { \
        isa::call(dst, src0, src1, count); \
    } \
    template <typename T, typename U, bool isSetMask = true> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, \
              ascend_sim::Mask mask, int64_t repeatTime, const BinaryRepeatParams& repeatParams) { \
        isa::call(dst, src0, src1, mask, repeatTime, repeatParams, isSetMask); \
    }

ASCEND_SIM_NARROWING(AddReluCast, add_relu_cast)
ASCEND_SIM_NARROWING(SubReluCast, sub_relu_cast)
ASCEND_SIM_NARROWING(MulCast, mul_cast)
ASCEND_SIM_NARROWING(AddDeqRelu, add_deq_relu)

template <typename T>
void Duplicate(const LocalTensor<T>& dst, ascend_sim::Number scalar, int64_t count) {
    isa::duplicate(dst, scalar, count);
}

template <typename T, bool isSetMask = true>
void Duplicate(const LocalTensor<T>& dst, ascend_sim::Number scalar, ascend_sim::Mask mask,
               int64_t repeatTime, int64_t dstBlockStride, int64_t dstRepeatStride) {
    isa::duplicate(dst, scalar, mask, repeatTime, dstBlockStride, dstRepeatStride, isSetMask);
}

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(uint64_t maskHigh, uint64_t maskLow) {
    isa::set_vector_mask(static_cast<int64_t>(maskHigh), static_cast<int64_t>(maskLow),
                         ascend_sim::dtype_of<T>, mode);
}

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(int64_t len) {
    isa::set_vector_mask(len, ascend_sim::dtype_of<T>, mode);
}

template <typename T, typename U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode roundMode,
          int64_t count) {
    isa::cast(dst, src, roundMode, count);
}

template <typename T, typename U, bool isSetMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode roundMode,
          ascend_sim::Mask mask, int64_t repeatTime, const UnaryRepeatParams& repeatParams) {
    isa::cast(dst, src, roundMode, mask, repeatTime, repeatParams, isSetMask);
}

}  // namespace AscendC

ASCEND_SIM_END_UNHOOKED
