// Compare and Select.
#pragma once

#include "ascend_sim/kernel/tensors.h"

namespace AscendC {

template <typename T, typename U>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
             CMPMODE cmpMode, int64_t count) {
    isa::compare(dst, src0, src1, cmpMode, count);
}

template <typename T, typename U, bool isSetMask = true>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
             CMPMODE cmpMode, ascend_sim::Mask mask, int64_t repeatTime,
             const BinaryRepeatParams& repeatParams) {
    isa::compare(dst, src0, src1, cmpMode, mask, repeatTime, repeatParams, isSetMask);
}

#define ASCEND_SIM_COMPARE_SCALAR(Name) \
    template <typename T, typename U> \
    void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src0, ascend_sim::Number src1, \
              CMPMODE cmpMode, int64_t count) { \
        isa::compare_scalar(dst, src0, src1, cmpMode, count); \
    } \
    template <typename T, typename U, bool isSetMask = true> \
    void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src0, ascend_sim::Number src1, \
              CMPMODE cmpMode, ascend_sim::Mask mask, int64_t repeatTime, \
              const UnaryRepeatParams& repeatParams) { \
        isa::compare_scalar(dst, src0, src1, cmpMode, mask, repeatTime, repeatParams, isSetMask); \
    }

ASCEND_SIM_COMPARE_SCALAR(CompareScalar)
ASCEND_SIM_COMPARE_SCALAR(Compares)

#define ASCEND_SIM_SELECT(Source) \
    template <typename T, typename U> \
    void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, \
                const LocalTensor<T>& src0, const Source& src1, SELMODE selMode, int64_t count) { \
        isa::select(dst, selMask, src0, src1, selMode, count); \
    } \
    template <typename T, typename U, bool isSetMask = true> \
    void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, \
                const LocalTensor<T>& src0, const Source& src1, SELMODE selMode, \
                ascend_sim::Mask mask, int64_t repeatTime, \
                const BinaryRepeatParams& repeatParams) { \
        isa::select(dst, selMask, src0, src1, selMode, mask, repeatTime, repeatParams, isSetMask); \
    }

ASCEND_SIM_SELECT(LocalTensor<T>)
ASCEND_SIM_SELECT(ascend_sim::Number)

// These use the compare register.
template <typename T, bool isSetMask = true>
void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE cmpMode,
             ascend_sim::Mask mask, const BinaryRepeatParams& repeatParams) {
    isa::compare(src0, src1, cmpMode, mask, repeatParams, isSetMask);
}

template <typename T, SELMODE selMode>
void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
            int64_t repeatTime, const BinaryRepeatParams& repeatParams) {
    isa::select(dst, src0, src1, repeatTime, repeatParams, selMode);
}

template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
            int64_t repeatTime, const BinaryRepeatParams& repeatParams) {
    isa::select(dst, selMask, src0, repeatTime, repeatParams);
}

}  // namespace AscendC
