// DataCopy and DataCopyPad.
#pragma once

#include "ascend_sim/kernel/tensors.h"

ASCEND_SIM_BEGIN_UNHOOKED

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

template <typename T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                 const DataCopyExtParams& params, const DataCopyPadExtParams<PrimT<T>>& pad) {
    isa::DataCopyPadExtParams padding{
        ascend_sim::dtype_of<T>, pad.isPad, pad.leftPadding, pad.rightPadding, {}};
    if constexpr (std::is_convertible_v<PrimT<T>, double>) {
        padding.paddingValue = pad.paddingValue;
    }
    if constexpr (ascend_sim::is_padded_as_bytes<T>) {
        DataCopyPad<uint8_t, mode>(
            LocalTensor<uint8_t>(dst), GlobalTensor<uint8_t>(src), params,
            {pad.isPad, pad.leftPadding, pad.rightPadding, pad.paddingValue.bits});
    } else {
        isa::data_copy_pad(dst, src, params, padding, mode);
    }
}

template <typename T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                 const DataCopyParams& params, const DataCopyPadParams& pad) {
    const isa::DataCopyPadParams padding{pad.isPad, pad.leftPadding, pad.rightPadding,
                                         pad.paddingValue};
    isa::data_copy_pad(dst, src, params, padding, mode);
}

template <typename T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
                 const DataCopyExtParams& params) {
    isa::data_copy_pad(dst, src, params, mode);
}

template <typename T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
                 const DataCopyParams& params) {
    isa::data_copy_pad(dst, src, params, mode);
}

template <typename T, TPosition pos = TPosition::MAX>
void SetPadValue(T paddingValue) {
    isa::set_pad_value(paddingValue, pos);
}

}  // namespace AscendC

ASCEND_SIM_END_UNHOOKED
