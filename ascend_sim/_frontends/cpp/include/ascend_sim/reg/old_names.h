// The names that the register calls had in the namespace MicroAPI, which operators still use.
#pragma once

#include "ascend_sim/reg/arithmetic.h"
#include "ascend_sim/reg/lanes.h"
#include "ascend_sim/reg/stores.h"

// For a call whose template arguments are a type and then modes.
#define ASCEND_SIM_OLD_NAME(Old, Name) \
    template <typename T = DefaultType, auto... modes, typename... Args> \
    auto Old(Args&&... args) -> decltype(Reg::Name<T, modes...>(args...)) { \
        Reg::Name<T, modes...>(args...); \
    }
#define ASCEND_SIM_OLD_NAME_WITH_TYPES(Old, Name) \
    template <typename... Ts, typename... Args> \
    auto Old(Args&&... args) -> decltype(Reg::Name<Ts...>(args...)) { \
        Reg::Name<Ts...>(args...); \
    }
#define ASCEND_SIM_OLD_REDUCTION(Old, Name, type) \
    template <typename T = DefaultType, typename U = DefaultType, typename S, typename V> \
    void Old(S& dstReg, const V& srcReg, const MaskReg& mask) { \
        Name<ReduceType::type>(dstReg, srcReg, mask); \
    } \
    template <typename T, MaskMergeMode mode, typename S> \
    void Old(S& dstReg, const S& srcReg, const MaskReg& mask) { \
        Name<ReduceType::type>(dstReg, srcReg, mask); \
    }

ASCEND_SIM_BEGIN_UNHOOKED

namespace AscendC::Reg {

ASCEND_SIM_OLD_NAME(DataCopy, LoadAlign)
ASCEND_SIM_OLD_NAME(DataCopy, StoreAlign)
ASCEND_SIM_OLD_NAME(DataCopyUnAlign, LoadUnAlign)
ASCEND_SIM_OLD_NAME(DataCopyUnAlign, StoreUnAlign)
ASCEND_SIM_OLD_NAME(DataCopyUnAlignPre, LoadUnAlignPre)
ASCEND_SIM_OLD_NAME(DataCopyUnAlignPost, StoreUnAlignPost)
ASCEND_SIM_OLD_NAME(CompareScalar, Compares)
ASCEND_SIM_OLD_NAME(Copy, Move)
ASCEND_SIM_OLD_NAME(GatherMask, Squeeze)
ASCEND_SIM_OLD_NAME(PrefixSum, Unsqueeze)
ASCEND_SIM_OLD_NAME(MaskInterleave, Interleave)
ASCEND_SIM_OLD_NAME(MaskDeInterleave, DeInterleave)
ASCEND_SIM_OLD_NAME_WITH_TYPES(DataCopyGather, Gather)
ASCEND_SIM_OLD_NAME_WITH_TYPES(DataCopyGatherB, GatherB)
ASCEND_SIM_OLD_NAME_WITH_TYPES(DataCopyScatter, Scatter)
ASCEND_SIM_OLD_REDUCTION(ReduceSum, Reduce, SUM)
ASCEND_SIM_OLD_REDUCTION(ReduceMax, Reduce, MAX)
ASCEND_SIM_OLD_REDUCTION(ReduceMin, Reduce, MIN)
ASCEND_SIM_OLD_REDUCTION(ReduceSumWithDataBlock, ReduceDataBlock, SUM)
ASCEND_SIM_OLD_REDUCTION(ReduceMaxWithDataBlock, ReduceDataBlock, MAX)
ASCEND_SIM_OLD_REDUCTION(ReduceMinWithDataBlock, ReduceDataBlock, MIN)

inline void MaskNot(MaskReg& dst, MaskReg& src, MaskReg& mask) { Not(dst, src, mask); }
inline void MaskMov(MaskReg& dst, MaskReg& src, MaskReg& mask) { Move(dst, src, mask); }
inline void MaskMov(MaskReg& dst, MaskReg& src) { Move(dst, src); }

template <HighLowPart part = HighLowPart::LOWEST>
void MaskPack(MaskReg& dst, MaskReg& src) {
    Pack<part>(dst, src);
}

template <HighLowPart part = HighLowPart::LOWEST>
void MaskUnPack(MaskReg& dst, MaskReg& src) {
    UnPack<part>(dst, src);
}

}  // namespace AscendC::Reg

ASCEND_SIM_END_UNHOOKED
