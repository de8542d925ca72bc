// Conversions between layouts, and the shapes that describe them.
#pragma once

#include <tuple>

#include "ascend_sim/adv/common.h"

namespace AscendC {

template <typename... Extents>
using Shape = std::tuple<Extents...>;

template <typename... Steps>
using Stride = std::tuple<Steps...>;

template <typename... Extents>
constexpr Shape<Extents...> MakeShape(const Extents&... extents) {
    return {extents...};
}

template <typename... Steps>
constexpr Stride<Steps...> MakeStride(const Steps&... steps) {
    return {steps...};
}

template <typename ShapeType, typename StrideType>
class Layout {
public:
    constexpr Layout(const ShapeType& shape = {}, const StrideType& stride = {})
        : shape_(shape), stride_(stride) {}

    constexpr const ShapeType& GetShape() const { return shape_; }
    constexpr const StrideType& GetStride() const { return stride_; }

private:
    ShapeType shape_;
    StrideType stride_;
};

template <typename ShapeType, typename StrideType>
constexpr Layout<ShapeType, StrideType> MakeLayout(const ShapeType& shape,
                                                   const StrideType& stride) {
    return {shape, stride};
}

template <typename T, typename U>
struct TransDataParams {
    T srcLayout;
    U dstLayout;
};

template <const TransDataConfig& config, typename T, typename U, typename S>
void TransData(const LocalTensor<T>& dst, const LocalTensor<T>& src,
               const ascend_sim::Temporary& sharedTmpBuffer, const TransDataParams<U, S>& params) {
    const auto convert = [&](auto... extents) {
        const int64_t shape[] = {static_cast<int64_t>(extents)...};
        isa::adv::trans_data(dst, src, sharedTmpBuffer, config.srcFormat, config.dstFormat, shape);
    };
    if constexpr (config.srcFormat == DataFormat::NCDHW) {
        std::apply(convert, params.srcLayout.GetShape());
    } else {
        std::apply(convert, params.dstLayout.GetShape());
    }
}

template <const TransDataConfig& config, typename T, typename U, typename S>
void TransData(const LocalTensor<T>& dst, const LocalTensor<T>& src,
               const TransDataParams<U, S>& params) {
    TransData<config>(dst, src, ascend_sim::stack(), params);
}

}  // namespace AscendC
