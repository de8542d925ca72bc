// What the vendor's build adds to the kernel of an operator.
#pragma once

#include "ascend_sim/kernel/elements.h"
#include "ascend_sim/key_parameters.h"

#define ASCEND_SIM_OPERATOR_KERNEL

// The loader puts a name in place of the mark.
#define ASCENDC_TPL_ARGS_DECL(op, ...) \
    constexpr ascend_sim::KeyParameter __ascend_sim_key_parameters__[] = {__VA_ARGS__};
#define ASCENDC_TPL_SEL(...)

namespace ascend_sim {

template <uint64_t id>
struct ElementOfId;

#define ASCEND_SIM_ELEMENT_OF_ID(name, Element) \
    template <> \
    struct ElementOfId<C_DT_##name> : Identity<Element> {};

ASCEND_SIM_ELEMENT_OF_ID(FLOAT, float)
ASCEND_SIM_ELEMENT_OF_ID(FLOAT16, half)
ASCEND_SIM_ELEMENT_OF_ID(BF16, bfloat16_t)
ASCEND_SIM_ELEMENT_OF_ID(DOUBLE, double)
ASCEND_SIM_ELEMENT_OF_ID(BOOL, bool)
ASCEND_SIM_ELEMENT_OF_ID(INT4, int4b_t)
ASCEND_SIM_ELEMENT_OF_ID(INT8, int8_t)
ASCEND_SIM_ELEMENT_OF_ID(INT16, int16_t)
ASCEND_SIM_ELEMENT_OF_ID(INT32, int32_t)
ASCEND_SIM_ELEMENT_OF_ID(INT64, int64_t)
ASCEND_SIM_ELEMENT_OF_ID(UINT1, uint8_t)
ASCEND_SIM_ELEMENT_OF_ID(UINT8, uint8_t)
ASCEND_SIM_ELEMENT_OF_ID(UINT16, uint16_t)
ASCEND_SIM_ELEMENT_OF_ID(UINT32, uint32_t)
ASCEND_SIM_ELEMENT_OF_ID(UINT64, uint64_t)
ASCEND_SIM_ELEMENT_OF_ID(COMPLEX32, AscendC::Complex<half>)
ASCEND_SIM_ELEMENT_OF_ID(COMPLEX64, AscendC::Complex<float>)
ASCEND_SIM_ELEMENT_OF_ID(HIFLOAT8, hifloat8_t)
ASCEND_SIM_ELEMENT_OF_ID(FLOAT8_E5M2, fp8_e5m2_t)
ASCEND_SIM_ELEMENT_OF_ID(FLOAT8_E4M3FN, fp8_e4m3fn_t)
ASCEND_SIM_ELEMENT_OF_ID(FLOAT8_E8M0, fp8_e8m0_t)
ASCEND_SIM_ELEMENT_OF_ID(FLOAT4_E2M1, fp4x2_e2m1_t)
ASCEND_SIM_ELEMENT_OF_ID(FLOAT4_E1M2, fp4x2_e1m2_t)

// The C++ type of one of the vendor's type ids.
template <uint64_t id>
using Element = typename ElementOfId<id>::type;

}  // namespace ascend_sim
