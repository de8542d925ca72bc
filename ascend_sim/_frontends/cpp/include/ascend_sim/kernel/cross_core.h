// Flags between vector cores.
#pragma once

#include "ascend_sim/kernel/tensors.h"

namespace AscendC {

// The flag that the vendor's own barrier among vector cores uses.
constexpr uint16_t SYNC_AIV_ONLY_ALL = 14;

template <uint8_t modeId, pipe_t pipe>
void CrossCoreSetFlag(int64_t flagId) {
    isa::cross_core_set_flag(flagId, modeId, pipe);
}

template <uint8_t modeId = 0, pipe_t pipe = PIPE_S>
void CrossCoreWaitFlag(int64_t flagId) {
    isa::cross_core_wait_flag(flagId, modeId, pipe);
}

template <bool isAIVOnly = true>
void IBSet(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace,
           int64_t blockIdx, int64_t eventID) {
    isa::ib_set(gmWorkspace, ubWorkspace, blockIdx, eventID, isAIVOnly);
}

template <bool isAIVOnly = true>
void IBWait(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace,
            int64_t blockIdx, int64_t eventID) {
    isa::ib_wait(gmWorkspace, ubWorkspace, blockIdx, eventID, isAIVOnly);
}

enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE, MAX };

template <PipeMode pipeMode>
class GroupBarrier {
    static_assert(pipeMode == PipeMode::MTE3_MODE, "GroupBarrier takes only PipeMode::MTE3_MODE");

public:
    GroupBarrier(uint8_t* groupWorkspace, int64_t arriveSizeIn, int64_t waitSizeIn)
        : handle_(isa::GroupBarrier::make(
              ascend_sim::address_of(groupWorkspace, ascend_sim::dtype_of<uint8_t>), arriveSizeIn,
              waitSizeIn)) {}

    void Arrive(int64_t arriveIndex) { handle_.arrive(arriveIndex); }
    void Wait(int64_t waitIndex) { handle_.wait(waitIndex); }
    uint64_t GetWorkspaceLen() { return handle_.get_workspace_len(); }

private:
    isa::GroupBarrier handle_;
};

}  // namespace AscendC
