// The copies that only 950 has: over nested loops, and within the UB to broadcast or interleave.
#pragma once

#include "ascend_sim/kernel/copies.h"

namespace AscendC {

struct NdDmaConfig {
    static constexpr uint16_t unsetPad = UINT16_MAX;

    bool isNearestValueMode = false;
    uint16_t loopLpSize = unsetPad;
    uint16_t loopRpSize = unsetPad;
    bool ascOptimize = false;
};

template <uint8_t dim>
struct NdDmaLoopInfo {
    uint64_t loopSrcStride[dim] = {};
    uint32_t loopDstStride[dim] = {};
    uint32_t loopSize[dim] = {};
    uint8_t loopLpSize[dim] = {};
    uint8_t loopRpSize[dim] = {};
};

template <typename T, uint8_t dim>
struct NdDmaParams {
    NdDmaLoopInfo<dim> loopInfo;
    T constantValue;
};

using MultiCopyConfig = NdDmaConfig;
template <uint8_t dim>
using MultiCopyLoopInfo = NdDmaLoopInfo<dim>;
template <typename T, uint8_t dim>
using MultiCopyParams = NdDmaParams<T, dim>;

inline constexpr NdDmaConfig kDefaultNdDmaConfig;
inline constexpr NdDmaConfig kDefaultMultiCopyConfig;

}  // namespace AscendC

namespace ascend_sim {

constexpr int ND_LOOPS = 5;

// Copies through any number of loops, innermost first.
inline void copy_through(const isa::LocalTensor& dst, const isa::LocalTensor& src,
                         const isa::NdDmaLoop* loops, int count) {
    if (count > ND_LOOPS) {
        const isa::NdDmaLoop& outer = loops[count - 1];
        for (int64_t index = 0; index < outer.size; ++index) {
            copy_through(dst.at(index * outer.dstStride), src.at(index * outer.srcStride), loops,
                         count - 1);
        }
        return;
    }
    const auto loop = [&](int axis) { return axis < count ? loops[axis] : isa::NdDmaLoop(); };
    isa::copy_nd(dst, src, loop(0), loop(1), loop(2), loop(3), loop(4));
}

}  // namespace ascend_sim

namespace AscendC {

template <typename T, uint8_t dim, const NdDmaConfig& config = kDefaultNdDmaConfig>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
              const NdDmaParams<T, dim>& params) {
    static_assert(dim >= 1 && dim <= ascend_sim::ND_LOOPS, "this copy has one to five loops");
    const NdDmaLoopInfo<dim>& info = params.loopInfo;
    isa::NdDmaLoop loops[ascend_sim::ND_LOOPS];
    bool has_pads = false;
    for (int axis = 0; axis < dim; ++axis) {
        const auto pad = [](uint16_t common, uint8_t own) {
            return common == NdDmaConfig::unsetPad ? own : common;
        };
        loops[axis] =
            isa::NdDmaLoop(info.loopSize[axis], info.loopSrcStride[axis], info.loopDstStride[axis],
                           pad(config.loopLpSize, info.loopLpSize[axis]),
                           pad(config.loopRpSize, info.loopRpSize[axis]));
        has_pads = has_pads || loops[axis].leftPad != 0 || loops[axis].rightPad != 0;
    }
    using Moved = std::conditional_t<ascend_sim::is_padded_as_bytes<T>, uint8_t, T>;
    isa::data_copy_nd(LocalTensor<Moved>(dst), GlobalTensor<Moved>(src), loops[0], loops[1],
                      loops[2], loops[3], loops[4],
                      has_pads ? ascend_sim::number_of(params.constantValue) : 0,
                      config.isNearestValueMode);
}

// The copy engine's cache is not modelled, so this costs what any barrier of its pipe does.
inline void NdDmaDci() { isa::pipe_barrier(PIPE_MTE2); }

inline void SetLoopModePara(const LoopModeParams& loopParams, DataCopyMVType type) {
    isa::set_loop_mode_para(loopParams, type);
}

inline void ResetLoopModePara(DataCopyMVType type) { isa::reset_loop_mode_para(type); }

struct BroadcastTiling {
    uint32_t rank = 0;
    bool srcInnerPad = false;
};

template <typename T, int constRank = -1, uint32_t* constDstShape = nullptr,
          uint32_t* constSrcShape = nullptr>
void GetBroadcastTilingInfo(uint32_t rank, const uint32_t* /*dstShape*/,
                            const uint32_t* /*srcShape*/, bool srcInnerPad,
                            BroadcastTiling& tiling) {
    tiling = {constRank < 0 ? rank : constRank, srcInnerPad};
}

template <typename T, int constRank = -1, uint32_t* constDstShape = nullptr,
          uint32_t* constSrcShape = nullptr, bool constSrcInnerPad = false>
void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape,
               const uint32_t* srcShape, BroadcastTiling* tiling) {
    constexpr int MAX_RANK = 9;
    constexpr int64_t per_block = ONE_BLK_SIZE / sizeof(T);
    isa::NdDmaLoop loops[MAX_RANK];
    int64_t src_stride = 1;
    int64_t dst_stride = 1;
    for (uint32_t loop = 0; loop < tiling->rank; ++loop) {
        const uint32_t axis = tiling->rank - 1 - loop;
        const int64_t extent = srcShape[axis];
        loops[loop] =
            isa::NdDmaLoop(dstShape[axis], extent == 1 ? 0 : src_stride, dst_stride, 0, 0);
        const bool is_padded = loop == 0 && extent > 1 && (constSrcInnerPad || tiling->srcInnerPad);
        src_stride *= is_padded ? (extent + per_block - 1) / per_block * per_block : extent;
        dst_stride *= dstShape[axis];
    }
    ascend_sim::copy_through(dst, src, loops, static_cast<int>(tiling->rank));
}

template <typename T>
void Duplicate(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count) {
    isa::copy_nd(dst, src, {count, 0, 1, 0, 0});
}

template <typename T>
void Interleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
                const LocalTensor<T>& src1, int64_t count) {
    const isa::NdDmaLoop spaced(count / 2, 1, 2, 0, 0);
    isa::copy_nd(dst0, src0, spaced);
    isa::copy_nd(dst0[1], src1, spaced);
    isa::copy_nd(dst1, src0[count / 2], spaced);
    isa::copy_nd(dst1[1], src1[count / 2], spaced);
}

template <typename T>
void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src,
                  int64_t srcCount) {
    const isa::NdDmaLoop spaced(srcCount / 2, 2, 1, 0, 0);
    isa::copy_nd(dst1, src[1], spaced);
    isa::copy_nd(dst0, src, spaced);
}

template <typename T>
void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1,
                  const LocalTensor<T>& src0, const LocalTensor<T>& src1, int64_t count) {
    DeInterleave(dst0, dst1, src0, count);
    DeInterleave(dst0[count / 2], dst1[count / 2], src1, count);
}

}  // namespace AscendC
