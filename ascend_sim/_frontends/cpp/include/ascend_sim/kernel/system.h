// What a kernel can ask about its launch and its chip.
#pragma once

#include "ascend_sim/calls.h"
#include "ascend_sim/kernel/dequantisation.h"

namespace AscendC {

inline int64_t GetTaskRation() { return GetTaskRatio(); }
inline void GetArchVersion(uint32_t& coreVersion) { coreVersion = __CCE_AICORE__; }
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
constexpr uint32_t GetUBSizeInBytes() { return TOTAL_UB_SIZE; }
constexpr uint32_t GetVecLen() { return VECTOR_REG_WIDTH; }

inline void SetSysWorkspace(uint8_t* workspace) {
    // An operator's framework has set it already, and that stands.
    ascend_sim::Registers& state = ascend_sim::registers();
    if (state.user_workspace == nullptr && workspace != nullptr) {
        state.system_workspace = workspace;
        state.user_workspace = workspace + RESERVED_WORKSPACE;
    }
}

inline void SetSysWorkSpace(uint8_t* workspace) { SetSysWorkspace(workspace); }

inline uint8_t* GetUserWorkspace(uint8_t* workspace) {
    uint8_t* known = ascend_sim::registers().user_workspace;
    return known != nullptr ? known : workspace;
}

}  // namespace AscendC

inline uint8_t* GetSysWorkSpacePtr() { return ascend_sim::registers().system_workspace; }
inline int64_t get_block_idx() { return AscendC::GetBlockIdx(); }
inline int64_t get_block_num() { return AscendC::GetBlockNum(); }

namespace AscendC {
using ::GetSysWorkSpacePtr;
}

namespace ascend_sim {

// A built-in variable of the vendor's compiler. Kernels use its name for their own variables too.
template <int64_t (*read)()>
struct BuiltIn {
    operator int64_t() const { return read(); }
};

}  // namespace ascend_sim

inline constexpr ascend_sim::BuiltIn<get_block_idx> block_idx;
inline constexpr ascend_sim::BuiltIn<get_block_num> block_num;
