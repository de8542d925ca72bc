// Element-wise arithmetic on registers.
#pragma once

#include "ascend_sim/reg/masks.h"
#include "ascend_sim/reg/precision.h"

#define ASCEND_SIM_REG_UNARY(Name, name) \
    template <typename T = DefaultType, auto mode = MaskMergeMode::ZEROING, typename U, \
              IfVector<U> = true> \
    void Name(U& dstReg, U& srcReg, MaskReg& mask) { \
        constexpr ascend_sim::RegisterMode how(mode); \
        isa::reg::name(held(dstReg), held(srcReg), held(mask), how.merge, how.keeps_subnormals); \
    }
#define ASCEND_SIM_REG_BINARY(Name, name) \
    template <typename T = DefaultType, auto mode = MaskMergeMode::ZEROING, typename U, \
              IfVector<U> = true> \
    void Name(U& dstReg, U& srcReg0, U& srcReg1, MaskReg& mask) { \
        constexpr ascend_sim::RegisterMode how(mode); \
        isa::reg::name(held(dstReg), held(srcReg0), held(srcReg1), held(mask), how.merge, \
                       how.keeps_subnormals); \
    }
#define ASCEND_SIM_REG_WITH_SCALAR(Name, name) \
    template <typename T = DefaultType, typename U, MaskMergeMode mode = MaskMergeMode::ZEROING, \
              typename S, IfVector<S> = true> \
    void Name(S& dstReg, S& srcReg, U scalarValue, MaskReg& mask) { \
        isa::reg::name(held(dstReg), held(srcReg), scalarValue, held(mask), mode); \
    }
#define ASCEND_SIM_REG_BITWISE(Name, name) \
    template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename U, \
              IfVector<U> = true> \
    void Name(U& dstReg, U& srcReg0, U& srcReg1, MaskReg& mask) { \
        isa::reg::name(held(dstReg), held(srcReg0), held(srcReg1), held(mask), mode); \
    }
#define ASCEND_SIM_REG_SHIFT(Name, name) \
    template <typename T = DefaultType, typename U = DefaultType, \
              MaskMergeMode mode = MaskMergeMode::ZEROING, typename S, typename V, \
              IfVector<V> = true> \
    void Name(S& dstReg, S& srcReg0, V& srcReg1, MaskReg& mask) { \
        isa::reg::name(held(dstReg), held(srcReg0), held(srcReg1), held(mask), mode); \
    }
#define ASCEND_SIM_REG_WITH_CARRY(Name, Chained, name) \
    template <typename T = DefaultType, typename U> \
    void Name(MaskReg& carry, U& dstReg, U& srcReg0, U& srcReg1, MaskReg& mask) { \
        isa::reg::name(held(carry), held(dstReg), held(srcReg0), held(srcReg1), held(mask)); \
    } \
    template <typename T = DefaultType, typename U> \
    void Chained(MaskReg& carry, U& dstReg, U& srcReg0, U& srcReg1, MaskReg& carrySrc, \
                 MaskReg& mask) { \
        isa::reg::name(held(carry), held(dstReg), held(srcReg0), held(srcReg1), held(carrySrc), \
                       held(mask)); \
    }

ASCEND_SIM_BEGIN_UNHOOKED

