// Flags, barriers and the data cache.
#pragma once

#include "ascend_sim/calls.h"

namespace ascend_sim {

constexpr AscendC::HardEvent event_between(pipe_t source, pipe_t target) {
    using E = AscendC::HardEvent;
    constexpr E events[4][4] = {
        {E::MAX, E::S_V, E::S_MTE2, E::S_MTE3},
        {E::V_S, E::V_V, E::V_MTE2, E::V_MTE3},
        {E::MTE2_S, E::MTE2_V, E::MAX, E::MTE2_MTE3},
        {E::MTE3_S, E::MTE3_V, E::MTE3_MTE2, E::MAX},
    };
    constexpr pipe_t pipes[4] = {PIPE_S, PIPE_V, PIPE_MTE2, PIPE_MTE3};
    for (int index = 0; index < 16; ++index) {
        if (pipes[index / 4] == source && pipes[index % 4] == target) {
            return events[index / 4][index % 4];
        }
    }
    return E::MAX;
}

}  // namespace ascend_sim

// The compiler's own spellings, which older kernels use.
inline void pipe_barrier(pipe_t pipe) { ascend_sim::isa::pipe_barrier(pipe); }

inline void set_flag(pipe_t source, pipe_t target, int64_t eventID) {
    ascend_sim::isa::set_flag(ascend_sim::event_between(source, target), eventID);
}

inline void wait_flag(pipe_t source, pipe_t target, int64_t eventID) {
    ascend_sim::isa::wait_flag(ascend_sim::event_between(source, target), eventID);
}

namespace AscendC {

template <HardEvent event>
void SetFlag(int64_t eventID) {
    isa::set_flag(event, eventID);
}

template <HardEvent event>
void WaitFlag(int64_t eventID) {
    isa::wait_flag(event, eventID);
}

template <pipe_t pipe>
void PipeBarrier() {
    isa::pipe_barrier(pipe);
}

template <pipe_t src, pipe_t dst>
class TQueSync {
public:
    void SetFlag(int64_t id) { set_flag(src, dst, id); }
    void WaitFlag(int64_t id) { wait_flag(src, dst, id); }
};

template <bool isAIVOnly = true>
void SyncAll() {
    isa::sync_all(isAIVOnly);
}

template <bool isAIVOnly = true>
void SyncAll(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace,
             int64_t usedCores = 0) {
    isa::sync_all(gmWorkspace, ubWorkspace, usedCores, isAIVOnly);
}

template <MemDsbT arg0>
void DataSyncBarrier() {
    isa::data_sync_barrier(arg0);
}

template <typename T, CacheLine entireType, DcciDst dcciDst = DcciDst::CACHELINE_ALL>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& dst) {
    isa::data_cache_clean_and_invalid(entireType, dst, dcciDst);
}

inline void DisableDmaAtomic() { SetAtomicNone(); }

}  // namespace AscendC
