// CastDequant, and the factors that it takes.
#pragma once

#include "ascend_sim/kernel/tensors.h"

namespace AscendC {

constexpr int VDEQ_TENSOR_SIZE = 16;

struct VdeqInfo {
    VdeqInfo() = default;

    VdeqInfo(const float scales[], const int16_t offsets[], const bool signModes[]) {
        for (int lane = 0; lane < VDEQ_TENSOR_SIZE; ++lane) {
            vdeqScale[lane] = scales[lane];
            vdeqOffset[lane] = offsets[lane];
            vdeqSignMode[lane] = signModes[lane];
        }
    }

    float vdeqScale[VDEQ_TENSOR_SIZE] = {};
    int16_t vdeqOffset[VDEQ_TENSOR_SIZE] = {};
    bool vdeqSignMode[VDEQ_TENSOR_SIZE] = {};
};

inline void SetDeqScale(double scale) { isa::set_deq_scale(scale); }

inline void SetDeqScale(double scale, int64_t offset, bool signMode) {
    isa::set_deq_scale(scale, offset, signMode);
}

template <typename T>
void SetDeqScale(const LocalTensor<T>& vdeq, const VdeqInfo& vdeqInfo) {
    for (int lane = 0; lane < VDEQ_TENSOR_SIZE; ++lane) {
        vdeq.SetValue(lane, isa::deq_factors(vdeqInfo.vdeqScale[lane], vdeqInfo.vdeqOffset[lane],
                                             vdeqInfo.vdeqSignMode[lane]));
    }
    isa::set_deq_scale(vdeq);
}

#define ASCEND_SIM_CAST_DEQUANT(Name) \
    template <typename T, typename U, bool isVecDeq = true, bool halfBlock = true> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, int64_t count) { \
        isa::cast_dequant(dst, src, count, isVecDeq, halfBlock); \
    } \
    template <typename T, typename U, bool isSetMask = true, bool isVecDeq = true, \
              bool halfBlock = true> \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, ascend_sim::Mask mask, \
              int64_t repeatTime, const UnaryRepeatParams& repeatParams) { \
        isa::cast_dequant(dst, src, mask, repeatTime, repeatParams, isSetMask, isVecDeq, \
                          halfBlock); \
    }

ASCEND_SIM_CAST_DEQUANT(CastDequant)
ASCEND_SIM_CAST_DEQUANT(CastDeq)

}  // namespace AscendC
