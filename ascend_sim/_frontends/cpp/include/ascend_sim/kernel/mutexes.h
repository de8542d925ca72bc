// 950's mutexes.
#pragma once

#include "ascend_sim/kernel/tensors.h"

namespace AscendC {

using MutexID = uint8_t;

struct Mutex {
    template <pipe_t pipe>
    static void Lock(int64_t id) {
        isa::mutex_lock(pipe, id);
    }

    template <pipe_t pipe>
    static void Unlock(int64_t id) {
        isa::mutex_unlock(pipe, id);
    }
};

inline MutexID AllocMutexID() { return static_cast<MutexID>(isa::alloc_mutex_id()); }
inline void ReleaseMutexID(MutexID id) { isa::release_mutex_id(id); }

}  // namespace AscendC
