// Moves within the UB whose parameters differ from the engine's.
#pragma once

#include "ascend_sim/kernel/tensors.h"

namespace AscendC {

struct CopyRepeatParams : isa::CopyRepeatParams {
    using isa::CopyRepeatParams::CopyRepeatParams;
    CopyRepeatParams()
        : isa::CopyRepeatParams(0, 0, DEFAULT_REPEAT_STRIDE, DEFAULT_REPEAT_STRIDE) {}
};

struct GatherMaskParams : isa::GatherMaskParams {
    using isa::GatherMaskParams::GatherMaskParams;
    GatherMaskParams()
        : isa::GatherMaskParams(1, 0, DEFAULT_REPEAT_STRIDE, DEFAULT_REPEAT_STRIDE) {}
};

template <typename T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count) {
    isa::copy(dst, src, count);
}

template <typename T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascend_sim::Mask mask,
          int64_t repeatTime, const CopyRepeatParams& repeatParams) {
    isa::copy(dst, src, mask, repeatTime, repeatParams, isSetMask);
}

template <typename T, typename U, GatherMaskMode mode = GatherMaskMode::DEFAULT>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src0,
                const LocalTensor<U>& src1Pattern, bool reduceMode, int64_t mask,
                const GatherMaskParams& params, uint64_t& rsvdCnt) {
    rsvdCnt = isa::gather_mask(dst, src0, src1Pattern, reduceMode, mask, params, mode);
}

template <typename T, GatherMaskMode mode = GatherMaskMode::DEFAULT>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src0, int64_t src1Pattern,
                bool reduceMode, int64_t mask, const GatherMaskParams& params, uint64_t& rsvdCnt) {
    rsvdCnt = isa::gather_mask(dst, src0, src1Pattern, reduceMode, mask, params, mode);
}

struct TransposeParamsExt {
    TransposeParamsExt() = default;

    TransposeParamsExt(int64_t n, int64_t c, int64_t h, int64_t w, TransposeType type)
        : nSize(n), cSize(c), hSize(h), wSize(w), transposeType(type) {}

    int64_t nSize = 0;
    int64_t cSize = 0;
    int64_t hSize = 0;
    int64_t wSize = 0;
    TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src) {
    isa::transpose(dst, src);
}

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
               const LocalTensor<uint8_t>& sharedTmpBuffer, const TransposeParamsExt& params) {
    isa::transpose(dst, src, sharedTmpBuffer,
                   {params.nSize, params.cSize, params.hSize, params.wSize, params.transposeType});
}

template <typename T>
void TransDataTo5HD(const LocalTensor<T> (&dstList)[NCHW_CONV_ADDR_LIST_SIZE],
                    const LocalTensor<T> (&srcList)[NCHW_CONV_ADDR_LIST_SIZE],
                    const TransDataTo5HDParams& params) {
    isa::LocalTensor targets[NCHW_CONV_ADDR_LIST_SIZE];
    isa::LocalTensor sources[NCHW_CONV_ADDR_LIST_SIZE];
    for (int row = 0; row < NCHW_CONV_ADDR_LIST_SIZE; ++row) {
        targets[row] = dstList[row];
        sources[row] = srcList[row];
    }
    isa::trans_data_to_5hd(targets, sources, params);
}

template <typename T>
void TransDataTo5HD(const uint64_t* dstList, const uint64_t* srcList,
                    const TransDataTo5HDParams& params) {
    isa::LocalTensor targets[NCHW_CONV_ADDR_LIST_SIZE];
    isa::LocalTensor sources[NCHW_CONV_ADDR_LIST_SIZE];
    for (int row = 0; row < NCHW_CONV_ADDR_LIST_SIZE; ++row) {
        targets[row] = isa::ub_at(static_cast<uint32_t>(dstList[row]), ascend_sim::dtype_of<T>);
        sources[row] = isa::ub_at(static_cast<uint32_t>(srcList[row]), ascend_sim::dtype_of<T>);
    }
    isa::trans_data_to_5hd(targets, sources, params);
}

template <typename T>
void TransDataTo5HD(const LocalTensor<uint64_t>& dst, const LocalTensor<uint64_t>& src,
                    const TransDataTo5HDParams& params) {
    isa::trans_data_to_5hd(dst, src, params, ascend_sim::dtype_of<T>);
}

}  // namespace AscendC
