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

namespace ascend_sim {

template <typename T>
const void* pointer_in(const T& argument) {
    if constexpr (std::is_pointer_v<T>) {
        return argument;
    } else {
        return nullptr;
    }
}

// What `kernel<<<blocks, ub, stream>>>` stands for.
template <typename Kernel>
struct Launcher {
    const char* name;
    Kernel kernel;
    int64_t blocks;
    void* stream;
    const char* file;
    int64_t line;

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
        const LaunchRequest request{name,   file,          line,     blocks,         run,
                                    &bound, sizeof(bound), pointers, sizeof...(Args)};
        ascend_sim::services().launch(&request);
    }
};

struct Ignored {
    Ignored() = default;

    template <typename T>
    Ignored(const T& /*value*/) {}
};

template <typename Kernel>
Launcher<Kernel> launcher(const char* name, Kernel kernel, int64_t blocks, Ignored /*ub*/ = {},
                          void* stream = nullptr, const char* file = __builtin_FILE(),
                          int64_t line = __builtin_LINE()) {
    return {name, kernel, blocks, stream, file, line};
}

}  // namespace ascend_sim
