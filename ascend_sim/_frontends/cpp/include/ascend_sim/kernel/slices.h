// DataCopy of a slice of a tensor of several dimensions, as one padded copy for each row.
#pragma once

#include "ascend_sim/kernel/copies.h"

namespace AscendC {

// The first of a list is the innermost dimension, whose pieces are `burstLen` blocks long.
struct SliceInfo {
    SliceInfo() = default;

    SliceInfo(uint32_t start, uint32_t end, uint32_t gap, uint32_t blocks, uint32_t extent = 0)
        : startIndex(start), endIndex(end), stride(gap), burstLen(blocks), shapeValue(extent) {}

    uint32_t startIndex = 0;
    uint32_t endIndex = ONE_BLK_SIZE - 1;
    uint32_t stride = 0;
    uint32_t burstLen = ONE_BLK_SIZE;
    uint32_t shapeValue = 0;
};

}  // namespace AscendC

namespace ascend_sim {

class Slice {
public:
    template <typename Tensor>
    Slice(const Tensor& tensor, const AscendC::SliceInfo axes[], int64_t rank)
        : axes_(axes),
          rank_(rank),
          shape_(tensor.GetShapeInfo()),
          element_bytes_(sizeof(typename Tensor::PrimType)) {}

    int64_t piece_bytes() const { return int64_t{axes_[0].burstLen} * AscendC::ONE_BLK_SIZE; }
    int64_t gap_bytes() const { return axes_[0].stride * element_bytes_; }

    int64_t pieces(int64_t axis) const {
        const AscendC::SliceInfo& info = axes_[axis];
        const int64_t step = (axis == 0 ? piece_bytes() / element_bytes_ : 1) + info.stride;
        const int64_t span = int64_t{info.endIndex} - info.startIndex + 1 + info.stride;
        return step > 0 && span % step == 0 ? span / step : -1;
    }

    int64_t rows() const {
        int64_t count = 1;
        for (int64_t axis = 1; axis < rank_; ++axis) {
            count *= pieces(axis);
        }
        return count;
    }

    int64_t start_of(int64_t row) const {
        int64_t start = axes_[0].startIndex;
        int64_t pitch = 1;
        for (int64_t axis = 1; axis < rank_; ++axis) {
            const AscendC::SliceInfo& info = axes_[axis];
            pitch *= extent(axis - 1);
            start += (info.startIndex + row % pieces(axis) * (info.stride + 1)) * pitch;
            row /= pieces(axis);
        }
        return start;
    }

    bool fits(const Slice& other) const {
        bool is_whole = rank_ >= 1 && rank_ <= AscendC::K_MAX_DIM;
        for (int64_t axis = 0; is_whole && axis < rank_; ++axis) {
            is_whole = pieces(axis) > 0 && other.pieces(axis) > 0;
        }
        return is_whole && piece_bytes() == other.piece_bytes() && pieces(0) == other.pieces(0) &&
               rows() == other.rows();
    }

private:
    // Older kernels give the extents in the tensor's ShapeInfo.
    int64_t extent(int64_t axis) const {
        const bool is_in_shape = axes_[axis].shapeValue == 0 && axis < shape_.shapeDim;
        return is_in_shape ? shape_.shape[axis] : axes_[axis].shapeValue;
    }

    const AscendC::SliceInfo* axes_;
    int64_t rank_;
    AscendC::ShapeInfo shape_;
    int64_t element_bytes_;
};

inline void require_matching(const Slice& local, const Slice& global) {
    if (!local.fits(global) || local.gap_bytes() % AscendC::ONE_BLK_SIZE != 0) {
        isa::reject(
            "the two slices must have whole pieces, of one length and number, and those in the UB "
            "must be whole blocks apart");
    }
}

}  // namespace ascend_sim

namespace AscendC {

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const SliceInfo dstSliceInfo[],
              const SliceInfo srcSliceInfo[], int64_t dimValue = 1) {
    const ascend_sim::Slice target(dst, dstSliceInfo, dimValue);
    const ascend_sim::Slice source(src, srcSliceInfo, dimValue);
    ascend_sim::require_matching(target, source);
    const DataCopyExtParams params(source.pieces(0), source.piece_bytes(), source.gap_bytes(),
                                   target.gap_bytes() / ONE_BLK_SIZE, 0);
    for (int64_t row = 0; row < source.rows(); ++row) {
        DataCopyPad(dst[target.start_of(row)], src[source.start_of(row)], params, {});
    }
}

template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const SliceInfo dstSliceInfo[],
              const SliceInfo srcSliceInfo[], int64_t dimValue = 1) {
    const ascend_sim::Slice target(dst, dstSliceInfo, dimValue);
    const ascend_sim::Slice source(src, srcSliceInfo, dimValue);
    ascend_sim::require_matching(source, target);
    const DataCopyExtParams params(source.pieces(0), source.piece_bytes(),
                                   source.gap_bytes() / ONE_BLK_SIZE, target.gap_bytes(), 0);
    for (int64_t row = 0; row < source.rows(); ++row) {
        DataCopyPad(dst[target.start_of(row)], src[source.start_of(row)], params);
    }
}

}  // namespace AscendC
