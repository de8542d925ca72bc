// Comparing, filling, moving and reducing the lanes of registers.
#pragma once

#include "ascend_sim/reg/masks.h"

ASCEND_SIM_BEGIN_UNHOOKED

namespace ascend_sim {

template <typename Vector, typename Scalar, typename... Masking>
void fill_register(Vector& vector, Scalar value, Masking... masking) {
    using Element = typename Vector::ActualT;
    isa::RegTensor target = held(vector);
    if constexpr (!std::is_convertible_v<Element, double>) {
        target.dtype = bits_of<Element>.tag;
    }
    isa::reg::duplicate(target, number_of(value), masking...);
}

}  // namespace ascend_sim

namespace AscendC::Reg {

template <typename T = DefaultType, CMPMODE mode = CMPMODE::EQ, typename U>
void Compare(MaskReg& dst, U& srcReg0, U& srcReg1, MaskReg& mask) {
    isa::reg::compare(held(dst), held(srcReg0), held(srcReg1), held(mask), mode);
}

template <typename T = DefaultType, CMPMODE mode = CMPMODE::EQ, typename U, typename S>
void Compares(MaskReg& dst, U& srcReg, S scalarValue, MaskReg& mask) {
    isa::reg::compares(held(dst), held(srcReg), scalarValue, held(mask), mode);
}

template <typename T = DefaultType, typename U, IfVector<U> = true>
void Select(U& dstReg, U& srcReg0, U& srcReg1, MaskReg& mask) {
    isa::reg::select(held(dstReg), held(srcReg0), held(srcReg1), held(mask));
}

template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::MERGING, typename U,
          IfVector<U> = true>
void Move(U& dstReg, U& srcReg, const MaskReg& mask) {
    static_assert(mode == MaskMergeMode::MERGING, "Move keeps the lanes outside its mask");
    isa::reg::move(held(dstReg), held(srcReg), held(mask));
}

template <typename T = DefaultType, typename U, IfVector<U> = true>
void Move(U& dstReg, U& srcReg) {
    isa::reg::move(held(dstReg), held(srcReg));
}

template <typename T = DefaultType, typename U, typename S, IfVector<S> = true>
void Duplicate(S& dstReg, U scalarValue) {
    ascend_sim::fill_register(dstReg, scalarValue);
}

template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename U,
          typename S, std::enable_if_t<!ascend_sim::is_vector<U>, bool> = true>
void Duplicate(S& dstReg, U scalarValue, MaskReg& mask) {
    ascend_sim::fill_register(dstReg, scalarValue, held(mask), mode);
}

template <typename T = DefaultType, HighLowPart pos = HighLowPart::LOWEST,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename S, IfVector<S> = true>
void Duplicate(S& dstReg, S& srcReg, MaskReg& mask) {
    static_assert(pos == HighLowPart::LOWEST, "Duplicate takes the lowest element");
    isa::reg::duplicate(held(dstReg), held(srcReg), held(mask), mode);
}

template <typename T = DefaultType, IndexOrder order = IndexOrder::INCREASE_ORDER, typename U,
          typename S, IfVector<S> = true>
void Arange(S& dstReg, U scalarValue) {
    isa::reg::arange(held(dstReg), scalarValue, order);
}

template <typename T = DefaultType, typename U, IfVector<U> = true>
void Interleave(U& dstReg0, U& dstReg1, U& srcReg0, U& srcReg1) {
    isa::reg::interleave(held(dstReg0), held(dstReg1), held(srcReg0), held(srcReg1));
}

template <typename T = DefaultType, typename U, IfVector<U> = true>
void DeInterleave(U& dstReg0, U& dstReg1, U& srcReg0, U& srcReg1) {
    isa::reg::de_interleave(held(dstReg0), held(dstReg1), held(srcReg0), held(srcReg1));
}

template <typename T = DefaultType, typename U = DefaultType,
          HighLowPart part = HighLowPart::LOWEST, typename S, typename V, IfVector<S> = true>
void Pack(S& dstReg, V& srcReg) {
    isa::reg::pack(held(dstReg), held(srcReg), part);
}

template <typename T = DefaultType, typename U = DefaultType,
          HighLowPart part = HighLowPart::LOWEST, typename S, typename V, IfVector<S> = true>
void UnPack(S& dstReg, V& srcReg) {
    isa::reg::un_pack(held(dstReg), held(srcReg), part);
}

template <typename T = DefaultType, typename U = DefaultType, typename S, typename V,
          IfVector<S> = true>
void Gather(S& dstReg, S& srcReg, V& indexReg) {
    isa::reg::gather(held(dstReg), held(srcReg), held(indexReg));
}

template <typename T = DefaultType, GatherMaskMode store = GatherMaskMode::NO_STORE_REG, typename U>
void Squeeze(U& dstReg, U& srcReg, MaskReg& mask) {
    isa::reg::squeeze(held(dstReg), held(srcReg), held(mask), store);
}

template <typename T = DefaultType, typename U>
void Unsqueeze(U& dstReg, MaskReg& mask) {
    isa::reg::unsqueeze(held(dstReg), held(mask));
}

template <ReduceType type = ReduceType::SUM, typename T = DefaultType, typename U = DefaultType,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename S, typename V>
void Reduce(S& dstReg, const V& srcReg, const MaskReg& mask) {
    isa::reg::reduce(held(dstReg), held(srcReg), held(mask), type);
}

template <ReduceType type = ReduceType::SUM, typename T = DefaultType,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename S, typename V>
void ReduceDataBlock(S& dstReg, const V& srcReg, const MaskReg& mask) {
    isa::reg::reduce_data_block(held(dstReg), held(srcReg), held(mask), type);
}

template <PairReduce type = PairReduce::SUM, typename T = DefaultType,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename U>
void PairReduceElem(U& dstReg, const U& srcReg, const MaskReg& mask) {
    isa::reg::pair_reduce_elem(held(dstReg), held(srcReg), held(mask));
}

template <typename T, typename U, HistogramsBinType mode, HistogramsType type, typename S,
          typename V>
void Histograms(V& dstReg, S& srcReg, MaskReg& mask) {
    isa::reg::histograms(held(dstReg), held(srcReg), held(mask), mode, type);
}

}  // namespace AscendC::Reg

ASCEND_SIM_END_UNHOOKED
