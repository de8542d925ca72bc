// 950's registers, and the vector functions that they live in.
#pragma once

#include "ascend_sim/kernel/tensors.h"

namespace ascend_sim {

// The engine's `Register`, cut off after its data. It starts unwritten.
template <size_t data_bytes>
struct alignas(layout::REGISTER_ALIGNMENT) RegisterStorage {
    ASCEND_SIM_PLUMBING RegisterStorage() {
        int64_t* written = &head[layout::WRITTEN_OFFSET / sizeof(int64_t)];
        written[0] = written[1] = written[2] = written[3] = 0;
        head[0] = head[layout::ORIGIN_SITE_OFFSET / sizeof(int64_t)] = 0;
    }

    int64_t head[layout::REGISTER_HEAD_BYTES / sizeof(int64_t)];
    uint8_t data[data_bytes];
};

struct VectorScope {
    VectorScope() { isa::reg::begin_function(); }
    ~VectorScope() { isa::reg::end_function(); }
};

}  // namespace ascend_sim

#define __VEC_SCOPE__ if (const ::ascend_sim::VectorScope vector_scope_; true)
#define __simd_callee__

namespace AscendC {

constexpr uint32_t VECTOR_MASK_BYTES = VECTOR_REG_WIDTH / 8;

struct DefaultType {};

enum class SpecialPurposeReg : uint8_t { AR };

template <SpecialPurposeReg spr>
void ClearSpr() {
    isa::reg::clear_spr();
}

template <SpecialPurposeReg spr>
int64_t GetSpr() {
    return isa::reg::get_spr();
}

namespace Reg {

using AscendC::ClearSpr;
using AscendC::DefaultType;
using AscendC::GetSpr;
using AscendC::ReduceType;

enum class PostLiteral : uint8_t { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class DataCopyMode : uint8_t { DATA_BLOCK_COPY };
enum class PairReduce : uint8_t { SUM };

struct RegTrait {
    int REG_NUM = 1;
};

inline constexpr RegTrait RegTraitNumOne{1};
inline constexpr RegTrait RegTraitNumTwo{2};

template <typename T, const RegTrait& regTrait = RegTraitNumOne>
struct RegTensor {
    using ActualT = T;
    using RegType = ascend_sim::RegisterStorage<VECTOR_REG_WIDTH>;

    static constexpr RegTrait trait = regTrait;
    static constexpr int REG_NUM = regTrait.REG_NUM;

    RegType reg[REG_NUM];
};

struct MaskReg : ascend_sim::RegisterStorage<VECTOR_MASK_BYTES> {};
struct UnalignReg : ascend_sim::RegisterStorage<VECTOR_MASK_BYTES> {};
using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;

struct AddrReg {
    int32_t bytes;
};

template <typename T>
ASCEND_SIM_UNHOOKED AddrReg CreateAddrReg(uint16_t index0, uint32_t stride0, uint16_t index1 = 0,
                                          uint32_t stride1 = 0, uint16_t index2 = 0,
                                          uint32_t stride2 = 0, uint16_t index3 = 0,
                                          uint32_t stride3 = 0) {
    const uint32_t offset =
        index0 * stride0 + index1 * stride1 + index2 * stride2 + index3 * stride3;
    return {static_cast<int32_t>(offset * sizeof(T))};
}

template <MemType src, MemType dst>
void LocalMemBar() {
    isa::reg::local_mem_bar(src, dst);
}

}  // namespace Reg

namespace MicroAPI = Reg;

}  // namespace AscendC

namespace ascend_sim {

template <typename T>
inline constexpr bool is_vector = false;
template <typename T, const AscendC::Reg::RegTrait& trait>
inline constexpr bool is_vector<AscendC::Reg::RegTensor<T, trait>> = true;

// Keeps an overload from taking tensors and masks, whose calls have the same names.
template <typename T>
using IfVector = std::enable_if_t<is_vector<std::remove_cv_t<T>>, bool>;

template <typename T, const AscendC::Reg::RegTrait& trait>
ASCEND_SIM_PLUMBING isa::RegTensor held(const AscendC::Reg::RegTensor<T, trait>& vector) {
    constexpr int64_t width = int64_t{AscendC::VECTOR_REG_WIDTH} * trait.REG_NUM;
    return {{reinterpret_cast<int64_t>(&vector), 0}, dtype_of<T>.tag, width};
}

ASCEND_SIM_PLUMBING isa::MaskReg held(const AscendC::Reg::MaskReg& mask) {
    return {{reinterpret_cast<int64_t>(&mask), 0}};
}

ASCEND_SIM_PLUMBING isa::UnalignReg held(const AscendC::Reg::UnalignReg& ureg) {
    return {{reinterpret_cast<int64_t>(&ureg), 0}};
}

// The engine finds the buffer that a pointer is in.
template <typename T>
ASCEND_SIM_PLUMBING isa::LocalTensor in_ub(T* pointer, int64_t bytes = 0) {
    using Element = std::conditional_t<std::is_void_v<T>, uint8_t, T>;
    const auto address = static_cast<int32_t>(reinterpret_cast<uintptr_t>(pointer) + bytes);
    return {{address, INT32_MAX, dtype_of<Element>.tag, layout::ANY_BUFFER}};
}

}  // namespace ascend_sim
