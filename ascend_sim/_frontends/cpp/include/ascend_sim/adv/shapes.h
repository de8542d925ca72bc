// Calls that fill, repeat, pad, filter or rearrange, under their older names and their newer ones.
#pragma once

#include "ascend_sim/adv/common.h"

namespace AscendC {

using isa::PadParams;
using isa::UnPadParams;
using DropOutShapeInfo = isa::MaskShape;
using SelectWithBytesMaskShapeInfo = isa::MaskShape;

#define ASCEND_SIM_BROADCAST(Name) \
    template <typename T, int32_t dim, int32_t axis, bool isReuseSource = false> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t dstShape[], \
              const uint32_t srcShape[], const ascend_sim::Temporary& sharedTmpBuffer) { \
        static_assert(dim == 1 || dim == 2, #Name " takes one or two dimensions"); \
        const int64_t to[] = {dim == 1 ? 1 : dstShape[0], dstShape[dim - 1]}; \
        const int64_t from[] = {dim == 1 ? 1 : srcShape[0], srcShape[dim - 1]}; \
        isa::adv::broadcast(dst, src, to, from, sharedTmpBuffer); \
    } \
    template <typename T, int32_t dim, int32_t axis, bool isReuseSource = false> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t dstShape[], \
              const uint32_t srcShape[]) { \
        Name<T, dim, axis>(dst, src, dstShape, srcShape, ascend_sim::stack()); \
    }

#define ASCEND_SIM_ARANGE(Name) \
    template <typename T> \
    void Name(const LocalTensor<T>& dst, ascend_sim::Number firstValue, \
              ascend_sim::Number diffValue, int64_t count) { \
        isa::adv::arange(dst, firstValue, diffValue, count); \
    }

#define ASCEND_SIM_FILL(Name) \
    template <typename T> \
    void Name(const GlobalTensor<T>& dst, int64_t size, ascend_sim::Number value) { \
        isa::adv::fill(dst, size, value); \
    }

#define ASCEND_SIM_SELECT_BY_BYTES(Name, First, Second) \
    template <typename T, typename U, bool isReuseMask = true> \
    void Name(const LocalTensor<T>& dst, const First& src0, const Second& src1, \
              const LocalTensor<U>& mask, const ascend_sim::Temporary& sharedTmpBuffer, \
              const SelectWithBytesMaskShapeInfo& info) { \
        isa::adv::select(dst, src0, src1, mask, sharedTmpBuffer, info); \
    }

#define ASCEND_SIM_TRANSPOSE(Name) \
    template <typename T> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, \
              const ascend_sim::Temporary& sharedTmpBuffer, TransposeType transposeType, \
              const ConfusionTransposeTiling& tiling) { \
        const int64_t shape[] = {tiling.param0, tiling.param1, tiling.param2, tiling.param3}; \
        isa::adv::transpose(dst, src, sharedTmpBuffer, transposeType, shape); \
    } \
    template <typename T> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, TransposeType transposeType, \
              const ConfusionTransposeTiling& tiling) { \
        Name(dst, src, ascend_sim::stack(), transposeType, tiling); \
    }

ASCEND_SIM_BROADCAST(Broadcast)
ASCEND_SIM_BROADCAST(BroadCast)
ASCEND_SIM_ARANGE(Arange)
ASCEND_SIM_ARANGE(ArithProgression)
ASCEND_SIM_FILL(Fill)
ASCEND_SIM_FILL(InitGlobalMemory)
ASCEND_SIM_SELECT_BY_BYTES(Select, LocalTensor<T>, ascend_sim::Number)
ASCEND_SIM_SELECT_BY_BYTES(Select, ascend_sim::Number, LocalTensor<T>)
ASCEND_SIM_SELECT_BY_BYTES(SelectWithBytesMask, LocalTensor<T>, ascend_sim::Number)
ASCEND_SIM_SELECT_BY_BYTES(SelectWithBytesMask, ascend_sim::Number, LocalTensor<T>)
ASCEND_SIM_TRANSPOSE(Transpose)
ASCEND_SIM_TRANSPOSE(ConfusionTranspose)

template <typename T>
void BilinearInterpolation(const LocalTensor<T>& dst, const LocalTensor<T>& src0,
                           const LocalTensor<uint32_t>& src0Offset, const LocalTensor<T>& src1,
                           ascend_sim::Mask mask, int64_t hRepeat, bool repeatMode,
                           int64_t dstBlkStride, int64_t vROffset, int64_t vRepeat,
                           const ascend_sim::Temporary& sharedTmpBuffer) {
    isa::adv::bilinear_interpolation(dst, src0, src0Offset, src1, mask, hRepeat, repeatMode,
                                     dstBlkStride, vROffset, vRepeat, sharedTmpBuffer);
}

template <typename T, bool isInitBitMode = false, uint32_t dropOutMode = 0>
void DropOut(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& mask,
             const ascend_sim::Temporary& sharedTmpBuffer, float keepProb,
             const DropOutShapeInfo& info) {
    isa::adv::drop_out(dst, src, mask, sharedTmpBuffer, keepProb, info, dropOutMode);
}

template <typename T, bool isInitBitMode = false, uint32_t dropOutMode = 0>
void DropOut(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& mask,
             float keepProb, const DropOutShapeInfo& info) {
    DropOut<T, isInitBitMode, dropOutMode>(dst, src, mask, ascend_sim::stack(), keepProb, info);
}

template <typename T>
void Pad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const PadParams& padParams,
         const ascend_sim::Temporary& sharedTmpBuffer, const PadTiling& tiling) {
    isa::adv::pad(dst, src, padParams, sharedTmpBuffer,
                  {tiling.srcHeight, tiling.srcWidth, tiling.srcOriWidth});
}

template <typename T>
void Pad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const PadParams& padParams,
         const PadTiling& tiling) {
    Pad(dst, src, padParams, ascend_sim::stack(), tiling);
}

template <typename T>
void UnPad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const UnPadParams& unPadParams,
           const ascend_sim::Temporary& sharedTmpBuffer, const UnPadTiling& tiling) {
    isa::adv::un_pad(dst, src, unPadParams, sharedTmpBuffer,
                     {tiling.srcHeight, tiling.srcWidth, 0});
}

template <typename T>
void UnPad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const UnPadParams& unPadParams,
           const UnPadTiling& tiling) {
    UnPad(dst, src, unPadParams, ascend_sim::stack(), tiling);
}

template <typename T>
void InitOutput(const GlobalTensor<T>& gmWorkspaceAddr, int64_t size,
                ascend_sim::Number value = 0) {
    isa::adv::fill(gmWorkspaceAddr, size, value);
}

}  // namespace AscendC
