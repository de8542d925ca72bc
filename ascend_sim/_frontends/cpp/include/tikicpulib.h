// The older way to run a kernel on the host, under ASCENDC_CPU_DEBUG.
#pragma once

#include "ascend_sim/program.h"

enum class KernelMode : uint8_t { MIX_MODE, AIC_MODE, AIV_MODE, MIX_AIC_1_1 };

namespace AscendC {

using ::KernelMode;

inline void* GmAlloc(size_t size) { return ascend_sim::services().allocate(size, true); }
inline void GmFree(void* pointer) { ascend_sim::services().release(pointer); }

inline void SetKernelMode(KernelMode mode) {
    if (mode == KernelMode::AIC_MODE) {
        ascend_sim::crash("KernelMode::AIC_MODE needs the cube unit, which is not modelled");
    }
}

}  // namespace AscendC

#define ICPU_SET_TILING_KEY(key) (ascend_sim::services().tiling_key = (key))
#define ICPU_RUN_KF(kernel, blocks, ...) \
    ascend_sim::launcher(#kernel, [&](auto... values) { kernel(values...); }, blocks)(__VA_ARGS__)
