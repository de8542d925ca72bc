// Which of the engine's element types a C++ type is.
#pragma once

#include "ascend_sim/kernel/half.h"
#include "ascend_sim/types.h"

namespace AscendC {

using ::bfloat16_t;
using ::half;
using ::int4b_t;

template <typename T>
struct Complex {
    T real;
    T imag;
};

template <typename T>
struct TensorTrait {
    using LiteType = T;
};

}  // namespace AscendC

#if __NPU_ARCH__ == 3510
using complex32 = AscendC::Complex<half>;
using complex64 = AscendC::Complex<float>;
#endif

namespace ascend_sim {

template <typename T>
struct Identity {
    using type = T;
};

template <typename T>
struct Primitive : Identity<T> {};

template <typename T>
struct Primitive<AscendC::TensorTrait<T>> : Identity<T> {};

constexpr int64_t unsigned_tag(size_t size) {
    return size == 1   ? tags::UINT8
           : size == 2 ? tags::UINT16
           : size == 4 ? tags::UINT32
                       : tags::UINT64;
}

constexpr int64_t signed_tag(size_t size) {
    return size == 1 ? tags::INT8 : size == 2 ? tags::INT16 : size == 4 ? tags::INT32 : tags::INT64;
}

template <typename T>
inline constexpr int64_t special_tag = 0;
template <>
inline constexpr int64_t special_tag<bool> = tags::BOOL;
template <>
inline constexpr int64_t special_tag<half> = tags::FLOAT16;
template <>
inline constexpr int64_t special_tag<bfloat16_t> = tags::BFLOAT16;
template <>
inline constexpr int64_t special_tag<float> = tags::FLOAT32;
template <>
inline constexpr int64_t special_tag<double> = tags::FLOAT64;
template <>
inline constexpr int64_t special_tag<AscendC::Complex<half>> = tags::COMPLEX32;
template <>
inline constexpr int64_t special_tag<AscendC::Complex<float>> = tags::COMPLEX64;
template <>
inline constexpr int64_t special_tag<int4b_t> = tags::INT4;
template <>
inline constexpr int64_t special_tag<int4x2_t> = tags::INT4;
template <>
inline constexpr int64_t special_tag<hifloat8_t> = tags::HIFLOAT8;
template <>
inline constexpr int64_t special_tag<fp8_e5m2_t> = tags::FLOAT8_E5M2;
template <>
inline constexpr int64_t special_tag<fp8_e4m3fn_t> = tags::FLOAT8_E4M3FN;
template <>
inline constexpr int64_t special_tag<fp4x2_e2m1_t> = tags::FLOAT4_E2M1;
template <>
inline constexpr int64_t special_tag<fp4x2_e1m2_t> = tags::FLOAT4_E1M2;

// Returns 0 for a type that is no element type.
template <typename T>
constexpr int64_t tag_of() {
    if constexpr (std::is_enum_v<T>) {
        return tag_of<std::underlying_type_t<T>>();
    } else if constexpr (std::is_integral_v<T> && special_tag<T> == 0) {
        return std::is_signed_v<T> ? signed_tag(sizeof(T)) : unsigned_tag(sizeof(T));
    } else {
        return special_tag<T>;
    }
}

// The type that moves an element bit for bit.
template <typename T>
inline constexpr isa::DataType bits_of{unsigned_tag(sizeof(T))};

template <typename T>
constexpr isa::DataType element_type() {
    using Element = std::remove_cv_t<typename Primitive<T>::type>;
    constexpr size_t size = sizeof(Element);
    static_assert(tag_of<Element>() != 0 || (size <= 8 && (size & (size - 1)) == 0),
                  "a tensor's element must have 1, 2, 4 or 8 bytes");
    return tag_of<Element>() ? isa::DataType{tag_of<Element>()} : bits_of<Element>;
}

template <typename T>
inline constexpr isa::DataType dtype_of = element_type<T>();

// The engine pads with a value, and scalar code has only the bits of these. They go as bytes.
template <typename T>
inline constexpr bool is_padded_as_bytes =
    __NPU_ARCH__ == 3510 &&
    (special_tag<T> == tags::HIFLOAT8 || special_tag<T> == tags::FLOAT8_E5M2 ||
     special_tag<T> == tags::FLOAT8_E4M3FN);

// An element that is no number for scalar code goes as its bits.
template <typename T>
ASCEND_SIM_UNHOOKED Number number_of(const T& value) {
    if constexpr (std::is_convertible_v<T, Number>) {
        return value;
    } else {
        int64_t bits = 0;
        *reinterpret_cast<T*>(&bits) = value;
        return bits;
    }
}

}  // namespace ascend_sim

namespace AscendC {

template <typename T>
using PrimT = typename ascend_sim::Primitive<T>::type;

}  // namespace AscendC
