// What a whole program needs of the simulator: device memory, and launches.
//
// The vendor's compiler includes much of the standard library in every program, and so does this.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "ascend_sim/services.h"
#include "ascend_sim/streams.h"

#if __NPU_ARCH__ == 3510
#include "ascend_sim/kernel/qualifiers.h"
#include "ascend_sim/simt/threads.h"
#endif

namespace ascend_sim {

template <typename T>
const void* pointer_in(const T& argument) {
    if constexpr (std::is_pointer_v<T>) {
        return argument;
    } else {
        return nullptr;
    }
}

// The line of the call that takes one as a default argument.
struct Line {
    const char* file;
    int64_t number;

    static Line here(const char* file = __builtin_FILE(), int64_t number = __builtin_LINE()) {
        return {file, number};
    }
};

// What `kernel<<<blocks, ub, stream>>>` stands for.
template <typename Kernel>
struct Launcher {
    const char* name;
    Kernel kernel;
    int64_t blocks;
    void* stream;
    Line line;

    template <typename... Args>
    void operator()(Args... args) const {
        submit(stream, {name, [*this, args...] { launch(args...); }});
    }

    template <typename... Args>
    void launch(Args... args) const {
        std::tuple<Kernel, std::tuple<Args...>> bound{kernel, {args...}};
        const void* const pointers[] = {pointer_in(args)..., nullptr};
        void (*const run)(void*) = [](void* closure) {
            const auto& [call, values] = *static_cast<decltype(bound)*>(closure);
            std::apply(call, values);
        };
        const LaunchRequest request{name,   line.file,     line.number, blocks,         run,
                                    &bound, sizeof(bound), pointers,    sizeof...(Args)};
        ascend_sim::services().launch(&request);
    }
};

// The second item of a launch: the size of its dynamic UB, or in older code a pointer.
struct UbSize {
    size_t bytes = 0;

    UbSize() = default;

    template <typename T>
    UbSize(T value) {
        if constexpr (std::is_integral_v<T>) {
            bytes = value;
        }
    }
};

template <typename Kernel>
auto launcher(const char* name, Kernel kernel, int64_t blocks, UbSize ub = {},
              void* stream = nullptr, Line line = Line::here()) {
    const auto sized = [=](auto... args) {
        set_dynamic_ub(ub.bytes);
        kernel(args...);
    };
    return Launcher<decltype(sized)>{name, sized, blocks, stream, line};
}

#if __NPU_ARCH__ == 3510
// With four items, the kernel is the code of one thread.
template <typename Kernel>
auto launcher(const char* name, Kernel kernel, dim3 grid, dim3 threads, UbSize ub, void* stream,
              Line line = Line::here()) {
    const auto threaded = [=](auto... args) {
        run_as_threads(threads, [&]() ASCEND_SIM_UNHOOKED { kernel(args...); }, &grid);
    };
    return launcher(name, threaded, int64_t{grid.x} * grid.y * grid.z, ub, stream, line);
}
#endif

}  // namespace ascend_sim
