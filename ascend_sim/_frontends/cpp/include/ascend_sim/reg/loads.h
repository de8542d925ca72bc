// Loads of registers. The address is a pointer, with an `AddrReg` or a step for the next call.
#pragma once

#include "ascend_sim/reg/masks.h"

ASCEND_SIM_BEGIN_UNHOOKED

namespace ascend_sim {

template <AscendC::Reg::PostLiteral mode, typename T>
ASCEND_SIM_PLUMBING void step_on(T*& pointer, int64_t bytes) {
    static_assert(mode == AscendC::Reg::PostLiteral::POST_MODE_UPDATE,
                  "this form takes POST_MODE_UPDATE only");
    pointer = reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(pointer) + bytes);
}

// Returns the place of a move of blocks. In normal mode, the stride is an offset for this call.
template <AscendC::Reg::PostLiteral mode, typename T>
isa::LocalTensor place_of_blocks(T*& pointer, int64_t repeat_stride) {
    const int64_t bytes = repeat_stride * AscendC::ONE_BLK_SIZE;
    if constexpr (mode == AscendC::Reg::PostLiteral::POST_MODE_NORMAL) {
        return in_ub(pointer, bytes);
    } else {
        step_on<mode>(pointer, bytes);
        return in_ub(pointer, -bytes);
    }
}

}  // namespace ascend_sim

namespace AscendC::Reg {

using ascend_sim::in_ub;
using ascend_sim::step_on;

template <typename T = DefaultType, LoadDist dist = LoadDist::DIST_NORM, typename U, typename P,
          IfVector<U> = true>
void LoadAlign(U& dstReg, P* srcAddr, AddrReg offset = {}) {
    isa::reg::load_align(held(dstReg), in_ub(srcAddr, offset.bytes), dist);
}

template <typename T, PostLiteral postMode, LoadDist dist = LoadDist::DIST_NORM, typename U,
          typename P, IfVector<U> = true>
void LoadAlign(U& dstReg, P*& srcAddr, int32_t postUpdateStride) {
    isa::reg::load_align(held(dstReg), in_ub(srcAddr), dist);
    step_on<postMode>(srcAddr, postUpdateStride * sizeof(P));
}

template <typename T, LoadDist dist, typename U, typename P>
void LoadAlign(U& dstReg0, U& dstReg1, P* srcAddr, AddrReg offset = {}) {
    isa::reg::load_align(held(dstReg0), held(dstReg1), in_ub(srcAddr, offset.bytes), dist);
}

template <typename T, PostLiteral postMode, LoadDist dist, typename U, typename P>
void LoadAlign(U& dstReg0, U& dstReg1, P*& srcAddr, int32_t postUpdateStride) {
    isa::reg::load_align(held(dstReg0), held(dstReg1), in_ub(srcAddr), dist);
    step_on<postMode>(srcAddr, postUpdateStride * sizeof(P));
}

template <typename T, DataCopyMode dataMode, typename U, typename P>
void LoadAlign(U& dstReg, P* srcAddr, uint32_t dataBlockStride, MaskReg& mask) {
    isa::reg::load_align(held(dstReg), in_ub(srcAddr), dataBlockStride, held(mask));
}

template <typename T, DataCopyMode dataMode, PostLiteral postMode, typename U, typename P>
void LoadAlign(U& dstReg, P*& srcAddr, uint32_t dataBlockStride, int32_t repeatStride,
               MaskReg& mask) {
    const isa::LocalTensor src = ascend_sim::place_of_blocks<postMode>(srcAddr, repeatStride);
    isa::reg::load_align(held(dstReg), src, dataBlockStride, held(mask));
}

template <typename T = DefaultType, MaskDist dist = MaskDist::DIST_NORM, typename P>
void LoadAlign(MaskReg& mask, P* srcAddr, AddrReg offset = {}) {
    isa::reg::load_align(held(mask), in_ub(srcAddr, offset.bytes), dist);
}

template <typename T, PostLiteral postMode, MaskDist dist = MaskDist::DIST_NORM, typename P>
void LoadAlign(MaskReg& mask, P*& srcAddr, int32_t offset) {
    isa::reg::load_align(held(mask), in_ub(srcAddr), dist);
    step_on<postMode>(srcAddr, offset);
}

template <typename T = DefaultType, typename U, typename P, IfVector<U> = true>
void Load(U& dstReg, P* srcAddr) {
    isa::reg::load(held(dstReg), in_ub(srcAddr));
}

template <typename T = DefaultType, typename P>
void LoadUnAlignPre(UnalignReg& ureg, P* srcAddr, AddrReg areg = {}) {
    isa::reg::load_un_align_pre(held(ureg), in_ub(srcAddr, areg.bytes));
}

template <typename T = DefaultType, typename U, typename P>
void LoadUnAlign(U& dstReg, UnalignReg& ureg, P* srcAddr, AddrReg areg = {}, uint32_t /*inc*/ = 0) {
    isa::reg::load_un_align(held(dstReg), held(ureg), in_ub(srcAddr, areg.bytes));
}

template <typename T = DefaultType, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE,
          typename U, typename P>
void LoadUnAlign(U& dstReg, UnalignReg& ureg, P*& srcAddr, int32_t postUpdateStride) {
    isa::reg::load_un_align(held(dstReg), held(ureg), in_ub(srcAddr));
    step_on<postMode>(srcAddr, postUpdateStride * sizeof(P));
}

template <typename T0 = DefaultType, typename T1 = DefaultType, typename T2 = DefaultType,
          typename T3, typename T4, typename P>
void Gather(T3& dstReg, P* baseAddr, T4& index, MaskReg& mask) {
    isa::reg::gather(held(dstReg), in_ub(baseAddr), held(index), held(mask));
}

template <typename T = DefaultType, typename U, typename S, typename P>
void GatherB(U& dstReg, P* baseAddr, S& index, MaskReg& mask) {
    isa::reg::gather_b(held(dstReg), in_ub(baseAddr), held(index), held(mask));
}

}  // namespace AscendC::Reg

ASCEND_SIM_END_UNHOOKED
