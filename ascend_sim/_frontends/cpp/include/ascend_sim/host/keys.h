// How a tiling function makes a key from its kernel's template arguments.
#pragma once

#include <vector>

#include "ascend_sim/key_parameters.h"

namespace ascend_sim {

using KeyParameters = std::vector<KeyParameter>;

// A parameter's name, or a number. Operators select thousands, so they must be quick to compile.
struct KeyWord {
    constexpr KeyWord(const char* text) : name(text) {}

    template <typename T>
    constexpr KeyWord(T number) : value(static_cast<uint64_t>(number)) {}

    const char* name = nullptr;
    uint64_t value = 0;
};

// For each selection and each of its parameters: the name, whether it is an integer, and its words.
using Selections = std::initializer_list<std::initializer_list<std::initializer_list<KeyWord>>>;

// Logs an error, and returns all ones, if the arguments are not among those that are selected.
uint64_t encode_key(const KeyParameters& declared, const Selections& selections,
                    const std::vector<uint64_t>& arguments);

template <typename... Args>
std::vector<uint64_t> key_arguments(Args... args) {
    return {static_cast<uint64_t>(args)...};
}

}  // namespace ascend_sim

#define ASCENDC_TPL_ARGS_DECL(op, ...) \
    static const ascend_sim::KeyParameters g_tilingDeclareParams{__VA_ARGS__};
#define ASCENDC_TPL_SEL(...) \
    static const ascend_sim::Selections g_tilingSelectParams = {__VA_ARGS__};
#define ASCENDC_TPL_ARGS_SEL(...) {__VA_ARGS__}

#define ASCENDC_TPL_UINT_SEL(name, ...) {#name, true, __VA_ARGS__}
#define ASCENDC_TPL_BOOL_SEL(name, ...) {#name, false, __VA_ARGS__}
#define ASCENDC_TPL_DTYPE_SEL(name, ...) {#name, false, __VA_ARGS__}
#define ASCENDC_TPL_DATATYPE_SEL(name, ...) {#name, false, __VA_ARGS__}
#define ASCENDC_TPL_FORMAT_SEL(name, ...) {#name, false, __VA_ARGS__}
#define ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL(name, ...) {#name, false, __VA_ARGS__}
// These say how to build a selection, and are no part of its key.
#define ASCENDC_TPL_KERNEL_TYPE_SEL(...) {"", false}
#define ASCENDC_TPL_DETERMINISTIC_SEL(...) {"", false}
#define ASCENDC_TPL_TILING_STRUCT_SEL(...) {"", false}

#define GET_TPL_TILING_KEY(...) \
    ascend_sim::encode_key(g_tilingDeclareParams, g_tilingSelectParams, \
                           ascend_sim::key_arguments(__VA_ARGS__))
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
