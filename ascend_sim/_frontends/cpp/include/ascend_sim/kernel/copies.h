// DataCopy and DataCopyPad.
#pragma once

#include "ascend_sim/kernel/tensors.h"

namespace ascend_sim {

template <typename T>
AscendC::LocalTensor<T> local_at(T* pointer) {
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

struct DataCopyPadParams {
    DataCopyPadParams() = default;

    DataCopyPadParams(bool pads, int64_t left, int64_t right, uint64_t value)
        : isPad(pads), leftPadding(left), rightPadding(right), paddingValue(value) {}

    bool isPad = false;
    int64_t leftPadding = 0;
    int64_t rightPadding = 0;
    uint64_t paddingValue = 0;
};

template <typename T>
struct DataCopyPadExtParams {
    DataCopyPadExtParams() = default;

    DataCopyPadExtParams(bool pads, int64_t left, int64_t right, T value)
        : isPad(pads), leftPadding(left), rightPadding(right), paddingValue(value) {}

    bool isPad = false;
    int64_t leftPadding = 0;
    int64_t rightPadding = 0;
    T paddingValue{};
};

#define ASCEND_SIM_DATA_COPY(Dst, Src) \
    template <typename T> \
    void DataCopy(const Dst<T>& dst, const Src<T>& src, int64_t count) { \
        isa::data_copy(dst, src, count); \
    } \
    template <typename T> \
    void DataCopy(const Dst<T>& dst, const Src<T>& src, const DataCopyParams& repeatParams) { \
        isa::data_copy(dst, src, repeatParams); \
    }

ASCEND_SIM_DATA_COPY(LocalTensor, GlobalTensor)
ASCEND_SIM_DATA_COPY(GlobalTensor, LocalTensor)
ASCEND_SIM_DATA_COPY(LocalTensor, LocalTensor)

template <typename T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                 const DataCopyExtParams& params, const DataCopyPadExtParams<PrimT<T>>& pad) {
    isa::DataCopyPadExtParams padding{
        ascend_sim::dtype_of<T>, pad.isPad, pad.leftPadding, pad.rightPadding, {}};
    if constexpr (std::is_convertible_v<PrimT<T>, double>) {
        padding.paddingValue = pad.paddingValue;
    }
    isa::data_copy_pad(dst, src, params, padding);
}

template <typename T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                 const DataCopyParams& params, const DataCopyPadParams& pad) {
    const isa::DataCopyPadParams padding{pad.isPad, pad.leftPadding, pad.rightPadding,
                                         pad.paddingValue};
    isa::data_copy_pad(dst, src, params, padding);
}

template <typename T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
                 const DataCopyExtParams& params) {
    isa::data_copy_pad(dst, src, params);
}

template <typename T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
                 const DataCopyParams& params) {
    isa::data_copy_pad(dst, src, params);
}

// The manual does not have these forms, which take pointers. Shipped kernels use them all the same.
#define ASCEND_SIM_BY_POINTERS(Name, Call, to, from) \
    template <typename T, typename... Params> \
    void Name(T* dst, T* src, const Params&... params) { \
        Call(ascend_sim::to(dst), ascend_sim::from(src), params...); \
    }

ASCEND_SIM_BY_POINTERS(DataCopyGM2UBImpl, DataCopy, local_at, global_at)
ASCEND_SIM_BY_POINTERS(DataCopyUB2GMImpl, DataCopy, global_at, local_at)
ASCEND_SIM_BY_POINTERS(DataCopyPadGm2UBImpl, DataCopyPad, local_at, global_at)
ASCEND_SIM_BY_POINTERS(DataCopyPadUB2GMImpl, DataCopyPad, global_at, local_at)

template <typename T, TPosition pos = TPosition::MAX>
void SetPadValue(T paddingValue) {
    isa::set_pad_value(paddingValue, pos);
}

}  // namespace AscendC
