// How compiled C++ reaches the engine's SIMT threads.
#pragma once

#include "ascend_sim/engine.h"

struct dim3 {
    uint32_t x;
    uint32_t y;
    uint32_t z;

    constexpr dim3(uint32_t along_x = 1, uint32_t along_y = 1, uint32_t along_z = 1)
        : x(along_x), y(along_y), z(along_z) {}
};

namespace cce {
using ::dim3;
}

#pragma GCC visibility push(default)

#define ASCEND_SIM_THREAD_VARIABLE extern __thread __attribute__((tls_model("initial-exec")))
ASCEND_SIM_THREAD_VARIABLE dim3 threadIdx;
ASCEND_SIM_THREAD_VARIABLE dim3 blockDim;
ASCEND_SIM_THREAD_VARIABLE dim3 blockIdx;
ASCEND_SIM_THREAD_VARIABLE dim3 gridDim;

namespace ascend_sim {

// Calls `body(closure)` as each thread. With no `grid`, the blocks lie along one axis.
void run_threads(dim3 extents, void (*body)(void*), void* closure, const dim3* grid = nullptr);

// These two let other threads run before they return.
void synchronise_threads();
int64_t exchange_in_warp(Member kind, int64_t bits, int64_t dtype, int64_t distance, int64_t width,
                         int64_t line);

int64_t update_atomically(Member update, const volatile void* address, int64_t dtype, int64_t value,
                          int64_t expected);

// Returns the block's array in the UB for a key, and makes it if the key is new.
void* shared_array(const void* key, size_t size);
// The same for the one array whose size the launch gives.
void* dynamic_shared_array();

bool is_in_ub(const volatile void* pointer);

}  // namespace ascend_sim

#pragma GCC visibility pop
