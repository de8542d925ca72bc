// What the overloads of the high-level calls share.
#pragma once

#include "ascend_sim/kernel/tensors.h"
#include "kernel_tiling/kernel_tiling.h"

namespace ascend_sim {

// A temporary buffer is the caller's, or else the call takes the UB that no buffer holds.
using Temporary = AscendC::LocalTensor<uint8_t>;

inline Temporary stack() { return Temporary(isa::adv::NO_TENSOR); }

template <bool is_given>
isa::LocalTensor only_if(const isa::LocalTensor& tensor) {
    return is_given ? tensor : isa::adv::NO_TENSOR;
}

}  // namespace ascend_sim

namespace AscendC {

template <typename T, TPosition pos>
bool PopStackBuffer(LocalTensor<T>& popLocal) {
    popLocal = LocalTensor<T>(isa::adv::pop_stack_buffer(ascend_sim::dtype_of<T>), pos);
    return popLocal.GetSize() > 0;
}

}  // namespace AscendC
