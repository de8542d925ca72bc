// Assertions and printing.
#pragma once

#include <assert.h>
#include <stdio.h>

#include "ascend_sim/kernel/tensors.h"

namespace ascend_sim {

template <typename T>
auto printable(const T& value) {
    if constexpr (std::is_class_v<T>) {
        return static_cast<double>(value);
    } else {
        return value;
    }
}

[[noreturn]] inline void fail_assertion(const char* condition) {
    crash("the assertion %s fails", condition);
}

template <typename... Args>
[[noreturn]] void fail_assertion(const char* condition, const char* format, const Args&... args) {
    char reason[512];
    snprintf(reason, sizeof(reason), format, printable(args)...);
    crash("the assertion %s fails: %s", condition, reason);
}

// What a launch becomes in a file that is loaded for its kernels alone.
template <typename... Args>
[[noreturn]] void refuse_launch(const Args&... /*args*/) {
    crash("a kernel cannot launch another");
}

}  // namespace ascend_sim

namespace AscendC {

template <typename... Args>
void printf(const char* format, const Args&... args) {
    ascend_sim::print(format, ascend_sim::printable(args)...);
}

template <typename... Args>
void PRINTF(const char* format, const Args&... args) {
    ascend_sim::print(format, ascend_sim::printable(args)...);
}

inline void DumpTensor(const isa::View& tensor, uint32_t desc, int64_t dumpSize) {
    isa::write_tensor(tensor, desc, dumpSize);
}

inline void DumpTensor(const isa::View& tensor, uint32_t desc, int64_t dumpSize,
                       const ShapeInfo& shapeInfo) {
    const auto shapeSize = static_cast<int64_t>(GetShapeSize(shapeInfo));
    const int64_t width = shapeInfo.shapeDim > 0 ? shapeInfo.shape[shapeInfo.shapeDim - 1] : 0;
    isa::write_tensor(tensor, desc, dumpSize < shapeSize ? dumpSize : shapeSize, width);
}

template <typename Tensor>
void DumpAccChkPoint(const Tensor& tensor, uint32_t index, int64_t countOff, int64_t dumpSize) {
    DumpTensor(tensor[countOff], index, dumpSize);
}

}  // namespace AscendC

#define ascendc_assert(condition, ...) \
    ((condition) ? void() : ascend_sim::fail_assertion(#condition, ##__VA_ARGS__))
#define ASSERT(...) ascendc_assert(__VA_ARGS__)
#define ASSERT_MSG(...) ascendc_assert(__VA_ARGS__)
#define ASCENDC_ASSERT(condition, ...) ascendc_assert(condition)

#ifndef NDEBUG
#undef assert
#define assert(...) ascendc_assert(__VA_ARGS__)
#endif
