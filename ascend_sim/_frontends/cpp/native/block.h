// The state of the block that a host thread is running.
#pragma once

#include <setjmp.h>

#include "ascend_sim/instructions.h"
#include "ascend_sim/threads.h"

namespace ascend_sim {

// `runtime.py` has the same structure.
struct Launch {
    void (*run)(void* arguments);
    void* arguments;
    uintptr_t windows;
    int64_t window_count;
    int64_t window_shift;
    const int64_t* tensor_of_window;
    const uintptr_t* pointer_of_tensor;
    Registers registers;
    dim3 threads;  // If the kernel is the code of one thread; 0 for any other.
    size_t dynamic_ub_bytes;
};

// A store through a pointer. Its hook runs first, so the engine gets the value later.
struct PendingStore {
    uintptr_t address;
    size_t size;
    int64_t site;
    bool is_aligned;  // Whether the pointer's type says that it is.
};

struct RecentSite {
    uintptr_t counter;
    int64_t site;
};

struct SharedArray {
    const void* key;
    int64_t address;
};

constexpr size_t RECENT_SITES = 64;
constexpr size_t MAX_SHARED_ARRAYS = 32;

struct Block {
    const Launch* launch;
    uintptr_t stack_top;
    uintptr_t ub_window;
    int64_t* site;
    bool keeps_site;
    bool is_in_engine;
    bool is_in_threads;
    PendingStore store;
    // Threads make too many accesses to walk the stack for each.
    RecentSite recent_sites[RECENT_SITES];
    SharedArray shared_arrays[MAX_SHARED_ARRAYS];
    size_t dynamic_ub_bytes;
    Range own_data;
    void** failure;
    int32_t status;
    const char* fatal_signal;
    Registers registers;
    sigjmp_buf exit;
};

// Null outside a kernel, where the hooks do nothing.
extern __thread Block* running;

constexpr uintptr_t UB_WINDOW_BYTES = uintptr_t{1} << 32;
constexpr uintptr_t STACK_LIMIT_BYTES = uintptr_t{2} << 20;

// A site is the address of a call stack: its depth, and then its return addresses.
int64_t site_of(uintptr_t counter, const void* frame, uintptr_t stack_top);
const char* kept_text(const char* text);

inline void forget_recent_sites(Block& block) {
    for (RecentSite& recent : block.recent_sites) {
        recent.counter = 0;
    }
}

// As `global_place`, with `layout::IN_UB` as the tensor of a pointer to the UB.
Place place_for_threads(const Block& block, uintptr_t address);
void commit_store(Block& block);
// Gives the thread a stack for signals and a window on the UB, and returns the window.
uintptr_t equip_thread();

}  // namespace ascend_sim
