// The core's special registers, and scalar accesses that go around the data cache.
#pragma once

#include "ascend_sim/kernel/tensors.h"

namespace AscendC {

template <typename T>
T GetReduceRepeatSumSpr() {
    return static_cast<T>(isa::get_reduce_repeat_sum_spr(ascend_sim::dtype_of<T>).real);
}

template <typename T>
T GetAccVal() {
    return GetReduceRepeatSumSpr<T>();
}

template <typename T>
void GetReduceRepeatMaxMinSpr(T& maxMinValue) {
    maxMinValue = static_cast<T>(isa::get_reduce_repeat_max_min_spr(ascend_sim::dtype_of<T>).real);
}

// The index is an integer in the bits of a T.
template <typename T>
void GetReduceRepeatMaxMinSpr(T& maxMinValue, T& maxMinIndex) {
    GetReduceRepeatMaxMinSpr(maxMinValue);
    const int64_t index = isa::get_reduce_repeat_max_min_index();
    __builtin_memcpy(static_cast<void*>(&maxMinIndex), &index, sizeof(T));
}

template <typename T, typename... Index>
void GetReduceMaxMinCount(T& maxMinValue, Index&... maxMinIndex) {
    GetReduceRepeatMaxMinSpr<T>(maxMinValue, maxMinIndex...);
}

template <int8_t startBit, int8_t endBit>
int64_t GetCtrlSpr() {
    return isa::get_ctrl_spr(startBit, endBit);
}

template <int8_t startBit, int8_t endBit>
void SetCtrlSpr(int64_t value) {
    isa::set_ctrl_spr(startBit, endBit, value);
}

template <typename T>
T ReadGmByPassDCache(T* addr) {
    const isa::GlobalAddress address = ascend_sim::address_of(addr, ascend_sim::dtype_of<T>);
    return static_cast<T>(isa::read_gm_by_pass_dcache(address).whole);
}

template <typename T>
void WriteGmByPassDCache(T* addr, T value) {
    isa::write_gm_by_pass_dcache(ascend_sim::address_of(addr, ascend_sim::dtype_of<T>), value);
}

inline void ICachePreLoad(int64_t preFetchLen) { isa::icache_preload(preFetchLen); }

template <pipe_t vectorPipe = PIPE_MTE3, pipe_t cubePipe = PIPE_FIX>
void SetNextTaskStart() {
    isa::set_next_task_start();
}

}  // namespace AscendC
