// Describes a kernel's parameters, and calls it with arguments that Python has packed.
#pragma once

#include <tuple>
#include <utility>

#include "ascend_sim/kernel/elements.h"

namespace ascend_sim {

enum class Passing : int64_t { POINTER, NUMBER, STRUCT };

struct Parameter {
    Passing passing;
    int64_t size;
    int64_t dtype;  // Of a number, or of what a pointer points to; 0 if that is no element type.
};

struct Entry {
    void (*run)(void* arguments);
    int64_t parameter_count;
    const Parameter* parameters;
};

template <typename T>
constexpr Parameter parameter_of() {
    if constexpr (std::is_pointer_v<T>) {
        return {Passing::POINTER, sizeof(T), tag_of<std::remove_cv_t<std::remove_pointer_t<T>>>()};
    } else {
        return {tag_of<T>() ? Passing::NUMBER : Passing::STRUCT, sizeof(T), tag_of<T>()};
    }
}

template <auto kernel, typename... Ts>
struct Caller {
    template <size_t... index>
    static void call([[maybe_unused]] void** values, std::index_sequence<index...> /*unused*/) {
        kernel(*static_cast<Ts*>(values[index])...);
    }

    static void run(void* values) {
        call(static_cast<void**>(values), std::index_sequence_for<Ts...>());
    }

    static constexpr Parameter parameters[] = {parameter_of<Ts>()..., {}};
};

template <auto kernel, typename... Ts>
constexpr Entry entry_of(void (* /*signature*/)(Ts...)) {
    using Bound = Caller<kernel, std::decay_t<Ts>...>;
    return {Bound::run, sizeof...(Ts), Bound::parameters};
}

template <typename... Ts>
std::tuple<std::remove_pointer_t<std::decay_t<Ts>>...> targets_of(void (*kernel)(Ts...));

// The type that one of a kernel's parameters has, or points to.
template <auto kernel, size_t index>
using ParameterType = std::tuple_element_t<index, decltype(targets_of(kernel))>;

}  // namespace ascend_sim
