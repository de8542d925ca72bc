// Starting SIMT threads and vector functions, and what a thread can ask and wait for.
#pragma once

#include "ascend_sim/reg/registers.h"
#include "ascend_sim/threads.h"

#define __simt_vf__
#define __simt_callee__
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define LAUNCH_BOUND(...)

constexpr int warpSize = 32;

namespace ascend_sim {

// The loader makes this of `__ubuf__ T name[N];`. The lambda's type tells declarations apart.
template <typename Array, typename Declaration>
Array& shared(Declaration /*unique*/) {
    static char key;
    return *static_cast<Array*>(shared_array(&key, sizeof(Array)));
}

template <typename Body>
void run_as_threads(dim3 extents, Body body, const dim3* grid = nullptr) {
    void (*const run)(void*) = [](void* closure)
                                   ASCEND_SIM_UNHOOKED { (*static_cast<Body*>(closure))(); };
    run_threads(extents, run, &body, grid);
}

}  // namespace ascend_sim

template <auto function>
void asc_vf_call() {
    __VEC_SCOPE__ { function(); }
}

// A `dim3` comes first if the function is for threads.
template <auto function, typename First, typename... Args>
void asc_vf_call(First&& first, Args&&... args) {
    if constexpr (std::is_same_v<std::decay_t<First>, dim3>) {
        ascend_sim::run_as_threads(first, [&]() ASCEND_SIM_UNHOOKED { function(args...); });
    } else {
        __VEC_SCOPE__ { function(first, args...); }
    }
}

namespace AscendC {

using ::asc_vf_call;

template <auto function, typename... Args>
void VF_CALL(Args&&... args) {
    asc_vf_call<function>(args...);
}

}  // namespace AscendC

inline void asc_syncthreads() { ascend_sim::synchronise_threads(); }
inline void asc_threadfence() { ascend_sim::isa::simt::threadfence(); }
inline void asc_threadfence_block() { asc_threadfence(); }
inline void __syncthreads() { asc_syncthreads(); }
inline void __threadfence() { asc_threadfence(); }
inline void __threadfence_block() { asc_threadfence(); }

inline int32_t laneid() { return static_cast<int32_t>(ascend_sim::isa::simt::laneid()); }
inline uint32_t lanemask_eq() { return 1U << laneid(); }
inline uint32_t lanemask_lt() { return lanemask_eq() - 1; }
inline uint32_t lanemask_le() { return lanemask_lt() | lanemask_eq(); }
inline uint32_t lanemask_gt() { return ~lanemask_le(); }
inline uint32_t lanemask_ge() { return ~lanemask_lt(); }

inline uint32_t __isUbuf(const void* pointer) { return ascend_sim::is_in_ub(pointer); }
inline uint32_t __isGlobal(const void* pointer) {
    return ascend_sim::global_place(pointer).tensor >= 0;
}
inline uint32_t __isLocal(const void* pointer) {
    return !__isUbuf(pointer) && !__isGlobal(pointer);
}

// These choose how an access is cached. The threads' cache is not modelled.
template <typename T>
std::remove_cv_t<T> asc_ldcg(T* address) {
    return *address;
}

template <typename T>
std::remove_cv_t<T> asc_ldca(T* address) {
    return *address;
}

template <typename T>
void asc_stcg(T* address, typename ascend_sim::Identity<T>::type value) {
    *address = value;
}

template <typename T>
void asc_stwt(T* address, typename ascend_sim::Identity<T>::type value) {
    *address = value;
}

// A kernel flushes that cache to order its accesses with those of other cores.
inline void asc_dcci_single(const volatile void* /*address*/) { asc_threadfence(); }
inline void asc_dcci_entire(const volatile void* /*address*/) { asc_threadfence(); }
