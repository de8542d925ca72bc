// Making and combining masks.
#pragma once

#include "ascend_sim/reg/registers.h"

ASCEND_SIM_BEGIN_UNHOOKED

namespace AscendC::Reg {

using ascend_sim::held;
using ascend_sim::IfVector;

template <typename T, MaskPattern mode = MaskPattern::ALL, const RegTrait& trait = RegTraitNumOne>
MaskReg CreateMask() {
    MaskReg mask;
    isa::reg::set_pattern(held(mask), ascend_sim::bits_of<T>, mode, trait.REG_NUM);
    return mask;
}

template <typename T, const RegTrait& trait = RegTraitNumOne>
MaskReg UpdateMask(uint32_t& scalarValue) {
    constexpr uint32_t lanes = VECTOR_REG_WIDTH / sizeof(T) * trait.REG_NUM;
    MaskReg mask;
    isa::reg::set_count(held(mask), ascend_sim::bits_of<T>, scalarValue, trait.REG_NUM);
    scalarValue = scalarValue < lanes ? 0 : scalarValue - lanes;
    return mask;
}

template <typename T>
MaskReg MoveMask() {
    MaskReg mask;
    isa::reg::set_from_vector_mask(held(mask), ascend_sim::bits_of<T>);
    return mask;
}

template <typename T, int16_t offset, typename U>
void MaskGenWithRegTensor(MaskReg& dst, U& srcReg) {
    isa::reg::mask_gen_with_reg_tensor(held(dst), held(srcReg), offset);
}

#define ASCEND_SIM_OF_TWO_MASKS(Name, OldName, name) \
    inline void Name(MaskReg& dst, MaskReg& src0, MaskReg& src1, MaskReg& mask) { \
        isa::reg::name(held(dst), held(src0), held(src1), held(mask)); \
    } \
    inline void OldName(MaskReg& dst, MaskReg& src0, MaskReg& src1, MaskReg& mask) { \
        Name(dst, src0, src1, mask); \
    }

ASCEND_SIM_OF_TWO_MASKS(And, MaskAnd, bitwise_and)
ASCEND_SIM_OF_TWO_MASKS(Or, MaskOr, bitwise_or)
ASCEND_SIM_OF_TWO_MASKS(Xor, MaskXor, bitwise_xor)
ASCEND_SIM_OF_TWO_MASKS(Select, MaskSel, select)

inline void Not(MaskReg& dst, MaskReg& src, MaskReg& mask) {
    isa::reg::bitwise_not(held(dst), held(src), held(mask));
}

inline void Move(MaskReg& dst, MaskReg& src, MaskReg& mask) {
    isa::reg::move(held(dst), held(src), held(mask));
}

inline void Move(MaskReg& dst, MaskReg& src) { isa::reg::move(held(dst), held(src)); }

template <HighLowPart part = HighLowPart::LOWEST>
void Pack(MaskReg& dst, MaskReg& src) {
    isa::reg::pack(held(dst), held(src), part);
}

template <HighLowPart part = HighLowPart::LOWEST>
void UnPack(MaskReg& dst, MaskReg& src) {
    isa::reg::un_pack(held(dst), held(src), part);
}

template <typename T>
void Interleave(MaskReg& dst0, MaskReg& dst1, MaskReg& src0, MaskReg& src1) {
    isa::reg::interleave(held(dst0), held(dst1), held(src0), held(src1), ascend_sim::bits_of<T>);
}

template <typename T>
void DeInterleave(MaskReg& dst0, MaskReg& dst1, MaskReg& src0, MaskReg& src1) {
    isa::reg::de_interleave(held(dst0), held(dst1), held(src0), held(src1), ascend_sim::bits_of<T>);
}

}  // namespace AscendC::Reg

ASCEND_SIM_END_UNHOOKED
