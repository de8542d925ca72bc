// Inner names of the vendor's library. The manual lacks them, and shipped kernels use them.
#pragma once

#include "ascend_sim/kernel/arithmetic.h"
#include "ascend_sim/kernel/copies.h"
#include "ascend_sim/kernel/moves.h"

namespace ascend_sim {

template <typename T>
AscendC::LocalTensor<T> local_at(const T* pointer) {
    const auto address = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(pointer));
    return AscendC::LocalTensor<T>(isa::ub_at(address, dtype_of<T>));
}

template <typename T>
AscendC::GlobalTensor<T> global_at(T* pointer) {
    AscendC::GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(pointer);
    return tensor;
}

}  // namespace ascend_sim

namespace AscendC {

struct AscendCUtils {
    template <typename T, bool isSetMask = true, typename... Words>
    static void SetMask(Words... words) {
        if constexpr (isSetMask) {
            SetVectorMask<T>(words...);
        }
    }

    static constexpr int32_t GetC0Count(int32_t elementBytes) {
        return ONE_BLK_SIZE / elementBytes;
    }

    static constexpr int32_t GetBitSize(int32_t bytes) { return bytes * 8; }
    static int64_t GetRsvdCnt() { return isa::get_gather_mask_remain_count(); }
    static void SetOverflow(uint64_t ctrlValue) { isa::set_ctrl_spr(48, 48, ctrlValue == 1); }
};

// The sum's own bits, whatever its type.
inline int64_t GetReduceRepeatSumSpr() { return isa::sum_register_bits(); }
inline int64_t GetAccVal() { return GetReduceRepeatSumSpr(); }

template <typename T>
void DataCopyGM2UBImpl(T* dst, T* src, const DataCopyParams& params) {
    DataCopy(ascend_sim::local_at(dst), ascend_sim::global_at(src), params);
}

template <typename T>
void DataCopyUB2GMImpl(T* dst, T* src, const DataCopyParams& params) {
    DataCopy(ascend_sim::global_at(dst), ascend_sim::local_at(src), params);
}

template <typename T>
void DataCopyPadGm2UBImpl(T* dst, T* src, const DataCopyParams& params,
                          const DataCopyPadParams& pad) {
    DataCopyPad(ascend_sim::local_at(dst), ascend_sim::global_at(src), params, pad);
}

template <typename T>
void DataCopyPadGm2UBImpl(T* dst, T* src, const DataCopyExtParams& params,
                          const DataCopyPadExtParams<T>& pad) {
    DataCopyPad(ascend_sim::local_at(dst), ascend_sim::global_at(src), params, pad);
}

template <typename T>
void DataCopyPadUB2GMImpl(T* dst, T* src, const DataCopyParams& params) {
    DataCopyPad(ascend_sim::global_at(dst), ascend_sim::local_at(src), params);
}

template <typename T>
void DataCopyPadUB2GMImpl(T* dst, T* src, const DataCopyExtParams& params) {
    DataCopyPad(ascend_sim::global_at(dst), ascend_sim::local_at(src), params);
}

template <typename T>
void DuplicateImpl(T* dst, const T& scalar, int64_t count) {
    Duplicate(ascend_sim::local_at(dst), scalar, count);
}

template <typename T>
void TransDataTo5HDImpl(T* const* dstList, T* const* srcList, const TransDataTo5HDParams& params) {
    LocalTensor<T> targets[NCHW_CONV_ADDR_LIST_SIZE];
    LocalTensor<T> sources[NCHW_CONV_ADDR_LIST_SIZE];
    for (int row = 0; row < NCHW_CONV_ADDR_LIST_SIZE; ++row) {
        targets[row] = ascend_sim::local_at(dstList[row]);
        sources[row] = ascend_sim::local_at(srcList[row]);
    }
    TransDataTo5HD(targets, sources, params);
}

}  // namespace AscendC

#define PRELOAD(length) AscendC::ICachePreLoad(length)
