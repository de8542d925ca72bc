// Stores of registers.
#pragma once

#include "ascend_sim/reg/loads.h"

ASCEND_SIM_BEGIN_UNHOOKED

namespace AscendC::Reg {

template <typename T = DefaultType, StoreDist dist = StoreDist::DIST_NORM, typename U, typename P,
          IfVector<U> = true>
void StoreAlign(P* dstAddr, U& srcReg, MaskReg& mask) {
    isa::reg::store_align(in_ub(dstAddr), held(srcReg), held(mask), dist);
}

template <typename T = DefaultType, StoreDist dist = StoreDist::DIST_NORM, typename U, typename P>
void StoreAlign(P* dstAddr, U& srcReg, AddrReg offset, MaskReg& mask) {
    isa::reg::store_align(in_ub(dstAddr, offset.bytes), held(srcReg), held(mask), dist);
}

template <typename T, PostLiteral postMode, StoreDist dist = StoreDist::DIST_NORM, typename U,
          typename P>
void StoreAlign(P*& dstAddr, U& srcReg, int32_t postUpdateStride, MaskReg& mask) {
    isa::reg::store_align(in_ub(dstAddr), held(srcReg), held(mask), dist);
    step_on<postMode>(dstAddr, postUpdateStride * sizeof(P));
}

template <typename T, StoreDist dist, typename U, typename P>
void StoreAlign(P* dstAddr, U& srcReg0, U& srcReg1, AddrReg offset, MaskReg& mask) {
    const isa::LocalTensor dst = in_ub(dstAddr, offset.bytes);
    isa::reg::store_align(dst, held(srcReg0), held(srcReg1), held(mask), dist);
}

template <typename T, StoreDist dist, typename U, typename P>
void StoreAlign(P* dstAddr, U& srcReg0, U& srcReg1, MaskReg& mask) {
    isa::reg::store_align(in_ub(dstAddr), held(srcReg0), held(srcReg1), held(mask), dist);
}

template <typename T, DataCopyMode dataMode, typename U, typename P>
void StoreAlign(P* dstAddr, U& srcReg, uint32_t dataBlockStride, MaskReg& mask) {
    isa::reg::store_align(in_ub(dstAddr), held(srcReg), dataBlockStride, held(mask));
}

template <typename T, DataCopyMode dataMode, PostLiteral postMode, typename U, typename P>
void StoreAlign(P*& dstAddr, U& srcReg, uint32_t dataBlockStride, int32_t repeatStride,
                MaskReg& mask) {
    const isa::LocalTensor dst = ascend_sim::place_of_blocks<postMode>(dstAddr, repeatStride);
    isa::reg::store_align(dst, held(srcReg), dataBlockStride, held(mask));
}

template <typename T = DefaultType, MaskDist dist = MaskDist::DIST_NORM, typename P>
void StoreAlign(P* dstAddr, MaskReg& mask, AddrReg offset = {}) {
    isa::reg::store_align(in_ub(dstAddr, offset.bytes), held(mask), dist);
}

template <typename T, PostLiteral postMode, MaskDist dist = MaskDist::DIST_NORM, typename P>
void StoreAlign(P*& dstAddr, MaskReg& mask, int32_t offset) {
    isa::reg::store_align(in_ub(dstAddr), held(mask), dist);
    step_on<postMode>(dstAddr, offset);
}

template <typename T = DefaultType, typename U, typename P, IfVector<U> = true>
void Store(P* dstAddr, U& srcReg) {
    isa::reg::store(in_ub(dstAddr), held(srcReg));
}

template <typename T = DefaultType, typename U, typename P, IfVector<U> = true>
void Store(P* dstAddr, U& srcReg, uint32_t count) {
    isa::reg::store(in_ub(dstAddr), held(srcReg), count);
}

// The stride counts elements of the pointer's type, which may differ from the register's.
template <typename T = DefaultType, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE,
          typename U, typename P>
void StoreUnAlign(P*& dstAddr, U& srcReg, UnalignReg& ureg, uint32_t postUpdateStride) {
    isa::RegTensor src = held(srcReg);
    src.dtype = ascend_sim::bits_of<P>.tag;
    isa::reg::store_un_align(in_ub(dstAddr), src, held(ureg), postUpdateStride);
    step_on<postMode>(dstAddr, postUpdateStride * sizeof(P));
}

template <typename T = DefaultType, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE,
          typename U, typename P>
void StoreUnAlign(P* dstAddr, U& srcReg, UnalignReg& ureg, AddrReg& areg) {
    constexpr int64_t count = VECTOR_REG_WIDTH / sizeof(typename U::ActualT);
    isa::reg::store_un_align(in_ub(dstAddr, areg.bytes), held(srcReg), held(ureg), count);
}

template <typename T = DefaultType, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE,
          typename U, typename P, IfVector<U> = true>
void StoreUnAlign(P* dstAddr, U& srcReg, UnalignReg& ureg) {
    isa::reg::store_un_align(in_ub(dstAddr), held(srcReg), held(ureg));
}

template <typename T = DefaultType, typename P>
void StoreUnAlign(P*& dstAddr, MaskReg& mask, UnalignReg& ureg) {
    isa::reg::store_un_align(in_ub(dstAddr), held(mask), held(ureg));
    step_on<PostLiteral::POST_MODE_UPDATE>(dstAddr, VECTOR_MASK_BYTES / sizeof(P));
}

template <typename T = DefaultType, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE,
          typename P>
void StoreUnAlignPost(P*& dstAddr, UnalignReg& ureg, int32_t postUpdateStride) {
    isa::reg::store_un_align_post(held(ureg));
    if constexpr (postMode == PostLiteral::POST_MODE_UPDATE) {
        step_on<postMode>(dstAddr, postUpdateStride * sizeof(P));
    }
}

template <typename T = DefaultType, typename P>
void StoreUnAlignPost(P* /*dstAddr*/, UnalignReg& ureg, AddrReg /*areg*/ = {}) {
    isa::reg::store_un_align_post(held(ureg));
}

template <typename T = DefaultType, typename U = DefaultType, typename S, typename V, typename P>
void Scatter(P* baseAddr, S& srcReg, V& index, MaskReg& mask) {
    isa::reg::scatter(in_ub(baseAddr), held(srcReg), held(index), held(mask));
}

}  // namespace AscendC::Reg

ASCEND_SIM_END_UNHOOKED