namespace AscendC::Reg {

ASCEND_SIM_EACH_REG_UNARY(ASCEND_SIM_REG_UNARY)
ASCEND_SIM_EACH_REG_BINARY(ASCEND_SIM_REG_BINARY)
ASCEND_SIM_EACH_REG_WITH_SCALAR(ASCEND_SIM_REG_WITH_SCALAR)
ASCEND_SIM_REG_BINARY(FusedAbsSub, abs_sub)
ASCEND_SIM_REG_BINARY(Mula, mul_add_dst)
ASCEND_SIM_REG_BINARY(FusedMulDstAdd, mul_dst_add)
ASCEND_SIM_REG_BITWISE(And, bitwise_and)
ASCEND_SIM_REG_BITWISE(Or, bitwise_or)
ASCEND_SIM_REG_BITWISE(Xor, bitwise_xor)
ASCEND_SIM_REG_SHIFT(ShiftLeft, shift_left)
ASCEND_SIM_REG_SHIFT(ShiftRight, shift_right)
ASCEND_SIM_REG_WITH_CARRY(Add, AddC, add_c)
ASCEND_SIM_REG_WITH_CARRY(Sub, SubC, sub_c)

template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename U,
          IfVector<U> = true>
void Not(U& dstReg, U& srcReg, MaskReg& mask) {
    isa::reg::bitwise_not(held(dstReg), held(srcReg), held(mask), mode);
}

template <typename T = DefaultType, typename U>
void Mull(U& dstReg0, U& dstReg1, U& srcReg0, U& srcReg1, MaskReg& mask) {
    isa::reg::mull(held(dstReg0), held(dstReg1), held(srcReg0), held(srcReg1), held(mask));
}

struct CastTrait {
    RegLayout layoutMode = RegLayout::UNKNOWN;
    SatMode satMode = SatMode::UNKNOWN;
    MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
    RoundMode roundMode = RoundMode::UNKNOWN;
};

inline constexpr CastTrait DEFAULT_CAST_TRAIT{RegLayout::ZERO, SatMode::NO_SAT,
                                              MaskMergeMode::ZEROING, RoundMode::CAST_RINT};

template <typename T = DefaultType, typename U = DefaultType,
          const CastTrait& trait = DEFAULT_CAST_TRAIT, typename S, typename V, IfVector<S> = true>
void Cast(S& dstReg, V& srcReg, MaskReg& mask) {
    isa::reg::cast(held(dstReg), held(srcReg), held(mask),
                   {trait.layoutMode, trait.satMode, trait.mrgMode, trait.roundMode});
}

template <typename T = DefaultType, RoundMode roundMode = RoundMode::CAST_NONE,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename S>
void Truncate(S& dstReg, S& srcReg, MaskReg& mask) {
    isa::reg::truncate(held(dstReg), held(srcReg), held(mask), roundMode, mode);
}

#define ASCEND_SIM_COMPOUND_CASTS(ExpSub, MulsCast) \
    template <typename T = DefaultType, typename U = DefaultType, \
              RegLayout layout = RegLayout::ZERO, MaskMergeMode mode = MaskMergeMode::ZEROING, \
              typename S, typename V> \
    void ExpSub(S& dstReg, V& srcReg0, V& srcReg1, MaskReg& mask) { \
        isa::reg::exp_sub(held(dstReg), held(srcReg0), held(srcReg1), held(mask), layout, mode); \
    } \
    template <typename T0 = DefaultType, typename T1 = DefaultType, typename T2, \
              RegLayout layout = RegLayout::ZERO, typename T3, typename T4> \
    void MulsCast(T3& dstReg, T4& srcReg, T2 scalarValue, MaskReg& mask) { \
        isa::reg::muls_cast(held(dstReg), held(srcReg), scalarValue, held(mask), layout); \
    }

ASCEND_SIM_COMPOUND_CASTS(ExpSub, MulsCast)
ASCEND_SIM_COMPOUND_CASTS(FusedExpSub, FusedMulsCast)

}  // namespace AscendC::Reg

ASCEND_SIM_END_UNHOOKED

namespace AscendC {

// Undocumented traits that kernels borrow from the vendor's headers. Each name spells its fields.
#define ASCEND_SIM_TRAIT(name, layout, saturation, rounding) \
    inline constexpr Reg::CastTrait name{Reg::RegLayout::layout, Reg::SatMode::saturation, \
                                         Reg::MaskMergeMode::ZEROING, RoundMode::rounding};
#define ASCEND_SIM_TRAITS(letter, rounding) \
    ASCEND_SIM_TRAIT(layoutZMrgZRnd##letter, ZERO, UNKNOWN, rounding) \
    ASCEND_SIM_TRAIT(layoutZSatSMrgZRnd##letter, ZERO, SAT, rounding) \
    ASCEND_SIM_TRAIT(LayoutZMrgZRnd##letter##SatS, ZERO, SAT, rounding) \
    ASCEND_SIM_TRAIT(LayoutZMrgZRnd##letter##SatNS, ZERO, NO_SAT, rounding)

ASCEND_SIM_TRAIT(layoutZMrgZ, ZERO, UNKNOWN, UNKNOWN)
ASCEND_SIM_TRAIT(layoutZSatSMrgZ, ZERO, SAT, UNKNOWN)
ASCEND_SIM_TRAITS(R, CAST_RINT)
ASCEND_SIM_TRAITS(A, CAST_ROUND)
ASCEND_SIM_TRAITS(F, CAST_FLOOR)
ASCEND_SIM_TRAITS(C, CAST_CEIL)
ASCEND_SIM_TRAITS(Z, CAST_TRUNC)

}  // namespace AscendC
