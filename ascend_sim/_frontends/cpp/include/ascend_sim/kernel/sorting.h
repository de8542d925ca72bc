// Sorting, as pairs of a score and an index.
#pragma once

#include "ascend_sim/kernel/tensors.h"

namespace AscendC {

constexpr int MRG_SORT_ELEMENT_LEN = 4;

template <typename T>
struct MrgSortSrcList {
    MrgSortSrcList() = default;

    MrgSortSrcList(const LocalTensor<T>& first, const LocalTensor<T>& second,
                   const LocalTensor<T>& third, const LocalTensor<T>& fourth)
        : src1(first), src2(second), src3(third), src4(fourth) {}

    LocalTensor<T> src1;
    LocalTensor<T> src2;
    LocalTensor<T> src3;
    LocalTensor<T> src4;
};

struct MrgSort4Info {
    MrgSort4Info() = default;

    MrgSort4Info(const uint16_t lengths[MRG_SORT_ELEMENT_LEN], bool stopsEarly, uint16_t lists,
                 uint16_t repeats)
        : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
          ifExhaustedSuspension(stopsEarly),
          validBit(lists),
          repeatTimes(repeats) {}

    uint16_t elementLengths[MRG_SORT_ELEMENT_LEN] = {};
    bool ifExhaustedSuspension = false;
    uint16_t validBit = 0;
    uint16_t repeatTimes = 1;
};

template <typename T>
void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& src0,
            const LocalTensor<uint32_t>& src1, int64_t repeatTime) {
    isa::sort32(dst, src0, src1, repeatTime);
}

template <typename T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& params) {
    const uint16_t* lengths = params.elementLengths;
    isa::mrg_sort(dst, {src.src1, src.src2, src.src3, src.src4},
                  {{lengths[0], lengths[1], lengths[2], lengths[3]},
                   params.ifExhaustedSuspension,
                   params.validBit,
                   params.repeatTimes});
}

inline void GetMrgSortResult(uint16_t& mrgSortList1, uint16_t& mrgSortList2, uint16_t& mrgSortList3,
                             uint16_t& mrgSortList4) {
    const auto taken = isa::get_mrg_sort_result();
    mrgSortList1 = taken.items[0];
    mrgSortList2 = taken.items[1];
    mrgSortList3 = taken.items[2];
    mrgSortList4 = taken.items[3];
}

template <typename T, bool isExhaustedSuspension = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& sortList,
             const uint16_t elementCountList[MRG_SORT_ELEMENT_LEN],
             uint32_t sortedNum[MRG_SORT_ELEMENT_LEN], uint16_t validBit, int32_t repeatTime) {
    MrgSort(dst, sortList,
            MrgSort4Info(elementCountList, isExhaustedSuspension, validBit, repeatTime));
    if constexpr (isExhaustedSuspension) {
        const auto taken = isa::get_mrg_sort_result();
        for (int list = 0; list < MRG_SORT_ELEMENT_LEN; ++list) {
            sortedNum[list] = taken.items[list];
        }
    }
}

template <typename T, bool isFullSort>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& concat,
          const LocalTensor<uint32_t>& index, const LocalTensor<T>& tmp, int64_t repeatTime) {
    isa::sort(dst, concat, index, tmp, repeatTime, isFullSort);
}

// The chips that sort pairs take the scores as they are.
template <typename T>
void Concat(LocalTensor<T>& concat, const LocalTensor<T>& src, const LocalTensor<T>& tmp,
            int64_t repeatTime) {
    concat = src;
    isa::concat(concat, src, tmp, repeatTime);
}

template <typename T>
void Extract(const LocalTensor<T>& dstValue, const LocalTensor<uint32_t>& dstIndex,
             const LocalTensor<T>& sorted, int64_t repeatTime) {
    isa::extract(dstValue, dstIndex, sorted, repeatTime);
}

template <typename T>
uint32_t GetSortLen(uint32_t elemCount) {
    return isa::get_sort_len(elemCount, ascend_sim::dtype_of<T>);
}

template <typename T>
uint32_t GetSortOffset(uint32_t elemOffset) {
    return isa::get_sort_offset(elemOffset, ascend_sim::dtype_of<T>);
}

}  // namespace AscendC
