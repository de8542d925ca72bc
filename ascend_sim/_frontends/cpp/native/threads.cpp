// Runs a function as each of a core's SIMT threads, and tells it which one it is.

#include "ascend_sim/threads.h"

#include "block.h"

__thread dim3 threadIdx;
__thread dim3 blockDim;
__thread dim3 blockIdx;
__thread dim3 gridDim;

namespace ascend_sim {
namespace {

struct Threads {
    void (*body)(void*);
    void* closure;
    dim3 next;
};

// The engine calls this in Numba's convention, for one thread after another.
int32_t run_thread(void* /*result*/, void** /*failure*/, Threads* threads) {
    Block& block = *running;
    block.is_in_engine = false;
    dim3& next = threads->next;
    threadIdx = next;
    if (++next.x == blockDim.x) {
        next = next.y + 1 == blockDim.y ? dim3(0, 0, next.z + 1) : dim3(0, next.y + 1, next.z);
    }
    threads->body(threads->closure);
    commit_store(block);
    block.is_in_engine = true;
    return 0;
}

}  // namespace

void run_threads(dim3 extents, void (*body)(void*), void* closure, const dim3* grid) {
    const auto index = static_cast<uint32_t>(isa::get_block_idx());
    gridDim = grid != nullptr ? *grid : dim3(static_cast<uint32_t>(isa::get_block_num()));
    blockIdx = {index % gridDim.x, index / gridDim.x % gridDim.y, index / gridDim.x / gridDim.y};
    blockDim = extents;
    Threads threads{body, closure, {0, 0, 0}};
    forget_recent_sites(*running);
    running->is_in_threads = true;
    isa::simt::run_threads({extents.x, extents.y, extents.z}, reinterpret_cast<int64_t>(run_thread),
                           reinterpret_cast<int64_t>(&threads));
    running->is_in_threads = false;
}

void synchronise_threads() {
    const dim3 own = threadIdx;
    isa::simt::syncthreads();
    threadIdx = own;
}

int64_t exchange_in_warp(Member kind, int64_t bits, int64_t dtype, int64_t distance, int64_t width,
                         int64_t line) {
    const dim3 own = threadIdx;
    const int64_t taken = isa::simt::exchange(kind, bits, {dtype}, distance, width, line);
    threadIdx = own;
    return taken;
}

int64_t update_atomically(Member update, const volatile void* address, int64_t dtype, int64_t value,
                          int64_t expected) {
    const Place place = place_for_threads(*running, reinterpret_cast<uintptr_t>(address));
    return isa::simt::update_through_pointer(update, place.tensor, place.offset, {dtype}, value,
                                             expected);
}

void* shared_array(const void* key, size_t size) {
    for (SharedArray& array : running->shared_arrays) {
        if (array.key == nullptr) {
            array = {key, isa::simt::place_shared_array(static_cast<int64_t>(size))};
        }
        if (array.key == key) {
            return ub_pointer(array.address);
        }
    }
    crash("the kernel declares more than %zu arrays in the UB", MAX_SHARED_ARRAYS);
}

void* dynamic_shared_array() { return shared_array(running, running->dynamic_ub_bytes); }

void set_dynamic_ub(size_t size) { running->dynamic_ub_bytes = size; }

}  // namespace ascend_sim
